//! Two runs side by side: whether they can be compared at all, and then what became of the time, of each kernel, array,
//! site and loop, and of the findings.
//!
//! Wherever this module has an array of two runs, the first is the run before and the second the run after.

pub(crate) mod file_names;
mod findings;
pub(crate) mod items;
pub(crate) mod obstacles;
mod pairing;
pub(crate) mod printed;
mod tables;
pub(crate) mod time;
pub(crate) mod visibility;
pub(crate) mod wording;
pub(crate) mod work;

use offlens_model::{Basis, Change, Comparison, Mismatch, Options, Profile, Report, Totals, Unit};

use self::{
    file_names::{ComparedRun, compared_runs},
    obstacles::{Obstacle, RunFacts},
    printed::PrintedComparison,
    time::{ComparedTime, TimeKind},
    work::{WorkDifference, WorkEvidence},
};
use crate::{AnalysisError, Context, analyze_for_text, run::Run};

pub fn compare(before: (&Profile, &Options), after: (&Profile, &Options)) -> Result<Comparison, AnalysisError> {
    compare_reports(before, after, [analyze_for_text(before.0, before.1), analyze_for_text(after.0, after.1)])
}

/// For a caller that has analysed the two runs itself, perhaps with their source. This runs no rule.
pub fn compare_reports(
    before: (&Profile, &Options),
    after: (&Profile, &Options),
    [report_before, report_after]: [Result<Report, AnalysisError>; 2],
) -> Result<Comparison, AnalysisError> {
    let reports = [naming_run("first", report_before)?, naming_run("second", report_after)?];
    let mut contexts = [Context::new(before.0, before.1)?, Context::new(after.0, after.1)?];
    let caveats_of_runs = wording::caveats(&reports, &contexts);
    let has_any_time = contexts.iter().any(time::has_any_time);
    let (kind, assumption) = match time::best_common_time(&mut contexts.each_mut()) {
        Some(time) => (Some(time.kind), time.assumption),
        None => (None, None),
    };
    let terms = Terms { time: kind, has_any_time, is_divided_otherwise: false };
    let mut comparison = compare_contexts(contexts.each_ref(), reports.each_ref(), terms);
    comparison.caveats = assumption.into_iter().chain(caveats_of_runs).collect();
    Ok(comparison)
}

/// What is settled before two runs are compared. A study settles it for all its runs at once.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    /// The kind of time by which the runs are judged.
    pub time: Option<TimeKind>,
    pub has_any_time: bool,
    /// The runs are known to divide their problem differently, whatever their logs show.
    pub is_divided_otherwise: bool,
}

/// The whole comparison but its caveats.
pub(crate) fn compare_contexts<'a>(
    contexts: [&'a Context<'a>; 2],
    reports: [&'a Report; 2],
    terms: Terms,
) -> Comparison {
    let time = terms.time.and_then(|kind| kind.compare(contexts));
    let anonymised_run = obstacles::anonymised_run(contexts.map(|cx| cx.run.profile));
    let do_names_match = anonymised_run.is_none();
    let compared: [ComparedRun; 2] = compared_runs(contexts, do_names_match);
    let runs = compared.each_ref().map(|compared| compared.run);
    let kernel_pairs = items::pair_items(&compared, items::kernels);

    let is_port = is_port(runs);
    let [ranks_before, ranks_after] = reports.map(|report| report.totals.ranks);
    let do_ranks_differ = ranks_before.zip(ranks_after).is_some_and(|(before, after)| before != after);
    let printed = compare_printed_if_run(runs, terms.is_divided_otherwise || is_port || do_ranks_differ);
    let do_results_agree =
        printed.as_ref().is_some_and(|printed| printed.agree_on_the_work && printed.differences.is_empty());
    let work =
        work::compare_work(&WorkEvidence { runs, kernel_pairs: &kernel_pairs, do_names_match, do_results_agree });
    let facts = RunFacts {
        reports,
        runs,
        printed: printed.as_ref(),
        work: work.difference.as_ref(),
        time: time.as_ref(),
        has_any_time: terms.has_any_time,
        is_port,
        anonymised_run,
    };
    let obstacles = facts.obstacles();

    let totals = reports.map(|report| report.totals.clone());
    let mut comparison = Comparison {
        mismatches: obstacles.iter().map(mismatch).collect(),
        results: printed.as_ref().map(PrintedComparison::outcome).unwrap_or_default(),
        checks: wording::checks(&obstacles, printed.as_ref(), &work, &totals),
        figures: figures(time.as_ref(), &totals),
        per_step: time.as_ref().and_then(|time| time_per_step(&time.change, &obstacles, &totals)),
        time: time.as_ref().map(|time| time.change.clone()),
        totals,
        inputs: reports.map(|report| report.inputs.clone()),
        ..Comparison::default()
    };
    if do_names_match {
        tables::add_tables(&mut comparison, &compared, &kernel_pairs);
    }
    findings::add_findings(&mut comparison, reports.map(|report| report.findings.clone()), &compared, &kernel_pairs);
    let (verdict, note) = wording::verdict_and_note(&comparison);
    comparison.verdict = verdict;
    comparison.checks.splice(..0, note);
    comparison
}

/// Whether the arrays, or the data and the kernels alike, show that the problem has another size.
pub(crate) fn is_other_size<'a>(contexts: [&'a Context<'a>; 2]) -> bool {
    let compared = compared_runs(contexts, true);
    let runs = compared.each_ref().map(|compared| compared.run);
    let kernel_pairs = &items::pair_items(&compared, items::kernels);
    let work = work::compare_work(&WorkEvidence { runs, kernel_pairs, do_names_match: true, do_results_agree: false });
    matches!(work.difference, Some(WorkDifference::ArraySize { .. } | WorkDifference::Scale { .. }))
}

/// Whether the logs say that one run used a GPU and the other did not.
fn is_port(runs: [&Run; 2]) -> bool {
    matches!(runs.map(|run| run.function_basis.uses_gpu), [Some(before), Some(after)] if before != after)
}

/// The other lines in the log of a build are commands and messages, and no results.
fn compare_printed_if_run<'a>(runs: [&Run<'a>; 2], is_divided_otherwise: bool) -> Option<PrintedComparison<'a>> {
    let is_build = |run: &&Run| {
        run.processes.is_empty()
            && (!run.compiled_kernels.is_empty() || !run.assembled_kernels.is_empty() || !run.remarks.is_empty())
    };
    if runs.iter().any(is_build) {
        None
    } else {
        Some(printed::compare_printed(runs.map(|run| run.profile), is_divided_otherwise))
    }
}

fn mismatch(obstacle: &Obstacle) -> Mismatch {
    Mismatch { kind: obstacle.kind(), reasons: wording::reasons(obstacle) }
}

/// Only where the number of steps is all that keeps the runs apart.
fn time_per_step(time: &Change, obstacles: &[Obstacle], [totals, _]: &[Totals; 2]) -> Option<Change> {
    let [Obstacle::OtherWork(WorkDifference::Steps { launches, .. })] = obstacles else { return None };
    let [steps_before, steps_after] =
        launches.map(|launches| launches as f64 / totals.ranks.unwrap_or(1).max(1) as f64);
    Some(Change {
        label: format!("{} per step", time.label),
        unit: time.unit,
        basis: time.basis.max(Basis::Derived),
        before: time.before / steps_before,
        after: time.after / steps_after,
    })
}

fn naming_run(ordinal: &str, report: Result<Report, AnalysisError>) -> Result<Report, AnalysisError> {
    report.map_err(|error| AnalysisError(format!("The {ordinal} run: {error}")))
}

/// The time by which the runs are judged, and then the other totals that both runs know and that are not zero in both.
fn figures(time: Option<&ComparedTime>, [before, after]: &[Totals; 2]) -> Vec<Change> {
    let change = |label: &str, unit: Unit, total: &dyn Fn(&Totals) -> Option<f64>| {
        let (before, after) = (total(before)?, total(after)?);
        if before == 0.0 && after == 0.0 {
            return None;
        }
        Some(Change { label: label.into(), unit, basis: Basis::Measured, before, after })
    };
    let other_time = |kind: TimeKind, total: fn(&Totals) -> Option<f64>| {
        let is_listed_first = time.is_some_and(|time| time.kind == kind);
        if is_listed_first { None } else { change(kind.label(), Unit::Seconds, &total) }
    };
    let whole_number = |label: &str, unit: Unit, total: fn(&Totals) -> Option<u64>| {
        change(label, unit, &|totals| total(totals).map(|value| value as f64))
    };
    let vector_gain =
        change("Speedup still possible by vectorising", Unit::Factor, &|totals| totals.speedup_fully_vectorized);
    let figures = [
        time.map(|time| time.change.clone()),
        other_time(TimeKind::Wall, |totals| totals.wall_seconds),
        other_time(TimeKind::Kernels, |totals| totals.kernel_seconds),
        change("Upload time", Unit::Seconds, &|totals| totals.seconds_to_device),
        change("Download time", Unit::Seconds, &|totals| totals.seconds_to_host),
        whole_number("Uploaded", Unit::Bytes, |totals| totals.bytes_to_device),
        whole_number("Downloaded", Unit::Bytes, |totals| totals.bytes_to_host),
        whole_number("Uploads", Unit::Count, |totals| totals.copies_to_device),
        whole_number("Downloads", Unit::Count, |totals| totals.copies_to_host),
        whole_number("Launches", Unit::Count, |totals| totals.kernel_launches),
        whole_number("Kernels generated", Unit::Count, |totals| totals.kernels_generated),
        vector_gain.map(|gain| Change { basis: Basis::Estimated, ..gain }),
    ];
    figures.into_iter().flatten().collect()
}
