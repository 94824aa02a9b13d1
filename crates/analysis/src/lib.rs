//! Joins the evidence of a [`Profile`], finds what to fix and prices it.
//! Nothing here parses text or knows a format by name. Internal to offlens, and unstable.

mod balance;
mod compare;
mod context;
pub mod cost;
pub mod cpu;
mod flat_profile;
pub mod fold;
mod order;
mod overlap;
pub mod patch;
pub mod placement;
mod program;
mod rules;
pub mod run;
mod source;
mod study;
mod summary;
mod time_left;
mod views;

use std::fmt;

pub use compare::{compare, compare_reports};
pub use context::{Context, samples};
use offlens_model::{Options, Profile, Report, program::ProgramFacts};
pub use program::remarks::caveats as source_caveats;
pub use rules::{program::rule_pages as program_rule_pages, rule_pages};
pub use study::{RunToStudy, study_reports};
pub use summary::inputs::why_nothing_to_analyze;
use views::WantedViews;
pub use views::study::study_charts;
pub use views::tracks::job_tracks;

/// Why there is no report, as [`Prose`](offlens_model::Prose) for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AnalysisError(pub String);

impl fmt::Display for AnalysisError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for AnalysisError {}

impl From<offlens_roofline::HardwareError> for AnalysisError {
    fn from(error: offlens_roofline::HardwareError) -> Self {
        Self(error.to_string())
    }
}

/// The whole report, with everything that the page draws.
pub fn analyze(profile: &Profile, options: &Options) -> Result<Report, AnalysisError> {
    build_report(profile, options, WantedViews::All)
}

/// The report without the lanes of the timeline and of the arrays.
pub fn analyze_for_text(profile: &Profile, options: &Options) -> Result<Report, AnalysisError> {
    build_report(profile, options, WantedViews::WithoutLanes)
}

/// The report with empty views, for an output that shows none. With thousands of arrays they take much of the time.
pub fn analyze_without_views(profile: &Profile, options: &Options) -> Result<Report, AnalysisError> {
    build_report(profile, options, WantedViews::None)
}

/// As [`analyze`], with what `offlens_source::examine` found in [`Profile::program_files`]. No log is needed.
///
/// The rules on source are reachable from here alone, so a wasm module that calls only [`analyze`] does not hold them.
pub fn analyze_with_program(
    profile: &Profile,
    options: &Options,
    facts: &ProgramFacts,
) -> Result<Report, AnalysisError> {
    program::analyze(profile, options, facts, WantedViews::All)
}

/// As [`analyze_for_text`], with the facts of [`analyze_with_program`].
pub fn analyze_with_program_for_text(
    profile: &Profile,
    options: &Options,
    facts: &ProgramFacts,
) -> Result<Report, AnalysisError> {
    program::analyze(profile, options, facts, WantedViews::WithoutLanes)
}

fn build_report(profile: &Profile, options: &Options, wanted_views: WantedViews) -> Result<Report, AnalysisError> {
    if profile.sections.is_empty() {
        return Err(AnalysisError(summary::inputs::why_nothing_to_analyze(profile)));
    }
    let analysis = Context::new(profile, options)?;
    let alignment = source::Alignment::new(&analysis.run);
    let empty_process = run::Process::default();
    let diagnosis = rules::diagnose(&analysis, &alignment, &rules::NoSource, &empty_process);
    let conclusion = summary::verdict::conclude(&analysis, &diagnosis, &analysis.run.totals());
    assemble_report(&analysis, &alignment, diagnosis, conclusion, wanted_views)
}

fn assemble_report(
    analysis: &Context,
    alignment: &source::Alignment,
    diagnosis: rules::Diagnosis,
    conclusion: summary::verdict::Conclusion,
    wanted_views: WantedViews,
) -> Result<Report, AnalysisError> {
    let run = &analysis.run;
    let profile = run.profile;
    let mut caveats = Vec::from_iter(summary::wall_time::caveat(analysis));
    caveats.extend(run.caveats.iter().cloned());
    caveats.extend(summary::table_runs::caveat(profile));
    caveats.extend(summary::inputs::caveats(profile));
    caveats.extend(alignment.caveats());
    caveats.extend(summary::inputs::concurrency_caveat(&diagnosis));
    let totals = run.totals();
    let mut next_logs = summary::next_logs::next_logs(analysis, &diagnosis);
    let named_by_verdict = conclusion.next_step.as_ref().or(conclusion.further_log.as_ref());
    next_logs.retain(|log| named_by_verdict.is_none_or(|named| named.command != log.command));
    if let Some(log) = conclusion.further_log {
        next_logs.insert(0, log);
    }
    let breakdown = summary::breakdown::breakdown(run, &diagnosis);
    let mut verdict_notes = conclusion.notes;
    verdict_notes.extend(summary::second_total::notes(analysis, &diagnosis, &totals, breakdown.as_ref()));
    Ok(Report {
        outcome: conclusion.outcome,
        verdict: conclusion.verdict,
        verdict_notes,
        next_step: conclusion.next_step,
        question: summary::question::question(run),
        figures: summary::figures::figures(run, &totals),
        breakdown,
        saving: diagnosis.saving,
        forecast: summary::forecast::forecast(analysis, &diagnosis)?,
        hardware: summary::uses_gpu(run).then(|| analysis.machine.used(!run.transfers.is_empty())),
        inputs: profile.inputs.clone(),
        recognised: summary::inputs::recognised(profile),
        next_logs,
        views: views::build(analysis, &diagnosis, alignment, wanted_views),
        totals,
        caveats,
        findings: diagnosis.findings,
        safe_patch: None,
        size_symbols: Vec::new(),
    })
}
