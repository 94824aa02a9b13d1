//! Unary and binary operators, and assignments.

use std::rc::Rc;

use super::{
    Form, Lowered, Lowerer, Value,
    build::{self, Part, binary, scalar, unknown},
    fail, part,
    tree::Node,
    types::{Kind, Plain, Ty, common_type},
};
use crate::program::{Access, Expr, Hazard, Operation, Operator, Place};

/// An unsigned product with a larger factor is a hash or a random number, which is meant to wrap around. Judged.
const LARGEST_FOLLOWED_FACTOR: i64 = 1 << 14;

fn spelled_in_symbols(operator: &str) -> &str {
    match operator {
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "not_eq" => "!=",
        operator => operator,
    }
}

fn followed_operator(operator: &str) -> Option<Operator> {
    Some(match operator {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "%" => Operator::Remainder,
        "==" => Operator::Equal,
        "!=" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        _ => return None,
    })
}

fn is_comparison(operator: &str) -> bool {
    matches!(operator, "==" | "!=" | "<" | "<=" | ">" | ">=")
}

fn one() -> Value {
    Value::computed(Expr::Integer(1), Ty::int())
}

impl Lowerer<'_> {
    /// Goes down the left side of `a + b + c` in a loop, since such a row may be long.
    pub(super) fn binary_expression(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let (mut row, mut first) = (Vec::new(), node);
        while first.kind() == "binary_expression" {
            row.push(first);
            first = part(first, "left")?;
        }
        let mut left = self.value(first)?;
        for node in row.into_iter().rev() {
            let right = self.value(part(node, "right")?)?;
            left = self.operate(spelled_in_symbols(node.operator()), left, right)?;
        }
        Ok(left)
    }

    /// Calls the program's own operator if it has one for these operands, and else gives them back.
    fn overloaded(&mut self, operator: &str, mut operands: Vec<Value>) -> Lowered<Result<Value, Vec<Value>>> {
        let may_be_overloaded =
            |value: &Value| !value.ty.decayed().is_scalar() || value.ty.kind == Kind::Plain(Plain::Stream);
        if !self.is_cpp()
            || !operands.iter().any(may_be_overloaded)
            || operands.iter().all(|value| value.ty.decayed().is_scalar())
        {
            return Ok(Err(operands));
        }
        let name = format!("operator{operator}");
        let methods = self.record_of(&operands[0].ty).map(|record| self.routines_of(record, &name)).unwrap_or_default();
        let chosen = self.choose_overloads(&methods, Some(&operands[0]), &[], &operands[1..])?;
        if !chosen.is_empty() {
            let object = operands.remove(0);
            return self.call_chosen(&chosen, Some(object), operands, true).map(Ok);
        }
        let chosen = self.choose_overloads(&self.routines_in_any_namespace(&name), None, &[], &operands)?;
        if chosen.is_empty() { Ok(Err(operands)) } else { self.call_chosen(&chosen, None, operands, true).map(Ok) }
    }

    fn overloaded_binary(
        &mut self,
        operator: &str,
        left: Value,
        right: Value,
    ) -> Lowered<Result<Value, (Value, Value)>> {
        Ok(self
            .overloaded(operator, vec![left, right])?
            .map_err(|mut operands| (operands.remove(0), operands.remove(0))))
    }

    pub(super) fn operate(&mut self, operator: &str, left: Value, right: Value) -> Lowered<Value> {
        let (left, right) = match self.overloaded_binary(operator, left, right)? {
            Ok(result) => return Ok(result),
            Err(operands) => operands,
        };
        let (first, second) = (left.ty.decayed(), right.ty.decayed());
        match (operator, &first.kind, &second.kind) {
            ("&&" | "||", ..) => {
                let operator = if operator == "&&" { Operator::And } else { Operator::Or };
                Ok(Value::computed(binary(operator, self.truth(left)?, self.truth(right)?), Kind::Bool.into()))
            }
            ("<<" | ">>", Kind::Plain(_) | Kind::Unknown(_), _) if self.is_cpp() => self.stream(operator, left, right),
            ("==" | "!=", ..) if first.pointee().is_some() && right.is_null() => self.null_test(operator, left),
            ("==" | "!=", ..) if second.pointee().is_some() && left.is_null() => self.null_test(operator, right),
            (_, Kind::Record(_), _) | (_, _, Kind::Record(_)) => {
                let converted = |this: &mut Self, value: Value| match value.ty.kind {
                    Kind::Record(_) => this.cast(value, Ty::real(8)),
                    _ => Ok(value),
                };
                let (left, right) = (converted(self, left)?, converted(self, right)?);
                self.operate(operator, left, right)
            }
            (
                "+" | "-",
                Kind::Pointer(element),
                Kind::Bool | Kind::Integer { .. } | Kind::Real { .. } | Kind::Unknown(_),
            ) => {
                let (pointer, mut index) = (self.read(left)?, self.as_integer(right)?);
                if operator == "-" {
                    index = binary(Operator::Subtract, Expr::Integer(0), index);
                }
                Ok(Value::computed(build::offset(pointer, index, element), first))
            }
            ("+", Kind::Bool | Kind::Integer { .. } | Kind::Real { .. } | Kind::Unknown(_), Kind::Pointer(_)) => {
                self.operate(operator, right, left)
            }
            // A type that is not known may be a pointer.
            ("+" | "-", Kind::Unknown(_), Kind::Integer { .. }) => {
                let (pointer, index) = (self.read(left)?, scalar([self.read(right)?]));
                Ok(Value::computed(build::offset(pointer, index, &Ty::integer(1, true)), first))
            }
            _ if first.is_integer() && second.is_integer() => {
                let ty = if matches!(operator, "<<" | ">>") {
                    common_type(&first, &first)
                } else {
                    common_type(&first, &second)
                };
                let (left, right) = (self.read(left)?, self.read(right)?);
                if is_comparison(operator) {
                    self.note_conversion(&left, &first, &ty);
                    self.note_conversion(&right, &second, &ty);
                }
                let result = self.integer_operation(operator, left, right, &ty);
                Ok(Value::computed(result, if is_comparison(operator) { Kind::Bool.into() } else { ty }))
            }
            _ => {
                let is_text = [&first, &second].iter().any(|ty| ty.kind == Kind::Plain(Plain::Text));
                let ty = match (&first.kind, is_text) {
                    _ if is_comparison(operator) => Kind::Bool.into(),
                    (_, true) => Kind::Plain(Plain::Text).into(),
                    (Kind::Pointer(_), _) => Ty::integer(8, true),
                    _ => common_type(&first, &second),
                };
                let mut read = |value| if is_text { self.converted(value, &Ty::plain()) } else { self.read(value) };
                let (left, right) = (read(left)?, read(right)?);
                if self.program.keeps_operations && !is_text && first.pointee().is_none() {
                    return Ok(Value::computed(Expr::Scalar(Operation::operands(operator, left, right)), ty));
                }
                Ok(Value::computed(scalar([left, right]), ty))
            }
        }
    }

    fn null_test(&mut self, operator: &str, pointer: Value) -> Lowered<Value> {
        let operator = if operator == "==" { Operator::Equal } else { Operator::NotEqual };
        Ok(Value::computed(binary(operator, self.read(pointer)?, Expr::Null), Kind::Bool.into()))
    }

    fn integer_operation(&self, operator: &str, left: Expr, right: Expr, ty: &Ty) -> Expr {
        let (known_left, known_right) = (self.fold(&left), self.fold(&right));
        let is_unsigned = matches!(ty.kind, Kind::Integer { is_signed: false, .. });
        let is_large = |known: Option<i64>| known.is_some_and(|factor| factor > LARGEST_FOLLOWED_FACTOR);
        let may_wrap = |operand: &Expr| match self.fold(operand) {
            Some(known) => known < 0,
            None => matches!(operand, Expr::Binary(Operator::Subtract, ..)),
        };
        match (operator, followed_operator(operator), known_left.zip(known_right)) {
            ("*", _, None) if is_unsigned && (is_large(known_left) || is_large(known_right)) => scalar([left, right]),
            ("%" | "<" | "<=" | ">" | ">=", ..) if is_unsigned && (may_wrap(&left) || may_wrap(&right)) => {
                scalar([left, right])
            }
            (_, Some(operator), _) => {
                let result = binary(operator, left, right);
                let is_narrow = matches!(ty.kind, Kind::Integer { bytes: 4, .. });
                let wraps = |known: i64| known < 0 || (is_narrow && known > u32::MAX.into());
                if is_unsigned && known_left.is_some() && self.fold(&result).is_some_and(wraps) {
                    unknown()
                } else {
                    result
                }
            }
            ("<<", _, Some((value @ 0..0x8000_0000, shift @ 0..32))) => Expr::Integer(value << shift),
            (">>", _, Some((value @ 0.., shift @ 0..63))) => Expr::Integer(value >> shift),
            ("|", _, Some((one @ 0.., other @ 0..))) => Expr::Integer(one | other),
            ("&", _, Some((one @ 0.., other @ 0..))) => Expr::Integer(one & other),
            _ => scalar([left, right]),
        }
    }

    /// `stream << value` and `stream >> variable`.
    fn stream(&mut self, operator: &str, stream: Value, operand: Value) -> Lowered<Value> {
        let ty = operand.ty.decayed();
        let is_text = ty.pointee().is_some_and(Ty::is_character);
        if stream.ty.is_unknown() && (operator == ">>" || !ty.is_number()) && matches!(operand.form, Form::Place(_)) {
            let operand = Value::computed(self.address(operand)?, ty.pointer());
            return self.opaque_call(&format!("std::operator{operator}"), Some(stream), vec![operand]);
        }
        if self.record_of(&ty).is_some() {
            return fail(format!("this use of `{operator}`"));
        }
        let result = stream.ty.unqualified();
        let first = self.read(stream)?;
        let second = match (operator, &operand.form) {
            ("<<", _) if is_text => self.converted(operand, &Ty::plain())?,
            (">>", _) if is_text => build::touch(self.read(operand)?, None, Access::MayWrite),
            (">>", Form::Place(_) | Form::Part(_)) if result != Ty::plain() => self.changed(operand, Vec::new())?,
            _ => self.read(operand)?,
        };
        let effect = self.effect(Operation::InputOutput(operator.into()));
        Ok(Value::computed(scalar([first, second].into_iter().chain(effect)), result))
    }

    /// A step that says what a library does beyond its arguments, if the program keeps that.
    pub(super) fn effect(&self, operation: Operation) -> Option<Expr> {
        self.program.keeps_operations.then(|| operation.of([]))
    }

    /// Gives a scalar a value that is computed from its old one and from these operands.
    pub(super) fn changed(&mut self, object: Value, operands: Vec<Expr>) -> Lowered<Expr> {
        let mut steps = Vec::new();
        let object = self.settled(object, &mut steps)?;
        let place = self.place_of(object)?;
        let value = scalar([Expr::Load(place.clone())].into_iter().chain(operands));
        Ok(build::after(steps, build::assign(place, value)))
    }

    pub(super) fn unary_expression(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let (operator, operand) = (spelled_in_symbols(node.operator()), part(node, "argument")?);
        if operator == "&" && operand.kind() == "qualified_identifier" {
            let is_member = match self.symbol_of(operand) {
                Some(super::names::Symbol::Routines(routines)) => self.routines[routines[0]].class.is_some(),
                symbol => matches!(symbol, Some(super::names::Symbol::Field(_))),
            };
            if is_member {
                return fail("a pointer to a member");
            }
        }
        let operand = self.value(operand)?;
        let operand = match self.overloaded(operator, vec![operand])? {
            Ok(result) => return Ok(result),
            Err(mut operands) => operands.remove(0),
        };
        match (operator, &operand.form) {
            ("*", _) => self.dereference(operand),
            ("&", Form::Routines(..)) => Ok(operand),
            ("&", Form::Computed(_)) if !operand.ty.is_unknown() => fail("the address of a name that is not declared"),
            ("&", _) => {
                let ty = operand.ty.pointer();
                Ok(Value::computed(self.address(operand)?, ty))
            }
            ("!", _) if operand.ty.pointee().is_some() => self.null_test("==", operand),
            ("!", _) => Ok(Value::computed(Expr::Not(Box::new(self.truth(operand)?)), Kind::Bool.into())),
            ("+", _) => Ok(Value::computed(self.read(operand.clone())?, operand.ty.decayed())),
            ("-", _) => self.operate("-", Value::computed(Expr::Integer(0), Ty::int()), operand),
            _ => self.operate("^", operand, Value::computed(unknown(), Ty::int())),
        }
    }

    pub(super) fn update_expression(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let (operator, is_postfix) = (node.operator(), node.children[0].field_name() == "argument");
        let operand = self.value(part(node, "argument")?)?;
        let operands = [operand].into_iter().chain(Some(one()).filter(|_| is_postfix)).collect();
        let operand = match self.overloaded(operator, operands)? {
            Ok(result) => return Ok(result),
            Err(mut operands) => operands.remove(0),
        };
        let (forwards, backwards) = if operator == "++" { ("+", "-") } else { ("-", "+") };
        let updated = self.compound_assignment(forwards, operand, one())?;
        if !is_postfix {
            return Ok(updated);
        }
        let ty = updated.ty.clone();
        let old = self.operate(backwards, updated, one())?;
        Ok(Value { ty, ..old })
    }

    pub(super) fn assignment(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let (target, value) = (self.value(part(node, "left")?)?, self.value(part(node, "right")?)?);
        let operator = node.operator();
        if operator == "=" {
            return self.assign(target, value);
        }
        match self.overloaded_binary(operator, target, value)? {
            Ok(result) => Ok(result),
            Err((target, value)) => self.compound_assignment(operator.trim_end_matches('='), target, value),
        }
    }

    pub(super) fn compound_assignment(&mut self, operator: &str, target: Value, mut value: Value) -> Lowered<Value> {
        let mut steps = Vec::new();
        if !target.ty.is_scalar() {
            return fail(format!("this use of `{operator}=`"));
        }
        self.check_assignable(&target)?;
        // The right side may change the left, which is read after it.
        if let Form::Computed(result) = &value.form
            && (target.ty.is_integer() || target.ty.pointee().is_some())
            && Part::Expr(result).any(&mut |part| matches!(part, Part::Expr(Expr::Call(_) | Expr::Assign(..))))
        {
            value.form = Form::Computed(self.pinned(result.clone(), &value.ty, &mut steps));
        }
        let target = self.settled(target, &mut steps)?;
        let result = self.operate(operator, target.clone(), value)?;
        let assigned = self.assign(target, result)?;
        self.preceded(steps, assigned)
    }

    fn check_assignable(&mut self, target: &Value) -> Lowered<()> {
        match &target.form {
            Form::Computed(Expr::Load(Place::Variable(undeclared))) => {
                self.program[*undeclared].is_constant = false;
                fail(format!("`{}`, whose declaration is not known", self.program[*undeclared].name))
            }
            Form::Computed(Expr::Call(_)) if target.ty.is_unknown() => Ok(()),
            Form::Computed(Expr::Scalar(operands)) if operands.is_empty() => Ok(()),
            Form::Computed(_) | Form::Routines(..) | Form::List(_) => fail("an assignment to this expression"),
            _ => Ok(()),
        }
    }

    pub(super) fn assign(&mut self, target: Value, value: Value) -> Lowered<Value> {
        self.check_assignable(&target)?;
        let ty = target.ty.unqualified();
        if !ty.is_scalar() {
            return self.assign_object(target, value);
        }
        let mut stored = self.converted(value, &ty)?;
        if let Form::Part(_) = target.form {
            return Ok(Value::computed(self.changed(target, vec![stored])?, ty));
        }
        let place = self.place_of(target)?;
        if !ty.is_number() && self.is_overlaid(&place) {
            stored = Expr::Endanger(Box::new(stored), Hazard::Overlaid);
        }
        Ok(Value::computed(build::assign(place, stored), ty))
    }

    /// Whether a place lies in a union, so that a pointer in it can be read under another name.
    pub(super) fn is_overlaid(&self, place: &Place) -> bool {
        match place {
            Place::Field(record, field) => self.member(*field).is_overlaid || self.is_overlaid(record),
            Place::Element { pointer, .. } => matches!(&**pointer, Expr::Address(array) if self.is_overlaid(array)),
            _ => false,
        }
    }
}
