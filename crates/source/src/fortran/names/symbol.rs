//! The things that a name can mean.

use std::rc::Rc;

use super::{Names, NamespaceId};
use crate::program::{Bounds, FunctionId, Storage, Type, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProcedureId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub usize);

#[derive(Clone, Debug, PartialEq)]
pub enum Symbol {
    Variable(Variable),
    Procedure(ProcedureId),
    /// The names of its specific procedures, and where to look them up.
    Generic(NamespaceId, Rc<[String]>),
    Type(TypeId),
    /// Declared `external`, with its name and the type of its result.
    External(String, Base),
    Intrinsic(String),
    /// The names of its variables, and where to look them up.
    Namelist(NamespaceId, Rc<[String]>),
    /// From a module that is not among the files, under this name.
    Foreign(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub id: VariableId,
    pub object: Object,
    /// Of an integer or logical `parameter`, where all builds agree.
    pub constant: Option<i64>,
}

/// What a variable or a component is declared to be.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub base: Base,
    /// `None` where it is not known.
    pub rank: Option<usize>,
    pub holder: Holder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Plain,
    Allocatable,
    Pointer,
}

/// The type of an element. A kind is a number of bytes, and `None` where the build decides it.
#[derive(Clone, Debug, PartialEq)]
pub enum Base {
    Integer(Option<u32>),
    Logical(Option<u32>),
    Real(Option<u32>),
    Complex(Option<u32>),
    /// With its length.
    Character(Option<u32>),
    Derived {
        id: TypeId,
        is_polymorphic: bool,
    },
    /// A dummy procedure, or a procedure pointer.
    Procedure(Signature),
    Unknown(Rc<str>),
}

/// Where the interface of a dummy procedure or a procedure pointer is found.
#[derive(Clone, Debug, PartialEq)]
pub enum Signature {
    Implicit,
    Named(NamespaceId, Rc<str>),
    Body(ProcedureId),
}

#[derive(Clone, Debug, Default)]
pub struct Procedure {
    pub name: String,
    /// `None` for the body of an interface.
    pub function: Option<FunctionId>,
    pub dummies: Vec<Dummy>,
    pub result: Option<Object>,
    pub is_elemental: bool,
}

#[derive(Clone, Debug)]
pub struct Dummy {
    pub name: String,
    pub object: Object,
    pub is_value: bool,
    pub is_optional: bool,
    pub is_intent_in: bool,
    /// Whether the compiler passes a copy of an array whose elements are not neighbours.
    pub needs_contiguous: bool,
}

impl Object {
    pub fn scalar(base: Base) -> Self {
        Self { base, rank: Some(0), holder: Holder::Plain }
    }

    pub fn unknown(name: &str) -> Self {
        Self { base: Base::Unknown(name.into()), rank: None, holder: Holder::Plain }
    }

    pub fn is_array(&self) -> bool {
        self.rank.is_some_and(|rank| rank > 0)
    }

    /// A function hands such a result back through one more parameter.
    pub fn is_array_pointer(&self) -> bool {
        self.is_array() && self.holder == Holder::Pointer
    }
}

impl Base {
    pub const INTEGER: Self = Self::Integer(Some(4));
    pub const LOGICAL: Self = Self::Logical(Some(4));

    pub fn unknown() -> Self {
        Self::Unknown("unknown".into())
    }

    /// Whether the small language follows its values.
    pub fn is_followed(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Logical(_))
    }

    pub fn kind(&self) -> Option<u32> {
        match self {
            Self::Integer(kind) | Self::Logical(kind) | Self::Real(kind) | Self::Complex(kind) => *kind,
            _ => None,
        }
    }
}

impl Names {
    pub fn scalar_type(&self, base: &Base) -> Type {
        // The kind 10 takes 16 bytes.
        let stored = |kind: &Option<u32>| kind.map(u32::next_power_of_two);
        match base {
            Base::Integer(kind) | Base::Logical(kind) => Type::Integer { bytes: kind.unwrap_or(4) },
            Base::Real(kind) => Type::Number { bytes: stored(kind) },
            Base::Complex(kind) => Type::Number { bytes: stored(kind).map(|bytes| 2 * bytes) },
            Base::Character(length) => Type::Number { bytes: *length },
            Base::Derived { id, .. } => Type::Record(self.types[id.0].record),
            Base::Procedure(_) => Type::Pointer(Rc::new(Type::Unknown("procedure".into()))),
            Base::Unknown(name) => Type::Unknown(name.clone()),
        }
    }

    /// Its bounds are left open. `plain_storage` is that of an array that is neither allocatable nor a pointer.
    pub fn object_type(&self, object: &Object, plain_storage: Storage) -> Type {
        let scalar = self.scalar_type(&object.base);
        let Some(rank @ 1..) = object.rank else {
            let is_pointer = object.holder != Holder::Plain && !matches!(object.base, Base::Procedure(_));
            return if is_pointer { Type::Pointer(Rc::new(scalar)) } else { scalar };
        };
        let element = match object.base {
            Base::Integer(None) | Base::Logical(None) => Type::Number { bytes: None },
            _ => scalar,
        };
        let storage = match object.holder {
            Holder::Plain => plain_storage,
            Holder::Allocatable => Storage::Allocatable,
            Holder::Pointer => Storage::Pointer,
        };
        Type::Shaped { element: Rc::new(element), bounds: vec![Bounds::default(); rank].into(), storage }
    }
}
