//! Parts of an object.

use std::rc::Rc;

use super::{Polynomial, Symbol, Symbols, Time};

/// A section is small beside one that is this many times as large. Judged: a halo is far smaller than its grid.
const SMALL_RATIO: i64 = 4;
/// What a size that is not known is taken to be, when two sizes are compared. It never decides what is safe.
const TYPICAL_SIZE: f64 = 1000.0;
const TYPICAL_WIDTH: f64 = 4.0;

/// Counted from 0: in bytes for C, and in elements for one dimension of a Fortran array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub start: Polynomial,
    pub length: Polynomial,
}

impl Range {
    pub fn from_zero(length: Polynomial) -> Self {
        Self { start: Polynomial::ZERO, length }
    }

    pub fn end(&self) -> Option<Polynomial> {
        self.start.plus(&self.length)
    }

    /// How far this reaches past `inner` at the start and at the end.
    pub fn margins_around(&self, inner: &Self) -> Option<[Polynomial; 2]> {
        Some([inner.start.minus(&self.start)?, self.end()?.minus(&inner.end()?)?])
    }

    fn contains(&self, inner: &Self) -> bool {
        let is_room = |margin: &Polynomial| margin.as_constant().is_some_and(|margin| margin >= 0);
        self == inner || self.margins_around(inner).is_some_and(|margins| margins.iter().all(is_room))
    }
}

/// A box, with a range for each dimension of its object. Only sections of one object can be compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    pub ranges: Rc<[Range]>,
    pub is_whole: bool,
}

impl Section {
    pub fn contains(&self, inner: &Self) -> bool {
        self.is_whole || self.for_all_dimensions(inner, Range::contains)
    }

    /// Whether this is `inner` but for a fixed number of elements at the edges.
    pub fn barely_exceeds(&self, inner: &Self) -> bool {
        let is_constant = |margins: [Polynomial; 2]| margins.iter().all(|margin| margin.as_constant().is_some());
        self.for_all_dimensions(inner, |own, inner| own.margins_around(inner).is_some_and(is_constant))
            && inner.typical_size() >= 0.9 * self.typical_size()
    }

    /// Whether `inner` exists and lies in this, as long as no size is negative.
    pub fn contains_for_any_sizes(&self, inner: &Self) -> bool {
        self.for_all_dimensions(inner, |own, inner| {
            inner.length.has_no_negative_term()
                && own.margins_around(inner).is_some_and(|margins| margins.iter().all(Polynomial::has_no_negative_term))
        })
    }

    /// Whether `inner` ends within this, for sizes that are not tiny.
    pub fn reaches_past(&self, inner: &Self) -> bool {
        const TINY: i64 = 64;
        let is_room = |margin: &Polynomial| match margin.terms() {
            [] => margin.constant_term() >= 0,
            terms => terms.iter().all(|term| term.coefficient > 0) && margin.constant_term() >= -TINY,
        };
        self.for_all_dimensions(inner, |own, inner| own.margins_around(inner).is_some_and(|[_, after]| is_room(&after)))
    }

    pub fn starts_with(&self, other: &Self) -> bool {
        self.for_all_dimensions(other, |own, other| own.start == other.start)
    }

    fn for_all_dimensions(&self, other: &Self, holds: impl Fn(&Range, &Range) -> bool) -> bool {
        self.ranges.len() == other.ranges.len()
            && self.ranges.iter().zip(other.ranges.iter()).all(|(own, other)| holds(own, other))
    }

    pub fn is_small_beside(&self, other: &Self) -> bool {
        !self.is_whole && self.typical_size_within(other) * SMALL_RATIO as f64 <= other.typical_size()
    }

    pub fn bytes(&self, unit_bytes: &Polynomial) -> Option<Polynomial> {
        self.ranges.iter().try_fold(unit_bytes.clone(), |bytes, range| bytes.times(&range.length))
    }

    pub fn typical_size(&self) -> f64 {
        self.typical_size_within(self)
    }

    /// An integer that the size of `outer` does not depend on is taken for a width, such as that of a halo.
    pub fn typical_size_within(&self, outer: &Self) -> f64 {
        let is_size = |symbol: Symbol| outer.ranges.iter().any(|range| range.length.symbols().any(|own| own == symbol));
        let product = |factors: &[Symbol]| match factors.iter().filter(|&&factor| !is_size(factor)).count() {
            1 => TYPICAL_WIDTH * TYPICAL_SIZE.powi(factors.len() as i32 - 1),
            _ => TYPICAL_SIZE.powi(factors.len() as i32),
        };
        let typical = |length: &Polynomial| {
            let terms = || length.terms().iter().map(|term| term.coefficient as f64 * product(term.factors()));
            // A length such as `upper - lower` is some size too.
            let at_least = terms().map(f64::abs).reduce(f64::min).map_or(1.0, |smallest| smallest / 2.0);
            (terms().sum::<f64>() + length.constant_term() as f64).max(at_least)
        };
        self.ranges.iter().map(|range| typical(&range.length)).product()
    }

    /// Since when it has stood for the same elements.
    pub fn birth(&self, symbols: &Symbols) -> Time {
        if self.is_whole {
            return 0;
        }
        let births =
            self.ranges.iter().map(|range| symbols.birth_of(&range.start).max(symbols.birth_of(&range.length)));
        births.max().unwrap_or(0)
    }

    /// The smallest section around this one that is one piece of memory.
    pub fn made_contiguous(&self, whole: &Self) -> Self {
        let last_wide = self.ranges.iter().rposition(|range| range.length != Polynomial::ONE).unwrap_or(0);
        let ranges: Rc<[Range]> =
            whole.ranges.iter().take(last_wide).chain(&self.ranges[last_wide..]).cloned().collect();
        Self { is_whole: self.is_whole || ranges == whole.ranges, ranges }
    }
}
