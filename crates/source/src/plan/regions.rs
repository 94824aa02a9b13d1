//! Plans one data region for an array, and for those that it takes turns with.

use std::rc::Rc;

use offlens_model::{
    Direction, ProgrammingModel,
    program::{Assumption, Cure, ObstacleKind},
};

use super::{
    Planner, Window,
    names::Precedents,
    search::{Candidate, Edits, add_new, keep_better},
    updates::{EACH_WAY_THEN_BOTH, Placement, Residency},
};
use crate::{
    execution::{memory::ObjectId, trace::NodeId},
    program::Statement,
    proof::{
        Failure, Resolved,
        edit::{EditKind, Stretch},
        touched_by,
    },
};

/// Where downloads and uploads are tried. The first of equally good pairs is taken.
const PLACEMENTS: [[Placement; 2]; 5] = [
    [Placement::AtHostUses, Placement::AtHostUses],
    [Placement::TouchedSections, Placement::TouchedSections],
    [Placement::AtHostUses, Placement::AtKernels],
    [Placement::AtKernels, Placement::AtHostUses],
    [Placement::AtKernels, Placement::AtKernels],
];

/// Judged: arrays that take turns come in twos and threes.
const MAX_FAMILY: usize = 12;

/// A region that is being planned.
pub struct Region<'p> {
    pub stretch: Rc<Stretch<'p>>,
    pub window: Window,
    pub model: ProgrammingModel,
    pub precedents: Precedents<'p>,
    pub assumptions: Vec<Assumption>,
}

impl Region<'_> {
    pub fn blocked(&self, kind: ObstacleKind) -> Failure {
        Failure::because(kind, self.stretch.first().span.location())
    }
}

impl<'p> Planner<'p> {
    pub(super) fn try_region(&mut self, statements: &'p [Statement], window: Window, object: ObjectId) -> bool {
        // For an array that comes to the GPU once, a region around that would only hide the directive that is wrong.
        let arrivals: Vec<NodeId> = self.arrival_nodes(object).into_iter().filter(|&node| window.holds(node)).collect();
        if matches!(arrivals[..], [arrival] if !self.is_repeated(arrival, window)) {
            return false;
        }
        if !self.tried.insert((statements[0].id, statements.len(), object)) {
            return false;
        }
        let Some(model) = self.model_of(object) else { return false };
        let mut region = Region {
            stretch: self.stretch_of(statements),
            window,
            model,
            precedents: Precedents::default(),
            assumptions: Vec::new(),
        };
        match self.plan_region(&mut region, object) {
            Ok(candidate) if self.is_worthwhile(&candidate, window) => {
                self.stretches.push(region.stretch.clone());
                self.adopt(candidate, Cure::KeepOnDevice, window, region.assumptions);
                return true;
            }
            Err(Failure::Obstacle(obstacle)) => self.obstacles.push((object, window, obstacle)),
            Ok(_) | Err(Failure::ChangesResult | Failure::CopiesMore) => {}
        }
        false
    }

    fn plan_region(&mut self, region: &mut Region<'p>, object: ObjectId) -> Result<Candidate<'p>, Failure> {
        let (mut family, mut keeps) = (vec![object], Edits::new());
        let mut next = 0;
        loop {
            while let Some(&member) = family.get(next) {
                next += 1;
                self.add_precedents(&mut region.precedents, member, region.window);
                let is_kept = |keep: &Rc<Resolved>| {
                    keep.beginnings().any(|(node, kept)| node == region.window.start && kept.may_mean(member))
                };
                let new = if keeps.iter().any(is_kept) { Edits::new() } else { self.keep(region, member)? };
                let partners = self.partners_of(member, region.window);
                self.extend_family(&mut family, partners, region)?;
                for keep in new {
                    let siblings = self.siblings_of(&keep, region.window);
                    self.add_to_family(&mut family, siblings, region);
                    keeps.push(keep);
                }
            }
            let proposals = self.proposals(region, &keeps);
            // An update in a routine that is called with other arrays too needs those on the GPU as well.
            self.extend_family(&mut family, proposals.iter().flat_map(|edits| touched_by(edits)).collect(), region)?;
            if next == family.len() {
                if self.splits_record(&keeps, region) {
                    return Err(region.blocked(ObstacleKind::PartOfStructure));
                }
                return self.best_of(&keeps, &proposals);
            }
        }
    }

    fn extend_family(
        &mut self,
        family: &mut Vec<ObjectId>,
        others: Vec<ObjectId>,
        region: &Region,
    ) -> Result<(), Failure> {
        let known = family.len();
        self.add_to_family(family, others, region);
        if family.len() > known.max(MAX_FAMILY) { Err(region.blocked(ObstacleKind::AmbiguousPointer)) } else { Ok(()) }
    }

    fn add_to_family(&mut self, family: &mut Vec<ObjectId>, others: Vec<ObjectId>, region: &Region) {
        for other in others {
            if !family.contains(&other)
                && self.survey(other).arrivals.iter().any(|(node, _)| region.window.holds(*node))
            {
                family.push(other);
            }
        }
    }

    /// The arrays that a directive may mean in its place.
    pub(super) fn partners_of(&self, object: ObjectId, window: Window) -> Vec<ObjectId> {
        self.items_in(window, object).into_iter().flat_map(|(_, item)| item.reference.objects()).collect()
    }

    fn proposals(&mut self, region: &Region<'p>, keeps: &Edits<'p>) -> Vec<Edits<'p>> {
        let residencies: Vec<Residency> = (self.windows_of(&region.stretch).into_iter())
            .map(|window| {
                let kept = keeps.iter().flat_map(|keep| keep.beginnings()).filter(|(node, _)| *node == window.start);
                let sections = kept
                    .flat_map(|(_, kept)| &kept.targets)
                    .filter_map(|(object, section)| Some((*object, section.clone()?)));
                Residency { window, sections: sections.collect(), precedents: &region.precedents, model: region.model }
            })
            .collect();
        let trace = &self.prover.machine.trace;
        let is_used_on_host = residencies.iter().any(|residency| {
            let events = self.events_in(residency.window, residency.sections.iter().map(|(object, _)| *object));
            events.into_iter().any(|event| trace.usage(event).is_some_and(|used| !used.is_on_device))
        });
        if !is_used_on_host {
            return vec![keeps.clone()];
        }
        let proposals = PLACEMENTS.map(|[downloads, uploads]| {
            let mut edits = keeps.clone();
            for residency in &residencies {
                add_new(&mut edits, self.propose_updates(residency, Direction::ToHost, downloads));
                add_new(&mut edits, self.propose_updates(residency, Direction::ToDevice, uploads));
            }
            edits
        });
        proposals.into()
    }

    fn best_of(&mut self, keeps: &Edits<'p>, proposals: &[Edits<'p>]) -> Result<Candidate<'p>, Failure> {
        let (mut best, mut first_failure) = (None, None);
        for proposal in proposals {
            match self.prune(proposal.clone()) {
                Ok(candidate) => {
                    let has_updates =
                        candidate.edits.iter().any(|edit| matches!(edit.edit.kind, EditKind::Update { .. }));
                    keep_better(&mut best, candidate);
                    if !has_updates {
                        break;
                    }
                }
                Err(failure) => first_failure = first_failure.or(Some(failure)),
            }
        }
        let best = best.ok_or(first_failure.unwrap_or(Failure::ChangesResult))?;
        Ok(match proposals {
            [whole, touched, ..] => self.with_updates_placed_apart(best, keeps, whole, touched),
            _ => best,
        })
    }

    /// The best place for one array's updates, or for those of one direction, need not be the best for the others.
    /// `whole` and `touched` are the first two of [`PLACEMENTS`], which put every update at the CPU's uses.
    fn with_updates_placed_apart(
        &mut self,
        candidate: Candidate<'p>,
        keeps: &Edits<'p>,
        whole: &Edits<'p>,
        touched: &Edits<'p>,
    ) -> Candidate<'p> {
        let direction_of = |edit: &Resolved| match edit.edit.kind {
            EditKind::Update { direction, .. } => Some(direction),
            _ => None,
        };
        let updates_in = |edits: &Edits<'p>| -> Edits<'p> {
            edits.iter().filter(|edit| direction_of(edit).is_some()).cloned().collect()
        };
        let mut best = candidate;
        for object in touched_by(&updates_in(&best.edits)) {
            for directions in EACH_WAY_THEN_BOTH {
                let is_moved = |edit: &Rc<Resolved>| {
                    edit.touched.contains(&object) && direction_of(edit).is_some_and(|own| directions.contains(&own))
                };
                for proposal in [whole, touched] {
                    let (moved, others): (Edits, Edits) = updates_in(&best.edits).into_iter().partition(is_moved);
                    // Where all of them stand at the CPU's uses already, they were chosen from these very places.
                    if moved.iter().all(|edit| touched.iter().any(|own| Rc::ptr_eq(own, edit))) {
                        continue;
                    }
                    let mut edits = [keeps.clone(), others].concat();
                    add_new(&mut edits, proposal.iter().filter(|edit| is_moved(edit)).cloned());
                    if let Ok(other) = self.prune(edits)
                        && other.is_better_than(&best)
                    {
                        best = other;
                    }
                }
            }
        }
        best
    }

    /// Every execution of the stretch.
    pub(super) fn windows_of(&self, stretch: &Stretch) -> Vec<Window> {
        let (trace, outline) = (&self.prover.machine.trace, &self.prover.outline);
        let ends = outline.steps(stretch.last().id);
        let window = |&start| {
            Some(Window {
                first: trace[start].first,
                start,
                last: *ends.get(ends.partition_point(|&end| end < start))?,
            })
        };
        outline.steps(stretch.first().id).iter().filter_map(window).collect()
    }
}
