//! The tables of a study.

use offlens_model::{
    Activity, Basis, Cell, Column, Parameter, ParameterKind, Scaling, Severity, StudyItemKind, StudyRun, Table, Totals,
    Unit,
};

use super::{
    Facts,
    growth::median,
    items::Item,
    scaling::ScalingEvidence,
    series::{Member, Series},
    wording::{capitalised, heading_of_run, name_of_parameter},
};
use crate::{
    order::smallest_first,
    views::builders::{TableBuilder, cells},
};

/// Judged: with so many columns of runs, a table still fits a terminal and a ticket.
const MAX_COLUMNS_OF_RUNS: usize = 6;

pub fn all(facts: &Facts, runs: &[StudyRun]) -> Vec<Table> {
    let tables = [
        runs_table(facts, runs),
        parts_table(facts.series),
        items_table(facts),
        shares_table(facts),
        totals_table(facts.series),
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

/// The study's own parameter, and the others that vary.
fn shown_parameters<'s>(series: &'s Series) -> Vec<&'s Parameter> {
    let mut shown: Vec<&Parameter> = series.parameter().into_iter().collect();
    for value in series.members.iter().flat_map(|member| &member.parameters) {
        let differs =
            |member: &Member| member.value_of(&value.parameter).is_some_and(|other| other.value != value.value);
        if !shown.contains(&&value.parameter) && series.members.iter().any(differs) {
            shown.push(&value.parameter);
        }
    }
    shown.retain(|parameter| parameter.kind != ParameterKind::Order);
    shown
}

fn parameter_column(series: &Series, parameter: &Parameter) -> Column {
    let title = capitalised(&name_of_parameter(parameter));
    let is_whole = |member: &Member| member.value_of(parameter).is_none_or(|value| value.value.fract() == 0.0);
    match parameter.kind {
        ParameterKind::Date => Column::text(&title),
        _ if series.members.iter().all(is_whole) => Column::figures(&title, Unit::Count),
        _ => Column::figures(&title, Unit::Plain),
    }
}

fn parameter_cell(member: &Member, parameter: &Parameter) -> Cell {
    match member.value_of(parameter) {
        Some(value) if parameter.kind == ParameterKind::Date => cells::text(&value.text),
        value => cells::number(value.map(|value| value.value)),
    }
}

fn runs_table(facts: &Facts, runs: &[StudyRun]) -> Table {
    let series = facts.series;
    let parameters = shown_parameters(series);
    let (time_label, basis) = series.time_kind().map_or(("Time", Basis::Measured), |kind| (kind.label(), kind.basis()));
    let is_along_size = series.parameter_kind() == Some(ParameterKind::Size);
    let efficiencies: &[(&str, Scaling)] = match facts.scaling.as_ref().map(|evidence| (evidence, evidence.scaling())) {
        Some((_, Some(scaling))) if series.is_time_of_whole_run() => &[("Efficiency", scaling)],
        Some((_, Some(scaling))) => &[("Efficiency of this time", scaling)],
        Some((ScalingEvidence::None, _)) => {
            &[("If strong scaling", Scaling::Strong), ("If weak scaling", Scaling::Weak)]
        }
        _ => &[],
    };
    let ratio_basis = basis.max(Basis::Derived);

    let mut columns = vec![Column::text("Run")];
    columns.extend(parameters.iter().map(|parameter| parameter_column(series, parameter)));
    columns.push(Column::text("Outcome"));
    columns.push(Column::figures(time_label, Unit::Seconds).with_basis(basis).with_bars(Activity::Kernel));
    columns
        .push(Column::figures(if is_along_size { "Growth" } else { "Speedup" }, Unit::Factor).with_basis(ratio_basis));
    columns.extend(efficiencies.iter().map(|(title, _)| Column::figures(title, Unit::Share).with_basis(ratio_basis)));
    columns.push(Column::figures("Warnings", Unit::Count));

    let mut table = TableBuilder::new("runs", "Runs", columns);
    for (member, run) in series.members.iter().zip(runs) {
        let mut row = vec![cells::text(&run.label)];
        row.extend(parameters.iter().map(|parameter| parameter_cell(member, parameter)));
        row.push(cells::text(run.outcome.word()));
        row.push(cells::number(run.seconds));
        row.push(cells::number(run.speedup.map(|speedup| if is_along_size { 1.0 / speedup } else { speedup })));
        row.extend(efficiencies.iter().map(|&(_, scaling)| cells::number(series.efficiency(scaling, member))));
        let warnings = member.report.findings.iter().filter(|finding| finding.severity == Severity::Warning);
        row.push(cells::count(Some(warnings.count() as u64).filter(|_| member.is_whole())));
        table.add_row(row, Vec::new(), None);
    }
    table.finish()
}

/// A heading for each column of runs, with the runs under it. Of many, the first and the last ones are shown.
fn columns_of_runs(series: &Series) -> Vec<(String, Vec<usize>)> {
    let mut groups = series.groups();
    if groups.len() > MAX_COLUMNS_OF_RUNS {
        groups.drain(1..=groups.len() - MAX_COLUMNS_OF_RUNS);
    }
    let heading = |group: &[usize]| heading_of_run(series, group[0]);
    groups.into_iter().map(|group| (heading(&group), group)).collect()
}

fn median_cell(group: &[usize], figure: impl Fn(usize) -> Option<f64>) -> Cell {
    cells::number(median(group.iter().filter_map(|&run| figure(run))))
}

/// The share of each part in the time of each run.
fn parts_table(series: &Series) -> Table {
    let groups = columns_of_runs(series);
    let breakdowns = || series.counted().filter_map(|member| member.breakdown.as_ref());
    let basis = breakdowns().map(|breakdown| breakdown.basis).max().unwrap_or_default();
    let mut columns = vec![Column::text("Part")];
    columns.extend(groups.iter().map(|(heading, _)| Column::figures(heading, Unit::Share).with_basis(basis)));
    let mut labels: Vec<&str> = Vec::new();
    let mut parts: Vec<_> = breakdowns().flat_map(|breakdown| &breakdown.parts).collect();
    smallest_first(&mut parts, |part| f64::from(part.activity == Activity::Unknown));
    for part in parts {
        if !labels.contains(&part.label.as_str()) {
            labels.push(&part.label);
        }
    }
    let mut table = TableBuilder::new("parts", "Where the time went", columns);
    // A single part is the whole time again.
    for label in labels.iter().filter(|_| labels.len() > 1) {
        let share = |run: usize| {
            let part = series.members[run].breakdown.as_ref()?.parts.iter().find(|part| part.label == *label);
            Some(part.map_or(0.0, |part| part.share))
        };
        let mut row = vec![cells::text(label)];
        row.extend(groups.iter().map(|(_, group)| median_cell(group, share)));
        table.add_row(row, Vec::new(), None);
    }
    table.finish()
}

fn items_table(facts: &Facts) -> Table {
    let groups = columns_of_runs(facts.series);
    let mut columns = vec![Column::text("Name"), Column::text("Kind")];
    columns.extend(groups.iter().map(|(heading, _)| Column::figures(heading, Unit::Seconds)));
    columns.push(Column::figures("Exponent", Unit::Exponent).derived());
    let mut table = TableBuilder::new("items", "Kernels, copies and regions", columns);
    for item in facts.items.iter().filter(|item| item.has_seconds() && !groups.is_empty()) {
        let mut row = vec![cells::text(&item.name), cells::text(&kind_of(item))];
        row.extend(groups.iter().map(|(_, group)| median_cell(group, |run| item.seconds[run])));
        row.push(cells::number(item.exponent));
        table.add_row(row, Vec::new(), None);
    }
    table.finish()
}

fn kind_of(item: &Item) -> String {
    let kind = item.kind.word();
    if item.basis == Basis::Estimated { format!("{kind}, estimated") } else { kind.into() }
}

/// For a profile that gives shares and no times.
fn shares_table(facts: &Facts) -> Table {
    let groups = columns_of_runs(facts.series);
    let has_loops = facts.items.iter().any(|item| item.kind == StudyItemKind::Loop);
    let mut columns = vec![Column::text(if has_loops { "Loop" } else { "Routine" })];
    columns.extend(groups.iter().map(|(heading, _)| Column::figures(heading, Unit::Share)));
    let mut table = TableBuilder::new("shares", "Shares of the sampled time", columns);
    let has_times = facts.items.iter().any(Item::has_seconds);
    for item in facts.items.iter().filter(|_| !has_times) {
        let mut row = vec![cells::text(&item.name)];
        row.extend(groups.iter().map(|(_, group)| median_cell(group, |run| item.coverage[run])));
        table.add_row(row, Vec::new(), None);
    }
    table.finish()
}

struct TotalOfRuns {
    title: &'static str,
    unit: Unit,
    value: fn(&Totals) -> Option<u64>,
}

const TOTALS: [TotalOfRuns; 5] = [
    TotalOfRuns { title: "Uploaded", unit: Unit::Bytes, value: |totals| totals.bytes_to_device },
    TotalOfRuns { title: "Downloaded", unit: Unit::Bytes, value: |totals| totals.bytes_to_host },
    TotalOfRuns { title: "Uploads", unit: Unit::Count, value: |totals| totals.copies_to_device },
    TotalOfRuns { title: "Downloads", unit: Unit::Count, value: |totals| totals.copies_to_host },
    TotalOfRuns { title: "Launches", unit: Unit::Count, value: |totals| totals.kernel_launches },
];

fn totals_table(series: &Series) -> Table {
    let mut columns = vec![Column::text("Run")];
    columns.extend(TOTALS.iter().map(|total| Column::figures(total.title, total.unit)));
    let mut table = TableBuilder::new("totals", "Copies and launches of all ranks", columns);
    for member in series.members.iter().filter(|member| member.is_whole()) {
        let figures = TOTALS.map(|total| cells::count((total.value)(&member.report.totals)));
        if figures.iter().any(|cell| *cell != Cell::Unknown) {
            table.add_row([&[cells::text(&member.label)], &figures[..]].concat(), Vec::new(), None);
        }
    }
    table.finish()
}
