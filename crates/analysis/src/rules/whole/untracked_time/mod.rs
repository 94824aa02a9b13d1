//! Time that lies outside everything that the log measured.

pub mod host_calls;
mod wording;

use offlens_model::{NodeKind, ProgrammingModel, RuleId, Severity, Subject, TimeSplit, Vendor};

use crate::{
    cpu::speedup_from,
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext,
        data::{repeated_transfer, round_trip},
        shared::{kernels::longest_kernels_where, stalls::has_nested_timers},
        warning_if,
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("untracked-time"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "A large part of the run is not in the GPU work that the log measured.",
    why: "Faster kernels cannot shorten this part, so it limits the speedup of every other fix. The time usually goes \
          to set-up, input and output, MPI, or loops that still run on the CPU.",
    ignore_when: "The time is set-up, which is a small part of your real runs.",
    fortran: [
        "call read_mesh(mesh)",
        "\
call nvtxStartRange(\"read mesh\")
call read_mesh(mesh)
call nvtxEndRange()",
    ],
    c: [
        "build_mesh(mesh);",
        "\
roctxRangePush(\"build mesh\");
build_mesh(mesh);
roctxRangePop();",
    ],
};

/// Untracked time must last this long. Judged: any program spends less on starting and ending.
const MIN_SECONDS: f64 = 0.01;
/// In a tree of timers, this share of the run must be untracked. Judged: a tree is meant to cover all of it.
const MIN_SHARE_OF_TREE: f64 = 0.05;
/// Otherwise the GPU must be idle for this share of the run. Judged: from half on, the host matters more.
const MIN_IDLE_SHARE: f64 = 0.5;
/// The GPU must be idle this long to warn. Judged: starting the GPU alone can take most of a second.
const MIN_WARNING_SECONDS: f64 = 1.0;

/// Part of the root of a tree lies under no other timer.
struct UntrackedInTree {
    seconds: f64,
    run_seconds: f64,
    share: f64,
    marker: RangeMarker,
}

/// A timeline shows the GPU idle before and after its steps.
struct AroundSteps {
    seconds: f64,
    run_seconds: f64,
    share: f64,
    marker: RangeMarker,
}

struct IdleGpu {
    busy_seconds: f64,
    idle_seconds: f64,
    total_seconds: f64,
    /// Otherwise the total is the time from the first event to the last.
    is_total_wall_time: bool,
    busy_share: f64,
    speedup_without_gpu_time: f64,
    /// A runtime repeats copies, and does not time their way through its own buffers.
    has_staged_copies: bool,
    marker: RangeMarker,
}

/// How this program can mark its phases for a profiler.
enum RangeMarker {
    KokkosRegion,
    RecordFunction,
    Timer,
    Roctx,
    Nvtx,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    if has_nested_timers(context.process) {
        return check_tree(context).into_iter().collect();
    }
    if let Some(split) = context.process.time_split {
        return check_around_steps(context, split).into_iter().collect();
    }
    let detections =
        [check_idle_gpu(context), host_calls::check_waits(context.process), host_calls::check_dominant_call(context)];
    detections.into_iter().flatten().collect()
}

fn range_marker(context: &RuleContext) -> RangeMarker {
    if context.run.programming_model == Some(ProgrammingModel::Kokkos) {
        RangeMarker::KokkosRegion
    } else if context.run.programming_model == Some(ProgrammingModel::PyTorch) {
        RangeMarker::RecordFunction
    } else if !context.process.tree.is_empty() {
        RangeMarker::Timer
    } else {
        match context.analysis.vendor() {
            Vendor::Nvidia => RangeMarker::Nvtx,
            Vendor::Amd => RangeMarker::Roctx,
            Vendor::Intel => RangeMarker::Timer,
        }
    }
}

fn check_tree(context: &RuleContext) -> Option<Detection> {
    let tree = context.process.tree;
    let root = tree.iter().position(|node| node.kind == NodeKind::Root)?;
    let children = tree.iter().filter(|node| node.parent == Some(root as u32) && !node.kind.on_device());
    let run_seconds = tree[root].time.unwrap_or_default().seconds;
    let tracked_seconds: f64 = children.map(|node| node.time.unwrap_or_default().seconds).sum();
    let seconds = run_seconds - tracked_seconds;
    if seconds < MIN_SECONDS.max(MIN_SHARE_OF_TREE * run_seconds) {
        return None;
    }
    let facts = UntrackedInTree { seconds, run_seconds, share: seconds / run_seconds, marker: range_marker(context) };
    let about = About { subjects: vec![Subject::Node(root as u32)], ..About::evidence([&tree[root].evidence]) };
    Some(Detection { stake: seconds, ..Detection::new(Severity::Note, about, facts) })
}

/// Other rules explain the idle time within the steps.
fn check_around_steps(context: &RuleContext, split: &TimeSplit) -> Option<Detection> {
    let run_seconds = context.costs.wall.filter(|_| !context.costs.is_wall_of_steps)?;
    let seconds = run_seconds - split.seconds() - split.outside.busy();
    if seconds < MIN_IDLE_SHARE * run_seconds || split.is_cut_short {
        return None;
    }
    let facts = AroundSteps { seconds, run_seconds, share: seconds / run_seconds, marker: range_marker(context) };
    Some(Detection { stake: seconds, ..Detection::new(Severity::Note, About::default(), facts) })
}

fn check_idle_gpu(context: &RuleContext) -> Option<Detection> {
    let (process, costs) = (context.process, context.costs);
    if process.scope.replayed || process.scope.incomplete || process.kernel_seconds.unwrap_or(0.0) <= 0.0 {
        return None;
    }
    let extent = process.timed.and_then(|section| section.order.timeline.extent);
    let total_seconds = costs.wall.or(extent.map(|[start, end]| end - start))?;
    let busy_seconds =
        if process.copy_seconds().is_some() { process.device_seconds() } else { costs.accounted.estimate };
    let idle_seconds = total_seconds - busy_seconds;
    if idle_seconds < MIN_SECONDS.max(MIN_IDLE_SHARE * total_seconds) {
        return None;
    }
    let has_repeated_copies =
        context.has_finding_of(&repeated_transfer::RULE) || context.has_finding_of(&round_trip::RULE);
    let busy_share = busy_seconds / total_seconds;
    let facts = IdleGpu {
        busy_seconds,
        idle_seconds,
        total_seconds,
        is_total_wall_time: costs.wall.is_some(),
        busy_share,
        speedup_without_gpu_time: speedup_from(busy_share),
        has_staged_copies: process.scope.runtime && has_repeated_copies,
        marker: range_marker(context),
    };
    // The host's share of copies and launches also leaves the GPU idle, but other findings deal with that.
    let is_mostly_unaccounted = total_seconds - costs.accounted.estimate >= MIN_IDLE_SHARE * total_seconds;
    let severity = warning_if(facts.is_total_wall_time && idle_seconds >= MIN_WARNING_SECONDS && is_mostly_unaccounted);
    let longest_kernel = longest_kernels_where(process, |_| true).first().map(|&index| &process.kernels[index]);
    let about = About::evidence(longest_kernel.map(|kernel| &kernel.evidence));
    Some(Detection { stake: idle_seconds, ..Detection::new(severity, about, facts) })
}
