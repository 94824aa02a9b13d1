//! Two runs side by side: what became of the time, of each kernel, array, site and loop, and of the findings.
//!
//! Wherever this module has an array of two runs, the first is the run before and the second the run after.

mod file_names;
mod findings;
mod items;
mod pairing;
mod tables;
mod time;
mod wording;

use offlens_model::{Basis, Change, Comparison, Options, Profile, Report, Totals, Unit};

use self::{
    file_names::{ComparedRun, compared_runs},
    time::{ComparedTime, TimeKind},
};
use crate::{AnalysisError, Context, analyze_for_text};

pub fn compare(before: (&Profile, &Options), after: (&Profile, &Options)) -> Result<Comparison, AnalysisError> {
    let reports = [analyze_run("first", before)?, analyze_run("second", after)?];
    let mut contexts = [Context::new(before.0, before.1)?, Context::new(after.0, after.1)?];
    let mut caveats = wording::caveats(&reports, &contexts);
    let time = time::best_common_time(&mut contexts);
    if let Some(assumption) = time.as_ref().and_then(|time| time.assumption.clone()) {
        caveats.insert(0, assumption);
    }
    let totals = reports.each_ref().map(|report| report.totals.clone());
    let mut comparison = Comparison {
        figures: figures(time.as_ref(), &totals),
        time: time.map(|time| time.change),
        totals,
        inputs: reports.each_ref().map(|report| report.inputs.clone()),
        caveats,
        ..Comparison::default()
    };

    let runs: [ComparedRun; 2] = compared_runs(&contexts);
    let kernel_pairs = items::pair_items(&runs, items::kernels);
    tables::add_tables(&mut comparison, &runs, &kernel_pairs);
    findings::add_findings(&mut comparison, reports.map(|report| report.findings), &runs, &kernel_pairs);
    comparison.verdict = wording::verdict(&comparison);
    Ok(comparison)
}

fn analyze_run(ordinal: &str, (profile, options): (&Profile, &Options)) -> Result<Report, AnalysisError> {
    analyze_for_text(profile, options).map_err(|error| AnalysisError(format!("The {ordinal} run: {error}")))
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
    let vector_gain = change("Gain left from vectorising", Unit::Factor, &|totals| totals.speedup_fully_vectorized);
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
