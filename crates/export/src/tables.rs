//! The parts of a report that are not among its views, as tables.

use offlens_model::{Cell, Column, Finding, PositionKind, Report, Row, Table, Unit};

use crate::position;

/// The findings of a report, one in each row.
pub fn findings(report: &Report) -> Table {
    let columns = vec![
        Column::text("Rule"),
        Column::text("Severity"),
        Column::text("File"),
        Column::figures("Line", Unit::Count),
        Column::figures("Saving", Unit::Seconds),
        Column::figures("Saving, low", Unit::Seconds),
        Column::figures("Saving, high", Unit::Seconds),
        Column::text("Title"),
        Column::text("Condition"),
        Column::text("Fix"),
    ];
    let rows = report.findings.iter().map(finding_row).collect();
    Table { id: "findings".into(), title: "Findings".into(), columns, rows }
}

fn finding_row(finding: &Finding) -> Row {
    let text = |text: Option<&str>| text.map_or(Cell::Unknown, |text| Cell::Text(text.into()));
    let number = |value: Option<f64>| value.map_or(Cell::Unknown, Cell::Number);
    let location = finding.location.as_ref();
    let saving = finding.saving.as_ref().map(|saving| saving.seconds);
    let fix = [finding.advice.as_str()].into_iter().chain(finding.check.as_deref()).collect::<Vec<_>>().join(" ");
    let cells = vec![
        text(Some(finding.rule.as_str())),
        text(Some(finding.severity.word())),
        text(location.and_then(|location| location.file.as_deref())),
        number(location.map(|location| location.line.into())),
        number(saving.map(|seconds| seconds.estimate)),
        number(saving.map(|seconds| seconds.low)),
        number(saving.map(|seconds| seconds.high)),
        text(Some(&finding.title)),
        text(crate::condition_in_one_line(finding).as_deref()),
        text(Some(&fix)),
    ];
    Row { cells, ..Row::default() }
}

/// The start of each stretch that no reader understood. A last column is added if some start at a row or an event.
pub fn unread(report: &Report) -> Table {
    let mut columns = vec![
        Column::text("Input"),
        Column::figures("From line", Unit::Count),
        Column::figures("Lines", Unit::Count),
        Column::text("The first"),
    ];
    let mut stretches = report.inputs.iter().flat_map(|input| &input.not_understood);
    if stretches.any(|stretch| stretch.first.at.kind != PositionKind::Line) {
        columns.push(Column::text("From row or event"));
    }
    let mut rows = Vec::new();
    for input in &report.inputs {
        for stretch in &input.not_understood {
            let start = stretch.first.at;
            let (line, row_or_event) = match start.kind {
                PositionKind::Line => (Cell::Number(start.number as f64), Cell::Unknown),
                _ => (Cell::Unknown, Cell::Text(position::describe(start, &report.inputs, str::to_owned))),
            };
            let mut cells = vec![
                Cell::Text(input.name.to_string()),
                line,
                Cell::Number(stretch.lines as f64),
                Cell::Text(stretch.first.text.to_string()),
                row_or_event,
            ];
            cells.truncate(columns.len());
            rows.push(Row { cells, ..Row::default() });
        }
    }
    Table { id: "unread".into(), title: "Lines not understood".into(), columns, rows }
}
