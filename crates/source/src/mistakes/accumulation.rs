//! Recognises a statement that accumulates into a scalar, such as `sum += a[i]`.
//!
//! The small language does not keep the operators of real numbers, so they are read from the statement's text.

use crate::{
    patch::text,
    program::{Expr, Place, Program, Statement, StatementKind, Type, VariableId},
};

/// A longer statement is not read.
const MAX_STATEMENT_BYTES: u32 = 4096;

#[derive(Clone)]
pub(super) struct Accumulation {
    pub variable: VariableId,
    /// As the statement writes it.
    pub name: String,
    /// As a `reduction` clause writes it.
    pub operator: &'static str,
}

pub(super) fn accumulation(program: &Program, statement: &Statement) -> Option<Accumulation> {
    let (assignment, is_guarded) = match &statement.kind {
        StatementKind::If { then, otherwise, .. } if otherwise.is_empty() && then.len() == 1 => (&then[0], true),
        _ => (statement, false),
    };
    let variable = assigned_scalar(program, assignment)?;
    let assigned = tokens(program, assignment)?;
    let name = assigned.iter().find(|token| !matches!(token.as_str(), "++" | "--"))?.clone();
    if program.variable_named(&name, assignment.scope, assignment.span) != Some(variable) {
        return None;
    }
    let assigned: Vec<&str> = assigned.iter().map(String::as_str).collect();
    let operator = if is_guarded {
        let whole = tokens(program, statement)?;
        guarded_operator(&whole.iter().map(String::as_str).collect::<Vec<_>>(), &assigned)?
    } else {
        operator(&name, &assigned)?
    };
    let written = text::string(&program[assignment.span.file], assignment.span.start..assignment.span.end);
    let start = written.to_ascii_lowercase().find(&name.to_ascii_lowercase())?;
    Some(Accumulation { variable, name: written[start..start + name.len()].to_owned(), operator })
}

fn assigned_scalar(program: &Program, statement: &Statement) -> Option<VariableId> {
    let StatementKind::Evaluate(expr) = &statement.kind else { return None };
    let steps = if let Expr::Sequence(steps) = expr { steps } else { std::slice::from_ref(expr) };
    let variable = steps.iter().find_map(|step| match step {
        Expr::Assign(Place::Variable(variable), _) if !program[*variable].name.is_empty() => Some(*variable),
        _ => None,
    })?;
    let ty = if let Type::Reference(target) = &program[variable].ty { &**target } else { &program[variable].ty };
    matches!(ty, Type::Integer { .. } | Type::Number { .. }).then_some(variable)
}

/// Names, numbers and operators, without comments, continuation marks and braces. Fortran's are in lower case.
fn tokens(program: &Program, statement: &Statement) -> Option<Vec<String>> {
    const OPERATORS: &[&str] = &[
        "++", "--", "+=", "-=", "*=", "/=", "|=", "&=", "^=", "&&", "||", "<=", ">=", "==", "!=", "**", "->", "::",
        "<<", ">>", ".and.", ".or.", ".gt.", ".ge.", ".lt.", ".le.",
    ];
    let (file, span) = (&program[statement.span.file], statement.span);
    if span.end - span.start > MAX_STATEMENT_BYTES {
        return None;
    }
    let is_fortran = file.syntax.is_fortran();
    let source = text::string(file, span.start..span.end);
    let source = if is_fortran { source.to_ascii_lowercase() } else { source };
    let mut tokens = Vec::new();
    for line in source.lines() {
        let mut rest = line.split(if is_fortran { "!" } else { "//" }).next().unwrap_or_default().trim_start();
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(rest.len());
            let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
            let length = operator.map_or(word.max(first.len_utf8()), |operator| operator.len());
            let is_punctuation = matches!(first, ';' | '{' | '}' | '\\') || (is_fortran && first == '&');
            if !is_punctuation {
                tokens.push(rest[..length].to_owned());
            }
            rest = rest[length..].trim_start();
        }
    }
    Some(tokens)
}

fn operator(name: &str, statement: &[&str]) -> Option<&'static str> {
    let uses = statement.iter().filter(|token| **token == name).count();
    match (statement, uses) {
        ([_, "++" | "--"] | ["++" | "--", _] | [_, "+=" | "-=", ..], 1) => Some("+"),
        ([_, "*=", ..], 1) => Some("*"),
        ([_, "|=", ..], 1) => Some("|"),
        ([_, "&=", ..], 1) => Some("&"),
        ([_, "^=", ..], 1) => Some("^"),
        ([_, "=", value @ ..], 2) => function_operator(name, value).or_else(|| infix_operator(name, value)),
        _ => None,
    }
}

/// `max(name, x)`.
fn function_operator(name: &str, value: &[&str]) -> Option<&'static str> {
    let [function, "(", arguments @ .., ")"] = value.strip_prefix(&["std", "::"]).unwrap_or(value) else { return None };
    let operator = match function.to_ascii_lowercase().as_str() {
        "max" | "fmax" | "fmaxf" | "amax1" | "dmax1" | "max0" => "max",
        "min" | "fmin" | "fminf" | "amin1" | "dmin1" | "min0" => "min",
        _ => return None,
    };
    outside_brackets(arguments)?.split(|token| *token == ",").any(|argument| argument == [name]).then_some(operator)
}

/// `name + x` and `x + name`, where no operator binds less tightly.
fn infix_operator(name: &str, value: &[&str]) -> Option<&'static str> {
    let outer = outside_brackets(value)?;
    let position = outer.iter().position(|token| *token == name)?;
    let (before, after) = (position.checked_sub(1).map(|index| outer[index]), outer.get(position + 1).copied());
    let has_any = |operators: &[&str]| outer.iter().any(|token| operators.contains(token));
    for (either, other) in [("||", "&&"), (".or.", ".and."), ("&&", "||"), (".and.", ".or.")] {
        let is_operand = [before, after].iter().all(|neighbour| neighbour.is_none_or(|token| token == either));
        if is_operand && outer.len() > 1 && !has_any(&[other, "?"]) {
            return Some(either);
        }
    }
    if has_any(&["?", "<", ">", "<=", ">=", "==", "!=", "&", "|", "^", "<<", ">>", "&&", "||", ","]) {
        return None;
    }
    match (before, after) {
        (None | Some("+"), Some("+" | "-")) | (Some("+"), None) => Some("+"),
        (None | Some("*"), Some("*")) | (Some("*"), None) if !has_any(&["+", "-", "/", "%"]) => Some("*"),
        _ => None,
    }
}

/// `if (x > name) name = x`.
fn guarded_operator(whole: &[&str], assignment: &[&str]) -> Option<&'static str> {
    let [name, "=", value @ ..] = assignment else { return None };
    let condition = whole.strip_prefix(&["if", "("])?;
    if value.contains(name) || condition.get(value.len() + 2) != Some(&")") {
        return None;
    }
    let (comparison, has_name_first) = match condition.strip_prefix(value) {
        Some([comparison, last, ..]) if last == name => (*comparison, false),
        _ if condition[0] == *name && condition[2..].starts_with(value) => (condition[1], true),
        _ => return None,
    };
    let is_greater = match comparison {
        ">" | ">=" | ".gt." | ".ge." => true,
        "<" | "<=" | ".lt." | ".le." => false,
        _ => return None,
    };
    Some(if is_greater == has_name_first { "min" } else { "max" })
}

/// The tokens outside brackets, with the opening bracket for each pair. `None` if a bracket closes nothing.
fn outside_brackets<'t>(tokens: &[&'t str]) -> Option<Vec<&'t str>> {
    let (mut outer, mut depth) = (Vec::new(), 0_usize);
    for token in tokens {
        if depth == 0 {
            outer.push(*token);
        }
        match *token {
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    Some(outer)
}
