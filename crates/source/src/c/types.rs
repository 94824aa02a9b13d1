//! The types of C and C++, with what overloads and conversions need beyond [`Type`].

use std::rc::Rc;

use crate::program::{Expr, RecordId, Type};

#[derive(Clone, Debug, PartialEq)]
pub struct Ty {
    pub kind: Kind,
    pub is_const: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Void,
    Bool,
    Integer {
        bytes: u32,
        is_signed: bool,
    },
    /// Also a complex number.
    Real {
        bytes: Option<u32>,
    },
    /// Also an iterator of a vector.
    Pointer(Rc<Ty>),
    Reference {
        target: Rc<Ty>,
        is_rvalue: bool,
    },
    /// A `std::array` is a value: it is copied, and does not decay.
    Array {
        element: Rc<Ty>,
        length: Option<Rc<Expr>>,
        is_value: bool,
    },
    Function(Rc<Signature>),
    Record(RecordId),
    Vector(Rc<Ty>),
    /// `unique_ptr` or `shared_ptr`. It is lowered to a pointer.
    Owner {
        target: Rc<Ty>,
        is_shared: bool,
    },
    /// `std::span`: a record of a pointer and a size.
    Span(Rc<Ty>, RecordId),
    /// `std::function`: a record of a function pointer and the first argument for it.
    Callable(Rc<Signature>, RecordId),
    /// A library's object that holds none of the program's addresses.
    Plain(Plain),
    /// Those of the standard library start with `std::`.
    Unknown(Rc<str>),
    /// Stands for a template's parameter, or for `auto`, while it is deduced.
    Parameter(usize),
    /// A class template with such parameters among its arguments.
    Dependent(usize, Rc<[TemplateArgument]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plain {
    Text,
    Stream,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub result: Ty,
    pub parameters: Vec<Ty>,
    /// Also a C function that is declared without its parameters.
    pub is_variadic: bool,
    pub is_const: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TemplateArgument {
    Type(Ty),
    Value(Expr),
}

/// The number of the [`Kind::Parameter`] that stands for `auto`.
pub const AUTO: usize = usize::MAX;

impl From<Kind> for Ty {
    fn from(kind: Kind) -> Self {
        Self { kind, is_const: false, is_volatile: false }
    }
}

impl Ty {
    pub fn integer(bytes: u32, is_signed: bool) -> Self {
        Kind::Integer { bytes, is_signed }.into()
    }

    pub fn int() -> Self {
        Self::integer(4, true)
    }

    pub fn size() -> Self {
        Self::integer(8, false)
    }

    pub fn real(bytes: u32) -> Self {
        Kind::Real { bytes: Some(bytes) }.into()
    }

    pub fn plain() -> Self {
        Kind::Plain(Plain::Other).into()
    }

    pub fn unknown(name: &str) -> Self {
        Kind::Unknown(name.into()).into()
    }

    pub fn pointer(&self) -> Self {
        Kind::Pointer(Rc::new(self.clone())).into()
    }

    pub fn reference(&self) -> Self {
        Kind::Reference { target: Rc::new(self.referred().clone()), is_rvalue: false }.into()
    }

    pub fn with_const(&self, is_const: bool) -> Self {
        Self { is_const: self.is_const || is_const, ..self.clone() }
    }

    pub fn unqualified(&self) -> Self {
        self.kind.clone().into()
    }

    /// The type without its reference, if it is one.
    pub fn referred(&self) -> &Ty {
        match &self.kind {
            Kind::Reference { target, .. } => target,
            _ => self,
        }
    }

    /// The type of a value of this type that is passed on.
    pub fn decayed(&self) -> Self {
        match &self.kind {
            Kind::Array { element, is_value: false, .. } => element.with_const(self.is_const).pointer(),
            Kind::Function(_) => self.pointer(),
            _ => self.unqualified(),
        }
    }

    pub fn pointee(&self) -> Option<&Ty> {
        match &self.kind {
            Kind::Pointer(target) | Kind::Owner { target, .. } => Some(target),
            _ => None,
        }
    }

    /// The type that this one is made from, such as the type of its elements.
    pub fn inner(&self) -> Option<&Ty> {
        match &self.kind {
            Kind::Pointer(inner) | Kind::Vector(inner) | Kind::Span(inner, _) => Some(inner),
            Kind::Reference { target, .. } | Kind::Owner { target, .. } => Some(target),
            Kind::Array { element, .. } => Some(element),
            _ => None,
        }
    }

    pub fn with_inner(&self, inner: Ty) -> Self {
        let mut ty = self.clone();
        match &mut ty.kind {
            Kind::Pointer(old) | Kind::Vector(old) | Kind::Span(old, _) => *old = Rc::new(inner),
            Kind::Reference { target: old, .. }
            | Kind::Owner { target: old, .. }
            | Kind::Array { element: old, .. } => {
                *old = Rc::new(inner);
            }
            _ => {}
        }
        ty
    }

    /// This type, the type that it is made from, and so on.
    pub fn layers(&self) -> impl Iterator<Item = &Ty> {
        std::iter::successors(Some(self), |ty| ty.inner())
    }

    pub fn has_auto(&self) -> bool {
        self.layers().any(|ty| ty.kind == Kind::Parameter(AUTO))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.kind, Kind::Bool | Kind::Integer { .. })
    }

    pub fn is_number(&self) -> bool {
        self.is_integer() || matches!(self.kind, Kind::Real { .. })
    }

    pub fn is_reference(&self) -> bool {
        matches!(self.kind, Kind::Reference { .. })
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown(_))
    }

    pub fn is_character(&self) -> bool {
        matches!(self.kind, Kind::Integer { bytes: 1, .. })
    }

    /// Whether a value of it is one expression, with no constructor and no parts.
    pub fn is_scalar(&self) -> bool {
        self.is_number() || matches!(self.kind, Kind::Pointer(_) | Kind::Plain(_) | Kind::Unknown(_) | Kind::Void)
    }

    /// What the small language knows of it.
    pub fn lowered(&self) -> Type {
        let lower = |ty: &Ty| Rc::new(ty.lowered());
        match &self.kind {
            Kind::Void | Kind::Bool => Type::Integer { bytes: 1 },
            Kind::Integer { bytes, .. } => Type::Integer { bytes: *bytes },
            Kind::Real { bytes } => Type::Number { bytes: *bytes },
            Kind::Plain(_) | Kind::Function(_) => Type::Number { bytes: None },
            Kind::Pointer(target) | Kind::Owner { target, .. } => Type::Pointer(lower(target)),
            Kind::Reference { target, .. } => Type::Reference(lower(target)),
            Kind::Array { element, length, .. } => Type::Array { element: lower(element), length: length.clone() },
            Kind::Record(record) | Kind::Span(_, record) | Kind::Callable(_, record) => Type::Record(*record),
            Kind::Vector(element) => Type::Vector(lower(element)),
            Kind::Unknown(name) => Type::Unknown(name.clone()),
            Kind::Parameter(_) | Kind::Dependent(..) => Type::Unknown("auto".into()),
        }
    }

    /// The type that the library means.
    pub fn raised(ty: &Type) -> Self {
        match ty {
            Type::Integer { bytes } => Self::integer(*bytes, true),
            Type::Number { bytes: None } => Self::plain(),
            Type::Number { bytes } => Kind::Real { bytes: *bytes }.into(),
            Type::Pointer(target) => Self::raised(target).pointer(),
            Type::Unknown(name) => Self::unknown(name),
            _ => Self::unknown("std::object"),
        }
    }

    /// The type of a name that two builds declare in these ways.
    pub fn in_either_build(&self, other: &Ty) -> Ty {
        match (&self.kind, &other.kind, self.inner().zip(other.inner())) {
            (one, two, _) if one == two => self.clone(),
            (Kind::Integer { bytes: one, .. }, Kind::Integer { bytes: two, .. }, _) if *one.min(two) >= 4 => {
                if one > two { self.clone() } else { other.clone() }
            }
            (one, two, Some((first, second))) if std::mem::discriminant(one) == std::mem::discriminant(two) => {
                self.with_inner(first.in_either_build(second))
            }
            _ if self.is_number() && other.is_number() => Kind::Real { bytes: None }.into(),
            _ => Ty::unknown("a type that depends on the build"),
        }
    }
}

/// The type in which C computes with two numbers.
pub fn common_type(left: &Ty, right: &Ty) -> Ty {
    let rank = |ty: &Ty| match ty.kind {
        Kind::Integer { bytes, is_signed } if bytes >= 4 => (1, bytes, !is_signed),
        Kind::Real { bytes } => (2, bytes.unwrap_or(u32::MAX), false),
        Kind::Plain(_) | Kind::Unknown(_) => (3, 0, false),
        _ => (0, 0, false),
    };
    let larger = if rank(left) >= rank(right) { left } else { right };
    if rank(larger).0 == 0 { Ty::int() } else { larger.unqualified() }
}
