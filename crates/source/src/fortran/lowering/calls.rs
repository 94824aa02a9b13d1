//! Finds what a name with arguments calls: a routine in the files, a pointer, an intrinsic, or something missing.

use std::rc::Rc;

use super::{
    Actual, Lowerer,
    arguments::arranged,
    candidates::{Candidate, MAX_DEPTH_OF_CHOICES},
    value::{Resolved, Value, any_scalar, either},
};
use crate::{
    fortran::{
        library,
        names::{Base, Meaning, Object, Signature, Symbol, Variable},
        syntax::tree::{Argument, Designator, Part},
    },
    program::{Call, Callee, Expr, Place, Type},
};

impl Lowerer<'_> {
    pub fn call(&mut self, callee: Callee, arguments: Vec<Expr>) -> Expr {
        self.effect_count += 1;
        Expr::Call(Box::new(Call { callee, arguments, span: self.source.span }))
    }

    pub(super) fn call_missing(&mut self, name: &str, actuals: Vec<Actual>) -> Expr {
        let arguments = self.by_address(actuals);
        self.call(Callee::Missing(name.to_owned()), arguments)
    }

    /// An undeclared name after `call` is an external subroutine, even if an intrinsic function has that name.
    pub(super) fn call_subroutine(&mut self, callee: &Designator) -> Resolved {
        if let [Part::Arguments(arguments)] = callee.parts.as_slice()
            && (library::is_intrinsic_function(&callee.name) || !library::is_intrinsic(&callee.name))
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

    pub(super) fn call_pointer(&mut self, pointer: Expr, signature: &Signature, actuals: Vec<Actual>) -> Resolved {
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
        if library::is_intrinsic(name) && has_body && self.designator_depth > MAX_DEPTH_OF_CHOICES {
            return Resolved::Value(Value::unknown(self.unreadable("a call that may reach too many routines")));
        }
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
        // A missing file may define it as a macro or a statement function, which can use any variable of the routine.
        let is_unknown = |level| self.names[level].has_unknown_names;
        if self.names.outwards(self.namespace).any(is_unknown) && !library::knows_routine(name) {
            self.source.text = "".into();
            return Resolved::Value(Value::unknown(
                self.unknown_effects(&format!("`{name}`, which a missing file may define")),
            ));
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
        // Of several routines with one name, one with too few dummies belongs to another program.
        let suits = |candidate: &Candidate| arranged(&self.names.procedures[candidate.procedure.0], &actuals).is_some();
        if candidates.iter().any(suits) {
            candidates.retain(suits);
        }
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
