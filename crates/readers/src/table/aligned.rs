//! Cuts a line whose cells are parted by blanks alone.
//!
//! Positions are no guide, since pastes come re-spaced. So the line is matched against its columns from left to right,
//! and each cell is known by its column's [`Form`]. Two kinds of column leave a choice, and there the match backtracks.
//! A column of text takes as few words as let the rest of the row fit. A group of columns that may be blank is tried
//! filled first, and then blank.

use super::{
    cell::{CellRange, find_either, is_absent},
    header::TableHeading,
    number::{DIGITS_IN_GROUP, group_separator_length},
    schema::Form,
};
use crate::scan::starts_with_digit;

pub struct AlignedLine<'a> {
    pub text: &'a str,
    pub headings: &'a [TableHeading],
    pub cells: &'a mut [CellRange],
    /// A single blank before three digits continues a number.
    pub blanks_group_digits: bool,
}

impl AlignedLine<'_> {
    /// Whether the text from `at` on is the cells from `index` on. If so, `cells` holds them.
    pub fn fits(&mut self, mut index: usize, mut at: usize) -> bool {
        loop {
            at = self.skip_blanks(at);
            let Some(TableHeading { column, .. }) = self.headings.get(index) else { return at == self.text.len() };
            let group = column.blank_group;
            let is_text = matches!(column.form, Form::Text);
            // Only the first column of a group decides whether the group is blank.
            let may_be_blank = group != 0 && (index == 0 || self.headings[index - 1].column.blank_group != group);
            let end = if at < self.text.len() { self.cell_end(column.form, at) } else { None };
            match end {
                Some(end) if !may_be_blank && !is_text => {
                    self.cells[index] = CellRange::new(at, end);
                    index += 1;
                    at = end;
                    continue;
                }
                Some(end) if is_text && self.fits_with_text(index, at, end) => return true,
                Some(end) if !is_text && self.fits_with_cell(index, at, end) => return true,
                _ if !may_be_blank => return false,
                _ => {}
            }
            while self.headings.get(index).is_some_and(|heading| heading.column.blank_group == group) {
                self.cells[index] = CellRange::default();
                index += 1;
            }
        }
    }

    /// Where a cell of this form ends. For text, that is the end of its first word.
    #[inline(always)]
    fn cell_end(&self, form: Form, at: usize) -> Option<usize> {
        match form {
            Form::Whole | Form::Decimal => self.number_end(at),
            Form::Triple => self.triple_end(at),
            Form::Word | Form::Text => Some(self.word_end(at)),
            Form::Scanned(scan) => scan(&self.text[at..]).map(|length| at + length),
        }
    }

    fn fits_with_cell(&mut self, index: usize, at: usize, end: usize) -> bool {
        self.cells[index] = CellRange::new(at, end);
        self.fits(index + 1, end)
    }

    /// Extends the text word by word, until the rest of the row fits.
    #[inline(never)]
    fn fits_with_text(&mut self, index: usize, at: usize, mut end: usize) -> bool {
        let is_last_column = index + 1 == self.headings.len();
        let first_word = &self.text[at..end];
        // Text that opens with a number is the sign of a row that is read out of step.
        if index > 0
            && self.headings[index].column.is_known()
            && (first_word.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','))
                || (is_last_column && first_word == "-"))
        {
            return false;
        }
        if is_last_column {
            end = self.text.len();
        }
        while !self.fits_with_cell(index, at, end) {
            if end == self.text.len() {
                return false;
            }
            end = self.word_end(self.skip_blanks(end));
        }
        true
    }

    /// Most of an aligned row is spaces, so they are skipped eight at a time, until a tab comes.
    #[inline(always)]
    fn skip_blanks(&self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        while let Some(eight) = bytes[at..].first_chunk() {
            let spaces = (u64::from_le_bytes(*eight) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8;
            at += spaces;
            match eight.get(spaces) {
                Some(b'\t') => break,
                Some(_) => return at,
                None => {}
            }
        }
        at + bytes[at..].iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count()
    }

    #[inline(always)]
    fn word_end(&self, at: usize) -> usize {
        find_either(self.text.as_bytes(), at, b' ', b'\t')
    }

    #[inline(always)]
    fn number_end(&self, at: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let mut end = self.word_end(at);
        if !bytes.get(at)?.is_ascii_digit() {
            // A dash is by far the commonest, so it is tested first.
            let has_no_value = bytes[at..end] == *b"-" || is_absent(&self.text[at..end]);
            return has_no_value.then_some(end);
        }
        let mut group_start = at;
        while self.blanks_group_digits
            && end - group_start <= DIGITS_IN_GROUP
            && bytes.get(end + 1).is_some_and(u8::is_ascii_digit)
            && group_separator_length(bytes, end).is_some()
            && bytes[group_start..end].iter().all(u8::is_ascii_digit)
        {
            group_start = end + 1;
            end = self.word_end(group_start);
        }
        Some(end)
    }

    fn triple_end(&self, at: usize) -> Option<usize> {
        let first_word_end = self.word_end(at);
        if is_absent(&self.text[at..first_word_end]) {
            return Some(first_word_end);
        }
        let mut end = at;
        for _ in ["x", "y", "z"] {
            let start = self.skip_blanks(end);
            if !starts_with_digit(self.text[start..].trim_start_matches('(')) {
                return None;
            }
            end = self.word_end(start);
        }
        Some(end)
    }
}
