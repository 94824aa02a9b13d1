//! Finds the routines that a binding, a defined operator or a defined assignment may reach.

use std::rc::Rc;

use super::{
    Actual, Lowerer,
    candidates::Candidate,
    value::{Located, Resolved, Value},
};
use crate::{
    fortran::{
        names::{Base, Passed, ProcedureId},
        syntax::tree::Argument,
    },
    program::Expr,
};

impl Lowerer<'_> {
    /// `object%name(arguments)`.
    pub(super) fn call_method(&mut self, object: Located, name: &str, arguments: &[Argument]) -> Resolved {
        let mut actuals = self.actuals(arguments);
        let this = Resolved::Located(object.clone());
        let types = self.names.dynamic_types(&object.object.base);
        if let Some(component) =
            types.first().and_then(|derived| derived.components.iter().find(|found| found.name == name))
            && let Base::Procedure(signature) = component.object.base.clone()
        {
            let (passed, interface) = (component.passed.clone(), self.names.interface(&signature));
            actuals = self.with_passed_object(&passed, interface, &this, &actuals);
            let pointer = self.component(object, name).using(Expr::Load);
            return self.call_pointer(pointer, &signature, actuals);
        }
        let mut candidates = Vec::new();
        self.add_method_candidates(
            &this,
            name,
            &|passed, procedure| self.with_passed_object(passed, Some(procedure), &this, &actuals),
            &mut candidates,
        );
        if candidates.is_empty() {
            actuals.insert(0, Actual { keyword: None, resolved: this });
            return Resolved::Value(Value::unknown(self.call_missing(name, actuals)));
        }
        self.call_candidates(candidates)
    }

    fn with_passed_object(
        &self,
        passed: &Passed,
        procedure: Option<ProcedureId>,
        this: &Resolved,
        actuals: &[Actual],
    ) -> Vec<Actual> {
        let mut actuals = actuals.to_vec();
        let (position, keyword) = match (passed, procedure) {
            (Passed::Not, _) => return actuals,
            (Passed::Named(name), Some(procedure)) => (
                self.names.procedures[procedure.0].dummies.iter().position(|dummy| dummy.name == *name).unwrap_or(0),
                Some(name),
            ),
            _ => (0, None),
        };
        let positional_count = actuals.iter().take_while(|actual| actual.keyword.is_none()).count();
        let keyword = keyword.filter(|_| position > positional_count).cloned();
        actuals.insert(position.min(positional_count), Actual { keyword, resolved: this.clone() });
        actuals
    }

    /// The procedures of a binding, in all types that the object may have.
    fn add_method_candidates(
        &self,
        object: &Resolved,
        name: &str,
        actuals_for: &dyn Fn(&Passed, ProcedureId) -> Vec<Actual>,
        candidates: &mut Vec<Candidate>,
    ) {
        let types = self.names.dynamic_types(object.base());
        let Some(declared) = types.first() else { return };
        let own = [name.to_owned()];
        let generic = declared.generics.get(name);
        let mut seen = Vec::new();
        for binding in generic.map_or(&own[..], Vec::as_slice) {
            let Some(method) = declared.methods.get(binding) else { continue };
            let suits = |&procedure: &ProcedureId| {
                self.may_take(&self.names.procedures[procedure.0], &actuals_for(&method.passed, procedure))
            };
            if generic.is_some()
                && !self.names.specific_procedures(method.namespace, &method.procedure).iter().any(suits)
            {
                continue;
            }
            for method in
                types.iter().filter_map(|derived| derived.methods.get(binding)).filter(|method| !method.is_deferred)
            {
                for procedure in self.names.specific_procedures(method.namespace, &method.procedure) {
                    if !seen.contains(&procedure) {
                        seen.push(procedure);
                        self.add_candidates(procedure, &actuals_for(&method.passed, procedure).into(), candidates);
                    }
                }
            }
        }
    }

    /// A defined operator or assignment. `None` if none suits the operands.
    pub(super) fn call_operator(&mut self, name: &str, operands: &[&Resolved]) -> Option<Resolved> {
        if !self.names.defined_operators.contains(name) {
            return None;
        }
        let actuals: Rc<[Actual]> =
            operands.iter().map(|&operand| Actual { keyword: None, resolved: operand.clone() }).collect();
        let mut candidates = Vec::new();
        for symbol in &self.names.lookup(self.namespace, name).symbols {
            self.add_generic_candidates(symbol, &actuals, &mut candidates);
        }
        for operand in operands {
            self.add_method_candidates(operand, name, &|_, _| actuals.to_vec(), &mut candidates);
        }
        // A value of unknown type is most often a number, and is of no type that the files define.
        candidates.retain(|candidate| {
            let mut pairs = self.names.procedures[candidate.procedure.0].dummies.iter().zip(operands);
            pairs.all(|(dummy, operand)| {
                !matches!((&dummy.object.base, operand.base()), (Base::Derived { .. }, Base::Unknown(_)))
            })
        });
        (!candidates.is_empty()).then(|| self.call_candidates(candidates))
    }
}
