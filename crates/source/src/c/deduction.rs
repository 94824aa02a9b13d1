//! Deduces `auto` and the parameters of templates from the types of values.

use super::templates::is_type_parameter;
use super::{
    Form, Lowered, Lowerer, Value, fail,
    tree::Node,
    types::{AUTO, Kind, TemplateArgument, Ty},
};
use crate::program::Expr;

/// More than any template has.
const MAX_PARAMETERS: usize = 500;

pub type Deduced = Vec<Option<TemplateArgument>>;

/// What stands for a parameter while it is deduced.
pub fn placeholder(index: usize, parameter: &Node) -> TemplateArgument {
    if is_type_parameter(parameter) {
        return TemplateArgument::Type(Kind::Parameter(index).into());
    }
    TemplateArgument::Value(Expr::Integer(i64::MIN + index as i64))
}

fn placeholder_index(value: &Expr) -> Option<usize> {
    let Expr::Integer(value) = value else { return None };
    usize::try_from(value.abs_diff(i64::MIN)).ok().filter(|index| *index < MAX_PARAMETERS)
}

pub fn is_dependent(argument: &TemplateArgument) -> bool {
    match argument {
        TemplateArgument::Type(ty) => ty.layers().any(|ty| matches!(ty.kind, Kind::Parameter(_) | Kind::Dependent(..))),
        TemplateArgument::Value(value) => placeholder_index(value).is_some(),
    }
}

impl Lowerer<'_> {
    /// The type that a declared type with `auto` becomes for a value.
    pub(super) fn deduced_from_auto(&mut self, pattern: &Ty, value: &Value) -> Lowered<Ty> {
        if !pattern.has_auto() {
            return Ok(pattern.clone());
        }
        let mut deduced = vec![None];
        self.deduce_from_argument(pattern, value, &mut deduced);
        let Some(Some(TemplateArgument::Type(ty))) = deduced.pop() else { return fail("the type of `auto` here") };
        fn substituted(pattern: &Ty, ty: &Ty) -> Ty {
            match pattern.inner() {
                Some(inner) if pattern.is_reference() && ty.is_reference() && inner.inner().is_none() => ty.clone(),
                Some(inner) => pattern.with_inner(substituted(inner, ty)),
                None => ty.with_const(pattern.is_const),
            }
        }
        Ok(substituted(pattern, &ty))
    }

    pub(super) fn deduce_from_argument(&self, parameter: &Ty, value: &Value, deduced: &mut Deduced) -> bool {
        match (&parameter.kind, &value.form) {
            (_, Form::List(_)) => true,
            (Kind::Reference { target, is_rvalue: true }, Form::Place(_))
                if matches!(target.kind, Kind::Parameter(_)) =>
            {
                self.deduce(target, &value.ty.reference(), deduced)
            }
            (Kind::Reference { target, .. }, _) => self.deduce(target, &value.ty, deduced),
            _ => self.deduce(parameter, &value.ty.decayed(), deduced),
        }
    }

    /// Returns false if the types cannot match.
    fn deduce(&self, pattern: &Ty, actual: &Ty, deduced: &mut Deduced) -> bool {
        match (&pattern.kind, &actual.kind) {
            (Kind::Parameter(index), _) => {
                let ty = Ty { is_const: actual.is_const && !pattern.is_const, ..actual.clone() };
                if let Some(slot) = deduced.get_mut(if *index == AUTO { 0 } else { *index }) {
                    slot.get_or_insert(TemplateArgument::Type(ty));
                }
                true
            }
            (Kind::Dependent(template, patterns), Kind::Record(record)) => {
                let classes = [record].into_iter().chain(&self.class(*record).ancestors);
                let mut instances = classes.filter_map(|class| self.class(*class).instance_of.as_ref());
                let Some((_, arguments)) = instances.find(|(own, _)| own == template) else { return false };
                patterns.iter().zip(arguments.iter()).all(|pair| match pair {
                    (TemplateArgument::Type(pattern), TemplateArgument::Type(actual)) => {
                        self.deduce(pattern, actual, deduced)
                    }
                    (TemplateArgument::Value(pattern), TemplateArgument::Value(actual)) => {
                        deduce_value(pattern, actual, deduced)
                    }
                    _ => false,
                })
            }
            _ if !is_dependent(&TemplateArgument::Type(pattern.clone()))
                && !matches!(pattern.kind, Kind::Array { .. }) =>
            {
                true
            }
            (_, Kind::Unknown(_)) => {
                pattern.layers().last().is_some_and(|last| last == pattern || self.deduce(last, actual, deduced))
            }
            (one, other) => {
                if let (Kind::Array { length: Some(pattern), .. }, Kind::Array { length: Some(actual), .. }) =
                    (one, other)
                {
                    deduce_value(pattern, actual, deduced);
                }
                std::mem::discriminant(one) == std::mem::discriminant(other)
                    && pattern
                        .inner()
                        .zip(actual.inner())
                        .is_none_or(|(pattern, actual)| self.deduce(pattern, actual, deduced))
            }
        }
    }
}

fn deduce_value(pattern: &Expr, actual: &Expr, deduced: &mut Deduced) -> bool {
    if let Some(slot) = placeholder_index(pattern).and_then(|index| deduced.get_mut(index)) {
        slot.get_or_insert(TemplateArgument::Value(actual.clone()));
    }
    true
}
