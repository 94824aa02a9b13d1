//! Cuts a line whose cells are parted by blanks alone.
//!
//! Positions are no guide, since pastes come re-spaced. Each cell is known by its column's form: text
//! takes as few words as lets the rest of the row fit.

use super::{Cell, find_either, header::Heading, number::group_separator, schema::Form};
use crate::scan::starts_with_digit;

pub struct Aligned<'a> {
    pub text: &'a str,
    pub headings: &'a [Heading],
    pub cells: &'a mut [Cell],
    /// A single blank before three digits groups a number.
    pub blanks_group: bool,
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// What tools print where there is no value.
pub fn is_absent(cell: &str) -> bool {
    matches!(cell, "" | "-" | "None" | "NA" | "N/A" | "n/a" | "-n/a-" | "--n/a--" | "NaN" | "nan" | "-nan" | "inf")
}

impl Aligned<'_> {
    /// Whether the text from `at` on is the cells from `index` on. Only text and cells that may be blank
    /// leave a choice, so only they recurse.
    pub fn fits(&mut self, mut index: usize, mut at: usize) -> bool {
        loop {
            at = self.skip_blanks(at);
            let Some(Heading { column, .. }) = self.headings.get(index) else { return at == self.text.len() };
            let (group, is_text) = (column.blank_group, matches!(column.form, Form::Text));
            let may_be_blank = group != 0 && (index == 0 || self.headings[index - 1].column.blank_group != group);
            let end = if at < self.text.len() { self.cell_end(column.form, at) } else { None };
            match end {
                Some(end) if !may_be_blank && !is_text => {
                    self.cells[index] = Cell::new(at, end);
                    (index, at) = (index + 1, end);
                    continue;
                }
                Some(end) if is_text && self.takes_text(index, at, end) => return true,
                Some(end) if !is_text && self.ends_at(index, at, end) => return true,
                _ if !may_be_blank => return false,
                _ => {}
            }
            while self.headings.get(index).is_some_and(|heading| heading.column.blank_group == group) {
                self.cells[index] = Cell::default();
                index += 1;
            }
        }
    }

    /// For text, the end of its first word.
    #[inline(always)]
    fn cell_end(&self, form: Form, at: usize) -> Option<usize> {
        match form {
            Form::Whole | Form::Decimal => self.number(at),
            Form::Triple => self.triple(at),
            Form::Word | Form::Text => Some(self.word(at)),
            Form::Scanned(scan) => scan(&self.text[at..]).map(|length| at + length),
        }
    }

    fn ends_at(&mut self, index: usize, at: usize, end: usize) -> bool {
        self.cells[index] = Cell::new(at, end);
        self.fits(index + 1, end)
    }

    #[inline(never)]
    fn takes_text(&mut self, index: usize, at: usize, mut end: usize) -> bool {
        let last = index + 1 == self.headings.len();
        // Text that opens with a number is the sign of a row read out of step.
        let first = &self.text[at..end];
        let is_known = !self.headings[index].column.titles.is_empty();
        if index > 0
            && is_known
            && (first.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',')) || (last && first == "-"))
        {
            return false;
        }
        if last {
            end = self.text.len();
        }
        while !self.ends_at(index, at, end) {
            if end == self.text.len() {
                return false;
            }
            end = self.word(self.skip_blanks(end));
        }
        true
    }

    #[inline(always)]
    fn skip_blanks(&self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        while let Some(eight) = bytes[at..].first_chunk() {
            let spaces = (u64::from_le_bytes(*eight) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8;
            at += spaces;
            if spaces < 8 && eight[spaces] != b'\t' {
                return at;
            } else if spaces < 8 {
                break;
            }
        }
        at + bytes[at..].iter().take_while(|&&byte| is_blank(byte)).count()
    }

    #[inline(always)]
    fn word(&self, at: usize) -> usize {
        find_either(self.text.as_bytes(), at, b' ', b'\t')
    }

    #[inline(always)]
    fn number(&self, at: usize) -> Option<usize> {
        let (bytes, mut end) = (self.text.as_bytes(), self.word(at));
        if !bytes.get(at)?.is_ascii_digit() {
            return (bytes[at..end] == *b"-" || is_absent(&self.text[at..end])).then_some(end);
        }
        let mut group = at;
        while self.blanks_group
            && end - group <= 3
            && bytes.get(end + 1).is_some_and(u8::is_ascii_digit)
            && group_separator(bytes, end).is_some()
            && bytes[group..end].iter().all(u8::is_ascii_digit)
        {
            group = end + 1;
            end = self.word(group);
        }
        Some(end)
    }

    fn triple(&self, at: usize) -> Option<usize> {
        let first = self.word(at);
        if is_absent(&self.text[at..first]) {
            return Some(first);
        }
        (0..3).try_fold(at, |end, _| {
            let at = self.skip_blanks(end);
            starts_with_digit(self.text[at..].trim_start_matches('(')).then(|| self.word(at))
        })
    }
}
