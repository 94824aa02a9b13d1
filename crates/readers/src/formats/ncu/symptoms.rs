//! What the metrics of one launch show of the usual faults.
//!
//! Each figure has several sources, by the page, the set of sections and the version. The most exact comes first.

use offlens_model::Counters;

use super::{
    advice::Excess,
    launch_metrics::LaunchMetrics,
    metrics::{Access, NcuMetric},
};
use crate::profiler::{Accesses, GLOBAL_MEMORY, share_of, sum_of_known};

const THREADS_PER_WARP: f64 = 32.0;
const SECTOR_BYTES: f64 = 32.0;
/// Judged: waves have two decimals, so from here on the multiprocessors follow from them within 1%.
const MIN_WAVES_TO_DIVIDE_BY: f64 = 0.5;

/// The counters that tell one fault from another. All others are left unknown.
pub fn symptoms(metrics: &LaunchMetrics) -> Counters {
    let (sectors, passes) = (global_sectors(metrics), shared_passes(metrics));
    let excess_share = |count: Option<Excess>| share_of(Some(count?.excess), Some(count?.total));
    let touched_sectors = sectors.map(|sectors| sectors.total).or_else(|| sectors_in_l1(metrics));
    let dram_bytes = metrics.dram_bytes().filter(|&bytes| bytes >= 1.0);
    // The source counters give advice on any excess at all, so their silence is a zero.
    let zero_if_silent = metrics.get(NcuMetric::BranchInstructions).filter(|_| !metrics.advice.is_empty()).map(|_| 0.0);
    let conflicts =
        passes.map(|passes| passes.excess).or(zero_if_silent).or(for_all_accesses(metrics, NcuMetric::BankConflicts));
    Counters {
        l1_share: l1_share(metrics),
        l2_share: metrics.get(NcuMetric::L2Share),
        wasted_traffic_share: excess_share(sectors).or(zero_if_silent).or_else(|| waste_by_efficiency(metrics)),
        touched_per_dram_byte: touched_sectors.zip(dram_bytes).map(|(sectors, bytes)| sectors * SECTOR_BYTES / bytes),
        sectors_per_cycle: per_cycle(metrics, touched_sectors),
        bank_conflict_share: excess_share(passes).or(zero_if_silent),
        bank_conflict_time_share: per_cycle(metrics, conflicts),
        shared_atomic_share: shared_atomic_share(metrics),
        atomic_traffic_share: share_of(atomic_sectors(metrics), sectors_in_l1(metrics)),
        atomic_unit_share: metrics.get(NcuMetric::BusiestAtomicUnitShare),
        l2_imbalance: l2_imbalance(metrics),
        active_thread_share: active_threads_per_warp(metrics).map(|threads| threads / THREADS_PER_WARP),
        divergent_branch_share: metrics
            .get(NcuMetric::BranchEfficiency)
            .filter(|&share| share > 0.0)
            .map(|share| (1.0 - share).max(0.0)),
        local_traffic_share: local_traffic_share(metrics, touched_sectors),
        ..Counters::default()
    }
}

/// A count for the whole launch, as a rate for one multiprocessor.
fn per_cycle(metrics: &LaunchMetrics, count: Option<f64>) -> Option<f64> {
    Some(count? / (metrics.cycles()? * multiprocessors(metrics)?).max(1.0))
}

/// Older versions do not print their number.
fn multiprocessors(metrics: &LaunchMetrics) -> Option<f64> {
    metrics.get(NcuMetric::Multiprocessors).or_else(|| {
        let waves = metrics.get(NcuMetric::Waves).filter(|&waves| waves >= MIN_WAVES_TO_DIVIDE_BY)?;
        let warps = metrics.get(NcuMetric::Blocks)? * (metrics.get(NcuMetric::Threads)? / THREADS_PER_WARP).ceil();
        Some(warps / waves / metrics.get(NcuMetric::MostWarpsPerMultiprocessor)?.max(1.0))
    })
}

fn l1_share(metrics: &LaunchMetrics) -> Option<f64> {
    let active_share = share_of(metrics.get(NcuMetric::ActiveCycles), metrics.cycles()).unwrap_or(1.0);
    metrics.get(NcuMetric::L1Share).or_else(|| Some(metrics.get(NcuMetric::L1ShareWhileActive)? * active_share))
}

fn excess_over_ideal(metrics: &LaunchMetrics, total: NcuMetric, ideal: NcuMetric) -> Option<Excess> {
    let total = metrics.get(total)?;
    Some(Excess { excess: (total - metrics.get(ideal)?).max(0.0), total })
}

fn global_sectors(metrics: &LaunchMetrics) -> Option<Excess> {
    // The other instructions are not listed, but all together touch what moves through device memory.
    let of_worst_instructions = || {
        let Excess { excess, total } = metrics.advice.global_sectors_of_worst_instructions()?;
        Some(Excess { excess, total: total.max(metrics.dram_bytes().unwrap_or(0.0) / SECTOR_BYTES) })
    };
    excess_over_ideal(metrics, NcuMetric::GlobalSectors, NcuMetric::IdealGlobalSectors)
        .or_else(|| metrics.advice.global_sectors())
        .or_else(of_worst_instructions)
}

fn atomic_sectors(metrics: &LaunchMetrics) -> Option<f64> {
    sum_of_known(&[Access::Atomic, Access::Reduction].map(|access| metrics.get(NcuMetric::Sectors(access))))
}

fn sectors_in_l1(metrics: &LaunchMetrics) -> Option<f64> {
    let [loads, stores] = [Access::Load, Access::Store].map(|access| metrics.get(NcuMetric::Sectors(access)));
    Some(loads? + stores? + atomic_sectors(metrics).unwrap_or(0.0))
}

fn waste_by_efficiency(metrics: &LaunchMetrics) -> Option<f64> {
    let advised = ["for global loads", "for global stores"].map(|words| metrics.advice.used_bytes_of_sector(words));
    // Advice on only one of the two means that the other is in order.
    let if_not_advised = advised.iter().any(Option::is_some).then_some(SECTOR_BYTES);
    let accesses = |access, advised_bytes: Option<f64>| {
        let used_bytes = metrics.get(NcuMetric::UsedBytesOfSector(access)).or(advised_bytes).or(if_not_advised);
        let transactions = metrics.get(NcuMetric::Sectors(access));
        let per_request = || Some(transactions? / metrics.get(NcuMetric::Requests(access))?.max(1.0));
        Accesses {
            efficiency: metrics
                .get(NcuMetric::UsedShareOfSector(access))
                .or(used_bytes.map(|bytes| bytes / SECTOR_BYTES)),
            transactions,
            per_request: metrics.get(NcuMetric::SectorsPerRequest(access)).or_else(per_request),
        }
    };
    GLOBAL_MEMORY.wasted_share(accesses(Access::Load, advised[0]), accesses(Access::Store, advised[1]))
}

fn for_all_accesses(metrics: &LaunchMetrics, metric: fn(Option<Access>) -> NcuMetric) -> Option<f64> {
    let by_access = [Access::Load, Access::Store, Access::Atomic].map(|access| metrics.get(metric(Some(access))));
    metrics.get(metric(None)).or(sum_of_known(&by_access))
}

fn shared_passes(metrics: &LaunchMetrics) -> Option<Excess> {
    let in_hardware = || {
        let excess = for_all_accesses(metrics, NcuMetric::BankConflicts)?;
        Some(Excess { excess, total: for_all_accesses(metrics, NcuMetric::BankPasses)? })
    };
    excess_over_ideal(metrics, NcuMetric::SharedPasses, NcuMetric::IdealSharedPasses)
        .or_else(|| metrics.advice.shared_passes())
        .or_else(in_hardware)
        .or_else(|| metrics.advice.bank_conflicts())
}

fn shared_atomic_share(metrics: &LaunchMetrics) -> Option<f64> {
    let of_passes =
        share_of(metrics.get(NcuMetric::BankPasses(Some(Access::Atomic))), metrics.get(NcuMetric::BankPasses(None)));
    of_passes.or(share_of(metrics.get(NcuMetric::SharedAtomicInstructions), metrics.get(NcuMetric::SharedInstructions)))
}

fn l2_imbalance(metrics: &LaunchMetrics) -> Option<f64> {
    let mean_over_busiest =
        share_of(metrics.get(NcuMetric::L2ActiveCycles), metrics.get(NcuMetric::BusiestL2ActiveCycles));
    mean_over_busiest.map(|share| 1.0 - share).or_else(|| metrics.advice.l2_imbalance())
}

/// A thread that a predicate switches off is as idle as one on the other side of a branch.
fn active_threads_per_warp(metrics: &LaunchMetrics) -> Option<f64> {
    let of_source_counters = || {
        Some(
            metrics.get(NcuMetric::UnpredicatedThreadInstructions)?
                / metrics.get(NcuMetric::WarpInstructions)?.max(1.0),
        )
    };
    let threads = metrics.get(NcuMetric::UnpredicatedThreadsPerWarp).or_else(of_source_counters);
    threads.or(metrics.get(NcuMetric::ActiveThreadsPerWarp)).filter(|&threads| threads > 0.0)
}

fn local_traffic_share(metrics: &LaunchMetrics, global_sectors: Option<f64>) -> Option<f64> {
    let in_l1 =
        sum_of_known(&[Access::LocalLoad, Access::LocalStore].map(|access| metrics.get(NcuMetric::Sectors(access))));
    let share_beside_global = |local: Option<f64>| share_of(local, Some(local? + global_sectors?));
    // A multiprocessor starts at most one load or store in a cycle, so this is a lower limit.
    let of_spills = || {
        let busy_share = metrics.get(NcuMetric::MemoryPipesShare).filter(|&share| share > 0.0)?;
        Some((per_cycle(metrics, metrics.get(NcuMetric::SpillRequests))? / busy_share).min(1.0))
    };
    share_beside_global(in_l1.or(metrics.get(NcuMetric::LocalSectors)))
        .or_else(|| metrics.advice.local_share_of_sectors())
        .or_else(of_spills)
}
