//! The few kernels that take most of the time.

pub mod wording;

use std::ops::Range;

use offlens_model::{Basis, CallKind, Kernel, Name, Prose, RuleId, Severity, Vendor, commands};

use super::{
    faults::{has_serious_fault, lacks_fault_counters},
    small_kernels,
};
use crate::{
    cpu::speedup_from,
    placement::Bound,
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext,
        shared::kernels::{longest_kernels_where, main_launches, seconds_of, total_seconds},
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("hot-kernel"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "A few kernels take most of the kernel time.",
    why: "Tuning saves the most time in these kernels. Their times show where to look, and hardware counters show why \
          a kernel is slow. The CPU often waits while these kernels run. That waiting is the same time as the kernel \
          time, so it is not a separate saving.",
    ignore_when: "The kernels already reach the peak of memory bandwidth or of arithmetic, or most of the run is \
                  spent elsewhere. This finding only shows where to look. It never means that something is wrong.",
    fortran: [
        "\
!$acc parallel loop
do i = 1, n
  r(i) = b(i) - q(i)
end do
!$acc parallel loop reduction(+:norm)
do i = 1, n
  norm = norm + r(i)**2
end do",
        "\
! memory limits both loops; one loop need not read r again
!$acc parallel loop reduction(+:norm)
do i = 1, n
  r(i) = b(i) - q(i)
  norm = norm + r(i)**2
end do",
    ],
    c: [
        "\
for (int i = 0; i < n; i++) next[i] = f(u, i);
for (int i = 0; i < n; i++) u[i] = next[i];",
        "\
// memory limits both loops; the first writes all of next, so a swap can replace the copy
for (int i = 0; i < n; i++) next[i] = f(u, i);
double *old = u; u = next; next = old;",
    ],
};

/// A hot kernel takes more than this share of the kernel time. Judged: even removing a smaller one gains nothing.
const MIN_SHARE_OF_KERNEL_TIME: f64 = 0.01;
/// Kernels are added until they take this share of the kernel time. Judged: it is a clear majority.
const TARGET_SHARE_OF_KERNEL_TIME: f64 = 0.6;
/// The finding names at most so many kernels. Judged: a longer list is no pointer any more.
const MAX_HOT_KERNELS: usize = 5;
/// The hot kernels together must take this share of the run. Judged: below it, the time is mostly elsewhere.
const MIN_SHARE_OF_RUN: f64 = 0.2;
/// Kernels are not hot if they wait for pages for more than this share of their time. Judged: the faults come first.
const MAX_SHARE_IN_PAGE_FAULTS: f64 = 0.5;
/// The host's waits are explained by the GPU where their time over the GPU's lies in this range.
/// Judged: shorter waits mislead nobody, and longer ones have another cause.
const WAITS_EXPLAINED_BY_GPU: Range<f64> = 0.3..2.0;

struct HotKernels {
    kernels: Vec<HotKernel>,
    share: f64,
    share_of: TimeBase,
    speedup_if_halved: f64,
    /// The top of a table of API calls is often synchronisation, which readers take for a cost of its own.
    host_waits: Option<HostWaits>,
    /// It measures the first kernel that lacks counters.
    counters_command: String,
    vendor: Vendor,
}

struct HotKernel {
    label: Name,
    seconds: f64,
    launches: u64,
    /// The roofline view's phrase for this kernel.
    reading: Option<Prose>,
    /// What limits the kernel. `None` without hardware counters.
    bound: Option<Bound>,
    from_library: bool,
    is_left_to_tune: bool,
    /// Its counters show what limits it, but not whether that work is needed.
    lacks_fault_counters: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TimeBase {
    WallTime,
    ProfiledLaunches,
    IncompleteDeviceTime,
    /// The log does not time the copies.
    KernelTime,
    DeviceTime,
}

struct HostWaits {
    seconds: f64,
    share_of_run: Option<f64>,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let process = context.process;
    let hot = hot_kernels(context);
    let hot_seconds = seconds_of(process, &hot);
    let base_seconds = context.costs.wall.unwrap_or(process.device_seconds());
    let fault_seconds = process.fault_burst_seconds().or(process.paging.and_then(|paging| paging.gpu_fault_seconds));
    if hot.iter().all(|&index| context.is_kernel_reported(&process.kernels[index]))
        || hot_seconds < MIN_SHARE_OF_RUN * base_seconds
        || fault_seconds > Some(MAX_SHARE_IN_PAGE_FAULTS * hot_seconds)
    {
        return Vec::new();
    }
    let share = (hot_seconds / base_seconds).min(1.0);
    let first_without_counters = hot
        .iter()
        .map(|&index| &process.kernels[index])
        .find(|kernel| is_left_to_tune(kernel, context) && lacks_fault_counters(kernel, context.analysis));
    let facts = HotKernels {
        kernels: hot.iter().map(|&index| HotKernel::of(&process.kernels[index], context)).collect(),
        share,
        share_of: time_base(context),
        speedup_if_halved: speedup_from(share / 2.0),
        host_waits: host_waits(context),
        counters_command: commands::kernel_counters(context.analysis.vendor(), first_without_counters),
        vendor: context.analysis.vendor(),
    };
    let detection =
        Detection { stake: hot_seconds, ..Detection::new(Severity::Note, About::kernels(process, &hot), facts) };
    vec![detection.with_kernel_schedule(context.run)]
}

/// Kernels that `small-kernels` reports are left out, because fusing them comes before tuning them.
fn hot_kernels(context: &RuleContext) -> Vec<usize> {
    let process = context.process;
    let all_seconds = process.kernel_seconds.unwrap_or(0.0);
    let candidates =
        longest_kernels_where(process, |kernel| total_seconds(kernel) > MIN_SHARE_OF_KERNEL_TIME * all_seconds);
    let mut hot = Vec::new();
    let mut hot_seconds = 0.0;
    for index in candidates {
        if hot.len() == MAX_HOT_KERNELS || hot_seconds >= TARGET_SHARE_OF_KERNEL_TIME * all_seconds {
            break;
        }
        let kernel = &process.kernels[index];
        if !context.is_kernel_reported_by(kernel, &small_kernels::RULE) {
            hot_seconds += total_seconds(kernel);
            hot.push(index);
        }
    }
    hot
}

/// A library's kernel cannot be tuned, and one with a counted fault has its own finding.
fn is_left_to_tune(kernel: &Kernel, context: &RuleContext) -> bool {
    !kernel.from_library && !has_serious_fault(kernel, context.analysis)
}

impl HotKernel {
    fn of(kernel: &Kernel, context: &RuleContext) -> Self {
        let placement = context.analysis.placement(&main_launches(kernel).0);
        let counted_placement = placement.as_ref().filter(|placement| placement.basis != Basis::Estimated);
        let is_waste_counted = match counted_placement.map(|placement| placement.bound) {
            Some(Bound::Memory) => kernel.counters.wasted_traffic_share.is_some(),
            Some(Bound::Compute) => kernel.counters.active_thread_share.is_some(),
            _ => false,
        };
        Self {
            label: kernel.label.clone(),
            seconds: total_seconds(kernel),
            launches: kernel.launches,
            bound: counted_placement.map(|placement| placement.bound),
            from_library: kernel.from_library,
            is_left_to_tune: is_left_to_tune(kernel, context),
            lacks_fault_counters: !is_waste_counted && lacks_fault_counters(kernel, context.analysis),
            reading: placement.map(|placement| placement.reading),
        }
    }
}

fn time_base(context: &RuleContext) -> TimeBase {
    if context.costs.wall.is_some() {
        TimeBase::WallTime
    } else if context.process.scope.replayed {
        TimeBase::ProfiledLaunches
    } else if context.process.scope.incomplete {
        TimeBase::IncompleteDeviceTime
    } else if context.process.copy_seconds().is_none() && context.process.device_memory_seconds() == 0.0 {
        TimeBase::KernelTime
    } else {
        TimeBase::DeviceTime
    }
}

fn host_waits(context: &RuleContext) -> Option<HostWaits> {
    let seconds: f64 = context.process.api_calls(CallKind::Wait).map(|call| call.time.seconds).sum();
    if !WAITS_EXPLAINED_BY_GPU.contains(&(seconds / context.process.device_seconds())) {
        return None;
    }
    // Several threads can wait at once, and their sum is then no share of the run.
    let share_of_run = context.costs.wall.map(|wall| seconds / wall).filter(|&share| share <= 1.0);
    Some(HostWaits { seconds, share_of_run })
}
