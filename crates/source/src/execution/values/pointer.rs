//! Addresses, and the views that Fortran has of arrays.

use std::rc::Rc;

use super::{Polynomial, Range, Symbol, Symbols};
use crate::execution::memory::{ObjectId, PathId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pointer {
    /// It points into one of these. They are sorted by object and path.
    pub targets: Vec<Target>,
    /// Also for a pointer without a value, and for an array that is not allocated.
    pub may_be_null: bool,
    /// It may have no value at all, so that testing it tells nothing.
    pub may_be_unset: bool,
    /// It may point into any object that code outside the files can reach.
    pub may_be_unknown: bool,
    /// Where there are several possibilities, pointers with the same choice take the same one.
    pub choice: Option<Symbol>,
    /// For a Fortran array or section, and for a vector.
    pub shape: Option<Rc<[Dimension]>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub lower: Polynomial,
    pub extent: Polynomial,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub object: ObjectId,
    /// The members that lead from an element of the object to what is pointed to.
    pub path: PathId,
    pub position: Position,
    pub element: Element,
}

/// Values are kept for the first element of an array, which is all that a variable has, and for the others together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Nth(u8),
    Later,
    Any,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Position {
    /// So many bytes from the start.
    Bytes(Polynomial),
    /// All of a Fortran array, in its own shape.
    Whole,
    /// Exactly these elements. Dimension `k` of the view is dimension `axes[k]` of the object, unless it is reshaped.
    Exactly {
        ranges: Rc<[Range]>,
        axes: Option<Rc<[usize]>>,
    },
    /// Some of these elements.
    Within(Rc<[Range]>),
    Anywhere,
}

/// So many elements of an array of pointers have values of their own. Judged: enough for the buffers of a time loop.
pub const NUMBERED_POINTERS: u8 = 4;

impl Element {
    /// `numbered` elements of the array have values of their own.
    pub fn moved_by(self, offset: &Polynomial, numbered: u8) -> Self {
        match (self, offset.as_constant()) {
            (_, Some(0)) => self,
            (Self::Nth(0), Some(index @ 1..)) if index < numbered.into() => Self::Nth(index as u8),
            (Self::Nth(0), Some(1..)) => Self::Later,
            _ => Self::Any,
        }
    }
}

impl Pointer {
    pub fn null() -> Self {
        Self { may_be_null: true, ..Self::default() }
    }

    pub fn unknown() -> Self {
        Self { may_be_unknown: true, ..Self::default() }
    }

    pub fn to_start_of(object: ObjectId) -> Self {
        let position = Position::Bytes(Polynomial::ZERO);
        Self {
            targets: vec![Target { object, path: PathId::EMPTY, position, element: Element::Nth(0) }],
            ..Self::default()
        }
    }

    pub fn to_array(object: ObjectId, shape: Rc<[Dimension]>) -> Self {
        let target = Target { object, path: PathId::EMPTY, position: Position::Whole, element: Element::Nth(0) };
        Self { targets: vec![target], shape: Some(shape), ..Self::default() }
    }

    /// Where it points if it points anywhere.
    pub fn only_target(&self) -> Option<&Target> {
        match &self.targets[..] {
            [target] if !self.may_be_unknown => Some(target),
            _ => None,
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.targets.iter().map(|target| target.object)
    }

    pub fn extents(&self) -> Option<Rc<[Polynomial]>> {
        Some(self.shape.as_ref()?.iter().map(|dimension| dimension.extent.clone()).collect())
    }

    pub fn is_null(&self) -> bool {
        self.targets.is_empty() && !self.may_be_unknown
    }

    pub fn join(&self, other: &Self, symbols: &mut Symbols) -> Self {
        if self == other {
            return self.clone();
        }
        let mut targets = self.targets.clone();
        for target in &other.targets {
            match targets.binary_search_by_key(&(target.object, target.path), |own| (own.object, own.path)) {
                Ok(at) => targets[at].include(target, symbols),
                Err(at) => targets.insert(at, target.clone()),
            }
        }
        let shape = match (&self.shape, &other.shape) {
            (Some(left), Some(right)) if left.len() == right.len() => Some(
                (left.iter().zip(right.iter()))
                    .map(|(left, right)| Dimension {
                        lower: symbols.either(&left.lower, &right.lower),
                        extent: symbols.either(&left.extent, &right.extent),
                    })
                    .collect(),
            ),
            (Some(shape), None) if other.is_null() => Some(shape.clone()),
            (None, Some(shape)) if self.is_null() => Some(shape.clone()),
            (Some(shape), _) | (_, Some(shape)) => {
                Some(shape.iter().map(|_| Dimension { lower: symbols.fresh(), extent: symbols.fresh() }).collect())
            }
            (None, None) => None,
        };
        let (may_be_null, may_be_unknown) =
            (self.may_be_null || other.may_be_null, self.may_be_unknown || other.may_be_unknown);
        let choice = match self.choice {
            _ if targets.len() + usize::from(may_be_null || may_be_unknown) < 2 => None,
            Some(choice) if other.choice == Some(choice) => Some(choice),
            _ => Some(symbols.fresh_symbol()),
        };
        Self {
            targets,
            may_be_null,
            may_be_unset: self.may_be_unset || other.may_be_unset,
            may_be_unknown,
            choice,
            shape,
        }
    }
}

impl Target {
    fn include(&mut self, other: &Self, symbols: &mut Symbols) {
        self.position = match (&self.position, &other.position) {
            (Position::Bytes(own), Position::Bytes(other)) => Position::Bytes(symbols.either(own, other)),
            (own, other) if own == other => own.clone(),
            _ => Position::Anywhere,
        };
        if self.element != other.element {
            self.element = Element::Any;
        }
    }
}
