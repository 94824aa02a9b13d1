//! Tables whose cells are already written as text.

use offlens_model::{Activity, Basis, Cell, Column, Prose, Row, Table, code, units};

use super::DocumentBlock;

#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub columns: Vec<GridColumn>,
    pub rows: Vec<Vec<Prose>>,
    /// Either empty, or one bar for each row.
    pub bars: Vec<GridBar>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GridColumn {
    /// May be empty.
    pub title: String,
    /// Figures are aligned to the right.
    pub holds_figures: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridBar {
    /// Its length, as a fraction of the longest possible.
    pub share: f64,
    pub activity: Activity,
}

impl GridColumn {
    pub fn text(title: &str) -> Self {
        Self { title: title.into(), holds_figures: false }
    }

    pub fn figures(title: &str) -> Self {
        Self { title: title.into(), holds_figures: true }
    }
}

impl Grid {
    pub fn new(columns: Vec<GridColumn>, rows: Vec<Vec<Prose>>) -> Self {
        Self { columns, rows, bars: Vec::new() }
    }

    /// Two columns without titles: a label and its value.
    pub fn of_labelled_values(values: Vec<(&str, Prose)>) -> Self {
        let rows = values.into_iter().map(|(label, value)| vec![label.into(), value]).collect();
        Self::new(vec![GridColumn::text(""), GridColumn::text("")], rows)
    }

    /// Adds a last column that says which rows are derived or estimated, unless all are measured.
    pub(super) fn with_basis_column(mut self, basis_of_rows: &[Basis]) -> Self {
        if basis_of_rows.iter().all(|&basis| basis == Basis::Measured) {
            return self;
        }
        self.columns.push(GridColumn::text(""));
        for (row, &basis) in self.rows.iter_mut().zip(basis_of_rows) {
            row.push(if basis == Basis::Measured { String::new() } else { basis.word().into() });
        }
        self
    }
}

/// The first `max_rows` rows of a table, under its title.
pub fn table(table: &Table, max_rows: usize) -> Vec<DocumentBlock> {
    let columns = table.columns.iter().map(grid_column).collect();
    let rows = table.rows.iter().take(max_rows).map(|row| grid_row(row, &table.columns)).collect();
    let mut blocks = vec![DocumentBlock::Heading(table.title.clone()), DocumentBlock::Grid(Grid::new(columns, rows))];
    if table.rows.len() > max_rows {
        let rest = units::counted((table.rows.len() - max_rows) as u64, "more row", "more rows");
        blocks.push(DocumentBlock::Aside(format!("The table has {rest}.")));
    }
    blocks
}

fn grid_column(column: &Column) -> GridColumn {
    let suffix = if column.basis == Basis::Estimated { " (est.)" } else { "" };
    GridColumn { title: format!("{}{suffix}", column.title), holds_figures: column.unit.is_some() }
}

fn grid_row(row: &Row, columns: &[Column]) -> Vec<Prose> {
    let write = |(cell, column): (&Cell, &Column)| match cell {
        Cell::Text(text) => code(text),
        Cell::Number(_) | Cell::Unknown => cell.write(column),
    };
    row.cells.iter().zip(columns).map(write).collect()
}
