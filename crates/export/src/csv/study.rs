//! A study as one wide table for a spreadsheet, with a row for each run.

use crate::released_names;
use offlens_model::{Cell, Column, Parameter, ParameterKind, Row, Study, StudyRun, Table, Unit};

/// A column, and its cell in the row of each run.
type FilledColumn = (Column, Vec<Cell>);

pub fn wide_table(study: &Study) -> Table {
    let mut filled = vec![text_column(study, "Run", |run| Some(&run.label))];
    filled.extend(parameters(study).into_iter().map(|parameter| parameter_column(study, parameter)));
    filled.push(text_column(study, "Outcome", |run| Some(run.outcome.word())));
    filled.extend(figures(study));
    filled.extend(parts(study));
    for item in &study.items {
        let title =
            format!("{} [{}, {}]", released_names::part_of_time(&item.name), item.kind.word(), item.basis.word());
        filled.push((Column::figures(&title, Unit::Seconds), item.seconds.iter().copied().map(number).collect()));
    }
    filled.push(text_column(study, "Left out", |run| run.left_out.as_deref()));

    let row =
        |run: usize| Row { cells: filled.iter().map(|(_, cells)| cells[run].clone()).collect(), ..Row::default() };
    let rows = (0..study.runs.len()).map(row).collect();
    Table { columns: filled.into_iter().map(|(column, _)| column).collect(), rows, ..Table::default() }
}

fn number(value: Option<f64>) -> Cell {
    value.map_or(Cell::Unknown, Cell::Number)
}

fn text_column(study: &Study, title: &str, text: fn(&StudyRun) -> Option<&str>) -> FilledColumn {
    let cell = |run| text(run).map_or(Cell::Unknown, |text| Cell::Text(text.into()));
    (Column::text(title), study.runs.iter().map(cell).collect())
}

fn figure_column(study: &Study, title: &str, unit: Unit, figure: &dyn Fn(&StudyRun) -> Option<f64>) -> FilledColumn {
    (Column::figures(title, unit), study.runs.iter().map(|run| number(figure(run))).collect())
}

fn distinct<T: PartialEq>(all: impl Iterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for one in all {
        if !distinct.contains(&one) {
            distinct.push(one);
        }
    }
    distinct
}

fn parameters(study: &Study) -> Vec<&Parameter> {
    distinct(study.runs.iter().flat_map(|run| &run.parameters).map(|value| &value.parameter))
}

fn parameter_column(study: &Study, parameter: &Parameter) -> FilledColumn {
    let cell = |run: &StudyRun| match run.parameters.iter().find(|value| value.parameter == *parameter) {
        Some(date) if parameter.kind == ParameterKind::Date => Cell::Text(date.text.clone()),
        value => number(value.map(|value| value.value)),
    };
    (Column::text(&parameter.name), study.runs.iter().map(cell).collect())
}

/// These columns are in every study, so that a script can rely on them.
fn figures(study: &Study) -> Vec<FilledColumn> {
    let count = |title, unit, count: fn(&StudyRun) -> Option<u64>| {
        figure_column(study, title, unit, &|run| count(run).map(|count| count as f64))
    };
    let kind_of_time = study.time.as_ref().map(|time| Cell::Text(format!("{}, {}", time.label, time.basis.word())));
    vec![
        figure_column(study, "Time", Unit::Seconds, &|run| run.seconds),
        (Column::text("Kind of time"), vec![kind_of_time.unwrap_or_default(); study.runs.len()]),
        figure_column(study, "Speedup", Unit::Factor, &|run| run.speedup),
        figure_column(study, "Efficiency", Unit::Share, &|run| run.efficiency),
        count("Uploaded", Unit::Bytes, |run| run.totals.bytes_to_device),
        count("Downloaded", Unit::Bytes, |run| run.totals.bytes_to_host),
        count("Launches", Unit::Count, |run| run.totals.kernel_launches),
    ]
}

fn parts(study: &Study) -> Vec<FilledColumn> {
    let all_parts = study.runs.iter().filter_map(|run| run.breakdown.as_ref()).flat_map(|breakdown| &breakdown.parts);
    let column = |label: &String| {
        figure_column(study, &format!("{} [part]", released_names::part_of_time(label)), Unit::Seconds, &|run| {
            Some(run.breakdown.as_ref()?.parts.iter().find(|part| part.label == *label).map_or(0.0, |part| part.value))
        })
    };
    distinct(all_parts.map(|part| &part.label)).into_iter().map(column).collect()
}
