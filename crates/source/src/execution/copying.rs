//! Reads and assigns values of any type: scalars, records, vectors and Fortran arrays.

use std::rc::Rc;

use offlens_model::program::ObstacleKind;

use super::{
    Machine,
    accesses::Size,
    cells::CellType,
    memory::{Forget, ObjectId},
    places::plain_type,
    trace::{Effect, Reach},
    values::{Element, Pointer, Polynomial, Value, member_of},
};
use crate::program::{Access, Expr, Place, Storage, Type};

/// Judged: a variable is set in a few places, and the first ones serve to name its value.
const MAX_ORIGINS: usize = 6;
/// Records nested deeper than this are copied as bytes.
const MAX_RECORD_DEPTH: usize = 6;

impl<'p> Machine<'p> {
    /// Reads the value at the address of a place.
    pub(super) fn fetch(&mut self, address: &Rc<Pointer>, ty: &'p Type) -> Value {
        match ty {
            Type::Shaped { element, .. } => {
                let view = self.view_at(address.clone(), ty);
                self.fetch_elements(&view, element)
            }
            Type::Vector(element) => {
                let view = self.load(address, CellType::Pointer(ty)).into_pointer();
                self.fetch_elements(&view, element)
            }
            _ if address.shape.is_some() => self.fetch_elements(address, ty),
            _ => {
                self.record_scalar(address, ty, Access::Read);
                self.load_members(address, ty, 0)
            }
        }
    }

    fn fetch_elements(&mut self, view: &Pointer, element: &Type) -> Value {
        self.record(view, &Size::Unknown, Access::Read);
        if self.may_hold_pointers(element) {
            self.lose_track_of_pointers_in(view);
        }
        Value::Array(view.extents().filter(|_| !view.may_be_null && !view.may_be_unknown))
    }

    /// The pointers are copied to where they are not followed. What they own is read as it is copied with them.
    fn lose_track_of_pointers_in(&mut self, address: &Pointer) {
        let pointees: Vec<ObjectId> =
            address.objects().flat_map(|object| self.memory[object].pointees.clone()).collect();
        let since = self.earliest_future();
        for object in self.memory.reachable_from(pointees) {
            self.memory.expose(object, since);
            self.record_anywhere(object, Access::Read);
        }
    }

    fn record_scalar(&mut self, address: &Pointer, ty: &'p Type, access: Access) {
        if matches!(ty, Type::Pointer(_)) {
            // No patch touches memory that holds pointers, so its accesses to them need no record.
            address.objects().for_each(|object| self.memory[object].holds_pointers = true);
        } else if self.is_traced(address) {
            let size = Size::Bytes(self.size_of(ty));
            self.record(address, &size, access);
        }
    }

    fn load_members(&mut self, address: &Rc<Pointer>, ty: &'p Type, depth: usize) -> Value {
        match ty {
            Type::Record(record) if depth < MAX_RECORD_DEPTH => {
                let program = self.program;
                let members = program[*record].fields.iter().map(|&field| {
                    let member = Rc::new(self.member(address, field, ty));
                    (field, self.load_members(&member, &program[field].ty, depth + 1))
                });
                Value::Record(members.collect())
            }
            Type::Vector(_) | Type::Shaped { storage: Storage::Allocatable, .. } => self.fetch(address, ty),
            _ => match CellType::of(ty) {
                Some(cell) => self.load(address, cell),
                None => {
                    if self.may_hold_pointers(ty) {
                        self.lose_track_of_pointers_in(address);
                    }
                    Value::Number
                }
            },
        }
    }

    pub(super) fn may_hold_pointers(&self, ty: &Type) -> bool {
        match ty {
            Type::Integer { .. } | Type::Number { .. } => false,
            Type::Array { element, .. } | Type::Shaped { element, storage: Storage::Own, .. } => {
                self.may_hold_pointers(element)
            }
            Type::Record(record) => self.routines.holds_pointers(*record),
            Type::Pointer(_) | Type::Reference(_) | Type::Vector(_) | Type::Shaped { .. } | Type::Unknown(_) => true,
        }
    }

    pub(super) fn assign(&mut self, place: &'p Place, source: &'p Expr) -> Value {
        let value = self.evaluate(source);
        let (address, ty) = (self.address(place), plain_type(self.program, place));
        if let (Place::Variable(variable), Type::Integer { .. }) = (place, ty) {
            note_origin(self.notes.origins.entry(*variable).or_default(), source);
        }
        self.put(&address, ty, &value, site_of(source));
        match (ty, &value) {
            (Type::Integer { .. }, Value::Integer(_)) | (Type::Pointer(_) | Type::Record(_) | Type::Unknown(_), _) => {
                value
            }
            _ => Value::Number,
        }
    }

    /// Writes a value to the address of a place. `site` tells apart the objects that this may allocate.
    pub(super) fn put(&mut self, address: &Rc<Pointer>, ty: &'p Type, value: &Value, site: usize) {
        match (ty, value) {
            (Type::Vector(element), _)
            | (Type::Shaped { element, storage: Storage::Allocatable, .. }, Value::Array(_)) => {
                let extents = if let Value::Array(extents) = value { extents.clone() } else { None };
                let view = self.reallocate(address, ty, extents, site);
                self.put_elements(&view, element, value);
            }
            (Type::Shaped { element, .. }, _) => {
                let view = self.view_at(address.clone(), ty);
                self.put_elements(&view, element, value);
            }
            _ if address.shape.is_some() => self.put_elements(address, ty, value),
            _ => {
                self.record_scalar(address, ty, Access::Overwrite);
                self.save_members(address, ty, value, site, 0);
            }
        }
    }

    fn put_elements(&mut self, view: &Pointer, element: &'p Type, value: &Value) {
        self.record(view, &Size::Unknown, Access::Overwrite);
        self.expose_all_in(value);
        self.overwrite_unseen(view, element);
    }

    /// Memory of this type gets values that are not followed.
    fn overwrite_unseen(&mut self, address: &Pointer, ty: &'p Type) {
        self.forget_integers_at(address, ty);
        if !self.may_hold_pointers(ty) {
            return;
        }
        let mut owned = Vec::new();
        for object in address.objects() {
            owned.extend(&self.memory[object].pointees);
            self.forget(object, Forget::Integers);
            self.forget(object, Forget::Pointers);
        }
        if !owned.is_empty() {
            let owned = self.memory.reachable_from(owned);
            self.emit_outside(Reach::Objects(owned), Effect::MayMove, ObstacleKind::Reallocated);
        }
    }

    pub(super) fn forget_integers_at(&mut self, address: &Pointer, ty: &'p Type) {
        match ty {
            Type::Integer { .. } => {
                let mut anywhere = address.clone();
                anywhere.targets.iter_mut().for_each(|target| target.element = Element::Any);
                let value = Value::Integer(self.symbols.fresh());
                self.save(&anywhere, &value, CellType::Integer);
            }
            Type::Array { element, .. } | Type::Shaped { element, .. } => self.forget_integers_at(address, element),
            Type::Number { .. } => {}
            _ => address.objects().for_each(|object| self.forget(object, Forget::Integers)),
        }
    }

    fn save_members(&mut self, address: &Rc<Pointer>, ty: &'p Type, value: &Value, site: usize, depth: usize) {
        match ty {
            Type::Record(record) if depth < MAX_RECORD_DEPTH => {
                let (program, unknown) = (self.program, Value::pointer(Pointer::unknown()));
                for &field in &program[*record].fields {
                    let member = Rc::new(self.member(address, field, ty));
                    let value = if let Value::Record(members) = value { member_of(members, field) } else { None };
                    self.save_members(&member, &program[field].ty, value.unwrap_or(&unknown), site, depth + 1);
                }
            }
            Type::Vector(_) => self.put(address, ty, value, site),
            // The member of the source may not be allocated, and then this one ends up so too.
            Type::Shaped { storage: Storage::Allocatable, .. } => match value {
                Value::Array(Some(_)) => self.put(address, ty, value, site),
                _ => self.branch(None, 2, &mut |machine, arm| match arm {
                    0 => machine.put(address, ty, &Value::Array(None), site),
                    _ => machine.free_array_at(address, ty),
                }),
            },
            _ => match CellType::of(ty) {
                Some(cell) => {
                    let value = match (cell, value) {
                        (CellType::Pointer(_), _) => Value::Pointer(value.clone().into_pointer()),
                        (CellType::Unknown, Value::Pointer(_)) => value.clone(),
                        (CellType::Unknown, Value::Record(_)) => {
                            self.expose_all_in(value);
                            Value::pointer(Pointer::unknown())
                        }
                        // A narrow type may not hold the value.
                        (_, Value::Integer(integer)) if !fits(integer, ty) => Value::Integer(self.symbols.fresh()),
                        _ => Value::Integer(self.as_integer(value.clone())),
                    };
                    self.save(address, &value, cell);
                }
                None => self.overwrite_unseen(address, ty),
            },
        }
    }

    pub(super) fn bind(&mut self, place: &'p Place, target: &'p Expr) {
        let mut pointer = self.evaluate(target).into_pointer();
        let declared = match place {
            Place::Variable(variable) => &self.program[*variable].ty,
            Place::Field(_, field) => &self.program[*field].ty,
            _ => plain_type(self.program, place),
        };
        let (address, ty) = match declared {
            // A dummy that is a Fortran pointer stands for the caller's pointer, and it is that which is bound.
            Type::Reference(pointer) if matches!(**pointer, Type::Shaped { storage: Storage::Pointer, .. }) => {
                (self.address(place), &**pointer)
            }
            _ => (self.binding_address(place), declared),
        };
        if matches!(ty, Type::Shaped { storage: Storage::AssumedShape | Storage::ExplicitDummy, .. }) {
            pointer = Rc::new(self.view_for_dummy(&pointer, ty));
        }
        self.save(&address, &Value::Pointer(pointer), CellType::Pointer(ty));
    }
}

fn fits(integer: &Polynomial, ty: &Type) -> bool {
    match ty {
        Type::Integer { bytes: 1 } => matches!(integer.as_constant(), Some(0 | 1)),
        Type::Integer { bytes: 2 } => {
            integer.as_constant().is_some_and(|value| (0..=i64::from(i16::MAX)).contains(&value))
        }
        _ => true,
    }
}

/// Tells an expression apart from all others of the program.
pub(super) fn site_of<T>(part: &T) -> usize {
    std::ptr::from_ref(part).addr()
}

pub(super) fn note_origin<'p>(origins: &mut Vec<&'p Expr>, origin: &'p Expr) {
    if origins.len() < MAX_ORIGINS && !origins.iter().any(|known| std::ptr::eq(*known, origin)) {
        origins.push(origin);
    }
}
