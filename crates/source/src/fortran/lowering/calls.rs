//! Finds the routines that a call may reach: through generic names, bindings, pointers and operators.

use std::rc::Rc;

use super::{
    Actual, Lowerer,
    arguments::Passing,
    value::{Located, Resolved, Value, after, any_scalar, assign, either, in_sequence},
};
use crate::{
    fortran::{
        library,
        names::{Base, Holder, Meaning, Object, Passed, Procedure, ProcedureId, Signature, Symbol, Variable},
        syntax::tree::{Argument, Designator, Part},
    },
    program::{Call, Callee, Expr, Place, StatementKind, Storage, Type},
};

/// A call with more ways to pass its arguments would nest too deeply. Judged.
const MAX_WAYS_TO_CALL: usize = 12;

/// One routine that a call may reach.
struct Candidate {
    callee: Callee,
    /// Gives the dummies and the result.
    procedure: ProcedureId,
    actuals: Rc<[Actual]>,
}

impl Lowerer<'_> {
    pub fn call(&mut self, callee: Callee, arguments: Vec<Expr>) -> Expr {
        self.effect_count += 1;
        Expr::Call(Box::new(Call { callee, arguments, span: self.source.span }))
    }

    pub(super) fn call_missing(&mut self, name: &str, actuals: Vec<Actual>) -> Expr {
        let arguments = self.by_address(actuals);
        self.call(Callee::Missing(name.to_owned()), arguments)
    }

    pub(super) fn call_subroutine(&mut self, callee: &Designator) -> Resolved {
        if let [Part::Arguments(arguments)] = callee.parts.as_slice()
            && library::is_intrinsic_function(&callee.name)
            && self.names.lookup(self.namespace, &callee.name).symbols.is_empty()
        {
            let actuals = self.actuals(arguments);
            return self.call_external(&callee.name, Base::unknown(), arguments, actuals);
        }
        self.designator(callee)
    }

    /// A name with arguments, which is not an array.
    pub(super) fn call_named(&mut self, name: &str, meaning: Meaning, arguments: &[Argument]) -> Resolved {
        let is_generic = meaning.symbols.iter().any(|symbol| matches!(symbol, Symbol::Generic(..)));
        let actuals = self.actuals(arguments);
        match meaning.symbols.as_slice() {
            [Symbol::Variable(variable)] => return self.call_variable(name, variable, arguments, actuals),
            [Symbol::External(name, base)] => return self.call_external(name, base.clone(), arguments, actuals),
            [] | [Symbol::Intrinsic(_)] => {
                return self.call_undeclared(name, meaning.may_be_foreign, arguments, actuals);
            }
            [Symbol::Foreign(name)] => return self.call_outside(name, Object::unknown("unknown"), arguments, actuals),
            _ => {}
        }
        let actuals: Rc<[Actual]> = actuals.into();
        let (mut candidates, mut derived) = (Vec::new(), None);
        for symbol in &meaning.symbols {
            match symbol {
                Symbol::Procedure(procedure) if !is_generic => {
                    self.add_candidates(*procedure, &actuals, &mut candidates)
                }
                Symbol::Generic(..) => self.add_generic_candidates(symbol, &actuals, &mut candidates),
                Symbol::Type(id) => derived = Some(*id),
                Symbol::Procedure(_) | Symbol::Intrinsic(_) => {}
                Symbol::Foreign(name) => {
                    return Resolved::Value(Value::unknown(self.call_missing(name, actuals.to_vec())));
                }
                _ => return Resolved::Value(self.one_of_several_variables(name, &meaning.symbols)),
            }
        }
        match (candidates.as_slice(), derived) {
            ([], Some(id)) => self.structure_constructor(id, actuals.to_vec()),
            ([], None) => self.call_undeclared(name, true, arguments, actuals.to_vec()),
            ([Candidate { callee: Callee::Missing(name), procedure, .. }], _) if library::knows_routine(name) => {
                let result = self.names.procedures[procedure.0].result.clone().unwrap_or(Object::unknown("unknown"));
                self.call_outside(&name.clone(), result, arguments, actuals.to_vec())
            }
            _ => self.call_candidates(candidates),
        }
    }

    /// A scalar with arguments is a procedure pointer, a dummy procedure, or a function whose type is declared.
    fn call_variable(
        &mut self,
        name: &str,
        variable: &Variable,
        arguments: &[Argument],
        actuals: Vec<Actual>,
    ) -> Resolved {
        let pointer = Expr::Load(Place::Variable(variable.id));
        if let Base::Procedure(signature) = &variable.object.base {
            return self.call_pointer(pointer, signature, actuals);
        }
        if matches!(self.program[variable.id].ty, Type::Reference(_)) {
            let procedure = self.names.scalar_type(&Base::Procedure(Signature::Implicit));
            self.program[variable.id].ty = Type::Reference(Rc::new(procedure));
            return self.call_pointer(pointer, &Signature::Implicit, actuals);
        }
        if self.names.bodies_named(name, self.source.span.file, self.program).is_empty() && library::is_intrinsic(name)
        {
            return self.call_undeclared(name, false, arguments, actuals);
        }
        self.call_external(name, variable.object.base.clone(), arguments, actuals)
    }

    fn call_pointer(&mut self, pointer: Expr, signature: &Signature, actuals: Vec<Actual>) -> Resolved {
        if let Some(procedure) = self.names.interface(signature) {
            return self.call_candidates(vec![Candidate {
                callee: Callee::Pointer(pointer),
                procedure,
                actuals: actuals.into(),
            }]);
        }
        if actuals.iter().any(|actual| actual.keyword.is_some()) {
            return Resolved::Value(Value::unknown(self.unreadable("a call whose interface is not among the files")));
        }
        let passing = self.passing_without_interface(actuals);
        let call = self.call(Callee::Pointer(pointer), passing.arguments);
        let call = self.with_copies(call, passing.before, passing.afterwards, &Object::scalar(Base::unknown()));
        Resolved::Value(Value::scalar(call, Base::unknown()))
    }

    fn call_undeclared(
        &mut self,
        name: &str,
        may_be_foreign: bool,
        arguments: &[Argument],
        actuals: Vec<Actual>,
    ) -> Resolved {
        let has_body = !self.names.bodies_named(name, self.source.span.file, self.program).is_empty();
        let base = self.names.implicit_base(self.unit_namespace, name).filter(|_| !may_be_foreign);
        if library::is_intrinsic(name) {
            let own = has_body
                .then(|| self.call_external(name, Base::unknown(), arguments, actuals.clone()).load(self.names));
            let mut value = library::intrinsic(self, name, arguments, actuals);
            // Compilers differ on which names are intrinsic.
            if let Some(own) = own {
                value.expr = either(value.expr, own.expr);
            }
            return Resolved::Value(value);
        }
        if has_body {
            return self.call_external(name, base.unwrap_or(Base::unknown()), arguments, actuals);
        }
        self.call_outside(name, base.map_or(Object::unknown("unknown"), Object::scalar), arguments, actuals)
    }

    fn call_external(&mut self, name: &str, base: Base, arguments: &[Argument], actuals: Vec<Actual>) -> Resolved {
        let bodies = self.names.bodies_named(name, self.source.span.file, self.program);
        if bodies.is_empty() {
            let result =
                if matches!(base, Base::Procedure(_)) { Object::unknown("unknown") } else { Object::scalar(base) };
            return self.call_outside(name, result, arguments, actuals);
        }
        let (actuals, mut candidates) = (actuals.into(), Vec::new());
        bodies.into_iter().for_each(|body| self.add_candidates(body, &actuals, &mut candidates));
        self.call_candidates(candidates)
    }

    /// A routine whose body is not among the files.
    fn call_outside(&mut self, name: &str, result: Object, arguments: &[Argument], actuals: Vec<Actual>) -> Resolved {
        if library::is_intrinsic_from_outside(name) {
            return Resolved::Value(library::intrinsic(self, name, arguments, actuals));
        }
        if library::knows_routine(name) {
            self.effect_count += 1;
            return Resolved::Value(Value::scalar(library::routine(self, name, actuals), result.base));
        }
        Resolved::Value(Value { expr: self.call_missing(name, actuals), base: result.base, rank: result.rank })
    }

    /// The procedure itself, or for an interface the bodies that it describes.
    fn add_candidates(&self, procedure: ProcedureId, actuals: &Rc<[Actual]>, candidates: &mut Vec<Candidate>) {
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
            let is_shown_by_interface = has_keywords || self.names.procedures[body.0].dummies.is_empty();
            candidates.push(Candidate {
                callee,
                procedure: if is_shown_by_interface { procedure } else { body },
                actuals: actuals.clone(),
            });
        }
    }

    fn add_generic_candidates(&self, generic: &Symbol, actuals: &Rc<[Actual]>, candidates: &mut Vec<Candidate>) {
        let Symbol::Generic(namespace, specifics) = generic else { return };
        for name in specifics.iter() {
            for procedure in self.names.specific_procedures(*namespace, name) {
                if self.may_take(&self.names.procedures[procedure.0], actuals) {
                    self.add_candidates(procedure, actuals, candidates);
                }
            }
        }
    }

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

    fn call_candidates(&mut self, candidates: Vec<Candidate>) -> Resolved {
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
                    self.unreadable("a call whose arguments do not suit the routine"),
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
        if ways.len() > MAX_WAYS_TO_CALL {
            return Resolved::Value(Value::unknown(self.unreadable("a call that may reach so many routines")));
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

    fn with_copies(&mut self, call: Expr, mut before: Vec<Expr>, afterwards: Vec<Expr>, result: &Object) -> Expr {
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

    /// A procedure as an argument, or as the target of a pointer.
    pub(super) fn procedure_value(&mut self, symbols: &[Symbol]) -> Value {
        let (no_actuals, mut candidates) = (Rc::default(), Vec::new());
        for symbol in symbols {
            let procedures = match symbol {
                Symbol::Procedure(procedure) => vec![*procedure],
                Symbol::External(name, _) => self.names.bodies_named(name, self.source.span.file, self.program),
                _ => Vec::new(),
            };
            procedures.into_iter().for_each(|procedure| self.add_candidates(procedure, &no_actuals, &mut candidates));
        }
        let function = |candidate: Candidate| match candidate.callee {
            Callee::OneOf(functions) if functions.len() == 1 => Expr::Function(functions[0]),
            _ => any_scalar(),
        };
        let known = candidates.into_iter().map(function).reduce(either);
        Value::scalar(known.unwrap_or(any_scalar()), Base::Procedure(Signature::Implicit))
    }
}
