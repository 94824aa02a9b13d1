//! The metrics that are read, by label or by raw name.

use crate::{profiler::FloatWidth, scan::strip_any_prefix};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NcuMetric {
    Duration,
    Cycles,
    /// What the details page calls its elapsed cycles, where it prints raw names.
    ClusterCycles,
    Clock,
    DramClock,
    DramBytes,
    DramRead,
    DramWritten,
    DramRate,
    DramPeakPerCycle,
    DramShare,
    MemoryShare,
    ComputeShare,
    /// The share of its peak while a multiprocessor is active, and the same over the whole launch.
    L1ShareWhileActive,
    L1Share,
    L2Share,
    ActiveCycles,
    /// The cycles in which the average slice of the L2 cache is active, and those of the busiest.
    L2ActiveCycles,
    BusiestL2ActiveCycles,
    BusiestAtomicUnitShare,
    /// The sectors that the instructions touch, and those that they would if they were coalesced.
    GlobalSectors,
    IdealGlobalSectors,
    LocalSectors,
    SpillRequests,
    /// The share of the cycles in which a multiprocessor starts a load or a store.
    MemoryPipesShare,
    /// What reaches the L1 cache.
    Sectors(Access),
    Requests(Access),
    SectorsPerRequest(Access),
    UsedShareOfSector(Access),
    UsedBytesOfSector(Access),
    /// The passes through shared memory that the instructions make, and those that they would without bank conflicts.
    SharedPasses,
    IdealSharedPasses,
    /// What the hardware counts, for one kind of access or for all. It includes conflicts that no instruction causes.
    BankConflicts(Option<Access>),
    BankPasses(Option<Access>),
    SharedInstructions,
    SharedAtomicInstructions,
    /// It shows that the section of source counters was recorded.
    BranchInstructions,
    /// The share of the branches that do not diverge. It is zero also where there is no branch.
    BranchEfficiency,
    ActiveThreadsPerWarp,
    UnpredicatedThreadsPerWarp,
    WarpInstructions,
    UnpredicatedThreadInstructions,
    Waves,
    MostWarpsPerMultiprocessor,
    Blocks,
    Threads,
    Registers,
    StaticShared,
    DynamicShared,
    Occupancy,
    Multiprocessors,
    DeviceMemory,
    Instructions(FloatWidth, FloatOperation),
    InstructionsPerCycle(FloatWidth, FloatOperation),
    /// The most fused multiply-adds that the device can do in a cycle.
    PeakPerCycle(FloatWidth),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    Atomic,
    /// An atomic whose result is not used.
    Reduction,
    LocalLoad,
    LocalStore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOperation {
    Add,
    Multiply,
    FusedMultiplyAdd,
    /// From the B200 on, one instruction can work on two single-precision numbers.
    PackedAdd,
    PackedMultiply,
    PackedFusedMultiplyAdd,
}

const LABELS: &[(NcuMetric, &[&str])] = &[
    (NcuMetric::Duration, &["Duration", "gpu__time_duration.sum", "gpu__time_duration.avg"]),
    (NcuMetric::Cycles, &["Elapsed Cycles", "sm__cycles_elapsed.avg"]),
    (NcuMetric::Clock, &["SM Frequency", "sm__cycles_elapsed.avg.per_second", "smsp__cycles_elapsed.avg.per_second"]),
    (NcuMetric::DramClock, &["dram__cycles_elapsed.avg.per_second"]),
    (NcuMetric::DramBytes, &["dram__bytes.sum"]),
    (NcuMetric::DramRead, &["dram__bytes_read.sum"]),
    (NcuMetric::DramWritten, &["dram__bytes_write.sum"]),
    (NcuMetric::DramRate, &["dram__bytes.sum.per_second"]),
    (NcuMetric::DramPeakPerCycle, &["dram__bytes.sum.peak_sustained"]),
    (NcuMetric::DramShare, &["SOL FB", "SOL DRAM", "DRAM Throughput", "gpu__dram_throughput", "dram__throughput"]),
    (NcuMetric::MemoryShare, &["Memory [%]", "SOL Memory", "Memory Throughput", "gpu__compute_memory_throughput"]),
    (NcuMetric::ComputeShare, &["SM [%]", "SOL SM", "Compute (SM) [%]", "Compute (SM) Throughput", "sm__throughput"]),
    (NcuMetric::GlobalSectors, &["memory_l2_theoretical_sectors_global"]),
    (NcuMetric::IdealGlobalSectors, &["memory_l2_theoretical_sectors_global_ideal"]),
    (
        NcuMetric::ActiveThreadsPerWarp,
        &["Avg. Active Threads Per Warp", "smsp__thread_inst_executed_per_inst_executed.ratio"],
    ),
    (
        NcuMetric::UnpredicatedThreadsPerWarp,
        &["Avg. Not Predicated Off Threads Per Warp", "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"],
    ),
    (NcuMetric::WarpInstructions, &["inst_executed"]),
    (NcuMetric::UnpredicatedThreadInstructions, &["thread_inst_executed_true"]),
    (
        NcuMetric::L1ShareWhileActive,
        &[
            "L1/TEX Cache Throughput",
            "SOL L1/TEX Cache",
            "SOL TEX",
            "l1tex__throughput.avg.pct_of_peak_sustained_active",
        ],
    ),
    (NcuMetric::L1Share, &["l1tex__throughput"]),
    (NcuMetric::L2Share, &["L2 Cache Throughput", "SOL L2 Cache", "SOL L2", "lts__throughput"]),
    (NcuMetric::ActiveCycles, &["SM Active Cycles", "sm__cycles_active.avg"]),
    (NcuMetric::L2ActiveCycles, &["Average L2 Active Cycles", "lts__cycles_active.avg"]),
    (NcuMetric::BusiestL2ActiveCycles, &["lts__cycles_active.max"]),
    (NcuMetric::BusiestAtomicUnitShare, &["lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed"]),
    (NcuMetric::LocalSectors, &["memory_l2_theoretical_sectors_local"]),
    (NcuMetric::SpillRequests, &["Local Memory Spilling Requests", "derived__local_spilling_requests"]),
    (NcuMetric::SharedPasses, &["memory_l1_wavefronts_shared"]),
    (NcuMetric::IdealSharedPasses, &["memory_l1_wavefronts_shared_ideal"]),
    (NcuMetric::BankConflicts(None), &["l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"]),
    (NcuMetric::BankPasses(None), &["l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"]),
    (NcuMetric::SharedInstructions, &["smsp__sass_inst_executed_op_shared.sum"]),
    (NcuMetric::SharedAtomicInstructions, &["smsp__inst_executed_op_shared_atom.sum"]),
    (NcuMetric::BranchInstructions, &["Branch Instructions", "smsp__inst_executed_op_branch.sum"]),
    (NcuMetric::BranchEfficiency, &["Branch Efficiency", "smsp__sass_average_branch_targets_threads_uniform.pct"]),
    (NcuMetric::MemoryPipesShare, &["Mem Pipes Busy", "sm__memory_throughput"]),
    (NcuMetric::ClusterCycles, &["gpc__cycles_elapsed.max"]),
    (NcuMetric::Waves, &["Waves Per SM", "launch__waves_per_multiprocessor"]),
    (
        NcuMetric::MostWarpsPerMultiprocessor,
        &["Theoretical Active Warps per SM", "sm__maximum_warps_avg_per_active_cycle"],
    ),
    (NcuMetric::Blocks, &["Grid Size", "launch__grid_size"]),
    (NcuMetric::Threads, &["Block Size", "launch__block_size"]),
    (NcuMetric::Registers, &["Registers Per Thread", "launch__registers_per_thread"]),
    (NcuMetric::StaticShared, &["Static Shared Memory Per Block", "launch__shared_mem_per_block_static"]),
    (NcuMetric::DynamicShared, &["Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"]),
    (NcuMetric::Occupancy, &["Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"]),
    (NcuMetric::Multiprocessors, &["# SMs", "launch__sm_count", "device__attribute_multiprocessor_count"]),
    (NcuMetric::DeviceMemory, &["device__attribute_total_memory"]),
];

impl NcuMetric {
    /// `Memory Throughput` is a share in one section and a rate in another, so the unit decides.
    pub fn named(name: &str, unit: &str) -> Option<Self> {
        if name == "Memory Throughput" && unit.contains('/') {
            return Some(NcuMetric::DramRate);
        }
        // In aligned text, the last word of this label looks like the unit that `# SMs` has.
        if (name, unit) == ("Waves Per", "SM") {
            return Some(NcuMetric::Waves);
        }
        let name = name.strip_suffix(".avg.pct_of_peak_sustained_elapsed").unwrap_or(name);
        match LABELS.iter().find(|(_, labels)| labels.contains(&name)) {
            Some(&(metric, _)) => Some(metric),
            None => parse_instruction_counter(name).or_else(|| parse_access_counter(name)),
        }
    }
}

/// `sm__sass_thread_inst_executed_op_dfma_pred_on.sum`, and its like.
fn parse_instruction_counter(name: &str) -> Option<NcuMetric> {
    let counter = strip_any_prefix(name, &["sm__", "smsp__"])?;
    let (instruction, rollup) = counter.strip_prefix("sass_thread_inst_executed_op_")?.split_once("_pred_on.sum")?;
    let (width, operation) = instruction.split_at_checked(1)?;
    let width = match width {
        "d" => FloatWidth::Double,
        "f" => FloatWidth::Single,
        "h" => FloatWidth::Half,
        _ => return None,
    };
    let operation = match operation {
        "add" => FloatOperation::Add,
        "mul" => FloatOperation::Multiply,
        "fma" => FloatOperation::FusedMultiplyAdd,
        "add2" => FloatOperation::PackedAdd,
        "mul2" => FloatOperation::PackedMultiply,
        "fma2" => FloatOperation::PackedFusedMultiplyAdd,
        _ => return None,
    };
    match rollup {
        "" => Some(NcuMetric::Instructions(width, operation)),
        ".per_cycle_elapsed" => Some(NcuMetric::InstructionsPerCycle(width, operation)),
        ".peak_sustained" if operation == FloatOperation::FusedMultiplyAdd => Some(NcuMetric::PeakPerCycle(width)),
        _ => None,
    }
}

/// `l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum`, and its like.
fn parse_access_counter(name: &str) -> Option<NcuMetric> {
    let (counter, rest) = name.split_once("_mem_")?;
    let (space, rest) = rest.split_once("_op_")?;
    let (operation, rollup) = rest.split_once('.')?;
    let access = match (space, operation) {
        ("global" | "shared", "ld") => Access::Load,
        ("global" | "shared", "st") => Access::Store,
        ("global" | "shared", "atom") => Access::Atomic,
        ("global", "red") => Access::Reduction,
        ("local", "ld") => Access::LocalLoad,
        ("local", "st") => Access::LocalStore,
        _ => return None,
    };
    Some(match (counter, space, rollup) {
        ("l1tex__data_bank_conflicts_pipe_lsu", "shared", "sum") => NcuMetric::BankConflicts(Some(access)),
        ("l1tex__data_pipe_lsu_wavefronts", "shared", "sum") => NcuMetric::BankPasses(Some(access)),
        ("l1tex__t_sectors_pipe_lsu", _, "sum") => NcuMetric::Sectors(access),
        ("l1tex__t_requests_pipe_lsu", _, "sum") => NcuMetric::Requests(access),
        ("l1tex__average_t_sectors_per_request_pipe_lsu", _, "ratio") => NcuMetric::SectorsPerRequest(access),
        ("smsp__sass_average_data_bytes_per_sector", _, "pct") => NcuMetric::UsedShareOfSector(access),
        ("smsp__sass_average_data_bytes_per_sector", _, "ratio") => NcuMetric::UsedBytesOfSector(access),
        _ => return None,
    })
}
