//! What hardware counters say of a kernel.

use serde::{Deserialize, Serialize};

use super::{Resources, Shape, Timing};

/// Hardware counters. Counts are sums over all launches, shares are fractions weighted by time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub fp64: Option<f64>,
    pub fp32: Option<f64>,
    pub fp16: Option<f64>,
    pub dram_bytes: Option<f64>,
    /// The two parts of `dram_bytes`, which a tool may be able to count only in separate runs.
    pub dram_read_bytes: Option<f64>,
    pub dram_written_bytes: Option<f64>,
    /// The share of its peak that device memory reached.
    pub dram_share: Option<f64>,
    /// The same for the busiest memory unit, which may be a cache.
    pub memory_share: Option<f64>,
    /// The same for the busiest arithmetic pipeline.
    pub compute_share: Option<f64>,
    /// The same for the L1 cache with shared memory, and for the L2 cache.
    pub l1_share: Option<f64>,
    pub l2_share: Option<f64>,
    /// The share of the kernel's global memory traffic that coalesced accesses would avoid.
    pub wasted_traffic_share: Option<f64>,
    /// The share of a warp's threads that take part in an instruction, on average.
    pub active_thread_share: Option<f64>,
    /// The share of the branches at which the threads of a warp go different ways.
    pub divergent_branch_share: Option<f64>,
    /// The bytes of the 32-byte sectors that the threads touch in global memory, for each byte of `dram_bytes`.
    pub touched_per_dram_byte: Option<f64>,
    /// How many of those sectors one multiprocessor asks for in a cycle.
    pub sectors_per_cycle: Option<f64>,
    /// The share of the passes through shared memory that only bank conflicts make necessary.
    pub bank_conflict_share: Option<f64>,
    /// The share of the kernel's time in which shared memory makes those passes.
    pub bank_conflict_time_share: Option<f64>,
    /// The share of the use of shared memory that atomics make.
    pub shared_atomic_share: Option<f64>,
    /// The share of the global memory traffic that atomics make.
    pub atomic_traffic_share: Option<f64>,
    /// The share of its peak that the busiest unit for atomics reached. Each slice of the L2 cache has one.
    pub atomic_unit_share: Option<f64>,
    /// The share of the time in which the busiest slice of the L2 cache works and the average one does not.
    pub l2_imbalance: Option<f64>,
    /// The share of the global and local memory traffic that is local: spilled registers and private arrays.
    pub local_traffic_share: Option<f64>,
    /// The device's peaks per second, where the log gives them.
    pub peak_dram: Option<f64>,
    pub peak_fp64: Option<f64>,
    pub peak_fp32: Option<f64>,
}

impl Counters {
    /// The figures that add up over launches.
    pub fn counts_mut(&mut self) -> [&mut Option<f64>; 6] {
        [
            &mut self.fp64,
            &mut self.fp32,
            &mut self.fp16,
            &mut self.dram_bytes,
            &mut self.dram_read_bytes,
            &mut self.dram_written_bytes,
        ]
    }

    /// All other figures. They are averaged over launches.
    pub fn ratios_mut(&mut self) -> [&mut Option<f64>; 20] {
        [
            &mut self.dram_share,
            &mut self.memory_share,
            &mut self.compute_share,
            &mut self.l1_share,
            &mut self.l2_share,
            &mut self.wasted_traffic_share,
            &mut self.active_thread_share,
            &mut self.divergent_branch_share,
            &mut self.touched_per_dram_byte,
            &mut self.sectors_per_cycle,
            &mut self.bank_conflict_share,
            &mut self.bank_conflict_time_share,
            &mut self.shared_atomic_share,
            &mut self.atomic_traffic_share,
            &mut self.atomic_unit_share,
            &mut self.l2_imbalance,
            &mut self.local_traffic_share,
            &mut self.peak_dram,
            &mut self.peak_fp64,
            &mut self.peak_fp32,
        ]
    }

    pub fn counts(&self) -> [Option<f64>; 6] {
        self.clone().counts_mut().map(|count| *count)
    }

    pub fn ratios(&self) -> [Option<f64>; 20] {
        self.clone().ratios_mut().map(|ratio| *ratio)
    }

    /// Whether each figure is known.
    pub fn known(&self) -> Vec<bool> {
        self.counts().iter().chain(&self.ratios()).map(Option::is_some).collect()
    }
}

/// Those counted launches of one kernel that have about the same shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaunchGroup {
    /// That of the first launch.
    pub shape: Shape,
    pub launches: u64,
    pub time: Option<Timing>,
    pub resources: Resources,
    pub counters: Counters,
}
