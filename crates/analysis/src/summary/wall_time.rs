//! The warning on a wall time that does not fit the log.

use offlens_model::{Caveat, units};

use crate::{Context, context::wall_time::DoubtReason};

pub fn caveat(analysis: &Context) -> Option<Caveat> {
    let doubt = analysis.wall_time_doubt?;
    let [given, needed] = [doubt.given_seconds, doubt.needed_seconds].map(units::seconds);
    let text = match doubt.reason {
        DoubtReason::Contradicted => format!(
            "The wall time of {given} contradicts the log, which measures at least {needed} of work. So the report \
             does not use this wall time. Check its unit. Also check that it is from a run with the same input."
        ),
        DoubtReason::NeedsOverlap => format!(
            "The wall time of {given} is shorter than the {needed} of kernels and copies in the log. This \
             contradicts the log, unless the kernels and copies overlap. The savings assume that they overlap."
        ),
        DoubtReason::FasterThanLink => format!(
            "The wall time of {given} contradicts the log, whose copies need at least {needed} on the assumed \
             link. The savings are reduced to fit into the wall time. Check the wall time and the choice of GPU."
        ),
    };
    Some(Caveat { text, evidence: None })
}
