//! How far an access moves in memory when a loop's counter moves by one.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::loops::{Survey, mentions};
use crate::program::{
    Expr, Operator, Place, Statement, Subscript, Type, VariableId,
    visit::{Part, visit_block},
};

/// One stride is given up after this many variables were replaced by their values.
const MAX_SUBSTITUTIONS: u32 = 64;

/// In elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stride {
    Constant(i64),
    /// A row, or any other size that the source does not give.
    Long,
    Irregular,
}

impl Stride {
    pub const NONE: Stride = Stride::Constant(0);

    fn plus(self, other: Stride) -> Stride {
        match (self, other) {
            (Stride::Irregular, _) | (_, Stride::Irregular) => Stride::Irregular,
            (Stride::Constant(one), Stride::Constant(other)) => Stride::Constant(one.saturating_add(other)),
            _ => Stride::Long,
        }
    }

    fn times(self, factor: Option<i64>) -> Stride {
        match (self, factor) {
            (Stride::NONE | Stride::Irregular, _) => self,
            (Stride::Constant(stride), Some(factor)) => Stride::Constant(stride.saturating_mul(factor)),
            _ => Stride::Long,
        }
    }

    fn made_irregular(self) -> Stride {
        if self == Stride::NONE { self } else { Stride::Irregular }
    }
}

/// Finds strides in one kernel.
pub(super) struct Strides<'p> {
    survey: &'p Survey<'p>,
    /// The value of each variable that the kernel assigns, or `None` if it assigns several.
    values: FxHashMap<VariableId, Option<&'p Expr>>,
    substitutions: Cell<u32>,
}

impl<'p> Strides<'p> {
    pub fn in_kernel(survey: &'p Survey<'p>, body: &'p [Statement]) -> Self {
        let mut values = FxHashMap::default();
        visit_block(body, &mut |part| {
            if let Part::Expr(Expr::Assign(Place::Variable(variable), value)) = part {
                let known = values.entry(*variable).or_insert(Some(&**value));
                *known = known.filter(|known| *known == &**value && !mentions(value, *variable));
            }
        });
        Strides { survey, values, substitutions: Cell::new(0) }
    }

    pub fn of(&self, place: &Place, counter: VariableId) -> Stride {
        self.substitutions.set(0);
        self.place(place, counter)
    }

    fn place(&self, place: &Place, counter: VariableId) -> Stride {
        match place {
            Place::Variable(_) => Stride::NONE,
            Place::Element { pointer, index, .. } => self.pointer(pointer, counter).plus(self.integer(index, counter)),
            Place::Field(record, _) => self.place(record, counter).times(None),
            Place::Slice { .. } => Stride::Irregular,
            Place::Subscripted(array, subscripts) => {
                let mut stride = self.place(array, counter);
                for (dimension, subscript) in subscripts.iter().enumerate() {
                    let own = match subscript {
                        Subscript::Index(index) => self.integer(index, counter),
                        _ => Stride::Irregular,
                    };
                    stride = stride.plus(if dimension == 0 { own } else { own.times(None) });
                }
                stride
            }
        }
    }

    fn pointer(&self, pointer: &Expr, counter: VariableId) -> Stride {
        match pointer {
            Expr::Address(row @ Place::Element { element: Type::Array { length, .. }, .. }) => {
                self.place(row, counter).times(length.as_ref().and_then(|length| self.survey.constant(length)))
            }
            Expr::Address(place) => self.place(place, counter),
            Expr::Load(Place::Variable(variable)) => self.variable(*variable, |value| self.pointer(value, counter)),
            Expr::Load(row) | Expr::Data(row) => self.place(row, counter).times(None),
            _ => Stride::Irregular,
        }
    }

    fn variable(&self, variable: VariableId, stride_of: impl Fn(&Expr) -> Stride) -> Stride {
        let Some(value) = self.values.get(&variable) else { return Stride::NONE };
        self.substitutions.set(self.substitutions.get() + 1);
        value.filter(|_| self.substitutions.get() <= MAX_SUBSTITUTIONS).map_or(Stride::Irregular, stride_of)
    }

    fn integer(&self, expr: &Expr, counter: VariableId) -> Stride {
        match expr {
            Expr::Integer(_) | Expr::SizeOf(_) | Expr::Extent(..) | Expr::LowerBound(..) => Stride::NONE,
            Expr::Load(Place::Variable(variable)) if *variable == counter => Stride::Constant(1),
            Expr::Load(Place::Variable(variable)) => self.variable(*variable, |value| self.integer(value, counter)),
            Expr::Load(place) => self.place(place, counter).made_irregular(),
            Expr::Binary(operator, left, right) => {
                let (first, second) = (self.integer(left, counter), self.integer(right, counter));
                match operator {
                    Operator::Add => first.plus(second),
                    Operator::Subtract => first.plus(second.times(Some(-1))),
                    Operator::Multiply if second == Stride::NONE => first.times(self.survey.constant(right)),
                    Operator::Multiply if first == Stride::NONE => second.times(self.survey.constant(left)),
                    _ => first.made_irregular().plus(second.made_irregular()),
                }
            }
            _ => Stride::Irregular,
        }
    }
}
