//! Cuts a line at a separator, without copying: CSV, tabs and Markdown.
//!
//! Profilers do not escape quotes in names, so a quoted cell ends only at a quote before a separator.

use super::cell::{CellRange, find_either};

pub fn split(text: &str, separator: u8, cells: &mut Vec<CellRange>) {
    cells.clear();
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(&first) = bytes.get(at) {
        // The cell's text is `from..to`, and the separator after it stands at `end`.
        let mut from = at;
        let mut to = at;
        let mut end = at;
        if first == b'"' {
            from += 1;
            (to, end) = closing_quote(bytes, from, separator);
        } else if first != separator {
            if first <= b' ' {
                at += 1;
                continue;
            }
            // Many cells of a trace are one digit, which needs no search.
            let is_one_byte = bytes.get(at + 1) == Some(&separator);
            end = if is_one_byte { at + 1 } else { find_either(bytes, at, separator, separator) };
            to = end;
        }
        let cell = &bytes[from..to];
        let is_padded = cell.first().zip(cell.last()).is_some_and(|(&first, &last)| first.min(last) <= b' ');
        cells.push(if is_padded { trimmed(cell, from) } else { CellRange::new(from, to) });
        at = end + 1;
    }
    // A line that ends with a separator has one more cell, which is empty.
    if at == bytes.len() {
        cells.push(CellRange::default());
    }
}

#[inline(never)]
fn trimmed(cell: &[u8], from: usize) -> CellRange {
    let from = from + cell.len() - cell.trim_ascii_start().len();
    CellRange::new(from, from + cell.trim_ascii().len())
}

/// Where a quoted cell ends, and where the separator after it stands. A cut line ends both.
#[inline]
fn closing_quote(bytes: &[u8], mut at: usize, separator: u8) -> (usize, usize) {
    loop {
        let quote = find_either(bytes, at, b'"', b'"');
        if bytes.get(quote + 1) == Some(&separator) {
            return (quote, quote + 1);
        }
        let Some(after) = bytes.get(quote + 1..) else { return (quote, quote) };
        let next = quote + 1 + after.iter().take_while(|&&byte| byte == b' ').count();
        match bytes.get(next) {
            Some(b'"') if next == quote + 1 => at = next + 1,
            Some(&byte) if byte != separator => at = next,
            _ => return (quote, next),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(text: &str) -> Vec<&str> {
        let mut cells = Vec::new();
        split(text, b',', &mut cells);
        cells.iter().map(|cell| cell.of(text)).collect()
    }

    #[test]
    fn quotes_protect_separators_even_when_a_name_holds_quotes() {
        assert_eq!(cells(r#"1, "f(int, int)" ,,"","#), ["1", "f(int, int)", "", "", ""]);
        assert_eq!(cells(r#""say "hi" twice",2"#), [r#"say "hi" twice"#, "2"]);
        assert_eq!(cells(r#"3,"cut(int, "#), ["3", "cut(int,"]);
    }
}
