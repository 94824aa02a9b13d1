//! Shares the rows of one process's trace out among the copies of the source.

use offlens_model::{
    Cause, Direction, Transfer,
    program::{Frequency, ProgramFacts, SourceCopy},
};
use rustc_hash::FxHashMap;

use super::{
    formula::Sizes,
    matching::{ArrayId, CopyId, Matcher},
};
use crate::{rules::shared::copies::has_array_sized_copies, run::Process};

/// The part of a row of the process's transfers that one copy of the source made.
#[derive(Clone, Copy)]
pub struct TracedCopy {
    pub id: CopyId,
    pub row: usize,
    /// The share of the row's bytes and time.
    pub share: f64,
    /// How often the copy was made.
    pub times: f64,
    /// Several arrays are in the row, and the log does not say how much each has.
    pub is_share_assumed: bool,
}

#[derive(Default)]
pub struct TracedProgram {
    copies: FxHashMap<ArrayId, Vec<TracedCopy>>,
    /// Rows of the process's allocations.
    allocations: FxHashMap<ArrayId, Vec<usize>>,
}

impl TracedProgram {
    pub fn of(process: &Process, facts: &ProgramFacts, matcher: &Matcher) -> Self {
        let mut traced = Self::default();
        for (index, row) in process.transfers.iter().enumerate() {
            let Some(location) = row.location.as_ref().filter(|_| may_be_of_directive(row)) else { continue };
            let ids = matcher.copies_at(location, row.array.as_ref(), Some(row.direction));
            for copy in share_out(index, row, &ids, facts) {
                traced.copies.entry(copy.id.of).or_default().push(copy);
            }
        }
        for (index, row) in process.allocations.iter().enumerate() {
            let Some(location) = &row.location else { continue };
            if let Some(id) = matcher.copies_at(location, row.array.as_ref(), None).first() {
                traced.allocations.entry(id.of).or_default().push(index);
            }
        }
        traced
    }

    pub fn copies_of(&self, array: ArrayId) -> &[TracedCopy] {
        self.copies.get(&array).map_or(&[], Vec::as_slice)
    }

    pub fn allocations_of(&self, array: ArrayId) -> &[usize] {
        self.allocations.get(&array).map_or(&[], Vec::as_slice)
    }

    pub fn copies_of_group(&self, facts: &ProgramFacts, group: usize) -> impl Iterator<Item = &TracedCopy> {
        (0..facts.groups[group].arrays.len()).flat_map(move |array| self.copies_of(ArrayId { group, array }))
    }

    /// How often the copies of this frequency were made. Copies that disagree give their smallest count, because a
    /// routine may be called from more places than the source lists.
    pub fn times(&self, facts: &ProgramFacts, group: usize, frequency: &Frequency) -> Option<f64> {
        let mut by_copy: FxHashMap<CopyId, f64> = FxHashMap::default();
        for copy in self.copies_of_group(facts, group).filter(|copy| copy.id.facts(facts).frequency == *frequency) {
            *by_copy.entry(copy.id).or_default() += copy.times;
        }
        by_copy.into_values().reduce(f64::min)
    }

    /// The values that the sizes of the trace give to the symbols of a group.
    pub fn sizes<'a>(&self, facts: &'a ProgramFacts, group: usize, process: &Process) -> Sizes<'a> {
        let mut sizes = Sizes::default();
        // What the first pass learns may leave a single unknown in a formula that it has passed.
        for _ in 0..2 {
            for copy in self.copies_of_group(facts, group).filter(|copy| !copy.is_share_assumed) {
                if let (Some(formula), Some(bytes)) = (&copy.id.facts(facts).bytes, copy.bytes_each(process)) {
                    sizes.learn(formula, bytes);
                }
            }
        }
        sizes
    }
}

impl TracedCopy {
    pub fn bytes(&self, process: &Process) -> Option<f64> {
        Some(process.transfers[self.row].bytes? as f64 * self.share)
    }

    pub fn bytes_each(&self, process: &Process) -> Option<f64> {
        Some((self.bytes(process)? / self.times).round())
    }
}

/// A small copy without a name is a scalar or a descriptor, which the source's facts leave out.
fn may_be_of_directive(row: &Transfer) -> bool {
    let is_array = row.array.is_some() || has_array_sized_copies(row) != Some(false);
    let has_other_cause = matches!(row.cause, Cause::Bookkeeping | Cause::Migration | Cause::Call);
    is_array && !has_other_cause && row.direction != Direction::Other && row.count > 0
}

/// A copy outside the loop takes one of the row's copies, and those inside share the rest by their frequencies.
fn share_out(index: usize, row: &Transfer, ids: &[CopyId], facts: &ProgramFacts) -> Vec<TracedCopy> {
    let copies: Vec<&SourceCopy> = ids.iter().map(|id| id.facts(facts)).collect();
    let is_once = |copy: &SourceCopy| copy.frequency == Frequency::Once;
    let per_step = |copy: &SourceCopy| 1.0 / Sizes::default().period(&copy.frequency).unwrap_or(1.0);
    let outside = copies.iter().filter(|copy| is_once(copy)).count() as f64;
    let inside: f64 = copies.iter().filter(|copy| !is_once(copy)).map(|copy| per_step(copy)).sum();
    let steps = (row.count as f64 - outside).max(1.0) / inside;
    let counts: Vec<f64> = copies.iter().map(|copy| if is_once(copy) { 1.0 } else { steps * per_step(copy) }).collect();
    let total: f64 = counts.iter().sum();

    let has_one_size = copies.iter().all(|copy| copy.bytes.is_some() && copy.bytes == copies[0].bytes);
    let traced = |(&id, count): (&CopyId, f64)| TracedCopy {
        id,
        row: index,
        share: count / total,
        times: (row.count as f64 * count / total).min(row.rounds() as f64),
        is_share_assumed: ids.len() > 1 && !has_one_size,
    };
    ids.iter().zip(counts).map(traced).collect()
}
