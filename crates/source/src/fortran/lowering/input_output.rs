//! Lowers `read`, `write`, `print` and the statements on files.

use super::{
    Lowerer,
    value::{Located, Resolved, any_scalar, in_sequence, touch},
};
use crate::{
    fortran::{
        names::{Base, Symbol},
        syntax::tree::{Argument, Expression, find_argument},
    },
    program::{Access, Expr, Hazard, Operation, Place, StatementKind},
};

/// The specifiers that any statement writes to. `inquire` writes to all but `unit`, `file` and `id`.
const WRITTEN_SPECIFIERS: [&str; 5] = ["iostat", "iomsg", "size", "newunit", "id"];
const DEFINED_TRANSFERS: [&str; 4] = ["read(formatted)", "read(unformatted)", "write(formatted)", "write(unformatted)"];

#[derive(Clone, Copy)]
struct Transfer {
    is_input: bool,
    is_asynchronous: bool,
}

impl Lowerer<'_> {
    pub(super) fn input_output(
        &mut self,
        keyword: &str,
        control: &[Argument],
        items: &[Expression],
    ) -> Vec<StatementKind> {
        let is_asynchronous = find_argument(control, usize::MAX, "asynchronous").is_some();
        let transfer = Transfer { is_input: keyword == "read", is_asynchronous };
        let (mut steps, mut labels) = (Vec::new(), Vec::new());
        for (position, Argument { keyword: specifier, value }) in control.iter().enumerate() {
            match (specifier.as_deref().unwrap_or(if position == 0 { "unit" } else { "fmt" }), value) {
                ("err" | "end" | "eor", Expression::Integer(Some(label), _)) => labels.push(*label as u32),
                (_, Expression::Star | Expression::Text | Expression::Integer(..)) => {}
                ("fmt" | "nml", _) => steps.extend(self.format_or_namelist(value, transfer)),
                ("unit", _) if keyword == "write" => steps.push(match self.resolve(value) {
                    Resolved::Located(unit) if !unit.object.base.is_followed() => unit.update(self.names, Vec::new()),
                    unit => unit.load(self.names).expr,
                }),
                ("unit" | "file" | "id", _) if keyword == "inquire" || keyword == "wait" => {
                    steps.push(self.value(value).expr)
                }
                (name, _) if keyword == "inquire" || WRITTEN_SPECIFIERS.contains(&name) => {
                    steps.push(self.output(value))
                }
                _ => steps.push(self.value(value).expr),
            }
        }
        steps.extend(items.iter().map(|item| self.transfer_item(item, transfer)));
        steps.retain(|step| *step != any_scalar());
        steps.extend(self.effect(Operation::InputOutput(keyword.into())));
        let mut kinds = vec![StatementKind::Evaluate(in_sequence(steps))];
        kinds.extend(labels.into_iter().map(|label| self.possible_jump(label)));
        kinds
    }

    fn format_or_namelist(&mut self, format: &Expression, transfer: Transfer) -> Vec<Expr> {
        let symbols = format.as_name().map_or(Vec::new(), |name| self.names.lookup(self.namespace, name).symbols);
        let mut steps = Vec::new();
        for symbol in &symbols {
            let Symbol::Namelist(namespace, members) = symbol else { continue };
            for member in members.iter() {
                // A member may be hidden here, or be typed implicitly and not yet known.
                let variable = self.names.lookup(*namespace, member).variable().cloned();
                steps.push(match variable {
                    Some(variable) => self.transfer(
                        Resolved::Located(Located::new(Place::Variable(variable.id), variable.object)),
                        transfer,
                    ),
                    None => self.transfer_item(&Expression::name(member), transfer),
                });
            }
        }
        if steps.is_empty() {
            // The name may be that of a namelist in a missing module.
            steps.push(match self.resolve(format) {
                Resolved::Located(unknown) if unknown.object.rank.is_none() => self.call_missing_for(unknown),
                known => known.load(self.names).expr,
            });
        }
        steps
    }

    fn transfer_item(&mut self, item: &Expression, transfer: Transfer) -> Expr {
        let item = match item {
            Expression::ImpliedDo(items, iteration) => {
                let repeated = self.counted_loop(iteration, Vec::new(), |this| {
                    let steps = items.iter().map(|item| this.transfer_item(item, transfer)).collect();
                    vec![this.evaluation(in_sequence(steps))]
                });
                return self.embedded(repeated);
            }
            Expression::Designator(variable) if transfer.is_input => match self.target(variable) {
                Some(target) => Resolved::Located(target),
                None => return self.unreadable("the target of this `read`"),
            },
            other => self.resolve(other),
        };
        self.transfer(item, transfer)
    }

    fn transfer(&mut self, item: Resolved, transfer: Transfer) -> Expr {
        let is_defined = |name: &&str| self.names.defined_operators.contains(*name);
        if matches!(item.base(), Base::Derived { .. }) && DEFINED_TRANSFERS.iter().any(is_defined) {
            return self.unreadable("input or output that a derived type defines");
        }
        match item {
            Resolved::Located(variable) if transfer.is_asynchronous => {
                let address = Expr::Endanger(Box::new(variable.address(self.names)), Hazard::UsedInBackground);
                touch(address, Access::ReadAndWrite)
            }
            // Input may end early, or leave values as they are.
            Resolved::Located(variable) if transfer.is_input => variable.update(self.names, Vec::new()),
            other => other.load(self.names).expr,
        }
    }
}
