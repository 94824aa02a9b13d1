//! Proposes updates that would keep the CPU's copy and the GPU's in step. It proposes too many; the search drops the rest.

use std::rc::Rc;

use offlens_model::{Direction, ProgrammingModel};

use super::{Planner, Window, names::Precedents, site::Site};
use crate::{
    execution::{
        memory::ObjectId,
        trace::{NodeId, NodeKind, Reference, Use},
        values::Section,
    },
    patch::Side,
    program::Access,
    proof::{
        Resolved, certain_uses,
        edit::{Edit, EditKind},
    },
};

/// Judged: a halo has two or four sides. Past this, one update of the whole array is easier to read.
const MAX_SECTIONS_PER_STATEMENT: usize = 8;
/// Judged: with more statements that use an array on the CPU, the search would be slow and the patch unreadable.
const MAX_SITES: usize = 40;

/// The sets of updates that a search tries to move.
pub const EACH_WAY_THEN_BOTH: [&[Direction]; 3] =
    [&[Direction::ToHost], &[Direction::ToDevice], &[Direction::ToHost, Direction::ToDevice]];

/// The arrays that are on the GPU through one execution of a stretch.
pub struct Residency<'a, 'p> {
    pub window: Window,
    pub sections: Vec<(ObjectId, Section)>,
    pub precedents: &'a Precedents<'p>,
    pub model: ProgrammingModel,
}

impl Residency<'_, '_> {
    fn section_of(&self, object: ObjectId) -> Option<&Section> {
        self.sections.iter().find(|(own, _)| *own == object).map(|(_, section)| section)
    }

    /// All that is on the GPU of whatever the reference points to.
    fn all_of(&self, reference: &Reference) -> Option<Reference> {
        let targets = reference.objects().map(|object| Some((object, Some(self.section_of(object)?.clone()))));
        Some(Reference { targets: targets.collect::<Option<_>>()?, choice: reference.choice, ..Reference::default() })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// Around the statements that use the array on the CPU, for just the sections that they touch where those are small.
    TouchedSections,
    /// The same, for the whole array.
    AtHostUses,
    /// Where the program copies now.
    AtKernels,
}

impl<'p> Planner<'p> {
    pub(super) fn propose_updates(
        &mut self,
        residency: &Residency<'_, 'p>,
        direction: Direction,
        placement: Placement,
    ) -> Vec<Rc<Resolved<'p>>> {
        let is_download = direction == Direction::ToHost;
        let side = if is_download == (placement == Placement::AtKernels) { Side::After } else { Side::Before };
        let mut sites: Vec<(Vec<NodeId>, Reference, Vec<NodeId>)> = Vec::new();
        for (event, reference) in self.events_needing_update(residency, direction, placement) {
            let anchors = self.anchors_of(event, side, residency, placement);
            let is_same = |site: &(Vec<NodeId>, Reference, _)| {
                site.0 == anchors && site.1.choice == reference.choice && site.1.objects().eq(reference.objects())
            };
            match sites.iter().position(is_same) {
                Some(index) => sites[index].2.push(event),
                None if sites.len() == MAX_SITES => return Vec::new(),
                None => sites.push((anchors, reference, vec![event])),
            }
        }
        let mut edits = Vec::new();
        for (anchors, reference, events) in sites {
            let mut found = None;
            if placement == Placement::TouchedSections {
                found = self.updates_of_parts(&anchors, side, direction, &events, residency);
            }
            let of_all = |anchor| self.updates_of_all(anchor, side, direction, &reference, residency, false);
            let found = found.or_else(|| anchors.into_iter().find_map(of_all));
            edits.extend(found.unwrap_or_default());
        }
        edits
    }

    /// Updates only what the events touch. An update that needs no guard is better, even if it stands further in.
    fn updates_of_parts(
        &mut self,
        anchors: &[NodeId],
        side: Side,
        direction: Direction,
        events: &[NodeId],
        residency: &Residency<'_, 'p>,
    ) -> Option<Vec<Rc<Resolved<'p>>>> {
        if let Some(anchor) = self.statement_before_test_of_loop(events[0]).filter(|_| direction == Direction::ToHost) {
            return self.updates_of_elements(anchor, Side::After, direction, events, residency);
        }
        let certain = anchors.iter().find_map(|&anchor| {
            let sections = self.touched_sections(anchor, events, residency)?;
            self.updates_beside(anchor, side, direction, &sections, residency, false)
        });
        certain.or_else(|| {
            anchors.iter().find_map(|&anchor| self.updates_of_elements(anchor, side, direction, events, residency))
        })
    }

    /// For a read in the condition of a loop, the last statement of the body that has a kernel on the same array.
    fn statement_before_test_of_loop(&self, event: NodeId) -> Option<NodeId> {
        let trace = &self.prover.machine.trace;
        let mut around = self.prover.outline.ancestors(event).take_while(|&node| trace.step(node).is_none());
        let repeated =
            around.find(|&node| matches!(trace[node].kind, NodeKind::Loop { .. }) && trace[node].has_directive)?;
        let body =
            trace[repeated].children.iter().find(|&&child| matches!(trace[child].kind, NodeKind::Statements(_)))?;
        let objects = &trace.usage(event)?.reference;
        let has_kernel = |&statement: &NodeId| {
            let events = self.events_in(Window::of(trace, statement), objects.objects());
            events.into_iter().any(|node| trace.usage(node).is_some_and(|used| used.is_on_device))
        };
        trace[*body].children.iter().copied().rfind(has_kernel)
    }

    /// Updates single elements that the program may or may not touch, each if it lies within what is on the GPU.
    fn updates_of_elements(
        &mut self,
        anchor: NodeId,
        side: Side,
        direction: Direction,
        events: &[NodeId],
        residency: &Residency<'_, 'p>,
    ) -> Option<Vec<Rc<Resolved<'p>>>> {
        let trace = &self.prover.machine.trace;
        let beside = trace.step(anchor)?.statement;
        let mut elements: Vec<Reference> = Vec::new();
        let mut precedents = Precedents { items: residency.precedents.items.clone(), hints: Vec::new() };
        for &event in events {
            let reference = &trace.usage(event)?.reference;
            if !elements.contains(reference) {
                elements.push(reference.clone());
            }
            precedents.add_hints_of(self.prover.outline.ancestors(event).find_map(|node| trace.step(node))?.statement);
        }
        precedents.hints.extend(&residency.precedents.hints);
        // The guard is worded for the values of one execution.
        if elements.len() > MAX_SECTIONS_PER_STATEMENT || self.prover.outline.steps(beside.id).len() > 1 {
            return None;
        }
        let mut edits = Vec::new();
        for element in elements {
            let held = residency.section_of(element.objects().next()?)?;
            let mut site = Site::beside(&mut self.prover.machine, self.inventions, anchor, side)?;
            let names = site.names_for(&element, &precedents);
            let name = names.iter().find_map(|name| site.with_test_of_bounds(name, &element, held))?;
            let kind = EditKind::Update { beside, side, direction, name, borders_loop: false };
            edits.push(self.prover.resolve(Edit { model: residency.model, kind }).ok()?);
        }
        Some(edits)
    }

    fn events_needing_update(
        &self,
        residency: &Residency,
        direction: Direction,
        placement: Placement,
    ) -> Vec<(NodeId, Reference)> {
        let (trace, mut events) = (&self.prover.machine.trace, Vec::new());
        let is_resident =
            |reference: &Reference| reference.objects().any(|object| residency.section_of(object).is_some());
        for node in self.events_in(residency.window, residency.sections.iter().map(|(object, _)| *object)) {
            match (&trace[node].kind, direction) {
                (NodeKind::Enter(transfer), Direction::ToDevice) | (NodeKind::Exit(transfer), Direction::ToHost)
                    if placement == Placement::AtKernels =>
                {
                    let items =
                        transfer.items.iter().filter(|item| item.copies(direction) && is_resident(&item.reference));
                    events.extend(items.map(|item| (node, item.reference.clone())));
                }
                // What the CPU writes in part must be current there first, or the upload would bring old values back.
                (NodeKind::Use(used), _)
                    if !used.is_on_device
                        && placement != Placement::AtKernels
                        && (direction == Direction::ToHost || used.access != Access::Read) =>
                {
                    events.push((node, used.reference.clone()));
                }
                _ => {}
            }
        }
        events
    }

    /// The statements around an event beside which an update would serve it: those that run least often first, and of
    /// those the outermost.
    fn anchors_of(&self, event: NodeId, side: Side, residency: &Residency, placement: Placement) -> Vec<NodeId> {
        let (trace, outline) = (&self.prover.machine.trace, &self.prover.outline);
        let mut anchors = Vec::new();
        for node in outline.ancestors(event).take_while(|&node| node <= residency.window.last) {
            let Some(step) = trace.step(node) else { continue };
            let events = self.events_in(Window::of(trace, node), residency.sections.iter().map(|(object, _)| *object));
            let uses_other_side = events.into_iter().any(|event| match trace.usage(event) {
                Some(used) => used.is_on_device != (placement == Placement::AtKernels),
                None => false,
            });
            if uses_other_side && !anchors.is_empty() {
                break;
            }
            // A jump out of the statement would pass over what stands after it.
            if self.prover.can_insert(step.statement, side) && (side == Side::Before || trace[node].exits.is_empty()) {
                anchors.push(node);
            }
        }
        anchors.reverse();
        anchors.sort_by(|&left, &right| outline.weight(left).total_cmp(&outline.weight(right)));
        anchors
    }

    /// The small sections that these accesses touch, if all are known and surely touched.
    fn touched_sections(&self, anchor: NodeId, events: &[NodeId], residency: &Residency) -> Option<Vec<Reference>> {
        let mut certain: Vec<(NodeId, &Use)> = Vec::new();
        certain_uses(&self.prover.machine.trace, anchor, &mut certain);
        let mut sections = Vec::new();
        for event in events {
            let mut reference = self.prover.machine.trace.usage(*event)?.reference.clone();
            if certain.iter().all(|(_, used)| used.reference != reference) {
                return None;
            }
            for (object, section) in &mut reference.targets {
                let (held, touched) = (residency.section_of(*object)?, section.take()?);
                let contiguous = (touched.ranges.len() == held.ranges.len()).then(|| touched.made_contiguous(held))?;
                *section = Some(contiguous.is_small_beside(held).then_some(contiguous)?);
            }
            if !sections.contains(&reference) {
                sections.push(reference);
            }
        }
        (sections.len() <= MAX_SECTIONS_PER_STATEMENT).then_some(sections)
    }

    /// Updates whatever the reference points to, through the same pointer if possible and else each array by its name.
    pub(super) fn updates_of_all(
        &mut self,
        anchor: NodeId,
        side: Side,
        direction: Direction,
        reference: &Reference,
        residency: &Residency<'_, 'p>,
        borders_loop: bool,
    ) -> Option<Vec<Rc<Resolved<'p>>>> {
        let through_pointer = residency
            .all_of(reference)
            .and_then(|all| self.updates_beside(anchor, side, direction, &[all], residency, borders_loop));
        through_pointer.or_else(|| {
            let resident =
                reference.objects().filter_map(|object| Some(Reference::to(object, residency.section_of(object)?)));
            let each: Vec<Reference> = resident.collect();
            self.updates_beside(anchor, side, direction, &each, residency, borders_loop)
        })
    }

    fn updates_beside(
        &mut self,
        anchor: NodeId,
        side: Side,
        direction: Direction,
        wanted: &[Reference],
        residency: &Residency<'_, 'p>,
        borders_loop: bool,
    ) -> Option<Vec<Rc<Resolved<'p>>>> {
        let beside = self.prover.machine.trace.step(anchor)?.statement;
        let mut edits = Vec::new();
        for wanted in wanted {
            let (object, section) =
                wanted.targets.first().and_then(|(object, section)| Some((*object, section.as_ref()?)))?;
            let is_partial = residency.section_of(object) != Some(section);
            let mut precedents = Precedents { items: residency.precedents.items.clone(), hints: Vec::new() };
            if is_partial {
                precedents.add_hints_of(beside);
            }
            precedents.hints.extend(&residency.precedents.hints);
            let mut site = Site::beside(&mut self.prover.machine, self.inventions, anchor, side)?;
            let names = site.names_for(wanted, &precedents);
            let names: Vec<_> = names
                .iter()
                .filter_map(|name| if is_partial { site.guarded(name, section) } else { Some(name.clone()) })
                .collect();
            edits.push(names.into_iter().find_map(|name| {
                let kind = EditKind::Update { beside, side, direction, name, borders_loop };
                self.prover.resolve(Edit { model: residency.model, kind }).ok()
            })?);
        }
        Some(edits)
    }
}
