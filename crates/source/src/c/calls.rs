//! Calls of the program's own functions and methods, and of those that are missing.

use std::rc::Rc;

use super::{
    Form, Lowered, Lowerer, Stored, Value,
    build::{self, load, unknown},
    fail, first_child,
    names::{Meaning, Path, Symbol},
    part,
    routines::Routine,
    tree::Node,
    type_names::standard_name,
    types::{Kind, Signature, TemplateArgument, Ty},
};
use crate::program::{Call, Callee, Expr, Hazard, Place};

impl Lowerer<'_> {
    pub(super) fn call_of(&self, callee: Callee, arguments: Vec<Expr>) -> Expr {
        Expr::Call(Box::new(Call { callee, arguments, span: self.frame.span }))
    }

    pub(super) fn call_expression(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let own = self.span(node);
        let statement = std::mem::replace(&mut self.frame.span, own);
        let result = self.call_node(part(node, "function")?, part(node, "arguments")?);
        self.frame.span = statement;
        result
    }

    fn call_node(&mut self, written: &Rc<Node>, arguments: &Node) -> Lowered<Value> {
        let function = written.without_brackets();
        if function.kind() == "field_expression" {
            let (object, path) = self.selection(function)?;
            let values = self.values(arguments)?;
            return self.call_member(object, &path, values);
        }
        if !matches!(function.kind(), "identifier" | "qualified_identifier" | "template_function" | "primitive_type") {
            let (callee, values) = (self.value(function)?, self.values(arguments)?);
            return self.call_value(callee, values);
        }
        // These look like calls, and may leave their operand unevaluated.
        if matches!(function.text(), "noexcept" | "typeid") {
            return fail(format!("`{}`", function.text()));
        }
        if function.text().contains("numeric_limits") {
            return Ok(Value::computed(unknown(), Kind::Real { bytes: None }.into()));
        }
        if let Some(ty) = self.as_type(function)? {
            let values = self.values(arguments)?;
            return self.constructed(ty, values);
        }
        let path = Path::of(function)?;
        if matches!(path.last.name.as_str(), "static_cast" | "reinterpret_cast" | "const_cast" | "dynamic_cast") {
            let [TemplateArgument::Type(ty)] = &self.template_arguments(path.last.arguments.as_deref())?[..] else {
                return fail("this cast");
            };
            let value = self.value(first_child(arguments)?)?;
            return self.cast(value, ty.clone());
        }
        let meaning = self.meaning(&path)?;
        if matches!(path.last.name.as_str(), "va_start" | "va_end" | "va_copy" | "_Static_assert" | "static_assert") {
            return Ok(Value::void(unknown()));
        }
        let values = self.values(arguments)?;
        match meaning {
            Meaning::Undeclared(name) => self.call_undeclared(&name, &path, values),
            Meaning::MemberOf(owner) if owner == Ty::plain() => {
                self.method(Value::computed(unknown(), owner), &path.last.name, values)
            }
            Meaning::Symbol(Symbol::Routines(routines)) => self.call_named(routines, &path, values),
            meaning => {
                let callee = self.value_meant(meaning, &path)?;
                self.call_value(callee, values)
            }
        }
    }

    fn call_named(&mut self, mut routines: Vec<usize>, path: &Path, values: Vec<Value>) -> Lowered<Value> {
        let (name, is_member) = (&path.last.name, self.routines[routines[0]].is_member);
        if !self.is_cpp() {
            return self.call_chosen(&routines[..1], None, values, false);
        }
        if path.is_simple() && !is_member && values.iter().any(|value| self.record_of(&value.ty).is_some()) {
            routines.extend(self.routines_in_any_namespace(name));
        }
        let object = if is_member && self.frame.this.is_some() { Some(self.this_object()?) } else { None };
        let given = self.template_arguments(path.last.arguments.as_deref())?;
        let mut chosen = self.choose_overloads(&routines, object.as_ref(), &given, &values)?;
        if chosen.is_empty()
            && path.is_simple()
            && !is_member
            && let Some(result) = self.library_call(name, &given, &values)?
        {
            return Ok(result);
        }
        if chosen.is_empty() {
            chosen = self.only_candidate(&routines, name, values.len())?;
        }
        self.call_chosen(&chosen, object, values, path.is_simple())
    }

    /// The program compiles, so a call that seems to fit no routine means the only one that takes so many arguments.
    pub(super) fn only_candidate(&self, routines: &[usize], name: &str, count: usize) -> Lowered<Vec<usize>> {
        let mut left: Vec<usize> =
            routines.iter().copied().filter(|routine| self.takes_count(*routine, count)).collect();
        left.dedup();
        if left.len() != 1 || self.routines[left[0]].is_generic() {
            return fail(format!("this call of `{name}`"));
        }
        Ok(left)
    }

    /// The routines of other files that a name may mean which this unit does not declare.
    pub(super) fn routines_without_prototype(&self, name: &str) -> Option<Vec<usize>> {
        let definitions = self.shared.external_definitions.get(name)?;
        Some(definitions.iter().map(|definition| self.definitions[*definition].routine).collect())
    }

    fn call_undeclared(&mut self, qualified_name: &str, path: &Path, values: Vec<Value>) -> Lowered<Value> {
        if path.is_simple() && values.iter().any(|value| self.record_of(&value.ty).is_some()) {
            let chosen = self.choose_overloads(&self.routines_in_any_namespace(qualified_name), None, &[], &values)?;
            if !chosen.is_empty() {
                return self.call_chosen(&chosen, None, values, false);
            }
        }
        if let Some(name) = standard_name(qualified_name) {
            let given = self.template_arguments(path.last.arguments.as_deref())?;
            if let Some(result) = self.library_call(name, &given, &values)? {
                return Ok(result);
            }
        }
        if let Some(mut routines) = self.routines_without_prototype(qualified_name) {
            routines.retain(|routine| self.takes_count(*routine, values.len()));
            if !routines.is_empty() {
                return self.call_chosen(&routines, None, values, false);
            }
        }
        let has_object = path.is_simple() && self.is_in_partial_class() && self.frame.this.is_some();
        let object = if has_object { Some(self.this_object()?) } else { None };
        self.opaque_call(qualified_name, object, values)
    }

    fn call_member(&mut self, object: Value, path: &Path, values: Vec<Value>) -> Lowered<Value> {
        let name = &path.last.name;
        let Some(record) = self.record_of(&object.ty) else { return self.method(object, name, values) };
        let symbol = match self.meaning(path) {
            Ok(Meaning::Symbol(symbol)) if !path.is_simple() => Some(symbol),
            _ => self.lookup_member(record, name),
        };
        match symbol {
            Some(Symbol::Routines(routines)) => {
                let given = self.template_arguments(path.last.arguments.as_deref())?;
                self.call_method(&routines, object, &given, values, path.is_simple())
            }
            Some(_) => {
                let callee = self.member_value(object, path)?;
                self.call_value(callee, values)
            }
            None => self.method(object, name, values),
        }
    }

    fn call_method(
        &mut self,
        routines: &[usize],
        object: Value,
        given: &[TemplateArgument],
        values: Vec<Value>,
        may_dispatch: bool,
    ) -> Lowered<Value> {
        let mut chosen = self.choose_overloads(routines, Some(&object), given, &values)?;
        if chosen.is_empty() {
            chosen = self.only_candidate(routines, &self.routines[routines[0]].name, values.len())?;
        }
        self.call_chosen(&chosen, Some(object), values, may_dispatch)
    }

    /// Calls a method of an object of any type.
    pub(super) fn method(&mut self, object: Value, name: &str, values: Vec<Value>) -> Lowered<Value> {
        let owner = match &object.ty.kind {
            Kind::Record(record) => {
                let routines = self.routines_of(*record, name);
                if !routines.is_empty() {
                    return self.call_method(&routines, object, &[], values, true);
                }
                let class = self.class(self.completed(*record));
                if class.is_complete && !class.is_partial {
                    return fail(format!("this use of `{name}`"));
                }
                self.program[*record].name.clone()
            }
            Kind::Unknown(owner) if !self.is_cpp() => {
                return fail(format!("the type `{owner}`, which is not among the files"));
            }
            Kind::Unknown(owner) => owner.to_string(),
            _ => return self.standard_method(object, name, values),
        };
        if self.shared.unread_words.contains(&owner) {
            return fail(format!("the class `{owner}`"));
        }
        self.opaque_call(&format!("{owner}::{name}"), Some(object), values)
    }

    /// Calls what an expression gives: a function, a pointer to one, or an object with `operator()`.
    pub(super) fn call_value(&mut self, callee: Value, values: Vec<Value>) -> Lowered<Value> {
        if let Form::Routines(routines, given) = &callee.form {
            let mut chosen = self.choose_overloads(routines, None, given, &values)?;
            if chosen.is_empty() {
                chosen = self.only_candidate(routines, &self.routines[routines[0]].name, values.len())?;
            }
            return self.call_chosen(&chosen, None, values, false);
        }
        let ty = callee.ty.decayed();
        match (&ty.kind, ty.pointee().map(|target| &target.kind)) {
            (_, Some(Kind::Function(signature))) => {
                let pointer = self.read(callee)?;
                self.apply(Callee::Pointer(pointer), signature, None, values, &[])
            }
            (Kind::Callable(signature, record), _) => {
                let mut steps = Vec::new();
                let object = self.settled(callee, &mut steps).and_then(|object| self.place_of(object))?;
                let [code, data] =
                    [0, 1].map(|index| Expr::Load(build::field(&object, self.program[*record].fields[index])));
                let result = self.apply(Callee::Pointer(code), signature, Some(data), values, &[])?;
                self.preceded(steps, result)
            }
            (Kind::Unknown(name), _) if name.starts_with("std::") || !self.is_cpp() => {
                fail("a call through this object")
            }
            (Kind::Record(_) | Kind::Unknown(_) | Kind::Plain(_), _) => self.method(callee, "operator()", values),
            _ => fail("a call through a name whose declaration is not known"),
        }
    }

    /// Calls one of the routines that overloading has left.
    pub(super) fn call_chosen(
        &mut self,
        chosen: &[usize],
        object: Option<Value>,
        values: Vec<Value>,
        may_dispatch: bool,
    ) -> Lowered<Value> {
        let routine = self.routines[chosen[0]].clone();
        let mut all = chosen.to_vec();
        for variant in chosen.iter().flat_map(|routine| &self.routines[*routine].variants) {
            let Some(Symbol::Routines(variants)) = self.lookup(variant) else {
                return fail(format!("the variant `{variant}`"));
            };
            all.extend(variants);
        }
        let mut definitions = Vec::new();
        for own in all.iter().map(|routine| self.definitions_of(*routine)) {
            if own.is_empty() && all.len() > 1 {
                return fail(format!("this call of `{}`", routine.name));
            }
            definitions.extend(own);
        }
        definitions.sort_unstable();
        definitions.dedup();
        let is_exact = |object: &Value| matches!(&object.form, Form::Place(Place::Variable(variable)) if !self.type_of(*variable).is_reference());
        let dispatches =
            may_dispatch && self.is_virtual(chosen[0]) && object.as_ref().is_some_and(|object| !is_exact(object));
        let signature = self.common_signature(&routine, &definitions)?;
        let callee = if dispatches {
            Callee::OneOf(chosen.iter().map(|method| self.dispatcher(*method)).collect())
        } else if definitions.is_empty() {
            let name = routine.qualified_name.trim_start_matches("std::");
            if let Some(result) = if routine.is_member { None } else { self.library_call(name, &[], &values)? } {
                return Ok(result);
            }
            self.missing(&routine)?
        } else {
            Callee::OneOf(definitions.iter().map(|definition| self.function_of(*definition)).collect())
        };
        let (this, steps) = match (object, routine.class) {
            (Some(object), Some(_)) => (Some(self.address(object)?), Vec::new()),
            (Some(object), None) => (None, vec![self.discarded(object)?]),
            (None, Some(_)) => return fail("a member without its object"),
            (None, None) => (None, Vec::new()),
        };
        let result = self.apply(callee, &signature, this, values, &routine.defaults)?;
        self.preceded(steps, result)
    }

    pub(super) fn missing(&self, routine: &Routine) -> Lowered<Callee> {
        if self.shared.unread_words.contains(&routine.name) {
            return fail(format!("the routine `{}`", routine.name));
        }
        let class = routine.class.map_or(String::new(), |class| format!("{}::", self.program[class].name));
        Ok(Callee::Missing(class + &routine.name))
    }

    /// The signature by which all of these definitions can be called.
    fn common_signature(&mut self, routine: &Routine, definitions: &[usize]) -> Lowered<Signature> {
        let mut common: Option<Signature> = None;
        for definition in definitions {
            if self.definitions[*definition].signature.result.has_auto() {
                self.deeper(|this| {
                    let _: () = this.lower_definition(*definition);
                    Ok(())
                })?;
            }
            let own = &self.definitions[*definition].signature;
            let common = common.get_or_insert_with(|| (**own).clone());
            let is_as_long = common.parameters.len() == own.parameters.len();
            let mut pairs =
                common.parameters.iter_mut().zip(&own.parameters).chain([(&mut common.result, &own.result)]);
            if !is_as_long || !pairs.all(|(common, own)| self.widen(common, own)) {
                return fail(format!("this call of `{}`, which has several meanings", routine.name));
            }
        }
        let signature = common.unwrap_or_else(|| (*routine.signature).clone());
        if signature.result.has_auto() {
            return fail(format!("the type of the result of `{}`", routine.name));
        }
        Ok(signature)
    }

    /// Makes `common` a type that is passed as both are. Returns false if there is none.
    fn widen(&self, common: &mut Ty, other: &Ty) -> bool {
        if common.is_number() && other.is_number() {
            *common = common.in_either_build(other);
            return true;
        }
        let are_pointers =
            common.pointee().is_some() && other.pointee().is_some() && common.is_scalar() && other.is_scalar();
        are_pointers
            || common.is_reference() == other.is_reference() && self.is_same_type(common.referred(), other.referred())
    }

    /// `first` is `this`, or what a `std::function` passes for it.
    pub(super) fn apply(
        &mut self,
        callee: Callee,
        signature: &Signature,
        first: Option<Expr>,
        values: Vec<Value>,
        defaults: &[Option<Stored>],
    ) -> Lowered<Value> {
        let (mut arguments, mut values) = (Vec::from_iter(first), values.into_iter());
        for (index, ty) in signature.parameters.iter().enumerate() {
            let value = match (values.next(), defaults.get(index)) {
                (Some(value), _) => value,
                (None, Some(Some(default))) => self.at(default.site, |this| this.value(&default.node))?,
                _ => return fail("a call with too few arguments"),
            };
            arguments.push(self.passed(value, ty)?);
        }
        // What `va_arg` gives is not followed.
        let mut steps = Vec::new();
        for value in values {
            let is_number = value.ty.is_number();
            match (self.read(value)?, &callee) {
                (extra, Callee::Missing(_)) => arguments.push(extra),
                (extra, Callee::Pointer(_)) if signature.parameters.is_empty() => arguments.push(extra),
                (extra, _) if is_number || extra == unknown() => steps.push(extra),
                (extra, _) => steps.push(self.call_of(Callee::Library("va_arg".into()), vec![extra])),
            }
        }
        let ty = signature.result.clone();
        let result = if self.is_passed_by_address(&ty) {
            let slot = self.temporary(ty.pointer());
            arguments.push(load(slot));
            Value { form: Form::Fresh { slot, build: self.call_of(callee, arguments) }, ty }
        } else if let Kind::Reference { target, is_rvalue } = &ty.kind {
            let result = Value::place(build::target(self.call_of(callee, arguments), target), (**target).clone());
            if *is_rvalue { result.moved() } else { result }
        } else if ty.is_unknown() {
            // It is a value, where the result of a routine that is not declared may be a reference.
            Value::computed(Expr::Sequence(vec![self.call_of(callee, arguments)]), ty)
        } else {
            Value::computed(self.call_of(callee, arguments), ty.unqualified())
        };
        self.preceded(steps, result)
    }

    /// Calls a routine of which not even the parameters are known.
    pub(super) fn opaque_call(&mut self, name: &str, object: Option<Value>, values: Vec<Value>) -> Lowered<Value> {
        let is_standard = name.starts_with("std::") || name.starts_with("result of");
        let last_word = name.rsplit("::").next().unwrap_or(name);
        if !is_standard && self.shared.unread_words.contains(last_word) {
            return fail(format!("the routine `{last_word}`"));
        }
        let may_take_references =
            self.is_cpp() && (!is_standard || matches!(last_word, "tie" | "from_chars" | "ref" | "tuple"));
        let mut arguments = Vec::new();
        if let Some(object) = object {
            arguments.push(self.address(object)?);
        }
        for value in values {
            self.add_opaque_argument(value, may_take_references, &mut arguments)?;
        }
        if matches!(last_word, "thread" | "jthread" | "async") {
            let mut steps: Vec<Expr> = Vec::new();
            for argument in arguments {
                let argument = self.pinned(argument, &Ty::unknown("auto"), &mut steps);
                steps.push(Expr::Endanger(Box::new(argument.clone()), Hazard::UsedInBackground));
                steps.push(self.call_of(Callee::Library(name.to_owned()), vec![argument]));
            }
            let unreadable =
                self.unreadable_text(&[], super::Failure::Unreadable("what another thread does".into()), Vec::new());
            return Ok(Value::computed(build::after(steps, unreadable), Ty::unknown("std::thread")));
        }
        let callee = if is_standard { Callee::Library(name.to_owned()) } else { Callee::Missing(name.to_owned()) };
        if is_standard && matches!(last_word, "at" | "value" | "get" | "rethrow_exception") {
            arguments.push(self.throwing(Value::void(unknown())).and_then(|check| self.read(check))?);
        }
        let ty = Ty::unknown(if is_standard { "std::object" } else { "a missing routine's result" });
        Ok(Value::computed(self.call_of(callee, arguments), ty))
    }

    fn add_opaque_argument(
        &mut self,
        value: Value,
        may_take_references: bool,
        arguments: &mut Vec<Expr>,
    ) -> Lowered<()> {
        if let Form::List(entries) = value.form {
            return entries
                .into_iter()
                .try_for_each(|entry| self.add_opaque_argument(entry.value, may_take_references, arguments));
        }
        // The routine may call an object's operator, or what a `std::function` holds.
        for operator in
            self.record_of(&value.ty).map(|record| self.routines_of(record, "operator()")).unwrap_or_default()
        {
            if self.routines[operator].is_generic() {
                return fail("a generic lambda that is given to a library");
            }
            let definitions = self.definitions_of(operator);
            arguments.extend(definitions.into_iter().map(|definition| Expr::Function(self.function_of(definition))));
        }
        let is_variable = matches!(value.form, Form::Place(_)) && !value.ty.is_const;
        let is_by_address = self.is_cpp()
            && (!value.ty.decayed().is_scalar() || (is_variable && (may_take_references || value.ty.is_unknown())));
        arguments.push(if is_by_address { self.address(value)? } else { self.read(value)? });
        Ok(())
    }
}
