//! Integers as sums of products of symbols, so that `n * (m + 1)` and `m * n + n` are seen to be equal.

use std::rc::Rc;

use super::Symbol;

/// Judged: sizes and indices have a few terms. A longer polynomial is not followed.
const MAX_TERMS: usize = 24;
/// Judged: the size of an array of five dimensions, times the size of its elements.
const MAX_FACTORS: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial {
    constant: i64,
    /// Sorted by their factors. No coefficient is zero, and the list is not empty.
    terms: Option<Rc<[Term]>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    degree: u8,
    factors: [Symbol; MAX_FACTORS],
    pub coefficient: i64,
}

impl Term {
    fn new(coefficient: i64, factors: impl Iterator<Item = Symbol>) -> Option<Self> {
        let mut term = Self { degree: 0, factors: [Symbol(0); MAX_FACTORS], coefficient };
        for factor in factors {
            *term.factors.get_mut(usize::from(term.degree))? = factor;
            term.degree += 1;
        }
        term.factors[..usize::from(term.degree)].sort_unstable();
        Some(term)
    }

    pub fn factors(&self) -> &[Symbol] {
        &self.factors[..usize::from(self.degree)]
    }

    fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let mut factors = self.factors().to_vec();
        for factor in divisor.factors() {
            factors.remove(factors.iter().position(|own| own == factor)?);
        }
        if self.coefficient.checked_rem(divisor.coefficient)? != 0 {
            return None;
        }
        Self::new(self.coefficient / divisor.coefficient, factors.into_iter())
    }
}

/// Arithmetic gives `None` where a result overflows or grows too long.
impl Polynomial {
    pub const ZERO: Self = Self::constant(0);
    pub const ONE: Self = Self::constant(1);

    pub const fn constant(constant: i64) -> Self {
        Self { constant, terms: None }
    }

    pub fn of_symbol(symbol: Symbol) -> Self {
        let mut factors = [Symbol(0); MAX_FACTORS];
        factors[0] = symbol;
        Self { constant: 0, terms: Some(Rc::new([Term { degree: 1, factors, coefficient: 1 }])) }
    }

    fn sum_of(mut parts: Vec<Term>) -> Option<Self> {
        parts.sort_unstable();
        let (mut constant, mut terms) = (0_i64, Vec::<Term>::with_capacity(parts.len()));
        for part in parts {
            match terms.last_mut() {
                _ if part.degree == 0 => constant = constant.checked_add(part.coefficient)?,
                Some(last) if last.factors() == part.factors() => {
                    last.coefficient = last.coefficient.checked_add(part.coefficient)?;
                }
                _ => terms.push(part),
            }
        }
        terms.retain(|term| term.coefficient != 0);
        if terms.len() > MAX_TERMS {
            return None;
        }
        Some(Self { constant, terms: (!terms.is_empty()).then(|| terms.into()) })
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_none().then_some(self.constant)
    }

    pub fn as_symbol(&self) -> Option<Symbol> {
        match self.terms() {
            [term] if self.constant == 0 && term.coefficient == 1 && term.degree == 1 => Some(term.factors[0]),
            _ => None,
        }
    }

    pub fn constant_term(&self) -> i64 {
        self.constant
    }

    /// Without the constant term, those of the highest degree last.
    pub fn terms(&self) -> &[Term] {
        self.terms.as_deref().unwrap_or(&[])
    }

    fn all_terms(&self) -> impl Iterator<Item = Term> {
        let constant = Term { degree: 0, factors: [Symbol(0); MAX_FACTORS], coefficient: self.constant };
        (self.constant != 0).then_some(constant).into_iter().chain(self.terms().iter().copied())
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.terms().iter().flat_map(|term| term.factors().iter().copied())
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        if self.terms.is_none() || other.terms.is_none() {
            let terms = self.terms.clone().or_else(|| other.terms.clone());
            return Some(Self { constant: self.constant.checked_add(other.constant)?, terms });
        }
        Self::sum_of(self.all_terms().chain(other.all_terms()).collect())
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        if self.terms == other.terms {
            return Some(Self::constant(self.constant.checked_sub(other.constant)?));
        }
        self.plus(&other.times(&Self::constant(-1))?)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        match (self.as_constant(), other.as_constant()) {
            (Some(left), Some(right)) => return Some(Self::constant(left.checked_mul(right)?)),
            (Some(1), _) => return Some(other.clone()),
            (_, Some(1)) => return Some(self.clone()),
            _ => {}
        }
        let mut parts = Vec::new();
        for left in self.all_terms() {
            for right in other.all_terms() {
                let factors = left.factors().iter().chain(right.factors()).copied();
                parts.push(Term::new(left.coefficient.checked_mul(right.coefficient)?, factors)?);
            }
        }
        Self::sum_of(parts)
    }

    /// The quotient, if the division leaves nothing over whatever the symbols are.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let leading = divisor.all_terms().last()?;
        let (mut rest, mut quotient) = (self.clone(), Self::ZERO);
        for _ in 0..=MAX_TERMS {
            let Some(term) = rest.all_terms().last() else { return Some(quotient) };
            let part = Self::sum_of(vec![term.divided_by(&leading)?])?;
            rest = rest.minus(&part.times(divisor)?)?;
            quotient = quotient.plus(&part)?;
        }
        None
    }

    /// `(slope, rest)` such that this is `slope * symbol + rest`. Either may still hold the symbol, if it is squared.
    pub fn split_by(&self, symbol: Symbol) -> Option<(Self, Self)> {
        let divisor = Term::new(1, [symbol].into_iter())?;
        let (with, without): (Vec<Term>, Vec<Term>) =
            self.all_terms().partition(|term| term.factors().contains(&symbol));
        let slope = with.iter().filter_map(|term| term.divided_by(&divisor)).collect();
        Some((Self::sum_of(slope)?, Self::sum_of(without)?))
    }

    /// By how much this exceeds `other`, if that is a constant.
    pub fn excess_over(&self, other: &Self) -> Option<i64> {
        if self.terms == other.terms { self.constant.checked_sub(other.constant) } else { None }
    }

    /// Whether this cannot be negative as long as no symbol is.
    pub fn has_no_negative_term(&self) -> bool {
        self.all_terms().all(|term| term.coefficient > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symbols() -> [Polynomial; 2] {
        [1, 2].map(|number| Polynomial::of_symbol(Symbol(number)))
    }

    #[test]
    fn the_order_of_operations_does_not_matter() {
        let [n, m] = symbols();
        let factored = n.times(&m.plus(&Polynomial::ONE).unwrap()).unwrap();
        assert_eq!(factored, m.times(&n).unwrap().plus(&n).unwrap());
        assert_eq!(factored.minus(&factored), Some(Polynomial::ZERO));
        assert_eq!(factored.split_by(Symbol(2)), Some((n.clone(), n)));
    }

    #[test]
    fn a_division_must_leave_nothing_over() {
        let [n, m] = symbols();
        let row = m.plus(&Polynomial::constant(2)).unwrap().times(&Polynomial::constant(8)).unwrap();
        assert_eq!(n.times(&row).unwrap().divided_by(&row), Some(n.clone()));
        assert_eq!(n.divided_by(&Polynomial::constant(2)), None);
        assert_eq!(n.divided_by(&Polynomial::ZERO), None);
        assert_eq!(Polynomial::ZERO.divided_by(&m), Some(Polynomial::ZERO));
    }

    #[test]
    fn overflow_gives_no_result() {
        assert_eq!(Polynomial::constant(i64::MAX).plus(&Polynomial::ONE), None);
        let [n, _] = symbols();
        assert_eq!((0..MAX_FACTORS).try_fold(n.clone(), |power, _| power.times(&n)), None);
    }
}
