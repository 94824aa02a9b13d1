//! Finds the part of a run that repeats, between its set-up and its end.

use offlens_model::NameId;
use rustc_hash::FxHashMap;

use crate::trace::{
    events::{DeviceWork, HostRole, Interval},
    kinds::{EventKinds, Repeats},
};

/// A kernel that is launched this often belongs to the steps. Judged: a warm-up and one real launch are no loop.
const MIN_LAUNCHES_IN_STEPS: u64 = 3;
/// A range marks the steps if it fills this share of the time from its first start to its last end.
/// Judged: with less, it is one phase of a step.
const MIN_SHARE_OF_STEP_RANGE: f64 = 0.9;
/// The steps hold at least this share of the kernel time. Judged: otherwise the loop is not what the program is about.
const MIN_SHARE_OF_KERNEL_TIME: f64 = 0.5;

pub struct Steps {
    pub extent: Interval,
    pub range: Option<NameId>,
    /// Otherwise the extent is that of all the GPU's work.
    pub do_repeat: bool,
}

/// `None` where the GPU did nothing.
pub fn find_steps(kinds: &EventKinds) -> Option<Steps> {
    let all_work = joined(kinds.device.iter().map(|kind| kind.repeats.extent))?;
    let kernels = kernels_by_name(kinds);
    let repeated = || kernels.iter().filter(|kernel| kernel.count >= MIN_LAUNCHES_IN_STEPS).map(|kernel| kernel.extent);
    let by_range = step_range(kinds).map(|(name, marked)| {
        // The CPU can leave the last step long before the GPU has done its work.
        let begun_in_steps = repeated().filter(|kernel| kernel.start < marked.end);
        let end = begun_in_steps.map(|kernel| kernel.end).fold(marked.end, i64::max);
        Steps { extent: Interval { start: marked.start, end }, range: Some(name), do_repeat: true }
    });
    let by_kernels = joined(repeated()).map(|extent| Steps { extent, range: None, do_repeat: true });
    let steps =
        by_range.into_iter().chain(by_kernels).find(|steps| may_hold_most_kernels(steps.extent, all_work, &kernels));
    Some(steps.unwrap_or(Steps { extent: all_work, range: None, do_repeat: false }))
}

fn joined(intervals: impl Iterator<Item = Interval>) -> Option<Interval> {
    intervals.reduce(Interval::joined)
}

fn sum_by_key<Key: Eq + std::hash::Hash>(all: impl Iterator<Item = (Key, Repeats)>) -> FxHashMap<Key, Repeats> {
    let mut sums: FxHashMap<Key, Repeats> = FxHashMap::default();
    for (key, repeats) in all {
        sums.entry(key).and_modify(|sum| sum.add(repeats)).or_insert(repeats);
    }
    sums
}

/// All graphs count as one kernel.
fn kernels_by_name(kinds: &EventKinds) -> Vec<Repeats> {
    let launches = kinds.device.iter().filter_map(|kind| match kind.first.work {
        DeviceWork::Kernel(launch) => Some((Some(launch.name), kind.repeats)),
        DeviceWork::Graph => Some((None, kind.repeats)),
        _ => None,
    });
    sum_by_key(launches).into_values().collect()
}

/// The longest of the ranges that follow one another closely, with its extent.
fn step_range(kinds: &EventKinds) -> Option<(NameId, Interval)> {
    let ranges = kinds.host.iter().filter(|kind| kind.first.role == HostRole::Range);
    let by_thread = sum_by_key(ranges.map(|kind| ((kind.first.name, kind.thread), kind.repeats)));
    let candidates = by_thread.into_iter().filter(|(_, repeats)| {
        repeats.count > 1 && repeats.nanoseconds as f64 >= MIN_SHARE_OF_STEP_RANGE * repeats.extent.nanoseconds() as f64
    });
    let ((name, _), repeats) = candidates.max_by_key(|(_, repeats)| (repeats.nanoseconds, repeats.count))?;
    Some((name, repeats.extent))
}

/// Whether the steps meet most kernels, and last long enough for them. Kernels that run side by side count once.
fn may_hold_most_kernels(steps: Interval, all_work: Interval, kernels: &[Repeats]) -> bool {
    let time_within = |extent: Interval| {
        let met = kernels.iter().filter(|kernel| kernel.extent.within(extent).nanoseconds() > 0);
        met.map(|kernel| kernel.nanoseconds as f64).sum::<f64>().min(extent.nanoseconds() as f64)
    };
    time_within(steps) >= MIN_SHARE_OF_KERNEL_TIME * time_within(all_work)
}
