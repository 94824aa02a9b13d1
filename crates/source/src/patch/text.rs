//! The lines of a file, found from an offset without reading the rest of the file.

use std::ops::Range;

use crate::program::{File, Span, Syntax};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Copy)]
pub(crate) struct Line<'f> {
    file: &'f File,
    pub start: usize,
    /// Before `\r\n`.
    pub end: usize,
    /// After `\r\n`, or the end of the file.
    pub next_start: usize,
}

impl<'f> Line<'f> {
    pub fn at(file: &'f File, offset: usize) -> Self {
        let bytes = &file.bytes;
        let first = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let offset = offset.clamp(first, bytes.len());
        let start = bytes[..offset].iter().rposition(|byte| *byte == b'\n').map_or(first, |newline| newline + 1);
        let newline = bytes[offset..].iter().position(|byte| *byte == b'\n').map(|length| offset + length);
        let end = newline.unwrap_or(bytes.len());
        let end = if bytes[start..end].ends_with(b"\r") { end - 1 } else { end };
        Line { file, start, end, next_start: newline.map_or(bytes.len(), |newline| newline + 1) }
    }

    pub fn first_of(file: &'f File, span: Span) -> Self {
        Self::at(file, span.start as usize)
    }

    pub fn last_of(file: &'f File, span: Span) -> Self {
        Self::at(file, span.end.saturating_sub(1).max(span.start) as usize)
    }

    pub fn previous(self) -> Option<Self> {
        self.file.bytes[..self.start].ends_with(b"\n").then(|| Self::at(self.file, self.start - 1))
    }

    pub fn next(self) -> Option<Self> {
        (self.next_start < self.file.bytes.len()).then(|| Self::at(self.file, self.next_start))
    }

    /// The lines above this one, the nearest first.
    pub fn above(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.previous(), |line| line.previous())
    }

    /// This line and those below it.
    pub fn onwards(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |line| line.next())
    }

    pub fn bytes(self) -> &'f [u8] {
        &self.file.bytes[self.start..self.end]
    }

    pub fn trimmed(self) -> &'f [u8] {
        self.bytes().trim_ascii()
    }

    pub fn indentation(self) -> &'f str {
        let length = self.bytes().iter().take_while(|byte| is_blank(**byte)).count();
        str::from_utf8(&self.bytes()[..length]).unwrap_or_default()
    }

    pub fn has_line_end(self) -> bool {
        self.file.bytes[self.end..self.next_start].ends_with(b"\n")
    }

    /// Whether a backslash joins this line of C to the one above.
    pub fn is_spliced(self) -> bool {
        !self.file.syntax.is_fortran() && self.previous().is_some_and(|line| line.trimmed().ends_with(b"\\"))
    }

    /// What follows the `#` of a line for the preprocessor.
    pub fn after_hash(self) -> Option<&'f [u8]> {
        Some(self.trimmed().strip_prefix(b"#")?.trim_ascii_start())
    }

    /// What follows `#pragma`.
    pub fn pragma(self) -> Option<&'f [u8]> {
        Some(self.after_hash()?.strip_prefix(b"pragma")?.trim_ascii_start())
    }

    /// What follows the mark of a Fortran comment or directive that fills the line.
    pub fn after_comment_mark(self) -> Option<&'f [u8]> {
        let is_fixed = self.file.syntax == Syntax::FixedFortran;
        if is_fixed && matches!(self.bytes().first(), Some(b'c' | b'C' | b'*')) {
            return Some(&self.bytes()[1..]);
        }
        // In column 6 of fixed form, any character marks a continuation.
        let is_continuation = is_fixed && self.indentation() == "     ";
        self.trimmed().strip_prefix(b"!").filter(|_| self.file.syntax.is_fortran() && !is_continuation)
    }

    /// What follows `omp` or `acc` on a line of a directive.
    pub fn after_sentinel(self) -> Option<&'f [u8]> {
        let text = self.pragma().or_else(|| self.after_comment_mark()?.strip_prefix(b"$"))?;
        (starts_with_word(text, "omp") || starts_with_word(text, "acc")).then(|| &text[3..])
    }

    /// Whether it is none of: blank, a comment, a directive, a line for the preprocessor.
    pub fn is_code(self) -> bool {
        let text = self.trimmed();
        if text.is_empty() || text.starts_with(b"#") {
            return false;
        }
        if self.file.syntax.is_fortran() {
            return self.after_comment_mark().is_none();
        }
        let is_comment = [&b"//"[..], b"/*", b"* ", b"*/"].iter().any(|mark| text.starts_with(mark)) || text == b"*";
        !is_comment && !self.is_spliced()
    }
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Whether the text starts with these letters, in any case.
pub(crate) fn starts_with_word(text: &[u8], word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

pub(crate) fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    text.windows(needle.len()).position(|window| window == needle)
}

pub(crate) fn find_last(text: &[u8], needle: &[u8]) -> Option<usize> {
    text.windows(needle.len()).rposition(|window| window == needle)
}

pub(crate) fn string(file: &File, bytes: Range<u32>) -> String {
    String::from_utf8_lossy(file.bytes.get(bytes.start as usize..bytes.end as usize).unwrap_or_default()).into_owned()
}

/// Whether the rest of a line of C holds only comments that end on it.
pub(crate) fn is_only_comments(mut text: &[u8]) -> bool {
    loop {
        text = text.trim_ascii();
        if text.is_empty() || text.starts_with(b"//") {
            return !text.ends_with(b"\\");
        }
        let Some(inside) = text.strip_prefix(b"/*") else { return false };
        let Some(length) = find(inside, b"*/") else { return false };
        text = &inside[length + 2..];
    }
}
