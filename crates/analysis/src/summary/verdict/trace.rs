//! Whether a log that lists the launches, and does not time them, shows a healthy run.

use offlens_model::{CallKind, Finding, Kernel, Layer, Severity};

use super::{
    doubt::{Doubt, TraceGap},
    ends::missing_end,
    health::{Health, MAX_HEALTHY_SHARE_OUTSIDE_KERNELS, check_notes, check_wall_time},
};
use crate::{
    Context,
    cost::steady_seconds,
    rules::{Diagnosis, kernels::underfilled_gpu::may_last_long, whole::one_off_cost},
    run::Process,
    summary::has_copy_sizes,
};

/// Copies that one line asks for this often belong to a loop. Judged: set-up seldom repeats a copy so often.
const MIN_ROUNDS_IN_LOOP: u64 = 5;
/// Such copies leave a doubt from this long on. Judged: it is what a warning must save in a log without times.
const MIN_REPEATED_COPY_SECONDS: f64 = 5e-3;
/// A call must take this many times the trace's modelled time to leave a doubt. Judged: the model errs by less.
const MIN_RATIO_OF_CALL_TO_TRACE: f64 = 3.0;

pub fn judge_trace<'a>(analysis: &'a Context, diagnosis: &'a Diagnosis) -> Result<Health, Doubt<'a>> {
    if let Some(mixed) = analysis.run.processes.iter().find(|process| process.scope.interleaved) {
        return Err(Doubt::MixedLines { is_one_rank: mixed.identity.rank.is_some() });
    }
    if let Some(gap) = gap_in_copies(diagnosis) {
        return Err(Doubt::Trace(gap));
    }
    check_notes(&analysis.run, diagnosis)?;
    check_wall_time(diagnosis)?;
    if let Some(gap) = gap_in_calls(diagnosis).or_else(|| gap_in_kernels(analysis, diagnosis)) {
        return Err(Doubt::Trace(gap));
    }
    let mut traced = examined(analysis).filter(|process| process.scope.runtime && process.launches > Some(0));
    match missing_end(diagnosis.process).or_else(|| traced.find_map(missing_end)) {
        Some(end) => Err(Doubt::MayBeCut(end)),
        None => Ok(Health::DataStaysOnGpu),
    }
}

/// The folded ranks are like some of these.
fn examined<'a>(analysis: &'a Context) -> impl Iterator<Item = &'a Process<'a>> {
    analysis.run.processes.iter().filter(|process| !process.is_folded())
}

fn gap_in_copies(diagnosis: &Diagnosis) -> Option<TraceGap<'static>> {
    let (process, costs) = (diagnosis.process, &diagnosis.costs);
    if process.transfers.is_empty() {
        return Some(TraceGap::NoCopies);
    }
    if !has_copy_sizes(process) {
        return Some(TraceGap::NoCopySizes);
    }
    let in_loop = process.transfers.iter().zip(&costs.copy_wall).filter(|(row, _)| row.rounds() >= MIN_ROUNDS_IN_LOOP);
    let seconds: f64 = in_loop.map(|(_, seconds)| seconds.estimate).sum();
    if seconds >= MIN_REPEATED_COPY_SECONDS.max(MAX_HEALTHY_SHARE_OUTSIDE_KERNELS * costs.whole()) {
        return Some(TraceGap::CopiesRepeat { seconds });
    }
    None
}

/// A table of API calls may lie beside the trace, and show more time than the trace can explain.
fn gap_in_calls<'a>(diagnosis: &'a Diagnosis) -> Option<TraceGap<'a>> {
    let min_seconds = MIN_RATIO_OF_CALL_TO_TRACE * diagnosis.costs.accounted.estimate;
    let calls = diagnosis.process.calls.iter().copied();
    let mut steady =
        calls.filter(|call| call.layer == Layer::Api && !(call.kind.is_startup() || call.kind == CallKind::Shutdown));
    steady.find(|call| call.count > 1 && steady_seconds(call) >= min_seconds).map(TraceGap::SlowCall)
}

fn gap_in_kernels<'a>(analysis: &'a Context, diagnosis: &'a Diagnosis) -> Option<TraceGap<'a>> {
    let process = diagnosis.process;
    let kernels = || examined(analysis).flat_map(|process| &process.kernels).filter(|kernel| !kernel.reduction);
    if kernels().any(|kernel| kernel.shape.is_none()) {
        return Some(TraceGap::NoGrids);
    }
    let is_narrow =
        |kernel: &&Kernel| kernel.shape.is_some_and(|shape| analysis.underfills(shape) || shape.threads == 1);
    if let Some(kernel) = kernels().filter(is_narrow).find(|kernel| may_last_long(kernel)) {
        return Some(TraceGap::NarrowKernel(kernel));
    }
    if let Some(note) = diagnosis.findings.iter().find(|finding| is_open_note(finding)) {
        return Some(TraceGap::UnpricedNote(note));
    }
    if process.kernels.iter().all(|kernel| kernel.launches <= 1) {
        return Some(TraceGap::NoLoop);
    }
    None
}

/// A note on a fault whose cost only times can show.
fn is_open_note(finding: &Finding) -> bool {
    finding.severity == Severity::Note
        && finding.saving.is_none()
        && finding.part_of.is_none()
        && finding.rule != one_off_cost::RULE.id
}
