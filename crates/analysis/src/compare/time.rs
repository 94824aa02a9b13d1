//! The one time by which two runs are judged: the most complete kind that both give.

use offlens_model::{Basis, Change, Prose, Unit};

use crate::{
    Context,
    cpu::{LoopTable, whole_seconds},
    run::Process,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimeKind {
    Wall,
    /// Kernels, copies and fills.
    Gpu,
    Kernels,
    Copies,
    /// The time of which CPU loops or functions are shares.
    Sampled,
    ModelledCopies,
    /// The modelled cost of copies, allocations and launches.
    ModelledOffload,
}

pub struct ComparedTime {
    pub kind: TimeKind,
    pub change: Change,
    /// What a modelled time rests on.
    pub assumption: Option<Prose>,
}

/// The times that a log can give, the most complete first.
const LOGGED_TIMES: [TimeKind; 5] =
    [TimeKind::Wall, TimeKind::Gpu, TimeKind::Kernels, TimeKind::Copies, TimeKind::Sampled];

/// If the logs have no time in common, this gives both contexts the same machine and compares modelled times.
pub fn best_common_time(contexts: &mut [Context; 2]) -> Option<ComparedTime> {
    if let Some(time) = LOGGED_TIMES.into_iter().find_map(|kind| kind.compare(contexts)) {
        return Some(time);
    }
    use_one_machine(contexts);
    let processes = || contexts.iter().flat_map(|cx| &cx.run.processes);
    let (kind, limitation) = if processes().any(|process| process.kernel_seconds.is_some()) {
        // Kernel times on one side only would count against that side.
        (TimeKind::ModelledCopies, "Only one log times its kernels, so the runs are compared by their copies alone.")
    } else if processes().any(|process| process.scope.copies) && processes().any(|process| !process.scope.copies) {
        // So would copies that only one side records.
        return None;
    } else {
        let limitation = "The logs hold no times. Offload time is the modelled cost of their copies, allocations and \
                          launches; it cannot show that a kernel became faster or slower.";
        (TimeKind::ModelledOffload, limitation)
    };
    let assumption = format!("{limitation} {}", contexts[0].machine.used(true).account);
    Some(ComparedTime { assumption: Some(assumption), ..kind.compare(contexts)? })
}

/// Both runs are priced on one machine, so that a change of assumption is not taken for a change of the program.
fn use_one_machine(contexts: &mut [Context; 2]) {
    let [before, after] = &*contexts;
    let only_second_is_known = before.machine.device().is_none() && after.machine.device().is_some();
    let machine = if only_second_is_known { after.machine.clone() } else { before.machine.clone() };
    for cx in contexts {
        cx.machine = machine.clone();
        cx.as_measured = machine.clone();
    }
}

impl TimeKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Wall => "Wall time",
            Self::Gpu => "GPU time",
            Self::Kernels => "Kernel time",
            Self::Copies | Self::ModelledCopies => "Copy time",
            Self::Sampled => "Sampled time",
            Self::ModelledOffload => "Offload time",
        }
    }

    fn basis(self) -> Basis {
        match self {
            Self::Wall | Self::Gpu | Self::Kernels | Self::Copies => Basis::Measured,
            Self::Sampled => Basis::Derived,
            Self::ModelledCopies | Self::ModelledOffload => Basis::Estimated,
        }
    }

    /// `None` if a run lacks this time, or if it is zero in both.
    fn compare(self, [before, after]: &[Context; 2]) -> Option<ComparedTime> {
        let (before, after) = (self.seconds(before)?, self.seconds(after)?);
        let change = Change { label: self.label().into(), unit: Unit::Seconds, basis: self.basis(), before, after };
        if before + after > 0.0 { Some(ComparedTime { kind: self, change, assumption: None }) } else { None }
    }

    fn seconds(self, cx: &Context) -> Option<f64> {
        match self {
            Self::Wall => cx.options.wall_seconds.or_else(|| cx.run.wall_seconds()),
            Self::Gpu => on_slowest_rank(cx, gpu_seconds),
            Self::Kernels => on_slowest_rank(cx, |process| process.kernel_seconds),
            Self::Copies => on_slowest_rank(cx, |process| process.copy_seconds()),
            Self::Sampled => sampled_seconds(cx),
            Self::ModelledCopies => on_slowest_rank(cx, |process| modelled_copy_seconds(cx, process)),
            Self::ModelledOffload => on_slowest_rank(cx, |process| Some(cx.costs(process).accounted.estimate)),
        }
    }
}

/// Ranks run side by side, so the slowest counts. Runs of one rank that were pasted into one input add up.
fn on_slowest_rank(cx: &Context, seconds_of: impl Fn(&Process) -> Option<f64>) -> Option<f64> {
    let by_rank = cx.run.processes.chunk_by(are_runs_of_one_rank);
    let seconds_of_ranks = by_rank.filter_map(|runs| runs.iter().filter_map(&seconds_of).reduce(|sum, run| sum + run));
    seconds_of_ranks.reduce(f64::max)
}

fn are_runs_of_one_rank(one: &Process, other: &Process) -> bool {
    let input_of = |process: &Process| process.sections.first().map(|section| section.first.input);
    one.identity.rank == other.identity.rank
        && one.identity.pid == other.identity.pid
        && input_of(one) == input_of(other)
}

fn gpu_seconds(process: &Process) -> Option<f64> {
    if process.kernel_seconds.is_none() || process.copy_seconds().is_none() {
        return None;
    }
    Some(process.device_seconds())
}

fn sampled_seconds(cx: &Context) -> Option<f64> {
    match LoopTable::new(cx.run.loops) {
        Some(table) => table.sampled_seconds,
        None => whole_seconds(cx.run.functions.iter().filter_map(|row| Some((row.seconds?, row.coverage)))),
    }
}

fn modelled_copy_seconds(cx: &Context, process: &Process) -> Option<f64> {
    if process.flows.iter().all(|flow| flow.bytes.is_none()) {
        return None;
    }
    Some(cx.costs(process).copy_wall.iter().map(|seconds| seconds.estimate).sum())
}
