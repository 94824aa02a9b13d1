//! A report in reading order: the verdict, where the time went, the findings, then what the report rests on.

use offlens_model::{Basis, Breakdown, Figure, Forecast, NextLog, Part, Report, Table, units, views::View};

use super::{DocumentBlock, Grid, GridBar, GridColumn, findings::findings, grounds::grounds, table};

/// Judged: the most telling tables come first, and the command line offers the others by name.
const MAX_TABLES: usize = 3;
/// Judged: the costliest rows come first, and eight of each table keep the report to a few screens.
const MAX_TABLE_ROWS: usize = 8;
/// Judged: a speedup that is closer to 1 than this would be written as "1.00x", so its forecast is left out.
const MIN_FORECAST_CHANGE: f64 = 0.005;

pub fn report(report: &Report) -> Vec<DocumentBlock> {
    let mut blocks = vec![
        DocumentBlock::Labelled("Outcome", report.outcome.label().into()),
        DocumentBlock::Lead(report.verdict.clone()),
    ];
    blocks.extend(report.verdict_notes.iter().cloned().map(DocumentBlock::Paragraph));
    if let Some(question) = &report.question {
        blocks.push(DocumentBlock::Labelled("Question", question.text.clone()));
        blocks.push(DocumentBlock::List(vec![
            "If the files are the ranks of one job, add `--ranks` to this command.".into(),
            "If the files are separate runs, give them to `offlens study`.".into(),
        ]));
    }
    if let Some(step) = &report.next_step {
        blocks.push(DocumentBlock::Labelled("Run next", step.gives.clone()));
        blocks.push(DocumentBlock::Code(step.command.clone()));
    }
    if !report.figures.is_empty() {
        blocks.push(DocumentBlock::Grid(figures(&report.figures)));
    }
    if let Some(breakdown) = &report.breakdown
        && breakdown.parts.len() > 1
    {
        blocks.extend(breakdown_blocks(breakdown));
    }
    blocks.extend(findings(report));
    if let Some(forecast) = &report.forecast
        && (forecast.speedup.high - 1.0).abs() >= MIN_FORECAST_CHANGE
    {
        blocks.extend(forecast_blocks(forecast));
    }
    for view_table in shown_tables(&report.views.tables) {
        blocks.extend(table(view_table, MAX_TABLE_ROWS));
    }
    blocks.extend(grounds(report));
    blocks.extend(next_logs(&report.next_logs));
    blocks
}

/// The first few, and then the ranks: in groups where some are alike, and else one by one.
fn shown_tables(tables: &[Table]) -> impl Iterator<Item = &Table> {
    let has_groups = tables.iter().any(|table| table.id == "rank-groups");
    let of_ranks = tables.iter().filter(move |table| View::Ranks.holds(table) && !(has_groups && table.id == "ranks"));
    tables.iter().filter(|table| !View::Ranks.holds(table)).take(MAX_TABLES).chain(of_ranks)
}

fn figures(figures: &[Figure]) -> Grid {
    let rows = figures.iter().map(|figure| vec![figure.label.clone(), figure.unit.write(figure.value)]).collect();
    let basis_of_rows: Vec<Basis> = figures.iter().map(|figure| figure.basis).collect();
    Grid::new(vec![GridColumn::text(""), GridColumn::figures("")], rows).with_basis_column(&basis_of_rows)
}

fn breakdown_blocks(breakdown: &Breakdown) -> [DocumentBlock; 2] {
    let Breakdown { title, unit, basis, total, parts } = breakdown;
    let row = |part: &Part| vec![part.label.clone(), unit.write(part.value), units::percent(part.share)];
    let grid = Grid {
        columns: vec![GridColumn::text(""), GridColumn::figures(""), GridColumn::figures("")],
        rows: parts.iter().map(row).collect(),
        bars: parts.iter().map(|part| GridBar { share: part.share, activity: part.activity }).collect(),
    };
    [DocumentBlock::Heading(format!("{title}: {}, {}", unit.write(*total), basis.word())), DocumentBlock::Grid(grid)]
}

fn forecast_blocks(forecast: &Forecast) -> Vec<DocumentBlock> {
    let speedup = forecast.speedup;
    let [low, estimate, high] = [speedup.low, speedup.estimate, speedup.high].map(units::factor);
    let grid = Grid::of_labelled_values(vec![
        ("Now", units::seconds_range(forecast.before)),
        ("After", units::seconds_range(forecast.after)),
        ("Speedup", if low == high { estimate } else { format!("{estimate} ({low} to {high})") }),
    ]);
    let mut blocks =
        vec![DocumentBlock::Heading(format!("Forecast of the {}", forecast.of)), DocumentBlock::Grid(grid)];
    if !forecast.assumptions.is_empty() {
        blocks.push(DocumentBlock::Aside(forecast.assumptions.join(" ")));
    }
    blocks
}

fn next_logs(next_logs: &[NextLog]) -> Vec<DocumentBlock> {
    if next_logs.is_empty() {
        return Vec::new();
    }
    let mut blocks = vec![DocumentBlock::Heading("What to measure next".into())];
    for next_log in next_logs {
        blocks.push(DocumentBlock::Paragraph(next_log.gives.clone()));
        blocks.push(DocumentBlock::Code(next_log.command.clone()));
    }
    blocks
}
