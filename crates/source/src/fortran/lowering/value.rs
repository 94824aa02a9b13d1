//! Lowered expressions and places, with their Fortran types.

use crate::{
    fortran::names::{Base, Holder, Names, Object},
    program::{Access, Expr, Operator, Place, Subscript},
};

#[derive(Clone)]
pub struct Value {
    pub expr: Expr,
    pub base: Base,
    /// `None` where it is not known.
    pub rank: Option<usize>,
}

/// A variable, or a part of one.
#[derive(Clone)]
pub struct Located {
    /// For a pointer or an allocatable, that itself. [`Located::data`] is what it holds.
    pub place: Place,
    pub object: Object,
    /// To be evaluated before the place is used.
    pub before: Vec<Expr>,
    /// Whether it is only a part of `place`, as a substring is.
    pub is_partial: bool,
    /// Whether finding it may have an effect, so that it must be done only once.
    pub has_effects: bool,
    /// False for a section whose elements may not be neighbours, even if those of its array are.
    pub is_contiguous: bool,
}

#[derive(Clone)]
pub enum Resolved {
    Located(Located),
    Value(Value),
}

pub fn any_scalar() -> Expr {
    Expr::Scalar(Vec::new())
}

pub fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, Box::new(left), Box::new(right))
}

pub fn assign(place: Place, value: Expr) -> Expr {
    Expr::Assign(place, Box::new(value))
}

pub fn bind(place: Place, address: Expr) -> Expr {
    Expr::Bind(place, Box::new(address))
}

pub fn touch(address: Expr, access: Access) -> Expr {
    Expr::Touch { address: Box::new(address), bytes: None, access }
}

/// Either of two, and it is not known which.
pub fn either(first: Expr, second: Expr) -> Expr {
    Expr::Choose(Box::new(any_scalar()), Box::new(first), Box::new(second))
}

/// Has the value of the last, if there is one.
pub fn in_sequence(mut steps: Vec<Expr>) -> Expr {
    match steps.len() {
        0 => any_scalar(),
        1 => steps.remove(0),
        _ => Expr::Sequence(steps),
    }
}

pub fn after(mut steps: Vec<Expr>, last: Expr) -> Expr {
    steps.push(last);
    in_sequence(steps)
}

impl Value {
    pub fn scalar(expr: Expr, base: Base) -> Self {
        Self { expr, base, rank: Some(0) }
    }

    pub fn unknown(expr: Expr) -> Self {
        Self { expr, base: Base::unknown(), rank: None }
    }

    pub fn is_scalar(&self) -> bool {
        self.rank == Some(0)
    }

    pub fn is_followed(&self) -> bool {
        self.is_scalar() && self.base.is_followed()
    }

    /// The result of an operation that goes element by element, and whose values are not followed.
    pub fn elemental(operands: Vec<Value>, base: Base) -> Self {
        let highest = operands.iter().filter_map(|operand| operand.rank).max().unwrap_or(0);
        let rank = Some(highest).filter(|&rank| rank > 0 || operands.iter().all(Value::is_scalar));
        let operands = operands.into_iter().map(|operand| operand.expr).collect();
        Self { expr: if rank == Some(0) { Expr::Scalar(operands) } else { Expr::Elemental(operands) }, base, rank }
    }
}

impl Located {
    pub fn new(place: Place, object: Object) -> Self {
        Self { place, object, before: Vec::new(), is_partial: false, has_effects: false, is_contiguous: true }
    }

    /// Whether the small language holds it by a pointer.
    pub fn is_held_by_pointer(&self) -> bool {
        self.object.holder != Holder::Plain
            && !self.object.is_array()
            && !matches!(self.object.base, Base::Procedure(_))
    }

    /// The target of a scalar pointer or allocatable. Anything else is its own data.
    pub fn data(self, names: &Names) -> Self {
        if !self.is_held_by_pointer() {
            return self;
        }
        let (pointer, element) = (Box::new(Expr::Load(self.place)), names.scalar_type(&self.object.base));
        let place = Place::Element { pointer, index: Box::new(Expr::Integer(0)), element };
        Self { place, object: Object { holder: Holder::Plain, ..self.object }, ..self }
    }

    /// Does something with the place, after what must come before.
    pub fn using(self, action: impl FnOnce(Place) -> Expr) -> Expr {
        after(self.before, action(self.place))
    }

    pub fn address(self, names: &Names) -> Expr {
        self.data(names).using(Expr::Address)
    }

    pub fn load(self, names: &Names) -> Value {
        let (base, rank, is_partial) = (self.object.base.clone(), self.object.rank, self.is_partial);
        let loaded = self.data(names).using(Expr::Load);
        let value = Value { expr: loaded, base: base.clone(), rank };
        if is_partial { Value::elemental(vec![value], base) } else { value }
    }

    /// Gives some or all of it values that are not followed, and are computed from `operands`.
    pub fn update(self, names: &Names, mut operands: Vec<Expr>) -> Expr {
        let data = self.data(names);
        if data.has_effects || matches!(data.object.base, Base::Unknown(_) | Base::Derived { .. }) {
            return after(operands, touch(data.using(Expr::Address), Access::ReadAndWrite));
        }
        operands.push(Expr::Load(data.place.clone()));
        let value = if data.object.rank == Some(0) { Expr::Scalar(operands) } else { Expr::Elemental(operands) };
        data.using(|place| assign(place, value))
    }

    pub fn has_vector_subscript(&self) -> bool {
        let mut place = &self.place;
        loop {
            place = match place {
                Place::Subscripted(_, subscripts)
                    if subscripts.iter().any(|found| matches!(found, Subscript::Vector(_))) =>
                {
                    return true;
                }
                Place::Subscripted(inner, _) | Place::Field(inner, _) => inner,
                _ => return false,
            };
        }
    }
}

impl Resolved {
    pub fn base(&self) -> &Base {
        match self {
            Self::Located(located) => &located.object.base,
            Self::Value(value) => &value.base,
        }
    }

    pub fn rank(&self) -> Option<usize> {
        match self {
            Self::Located(located) => located.object.rank,
            Self::Value(value) => value.rank,
        }
    }

    pub fn load(self, names: &Names) -> Value {
        match self {
            Self::Located(located) => located.load(names),
            Self::Value(value) => value,
        }
    }
}
