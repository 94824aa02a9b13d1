//! What the intrinsics and the common libraries do with their arguments.

mod functions;
pub mod modules;
mod routines;
mod subroutines;

pub use routines::{knows_routine, routine};

use super::{
    lowering::{Actual, Lowerer, Resolved, Value},
    names::Base,
    syntax::tree::Argument,
};

pub fn is_intrinsic(name: &str) -> bool {
    functions::class_of(name).is_some() || subroutines::is_intrinsic(name)
}

pub fn is_intrinsic_function(name: &str) -> bool {
    functions::class_of(name).is_some()
}

/// Whether the name means the intrinsic also where it is declared `external`, or comes from a module.
pub fn is_intrinsic_from_outside(name: &str) -> bool {
    let is_of_module = ["c_", "ieee_", "compiler_"].iter().any(|prefix| name.starts_with(prefix));
    is_intrinsic(name) && (is_of_module || matches!(name, "iargc" | "getarg" | "getenv" | "flush" | "etime"))
}

/// `arguments` are the source of `actuals`, and give the values of constants.
pub fn intrinsic(lowerer: &mut Lowerer, name: &str, arguments: &[Argument], actuals: Vec<Actual>) -> Value {
    match functions::class_of(name) {
        Some(class) => functions::lower(lowerer, name, class, arguments, actuals),
        None => Value::scalar(subroutines::lower(lowerer, name, actuals), Base::unknown()),
    }
}

/// Takes out the argument with this keyword, or else the one without a keyword at this position.
fn take(actuals: &mut Vec<Actual>, position: usize, keyword: &str) -> Option<Resolved> {
    let by_position =
        Some(position).filter(|&position| actuals.get(position).is_some_and(|actual| actual.keyword.is_none()));
    let position = actuals.iter().position(|actual| actual.keyword.as_deref() == Some(keyword)).or(by_position)?;
    Some(actuals.remove(position).resolved)
}
