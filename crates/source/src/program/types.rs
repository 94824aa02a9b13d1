//! Types, as far as they decide sizes and what a name stands for.

use std::rc::Rc;

use super::{Expr, FieldId, RecordId};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// An integer, a boolean or an enumeration. Its value is followed.
    Integer {
        bytes: u32,
    },
    /// A real or complex number, or a Fortran string. It holds no address. The size is `None` where a build decides it.
    Number {
        bytes: Option<u32>,
    },
    /// A C pointer, a function pointer, or a Fortran pointer or allocatable that is a scalar.
    Pointer(Rc<Type>),
    /// A C++ reference, a Fortran dummy that is a scalar, an allocatable or a pointer, or an `associate` name of a scalar.
    /// Naming it means what it is bound to. Only a call and [`Expr::Bind`] bind it.
    Reference(Rc<Type>),
    /// A C array. A parameter declared as one is a pointer.
    Array {
        element: Rc<Type>,
        length: Option<Rc<Expr>>,
    },
    /// A `std::vector`. It owns its elements, and a copy of it copies them.
    Vector(Rc<Type>),
    /// A Fortran array, with one entry of `bounds` for each dimension.
    Shaped {
        element: Rc<Type>,
        bounds: Rc<[Bounds]>,
        storage: Storage,
    },
    Record(RecordId),
    /// A type that is not among the files, by name. It may hold addresses. Its size is a symbol.
    Unknown(Rc<str>),
}

/// A missing lower bound is 1. A missing upper bound is `:` or `*`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bounds {
    pub lower: Option<Expr>,
    pub upper: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The variable or the component holds the elements itself.
    Own,
    Allocatable,
    Pointer,
    /// A dummy with explicit or assumed size: it takes the actual argument's elements in order.
    ExplicitDummy,
    /// A dummy of assumed shape, or an `associate` name. A missing lower bound is 1 here too, so a front end gives an
    /// `associate` name for a whole array the [`Expr::LowerBound`]s of that array.
    AssumedShape,
}

#[derive(Debug, Default)]
pub struct Record {
    pub name: String,
    /// With those of its base classes, which keep their ids.
    pub fields: Vec<FieldId>,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    /// The record that declares it.
    pub record: RecordId,
    /// Whether any routine that can name the record can name this field.
    pub is_public: bool,
}
