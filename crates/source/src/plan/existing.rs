//! Improves the program's own directives: moves or removes updates, and narrows clauses.

use offlens_model::{Direction, ProgrammingModel, program::Cure};

use super::{
    Planner, Window,
    names::Precedents,
    search::{Candidate, Edits, add_new, keep_better},
    updates::{EACH_WAY_THEN_BOTH, Placement, Residency},
};
use crate::{
    directive::{Construct, Mapping},
    execution::{
        memory::ObjectId,
        trace::{ItemKey, NodeId, NodeKind, Reference},
        values::Section,
    },
    patch::Side,
    program::{Access, StatementKind},
    proof::{
        Maker,
        edit::{Edit, EditKind},
    },
};

/// A clause for fewer bytes than this is left as it is. Judged: such a copy takes no longer than starting it.
const MIN_NARROWED_BYTES: i64 = 1024;

impl<'p> Planner<'p> {
    pub(super) fn reduce_updates(&mut self, node: NodeId, object: ObjectId) {
        let survey = self.survey(object);
        let trace = &self.prover.machine.trace;
        let mut updates: Vec<NodeId> = survey
            .copies
            .iter()
            .map(|copy| copy.node)
            .filter(|&node| matches!(trace[node].kind, NodeKind::Update(_)))
            .collect();
        updates.sort_unstable();
        let children = self.children_with(node, &updates);
        if children.is_empty() || self.prover.is_exhausted() {
            return;
        }
        let window = Window::of(trace, node);
        if let Some(step) = trace.step(node).filter(|step| matches!(step.statement.kind, StatementKind::Loop(_)))
            && self.tried.insert((step.statement.id, 0, object))
            && let Some(candidate) = self.fewer_updates(window, object)
            && self.is_worthwhile(&candidate, window)
        {
            self.adopt(candidate, Cure::FewerUpdates, window, Vec::new());
        }
        children.into_iter().for_each(|child| self.reduce_updates(child, object));
    }

    fn fewer_updates(&mut self, window: Window, object: ObjectId) -> Option<Candidate<'p>> {
        let model = self.model_of(object)?;
        let removals = self.removals(window, object, model);
        let (mut best, mut needless) = (None, Edits::new());
        // Two updates can each be needed only for the other, and one only for a later one.
        for chunk in [&removals[..]].into_iter().chain(removals.chunks(1).rev()).chain(removals.chunks(1)) {
            let new =
                chunk.iter().filter(|(_, removal)| !needless.iter().any(|known| std::rc::Rc::ptr_eq(known, removal)));
            let trial: Edits = needless.iter().chain(new.map(|(_, removal)| removal)).cloned().collect();
            if trial.len() > needless.len() && self.holds(&trial) {
                needless = trial;
            }
        }
        if needless.len() == removals.len() {
            return self.appraise(needless).ok();
        }
        if let Ok(candidate) = self.appraise(needless) {
            keep_better(&mut best, candidate);
        }

        let mut precedents = Precedents::default();
        self.add_precedents(&mut precedents, object, window);
        let mut family = self.partners_of(object, window);
        family.sort_unstable();
        family.dedup();
        let sections =
            family.into_iter().filter_map(|member| Some((member, self.widest_update(window, member)?))).collect();
        let residency = Residency { window, sections, precedents: &precedents, model };
        for directions in EACH_WAY_THEN_BOTH {
            for placement in [Placement::AtHostUses, Placement::TouchedSections] {
                let removed = removals.iter().filter(|(direction, _)| directions.contains(direction));
                let mut edits: Edits = removed.map(|(_, removal)| removal.clone()).collect();
                if edits.is_empty() {
                    continue;
                }
                directions
                    .iter()
                    .for_each(|&direction| add_new(&mut edits, self.propose_updates(&residency, direction, placement)));
                if let Some(candidate) = self.with_borders(edits, &residency) {
                    keep_better(&mut best, candidate);
                }
            }
        }
        best
    }

    fn removals(
        &mut self,
        window: Window,
        object: ObjectId,
        model: ProgrammingModel,
    ) -> Vec<(Direction, std::rc::Rc<crate::proof::Resolved<'p>>)> {
        let survey = self.survey(object);
        let (mut seen, mut removals) = (Vec::new(), Vec::new());
        for copy in survey.copies.iter().filter(|copy| window.holds(copy.node)) {
            let (NodeKind::Update(transfer), Maker::Item(item)) =
                (&self.prover.machine.trace[copy.node].kind, &copy.maker)
            else {
                continue;
            };
            let (statement, offload, item) = (transfer.statement, transfer.offload, transfer.items[*item].key);
            // Its `wait` would go with its last item.
            if offload.directive.has_clause("wait") || seen.contains(&(statement.id, item)) {
                continue;
            }
            seen.push((statement.id, item));
            let kind = EditKind::Narrow { statement, offload, item, mapping: Mapping::default() };
            removals.extend(self.prover.resolve(Edit { model, kind }).ok().map(|removal| (copy.direction, removal)));
        }
        removals
    }

    fn widest_update(&self, window: Window, object: ObjectId) -> Option<Section> {
        let items = self
            .items_in(window, object)
            .into_iter()
            .filter(|(node, _)| matches!(self.prover.machine.trace[*node].kind, NodeKind::Update(_)));
        items
            .filter_map(|(_, item)| item.reference.section_of(object))
            .max_by(|left, right| left.typical_size().total_cmp(&right.typical_size()))
            .cloned()
    }

    /// Adds an upload before the loop and a download after it, where those are right.
    fn with_borders(&mut self, edits: Edits<'p>, residency: &Residency<'_, 'p>) -> Option<Candidate<'p>> {
        let all = Reference {
            targets: residency.sections.iter().map(|(object, _)| (*object, None)).collect(),
            ..Reference::default()
        };
        let [upload, download] =
            [(Side::Before, Direction::ToDevice), (Side::After, Direction::ToHost)].map(|(side, direction)| {
                self.updates_of_all(residency.window.last, side, direction, &all, residency, true).unwrap_or_default()
            });
        let borders = [&[][..], &download, &upload, &[upload.clone(), download.clone()].concat()].map(<[_]>::to_vec);
        borders.into_iter().find_map(|border| self.prune([edits.clone(), border].concat()).ok())
    }

    /// Makes a kernel or a region copy the array one way, or not at all, where that is enough.
    pub(super) fn narrow_clauses(&mut self, object: ObjectId) {
        let Some(model) = self.model_of(object) else { return };
        for (node, index) in self.survey(object).arrivals.clone() {
            let (trace, unit) = (&self.prover.machine.trace, &self.prover.machine.memory[object].unit_bytes);
            let (Some(transfer), Some(step)) =
                (trace.transfer(node), self.prover.outline.ancestors(node).find(|&node| trace.step(node).is_some()))
            else {
                continue;
            };
            let (statement, offload, item) = (transfer.statement, transfer.offload, &transfer.items[index]);
            let bytes = item.reference.section_of(object).and_then(|section| section.bytes(unit)?.as_constant());
            // OpenACC compilers narrow their implicit copies themselves.
            let is_left_alone = !matches!(offload.construct, Construct::Kernel | Construct::DataRegion)
                || (model == ProgrammingModel::OpenAcc && matches!(item.key, ItemKey::Implicit(_)))
                || bytes.is_some_and(|bytes| bytes < MIN_NARROWED_BYTES)
                || item.mapping
                    != Mapping {
                        uploads: item.mapping.uploads,
                        downloads: item.mapping.downloads,
                        ..Mapping::default()
                    };
            let (key, place, mapping, window) = (item.key, item.place, item.mapping, Window::of(trace, step));
            if is_left_alone || !self.narrowed.insert((statement.id, key)) {
                continue;
            }
            // What a runtime copies at the end is then not known.
            let executions = self.prover.outline.steps(statement.id).iter().map(|&node| Window::of(trace, node));
            if executions.collect::<Vec<_>>().into_iter().any(|window| self.changes_mapped_pointer(window, place)) {
                continue;
            }
            let trace = &self.prover.machine.trace;
            // A result that nothing reads keeps its download. It is more likely wanted than not.
            let uses = self.events_in(window, [object]).into_iter().filter_map(|node| trace.usage(node));
            let is_written = uses.into_iter().any(|used| used.is_on_device && used.access != Access::Read);
            let downloads = mapping.downloads && is_written;
            let narrower = [(false, downloads), (mapping.uploads, downloads)].map(|(uploads, downloads)| Mapping {
                uploads,
                downloads,
                ..mapping
            });
            for narrower in narrower.into_iter().filter(|&narrower| narrower != mapping) {
                let kind = EditKind::Narrow { statement, offload, item: key, mapping: narrower };
                let candidate = self.prover.resolve(Edit { model, kind }).and_then(|edit| self.appraise(vec![edit]));
                if let Some(candidate) = candidate.ok().filter(|candidate| candidate.saving > 0.0) {
                    self.adopt(candidate, Cure::NarrowerClause, window, Vec::new());
                    break;
                }
            }
        }
    }
}
