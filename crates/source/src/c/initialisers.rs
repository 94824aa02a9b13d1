//! Initialisers: how a variable starts, lists in braces, and the members in a constructor.

use std::{collections::VecDeque, rc::Rc};

use super::{
    Failure, Form, Lowered, Lowerer, Site, Value,
    build::{self, Part},
    fail, first_child,
    names::{Path, Symbol},
    part,
    tree::Node,
    types::{Kind, Ty},
};
use crate::program::{Access, Block, Expr, FieldId, Hazard, Lifetime, Place, RecordId, StatementKind, VariableId};

/// A longer list of numbers is one write, and its integers are not followed. Judged.
const MAX_LISTED_ELEMENTS: usize = 16;

/// What a declaration gives its variable.
pub enum Start {
    Nothing,
    Node(Rc<Node>),
    Value(Value),
    /// Its text depends on the build.
    Unknown(Rc<Node>),
    Failed(Rc<Node>, Failure),
}

/// One value in a list in braces.
#[derive(Clone)]
pub struct Entry {
    designators: Vec<Designator>,
    pub value: Value,
}

#[derive(Clone)]
enum Designator {
    Field(String),
    Index(i64),
}

impl Lowerer<'_> {
    /// What initialises a variable. If that is unreadable, so is the result.
    pub(super) fn start_variable(&mut self, variable: VariableId, start: Start) -> Lowered<Option<Expr>> {
        let (place, ty) = (Place::Variable(variable), self.type_of(variable).clone());
        let is_zeroed = self.program[variable].lifetime != Lifetime::Local;
        let (node, lowered) = match start {
            Start::Nothing => (None, self.default_steps(&place, &ty, is_zeroed)),
            Start::Value(value) => (None, self.initialise(&place, &ty, value).map(|step| vec![step])),
            Start::Node(node) => (Some(node.clone()), self.initialise_from(&place, &ty, &node).map(|step| vec![step])),
            Start::Unknown(node) => (Some(node), fail("an initialiser whose text depends on the build")),
            Start::Failed(node, failure) => (Some(node), Err(failure)),
        };
        let unreadable = match (lowered, node) {
            (Ok(steps), _) => return Ok((!steps.is_empty()).then(|| build::sequence(steps))),
            (Err(failure), Some(node)) if super::unreadable::may_jump(&node) => return Err(failure),
            (Err(failure), Some(node)) if ty.is_reference() || ty.is_scalar() => self.unreadable(&node, failure),
            (Err(failure), Some(node)) => return Ok(Some(self.unreadable_with(&node, failure, vec![variable]))),
            (Err(failure), None) if ty.is_reference() || self.frame.function.is_some() => return Err(failure),
            (Err(failure), None) => return Ok(Some(self.unreadable_text(&[], failure, vec![variable]))),
        };
        Ok(Some(if ty.is_reference() {
            Expr::Bind(place, Box::new(unreadable))
        } else {
            build::assign(place, unreadable)
        }))
    }

    /// `node` is an expression, a list in braces or a constructor's arguments.
    pub(super) fn initialise_from(&mut self, place: &Place, ty: &Ty, node: &Rc<Node>) -> Lowered<Expr> {
        if node.kind() == "argument_list" {
            let values = self.values(node)?;
            return self.construct(place, ty, values);
        }
        let value = self.value(node)?;
        self.initialise(place, ty, value)
    }

    pub(super) fn list_value(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let mut entries = Vec::new();
        for entry in node.named() {
            let mut designators = Vec::new();
            for designator in entry.fields("designator") {
                designators.push(match designator.kind() {
                    "field_identifier" => Designator::Field(designator.text().to_owned()),
                    "field_designator" => Designator::Field(first_child(designator)?.text().to_owned()),
                    _ => {
                        let index = self.integer(first_child(designator)?)?;
                        let index = self.fold(&index).filter(|_| designator.kind() == "subscript_designator");
                        Designator::Index(index.ok_or(Failure::Unreadable("this designator".into()))?)
                    }
                });
            }
            let value = self.value(if designators.is_empty() { entry } else { part(entry, "value")? })?;
            entries.push(Entry { designators, value });
        }
        Ok(Value { form: Form::List(entries), ty: Kind::Void.into() })
    }

    pub(super) fn compound_literal(&mut self, node: &Rc<Node>) -> Lowered<Value> {
        let (written, list) = (part(node, "type")?, self.value(part(node, "value")?)?);
        let ty = match written.kind() {
            "type_descriptor" => self.described_type(written)?,
            _ if written.text().is_empty() => return Ok(list),
            _ => self.specified_type(written)?,
        };
        if self.is_cpp() && ty.is_scalar() {
            return self.cast(list, ty);
        }
        self.fresh(ty.clone(), |this, place| this.initialise(place, &ty, list))
    }

    pub(super) fn initialise_from_list(&mut self, place: &Place, ty: &Ty, entries: Vec<Entry>) -> Lowered<Expr> {
        let is_copy =
            matches!(&entries[..], [only] if only.designators.is_empty() && self.is_same_type(&only.value.ty, ty));
        if let (Kind::Vector(element), false) = (&ty.kind, is_copy) {
            let mut steps = vec![Self::allocate_vector(place, Expr::Integer(entries.len() as i64))];
            self.fill_elements(Expr::Data(place.clone()), element, None, &mut entries.into(), &mut steps)?;
            return Ok(build::sequence(steps));
        }
        if is_copy || !self.is_aggregate(ty) {
            return self.construct_from_list(place, ty, entries);
        }
        let (mut steps, mut entries) = (Vec::new(), VecDeque::from(entries));
        // A `std::array` may have a second pair of braces.
        if let (Kind::Array { element, is_value: true, .. }, 1) = (&ty.kind, entries.len())
            && let Form::List(inner) = &entries[0].value.form
            && (element.is_scalar() || inner.iter().all(|entry| matches!(entry.value.form, Form::List(_))))
        {
            entries = inner.clone().into();
        }
        self.fill(place, ty, &mut entries, &mut steps)?;
        if entries.is_empty() { Ok(build::sequence(steps)) } else { fail("this list") }
    }

    fn construct_from_list(&mut self, place: &Place, ty: &Ty, entries: Vec<Entry>) -> Lowered<Expr> {
        let takes_list = |constructor: &usize| {
            let parameters = &self.routines[*constructor].signature.parameters;
            matches!(&parameters[..], [only] if matches!(only.kind, Kind::Vector(_)))
        };
        let constructors = self.record_of(ty).map_or(&[][..], |record| &self.class(record).constructors);
        if !entries.is_empty()
            && constructors.iter().any(takes_list)
            && entries.iter().all(|entry| entry.value.ty.is_scalar())
        {
            return fail("a list that may be an `initializer_list`");
        }
        self.construct(place, ty, entries.into_iter().map(|entry| entry.value).collect())
    }

    pub(super) fn is_aggregate(&self, ty: &Ty) -> bool {
        let has_no_constructor = |record| {
            let class = self.class(record);
            class.constructors.is_empty()
                && class.inherited_constructors.is_empty()
                && class.is_complete
                && !class.is_partial
        };
        matches!(ty.kind, Kind::Array { .. }) || self.record_of(ty).is_some_and(has_no_constructor)
    }

    pub(super) fn entries_of(values: Vec<Value>) -> Vec<Entry> {
        values.into_iter().map(|value| Entry { designators: Vec::new(), value }).collect()
    }

    /// Initialises an aggregate with as many entries as it takes.
    fn fill(&mut self, place: &Place, ty: &Ty, entries: &mut VecDeque<Entry>, steps: &mut Vec<Expr>) -> Lowered<()> {
        if let Kind::Array { element, length, .. } = &ty.kind {
            let length = length.as_ref().and_then(|length| self.fold(length));
            let first = Expr::Address(place.clone());
            if entries.iter().any(|entry| !entry.designators.is_empty()) {
                steps.extend(self.default_steps(place, ty, true)?);
                return self.fill_elements(first, element, length, entries, steps).map(drop);
            }
            let count = self.fill_elements(first.clone(), element, length, entries, steps)?;
            if let Kind::Array { length: Some(declared), .. } = &ty.kind
                && length != Some(count)
            {
                let rest = build::offset(first, Expr::Integer(count), element);
                steps.push(self.default_elements(rest, build::plus((**declared).clone(), -count), element, true)?);
            }
            return Ok(());
        }
        let Some(record) =
            self.record_of(ty).filter(|record| self.class(*record).bases.is_empty() || entries.is_empty())
        else {
            return fail("this list");
        };
        let (fields, mut given, mut next) = (self.program[record].fields.clone(), Vec::new(), 0);
        let first_step = steps.len();
        while let Some(entry) = entries.front_mut() {
            if let Some(Designator::Field(name)) = entry.designators.first() {
                let Some(index) = fields.iter().position(|field| self.program[*field].name == *name) else { break };
                entry.designators.remove(0);
                next = index;
            }
            let Some(field) = fields.get(next).copied() else { break };
            let (own, ty) = (self.field_place(place, ty, field), self.member(field).ty.clone());
            let is_again = given.contains(&field);
            if self.member(field).is_overlaid && !ty.is_number() || is_again {
                return fail("this list");
            }
            self.fill_part(&own, &ty, entries, steps)?;
            if self.member(field).is_bit_field {
                steps.push(build::assign(own, build::unknown()));
            }
            given.push(field);
            next += 1;
        }
        let mut rest = Vec::new();
        for field in fields.into_iter().filter(|field| !given.contains(field)) {
            let is_default = self.member(field).default.is_some();
            let start = self.start_member(place, record, field, true)?;
            if is_default { steps.extend(start) } else { rest.extend(start) }
        }
        steps.splice(first_step..first_step, rest);
        Ok(())
    }

    /// A member of a union is only reached through its hazard.
    fn field_place(&self, object: &Place, ty: &Ty, field: FieldId) -> Place {
        if !self.member(field).is_overlaid {
            return build::field(object, field);
        }
        build::field(
            &build::target(Expr::Endanger(Box::new(Expr::Address(object.clone())), Hazard::Overlaid), ty),
            field,
        )
    }

    /// Returns the index after the last that it has filled.
    fn fill_elements(
        &mut self,
        first: Expr,
        element: &Ty,
        length: Option<i64>,
        entries: &mut VecDeque<Entry>,
        steps: &mut Vec<Expr>,
    ) -> Lowered<i64> {
        let count = length.map_or(entries.len(), |length| entries.len().min(length.max(0) as usize));
        let is_number = |entry: &Entry| entry.designators.is_empty() && entry.value.ty.is_number();
        if element.is_number() && count > MAX_LISTED_ELEMENTS && entries.iter().take(count).all(is_number) {
            let values: Lowered<Vec<Expr>> = entries.drain(..count).map(|entry| self.read(entry.value)).collect();
            steps.push(build::scalar(values?));
            steps.push(build::touch(
                first,
                Some(build::bytes_of(Expr::Integer(count as i64), element)),
                Access::Overwrite,
            ));
            return Ok(count as i64);
        }
        let mut next = 0;
        while let Some(entry) = entries.front_mut() {
            match entry.designators.first() {
                Some(Designator::Index(index)) => next = *index,
                Some(Designator::Field(_)) => break,
                None if length.is_some_and(|length| next >= length) => break,
                None => {}
            }
            entry.designators.drain(..entry.designators.len().min(1));
            self.fill_part(&build::element(first.clone(), Expr::Integer(next), element), element, entries, steps)?;
            next = next.saturating_add(1);
        }
        Ok(next)
    }

    /// Initialises a field or an element from the next entry, or from several if its braces are left out.
    fn fill_part(
        &mut self,
        place: &Place,
        ty: &Ty,
        entries: &mut VecDeque<Entry>,
        steps: &mut Vec<Expr>,
    ) -> Lowered<()> {
        let Entry { designators, value } = &entries[0];
        let is_text = ty.inner().is_some_and(Ty::is_character) && value.ty.pointee().is_some();
        let is_whole = matches!(value.form, Form::List(_)) || self.is_same_type(&value.ty, ty) || is_text;
        if designators.is_empty() && (is_whole || !self.is_aggregate(ty)) {
            let value = entries.pop_front().expect("there is an entry").value;
            steps.push(self.initialise(place, ty, value)?);
            return Ok(());
        }
        // The designators after the first entry belong to the list around this part.
        let count = entries
            .iter()
            .skip(1)
            .position(|entry| !entry.designators.is_empty())
            .map_or(entries.len(), |index| index + 1);
        let (mut rest, before) = (entries.split_off(count), entries.len());
        self.deeper(|this| this.fill(place, ty, entries, steps))?;
        if entries.len() == before {
            return fail("this list");
        }
        entries.append(&mut rest);
        Ok(())
    }

    /// Gives a field its default.
    pub(super) fn start_member(
        &mut self,
        object: &Place,
        record: RecordId,
        field: FieldId,
        is_zeroed: bool,
    ) -> Lowered<Vec<Expr>> {
        let (place, ty) = (build::field(object, field), self.member(field).ty.clone());
        let Some(default) = self.member(field).default.clone() else {
            return self.default_steps(&place, &ty, is_zeroed);
        };
        let is_literal = super::text::words(default.node.text())
            .all(|word| word != "this" && self.lookup_member(record, word).is_none());
        let (outer_this, mut steps) = (self.frame.this, Vec::new());
        if !is_literal {
            let variable = self.temporary(Ty::from(Kind::Record(record)).pointer());
            let initialise = Some(build::assign(Place::Variable(variable), Expr::Address(object.clone())));
            steps.push(self.run(StatementKind::Declare { variable, initialise }));
            self.frame.this = Some(variable);
        }
        let lowered = self.at(default.site, |this| this.initialise_from(&place, &ty, &default.node));
        self.frame.this = outer_this;
        steps.push(lowered?);
        Ok(steps)
    }

    /// What a constructor does before its body.
    pub(super) fn member_initialisers(&mut self, class: RecordId, list: Option<&Node>) -> Lowered<Block> {
        let object = self.this_object().and_then(|object| self.place_of(object))?;
        let scope = self.class_scope(class, self.frame.site.scope);
        let (mut for_fields, mut for_classes, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        for entry in list.into_iter().flat_map(|list| list.named()) {
            let (name, Some(arguments)) = (first_child(entry)?, entry.named().next_back()) else { continue };
            let path = Path::of(name)?;
            let meaning = self.at(Site { scope, ..self.frame.site }, |this| this.meaning(&path))?;
            if let super::names::Meaning::Symbol(Symbol::Field(field)) = meaning {
                for_fields.push((field, arguments));
                continue;
            }
            let ty = self.type_meant(meaning, &path.last)?;
            match self.record_of(&ty) {
                Some(base) => for_classes.push((base, arguments)),
                None => {
                    let (values, this) = (self.values(arguments)?, self.this_object()?);
                    let made = if ty.is_unknown() {
                        self.opaque_call(&path.last.name, Some(this), values)
                    } else {
                        self.constructed(ty, values)
                    };
                    steps.push(made.and_then(|made| self.discarded(made))?);
                }
            }
        }
        let is_delegating = for_classes.iter().any(|(own, _)| *own == class);
        for base in if is_delegating { vec![class] } else { self.class(class).bases.clone() } {
            let ty = Kind::Record(base).into();
            match for_classes.iter().find(|(own, _)| *own == base) {
                Some((_, arguments)) => steps.push(self.initialise_from(&object, &ty, arguments)?),
                None => steps.extend(self.default_steps(&object, &ty, false)?),
            }
        }
        for field in self.class(class).own_fields.clone().into_iter().filter(|_| !is_delegating) {
            let (place, ty) = (build::field(&object, field), self.member(field).ty.clone());
            match for_fields.iter().find(|(own, _)| *own == field) {
                Some((_, arguments)) => {
                    steps.push(
                        self.full_expression(arguments, None, |this| this.initialise_from(&place, &ty, arguments))?,
                    );
                    let is_unreadable = &mut |part| matches!(part, Part::Expr(Expr::Unreadable { .. }));
                    if Part::Expr(&steps[steps.len() - 1]).any(is_unreadable) {
                        return fail("this constructor");
                    }
                }
                None => steps.extend(self.start_member(&object, class, field, false)?),
            }
        }
        Ok(steps.into_iter().map(|step| self.evaluate(step)).collect())
    }
}
