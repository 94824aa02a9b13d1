//! Lambdas, `std::function` and the addresses of functions.
//!
//! A lambda is an object of a class of its own, with a field for each capture. Its function starts by declaring a reference
//! for each capture, so its body is lowered as any other.

use std::rc::Rc;

use super::{
    Form, Lowered, Lowerer, Value,
    build::{self, load, unknown},
    declarators::parameter_nodes,
    fail,
    names::{Symbol, Table},
    part,
    routines::{Definition, Routine},
    text,
    tree::Node,
    types::{AUTO, Kind, Signature, Ty},
};
use crate::program::{Block, Expr, FieldId, Lifetime, Place, RecordId, StatementKind, VariableId};

pub struct Closure {
    record: RecordId,
    captures: Vec<Capture>,
}

struct Capture {
    name: String,
    field: FieldId,
    /// Whether the field points to the variable.
    is_by_reference: bool,
    ty: Ty,
}

impl Lowerer<'_> {
    pub(super) fn lambda(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        if node.field("template_parameters").is_some() {
            return fail("a lambda that is a template");
        }
        let (range, unit) = (self.range(node), self.unit().clone());
        let pragmas = unit.pragmas[self.pragmas_in(range.clone())].iter();
        let texts =
            pragmas.map(|pragma| pragma.expanded.as_deref().unwrap_or(&pragma.raw)).chain([part(node, "body")?.text()]);
        let mut words: Vec<&str> = texts.flat_map(text::words).collect();
        words.sort_unstable();
        words.dedup();
        let captured = self.captured_values(node, &words)?;
        let record = self.add_record("lambda");
        let (mut captures, mut values) = (Vec::new(), Vec::new());
        for (name, value, is_by_reference) in captured {
            let ty = value.ty.clone();
            let field = self.add_field(record, "", if is_by_reference { ty.pointer() } else { ty.unqualified() });
            captures.push(Capture { name, field, is_by_reference, ty });
            values.push((
                field,
                if is_by_reference { Value::computed(self.address(value.clone())?, value.ty.pointer()) } else { value },
            ));
        }
        self.declare_call_operator(node, Closure { record, captures }, &words)?;
        self.finish_record(record);
        self.mark_placed(range);
        self.fresh(Kind::Record(record).into(), |this, place| {
            let mut steps = Vec::new();
            for (field, value) in values {
                steps.push(this.initialise(&build::field(place, field), &this.member(field).ty.clone(), value)?);
            }
            Ok(build::sequence(steps))
        })
    }

    /// Each with its name, and whether it is captured by reference. `words` are those of the body.
    fn captured_values(&mut self, node: &Node, words: &[&str]) -> Lowered<Vec<(String, Value, bool)>> {
        let (mut captured, mut default) = (Vec::new(), None);
        let list = &part(node, "captures")?.children;
        for (index, capture) in list.iter().enumerate().filter(|(_, capture)| capture.is_named) {
            let mark = list[index.saturating_sub(1)].kind();
            match capture.kind() {
                "lambda_default_capture" => default = Some(capture.text() == "&"),
                "identifier" => captured.push((capture.text().to_owned(), self.value(capture)?, mark == "&")),
                "this" if mark != "*" => {}
                "lambda_capture_initializer" => {
                    let (name, value) =
                        (part(capture, "left")?.text().to_owned(), self.value(part(capture, "right")?)?);
                    let is_by_reference = capture.child("&").is_some();
                    let is_array = !is_by_reference && value.ty.decayed() != value.ty.unqualified();
                    captured.push((
                        name,
                        if is_array { self.cast(value.clone(), value.ty.decayed())? } else { value },
                        is_by_reference,
                    ));
                }
                _ => return fail("this capture"),
            }
        }
        let parameters = node.field("declarator").and_then(|declarator| declarator.field("parameters"));
        let parameters =
            parameters.into_iter().flat_map(|list| parameter_nodes(list)).filter_map(|node| node.field("declarator"));
        let parameters: Vec<&str> = parameters.map(|node| super::declarators::declared_name(node).text()).collect();
        for word in words.iter().filter(|word| !parameters.contains(word) && **word != "this") {
            let Some(Symbol::Variable(variable)) = self.lookup(word) else { continue };
            let is_new =
                self.program[variable].lifetime == Lifetime::Local && captured.iter().all(|(name, ..)| name != word);
            // A constant can be used without a capture.
            let is_constant = self.program[variable].is_constant;
            if let Some(is_by_reference) = if is_constant { Some(false) } else { default }.filter(|_| is_new) {
                captured.push(((*word).to_owned(), self.variable_value(variable), is_by_reference));
            }
        }
        if let Some(this) = self.frame.this {
            captured.push(("this".to_owned(), self.variable_value(this), false));
        }
        Ok(captured)
    }

    fn declare_call_operator(&mut self, node: &Rc<Node>, closure: Closure, words: &[&str]) -> Lowered<()> {
        let result = Ty::from(Kind::Parameter(AUTO));
        let declarator = node.field("declarator");
        let signature = match declarator {
            Some(declarator) => self.signature(declarator, result)?,
            None => Signature { result, parameters: Vec::new(), is_variadic: false, is_const: false },
        };
        let list = declarator.and_then(|declarator| declarator.field("parameters")).into_iter();
        let defaults =
            list.flat_map(|list| parameter_nodes(list)).map(|node| Some(self.store(node.field("default_value")?)));
        let (id, signature) = (self.routines.len(), Rc::new(signature));
        self.routines.push(Routine {
            class: Some(closure.record),
            is_member: true,
            is_internal: true,
            defaults: defaults.collect(),
            definitions: vec![self.definitions.len()],
            ..Routine::new("lambda", signature.clone())
        });
        self.bind_in(self.class(closure.record).members, "operator()", Symbol::Routines(vec![id]), None);
        // The body is lowered later, when more may have been declared around it.
        let known = words.iter().filter_map(|word| Some(((*word).to_owned(), self.lookup(word)?))).collect();
        let scope = self.add_scope(Table { symbols: known, ..self.table_in(self.frame.site.scope) });
        let stored = self.in_scope(scope, |this| this.store(node));
        self.definitions.push(Definition {
            stored,
            span: self.span(node),
            routine: id,
            signature,
            closure: Some(Rc::new(closure)),
            is_shared: self.frame.is_shared,
            is_conditional: false,
            is_instance: true,
            function: None,
            is_started: false,
        });
        if !self.routines[id].is_generic() {
            self.function_of(self.definitions.len() - 1);
        }
        Ok(())
    }

    /// Declares the captures at the start of a lambda's function.
    pub(super) fn open_closure(&mut self, definition: &Definition, parameters: &[VariableId]) -> Block {
        let Some(closure) = &definition.closure else { return Vec::new() };
        let object = build::target(load(parameters[0]), &Kind::Record(closure.record).into());
        let mut block = Vec::new();
        for capture in &closure.captures {
            let (field, is_this) = (build::field(&object, capture.field), capture.name == "this");
            let ty = if is_this { capture.ty.clone() } else { capture.ty.reference() };
            let variable = self.add_variable(&capture.name, ty, Lifetime::Local, definition.span);
            self.bind_in(self.frame.site.scope, &capture.name, Symbol::Variable(variable), None);
            let initialise = if is_this {
                self.frame.this = Some(variable);
                build::assign(Place::Variable(variable), Expr::Load(field))
            } else {
                let address = if capture.is_by_reference { Expr::Load(field) } else { Expr::Address(field) };
                Expr::Bind(Place::Variable(variable), Box::new(address))
            };
            block.push(self.made_up(StatementKind::Declare { variable, initialise: Some(initialise) }));
        }
        block
    }

    /// The address of a named function, or of a lambda without captures. `wanted` is the type of function, if it is known.
    pub(super) fn function_address(&mut self, function: Value, wanted: Option<&Ty>) -> Lowered<Expr> {
        let wanted =
            wanted.and_then(|ty| if let Kind::Function(signature) = &ty.kind { Some(signature.clone()) } else { None });
        if let Form::Routines(routines, _) = &function.form {
            let fits = |routine: &&usize| match &wanted {
                Some(wanted) if routines.len() > 1 => {
                    self.is_same_signature(&self.routines[**routine].signature, wanted)
                }
                _ => true,
            };
            let fitting: Vec<usize> = routines.iter().filter(fits).copied().collect();
            let is_plain =
                |routine: &usize| !self.routines[*routine].is_generic() && !self.definitions_of(*routine).is_empty();
            if !fitting.is_empty() && fitting.iter().all(is_plain) {
                let definitions: Vec<usize> =
                    fitting.iter().flat_map(|routine| self.definitions_of(*routine)).collect();
                let addresses = definitions.into_iter().map(|definition| Expr::Function(self.function_of(definition)));
                return Ok(addresses.reduce(|one, other| build::choose(unknown(), one, other)).expect("it is defined"));
            }
        }
        let own = if let Kind::Function(signature) = &function.ty.kind { Some(signature.clone()) } else { None };
        let Some(signature) = wanted.or(own) else { return fail("the address of this function") };
        let stand_in = self.add_function("lambda", self.frame.span);
        if let Form::Routines(routines, _) = &function.form {
            self.program[stand_in].name = self.routines[routines[0]].name.clone();
            self.write_function(stand_in, &signature, |this, values| this.call_value(function, values))?;
            return Ok(Expr::Function(stand_in));
        }
        // The lambda's object lives as long as the program, since it may hold constants.
        let (ty, span) = (function.ty.unqualified(), self.frame.span);
        let object = self.add_variable("", ty.clone(), Lifetime::Private, span);
        let declaration = self.made_up(StatementKind::Declare { variable: object, initialise: None });
        self.program.startup.push(declaration);
        let stored = self.initialise(&Place::Variable(object), &ty, function)?;
        self.write_function(stand_in, &signature, |this, values| this.call_value(this.variable_value(object), values))?;
        Ok(build::after(vec![stored], Expr::Function(stand_in)))
    }

    /// Makes a `std::function` of something that can be called.
    pub(super) fn make_callable(
        &mut self,
        place: &Place,
        signature: &Signature,
        record: RecordId,
        callee: Value,
    ) -> Lowered<Expr> {
        let [code, data] = [0, 1].map(|index| build::field(place, self.program[record].fields[index]));
        if matches!(callee.form, Form::Computed(Expr::Null)) {
            return Ok(build::sequence([build::assign(code, Expr::Null), build::assign(data, Expr::Null)]));
        }
        let stand_in = self.add_function("std::function", self.frame.span);
        let (ty, mut signature) = (callee.ty.decayed(), signature.clone());
        signature.parameters.insert(0, ty.pointer());
        let mut steps = vec![build::assign(code, Expr::Function(stand_in))];
        let named = Some(callee.clone()).filter(|callee| matches!(callee.form, Form::Routines(..)));
        if named.is_some() {
            steps.push(build::assign(data, Expr::Null));
        } else {
            let copy = self.allocated(&ty, |this, copy| this.initialise(copy, &ty, callee))?;
            steps.push(build::assign(data, copy));
        }
        self.write_function(stand_in, &signature, |this, mut values| {
            let data = values.remove(0);
            let callee = named.map_or_else(|| this.dereference(data), Ok)?;
            this.call_value(callee, values)
        })?;
        Ok(build::sequence(steps))
    }
}
