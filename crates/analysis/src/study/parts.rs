//! Splits each run's time into parts that mean the same in every run.

use offlens_model::{Activity, Basis, Breakdown, Direction, NodeKind, Part, Unit};

use super::series::{Member, Series};
use crate::{
    Context,
    compare::time::{TimeKind, modelled_copy_seconds},
    order::{FirstSeenMap, largest_first},
    run::{Process, Run},
    summary::{
        breakdown::{DOWNLOADS, UPLOADS, part},
        steps::{PARTS_IN_BAR_ORDER, label_and_activity},
    },
};

const REST: &str = "All other time";

/// The colours of the regions that get a part of their own. There are as many such parts as colours.
const REGION_COLOURS: [Activity; 5] =
    [Activity::Host, Activity::Allocation, Activity::Wait, Activity::DeviceMemory, Activity::Kernel];
/// Judged: parts may exceed their whole, or fall short of it, by this share through rounding alone.
const ROUNDING_SHARE: f64 = 0.001;

pub fn add_breakdowns(series: &mut Series) {
    let Some(kind) = series.time_kind() else { return };
    let regions = if is_split_by_regions(series) { largest_regions(series) } else { Vec::new() };
    for member in &mut series.members {
        let Some(seconds) = member.seconds else { continue };
        let (parts, basis) = match kind {
            TimeKind::Wall | TimeKind::Sampled if !regions.is_empty() => {
                (parts_of_regions(&member.context.run, &regions), kind.basis())
            }
            TimeKind::Wall | TimeKind::Sampled => parts_of_report(member),
            _ => (parts_of_slowest_process(&member.context, kind), kind.basis()),
        };
        member.breakdown = Some(breakdown(kind, basis, seconds, parts));
    }
}

/// Work that overlaps can exceed the time, and is then no split of it.
fn breakdown(kind: TimeKind, mut basis: Basis, total: f64, mut parts: Vec<Part>) -> Breakdown {
    let sum_of = |parts: &[Part]| parts.iter().map(|part| part.value).sum::<f64>();
    if sum_of(&parts) > total * (1.0 + ROUNDING_SHARE) {
        parts.clear();
        basis = kind.basis();
    }
    let rest = total - sum_of(&parts);
    if rest > total * ROUNDING_SHARE {
        parts.push(part(REST, Activity::Unknown, rest));
    }
    parts.retain(|part| part.value > 0.0);
    parts.iter_mut().for_each(|part| part.share = part.value / total);
    Breakdown { title: kind.label().into(), unit: Unit::Seconds, basis, total, parts }
}

/// A report's own bar names the largest regions of its run, which differ from run to run.
pub fn is_split_by_regions(series: &Series) -> bool {
    let is_of_cpu = |run: &Run| run.kernels.is_empty() && run.transfers.is_empty();
    matches!(series.time_kind(), Some(TimeKind::Wall | TimeKind::Sampled))
        && series.counted().all(|member| is_of_cpu(&member.context.run))
}

/// Regions that do not overlap: the rows of a flat profile, the routines of a table of loops, or a tree's top timers.
fn separate_regions<'r>(run: &'r Run) -> Vec<(&'r str, f64)> {
    if !run.functions.is_empty() {
        return run.functions.iter().filter_map(|row| Some((&**row.shown_name(), row.seconds?))).collect();
    }
    if !run.loops.is_empty() {
        return run.loops.iter().filter_map(|row| Some((row.function.as_deref()?, row.seconds?))).collect();
    }
    let root = run.tree.iter().position(|node| node.kind == NodeKind::Root).map(|root| root as u32);
    let top_timers = run.tree.iter().filter(|node| node.parent == root && !node.kind.on_device());
    top_timers.filter_map(|node| Some((&*node.label, node.time?.seconds))).collect()
}

/// The regions with the largest share of any run.
fn largest_regions(series: &Series) -> Vec<String> {
    let mut largest_shares = FirstSeenMap::<&str, f64>::default();
    for member in &series.members {
        let Some(whole) = member.seconds else { continue };
        let mut shares = FirstSeenMap::<&str, f64>::default();
        for (name, seconds) in separate_regions(&member.context.run) {
            *shares.entry(name).or_default() += seconds / whole;
        }
        for (name, share) in shares {
            let largest = largest_shares.entry(name).or_default();
            *largest = largest.max(share);
        }
    }
    let mut regions: Vec<(&str, f64)> = largest_shares.into_iter().collect();
    largest_first(&mut regions, |&(_, share)| share);
    regions.into_iter().take(REGION_COLOURS.len()).map(|(name, _)| name.into()).collect()
}

/// The time that no row of the run's table, and no top timer, covers.
pub fn seconds_outside_regions(member: &Member) -> Option<f64> {
    let whole = member.seconds?;
    let rest = whole - separate_regions(&member.context.run).iter().map(|(_, seconds)| seconds).sum::<f64>();
    Some(rest).filter(|&rest| rest > whole * ROUNDING_SHARE)
}

fn parts_of_regions(run: &Run, names: &[String]) -> Vec<Part> {
    let regions = separate_regions(run);
    let seconds_of = |name: &str| regions.iter().filter(|region| region.0 == name).map(|region| region.1).sum();
    names.iter().zip(REGION_COLOURS).map(|(name, colour)| part(name, colour, seconds_of(name))).collect()
}

/// The parts of the report's bar. What that calls idle or unlisted depends on the run, so it becomes the rest.
fn parts_of_report(member: &Member) -> (Vec<Part>, Basis) {
    let Some(bar) = member.report.breakdown.as_ref().filter(|bar| bar.unit == Unit::Seconds) else {
        return (Vec::new(), Basis::Measured);
    };
    (bar.parts.iter().filter(|part| part.activity != Activity::Unknown).cloned().collect(), bar.basis)
}

fn parts_of_slowest_process(cx: &Context, kind: TimeKind) -> Vec<Part> {
    let timed = cx.run.processes.iter().filter_map(|process| Some((process, kind.seconds_of_process(cx, process)?)));
    let Some((process, _)) = timed.max_by(|one, other| one.1.total_cmp(&other.1)) else { return Vec::new() };
    if kind == TimeKind::Steps {
        return parts_of_steps(process);
    }
    let mut parts = parts_of_gpu_work(cx, kind, process);
    parts.iter_mut().for_each(|part| part.value = process.seconds_of_one_rank(part.value));
    parts
}

fn parts_of_steps(process: &Process) -> Vec<Part> {
    let Some(seconds) = process.time_split.map(|split| split.parts_with_outside_work()) else { return Vec::new() };
    let to_part = |time_part| {
        let (label, activity) = label_and_activity(time_part);
        part(label, activity, seconds[time_part])
    };
    PARTS_IN_BAR_ORDER.map(to_part).into()
}

fn parts_of_gpu_work(cx: &Context, kind: TimeKind, process: &Process) -> Vec<Part> {
    let measured_copies = || copy_parts(&|direction| process.flow(direction).seconds.unwrap_or(0.0));
    let kernels = part("Kernels", Activity::Kernel, process.kernel_seconds.unwrap_or(0.0));
    match kind {
        TimeKind::Kernels => vec![kernels],
        TimeKind::Copies => measured_copies(),
        TimeKind::ModelledCopies => {
            copy_parts(&|direction| modelled_copy_seconds(cx, process, &[direction]).unwrap_or(0.0))
        }
        TimeKind::ModelledOffload => parts_of_modelled_offload(cx, process),
        _ => {
            let within_gpu =
                part("Fills and copies within the GPU", Activity::DeviceMemory, process.device_memory_seconds());
            [measured_copies(), vec![kernels, within_gpu]].concat()
        }
    }
}

fn copy_parts(seconds_going: &dyn Fn(Direction) -> f64) -> Vec<Part> {
    vec![
        part(UPLOADS, Activity::Upload, seconds_going(Direction::ToDevice)),
        part(DOWNLOADS, Activity::Download, seconds_going(Direction::ToHost)),
    ]
}

fn parts_of_modelled_offload(cx: &Context, process: &Process) -> Vec<Part> {
    let costs = cx.costs(process);
    let mut parts = copy_parts(&|direction| {
        let rows = process.transfers.iter().zip(&costs.copy_wall).filter(|(row, _)| row.direction == direction);
        rows.map(|(_, seconds)| seconds.estimate).sum()
    });
    let outside_kernels = costs.outside_kernels.estimate;
    let outside_copies = outside_kernels - parts.iter().map(|part| part.value).sum::<f64>();
    parts.push(part("Allocations and launches", Activity::Allocation, outside_copies));
    parts.push(part("Kernels at their fastest", Activity::Kernel, costs.accounted.estimate - outside_kernels));
    parts
}
