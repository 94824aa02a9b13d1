//! Finds the one fault that limits a kernel, and what share of its time the fix saves.
//!
//! Every fault that the counters show is priced, and the one that saves most is the cause. So a fault on a unit that
//! has time to spare is not reported: it saves nothing. There are two kinds. One gives a unit needless work, which the
//! fix takes away. The other leaves all units waiting, and after the fix the kernel runs at its roof.

use offlens_model::{Counters, Kernel, Range};

use super::{
    loads::{GpuUnit, Loads},
    symptoms::{Symptoms, filled_share_of_warps},
};
use crate::{
    Context,
    order::SortableFigure,
    placement::{MIN_STEADY_LAUNCH_SECONDS, MIN_WASTE, NEAR_ROOF_SHARE, has_low_occupancy},
    rules::{
        kernels::underfilled_gpu::{SHORTEST_KERNEL_SECONDS, may_last_long},
        shared::kernels::mean_seconds,
    },
};

/// A fix that saves this share of a kernel's time gets a warning. Judged: it is a gain of 1.25x.
const MIN_SERIOUS_SAVING: f64 = 0.2;
/// A smaller saving gets a note from this share on. Judged: less is within the error of the model.
const MIN_NOTABLE_SAVING: f64 = 0.05;
/// So does one that may be as large as this. Judged: the kernel could then be twice as fast.
const MIN_POSSIBLE_SAVING: f64 = 0.5;
/// Needless work explains a kernel's time only if a unit is this busy. Judged: below, it mostly waits for other things.
const MIN_LOAD_OF_WASTE: f64 = 1.0 / 3.0;
/// A unit for atomics may be saturated from this share on. Measured: adding doubles to one address holds it at 33%.
const MIN_ATOMIC_UNIT_SHARE: f64 = 0.2;
/// That unit must be this many times as busy as any other. Judged: atomics on many addresses keep all of L2 as busy.
const MIN_LEAD_OF_ATOMIC_UNIT: f64 = 1.5;
/// One slice of L2 is hot from this imbalance on. Judged: it then works twice as long as the average one.
const MIN_L2_IMBALANCE: f64 = 0.5;
/// A hot slice shows contention only while all units are under this share. Judged: no access pattern is that slow.
const MAX_LOAD_BESIDE_HOT_SLICE: f64 = 0.1;
/// A grid is too small up to so many waves. Judged: the GPU could then hold twice as many blocks.
const MAX_WAVES_OF_SMALL_GRID: f64 = 0.5;
/// Starting blocks limits a kernel from this rate on. Measured: an H100 starts at most 1.65e9 in a second.
const MIN_LIMITING_BLOCKS_PER_SECOND: f64 = 1e9;
/// Blocks are too small up to this share of a size that would do. Judged: the kernel could then be twice as fast.
const MAX_SHARE_OF_SMALL_BLOCK: f64 = 0.5;
/// A multiprocessor holds at most 32 blocks and 2,048 threads, so smaller blocks cannot fill it.
const FEWEST_THREADS_OF_FILLING_BLOCK: f64 = 64.0;
/// The threads of a block that the advice gives.
const ADVISED_THREADS: f64 = 256.0;
/// A touched sector moves at most so many through device memory, since a line of the cache has four.
const SECTORS_PER_LINE: f64 = 4.0;
/// At worst the fix saves this share of the estimate. Judged: it adds work of its own, or cures only a part.
const WORST_SHARE_OF_SAVING: f64 = 0.5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Uncoalesced,
    BankConflicts,
    /// The counters show atomics on few addresses of global memory.
    Atomics,
    /// They show that the threads wait for few addresses, but do not count atomics.
    HotAddress,
    SharedAtomics,
    Divergence,
    /// The counters show that branches diverge, but not how many threads then idle.
    DivergentBranches,
    LocalMemory,
    FewBlocks,
    SmallBlocks,
}

#[derive(Clone, Copy)]
pub struct Cause {
    pub fault: Fault,
    /// The share that shows the fault, such as that of the wasted traffic. Each fault's wording says what it is.
    pub symptom: f64,
    /// The share of the kernel's time that the fix saves. `None` where the log lacks the counters for that.
    pub saving: Option<Range>,
    pub busiest: Option<(GpuUnit, f64)>,
    pub is_serious: bool,
}

/// `kernel` holds launches of one shape.
pub fn find_cause(kernel: &Kernel, analysis: &Context) -> Option<Cause> {
    let is_serial = kernel.shape.is_some_and(|shape| shape.all_threads() == 1);
    if kernel.counters == Counters::default() || kernel.from_library || is_serial || !may_last_long(kernel) {
        return None;
    }
    let symptoms = Symptoms::of(kernel, analysis);
    let Some(loads) = Loads::of(kernel, analysis) else { return symptoms.unpriced_cause() };
    let counted = CountedKernel { kernel, analysis, loads, symptoms };
    let causes = [
        counted.uncoalesced(),
        counted.bank_conflicts(),
        counted.divergence(),
        counted.divergent_branches(),
        counted.local_memory(),
        counted.few_blocks(),
        counted.small_blocks(),
        counted.shared_atomics(),
        // Of equal savings the last counts. More blocks would not help a kernel that waits for atomics.
        counted.atomics(),
    ];
    let may_matter = |cause: &Cause| {
        cause.saving.is_none_or(|saving| saving.estimate >= MIN_NOTABLE_SAVING || saving.high >= MIN_POSSIBLE_SAVING)
    };
    let causes = causes.into_iter().flatten().filter(may_matter);
    causes.max_by_key(|cause| SortableFigure(cause.saving.unwrap_or_default().estimate))
}

struct CountedKernel<'a> {
    kernel: &'a Kernel,
    analysis: &'a Context<'a>,
    loads: Loads,
    symptoms: Symptoms,
}

/// Faults that give a unit needless work.
impl CountedKernel<'_> {
    /// The caches serve only the sectors that are needed. Device memory moves no more than the threads ask for.
    fn uncoalesced(&self) -> Option<Cause> {
        let (waste, loads) = (self.symptoms.wasted_traffic?, self.loads);
        let useful = 1.0 - waste;
        // A sector takes L1 at most one cycle. The rest of its work is for shared and local memory, and stays.
        let global_in_l1 = self.kernel.counters.sectors_per_cycle.unwrap_or(1.0).min(loads.l1);
        let dram = loads.dram * self.needed_share_of_dram(useful);
        let likely = Loads { dram, l2: loads.l2 * useful, l1: loads.l1 - global_in_l1 * waste, ..loads };
        // At best the threads ask for each byte several times, and the caches serve whole lines in one step.
        let least = Loads { dram: dram.min(loads.dram * useful), l2: 0.0, l1: loads.l1 - global_in_l1, ..loads };
        self.with_less_work(Fault::Uncoalesced, waste, likely, least)
    }

    fn bank_conflicts(&self) -> Option<Cause> {
        let (conflicts, loads) = (self.symptoms.bank_conflicts?, self.loads);
        let fixed = Loads { l1: loads.l1 - self.kernel.counters.bank_conflict_time_share?, ..loads };
        let fault = self.symptoms.shared_atomics.map(|share| (Fault::SharedAtomics, share));
        let (fault, symptom) = fault.unwrap_or((Fault::BankConflicts, conflicts));
        self.with_less_work(fault, symptom, fixed, fixed)
    }

    /// Full warps do the same work in fewer instructions. The memory traffic stays.
    fn divergence(&self) -> Option<Cause> {
        let idle = self.symptoms.idle_threads?;
        let fixed = Loads { pipelines: self.loads.pipelines * (1.0 - idle), ..self.loads };
        self.with_less_work(Fault::Divergence, idle, fixed, fixed)
    }

    fn divergent_branches(&self) -> Option<Cause> {
        let counters = &self.kernel.counters;
        let symptom = counters.divergent_branch_share.filter(|&share| share >= MIN_WASTE)?;
        if counters.active_thread_share.is_some() || self.loads.pipelines < NEAR_ROOF_SHARE.max(self.loads.most()) {
            return None;
        }
        let busiest = Some((GpuUnit::Pipelines, self.loads.pipelines));
        Some(Cause { fault: Fault::DivergentBranches, symptom, saving: None, busiest, is_serious: false })
    }

    /// Only the global accesses remain. The instructions stay too, since the log does not say how many are spills.
    fn local_memory(&self) -> Option<Cause> {
        let (local, loads) = (self.symptoms.local_traffic?, self.loads);
        let global = 1.0 - local;
        let touched = self.kernel.counters.touched_per_dram_byte;
        let dram = loads.dram * touched.map_or(global, |touched| touched.clamp(global, 1.0));
        let fixed = Loads { dram, l2: loads.l2 * global, l1: loads.l1 * global, ..loads };
        self.with_less_work(Fault::LocalMemory, local, fixed, Loads { pipelines: loads.pipelines * global, ..fixed })
    }

    /// A floating-point atomic in shared memory is a loop, in which the threads that lose try again while the others
    /// idle. That loop is then nearly all the work of L1 and the pipelines.
    fn shared_atomics(&self) -> Option<Cause> {
        let atomics = self.symptoms.shared_atomics?;
        if self.symptoms.idle_threads.is_none() || self.loads.busiest_unit() != GpuUnit::L1Cache {
            return None;
        }
        let fixed = Loads { l1: 0.0, pipelines: 0.0, ..self.loads };
        self.with_less_work(Fault::SharedAtomics, atomics, fixed, fixed)
    }

    /// The share of the traffic with device memory that stays if only `useful` of each touched sector moves.
    fn needed_share_of_dram(&self, useful: f64) -> f64 {
        match self.kernel.counters.touched_per_dram_byte {
            // What the touched sectors cannot explain is other traffic, as that of textures.
            Some(touched) => (touched * useful + (1.0 - touched * SECTORS_PER_LINE).max(0.0)).min(1.0),
            None if self.loads.busiest_unit() == GpuUnit::DeviceMemory => useful,
            // The caches are busier, so other warps find there the rest of each sector.
            None => 1.0,
        }
    }

    fn with_less_work(&self, fault: Fault, symptom: f64, likely: Loads, least: Loads) -> Option<Cause> {
        if self.loads.most() < MIN_LOAD_OF_WASTE {
            return None;
        }
        let floor = self.share_of_shortest_kernel();
        Some(self.cause(fault, symptom, likely.time_after(self.loads, self.analysis).max(floor), least.most()))
    }
}

/// Faults that leave all units waiting.
impl CountedKernel<'_> {
    /// The atomics make the work of the caches. What remains is to read the data and to issue the instructions.
    fn atomics(&self) -> Option<Cause> {
        let (counters, most) = (&self.kernel.counters, self.loads.most());
        let (fault, symptom) = match (counters.atomic_unit_share, self.symptoms.atomic_traffic) {
            (Some(busy), _) if busy >= MIN_ATOMIC_UNIT_SHARE.max(MIN_LEAD_OF_ATOMIC_UNIT * most) => {
                (Fault::Atomics, busy)
            }
            (Some(_), _) => return None,
            (None, _) if self.has_few_blocks() => return None,
            (None, Some(share)) if most < MIN_LOAD_OF_WASTE => (Fault::Atomics, share),
            (None, _) if counters.atomic_traffic_share.is_some() || most >= MAX_LOAD_BESIDE_HOT_SLICE => return None,
            (None, _) if has_low_occupancy(self.kernel) => return None,
            (None, _) => (Fault::HotAddress, counters.l2_imbalance.filter(|&share| share >= MIN_L2_IMBALANCE)?),
        };
        self.without_waiting(fault, symptom, Loads { l1: 0.0, l2: 0.0, ..self.loads }, 0.0)
    }

    /// By Little's law, the speed grows at most with the number of threads in flight.
    fn few_blocks(&self) -> Option<Cause> {
        let shape = self.kernel.shape.filter(|_| self.has_few_blocks())?;
        let reached_units = || Some(shape.blocks as f64 / self.analysis.compute_units()? as f64);
        let filled = self.kernel.resources.waves.or_else(reached_units)?;
        self.without_waiting(Fault::FewBlocks, filled, self.loads, filled)
    }

    fn has_few_blocks(&self) -> bool {
        let has_few_waves = self.kernel.resources.waves.is_some_and(|waves| waves <= MAX_WAVES_OF_SMALL_GRID);
        let is_steady = mean_seconds(self.kernel) >= Some(MIN_STEADY_LAUNCH_SECONDS);
        self.kernel.shape.is_some_and(|shape| self.analysis.underfills(shape)) || (has_few_waves && is_steady)
    }

    /// Larger blocks are fewer to start, fill a multiprocessor, and fill their warps.
    fn small_blocks(&self) -> Option<Cause> {
        let (shape, seconds) = (self.kernel.shape?, mean_seconds(self.kernel)?);
        let is_bound_by_starts = shape.blocks as f64 >= MIN_LIMITING_BLOCKS_PER_SECOND * seconds;
        let enough_threads = if is_bound_by_starts { ADVISED_THREADS } else { FEWEST_THREADS_OF_FILLING_BLOCK };
        let filled = shape.threads as f64 / enough_threads;
        if filled > MAX_SHARE_OF_SMALL_BLOCK || seconds < MIN_STEADY_LAUNCH_SECONDS || self.has_few_blocks() {
            return None;
        }
        let filled_warps = filled_share_of_warps(self.kernel, self.analysis);
        // Registers or shared memory then limit the threads in flight, and would do so with larger blocks too.
        if !is_bound_by_starts && filled_warps == 1.0 && has_low_occupancy(self.kernel) {
            return None;
        }
        let pipelines = self.loads.pipelines * filled_warps;
        self.without_waiting(Fault::SmallBlocks, filled, Loads { pipelines, ..self.loads }, filled)
    }

    /// `least_time` is a share of the kernel's time that the fix cannot go below for another reason than the loads.
    fn without_waiting(&self, fault: Fault, symptom: f64, fixed: Loads, least_time: f64) -> Option<Cause> {
        // The compiler chooses the grid of a reduction's last stage.
        if fixed.most() >= NEAR_ROOF_SHARE || self.kernel.reduction {
            return None;
        }
        let time = fixed.time_at_roofs(self.analysis).max(least_time) + self.share_of_shortest_kernel();
        Some(self.cause(fault, symptom, time, fixed.most()))
    }
}

impl CountedKernel<'_> {
    fn share_of_shortest_kernel(&self) -> f64 {
        mean_seconds(self.kernel).map_or(0.0, |seconds| SHORTEST_KERNEL_SECONDS / seconds)
    }

    /// The times are those of the fixed kernel, as shares of its present time.
    fn cause(&self, fault: Fault, symptom: f64, likely_time: f64, least_time: f64) -> Cause {
        let estimate = (1.0 - likely_time).max(0.0);
        Cause {
            fault,
            symptom,
            saving: Some(Range::new(WORST_SHARE_OF_SAVING * estimate, estimate, (1.0 - least_time).max(estimate))),
            busiest: Some((self.loads.busiest_unit(), self.loads.most())),
            is_serious: estimate >= MIN_SERIOUS_SAVING,
        }
    }
}
