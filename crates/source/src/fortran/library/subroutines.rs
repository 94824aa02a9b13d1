//! The intrinsic subroutines, and the functions that write to their arguments.

use super::take;
use crate::{
    fortran::lowering::{Actual, Lowerer, Resolved, Value, after, any_scalar, assign, in_sequence},
    program::{Callee, Expr, StatementKind},
};

/// The keywords of the leading arguments that are only read. Every other argument may be written.
#[rustfmt::skip]
fn inputs(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "cpu_time" | "system_clock" | "date_and_time" | "get_command" | "random_seed" | "random_number" | "etime"
        | "dtime" | "itime" | "idate" | "fdate" | "second" | "hostnm" | "getcwd" | "getlog" | "ieee_get_flag"
        | "ieee_get_halting_mode" | "ieee_get_underflow_mode" => &[],
        "get_command_argument" | "getarg" => &["number"],
        "get_environment_variable" | "getenv" => &["name"],
        "execute_command_line" => &["command", "wait"],
        "system" | "flush" | "sleep" | "srand" | "chdir" | "unlink" => &["command"],
        "random_init" | "ieee_set_flag" | "ieee_set_halting_mode" | "ieee_set_underflow_mode" => &["first", "second"],
        "mvbits" => &["from", "frompos", "len"],
        _ => return None,
    })
}

pub fn is_intrinsic(name: &str) -> bool {
    inputs(name).is_some() || matches!(name, "move_alloc" | "c_f_pointer" | "c_f_procpointer" | "exit" | "abort")
}

pub fn lower(lowerer: &mut Lowerer, name: &str, mut actuals: Vec<Actual>) -> Expr {
    let mut steps = Vec::new();
    match name {
        "move_alloc" => {
            let (to, from) = (take(&mut actuals, 1, "to"), take(&mut actuals, 0, "from"));
            steps.push(move_allocation(lowerer, from, to));
        }
        "c_f_pointer" | "c_f_procpointer" => {
            let Some(Resolved::Located(pointer)) = take(&mut actuals, 1, "fptr") else {
                return lowerer.unreadable("this call");
            };
            let arguments = actuals.into_iter().map(|actual| actual.resolved.load(lowerer.names).expr).collect();
            let address = lowerer.call(Callee::Library(name.to_owned()), arguments);
            return lowerer.point(pointer, Resolved::Value(Value::unknown(address)));
        }
        "random_number" => {
            if let Some(Resolved::Located(harvest)) = take(&mut actuals, 0, "harvest") {
                steps.push(lowerer.store(harvest.clone(), Value::scalar(any_scalar(), harvest.object.base)));
            }
        }
        "exit" | "abort" => {
            steps.extend(actuals.into_iter().map(|actual| actual.resolved.load(lowerer.names).expr));
            steps.retain(|step| !matches!(step, Expr::Integer(_)));
            return after(steps, lowerer.embedded(StatementKind::Stop));
        }
        _ => {}
    }
    let inputs = inputs(name).unwrap_or_default();
    for (position, Actual { keyword, resolved }) in actuals.into_iter().enumerate() {
        let is_input = keyword.map_or(position < inputs.len(), |keyword| inputs.contains(&keyword.as_str()));
        steps.push(match resolved {
            Resolved::Located(output) if !is_input => lowerer.write_to(output),
            input => input.load(lowerer.names).expr,
        });
    }
    steps.retain(|step| !matches!(step, Expr::Integer(_)));
    if matches!(name, "etime" | "dtime" | "second" | "hostnm" | "getcwd" | "system" | "chdir" | "unlink") {
        steps.push(any_scalar());
    }
    in_sequence(steps)
}

fn move_allocation(lowerer: &mut Lowerer, from: Option<Resolved>, to: Option<Resolved>) -> Expr {
    let (Some(Resolved::Located(from)), Some(Resolved::Located(to))) = (from, to) else {
        return lowerer.unreadable("this call");
    };
    if from.has_effects
        || to.has_effects
        || from.object.rank != to.object.rank
        || lowerer.names.is_finalised(&to.object.base)
    {
        return lowerer.unreadable("this call");
    }
    if from.object.is_array() {
        return Expr::MoveArray { from: from.place, to: to.place };
    }
    if !from.is_held_by_pointer() {
        return Expr::Sequence(vec![lowerer.write_to(from), lowerer.write_to(to)]);
    }
    let freeing = lowerer.free(to.clone());
    Expr::Sequence(vec![freeing, assign(to.place, Expr::Load(from.place.clone())), assign(from.place, Expr::Null)])
}
