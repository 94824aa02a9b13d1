//! The kinds of waste that a kernel's counters show, whatever they cost.

use offlens_model::Kernel;

use super::causes::{Cause, Fault};
use crate::{Context, placement::MIN_WASTE};

/// Where the log does not show what limits the kernel, so much waste gets a note, and so much a warning.
/// Judged: only a large waste is then likely to matter.
const MIN_UNPRICED_WASTE: f64 = 0.5;
const MIN_SERIOUS_UNPRICED_WASTE: f64 = 2.0 / 3.0;
/// From this share on, the accesses to a memory are mainly atomics. Judged: each usually comes with a load or two.
const MIN_ATOMIC_SHARE: f64 = 1.0 / 3.0;

/// The share of the threads that idle in an instruction, apart from those that a block lacks to fill its last warp.
pub fn idle_thread_share(kernel: &Kernel, analysis: &Context) -> Option<f64> {
    Some((1.0 - kernel.counters.active_thread_share? / filled_share_of_warps(kernel, analysis)).max(0.0))
}

pub fn filled_share_of_warps(kernel: &Kernel, analysis: &Context) -> f64 {
    let lanes = if analysis.is_amd() { 64.0 } else { 32.0 };
    let threads = kernel.shape.map_or(lanes, |shape| shape.threads.max(1) as f64);
    threads / ((threads / lanes).ceil() * lanes)
}

/// The shares of waste that are large enough to be faults.
pub struct Symptoms {
    pub wasted_traffic: Option<f64>,
    pub bank_conflicts: Option<f64>,
    pub idle_threads: Option<f64>,
    pub local_traffic: Option<f64>,
    pub atomic_traffic: Option<f64>,
    pub shared_atomics: Option<f64>,
}

impl Symptoms {
    pub fn of(kernel: &Kernel, analysis: &Context) -> Self {
        let counters = &kernel.counters;
        let from = |least: f64, share: Option<f64>| share.filter(|&share| share >= least).map(|share| share.min(1.0));
        let atomic_traffic = from(MIN_ATOMIC_SHARE, counters.atomic_traffic_share);
        Self {
            // Atomics go where the data says, and no order of the loops changes that.
            wasted_traffic: from(MIN_WASTE, counters.wasted_traffic_share).filter(|_| atomic_traffic.is_none()),
            // The conflicts' share of the time is a lower limit to their share of the passes.
            bank_conflicts: from(MIN_WASTE, counters.bank_conflict_share.or(counters.bank_conflict_time_share)),
            idle_threads: from(MIN_WASTE, idle_thread_share(kernel, analysis)),
            local_traffic: from(MIN_WASTE, counters.local_traffic_share),
            atomic_traffic,
            shared_atomics: from(MIN_ATOMIC_SHARE, counters.shared_atomic_share),
        }
    }

    /// Memory limits more kernels than arithmetic does, so its faults come first.
    pub fn unpriced_cause(&self) -> Option<Cause> {
        let symptoms = [
            (Fault::Uncoalesced, self.wasted_traffic),
            (Fault::BankConflicts, self.bank_conflicts),
            (Fault::LocalMemory, self.local_traffic),
            (Fault::Divergence, self.idle_threads),
        ];
        let first_from = |least: f64| {
            symptoms.iter().find_map(|&(fault, share)| Some((fault, share.filter(|&share| share >= least)?)))
        };
        let (fault, symptom) = first_from(MIN_SERIOUS_UNPRICED_WASTE).or(first_from(MIN_UNPRICED_WASTE))?;
        Some(Cause { fault, symptom, saving: None, busiest: None, is_serious: symptom >= MIN_SERIOUS_UNPRICED_WASTE })
    }
}
