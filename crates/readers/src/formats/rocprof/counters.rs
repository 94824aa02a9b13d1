//! The hardware counters of one dispatch, and the FLOPs and bytes that follow from them.

use crate::profiler::{FloatWidth, MeasuredLaunch, share_of};

/// A vector instruction is counted once for all the lanes of a wavefront.
const WAVEFRONT_LANES: f64 = 64.0;
/// FLOPs in one count of `SQ_INSTS_VALU_MFMA_MOPS_*`.
const MATRIX_FLOPS: f64 = 512.0;

#[derive(Clone, Copy, PartialEq)]
pub enum AmdCounter {
    /// These two count KiB, though the tool calls them kilobytes.
    Fetched,
    Written,
    /// The number is the FLOPs in one count.
    Flops(FloatWidth, f64),
    /// These are percentages.
    ComputeBusy,
    MemoryBusy,
    Occupancy,
    ActiveLanes,
    TimeInBankConflicts,
    Raw(RawCounter),
}

/// A count that means something only beside another.
#[derive(Clone, Copy, PartialEq)]
pub enum RawCounter {
    ConflictCycles,
    SharedMemoryCycles,
    LaneCycles,
    VectorCycles,
    L2Atomics,
    L2Requests,
}

const RAW_COUNTERS: usize = RawCounter::L2Requests as usize + 1;

impl AmdCounter {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "FETCH_SIZE" | "FetchSize" => Self::Fetched,
            "WRITE_SIZE" | "WriteSize" => Self::Written,
            "VALUBusy" => Self::ComputeBusy,
            "MemUnitBusy" => Self::MemoryBusy,
            "OccupancyPercent" => Self::Occupancy,
            "VALUUtilization" => Self::ActiveLanes,
            "LDSBankConflict" => Self::TimeInBankConflicts,
            "SQ_LDS_BANK_CONFLICT" => Self::Raw(RawCounter::ConflictCycles),
            "SQ_LDS_IDX_ACTIVE" => Self::Raw(RawCounter::SharedMemoryCycles),
            "SQ_THREAD_CYCLES_VALU" => Self::Raw(RawCounter::LaneCycles),
            "SQ_ACTIVE_INST_VALU" => Self::Raw(RawCounter::VectorCycles),
            "TCC_ATOMIC_sum" => Self::Raw(RawCounter::L2Atomics),
            "TCC_REQ_sum" => Self::Raw(RawCounter::L2Requests),
            _ => {
                let (operation, bits) = name.strip_prefix("SQ_INSTS_VALU_")?.rsplit_once('_')?;
                let width = match bits {
                    "F64" => FloatWidth::Double,
                    "F32" => FloatWidth::Single,
                    "F16" => FloatWidth::Half,
                    _ => return None,
                };
                match operation {
                    "ADD" | "MUL" | "TRANS" => Self::Flops(width, WAVEFRONT_LANES),
                    "FMA" => Self::Flops(width, 2.0 * WAVEFRONT_LANES),
                    "MFMA_MOPS" => Self::Flops(width, MATRIX_FLOPS),
                    _ => return None,
                }
            }
        })
    }
}

pub struct CountedDispatch {
    pub id: Option<u64>,
    pub process: Option<u64>,
    launch: MeasuredLaunch,
    raw_counts: [Option<f64>; RAW_COUNTERS],
}

impl CountedDispatch {
    pub fn new(id: Option<u64>, process: Option<u64>, launch: MeasuredLaunch) -> Self {
        Self { id, process, launch, raw_counts: Default::default() }
    }

    pub fn into_launch(mut self) -> MeasuredLaunch {
        let count = |counter: RawCounter| self.raw_counts[counter as usize];
        let counters = &mut self.launch.counters;
        counters.bank_conflict_share =
            share_of(count(RawCounter::ConflictCycles), count(RawCounter::SharedMemoryCycles));
        counters.atomic_traffic_share = share_of(count(RawCounter::L2Atomics), count(RawCounter::L2Requests));
        let all_lane_cycles = count(RawCounter::VectorCycles).map(|cycles| cycles * WAVEFRONT_LANES);
        let active_share = counters.active_thread_share.or(share_of(count(RawCounter::LaneCycles), all_lane_cycles));
        // An instruction has at least one active lane, so zero means that nothing was counted.
        counters.active_thread_share = active_share.filter(|&share| share > 0.0);
        self.launch
    }

    /// A counter may come once per hardware block, so counts add up.
    pub fn add(&mut self, counter: AmdCounter, value: f64) {
        let counters = &mut self.launch.counters;
        let add_to = |sum: &mut Option<f64>, factor: f64| *sum.get_or_insert(0.0) += value * factor;
        match counter {
            AmdCounter::Fetched => add_to(&mut counters.dram_read_bytes, 1024.0),
            AmdCounter::Written => add_to(&mut counters.dram_written_bytes, 1024.0),
            AmdCounter::Flops(FloatWidth::Double, flops) => add_to(&mut counters.fp64, flops),
            AmdCounter::Flops(FloatWidth::Single, flops) => add_to(&mut counters.fp32, flops),
            AmdCounter::Flops(FloatWidth::Half, flops) => add_to(&mut counters.fp16, flops),
            AmdCounter::ComputeBusy => counters.compute_share = Some(value / 100.0),
            AmdCounter::MemoryBusy => counters.memory_share = Some(value / 100.0),
            AmdCounter::Occupancy => self.launch.resources.occupancy = Some(value / 100.0),
            AmdCounter::ActiveLanes => counters.active_thread_share = Some(value / 100.0),
            AmdCounter::TimeInBankConflicts => counters.bank_conflict_time_share = Some(value / 100.0),
            AmdCounter::Raw(raw) => add_to(&mut self.raw_counts[raw as usize], 1.0),
        }
    }
}
