//! Corrects a model of time against size with measured points.
//!
//! Each measurement is kept as a ratio of its time to the model's. To predict a size, [`Correction::apply`] first
//! takes a ratio from the measured points on either side, and scales the model's estimate by it. It then works out how
//! far those points can be trusted at this size. Full trust gives the narrow range of a measurement. With no trust, the
//! range is the model's own, stretched to hold the new estimate.

use offlens_model::{Range, SharedSort};

/// Judged: how many times more or less another copy of a measured size may take. `docs/model.md` shows that this
/// range holds about 95% of the sizes that were left out of a calibration.
const MAX_MEASURED_SPREAD: f64 = 1.26;
/// Judged: even where the model is surer than this, two timings of one copy can differ by a tenth.
const MIN_MEASURED_SPREAD: f64 = 1.1;
/// Judged: sizes within this factor of each other take the same time, so they are one point.
const SAME_SIZE_FACTOR: f64 = 1.02;
/// Judged: a point is fully trusted for copies that take up to 4 times more or less, the usual step of a sweep.
const FULL_TRUST_DOUBLINGS: f64 = 2.0;
/// Judged: a point says nothing of copies that take 1,000 times more or less.
const NO_TRUST_DOUBLINGS: f64 = 10.0;
/// Judged: a point loses trust once its streaming share differs from that of the copy by more than a half.
const FULL_TRUST_LIKENESS: f64 = 0.5;

/// What the model says of one size.
#[derive(Clone, Copy)]
pub(crate) struct PredictedTime {
    pub seconds: Range,
    /// The fraction of the time that grows with the size. The rest is latency.
    pub streaming_share: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MeasuredPoint {
    pub bytes: f64,
    /// The measured time divided by the model's.
    pub ratio: f64,
    /// From 0 to 1. It is less than 1 where the point was timed on another clock.
    pub trust: f64,
}

impl MeasuredPoint {
    /// Points of practically the same size have the same class.
    fn size_class(&self) -> i64 {
        (self.bytes.ln() / SAME_SIZE_FACTOR.ln()).round() as i64
    }
}

/// What one measured point says about a copy of another size.
struct PointInfluence {
    /// The model's time at the point's own size.
    model_seconds: f64,
    /// From 0 to 1: how alike the two streaming shares are. A latency tells nothing of a rate, nor the reverse.
    likeness: f64,
    trust: f64,
}

impl PointInfluence {
    fn new(point: &MeasuredPoint, at_point: PredictedTime, at_copy: PredictedTime) -> Self {
        let likeness = 1.0 - (at_point.streaming_share - at_copy.streaming_share).abs();
        // Distance is taken in time, not in size, so that two copies that are all latency lie close together.
        let doublings = (at_point.seconds.estimate / at_copy.seconds.estimate).log2().abs();
        let nearness = ((NO_TRUST_DOUBLINGS - doublings) / (NO_TRUST_DOUBLINGS - FULL_TRUST_DOUBLINGS)).clamp(0.0, 1.0);
        let trust = point.trust * nearness * (likeness / FULL_TRUST_LIKENESS).min(1.0);
        Self { model_seconds: at_point.seconds.estimate, likeness, trust }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Correction {
    /// In order of size.
    points: Vec<MeasuredPoint>,
}

impl Correction {
    /// Of several points of one size the median is kept, so that a slow first copy has no effect.
    pub fn new(mut points: Vec<MeasuredPoint>) -> Self {
        points.shared_sort_by(|one, other| {
            one.size_class().cmp(&other.size_class()).then(one.ratio.total_cmp(&other.ratio))
        });
        let by_size = points.chunk_by(|point, next| point.size_class() == next.size_class());
        Self { points: by_size.map(|same_size| same_size[(same_size.len() - 1) / 2]).collect() }
    }

    /// The corrected prediction for `bytes`. `model` gives the uncorrected one for any size.
    pub fn apply(&self, bytes: f64, model: &dyn Fn(f64) -> PredictedTime) -> PredictedTime {
        let uncorrected = model(bytes);
        let influence = |point: &MeasuredPoint| PointInfluence::new(point, model(point.bytes), uncorrected);
        let (smaller, larger) = self.points.split_at(self.points.partition_point(|point| point.bytes < bytes));
        let (ratio, trust) = match (smaller.last(), larger.first()) {
            (None, None) => return uncorrected,
            (Some(outermost), None) | (None, Some(outermost)) => {
                let PointInfluence { likeness, trust, .. } = influence(outermost);
                (outermost.ratio.powf(likeness), trust * likeness)
            }
            (Some(below), Some(above)) => {
                // These weights interpolate the time linearly, which is exact for a latency plus a rate.
                let (from_below, from_above) = (influence(below), influence(above));
                let weight_below = (above.bytes - bytes) * from_below.model_seconds;
                let weight_above = (bytes - below.bytes) * from_above.model_seconds;
                let ratio = (weight_below * below.ratio + weight_above * above.ratio) / (weight_below + weight_above);
                (ratio, from_below.trust.max(from_above.trust))
            }
        };
        PredictedTime { seconds: corrected_range(uncorrected.seconds, ratio, trust), ..uncorrected }
    }
}

/// Scales the estimate by `ratio`. As `trust` falls, each bound moves from that of a measurement to the model's.
fn corrected_range(model: Range, ratio: f64, trust: f64) -> Range {
    let estimate = model.estimate * ratio;
    let low = estimate / (model.estimate / model.low).clamp(MIN_MEASURED_SPREAD, MAX_MEASURED_SPREAD);
    let high = estimate * (model.high / model.estimate).clamp(MIN_MEASURED_SPREAD, MAX_MEASURED_SPREAD);
    let blend = |trusted: f64, untrusted: f64| trusted * (untrusted / trusted).powf(1.0 - trust);
    Range::new(blend(low, low.min(model.low)), estimate, blend(high, high.max(model.high)))
}
