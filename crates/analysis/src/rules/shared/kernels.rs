//! Figures of kernels.

use std::{borrow::Cow, cmp::Reverse};

use offlens_model::{Kernel, LaunchGroup, Name, Shape, SharedSort};
use rustc_hash::FxHashMap;

use super::lists::indices_where;
use crate::{order::SortableFigure, run::Process};

/// A kernel with this many launches is taken to run in the time loop. Judged: set-up seldom repeats a kernel so often.
const MIN_LAUNCHES_IN_TIME_LOOP: u64 = 5;

/// The time of all launches, or zero where the log has none.
pub fn total_seconds(kernel: &Kernel) -> f64 {
    kernel.time.map_or(0.0, |time| time.seconds)
}

/// The time of one launch.
pub fn mean_seconds(kernel: &Kernel) -> Option<f64> {
    kernel.time.map(|time| time.seconds / kernel.launches.max(1) as f64)
}

/// The kernel's counted launches, as one kernel for each shape. Their counters would mislead as one mean.
pub fn launches_by_shape(kernel: &Kernel) -> Vec<Cow<'_, Kernel>> {
    if kernel.groups.is_empty() {
        return vec![Cow::Borrowed(kernel)];
    }
    let as_kernel = |group: &LaunchGroup| Kernel {
        name: kernel.name.clone(),
        label: kernel.label.clone(),
        reduction: kernel.reduction,
        from_library: kernel.from_library,
        launches: group.launches,
        time: group.time,
        shape: Some(group.shape),
        resources: group.resources.clone(),
        counters: group.counters.clone(),
        ..Kernel::default()
    };
    kernel.groups.iter().map(as_kernel).map(Cow::Owned).collect()
}

/// The share that one of [`launches_by_shape`] has in all: of the time, or without times of the threads.
pub fn share_of_launches(group: &Kernel, all: &[Cow<Kernel>]) -> f64 {
    let weight = |group: &Kernel| match group.time {
        Some(time) => time.seconds,
        None => group.launches as f64 * group.shape.map_or(1, Shape::all_threads) as f64,
    };
    let total: f64 = all.iter().map(|group| weight(group)).sum();
    if total > 0.0 { weight(group) / total } else { 1.0 / all.len() as f64 }
}

/// The launches of the shape that takes longest, and their share of the kernel.
pub fn main_launches(kernel: &Kernel) -> (Cow<'_, Kernel>, f64) {
    let groups = launches_by_shape(kernel);
    let shares = groups.iter().map(|group| (group.clone(), share_of_launches(group, &groups)));
    shares.max_by_key(|(_, share)| SortableFigure(*share)).unwrap_or((Cow::Borrowed(kernel), 1.0))
}

/// The time of these kernels of the process together.
pub fn seconds_of(process: &Process, indices: &[usize]) -> f64 {
    indices.iter().map(|&index| total_seconds(&process.kernels[index])).sum()
}

pub fn labels_of(process: &Process, indices: &[usize]) -> Vec<Name> {
    indices.iter().map(|&index| process.kernels[index].label.clone()).collect()
}

/// The indices of the process's kernels that pass, sorted by time and then by launches, the largest first.
pub fn longest_kernels_where(process: &Process, passes: impl Fn(&Kernel) -> bool) -> Vec<usize> {
    let mut indices = indices_where(&process.kernels, passes);
    indices.shared_sort_by_key(|&index| {
        let kernel = &process.kernels[index];
        (Reverse(SortableFigure(total_seconds(kernel))), Reverse(kernel.launches))
    });
    indices
}

/// The likely number of time steps. It is the launch count that most kernels share, and the smaller one in a tie.
pub fn likely_step_count(process: &Process) -> Option<u64> {
    let mut kernels_by_launches: FxHashMap<u64, u32> = FxHashMap::default();
    for kernel in process.kernels.iter().filter(|kernel| kernel.launches >= MIN_LAUNCHES_IN_TIME_LOOP) {
        *kernels_by_launches.entry(kernel.launches).or_default() += 1;
    }
    let commonest = kernels_by_launches.into_iter().max_by_key(|&(launches, kernels)| (kernels, Reverse(launches)));
    commonest.map(|(launches, _)| launches)
}
