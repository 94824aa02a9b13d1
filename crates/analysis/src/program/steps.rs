//! What one step of a loop copies, by the source alone. For a run of kernels, the whole run is the step.

use offlens_model::{
    Range,
    program::{CopyGroup, Formula, Frequency, SourceCopy},
};

use super::formula::{self, Sizes};
use crate::Context;

#[derive(Clone, PartialEq)]
pub struct StepCost {
    /// The copies that every step makes. One in an inner loop counts once.
    pub copies: usize,
    /// The sum of those whose size the source gives.
    pub formula: Formula,
    /// Some copy has no known size, or stands in an inner loop, so the step copies more than `formula`.
    pub is_lower_bound: bool,
    /// Some steps make further copies.
    pub has_occasional_copies: bool,
    /// The sum of those, if the source gives all their sizes. It is empty otherwise.
    pub occasional: Formula,
    /// Known once every symbol has a value.
    pub bytes: Option<f64>,
    pub seconds: Option<Range>,
}

impl StepCost {
    pub fn of<'c>(
        copies: impl IntoIterator<Item = &'c SourceCopy>,
        group: &CopyGroup,
        sizes: &Sizes,
        analysis: &Context,
    ) -> Self {
        let (regular, others): (Vec<_>, Vec<_>) = copies.into_iter().partition(|copy| is_in_each_step(copy, group));
        let is_lower_bound =
            regular.iter().any(|copy| copy.bytes.is_none() || copy.frequency == Frequency::ManyTimesAStep);
        let sized = || regular.iter().filter_map(|copy| Some((copy.bytes.as_ref()?, copy.direction)));
        let seconds_of =
            |(formula, direction)| Some(analysis.planned_copy_seconds(sizes.evaluate(formula)?, direction));
        let occasional = || others.iter().filter(|copy| copy.frequency != Frequency::Once);
        let occasional_sizes: Option<Vec<&Formula>> = occasional().map(|copy| copy.bytes.as_ref()).collect();
        Self {
            copies: regular.len(),
            formula: formula::sum(sized().map(|(formula, _)| formula)),
            is_lower_bound,
            has_occasional_copies: occasional().next().is_some(),
            occasional: formula::sum(occasional_sizes.unwrap_or_default()),
            bytes: sized().map(|(formula, _)| sizes.evaluate(formula)).sum(),
            seconds: sized().map(seconds_of).sum(),
        }
    }
}

pub fn is_in_each_step(copy: &SourceCopy, group: &CopyGroup) -> bool {
    match copy.frequency {
        Frequency::EveryStep | Frequency::ManyTimesAStep => true,
        Frequency::Once => !group.is_loop,
        Frequency::EveryNthStep(_) | Frequency::SomeSteps => false,
    }
}
