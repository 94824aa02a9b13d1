//! The bar under the verdict, which shows where the time went.

use offlens_model::{Activity, Basis, Breakdown, CpuLoop, Direction, HostWork, Layer, NodeKind, Part, Range, Unit};

use super::{
    has_copy_sizes, plain_name_of_slowest,
    steps::{PARTS_IN_BAR_ORDER, label_and_activity},
};
use crate::{
    cost::Costs,
    cpu::LoopTable,
    flat_profile::FlatProfile,
    order::largest_first,
    rules::{
        Diagnosis,
        dispatches::{DispatchTimes, is_timed_by_dispatches},
        shared::loops::{coverage_where, is_mostly_scalar},
        wording::host_work::label_of_work,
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
    steps_bar(run, diagnosis)
        .or_else(|| gpu_bar(run, diagnosis))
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

fn steps_bar(run: &Run, diagnosis: &Diagnosis) -> Option<Breakdown> {
    let (process, costs) = (diagnosis.process, &diagnosis.costs);
    let split = process.time_split?;
    let (seconds, mut parts) = (split.parts_with_outside_work(), Vec::new());
    for time_part in PARTS_IN_BAR_ORDER {
        let (label, activity) = label_and_activity(time_part);
        parts.push(part(label, activity, seconds[time_part]));
    }
    let mut title = "Time without start-up";
    if !costs.is_wall_of_steps && costs.whole() > seconds.total() {
        let label = match (split.is_cut_short, split.has_steps) {
            (true, _) => "Other idle time",
            (false, true) => "Idle before and after the steps",
            (false, false) => "Idle at the start and end",
        };
        parts.push(part(label, Activity::Unknown, costs.whole() - seconds.total()));
        title = "Wall time";
    }
    let slowest = plain_name_of_slowest(run, process).map(|slowest| format!(" on {slowest}"));
    bar(&format!("{title}{}", slowest.unwrap_or_default()), Unit::Seconds, Basis::Measured, parts)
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
    let title = if times.wall.is_some() { "Wall time" } else { "Listed time" };
    let slowest = plain_name_of_slowest(run, diagnosis.process).map(|slowest| format!(" of {slowest}"));
    bar(&format!("{title}{}", slowest.unwrap_or_default()), Unit::Seconds, Basis::Measured, parts)
}

fn gpu_bar(run: &Run, diagnosis: &Diagnosis) -> Option<Breakdown> {
    let (process, costs) = (diagnosis.process, &diagnosis.costs);
    let is_timed = process.kernel_seconds > Some(0.0) || process.copy_seconds() > Some(0.0);
    if !is_timed && !has_copy_sizes(process) {
        return None;
    }
    let mut parts = if is_timed { timed_parts(process, costs) } else { modelled_parts(process, costs) };
    let busy_seconds = sum_of(&parts);
    // Work on several streams, or the profile of another run, can exceed the wall time.
    let mut title = match costs.wall {
        _ if process.scope.replayed => "Time of the profiled launches",
        Some(wall) if wall >= busy_seconds => {
            let label = if process.kernel_seconds.is_some() { "GPU idle" } else { "Kernels and host" };
            parts.push(part(label, Activity::Unknown, wall - busy_seconds));
            "Wall time"
        }
        _ if process.kernel_seconds.is_some() => "GPU time",
        _ if is_timed => "Copy time",
        _ => "Modelled time outside kernels",
    }
    .to_string();
    if let Some(slowest) = plain_name_of_slowest(run, process) {
        title += &format!(" of {slowest}");
    }
    let basis = if is_timed && costs.copy_basis != Basis::Estimated { Basis::Measured } else { Basis::Estimated };
    bar(&title, Unit::Seconds, basis, parts)
}

fn timed_parts(process: &Process, costs: &Costs) -> Vec<Part> {
    let mut parts = copy_parts_by_row(process, &costs.copy_device);
    parts.push(part("Kernels", Activity::Kernel, process.kernel_seconds.unwrap_or(0.0)));
    parts.push(part("Fills and copies within the GPU", Activity::DeviceMemory, process.device_memory_seconds()));
    parts
}

fn modelled_parts(process: &Process, costs: &Costs) -> Vec<Part> {
    let allocations = process.allocations.iter().zip(&costs.allocation);
    let allocation_seconds = allocations.map(|(row, each)| each.estimate * row.all.count as f64).sum();
    let mut parts = copy_parts_by_row(process, &costs.copy_wall);
    parts.push(part("Allocations", Activity::Allocation, allocation_seconds));
    parts.push(part("Launches", Activity::Host, costs.launch.estimate * process.launches.unwrap_or(0) as f64));
    parts
}

/// The uploads and the downloads. `seconds_by_row` has a time for each of the process's transfers.
pub fn copy_parts_by_row(process: &Process, seconds_by_row: &[Range]) -> Vec<Part> {
    copy_parts(&|direction| {
        let rows = process.transfers.iter().zip(seconds_by_row).filter(|(row, _)| row.direction == direction);
        rows.map(|(_, seconds)| seconds.estimate).sum()
    })
}

pub fn copy_parts(seconds_going: &dyn Fn(Direction) -> f64) -> Vec<Part> {
    vec![
        part(UPLOADS, Activity::Upload, seconds_going(Direction::ToDevice)),
        part(DOWNLOADS, Activity::Download, seconds_going(Direction::ToHost)),
    ]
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
    let title = if profile.basis.is_of_timers { "Time without inner timers" } else { "Sampled time" };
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
    bar("Wall time", Unit::Seconds, Basis::Measured, largest_and_rest(timers, root_seconds, "Other and untracked"))
}

/// API calls do not nest, so their times add up.
fn calls_bar(process: &Process) -> Option<Breakdown> {
    let api_calls = process.calls.iter().filter(|call| call.layer == Layer::Api);
    let calls: Vec<(&str, f64)> = api_calls.map(|call| (&*call.name, call.time.seconds)).collect();
    let whole = calls.iter().map(|(_, seconds)| seconds).sum();
    bar("Host time in GPU calls", Unit::Seconds, Basis::Measured, largest_and_rest(calls, whole, "Other calls"))
}
