//! What a fix would save if it were the only one.
//!
//! A saving leaves out the time that earlier findings claim. So once there are claims, a rule is first run without them.

use std::any::TypeId;

use offlens_model::{Location, Range, Subject};

use super::{Detection, Rule, RuleContext};

pub struct GainAlone {
    kind: TypeId,
    location: Option<Location>,
    subjects: Vec<Subject>,
    seconds: Range,
}

/// Empty where no earlier finding can lessen the rule's gains.
pub fn gains_alone(rule: &Rule, context: &mut RuleContext) -> Vec<GainAlone> {
    if !context.is_slowest || context.seconds_saved_so_far() <= 0.0 {
        return Vec::new();
    }
    let detections = context.without_earlier_savings(rule.check);
    let gain_of = |Detection { kind, about, gain, .. }| GainAlone {
        kind,
        location: about.location,
        subjects: about.subjects,
        seconds: gain.seconds,
    };
    detections.into_iter().map(gain_of).collect()
}

/// Takes the first of `gains` that is about the same things as the detection. It is never less than the detection's own.
pub fn take_gain_of(detection: &Detection, gains: &mut Vec<GainAlone>) -> Range {
    let (about, own) = (&detection.about, detection.gain.seconds);
    let is_same = |gain: &GainAlone| {
        gain.kind == detection.kind && gain.location == about.location && gain.subjects == about.subjects
    };
    let alone = gains.iter().position(is_same).map(|index| gains.remove(index).seconds);
    alone.filter(|alone| alone.estimate > own.estimate).unwrap_or(own)
}
