//! What the patch of a group saves in one process.
//!
//! A copy that the patch leaves as it is saves nothing. Each other traced copy goes, and the copies that the patch adds
//! are set against those. The trace says how often the loop runs and what its symbols are, which gives the number and
//! the size of the added copies. Both sides are priced by the model. Only their ratio is used: it is the share of the
//! traced time that remains.

use offlens_model::{
    Range,
    program::{ArrayFacts, ArrayVerdict, Cure, Frequency, SourceCopy},
};

use super::{
    ProgramContext,
    formula::Sizes,
    matching::ArrayId,
    trace::{TracedCopy, TracedProgram},
};
use crate::rules::{Gain, RuleContext};

/// The share of the steps in which a condition holds. Judged: such a condition usually guards output.
const SHARE_OF_STEPS_WITH_CONDITION: Range = Range::new(0.0, 0.1, 1.0);

#[derive(Default)]
pub struct PatchSaving {
    pub gain: Gain,
    /// `None` where the log gives no sizes.
    pub bytes: Option<SavedBytes>,
    pub guesses: Guesses,
}

#[derive(Clone, Copy, Default)]
pub struct SavedBytes {
    pub before: f64,
    pub after: Range,
}

/// What the trace could not tell.
#[derive(Clone, Copy, Default)]
pub struct Guesses {
    pub how_often_loop_starts: bool,
    pub how_often_condition_holds: bool,
    pub how_often_inner_loop_runs: bool,
    pub size_of_added_copy: bool,
    pub shares_of_arrays: bool,
    /// Not a guess, but also said of the saving.
    pub includes_allocations: bool,
}

pub struct GroupPricing<'a> {
    program: &'a ProgramContext<'a>,
    traced: &'a TracedProgram,
    sizes: Sizes<'a>,
    /// How often the program comes to the loop or to the run of kernels.
    starts: Option<f64>,
    /// The steps of all those together.
    steps: Option<f64>,
}

impl<'a> GroupPricing<'a> {
    pub fn new(program: &'a ProgramContext, traced: &'a TracedProgram, group: usize, context: &RuleContext) -> Self {
        let facts = program.facts;
        Self {
            program,
            traced,
            sizes: traced.sizes(facts, group, context.process).completed_by(&program.analysis.options.sizes),
            starts: traced.times(facts, group, &Frequency::Once),
            steps: traced.times(facts, group, &Frequency::EveryStep),
        }
    }

    /// Claims the time that the cure of these arrays removes.
    pub fn claim(&self, arrays: &[ArrayId], context: &mut RuleContext) -> PatchSaving {
        let mut saving = PatchSaving { bytes: Some(SavedBytes::default()), ..PatchSaving::default() };
        for &array in arrays.iter().filter(|&&array| !self.traced.copies_of(array).is_empty()) {
            self.claim_copies(array, &mut saving, context);
            self.add_allocations(array, &mut saving, context);
        }
        saving
    }

    fn claim_copies(&self, id: ArrayId, saving: &mut PatchSaving, context: &mut RuleContext) {
        let (process, analysis) = (context.process, context.analysis);
        let traced = self.traced.copies_of(id);
        let (stays, added) = compare_copies(id.facts(self.program.facts));
        let (kept, removed): (Vec<&TracedCopy>, Vec<&TracedCopy>) = traced.iter().partition(|copy| stays[copy.id.copy]);
        let bytes_before: Option<f64> = traced.iter().map(|copy| copy.bytes(process)).sum();
        // Where the log has no sizes, every copy of the array counts the same.
        let cost = |bytes: f64, copy: &SourceCopy| match bytes_before {
            Some(_) => analysis.planned_copy_seconds(bytes, copy.direction).estimate,
            None => 1.0,
        };

        let mut bytes_after = Range::exact(kept.iter().filter_map(|copy| copy.bytes(process)).sum());
        let mut added_cost = Range::default();
        for copy in added {
            let times = self.times_of(copy, traced, &mut saving.guesses);
            let bytes = self.bytes_of(copy, traced, context, &mut saving.guesses);
            bytes_after = bytes_after + bytes * times;
            added_cost = added_cost + bytes.map(|bytes| cost(bytes, copy)) * times;
        }
        // A patch is offered only if it copies less, whatever is unknown about how often.
        let bytes_after = bytes_after.at_most(bytes_before.unwrap_or(0.0).max(bytes_after.low));
        saving.bytes = saving
            .bytes
            .zip(bytes_before)
            .map(|(sum, before)| SavedBytes { before: sum.before + before, after: sum.after + bytes_after });

        let cost_of_traced = |copy: &&TracedCopy| {
            copy.times * cost(copy.bytes_each(process).unwrap_or(0.0), copy.id.facts(self.program.facts))
        };
        let removed_cost: f64 = removed.iter().map(cost_of_traced).sum();
        let saved_share = (added_cost * (1.0 / removed_cost)).at_most(1.0).taken_from(1.0);
        if removed_cost <= 0.0 || saved_share.high <= 0.0 {
            return;
        }
        for copy in removed {
            let claimed = context.claim_copies(copy.row, copy.share * saved_share.high);
            saving.gain += claimed * saved_share.map(|share| share / saved_share.high);
            saving.guesses.shares_of_arrays |= copy.is_share_assumed;
        }
    }

    fn times_of(&self, copy: &SourceCopy, traced: &[TracedCopy], guesses: &mut Guesses) -> Range {
        let most_traced = traced.iter().map(|copy| copy.times).fold(1.0, f64::max);
        let steps = self.steps.unwrap_or(most_traced);
        match (&copy.frequency, self.sizes.period(&copy.frequency)) {
            (_, Some(period)) => Range::exact(steps / period),
            (Frequency::Once, _) => {
                guesses.how_often_loop_starts |= self.starts.is_none();
                Range::exact(self.starts.unwrap_or(1.0))
            }
            (Frequency::ManyTimesAStep, _) => {
                guesses.how_often_inner_loop_runs = true;
                Range::new(0.0, most_traced, most_traced)
            }
            _ => {
                guesses.how_often_condition_holds = true;
                SHARE_OF_STEPS_WITH_CONDITION * steps
            }
        }
    }

    fn bytes_of(
        &self,
        copy: &SourceCopy,
        traced: &[TracedCopy],
        context: &RuleContext,
        guesses: &mut Guesses,
    ) -> Range {
        let facts = self.program.facts;
        let sized = || traced.iter().filter_map(|own| Some((own.id.facts(facts), own.bytes_each(context.process)?)));
        let is_alike = |own: &SourceCopy| own.bytes == copy.bytes && (copy.bytes.is_some() || own.item == copy.item);
        if let Some((_, bytes)) = sized().find(|(own, _)| is_alike(own)) {
            return Range::exact(bytes);
        }
        if let Some(bytes) = copy.bytes.as_ref().and_then(|formula| self.sizes.evaluate(formula)) {
            return Range::exact(bytes);
        }
        let Some((largest, most)) = sized().max_by(|one, other| one.1.total_cmp(&other.1)) else {
            return Range::default();
        };
        guesses.size_of_added_copy = true;
        // All unknown dimensions are taken to be equal, so a row of a square is the root of its size.
        let likely = match (&copy.bytes, &largest.bytes) {
            (Some(part), Some(whole)) => self.sizes.evaluate_with(part, self.sizes.solve(whole, most)).clamp(0.0, most),
            _ => most,
        };
        Range::new(0.0, likely, most)
    }

    fn add_allocations(&self, id: ArrayId, saving: &mut PatchSaving, context: &RuleContext) {
        if !matches!(id.facts(self.program.facts).verdict, ArrayVerdict::Curable { cure: Cure::KeepOnDevice, .. }) {
            return;
        }
        for &row in self.traced.allocations_of(id) {
            let repeats = context.process.allocations[row].repeated.count as f64;
            // Each later start of the loop allocates the array again.
            let needless = (repeats - (self.starts.unwrap_or(1.0) - 1.0)).max(0.0);
            saving.gain += Gain::without_claims(context.costs.allocation[row] * needless);
            saving.guesses.includes_allocations |= needless > 0.0;
        }
    }
}

/// For each of the array's copies whether the patch leaves it as it is, and then the copies that the patch adds.
pub fn compare_copies(array: &ArrayFacts) -> (Vec<bool>, Vec<&SourceCopy>) {
    let mut added: Vec<&SourceCopy> = array.copies_after.iter().collect();
    let mut stays = Vec::new();
    for copy in &array.copies {
        let same = added.iter().position(|after| *after == copy);
        stays.push(same.map(|index| added.remove(index)).is_some());
    }
    (stays, added)
}
