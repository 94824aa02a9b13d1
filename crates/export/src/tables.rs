//! The parts of a report that are not among its views, as tables.

use offlens_model::{Cell, Column, Finding, Report, Row, Table, Unit};

fn table(id: &str, title: &str, columns: &[(&str, Option<Unit>)], rows: Vec<Row>) -> Table {
    let columns = columns.iter().map(|&(title, unit)| Column { title: title.into(), unit, ..Column::default() });
    Table { id: id.into(), title: title.into(), columns: columns.collect(), rows }
}

/// The findings of a report, one in each row.
pub fn findings(report: &Report) -> Table {
    let seconds = Some(Unit::Seconds);
    let columns = [
        ("Rule", None),
        ("Severity", None),
        ("File", None),
        ("Line", Some(Unit::Count)),
        ("Saving", seconds),
        ("Saving, low", seconds),
        ("Saving, high", seconds),
        ("Title", None),
        ("Condition", None),
        ("Fix", None),
    ];
    table("findings", "Findings", &columns, report.findings.iter().map(finding).collect())
}

fn finding(finding: &Finding) -> Row {
    let text = |text: Option<&str>| text.map_or(Cell::Unknown, |text| Cell::Text(text.into()));
    let number = |value: Option<f64>| value.map_or(Cell::Unknown, Cell::Number);
    let (location, saving) = (finding.location.as_ref(), finding.saving.as_ref().map(|saving| saving.seconds));
    let cells = vec![
        text(Some(finding.rule.as_str())),
        text(Some(finding.severity.word())),
        text(location.and_then(|at| at.file.as_deref())),
        number(location.map(|at| at.line.into())),
        number(saving.map(|seconds| seconds.estimate)),
        number(saving.map(|seconds| seconds.low)),
        number(saving.map(|seconds| seconds.high)),
        text(Some(&finding.title)),
        text(finding.condition.as_deref()),
        text(Some(&finding.advice)),
    ];
    Row { cells, ..Row::default() }
}

/// The first line of each stretch that no reader understood.
pub fn unread(report: &Report) -> Table {
    let count = Some(Unit::Count);
    let rows = report.inputs.iter().flat_map(|input| {
        input.not_understood.iter().map(|stretch| {
            let [line, lines] = [stretch.first.at.number, stretch.lines].map(|number| Cell::Number(number as f64));
            let cells =
                vec![Cell::Text(input.name.to_string()), line, lines, Cell::Text(stretch.first.text.to_string())];
            Row { cells, ..Row::default() }
        })
    });
    let columns = [("Input", None), ("From line", count), ("Lines", count), ("The first", None)];
    table("unread", "Lines not understood", &columns, rows.collect())
}
