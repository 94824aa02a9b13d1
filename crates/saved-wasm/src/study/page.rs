//! Lays a study out for the Study view.

use offlens_analysis::{AnalysisError, study_charts};
use offlens_export::study_page::{ChangeRow, RunRow, StudyPage};
use offlens_model::{Basis, Cell, Column, Prose, Study, StudyChange, Table, Unit};

use super::{
    AnalysedRun,
    fields::{FieldColumn, TypedFields},
};

pub fn lay_out(
    runs: &[AnalysedRun],
    fields: &TypedFields,
    study: Result<Study, AnalysisError>,
    refusal: Prose,
) -> StudyPage {
    let is_study = study.is_ok();
    let field_columns = fields.columns(study.as_ref().ok());
    // Runs that make no study still have their rows, so that the user can open, correct and remove them.
    let study =
        study.unwrap_or_else(|error| Study { verdict: error.0, tables: vec![Table::default()], ..Study::default() });
    let table_of_runs = &study.tables[0];
    let figure_columns = figure_columns(table_of_runs);

    let mut headings = vec!["Run".to_owned()];
    headings.extend(field_columns.iter().map(|column| column.name.clone()));
    headings.extend(figure_columns.iter().map(|&index| heading(&table_of_runs.columns[index])));
    headings.push("Outcome".into());
    let row = |index| run_row(runs, index, &study, &field_columns, &figure_columns);
    StudyPage {
        is_study,
        parameter_name: fields.name(),
        refusal,
        headings,
        rows: order_of_rows(&study, runs.len()).into_iter().map(row).collect(),
        charts: study_charts(&study),
        changes: study.changes.iter().map(|change| change_row(change, &study, runs)).collect(),
        notes: [study.grounds, study.caveats].concat(),
        verdict: study.verdict,
        conclusions: study.conclusions,
        tables: study.tables.into_iter().skip(1).collect(),
    }
}

/// The runs of the study come first, in its order.
fn order_of_rows(study: &Study, count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = study.runs.iter().map(|run| run.given_index).collect();
    order.extend((0..count).filter(|index| study.runs.iter().all(|run| run.given_index != *index)));
    order
}

/// The columns of the study's table of runs from that of the time on, as far as some run has a figure in them.
fn figure_columns(table_of_runs: &Table) -> Vec<usize> {
    let columns = &table_of_runs.columns;
    let time = columns.iter().position(|column| column.unit == Some(Unit::Seconds)).unwrap_or(columns.len());
    let has_figure = |index: &usize| table_of_runs.rows.iter().any(|row| row.cells[*index] != Cell::Unknown);
    (time..columns.len()).filter(has_figure).collect()
}

fn heading(column: &Column) -> String {
    if column.basis == Basis::Estimated { format!("{} (est.)", column.title) } else { column.title.clone() }
}

fn run_row(
    runs: &[AnalysedRun],
    index: usize,
    study: &Study,
    fields: &[FieldColumn],
    figure_columns: &[usize],
) -> RunRow {
    let run = &runs[index];
    let table_of_runs = &study.tables[0];
    let studied = study.runs.iter().zip(&table_of_runs.rows).find(|(studied, _)| studied.given_index == index);
    let verdict =
        run.report.as_ref().ok().map(|report| studied.map_or(&report.verdict, |(studied, _)| &studied.verdict));
    let left_out = run.report.as_ref().err().or_else(|| studied?.0.left_out.as_ref());
    let write = |&column: &usize| {
        studied.map_or(&Cell::Unknown, |(_, row)| &row.cells[column]).write(&table_of_runs.columns[column])
    };
    RunRow {
        given_run: run.given_run as u32,
        table_run: run.name_in_table.is_some().then_some(index as u32),
        label: run.label.clone(),
        outcome: run.report.as_ref().ok().map(|report| report.outcome),
        verdict: verdict.cloned().unwrap_or_default(),
        left_out: left_out.cloned().unwrap_or_default(),
        fields: fields.iter().map(|column| column.fields[index].clone()).collect(),
        figures: figure_columns.iter().map(write).collect(),
    }
}

fn change_row(change: &StudyChange, study: &Study, runs: &[AnalysedRun]) -> ChangeRow {
    let [before, after] = change.runs.map(|index| &runs[study.runs[index].given_index]);
    let can_compare = [before, after].iter().all(|run| run.name_in_table.is_none() && run.report.is_ok());
    ChangeRow {
        button_label: format!("Compare {} with {}", before.label, after.label),
        text: change.text.clone(),
        given_runs: can_compare.then_some([before.given_run as u32, after.given_run as u32]),
    }
}
