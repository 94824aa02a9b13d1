//! Writes places and integer expressions as source text that is valid at one statement.

use crate::{
    execution::plain_type,
    program::{Expr, FunctionId, Operator, Place, Program, Statement, Type},
    proof::edit::{is_own_object, means_the_same},
};

#[derive(Clone, Copy)]
pub struct Speller<'p> {
    pub program: &'p Program,
    pub statement: &'p Statement,
    pub function: FunctionId,
}

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Sum,
    Product,
    Atom,
}

impl Speller<'_> {
    pub fn is_fortran(self) -> bool {
        self.program[self.statement.span.file].syntax.is_fortran()
    }

    pub fn place(self, place: &Place) -> Option<String> {
        self.spell_place(place).filter(|_| means_the_same(self.program, place, self.statement, self.statement))
    }

    fn spell_place(self, place: &Place) -> Option<String> {
        match place {
            Place::Variable(variable) => self.program.name_at(*variable, self.statement).map(str::to_owned),
            Place::Field(record, field) => {
                let field = &self.program[*field];
                if field.name.is_empty()
                    || !(field.is_public || self.program[self.function].class == Some(field.record))
                {
                    return None;
                }
                Some(match dereferenced(record) {
                    _ if self.is_fortran() => format!("{}%{}", self.spell_place(record)?, field.name),
                    _ if is_own_object(self.program, record) => field.name.clone(),
                    Some(pointer) => format!("{}->{}", self.spell_place(pointer)?, field.name),
                    None => format!("{}.{}", self.spell_place(record)?, field.name),
                })
            }
            _ if self.is_fortran() => self.spell_place(dereferenced(place)?),
            Place::Element { pointer, index, .. } if dereferenced(place).is_none() => match (&**pointer, &**index) {
                (Expr::Address(array), Expr::Integer(index))
                    if matches!(plain_type(self.program, array), Type::Array { .. }) =>
                {
                    Some(format!("{}[{index}]", self.spell_place(array)?))
                }
                _ => None,
            },
            _ => Some(format!("(*{})", self.spell_place(dereferenced(place)?)?)),
        }
    }

    /// `None` for an expression that has effects, or that is no integer.
    pub fn integer(self, expr: &Expr) -> Option<String> {
        Some(self.spell(expr)?.0)
    }

    fn spell(self, expr: &Expr) -> Option<(String, Binding)> {
        let atom = match expr {
            Expr::Integer(value) if *value < 0 => return Some((value.to_string(), Binding::Sum)),
            Expr::Integer(value) => value.to_string(),
            Expr::Load(place) if matches!(plain_type(self.program, place), Type::Integer { .. } | Type::Unknown(_)) => {
                self.place(place)?
            }
            Expr::Extent(array, Some(dimension)) if self.is_fortran() => {
                format!("size({}, {})", self.place(array)?, dimension + 1)
            }
            Expr::Extent(array, None) if self.is_fortran() => format!("size({})", self.place(array)?),
            Expr::Extent(vector, _) => format!("{}.size()", self.place(vector)?),
            Expr::LowerBound(array, dimension) => format!("lbound({}, {})", self.place(array)?, dimension + 1),
            Expr::Binary(operator, left, right) => return self.spell_binary(*operator, left, right),
            _ => return None,
        };
        // A variable may have the name of the intrinsic.
        let intrinsic = atom.split_once('(').map(|(name, _)| name).filter(|_| self.is_fortran());
        intrinsic
            .is_none_or(|name| self.program.variable_called(name, self.statement).is_none())
            .then_some((atom, Binding::Atom))
    }

    fn spell_binary(self, operator: Operator, left: &Expr, right: &Expr) -> Option<(String, Binding)> {
        let (sign, binding, right_binding) = match operator {
            Operator::Add => ("+", Binding::Sum, Binding::Product),
            Operator::Subtract => ("-", Binding::Sum, Binding::Product),
            Operator::Multiply => ("*", Binding::Product, Binding::Atom),
            Operator::Divide => ("/", Binding::Product, Binding::Atom),
            _ => return None,
        };
        let operand =
            |expr, least| self.spell(expr).map(|(text, own)| if own < least { format!("({text})") } else { text });
        let (mut left_text, right_text) = (operand(left, binding)?, operand(right, right_binding)?);
        if self.is_fortran() {
            return Some((format!("{left_text}{sign}{right_text}"), binding));
        }
        // The source may have widened a product with a cast, which is not lowered.
        let is_literal = |expr: &Expr| matches!(expr, Expr::Integer(_));
        if operator == Operator::Multiply && !is_literal(left) && !is_literal(right) && !left_text.starts_with("(long)")
        {
            left_text.insert_str(0, "(long)");
        }
        Some((format!("{left_text} {sign} {right_text}"), binding))
    }
}

/// The `p` of `*p`.
fn dereferenced(place: &Place) -> Option<&Place> {
    match place {
        Place::Element { pointer, index, .. } if **index == Expr::Integer(0) => match &**pointer {
            Expr::Load(pointer) => Some(pointer),
            _ => None,
        },
        _ => None,
    }
}
