//! The one time by which runs are judged: the most complete kind that all of them give.

use offlens_model::{Basis, Change, Clock, Direction, HostMemory, Prose, Unit};

use super::visibility::Detail;
use crate::{
    Context,
    cost::{modelled, seconds_without_start},
    cpu::{LoopTable, whole_seconds},
    run::Process,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimeKind {
    /// A timeline's steps, with the GPU's work around them.
    Steps,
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

/// How a time was taken. Two times compare only if they were taken alike.
#[derive(PartialEq)]
enum Circumstances {
    Plain,
    /// A runtime's trace was on, which slows the run down.
    Traced,
    /// A profiler replayed some launches, with other clocks and empty caches.
    Replayed,
}

pub struct CommonTime {
    pub kind: TimeKind,
    /// What a modelled time rests on.
    pub assumption: Option<Prose>,
}

pub struct ComparedTime {
    pub kind: TimeKind,
    pub change: Change,
}

/// The times that a log can give, the most complete first.
const LOGGED_TIMES: [TimeKind; 6] =
    [TimeKind::Steps, TimeKind::Wall, TimeKind::Gpu, TimeKind::Kernels, TimeKind::Copies, TimeKind::Sampled];

/// Whether the log gives a time, or something to model one from.
pub fn has_any_time(cx: &Context) -> bool {
    LOGGED_TIMES.into_iter().chain([TimeKind::ModelledOffload]).any(|kind| kind.seconds(cx) > Some(0.0))
}

/// If the logs have no time in common, this gives all contexts the same machine and takes a modelled time.
pub fn best_common_time(contexts: &mut [&mut Context]) -> Option<CommonTime> {
    let is_given_by_all = |kind: TimeKind, contexts: &[&mut Context]| {
        let sum: Option<f64> = contexts.iter().map(|cx| kind.seconds(cx)).sum();
        sum > Some(0.0) && kind.is_taken_alike(contexts.iter().map(|cx| &**cx))
    };
    if let Some(kind) = LOGGED_TIMES.into_iter().find(|&kind| is_given_by_all(kind, contexts)) {
        return Some(CommonTime { kind, assumption: None });
    }
    use_one_machine(contexts);
    let (kind, limitation) = modelled_kind(contexts)?;
    if !is_given_by_all(kind, contexts) {
        return None;
    }
    Some(CommonTime { kind, assumption: Some(format!("{limitation} {}", contexts[0].machine.used(true).account)) })
}

/// The model that covers all logs alike, and what it cannot show.
fn modelled_kind(contexts: &[&mut Context]) -> Option<(TimeKind, Prose)> {
    let count_showing = |detail: Detail| contexts.iter().filter(|cx| detail.is_shown_by(&cx.run)).count();
    // What only some logs record would count against their runs.
    let is_one_sided = |detail: Detail| (1..contexts.len()).contains(&count_showing(detail));
    if is_one_sided(Detail::Copies) || is_one_sided(Detail::CopySizes) {
        return None;
    }
    let (all, some_list) = if contexts.len() == 2 { ("both", "one lists") } else { ("all", "some list") };
    let has_gpu_times = count_showing(Detail::KernelTimes) + count_showing(Detail::CopyTimes) > 0;
    if has_gpu_times || is_one_sided(Detail::HostCalls) {
        let limitation = format!(
            "The logs have no measured time in common. So one model estimates the time of the copies in {all} runs, \
             and no measured time is used."
        );
        return Some((TimeKind::ModelledCopies, limitation));
    }
    if is_one_sided(Detail::Launches) || is_one_sided(Detail::Allocations) {
        let limitation = format!(
            "The logs do not time the GPU, and only {some_list} launches and allocations. So the runs are compared \
             only by the estimated time of their copies."
        );
        return Some((TimeKind::ModelledCopies, limitation));
    }
    let limitation = "The logs do not time the GPU. So the time is an estimate for the copies, allocations and \
                      launches that they list. It cannot show whether a kernel became faster or slower.";
    Some((TimeKind::ModelledOffload, limitation.into()))
}

/// All runs are priced on one machine, so that a change of assumption is not taken for a change of the program.
fn use_one_machine(contexts: &mut [&mut Context]) {
    let first_known = contexts.iter().find(|cx| cx.machine.device().is_some()).or(contexts.first());
    let Some(machine) = first_known.map(|cx| cx.machine.clone()) else { return };
    for cx in contexts {
        cx.machine = machine.clone();
        cx.as_measured = machine.clone();
        // A wall time would scale the model of its own run only.
        cx.given_wall_seconds = None;
    }
}

impl TimeKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Steps => "Time without start-up",
            Self::Wall => "Wall time",
            Self::Gpu => "GPU time",
            Self::Kernels => "Kernel time",
            Self::Copies | Self::ModelledCopies => "Copy time",
            Self::Sampled => "Sampled time",
            Self::ModelledOffload => "Time that the log explains",
        }
    }

    pub fn basis(self) -> Basis {
        match self {
            Self::Steps | Self::Wall | Self::Gpu | Self::Kernels | Self::Copies => Basis::Measured,
            Self::Sampled => Basis::Derived,
            Self::ModelledCopies | Self::ModelledOffload => Basis::Estimated,
        }
    }

    pub fn is_taken_alike<'c, 'a: 'c>(self, contexts: impl Iterator<Item = &'c Context<'a>>) -> bool {
        let circumstances: Vec<Circumstances> = contexts.map(|cx| self.circumstances(cx)).collect();
        circumstances.windows(2).all(|pair| pair[0] == pair[1])
    }

    /// Whether this time was taken with a runtime's trace on, which slows a run down.
    pub fn is_slowed_by_trace(self, cx: &Context) -> bool {
        self.circumstances(cx) == Circumstances::Traced
    }

    fn circumstances(self, cx: &Context) -> Circumstances {
        let processes = &cx.run.processes;
        let is_traced = |process: &Process| process.wall_seconds.is_some() && process.scope.runtime;
        match self {
            Self::Wall if cx.given_wall_seconds.is_none() && processes.iter().any(is_traced) => Circumstances::Traced,
            Self::Gpu | Self::Kernels if processes.iter().any(|process| process.scope.replayed) => {
                Circumstances::Replayed
            }
            _ => Circumstances::Plain,
        }
    }

    /// `None` if a run lacks this time.
    pub fn compare(self, [before, after]: [&Context; 2]) -> Option<ComparedTime> {
        let (before, after) = (self.seconds(before)?, self.seconds(after)?);
        let change = Change { label: self.label().into(), unit: Unit::Seconds, basis: self.basis(), before, after };
        Some(ComparedTime { kind: self, change })
    }

    pub fn seconds(self, cx: &Context) -> Option<f64> {
        match self {
            Self::Steps if cx.given_wall_seconds.is_some() => None,
            Self::Steps => {
                let has_steps = |process: &Process| {
                    process.time_split.is_some_and(|split| split.has_steps) && seconds_without_start(process).is_some()
                };
                on_slowest_rank(cx, seconds_without_start).filter(|_| cx.run.processes.iter().all(has_steps))
            }
            Self::Wall => cx.given_wall_seconds.or_else(|| cx.run.wall_seconds()),
            Self::Sampled => sampled_seconds(cx),
            _ => on_slowest_rank(cx, |process| self.seconds_of_process(cx, process)),
        }
    }

    /// `None` for the sampled time, which is of a whole run.
    pub fn seconds_of_process(self, cx: &Context, process: &Process) -> Option<f64> {
        let summed_over_its_ranks = match self {
            Self::Steps => return seconds_without_start(process),
            Self::Wall => return process.wall_seconds,
            Self::Sampled => return None,
            Self::Gpu => gpu_seconds(process)?,
            Self::Kernels => process.kernel_seconds?,
            Self::Copies => process.copy_seconds()?,
            Self::ModelledCopies => modelled_copy_seconds(cx, process, &Direction::BOTH)?,
            Self::ModelledOffload => cx.costs(process).accounted.estimate,
        };
        Some(process.seconds_of_one_rank(summed_over_its_ranks))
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

pub fn modelled_copy_seconds(cx: &Context, process: &Process, directions: &[Direction]) -> Option<f64> {
    if process.flows.iter().all(|flow| flow.bytes.is_none()) {
        return None;
    }
    // Only some logs tell pinned memory, so all copies are priced as pageable.
    let seconds = |row| modelled(&cx.machine, row, Some(HostMemory::Pageable), Clock::Wall).estimate;
    let over_link = process.transfers.iter().filter(|row| directions.contains(&row.direction));
    Some(over_link.map(seconds).fold(0.0, |sum, more| sum + more))
}
