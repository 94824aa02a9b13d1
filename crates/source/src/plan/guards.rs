//! Words the `if` clauses that keep a new directive from naming memory that is not there.

use std::rc::Rc;

use super::site::Site;
use crate::{
    execution::{
        plain_type,
        trace::Reference,
        values::{Polynomial, Section},
    },
    program::{Expr, Operator, Place, Statement, StatementKind, Storage, Subscript, Type, visit::Part},
    proof::edit::Name,
};

impl<'p> Site<'_, 'p> {
    /// The name with a test that its array is there: `p != NULL`, or `allocated(a)`.
    pub fn with_test_of_pointer(&mut self, name: &Name<'p>) -> Option<Rc<Name<'p>>> {
        let guard = match name.place {
            Place::Slice { pointer, .. } => match &**pointer {
                Expr::Load(pointer) if !self.peek(|machine| machine.pointer_in(pointer)).may_be_unset => {
                    format!("{} != 0", self.speller.place(pointer)?)
                }
                _ => return None,
            },
            array
                if matches!(
                    plain_type(self.speller.program, array),
                    Type::Shaped { storage: Storage::Allocatable, .. }
                ) && self.speller.program.variable_called("allocated", self.speller.statement).is_none() =>
            {
                format!("allocated({})", name.text)
            }
            _ => return None,
        };
        Some(Rc::new(Name { may_be_null: true, ..name.with_guard(guard) }))
    }

    /// The condition under which the loop that stands here makes a first pass.
    pub fn test_of_first_pass(&self) -> Option<String> {
        let StatementKind::Loop(repeated) = &self.speller.statement.kind else { return None };
        let counter = repeated.counter.as_ref().filter(|counter| counter.step == Expr::Integer(1))?;
        let only_declares = |statement: &Statement| matches!(statement.kind, StatementKind::Declare { variable, .. } if variable == counter.variable);
        if !repeated.start.iter().all(only_declares) {
            return None;
        }
        let first = self.speller.integer(&counter.first)?;
        match &counter.last {
            Expr::Binary(Operator::Subtract, limit, one) if **one == Expr::Integer(1) => {
                Some(format!("{} > {first}", self.speller.integer(limit)?))
            }
            last => Some(format!("{} >= {first}", self.speller.integer(last)?)),
        }
    }

    /// A C loop from 0 to a negative limit does nothing, but a section of that length is an error.
    pub fn guarded(&self, name: &Rc<Name<'p>>, section: &Section) -> Option<Rc<Name<'p>>> {
        let has_fixed_length =
            section.ranges.iter().all(|range| range.length.as_constant().is_some_and(|length| length > 0));
        match name.place {
            Place::Slice { length: Some(length), .. }
                if !has_fixed_length && !matches!(**length, Expr::Integer(1..)) =>
            {
                // An unsigned difference is never negative, so its two sides are compared.
                let guard = match &**length {
                    Expr::Binary(Operator::Subtract, left, right) => {
                        format!("{} > {}", self.speller.integer(left)?, self.speller.integer(right)?)
                    }
                    _ => format!("{} > 0", self.speller.integer(length)?),
                };
                Some(Rc::new(name.with_guard(guard)))
            }
            _ => Some(name.clone()),
        }
    }

    /// The name of one element, with a test that its indices lie within `held`.
    pub fn with_test_of_bounds(
        &mut self,
        name: &Name<'p>,
        element: &Reference,
        held: &Section,
    ) -> Option<Rc<Name<'p>>> {
        let (_, Some(section)) = element.targets.first()? else { return None };
        let (indices, unit): (Vec<&'p Expr>, Polynomial) = match name.place {
            Place::Slice { start, element, .. } => (vec![start], self.peek(|machine| machine.size_of(element))),
            Place::Subscripted(_, subscripts) => {
                (subscripts.iter().map(lower_bound).collect::<Option<_>>()?, Polynomial::ONE)
            }
            _ => return None,
        };
        let is_one_element = section.ranges.iter().all(|range| range.length == unit);
        let has_same_rank = indices.len() == section.ranges.len() && indices.len() == held.ranges.len();
        if !is_one_element || !has_same_rank || !self.cannot_fail(name.place) {
            return None;
        }
        let mut tests = Vec::new();
        for (index, (range, held)) in indices.into_iter().zip(section.ranges.iter().zip(held.ranges.iter())) {
            let [below, above] = held.margins_around(range)?.map(|margin| margin.divided_by(&unit));
            let (below, above) = (below?, above?);
            let (text, value) = (self.speller.integer(index)?, self.peek(|machine| machine.integer(index)));
            if below.as_constant().is_none_or(|margin| margin < 0) {
                let first = self.express(&value.minus(&below)?)?;
                tests.push(format!("{text} >= {}", self.speller.integer(&first)?));
            }
            if above.as_constant().is_none_or(|margin| margin < 0) {
                // C names the end of a section, and Fortran its last element.
                let (comparison, step) = if self.speller.is_fortran() { ("<=", 0) } else { ("<", 1) };
                let limit = self.express(&value.plus(&above)?.plus(&Polynomial::constant(step))?)?;
                tests.push(format!("{text} {comparison} {}", self.speller.integer(&limit)?));
            }
        }
        let guard = tests.join(if self.speller.is_fortran() { " .and. " } else { " && " });
        let guard = Some(guard).filter(|guard| !guard.is_empty());
        Some(Rc::new(Name { guard, guarded_within: Some(held.clone()), ..name.with_guard(String::new()) }))
    }

    /// Whether the place can be named even where the program would not: its indices neither divide by a variable nor
    /// follow a pointer.
    fn cannot_fail(&self, place: &Place) -> bool {
        let mut may_fail = false;
        place.visit(&mut |part| {
            may_fail |= match part {
                Part::Expr(Expr::Binary(Operator::Divide | Operator::Remainder, _, divisor)) => {
                    !matches!(**divisor, Expr::Integer(1..))
                }
                Part::Place(Place::Variable(variable)) => {
                    matches!(self.speller.program[*variable].ty, Type::Reference(_))
                }
                Part::Place(Place::Element { .. }) => true,
                _ => false,
            };
        });
        !may_fail
    }
}

fn lower_bound(subscript: &Subscript) -> Option<&Expr> {
    if let Subscript::Range { lower, .. } = subscript { lower.as_deref() } else { None }
}
