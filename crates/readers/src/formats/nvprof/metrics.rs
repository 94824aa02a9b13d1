//! `--metrics` and `--events`: means per launch in one row per kernel and metric, or one row per launch.

use offlens_model::{Counters, NameId, Names, record::Citation};
use rustc_hash::FxHashMap;

use crate::{
    profiler::{Accesses, GLOBAL_MEMORY, MeasuredLaunch, ProfilerSection, SHARED_MEMORY, share_of, sum_of_known},
    scan::after,
    table::{Field, TableRow, parse_decimal},
};

/// The size of one transaction with the device's memory.
const TRANSACTION_BYTES: f64 = 32.0;

/// The event table and the metric table list the same launches, so kernels wait here for both.
#[derive(Default)]
pub struct NvprofMetrics {
    /// The device and the kernel that the rows of aligned text are nested under.
    pub device: Option<NameId>,
    pub kernel: Option<NameId>,
    index_by_device_and_kernel: FxHashMap<(Option<NameId>, NameId), usize>,
    kernels: Vec<(MeasuredLaunch, MemoryMetrics)>,
}

impl NvprofMetrics {
    pub fn read(&mut self, names: &mut Names, cite: &Citation, row: &TableRow) -> Option<()> {
        let mut named = |field, above: Option<NameId>| row.text(field).map(|name| names.id(name)).or(above);
        let device = named(Field::Device, self.device);
        let name = named(Field::Name, self.kernel)?;
        let index = *self.index_by_device_and_kernel.entry((device, name)).or_insert(self.kernels.len());
        if index == self.kernels.len() {
            names.count_row();
            let launch = MeasuredLaunch { name: Some(name), evidence: cite.evidence(), ..MeasuredLaunch::default() };
            self.kernels.push((launch, MemoryMetrics::default()));
        }
        let (kernel, memory) = &mut self.kernels[index];
        kernel.count = kernel.count.max(row.count(Field::Count)?);
        if let Some(value) = metric_value(row, row.table.index(Field::Value)) {
            set_metric(kernel, memory, row.text(Field::Metric)?, value);
        }
        Some(())
    }

    pub fn finish(self, names: &mut Names, report: &mut ProfilerSection) {
        for (mut launch, memory) in self.kernels {
            memory.complete(&mut launch.counters);
            report.add_measured_launch(names, &launch);
        }
    }
}

/// A row of one launch, with a column per metric.
pub fn launch_of_row(names: &mut Names, cite: &Citation, row: &TableRow) -> MeasuredLaunch {
    let name = row.text(Field::Name).map(|name| names.id(name));
    let mut launch = MeasuredLaunch { name, count: 1, evidence: cite.evidence(), ..MeasuredLaunch::default() };
    let mut memory = MemoryMetrics::default();
    for (index, metric) in row.table.titles().enumerate() {
        if let Some(value) = metric_value(row, index) {
            set_metric(&mut launch, &mut memory, metric, value);
        }
    }
    memory.complete(&mut launch.counters);
    launch
}

/// A level such as `Low (1)` is in tenths of the peak.
fn metric_value(row: &TableRow, index: usize) -> Option<f64> {
    row.number_at(index).or_else(|| Some(parse_decimal(after(row.cell(index), "(")?)? / 10.0))
}

fn set_metric(launch: &mut MeasuredLaunch, memory: &mut MemoryMetrics, metric: &str, value: f64) {
    let counters = &mut launch.counters;
    let keep_largest = |share: &mut Option<f64>| *share = Some(share.map_or(value, |share| share.max(value)));
    match metric {
        "flop_count_dp" | "flops_dp" => counters.fp64 = Some(value),
        "flop_count_sp" | "flops_sp" => counters.fp32 = Some(value),
        "flop_count_hp" => counters.fp16 = Some(value),
        "dram_read_bytes" => counters.dram_read_bytes = Some(value),
        "dram_write_bytes" => counters.dram_written_bytes = Some(value),
        "dram_read_transactions" => {
            counters.dram_read_bytes = counters.dram_read_bytes.or(Some(value * TRANSACTION_BYTES))
        }
        "dram_write_transactions" => {
            counters.dram_written_bytes = counters.dram_written_bytes.or(Some(value * TRANSACTION_BYTES))
        }
        "achieved_occupancy" => launch.resources.occupancy = Some(value),
        "dram_utilization" => {
            counters.dram_share = Some(value);
            keep_largest(&mut counters.memory_share);
        }
        "l2_utilization" => {
            counters.l2_share = Some(value);
            keep_largest(&mut counters.memory_share);
        }
        "tex_utilization" | "shared_utilization" | "l1_shared_utilization" => {
            keep_largest(&mut counters.l1_share);
            keep_largest(&mut counters.memory_share);
        }
        "flop_dp_efficiency" | "flop_sp_efficiency" | "flop_hp_efficiency" | "issue_slot_utilization" => {
            keep_largest(&mut counters.compute_share)
        }
        _ if metric.ends_with("_fu_utilization") => keep_largest(&mut counters.compute_share),
        "warp_nonpred_execution_efficiency" => counters.active_thread_share = Some(value),
        "warp_execution_efficiency" => counters.active_thread_share = counters.active_thread_share.or(Some(value)),
        _ => {}
    }
    if let Some(figure) = memory.figure_named(metric) {
        *figure = Some(value);
    }
}

/// The metrics that mean something only together.
#[derive(Default)]
struct MemoryMetrics {
    global_loads: Accesses,
    global_stores: Accesses,
    shared_loads: Accesses,
    shared_stores: Accesses,
    /// One figure covers the loads and the stores.
    shared_efficiency: Option<f64>,
    shared_utilization: Option<f64>,
    atomics: Option<f64>,
    local_loads: Option<f64>,
    local_stores: Option<f64>,
    local_overhead: Option<f64>,
}

impl MemoryMetrics {
    fn figure_named(&mut self, metric: &str) -> Option<&mut Option<f64>> {
        Some(match metric {
            "gld_efficiency" => &mut self.global_loads.efficiency,
            "gld_transactions" => &mut self.global_loads.transactions,
            "gld_transactions_per_request" => &mut self.global_loads.per_request,
            "gst_efficiency" => &mut self.global_stores.efficiency,
            "gst_transactions" => &mut self.global_stores.transactions,
            "gst_transactions_per_request" => &mut self.global_stores.per_request,
            "shared_load_transactions" => &mut self.shared_loads.transactions,
            "shared_load_transactions_per_request" => &mut self.shared_loads.per_request,
            "shared_store_transactions" => &mut self.shared_stores.transactions,
            "shared_store_transactions_per_request" => &mut self.shared_stores.per_request,
            "shared_efficiency" => &mut self.shared_efficiency,
            "shared_utilization" | "l1_shared_utilization" => &mut self.shared_utilization,
            "atomic_transactions" => &mut self.atomics,
            "local_load_transactions" => &mut self.local_loads,
            "local_store_transactions" => &mut self.local_stores,
            "local_memory_overhead" => &mut self.local_overhead,
            _ => return None,
        })
    }

    fn complete(&self, counters: &mut Counters) {
        counters.wasted_traffic_share = GLOBAL_MEMORY.wasted_share(self.global_loads, self.global_stores);
        let [loads, stores] = [self.shared_loads, self.shared_stores]
            .map(|accesses| Accesses { efficiency: self.shared_efficiency, ..accesses });
        let conflicts = SHARED_MEMORY.wasted_share(loads, stores);
        counters.bank_conflict_share = conflicts;
        counters.bank_conflict_time_share = conflicts.zip(self.shared_utilization).map(|(share, busy)| share * busy);

        let global =
            self.global_loads.transactions.zip(self.global_stores.transactions).map(|(loads, stores)| loads + stores);
        let share_beside_global = |part: Option<f64>| share_of(part, Some(part? + global?));
        counters.atomic_traffic_share = share_beside_global(self.atomics);
        counters.local_traffic_share = share_beside_global(sum_of_known(&[self.local_loads, self.local_stores]))
            .or(self.local_overhead.map(|share| share.min(1.0)));
    }
}
