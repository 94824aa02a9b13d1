//! Finds the part of a run that repeats, between its set-up and its end.

use offlens_model::NameId;
use rustc_hash::FxHashMap;

use crate::trace::{
    events::{DeviceWork, HostRole, Interval},
    kinds::{DeviceKind, EventKinds, Repeats},
};

/// A kernel that is launched this often belongs to the steps. Judged: a warm-up and one real launch are no loop.
const MIN_LAUNCHES_IN_STEPS: u64 = 3;
/// A range marks the steps if it fills this share of the time from its first start to its last end.
/// Judged: with less, it is one phase of a step.
const MIN_SHARE_OF_STEP_RANGE: f64 = 0.9;
/// The steps hold at least this share of the GPU's work. Judged: otherwise the loop is not what the program is about.
const MIN_SHARE_OF_WORK: f64 = 0.5;

pub struct Steps {
    pub extent: Interval,
    pub range: Option<NameId>,
    /// Otherwise the extent is that of all the GPU's work.
    pub do_repeat: bool,
}

/// `None` where the GPU did nothing.
pub fn find_steps(kinds: &EventKinds) -> Option<Steps> {
    let all_work = joined(kinds.device.iter().map(|kind| kind.repeats.extent))?;
    let kernels = repeated_kernels(kinds);
    let by_range = step_range(kinds).map(|(name, marked)| {
        // The CPU can leave the last step long before the GPU has done its work.
        let begun_in_steps = kernels.iter().filter(|kernel| kernel.start < marked.end);
        let end = begun_in_steps.map(|kernel| kernel.end).fold(marked.end, i64::max);
        Steps { extent: Interval { start: marked.start, end }, range: Some(name), do_repeat: true }
    });
    let by_kernels = joined(kernels.iter().copied()).map(|extent| Steps { extent, range: None, do_repeat: true });
    let steps = by_range.into_iter().chain(by_kernels).find(|steps| holds_most_work(steps.extent, &kinds.device));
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

/// The extent of each kernel that repeats. All graphs count as one kernel.
fn repeated_kernels(kinds: &EventKinds) -> Vec<Interval> {
    let launches = kinds.device.iter().filter_map(|kind| match kind.first.work {
        DeviceWork::Kernel(launch) => Some((Some(launch.name), kind.repeats)),
        DeviceWork::Graph => Some((None, kind.repeats)),
        _ => None,
    });
    let repeated = sum_by_key(launches).into_values().filter(|repeats| repeats.count >= MIN_LAUNCHES_IN_STEPS);
    repeated.map(|repeats| repeats.extent).collect()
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

/// The events of each kind are taken to be spread evenly over their extent.
fn holds_most_work(steps: Interval, kinds: &[DeviceKind]) -> bool {
    let (mut inside, mut all) = (0.0, 0.0);
    for Repeats { nanoseconds, extent, .. } in kinds.iter().map(|kind| kind.repeats) {
        let share = extent.within(steps).nanoseconds() as f64 / extent.nanoseconds().max(1) as f64;
        inside += share * nanoseconds as f64;
        all += nanoseconds as f64;
    }
    inside >= MIN_SHARE_OF_WORK * all
}
