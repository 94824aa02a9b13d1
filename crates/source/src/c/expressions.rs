//! Expressions other than operators and calls.

use std::rc::Rc;

use super::{
    Form, Lowered, Lowerer, Value,
    build::{self, Part, load, scalar, unknown},
    fail, first_child, library,
    names::{CONVERSION, Meaning, Path, Symbol},
    part,
    tree::Node,
    type_names::standard_name,
    types::{Kind, Plain, Ty, common_type},
};
use crate::program::{Expr, FieldId, Hazard, Operator, Place};

impl Lowerer<'_> {
    pub(super) fn value(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let node = node.without_brackets();
        let lower: fn(&mut Self, &Rc<Node>) -> Lowered<Value> = match node.kind() {
            "identifier" | "qualified_identifier" | "template_function" | "true" | "false" | "null" => {
                Self::named_value
            }
            "number_literal" => |_, node| Ok(number(node.text())),
            "char_literal" => |_, node| Ok(character(node.text())),
            "string_literal" | "concatenated_string" | "raw_string_literal" => |_, _| Ok(text_literal()),
            "user_defined_literal" => |_, _| Ok(Value::computed(unknown(), Ty::plain())),
            "alignof_expression" | "offsetof_expression" => |_, _| Ok(Value::computed(unknown(), Ty::size())),
            "this" => |this, _| this.this_pointer(),
            "binary_expression" => Self::binary_expression,
            "unary_expression" | "pointer_expression" => Self::unary_expression,
            "update_expression" => Self::update_expression,
            "assignment_expression" => Self::assignment,
            "conditional_expression" => Self::conditional,
            "comma_expression" => Self::comma,
            "subscript_expression" => Self::subscript_expression,
            "field_expression" => Self::field_expression,
            "call_expression" => Self::call_expression,
            "cast_expression" => Self::cast_expression,
            "sizeof_expression" => Self::size_of,
            "initializer_list" => Self::list_value,
            "compound_literal_expression" => Self::compound_literal,
            "new_expression" => Self::new_expression,
            "delete_expression" => Self::delete_expression,
            "lambda_expression" => Self::lambda,
            "compound_statement" => Self::statement_expression,
            "extension_expression" => |this, node| this.value(first_child(node)?),
            "gnu_asm_expression" => |_, _| fail("assembly code"),
            "generic_expression" => |_, _| fail("`_Generic`"),
            _ => |_, _| fail("this kind of expression"),
        };
        self.deeper(|this| lower(this, node))
    }

    pub(super) fn values(&mut self, list: &Node) -> Lowered<Vec<Value>> {
        list.named().map(|node| self.value(node)).collect()
    }

    pub(super) fn integer(&mut self, node: &Rc<Node>) -> Lowered<Expr> {
        let value = self.in_size(|this| this.value(node))?;
        self.as_integer(value)
    }

    fn named_value(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let path = Path::of(node)?;
        let meaning = self.meaning(&path)?;
        self.value_meant(meaning, &path)
    }

    pub(super) fn value_meant(&mut self, meaning: Meaning, path: &Path) -> Lowered<Value> {
        let name = &path.last.name;
        match meaning {
            Meaning::Symbol(Symbol::Routines(routines)) => {
                let ty = Kind::Function(self.routines[routines[0]].signature.clone()).into();
                Ok(Value {
                    form: Form::Routines(routines, self.template_arguments(path.last.arguments.as_deref())?),
                    ty,
                })
            }
            Meaning::Symbol(_) if path.last.arguments.is_some() => fail(format!("`{name} <`")),
            Meaning::Symbol(Symbol::Variable(variable)) => Ok(self.variable_value(variable)),
            Meaning::Symbol(Symbol::Value(value)) => Ok(Value::computed(value, Ty::int())),
            Meaning::Symbol(Symbol::Field(field)) => {
                let object = self.this_object()?;
                self.field_value(object, field)
            }
            Meaning::Symbol(Symbol::Ambiguous(_)) => fail(format!("`{name}`, whose meaning depends on the build")),
            Meaning::Symbol(_) => fail(format!("`{name}` as a value")),
            Meaning::MemberOf(_) => Ok(Value::computed(unknown(), Ty::size())),
            Meaning::Undeclared(name) => self.undeclared_value(&name),
        }
    }

    fn undeclared_value(&mut self, qualified_name: &str) -> Lowered<Value> {
        let name = standard_name(qualified_name).unwrap_or(qualified_name);
        match name {
            "true" | "false" => return Ok(Value::computed(Expr::Integer((name == "true").into()), Kind::Bool.into())),
            "cout" | "cerr" | "clog" | "cin" if self.is_cpp() => {
                return Ok(Value::computed(unknown(), Kind::Plain(Plain::Stream).into()));
            }
            "endl" | "flush" | "fixed" | "scientific" | "nothrow" if self.is_cpp() && !self.is_in_partial_class() => {
                return Ok(Value::computed(unknown(), Ty::plain()));
            }
            _ => {}
        }
        if let Some(constant) = library::constant(name) {
            return Ok(Value::computed(constant.value, Ty::raised(&constant.ty)));
        }
        if qualified_name.starts_with("std::") {
            return Ok(Value::computed(unknown(), Ty::plain()));
        }
        if let Some(routines) = self.routines_without_prototype(name) {
            let ty = Kind::Function(self.routines[routines[0]].signature.clone()).into();
            return Ok(Value { form: Form::Routines(routines, Vec::new()), ty });
        }
        let is_macro_name = !name.contains(char::is_lowercase);
        if !is_macro_name && (self.shared.unread_words.contains(name) || self.is_in_partial_class()) {
            return fail(format!("`{name}`, whose declaration is not known"));
        }
        Ok(self.undeclared_variable(name))
    }

    pub(super) fn is_in_partial_class(&self) -> bool {
        self.enclosing_class().is_some_and(|class| self.class(class).is_partial)
    }

    fn this_pointer(&mut self) -> Lowered<Value> {
        let Some(this) = self.frame.this else { return fail("a member without its object") };
        Ok(Value::computed(load(this), self.type_of(this).clone()))
    }

    pub(super) fn this_object(&mut self) -> Lowered<Value> {
        let this = self.this_pointer()?;
        self.dereference(this)
    }

    fn comma(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let first = self.value(part(node, "left")?)?;
        let steps = vec![self.discarded(first)?];
        let second = self.value(part(node, "right")?)?;
        self.preceded(steps, second)
    }

    /// A value that is evaluated after these steps.
    pub(super) fn preceded(&mut self, steps: Vec<Expr>, value: Value) -> Lowered<Value> {
        if steps.is_empty() {
            return Ok(value);
        }
        let behind = |steps, place| build::target(build::after(steps, Expr::Address(place)), &value.ty);
        let form = match value.form {
            Form::Computed(result) => Form::Computed(build::after(steps, result)),
            Form::Place(place) => Form::Place(behind(steps, place)),
            Form::Movable(place) => Form::Movable(behind(steps, place)),
            Form::Part(place) => Form::Computed(build::after(steps, scalar([Expr::Load(place)]))),
            Form::Fresh { slot, build } => Form::Fresh { slot, build: build::after(steps, build) },
            Form::Routines(..) | Form::List(_) => return fail("this expression"),
        };
        Ok(Value { form, ty: value.ty })
    }

    fn conditional(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let condition = self.value(part(node, "condition")?)?;
        let condition = self.truth(condition)?;
        let (yes, no) = (self.value(part(node, "consequence")?)?, self.value(part(node, "alternative")?)?);
        let is_same = self.is_same_type(&yes.ty, &no.ty);
        if let (Form::Place(one), Form::Place(other), true) = (&yes.form, &no.form, is_same && self.is_cpp()) {
            let is_simple =
                yes.ty.is_scalar() && (matches!(one, Place::Variable(_)) || matches!(other, Place::Variable(_)));
            if (!is_simple || self.frame.wants_reference) && yes.ty.decayed() == yes.ty.unqualified() {
                let ty = yes.ty.with_const(no.ty.is_const);
                let address = build::choose(condition, self.address(yes)?, self.address(no)?);
                return Ok(Value::place(build::target(address, &ty), ty));
            }
        }
        let (first, second) = (yes.ty.decayed(), no.ty.decayed());
        let ty = match (first.is_number(), second.is_number()) {
            (true, true) if is_same => first,
            (true, true) => common_type(&first, &second),
            (true, false) => second,
            (false, false) if yes.is_null() || second.kind == Kind::Void || !second.is_scalar() => second,
            _ => first,
        };
        if !ty.is_scalar() {
            return self.fresh(ty.clone(), |this, place| {
                Ok(build::choose(condition, this.initialise(place, &ty, yes)?, this.initialise(place, &ty, no)?))
            });
        }
        let (yes, no) = (self.converted(yes, &ty)?, self.converted(no, &ty)?);
        Ok(Value::computed(
            if ty.is_integer() { choose_integer(condition, yes, no) } else { build::choose(condition, yes, no) },
            ty,
        ))
    }

    fn subscript_expression(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let mut array = self.value(part(node, "argument")?)?;
        let mut indices = match node.field("indices") {
            Some(list) => self.values(list)?,
            None => vec![self.value(part(node, "index")?)?],
        };
        let converts = |record| {
            self.routines_of(record, "operator[]").is_empty() && !self.routines_of(record, CONVERSION).is_empty()
        };
        if let Some(record) = self.record_of(&array.ty).filter(|record| converts(*record)) {
            array = self.conversion(array, record, &Kind::Void.into())?;
        }
        if self.record_of(&array.ty).is_some() || array.ty.is_unknown() {
            return self.method(array, "operator[]", indices);
        }
        match (indices.pop(), indices.is_empty()) {
            (Some(index), true) if array.ty.is_integer() && !index.ty.is_integer() => self.subscript(index, array),
            (Some(index), true) => self.subscript(array, index),
            _ => fail("this subscript"),
        }
    }

    pub(super) fn subscript(&mut self, array: Value, index: Value) -> Lowered<Value> {
        let index = self.as_integer(index)?;
        if let Kind::Plain(_) = array.ty.kind {
            let whole = self.preceded(vec![index], array)?;
            return Ok(Value { form: Form::Part(self.place_of(whole)?), ty: Ty::integer(1, true) });
        }
        let (pointer, element) = self.first_element(array)?;
        Ok(Value::place(build::element(pointer, index, &element), element))
    }

    /// The address and the type of the first element of what can be indexed.
    pub(super) fn first_element(&mut self, array: Value) -> Lowered<(Expr, Ty)> {
        let is_const = array.ty.is_const;
        Ok(match array.ty.kind.clone() {
            Kind::Pointer(element) | Kind::Owner { target: element, .. } => (self.read(array)?, (*element).clone()),
            Kind::Array { element, .. } => (Expr::Address(self.place_of(array)?), element.with_const(is_const)),
            Kind::Vector(element) => (Expr::Data(self.place_of(array)?), element.with_const(is_const)),
            Kind::Span(element, record) => {
                let span = self.place_of(array)?;
                (Expr::Load(build::field(&span, self.program[record].fields[0])), (*element).clone())
            }
            _ => return fail("a pointer whose declaration is not known"),
        })
    }

    pub(super) fn dereference(&mut self, pointer: Value) -> Lowered<Value> {
        if self.record_of(&pointer.ty).is_some() || pointer.ty.is_unknown() {
            return self.method(pointer, "operator*", Vec::new());
        }
        if matches!(pointer.ty.layers().take(2).last().map(|ty| &ty.kind), Some(Kind::Function(_))) {
            return Ok(pointer);
        }
        let (address, ty) = self.first_element(pointer)?;
        Ok(Value::place(build::target(address, &ty), ty))
    }

    /// What stands before the `.` or the `->`, and the name after it.
    pub(super) fn selection(&mut self, node: &Node) -> Lowered<(Value, Path)> {
        let mut object = self.value(part(node, "argument")?)?;
        match node.operator() {
            "." => {}
            "->" if object.ty.is_unknown() => object = self.method(object, "operator->", Vec::new())?,
            "->" => {
                if self.record_of(&object.ty).is_some() {
                    object = self.method(object, "operator->", Vec::new())?;
                }
                object = self.dereference(object)?;
            }
            _ => return fail("a pointer to a member"),
        }
        Ok((object, Path::of(part(node, "field")?)?))
    }

    fn field_expression(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let (object, path) = self.selection(node)?;
        self.member_value(object, &path)
    }

    pub(super) fn member_value(&mut self, object: Value, path: &Path) -> Lowered<Value> {
        let name = &path.last.name;
        match &object.ty.kind {
            Kind::Record(record) => {
                let symbol = match path.is_simple() {
                    true => self.lookup_member(*record, name).map(Meaning::Symbol),
                    false => Some(self.meaning(path)?),
                };
                match symbol {
                    Some(Meaning::Symbol(Symbol::Field(field))) => self.field_value(object, field),
                    Some(meaning @ Meaning::Symbol(Symbol::Variable(_))) => {
                        let (steps, member) = (vec![self.discarded(object)?], self.value_meant(meaning, path)?);
                        self.preceded(steps, member)
                    }
                    _ => fail(format!("the member `{name}`, whose declaration is not known")),
                }
            }
            Kind::Plain(_) => Ok(Value { form: Form::Part(self.place_of(object)?), ty: Ty::integer(8, true) }),
            Kind::Unknown(owner) if owner.starts_with("std::") => self.method(object, name, Vec::new()),
            _ => fail(format!("the member `{name}` of a type that is not among the files")),
        }
    }

    pub(super) fn field_value(&mut self, object: Value, field: FieldId) -> Lowered<Value> {
        let member = self.member(field);
        let is_reference = member.ty.is_reference();
        let ty = if is_reference { member.ty.referred().clone() } else { member.ty.with_const(object.ty.is_const) };
        let is_overlaid = member.is_overlaid || self.class(self.program[field].record).is_ambiguous;
        let is_part = member.is_bit_field || (is_overlaid && ty.is_integer());
        let is_movable = !is_reference && matches!(object.form, Form::Movable(_) | Form::Fresh { .. });
        let record_type = object.ty.clone();
        let mut record = self.place_of(object)?;
        if let Some(hazard) =
            is_overlaid.then_some(Hazard::Overlaid).or(ty.is_volatile.then_some(Hazard::UsedInBackground))
        {
            record = build::target(Expr::Endanger(Box::new(Expr::Address(record)), hazard), &record_type);
        }
        let place = Place::Field(Box::new(record), field);
        let form = match (is_part, is_movable) {
            (true, _) => Form::Part(place),
            (_, true) => Form::Movable(place),
            _ => Form::Place(place),
        };
        Ok(Value { form, ty })
    }

    fn cast_expression(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let ty = self.described_type(part(node, "type")?)?;
        let value = self.value(part(node, "value")?)?;
        self.cast(value, ty)
    }

    pub(super) fn cast(&mut self, value: Value, ty: Ty) -> Lowered<Value> {
        if let Kind::Reference { target, is_rvalue } = &ty.kind {
            let place = match self.is_same_type(target, &value.ty) {
                true => self.place_of(value)?,
                false if target.is_const && target.is_number() => return self.cast(value, (**target).clone()),
                false => {
                    let from = value.ty.clone();
                    let address = self.address(value)?;
                    build::target(self.retyped(address, &from, target), target)
                }
            };
            let value = Value::place(place, (**target).clone());
            return Ok(if *is_rvalue { value.moved() } else { value });
        }
        if ty.is_scalar() {
            let from = value.ty.clone();
            let result = self.converted(value, &ty)?;
            // `converted` has noted those between integers, which matter without a cast too.
            if !ty.is_integer() {
                self.note_conversion(&result, &from, &ty);
            }
            return Ok(Value::computed(result, ty.unqualified()));
        }
        self.fresh(ty.clone(), |this, place| this.initialise(place, &ty, value))
    }

    fn size_of(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let ty = self.type_of_operand(node.field("type").map_or_else(|| part(node, "value"), Ok)?)?;
        let is_literal = node.text().contains('"');
        // The length of a variable-length array is evaluated.
        if let Kind::Array { length: Some(length), .. } = &ty.kind
            && node.field("type").is_some()
            && Part::Expr(length).any(&mut |part| matches!(part, Part::Place(Place::Element { .. })))
        {
            let size = Expr::Sequence(vec![(**length).clone(), Expr::SizeOf(ty.lowered())]);
            return Ok(Value::computed(size, Ty::size()));
        }
        Ok(Value::computed(if is_literal { unknown() } else { Expr::SizeOf(ty.referred().lowered()) }, Ty::size()))
    }
}

/// Sees the smaller or the larger of two integers in `a < b ? a : b`.
fn choose_integer(condition: Expr, yes: Expr, no: Expr) -> Expr {
    use Operator::{Greater, GreaterOrEqual, Less, LessOrEqual, Maximum, Minimum};
    if let Expr::Binary(operator @ (Less | LessOrEqual | Greater | GreaterOrEqual), left, right) = &condition
        && ((**left == yes && **right == no) || (**left == no && **right == yes))
        && Part::Expr(&condition).is_pure()
    {
        let takes_smaller = matches!(operator, Less | LessOrEqual) == (**left == yes);
        return build::binary(if takes_smaller { Minimum } else { Maximum }, yes, no);
    }
    build::choose(condition, yes, no)
}

pub fn text_literal() -> Value {
    Value::computed(unknown(), Ty::integer(1, true).with_const(true).pointer())
}

fn character(text: &str) -> Value {
    let value = match text.as_bytes() {
        [b'\'', letter, b'\''] => Expr::Integer((*letter).into()),
        b"'\\0'" => Expr::Integer(0),
        _ => unknown(),
    };
    Value::computed(value, Ty::integer(1, true))
}

fn number(written: &str) -> Value {
    let text = written.to_ascii_lowercase().replace(['\'', '+'], "");
    let (sign, text) = text.strip_prefix('-').map_or((1, text.as_str()), |rest| (-1, rest));
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let Ok(value) = u64::from_str_radix(digits.trim_end_matches(['u', 'l', 'z']), radix) else {
        return Value::computed(unknown(), Ty::real(if text.ends_with('f') { 4 } else { 8 }));
    };
    let is_unsigned = digits.contains('u') || (radix != 10 && value >> 31 == 1);
    let bytes = if digits.contains(['l', 'z']) || value >> (31 + u32::from(is_unsigned)) > 0 { 8 } else { 4 };
    let known = i64::try_from(value).ok().filter(|_| sign > 0 || !is_unsigned);
    Value::computed(known.map_or_else(unknown, |value| Expr::Integer(sign * value)), Ty::integer(bytes, !is_unsigned))
}
