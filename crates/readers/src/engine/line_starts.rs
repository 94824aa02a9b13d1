//! Finds a runtime's line where it does not begin at the start of the text.

use crate::{formats::FORMATS, scan::starts_with_any};

/// `uniq -c` sets its count flush right in this many columns.
const UNIQ_COUNT_COLUMNS: usize = 7;

/// The [`starts`](crate::format::LineHints::starts) of all formats.
pub struct LineStarts {
    starts: Vec<&'static str>,
    /// For each value of a byte, whether any of the starts begins with it.
    is_first_byte: [bool; 256],
}

impl LineStarts {
    pub fn of_all_formats() -> Self {
        let starts: Vec<&str> = FORMATS.iter().flat_map(|format| format.line_hints.starts).copied().collect();
        let mut is_first_byte = [false; 256];
        for first_byte in starts.iter().filter_map(|start| start.bytes().next()) {
            is_first_byte[usize::from(first_byte)] = true;
        }
        Self { starts, is_first_byte }
    }

    /// Whether the text is a runtime's line. One that has nothing after its start has lost its last blank.
    pub fn is_runtime_line(&self, text: &str) -> bool {
        self.starts.iter().any(|start| text.starts_with(start) || text == start.trim_ascii_end())
    }

    /// The runtime's line that follows an unknown prefix, or output that lacked its line break.
    pub fn find_embedded<'a>(&self, text: &'a str) -> Option<&'a str> {
        if self.is_counted_by_uniq(text) {
            return None;
        }
        let text = text.trim_ascii_start();
        for (at, byte) in text.bytes().enumerate().skip(1) {
            if self.is_first_byte[usize::from(byte)] && starts_with_any(&text[at..], &self.starts) {
                return Some(&text[at..]);
            }
        }
        None
    }

    /// Whether the text is a runtime's line with the count that `uniq -c` puts before it.
    pub fn is_counted_by_uniq(&self, text: &str) -> bool {
        let from_count = text.trim_ascii_start();
        let after_count = from_count.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let has_count = after_count.len() < from_count.len();
        let is_padded = text.starts_with(' ') && text.len() - after_count.len() >= UNIQ_COUNT_COLUMNS;
        has_count && is_padded && after_count.strip_prefix(' ').is_some_and(|line| starts_with_any(line, &self.starts))
    }
}
