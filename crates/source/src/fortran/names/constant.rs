//! Computes the constants that decide kinds and the layout of `common` blocks.

use super::{Names, NamespaceId, Symbol};
use crate::fortran::{
    library::modules,
    syntax::tree::{Argument, Designator, Expression, Part, find_argument},
};

/// Each kind of real with its decimal precision and range. Compilers differ on the kinds above 8.
const REAL_KINDS: [(i64, i64, i64); 2] = [(4, 6, 37), (8, 15, 307)];
/// Each kind of integer with its decimal range.
const INTEGER_KINDS: [(i64, i64); 4] = [(1, 2), (2, 4), (4, 9), (8, 18)];
const LARGEST_KIND: i64 = 16;

impl Names {
    pub fn kind_value(&self, namespace: NamespaceId, kind: &Expression) -> Option<u32> {
        self.constant(namespace, kind).filter(|kind| (1..=LARGEST_KIND).contains(kind)).map(|kind| kind as u32)
    }

    /// The value of an integer or logical expression, if it is the same in all builds.
    pub fn constant(&self, namespace: NamespaceId, expression: &Expression) -> Option<i64> {
        match expression {
            Expression::Integer(value, _) => *value,
            Expression::Logical(value) => Some(i64::from(*value)),
            Expression::Parenthesised(inner) => self.constant(namespace, inner),
            Expression::Unary(sign, operand) if sign == "-" => self.constant(namespace, operand)?.checked_neg(),
            Expression::Chain(first, rest) => {
                let mut value = self.constant(namespace, first)?;
                for (operator, operand) in rest {
                    let operand = self.constant(namespace, operand)?;
                    value = match operator.as_str() {
                        "+" => value.checked_add(operand)?,
                        "-" => value.checked_sub(operand)?,
                        "*" => value.checked_mul(operand)?,
                        "/" => value.checked_div(operand)?,
                        "**" if rest.len() == 1 => value.checked_pow(operand.try_into().ok()?)?,
                        _ => return None,
                    };
                }
                Some(value)
            }
            Expression::Designator(designator) => self.named_constant(namespace, designator),
            _ => None,
        }
    }

    fn named_constant(&self, namespace: NamespaceId, Designator { name, parts }: &Designator) -> Option<i64> {
        let meaning = self.lookup(namespace, name);
        match (meaning.symbols.as_slice(), parts.as_slice()) {
            ([Symbol::Variable(variable)], []) => variable.constant,
            ([Symbol::Foreign(name)], []) => modules::kind_constant(name),
            ([], []) if meaning.may_be_foreign => modules::kind_constant(name),
            ([] | [Symbol::Intrinsic(_)], [Part::Arguments(arguments)]) => {
                self.intrinsic_constant(namespace, name, arguments)
            }
            _ => None,
        }
    }

    fn intrinsic_constant(&self, namespace: NamespaceId, name: &str, arguments: &[Argument]) -> Option<i64> {
        let number = |position, keyword| match find_argument(arguments, position, keyword) {
            Some(argument) => self.constant(namespace, argument),
            None => Some(0),
        };
        match name {
            "kind" => self.kind_of(namespace, find_argument(arguments, 0, "x")?).map(i64::from),
            "selected_real_kind" => {
                let (precision, range) = (number(0, "p")?, number(1, "r")?);
                REAL_KINDS.iter().find(|kind| precision <= kind.1 && range <= kind.2).map(|kind| kind.0)
            }
            "selected_int_kind" => {
                let range = number(0, "r")?;
                INTEGER_KINDS.iter().find(|kind| range <= kind.1).map(|kind| kind.0)
            }
            "min" | "max" => {
                let values = arguments.iter().map(|argument| self.constant(namespace, &argument.value));
                let values = values.collect::<Option<Vec<i64>>>()?.into_iter();
                if name == "min" { values.min() } else { values.max() }
            }
            _ => None,
        }
    }

    fn kind_of(&self, namespace: NamespaceId, expression: &Expression) -> Option<u32> {
        match expression {
            Expression::Real(kind) | Expression::Integer(_, Some(kind)) => self.kind_value(namespace, kind),
            Expression::Integer(_, None) | Expression::Logical(_) => Some(4),
            Expression::Complex(real, _) if matches!(**real, Expression::Real(_)) => self.kind_of(namespace, real),
            _ => self.lookup(namespace, expression.as_name()?).variable()?.object.base.kind(),
        }
    }
}
