//! Finds reads of an array whose only current copy is in the other memory.
//!
//! A read is reported if some path brings a write to it with no copy between, and no path brings one with a copy. So an
//! update under a condition, or of a part of the array, is given the benefit of the doubt.

use offlens_model::program::{Mistake, MistakeKind};
use rustc_hash::FxHashMap;

use super::arrays::array_in;
use crate::{
    directive::Construct,
    execution::{
        memory::ObjectId,
        trace::{NodeId, NodeKind, Transfer, Use},
    },
    plan::Planner,
    program::Access,
    proof::flow::{Flow, Point, Walk},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Freshness {
    /// Nothing has been written that the other side lacks.
    Untouched,
    /// The write is at this node.
    NewerOnDevice(NodeId),
    NewerOnHost(NodeId),
    /// A write was followed by a copy, or both sides have written.
    Exchanged,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct State {
    references: u8,
    freshness: Freshness,
    /// Whether the present or the last mapping began with an upload.
    was_uploaded: bool,
    /// Whether that mapping is a kernel's own, and the kernel copies back other results.
    may_be_scratch: bool,
    /// Whether a kernel has read the array in it.
    was_consumed: bool,
}

#[derive(Default)]
struct Read {
    stale: Option<(NodeId, bool)>,
    may_be_fresh: bool,
}

struct Search<'a, 'p> {
    planner: &'a Planner<'p>,
    object: ObjectId,
    reads: FxHashMap<NodeId, Read>,
}

pub fn find(planner: &Planner) -> Vec<Mistake> {
    let (machine, outline) = (&planner.prover.machine, &planner.prover.outline);
    let mut mistakes: Vec<Mistake> = Vec::new();
    for &object in &outline.mapped {
        let is_followed = machine.memory[object].obstacle.is_none() && planner.originals[&object].obstacle.is_none();
        if !is_followed || machine.memory[object].holds_pointers || planner.is_mapped_by_callers(object) {
            continue;
        }
        let mut relevant: Vec<NodeId> =
            outline.events(object).iter().copied().chain(outline.unknown_code_on(machine, object)).collect();
        relevant.sort_unstable();
        let mut search = Search { planner, object, reads: FxHashMap::default() };
        let start = State {
            references: 0,
            freshness: Freshness::Untouched,
            was_uploaded: false,
            may_be_scratch: false,
            was_consumed: false,
        };
        if Walk::run(&machine.trace, outline, &relevant, &mut search, start).is_ok() {
            mistakes.extend(search.first_mistake().filter(|mistake| !mistakes.contains(mistake)));
        }
    }
    mistakes
}

impl Search<'_, '_> {
    fn first_mistake(&self) -> Option<Mistake> {
        let (machine, trace) = (&self.planner.prover.machine, &self.planner.prover.machine.trace);
        let stale = self
            .reads
            .iter()
            .filter(|(_, read)| !read.may_be_fresh)
            .filter_map(|(&node, read)| Some((node, read.stale?)));
        let (node, (write, is_still_mapped)) = stale.min()?;
        let (read, written) = (trace.usage(node)?, trace.usage(write)?.at.location());
        let transfer = self.planner.prover.outline.events(self.object).iter().find_map(|&node| trace.transfer(node))?;
        let item = transfer.items.iter().find(|item| item.reference.may_mean(self.object))?;
        let array = array_in(item.key.text(machine.program, transfer.offload)).into();
        let kind = if read.is_on_device {
            MistakeKind::StaleOnDevice { array, written }
        } else {
            MistakeKind::StaleOnHost { array, written, is_still_mapped }
        };
        Some(Mistake { at: read.at.location(), model: transfer.offload.directive.model, kind, edits: Vec::new() })
    }

    /// Whether the read surely or most likely takes in what was written. A few elements may well be others.
    fn overlaps(&self, read: &Use, write: NodeId) -> bool {
        let written =
            self.planner.prover.machine.trace.usage(write).and_then(|write| write.reference.section_of(self.object));
        match (read.reference.section_of(self.object), written) {
            (Some(read), Some(written)) => {
                read.contains(written)
                    || written.contains(read)
                    || read.barely_exceeds(written)
                    || written.barely_exceeds(read)
            }
            (Some(known), None) | (None, Some(known)) => {
                known.is_whole || known.ranges.iter().all(|range| range.length.as_constant().is_none())
            }
            (None, None) => true,
        }
    }

    fn access(&mut self, node: NodeId, used: &Use, state: &mut State) {
        if matches!(used.access, Access::Read | Access::ReadAndWrite) {
            let stale = match state.freshness {
                // A kernel may work in an array that it only uploads, so that each launch starts from the same values.
                Freshness::NewerOnDevice(write) if !used.is_on_device => {
                    (state.references > 0 || !(state.was_consumed && state.may_be_scratch)).then_some(write)
                }
                Freshness::NewerOnHost(write) if used.is_on_device => Some(write),
                _ => None,
            };
            let stale = stale.filter(|&write| self.overlaps(used, write));
            let read = self.reads.entry(node).or_default();
            read.may_be_fresh |= state.freshness == Freshness::Exchanged;
            read.stale = read.stale.or(stale.map(|write| (write, state.references > 0)));
            state.was_consumed |= used.is_on_device;
        }
        if used.access != Access::Read {
            state.freshness = match state.freshness {
                Freshness::NewerOnHost(_) if used.is_on_device && state.was_consumed => Freshness::Exchanged,
                Freshness::NewerOnDevice(_) if !used.is_on_device && state.references > 0 => Freshness::Exchanged,
                _ if used.is_on_device => Freshness::NewerOnDevice(node),
                _ => Freshness::NewerOnHost(node),
            };
        }
    }

    /// A kernel that writes an array too may read only what it has written.
    fn is_also_written_by_kernel(&self, node: NodeId) -> bool {
        let (trace, outline) = (&self.planner.prover.machine.trace, &self.planner.prover.outline);
        let mut siblings = outline
            .parent(node)
            .into_iter()
            .flat_map(|kernel| &trace[kernel].children)
            .filter_map(|&sibling| trace.usage(sibling));
        siblings.any(|used| used.access != Access::Read && used.reference.may_mean(self.object))
    }

    fn directive(&self, kind: &NodeKind, transfer: &Transfer, state: &mut State) {
        let items = || transfer.items.iter().filter(|item| item.reference.may_mean(self.object));
        let (always, finalizes) = (items().any(|item| item.mapping.always), items().any(|item| item.mapping.finalizes));
        let (mut uploads, mut downloads) =
            (items().any(|item| item.mapping.uploads), items().any(|item| item.mapping.downloads));
        match kind {
            NodeKind::Enter(_) => {
                if state.references == 0 {
                    let has_results = transfer.items.iter().any(|item| item.mapping.downloads);
                    state.may_be_scratch = !uploads || (transfer.offload.construct == Construct::Kernel && has_results);
                    (state.was_uploaded, state.was_consumed) = (uploads, false);
                    if matches!(state.freshness, Freshness::NewerOnDevice(_)) {
                        state.freshness = Freshness::Untouched;
                    }
                }
                (uploads, downloads) = (uploads && (state.references == 0 || always), false);
                state.references = (state.references + 1).min(u8::MAX / 16);
                if uploads && state.references == 1 {
                    state.freshness = Freshness::Untouched;
                }
            }
            NodeKind::Exit(_) => {
                state.references = if finalizes { 0 } else { state.references.saturating_sub(1) };
                (uploads, downloads) = (false, downloads && (state.references == 0 || always));
            }
            _ => {}
        }
        match state.freshness {
            Freshness::NewerOnHost(_) if uploads => state.freshness = Freshness::Exchanged,
            Freshness::NewerOnDevice(_) if downloads => state.freshness = Freshness::Exchanged,
            _ => {}
        }
    }
}

impl Flow for Search<'_, '_> {
    type State = State;
    /// The array is not followed closely enough to say anything.
    type Error = ();

    fn pass(&mut self, point: Point, states: &mut Vec<State>) -> Result<(), ()> {
        let Point::Event(node) = point else { return Ok(()) };
        let kind = &self.planner.prover.machine.trace[node].kind;
        for state in states {
            match kind {
                NodeKind::Use(used) if !used.reference.is_certain() => state.freshness = Freshness::Exchanged,
                NodeKind::Use(used)
                    if used.is_on_device
                        && matches!(state.freshness, Freshness::NewerOnHost(_))
                        && !state.was_uploaded
                        && self.is_also_written_by_kernel(node) =>
                {
                    state.freshness =
                        if used.access == Access::Read { Freshness::Exchanged } else { Freshness::NewerOnDevice(node) };
                }
                NodeKind::Use(used) => self.access(node, used, state),
                NodeKind::Enter(transfer) | NodeKind::Exit(transfer) | NodeKind::Update(transfer) => {
                    if transfer
                        .items
                        .iter()
                        .any(|item| item.reference.may_mean(self.object) && !item.reference.is_certain())
                    {
                        return Err(());
                    }
                    self.directive(kind, transfer, state);
                }
                NodeKind::Outside(_) => state.freshness = Freshness::Exchanged,
                _ => state.freshness = Freshness::Untouched,
            }
        }
        Ok(())
    }

    fn too_many_states(&mut self, _: NodeId) {}
}
