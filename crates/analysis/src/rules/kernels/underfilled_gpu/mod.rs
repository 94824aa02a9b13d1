//! Kernels with too few blocks or threads to occupy the GPU.

mod counted;
mod wording;

use offlens_model::{CompiledKernel, Kernel, Location, Name, Range, RemarkKind, RuleId, Severity, Shape, Vendor};
use rustc_hash::FxHashSet;

use super::{faults, remarked_loops, serial_kernel};
use crate::{
    rules::{
        About, Detection, Gain, LooksAt, Page, Rule, RuleContext,
        shared::kernels::{longest_kernels_where, mean_seconds, seconds_of},
        warning_if,
    },
    run::Run,
};

pub static RULE: Rule = Rule { id: RuleId::new("underfilled-gpu"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "A kernel has too few blocks to use all multiprocessors of the GPU, or too few threads in each block.",
    why: "A block runs on one multiprocessor, and a current GPU has over a hundred multiprocessors. Each of them \
          needs several blocks, so that some threads can work while others wait for memory. Each block needs at least \
          32 threads, or 64 on AMD.",
    ignore_when: "The kernel is short, such as a boundary condition or the last stage of a reduction. Or other \
                  streams or ranks use the rest of the GPU at the same time.",
    fortran: [
        "\
!$acc parallel loop gang
do k = 1, 5
  !$acc loop vector
  do i = 1, n",
        "\
!$acc parallel loop gang vector collapse(2)
do k = 1, 5
  do i = 1, n",
    ],
    c: [
        "\
#pragma omp target parallel for   // one team
for (int i = 0; i < n; i++) y[i] += a * x[i];",
        "\
#pragma omp target teams distribute parallel for
for (int i = 0; i < n; i++) y[i] += a * x[i];",
    ],
};

/// No kernel is much shorter than this, however well it is spread. Judged: an empty one takes some microseconds.
pub const SHORTEST_KERNEL_SECONDS: f64 = 5e-6;
/// The same for a kernel that was timed on the host. Judged: that time includes the launch and the wait.
const SHORTEST_KERNEL_SECONDS_ON_HOST: f64 = 25e-6;
/// A kernel must last this many times the shortest. Judged: otherwise spreading it cannot even halve its time.
const MIN_RATIO_TO_SHORTEST_KERNEL: f64 = 2.0;
/// Without times, a kernel must map this much data. Judged: with less, it is likely a boundary or a scalar update.
const MIN_MAPPED_BYTES: u64 = 100_000;
/// Kernels run side by side if together they last less than this share of their summed time.
/// Judged: with that much overlap, they are narrow on purpose.
const MIN_EXPOSED_SHARE: f64 = 0.67;
/// Multiprocessors of an unknown GPU. Judged: a P100 has this many, so the gain on a newer GPU is not overstated.
pub const ASSUMED_COMPUTE_UNITS: u64 = 56;
/// The share of a multiprocessor that blocks of one thread use. Judged: several such blocks run on it at once.
const USE_OF_SINGLE_THREAD_BLOCKS: f64 = 1.0 / 8.0;
/// The share of the ideal gain that is reached. Judged: memory or the size of the problem soon sets another limit.
const REACHED_GAIN: Range = Range::new(0.4, 0.85, 1.0);
/// Without times, a loop with more iterations than this warns. Judged: it could fill a whole GPU.
const WARNING_TRIP_COUNT: u64 = 100_000;
/// Without times, more data than this warns if no kernel fills the GPU. Judged: it is then the program's main work.
const WARNING_MAPPED_BYTES: u64 = 10_000_000;

/// The log shows the launches.
struct NarrowLaunches {
    kernels: Vec<NarrowKernel>,
    compute_units: Option<u64>,
    vendor: Vendor,
}

struct NarrowKernel {
    label: Name,
    shape: Shape,
    seconds: Option<f64>,
    trip_count: Option<u64>,
    /// The blocks that the program asked for, where the runtime started fewer.
    requested_blocks: Option<u64>,
}

/// The compiler's schedules leave out one of the two levels of parallelism.
struct NarrowSchedules {
    unused_level: UnusedLevel,
    sites: Vec<Location>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum UnusedLevel {
    Threads,
    Blocks,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    // The shapes of real launches outrank what the compiler planned.
    if context.process.kernels.iter().any(|kernel| kernel.shape.is_some()) {
        if context.costs.kernel_exposed < MIN_EXPOSED_SHARE {
            return Vec::new();
        }
        let mut detections = faults::detect(context, &[&counted::FEW_BLOCKS, &counted::SMALL_BLOCKS]);
        detections.extend(check_launches(context));
        detections.extend(remarked_loops::check_loops_without_vector(context).filter(|_| context.is_slowest));
        return detections;
    }
    let mut detections = Vec::new();
    if context.is_slowest {
        if !has_device_routine_with_loops(context.run) {
            detections.extend(check_schedules(context, UnusedLevel::Threads));
        }
        detections.extend(check_schedules(context, UnusedLevel::Blocks));
        detections.extend(remarked_loops::check_loops_without_vector(context));
    }
    detections
}

/// For kernels whose counters do not show what limits them.
fn check_launches(context: &mut RuleContext) -> Option<Detection> {
    let process = context.process;
    let indices = longest_kernels_where(process, |kernel| {
        is_narrow(context, kernel)
            && may_last_long(kernel)
            && !faults::is_limit_counted(kernel, context.analysis)
            && !faults::has_serious_fault(kernel, context.analysis)
    });
    if indices.is_empty() {
        return None;
    }
    let gain: Gain = indices.iter().filter_map(|&index| claim_spreading(context, index)).sum();
    let facts = NarrowLaunches {
        kernels: indices.iter().map(|&index| NarrowKernel::of(&process.kernels[index])).collect(),
        compute_units: context.analysis.compute_units(),
        vendor: context.analysis.vendor(),
    };
    let severity = warning_if(gain.saves_time() || has_much_work(context, &indices));
    let stake = seconds_of(process, &indices);
    let detection = Detection { gain, stake, ..Detection::new(severity, About::kernels(process, &indices), facts) };
    Some(detection.with_kernel_schedule(context.run))
}

/// A kernel in which one thread does all the work is left to `serial-kernel`.
fn is_narrow(context: &RuleContext, kernel: &Kernel) -> bool {
    let Some(shape) = kernel.shape else { return false };
    !kernel.reduction
        && !kernel.from_library
        && shape.all_threads() > 1
        && !context.is_kernel_reported_by(kernel, &serial_kernel::RULE)
        && (context.analysis.underfills(shape) || shape.threads == 1)
}

/// Whether the kernel holds enough work for its shape to matter, as far as the log shows.
pub fn may_last_long(kernel: &Kernel) -> bool {
    if let Some(mean) = mean_seconds(kernel) {
        let shortest = if kernel.timed_on_host { SHORTEST_KERNEL_SECONDS_ON_HOST } else { SHORTEST_KERNEL_SECONDS };
        return mean >= MIN_RATIO_TO_SHORTEST_KERNEL * shortest;
    }
    blocks_requested_in_vain(kernel).is_some() || kernel.mapped_bytes.is_none_or(|bytes| bytes >= MIN_MAPPED_BYTES)
}

fn blocks_requested_in_vain(kernel: &Kernel) -> Option<u64> {
    let started = kernel.shape?.blocks;
    kernel.resources.requested_blocks.filter(|&requested| requested > started)
}

/// Ideally, a kernel's time falls to the share of the GPU that it uses now, but not below that of the shortest kernel.
fn claim_spreading(context: &mut RuleContext, index: usize) -> Option<Gain> {
    let kernel = &context.process.kernels[index];
    let (mean, shape) = (mean_seconds(kernel)?, kernel.shape?);
    let compute_units = context.analysis.compute_units().unwrap_or(ASSUMED_COMPUTE_UNITS);
    let mut used_share = (shape.blocks as f64 / compute_units as f64).min(1.0);
    if shape.threads == 1 {
        used_share *= USE_OF_SINGLE_THREAD_BLOCKS;
    }
    let remaining_share = used_share.max(SHORTEST_KERNEL_SECONDS / mean);
    Some(context.claim_kernel(index, REACHED_GAIN * (1.0 - remaining_share)))
}

/// Without times, only a long loop or much data shows that one of these kernels matters.
fn has_much_work(context: &RuleContext, indices: &[usize]) -> bool {
    let kernels = &context.process.kernels;
    let mut shapes = kernels.iter().filter_map(|kernel| kernel.shape);
    let is_gpu_ever_full = shapes.any(|shape| !context.analysis.underfills(shape) && shape.threads > 1);
    indices.iter().map(|&index| &kernels[index]).any(|kernel| {
        kernel.resources.trip_count > Some(WARNING_TRIP_COUNT)
            || (!is_gpu_ever_full && kernel.mapped_bytes > Some(WARNING_MAPPED_BYTES))
    })
}

impl NarrowKernel {
    fn of(kernel: &Kernel) -> Self {
        Self {
            label: kernel.label.clone(),
            shape: kernel.shape.unwrap_or_default(),
            seconds: kernel.time.map(|time| time.seconds),
            trip_count: kernel.resources.trip_count.filter(|&trips| trips > 0),
            requested_blocks: blocks_requested_in_vain(kernel),
        }
    }
}

/// A kernel that calls such a routine may use its threads there.
fn has_device_routine_with_loops(run: &Run) -> bool {
    let routines_with_kernels: FxHashSet<&Option<Name>> =
        run.compiled_kernels.iter().map(|kernel| &kernel.routine).collect();
    run.remarks
        .iter()
        .any(|remark| remark.kind == RemarkKind::Schedule && !routines_with_kernels.contains(&remark.routine))
}

fn check_schedules(context: &RuleContext, unused_level: UnusedLevel) -> Option<Detection> {
    let mut kernels = context.run.compiled_kernels.clone();
    kernels.retain(|kernel| unused_level_of(kernel) == Some(unused_level) && !context.has_warning_at(&kernel.location));
    let about = About {
        location: Some(kernels.first()?.location.clone()),
        ..About::evidence(kernels.iter().map(|kernel| &kernel.evidence))
    };
    let sites = kernels.iter().map(|kernel| kernel.location.clone()).collect();
    Some(Detection::new(Severity::Note, about, NarrowSchedules { unused_level, sites }))
}

fn unused_level_of(kernel: &CompiledKernel) -> Option<UnusedLevel> {
    let uses_blocks = kernel.loops.iter().any(|scheduled| scheduled.across_blocks);
    let uses_threads = kernel.loops.iter().any(|scheduled| scheduled.across_threads);
    if kernel.serial || uses_blocks == uses_threads {
        return None;
    }
    Some(if uses_blocks { UnusedLevel::Threads } else { UnusedLevel::Blocks })
}
