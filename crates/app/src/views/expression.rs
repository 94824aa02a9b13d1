//! Arithmetic as people type an operation count: `2*4096^3`, `3 * 8 * (512+2)**2`, `1.5e9`.
//!
//! There is one function for each level of precedence. Each reads its part from the start of `rest`, leaves `rest` just
//! after it, and returns `None` if the text makes no sense.

use crate::ui::typed_number;

/// In bytes. Judged: nobody types more, and the limit keeps nested brackets from overflowing the stack.
const LONGEST_EXPRESSION: usize = 200;

pub fn evaluate(text: &str) -> Option<f64> {
    let text = text.replace("**", "^").replace(['×', 'x'], "*");
    if text.len() > LONGEST_EXPRESSION {
        return None;
    }
    let mut rest = text.as_str();
    let value = read_sum(&mut rest)?;
    if !rest.trim().is_empty() || !value.is_finite() {
        return None;
    }
    Some(value)
}

/// Skips `sign` if it comes next, and returns whether it did.
fn skip_sign(rest: &mut &str, sign: char) -> bool {
    let Some(after) = rest.trim_start().strip_prefix(sign) else { return false };
    *rest = after;
    true
}

fn read_sum(rest: &mut &str) -> Option<f64> {
    let mut sum = read_product(rest)?;
    loop {
        if skip_sign(rest, '+') {
            sum += read_product(rest)?;
        } else if skip_sign(rest, '-') {
            sum -= read_product(rest)?;
        } else {
            return Some(sum);
        }
    }
}

fn read_product(rest: &mut &str) -> Option<f64> {
    let mut product = read_power(rest)?;
    loop {
        if skip_sign(rest, '*') {
            product *= read_power(rest)?;
        } else if skip_sign(rest, '/') {
            product /= read_power(rest)?;
        } else {
            return Some(product);
        }
    }
}

fn read_power(rest: &mut &str) -> Option<f64> {
    if skip_sign(rest, '-') {
        return Some(-read_power(rest)?);
    }
    let base = read_operand(rest)?;
    if skip_sign(rest, '^') {
        return Some(base.powf(read_power(rest)?));
    }
    Some(base)
}

fn read_operand(rest: &mut &str) -> Option<f64> {
    if !skip_sign(rest, '(') {
        return read_number(rest);
    }
    let value = read_sum(rest)?;
    if skip_sign(rest, ')') { Some(value) } else { None }
}

/// Takes the longest start of `rest` that is a number, so that the sign in `1e-3` is not read as a subtraction.
fn read_number(rest: &mut &str) -> Option<f64> {
    for end in (1..=rest.len()).rev() {
        if let Some(number) = rest.get(..end).and_then(typed_number) {
            *rest = &rest[end..];
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::evaluate;

    #[test]
    fn powers_bind_tightest_and_from_the_right() {
        assert_eq!(evaluate("2*4096^3"), Some(137_438_953_472.0));
        assert_eq!(evaluate(" 3 x 8 * (2+2)**2 - 4/2 - 1"), Some(381.0));
        assert_eq!(evaluate("2^3^2"), Some(512.0));
        assert_eq!(evaluate("1.5e-3*10^-1"), Some(1.5e-3 * 0.1));
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "2,28", "2*", "(1", "1 2", "1/0", "nan", "4 GB", &"(".repeat(10_000)] {
            assert_eq!(evaluate(text), None, "{text}");
        }
    }
}
