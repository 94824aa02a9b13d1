//! The life of arrays: declaring, allocating, moving and freeing them, and the shape that a dummy gives them.

use std::rc::Rc;

use offlens_model::program::ObstacleKind;

use super::{
    Machine, Stance,
    cells::CellType,
    copying::{note_origin, site_of},
    memory::{CellRole, ObjectId, Origin, PathId},
    places::plain_type,
    trace::{Effect, NodeKind, Reach},
    values::{Dimension, Element, Pointer, Polynomial, Position, Range, Section, Target, Value},
};
use crate::program::{Bounds, Expr, Place, Storage, Type, VariableId};

fn one_dimension(extent: Polynomial) -> Rc<[Dimension]> {
    Rc::new([Dimension { lower: Polynomial::ZERO, extent }])
}

fn product(shape: &[Dimension]) -> Option<Polynomial> {
    shape.iter().try_fold(Polynomial::ONE, |product, dimension| product.times(&dimension.extent))
}

impl<'p> Machine<'p> {
    pub(super) fn declare(&mut self, variable: VariableId) {
        let (object, ty) = (self.object_of(variable), &self.program[variable].ty);
        let is_parameter =
            self.frames.last().is_some_and(|frame| self.program[frame.function].parameters.contains(&variable));
        if !is_parameter {
            self.begin_life(variable);
        } else if matches!(ty, Type::Shaped { storage: Storage::ExplicitDummy | Storage::AssumedShape, .. }) {
            self.shape_dummy(object, ty);
        }
    }

    pub(super) fn begin_life(&mut self, variable: VariableId) {
        let (object, ty) = (self.object_of(variable), &self.program[variable].ty);
        self.clear(object);
        self.memory[object].declared = self.symbols.now();
        if !self.memory[object].is_traced {
            return;
        }
        self.emit(NodeKind::Allocated { object, at: self.at });
        match ty {
            Type::Shaped { element, bounds, .. } => {
                let shape = self.declared_shape(bounds, None);
                self.give_shape(object, shape, element);
            }
            _ => {
                let bytes = self.size_of(ty);
                self.give_size(object, bytes);
            }
        }
    }

    pub(super) fn give_shape(&mut self, object: ObjectId, shape: Rc<[Dimension]>, element: &'p Type) -> Pointer {
        self.memory[object].unit_bytes = self.size_of(element);
        let view = Pointer::to_array(object, shape);
        self.set_whole(object, view.clone());
        view
    }

    fn give_size(&mut self, object: ObjectId, bytes: Polynomial) {
        self.set_whole(object, Pointer { shape: Some(one_dimension(bytes)), ..Pointer::to_start_of(object) });
    }

    /// An extent that is not declared is that of the `actual` argument.
    pub(super) fn declared_shape(&mut self, bounds: &'p [Bounds], actual: Option<&[Dimension]>) -> Rc<[Dimension]> {
        let dimensions = bounds.iter().enumerate().map(|(index, bounds)| {
            let lower = bounds.lower.as_ref().map_or(Polynomial::ONE, |lower| self.integer(lower));
            let extent = match &bounds.upper {
                Some(upper) => {
                    let upper = self.integer(upper);
                    self.symbols.count(&lower, &upper)
                }
                None => {
                    self.symbols.or_fresh(actual.and_then(|actual| actual.get(index)).map(|given| given.extent.clone()))
                }
            };
            Dimension { lower, extent }
        });
        dimensions.collect()
    }

    fn shape_dummy(&mut self, dummy: ObjectId, ty: &'p Type) {
        let address = Pointer::to_start_of(dummy);
        let actual = self.load(&address, CellType::Pointer(ty)).into_pointer();
        let is_given = self.stance == Stance::Trusting && self.frames.last().is_some_and(|frame| frame.is_root);
        let view = match (ty, actual.only_target()) {
            (Type::Shaped { element, bounds, storage: Storage::ExplicitDummy }, Some(target)) if is_given => {
                let shape = self.declared_shape(bounds, None);
                self.give_shape(target.object, shape, element)
            }
            _ => self.view_for_dummy(&actual, ty),
        };
        self.save(&address, &Value::pointer(view), CellType::Pointer(ty));
    }

    pub(super) fn view_for_dummy(&mut self, actual: &Pointer, ty: &'p Type) -> Pointer {
        let Type::Shaped { bounds, storage, .. } = ty else { return actual.clone() };
        let given = actual.shape.as_deref();
        let is_explicit = *storage == Storage::ExplicitDummy;
        let shape = self.declared_shape(bounds, given.filter(|given| !is_explicit && given.len() == bounds.len()));
        let mut view = Pointer { shape: Some(shape.clone()), ..actual.clone() };
        for target in &mut view.targets {
            target.position = match &target.position {
                // The compiler may pass a copy of a section that has gaps.
                Position::Exactly { ranges, .. } if !self.is_contiguous(target.object, ranges) => {
                    Position::Within(ranges.clone())
                }
                position if !is_explicit && given.is_some_and(|given| given.len() == shape.len()) => position.clone(),
                _ => self.reshaped(target, given, &shape, bounds.last().is_some_and(|last| last.upper.is_none())),
            };
        }
        view
    }

    pub fn is_contiguous(&self, object: ObjectId, ranges: &Rc<[Range]>) -> bool {
        let section = Section { ranges: ranges.clone(), is_whole: false };
        ranges.len() == 1 || self.whole(object).is_some_and(|whole| section.made_contiguous(&whole).ranges == *ranges)
    }

    /// Where a dummy lies that takes the elements of its actual argument in order. `given` is `None` for an element.
    fn reshaped(
        &self,
        target: &Target,
        given: Option<&[Dimension]>,
        shape: &[Dimension],
        is_open_ended: bool,
    ) -> Position {
        let (ranges, axes): (Rc<[Range]>, Option<Rc<[usize]>>) = match (&target.position, given) {
            (Position::Whole, Some(given)) => {
                let ranges = given.iter().map(|dimension| Range::from_zero(dimension.extent.clone()));
                (ranges.collect(), Some((0..given.len()).collect()))
            }
            (Position::Exactly { ranges, axes }, Some(_)) => (ranges.clone(), axes.clone()),
            (Position::Exactly { ranges, .. }, None) if ranges.len() == 1 && shape.len() == 1 && !is_open_ended => {
                let range = Range { start: ranges[0].start.clone(), length: shape[0].extent.clone() };
                return Position::Exactly { ranges: Rc::new([range]), axes: Some(Rc::new([0])) };
            }
            (Position::Within(ranges), Some(_)) => return Position::Within(ranges.clone()),
            _ => return Position::Anywhere,
        };
        let given = given.unwrap_or_default();
        let equal_extents = given.iter().zip(shape).take_while(|(given, own)| given.extent == own.extent).count();
        match axes.filter(|axes| given.len() == shape.len() && axes.len() == shape.len()) {
            Some(_) if equal_extents == shape.len() => target.position.clone(),
            Some(axes) if equal_extents + 1 == shape.len() => {
                let mut ranges = ranges.to_vec();
                ranges[axes[equal_extents]].length = shape[equal_extents].extent.clone();
                Position::Exactly { ranges: ranges.into(), axes: Some(axes) }
            }
            _ if product(given).is_some() && product(given) == product(shape) => {
                Position::Exactly { ranges, axes: None }
            }
            // Programs do pass a short section and go on past its end.
            _ => Position::Anywhere,
        }
    }

    pub(super) fn allocate_bytes(&mut self, size: &'p Expr) -> Value {
        let bytes = self.integer(size);
        let object = self.new_object(site_of(size), None);
        self.give_size(object, bytes);
        note_origin(self.notes.size_origins.entry(object).or_default(), size);
        Value::pointer(Pointer::to_start_of(object))
    }

    /// `owner` is the address of the vector or the allocatable that gets the object, and drops its earlier one for it.
    pub(super) fn new_object(&mut self, site: usize, owner: Option<&Pointer>) -> ObjectId {
        let owner = owner.and_then(Pointer::only_target);
        let owner = owner.filter(|owner| owner.element == Element::Nth(0) && !self.memory[owner.object].is_several);
        let owner = owner.map(|owner| self.memory.cell(owner.object, owner.path, CellRole::Element(0)));
        let object = self.memory.add(Origin::Allocation { site, calls: self.calls, owner });
        let alive = self.memory.cell(object, PathId::EMPTY, CellRole::Alive);
        let replaces_earlier = owner.is_some() && !self.memory[object].was_moved;
        if self.store.get(alive).is_some() && !replaces_earlier && !self.memory[object].is_several {
            self.memory[object].is_several = true;
            self.memory.revision += 1;
            self.memory.obstruct(object, ObstacleKind::Reallocated, self.at);
        }
        self.clear(object);
        self.write(alive, Value::Number);
        self.emit(NodeKind::Allocated { object, at: self.at });
        object
    }

    pub(super) fn allocate_array(&mut self, place: &'p Place, bounds: &'p [(Expr, Expr)]) {
        let dimensions = bounds.iter().map(|(lower, upper)| {
            let (lower, upper) = (self.integer(lower), self.integer(upper));
            Dimension { extent: self.symbols.count(&lower, &upper), lower }
        });
        let shape: Rc<[Dimension]> = dimensions.collect();
        let (address, ty) = (self.address(place), plain_type(self.program, place));
        let view = match ty {
            Type::Vector(_) => self.reallocate(
                &address,
                ty,
                Some(shape.iter().map(|own| own.extent.clone()).collect()),
                site_of(place),
            ),
            _ => self.allocate_at(&address, ty, shape, site_of(place)),
        };
        for object in view.objects() {
            let origins = self.notes.size_origins.entry(object).or_default();
            bounds.iter().for_each(|(_, upper)| note_origin(origins, upper));
        }
    }

    pub(super) fn allocate_at(
        &mut self,
        address: &Pointer,
        ty: &'p Type,
        shape: Rc<[Dimension]>,
        site: usize,
    ) -> Rc<Pointer> {
        let is_owner = matches!(ty, Type::Vector(_) | Type::Shaped { storage: Storage::Allocatable, .. });
        let object = self.new_object(site, is_owner.then_some(address));
        let view = Rc::new(self.resized(object, ty, shape));
        self.save(address, &Value::Pointer(view.clone()), CellType::Pointer(ty));
        view
    }

    fn resized(&mut self, object: ObjectId, ty: &'p Type, shape: Rc<[Dimension]>) -> Pointer {
        match ty {
            Type::Shaped { element, .. } => self.give_shape(object, shape, element),
            _ => {
                let element = if let Type::Vector(element) = ty { self.size_of(element) } else { self.symbols.fresh() };
                let bytes = self.symbols.or_fresh(product(&shape).and_then(|count| count.times(&element)));
                self.give_size(object, bytes);
                Pointer { shape: Some(shape), ..Pointer::to_start_of(object) }
            }
        }
    }

    /// Gives a vector or an allocatable these extents. Its memory may stay where it is, so it stays the same object.
    pub(super) fn reallocate(
        &mut self,
        address: &Pointer,
        ty: &'p Type,
        extents: Option<Rc<[Polynomial]>>,
        site: usize,
    ) -> Rc<Pointer> {
        let current = self.load(address, CellType::Pointer(ty)).into_pointer();
        let is_vector = matches!(ty, Type::Vector(_));
        if extents.is_some() && extents == current.extents() && !current.may_be_null {
            return current;
        }
        let rank = if let Type::Shaped { bounds, .. } = ty { bounds.len() } else { 1 };
        let dimensions = (0..rank).map(|index| Dimension {
            lower: if is_vector { Polynomial::ZERO } else { self.symbols.fresh() },
            extent: self.symbols.or_fresh(extents.as_ref().and_then(|extents| extents.get(index).cloned())),
        });
        let shape: Rc<[Dimension]> = dimensions.collect();
        if current.is_null() {
            return self.allocate_at(address, ty, shape, site);
        }
        self.emit_outside(Reach::Objects(current.objects().collect()), Effect::MayMove, ObstacleKind::Reallocated);
        if current.may_be_unknown {
            self.emit_outside(Reach::Exposed, Effect::MayMove, ObstacleKind::Reallocated);
        }
        for object in current.objects() {
            let size = if current.targets.len() == 1 { shape.clone() } else { self.unknown_shape(rank) };
            self.resized(object, ty, size);
        }
        let mut view = Pointer { shape: Some(shape.clone()), may_be_null: false, ..(*current).clone() };
        if current.may_be_null {
            let object = self.new_object(site, Some(address));
            view = view.join(&self.resized(object, ty, shape), &mut self.symbols);
        }
        let view = Rc::new(view);
        self.save(address, &Value::Pointer(view.clone()), CellType::Pointer(ty));
        view
    }

    pub(super) fn unknown_shape(&mut self, rank: usize) -> Rc<[Dimension]> {
        (0..rank).map(|_| Dimension { lower: self.symbols.fresh(), extent: self.symbols.fresh() }).collect()
    }

    pub(super) fn free(&mut self, pointer: &Pointer) {
        if pointer.may_be_unknown {
            self.emit_outside(Reach::Exposed, Effect::MayMove, ObstacleKind::Reallocated);
        }
        let is_certain = pointer.only_target().is_some() && !pointer.may_be_null;
        for object in pointer.objects() {
            self.emit(NodeKind::Freed { object, at: self.at, is_certain });
            if is_certain {
                let alive = self.memory.cell(object, PathId::EMPTY, CellRole::Alive);
                self.store.remove(alive);
            }
        }
    }

    pub(super) fn free_array(&mut self, place: &'p Place) {
        let (address, ty) = (self.address(place), plain_type(self.program, place));
        self.free_array_at(&address, ty);
    }

    pub(super) fn free_array_at(&mut self, address: &Pointer, ty: &'p Type) {
        let elements = self.load(address, CellType::Pointer(ty)).into_pointer();
        if !matches!(ty, Type::Vector(_)) {
            self.free(&elements);
            self.save(address, &Value::pointer(Pointer::null()), CellType::Pointer(ty));
        } else if !elements.is_null() {
            // An emptied vector may keep its memory, and use it again.
            self.reallocate(address, ty, Some(Rc::new([Polynomial::ZERO])), site_of(ty));
        }
    }

    pub(super) fn move_array(&mut self, from: &'p Place, to: &'p Place) {
        let (source, destination) = (self.address(from), self.address(to));
        let (source_type, ty) = (plain_type(self.program, from), plain_type(self.program, to));
        let moved = self.load(&source, CellType::Pointer(source_type));
        for object in moved.clone().into_pointer().objects() {
            if !std::mem::replace(&mut self.memory[object].was_moved, true) {
                self.memory.revision += 1;
            }
        }
        let replaced = self.load(&destination, CellType::Pointer(ty)).into_pointer();
        self.free(&replaced);
        self.save(&source, &Value::pointer(Pointer::null()), CellType::Pointer(source_type));
        self.save(&destination, &moved, CellType::Pointer(ty));
    }
}
