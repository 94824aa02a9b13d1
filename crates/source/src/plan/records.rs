//! Keeps a new region from splitting a record between directives.
//!
//! A directive that names members of a record maps the part of the record from the first of them to the last. It fails
//! if some of that part is on the GPU already and the rest is not. flang always works so, and clang did before version 22.

use super::{Planner, Window, regions::Region, search::Edits};
use crate::{
    directive::Construct,
    execution::{
        memory::{CellId, ObjectId},
        trace::{NodeId, NodeKind},
    },
    proof::{Resolved, edit::EditKind},
};

impl<'p> Planner<'p> {
    fn record_of(&self, member: Option<CellId>) -> Option<ObjectId> {
        let memory = &self.prover.machine.memory;
        let cell = memory[member?];
        memory.last_field(cell.path).map(|_| cell.object)
    }

    /// The record through whose member a new region names its array.
    fn record_named_by(&mut self, keep: &Resolved<'p>) -> Option<ObjectId> {
        let EditKind::Keep { name, .. } = &keep.edit.kind else { return None };
        let machine = &mut self.prover.machine;
        let before = machine.trace.step(keep.beginnings().next()?.0)?.before.clone();
        let member = machine.peek(&before, |machine| machine.member_pointer_of(name.place));
        self.record_of(member)
    }

    /// The arrays that a directive maps as members of the record.
    fn members_at(&self, node: NodeId, record: ObjectId) -> Vec<ObjectId> {
        let items = self.prover.machine.trace.transfer(node).into_iter().flat_map(|transfer| &transfer.items);
        items
            .filter(|item| self.record_of(item.member) == Some(record))
            .flat_map(|item| item.reference.objects())
            .collect()
    }

    /// The arrays that must join the region: those that its directives map together, as members of the same record.
    pub(super) fn siblings_of(&mut self, keep: &Resolved<'p>, window: Window) -> Vec<ObjectId> {
        let Some(record) = self.record_named_by(keep) else { return Vec::new() };
        let together = self.events_of_members(record, window).into_iter().map(|node| self.members_at(node, record));
        together.filter(|members| members.len() > 1).flatten().collect()
    }

    fn events_of_members(&self, record: ObjectId, window: Window) -> Vec<NodeId> {
        self.events_in(window, self.prover.machine.memory[record].pointees.iter().copied())
    }

    /// Whether members of one record would be on the GPU through different directives at once.
    pub(super) fn splits_record(&mut self, keeps: &Edits<'p>, region: &Region<'p>) -> bool {
        let is_fortran = self.prover.machine.program[region.stretch.first().span.file].syntax.is_fortran();
        let named: Vec<_> = keeps.iter().filter_map(|keep| Some((self.record_named_by(keep)?, keep.clone()))).collect();
        if named.is_empty() {
            return false;
        }
        let windows = self.windows_of(&region.stretch);
        let mut others = named.clone();
        if is_fortran {
            for keep in self.keeps_during(&windows) {
                others.extend(self.record_named_by(&keep).map(|record| (record, keep)));
            }
        }
        named.iter().any(|(record, keep)| {
            let members = || others.iter().filter(|(own, _)| own == record);
            let is_held = |&window: &Window| is_fortran && self.is_partly_held_at(*record, window);
            members().any(|(_, other)| !share_directive(keep, other))
                || (members().count() > 1 && windows.iter().any(is_held))
        })
    }

    /// The regions of earlier plans that overlap one of the windows.
    fn keeps_during(&self, windows: &[Window]) -> Edits<'p> {
        let overlaps = |own: &Window| windows.iter().any(|window| own.first <= window.last && window.first <= own.last);
        let edits = self.plans.iter().flat_map(|plan| &plan.edits);
        let during = edits.filter(|edit| match &edit.edit.kind {
            EditKind::Keep { stretch, .. } => self.windows_of(stretch).iter().any(overlaps),
            _ => false,
        });
        during.cloned().collect()
    }

    /// Whether a data directive of the program may have left some members on the GPU, and not the record as a whole.
    fn is_partly_held_at(&self, record: ObjectId, window: Window) -> bool {
        let (trace, outline) = (&self.prover.machine.trace, &self.prover.outline);
        let is_open = |node: NodeId| match &trace[node].kind {
            NodeKind::Enter(transfer) if transfer.offload.construct == Construct::DataRegion => {
                node < window.first && outline.parent(node).is_some_and(|region| region > window.last)
            }
            NodeKind::Enter(transfer) => transfer.offload.construct == Construct::EnterData && !window.holds(node),
            _ => false,
        };
        let mut of_members = self.events_of_members(record, Window::of(trace, outline.root)).into_iter();
        !outline.events(record).iter().any(|&node| is_open(node))
            && of_members.any(|node| is_open(node) && !self.members_at(node, record).is_empty())
    }
}

fn share_directive(one: &Resolved, other: &Resolved) -> bool {
    match (&one.edit.kind, &other.edit.kind) {
        (EditKind::Keep { stretch, name, .. }, EditKind::Keep { stretch: other_stretch, name: other_name, .. }) => {
            std::ptr::eq(stretch.statements, other_stretch.statements) && name.guard == other_name.guard
        }
        _ => false,
    }
}
