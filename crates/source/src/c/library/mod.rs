//! What the routines of the standard libraries do with their arguments.
//!
//! Most are a row in `tables`, which gives each argument a role. `memory` has those that allocate, and `algorithms` those
//! of C++ that take ranges. Each builds its expression through an [`Invocation`].

mod algorithms;
mod invocation;
mod memory;
mod names;
mod numerical;
mod signature;
mod tables;
#[cfg(test)]
mod tests;

use invocation::Invocation;
pub use names::{constant, type_named};

use crate::program::{Expr, Span, Type, VariableId};

/// An argument's value. An array or a vector's iterator is a pointer here.
#[derive(Clone, Debug)]
pub struct Argument {
    pub value: Expr,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Lowered {
    pub value: Expr,
    pub ty: Type,
}

/// All that a call does, and its result. `None` if no library has a routine of this name that takes such arguments.
/// `name` has no namespace, and `temporary` makes a fresh local variable.
pub fn effects(
    name: &str,
    arguments: &[Argument],
    span: Span,
    temporary: &mut dyn FnMut(Type) -> VariableId,
) -> Option<Lowered> {
    let name = name.strip_prefix("__builtin_").unwrap_or(name);
    let families = [memory::lower, numerical::lower, algorithms::lower, signature::lower];
    families.into_iter().find_map(|lower| lower(Invocation::new(name, arguments, span, temporary)))
}

/// Whether a call never returns. The caller evaluates its [`effects`], and then stops.
pub fn ends_program(name: &str) -> bool {
    matches!(name, "exit" | "_exit" | "_Exit" | "quick_exit" | "abort" | "terminate" | "MPI_Abort" | "__builtin_trap")
}
