//! Finds the lines of a directive, and joins them to one text that remembers where each byte came from.

use std::ops::Range;

use offlens_model::ProgrammingModel;

use super::is_name_byte;
use crate::program::{Span, Syntax};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// The length of `!$omp`. In fixed form the next column marks a continuation.
const SENTINEL_LENGTH: usize = 5;

/// What follows `omp` or `acc`, without comments and continuation marks.
pub(super) struct Joined {
    pub model: ProgrammingModel,
    pub text: Vec<u8>,
    /// The offset in the file and the line of each byte of `text`. `None` for text that is not in the file.
    origins: Option<Vec<(u32, u32)>>,
    /// Starts at `#` or the sentinel.
    whole: Span,
}

impl Joined {
    pub fn is_editable(&self) -> bool {
        self.origins.is_some()
    }

    /// Where a part of the text, which is not empty, stands in the file.
    pub fn span_of(&self, part: Range<usize>) -> Span {
        let Some(origins) = &self.origins else { return self.whole };
        let (start, line) = origins[part.start];
        Span { file: self.whole.file, start, end: origins[part.end - 1].0 + 1, line }
    }

    pub fn span(&self) -> Span {
        let length = self.text.trim_ascii_end().len();
        if length == 0 {
            return self.whole;
        }
        Span { end: self.span_of(0..length).end, ..self.whole }
    }
}

/// Bytes with their offsets in the file and their lines.
#[derive(Default)]
struct Located {
    text: Vec<u8>,
    origins: Vec<(u32, u32)>,
}

impl Located {
    fn push(&mut self, byte: u8, origin: (u32, u32)) {
        self.text.push(byte);
        self.origins.push(origin);
    }

    fn extend(&mut self, bytes: &[u8], part: Range<usize>, line: u32) {
        for offset in part {
            self.push(bytes[offset], (offset as u32, line));
        }
    }
}

pub(super) fn join(bytes: &[u8], span: Span, syntax: Syntax, columns: usize) -> Option<Joined> {
    let bytes = bytes.get(..span.end as usize)?;
    let start = after_byte_order_mark(bytes, span.start as usize);
    let start = start + blanks(bytes.get(start..)?);
    let whole = Span { start: start as u32, ..span };
    if syntax.is_fortran() {
        let model = sentinel(&bytes[start..], syntax)?;
        let located = join_fortran(bytes, whole, syntax, columns);
        return Some(Joined { model, text: located.text, origins: Some(located.origins), whole });
    }
    let mut located = without_c_comments(&spliced(bytes, whole));
    let after_pragma = located.text.strip_prefix(b"#")?.trim_ascii_start().strip_prefix(b"pragma")?;
    if !after_pragma.first()?.is_ascii_whitespace() {
        return None;
    }
    let (model, rest) = model_word(after_pragma)?;
    let skipped = located.text.len() - rest.len();
    let (text, origins) = (located.text.split_off(skipped), located.origins.split_off(skipped));
    Some(Joined { model, text, origins: Some(origins), whole })
}

pub(super) fn from_text(text: &[u8], span: Span) -> Option<Joined> {
    let (model, rest) = model_word(text)?;
    Some(Joined { model, text: rest.to_vec(), origins: None, whole: span })
}

/// Takes `omp` or `acc` from the start. The `x` of `ompx` stays, so that a vendor's own directive is unreadable.
fn model_word(text: &[u8]) -> Option<(ProgrammingModel, &[u8])> {
    let text = text.trim_ascii_start();
    let length = text.iter().take_while(|byte| is_name_byte(**byte)).count();
    match &text[..length] {
        b"omp" | b"ompx" => Some((ProgrammingModel::OpenMp, &text[3..])),
        b"acc" => Some((ProgrammingModel::OpenAcc, &text[3..])),
        _ => None,
    }
}

/// Removes each backslash that ends a line, with that line's end.
fn spliced(bytes: &[u8], span: Span) -> Located {
    let mut located = Located::default();
    let (mut offset, mut line) = (span.start as usize, span.line);
    while offset < bytes.len() {
        if bytes[offset] == b'\\' {
            let gap = bytes[offset + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
            if bytes.get(offset + 1 + gap) == Some(&b'\n') {
                offset += gap + 2;
                line += 1;
                continue;
            }
        }
        located.push(bytes[offset], (offset as u32, line));
        line += u32::from(bytes[offset] == b'\n');
        offset += 1;
    }
    located
}

fn without_c_comments(source: &Located) -> Located {
    let mut located = Located::default();
    let mut index = 0;
    while index < source.text.len() {
        let rest = &source.text[index..];
        if rest.starts_with(b"//") || rest[0] == b'\n' {
            break;
        }
        if rest.starts_with(b"/*") {
            located.push(b' ', source.origins[index]);
            index += rest[2..].windows(2).position(|pair| pair == b"*/").map_or(rest.len(), |inside| inside + 4);
            continue;
        }
        let length = if rest[0] == b'"' { string_length(rest) } else { 1 };
        for kept in index..index + length {
            located.push(source.text[kept], source.origins[kept]);
        }
        index += length;
    }
    located
}

/// The length of the string that `text` starts with, or 1 if the quote is never closed.
pub(super) fn string_length(text: &[u8]) -> usize {
    text[1..].iter().position(|byte| *byte == text[0]).map_or(1, |inside| inside + 2)
}

/// The bytes of the directive that starts on the line at `line_start`: from its sentinel to the end of its last continuation
/// line. Comments and blank lines may stand between its lines.
pub fn fortran_directive_at(bytes: &[u8], line_start: usize, syntax: Syntax) -> Option<Range<usize>> {
    let mut last = line_at(bytes, after_byte_order_mark(bytes, line_start));
    let model = line_sentinel(&bytes[last.clone()], syntax)?;
    let start = last.start + blanks(&bytes[last.clone()]);
    let mut next = last.clone();
    while syntax == Syntax::FixedFortran || ends_with_ampersand(&bytes[last.clone()]) {
        let Some(line) = line_after(bytes, &next) else { break };
        next = line;
        let text = &bytes[next.clone()];
        match line_sentinel(text, syntax) {
            Some(other) if other == model && (syntax == Syntax::FreeFortran || is_fixed_continuation(text)) => {
                last = next.clone();
            }
            None if is_comment_or_blank(text, syntax) => {}
            _ => break,
        }
    }
    Some(start..last.end)
}

fn join_fortran(bytes: &[u8], whole: Span, syntax: Syntax, columns: usize) -> Located {
    let mut located = Located::default();
    let mut next = Some(line_at(bytes, whole.start as usize));
    let mut number = whole.line;
    while let Some(line) = next {
        let text = &bytes[line.start..line.end.min(line.start.saturating_add(columns))];
        if line_sentinel(text, syntax).is_some() {
            let is_first = number == whole.line;
            let mut start = line.start + blanks(text) + SENTINEL_LENGTH;
            let end = start + code_length(&bytes[start..line.start + text.len()]);
            if syntax == Syntax::FixedFortran {
                // The mark of a continuation that follows no directive stays, and makes the line unreadable.
                if is_first && is_fixed_continuation(text) {
                    located.push(b'&', (start as u32, number));
                }
                start = (start + 1).min(line.start + text.len());
                located.extend(bytes, start..start + code_length(&bytes[start..line.start + text.len()]), number);
            } else {
                if !is_first {
                    remove_last_ampersand(&mut located);
                    let gap = blanks(&bytes[start..end]);
                    if bytes[start + gap..end].starts_with(b"&") {
                        start += gap + 1;
                    }
                }
                located.extend(bytes, start..end, number);
            }
        }
        next = line_after(bytes, &line);
        number += 1;
    }
    located
}

fn remove_last_ampersand(located: &mut Located) {
    if let Some(before) = located.text.trim_ascii_end().strip_suffix(b"&") {
        let length = before.len();
        located.text.truncate(length);
        located.origins.truncate(length);
    }
}

/// The length of Fortran text before its comment.
pub(super) fn code_length(text: &[u8]) -> usize {
    let mut index = 0;
    while index < text.len() && text[index] != b'!' {
        index += if matches!(text[index], b'"' | b'\'') { string_length(&text[index..]) } else { 1 };
    }
    index
}

fn ends_with_ampersand(line: &[u8]) -> bool {
    let rest = &line[blanks(line) + SENTINEL_LENGTH..];
    rest[..code_length(rest)].trim_ascii_end().ends_with(b"&")
}

fn is_fixed_continuation(line: &[u8]) -> bool {
    !matches!(line.get(SENTINEL_LENGTH), None | Some(b' ' | b'\t' | b'0'))
}

fn is_comment_or_blank(line: &[u8], syntax: Syntax) -> bool {
    let is_fixed_comment = syntax == Syntax::FixedFortran && matches!(line.first(), Some(b'c' | b'C' | b'*'));
    let text = line.trim_ascii_start();
    // `!$ x = 1` is a statement when OpenMP is on.
    let is_conditional = text.get(1..3) == Some(b"$ ");
    (is_fixed_comment || text.is_empty() || text[0] == b'!') && !is_conditional
}

fn line_sentinel(line: &[u8], syntax: Syntax) -> Option<ProgrammingModel> {
    let indentation = if syntax == Syntax::FreeFortran { blanks(line) } else { 0 };
    sentinel(&line[indentation..], syntax)
}

fn sentinel(text: &[u8], syntax: Syntax) -> Option<ProgrammingModel> {
    let [mark, b'$', first, second, third, rest @ ..] = text else { return None };
    let model = match &[*first, *second, *third].map(|letter| letter.to_ascii_lowercase()) {
        b"omp" => ProgrammingModel::OpenMp,
        b"acc" => ProgrammingModel::OpenAcc,
        _ => return None,
    };
    if syntax == Syntax::FixedFortran {
        return matches!(mark, b'!' | b'c' | b'C' | b'*').then_some(model);
    }
    let is_whole_word = matches!(rest, [] | [b' ' | b'\t' | b'\r' | b'\n' | b'&', ..] | [b'x' | b'X', b' ', ..]);
    (*mark == b'!' && is_whole_word).then_some(model)
}

fn after_byte_order_mark(bytes: &[u8], offset: usize) -> usize {
    if offset == 0 && bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { offset }
}

pub(super) fn blanks(text: &[u8]) -> usize {
    text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// From `start` to the end of that line, without `\r\n`.
fn line_at(bytes: &[u8], start: usize) -> Range<usize> {
    let start = start.min(bytes.len());
    let length = bytes[start..].iter().position(|byte| *byte == b'\n').unwrap_or(bytes.len() - start);
    let line = &bytes[start..start + length];
    start..start + line.strip_suffix(b"\r").unwrap_or(line).len()
}

fn line_after(bytes: &[u8], line: &Range<usize>) -> Option<Range<usize>> {
    let line_end = line.end + bytes[line.end..].iter().position(|byte| *byte == b'\n')?;
    Some(line_at(bytes, line_end + 1))
}
