//! Judges a change of the sources by the report that it gives: whether it is of any use, and what else it affects.

use offlens_model::{Content, Finding, Options, Prose, Recognised, Report};

use crate::state::{
    InputSource, OpenAnalysis, PendingMove,
    analysis::UnusedSource,
    change::{ChangeKind, InputChange, name_sources},
};

const NO_LINE_UNDERSTOOD: &str = "offlens understood no line of the pasted text. If the lines are rows of a table, paste \
                                  them together with the header of that table.";

/// `None` where the change is to be accepted.
pub fn why_refused(pending: &PendingMove, before: &Report, after: &OpenAnalysis) -> Option<Prose> {
    let InputChange { kind, given, .. } = &pending.change;
    match *kind {
        // After an earlier move, the two reports differ by more than this paste.
        ChangeKind::PastedIntoText(lines) if pending.earlier_move.is_none() => {
            let newly_unread = lines_not_understood(&after.report).saturating_sub(lines_not_understood(before));
            (newly_unread >= lines.max(1)).then(|| NO_LINE_UNDERSTOOD.into())
        }
        ChangeKind::Added | ChangeKind::PastedOverText => {
            // A text file stays, because a comparison checks the output of the program in it.
            let useless = |source| after.unused(source).filter(|unused| !unused.is_text || unused.source.is_paste);
            let first = useless(given.first()?)?;
            given.iter().all(|source| useless(source).is_some()).then(|| first.reason.clone())
        }
        _ => None,
    }
}

fn lines_not_understood(report: &Report) -> u64 {
    report.inputs.iter().map(|input| input.lines_not_understood).fold(0, u64::saturating_add)
}

/// Names those of the given sources in which nothing was recognised. Empty where there is none.
pub fn remark_on_unused(change: &InputChange, after: &OpenAnalysis) -> Prose {
    let unused: Vec<&UnusedSource> = change.given.iter().filter_map(|source| after.unused(source)).collect();
    let Some(first) = unused.first() else { return Prose::new() };
    let sources: Vec<InputSource> = unused.iter().map(|unused| unused.source.clone()).collect();
    format!(" The report does not use {}. {}", name_sources(&sources), first.reason)
}

/// `has_several_runs` is what the worker says of all the sources together.
pub fn adds_another_run(change: &InputChange, before: &Report, after: &Report, has_several_runs: bool) -> bool {
    if !change.kind.joins_run() || change.given.is_empty() {
        return false;
    }
    let adds_log = count_logs(after) > count_logs(before) && count_logs(before) > 0;
    // Two traces in one text read as one long trace.
    let extends_trace = change.kind != ChangeKind::Added && (1..trace_lines(after)).contains(&trace_lines(before));
    (adds_log && has_several_runs) || extends_trace
}

/// Source and compiler feedback are the same for every run, so they do not count.
fn count_logs(report: &Report) -> u64 {
    let is_log = |part: &&Recognised| part.kind.as_ref().is_some_and(|kind| kind.content != Content::CompilerFeedback);
    report.recognised.iter().filter(is_log).map(|part| part.processes).sum()
}

/// The length of the first trace.
fn trace_lines(report: &Report) -> u64 {
    let is_trace = |part: &&Recognised| part.kind.as_ref().is_some_and(|kind| kind.content == Content::Trace);
    report.recognised.iter().find(is_trace).map_or(0, |part| part.last.number.saturating_sub(part.first.number) + 1)
}

/// The options of the move, fitted to its sources.
pub fn options_for_new_sources(pending: &PendingMove, before: &Report, after: &Report) -> Options {
    let mut options = Options::clone(&pending.place.inputs.options);
    // The id of a finding is its rule and a number, which other sources can change.
    for id in &mut options.what_if.unfixed {
        let unticked = before.findings.iter().find(|finding| finding.id == *id);
        if let Some(successor) = unticked.and_then(|unticked| successor_of(unticked, after)) {
            id.clone_from(&successor.id);
        }
    }
    // The wall time belongs to the run whose last log has gone.
    if count_logs(before) > 0 && count_logs(after) == 0 {
        options.wall_seconds = None;
    }
    options
}

fn successor_of<'a>(finding: &Finding, report: &'a Report) -> Option<&'a Finding> {
    let is_same = |other: &&Finding| other.rule == finding.rule && other.location == finding.location;
    let mut candidates = report.findings.iter().filter(is_same);
    candidates.clone().find(|other| other.id == finding.id).or_else(|| candidates.next())
}
