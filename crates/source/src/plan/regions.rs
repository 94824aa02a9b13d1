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
    updates::{Placement, Residency},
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
                if !keeps.iter().any(is_kept) {
                    keeps.extend(self.keep(region, member)?);
                }
                let partners = self.partners_of(member, region.window);
                self.extend_family(&mut family, partners, region)?;
            }
            let proposals = self.proposals(region, &keeps);
            // An update in a routine that is called with other arrays too needs those on the GPU as well.
            self.extend_family(&mut family, proposals.iter().flat_map(|edits| touched_by(edits)).collect(), region)?;
            if next == family.len() {
                return self.best_of(proposals);
            }
        }
    }

    fn extend_family(
        &mut self,
        family: &mut Vec<ObjectId>,
        others: Vec<ObjectId>,
        region: &Region,
    ) -> Result<(), Failure> {
        for other in others {
            if !family.contains(&other)
                && self.survey(other).arrivals.iter().any(|(node, _)| region.window.holds(*node))
            {
                family.push(other);
            }
        }
        if family.len() > MAX_FAMILY { Err(region.blocked(ObstacleKind::AmbiguousPointer)) } else { Ok(()) }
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

    fn best_of(&mut self, proposals: Vec<Edits<'p>>) -> Result<Candidate<'p>, Failure> {
        let (mut best, mut first_failure) = (None, None);
        for proposal in proposals {
            match self.prune(proposal) {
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
        best.ok_or(first_failure.unwrap_or(Failure::ChangesResult))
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
