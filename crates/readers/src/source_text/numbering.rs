//! Source text with a number before each line: from `cat -n`, an editor, or a Cray loopmark listing.

use crate::scan::{contains, decimal_u32};

/// In a loopmark listing, marks begin within this many columns of the number. A row that is indented further has none.
const LOOP_MARK_COLUMNS: usize = 5;

#[derive(Clone, Copy)]
pub struct LineNumbering {
    next_number: u32,
    /// In a loopmark listing, the column in which code begins: the least indentation of a row without marks.
    code_column: Option<usize>,
}

/// The number of a line, and all that follows its digits.
fn split_number(line: &str) -> Option<(u32, &str)> {
    let (rest, number) = decimal_u32(line.trim_ascii_start()).ok()?;
    match rest.as_bytes() {
        [] | [b'.'] | [b' ' | b'\t', ..] | [b'.', b' ', ..] => Some((number, rest)),
        _ => None,
    }
}

impl LineNumbering {
    /// The numbering of a text whose first line this is, if the line has a number.
    pub fn starting_at(line: &str) -> Option<Self> {
        let (next_number, _) = split_number(line)?;
        Some(Self { next_number, code_column: None })
    }

    /// The code of this line, if its number is the next in order.
    pub fn code_of_next_line<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        let (number, rest) = split_number(line)?;
        if number != self.next_number {
            return None;
        }
        self.next_number = self.next_number.saturating_add(1);
        if let Some(row) = rest.strip_prefix('.') {
            return Some(self.without_loop_marks(row));
        }
        // An editor or a compiler puts a bar after the number, and `cat -n` one tab.
        Some(rest.strip_prefix(" |").or(rest.get(1..)).unwrap_or(rest))
    }

    /// Takes a row such as `    G g--<   do i = 1, n`.
    fn without_loop_marks<'a>(&mut self, row: &'a str) -> &'a str {
        let indentation = row.len() - row.trim_ascii_start().len();
        if indentation > LOOP_MARK_COLUMNS && self.code_column.is_none_or(|column| indentation < column) {
            self.code_column = Some(indentation);
        }
        let code_column = self.code_column.or_else(|| end_of_loop_bracket(row)).unwrap_or(0);
        row.get(code_column..).unwrap_or_default()
    }
}

/// The column after the `--<` or `-->` with which a loop opens or closes.
fn end_of_loop_bracket(row: &str) -> Option<usize> {
    let tip = row.find(['<', '>'])?;
    if contains(&row[..tip], "--") { Some(tip + 1) } else { None }
}
