//! Builds a [`Table`] row by row.

use offlens_model::{Cell, Column, Evidence, Row, Subject, Table};

pub struct TableBuilder {
    table: Table,
}

impl TableBuilder {
    pub fn new(id: &str, title: &str, columns: Vec<Column>) -> Self {
        Self { table: Table { id: id.into(), title: title.into(), columns, rows: Vec::new() } }
    }

    /// Returns the new row, so that the caller can set its rarer fields.
    pub fn add_row(&mut self, cells: Vec<Cell>, subjects: Vec<Subject>, evidence: Option<&Evidence>) -> &mut Row {
        debug_assert_eq!(cells.len(), self.table.columns.len());
        let index = self.table.rows.len();
        self.table.rows.push(Row { cells, subjects, evidence: evidence.map(|evidence| evidence.at), ..Row::default() });
        &mut self.table.rows[index]
    }

    /// Leaves out each column of which the log says nothing. The first column always stays.
    pub fn finish(self) -> Table {
        let mut table = self.table;
        for column in (1..table.columns.len()).rev() {
            if table.rows.iter().all(|row| row.cells[column] == Cell::Unknown) {
                table.columns.remove(column);
                for row in &mut table.rows {
                    row.cells.remove(column);
                }
            }
        }
        table
    }
}
