//! Cuts only the cells with which a trace's row begins, and which differ in every row.
//!
//! This is the table's part of the shortcut in `profiler/recurring.rs`.

use super::{
    cell::{CellRange, find_either},
    header::TableHeading,
    reader::TableReader,
    row::TableRow,
    schema::Field,
};

/// Judged: so many rows are read whole before any is read in part. They settle the units and the decimal mark.
const ROWS_READ_WHOLE: u64 = 64;

/// How many columns at the start hold times and serial numbers. It is zero unless both times are among them.
pub(super) fn count_leading_time_columns(headings: &[TableHeading]) -> usize {
    let fields = headings.iter().map(|heading| heading.column.field);
    let leading: Vec<Field> =
        fields.take_while(|field| matches!(field, Field::Start | Field::Seconds | Field::Id)).collect();
    if leading.contains(&Field::Start) && leading.contains(&Field::Seconds) { leading.len() } else { 0 }
}

impl TableReader {
    /// The line as a row of which only the times may be asked, if it could be one. The table does not count it.
    #[inline]
    pub fn times_only<'a>(&'a mut self, line: &'a str) -> Option<TableRow<'a>> {
        if self.leading_time_columns == 0 || self.row_count() < ROWS_READ_WHOLE || self.other_lines > 0 {
            return None;
        }
        let bytes = line.as_bytes();
        let separator = self.separator.unwrap_or(b' ');
        let mut at = 0;
        for cell in self.cells.get_mut(..self.leading_time_columns)? {
            at += bytes.get(at..)?.iter().take_while(|&&byte| byte == b' ').count();
            if !bytes.get(at)?.is_ascii_digit() {
                return None;
            }
            let end = find_either(bytes, at, separator, separator);
            *cell = CellRange::new(at, end);
            at = end + 1;
        }
        Some(TableRow { table: self, line })
    }
}

impl<'a> TableRow<'a> {
    /// The rest of the line. A last column that is not read is left out if it is a number, since that may be a serial.
    #[inline]
    pub fn after_times(&self) -> Option<&'a str> {
        let table = self.table;
        let last_time = table.cells.get(table.leading_time_columns.checked_sub(1)?)?;
        let rest = self.line.get(last_time.to as usize..)?;
        if let Some(separator) = table.separator
            && table.headings.last().is_some_and(|last| last.column.field == Field::Unused)
        {
            let without_digits = rest.trim_end_matches(|letter: char| letter.is_ascii_digit());
            return Some(without_digits.strip_suffix(char::from(separator)).unwrap_or(rest));
        }
        Some(rest)
    }
}
