//! `std::vector`. Whatever may change its size or its capacity reallocates it.

use super::{
    Form, Lowered, Lowerer, Value,
    build::{self, binary, plus, unknown},
    fail,
    objects::Transfer,
    types::Ty,
};
use crate::program::{Access, Expr, Operator, Place, StatementKind};

fn size(vector: &Place) -> Expr {
    Expr::Extent(vector.clone(), None)
}

fn data(vector: &Place) -> Expr {
    Expr::Data(vector.clone())
}

impl Lowerer<'_> {
    pub(super) fn allocate_vector(vector: &Place, count: Expr) -> Expr {
        let last = match count {
            Expr::Binary(Operator::Add, rest, one) if *one == Expr::Integer(1) => *rest,
            count => plus(count, -1),
        };
        Expr::AllocateArray(vector.clone(), vec![(Expr::Integer(0), last)])
    }

    /// `vector(count)`, `vector(count, value)` and `vector(first, last)`.
    pub(super) fn construct_vector(
        &mut self,
        vector: &Place,
        ty: &Ty,
        element: &Ty,
        values: Vec<Value>,
    ) -> Lowered<Expr> {
        let (mut values, mut steps) = (values.into_iter(), Vec::new());
        let (Some(first), second, None) = (values.next(), values.next(), values.next()) else {
            return fail("this vector");
        };
        if matches!(first.form, Form::List(_)) && second.is_none() {
            return self.initialise(vector, ty, first);
        }
        if first.ty.is_unknown() && second.as_ref().is_none_or(|second| second.ty.is_unknown()) {
            // It is a count, another vector or a pair of iterators.
            let made = self.opaque_call("std::vector", None, [first].into_iter().chain(second).collect())?;
            if self.traits(element).holds_addresses {
                return fail("this vector");
            }
            steps.extend([self.discarded(made)?, Self::allocate_vector(vector, unknown())]);
            return Ok(build::after(steps, self.default_elements(data(vector), size(vector), element, true)?));
        }
        if let (Some(source), Some(last)) = (first.ty.decayed().pointee().cloned(), &second) {
            let (first, last) = (self.read(first)?, self.read(last.clone())?);
            let count = distance(&first, &last);
            let first = self.pinned(first, &source.pointer(), &mut steps);
            steps.extend([last, Self::allocate_vector(vector, count)]);
            let copy = match self.is_same_type(&source, element) {
                true => self.transfer_elements(
                    data(vector),
                    first,
                    size(vector),
                    element,
                    Transfer::Construct { is_move: false },
                )?,
                false => self.for_each_index(size(vector), |this, index| {
                    let value = Value::place(build::element(first, index.clone(), &source), source);
                    this.initialise(&build::element(data(vector), index, element), element, value)
                })?,
            };
            return Ok(build::after(steps, copy));
        }
        let count = self.as_integer(first)?;
        let filler = second.map(|value| self.filler(value, element, &mut steps)).transpose()?;
        steps.push(Self::allocate_vector(vector, count));
        Ok(build::after(steps, self.fill_with(data(vector), size(vector), element, filler)?))
    }

    /// Evaluates once a value that is copied into many elements.
    pub(super) fn filler(&mut self, value: Value, element: &Ty, steps: &mut Vec<Expr>) -> Lowered<Value> {
        let value = self.cast(value, element.unqualified())?;
        if element.is_number() {
            steps.push(self.read(value)?);
            return Ok(Value::computed(unknown(), element.clone()));
        }
        let object = self.settled(value, steps)?;
        Ok(Value::place(self.place_of(object)?, element.with_const(true)))
    }

    pub(super) fn fill_with(&mut self, first: Expr, count: Expr, element: &Ty, filler: Option<Value>) -> Lowered<Expr> {
        match filler.filter(|_| !element.is_number()) {
            None => self.default_elements(first, count, element, true),
            Some(filler) => self.for_each_index(count, |this, index| {
                this.initialise(&build::element(first, index, element), element, filler)
            }),
        }
    }

    /// Gives a vector `count` elements, and returns how many of the old ones it keeps.
    fn reallocated(
        &mut self,
        vector: &Place,
        ty: &Ty,
        element: &Ty,
        count: Expr,
        steps: &mut Vec<Expr>,
    ) -> Lowered<Expr> {
        let count = self.pinned(count, &Ty::size(), steps);
        let kept = self.pinned(binary(Operator::Minimum, size(vector), count.clone()), &Ty::size(), steps);
        if !self.traits(element).holds_addresses {
            let all_kept = |access| build::touch(data(vector), Some(build::bytes_of(kept.clone(), element)), access);
            steps.extend([all_kept(Access::Read), Self::allocate_vector(vector, count), all_kept(Access::Overwrite)]);
            return Ok(kept);
        }
        let variable = self.temporary(ty.unqualified());
        let spare = Place::Variable(variable);
        let initialise = Some(Self::allocate_vector(&spare, kept.clone()));
        steps.push(self.run(StatementKind::Declare { variable, initialise }));
        steps.push(self.transfer_elements(data(&spare), data(vector), kept.clone(), element, Transfer::Relocate)?);
        steps.push(Self::allocate_vector(vector, count));
        steps.push(self.transfer_elements(data(vector), data(&spare), kept.clone(), element, Transfer::Relocate)?);
        Ok(kept)
    }

    /// The methods that change a vector. `None` for any other.
    pub(super) fn change_vector(
        &mut self,
        vector: &Place,
        ty: &Ty,
        element: &Ty,
        name: &str,
        mut values: Vec<Value>,
    ) -> Lowered<Option<Value>> {
        let mut steps = Vec::new();
        let at = |index| build::element(data(vector), index, element);
        if matches!(name, "clear" | "assign" | "resize" | "pop_back" | "erase") {
            steps.extend(self.destroy_owned(vector, ty)?);
        }
        match (name, values.len()) {
            ("clear", 0) => steps.push(Self::allocate_vector(vector, Expr::Integer(0))),
            ("assign", 1 | 2) => {
                let made = self.fresh(ty.clone(), |this, place| this.construct_vector(place, ty, element, values))?;
                let made = self.settled(made, &mut steps).and_then(|made| self.place_of(made))?;
                steps.push(self.transfer(vector, &made, ty, Transfer::Construct { is_move: false })?);
            }
            ("resize", 1 | 2) => {
                let count = self.as_integer(values.remove(0))?;
                let filler = values.pop().map(|value| self.filler(value, element, &mut steps)).transpose()?;
                let kept = self.reallocated(vector, ty, element, count, &mut steps)?;
                let added = binary(Operator::Subtract, size(vector), kept.clone());
                steps.push(self.fill_with(Expr::Address(at(kept)), added, element, filler)?);
            }
            ("reserve" | "shrink_to_fit" | "pop_back", 0 | 1) => {
                steps.extend(values.pop().map(|value| self.discarded(value)).transpose()?);
                self.reallocated(vector, ty, element, plus(size(vector), -i64::from(name == "pop_back")), &mut steps)?;
            }
            ("push_back", 1) | ("emplace_back", _) => {
                // The value may be an element, so it is copied first.
                let variable = self.temporary(element.unqualified());
                let added = Place::Variable(variable);
                let initialise = Some(match name {
                    "push_back" => self.initialise(&added, element, values.remove(0))?,
                    _ => self.construct(&added, element, values)?,
                });
                steps.push(self.run(StatementKind::Declare { variable, initialise }));
                self.reallocated(vector, ty, element, plus(size(vector), 1), &mut steps)?;
                let last = at(plus(size(vector), -1));
                steps.push(self.relocate(&last, &added, element)?);
                return self.preceded(steps, Value::place(last, element.clone())).map(Some);
            }
            ("insert" | "erase" | "emplace", 1..) if !self.traits(element).holds_addresses => {
                for value in values {
                    let is_iterator = value.ty.decayed().pointee().is_some();
                    let value = if is_iterator { value } else { self.cast(value, element.unqualified())? };
                    let value = self.read(value)?;
                    steps.push(if is_iterator { build::touch(value, None, Access::Read) } else { value });
                }
                self.reallocated(vector, ty, element, unknown(), &mut steps)?;
                steps.push(build::touch(data(vector), None, Access::ReadAndWrite));
                return self
                    .preceded(steps, Value::computed(Expr::Address(at(unknown())), element.pointer()))
                    .map(Some);
            }
            _ => return Ok(None),
        }
        Ok(Some(Value::void(build::sequence(steps))))
    }
}

/// The number of elements from one pointer to another, if both are written as offsets from one.
pub fn distance(first: &Expr, last: &Expr) -> Expr {
    fn split(pointer: &Expr) -> (&Expr, Expr) {
        let Expr::Address(Place::Element { pointer, index, .. }) = pointer else { return (pointer, Expr::Integer(0)) };
        let (base, offset) = split(pointer);
        (base, binary(Operator::Add, offset, (**index).clone()))
    }
    let is_simple = |pointer: &Expr| {
        let mut types = Vec::new();
        let mut inner = pointer;
        while let Expr::Address(Place::Element { pointer, element, .. }) = inner {
            types.push(element);
            inner = pointer;
        }
        types.windows(2).all(|pair| pair[0] == pair[1]) && build::Part::Expr(pointer).is_pure()
    };
    let ((first_base, start), (last_base, end)) = (split(first), split(last));
    if first_base == last_base && is_simple(first) && is_simple(last) {
        binary(Operator::Subtract, end, start)
    } else {
        unknown()
    }
}
