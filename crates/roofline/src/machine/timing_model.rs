//! The times of copies and allocations: the table's model under layers of corrections.
//!
//! Each set of samples adds one layer. The user's calibration comes first, and the timed copies of the log second.
//! A layer holds the ratios of its samples to what the layers below it predict, so a prediction starts at the top layer
//! and asks the ones below in turn.

use std::ops::RangeInclusive;

use offlens_model::{Clock, Direction, HostMemory, Operation, Range, Sample};

use crate::{
    calibration::{Correction, MeasuredPoint, PredictedTime},
    route::{CopyConditions, CopyRoute},
};

/// Measured: allocating and freeing memory that is never used takes this time plus its size at this rate, on one H100
/// and one H200 host.
const ALLOCATION_LATENCY_SECONDS: f64 = 58e-6;
const ALLOCATION_BYTES_PER_SECOND: f64 = 3.2e12;
/// Judged: how many times that long another machine may take.
const ALLOCATION_SPREAD: Range = Range::new(0.9, 1.0, 2.0);
/// Judged: a copy that is more than this much slower than the pinned model was probably from pageable memory.
const SLOWEST_PINNED_FACTOR: f64 = 1.2;
/// Judged: a sample lies between a byte and a petabyte, takes a nanosecond to a day, and is no faster than any memory.
const PLAUSIBLE_BYTES: RangeInclusive<f64> = 1.0..=1e15;
const PLAUSIBLE_SECONDS: RangeInclusive<f64> = 1e-9..=86_400.0;
const IMPLAUSIBLE_BYTES_PER_SECOND: f64 = 1e14;

pub(crate) fn is_plausible(sample: &Sample) -> bool {
    let moves_data = sample.operation != Operation::AllocateAndFree;
    if moves_data && sample.bytes / sample.seconds >= IMPLAUSIBLE_BYTES_PER_SECOND {
        return false;
    }
    PLAUSIBLE_BYTES.contains(&sample.bytes) && PLAUSIBLE_SECONDS.contains(&sample.seconds)
}

#[derive(Clone, Debug)]
pub(super) struct TimingModel {
    pub route: CopyRoute,
    /// Each layer corrects those before it.
    layers: Vec<CorrectionLayer>,
}

/// What one set of samples says.
#[derive(Clone, Debug)]
struct CorrectionLayer {
    copies: Vec<(CopyConditions, Correction)>,
    allocations: Correction,
    triads: Vec<Sample>,
}

impl TimingModel {
    pub fn new(route: CopyRoute) -> Self {
        Self { route, layers: Vec::new() }
    }

    pub fn predict_copy(&self, bytes: f64, conditions: CopyConditions) -> PredictedTime {
        predict_copy(&self.route, &self.layers, bytes, conditions)
    }

    pub fn predict_allocation(&self, bytes: f64) -> PredictedTime {
        predict_allocation(&self.layers, bytes)
    }

    /// The samples of streaming kernels in all layers.
    pub fn triads(&self) -> impl Iterator<Item = &Sample> {
        self.layers.iter().flat_map(|layer| &layer.triads)
    }

    /// Adds a layer for the plausible ones among `samples`.
    pub fn correct_with(&mut self, samples: &[Sample]) {
        let samples: Vec<Sample> = samples.iter().copied().filter(is_plausible).collect();
        let mut copies = Vec::new();
        for conditions in all_copy_conditions() {
            let points = samples.iter().filter_map(|sample| self.copy_point(sample, conditions));
            copies.push((conditions, Correction::new(points.collect())));
        }
        let allocations = Correction::new(samples.iter().filter_map(|sample| self.allocation_point(sample)).collect());
        let triads = samples.into_iter().filter(|sample| sample.operation == Operation::Triad).collect();
        self.layers.push(CorrectionLayer { copies, allocations, triads });
    }

    fn allocation_point(&self, sample: &Sample) -> Option<MeasuredPoint> {
        if sample.operation != Operation::AllocateAndFree {
            return None;
        }
        let predicted_seconds = self.predict_allocation(sample.bytes).seconds.estimate;
        Some(MeasuredPoint { bytes: sample.bytes, ratio: sample.seconds / predicted_seconds, trust: 1.0 })
    }

    /// What `sample` says of copies under these conditions.
    ///
    /// A copy from unknown host memory counts as pageable, and also as pinned where it is fast enough for that.
    /// Between the two clocks only the rate carries over, and the latency does not.
    fn copy_point(&self, sample: &Sample, conditions: CopyConditions) -> Option<MeasuredPoint> {
        let Operation::Copy(direction, memory) = sample.operation else { return None };
        if direction != conditions.direction || memory.is_some_and(|memory| memory != conditions.memory) {
            return None;
        }
        let as_sampled = CopyConditions { clock: sample.clock, ..conditions };
        let predicted_seconds = self.predict_copy(sample.bytes, as_sampled).seconds.estimate;
        let too_slow_for_pinned = sample.seconds > predicted_seconds * SLOWEST_PINNED_FACTOR;
        if memory.is_none() && conditions.memory == HostMemory::Pinned && too_slow_for_pinned {
            return None;
        }
        let trust = if sample.clock == conditions.clock {
            1.0
        } else {
            let on_wall_clock = CopyConditions { clock: Clock::Wall, ..conditions };
            uncorrected_copy(&self.route, sample.bytes, on_wall_clock).streaming_share
        };
        Some(MeasuredPoint { bytes: sample.bytes, ratio: (sample.seconds / predicted_seconds).powf(trust), trust })
    }
}

fn all_copy_conditions() -> Vec<CopyConditions> {
    let mut all = Vec::new();
    for direction in Direction::BOTH {
        for memory in [HostMemory::Pinned, HostMemory::Pageable] {
            all.extend([Clock::Wall, Clock::Device].map(|clock| CopyConditions { direction, memory, clock }));
        }
    }
    all
}

fn predict_copy(
    route: &CopyRoute,
    layers: &[CorrectionLayer],
    bytes: f64,
    conditions: CopyConditions,
) -> PredictedTime {
    let Some((top, below)) = layers.split_last() else { return uncorrected_copy(route, bytes, conditions) };
    let model = |bytes| predict_copy(route, below, bytes, conditions);
    match top.copies.iter().find(|(corrected, _)| *corrected == conditions) {
        Some((_, correction)) => correction.apply(bytes, &model),
        None => model(bytes),
    }
}

fn uncorrected_copy(route: &CopyRoute, bytes: f64, conditions: CopyConditions) -> PredictedTime {
    let seconds = route.seconds(bytes, conditions);
    PredictedTime { seconds, streaming_share: 1.0 - route.latency(conditions).estimate / seconds.estimate }
}

fn predict_allocation(layers: &[CorrectionLayer], bytes: f64) -> PredictedTime {
    if let Some((top, below)) = layers.split_last() {
        return top.allocations.apply(bytes, &|bytes| predict_allocation(below, bytes));
    }
    let seconds = ALLOCATION_LATENCY_SECONDS + bytes / ALLOCATION_BYTES_PER_SECOND;
    PredictedTime { seconds: ALLOCATION_SPREAD * seconds, streaming_share: 1.0 - ALLOCATION_LATENCY_SECONDS / seconds }
}
