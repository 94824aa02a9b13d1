//! Sorts the lines of a preprocessed file into code, directives and the edges of `#if`s, and drops the comments.

use std::{ops::Range, rc::Rc};

use crate::{
    directive,
    preprocess::{Undecided, Unit},
    program::{File, Span, Syntax},
};

/// The column of fixed form that marks a continuation line, counted from 0.
const CONTINUATION_COLUMN: usize = 5;
/// The columns in which punched cards were numbered.
const SEQUENCE_FIELD: Range<usize> = 72..80;

pub enum Physical {
    Code(Code),
    Directive(Range<usize>),
    /// A comment that may be meant as a directive.
    Misspelt(Range<usize>),
    /// A place that the preprocessor could not read.
    Gap(String, Span),
    If(Condition),
    Else,
    EndIf,
}

#[derive(Clone, Debug)]
pub struct Condition {
    /// Two `#if`s with the same key take the same side in any build.
    pub key: Rc<str>,
    pub span: Span,
    /// Whether the span is made of whole lines.
    pub has_own_lines: bool,
}

pub struct Code {
    /// Empty in free form, where the label is part of the text.
    pub label: Range<usize>,
    pub text: Range<usize>,
    /// In fixed form, whether it continues the line before.
    pub continues: bool,
    /// In fixed form, whether the next line continues it.
    pub is_continued: bool,
    /// Whether it is a comment to some builds, as a line that starts with `!$` is.
    pub is_conditional: bool,
}

pub fn physical_lines(unit: &Unit, files: &[File]) -> Vec<Physical> {
    let text = unit.text.as_bytes();
    let is_fixed = unit.syntax == Syntax::FixedFortran;
    let mut edges = Edges { waiting: &unit.undecided, open: Vec::new(), files };
    let (mut lines, mut gaps, mut start) = (Vec::new(), unit.gaps.iter().peekable(), 0);
    while start < text.len() {
        edges.add_up_to(start, &mut lines);
        let mut end = text[start..].iter().position(|&byte| byte == b'\n').map_or(text.len(), |length| start + length);
        let directive = directive::fortran_directive_at(text, start, unit.syntax);
        end = directive.as_ref().map_or(end, |range| range.end.max(end));
        while let Some(gap) = gaps.next_if(|gap| gap.position <= end) {
            lines.push(Physical::Gap(gap.what.clone(), gap.span));
        }
        if let Some(range) = directive {
            if edges.next_position() <= end {
                lines.push(Physical::Gap("a directive with an `#if` inside it".to_owned(), unit.span(range)));
            } else {
                lines.push(Physical::Directive(range));
            }
        } else if directive::looks_misspelt(&text[start..end], unit.syntax) {
            lines.push(Physical::Misspelt(start + count_blanks(&text[start..end])..end));
        } else {
            let code_end = if is_fixed && is_numbered(&text[start..end]) { start + SEQUENCE_FIELD.start } else { end };
            let code = if is_fixed { fixed_code(text, start..code_end) } else { free_code(text, start..end) };
            add_code(code, unit.span(start..end), &mut lines);
        }
        start = end + 1;
    }
    edges.add_up_to(usize::MAX, &mut lines);
    if is_fixed {
        mark_continued_lines(&mut lines);
    }
    lines
}

/// Neighbouring conditional lines are put inside one made-up `#if`.
fn add_code(code: Option<Code>, span: Span, lines: &mut Vec<Physical>) {
    let Some(code) = code else { return };
    if !code.is_conditional {
        return lines.push(Physical::Code(code));
    }
    if let [.., Physical::Code(Code { is_conditional: true, .. }), Physical::Else, Physical::EndIf] = lines.as_slice() {
        lines.truncate(lines.len() - 2);
    } else {
        lines.push(Physical::If(Condition { key: "!$".into(), span, has_own_lines: true }));
    }
    lines.extend([Physical::Code(code), Physical::Else, Physical::EndIf]);
}

fn count_blanks(text: &[u8]) -> usize {
    text.len() - text.trim_ascii_start().len()
}

fn is_comment(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [] | [b'!', ..])
}

fn free_code(text: &[u8], line: Range<usize>) -> Option<Code> {
    let mut start = line.start + count_blanks(&text[line.clone()]);
    let is_conditional = matches!(text[start..line.end], [b'!', b'$', b' ' | b'\t' | b'&', ..]);
    if is_conditional {
        start += 2;
    }
    if is_comment(&text[start..line.end]) {
        return None;
    }
    Some(Code { label: 0..0, text: start..line.end, continues: false, is_continued: false, is_conditional })
}

fn fixed_code(text: &[u8], line: Range<usize>) -> Option<Code> {
    let bytes = &text[line.clone()];
    let is_label = |field: &[u8]| field.iter().all(|byte| byte.is_ascii_digit() || byte.is_ascii_whitespace());
    let tab = bytes.iter().take(CONTINUATION_COLUMN + 1).position(|&byte| byte == b'\t');
    let label_end = tab.unwrap_or(CONTINUATION_COLUMN).min(bytes.len());
    let label_start = match bytes[..label_end] {
        [b'!' | b'*' | b'c' | b'C', b'$', ..] if is_label(&bytes[2..label_end]) => 2,
        // A line for debugging builds.
        [b'd' | b'D', ..] if is_label(&bytes[1..label_end]) => 1,
        [b'!' | b'*' | b'c' | b'C', ..] => return None,
        _ => 0,
    };
    if bytes[..label_end].trim_ascii_start().starts_with(b"!") && label_start == 0 {
        return None;
    }
    let (continues, text_start) = match tab {
        Some(tab) if matches!(bytes.get(tab + 1), Some(b'1'..=b'9')) => (true, tab + 2),
        Some(tab) => (false, tab + 1),
        // No compiler takes this, unless the file is in free form after all.
        None if !is_label(&bytes[label_start..label_end]) => (false, label_end),
        None => (!matches!(bytes.get(CONTINUATION_COLUMN), None | Some(b' ' | b'0')), CONTINUATION_COLUMN + 1),
    };
    let text_start = text_start.min(bytes.len());
    if !continues && is_comment(&bytes[text_start..]) && is_comment(&bytes[label_start..label_end]) {
        return None;
    }
    let label = if continues { 0..0 } else { line.start + label_start..line.start + label_end };
    let text = line.start + text_start..line.end;
    Some(Code { label, text, continues, is_continued: false, is_conditional: label_start > 0 })
}

/// Compilers ignore the columns after 72 unless a flag says otherwise. They are ignored here if they look like
/// numbering.
fn is_numbered(line: &[u8]) -> bool {
    let Some((code, field)) = line.trim_ascii_end().split_at_checked(SEQUENCE_FIELD.start) else { return false };
    let is_word = field.iter().all(|&byte| byte.is_ascii_alphanumeric() || b" .-".contains(&byte));
    let fills_field = field.len() == SEQUENCE_FIELD.len() && field.iter().rev().take(3).all(u8::is_ascii_digit);
    let stands_apart = field.len() <= SEQUENCE_FIELD.len() && code.ends_with(b"    ");
    let may_be_operand = code.trim_ascii_end().last().is_some_and(|byte| b"=+-*/,(".contains(byte));
    let is_jump = field.trim_ascii_start().to_ascii_lowercase().starts_with(b"go");
    is_word
        && !is_jump
        && field.last().is_some_and(u8::is_ascii_digit)
        && (fills_field || (stands_apart && !may_be_operand))
}

fn mark_continued_lines(lines: &mut [Physical]) {
    let mut next_continues = false;
    // For each open `#if`: whether the line after it continues, and whether the first line of any side does.
    let mut open = Vec::new();
    for line in lines.iter_mut().rev() {
        match line {
            Physical::Code(code) => code.is_continued = std::mem::replace(&mut next_continues, code.continues),
            Physical::EndIf => open.push((next_continues, false)),
            Physical::Else => {
                let Some((after, any_side)) = open.last_mut() else { continue };
                *any_side |= std::mem::replace(&mut next_continues, *after);
            }
            Physical::If(_) => next_continues |= open.pop().is_some_and(|(_, any_side)| any_side),
            _ => {}
        }
    }
}

/// Walks through the `#if`s that the build decides.
struct Edges<'u> {
    waiting: &'u [Undecided],
    /// The sides of each open `#if`, from the present one on.
    open: Vec<&'u [Range<usize>]>,
    files: &'u [File],
}

impl Edges<'_> {
    fn next_close(&self) -> Option<usize> {
        Some(self.open.last()?.first()?.end)
    }

    fn next_open(&self) -> Option<usize> {
        Some(self.waiting.first()?.sides.first()?.start)
    }

    fn next_position(&self) -> usize {
        self.next_close().into_iter().chain(self.next_open()).min().unwrap_or(usize::MAX)
    }

    fn add_up_to(&mut self, position: usize, lines: &mut Vec<Physical>) {
        while self.next_position() <= position && self.next_position() != usize::MAX {
            if self.next_close() != Some(self.next_position()) {
                lines.push(Physical::If(self.condition(&self.waiting[0])));
                self.open.push(&self.waiting[0].sides);
                self.waiting = &self.waiting[1..];
            } else if let Some([_, rest @ ..]) = self.open.pop()
                && !rest.is_empty()
            {
                lines.push(Physical::Else);
                self.open.push(rest);
            } else {
                lines.push(Physical::EndIf);
            }
        }
    }

    fn condition(&self, undecided: &Undecided) -> Condition {
        let span = undecided.span;
        let bytes = &self.files[span.file.0 as usize].bytes[span.start as usize..span.end as usize];
        let has_own_lines = bytes.starts_with(b"#");
        let squeezed = |line: &[u8]| String::from_utf8_lossy(line).split_whitespace().collect::<String>();
        let mut lines = bytes.split(|&byte| byte == b'\n').filter(|line| line.trim_ascii_start().starts_with(b"#"));
        let first = lines.next().map(squeezed).unwrap_or_default();
        if !has_own_lines || first.ends_with('\\') || lines.any(|line| squeezed(line).starts_with("#elif")) {
            return Condition { key: format!("{span:?}").into(), span, has_own_lines };
        }
        let defined = first.strip_prefix("#ifdefined").map(|name| name.trim_matches(['(', ')']));
        let key = defined.map_or(first.clone(), |name| format!("#ifdef{name}"));
        Condition { key: key.into(), span, has_own_lines }
    }
}
