//! Evaluates integer expressions whose macros are expanded, and in which some values are not known.

use super::token::{Kind, Token};

/// Brackets and prefix operators nest at most this deep.
const MAX_DEPTH: usize = 64;

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Copy)]
pub struct Integer {
    /// `None` if the build decides it, or if it depends on how wide C's types are.
    pub value: Option<i64>,
    is_unsigned: bool,
}

impl Integer {
    fn new(value: Option<i64>, is_unsigned: bool) -> Self {
        // An unsigned number wraps around at a width that `#if` and the compiler do not share.
        let fits = |value: &i64| !is_unsigned || u32::try_from(*value).is_ok();
        Integer { value: value.filter(fits), is_unsigned }
    }

    fn truth(value: Option<bool>) -> Self {
        Integer::new(value.map(i64::from), false)
    }

    pub fn is_true(self) -> Option<bool> {
        self.value.map(|value| value != 0)
    }
}

/// `None` if the tokens are not an expression of integer literals and constants.
pub fn evaluate(tokens: &[Token]) -> Option<Integer> {
    let mut evaluator = Evaluator { rest: tokens };
    let result = evaluator.conditional(0)?;
    evaluator.rest.is_empty().then_some(result)
}

struct Evaluator<'a> {
    rest: &'a [Token],
}

impl Evaluator<'_> {
    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.rest.first().is_some_and(|token| token.is(text));
        if is_next {
            self.rest = &self.rest[1..];
        }
        is_next
    }

    fn conditional(&mut self, depth: usize) -> Option<Integer> {
        let condition = self.binary(0, depth)?;
        if !self.accept("?") {
            return Some(condition);
        }
        let then = self.conditional(depth + 1)?;
        if !self.accept(":") {
            return None;
        }
        let otherwise = self.conditional(depth + 1)?;
        let value = condition.is_true().and_then(|is_true| if is_true { then.value } else { otherwise.value });
        Some(Integer::new(value, then.is_unsigned || otherwise.is_unsigned))
    }

    fn binary(&mut self, loosest: usize, depth: usize) -> Option<Integer> {
        let mut left = self.operand(depth)?;
        while let Some(operator) = self.rest.first() {
            let level = LEVELS.iter().position(|level| level.contains(&&*operator.text));
            let Some(level) = level.filter(|level| *level >= loosest) else { break };
            self.rest = &self.rest[1..];
            left = apply(&operator.text, left, self.binary(level + 1, depth + 1)?);
        }
        Some(left)
    }

    fn operand(&mut self, depth: usize) -> Option<Integer> {
        let token = self.rest.split_off_first().filter(|_| depth < MAX_DEPTH)?;
        match token.kind {
            Kind::Constant(value) => return Some(Integer::new(value, false)),
            Kind::Number => return literal(&token.text),
            Kind::Punctuation => {}
            _ => return None,
        }
        if token.is("(") {
            return self.conditional(depth + 1).filter(|_| self.accept(")"));
        }
        let operand = self.operand(depth + 1)?;
        match &*token.text {
            "+" => Some(operand),
            "-" => Some(Integer::new(operand.value.and_then(i64::checked_neg), operand.is_unsigned)),
            "~" => Some(Integer::new(operand.value.map(|value| !value), operand.is_unsigned)),
            "!" => Some(Integer::truth(operand.is_true().map(|is_true| !is_true))),
            _ => None,
        }
    }
}

fn apply(operator: &str, left: Integer, right: Integer) -> Integer {
    if operator == "&&" || operator == "||" {
        let deciding = operator == "||";
        let sides = [left.is_true(), right.is_true()];
        if sides.contains(&Some(deciding)) {
            return Integer::truth(Some(deciding));
        }
        return Integer::truth((!sides.contains(&None)).then_some(!deciding));
    }
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let (Some(a), Some(b)) =
        (Integer::new(left.value, is_unsigned).value, Integer::new(right.value, is_unsigned).value)
    else {
        return Integer::new(None, is_unsigned);
    };
    let power_of_two = || u32::try_from(b).ok().and_then(|count| 2_i64.checked_pow(count));
    let value = match operator {
        "==" => return Integer::truth(Some(a == b)),
        "!=" => return Integer::truth(Some(a != b)),
        "<" => return Integer::truth(Some(a < b)),
        "<=" => return Integer::truth(Some(a <= b)),
        ">" => return Integer::truth(Some(a > b)),
        ">=" => return Integer::truth(Some(a >= b)),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        "&" => Some(a & b),
        "<<" => power_of_two().and_then(|factor| a.checked_mul(factor)),
        ">>" => power_of_two().map(|factor| a.div_euclid(factor)),
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        _ => a.checked_rem(b),
    };
    Integer::new(value, is_unsigned)
}

fn literal(text: &str) -> Option<Integer> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    let number = text.trim_end_matches(['u', 'l']);
    let (digits, radix) = match number.as_bytes() {
        [b'0', b'x', ..] => (&number[2..], 16),
        [b'0', b'b', ..] => (&number[2..], 2),
        [b'0', ..] => (number, 8),
        _ => (number, 10),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let is_unsigned = text.contains('u') || (radix != 10 && value > i32::MAX as u64 && value <= u64::from(u32::MAX));
    Some(Integer::new(i64::try_from(value).ok(), is_unsigned))
}
