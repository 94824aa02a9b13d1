//! The metrics of one launch, and what follows from them for the roofline.

use offlens_model::{Counters, Resources, Shape};

use super::{
    advice::Advice,
    metrics::{FloatOperation, NcuMetric},
    symptoms::symptoms,
};
use crate::profiler::{FloatWidth, MeasuredLaunch};

/// The FLOPs in one instruction.
const FLOPS_OF_OPERATIONS: [(FloatOperation, f64); 6] = [
    (FloatOperation::Add, 1.0),
    (FloatOperation::Multiply, 1.0),
    (FloatOperation::FusedMultiplyAdd, 2.0),
    (FloatOperation::PackedAdd, 2.0),
    (FloatOperation::PackedMultiply, 2.0),
    (FloatOperation::PackedFusedMultiplyAdd, 4.0),
];

/// Judged: a smaller share of the peak has too few digits to be divided by.
const MIN_SHARE_FOR_PEAK: f64 = 0.05;
/// Judged: a clock below one hertz is a rounding error, which must not be divided by.
const MIN_CLOCK_HERTZ: f64 = 1.0;

/// The values are in seconds, bytes, hertz and fractions.
#[derive(Default)]
pub struct LaunchMetrics {
    values: Vec<(NcuMetric, f64)>,
    pub(super) advice: Advice,
}

impl LaunchMetrics {
    /// A metric may come under its label and its raw name. The first counts.
    pub fn set(&mut self, metric: NcuMetric, value: f64) {
        if self.get(metric).is_none() {
            self.values.push((metric, value));
        }
    }

    /// Takes a line of the advice, in which the details page gives figures that its tables lack.
    pub fn read_advice(&mut self, text: &str) {
        self.advice.add_line(text);
    }

    pub fn get(&self, wanted: NcuMetric) -> Option<f64> {
        self.values.iter().find(|(metric, _)| *metric == wanted).map(|&(_, value)| value)
    }

    fn product(&self, one: NcuMetric, other: NcuMetric) -> Option<f64> {
        Some(self.get(one)? * self.get(other)?)
    }

    fn seconds(&self) -> Option<f64> {
        self.get(NcuMetric::Duration).or_else(|| {
            Some(self.get(NcuMetric::Cycles)? / self.get(NcuMetric::Clock).filter(|&clock| clock >= MIN_CLOCK_HERTZ)?)
        })
    }

    /// Without the fused multiply-adds, the sum would say too little. Tensor cores are not in these counters.
    fn flops(&self, width: FloatWidth) -> Option<f64> {
        let count = |operation| {
            let from_rate = || Some(self.get(NcuMetric::InstructionsPerCycle(width, operation))? * self.cycles()?);
            self.get(NcuMetric::Instructions(width, operation)).or_else(from_rate)
        };
        count(FloatOperation::FusedMultiplyAdd)?;
        Some(FLOPS_OF_OPERATIONS.iter().map(|&(operation, flops)| count(operation).unwrap_or(0.0) * flops).sum())
    }

    pub(super) fn cycles(&self) -> Option<f64> {
        let of_clock = || Some(self.seconds()? * self.get(NcuMetric::Clock)?);
        self.get(NcuMetric::Cycles).or_else(of_clock).or(self.get(NcuMetric::ClusterCycles))
    }

    pub(super) fn dram_bytes(&self) -> Option<f64> {
        self.get(NcuMetric::DramBytes).or_else(|| Some(self.get(NcuMetric::DramRate)? * self.seconds()?))
    }

    fn counters(&self) -> Counters {
        let peak_flops = |width| Some(2.0 * self.product(NcuMetric::PeakPerCycle(width), NcuMetric::Clock)?);

        let peak_by_share = || {
            Some(
                self.get(NcuMetric::DramRate)?
                    / self.get(NcuMetric::DramShare).filter(|&share| share >= MIN_SHARE_FOR_PEAK)?,
            )
        };
        Counters {
            fp64: self.flops(FloatWidth::Double),
            fp32: self.flops(FloatWidth::Single),
            fp16: self.flops(FloatWidth::Half),
            dram_bytes: self.dram_bytes(),
            dram_read_bytes: self.get(NcuMetric::DramRead),
            dram_written_bytes: self.get(NcuMetric::DramWritten),
            dram_share: self.get(NcuMetric::DramShare),
            memory_share: self.get(NcuMetric::MemoryShare),
            compute_share: self.get(NcuMetric::ComputeShare),
            peak_dram: self.product(NcuMetric::DramPeakPerCycle, NcuMetric::DramClock).or_else(peak_by_share),
            peak_fp64: peak_flops(FloatWidth::Double),
            peak_fp32: peak_flops(FloatWidth::Single),
            ..symptoms(self)
        }
    }

    pub fn complete(&self, launch: &mut MeasuredLaunch) {
        let rounded = |metric| self.get(metric).map(|value| (value + 0.5) as u64);
        launch.seconds = self.seconds();
        launch.shape = launch.shape.or(rounded(NcuMetric::Blocks)
            .zip(rounded(NcuMetric::Threads))
            .map(|(blocks, threads)| Shape { blocks, threads }));
        launch.counters = self.counters();
        launch.resources = Resources {
            registers: self.get(NcuMetric::Registers).map(|registers| registers as u32),
            shared_bytes: rounded(NcuMetric::StaticShared)
                .map(|bytes| bytes.saturating_add(rounded(NcuMetric::DynamicShared).unwrap_or(0))),
            occupancy: self.get(NcuMetric::Occupancy),
            waves: self.get(NcuMetric::Waves),
            ..Resources::default()
        };
    }
}
