//! Lowers assignments, pointer assignments and structure constructors.

use std::rc::Rc;

use super::{
    Actual, Lowerer,
    value::{Located, Resolved, Value, after, any_scalar, assign, binary, bind, either, in_sequence, touch},
};
use crate::{
    fortran::{
        names::{Base, Holder, Object, TypeId},
        syntax::tree::{Argument, Designator, Expression, Part},
    },
    program::{Access, Bounds, Expr, Hazard, Operator, Place, StatementKind, Storage, Type},
};

impl Lowerer<'_> {
    /// Whether a value of the type may lead to memory outside itself.
    pub(super) fn holds_addresses(&self, base: &Base) -> bool {
        matches!(base, Base::Unknown(_)) || self.names.dynamic_types(base).iter().any(|derived| derived.holds_addresses)
    }

    /// With `is_masked`, some elements may keep their values.
    pub(super) fn assignment(&mut self, target: &Designator, value: &Expression, is_masked: bool) -> Expr {
        let Some(target) = self.target(target) else { return self.unreadable("the target of this assignment") };
        let value = self.resolve(value);
        if !self.names.defined_operators.is_empty()
            && let Some(call) = self.call_operator("assignment(=)", &[&Resolved::Located(target.clone()), &value])
        {
            return call.load(self.names).expr;
        }
        let is_record = |base: &Base| matches!(base, Base::Derived { .. });
        let is_of_missing_type = matches!(target.object.base, Base::Unknown(_)) && target.object.rank.is_some();
        if is_record(&target.object.base) != is_record(value.base())
            || is_of_missing_type && value.rank() != target.object.rank
        {
            let actuals = [Resolved::Located(target), value].map(|resolved| Actual { keyword: None, resolved });
            return self.call_missing("assignment(=)", actuals.into());
        }
        let value = value.load(self.names);
        // It may be a pointer to anything that the missing code can reach.
        if target.object.rank.is_none() && target.is_partial {
            return after(vec![value.expr], self.call_missing_for(target));
        }
        if is_masked { target.update(self.names, vec![value.expr]) } else { self.store(target, value) }
    }

    /// An intrinsic assignment.
    pub fn store(&mut self, target: Located, value: Value) -> Expr {
        if !self.names.copies_plainly(&target.object.base) || !self.names.copies_plainly(&value.base) {
            return self.unreadable("an assignment that does more than copy a record's components");
        }
        if target.is_partial || target.object.rank.is_none() {
            return target.update(self.names, vec![value.expr]);
        }
        let is_converted = target.object.base.is_followed() != value.base.is_followed() && value.is_scalar();
        let is_plain = matches!(value.expr, Expr::Scalar(_) | Expr::Integer(_));
        let expr = if is_converted && !is_plain { Expr::Scalar(vec![value.expr]) } else { value.expr };
        if target.object.holder != Holder::Allocatable || target.object.is_array() {
            return target.data(self.names).using(|place| assign(place, expr));
        }
        // The assignment allocates a scalar that is not allocated yet.
        let bytes = Box::new(Expr::SizeOf(self.names.scalar_type(&target.object.base)));
        let allocation = assign(target.place.clone(), Expr::Allocate { bytes });
        let allocation = either(allocation, any_scalar());
        after(vec![allocation], target.data(self.names).using(|place| assign(place, expr)))
    }

    pub(super) fn pointer_assignment(&mut self, pointer: &Designator, target: &Expression) -> Expr {
        let (pointer, bounds) = match pointer.parts.split_last() {
            Some((Part::Arguments(bounds), parts)) => {
                (Designator { name: pointer.name.clone(), parts: parts.to_vec() }, Some(bounds.as_slice()))
            }
            _ => (pointer.clone(), None),
        };
        let Some(pointer) = self.target(&pointer) else { return self.unreadable("this pointer") };
        let target = self.resolve(target);
        match (bounds, target) {
            (Some(bounds), Resolved::Located(target)) if pointer.object.is_array() && target.object.is_array() => {
                self.point_with_bounds(pointer, bounds, target)
            }
            (_, target) => self.point(pointer, target),
        }
    }

    pub fn point(&mut self, pointer: Located, target: Resolved) -> Expr {
        let address = match target {
            Resolved::Located(target) if matches!(target.object.base, Base::Procedure(_)) => {
                target.load(self.names).expr
            }
            Resolved::Located(target) if target.object.rank.is_none() => self.call_missing_for(target),
            // A pointer to the real parts of an array is taken for one to the array, which it does not overwrite.
            Resolved::Located(target) if target.is_partial => {
                Expr::Endanger(Box::new(target.address(self.names)), Hazard::Overlaid)
            }
            Resolved::Located(target) => target.address(self.names),
            Resolved::Value(value) => value.expr,
        };
        if pointer.object.holder != Holder::Pointer && !matches!(pointer.object.base, Base::Procedure(_)) {
            let lost = Expr::Endanger(Box::new(address), Hazard::AddressLost);
            return after(vec![lost], touch(pointer.using(Expr::Address), Access::ReadAndWrite));
        }
        let is_array = pointer.object.is_array();
        pointer.using(|place| if is_array { bind(place, address) } else { assign(place, address) })
    }

    /// `p(0:) => a` and `p(1:m, 1:n) => a`. The target is first seen through a view with those bounds.
    fn point_with_bounds(&mut self, pointer: Located, bounds: &[Argument], target: Located) -> Expr {
        let bounds: Rc<[Bounds]> = self.bounds(bounds);
        let is_reshaped = bounds.iter().any(|bounds| bounds.upper.is_some());
        let storage = if is_reshaped { Storage::ExplicitDummy } else { Storage::AssumedShape };
        let view = self.temporary(Type::Shaped {
            element: Rc::new(self.names.scalar_type(&pointer.object.base)),
            bounds,
            storage,
        });
        let initialise = Some(bind(Place::Variable(view), target.address(self.names)));
        let declaration = self.embedded(StatementKind::Declare { variable: view, initialise });
        after(vec![declaration], pointer.using(|place| bind(place, Expr::Address(Place::Variable(view)))))
    }

    pub(super) fn structure_constructor(&mut self, id: TypeId, actuals: Vec<Actual>) -> Resolved {
        let object = Object::scalar(Base::Derived { id, is_polymorphic: false });
        let variable = self.temporary(self.names.scalar_type(&object.base));
        let record = Located::new(Place::Variable(variable), object.clone());
        let initialise = self.default_values(&record, false);
        let mut steps = vec![self.embedded(StatementKind::Declare { variable, initialise })];
        for (position, Actual { keyword, resolved }) in actuals.into_iter().enumerate() {
            let by_position = self.names.types[id.0].components.get(position).map(|component| component.name.clone());
            let component = self.component(record.clone(), &keyword.or(by_position).unwrap_or_default());
            steps.push(match resolved {
                target if component.object.holder == Holder::Pointer => self.point(component, target),
                Resolved::Value(Value { expr: Expr::Null, .. }) => continue,
                value => self.store(component, value.load(self.names)),
            });
        }
        steps.push(Expr::Load(record.place));
        Resolved::Value(Value::scalar(in_sequence(steps), object.base))
    }
}

/// The last index of an array in one dimension, counted from 0.
pub fn upper_bound(array: &Place, dimension: usize) -> Expr {
    let past_end =
        binary(Operator::Add, Expr::LowerBound(array.clone(), dimension), Expr::Extent(array.clone(), Some(dimension)));
    binary(Operator::Subtract, past_end, Expr::Integer(1))
}
