//! A comparison in reading order: the verdict and whether it holds, the figures, the findings, then the tables.

use offlens_model::{Basis, Change, Comparison, Finding};

use super::{DocumentBlock, GROUNDS_HEADING, Grid, GridColumn, findings::card, table};

/// Judged: the largest changes come first, and ten rows of each table keep a comparison to a few screens.
const MAX_TABLE_ROWS: usize = 10;

pub fn comparison(comparison: &Comparison) -> Vec<DocumentBlock> {
    let mut blocks = vec![DocumentBlock::Lead(comparison.verdict.clone())];
    if !comparison.is_comparable() {
        blocks.push(DocumentBlock::Heading("Why the runs are not comparable".into()));
        blocks.push(DocumentBlock::List(comparison.reasons().cloned().collect()));
    }
    blocks.extend(comparison.checks.iter().cloned().map(DocumentBlock::Paragraph));
    if !comparison.figures.is_empty() {
        blocks.push(DocumentBlock::Grid(figures(comparison)));
    }
    blocks.extend(findings("New findings", &comparison.new));
    blocks.extend(findings("Fixed findings", &comparison.fixed));
    blocks.extend(findings("Remaining findings", &comparison.remaining));
    blocks.extend(findings(
        "Not checked: the second run cannot show whether these findings are fixed",
        &comparison.unchecked,
    ));
    for changes in &comparison.tables {
        blocks.extend(table(changes, MAX_TABLE_ROWS));
    }
    if !comparison.caveats.is_empty() {
        blocks.push(DocumentBlock::Heading(GROUNDS_HEADING.into()));
        blocks.push(DocumentBlock::List(comparison.caveats.clone()));
    }
    blocks
}

/// The change is left out where it would look like a gain that nothing proves.
fn figures(comparison: &Comparison) -> Grid {
    let shows_change = comparison.do_figures_compare();
    let mut columns = vec![GridColumn::text(""), GridColumn::figures("Before"), GridColumn::figures("After")];
    if shows_change {
        columns.push(GridColumn::figures("Change"));
    }
    let row = |figure: &Change| {
        let mut cells = vec![figure.label.clone(), figure.unit.write(figure.before), figure.unit.write(figure.after)];
        if shows_change {
            cells.push(figure.write_growth());
        }
        cells
    };
    let figures = || comparison.per_step.iter().chain(&comparison.figures);
    let basis_of_rows: Vec<Basis> = figures().map(|figure| figure.basis).collect();
    Grid::new(columns, figures().map(row).collect()).with_basis_column(&basis_of_rows)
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
