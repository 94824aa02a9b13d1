//! The bar under the verdict, which shows where the time went.

use offlens_model::{Activity, Basis, Breakdown, CpuLoop, Direction, HostWork, Layer, NodeKind, Part, Unit};

use super::{
    gpu_time::{GpuTime, OutsideTimeline, TimeUse},
    name_of_slowest,
    steps::label_and_activity,
};
use crate::{
    cpu::LoopTable,
    flat_profile::FlatProfile,
    order::largest_first,
    rules::{
        Diagnosis,
        dispatches::{DispatchTimes, is_timed_by_dispatches},
        shared::loops::{coverage_where, is_mostly_scalar},
        wording::{host_work::label_of_work, phrases::capitalized},
    },
    run::{Process, Run},
};

pub const UPLOADS: &str = "Uploads";
pub const DOWNLOADS: &str = "Downloads";

/// The colours of a bar's named parts. There are as many such parts as colours.
const NAMED_PART_COLOURS: [Activity; 3] = [Activity::Host, Activity::Allocation, Activity::Wait];
/// The timers under the root may add up to this many times the root. Judged: it allows only for rounding.
const MAX_RATIO_OF_CHILDREN_TO_ROOT: f64 = 1.001;

/// Judged: a smaller part of a flat profile is only the rounding of its shares.
const MIN_SHARE_OF_FUNCTIONS_PART: f64 = 1e-6;

/// The first bar that the logs have the figures for.
pub fn breakdown(run: &Run, diagnosis: &Diagnosis) -> Option<Breakdown> {
    if is_timed_by_dispatches(run) {
        return dispatches_bar(run, diagnosis);
    }
    gpu_bar(run, diagnosis)
        .or_else(|| loops_bar(run))
        .or_else(|| functions_bar(run))
        .or_else(|| tree_bar(diagnosis.process))
        .or_else(|| calls_bar(diagnosis.process))
}

/// A part whose share is not known yet.
pub fn part(label: &str, activity: Activity, value: f64) -> Part {
    Part { label: label.into(), activity, value, share: 0.0 }
}

fn sum_of(parts: &[Part]) -> f64 {
    parts.iter().map(|part| part.value).sum()
}

/// Drops the empty parts, and gives the others their shares.
fn bar(title: &str, unit: Unit, basis: Basis, mut parts: Vec<Part>) -> Option<Breakdown> {
    parts.retain(|part| part.value > 0.0);
    if parts.is_empty() {
        return None;
    }
    let total = sum_of(&parts);
    for part in &mut parts {
        part.share = part.value / total;
    }
    Some(Breakdown { title: title.into(), unit, basis, total, parts })
}

/// With several processes, the title says which one the bar shows.
fn title_of_slowest(title: &str, run: &Run, slowest: &Process) -> String {
    match name_of_slowest(run, slowest, &slowest.name.plain()) {
        Some(name) => format!("{title}, for {name}"),
        None => title.into(),
    }
}

fn dispatches_bar(run: &Run, diagnosis: &Diagnosis) -> Option<Breakdown> {
    let times = DispatchTimes::of(diagnosis.process, &diagnosis.costs);
    let mut parts = vec![
        part("Uploads", Activity::Upload, times.uploads),
        part("Downloads", Activity::Download, times.downloads),
        part("Kernels", Activity::Kernel, times.kernels),
        part("Filling views", Activity::Allocation, times.fills),
        part("Other copies", Activity::DeviceMemory, times.other_copies),
        part("Outside Kokkos", Activity::Host, times.outside.unwrap_or(0.0)),
    ];
    let missing_seconds = times.wall.filter(|_| times.outside.is_none()).map_or(0.0, |wall| wall - times.inside());
    parts.push(part("Not listed", Activity::Unknown, times.hidden + missing_seconds));
    let title = if times.wall.is_some() { "Wall time" } else { "Time that the log lists" };
    bar(&title_of_slowest(title, run, diagnosis.process), Unit::Seconds, Basis::Measured, parts)
}

fn gpu_bar(run: &Run, diagnosis: &Diagnosis) -> Option<Breakdown> {
    let time = GpuTime::of(diagnosis.process, &diagnosis.costs)?;
    let title = title_of_slowest(&capitalized(time.total.name()), run, diagnosis.process);
    bar(&title, Unit::Seconds, time.basis, time.parts.into_iter().map(part_of_gpu_time).collect())
}

fn part_of_gpu_time((time_use, seconds): (TimeUse, f64)) -> Part {
    let (label, activity) = match time_use {
        TimeUse::Part(time_part) => label_and_activity(time_part),
        TimeUse::Copies(Direction::ToDevice) => (UPLOADS, Activity::Upload),
        TimeUse::Copies(_) => (DOWNLOADS, Activity::Download),
        TimeUse::FastestKernels => ("Kernels at their fastest", Activity::Kernel),
        TimeUse::Calls => ("CPU time in GPU calls (estimated)", Activity::Host),
        TimeUse::Allocations => ("Allocations", Activity::Allocation),
        TimeUse::Launches => ("Launches", Activity::Host),
        TimeUse::Idle => ("GPU idle", Activity::Unknown),
        TimeUse::IdleOutsideTimeline(OutsideTimeline::AfterCut) => ("Other idle time", Activity::Unknown),
        TimeUse::IdleOutsideTimeline(OutsideTimeline::AroundSteps) => {
            ("Idle before and after the steps", Activity::Unknown)
        }
        TimeUse::IdleOutsideTimeline(OutsideTimeline::AtStartAndEnd) => {
            ("Idle at the start and end", Activity::Unknown)
        }
        TimeUse::Untimed => ("Kernels and CPU work", Activity::Unknown),
    };
    part(label, activity, seconds)
}

fn loops_bar(run: &Run) -> Option<Breakdown> {
    let table = LoopTable::new(run.loops)?;
    let unit = if table.sampled_seconds.is_some() { Unit::Seconds } else { Unit::Share };
    let whole = table.sampled_seconds.unwrap_or(1.0);
    let value_of = |passes: fn(&CpuLoop) -> bool| coverage_where(table.loops, passes) * whole;
    let unknown_label = if table.loops.iter().any(|row| row.vectorized.is_some()) { "Other loops" } else { "Loops" };
    let parts = vec![
        part(
            "Mostly vectorised loops",
            Activity::Kernel,
            value_of(|row| row.vectorized.is_some() && !is_mostly_scalar(row)),
        ),
        part("Mostly scalar loops", Activity::Host, value_of(is_mostly_scalar)),
        part(unknown_label, Activity::DeviceMemory, value_of(|row| row.vectorized.is_none())),
        part("Outside the table", Activity::Unknown, (1.0 - table.coverage) * whole),
    ];
    bar("Sampled time", unit, Basis::Derived, parts)
}

/// The largest few of the named values, and then the rest of `whole` as one part.
fn largest_and_rest(mut named_values: Vec<(&str, f64)>, whole: f64, rest_label: &str) -> Vec<Part> {
    largest_first(&mut named_values, |&(_, value)| value);
    let largest = named_values.into_iter().zip(NAMED_PART_COLOURS);
    let mut parts: Vec<Part> = largest.map(|((name, value), colour)| part(name, colour, value)).collect();
    parts.push(part(rest_label, Activity::Unknown, whole - sum_of(&parts)));
    parts
}

/// The program's largest routines by name, and then each kind of other work.
fn functions_bar(run: &Run) -> Option<Breakdown> {
    const ROUTINE_COLOURS: [Activity; 2] = [Activity::Host, Activity::Allocation];
    let profile = FlatProfile::of(run)?;
    let largest = profile.rows_of(HostWork::Program).zip(ROUTINE_COLOURS);
    let mut parts: Vec<Part> = largest.map(|(row, colour)| part(row.shown_name(), colour, row.coverage)).collect();
    let other_routines = profile.share_of(HostWork::Program) + profile.share_of(HostWork::Intrinsic) - sum_of(&parts);
    parts.push(part(label_of_work(HostWork::Program), Activity::DeviceMemory, other_routines));
    for (work, colour) in [
        (HostWork::GpuRuntime, Activity::Kernel),
        (HostWork::NumericalLibrary, Activity::Upload),
        (HostWork::Communication, Activity::Wait),
        (HostWork::InputOutput, Activity::Download),
    ] {
        parts.push(part(label_of_work(work), colour, profile.share_of(work)));
    }
    parts.push(part("All other time", Activity::Unknown, 1.0 - sum_of(&parts)));
    parts.retain(|part| part.value >= MIN_SHARE_OF_FUNCTIONS_PART);
    parts.iter_mut().for_each(|part| part.value *= profile.seconds.unwrap_or(1.0));
    let title = if profile.basis.is_of_timers { "Own time of each timer" } else { "Sampled time" };
    let mean = if run.are_functions_means() { ", mean of the ranks" } else { "" };
    let unit = if profile.seconds.is_some() { Unit::Seconds } else { Unit::Share };
    bar(&format!("{title}{mean}"), unit, Basis::Measured, parts)
}

fn tree_bar(process: &Process) -> Option<Breakdown> {
    let tree = process.tree;
    let root = tree.iter().position(|node| node.kind == NodeKind::Root)?;
    let root_seconds = tree[root].time?.seconds;
    let children = tree.iter().filter(|node| node.parent == Some(root as u32) && !node.kind.on_device());
    let timers: Vec<(&str, f64)> = children.filter_map(|node| Some((&*node.label, node.time?.seconds))).collect();
    let timer_seconds: f64 = timers.iter().map(|(_, seconds)| seconds).sum();
    // Timers on several threads add up to more than the run.
    if timers.is_empty() || timer_seconds > MAX_RATIO_OF_CHILDREN_TO_ROOT * root_seconds {
        return None;
    }
    bar("Wall time", Unit::Seconds, Basis::Measured, largest_and_rest(timers, root_seconds, "All other time"))
}

/// API calls do not nest, so their times add up.
fn calls_bar(process: &Process) -> Option<Breakdown> {
    let api_calls = process.calls.iter().filter(|call| call.layer == Layer::Api);
    let calls: Vec<(&str, f64)> = api_calls.map(|call| (&*call.name, call.time.seconds)).collect();
    let whole = calls.iter().map(|(_, seconds)| seconds).sum();
    bar("CPU time in GPU calls", Unit::Seconds, Basis::Measured, largest_and_rest(calls, whole, "Other calls"))
}
