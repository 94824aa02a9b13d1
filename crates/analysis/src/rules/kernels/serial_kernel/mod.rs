//! Kernels that run on one GPU thread.

mod wording;

use offlens_model::{
    CompiledKernel, Kernel, Location, Name, Range, Remark, RemarkKind, RuleId, Severity, Subject, Vendor,
};
use rustc_hash::FxHashSet;
pub(super) use wording::ASSUMPTION;

use super::remarked_loops;
use crate::{
    order::smallest_first,
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext,
        shared::{
            compiler::{Obstacles, all_obstacles, kernel_near, obstacles_in, placed_obstacles, variables_of},
            kernels::{longest_kernels_where, mean_seconds, seconds_of},
        },
        warning_if,
    },
    run::Run,
};

pub static RULE: Rule = Rule { id: RuleId::new("serial-kernel"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "A kernel runs on one GPU thread.",
    why: "One GPU thread is much slower than one CPU core. So one loop that the compiler could not make parallel can \
          take longer than the rest of the program. The compiler feedback says what stopped the compiler.",
    ignore_when: "The kernel has only a few scalar statements, which run on the GPU so that their data can stay \
                  there.",
    fortran: [
        "\
!$acc kernels
do i = 1, n
  work(:) = a(:, i)
  b(i) = sum(work)
end do
!$acc end kernels",
        "\
! nothing reads work after the loop
!$acc parallel loop private(work)
do i = 1, n
  work(:) = a(:, i)
  b(i) = sum(work)
end do",
    ],
    c: [
        "\
void axpy(int n, double a, double *x, double *y) {
  #pragma acc kernels
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}",
        "\
// x and y never overlap
void axpy(int n, double a, double *restrict x, double *restrict y) {
  #pragma acc kernels
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}",
    ],
};

/// A launch that lasts this long holds a loop. Judged: a few scalar statements take some microseconds.
const MIN_LOOP_SECONDS: f64 = 30e-6;
/// Without times, a loop must have more iterations than this. Judged: up to one warp, there is little to spread.
const MAX_HARMLESS_TRIP_COUNT: u64 = 32;
/// Judged: a runtime may give one block of up to 1,024 threads to a kernel without a loop.
const MIN_THREADS_OF_PARALLEL_LOOP: u64 = 2048;
/// Judged: a rank with this share of another's data has a loop of many iterations too.
const MIN_SHARE_OF_DATA: f64 = 0.1;
/// The share of a serial kernel's time that goes once it is parallel. Judged: it runs 2 to 100 times as fast.
pub(super) const PARALLEL_GAIN: Range = Range::new(0.5, 0.9, 0.99);
/// So many kernels in compiler feedback get a finding each. Judged: more would push the other findings off the page.
const MAX_COMPILED_FINDINGS: usize = 8;
/// A finding quotes so many of the compiler's obstacles. Judged: it leaves room for the lines on the kernel itself.
const MAX_QUOTED_OBSTACLES: usize = 4;

/// The compiler says that it generated a serial kernel.
struct CompiledSerial {
    location: Location,
    routine: Option<Name>,
    obstacles: Option<Obstacles>,
    /// The arguments that the compiler copies, where all loops of the kernel are its own loops for that.
    copied_arguments: Option<Vec<Name>>,
    /// The last finding lists the serial kernels that got none.
    further_kernels: Vec<Location>,
}

/// The log shows launches with one thread, and no compiler feedback explains them.
struct LaunchedSerial {
    kernels: Vec<SerialLaunches>,
    vendor: Vendor,
}

struct SerialLaunches {
    label: Name,
    launches: u64,
    mean_seconds: Option<f64>,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let mut unexplained = longest_kernels_where(context.process, |kernel| is_serial_loop(kernel, context.run));
    let mut detections = Vec::new();
    if context.is_slowest {
        detections = check_compiled(context, &mut unexplained);
        detections.extend(remarked_loops::check_sequential_loops(context));
        detections.extend(remarked_loops::check_kernels_without_parallel_region(context));
    }
    if !unexplained.is_empty() {
        detections.push(detect_launched(context, &unexplained));
    }
    detections
}

fn is_serial_loop(kernel: &Kernel, run: &Run) -> bool {
    if kernel.reduction || kernel.from_library || kernel.shape.is_none_or(|shape| shape.all_threads() != 1) {
        return false;
    }
    match (mean_seconds(kernel), kernel.resources.trip_count) {
        (Some(mean), _) => mean >= MIN_LOOP_SECONDS,
        (None, Some(trip_count)) => trip_count > MAX_HARMLESS_TRIP_COUNT,
        (None, None) => is_parallel_on_another_rank(kernel, run),
    }
}

/// That shows that the kernel holds a loop, unless this rank has far less data for it.
fn is_parallel_on_another_rank(kernel: &Kernel, run: &Run) -> bool {
    let Some(bytes @ 1..) = kernel.mapped_bytes.filter(|_| run.processes.len() > 1) else { return false };
    run.kernels.iter().find(|of_job| of_job.label == kernel.label).is_some_and(|widest| {
        widest.shape.is_some_and(|shape| shape.all_threads() >= MIN_THREADS_OF_PARALLEL_LOOP)
            && widest.mapped_bytes.is_some_and(|there| bytes as f64 >= MIN_SHARE_OF_DATA * there as f64)
    })
}

/// Makes one detection for each kernel, since each has its own cause, and takes their launches out of `unexplained`.
fn check_compiled(context: &mut RuleContext, unexplained: &mut Vec<usize>) -> Vec<Detection> {
    let (run, process) = (context.run, context.process);
    let serial = serial_kernels_with_loops(run);
    let mut detections = Vec::new();
    for (position, &compiled) in serial.iter().take(MAX_COMPILED_FINDINGS).enumerate() {
        let remarks = obstacles_in(run, compiled);
        let launched = longest_kernels_where(process, |kernel| is_serial_launch_of(compiled, kernel, run));
        unexplained.retain(|index| !launched.contains(index));
        let gain = launched.iter().map(|&index| context.claim_kernel(index, PARALLEL_GAIN)).sum();

        let mut about = About::kernels(process, &launched);
        about.location = Some(compiled.location.clone());
        about.subjects.extend(variables_of(&remarks).into_iter().map(Subject::Array));
        about.evidence.extend(remarks.iter().take(MAX_QUOTED_OBSTACLES).map(|remark| remark.evidence.clone()));
        about.evidence.push(compiled.evidence.clone());
        let further = if position + 1 == MAX_COMPILED_FINDINGS { &serial[MAX_COMPILED_FINDINGS..] } else { &[] };
        let facts = CompiledSerial {
            location: compiled.location.clone(),
            routine: compiled.routine.clone(),
            obstacles: all_obstacles(&remarks),
            copied_arguments: copied_arguments(run, compiled),
            further_kernels: further.iter().map(|kernel| kernel.location.clone()).collect(),
        };
        let severity = warning_if(!remarks.is_empty() || !launched.is_empty());
        detections.push(Detection { gain, ..Detection::new(severity, about, facts) });
    }
    detections
}

fn copied_arguments(run: &Run, kernel: &CompiledKernel) -> Option<Vec<Name>> {
    let is_copy_in_kernel = |remark: &&Remark| {
        remark.kind == RemarkKind::ArrayTemporary
            && remark.routine == kernel.routine
            && remark.location.shares_file(&kernel.location)
            && kernel.loops.iter().any(|scheduled| scheduled.line == remark.location.line)
    };
    let copies: Vec<&Remark> = run.remarks.iter().copied().filter(is_copy_in_kernel).collect();
    let has_other_loop =
        kernel.loops.iter().any(|scheduled| copies.iter().all(|copy| copy.location.line != scheduled.line));
    if copies.is_empty() || has_other_loop { None } else { Some(variables_of(&copies)) }
}

/// Those with an obstacle come first, so that no warning is among the kernels that are only listed.
fn serial_kernels_with_loops<'a>(run: &Run<'a>) -> Vec<&'a CompiledKernel> {
    let place = |kernel: &'a CompiledKernel| (&kernel.location, &kernel.routine);
    let with_obstacle: FxHashSet<_> =
        placed_obstacles(run).iter().filter_map(|obstacle| obstacle.kernel).map(place).collect();
    let mut seen = FxHashSet::default();
    let mut serial = run.compiled_kernels.clone();
    serial.retain(|&kernel| {
        let has_loop = !kernel.loops.is_empty() || with_obstacle.contains(&place(kernel));
        kernel.serial && has_loop && seen.insert(place(kernel))
    });
    smallest_first(&mut serial, |&kernel| f64::from(!with_obstacle.contains(&place(kernel))));
    serial
}

fn is_serial_launch_of(compiled: &CompiledKernel, kernel: &Kernel, run: &Run) -> bool {
    let nearest = kernel.location.as_ref().and_then(|location| kernel_near(run, location, None));
    nearest.is_some_and(|nearest| std::ptr::eq(nearest, compiled))
        && kernel.shape.is_none_or(|shape| shape.all_threads() == 1)
}

fn detect_launched(context: &mut RuleContext, indices: &[usize]) -> Detection {
    let process = context.process;
    let launches_of = |&index: &usize| {
        let kernel = &process.kernels[index];
        SerialLaunches { label: kernel.label.clone(), launches: kernel.launches, mean_seconds: mean_seconds(kernel) }
    };
    let facts =
        LaunchedSerial { kernels: indices.iter().map(launches_of).collect(), vendor: context.analysis.vendor() };
    Detection {
        gain: indices.iter().map(|&index| context.claim_kernel(index, PARALLEL_GAIN)).sum(),
        stake: seconds_of(process, indices),
        ..Detection::new(Severity::Warning, About::kernels(process, indices), facts)
    }
}
