//! Gives variables their bounds and their first values, and lowers statement functions.

use std::rc::Rc;

use super::{
    Lowerer,
    value::{Located, any_scalar, assign, touch},
};
use crate::{
    fortran::{
        names::{
            Base, Declared, Dummy, Holder, NamespaceKind, Object, Owned, Procedure, Symbol, Variable, flattened,
            may_be_specification, written_name,
        },
        syntax::tree::{Action, Argument, Designator, Expression, Node, NodeKind, Part},
    },
    program::{Access, Block, Bounds, Expr, Hazard, Lifetime, Place, StatementKind, Storage, Type, VariableId},
};

impl Lowerer<'_> {
    pub(super) fn bounds(&mut self, shape: &[Argument]) -> Rc<[Bounds]> {
        let one = |dimension: &Argument| {
            let (lower, upper) = dimension.value.as_bounds();
            Bounds { lower: lower.map(|lower| self.integer(lower)), upper: upper.map(|upper| self.integer(upper)) }
        };
        shape.iter().map(one).collect()
    }

    /// Completes the types, and declares what lives as long as the program. Returns the declarations of the rest.
    pub(super) fn declarations(&mut self, declared: &Declared, parameters: &[VariableId]) -> Block {
        for &id in &declared.types {
            for component in self.names.types[id.0].components.clone() {
                if self.program[component.field].record == self.names.types[id.0].record {
                    let shapes: Vec<&[Argument]> = component.shape.as_deref().into_iter().collect();
                    self.program[component.field].ty =
                        self.with_bounds(self.program[component.field].ty.clone(), &shapes);
                }
            }
        }
        for owned in &declared.variables {
            let variable = owned.variable.id;
            self.source = owned.draft.source.clone();
            if !owned.is_declared_earlier {
                self.program[variable].ty = self.with_bounds(self.program[variable].ty.clone(), &owned.draft.shapes);
            }
            if self.program[variable].lifetime == Lifetime::Local {
                continue;
            }
            let kind = match (self.first_value(owned), owned.is_declared_earlier) {
                (initialise, false) => StatementKind::Declare { variable, initialise },
                (Some(initialise), true) => StatementKind::Evaluate(initialise),
                (None, true) => continue,
            };
            let statement = self.fixed(kind);
            self.program.startup.push(statement);
        }
        self.locals(declared, parameters)
    }

    /// Where builds differ, or a constant takes its size from its value, the bounds are some integers.
    fn with_bounds(&mut self, ty: Type, shapes: &[&[Argument]]) -> Type {
        let Type::Shaped {
            element,
            bounds,
            storage: storage @ (Storage::Own | Storage::ExplicitDummy | Storage::AssumedShape),
        } = ty
        else {
            return ty;
        };
        let unknown = Bounds { lower: Some(any_scalar()), upper: (storage != Storage::AssumedShape).then(any_scalar) };
        let mut bounds = match shapes {
            [shape] => self.bounds(shape).to_vec(),
            _ => vec![unknown; bounds.len()],
        };
        if storage == Storage::Own {
            bounds.iter_mut().for_each(|bounds| _ = bounds.upper.get_or_insert_with(any_scalar));
        }
        Type::Shaped { element, bounds: bounds.into(), storage }
    }

    pub(super) fn locals(&mut self, declared: &Declared, parameters: &[VariableId]) -> Block {
        let (mut block, mut on_entry) = (Vec::new(), Vec::new());
        for owned @ Owned { variable: Variable { id, object, .. }, draft, .. } in &declared.variables {
            if self.program[*id].lifetime != Lifetime::Local || (owned.is_dummy && !parameters.contains(id)) {
                continue;
            }
            self.source = draft.source.clone();
            let located = Located::new(Place::Variable(*id), object.clone());
            for length in draft.lengths().filter(|length| !matches!(length, Expression::Star | Expression::Range(_))) {
                if self.constant(length).is_none() {
                    on_entry.push(self.value(length).expr);
                }
            }
            if !owned.is_dummy {
                let initialise = self.first_value(owned);
                block.push(self.fixed(StatementKind::Declare { variable: *id, initialise }));
                self.note_finaliser(object);
                continue;
            }
            if matches!(self.program[*id].ty, Type::Shaped { .. }) {
                block.push(self.fixed(StatementKind::Declare { variable: *id, initialise: None }));
            }
            // The hazard is that of the caller's variable too.
            if let Some(hazard) = self.program[*id].hazard {
                on_entry.push(Expr::Endanger(Box::new(located.clone().address(self.names)), hazard));
            }
            if draft.has_intent("out") {
                on_entry.extend(self.reset_dummy(located));
            }
        }
        block.extend(on_entry.into_iter().map(|step| self.evaluation(step)));
        block
    }

    fn note_finaliser(&mut self, object: &Object) {
        if object.holder == Holder::Pointer || !self.names.is_finalised(&object.base) {
            return;
        }
        match self.names[self.namespace].kind {
            NamespaceKind::Routine => self.finalises_on_return = true,
            NamespaceKind::Construct => self.fail("a `final` procedure that runs when a `block` ends"),
            _ => {}
        }
    }

    fn first_value(&mut self, Owned { variable, draft, .. }: &Owned) -> Option<Expr> {
        let located = Located::new(Place::Variable(variable.id), variable.object.clone());
        if let Some(constant) = variable.constant {
            return Some(assign(located.place, Expr::Integer(constant)));
        }
        let Object { base, holder, .. } = &variable.object;
        let is_followed = base.is_followed() && !variable.object.is_array();
        match draft.values.as_slice() {
            [] if *holder == Holder::Plain => self.default_values(&located, false),
            [] => None,
            [target] if *holder == Holder::Pointer => {
                let target = self.resolve(target);
                Some(self.point(located, target))
            }
            _ if *holder == Holder::Pointer => {
                Some(self.unreadable("a pointer whose first target depends on the build"))
            }
            [value] if is_followed && **value != Expression::Star => Some(assign(located.place, self.integer(value))),
            _ if is_followed && draft.has("parameter") => None,
            _ if matches!(base, Base::Derived { .. } | Base::Unknown(_)) => {
                Some(touch(Expr::Address(located.place), Access::MayWrite))
            }
            _ => Some(assign(located.place, any_scalar())),
        }
    }

    /// What stands among a module's declarations and is none.
    pub(super) fn module_statements(&mut self, nodes: &[Node], declared: &Declared) {
        self.apply_declarative_directives(nodes, None);
        let mut flat = Vec::new();
        flattened(nodes, false, &mut flat);
        for (node, _) in flat {
            let what = match &node.kind {
                NodeKind::Action(Action::UnreadableLine(what)) => what.as_str(),
                NodeKind::Action(Action::Unreadable) => "this declaration",
                _ => continue,
            };
            self.source = node.source.clone();
            self.endanger_declared(what, declared);
        }
        if let Some(fault) = self.fault.take() {
            (self.source.span, self.source.text) = (fault.span, "".into());
            self.endanger_declared(fault.what.as_deref().unwrap_or("code that is nested too deeply"), declared);
        }
    }

    /// The present statement may say anything about the variables that it names. Without a text it may name all.
    fn endanger_declared(&mut self, what: &str, declared: &Declared) {
        self.unreadable(what);
        let text = self.source.text.to_ascii_lowercase();
        for owned in declared.variables.iter().filter(|owned| text.is_empty() || text.contains(owned.draft.name)) {
            let variable = &mut self.program[owned.variable.id];
            if !variable.is_constant {
                variable.hazard.get_or_insert(if text.is_empty() { Hazard::ManagedByHand } else { Hazard::Overlaid });
            }
        }
    }

    /// Makes a function of each statement function. Returns how many nodes stand up to the last of them.
    pub(super) fn statement_functions(&mut self, nodes: &[Node]) -> usize {
        let mut count = 0;
        for (index, node) in nodes.iter().enumerate() {
            match &node.kind {
                NodeKind::Action(Action::Assignment(head, value)) => {
                    self.source = node.source.clone();
                    if !self.statement_function(head, value) {
                        break;
                    }
                    count = index + 1;
                }
                _ if may_be_specification(node) => {}
                _ => break,
            }
        }
        count
    }

    fn statement_function(&mut self, Designator { name, parts }: &Designator, value: &Expression) -> bool {
        let [Part::Arguments(arguments)] = parts.as_slice() else { return false };
        let Some(dummies) = arguments.iter().map(|argument| argument.value.as_name()).collect::<Option<Vec<&str>>>()
        else {
            return false;
        };
        let meaning = self.names.lookup(self.namespace, name);
        let is_scalar = meaning.variable().is_some_and(|variable| variable.object.rank == Some(0));
        if !is_scalar && (!meaning.symbols.is_empty() || meaning.may_be_foreign) {
            return false;
        }
        let span = self.source.span;
        let function = self.declarer().add_function(name.clone(), span);
        let result = Some(Object::scalar(self.base_of_name(name)));
        let mut procedure = Procedure { name: name.clone(), function: Some(function), result, ..Procedure::default() };
        self.in_construct(|this| {
            for dummy in dummies {
                let object = Object::scalar(this.base_of_name(dummy));
                let id = this.add_local(dummy, object.clone(), this.names.scalar_type(&object.base));
                this.program[function].parameters.push(id);
                let name = dummy.to_owned();
                procedure.dummies.push(Dummy {
                    name,
                    object,
                    is_value: true,
                    is_optional: false,
                    is_intent_in: true,
                    needs_contiguous: false,
                });
            }
            let value = Expr::Scalar(vec![this.value(value).expr]);
            this.program[function].body = vec![this.fixed(StatementKind::Return(Some(value)))];
        });
        let procedure = self.declarer().add_procedure(procedure);
        self.names[self.namespace].symbols.insert(name.clone(), vec![Symbol::Procedure(procedure)]);
        true
    }

    /// The type that an index or a statement function's dummy takes from the namespace around it.
    pub(super) fn base_of_name(&self, name: &str) -> Base {
        let declared = self.names.lookup(self.namespace, name).variable().map(|variable| variable.object.base.clone());
        declared.or_else(|| self.names.implicit_base(self.namespace, name)).unwrap_or(Base::INTEGER)
    }

    /// Adds a variable to the present construct.
    pub(super) fn add_local(&mut self, name: &str, object: Object, ty: Type) -> VariableId {
        let (written, span) = (written_name(name, &self.source), self.source.span);
        let id = self.declarer().add_variable(written, ty, Lifetime::Local, span);
        self.names[self.namespace]
            .symbols
            .insert(name.to_owned(), vec![Symbol::Variable(Variable { id, object, constant: None })]);
        id
    }
}
