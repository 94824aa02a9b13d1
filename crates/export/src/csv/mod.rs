//! A table as CSV. Figures are unrounded and in base units, and text cannot become a spreadsheet's formula.

mod study;

use std::error::Error;

use offlens_model::{Cell, Column, Row, Study, Table, Unit};

use crate::printable;

/// A tree gets a last column with the depth of each row, which is 0 for a root.
pub fn table(table: &Table) -> String {
    // Writing cannot fail, because the rows have one length and go to memory.
    write(table).unwrap_or_default()
}

/// Has a row for each run.
pub fn study(study: &Study) -> String {
    table(&study::wide_table(study))
}

fn write(table: &Table) -> Result<String, Box<dyn Error>> {
    // All text is quoted, so that a reader that splits at semicolons cannot find a formula inside a cell either.
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    let is_tree = table.rows.iter().any(|row| row.depth > 0);
    writer.write_record(table.columns.iter().map(heading).chain(is_tree.then(|| "Depth".into())))?;
    for row in &table.rows {
        let depth = is_tree.then(|| row.depth.to_string());
        writer.write_record(fields(row, table.columns.len()).into_iter().chain(depth))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

fn heading(column: &Column) -> String {
    let unit = match column.unit {
        Some(Unit::Seconds) => " (s)",
        Some(Unit::Bytes) => " (B)",
        Some(Unit::BytesPerSecond) => " (B/s)",
        Some(Unit::FlopPerSecond) => " (FLOP/s)",
        Some(Unit::Share) => " (fraction)",
        Some(Unit::Count | Unit::Factor | Unit::Plain | Unit::Exponent) | None => "",
    };
    escape_formula(&format!("{}{unit}", column.title_in_csv.as_ref().unwrap_or(&column.title)))
}

/// The first field holds the row's full name, where the table shows a shortened one.
fn fields(row: &Row, column_count: usize) -> Vec<String> {
    let mut fields: Vec<String> = row.cells.iter().map(field).collect();
    fields.resize(column_count, String::new());
    if let Some(full_name) = &row.full_name
        && let Some(first) = fields.first_mut()
    {
        *first = escape_formula(full_name);
    }
    fields
}

fn field(cell: &Cell) -> String {
    match cell {
        Cell::Unknown => String::new(),
        Cell::Text(text) => escape_formula(text),
        // This matches -0.0 too, which would be written with its sign.
        Cell::Number(0.0) => "0".into(),
        Cell::Number(value) => value.to_string(),
    }
}

fn escape_formula(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renamed_column_keeps_its_heading_and_a_tree_has_depths() {
        let columns = vec![Column::figures("CPU time", Unit::Seconds).in_csv("Host time")];
        let row = |depth| Row { cells: vec![Cell::Number(2.0)], depth, ..Row::default() };
        let with_rows = |rows| table(&Table { columns: columns.clone(), rows, ..Table::default() });
        assert_eq!(with_rows(vec![row(0)]), "\"Host time (s)\"\n2\n");
        assert_eq!(with_rows(vec![row(0), row(1)]), "\"Host time (s)\",\"Depth\"\n2,0\n2,1\n");
    }

    #[test]
    fn zero_has_no_sign() {
        assert_eq!([-0.0, -0.5].map(|value| field(&Cell::Number(value))), ["0", "-0.5"]);
    }
}
