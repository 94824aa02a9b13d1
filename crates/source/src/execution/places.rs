//! Finds the memory that a place names.

use std::rc::Rc;

use super::{
    Machine,
    cells::CellType,
    memory::{Layout, PathId},
    values::{Dimension, Element, Meaning, NUMBERED_POINTERS, Pointer, Polynomial, Position, Range, Value},
};
use crate::program::{FieldId, Hazard, Operator, Place, Program, Storage, Subscript, Syntax, Type};

/// The type of what a place names. For a section of a Fortran array it is the type of the elements.
pub fn plain_type<'t>(program: &'t Program, place: &'t Place) -> &'t Type {
    let declared = match place {
        Place::Variable(variable) => &program[*variable].ty,
        Place::Field(_, field) => &program[*field].ty,
        Place::Element { element, .. } | Place::Slice { element, .. } => element,
        Place::Subscripted(array, _) => match plain_type(program, array) {
            Type::Shaped { element, .. } => element,
            other => other,
        },
    };
    match declared {
        Type::Reference(referred) => referred,
        other => other,
    }
}

/// What a subscript takes of one dimension.
struct Selection {
    /// From the view's first element. `None` for a stride or a vector of indices.
    range: Option<Range>,
    /// `None` for an index, which drops the dimension.
    extent: Option<Polynomial>,
}

impl<'p> Machine<'p> {
    /// The address of the place itself. For an allocatable or a Fortran pointer, that is not where its elements are.
    pub fn address(&mut self, place: &'p Place) -> Rc<Pointer> {
        let address = self.binding_address(place);
        let declared = match place {
            Place::Variable(variable) => &self.program[*variable].ty,
            Place::Field(_, field) => &self.program[*field].ty,
            _ => return address,
        };
        if matches!(declared, Type::Reference(_)) {
            return self.load(&address, CellType::Pointer(declared)).into_pointer();
        }
        address
    }

    /// The same, but for a reference the address of the reference.
    pub(super) fn binding_address(&mut self, place: &'p Place) -> Rc<Pointer> {
        match place {
            Place::Variable(variable) => Rc::new(Pointer::to_start_of(self.object_of(*variable))),
            Place::Element { pointer, index, element } | Place::Slice { pointer, start: index, element, .. } => {
                let base = self.evaluate(pointer).into_pointer();
                let index = self.integer(index);
                self.moved(base, &index, element)
            }
            Place::Field(record, field) => {
                let base = self.locate(record);
                let record_type = match plain_type(self.program, record) {
                    Type::Shaped { element, .. } => element,
                    other => other,
                };
                Rc::new(self.member(&base, *field, record_type))
            }
            Place::Subscripted(array, subscripts) => {
                let view = self.locate(array);
                Rc::new(self.subscripted(&view, subscripts))
            }
        }
    }

    /// Where the place's data is: for a Fortran array, a view of its elements.
    pub fn locate(&mut self, place: &'p Place) -> Rc<Pointer> {
        let address = self.address(place);
        let ty = plain_type(self.program, place);
        self.view_at(address, ty)
    }

    pub(super) fn view_at(&mut self, address: Rc<Pointer>, ty: &'p Type) -> Rc<Pointer> {
        let Type::Shaped { bounds, storage, .. } = ty else { return address };
        if *storage != Storage::Own {
            return self.load(&address, CellType::Pointer(ty)).into_pointer();
        }
        if let Some(target) = address.only_target().filter(|target| target.path == PathId::EMPTY)
            && let Some(Value::Pointer(whole)) = self.whole_view(target.object)
        {
            return whole.clone();
        }
        let mut view = (*address).clone();
        view.shape = Some(self.declared_shape(bounds, None));
        Rc::new(view)
    }

    fn moved(&mut self, base: Rc<Pointer>, index: &Polynomial, element: &'p Type) -> Rc<Pointer> {
        if *index == Polynomial::ZERO && base.shape.is_none() {
            return base;
        }
        let bytes = self.size_of(element).times(index);
        let mut moved = Pointer { shape: None, ..(*base).clone() };
        for target in &mut moved.targets {
            // Old codes step from one member to the next, as in `(&field.x)[component]`.
            let member = self.memory.last_field(target.path).map(|field| &self.program[field].ty);
            if matches!(member, Some(Type::Pointer(_))) && *index != Polynomial::ZERO {
                self.endanger(&Value::pointer(Pointer::to_start_of(target.object)), Hazard::AddressLost);
            }
            let is_table = matches!(element, Type::Pointer(_)) && self.memory[target.object].is_traced;
            target.element = target.element.moved_by(index, if is_table { NUMBERED_POINTERS } else { 1 });
            target.position = match &target.position {
                Position::Bytes(offset) => {
                    Position::Bytes(self.symbols.or_fresh(bytes.as_ref().and_then(|bytes| bytes.plus(offset))))
                }
                // An array inside a record stays within that record. Any other member may be the first of many.
                Position::Within(_) if self.is_array_member(target.path) => target.position.clone(),
                _ => Position::Anywhere,
            };
        }
        Rc::new(moved)
    }

    /// Notes what the memory at an address is used as. Returns whether a cast lets any of it be used as something else too.
    pub(super) fn use_as(&mut self, address: &Pointer, layout: Option<Layout>) -> bool {
        let mut is_punned = false;
        for target in &address.targets {
            let known = layout
                .map(|layout| (*self.memory.layouts.entry((target.object, target.path)).or_insert(layout), layout));
            let differs = match known {
                // Classes that inherit from each other share the ids of their members, and so their cells.
                Some((Layout::Record(known), Layout::Record(record))) => {
                    self.program[known].fields != self.program[record].fields
                        && self.program[self.at.file].syntax == Syntax::C
                }
                Some((known, layout)) => known != layout,
                None => false,
            };
            if differs && !std::mem::replace(&mut self.memory[target.object].is_punned, true) {
                self.memory.revision += 1;
                let pointees = self.memory[target.object].pointees.clone();
                pointees.into_iter().for_each(|pointee| self.memory.expose(pointee, 0));
            }
            is_punned |= self.memory[target.object].is_punned;
        }
        is_punned
    }

    fn is_array_member(&self, path: PathId) -> bool {
        self.memory
            .last_field(path)
            .is_some_and(|field| matches!(self.program[field].ty, Type::Array { length: Some(_), .. }))
    }

    pub(super) fn member(&mut self, base: &Pointer, field: FieldId, record_type: &'p Type) -> Pointer {
        // Casts could make a chain of members grow in every pass of a loop.
        const MAX_MEMBERS: usize = 12;
        if let Type::Record(record) = record_type {
            self.use_as(base, Some(Layout::Record(*record)));
        }
        let mut member = base.clone();
        for target in &mut member.targets {
            if self.memory.fields(target.path).len() >= MAX_MEMBERS {
                member.may_be_unknown = true;
                self.memory.expose(target.object, 0);
                continue;
            }
            target.path = self.memory.extended(target.path, field);
            target.position = match &target.position {
                Position::Bytes(start) => {
                    Position::Within(Rc::new([Range { start: start.clone(), length: self.size_of(record_type) }]))
                }
                Position::Exactly { ranges, .. } | Position::Within(ranges) => Position::Within(ranges.clone()),
                Position::Whole | Position::Anywhere => Position::Anywhere,
            };
            if base.shape.is_some() {
                target.element = Element::Any;
            }
        }
        member.targets.sort_by_key(|target| (target.object, target.path));
        member
    }

    fn subscripted(&mut self, view: &Pointer, subscripts: &'p [Subscript]) -> Pointer {
        let shape = view.shape.clone().filter(|shape| shape.len() == subscripts.len());
        let selections: Vec<Selection> = (subscripts.iter().enumerate())
            .map(|(index, subscript)| self.select(subscript, shape.as_ref().map(|shape| &shape[index])))
            .collect();
        let extents = selections.iter().filter_map(|selection| selection.extent.clone());
        let kept: Rc<[Dimension]> = extents.map(|extent| Dimension { lower: Polynomial::ONE, extent }).collect();
        let mut result = Pointer { shape: (!kept.is_empty()).then_some(kept), ..view.clone() };
        for target in &mut result.targets {
            for selection in &selections {
                target.element = match &selection.range {
                    Some(range) => target.element.moved_by(&range.start, 1),
                    None => Element::Any,
                };
            }
            target.position = match (&target.position, &shape) {
                (Position::Whole, Some(shape)) => {
                    let whole = shape.iter().map(|dimension| Range::from_zero(dimension.extent.clone())).collect();
                    let axes: Vec<usize> = (0..shape.len()).collect();
                    self.narrowed(whole, &axes, &selections)
                }
                (Position::Exactly { ranges, axes: Some(axes) }, Some(_)) if axes.len() == selections.len() => {
                    self.narrowed(ranges.to_vec(), axes, &selections)
                }
                (Position::Exactly { ranges, .. } | Position::Within(ranges), _) => Position::Within(ranges.clone()),
                _ => Position::Anywhere,
            };
        }
        result
    }

    fn select(&mut self, subscript: &'p Subscript, dimension: Option<&Dimension>) -> Selection {
        let Dimension { lower: first, extent } = match dimension {
            Some(dimension) => dimension.clone(),
            None => Dimension { lower: self.symbols.fresh(), extent: self.symbols.fresh() },
        };
        match subscript {
            Subscript::Index(index) => {
                let index = self.integer(index);
                let start = self.symbols.apply(Operator::Subtract, &index, &first);
                Selection { range: Some(Range { start, length: Polynomial::ONE }), extent: None }
            }
            Subscript::Vector(indices) => {
                self.evaluate(indices);
                Selection { range: None, extent: Some(self.symbols.fresh()) }
            }
            Subscript::Range { lower, upper, stride } => {
                let lower = lower.as_ref().map_or(first.clone(), |lower| self.integer(lower));
                let start = self.symbols.apply(Operator::Subtract, &lower, &first);
                let length = match upper {
                    Some(upper) => {
                        let upper = self.integer(upper);
                        self.symbols.count(&lower, &upper)
                    }
                    None => self.symbols.apply(Operator::Subtract, &extent, &start),
                };
                if stride.as_ref().is_some_and(|stride| self.integer(stride) != Polynomial::ONE) {
                    return Selection { range: None, extent: Some(self.symbols.fresh()) };
                }
                Selection { range: Some(Range { start, length: length.clone() }), extent: Some(length) }
            }
        }
    }

    fn narrowed(&mut self, mut ranges: Vec<Range>, axes: &[usize], selections: &[Selection]) -> Position {
        let mut kept_axes = Vec::new();
        for (&axis, selection) in axes.iter().zip(selections) {
            if let Some(range) = &selection.range {
                let start = self.symbols.apply(Operator::Add, &ranges[axis].start, &range.start);
                ranges[axis] = Range { start, length: range.length.clone() };
            }
            if selection.extent.is_some() {
                kept_axes.push(axis);
            }
        }
        if selections.iter().any(|selection| selection.range.is_none()) {
            return Position::Within(ranges.into());
        }
        Position::Exactly { ranges: ranges.into(), axes: Some(kept_axes.into()) }
    }

    pub fn size_of(&mut self, ty: &'p Type) -> Polynomial {
        const POINTER_BYTES: i64 = 8;
        let name: Rc<str> = match ty {
            Type::Integer { bytes } | Type::Number { bytes: Some(bytes) } => {
                return Polynomial::constant((*bytes).into());
            }
            Type::Pointer(_) => return Polynomial::constant(POINTER_BYTES),
            Type::Reference(referred) => return self.size_of(referred),
            Type::Array { element, length: Some(length) } => {
                let (length, element) = (self.integer(length), self.size_of(element));
                return self.symbols.apply(Operator::Multiply, &length, &element);
            }
            Type::Array { length: None, .. } | Type::Shaped { .. } => return self.symbols.fresh(),
            Type::Number { bytes: None } => "real".into(),
            Type::Vector(_) => "std::vector".into(),
            Type::Record(record) => self.program[*record].name.as_str().into(),
            Type::Unknown(name) => name.clone(),
        };
        self.symbols.with_meaning(Meaning::SizeOf(name))
    }
}
