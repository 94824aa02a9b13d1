//! Kernels whose hardware counters are near neither roof.

use offlens_model::{
    Basis, Kernel, Name, Prose, Range, RuleId, Vendor, code, commands,
    units::{percent, seconds},
};

use super::{
    checks::{Results, check_kernel_time},
    faults::{MIN_UNCLAIMED_SHARE, has_serious_fault, lacks_fault_counters},
};
use crate::{
    placement::{Bound, Placement, has_low_occupancy, is_coalesced},
    rules::{
        About, Detection, LooksAt, Page, Resource, Rule, RuleContext, Wording,
        engine::detect_first_kernels,
        shared::kernels::{longest_kernels_where, main_launches, mean_seconds, total_seconds},
        warning_if,
        wording::phrases::{if_some, paragraph},
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("below-roofline"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The hardware counters show that a kernel is far below both the peak memory bandwidth and the peak of \
           arithmetic. No counter shows the cause.",
    why: "Such a kernel spends its time waiting. Often neighbouring threads use addresses that are far apart, or one \
          load needs the result of another load. Other usual causes are atomics, and too few threads running at once. \
          In contrast, a kernel at a peak becomes faster only if it moves fewer bytes or does fewer operations.",
    ignore_when: "The kernel is short, or its data fits in a cache. Or the kernel mostly uses parts of the GPU that \
                  were not counted, such as tensor cores.",
    fortran: [
        "\
!$acc parallel loop
do i = 1, n
  b(i) = a(cell(owner(i)))   ! each load waits for the one before",
        "\
! cell_of(i) = cell(owner(i)) is computed once, since cell and owner do not change
!$acc parallel loop
do i = 1, n
  b(i) = a(cell_of(i))",
    ],
    c: [
        "__shared__ double tile[64][96];   // few blocks with so large a tile fit on the GPU",
        "__shared__ double tile[16][96];",
    ],
};

/// A kernel must take this share of the kernel time. Judged: tuning a smaller one is not worth the work.
const MIN_SHARE_OF_KERNEL_TIME: f64 = 0.02;
/// So many kernels get a finding each, and the last of those names the rest.
/// Judged: that is as many as one person tunes before the next profile.
const MAX_FINDINGS: usize = 4;
/// What a tuned kernel reaches of its roof. Judged: the roofs are the datasheet's, which no program attains.
const REACHABLE_SHARE_OF_ROOF: f64 = 0.8;
/// The estimate is this share of the ideal gain. Judged: tuning seldom goes all the way to the roof.
const LIKELY_SHARE_OF_GAIN: f64 = 0.6;
/// The estimate removes at most this share of the kernel's time. Judged: counters do not show that more is possible.
const MAX_LIKELY_GAIN: f64 = 0.5;
/// A kernel under this share of the memory roof warns. Judged: it is half of what can be reached.
const WARNING_SHARE_OF_MEMORY_ROOF: f64 = 0.4;
/// A kernel under this share of the compute roof warns. Judged: that roof is much harder to reach.
const WARNING_SHARE_OF_COMPUTE_ROOF: f64 = WARNING_SHARE_OF_MEMORY_ROOF / 3.0;
/// A shorter launch gets only a note. Judged: it spends a tenth or more of its time on starting and draining.
const MIN_WARNING_LAUNCH_SECONDS: f64 = 50e-6;
/// Under this share of both roofs, threads wait for one another. Judged: poor access patterns alone cost less.
const MAX_SHARE_OF_CONTENTION: f64 = 0.02;
/// A kernel whose arithmetic was not counted must last this long. Judged: it is then far past starting and draining.
const MIN_SECONDS_WITHOUT_ARITHMETIC: f64 = 1e-3;
/// Caches are busy from this share of their peak on. Judged: the same share counts as near a roof.
const MIN_BUSY_CACHE_SHARE: f64 = 0.6;
/// A smaller share is written as "<0.1%". Judged: shares have one decimal.
const MIN_WRITTEN_SHARE: f64 = 0.0005;

struct BelowRoofline {
    label: Name,
    mean_seconds: f64,
    share_of_nearer_roof: f64,
    is_memory_roof_nearer: bool,
    /// The roofline view's phrase for this kernel.
    reading: Prose,
    busy_cache_share: Option<f64>,
    low_occupancy: Option<f64>,
    suspect: Suspect,
    is_arithmetic_counted: bool,
    /// It records the counters that would name the cause, where the log lacks them.
    counters_command: Option<String>,
    vendor: Vendor,
}

/// What the kernel most likely waits for.
enum Suspect {
    /// The log does not show the grid, which may be tiny.
    TooFewThreads,
    OtherThreads,
    LowOccupancy,
    AccessPattern,
    /// The counters show that the accesses are coalesced.
    Dependencies,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let min_seconds = MIN_SHARE_OF_KERNEL_TIME * context.process.kernel_seconds.unwrap_or(0.0);
    let is_waiting = |kernel: &Kernel| {
        if total_seconds(kernel) < min_seconds || kernel.from_library {
            return false;
        }
        let (launches, _) = main_launches(kernel);
        context.analysis.placement(&launches).is_some_and(|placement| is_far_from_roofs(&launches, &placement))
            && !has_serious_fault(kernel, context.analysis)
    };
    let waiting = longest_kernels_where(context.process, is_waiting);
    detect_first_kernels(context, &waiting, MAX_FINDINGS, check_kernel)
}

/// Without a count of its arithmetic, a kernel that hardly touches device memory may be at the compute roof. It is
/// reported if its caches are idle too. Where those were not measured, it is reported if its grid is unknown.
fn is_far_from_roofs(kernel: &Kernel, placement: &Placement) -> bool {
    if placement.bound != Bound::Unknown || placement.basis == Basis::Estimated {
        return placement.bound == Bound::Latency;
    }
    let is_idle = |share: f64| share < MAX_SHARE_OF_CONTENTION;
    placement.memory_share.is_some_and(is_idle)
        && kernel.counters.memory_share.map_or(kernel.shape.is_none(), is_idle)
        && mean_seconds(kernel) >= Some(MIN_SECONDS_WITHOUT_ARITHMETIC)
}

fn check_kernel(context: &mut RuleContext, index: usize) -> Option<Detection> {
    if context.unclaimed_share(Resource::Kernel(index)) <= MIN_UNCLAIMED_SHARE {
        return None;
    }
    let whole_kernel = &context.process.kernels[index];
    let (kernel, share_of_kernel) = main_launches(whole_kernel);
    let kernel = &*kernel;
    let placement = context.analysis.placement(kernel)?;
    let share = placement.share().unwrap_or(0.0);
    let is_memory_roof_nearer = placement.memory_share >= placement.compute_share;
    let busy_cache_share = kernel.counters.memory_share.filter(|&busy| busy >= MIN_BUSY_CACHE_SHARE);
    let low_occupancy = kernel.resources.occupancy.filter(|_| has_low_occupancy(kernel));
    let suspect = if share < MAX_SHARE_OF_CONTENTION && kernel.shape.is_none() {
        Suspect::TooFewThreads
    } else if share < MAX_SHARE_OF_CONTENTION {
        Suspect::OtherThreads
    } else if low_occupancy.is_some() && busy_cache_share.is_none() {
        Suspect::LowOccupancy
    } else if is_coalesced(kernel) {
        Suspect::Dependencies
    } else {
        Suspect::AccessPattern
    };
    let facts = BelowRoofline {
        label: kernel.label.clone(),
        mean_seconds: mean_seconds(kernel).unwrap_or(0.0),
        share_of_nearer_roof: share,
        is_memory_roof_nearer,
        reading: placement.reading,
        busy_cache_share,
        low_occupancy,
        suspect,
        is_arithmetic_counted: placement.compute_share.is_some(),
        counters_command: lacks_fault_counters(kernel, context.analysis)
            .then(|| commands::kernel_counters(context.analysis.vendor(), Some(whole_kernel))),
        vendor: context.analysis.vendor(),
    };

    let ideal_gain = 1.0 - share / REACHABLE_SHARE_OF_ROOF;
    let likely_gain = (ideal_gain * LIKELY_SHARE_OF_GAIN).min(MAX_LIKELY_GAIN);
    let gain = context.claim_kernel(index, Range::new(0.0, likely_gain, ideal_gain) * share_of_kernel);
    let warning_share =
        if is_memory_roof_nearer { WARNING_SHARE_OF_MEMORY_ROOF } else { WARNING_SHARE_OF_COMPUTE_ROOF };
    let is_serious = share < warning_share && facts.mean_seconds >= MIN_WARNING_LAUNCH_SECONDS;
    let about = About::kernels(context.process, &[index]);
    let detection = Detection { gain, ..Detection::new(warning_if(is_serious), about, facts) };
    Some(detection.with_kernel_schedule(context.run))
}

impl Wording for BelowRoofline {
    fn title(&self) -> Prose {
        let peak = if self.is_memory_roof_nearer { "peak memory bandwidth" } else { "arithmetic peak" };
        let only = if self.share_of_nearer_roof < MIN_WRITTEN_SHARE { "" } else { " only" };
        format!("{} reaches{only} {} of the {peak}", code(&self.label), percent(self.share_of_nearer_roof))
    }

    fn detail(&self) -> Vec<Prose> {
        let mut sentences =
            vec![format!("One launch takes {}. The kernel runs {}.", seconds(self.mean_seconds), self.reading)];
        if let Some(busy) = self.busy_cache_share.map(percent) {
            sentences.push(format!("The caches are {busy} busy, so the kernel makes many requests for few bytes."));
        }
        if let Some(occupancy) = self.low_occupancy.map(percent) {
            sentences.push(format!("The occupancy is {occupancy}, so few threads can work while other threads wait."));
        }
        vec![paragraph(sentences)]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "A kernel that is far below both the memory peak and the arithmetic peak spends most of its time waiting."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        let removable = if self.is_arithmetic_counted {
            "You must be able to remove the cause of the waiting. The log does not prove which cause it is."
        } else {
            "The kernel must not be busy with arithmetic, which this log does not count."
        };
        Some(format!(
            "{removable} Exchange loops or spread them over more threads only if their iterations are independent."
        ))
    }

    fn advice(&self) -> Prose {
        let advice = match self.suspect {
            Suspect::TooFewThreads => {
                "Check how many threads the kernel has, which this log does not show. A GPU needs tens of thousands \
                 of threads. If the kernel has enough threads, look for atomics on one address."
            }
            Suspect::OtherThreads => {
                "Look for atomics on one address, because the threads of so slow a kernel probably wait for one \
                 another. If the atomics build a sum, add the values within each block first. Then check that the \
                 kernel has enough threads."
            }
            Suspect::LowOccupancy => {
                "Raise the occupancy: use fewer registers, less shared memory in each block, or more threads. Then \
                 check that neighbouring threads use neighbouring addresses."
            }
            Suspect::AccessPattern => {
                "Let neighbouring threads use neighbouring addresses. For that, the innermost parallel loop (or \
                 `threadIdx.x`) should run over the first index in Fortran, and the last index in C. Then look for \
                 atomics, and for loads that need the result of another load."
            }
            Suspect::Dependencies => {
                "Look for loads that need the result of another load, for barriers, and for blocks with unequal work. \
                 The kernel's accesses are already coalesced. A thread waits less if it works on several independent \
                 elements."
            }
        };
        let command = self.counters_command.as_ref();
        format!(
            "{}{advice}",
            if_some(command, |command| format!(
                "Record more hardware counters first, to find the cause. Run `{command}`. "
            ))
        )
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("Find out what {} waits for", code(&self.label)))
    }

    fn check(&self) -> Option<Prose> {
        Some(check_kernel_time(self.vendor, Results::SumsMayRound))
    }

    fn assumption(&self) -> Prose {
        "At best, the kernel reaches 80% of the nearer peak. The estimate assumes that the fix saves at most half of \
         the kernel's time."
            .into()
    }
}
