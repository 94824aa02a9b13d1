//! Numbers in any locale: `1,234.5`, `1.234,5`, `1 234,5`, `1’234.5`, `1.2e+03`, with a unit or without.

use super::unit::UnitFactor;
use crate::scan::{count_leading_digits, starts_with_digit};

/// Judged: no figure of a profile comes near this, and no sum of such figures overflows.
const LARGEST_VALUE: f64 = 1e30;
pub const DIGITS_IN_GROUP: usize = 3;
/// So many digits cannot overflow 64 bits.
const MAX_UNCHECKED_DIGITS: usize = 18;
/// A double holds so many digits exactly, with room for a unit's factor.
const MAX_PLAIN_DIGITS: usize = 14;
/// A power of ten is infinite well before this.
const MAX_EXPONENT: u32 = 400;

const POWERS_OF_TEN: [f64; 10] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];

/// What the last point or comma of a number is, as far as the number itself shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberMark {
    None,
    Decimal(u8),
    Group(u8),
    /// The mark could be either, as in `1,234`.
    Either(u8),
}

impl NumberMark {
    /// The decimal mark of the locale that wrote the number, where that follows.
    pub fn decimal(self) -> Option<u8> {
        match self {
            Self::Decimal(mark) => Some(mark),
            Self::Group(mark) => Some(if mark == b'.' { b',' } else { b'.' }),
            Self::None | Self::Either(_) => None,
        }
    }
}

/// A number that is not negative, taken apart.
#[derive(Clone, Copy, Debug)]
pub struct ScannedNumber<'a> {
    /// All digits as one integer, without any mark.
    digits: f64,
    digits_after_mark: i32,
    exponent: i32,
    pub mark: NumberMark,
    /// What follows the number: its unit, if it is one.
    pub rest: &'a str,
}

/// The length of a blank or apostrophe at `at` that is followed by a group of three digits.
pub fn group_separator_length(bytes: &[u8], at: usize) -> Option<usize> {
    let length = match bytes.get(at..)? {
        [b' ' | b'\'', ..] => 1,
        // In UTF-8 these are the no-break space, and the thin space, curly apostrophe and narrow no-break space.
        [0xc2, 0xa0, ..] => 2,
        [0xe2, 0x80, 0x89 | 0x99 | 0xaf, ..] => 3,
        _ => return None,
    };
    let digits = bytes[at + length..].iter().take(DIGITS_IN_GROUP + 1).take_while(|byte| byte.is_ascii_digit()).count();
    (digits == DIGITS_IN_GROUP).then_some(length)
}

/// The value and number of the digits that a cell begins with, up to as many as cannot overflow.
#[inline(always)]
fn leading_digits(bytes: &[u8]) -> (u64, usize) {
    let digits = bytes.iter().take(MAX_UNCHECKED_DIGITS).take_while(|byte| byte.is_ascii_digit());
    digits.fold((0, 0), |(value, count), byte| (value * 10 + u64::from(byte - b'0'), count + 1))
}

/// Parses a cell of digits alone, as a trace's times are.
#[inline(always)]
pub fn parse_plain_digits(text: &str) -> Option<u64> {
    let (value, count) = leading_digits(text.as_bytes());
    (count > 0 && count == text.len() && count <= MAX_PLAIN_DIGITS).then_some(value)
}

impl<'a> ScannedNumber<'a> {
    /// Reads the digits from left to right. Each point or comma revises what the number's last mark is taken for.
    #[inline]
    pub fn scan(text: &'a str) -> Option<Self> {
        if !starts_with_digit(text) {
            return None;
        }
        let bytes = text.as_bytes();
        let (mut digits, mut at) = leading_digits(bytes);
        let mut dropped_digits = 0;
        let mut digits_since_mark = at;
        let mut mark = NumberMark::None;
        while let Some(&byte) = bytes.get(at) {
            if byte.is_ascii_digit() {
                let has_room = digits < u64::MAX / 16;
                if has_room {
                    digits = digits * 10 + u64::from(byte - b'0');
                } else {
                    dropped_digits += 1;
                }
                at += 1;
                digits_since_mark += 1;
            } else if matches!(byte, b'.' | b',') && bytes.get(at + 1).is_some_and(u8::is_ascii_digit) {
                mark = match mark {
                    NumberMark::None if at <= DIGITS_IN_GROUP && bytes[0] != b'0' => NumberMark::Either(byte),
                    NumberMark::None => NumberMark::Decimal(byte),
                    // Indian grouping has pairs of digits.
                    NumberMark::Either(last) | NumberMark::Group(last) if last == byte && digits_since_mark >= 2 => {
                        NumberMark::Group(byte)
                    }
                    NumberMark::Either(_) | NumberMark::Group(_) if digits_since_mark == DIGITS_IN_GROUP => {
                        NumberMark::Decimal(byte)
                    }
                    _ => return None,
                };
                at += 1;
                digits_since_mark = 0;
            } else if mark == NumberMark::None
                && let Some(length) = group_separator_length(bytes, at)
            {
                at += length;
            } else {
                break;
            }
        }
        let (exponent, rest) = match split_exponent(&text[at..]) {
            Some((exponent, rest)) => (Some(exponent), rest),
            None => (None, &text[at..]),
        };
        let ends_with_group = digits_since_mark == DIGITS_IN_GROUP;
        mark = match mark {
            NumberMark::Either(byte) if !ends_with_group || exponent.is_some() => NumberMark::Decimal(byte),
            NumberMark::Group(_) if !ends_with_group => return None,
            other => other,
        };
        Some(Self {
            digits: digits as f64,
            digits_after_mark: digits_since_mark as i32,
            exponent: exponent.unwrap_or(0) + dropped_digits,
            mark,
            rest: rest.trim_ascii_start(),
        })
    }

    /// `ambiguous_mark_is_decimal` settles a mark that could be either.
    #[inline]
    pub fn value(&self, ambiguous_mark_is_decimal: bool, unit: UnitFactor) -> Option<f64> {
        let exponent = match self.mark {
            NumberMark::Decimal(_) => self.exponent - self.digits_after_mark,
            NumberMark::Either(_) if ambiguous_mark_is_decimal => self.exponent - self.digits_after_mark,
            _ => self.exponent,
        };
        let amount = self.digits * unit.times;
        let power = power_of_ten(exponent.unsigned_abs());
        let value = if exponent > 0 { amount * power / unit.per } else { amount / (unit.per * power) };
        (value <= LARGEST_VALUE).then_some(value)
    }
}

/// This only multiplies, so that every platform gives the same bits.
#[inline]
fn power_of_ten(exponent: u32) -> f64 {
    match POWERS_OF_TEN.get(exponent as usize) {
        Some(&power) => power,
        None => (0..exponent.min(MAX_EXPONENT)).fold(1.0, |value, _| value * 10.0),
    }
}

/// The exponent of a text that begins like `e-03`, and the rest.
#[inline]
fn split_exponent(text: &str) -> Option<(i32, &str)> {
    let [b'e' | b'E', ..] = text.as_bytes() else { return None };
    let signed = &text[1..];
    let unsigned = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let rest = &unsigned[count_leading_digits(unsigned)..];
    let exponent: i16 = signed[..signed.len() - rest.len()].parse().ok()?;
    Some((exponent.into(), rest))
}

/// Parses a lone number outside any table, from a tool that does not group digits. What follows it is ignored.
pub fn parse_decimal(text: &str) -> Option<f64> {
    ScannedNumber::scan(text.trim_ascii_start())?.value(true, UnitFactor::ONE)
}

/// Parses digits with any grouping, and nothing else but a fraction of zero. It is exact up to 2^64.
pub fn parse_whole(text: &str) -> Option<u64> {
    let bytes = text.as_bytes();
    let (mut value, mut at) = leading_digits(bytes);
    while let Some(&byte) = bytes.get(at) {
        if byte.is_ascii_digit() {
            value = value.checked_mul(10)?.checked_add(u64::from(byte - b'0'))?;
            at += 1;
        } else if at == 0 {
            return None;
        } else if matches!(&bytes[at..], [b'.' | b',', b'0'] | [b'.' | b',', b'0', b'0']) {
            break;
        } else if matches!(byte, b'.' | b',') {
            // Indian grouping has pairs of digits before the last three.
            let digits = bytes[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            let is_pair = digits == 2 && bytes.get(at + 3) == Some(&byte);
            if digits != DIGITS_IN_GROUP && !is_pair {
                return None;
            }
            at += 1;
        } else {
            at += group_separator_length(bytes, at)?;
        }
    }
    (at > 0).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_locale_spells_the_same_number() {
        for text in
            ["1234567.5", "1,234,567.5", "1.234.567,5", "1 234 567,5", "1’234’567.5", "12,34,567.5", "1.2345675e+06"]
        {
            let number = ScannedNumber::scan(text).unwrap();
            assert_eq!(
                [true, false].map(|decimal| number.value(decimal, UnitFactor::ONE)),
                [Some(1_234_567.5); 2],
                "{text}"
            );
        }
    }

    #[test]
    fn only_a_lone_mark_before_three_digits_is_ambiguous() {
        let mark = |text| ScannedNumber::scan(text).unwrap().mark;
        assert_eq!(mark("536,871"), NumberMark::Either(b','));
        assert_eq!(mark("0,000"), NumberMark::Decimal(b','));
        assert_eq!(mark("1536,871"), NumberMark::Decimal(b','));
        assert_eq!(mark("1.536.871"), NumberMark::Group(b'.'));
        assert_eq!(mark("4.671e-04"), NumberMark::Decimal(b'.'));
    }

    #[test]
    fn what_is_no_figure_is_refused() {
        for text in ["-1", "nan", "inf", "1e999", "127.0.0.1", "1,2,3", "", "0e999"] {
            assert_eq!(parse_decimal(text), None, "{text}");
        }
    }

    #[test]
    fn whole_numbers_are_exact_or_refused() {
        assert_eq!(parse_whole("1550151853029637"), Some(1_550_151_853_029_637));
        assert_eq!(["1,010", "1.010", "1 010", "1010.0"].map(parse_whole), [Some(1010); 4]);
        assert_eq!(["1.55015E+15", "1.5", "99999999999999999999", "-1", ""].map(parse_whole), [None; 5]);
    }
}
