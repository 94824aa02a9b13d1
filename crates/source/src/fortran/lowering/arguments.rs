//! Matches actual arguments with dummies, and passes them as a compiler does.

use super::{
    Lowerer,
    value::{Located, Resolved, any_scalar, assign, bind, touch},
};
use crate::{
    fortran::{
        names::{Base, Dummy, Holder, Object, Procedure},
        syntax::tree::{Argument, Expression},
    },
    program::{Access, Callee, Expr, Place, StatementKind, Storage, Subscript},
};

#[derive(Clone)]
pub struct Actual {
    pub keyword: Option<String>,
    pub resolved: Resolved,
}

/// The arguments of one call, and the copies that the compiler makes around it.
#[derive(Default, PartialEq)]
pub(super) struct Passing {
    pub before: Vec<Expr>,
    pub arguments: Vec<Expr>,
    pub afterwards: Vec<Expr>,
}

/// For each dummy, the actual argument that it takes. `None` if there is one that no dummy takes.
pub(super) fn arranged<'a>(procedure: &Procedure, actuals: &'a [Actual]) -> Option<Vec<Option<&'a Actual>>> {
    let mut arranged = vec![None; procedure.dummies.len()];
    for (index, actual) in actuals.iter().enumerate() {
        let position = match &actual.keyword {
            Some(keyword) => procedure.dummies.iter().position(|dummy| dummy.name == *keyword)?,
            None => index,
        };
        *arranged.get_mut(position)? = Some(actual);
    }
    Some(arranged)
}

/// One element of an array, and it is not known which.
fn any_element(array: &Located) -> Option<Place> {
    let any_index = |subscript: &Subscript| match subscript {
        Subscript::Index(_) => subscript.clone(),
        _ => Subscript::Index(any_scalar()),
    };
    match &array.place {
        Place::Subscripted(whole, subscripts) => {
            Some(Place::Subscripted(whole.clone(), subscripts.iter().map(any_index).collect()))
        }
        whole if array.is_contiguous => {
            Some(Place::Subscripted(Box::new(whole.clone()), vec![Subscript::Index(any_scalar()); array.object.rank?]))
        }
        _ => None,
    }
}

impl Lowerer<'_> {
    pub(super) fn actuals(&mut self, arguments: &[Argument]) -> Vec<Actual> {
        let passed = arguments.iter().filter(|argument| !matches!(argument.value, Expression::AlternateReturn(_)));
        passed
            .map(|Argument { keyword, value }| Actual { keyword: keyword.clone(), resolved: self.resolve(value) })
            .collect()
    }

    /// As a routine without an interface takes them.
    pub fn by_address(&mut self, actuals: Vec<Actual>) -> Vec<Expr> {
        let pass = |actual: Actual| match actual.resolved {
            Resolved::Located(located) if !located.has_vector_subscript() => located.using(Expr::Address),
            other => other.load(self.names).expr,
        };
        actuals.into_iter().map(pass).collect()
    }

    /// Whether a generic name may stand for this procedure.
    pub(super) fn may_take(&self, procedure: &Procedure, actuals: &[Actual]) -> bool {
        let Some(arranged) = arranged(procedure, actuals) else { return false };
        procedure.dummies.iter().zip(arranged).all(|(dummy, actual)| {
            let Some(Actual { resolved, .. }) = actual else { return dummy.is_optional };
            let ranks = dummy.object.rank.zip(resolved.rank());
            let fits_rank = procedure.is_elemental || ranks.is_none_or(|(dummy, actual)| dummy == actual);
            fits_rank && self.may_fit(&dummy.object.base, resolved.base())
        })
    }

    fn may_fit(&self, dummy: &Base, actual: &Base) -> bool {
        match (dummy, actual) {
            (Base::Unknown(_) | Base::Procedure(_), _) | (_, Base::Unknown(_) | Base::Procedure(_)) => true,
            (Base::Derived { id: wanted, is_polymorphic }, Base::Derived { id, .. }) => {
                wanted == id || (*is_polymorphic && self.names.ancestors(*id).any(|ancestor| ancestor == *wanted))
            }

            _ if std::mem::discriminant(dummy) == std::mem::discriminant(actual) => {
                dummy.kind().zip(actual.kind()).is_none_or(|(dummy, actual)| dummy == actual)
            }
            _ => false,
        }
    }

    /// `None` if the arguments do not suit the procedure.
    pub(super) fn passing(&mut self, procedure: &Procedure, actuals: &[Actual]) -> Option<Passing> {
        let mut passing = Passing::default();
        for (dummy, actual) in procedure.dummies.iter().zip(arranged(procedure, actuals)?) {
            let argument = match actual.map(|actual| actual.resolved.clone()) {
                None => Expr::Null,
                Some(array) if procedure.is_elemental && array.rank().is_some_and(|rank| rank > 0) => {
                    self.pass_element(dummy, array, &mut passing)?
                }
                Some(Resolved::Located(located)) if !dummy.is_value && !located.has_vector_subscript() => {
                    self.pass_variable(dummy, located, &mut passing)?
                }
                Some(other) => other.load(self.names).expr,
            };
            passing.arguments.push(argument);
        }
        Some(passing)
    }

    /// Any dummy may be an array of explicit shape.
    pub(super) fn passing_without_interface(&mut self, actuals: Vec<Actual>) -> Passing {
        let mut passing = Passing::default();
        for Actual { resolved, .. } in actuals {
            let argument = match resolved {
                Resolved::Located(located) if !located.has_vector_subscript() => {
                    let object = Object { holder: Holder::Plain, ..located.object.clone() };
                    let dummy = Dummy {
                        name: String::new(),
                        object,
                        is_value: false,
                        is_optional: false,
                        is_intent_in: false,
                        needs_contiguous: true,
                    };
                    self.pass_variable(&dummy, located, &mut passing)
                        .unwrap_or_else(|| self.unreadable("this argument"))
                }
                other => other.load(self.names).expr,
            };
            passing.arguments.push(argument);
        }
        passing
    }

    /// The call is made for each element. Where elements hold no addresses, it is enough to touch the whole section.
    fn pass_element(&mut self, dummy: &Dummy, array: Resolved, passing: &mut Passing) -> Option<Expr> {
        if self.holds_addresses(&dummy.object.base) {
            let Resolved::Located(located) = array else { return None };
            passing.before.push(located.clone().load(self.names).expr);
            return any_element(&located).filter(|_| !located.has_effects).map(Expr::Address);
        }
        match array {
            Resolved::Located(located) if !dummy.is_intent_in && !dummy.is_value => {
                passing.before.push(located.update(self.names, Vec::new()));
            }
            other => passing.before.push(other.load(self.names).expr),
        }
        Some(any_scalar())
    }

    fn pass_variable(&mut self, dummy: &Dummy, actual: Located, passing: &mut Passing) -> Option<Expr> {
        let is_procedure = matches!(dummy.object.base, Base::Procedure(_));
        if dummy.object.holder != Holder::Plain && !is_procedure {
            return Some(self.pass_to_pointer(dummy, actual, passing));
        }
        let actual = actual.data(self.names);
        let is_unknown = actual.object.rank.is_none();
        if actual.is_partial && !is_unknown {
            // The routine sees a string or a real of its own, and what it does to that is not followed.
            passing.before.push(actual.clone().update(self.names, Vec::new()));
            return Some(if actual.object.is_array() { Expr::ArrayValue(Vec::new()) } else { any_scalar() });
        }
        if is_unknown && dummy.object.is_array() {
            return Some(self.call_missing_for(actual));
        }
        let is_copied = dummy.needs_contiguous && actual.object.is_array() && !actual.is_contiguous;
        if is_copied {
            // The compiler packs such a section into a copy, and unpacks it, unless its elements are neighbours after
            // all.
            if actual.has_effects {
                return None;
            }
            passing.before.push(actual.clone().load(self.names).expr);
            if !dummy.is_intent_in {
                passing.afterwards.push(actual.clone().update(self.names, Vec::new()));
            }
        }
        // Old programs hand an array to a scalar dummy, which passes it on as an array.
        if dummy.object.rank == Some(0) && actual.object.is_array() && !matches!(dummy.object.base, Base::Unknown(_)) {
            return Some(touch(actual.using(Expr::Address), Access::ReadAndWrite));
        }
        Some(actual.using(Expr::Address))
    }

    /// The address of something whose declaration is not among the files.
    pub(super) fn call_missing_for(&mut self, unknown: Located) -> Expr {
        let mut place = &unknown.place;
        while let Place::Field(inner, _) | Place::Subscripted(inner, _) = place {
            place = inner;
        }
        let name =
            if let Place::Variable(variable) = place { self.program[*variable].name.clone() } else { String::new() };
        let address = unknown.using(Expr::Address);
        self.call(Callee::Missing(name), vec![address])
    }

    /// A pointer dummy with `intent(in)` also takes a target, through a pointer that the compiler makes.
    fn pass_to_pointer(&mut self, dummy: &Dummy, mut actual: Located, passing: &mut Passing) -> Expr {
        if actual.object.holder == dummy.object.holder {
            passing.before.append(&mut actual.before);
            return Expr::Address(actual.place);
        }
        let ty = self.names.object_type(&dummy.object, Storage::Own);
        let pointer = self.temporary(ty);
        let place = Place::Variable(pointer);
        let address =
            if actual.object.rank.is_none() { self.call_missing_for(actual) } else { actual.address(self.names) };
        let pointing =
            if dummy.object.is_array() { bind(place.clone(), address) } else { assign(place.clone(), address) };
        let declaration = self.embedded(StatementKind::Declare { variable: pointer, initialise: Some(pointing) });
        passing.before.push(declaration);
        Expr::Address(place)
    }
}
