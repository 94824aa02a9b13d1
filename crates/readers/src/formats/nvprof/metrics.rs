//! `--metrics` and `--events`: means per launch in one row per kernel and metric, or one row per launch.

use offlens_model::{NameId, Names, record::Citation};
use rustc_hash::FxHashMap;

use crate::{
    profiler::{MeasuredLaunch, ProfilerSection},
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
    kernels: Vec<MeasuredLaunch>,
}

impl NvprofMetrics {
    pub fn read(&mut self, names: &mut Names, cite: &Citation, row: &TableRow) -> Option<()> {
        let mut named = |field, above: Option<NameId>| row.text(field).map(|name| names.id(name)).or(above);
        let device = named(Field::Device, self.device);
        let name = named(Field::Name, self.kernel)?;
        let index = *self.index_by_device_and_kernel.entry((device, name)).or_insert(self.kernels.len());
        if index == self.kernels.len() {
            names.count_row();
            self.kernels.push(MeasuredLaunch {
                name: Some(name),
                evidence: cite.evidence(),
                ..MeasuredLaunch::default()
            });
        }
        let kernel = &mut self.kernels[index];
        kernel.count = kernel.count.max(row.count(Field::Count)?);
        if let Some(value) = metric_value(row, row.table.index(Field::Value)) {
            set_metric(kernel, row.text(Field::Metric)?, value);
        }
        Some(())
    }

    pub fn finish(self, names: &mut Names, report: &mut ProfilerSection) {
        for launch in &self.kernels {
            report.add_measured_launch(names, launch);
        }
    }
}

/// A row of one launch, with a column per metric.
pub fn launch_of_row(names: &mut Names, cite: &Citation, row: &TableRow) -> MeasuredLaunch {
    let name = row.text(Field::Name).map(|name| names.id(name));
    let mut launch = MeasuredLaunch { name, count: 1, evidence: cite.evidence(), ..MeasuredLaunch::default() };
    for (index, metric) in row.table.titles().enumerate() {
        if let Some(value) = metric_value(row, index) {
            set_metric(&mut launch, metric, value);
        }
    }
    launch
}

/// A level such as `Low (1)` is in tenths of the peak.
fn metric_value(row: &TableRow, index: usize) -> Option<f64> {
    row.number_at(index).or_else(|| Some(parse_decimal(after(row.cell(index), "(")?)? / 10.0))
}

fn set_metric(launch: &mut MeasuredLaunch, metric: &str, value: f64) {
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
        "l2_utilization" | "tex_utilization" | "shared_utilization" | "l1_shared_utilization" => {
            keep_largest(&mut counters.memory_share)
        }
        "flop_dp_efficiency" | "flop_sp_efficiency" | "flop_hp_efficiency" => keep_largest(&mut counters.compute_share),
        _ if metric.ends_with("_fu_utilization") => keep_largest(&mut counters.compute_share),
        _ => {}
    }
}
