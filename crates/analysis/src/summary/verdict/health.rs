//! Tells "nothing is wrong" from "this log cannot tell", where no rule warns.
//!
//! Each kind of evidence has a function that goes through what could hide a fault, the largest thing first, and
//! returns the first doubt. A run is healthy only if none is left.

use offlens_model::{Cause, Counters, Kernel, Note};

use super::{
    dispatches,
    doubt::{Doubt, MIN_COPIES_IN_LOOP, NextStep, count_copies},
    ends::{MissingEnd, shows_finish},
    functions,
    pace::Pace,
    roofs::share_at_roofs,
    trace::judge_trace,
};
use crate::{
    Context,
    balance::is_communication,
    cpu::LoopTable,
    rules::{
        Diagnosis,
        cpu::low_coverage,
        data::slow_link,
        dispatches::is_timed_by_dispatches,
        shared::kernels::{longest_kernels_where, total_seconds},
        whole::untracked_time::host_calls::{MIN_EXPLAINED_SHARE, dominant_call},
    },
    run::{Process, Run},
    summary::has_copy_sizes,
};

/// Less GPU work than this cannot be judged. Judged: it is as long as a few dozen launches and waits.
const MIN_TELLING_SECONDS: f64 = 1e-3;
/// A run is short if all that the log accounts for takes less. Judged: its savings are too brief for a warning.
const MAX_SHORT_RUN_SECONDS: f64 = 0.05;
/// From this share of a time on, one thing leads the verdict. Judged: it then outweighs all else.
pub const MIN_LEADING_SHARE: f64 = 0.5;
/// A healthy run leaves at most this share of its time to idleness, or to copies. Judged: Amdahl's law then allows
/// 1.25x for either.
pub const MAX_HEALTHY_SHARE_OUTSIDE_KERNELS: f64 = 0.2;
/// Idle time of this length is more than the start of the GPU. Judged: starting it can take most of a second.
const MIN_LONG_IDLE_SECONDS: f64 = 1.0;
/// A kernel with this share of the kernel time is dominant. Judged: halving it alone would gain 1.2x.
pub const MIN_DOMINANT_SHARE: f64 = 1.0 / 3.0;
/// Notes that together save this share of the time leave a doubt. Judged: it is twice what makes one rule warn.
const MIN_SHARE_OF_NOTES: f64 = 0.1;
/// Loops are not tuned if vectorising all of them could gain this factor. Judged: it is the bar for a GPU's idle time.
const MIN_SPEEDUP_OF_UNTUNED_LOOPS: f64 = 1.25;

/// What a log shows to be in order.
pub enum Health {
    /// A runtime's trace shows no array that is copied again and again, and no large kernel with few threads.
    DataStaysOnGpu,
    KernelsAtRoofs {
        share: f64,
        is_rest_of_run_seen: bool,
    },
    /// A timeline shows the GPU busy with full grids, and no kernel stands out.
    GpuIsBusy {
        busy_share: f64,
    },
    LoopsAreTuned,
}

impl Health {
    /// The measurement that would show what this log cannot.
    pub fn further_step(&self) -> Option<NextStep<'static>> {
        match self {
            Self::DataStaysOnGpu => Some(NextStep::Profile),
            Self::GpuIsBusy { .. } => Some(NextStep::Counters(None)),
            Self::KernelsAtRoofs { .. } | Self::LoopsAreTuned => None,
        }
    }
}

/// Whether lines are missing from a log that the totals rest on.
pub fn is_incomplete(run: &Run) -> bool {
    if run.processes.is_empty() {
        return run.profile.sections.iter().any(|section| section.scope.incomplete);
    }
    run.processes.iter().any(|process| process.scope.incomplete)
}

pub fn judge<'a>(analysis: &'a Context, diagnosis: &'a Diagnosis) -> Result<Health, Doubt<'a>> {
    let (run, process) = (&analysis.run, diagnosis.process);
    if is_timed_by_dispatches(run) {
        return Err(Doubt::Dispatches(dispatches::doubt(diagnosis)));
    }
    if process.unlisted_graph_launches.is_some() {
        return Err(Doubt::KernelsInGraphs);
    }
    if is_incomplete(run) {
        return Err(Doubt::Incomplete);
    }
    let health = if process.kernel_seconds > Some(0.0) {
        judge_times(analysis, diagnosis)?
    } else if process.scope.replayed {
        return Err(Doubt::CountersLackTimes);
    } else if run.function_basis.is_of_timers && !has_copy_sizes(process) {
        return Err(functions::doubt(run));
    } else if !run.kernels.is_empty() {
        judge_trace(analysis, diagnosis)?
    } else if !run.transfers.is_empty() {
        return Err(Doubt::NoKernels);
    } else if let Some(table) = LoopTable::new(run.loops) {
        judge_loops(&table, diagnosis)?
    } else if !run.functions.is_empty() {
        return Err(functions::doubt(run));
    } else if run.is_only_checked() {
        return Err(Doubt::OnlyChecked);
    } else if run.shows_code_for_gpu() || !run.remarks.is_empty() {
        return Err(Doubt::NotRun { has_kernels: run.shows_code_for_gpu() });
    } else if run.calls.is_empty() && run.tree.is_empty() {
        return Err(Doubt::NoKernels);
    } else {
        return Err(Doubt::OnlyHostTimes);
    };
    check_notes(run, diagnosis)?;
    let seconds_set_aside = run.set_aside.iter().map(Process::device_seconds).fold(0.0, f64::max);
    if seconds_set_aside > diagnosis.costs.whole() {
        return Err(Doubt::LargerLogSetAside { seconds: seconds_set_aside });
    }
    if run.profile.inputs.iter().flat_map(|input| &input.notes).any(|note| note.text != Note::OWN_REPORT) {
        return Err(Doubt::PartlyUnread);
    }
    if run.lacks_launched_ranks() || run.idle_ranks.is_some() {
        return Err(Doubt::RanksMissing);
    }
    Ok(health)
}

pub fn check_notes(run: &Run, diagnosis: &Diagnosis) -> Result<(), Doubt<'static>> {
    let whole = diagnosis.costs.whole();
    let savings = diagnosis.findings.iter().filter_map(|finding| finding.saving.as_ref());
    let share: f64 = savings.map(|saving| saving.share.unwrap_or(saving.seconds.estimate / whole)).sum();
    if share >= MIN_SHARE_OF_NOTES {
        let is_run_short = run.loops.is_empty() && whole < MAX_SHORT_RUN_SECONDS;
        return Err(Doubt::NotesAddUp { share: share.min(1.0), is_run_short });
    }
    Ok(())
}

/// For a log that times only a part of the run, or nothing.
pub fn check_wall_time(diagnosis: &Diagnosis) -> Result<(), Doubt<'static>> {
    let explained_share = diagnosis.costs.accounted.estimate / diagnosis.costs.whole();
    if explained_share < MIN_LEADING_SHARE {
        return Err(Doubt::TimeUnexplained { explained_share });
    }
    Ok(())
}

fn judge_loops(table: &LoopTable, diagnosis: &Diagnosis) -> Result<Health, Doubt<'static>> {
    if table.loops.iter().all(|row| row.vectorized.is_none()) {
        return Err(Doubt::LacksVectorColumns);
    }
    if diagnosis.has_finding_of(&low_coverage::RULE) {
        return Err(Doubt::TimeOutsideLoops { share: 1.0 - table.coverage });
    }
    let speedup = table.speedup(|row| row.speedup_fully_vectorized);
    if speedup >= Some(MIN_SPEEDUP_OF_UNTUNED_LOOPS) && !table.likely_memory_bound() {
        return Err(Doubt::GainSpreadOverLoops);
    }
    Ok(Health::LoopsAreTuned)
}

/// For a log that times the kernels.
fn judge_times<'a>(analysis: &Context, diagnosis: &'a Diagnosis) -> Result<Health, Doubt<'a>> {
    let process = diagnosis.process;
    if process.scope.replayed {
        let share = share_at_roofs(analysis, process)?;
        check_wall_time(diagnosis)?;
        return Ok(Health::KernelsAtRoofs { share, is_rest_of_run_seen: false });
    }
    if let Some(call) = dominant_call(process, &diagnosis.costs) {
        return Err(Doubt::SlowHostCall(call.suspect));
    }
    check_time_outside_kernels(diagnosis, MIN_LEADING_SHARE)?;
    if process.device_seconds() < MIN_TELLING_SECONDS {
        return Err(Doubt::TooShort);
    }
    check_communication(process)?;
    let busy_share = idle_time(diagnosis).map(|(idle_share, _)| 1.0 - idle_share);
    let health = match share_at_roofs(analysis, process) {
        Ok(share) => {
            let is_rest_of_run_seen = busy_share.is_some() && process.copy_seconds().is_some();
            Health::KernelsAtRoofs { share, is_rest_of_run_seen }
        }
        Err(Doubt::KernelNotCounted { kernel, pace }) if !is_dominant(kernel, process) && !pace.is_suspect() => {
            let has_grids = process.kernels.iter().all(|kernel| kernel.shape.is_some());
            match busy_share {
                Some(busy_share) if has_grids => Health::GpuIsBusy { busy_share },
                _ if has_grids => return Err(Doubt::KernelNotCounted { kernel, pace }),
                _ => return Err(Doubt::OnlySums),
            }
        }
        Err(doubt) => return Err(doubt),
    };
    check_time_outside_kernels(diagnosis, MAX_HEALTHY_SHARE_OUTSIDE_KERNELS)?;
    check_time_around_timeline(diagnosis)?;
    Ok(health)
}

fn check_communication(process: &Process) -> Result<(), Doubt<'static>> {
    let seconds: f64 = process.kernels.iter().filter(|kernel| is_communication(kernel)).map(total_seconds).sum();
    let share = seconds / process.kernel_seconds.unwrap_or(0.0);
    if share >= MAX_HEALTHY_SHARE_OUTSIDE_KERNELS { Err(Doubt::Communication { share }) } else { Ok(()) }
}

/// A busy timeline says nothing of what comes before and after it. A wall time or a table of API calls does.
fn check_time_around_timeline(diagnosis: &Diagnosis) -> Result<(), Doubt<'static>> {
    let process = diagnosis.process;
    if diagnosis.costs.wall.is_some() {
        return Ok(());
    }
    if process.copy_seconds().is_none() && !process.scope.copies {
        return Err(Doubt::CopiesUnlisted);
    }
    if process.timed.is_some() && process.calls.is_empty() && !shows_finish(process) {
        return Err(Doubt::MayBeCut(MissingEnd::Finish));
    }
    Ok(())
}

/// In a report with a warning: something larger than what the fixes save, which no finding explains.
pub fn larger_doubt<'a>(analysis: &Context, diagnosis: &'a Diagnosis) -> Option<Doubt<'a>> {
    let process = diagnosis.process;
    let saved_seconds = diagnosis.saving.filter(|_| !is_timed_by_dispatches(&analysis.run))?.estimate;
    let is_unexplained = |seconds: f64| saved_seconds < MIN_EXPLAINED_SHARE * seconds;
    if let Some(call) = dominant_call(process, &diagnosis.costs).filter(|call| is_unexplained(call.seconds)) {
        return Some(Doubt::SlowHostCall(call.suspect));
    }
    let kernel = &process.kernels[*longest_kernels_where(process, |_| true).first()?];
    if kernel.counters != Counters::default() || !is_dominant(kernel, process) || !is_unexplained(total_seconds(kernel))
    {
        return None;
    }
    let pace = Pace::of(kernel, process, analysis);
    if pace.is_suspect() { Some(Doubt::KernelNotCounted { kernel, pace }) } else { None }
}

pub fn is_dominant(kernel: &Kernel, process: &Process) -> bool {
    total_seconds(kernel) >= MIN_DOMINANT_SHARE * process.kernel_seconds.unwrap_or(0.0)
}

/// The share of the run in which the GPU does nothing, and its seconds. `None` without a wall time or a timeline.
fn idle_time(diagnosis: &Diagnosis) -> Option<(f64, f64)> {
    let (process, costs) = (diagnosis.process, &diagnosis.costs);
    let extent = process.timed.and_then(|section| section.order.timeline.extent);
    let total_seconds = costs.wall.or(extent.map(|[start, end]| end - start)).filter(|&seconds| seconds > 0.0)?;
    if let Some(split) = process.time_split {
        let idle_seconds = (total_seconds - split.parts_with_outside_work().busy()).max(0.0);
        return Some((idle_seconds / total_seconds, idle_seconds));
    }
    let kernel_overlap = process.kernel_seconds.unwrap_or(0.0) * (1.0 - costs.kernel_exposed);
    let hidden_copies = process.copy_seconds().unwrap_or(0.0) * costs.hidden_copy_share.unwrap_or(0.0);
    let busy_seconds = process.device_seconds() - kernel_overlap - hidden_copies;
    let idle_seconds = (total_seconds - busy_seconds).max(0.0);
    Some((idle_seconds / total_seconds, idle_seconds))
}

/// Idleness, copies and fills must each take less than `max_share`.
fn check_time_outside_kernels(diagnosis: &Diagnosis, max_share: f64) -> Result<(), Doubt<'static>> {
    let (process, costs) = (diagnosis.process, &diagnosis.costs);
    if let Some((share, seconds)) = idle_time(diagnosis)
        && share >= max_share
    {
        return Err(match process.time_split {
            Some(split) if split.late_starts.count > 1 && split.late_starts.seconds >= MIN_LEADING_SHARE * seconds => {
                Doubt::LateStarts { seconds: split.late_starts.seconds }
            }
            Some(split) if split.seconds() - split.parts().busy() >= MIN_LEADING_SHARE * seconds => Doubt::IdleInSteps,
            Some(split) if !split.is_cut_short => Doubt::IdleAroundSteps { seconds },
            _ => Doubt::IdleGpu { share, seconds, is_long: seconds >= MIN_LONG_IDLE_SECONDS },
        });
    }
    if let Some(devices @ 2..) = process.time_split.map(|split| split.devices) {
        let busy_share = process.device_seconds() / f64::from(devices) / costs.whole();
        if 1.0 - busy_share >= max_share {
            return Err(Doubt::GpusTakeTurns { devices, busy_share });
        }
    }
    let max_seconds = max_share * process.device_seconds();
    let exposed_share = 1.0 - costs.hidden_copy_share.unwrap_or(0.0);
    if process.copy_seconds().unwrap_or(0.0) * exposed_share >= max_seconds {
        let has_rate = process.flows.iter().any(|flow| flow.rate().is_some());
        let is_migrated = process.transfers.iter().any(|row| row.cause == Cause::Migration);
        let has_other_copy_finding = diagnosis.has_finding_of(&slow_link::RULE) || diagnosis.saving.is_some();
        return Err(Doubt::CopiesMayBeNeeded {
            seconds: process.copy_seconds().unwrap_or(0.0),
            are_few: !is_migrated && (1..MIN_COPIES_IN_LOOP).contains(&count_copies(process)),
            is_link_at_usual_rate: has_rate && !is_migrated && !has_other_copy_finding,
        });
    }
    if process.device_memory_seconds() >= max_seconds {
        return Err(Doubt::FillsMayBeNeeded);
    }
    Ok(())
}
