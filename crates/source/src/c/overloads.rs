//! Chooses among overloaded functions. Where the types leave a doubt, several stay.

use super::{
    Form, Lowered, Lowerer, Value,
    names::CONVERSION,
    types::{Kind, Plain, TemplateArgument, Ty},
};
use crate::program::Expr;

/// How well an argument fits a parameter, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    AddsConst,
    Promoted,
    Converted,
    Constructed,
    Variadic,
    /// It may be any of the others.
    Doubtful,
}

fn is_better(one: &[Fit], other: &[Fit]) -> bool {
    let pairs = || one.iter().zip(other);
    !pairs().any(|(one, other)| *one == Fit::Doubtful || *other == Fit::Doubtful || one > other) && one != other
}

impl Lowerer<'_> {
    /// The routines that a call may mean, which is none if the arguments fit none.
    pub(super) fn choose_overloads(
        &mut self,
        candidates: &[usize],
        object: Option<&Value>,
        given: &[TemplateArgument],
        values: &[Value],
    ) -> Lowered<Vec<usize>> {
        let mut fitting: Vec<(usize, bool, Vec<Fit>)> = Vec::new();
        for candidate in candidates {
            let is_generic = self.routines[*candidate].is_generic();
            if !given.is_empty() && !is_generic {
                continue;
            }
            let routine =
                if is_generic { self.instantiate_routine(*candidate, given, values)? } else { Some(*candidate) };
            let Some(routine) = routine.filter(|routine| fitting.iter().all(|(known, ..)| known != routine)) else {
                continue;
            };
            fitting.extend(self.fits(routine, object, values).map(|fits| (routine, is_generic, fits)));
        }
        let is_beaten = |(_, is_generic, fits): &(usize, bool, Vec<Fit>)| {
            fitting.iter().any(|(_, other_is_generic, other)| {
                is_better(other, fits)
                    || (other == fits && *is_generic && !other_is_generic && !fits.contains(&Fit::Doubtful))
            })
        };
        Ok(fitting.iter().filter(|candidate| !is_beaten(candidate)).map(|(routine, ..)| *routine).collect())
    }

    pub(super) fn takes_count(&self, routine: usize, count: usize) -> bool {
        let routine = &self.routines[routine];
        let required = routine.signature.parameters.len().saturating_sub(routine.defaults.iter().flatten().count());
        count >= required && (count <= routine.signature.parameters.len() || routine.signature.is_variadic)
    }

    fn fits(&self, routine: usize, object: Option<&Value>, values: &[Value]) -> Option<Vec<Fit>> {
        if !self.takes_count(routine, values.len()) {
            return None;
        }
        let routine = &self.routines[routine];
        let mut fits = vec![match object.filter(|_| routine.class.is_some()) {
            // A `mutable` member is taken for a constant one, so a method that is not `const` stays possible.
            Some(object) if object.ty.is_const != routine.signature.is_const => Fit::AddsConst,
            _ => Fit::Exact,
        }];
        for (index, value) in values.iter().enumerate() {
            fits.push(routine.signature.parameters.get(index).map_or(Some(Fit::Variadic), |ty| self.fit(value, ty))?);
        }
        Some(fits)
    }

    fn fit(&self, value: &Value, parameter: &Ty) -> Option<Fit> {
        let Kind::Reference { target, is_rvalue } = &parameter.kind else { return self.fit_by_value(value, parameter) };
        let is_lvalue = matches!(value.form, Form::Place(_) | Form::Part(_));
        let is_itself = self.is_same_type(&value.ty, target) || self.is_derived(&value.ty, target);
        let fit = if is_itself && !matches!(value.form, Form::List(_)) && !target.is_scalar() {
            if self.is_same_type(&value.ty, target) { Fit::Exact } else { Fit::Converted }
        } else {
            self.fit_by_value(value, target)?
        };
        match (is_rvalue, target.is_const) {
            _ if value.ty.is_unknown() || target.is_unknown() => Some(Fit::Doubtful),
            (true, _) => Some(fit).filter(|_| !(is_lvalue && is_itself)),
            (false, true) if is_lvalue && value.ty.is_const => Some(fit),
            (false, true) => Some(fit.max(Fit::AddsConst)),
            (false, false) => {
                let is_stream = target.kind == Kind::Plain(Plain::Stream) && is_itself;
                Some(fit).filter(|fit| {
                    (is_lvalue && !value.ty.is_const && (is_itself || *fit == Fit::Doubtful)) || is_stream
                })
            }
        }
    }

    fn fit_by_value(&self, value: &Value, parameter: &Ty) -> Option<Fit> {
        let from = value.ty.decayed();
        let is_null = value.is_null();
        if let Form::List(entries) = &value.form {
            return Some(Fit::Doubtful)
                .filter(|_| entries.len() <= 1 || !(parameter.is_integer() || parameter.pointee().is_some()));
        }
        Some(match (&from.kind, &parameter.kind) {
            (Kind::Unknown(_), _) | (_, Kind::Unknown(_)) => Fit::Doubtful,
            // Enumerations, `long long` and a library's results are not told from other integers.
            (Kind::Integer { .. }, Kind::Integer { .. }) if from.kind != parameter.kind => Fit::Promoted,
            (Kind::Real { bytes: None }, _) | (_, Kind::Real { bytes: None })
                if from.is_number() && parameter.is_number() =>
            {
                Fit::Doubtful
            }
            _ if self.is_same_type(&from, parameter) => Fit::Exact,
            (Kind::Real { bytes: Some(4) }, Kind::Real { bytes: Some(8) }) => Fit::Promoted,
            _ if from.is_number() && parameter.is_number() => Fit::Converted,
            (_, Kind::Pointer(_)) if is_null => Fit::Converted,
            (Kind::Pointer(from), Kind::Pointer(to)) => self.fit_of_pointers(value, from, to)?,
            (Kind::Pointer(_), Kind::Bool) => Fit::Converted,
            (Kind::Plain(Plain::Other), _) if parameter.is_scalar() => Fit::Doubtful,
            (_, Kind::Plain(Plain::Other)) if from.is_scalar() => Fit::Doubtful,
            (Kind::Pointer(target), Kind::Plain(Plain::Text)) if target.is_character() => Fit::Constructed,
            (Kind::Record(_), Kind::Record(_)) if self.is_derived(&from, parameter) => Fit::Converted,
            (Kind::Record(_) | Kind::Pointer(_), Kind::Callable(..)) => Fit::Constructed,
            (Kind::Owner { .. } | Kind::Pointer(_), Kind::Owner { .. }) if is_null || !from.is_scalar() => {
                Fit::Constructed
            }
            (_, Kind::Span(element, _)) if value.ty.inner().is_some_and(|own| self.is_same_type(own, element)) => {
                Fit::Constructed
            }
            (Kind::Record(record), _) if self.converts_itself(*record, parameter) => Fit::Constructed,
            (_, Kind::Record(record)) if self.is_made_from(self.completed(*record), value) => Fit::Constructed,
            _ => return None,
        })
    }

    fn fit_of_pointers(&self, value: &Value, from: &Ty, to: &Ty) -> Option<Fit> {
        let is_literal = matches!(value.form, Form::Computed(Expr::Scalar(_)));
        let is_open = |ty: &Ty| {
            ty.layers().any(|ty| ty.is_unknown() || ty.kind == Kind::Real { bytes: None } || *ty == Ty::plain())
        };
        match (&from.kind, &to.kind) {
            _ if from.is_const && !to.is_const && !is_literal => None,
            (Kind::Function(_), Kind::Function(_)) => Some(Fit::Doubtful),
            _ if self.is_same_type(from, to) => {
                Some(if from.is_const == to.is_const { Fit::Exact } else { Fit::AddsConst })
            }
            _ if is_open(from) || is_open(to) => Some(Fit::Doubtful),
            (_, Kind::Void) => Some(Fit::Converted),
            (Kind::Pointer(from), Kind::Pointer(to)) => {
                self.fit_of_pointers(value, from, to).map(|fit| fit.max(Fit::AddsConst))
            }
            _ => self.is_derived(from, to).then_some(Fit::Converted),
        }
    }

    fn converts_itself(&self, record: crate::program::RecordId, to: &Ty) -> bool {
        let is_function = to.pointee().is_some_and(|target| matches!(target.kind, Kind::Function(_)));
        !self.routines_of(record, if is_function { "operator()" } else { CONVERSION }).is_empty()
    }

    /// Whether a class has a constructor for this one argument.
    fn is_made_from(&self, record: crate::program::RecordId, value: &Value) -> bool {
        self.class(record).constructors.iter().any(|constructor| {
            let first = self.routines[*constructor].signature.parameters.first().map(Ty::referred);
            let fits = |first: &Ty| match self.record_of(first) {
                Some(_) => self.is_same_type(first, &value.ty),
                None => self.fit_by_value(value, first).is_some(),
            };
            self.takes_count(*constructor, 1) && first.is_some_and(fits)
        })
    }
}
