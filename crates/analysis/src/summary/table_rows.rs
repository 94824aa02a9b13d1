//! Recognises the rows of a table whose header is missing. Without the header, no reader knows what the columns mean.

/// Judged: a sentence seldom has so many numbers, and a row of a profiler's table seldom has fewer.
const MIN_NUMBERS_IN_ROW: usize = 3;

pub const HEADER_IS_MISSING: &str = " The lines look like rows of a table without its header. Give the whole table.";

/// Whether a line has several cells that are numbers, or is a rule such as `-----`.
pub fn looks_like_table_row(line: &str) -> bool {
    let is_number = |cell: &&str| cell.starts_with(|first: char| first.is_ascii_digit()) && !cell.contains([':', '/']);
    let cells = line.split([' ', '\t', ',', ';', '|', '"']);
    cells.filter(is_number).count() >= MIN_NUMBERS_IN_ROW || line.contains("-----")
}
