//! Bounds, grades and sorts drafts.

use std::cmp::Reverse;

use offlens_model::{Range, RuleId, Severity, SharedSort, Subject};
use rustc_hash::FxHashMap;

use super::{
    RuleContext,
    draft::{Draft, FindingId, SavingNote},
};
use crate::{cost::Costs, cpu::LoopTable, order::SortableFigure, time_left::TimeLeft};

/// A warning must save this share of the run. Judged: a smaller gain is lost in the spread between runs.
const MIN_WARNING_SHARE: f64 = 0.01;
/// The warnings of one rule must together concern this share of the run.
/// Judged: anything smaller would draw the eye away from the rest, which is then twenty times as large.
const MIN_WARNING_SHARE_OF_RULE: f64 = 0.05;
/// A warning must save this long. Judged: in a run of milliseconds, even a large share is not worth a change.
const MIN_WARNING_SECONDS: f64 = 1e-3;
/// A warning must save this long where the length of the run is unknown.
/// Judged: the bar is higher because no share can be checked.
const MIN_WARNING_SECONDS_OF_UNKNOWN_RUN: f64 = 5e-3;
/// A finding is dropped if even the top of its saving is under this share of the run.
/// Judged: it would distract from the findings that matter.
const MIN_REPORTED_SHARE: f64 = 0.002;

/// Cuts the savings of one process to the time that it can spare, then demotes or drops the drafts that save little.
pub fn bound_and_grade(drafts: &mut Vec<Draft>, context: &RuleContext) {
    let loops = LoopTable::new(context.run.loops);
    let measured_seconds = context.costs.wall.or(loops.and_then(|table| table.wall_seconds.or(table.sampled_seconds)));
    let seconds_left = seconds_left_after_all_fixes(context);
    let whole = measured_seconds.map_or(context.costs.accounted, Range::exact);
    cut_savings_to(drafts, whole.map(|seconds| (seconds - seconds_left).max(0.0)));
    if let Some(seconds_in_log) = context.process.wall_seconds {
        // Tracing slows a run down. A wall time taken with it is no base for a share, but it is still a limit.
        cut_savings_to(drafts, Range::exact(seconds_in_log));
    }

    let run_seconds = measured_seconds.or(context.known_run_seconds()).filter(|&seconds| seconds > 0.0);
    let are_arrays_followed = !context.process.successions.is_empty();
    drafts.retain(|draft| is_worth_reporting(draft, run_seconds, are_arrays_followed));
    for draft in drafts.iter_mut() {
        grade(draft, run_seconds, context.process.scope.replayed);
        draft.seconds_concerned = seconds_concerned(draft, context);
    }
    // Without times, the run lasts at least as long as its modelled copies and launches.
    demote_small_warnings(drafts, run_seconds.unwrap_or(context.costs.accounted.estimate), |_| true);
    align_parts_with_leads(drafts);
}

/// Zero on a faster process, whose savings are not counted, and where the run's time is that of a table of CPU loops.
fn seconds_left_after_all_fixes(context: &RuleContext) -> f64 {
    if !context.is_slowest || (context.costs.wall.is_none() && !context.run.loops.is_empty()) {
        return 0.0;
    }
    TimeLeft::of(context.analysis, context.process, context.costs, &|resource| context.unclaimed_share(resource))
        .total()
}

/// Scales all savings alike, so that together they do not exceed `available`.
fn cut_savings_to(drafts: &mut [Draft], available: Range) {
    let sum: Range = drafts.iter().filter_map(Draft::saved_seconds).sum();
    let factor = |available: f64, sum: f64| if sum > available { available / sum } else { 1.0 };
    let scale = Range::new(
        factor(available.estimate, sum.low),
        factor(available.estimate, sum.estimate),
        factor(available.high, sum.high),
    );
    for saving in drafts.iter_mut().filter_map(|draft| draft.saving.as_mut()) {
        let Range { low, estimate, high } = saving.seconds * scale;
        let estimate = estimate.min(high);
        saving.seconds = Range::new(low.min(estimate), estimate, high);
        let alone = saving.seconds_alone.at_most(available.high);
        let estimate_alone = alone.estimate.min(available.estimate);
        saving.seconds_alone = Range::new(alone.low.min(estimate_alone), estimate_alone, alone.high);
        if scale.estimate < 1.0 && !saving.notes.contains(&SavingNote::CutToRunTime) {
            saving.notes.push(SavingNote::CutToRunTime);
        }
    }
}

/// Where the log does not follow the arrays, earlier findings may claim copies that cannot go. So a fix is kept for
/// what it would save alone.
fn is_worth_reporting(draft: &Draft, run_seconds: Option<f64>, are_arrays_followed: bool) -> bool {
    let (Some(saving), Some(run_seconds), None) = (&draft.saving, run_seconds, &draft.fix) else { return true };
    let saved = if are_arrays_followed { saving.seconds } else { saving.seconds_alone };
    saved.high >= MIN_REPORTED_SHARE * run_seconds
}

/// Gives a saving its share of the run, and makes the draft a note if the saving is small.
fn grade(draft: &mut Draft, run_seconds: Option<f64>, is_replayed: bool) {
    let Some(saving) = &mut draft.saving else { return };
    saving.share = run_seconds.map(|run_seconds| saving.seconds.estimate / run_seconds);
    let min_seconds = if run_seconds.is_some() { MIN_WARNING_SECONDS } else { MIN_WARNING_SECONDS_OF_UNKNOWN_RUN };
    // A profiler replays only a few launches, so their seconds say nothing of the run.
    // Nor do those of a small test say anything of a fault that the source shows for every input.
    let is_brief = saving.seconds.estimate < min_seconds && !is_replayed && draft.fix.is_none();
    if is_brief || saving.share.is_some_and(|share| share < MIN_WARNING_SHARE) {
        draft.severity = Severity::Note;
    }
}

/// The draft's saving, or else the measured time of its kernels, or else that of its whole process.
fn seconds_concerned(draft: &Draft, context: &RuleContext) -> Option<f64> {
    if let Some(saved) = draft.saved_seconds() {
        return Some(saved.estimate);
    }
    let mut kernel_seconds = None;
    for subject in &draft.about.subjects {
        let Subject::Kernel(label) = subject else { continue };
        let kernel = context.process.kernels.iter().find(|kernel| kernel.label == *label)?;
        *kernel_seconds.get_or_insert(0.0) += kernel.time?.seconds;
    }
    // Evidence that belongs to no process, such as compiler feedback, may be about more than the slowest one does.
    kernel_seconds.or(context.known_run_seconds().filter(|_| !context.is_slowest))
}

/// Makes notes of the chosen warnings that are small beside the run, alone or with the others of their rule.
fn demote_small_warnings(drafts: &mut [Draft], run_seconds: f64, is_chosen: impl Fn(&Draft) -> bool) {
    let is_graded = |draft: &Draft| draft.severity == Severity::Warning && draft.part_of.is_none() && is_chosen(draft);
    let mut seconds_by_rule: Vec<(RuleId, f64)> = Vec::new();
    for draft in drafts.iter().filter(|draft| is_graded(draft)) {
        let seconds = draft.seconds_concerned.unwrap_or(0.0);
        match seconds_by_rule.iter_mut().find(|(rule, _)| *rule == draft.id.rule) {
            Some((_, sum)) => *sum += seconds,
            None => seconds_by_rule.push((draft.id.rule.clone(), seconds)),
        }
    }
    for draft in drafts.iter_mut().filter(|draft| is_graded(draft)) {
        let Some(seconds) = draft.seconds_concerned else { continue };
        let is_rule_small = seconds_by_rule
            .iter()
            .any(|(rule, sum)| *rule == draft.id.rule && *sum < MIN_WARNING_SHARE_OF_RULE * run_seconds);
        if is_rule_small || seconds < MIN_WARNING_SHARE * run_seconds {
            draft.severity = Severity::Note;
        }
    }
}

/// Grades the findings of faster processes again, since a fault that fills a small run may be nothing beside the
/// slowest.
pub fn grade_against_slowest(drafts: &mut Vec<Draft>, costs_of_slowest: &Costs) {
    demote_small_warnings(drafts, costs_of_slowest.whole(), |draft| draft.id.is_from_other_process);
    align_parts_with_leads(drafts);
}

/// Drops the parts of a finding that was dropped, and makes no part more severe than the finding that it is under.
fn align_parts_with_leads(drafts: &mut Vec<Draft>) {
    let severities: FxHashMap<FindingId, Severity> =
        drafts.iter().map(|draft| (draft.id.clone(), draft.severity)).collect();
    drafts.retain_mut(|draft| {
        let Some(lead) = &draft.part_of else { return true };
        let Some(&lead_severity) = severities.get(lead) else { return false };
        draft.severity = draft.severity.min(lead_severity);
        true
    });
}

/// Sorts by severity, and moves each part to just after the finding that it is under.
///
/// Within a severity, the findings of the slowest process come first. Warnings go by saving, and those without one
/// follow by stake. Notes go by either, since a small saving must not hide where the time goes.
pub fn sort(drafts: &mut [Draft]) {
    drafts.shared_sort_by_key(|draft| {
        let saved = draft.saved_seconds().map(|seconds| seconds.estimate);
        let is_unpriced_warning = saved.is_none() && draft.severity > Severity::Note;
        let size = SortableFigure(saved.unwrap_or(draft.stake));
        (Reverse(draft.severity), draft.id.is_from_other_process, is_unpriced_warning, Reverse(size))
    });
    let places: FxHashMap<FindingId, usize> =
        drafts.iter().enumerate().map(|(place, draft)| (draft.id.clone(), place)).collect();
    drafts.shared_sort_by_key(|draft| {
        let lead = draft.part_of.as_ref().unwrap_or(&draft.id);
        (places.get(lead).copied(), draft.part_of.is_some())
    });
}
