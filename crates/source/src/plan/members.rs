//! Refuses regions that would leave a pointer or a member on the GPU out of date. The proof follows only elements.

use offlens_model::program::ObstacleKind;

use super::{Planner, Window};
use crate::{
    directive::Construct,
    execution::{
        memory::{CellId, ObjectId},
        store::Store,
        trace::NodeId,
    },
    program::{
        Access, Place, Storage, Type,
        visit::{Part, visit_block},
    },
    proof::edit::Name,
};

impl<'p> Planner<'p> {
    /// A member pointer or a Fortran descriptor has a copy on the GPU, which is set when the array is mapped and not
    /// after. So it must be the one that the kernels use, and must not change.
    pub(super) fn check_pointers(
        &mut self,
        window: Window,
        object: ObjectId,
        name: &Name<'p>,
    ) -> Result<(), ObstacleKind> {
        let machine = &mut self.prover.machine;
        let Some(first) = machine.trace.step(window.start) else { return Ok(()) };
        let (before, is_fortran) =
            (first.before.clone(), machine.program[first.statement.span.file].syntax.is_fortran());
        let member = machine.peek(&before, |machine| machine.member_pointer_of(name.place));
        if self.changes_mapped_pointer(window, name.place) {
            return Err(ObstacleKind::AmbiguousPointer);
        }
        for (_, item) in self.items_in(window, object) {
            let is_other_member = item.member.is_some() && item.member != member;
            if item.member.is_some_and(|cell| is_other_member && (is_fortran || self.is_record_kept(cell))) {
                return Err(ObstacleKind::PartOfStructure);
            }
        }
        match member {
            Some(cell) if self.could_pin_other_members(window, cell, is_fortran) => Err(ObstacleKind::PartOfStructure),
            _ => Ok(()),
        }
    }

    /// Whether the place is found through a member pointer or a Fortran descriptor that the window changes.
    pub(super) fn changes_mapped_pointer(&mut self, window: Window, place: &'p Place) -> bool {
        let machine = &mut self.prover.machine;
        let Some(first) = machine.trace.step(window.start) else { return false };
        let (before, is_fortran) =
            (first.before.clone(), machine.program[first.statement.span.file].syntax.is_fortran());
        let pointer = machine.peek(&before, |machine| {
            if is_fortran { machine.pointer_cell_of(place) } else { machine.member_pointer_of(place) }
        });
        let Some(cell) = pointer else { return false };
        let written = |values: &Store| values.get(cell).map(|entry| entry.written);
        let steps = (window.first.0..=window.last.0).filter_map(|node| machine.trace.step(NodeId(node)));
        let mut values = steps.flat_map(|step| [Some(&step.before), step.after.as_ref()]).flatten();
        values.any(|values| written(values) != written(&before))
    }

    /// Whether a data directive maps the record that the cell is in.
    fn is_record_kept(&self, cell: CellId) -> bool {
        let machine = &self.prover.machine;
        let mut transfers = self
            .prover
            .outline
            .events(machine.memory[cell].object)
            .iter()
            .filter_map(|&node| machine.trace.transfer(node));
        transfers.any(|transfer| transfer.offload.construct != Construct::Kernel)
    }

    /// Mapping members puts a part of their record on the GPU: in Fortran always, and with some C compilers all that lies
    /// between the pointers. A kernel that uses other members would then find them missing, or out of date.
    fn could_pin_other_members(&self, window: Window, cell: CellId, is_fortran: bool) -> bool {
        let (machine, program) = (&self.prover.machine, self.prover.machine.program);
        let events = self.events_in(window, [machine.memory[cell].object]);
        let Some(record) = machine.memory.last_field(machine.memory[cell].path).map(|field| program[field].record)
        else {
            // The pointer is an element of a table.
            return events.iter().any(|&node| machine.trace[node].has_directive);
        };
        if is_fortran {
            let mut is_used = events.iter().any(|&node| machine.trace.transfer(node).is_some());
            let transfers = (window.first.0..=window.last.0).filter_map(|node| machine.trace.transfer(NodeId(node)));
            for kernel in transfers.filter(|transfer| transfer.offload.construct == Construct::Kernel) {
                visit_block(&kernel.offload.body, &mut |part| {
                    if let Part::Place(Place::Field(_, field)) = part {
                        is_used |= program[*field].record == record
                            && !matches!(
                                program[*field].ty,
                                Type::Shaped { storage: Storage::Allocatable | Storage::Pointer, .. }
                            );
                    }
                });
            }
            return is_used;
        }
        let uses: Vec<_> = events.iter().filter_map(|&node| machine.trace.usage(node)).collect();
        let fields = &program[record].fields;
        let pointers: Vec<usize> =
            (0..fields.len()).filter(|&index| matches!(program[fields[index]].ty, Type::Pointer(_))).collect();
        let are_pointers_adjacent = pointers.windows(2).all(|pair| pair[1] == pair[0] + 1);
        !are_pointers_adjacent
            && uses.iter().any(|used| used.is_on_device)
            && uses.iter().any(|used| used.access != Access::Read)
    }
}
