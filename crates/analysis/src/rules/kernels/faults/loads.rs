//! How busy a kernel keeps each unit of the GPU, and how long it would take with less work for some of them.
//!
//! A unit that is 40% busy needs 40% of the kernel's time for its work. A fix takes work from some units. The fixed
//! kernel then lasts as long as the unit that has the most work left.

use offlens_model::Kernel;

use crate::{Context, placement::NEAR_ROOF_SHARE};

/// What a tuned kernel reaches of a peak, on a GPU that the device table does not know. Judged: for most GPUs there, a
/// streaming kernel reaches 75% to 95% of the datasheet's bandwidth.
const USUAL_REACHABLE_SHARE: f64 = 0.85;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GpuUnit {
    DeviceMemory,
    L2Cache,
    /// It is also the shared memory.
    L1Cache,
    Pipelines,
}

/// The work of each unit, as the share of the kernel's present time that it takes at the unit's peak. Work that was
/// not counted is zero.
#[derive(Clone, Copy, Default)]
pub struct Loads {
    pub dram: f64,
    pub l2: f64,
    pub l1: f64,
    pub pipelines: f64,
}

impl Loads {
    /// `None` where the counters cannot show what limits the kernel: no unit is near its peak, and one is not counted.
    pub fn of(kernel: &Kernel, analysis: &Context) -> Option<Self> {
        let (loads, is_complete) = Self::as_far_as_counted(kernel, analysis);
        Some(loads).filter(|loads| loads.most() > 0.0 && (is_complete || loads.most() >= NEAR_ROOF_SHARE))
    }

    /// The loads, and whether both memory and arithmetic are among them.
    fn as_far_as_counted(kernel: &Kernel, analysis: &Context) -> (Self, bool) {
        let counters = &kernel.counters;
        let (dram, pipelines) = match analysis.counted_placement(kernel) {
            Some(placement) => (placement.memory_share, placement.compute_share),
            None => (counters.dram_share, counters.compute_share),
        };
        // The busiest memory unit is a cache if it is busier than device memory. On AMD it is never the shared memory.
        let busiest_cache = counters.memory_share.filter(|&share| Some(share) > dram);
        let (l1, l2) = match (counters.l1_share, counters.l2_share) {
            (None, None) if analysis.is_amd() => (None, busiest_cache),
            (None, None) => (busiest_cache, None),
            // The L2 figure includes the link between the halves of that cache, which a healthy stream fills.
            (l1, l2) => (l1, l2.map(|l2| l2.min(counters.memory_share.unwrap_or(l2)))),
        };
        let loads = Self {
            dram: dram.unwrap_or(0.0),
            l2: l2.unwrap_or(0.0),
            l1: l1.unwrap_or(0.0).max(counters.bank_conflict_time_share.unwrap_or(0.0)),
            pipelines: pipelines.unwrap_or(0.0),
        };
        (loads, dram.or(counters.memory_share).is_some() && pipelines.is_some())
    }

    pub fn most(self) -> f64 {
        self.dram.max(self.l2).max(self.l1).max(self.pipelines)
    }

    pub fn busiest_unit(self) -> GpuUnit {
        let units =
            [(self.dram, GpuUnit::DeviceMemory), (self.pipelines, GpuUnit::Pipelines), (self.l1, GpuUnit::L1Cache)];
        units.into_iter().find(|&(load, _)| load >= self.most()).map_or(GpuUnit::L2Cache, |(_, unit)| unit)
    }

    /// The share of its time that the kernel needs for `self`, once it no longer waits for anything else.
    pub fn time_at_roofs(self, analysis: &Context) -> f64 {
        self.most() / reachable_share(analysis)
    }

    /// The share of its time that the kernel needs for `self`, if it had the loads `before`.
    ///
    /// No kernel keeps its busiest unit fully busy, because requests also queue for the others. So the more work the
    /// fix takes away, the closer the kernel comes to its roof. One that was far from all roofs also waits for
    /// something else, and stays about as far away.
    pub fn time_after(self, before: Self, analysis: &Context) -> f64 {
        let (reachable, reached) = (reachable_share(analysis), before.most());
        let removed = Self {
            dram: before.dram - self.dram,
            l2: before.l2 - self.l2,
            l1: before.l1 - self.l1,
            pipelines: before.pipelines - self.pipelines,
        };
        let headroom = (reachable * (reached / NEAR_ROOF_SHARE).min(1.0) - reached).max(0.0);
        let reached_after = reached + headroom * removed.most() / reached;
        // A cache or a pipeline can be busier than device memory ever is.
        (self.most() / reached_after).max(self.dram / reachable.max(before.dram))
    }
}

fn reachable_share(analysis: &Context) -> f64 {
    let of_device = analysis.machine.device().and_then(|device| Some(device.triad? / device.memory?));
    of_device.unwrap_or(USUAL_REACHABLE_SHARE)
}
