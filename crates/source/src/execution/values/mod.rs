//! What the execution knows of a value.

mod pointer;
mod polynomial;
mod section;
mod symbols;

use std::rc::Rc;

pub use pointer::{Dimension, Element, NUMBERED_POINTERS, Pointer, Position, Target};
pub use polynomial::Polynomial;
pub use section::{Range, Section};
pub use symbols::{Meaning, Symbol, Symbols, Time};

use crate::program::FieldId;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number that is not followed.
    Number,
    Integer(Polynomial),
    Pointer(Rc<Pointer>),
    /// A copy of the elements of a vector or of a Fortran array, with its extents where they are known.
    Array(Option<Rc<[Polynomial]>>),
    /// A copy of a record's members.
    Record(Rc<[(FieldId, Value)]>),
}

impl Value {
    pub fn constant(value: i64) -> Self {
        Self::Integer(Polynomial::constant(value))
    }

    pub fn pointer(pointer: Pointer) -> Self {
        Self::Pointer(Rc::new(pointer))
    }

    /// Any other value points to nothing: an address that is turned into a number is lost, and is marked so.
    pub fn into_pointer(self) -> Rc<Pointer> {
        match self {
            Self::Pointer(pointer) => pointer,
            _ => Rc::new(Pointer::null()),
        }
    }

    /// Calls `found` with every address in the value.
    pub fn for_each_pointer(&self, found: &mut dyn FnMut(&Pointer)) {
        match self {
            Self::Pointer(pointer) => found(pointer),
            Self::Record(members) => members.iter().for_each(|(_, value)| value.for_each_pointer(found)),
            Self::Number | Self::Integer(_) | Self::Array(_) => {}
        }
    }

    /// A value that stands for either of the two.
    pub fn join(&self, other: &Self, symbols: &mut Symbols) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Pointer(left), Self::Pointer(right)) => Self::pointer(left.join(right, symbols)),
            (Self::Record(left), Self::Record(right)) => Self::Record(join_records(left, right, symbols)),
            (Self::Record(members), _) | (_, Self::Record(members)) => {
                Self::Record(join_records(members, &[], symbols))
            }
            (Self::Pointer(pointer), _) | (_, Self::Pointer(pointer)) => {
                Self::pointer(pointer.join(&Pointer::null(), symbols))
            }
            (Self::Array(_), _) | (_, Self::Array(_)) => Self::Array(None),
            _ => Self::Integer(symbols.fresh()),
        }
    }
}

type Members = [(FieldId, Value)];

pub fn member_of(members: &Members, field: FieldId) -> Option<&Value> {
    members.iter().find(|(own, _)| *own == field).map(|(_, value)| value)
}

fn join_records(left: &Members, right: &Members, symbols: &mut Symbols) -> Rc<Members> {
    let only_right = right.iter().filter(|(field, _)| member_of(left, *field).is_none());
    let unknown = Value::pointer(Pointer::unknown());
    let pairs = left.iter().map(|(field, value)| (*field, value, member_of(right, *field)));
    pairs
        .chain(only_right.map(|(field, value)| (*field, value, None)))
        .map(|(field, value, other)| match (value, other) {
            (_, Some(other)) => (field, value.join(other, symbols)),
            (Value::Pointer(_), None) => (field, value.join(&unknown, symbols)),
            (_, None) => (field, value.join(&Value::Number, symbols)),
        })
        .collect()
}
