//! Lowers operators, literals and array constructors.

use super::{
    Actual, Lowerer,
    value::{Resolved, Value, any_scalar, binary, either},
};
use crate::{
    fortran::{names::Base, syntax::tree::Expression},
    program::{Expr, Operation, Operator},
};

/// A longer chain of integer operators would nest too deeply, so its value is not followed. Judged.
const MAX_FOLLOWED_OPERATORS: usize = 8;
/// The highest power of an integer that is spelt out as a product. Judged.
const MAX_EXPONENT: i64 = 3;

fn followed_operator(operator: &str) -> Option<Operator> {
    Some(match operator {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "==" => Operator::Equal,
        "/=" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        ".and." => Operator::And,
        ".or." => Operator::Or,
        _ => return None,
    })
}

fn is_intrinsic_operator(operator: &str) -> bool {
    followed_operator(operator).is_some() || matches!(operator, "**" | "//" | ".eqv." | ".neqv." | ".not.")
}

fn result_base(operator: &str, left: &Base, right: &Base) -> Base {
    let wider = left.kind().zip(right.kind()).map(|(left, right)| left.max(right));
    match (operator, left, right) {
        (_, Base::Unknown(_), _) | (_, _, Base::Unknown(_)) => Base::unknown(),
        ("//", ..) => Base::Character(None),
        ("+" | "-" | "*" | "/" | "**", ..) => match (left, right) {
            (Base::Integer(_), Base::Integer(_)) => Base::Integer(wider),
            (Base::Integer(_), other) | (other, Base::Integer(_)) => other.clone(),
            (Base::Real(_), Base::Real(_)) => Base::Real(wider),
            _ => Base::Complex(wider),
        },
        _ => Base::LOGICAL,
    }
}

/// Adds an operand to the list of another operation if it can, which keeps a long sum shallow.
fn joined(left: Value, right: Value, base: Base) -> Value {
    let mut value = Value::elemental(vec![left, right], base);
    let operation = std::mem::discriminant(&value.expr);
    if let Expr::Scalar(operands) | Expr::Elemental(operands) = &mut value.expr
        && std::mem::discriminant(&operands[0]) == operation
        && let [Expr::Scalar(earlier) | Expr::Elemental(earlier), last] = operands.as_mut_slice()
    {
        earlier.push(std::mem::replace(last, Expr::Null));
        *operands = std::mem::take(earlier);
    }
    value
}

/// As [`joined`], with the operator.
fn kept_operation(operator: &str, left: Value, right: Value, base: Base) -> Value {
    let is_of_integers = left.base.is_followed() && right.base.is_followed();
    let mut value = Value::elemental(vec![left, right], base);
    if let Expr::Scalar(operands) | Expr::Elemental(operands) = &mut value.expr
        && let (Some(right), Some(left)) = (operands.pop(), operands.pop())
    {
        *operands = Operation::operands(if is_of_integers { "" } else { operator }, left, right);
    }
    value
}

impl Lowerer<'_> {
    /// A step that says what a statement or a library does beyond its arguments, if the program keeps that.
    pub fn effect(&self, operation: Operation) -> Option<Expr> {
        self.program.keeps_operations.then(|| operation.of([]))
    }

    /// An integer or a condition.
    pub fn integer(&mut self, expression: &Expression) -> Expr {
        let value = self.value(expression);
        if value.is_followed() || matches!(value.expr, Expr::Scalar(_)) {
            value.expr
        } else {
            Expr::Scalar(vec![value.expr])
        }
    }

    pub fn constant(&self, expression: &Expression) -> Option<i64> {
        self.names.constant(self.namespace, expression)
    }

    pub fn kind(&self, kind: &Expression) -> Option<u32> {
        self.names.kind_value(self.namespace, kind)
    }

    pub fn value(&mut self, expression: &Expression) -> Value {
        let levels = match expression {
            Expression::Chain(_, rest) => rest.len().min(MAX_FOLLOWED_OPERATORS),
            Expression::Designator(_) | Expression::Parenthesised(_) => 0,
            _ => 1,
        };
        self.nested(levels, |this| this.value_of(expression)).unwrap_or(Value::unknown(any_scalar()))
    }

    fn value_of(&mut self, expression: &Expression) -> Value {
        match expression {
            Expression::Integer(value, kind) => {
                let base = kind.as_ref().map_or(Base::INTEGER, |kind| Base::Integer(self.kind(kind)));
                Value::scalar(value.map_or(any_scalar(), Expr::Integer), base)
            }
            Expression::Real(kind) => Value::scalar(any_scalar(), Base::Real(self.kind(kind))),
            Expression::Complex(real, imaginary) => {
                Value::elemental(vec![self.value(real), self.value(imaginary)], Base::Complex(None))
            }
            Expression::Logical(value) => Value::scalar(Expr::Integer(i64::from(*value)), Base::Logical(None)),
            Expression::Text => Value::scalar(any_scalar(), Base::Character(None)),
            Expression::Designator(designator) => self.designator(designator).load(self.names),
            Expression::Unary(operator, operand) => self.unary(operator, operand),
            Expression::Chain(first, rest) => self.chain(expression, first, rest),
            Expression::Parenthesised(inner) => self.value(inner),
            Expression::Constructor(items, is_typed) => self.constructor(items, *is_typed),
            Expression::ImpliedDo(items, iteration) => {
                let mut base = Base::unknown();
                let repeated = self.in_construct(|this| {
                    let start = vec![this.own_index(&iteration.variable)];
                    this.counted_loop(iteration, start, |this| {
                        let value = this.constructor(items, false);
                        base = value.base;
                        vec![this.evaluation(value.expr)]
                    })
                });
                Value { expr: self.embedded(repeated), base, rank: Some(1) }
            }
            Expression::Range(range) => {
                let bounds = range.iter().flatten().map(|bound| self.value(bound).expr).collect();
                Value::unknown(Expr::Scalar(bounds))
            }
            Expression::Star | Expression::AnyRank | Expression::AlternateReturn(_) => Value::unknown(any_scalar()),
        }
    }

    fn constructor(&mut self, items: &[Expression], is_typed: bool) -> Value {
        let mut values: Vec<Value> = items.iter().map(|item| self.value(item)).collect();
        // Numbers are converted to the type that it names, which is not kept.
        let base = values.first().map(|first| first.base.clone());
        let base = base.filter(|base| !is_typed || matches!(base, Base::Derived { .. })).unwrap_or(Base::unknown());
        if matches!(base, Base::Derived { .. }) && self.holds_addresses(&base) {
            values = vec![Value::unknown(
                self.unreadable("an array constructor of records that contain arrays or pointers"),
            )];
        }
        let operands = values.into_iter().map(|value| value.expr).filter(|expr| *expr != any_scalar()).collect();
        Value { expr: Expr::ArrayValue(operands), base, rank: Some(1) }
    }

    fn unary(&mut self, operator: &str, operand: &Expression) -> Value {
        let operand = self.resolve(operand);
        if let Some(result) = self.defined_operation(operator, &[&operand]) {
            return result;
        }
        let value = operand.load(self.names);
        let (base, is_followed) = (value.base.clone(), value.is_followed());
        match (operator, value.expr) {
            ("-", Expr::Integer(number)) if is_followed => Value::scalar(Expr::Integer(-number), base),
            ("-", expr) if is_followed => Value::scalar(binary(Operator::Subtract, Expr::Integer(0), expr), base),
            (".not.", expr) if is_followed => Value::scalar(Expr::Not(Box::new(expr)), base),
            (_, expr) => Value::elemental(vec![Value { expr, ..value }], base),
        }
    }

    fn chain(&mut self, whole: &Expression, first: &Expression, rest: &[(String, Expression)]) -> Value {
        let effect_count = self.effect_count;
        let mut left = self.resolve(first);
        for (index, (operator, operand)) in rest.iter().enumerate() {
            let effects_before = self.effect_count;
            let right = self.resolve(operand);
            if let Some(result) = self.defined_operation(operator, &[&left, &right]) {
                if index >= MAX_FOLLOWED_OPERATORS {
                    return Value::unknown(self.unreadable("a long sequence of defined operators"));
                }
                left = Resolved::Value(result);
                continue;
            }
            let (left_value, mut right) = (left.load(self.names), right.load(self.names));
            // A compiler may leave out either side of a logical operator, or neither.
            let may_be_skipped = matches!(operator.as_str(), ".and." | ".or.") && self.effect_count != effects_before;
            if may_be_skipped {
                right.expr = either(right.expr, any_scalar());
            }
            let base = result_base(operator, &left_value.base, &right.base);
            let is_followed = left_value.is_followed() && right.is_followed() && index < MAX_FOLLOWED_OPERATORS;
            left = Resolved::Value(match (followed_operator(operator), &right.expr) {
                (Some(operator), _) if is_followed && !may_be_skipped => {
                    Value::scalar(binary(operator, left_value.expr, right.expr), base)
                }
                (None, &Expr::Integer(exponent @ 2..=MAX_EXPONENT))
                    if is_followed && rest.len() == 1 && operator == "**" && first.as_name().is_some() =>
                {
                    let factors = std::iter::repeat_n(left_value.expr, exponent as usize);
                    let product = factors.reduce(|product, factor| binary(Operator::Multiply, product, factor));
                    Value::scalar(product.unwrap_or(any_scalar()), base)
                }
                _ if self.program.keeps_operations => kept_operation(operator, left_value, right, base),
                _ => joined(left_value, right, base),
            });
        }
        let mut value = left.load(self.names);
        if rest[0].0 == "**"
            && self.effect_count == effect_count
            && let Some(power) = self.constant(whole)
        {
            value.expr = Expr::Integer(power);
        }
        value
    }

    /// The call that an operator stands for, unless it is the intrinsic one.
    fn defined_operation(&mut self, operator: &str, operands: &[&Resolved]) -> Option<Value> {
        let is_derived = operands.iter().any(|operand| matches!(operand.base(), Base::Derived { .. }));
        let must_be_defined = is_derived || !is_intrinsic_operator(operator);
        if !must_be_defined && self.names.defined_operators.is_empty() {
            return None;
        }
        let name = format!("operator({operator})");
        if let Some(result) = self.call_operator(&name, operands) {
            return Some(result.load(self.names));
        }
        if !must_be_defined {
            return None;
        }
        let actuals = operands.iter().map(|&operand| Actual { keyword: None, resolved: operand.clone() }).collect();
        Some(Value::unknown(self.call_missing(&name, actuals)))
    }
}
