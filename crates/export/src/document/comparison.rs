//! A comparison in reading order: the verdict, the figures, what became of the findings, then the tables.

use offlens_model::{Basis, Change, Comparison, Finding};

use super::{DocumentBlock, Grid, GridColumn, findings::card, table};

/// Judged: the largest changes come first, and ten rows of each table keep a comparison to a few screens.
const MAX_TABLE_ROWS: usize = 10;

pub fn comparison(comparison: &Comparison) -> Vec<DocumentBlock> {
    let mut blocks = vec![DocumentBlock::Lead(comparison.verdict.clone())];
    if !comparison.figures.is_empty() {
        blocks.push(DocumentBlock::Grid(figures(&comparison.figures)));
    }
    blocks.extend(findings("New", &comparison.new));
    blocks.extend(findings("Fixed", &comparison.fixed));
    blocks.extend(findings("Remaining", &comparison.remaining));
    for changes in &comparison.tables {
        blocks.extend(table(changes, MAX_TABLE_ROWS));
    }
    if !comparison.caveats.is_empty() {
        blocks.push(DocumentBlock::Heading("What this rests on".into()));
        blocks.push(DocumentBlock::List(comparison.caveats.clone()));
    }
    blocks
}

fn figures(figures: &[Change]) -> Grid {
    let columns = vec![
        GridColumn::text(""),
        GridColumn::figures("Before"),
        GridColumn::figures("After"),
        GridColumn::figures("Change"),
    ];
    let row = |figure: &Change| {
        let [before, after] = [figure.before, figure.after].map(|value| figure.unit.write(value));
        vec![figure.label.clone(), before, after, figure.write_growth()]
    };
    let basis_of_rows: Vec<Basis> = figures.iter().map(|figure| figure.basis).collect();
    Grid::new(columns, figures.iter().map(row).collect()).with_basis_column(&basis_of_rows)
}

fn findings(heading: &str, findings: &[Finding]) -> Vec<DocumentBlock> {
    if findings.is_empty() {
        return Vec::new();
    }
    let mut blocks = vec![DocumentBlock::Heading(heading.into())];
    for (number, finding) in (1..).zip(findings) {
        blocks.push(card(format!("{number}."), finding, Vec::new()));
    }
    blocks
}
