//! The metrics of one launch, by label or by raw name, and what follows from them.

use offlens_model::{Counters, Resources, Shape};

use crate::profiler::Launch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    Duration,
    Cycles,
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
    Blocks,
    Threads,
    Registers,
    StaticShared,
    DynamicShared,
    Occupancy,
    Multiprocessors,
    DeviceMemory,
    /// Instructions by precision (double, single, half) and operation (add, multiply, fused).
    Instructions(usize, usize),
    InstructionsPerCycle(usize, usize),
    PeakPerCycle(usize),
}

const LABELS: &[(Metric, &[&str])] = &[
    (Metric::Duration, &["Duration", "gpu__time_duration.sum", "gpu__time_duration.avg"]),
    (Metric::Cycles, &["Elapsed Cycles", "sm__cycles_elapsed.avg"]),
    (Metric::Clock, &["SM Frequency", "sm__cycles_elapsed.avg.per_second", "smsp__cycles_elapsed.avg.per_second"]),
    (Metric::DramClock, &["dram__cycles_elapsed.avg.per_second"]),
    (Metric::DramBytes, &["dram__bytes.sum"]),
    (Metric::DramRead, &["dram__bytes_read.sum"]),
    (Metric::DramWritten, &["dram__bytes_write.sum"]),
    (Metric::DramRate, &["dram__bytes.sum.per_second"]),
    (Metric::DramPeakPerCycle, &["dram__bytes.sum.peak_sustained"]),
    (Metric::DramShare, &["SOL FB", "SOL DRAM", "DRAM Throughput", "gpu__dram_throughput", "dram__throughput"]),
    (Metric::MemoryShare, &["Memory [%]", "SOL Memory", "Memory Throughput", "gpu__compute_memory_throughput"]),
    (Metric::ComputeShare, &["SM [%]", "SOL SM", "Compute (SM) [%]", "Compute (SM) Throughput", "sm__throughput"]),
    (Metric::Blocks, &["Grid Size", "launch__grid_size"]),
    (Metric::Threads, &["Block Size", "launch__block_size"]),
    (Metric::Registers, &["Registers Per Thread", "launch__registers_per_thread"]),
    (Metric::StaticShared, &["Static Shared Memory Per Block", "launch__shared_mem_per_block_static"]),
    (Metric::DynamicShared, &["Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"]),
    (Metric::Occupancy, &["Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"]),
    (Metric::Multiprocessors, &["# SMs", "launch__sm_count", "device__attribute_multiprocessor_count"]),
    (Metric::DeviceMemory, &["device__attribute_total_memory"]),
];

impl Metric {
    /// `Memory Throughput` is a share in one section and a rate in another, so the unit decides.
    pub fn named(name: &str, unit: &str) -> Option<Self> {
        if name == "Memory Throughput" && unit.contains('/') {
            return Some(Metric::DramRate);
        }
        let name = name.strip_suffix(".avg.pct_of_peak_sustained_elapsed").unwrap_or(name);
        LABELS
            .iter()
            .find(|(_, labels)| labels.contains(&name))
            .map(|&(metric, _)| metric)
            .or_else(|| instructions(name))
    }
}

fn instructions(name: &str) -> Option<Metric> {
    let counter = name.strip_prefix("sm__").or_else(|| name.strip_prefix("smsp__"))?;
    let (operation, rollup) = counter.strip_prefix("sass_thread_inst_executed_op_")?.split_once("_pred_on.sum")?;
    let (precision, operation) = operation.split_at_checked(1)?;
    let (precision, operation) =
        ("dfh".find(precision)?, ["add", "mul", "fma"].iter().position(|&known| known == operation)?);
    match rollup {
        "" => Some(Metric::Instructions(precision, operation)),
        ".per_cycle_elapsed" => Some(Metric::InstructionsPerCycle(precision, operation)),
        ".peak_sustained" if operation == 2 => Some(Metric::PeakPerCycle(precision)),
        _ => None,
    }
}

/// In seconds, bytes, hertz and fractions.
#[derive(Default)]
pub struct Metrics(Vec<(Metric, f64)>);

impl Metrics {
    /// A metric may come under its label and its raw name. The first counts.
    pub fn set(&mut self, metric: Metric, value: f64) {
        if self.get(metric).is_none() {
            self.0.push((metric, value));
        }
    }

    pub fn get(&self, wanted: Metric) -> Option<f64> {
        self.0.iter().find(|(metric, _)| *metric == wanted).map(|&(_, value)| value)
    }

    fn product(&self, one: Metric, other: Metric) -> Option<f64> {
        Some(self.get(one)? * self.get(other)?)
    }

    fn seconds(&self) -> Option<f64> {
        self.get(Metric::Duration)
            .or_else(|| Some(self.get(Metric::Cycles)? / self.get(Metric::Clock).filter(|&clock| clock >= 1.0)?))
    }

    /// A fused multiply-add counts twice. Tensor cores are not in these counters.
    fn flops(&self, precision: usize) -> Option<f64> {
        let cycles = || self.get(Metric::Cycles).or_else(|| Some(self.seconds()? * self.get(Metric::Clock)?));
        let count = |operation| {
            let from_rate = || Some(self.get(Metric::InstructionsPerCycle(precision, operation))? * cycles()?);
            self.get(Metric::Instructions(precision, operation)).or_else(from_rate)
        };
        let [add, multiply, fused] = [0, 1, 2].map(count);
        fused.map(|fused| add.unwrap_or(0.0) + multiply.unwrap_or(0.0) + 2.0 * fused)
    }

    fn counters(&self) -> Counters {
        let peak_flops = |precision| Some(2.0 * self.product(Metric::PeakPerCycle(precision), Metric::Clock)?);
        // A small share has too few digits to be divided by.
        let peak_by_share =
            || Some(self.get(Metric::DramRate)? / self.get(Metric::DramShare).filter(|&share| share >= 0.05)?);
        Counters {
            fp64: self.flops(0),
            fp32: self.flops(1),
            fp16: self.flops(2),
            dram_bytes: self.get(Metric::DramBytes).or_else(|| Some(self.get(Metric::DramRate)? * self.seconds()?)),
            dram_read_bytes: self.get(Metric::DramRead),
            dram_written_bytes: self.get(Metric::DramWritten),
            dram_share: self.get(Metric::DramShare),
            memory_share: self.get(Metric::MemoryShare),
            compute_share: self.get(Metric::ComputeShare),
            peak_dram: self.product(Metric::DramPeakPerCycle, Metric::DramClock).or_else(peak_by_share),
            peak_fp64: peak_flops(0),
            peak_fp32: peak_flops(1),
        }
    }

    pub fn complete(&self, launch: &mut Launch) {
        let whole = |metric| self.get(metric).map(|value| (value + 0.5) as u64);
        launch.seconds = self.seconds();
        launch.shape = launch
            .shape
            .or(whole(Metric::Blocks).zip(whole(Metric::Threads)).map(|(blocks, threads)| Shape { blocks, threads }));
        launch.counters = self.counters();
        launch.resources = Resources {
            registers: self.get(Metric::Registers).map(|registers| registers as u32),
            shared_bytes: whole(Metric::StaticShared)
                .map(|bytes| bytes.saturating_add(whole(Metric::DynamicShared).unwrap_or(0))),
            occupancy: self.get(Metric::Occupancy),
            ..Resources::default()
        };
    }
}
