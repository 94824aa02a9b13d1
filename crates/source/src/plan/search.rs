//! Turns a proposal into the cheapest edits that can still be proved right.

use std::rc::Rc;

use offlens_model::Direction;

use super::{Planner, Window};
use crate::{
    execution::{memory::ObjectId, values::Section},
    proof::{
        Failure, MadeCopy, Resolved, Rigour,
        edit::{Edit, EditKind},
        touched_by,
    },
};

pub type Edits<'p> = Vec<Rc<Resolved<'p>>>;

/// What starting a copy costs, in the bytes of `Section::typical_size`. It keeps a patch from making many tiny copies.
const COPY_OVERHEAD: f64 = 64.0;
/// The size of a section that is not known, in the same bytes.
const UNKNOWN_SIZE: f64 = 8000.0;
/// A patch must remove this share of the cost of the copies in its stretch. Judged: less is not worth a change.
const MIN_SAVED_SHARE: f64 = 0.15;

pub struct Candidate<'p> {
    pub edits: Edits<'p>,
    pub saving: f64,
}

impl Candidate<'_> {
    pub fn is_better_than(&self, other: &Self) -> bool {
        self.saving > other.saving + 1e-6 * other.saving.abs()
    }
}

impl<'p> Planner<'p> {
    pub(super) fn cost_of(&self, object: ObjectId, copy: &MadeCopy) -> f64 {
        let unit = self.prover.machine.memory[object].unit_bytes.as_constant().map_or(8.0, |bytes| bytes as f64);
        let outer = self.largest_sections.get(&object);
        let size = |section: &Section| section.typical_size_within(outer.unwrap_or(section));
        let bytes = copy.section.as_ref().map_or(UNKNOWN_SIZE, |section| unit * size(section));
        self.prover.outline.weight(copy.node) * (bytes + COPY_OVERHEAD)
    }

    /// Proves the edits once more, now also that they copy no more on any path, and prices them.
    pub(super) fn appraise(&mut self, edits: Edits<'p>) -> Result<Candidate<'p>, Failure> {
        let mut saving = 0.0;
        for (object, after) in self.prover.prove(&edits, Rigour::SameResultsAndNoMoreCopies)? {
            let before = self.survey(object);
            let total = |copies: &[MadeCopy]| copies.iter().map(|copy| self.cost_of(object, copy)).sum::<f64>();
            saving += total(&before.copies) - total(&after.copies);
        }
        Ok(Candidate { edits, saving })
    }

    pub(super) fn is_worthwhile(&mut self, candidate: &Candidate, window: Window) -> bool {
        let mut cost = 0.0;
        for object in touched_by(&candidate.edits) {
            let before = self.survey(object);
            cost += before
                .copies
                .iter()
                .filter(|copy| window.holds(copy.node))
                .map(|copy| self.cost_of(object, copy))
                .sum::<f64>();
        }
        candidate.saving > MIN_SAVED_SHARE * cost && cost > 0.0
    }

    pub(super) fn holds(&mut self, edits: &[Rc<Resolved<'p>>]) -> bool {
        self.prover.prove(edits, Rigour::SameResults).is_ok()
    }

    /// Drops every update, and every copy at the ends of a region, that the proof can do without.
    pub(super) fn prune(&mut self, mut edits: Edits<'p>) -> Result<Candidate<'p>, Failure> {
        self.prover.prove(&edits, Rigour::SameResults)?;
        // One update can be all that needs another, so this goes on until nothing more can go.
        loop {
            let count = edits.len();
            for direction in [Direction::ToHost, Direction::ToDevice] {
                self.drop_updates(&mut edits, direction);
            }
            if edits.len() == count {
                break;
            }
        }
        for index in 0..edits.len() {
            for direction in [Direction::ToHost, Direction::ToDevice] {
                if let Some(narrower) = self.without_copy(&edits[index], direction) {
                    let wider = std::mem::replace(&mut edits[index], narrower);
                    if !self.holds(&edits) {
                        edits[index] = wider;
                    }
                }
            }
        }
        self.appraise(edits)
    }

    fn drop_updates(&mut self, edits: &mut Edits<'p>, direction: Direction) {
        let goes_that_way = |edit: &&Rc<Resolved>| matches!(edit.edit.kind, EditKind::Update { direction: own, .. } if own == direction);
        let mut updates: Edits = edits.iter().filter(goes_that_way).cloned().collect();
        let weight = |edit: &Resolved| edit.beginnings().map(|(node, _)| self.prover.outline.weight(node)).sum::<f64>();
        updates.sort_by(|left, right| weight(right).total_cmp(&weight(left)));
        let mut without = |dropped: &[Rc<Resolved>]| {
            let rest: Edits =
                edits.iter().filter(|edit| !dropped.iter().any(|other| Rc::ptr_eq(edit, other))).cloned().collect();
            let holds = self.holds(&rest);
            if holds {
                *edits = rest;
            }
            holds
        };
        if updates.len() < 2 || !without(&updates) {
            for update in updates.chunks(1) {
                without(update);
            }
        }
    }

    fn without_copy(&mut self, resolved: &Resolved<'p>, direction: Direction) -> Option<Rc<Resolved<'p>>> {
        let mut edit: Edit = resolved.edit.clone();
        let EditKind::Keep { uploads, downloads, .. } = &mut edit.kind else { return None };
        *(if direction == Direction::ToDevice { uploads } else { downloads }) = false;
        self.prover.resolve(edit).ok()
    }
}

/// Replaces the best candidate with one that saves clearly more, so that of two equal ones the earlier stays.
pub fn keep_better<'p>(best: &mut Option<Candidate<'p>>, candidate: Candidate<'p>) {
    if best.as_ref().is_none_or(|best| candidate.is_better_than(best)) {
        *best = Some(candidate);
    }
}

/// Adds the edits that are not there yet. The same update can be proposed from several executions of a statement.
pub fn add_new<'p>(edits: &mut Edits<'p>, more: impl IntoIterator<Item = Rc<Resolved<'p>>>) {
    let key = |resolved: &Resolved<'p>| match &resolved.edit.kind {
        EditKind::Update { beside, side, direction, name, .. } => {
            Some((beside.id, *side, *direction, name.text.clone()))
        }
        _ => None,
    };
    for edit in more {
        if key(&edit).is_none() || edits.iter().all(|known| key(known) != key(&edit)) {
            edits.push(edit);
        }
    }
}
