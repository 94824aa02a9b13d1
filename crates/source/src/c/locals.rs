//! The variables that a function declares.

use super::{
    Lowered, Lowerer, Value,
    build::{self, load},
    declarators::{Declarator, Specifiers, declared_parameters},
    fail,
    initialisers::Start,
    names::Symbol,
    text,
    tree::Node,
    types::{Kind, Ty},
};
use crate::program::{Block, Expr, Lifetime, Place, Span, StatementKind, VariableId};
use std::rc::Rc;

impl Lowerer<'_> {
    /// Evaluates now the bounds in a type that may change later.
    pub(super) fn pin_bounds(&mut self, ty: &Ty, block: &mut Block) -> Ty {
        let (Kind::Pointer(inner) | Kind::Array { element: inner, .. }) = &ty.kind else { return ty.clone() };
        let mut ty = ty.with_inner(self.pin_bounds(inner, block));
        if let Kind::Array { length: Some(length), .. } = &mut ty.kind {
            let may_change = &mut |part| match part {
                build::Part::Expr(Expr::Load(Place::Variable(variable))) => {
                    !self.type_of(*variable).is_const && !self.shared.bounds.contains_key(variable)
                }
                part => matches!(part, build::Part::Expr(Expr::Load(_) | Expr::Scalar(_) | Expr::Extent(..))),
            };
            if build::Part::Expr(length).any(may_change) || !build::Part::Expr(length).is_pure() {
                let variable = self.temporary(Ty::integer(8, true));
                self.shared.bounds.insert(variable, (**length).clone());
                let initialise = Some(build::assign(Place::Variable(variable), (**length).clone()));
                block.push(self.made_up(StatementKind::Declare { variable, initialise }));
                *length = Rc::new(load(variable));
            }
        }
        ty
    }

    /// Lowers a `declaration` in a function.
    pub(super) fn declare_locals(&mut self, node: &Rc<Node>) -> Lowered<Block> {
        let specifiers = self.specifiers(node)?;
        let mut block = Vec::new();
        for declarator in node.fields("declarator") {
            if declared_parameters(declarator).is_some() && !self.is_construction(declarator) {
                if self.lookup(super::declarators::declared_name(declarator).text()).is_none() {
                    self.declare_routine(node, declarator, &specifiers)?;
                }
                continue;
            }
            let mut declared = self.declarator(&specifiers, Some(declarator))?;
            declared.initialiser = declared.initialiser.or(node.field("value").cloned());
            if specifiers.is_extern {
                self.declare_global(&specifiers, declared)?;
            } else {
                self.declare_local(&specifiers, declared, None, &mut block)?;
            }
        }
        Ok(block)
    }

    /// `given` is the value of the variable of a range-based `for`.
    pub(super) fn declare_local(
        &mut self,
        specifiers: &Specifiers,
        mut declared: Declarator,
        given: Option<Value>,
        block: &mut Block,
    ) -> Lowered<()> {
        let Some(name) = declared.name.clone() else { return fail("this declaration") };
        let outer_temporaries = self.frame.temporaries.len();
        self.frame.wants_reference = declared.ty.is_reference();
        let start = match (given, declared.initialiser.clone()) {
            (Some(value), _) => {
                declared.ty = self.deduced_from_auto(&declared.ty, &value)?;
                Start::Value(value)
            }
            (None, Some(node)) if self.holds_undecided(self.range(&node)) && node.kind() != "lambda_expression" => {
                declared.ty = if declared.ty.has_auto() { Ty::unknown("auto") } else { declared.ty };
                Start::Unknown(node)
            }
            (None, initialiser) => match (self.settle_type(&mut declared), initialiser) {
                (Err(failure), Some(node)) => {
                    let unknown = Ty::unknown("std::object");
                    declared.ty = if declared.ty.is_reference() { unknown.reference() } else { unknown };
                    Start::Failed(node, failure)
                }
                (start, _) => start?,
            },
        };
        let ty = self.pin_bounds(&declared.ty, block);
        let is_binding = name.kind() == "structured_binding_declarator";
        let (own_name, span) = (if is_binding { "" } else { name.text() }, self.span(&name));
        if specifiers.is_static || specifiers.is_thread_local {
            return self.declare_static(own_name, span, specifiers, ty, start, block);
        }
        let variable = match self.declared_by_twin(own_name) {
            Some(Symbol::Variable(twin))
                if *self.type_of(*twin) == ty && self.program[*twin].lifetime == Lifetime::Local =>
            {
                *twin
            }
            _ => self.add_variable(own_name, ty.clone(), Lifetime::Local, span),
        };
        self.mark_variable(variable, specifiers);
        if !is_binding {
            self.bind(own_name, Symbol::Variable(variable), span);
        }
        let initialise = self.start_variable(variable, start)?;
        block.push(self.made_up(StatementKind::Declare { variable, initialise }));
        // A reference keeps the temporary that it is bound to.
        for (temporary, own_type) in self.frame.temporaries.split_off(outer_temporaries).into_iter().rev() {
            let end = self.destroy_variable(temporary, &own_type);
            if ty.is_reference() {
                self.frame.cleanups.push((temporary, own_type))
            } else {
                block.push(self.evaluate(end))
            }
        }
        if self.traits(&ty).is_destructed && self.frame.cleanups.iter().all(|(known, _)| *known != variable) {
            self.frame.cleanups.push((variable, ty));
        }
        if is_binding { self.declare_bindings(&name, variable, block) } else { Ok(()) }
    }

    /// `auto [a, b] = whole;`
    fn declare_bindings(&mut self, names: &Node, whole: VariableId, block: &mut Block) -> Lowered<()> {
        // clang does not compile a data region that uses such a name from outside it.
        if let (Some(function), None) = (self.frame.function, self.frame.continue_to) {
            self.program[function].is_frozen = true;
        }
        for (index, name) in names.named().enumerate() {
            let whole = self.variable_value(whole);
            let fields = self.record_of(&whole.ty).map(|record| self.program[record].fields.get(index).copied());
            let part = match (fields, &whole.ty.kind) {
                (Some(Some(field)), _) => self.field_value(whole, field)?,
                (None, Kind::Array { .. }) => {
                    self.subscript(whole, Value::computed(Expr::Integer(index as i64), Ty::int()))?
                }
                _ => self.opaque_call("std::get", Some(whole), Vec::new())?,
            };
            let variable = self.add_variable(name.text(), part.ty.reference(), Lifetime::Local, self.span(name));
            self.bind(name.text(), Symbol::Variable(variable), self.span(name));

            let initialise = Some(Expr::Bind(Place::Variable(variable), Box::new(self.address(part)?)));
            block.push(self.made_up(StatementKind::Declare { variable, initialise }));
        }
        Ok(())
    }

    fn declare_static(
        &mut self,
        name: &str,
        span: Span,
        specifiers: &Specifiers,
        ty: Ty,
        start: Start,
        block: &mut Block,
    ) -> Lowered<()> {
        let key = (span, format!("{name} {:?}", self.frame.function));
        let known = self.shared.variables_by_place.get(&key).copied();
        let variable = known.unwrap_or_else(|| self.add_variable(name, ty.clone(), Lifetime::Private, span));
        self.shared.variables_by_place.insert(key, variable);
        self.mark_variable(variable, specifiers);
        self.bind(name, Symbol::Variable(variable), span);
        let is_literal = match &start {
            Start::Node(node) => {
                text::words(node.text()).all(|word| matches!(word, "NULL" | "nullptr" | "true" | "false"))
            }
            start => matches!(start, Start::Nothing),
        };
        let runs_code =
            self.is_cpp() && (!is_literal || self.record_of(&ty).is_some_and(|_| self.traits(&ty).is_constructed));
        let mut initialise = self.start_variable(variable, start)?;
        if runs_code {
            // It is initialised when it is first reached.
            let flag = self.add_variable("", Ty::int(), Lifetime::Private, span);
            let set = |value| build::assign(Place::Variable(flag), Expr::Integer(value));
            let declaration = self.made_up(StatementKind::Declare { variable: flag, initialise: Some(set(0)) });
            self.program.startup.push(declaration);
            let then = vec![self.evaluate(build::sequence(initialise.take().into_iter().chain([set(1)])))];
            let condition = Expr::Not(Box::new(load(flag)));
            block.push(self.made_up(StatementKind::If { condition, then, otherwise: Vec::new() }));
            self.program[variable].is_constant = false;
        }
        if known.is_none() {
            let declaration = self.made_up(StatementKind::Declare { variable, initialise });
            self.program.startup.push(declaration);
            self.shared.global_objects.extend(Some((variable, ty.clone())).filter(|_| self.traits(&ty).is_destructed));
        }
        Ok(())
    }
}
