//! Records reads and writes in the trace.

use offlens_model::program::ObstacleKind;

use super::{
    Machine,
    memory::{ObjectId, PathId},
    trace::{Effect, NodeKind, Reach, Reference, Use},
    values::{Pointer, Polynomial, Position, Range, Section, Target},
};
use crate::program::Access;

/// How much of an object an access touches.
pub(super) enum Size {
    /// So many bytes at a C address. For a Fortran array or section, all of its elements.
    Bytes(Polynomial),
    /// Any part of the object, or of the Fortran array or section.
    Unknown,
}

impl Machine<'_> {
    pub(super) fn is_traced(&self, address: &Pointer) -> bool {
        address.may_be_unknown || address.objects().any(|object| self.memory[object].is_traced)
    }

    pub(super) fn record(&mut self, address: &Pointer, size: &Size, mut access: Access) {
        if address.may_be_unknown {
            self.emit_outside(Reach::Exposed, Effect::Uses, ObstacleKind::AmbiguousPointer);
        }
        let (reference, is_exact) = self.reference(address, size);
        if reference.targets.is_empty() {
            return;
        }
        let is_decided = reference.is_certain() || (reference.choice.is_some() && !reference.may_be_unknown);
        if access == Access::Overwrite && !(is_exact && is_decided) {
            access = Access::MayWrite;
        }
        self.emit_use(reference, access);
    }

    /// Records an access to any part of an object.
    pub(super) fn record_anywhere(&mut self, object: ObjectId, access: Access) {
        if self.memory[object].is_traced {
            self.emit_use(Reference { targets: vec![(object, None)], ..Reference::default() }, access);
        }
    }

    fn emit_use(&mut self, reference: Reference, access: Access) {
        let (is_on_device, at, function) = (self.is_on_device, self.at, self.function());
        self.emit(NodeKind::Use(Box::new(Use { reference, access, is_on_device, at, function })));
    }

    /// The traced objects at an address, and whether their sections hold nothing but what is meant.
    pub(super) fn reference(&mut self, address: &Pointer, size: &Size) -> (Reference, bool) {
        let (mut targets, mut is_exact) = (Vec::<(ObjectId, Option<Section>)>::new(), true);
        for target in address.targets.iter().filter(|target| self.memory[target.object].is_traced) {
            let section = self.section_at(address, target, size);
            is_exact &=
                section.is_some() && target.path == PathId::EMPTY && !matches!(target.position, Position::Within(_));
            match targets.last_mut() {
                Some((object, earlier)) if *object == target.object => (*earlier, is_exact) = (None, false),
                _ => targets.push((target.object, section)),
            }
        }
        let Pointer { choice, may_be_null, may_be_unknown, .. } = *address;
        (Reference { targets, choice, may_be_null, may_be_unknown }, is_exact)
    }

    fn section_at(&self, address: &Pointer, target: &Target, size: &Size) -> Option<Section> {
        let whole = self.whole(target.object);
        let ranges = match (&target.position, size) {
            (Position::Whole, _) => return whole,
            (Position::Bytes(start), Size::Bytes(length)) => {
                [Range { start: start.clone(), length: length.clone() }].into()
            }
            (Position::Exactly { ranges, .. } | Position::Within(ranges), _)
                if address.shape.is_some() || self.is_one_element(target, size) =>
            {
                ranges.clone()
            }
            _ => return None,
        };
        Some(Section { is_whole: whole.is_some_and(|whole| whole.ranges == ranges), ranges })
    }

    /// A library that is given the address of an element or of a member may go on past it.
    fn is_one_element(&self, target: &Target, size: &Size) -> bool {
        match size {
            Size::Bytes(bytes) => target.path != PathId::EMPTY || *bytes == self.memory[target.object].unit_bytes,
            Size::Unknown => false,
        }
    }
}
