//! The second pass: the startup code and the bodies of functions.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Failure, Lowered, Lowerer, Value,
    build::{self, Part},
    declarators::{declared_name, declared_parameters, parameter_nodes},
    fail,
    names::Symbol,
    routines::{Definition, Role, has_attribute},
    text,
    tree::Node,
    types::{Kind, Signature, Ty},
};
use crate::program::{
    Block, Callee, Expr, FunctionId, Label, Lifetime, MAX_NESTING, Span, Statement, StatementKind, VariableId,
};

/// Judged: far more than real programs have, and it ends templates that instantiate themselves without end.
const MAX_INSTANCES_OF_ONE_TEXT: usize = 500;

impl Lowerer<'_> {
    pub(super) fn lower_bodies(&mut self) {
        if self.units.is_empty() {
            return;
        }
        if self.shared.has_exit_handler || self.classes.iter().any(|class| class.destructor.is_some()) {
            self.shared.at_exit = Some(self.add_function("exit", self.frame.span));
        }
        // A header's static function is lowered for the first unit, and for each unit that uses it.
        let mut spans = FxHashSet::default();
        for index in 0..self.definitions.len() {
            let Definition { is_instance, span, routine, .. } = self.definitions[index];
            let is_explicit =
                self.routines[routine].class.is_some_and(|class| self.shared.explicit_instances.contains(&class));
            let is_instance = is_instance && (!is_explicit || self.routines[routine].is_generic());
            let is_first = spans.insert((span, self.routines[routine].name.clone()));
            if !is_instance && (is_first || !self.routines[routine].is_internal) {
                self.function_of(index);
            }
        }
        self.lower_startup();
        self.lower_waiting();
        self.instantiate_unused_templates();
        self.lower_waiting();
        self.finish_dispatchers();
        self.lower_startup();
        self.finish_at_exit();
        self.lower_waiting();
        self.note_unseen_callers();
        self.endanger_unlinkable_variables();
        self.freeze_repeated_text();
    }

    pub(super) fn lower_waiting(&mut self) {
        while let Some(definition) = self.waiting.pop_front() {
            self.lower_definition(definition);
        }
    }

    pub(super) fn lower_definition(&mut self, index: usize) {
        let function = self.function_of(index);
        if std::mem::replace(&mut self.definitions[index].is_started, true) {
            return;
        }
        let definition = self.definitions[index].clone();
        self.in_frame(definition.stored.site, definition.span, |this| {
            this.frame.function = Some(function);
            this.frame.is_shared = definition.is_shared;
            this.frame.text = this.range(&definition.stored.node);
            this.frame.result = definition.signature.result.clone();
            this.frame.site.scope = this.block_scope();
            let (mut parameters, mut body) = this.declare_parameters(&definition);
            let mut scope = this.frame.site.scope;
            let lowered = this.deeper(|this| {
                body.extend(this.open_closure(&definition, &parameters));
                scope = this.frame.site.scope;
                body.extend(this.body_of(&definition)?);
                this.check_body(&definition.stored.node, &body)
            });
            if let Err(failure) = lowered {
                this.frame.site.scope = scope;
                body = this.unreadable_body(&definition.stored.node, failure, &parameters);
            }
            if this.frame.result.has_auto() {
                this.frame.result = Kind::Void.into();
            }
            parameters.extend(this.result_slot());
            let result = this.frame.result.clone();
            this.definitions[index].signature = Rc::new(Signature { result, ..(*definition.signature).clone() });
            this.program[function].parameters = parameters;
            this.program[function].body = body;
        });
    }

    /// The parameter that points to where the result is built, if the result owns memory.
    pub(super) fn result_slot(&mut self) -> Option<VariableId> {
        if self.frame.result_slot.is_none() && self.is_passed_by_address(&self.frame.result) {
            self.frame.result_slot = Some(self.temporary(self.frame.result.pointer()));
        }
        self.frame.result_slot
    }

    /// Returns them with the statements that evaluate the bounds in their types.
    fn declare_parameters(&mut self, definition: &Definition) -> (Vec<VariableId>, Block) {
        let (mut parameters, mut body) = (Vec::new(), Vec::new());
        if let Some(class) = self.routines[definition.routine].class {
            let ty = Ty::from(Kind::Record(class)).with_const(definition.signature.is_const).pointer();
            let name = if definition.closure.is_some() { "" } else { "this" };
            parameters.push(self.declare_parameter(name, ty, definition.span));
            self.frame.this = parameters.first().copied().filter(|_| definition.closure.is_none());
        }
        let declarator = definition.stored.node.field("declarator");
        let list = declarator.and_then(|declarator| declared_parameters(declarator));
        let mut nodes = list.into_iter().flat_map(|list| parameter_nodes(list));
        for known in &definition.signature.parameters {
            let node = nodes.next();
            let name = node.and_then(|node| node.field("declarator")).map(declared_name);
            let name = name.filter(|name| name.kind() == "identifier");
            let mut ty = match node.map(|node| self.parameter(node)) {
                Some(Ok(declared)) if !declared.ty.has_auto() => self.pin_bounds(&declared.ty, &mut body),
                _ => known.clone(),
            };
            if self.is_passed_by_address(&ty) {
                ty = ty.reference();
            }
            let span = name.map_or(definition.span, |name| self.span(name));
            parameters.push(self.declare_parameter(name.map_or("", |name| name.text()), ty, span));
        }
        (parameters, body)
    }

    fn declare_parameter(&mut self, name: &str, ty: Ty, span: Span) -> VariableId {
        let variable = self.add_variable(name, ty, Lifetime::Local, span);
        if !name.is_empty() {
            self.bind_in(self.frame.site.scope, name, Symbol::Variable(variable), None);
        }
        variable
    }

    fn body_of(&mut self, definition: &Definition) -> Lowered<Block> {
        let node = &definition.stored.node;
        let (role, class) = (self.routines[definition.routine].role, self.routines[definition.routine].class);
        let source = node.field("body").or(node.child("try_statement"));
        if let Some(broken) = source.into_iter().chain(node.child("field_initializer_list")).find(|part| part.has_error)
        {
            return Err(self.syntax_failure(broken));
        }
        self.check_text(node)?;
        let instances = self.shared.instance_counts.entry(definition.span).or_default();
        *instances += usize::from(definition.is_instance);
        if *instances > MAX_INSTANCES_OF_ONE_TEXT {
            return Err(Failure::NestedTooDeeply);
        }
        let mut body = Vec::new();
        match (role, class, source) {
            (Role::Function, _, None) => return fail("a routine that is `= default`"),
            (Role::Constructor, _, None) if !definition.signature.parameters.is_empty() => {
                return fail("a routine that is `= default`");
            }
            (Role::Constructor, _, Some(source)) if source.kind() == "try_statement" => {
                return fail("this constructor");
            }
            (Role::Constructor, Some(class), _) => {
                body = self.member_initialisers(class, node.child("field_initializer_list").map(Rc::as_ref))?;
            }
            _ => {}
        }
        if let Some(source) = source {
            body.extend(self.body(source, crate::program::Slot::Fixed)?);
        }
        body.extend(self.exit_if_main());
        Ok(body)
    }

    /// Fails on what makes a whole function unreadable, wherever it stands.
    fn check_text(&self, node: &Node) -> Lowered<()> {
        let (range, gaps) = (self.range(node), &self.unit().gaps);
        let next_gap = gaps.get(gaps.partition_point(|gap| gap.position < range.start));
        if let Some(gap) = next_gap.filter(|gap| gap.position < range.end) {
            return fail(&gap.what);
        }
        let (mut previous, has_attributes) = ("", node.text().contains("__attribute"));
        for word in text::words(node.text()) {
            match (previous, word) {
                (_, "setjmp" | "sigsetjmp" | "_setjmp" | "co_await" | "co_yield") => return fail(format!("`{word}`")),
                (_, "cleanup" | "__cleanup__") if has_attributes => return fail("the attribute `cleanup`"),
                ("omp", "directive" | "sequence") => return fail("a directive that is written as an attribute"),
                _ => previous = word,
            }
        }
        Ok(())
    }

    fn check_body(&mut self, node: &Node, body: &[Statement]) -> Lowered<()> {
        // What stands before the name, such as `inline`, may depend on the build.
        let start = self.range(node.field("declarator").map_or(node, Rc::as_ref)).start;
        self.check_placed(start..self.range(node).end)?;
        if body.iter().any(|statement| Part::Statement(statement).depth() > MAX_NESTING) {
            return Err(Failure::NestedTooDeeply);
        }
        if lands_all_jumps(body, &mut Vec::new()) { Ok(()) } else { fail("a jump into a block") }
    }

    fn unreadable_body(&mut self, node: &Node, failure: Failure, parameters: &[VariableId]) -> Block {
        if self.frame.result.has_auto() {
            self.frame.result = Ty::unknown("auto");
        }
        let mut variables = parameters.to_vec();
        variables.extend(self.result_slot());
        let unreadable = self.unreadable_with(node, failure, variables);
        self.frame.span = self.span(node);
        vec![self.made_up(StatementKind::Return(Some(unreadable)))]
    }

    /// What runs when the program ends in order.
    pub(super) fn run_exit_handlers(&mut self) -> Option<Statement> {
        let callee = Callee::OneOf(vec![self.shared.at_exit?]);
        Some(self.evaluate(self.call_of(callee, Vec::new())))
    }

    pub(super) fn exit_if_main(&mut self) -> Option<Statement> {
        let is_main = self.frame.function.is_some_and(|function| self.program[function].is_main);
        if is_main { self.run_exit_handlers() } else { None }
    }

    fn finish_at_exit(&mut self) {
        let Some(function) = self.shared.at_exit else { return };
        let mut steps = std::mem::take(&mut self.shared.exit_handlers);
        for index in 0..self.definitions.len() {
            if has_attribute(&self.definitions[index].stored.node, "destructor") && !self.definitions[index].is_instance
            {
                let callee = Callee::OneOf(vec![self.function_of(index)]);
                steps.push(self.call_of(callee, Vec::new()));
            }
        }
        for (variable, ty) in std::mem::take(&mut self.shared.global_objects).into_iter().rev() {
            steps.push(self.destroy_variable(variable, &ty));
        }
        self.program[function].body = steps.into_iter().map(|step| self.evaluate(build::perhaps(step))).collect();
    }

    /// Makes a function whose body the front end writes. `lower` gets its parameters, and gives its result.
    pub(super) fn write_function(
        &mut self,
        function: FunctionId,
        signature: &Signature,
        lower: impl FnOnce(&mut Self, Vec<Value>) -> Lowered<Value>,
    ) -> Lowered<()> {
        self.in_frame(self.frame.site, self.frame.span, |this| {
            this.frame.function = Some(function);
            this.frame.result = signature.result.clone();
            let mut values = Vec::new();
            for ty in &signature.parameters {
                let is_owned = this.is_passed_by_address(ty);
                let parameter = this.temporary(if is_owned { ty.reference() } else { ty.clone() });
                this.program[function].parameters.push(parameter);
                let value = this.variable_value(parameter);
                values.push(if is_owned { value.moved() } else { value });
            }
            let result = lower(this, values)?;
            let returned = this.returned(result)?;
            let slot = this.result_slot();
            this.program[function].parameters.extend(slot);
            this.program[function].body = vec![this.made_up(StatementKind::Return(Some(returned)))];
            Ok(())
        })
    }

    /// The operand of a `Return` that gives back this value.
    pub(super) fn returned(&mut self, value: Value) -> Lowered<Expr> {
        if self.frame.result.has_auto() {
            self.frame.result = self.deduced_from_auto(&self.frame.result.clone(), &value)?;
        }
        let ty = self.frame.result.clone();
        if let Some(slot) = self.result_slot() {
            return self.initialise(&build::target(build::load(slot), &ty), &ty, value);
        }
        if ty.kind == Kind::Void { self.discarded(value) } else { self.passed(value, &ty) }
    }

    /// Functions that unread declarations name have callers that are not seen. Those with the attribute `constructor` run
    /// before `main`.
    fn note_unseen_callers(&mut self) {
        let (mut named, mut steps) = (Vec::new(), Vec::new());
        for definition in &self.definitions {
            let Some(function) = definition.function.filter(|function| !self.program[*function].is_main) else {
                continue;
            };
            if has_attribute(&definition.stored.node, "constructor") {
                steps.push(self.call_of(Callee::OneOf(vec![function]), Vec::new()));
            }
            if self.shared.unread_callees.contains(&self.routines[definition.routine].name) {
                self.program[function].is_public = true;
                named.push(Expr::Function(function));
            }
        }
        steps.extend(self.called_by_unread_code(named));
        let statements: Block = steps.into_iter().map(|step| self.evaluate(step)).collect();
        self.program.startup.extend(statements);
    }

    fn freeze_repeated_text(&mut self) {
        let mut counts: FxHashMap<Span, usize> = FxHashMap::default();
        for definition in self.definitions.iter().filter(|definition| definition.function.is_some()) {
            *counts.entry(definition.span).or_default() += 1;
        }
        let has_main = self.units.iter().any(|unit| unit.has_main);
        for definition in &self.definitions {
            let Some(function) = definition.function else { continue };
            let name = &self.routines[definition.routine].name;
            let may_have_other_instances = definition.is_instance
                && ((definition.is_shared && !has_main) || self.shared.named_by_unread_code.contains(name));
            self.program[function].is_frozen |=
                counts[&definition.span] > 1 || may_have_other_instances || definition.closure.is_some();
        }
        for routine in self.routines.iter().filter(|routine| routine.is_on_device) {
            let external = self.shared.external_definitions.get(&routine.qualified_name).into_iter().flatten();
            for function in routine.definitions.iter().chain(external).filter_map(|id| self.definitions[*id].function) {
                self.program[function].is_frozen = true;
            }
        }
    }
}

/// Whether each jump's label is in its own list of statements, or in one around it.
fn lands_all_jumps(block: &[Statement], labels: &mut Vec<Label>) -> bool {
    let outer = labels.len();
    for statement in block {
        if let StatementKind::Landing(label) = statement.kind {
            labels.push(label);
        }
    }
    let lands = block.iter().all(|statement| {
        let own = labels.len();
        match &statement.kind {
            StatementKind::Jump(label) => return labels.iter().rev().any(|known| known == label),
            StatementKind::Loop(repeated) => labels.extend([repeated.next, repeated.end]),
            _ => {}
        }
        let lands = statement.blocks().into_iter().all(|inner| lands_all_jumps(inner, labels));
        labels.truncate(own);
        lands
    });
    labels.truncate(outer);
    lands
}
