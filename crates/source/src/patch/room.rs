//! Whether a directive can stand beside a statement, in every build of the file.

use super::{
    Side,
    anchor::Placed,
    text::{self, Line},
};
use crate::program::{Expr, File, Program, ScopeId, Slot, Span, Statement, StatementKind};

/// Fortran's functions that may be called once more for the `if` clause of a directive.
#[rustfmt::skip]
const PURE_INTRINSICS: &[&str] = &[
    "abs", "all", "allocated", "any", "associated", "btest", "ceiling", "dble", "floor", "iand", "int", "ior", "lbound",
    "len_trim", "max", "min", "mod", "modulo", "nint", "present", "real", "size", "sqrt", "trim", "ubound",
];

/// Whether a directive of its own can be put on this side of a statement.
///
/// After the action of a one-line `if`, the condition is evaluated again. This refuses a condition that calls a routine,
/// and an action that assigns a variable of the condition. The caller must know that a called routine changes none.
pub fn has_room(program: &Program, statement: &Statement, side: Side) -> bool {
    let file = &program[statement.span.file];
    let placed = Placed { file, statement };
    let fits_slot = match statement.slot {
        Slot::Fixed => return false,
        Slot::InList => file.syntax.is_fortran() || !follows_label(placed, side),
        // The braces need room on both sides.
        Slot::WithoutBraces => !has_directive_in_other_build(placed, Side::Before),
        Slot::AfterCondition(condition) => can_repeat_condition(program, statement, condition, side),
    };
    fits_slot && has_whole_conditionals(file, statement.span) && !has_directive_in_other_build(placed, side)
}

/// Whether a data region can be put around these neighbours. Whether a jump enters or leaves them is not asked here.
pub fn can_enclose(program: &Program, statements: &[Statement]) -> bool {
    let (Some(first), Some(last)) = (statements.first(), statements.last()) else { return false };
    let file = &program[first.span.file];
    let is_action = matches!(first.slot, Slot::AfterCondition(_));
    // Braces would hide a name from the statements after them.
    let mut declarations = program.local_declarations.range((first.scope, Span { end: 0, ..first.span })..);
    let is_inside =
        |&(scope, at): &(ScopeId, Span)| scope == first.scope && at.file == first.span.file && at.start < last.span.end;
    let hides_name = !file.syntax.is_fortran()
        && (declarations.next().is_some_and(is_inside) || statements.iter().any(|statement| declares(file, statement)));
    first.span.file == last.span.file
        && !is_action
        && !hides_name
        && has_room(program, first, Side::Before)
        && has_room(program, last, Side::After)
        && has_whole_conditionals(file, Span { end: last.span.end, ..first.span })
}

/// Whether a statement declares a variable for the statements after it.
fn declares(file: &File, statement: &Statement) -> bool {
    let any_declares = |block: &[Statement]| block.iter().any(|inner| declares(file, inner));
    match &statement.kind {
        StatementKind::Declare { .. } | StatementKind::Evaluate(Expr::Unreadable { .. }) => true,
        StatementKind::Block(block) => {
            file.bytes.get(statement.span.start as usize) != Some(&b'{') && any_declares(block)
        }
        StatementKind::EitherBuild(builds) => builds.iter().any(|block| any_declares(block)),
        _ => false,
    }
}

fn follows_label(placed: Placed, side: Side) -> bool {
    if side == Side::After {
        return placed.file.bytes[..placed.statement.span.end as usize].ends_with(b":");
    }
    if !placed.starts_line() {
        return placed.text_before().trim_ascii_end().ends_with(b":");
    }
    let above = placed.top_line(true).above().find(|line| line.is_code() || line.after_hash().is_some());
    above.is_some_and(|line| line.trimmed().ends_with(b":") && text::find(line.bytes(), b"//").is_none())
}

/// Whether each `#if` that starts or ends in these lines does both. Otherwise the two sides of a statement are in
/// different builds.
fn has_whole_conditionals(file: &File, span: Span) -> bool {
    let mut depth = 0_usize;
    let lines = Line::first_of(file, span).onwards().take_while(|line| line.start < span.end as usize);
    for words in lines.filter_map(Line::after_hash) {
        if words.starts_with(b"if") {
            depth += 1;
        } else if depth == 0 && (words.starts_with(b"endif") || words.starts_with(b"el")) {
            return false;
        } else if words.starts_with(b"endif") {
            depth -= 1;
        }
    }
    depth == 0
}

/// Whether an `#if` beside a loop holds a directive for it, which nothing may part from the loop.
fn has_directive_in_other_build(placed: Placed, side: Side) -> bool {
    if !matches!(
        placed.statement.kind,
        StatementKind::Loop(_) | StatementKind::Offload(_) | StatementKind::Directed { .. }
    ) {
        return false;
    }
    let is_significant = |line: &Line| line.is_code() || line.after_hash().is_some() || line.after_sentinel().is_some();
    let starts_with = |line: &Line, word: &[u8]| line.after_hash().is_some_and(|words| words.starts_with(word));
    if side == Side::After {
        let mut below = Line::last_of(placed.file, placed.statement.span).onwards().skip(1).filter(is_significant);
        return below.next().is_some_and(|line| starts_with(&line, b"if"))
            && below.take_while(|line| !line.is_code()).filter_map(Line::after_sentinel).any(is_end_of_loop_directive);
    }
    let mut above = placed.top_line(false).above().filter(is_significant);
    if !placed.starts_line() || !above.next().is_some_and(|line| starts_with(&line, b"endif")) {
        return false;
    }
    let mut inside = above.take_while(|line| !line.is_code() && !starts_with(line, b"if"));
    inside.any(|line| line.after_sentinel().map_or(line.pragma().is_some(), applies_to_loop))
}

fn is_end_of_loop_directive(words: &[u8]) -> bool {
    text::starts_with_word(words.trim_ascii_start(), "end") && applies_to_loop(words)
}

/// Whether the text after a sentinel is anything but a directive for data.
fn applies_to_loop(words: &[u8]) -> bool {
    let words = String::from_utf8_lossy(words).to_ascii_lowercase();
    !words.split_whitespace().take(3).any(|word| matches!(word, "data" | "update" | "wait" | "barrier"))
}

fn can_repeat_condition(program: &Program, action: &Statement, condition: Span, side: Side) -> bool {
    let file = &program[condition.file];
    let Some(text) = condition_text(file, condition) else { return false };
    let text = text.to_ascii_lowercase();
    let action_text = text::string(file, action.span.start..action.span.end).to_ascii_lowercase();
    let is_name_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let assigned = action_text.split(|letter| !is_name_letter(letter)).next().unwrap_or_default();
    let mut rest = text.as_str();
    while let Some(start) = rest.find(is_name_letter) {
        let length = rest[start..].find(|letter| !is_name_letter(letter)).unwrap_or(rest.len() - start);
        let name = &rest[start..start + length];
        let is_component = rest[..start].trim_end().ends_with('%');
        rest = &rest[start + length..];
        let is_known =
            || PURE_INTRINSICS.contains(&name) || program.variable_named(name, action.scope, condition).is_some();
        let may_be_call = rest.trim_start().starts_with('(') && (is_component || !is_known());
        if may_be_call || (side == Side::After && name == assigned) {
            return false;
        }
    }
    true
}

/// The condition of a one-line `if`. `None` unless all of it stands on the line of the `if`.
pub(super) fn condition_text(file: &File, condition: Span) -> Option<String> {
    let line = Line::first_of(file, condition);
    let before = text::string(file, line.start as u32..condition.start).replace([' ', '\t'], "");
    let is_on_line = before.eq_ignore_ascii_case("if(") && condition.end as usize <= line.end;
    is_on_line.then(|| text::string(file, condition.start..condition.end).trim().to_owned())
}
