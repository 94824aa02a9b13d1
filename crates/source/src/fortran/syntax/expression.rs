//! Parses expressions. The text is in lower case and has no blanks, and every string in it is `""`.

use nom::{
    IResult, Parser,
    branch::alt,
    bytes::complete::{tag, take_while},
    character::complete::{alpha1, char, digit0, digit1, one_of, satisfy},
    combinator::{all_consuming, map_res, not, opt, recognize, value},
    error::{Error, ErrorKind},
    multi::{many0, many1_count, separated_list0, separated_list1},
    sequence::{delimited, preceded, terminated},
};

use super::tree::{Argument, Designator, Expression, Iteration, Part};

pub type Parsed<'t, T> = IResult<&'t str, T>;

/// The parsers recurse with brackets, so a statement with deeper ones is not parsed. Judged.
const MAX_BRACKET_DEPTH: usize = 32;
/// The same for signs and other unary operators in a row.
const MAX_UNARY_OPERATORS: usize = 2;

pub fn fail<T>(text: &str) -> Parsed<'_, T> {
    Err(nom::Err::Error(Error::new(text, ErrorKind::Fail)))
}

/// The result of a parser that takes all of the text.
pub fn whole<'t, T>(parser: impl Parser<&'t str, Output = T, Error = Error<&'t str>>, text: &'t str) -> Option<T> {
    all_consuming(parser).parse(text).ok().map(|(_, parsed)| parsed)
}

pub fn nests_too_deeply(text: &str) -> bool {
    let mut depth = 0usize;
    for byte in text.bytes() {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_BRACKET_DEPTH {
            return true;
        }
    }
    false
}

/// What stands between a parenthesis and the one that closes it.
pub fn group(text: &str) -> Parsed<'_, &str> {
    let (inside, _) = char('(').parse(text)?;
    match find_outside_brackets(inside, ")") {
        Some(end) => Ok((&inside[end + 1..], &inside[..end])),
        None => fail(text),
    }
}

/// Where `wanted` first stands outside brackets, before any bracket closes that was opened earlier.
pub fn find_outside_brackets(text: &str, wanted: &str) -> Option<usize> {
    let mut depth = 0usize;
    for (index, byte) in text.bytes().enumerate() {
        if depth == 0 && text.as_bytes()[index..].starts_with(wanted.as_bytes()) {
            return Some(index);
        }
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '$'
}

pub fn name(text: &str) -> Parsed<'_, String> {
    let first = satisfy(|character| character.is_ascii_alphabetic() || character == '_');
    recognize((first, take_while(is_name_character))).map(str::to_owned).parse(text)
}

pub fn label(text: &str) -> Parsed<'_, u32> {
    map_res(digit1, str::parse).parse(text)
}

fn dotted_word(text: &str) -> Parsed<'_, &str> {
    recognize((char('.'), alpha1, char('.'))).parse(text)
}

/// One spelling for each operator.
pub fn usual_spelling(operator: &str) -> &str {
    match operator {
        ".eq." => "==",
        ".ne." => "/=",
        ".lt." => "<",
        ".le." => "<=",
        ".gt." => ">",
        ".ge." => ">=",
        ".xor." => ".neqv.",
        other => other,
    }
}

const NOT_PRECEDENCE: u8 = 4;
const SIGN_PRECEDENCE: u8 = 7;
const HIGHEST_PRECEDENCE: u8 = 10;

/// With its precedence.
fn binary_operator(text: &str) -> Parsed<'_, (&str, u8)> {
    let symbol = alt((tag("**"), tag("//"), tag("=="), tag("/="), tag("<="), tag(">="), recognize(one_of("+-*/<>"))));
    // A slash before a parenthesis ends an array constructor.
    let (rest, operator) = terminated(alt((symbol, dotted_word)), not(char(')'))).parse(text)?;
    let operator = usual_spelling(operator);
    let precedence = match operator {
        ".eqv." | ".neqv." => 1,
        ".or." => 2,
        ".and." => 3,
        "==" | "/=" | "<" | "<=" | ">" | ">=" => 5,
        "//" => 6,
        "+" | "-" => SIGN_PRECEDENCE,
        "*" | "/" => 8,
        "**" => 9,
        _ => 0,
    };
    Ok((rest, (operator, precedence)))
}

pub fn expression(text: &str) -> Parsed<'_, Expression> {
    operation(text, 0, 0)
}

/// Takes the operators of at least this precedence. `unary_count` of the operators around it are unary.
fn operation(text: &str, least: u8, unary_count: usize) -> Parsed<'_, Expression> {
    let (mut rest, mut left) = signed_operand(text, least, unary_count)?;
    while let Ok((_, (_, precedence))) = binary_operator(rest)
        && precedence >= least
    {
        let mut operands = Vec::new();
        while let Ok((after, (operator, next_precedence))) = binary_operator(rest)
            && next_precedence == precedence
        {
            let (after, right) = operation(after, precedence + 1, unary_count)?;
            operands.push((operator.to_owned(), right));
            rest = after;
        }
        left = Expression::Chain(Box::new(left), operands);
    }
    Ok((rest, left))
}

fn signed_operand(text: &str, least: u8, unary_count: usize) -> Parsed<'_, Expression> {
    let (rest, operator) = opt(alt((tag("+"), tag("-"), dotted_word))).parse(text)?;
    let (operator, precedence) = match operator {
        None | Some(".true." | ".false.") => return primary(text),
        Some(".not.") => (".not.", NOT_PRECEDENCE),
        Some(sign @ ("+" | "-")) => (sign, least.max(SIGN_PRECEDENCE + 1)),
        Some(defined) => (defined, HIGHEST_PRECEDENCE),
    };
    if unary_count > MAX_UNARY_OPERATORS {
        return fail(text);
    }
    let (rest, operand) = operation(rest, precedence, unary_count + 1)?;
    Ok((rest, Expression::Unary(operator.to_owned(), Box::new(operand))))
}

fn primary(text: &str) -> Parsed<'_, Expression> {
    if text.starts_with("(/") {
        return delimited(tag("(/"), constructor, tag("/)")).parse(text);
    }
    if text.starts_with('[') {
        return delimited(char('['), constructor, char(']')).parse(text);
    }
    if text.starts_with('(') {
        return parenthesised(text);
    }
    let truth = alt((value(true, tag(".true.")), value(false, tag(".false."))));
    let logical = terminated(truth, opt(kind_suffix)).map(Expression::Logical);
    alt((logical, number, string, designator.map(Expression::Designator))).parse(text)
}

fn parenthesised(text: &str) -> Parsed<'_, Expression> {
    let inside = (expression, opt(preceded(char(','), expression)));
    let (rest, (first, second)) = delimited(char('('), inside, char(')')).parse(text)?;
    match second {
        Some(second) => Ok((rest, Expression::Complex(Box::new(first), Box::new(second)))),
        None => Ok((rest, Expression::Parenthesised(Box::new(first)))),
    }
}

fn string(text: &str) -> Parsed<'_, Expression> {
    let (rest, prefix) = terminated(take_while(is_name_character), many1_count(tag("\"\""))).parse(text)?;
    match prefix {
        "b" | "o" | "z" | "x" => Ok((rest, Expression::Integer(None, None))),
        _ if prefix.is_empty() || prefix.ends_with('_') => Ok((rest, Expression::Text)),
        _ => fail(text),
    }
}

fn kind_suffix(text: &str) -> Parsed<'_, Expression> {
    let number = label.map(|kind| Expression::number(kind.into()));
    preceded(char('_'), alt((number, name.map(|name| Expression::name(&name))))).parse(text)
}

fn number(text: &str) -> Parsed<'_, Expression> {
    let (rest, digits) = digit0(text)?;
    let (rest, fraction) = opt(preceded((not(dotted_word), char('.')), digit0)).parse(rest)?;
    if digits.is_empty() && fraction.is_none_or(str::is_empty) {
        return fail(text);
    }
    let (rest, exponent) = opt(terminated(one_of("edq"), (opt(one_of("+-")), digit1))).parse(rest)?;
    let (rest, kind) = opt(kind_suffix).parse(rest)?;
    if fraction.is_none() && exponent.is_none() {
        return Ok((rest, Expression::Integer(digits.parse().ok(), kind.map(Box::new))));
    }
    let default_kind = match exponent {
        Some('d') => 8,
        Some('q') => 16,
        _ => 4,
    };
    Ok((rest, Expression::Real(Box::new(kind.unwrap_or(Expression::number(default_kind))))))
}

fn constructor(text: &str) -> Parsed<'_, Expression> {
    let items = skip_type_specifier(text);
    separated_list0(char(','), list_item)
        .map(|parsed| Expression::Constructor(parsed, items.len() < text.len()))
        .parse(items)
}

/// Skips the `real(8) ::` of a constructor, an `allocate` or a `forall`.
pub fn skip_type_specifier(text: &str) -> &str {
    (name, opt(group), opt((char('*'), digit1)), tag("::")).parse(text).map_or(text, |(rest, _)| rest)
}

/// An item of an array constructor or of an I/O list.
pub fn list_item(text: &str) -> Parsed<'_, Expression> {
    if let Ok((rest, inside)) = group(text)
        && let Some(start) = start_of_iteration(inside)
    {
        let items = whole(separated_list1(char(','), list_item), &inside[..start]);
        let (Some(items), Some(iteration)) = (items, whole(iteration, &inside[start + 1..])) else { return fail(text) };
        return Ok((rest, Expression::ImpliedDo(items, Box::new(iteration))));
    }
    expression(text)
}

/// The comma before the `i = 1, n` of an implied `do`.
fn start_of_iteration(text: &str) -> Option<usize> {
    let mut start = 0;
    loop {
        let comma = start + find_outside_brackets(&text[start..], ",")?;
        if keyword(&text[comma + 1..]).is_ok() {
            return Some(comma);
        }
        start = comma + 1;
    }
}

pub fn iteration(text: &str) -> Parsed<'_, Iteration> {
    let next = || preceded(char(','), expression);
    let (rest, (variable, first, last, step)) = (keyword, expression, next(), opt(next())).parse(text)?;
    Ok((rest, Iteration { variable, first, last, step }))
}

pub fn designator(text: &str) -> Parsed<'_, Designator> {
    let coindex = delimited(char('['), separated_list1(char(','), argument), char(']'));
    let part = alt((
        arguments.map(Part::Arguments),
        preceded(char('%'), name).map(Part::Component),
        coindex.map(Part::Coindex),
    ));
    let (rest, (name, parts)) = (name, many0(part)).parse(text)?;
    Ok((rest, Designator { name, parts }))
}

pub fn arguments(text: &str) -> Parsed<'_, Vec<Argument>> {
    delimited(char('('), separated_list0(char(','), argument), char(')')).parse(text)
}

fn keyword(text: &str) -> Parsed<'_, String> {
    terminated(name, (char('='), not(one_of("=>")))).parse(text)
}

pub fn argument(text: &str) -> Parsed<'_, Argument> {
    let (rest, keyword) = opt(keyword).parse(text)?;
    let alternate_return = preceded(one_of("*&"), label).map(Expression::AlternateReturn);
    let (rest, value) = alt((alternate_return, value(Expression::AnyRank, tag("..")), range)).parse(rest)?;
    Ok((rest, Argument { keyword, value }))
}

/// An expression, or a range of them.
fn range(text: &str) -> Parsed<'_, Expression> {
    let bound = || opt(alt((value(Expression::Star, char('*')), expression)));
    let (rest, lower) = bound().parse(text)?;
    let Some(rest) = rest.strip_prefix(':') else {
        return lower.map_or(fail(text), |lower| Ok((rest, lower)));
    };
    let (rest, (upper, stride)) = (bound(), opt(preceded(char(':'), expression))).parse(rest)?;
    Ok((rest, Expression::Range(Box::new([lower, upper, stride]))))
}
