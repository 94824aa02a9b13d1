//! Tells variables from calls, and lowers subscripts, substrings and components.

use std::borrow::Cow;

use super::{
    Lowerer,
    value::{Located, Resolved, Value, either},
};
use crate::{
    fortran::{
        names::{Base, Holder, Meaning, Object, Symbol, Variable, written_name},
        syntax::tree::{Argument, Designator, Expression, Part},
    },
    program::{Callee, Expr, Lifetime, Place, StatementKind, Storage, Subscript, Type},
};

fn is_substring(arguments: &[Argument]) -> bool {
    matches!(arguments, [Argument { value: Expression::Range(_), .. }])
}

/// Whether the elements of a section are neighbours if those of its array are: `a(:, i:j, k)`, but not `a(k, :)`.
fn are_neighbours(subscripts: &[Subscript]) -> bool {
    let is_full =
        |subscript: &&Subscript| matches!(subscript, Subscript::Range { lower: None, upper: None, stride: None });
    let mut rest = subscripts.iter().skip_while(is_full);
    matches!(rest.next(), None | Some(Subscript::Index(_) | Subscript::Range { stride: None, .. }))
        && rest.all(|subscript| matches!(subscript, Subscript::Index(_)))
}

impl Lowerer<'_> {
    /// A variable if the expression is one, and else its value.
    pub fn resolve(&mut self, expression: &Expression) -> Resolved {
        match expression {
            Expression::Designator(designator) => self.designator(designator),
            other => Resolved::Value(self.value(other)),
        }
    }

    pub(super) fn designator(&mut self, designator: &Designator) -> Resolved {
        let effect_count = self.effect_count;
        let levels = designator.parts.len() + 1;
        self.designator_depth += 1;
        let mut resolved =
            self.nested(levels, |this| this.parts(designator)).unwrap_or(Resolved::Value(Value::unknown(Expr::Null)));
        self.designator_depth -= 1;
        if let Resolved::Located(located) = &mut resolved {
            located.has_effects = self.effect_count != effect_count;
        }
        resolved
    }

    /// What is assigned to, allocated or pointed. A part of something unknown stands for that whole thing.
    pub(super) fn target(&mut self, designator: &Designator) -> Option<Located> {
        let start = self.known_start(designator);
        let Resolved::Located(mut located) = self.designator(&start) else { return None };
        for part in &designator.parts[start.parts.len()..] {
            located = self.unknown_part(located.data(self.names), part);
        }
        Some(located)
    }

    /// The designator up to the first thing whose type is not known.
    fn known_start<'d>(&self, designator: &'d Designator) -> Cow<'d, Designator> {
        let meaning = self.names.lookup(self.namespace, &designator.name);
        let mut object = meaning.variable().map(|variable| &variable.object);
        let is_foreign = matches!(meaning.symbols.as_slice(), [] | [Symbol::Foreign(_)]);
        let mut length = if is_foreign { 0 } else { designator.parts.len() };
        for (index, part) in designator.parts.iter().enumerate() {
            let (Part::Component(name), Some(Object { base, .. })) = (part, object) else { continue };
            let Base::Derived { id, .. } = base else {
                length = if matches!(base, Base::Unknown(_)) { index } else { length };
                break;
            };
            object = self.names.types[id.0]
                .components
                .iter()
                .find(|component| component.name == *name)
                .map(|found| &found.object);
        }
        if length == designator.parts.len() {
            return Cow::Borrowed(designator);
        }
        Cow::Owned(Designator { name: designator.name.clone(), parts: designator.parts[..length].to_vec() })
    }

    fn parts(&mut self, Designator { name, parts }: &Designator) -> Resolved {
        let meaning = self.names.lookup(self.namespace, name);
        let is_data = |variable: &Variable, arguments| {
            variable.object.is_array()
                || (matches!(variable.object.base, Base::Character(_)) && is_substring(arguments))
        };
        let (mut resolved, mut rest) = match parts.as_slice() {
            [Part::Arguments(arguments), rest @ ..]
                if !meaning.variable().is_some_and(|found| is_data(found, arguments)) =>
            {
                (self.call_named(name, meaning, arguments), rest)
            }
            all => (self.named(name, meaning), all),
        };
        while let [part, after @ ..] = rest {
            rest = after;
            let Resolved::Located(located) = resolved else {
                return self.part_of_value(resolved.load(self.names), part, rest);
            };
            resolved = match (part, after) {
                (Part::Component(name), [Part::Arguments(arguments), after @ ..]) if self.is_method(&located, name) => {
                    rest = after;
                    self.call_method(located.data(self.names), name, arguments)
                }
                (Part::Component(name), _) => Resolved::Located(self.component(located.data(self.names), name)),
                (Part::Arguments(arguments), _) => {
                    Resolved::Located(self.subscripted(located.data(self.names), arguments))
                }
                (Part::Coindex(_), _) => Resolved::Located(self.unknown_part(located.data(self.names), part)),
            };
        }
        resolved
    }

    /// What looked like a call of a missing routine may have been an element of an array of records.
    fn part_of_value(&mut self, value: Value, part: &Part, rest: &[Part]) -> Resolved {
        let mut arguments = vec![value.expr];
        for part in std::iter::once(part).chain(rest) {
            if let Part::Arguments(list) | Part::Coindex(list) = part {
                let actuals = self.actuals(list);
                arguments.extend(self.by_address(actuals));
            }
        }
        if let Expr::Call(call) = &arguments[0]
            && let Callee::Missing(name) = &call.callee
        {
            return Resolved::Value(Value::unknown(self.call(Callee::Missing(name.clone()), arguments)));
        }
        Resolved::Value(Value::unknown(self.unreadable("a part of a function's result")))
    }

    /// A name without parentheses.
    fn named(&mut self, name: &str, meaning: Meaning) -> Resolved {
        if let Some(variable) = meaning.variable() {
            return Resolved::Located(Located::new(Place::Variable(variable.id), variable.object.clone()));
        }
        match meaning.symbols.as_slice() {
            [] => Resolved::Located(self.undeclared(name, meaning.may_be_foreign)),
            [Symbol::Foreign(name)] => Resolved::Located(self.foreign(name)),
            symbols if symbols.iter().any(|symbol| matches!(symbol, Symbol::Variable(_))) => {
                Resolved::Value(self.one_of_several_variables(name, symbols))
            }
            symbols => Resolved::Value(self.procedure_value(symbols)),
        }
    }

    /// Modules for different builds often declare the same constants.
    pub(super) fn one_of_several_variables(&mut self, name: &str, symbols: &[Symbol]) -> Value {
        let constant = |symbol: &Symbol| match symbol {
            Symbol::Variable(found) if self.program[found.id].is_constant && !found.object.is_array() => {
                Some(Value::scalar(Expr::Load(Place::Variable(found.id)), found.object.base.clone()))
            }
            _ => None,
        };
        match symbols.iter().map(constant).collect::<Option<Vec<Value>>>().as_deref() {
            Some([first, second]) => Value { expr: either(first.expr.clone(), second.expr.clone()), ..first.clone() },
            Some([first, ..]) => Value::elemental(Vec::new(), first.base.clone()),
            _ => {
                Value::unknown(self.unreadable(&format!("`{name}`, which means different things in different builds")))
            }
        }
    }

    fn foreign(&mut self, name: &str) -> Located {
        let span = self.source.span;
        let (variable, object) = self.declarer().foreign_variable(name, span);
        Located::new(Place::Variable(variable), object)
    }

    fn undeclared(&mut self, name: &str, may_be_foreign: bool) -> Located {
        let base = self.names.implicit_base(self.unit_namespace, name);
        let Some(base) = base.filter(|_| !may_be_foreign) else {
            return self.foreign(name);
        };
        let (object, span) = (Object::scalar(base), self.source.span);
        let ty = self.names.object_type(&object, Storage::Own);
        let lifetime = if self.names[self.unit_namespace].saves_all { Lifetime::Private } else { Lifetime::Local };
        let written = written_name(name, &self.source);
        let id = self.declarer().add_variable(written, ty, lifetime, span);
        if lifetime == Lifetime::Local {
            self.implicit_variables.push(id);
        } else {
            let declaration = self.fixed(StatementKind::Declare { variable: id, initialise: None });
            self.program.startup.push(declaration);
        }
        let variable = Variable { id, object: object.clone(), constant: None };
        self.names.add_symbol(self.unit_namespace, name, Symbol::Variable(variable));
        Located::new(Place::Variable(id), object)
    }

    fn is_method(&self, owner: &Located, name: &str) -> bool {
        match &owner.object.base {
            Base::Derived { id, .. } => match self.names.types[id.0].components.iter().find(|found| found.name == name)
            {
                Some(component) => matches!(component.object.base, Base::Procedure(_)),
                None => true,
            },
            base => matches!(base, Base::Unknown(_)),
        }
    }

    pub(super) fn component(&mut self, owner: Located, name: &str) -> Located {
        let id = match owner.object.base {
            Base::Derived { id, .. } if !owner.is_partial => id,
            Base::Complex(kind) if matches!(name, "re" | "im") => {
                let object = Object { base: Base::Real(kind), rank: owner.object.rank, holder: Holder::Plain };
                return Located { object, is_partial: true, is_contiguous: false, ..owner };
            }
            _ => return self.unknown_part(owner, &Part::Component(name.to_owned())),
        };
        if let Some(component) = self.names.types[id.0].components.iter().find(|component| component.name == name) {
            let is_spread = owner.object.is_array();
            let rank = if is_spread { owner.object.rank } else { component.object.rank };
            let object = Object { rank, ..component.object.clone() };
            let place = Place::Field(Box::new(owner.place), component.field);
            // Subscripts of the component still count its own dimensions.
            return Located { place, object, is_contiguous: owner.is_contiguous && !is_spread, ..owner };
        }
        let parent = self.names.ancestors(id).skip(1).find(|ancestor| self.names.types[ancestor.0].name == name);
        match parent {
            Some(id) => {
                let object = Object {
                    base: Base::Derived { id, is_polymorphic: false },
                    rank: owner.object.rank,
                    holder: Holder::Plain,
                };
                Located { object, ..owner }
            }
            None => self.unknown_part(owner, &Part::Component(name.to_owned())),
        }
    }

    fn unknown_part(&mut self, mut owner: Located, part: &Part) -> Located {
        if let Part::Arguments(arguments) | Part::Coindex(arguments) = part {
            owner.before.extend(arguments.iter().map(|argument| self.value(&argument.value).expr));
        }
        if !matches!(part, Part::Coindex(_)) {
            (owner.object, owner.is_partial) = (Object::unknown("unknown"), true);
        }
        owner
    }

    /// The number of subscripts that a place takes.
    fn dimension_count(&self, place: &Place) -> usize {
        let mut ty = match place {
            Place::Variable(variable) => &self.program[*variable].ty,
            Place::Field(_, field) => &self.program[*field].ty,
            _ => return 0,
        };
        if let Type::Reference(referred) = ty {
            ty = referred;
        }
        if let Type::Shaped { bounds, .. } = ty { bounds.len() } else { 0 }
    }

    fn subscripted(&mut self, array: Located, arguments: &[Argument]) -> Located {
        if array.is_partial || self.dimension_count(&array.place) != arguments.len() || arguments.is_empty() {
            let object = array.object.clone();
            let part = self.unknown_part(array, &Part::Arguments(arguments.to_vec()));
            let is_text = matches!(object.base, Base::Character(_)) && is_substring(arguments);
            let text = Object { base: Base::Character(None), rank: object.rank, holder: Holder::Plain };
            return if is_text { Located { object: text, ..part } } else { part };
        }
        let subscripts: Vec<Subscript> = arguments.iter().map(|argument| self.subscript(&argument.value)).collect();
        // In `cells(:)%corner(2)` the rank comes from `cells`.
        let outer_rank = if array.is_contiguous { None } else { array.object.rank };
        let rank = subscripts.iter().filter(|subscript| !matches!(subscript, Subscript::Index(_))).count();
        let is_spread = matches!(&array.place, Place::Field(..)) && outer_rank.is_some() && rank == 0;
        let object =
            Object { rank: if is_spread { outer_rank } else { Some(rank) }, holder: Holder::Plain, ..array.object };
        let is_contiguous = array.is_contiguous && are_neighbours(&subscripts);
        Located { place: Place::Subscripted(Box::new(array.place), subscripts), object, is_contiguous, ..array }
    }

    fn subscript(&mut self, subscript: &Expression) -> Subscript {
        if let Expression::Range(range) = subscript {
            let [lower, upper, stride] =
                range.each_ref().map(|bound| bound.as_ref().map(|bound| Box::new(self.integer(bound))));
            return Subscript::Range { lower, upper, stride: stride.filter(|stride| **stride != Expr::Integer(1)) };
        }
        let value = self.value(subscript);
        match value.rank {
            Some(0) if value.base.is_followed() => Subscript::Index(value.expr),
            Some(0) => Subscript::Index(Expr::Scalar(vec![value.expr])),
            // An index of unknown rank may touch any element of its dimension, as a vector may.
            _ => Subscript::Vector(value.expr),
        }
    }
}
