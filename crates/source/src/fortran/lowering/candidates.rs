//! Makes one call of all the routines that a name may stand for.

use std::rc::Rc;

use super::{
    Actual, Lowerer,
    arguments::Passing,
    value::{Located, Resolved, Value, after, any_scalar, assign, either, in_sequence},
};
use crate::{
    fortran::names::{Base, Holder, Object, Procedure, ProcedureId, Symbol},
    program::{Callee, Expr, Place, StatementKind, Storage},
};

/// A call with more ways to pass its arguments would nest too deeply. Judged.
const MAX_WAYS_TO_CALL: usize = 12;
/// Each way repeats the arguments, so calls inside more calls than this must have only one. Judged.
pub(super) const MAX_DEPTH_OF_CHOICES: usize = 3;

/// One routine that a call may reach.
pub(super) struct Candidate {
    pub callee: Callee,
    /// Gives the dummies and the result.
    pub procedure: ProcedureId,
    pub actuals: Rc<[Actual]>,
}

impl Lowerer<'_> {
    /// The procedure itself, or for an interface the bodies that it describes.
    pub(super) fn add_candidates(
        &self,
        procedure: ProcedureId,
        actuals: &Rc<[Actual]>,
        candidates: &mut Vec<Candidate>,
    ) {
        let Procedure { name, function, .. } = &self.names.procedures[procedure.0];
        let bodies = match function {
            Some(_) => vec![procedure],
            None => self.names.bodies_named(name, self.source.span.file, self.program),
        };
        if bodies.is_empty() {
            candidates.push(Candidate { callee: Callee::Missing(name.clone()), procedure, actuals: actuals.clone() });
        }
        for body in bodies {
            let callee = Callee::OneOf(self.names.procedures[body.0].function.into_iter().collect());
            // Keywords are those of the interface, which the body need not repeat.
            let has_keywords = actuals.iter().any(|actual| actual.keyword.is_some());

            candidates.push(Candidate {
                callee,
                procedure: if has_keywords { procedure } else { body },
                actuals: actuals.clone(),
            });
        }
    }

    pub(super) fn add_generic_candidates(
        &self,
        generic: &Symbol,
        actuals: &Rc<[Actual]>,
        candidates: &mut Vec<Candidate>,
    ) {
        let Symbol::Generic(namespace, specifics) = generic else { return };
        for name in specifics.iter() {
            for procedure in self.names.specific_procedures(*namespace, name) {
                if self.may_take(&self.names.procedures[procedure.0], actuals) {
                    self.add_candidates(procedure, actuals, candidates);
                }
            }
        }
    }

    pub(super) fn call_candidates(&mut self, candidates: Vec<Candidate>) -> Resolved {
        let procedures: Vec<Procedure> =
            candidates.iter().map(|found| self.names.procedures[found.procedure.0].clone()).collect();
        let mut results = procedures.iter().map(|procedure| procedure.result.as_ref());
        let first_result = results.next().flatten();
        let agrees = results.all(|other| other == first_result);
        let has_pointer = procedures
            .iter()
            .filter_map(|procedure| procedure.result.as_ref())
            .any(|result| result.holder == Holder::Pointer);
        let mut result = first_result.filter(|_| agrees).cloned().unwrap_or(Object::unknown("unknown"));
        let pointer = result.is_array_pointer().then(|| self.temporary(self.names.object_type(&result, Storage::Own)));
        let mut ways: Vec<(Callee, Passing, bool)> = Vec::new();
        for (Candidate { callee, actuals, .. }, procedure) in candidates.into_iter().zip(&procedures) {
            let Some(mut passing) = self.passing(procedure, &actuals).filter(|_| agrees || !has_pointer) else {
                return Resolved::Value(Value::unknown(
                    self.unreadable("a call whose arguments do not match the routine"),
                ));
            };
            let array_rank = actuals.iter().map(|actual| actual.resolved.rank()).find(|rank| *rank != Some(0));
            if procedure.is_elemental
                && let Some(rank) = array_rank
            {
                result.rank = rank;
            }
            passing.arguments.extend(pointer.map(|pointer| Expr::Address(Place::Variable(pointer))));
            match (ways.iter_mut().find(|(_, known, _)| *known == passing), &callee) {
                (Some((Callee::OneOf(functions), ..)), Callee::OneOf(more)) => functions.extend(more),
                _ => ways.push((callee, passing, procedure.is_elemental && array_rank.is_some())),
            }
        }
        if ways.len() > if self.designator_depth > MAX_DEPTH_OF_CHOICES { 1 } else { MAX_WAYS_TO_CALL } {
            return Resolved::Value(Value::unknown(self.unreadable("a call that may reach too many routines")));
        }
        let calls: Vec<Expr> = ways
            .into_iter()
            .map(|(callee, passing, is_repeated)| self.one_way(callee, passing, is_repeated, &result))
            .collect();
        let call = calls.into_iter().reduce(either).unwrap_or(any_scalar());
        if let Some(pointer) = pointer {
            let declaration = self.embedded(StatementKind::Declare { variable: pointer, initialise: None });
            return Resolved::Located(Located {
                before: vec![declaration, call],
                ..Located::new(Place::Variable(pointer), result)
            });
        }
        if result.holder == Holder::Plain || result.is_array() || matches!(result.base, Base::Procedure(_)) {
            return Resolved::Value(Value { expr: call, base: result.base, rank: result.rank });
        }
        let place = Place::Element {
            pointer: Box::new(call),
            index: Box::new(Expr::Integer(0)),
            element: self.names.scalar_type(&result.base),
        };
        Resolved::Located(Located::new(place, Object::scalar(result.base)))
    }

    /// `is_repeated` for an elemental procedure that is given arrays.
    fn one_way(&mut self, callee: Callee, passing: Passing, is_repeated: bool, result: &Object) -> Expr {
        let Passing { mut before, arguments, afterwards } = passing;
        let call = self.call(callee, arguments);
        if !is_repeated {
            return self.with_copies(call, before, afterwards, result);
        }
        let body = vec![self.evaluation(call)];
        let repeated = self.any_number_of_times(body);
        before.push(self.embedded(repeated));
        Expr::Elemental(before)
    }

    pub(super) fn with_copies(
        &mut self,
        call: Expr,
        mut before: Vec<Expr>,
        afterwards: Vec<Expr>,
        result: &Object,
    ) -> Expr {
        if afterwards.is_empty() {
            return after(before, call);
        }
        if result.rank.is_none() || (result.holder == Holder::Plain && !self.holds_addresses(&result.base)) {
            before.push(call);
            before.extend(afterwards);
            return after(before, if result.is_array() { Expr::ArrayValue(Vec::new()) } else { any_scalar() });
        }
        let holder = if result.is_array() { Holder::Allocatable } else { result.holder };
        let variable = self.temporary(self.names.object_type(&Object { holder, ..result.clone() }, Storage::Own));
        let initialise = Some(assign(Place::Variable(variable), call));
        before.push(self.embedded(StatementKind::Declare { variable, initialise }));
        before.extend(afterwards);
        before.push(Expr::Load(Place::Variable(variable)));
        in_sequence(before)
    }
}
