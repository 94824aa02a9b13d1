//! Where a kernel lies under the roofs, and what that means.

use offlens_model::{Basis, Counters, Kernel, Prose, Shape, units};
use offlens_roofline::Roofs;

use crate::Context;

/// Judged: well-tuned kernels reach about this share of a datasheet's roof, so from here on that roof limits a kernel.
pub const NEAR_ROOF_SHARE: f64 = 0.6;
/// Judged: even a streaming kernel reaches little more than this share of the datasheet's bandwidth.
const AT_ROOF_SHARE: f64 = 0.8;
/// Judged: on some GPUs even a streaming kernel stays far below the datasheet, so this share of its rate is near the
/// memory roof too.
const NEAR_STREAMING_SHARE: f64 = 0.8;
/// Judged: caches that are this busy limit a kernel, whether or not its accesses are wasteful.
const FULL_CACHE_SHARE: f64 = 0.95;
/// Judged: a shorter launch spends most of its time starting and draining, so it cannot reach a roof.
pub const MIN_STEADY_LAUNCH_SECONDS: f64 = 20e-6;
/// Judged: profilers round their percentages, so two shares that are this close count as equal.
const SAME_SHARE_TOLERANCE: f64 = 0.01;
/// Judged: no GPU of the device table has fewer multiprocessors, so this is safe to assume for an unknown one.
const FEWEST_COMPUTE_UNITS: u64 = 13;
/// An occupancy under this is low. Judged: above it, there are usually enough threads to hide latency.
const MAX_LOW_OCCUPANCY: f64 = 0.3;
/// Less waste than this is no fault. Judged: misaligned rows and the edges of a grid cause up to a fifth.
pub const MIN_WASTE: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Fp64,
    Fp32,
}

impl Precision {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fp64 => "FP64",
            Self::Fp32 => "FP32",
        }
    }
}

/// What limits a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Memory,
    Compute,
    /// Its requests to the caches or to shared memory, which also occupy a pipeline.
    Cache,
    /// It is too short to reach full speed.
    Brief,
    /// It has too few blocks to occupy the device.
    Underfilled,
    /// It is near no roof.
    Latency,
    /// No roof is known, or the figures are an estimate.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    /// The operations of all launches, in the precision that comes closest to its roof.
    pub flop: Option<f64>,
    pub precision: Precision,
    pub bytes: Option<f64>,
    pub seconds: f64,
    /// The share of the datasheet's memory roof that the kernel reaches.
    pub memory_share: Option<f64>,
    /// The share of the arithmetic roof, or that of the busiest pipeline if it is larger.
    pub compute_share: Option<f64>,
    /// Counted operations, and not merely a busy pipeline, put the kernel near the compute roof.
    pub is_near_arithmetic_roof: bool,
    pub bound: Bound,
    /// It is `Estimated` where the bytes are those of the mapped arrays, each touched once.
    pub basis: Basis,
    /// What an expert would say, as a phrase: "at the memory roof, 3.11 TB/s".
    pub reading: Prose,
}

impl Placement {
    /// How close the kernel comes to the nearer roof.
    pub fn share(&self) -> Option<f64> {
        larger(self.memory_share, self.compute_share)
    }
}

/// Whether the counters show that neighbouring threads use neighbouring addresses.
pub fn is_coalesced(kernel: &Kernel) -> bool {
    kernel.counters.wasted_traffic_share.is_some_and(|share| share < MIN_WASTE)
}

pub fn has_low_occupancy(kernel: &Kernel) -> bool {
    kernel.resources.occupancy.is_some_and(|occupancy| occupancy < MAX_LOW_OCCUPANCY)
}

fn larger(one: Option<f64>, other: Option<f64>) -> Option<f64> {
    [one, other].into_iter().flatten().reduce(f64::max)
}

/// The share of `roof` that doing `amount` in `seconds` reaches.
fn share_of_roof(amount: Option<f64>, seconds: f64, roof: Option<f64>) -> Option<f64> {
    let roof = roof.filter(|&roof| roof > 0.0)?;
    Some(amount? / seconds / roof)
}

/// A kernel's arithmetic in one precision.
struct Arithmetic {
    precision: Precision,
    flop: Option<f64>,
    share_of_roof: Option<f64>,
}

impl Arithmetic {
    /// Takes the precision that comes closer to its roof. Unless both roofs are known, it takes the more frequent one.
    fn dominant(counters: &Counters, seconds: f64, roofs: &Roofs) -> Self {
        let in_precision =
            |precision, flop, roof| Self { precision, flop, share_of_roof: share_of_roof(flop, seconds, roof) };
        let double = in_precision(Precision::Fp64, counters.fp64, counters.peak_fp64.or(roofs.fp64));
        let single = in_precision(Precision::Fp32, counters.fp32, counters.peak_fp32.or(roofs.fp32));
        let single_dominates = match (single.share_of_roof, double.share_of_roof) {
            (Some(single_share), Some(double_share)) => single_share > double_share,
            _ => single.flop > double.flop,
        };
        if single_dominates { single } else { double }
    }
}

impl Context<'_> {
    pub fn compute_units(&self) -> Option<u64> {
        self.run.device.compute_units.or(self.machine.compute_units()).map(u64::from)
    }

    /// Whether a launch of this shape leaves at least half of the device without a block.
    pub fn underfills(&self, shape: Shape) -> bool {
        shape.blocks > 0 && shape.blocks <= self.compute_units().unwrap_or(FEWEST_COMPUTE_UNITS) / 2
    }

    /// `None` for a kernel that has no time, or that has neither counters nor mapped sizes.
    pub fn placement(&self, kernel: &Kernel) -> Option<Placement> {
        let seconds = kernel.time.map(|time| time.seconds).filter(|&seconds| seconds > 0.0)?;
        let counters = &kernel.counters;
        let (bytes, basis) = if *counters == Counters::default() {
            let mapped_bytes = kernel.mapped_bytes.filter(|&bytes| bytes > 0)?;
            (Some(mapped_bytes as f64 * kernel.launches as f64), Basis::Estimated)
        } else {
            (counters.dram_bytes, Basis::Derived)
        };
        let roofs = self.machine.roofs();
        let arithmetic = Arithmetic::dominant(counters, seconds, &roofs);
        let mut placement = Placement {
            flop: arithmetic.flop,
            precision: arithmetic.precision,
            bytes,
            seconds,
            memory_share: counters.dram_share.or(share_of_roof(bytes, seconds, counters.peak_dram.or(roofs.memory))),
            compute_share: larger(counters.compute_share, arithmetic.share_of_roof),
            is_near_arithmetic_roof: arithmetic.share_of_roof >= Some(NEAR_ROOF_SHARE),
            bound: Bound::Unknown,
            basis,
            reading: String::new(),
        };
        placement.bound = self.bound(kernel, &placement);
        placement.reading = self.reading(kernel, &placement);
        Some(placement)
    }

    /// Like `placement`, but `None` without hardware counters.
    pub fn counted_placement(&self, kernel: &Kernel) -> Option<Placement> {
        if kernel.counters == Counters::default() { None } else { self.placement(kernel) }
    }

    fn bound(&self, kernel: &Kernel, placement: &Placement) -> Bound {
        if kernel.shape.is_some_and(|shape| self.underfills(shape)) {
            return Bound::Underfilled;
        }
        let Some(share) = placement.share() else { return Bound::Unknown };
        if placement.basis == Basis::Estimated {
            return Bound::Unknown;
        }
        if share < NEAR_ROOF_SHARE {
            let streaming_rate = self.machine.roofs().memory_achievable;
            if share_of_roof(placement.bytes, placement.seconds, streaming_rate) >= Some(NEAR_STREAMING_SHARE) {
                return Bound::Memory;
            }
            // A kernel that is far below the one known roof may still be at the other.
            if placement.memory_share.is_none() || placement.compute_share.is_none() {
                return Bound::Unknown;
            }
            let min_share =
                if kernel.counters.wasted_traffic_share.is_some() { NEAR_ROOF_SHARE } else { FULL_CACHE_SHARE };
            if kernel.counters.memory_share >= Some(min_share) {
                return Bound::Cache;
            }
            let is_brief = placement.seconds < MIN_STEADY_LAUNCH_SECONDS * kernel.launches as f64;
            return if is_brief { Bound::Brief } else { Bound::Latency };
        }
        if placement.memory_share >= placement.compute_share {
            return Bound::Memory;
        }
        let caches_are_busiest = kernel.counters.memory_share >= Some(share - SAME_SHARE_TOLERANCE);
        if caches_are_busiest && !placement.is_near_arithmetic_roof { Bound::Cache } else { Bound::Compute }
    }

    fn reading(&self, kernel: &Kernel, placement: &Placement) -> Prose {
        let bandwidth = placement.bytes.map(|bytes| units::rate(bytes / placement.seconds));
        let flop_rate = placement.flop.filter(|&flop| flop > 0.0).map(|flop| units::flops(flop / placement.seconds));
        let [with_bandwidth, with_flop_rate] =
            [&bandwidth, &flop_rate].map(|rate| rate.as_ref().map(|rate| format!(", {rate}")).unwrap_or_default());
        let share = units::percent(placement.share().unwrap_or(0.0));
        let at_or_near = if placement.share() >= Some(AT_ROOF_SHARE) { "at" } else { "near" };
        match placement.bound {
            Bound::Cache => {
                let busy = units::percent(kernel.counters.memory_share.unwrap_or(0.0));
                format!("limited by its caches or shared memory ({busy} busy)")
            }
            Bound::Brief => format!("too short to reach a limit of the GPU ({share} of the nearest limit)"),
            Bound::Memory => {
                let waste = kernel.counters.wasted_traffic_share.filter(|&waste| waste >= MIN_WASTE);
                let but = waste.map(|waste| format!(", but {} of its traffic is wasted", units::percent(waste)));
                format!(
                    "{at_or_near} the memory limit{with_bandwidth} ({share} of the peak){}",
                    but.unwrap_or_default()
                )
            }
            Bound::Compute if placement.is_near_arithmetic_roof => {
                format!("{at_or_near} the {} limit{with_flop_rate} ({share} of the peak)", placement.precision.name())
            }
            Bound::Compute => format!("limited by its instructions (the busiest unit is {share} busy)"),
            Bound::Underfilled => self.underfilled_reading(kernel),
            Bound::Latency if placement.memory_share >= placement.compute_share => {
                let cause = if is_coalesced(kernel) { "latency" } else { "uncoalesced or dependent accesses" };
                format!("at {share} of the peak bandwidth{with_bandwidth}, probably because of {cause}")
            }
            Bound::Latency => format!("at {share} of the arithmetic peak{with_flop_rate}, probably because of latency"),
            Bound::Unknown if placement.basis == Basis::Estimated => {
                format!(
                    "an estimated {} if it reads or writes each byte of its arrays once",
                    bandwidth.unwrap_or_default()
                )
            }
            Bound::Unknown if placement.memory_share.is_some() => {
                format!("at {share} of the peak bandwidth{with_bandwidth}, with its arithmetic not counted")
            }
            Bound::Unknown if placement.compute_share.is_some() => {
                format!(
                    "at {share} of the arithmetic peak{with_flop_rate}, with its share of the peak bandwidth unknown"
                )
            }
            Bound::Unknown => self.reading_without_roof(&kernel.counters, [bandwidth, flop_rate]),
        }
    }

    /// Says what is missing: a counter, the GPU, or its figures.
    fn reading_without_roof(&self, counters: &Counters, rates: [Option<String>; 2]) -> Prose {
        let rates = rates.into_iter().flatten().collect::<Vec<_>>().join(" and ");
        if rates.is_empty() {
            let counted = match (counters.dram_read_bytes, counters.dram_written_bytes) {
                (Some(_), None) => "its reads counted, but not its writes",
                (None, Some(_)) => "its writes counted, but not its reads",
                _ => "its memory traffic not counted",
            };
            return format!("with {counted}");
        }
        match self.machine.device() {
            Some(_) => format!("{rates}, on a GPU whose peaks offlens does not know"),
            None => format!("{rates} (choose the GPU to see its peaks)"),
        }
    }

    fn underfilled_reading(&self, kernel: &Kernel) -> Prose {
        let blocks = units::counted(kernel.shape.map_or(0, |shape| shape.blocks), "block", "blocks");
        match self.compute_units() {
            Some(compute_units) => format!("only {blocks} on {compute_units} SMs"),
            None => format!("only {blocks} for the whole GPU"),
        }
    }
}
