//! Kernels whose registers or shared memory leave room for few threads.
//!
//! That is no fault in itself, so the finding warns only for a kernel that a profile shows to take much of the time.

mod allowed;
mod wording;

pub use allowed::{AllowedOccupancy, OccupancyCalculator};
use offlens_model::{AssembledKernel, Kernel, Name, RuleId, Severity};
use offlens_roofline::OccupancyLimit;

use super::{faults::has_serious_fault, underfilled_gpu::ASSUMED_COMPUTE_UNITS};
use crate::{
    Context,
    order::smallest_first,
    placement::Bound,
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext,
        shared::{
            compiler::{MIN_SHARE_OF_HOT_KERNEL, share_of_kernel_time},
            kernels::{longest_kernels_where, seconds_of},
        },
        warning_if,
    },
    run::AssembledKernelFinder,
};

pub static RULE: Rule = Rule { id: RuleId::new("low-occupancy"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "A kernel needs so many registers, or so much shared memory, that the GPU can run only a few of its threads \
           at once.",
    why: "While some threads wait for memory, the GPU runs other threads. Occupancy is the number of threads on the \
          GPU, as a share of the most that the GPU can have. Occupancy rises in steps, because only whole blocks fit. \
          So saving a few registers can make room for one more block.",
    ignore_when: "The kernel takes a small part of the run, or is near the peak of memory bandwidth or of arithmetic. \
                  Some kernels keep much data in registers, as matrix products do. Such kernels are often fastest at \
                  a low occupancy.",
    fortran: [
        "\
!$acc parallel loop
do i = 1, n
  call advection(u, i)
  call chemistry(u, i)
end do",
        "\
! no iteration reads what another writes
!$acc parallel loop
do i = 1, n
  call advection(u, i)
end do
!$acc parallel loop
do i = 1, n
  call chemistry(u, i)
end do",
    ],
    c: [
        "__global__ void step(double *u)   // 136 registers: one block of 256 threads fits",
        "__global__ void __launch_bounds__(256, 2) step(double *u)   // at most 128 on an NVIDIA GPU",
    ],
};

/// A higher occupancy gets no finding. Judged: half of the threads are enough to keep the memory busy.
const MAX_NOTABLE_OCCUPANCY: f64 = 0.5;
/// The same on an NVIDIA GPU. Judged: its compiler often settles on 64 registers by itself, which gives one half.
const MAX_NOTABLE_OCCUPANCY_ON_NVIDIA: f64 = 0.4;
/// Up to this occupancy a hot kernel warns. Measured: on an H200, a streaming kernel at 25% took 2.2 times as long as
/// at 100%, and at 50% it took 1.3 times as long.
const MAX_WARNING_OCCUPANCY: f64 = 0.25;
/// The share of the kernels' time that is at stake. Judged: the cost is unknown, and less likely than that of spills.
const SHARE_AT_STAKE: f64 = 0.3;

struct LimitedKernels {
    kernels: Vec<LimitedKernel>,
}

struct LimitedKernel {
    label: Name,
    entry: AssembledKernel,
    allowed: AllowedOccupancy,
    share_of_kernel_time: Option<f64>,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    if context.run.assembled_kernels.is_empty() {
        return Vec::new();
    }
    let entries = context.analysis.assembled_kernels();
    let (finder, calculator) = (AssembledKernelFinder::new(&entries), OccupancyCalculator::new(context.analysis));
    let detection = if context.run.kernels.iter().any(|kernel| finder.find(kernel).is_some()) {
        check_launched(context, &finder, &calculator)
    } else if context.is_slowest {
        check_unlaunched(&entries, &calculator)
    } else {
        None
    };
    detection.into_iter().collect()
}

/// A kernel that spills is left to `register-spills`, because fewer registers would make it spill more.
fn is_limited(entry: &AssembledKernel, allowed: &AllowedOccupancy) -> bool {
    let most = if allowed.unit.is_amd() { MAX_NOTABLE_OCCUPANCY } else { MAX_NOTABLE_OCCUPANCY_ON_NVIDIA };
    allowed.now.share() <= most
        && match allowed.now.limit {
            OccupancyLimit::SharedMemory { .. } => true,
            OccupancyLimit::Registers { .. } | OccupancyLimit::RegistersAndSharedMemory => {
                entry.spilled_bytes().unwrap_or(0) == 0
            }
            _ => false,
        }
}

fn check_launched(
    context: &RuleContext,
    finder: &AssembledKernelFinder,
    calculator: &OccupancyCalculator,
) -> Option<Detection> {
    let (process, analysis) = (context.process, context.analysis);
    let (mut indices, mut kernels, mut is_serious) = (Vec::new(), Vec::new(), false);
    for index in longest_kernels_where(process, |kernel| !kernel.from_library) {
        let kernel = &process.kernels[index];
        let share_of_kernel_time = share_of_kernel_time(kernel, process);
        let Some(entry) = finder.find(kernel) else { continue };
        let Some(allowed) = calculator.of_launched(kernel, Some(entry)) else { continue };
        if share_of_kernel_time.is_some_and(|share| share < MIN_SHARE_OF_HOT_KERNEL)
            || !is_limited(entry, &allowed)
            || !may_gain_from_more_threads(kernel, &allowed, analysis)
        {
            continue;
        }
        // With another block, the same shared memory would allow quite another occupancy.
        let is_certain = !allowed.is_block_assumed || matches!(allowed.now.limit, OccupancyLimit::Registers { .. });
        is_serious |= is_certain && share_of_kernel_time.is_some() && allowed.now.share() <= MAX_WARNING_OCCUPANCY;
        indices.push(index);
        kernels.push(LimitedKernel {
            label: kernel.label.clone(),
            entry: entry.clone(),
            allowed,
            share_of_kernel_time,
        });
    }
    let mut about = About::kernels(process, &indices);
    let first = &kernels.first()?.entry;
    about.evidence.insert(0, first.evidence.clone());
    about.location = first.location.clone().or(about.location);
    Some(Detection {
        stake: SHARE_AT_STAKE * seconds_of(process, &indices),
        ..Detection::new(warning_if(is_serious), about, LimitedKernels { kernels })
    })
}

/// Not if all blocks of a launch are on the GPU at once already, or if the counters show what else limits the kernel.
fn may_gain_from_more_threads(kernel: &Kernel, allowed: &AllowedOccupancy, analysis: &Context) -> bool {
    let blocks_at_once = analysis.compute_units().unwrap_or(ASSUMED_COMPUTE_UNITS) * u64::from(allowed.now.blocks);
    let is_small = kernel.shape.is_some_and(|shape| shape.blocks <= blocks_at_once);
    let bound = analysis.counted_placement(kernel).map_or(Bound::Unknown, |placement| placement.bound);
    !is_small && matches!(bound, Bound::Latency | Bound::Unknown) && !has_serious_fault(kernel, analysis)
}

/// For a build of which no log lists a kernel.
fn check_unlaunched(entries: &[&AssembledKernel], calculator: &OccupancyCalculator) -> Option<Detection> {
    let mut kernels = Vec::new();
    for &entry in entries {
        if let Some(allowed) = calculator.of_entry(entry, None).filter(|allowed| is_limited(entry, allowed)) {
            let label = entry.label.clone();
            kernels.push(LimitedKernel { label, entry: entry.clone(), allowed, share_of_kernel_time: None });
        }
    }
    smallest_first(&mut kernels, |kernel| kernel.allowed.now.share());
    let about = About {
        location: kernels.first()?.entry.location.clone(),
        ..About::evidence(kernels.iter().map(|kernel| &kernel.entry.evidence))
    };
    Some(Detection::new(Severity::Note, about, LimitedKernels { kernels }))
}
