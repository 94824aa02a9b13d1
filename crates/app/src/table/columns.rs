//! The widths of a table's columns. They are taken from all rows, so that they stay put while the rows scroll.

use offlens_model::{Cell, Column, Table, Unit};

/// The widths of one character in the fonts of `views.css`. All lengths here are in pixels.
const CELL_CHARACTER_WIDTH: f64 = 7.3;
const HEADING_CHARACTER_WIDTH: f64 = 7.0;
/// On both sides of a cell together.
const CELL_PADDING: f64 = 20.0;
pub const FULL_BAR_WIDTH: f64 = 44.0;
const BAR_MARGIN: f64 = 6.0;

/// Judged: the first column names the row, and 56 characters tell most kernels apart.
const MOST_CHARACTERS_OF_FIRST_COLUMN: usize = 56;
/// Judged: the last column may hold a short sentence, and pushes no other column out of sight.
const MOST_CHARACTERS_OF_LAST_COLUMN: usize = 72;
/// Judged: this holds a file name with its line.
const MOST_CHARACTERS_OF_INNER_COLUMN: usize = 48;
/// Judged: with more columns than this, a table only fits a laptop's screen if its inner texts are cut to half.
const MOST_COLUMNS_OF_ROOMY_TABLE: usize = 8;
/// The length of "100.0%" or "12.34x".
const CHARACTERS_OF_RATIO: usize = 6;

#[derive(PartialEq)]
pub struct ColumnLayout {
    pub width: f64,
    /// The value that fills a bar.
    largest_value: f64,
}

impl ColumnLayout {
    pub fn bar_width(&self, value: f64) -> f64 {
        if self.largest_value > 0.0 { value.abs() / self.largest_value * FULL_BAR_WIDTH } else { 0.0 }
    }
}

pub fn lay_out_columns(table: &Table) -> Vec<ColumnLayout> {
    (0..table.columns.len()).map(|index| lay_out_column(table, index)).collect()
}

fn lay_out_column(table: &Table, index: usize) -> ColumnLayout {
    let column = &table.columns[index];
    let mut longest_text = 0;
    let mut largest_value = 0.0f64;
    for row in &table.rows {
        match row.cells.get(index) {
            Some(Cell::Text(text)) => {
                let indent = if index == 0 { 2 * row.depth as usize } else { 0 };
                longest_text = longest_text.max(indent + text.len());
            }
            Some(Cell::Number(value)) => largest_value = largest_value.max(value.abs()),
            Some(Cell::Unknown) | None => {}
        }
    }
    let characters = match column.unit {
        None => longest_text.min(most_characters(index, table.columns.len())),
        Some(Unit::Share | Unit::Factor) => CHARACTERS_OF_RATIO,
        Some(Unit::Count) => Unit::Count.write(largest_value).len(),
        // A smaller value may be longer to write, as "10.00 ms" is longer than "1.00 s".
        Some(unit) => unit.write(largest_value).len() + 2,
    };
    let mut content_width = characters as f64 * CELL_CHARACTER_WIDTH;
    if column.bar.is_some() {
        content_width += FULL_BAR_WIDTH + BAR_MARGIN;
    }
    ColumnLayout { width: (content_width.max(heading_width(column)) + CELL_PADDING).ceil(), largest_value }
}

fn most_characters(index: usize, column_count: usize) -> usize {
    if index == 0 {
        MOST_CHARACTERS_OF_FIRST_COLUMN
    } else if index + 1 == column_count {
        MOST_CHARACTERS_OF_LAST_COLUMN
    } else if column_count > MOST_COLUMNS_OF_ROOMY_TABLE {
        MOST_CHARACTERS_OF_INNER_COLUMN / 2
    } else {
        MOST_CHARACTERS_OF_INNER_COLUMN
    }
}

/// A heading may wrap once, between words. It also needs room for the sort arrow and the sign of its basis.
fn heading_width(column: &Column) -> f64 {
    let longest_word = column.title.split(' ').map(str::len).max().unwrap_or(0);
    let longer_of_two_lines = column.title.len() * 3 / 5;
    (longest_word.max(longer_of_two_lines) + 2) as f64 * HEADING_CHARACTER_WIDTH
}
