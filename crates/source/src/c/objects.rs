//! The lives of objects: construction, copies, moves and destruction.
//!
//! Other pointers may point into the memory that an object owns. So a move hands over that very memory, and never a copy.

use super::{
    Form, Lowered, Lowerer, Value,
    build::{self, unknown},
    fail,
    types::{Kind, Ty},
};
use crate::program::{Access, Expr, Place, RecordId, StatementKind};

#[derive(Clone, Copy, PartialEq)]
pub enum Transfer {
    Construct {
        is_move: bool,
    },
    Assign {
        is_move: bool,
    },
    /// The object goes on living in the new place, and none of its own routines runs.
    Relocate,
}

impl Transfer {
    fn is_move(self) -> bool {
        !matches!(self, Self::Construct { is_move: false } | Self::Assign { is_move: false })
    }

    fn as_copy(self) -> Self {
        if matches!(self, Self::Assign { .. }) {
            Self::Assign { is_move: false }
        } else {
            Self::Construct { is_move: false }
        }
    }
}

impl Lowerer<'_> {
    /// Starts the life of an object with a value. Evaluating `place` has no effects.
    pub(super) fn initialise(&mut self, place: &Place, ty: &Ty, value: Value) -> Lowered<Expr> {
        if ty.is_reference() {
            return Ok(Expr::Bind(place.clone(), Box::new(self.passed(value, ty)?)));
        }
        let is_same = self.is_same_type(&value.ty, ty);
        match value.form {
            Form::Fresh { slot, build } if is_same => {
                let initialise = Some(build::assign(Place::Variable(slot), Expr::Address(place.clone())));
                Ok(build::sequence([self.run(StatementKind::Declare { variable: slot, initialise }), build]))
            }
            Form::Computed(result) if is_same => Ok(build::assign(place.clone(), result)),
            _ if ty.is_scalar() => Ok(build::assign(place.clone(), self.converted(value, ty)?)),
            Form::List(entries) => self.deeper(|this| this.initialise_from_list(place, ty, entries)),
            _ if is_same || self.is_derived(&value.ty, ty) => self.copy_or_move(place, ty, value, false),
            _ if matches!(ty.kind, Kind::Array { .. }) && value.ty.pointee().is_some_and(Ty::is_character) => {
                Ok(build::touch(Expr::Address(place.clone()), None, Access::MayWrite))
            }
            _ => self.deeper(|this| this.construct_from_others(place, ty, vec![value])),
        }
    }

    /// `T(values)`
    pub(super) fn constructed(&mut self, ty: Ty, mut values: Vec<Value>) -> Lowered<Value> {
        if values.len() == 1 && !ty.is_unknown() {
            return self.cast(values.remove(0), ty);
        }
        if ty.is_scalar() {
            return Ok(Value::computed(self.scalar_from(values, &ty)?, ty));
        }
        self.fresh(ty.clone(), |this, place| this.construct(place, &ty, values))
    }

    /// Starts the life of an object with a constructor's arguments.
    pub(super) fn construct(&mut self, place: &Place, ty: &Ty, mut values: Vec<Value>) -> Lowered<Expr> {
        match values.len() {
            _ if ty.is_scalar() => Ok(build::assign(place.clone(), self.scalar_from(values, ty)?)),
            0 => self.default_steps(place, ty, true).map(build::sequence),
            1 if !matches!(values[0].form, Form::List(_)) || ty.is_reference() => {
                self.initialise(place, ty, values.remove(0))
            }
            _ => self.construct_from_others(place, ty, values),
        }
    }

    /// The same, for values that are not one object of this type.
    fn construct_from_others(&mut self, place: &Place, ty: &Ty, values: Vec<Value>) -> Lowered<Expr> {
        let Some(record) = self.record_of(ty) else { return self.construct_standard(place, ty, values) };
        let object = Value::place(place.clone(), ty.unqualified());
        if matches!(&values[..], [only] if only.ty.is_unknown()) && self.is_aggregate(ty) {
            let value = self.read(values[0].clone())?;
            return Ok(build::assign(place.clone(), value));
        }
        if self.is_aggregate(ty) {
            return self.initialise_from_list(place, ty, Self::entries_of(values));
        }
        let class = self.class(record);
        if class.has_unread_constructor {
            return fail(format!("the constructors of `{}`", self.program[record].name));
        }
        let (own, inherited) = (class.constructors.clone(), class.inherited_constructors.clone());
        let mut steps = Vec::new();
        let mut chosen = self.choose_overloads(&own, None, &[], &values)?;
        if chosen.is_empty() {
            chosen = self.choose_overloads(&inherited, None, &[], &values)?;
            for field in self.class(record).own_fields.clone().into_iter().filter(|_| !chosen.is_empty()) {
                steps.extend(self.start_member(place, record, field, false)?);
            }
        }
        let name = self.program[record].name.clone();
        let call = match (chosen.is_empty(), own.is_empty()) {
            (true, true) => self.opaque_call(&name, Some(object), values)?,
            (true, false) => {
                self.call_chosen(&self.only_candidate(&own, &name, values.len())?, Some(object), values, false)?
            }
            (false, _) => self.call_chosen(&chosen, Some(object), values, false)?,
        };
        steps.insert(0, self.discarded(call)?);
        Ok(build::sequence(steps))
    }

    /// Starts the life of an object that has no initialiser.
    pub(super) fn default_steps(&mut self, place: &Place, ty: &Ty, is_zeroed: bool) -> Lowered<Vec<Expr>> {
        if let Kind::Unknown(name) = &ty.kind
            && self.is_cpp()
            && self.shared.unread_words.contains(&**name)
        {
            return fail(format!("the class `{name}`"));
        }
        if ty.is_reference() || (!is_zeroed && !self.traits(ty).is_constructed) {
            return Ok(Vec::new());
        }
        let address = Expr::Address(place.clone());
        Ok(vec![match &ty.kind {
            Kind::Bool | Kind::Integer { .. } => build::assign(place.clone(), Expr::Integer(0)),
            Kind::Pointer(_) | Kind::Owner { .. } => build::assign(place.clone(), Expr::Null),
            Kind::Vector(_) => Self::allocate_vector(place, Expr::Integer(0)),
            Kind::Array { element, length: Some(length), .. } => {
                self.default_elements(address, (**length).clone(), element, is_zeroed)?
            }
            Kind::Array { .. } => build::touch(address, None, Access::MayWrite),
            Kind::Record(record) | Kind::Span(_, record) | Kind::Callable(_, record) => {
                return self.deeper(|this| this.default_record(place, this.completed(*record), is_zeroed));
            }
            _ => build::assign(place.clone(), unknown()),
        }])
    }

    pub(super) fn default_elements(
        &mut self,
        first: Expr,
        count: Expr,
        element: &Ty,
        is_zeroed: bool,
    ) -> Lowered<Expr> {
        let traits = self.traits(element);
        let gets_null_pointers = is_zeroed && traits.holds_addresses;
        if !traits.is_constructed && !gets_null_pointers {
            return Ok(if is_zeroed {
                build::touch(first, Some(build::bytes_of(count, element)), Access::Overwrite)
            } else {
                unknown()
            });
        }
        self.for_each_index(count, |this, index| {
            this.default_steps(&build::element(first, index, element), element, is_zeroed).map(build::sequence)
        })
    }

    fn default_record(&mut self, place: &Place, record: RecordId, is_zeroed: bool) -> Lowered<Vec<Expr>> {
        self.count_expansion()?;
        if self.class(record).has_unread_constructor {
            return fail(format!("the constructors of `{}`", self.program[record].name));
        }
        let chosen = self.choose_overloads(&self.class(record).constructors.clone(), None, &[], &[])?;
        if !chosen.is_empty() {
            let call = self.call_chosen(
                &chosen,
                Some(Value::place(place.clone(), Kind::Record(record).into())),
                Vec::new(),
                false,
            )?;
            return Ok(vec![self.discarded(call)?]);
        }
        let mut steps = Vec::new();
        for base in self.class(record).bases.clone() {
            steps.extend(self.default_steps(place, &Kind::Record(base).into(), is_zeroed)?);
        }
        for field in self.class(record).own_fields.clone() {
            steps.extend(self.start_member(place, record, field, is_zeroed)?);
        }
        Ok(steps)
    }

    fn count_expansion(&mut self) -> Lowered<()> {
        /// Judged. Records of two records each, thirty deep, would have a billion parts.
        const MAX_EXPANDED_RECORDS: usize = 2000;
        self.frame.expanded_records += 1;
        if self.frame.expanded_records > MAX_EXPANDED_RECORDS { fail("an object with too many parts") } else { Ok(()) }
    }

    /// A class's own copy and move constructors, or its own assignments from its type.
    pub(super) fn copying_routines(&self, record: RecordId, is_assignment: bool) -> Vec<usize> {
        let class = self.class(record);
        let routines = if is_assignment { self.routines_of(record, "operator=") } else { class.constructors.clone() };
        let copies = |routine: &usize| {
            let first = self.routines[*routine].signature.parameters.first();
            first.and_then(|first| self.record_of(first.referred())) == Some(record) && self.takes_count(*routine, 1)
        };
        routines.into_iter().filter(copies).collect()
    }

    pub(super) fn assign_object(&mut self, target: Value, value: Value) -> Lowered<Value> {
        let ty = target.ty.unqualified();
        let mut operators = self.record_of(&ty).map(|record| self.routines_of(record, "operator=")).unwrap_or_default();
        operators.retain(|operator| {
            self.routines[*operator].class == self.record_of(&ty) && !self.is_same_type(&value.ty, &ty)
        });
        let chosen = self.choose_overloads(&operators, Some(&target), &[], std::slice::from_ref(&value))?;
        if !chosen.is_empty() {
            return self.call_chosen(&chosen, Some(target), vec![value], true);
        }
        let mut steps = Vec::new();
        // A vector that is given a list keeps its memory.
        let is_copied = matches!((&value.form, &ty.kind), (Form::List(_), Kind::Vector(_)));
        let mut source = self.as_object(value, &ty).and_then(|source| self.settled(source, &mut steps))?;
        if is_copied {
            source = Value::place(self.place_of(source)?, ty.clone());
        }
        let target = self.settled(target, &mut steps)?;
        let place = self.place_of(target.clone())?;
        if self.is_overlaid(&place) && self.traits(&ty).holds_addresses {
            return fail("pointers that are stored in a union");
        }
        steps.push(self.copy_or_move(&place, &ty, source, true)?);
        self.preceded(steps, target)
    }

    fn copy_or_move(&mut self, place: &Place, ty: &Ty, source: Value, is_assignment: bool) -> Lowered<Expr> {
        let mut steps = Vec::new();
        let source = self.settled(source, &mut steps)?;
        let (is_move, is_sliced) = (matches!(source.form, Form::Movable(_)), self.is_derived(&source.ty, ty));
        let how = if is_assignment { Transfer::Assign { is_move } } else { Transfer::Construct { is_move } };
        let from = self.place_of(source)?;
        let step = match self.record_of(ty).filter(|_| is_sliced) {
            Some(record) => self.transfer_record(place, &from, record, how)?,
            None => self.transfer(place, &from, ty, how)?,
        };
        Ok(build::after(steps, step))
    }

    pub(super) fn relocate(&mut self, to: &Place, from: &Place, ty: &Ty) -> Lowered<Expr> {
        self.transfer(to, from, ty, Transfer::Relocate)
    }

    pub(super) fn transfer(&mut self, to: &Place, from: &Place, ty: &Ty, how: Transfer) -> Lowered<Expr> {
        let (traits, copy) = (self.traits(ty), build::assign(to.clone(), Expr::Load(from.clone())));
        let mut steps = Vec::new();
        if matches!(how, Transfer::Assign { .. }) && matches!(ty.kind, Kind::Vector(_) | Kind::Owner { .. }) {
            steps.extend(self.destroy_owned(to, ty)?);
        }
        let step = match &ty.kind {
            Kind::Reference { .. } => Expr::Bind(to.clone(), Box::new(Expr::Address(from.clone()))),
            Kind::Owner { .. } if how.is_move() => build::sequence([copy, build::assign(from.clone(), Expr::Null)]),
            Kind::Vector(_) if how.is_move() => Expr::MoveArray { from: from.clone(), to: to.clone() },
            _ if !traits.is_owning || !(how.is_move() || traits.has_own_copy) => copy,
            Kind::Vector(element) => {
                let count = Expr::Extent(from.clone(), None);
                steps.push(Self::allocate_vector(to, count.clone()));
                self.transfer_elements(
                    Expr::Data(to.clone()),
                    Expr::Data(from.clone()),
                    count,
                    element,
                    Transfer::Construct { is_move: false },
                )?
            }
            Kind::Array { element, length: Some(length), .. } => self.transfer_elements(
                Expr::Address(to.clone()),
                Expr::Address(from.clone()),
                (**length).clone(),
                element,
                how,
            )?,
            Kind::Record(record) => self.deeper(|this| this.transfer_record(to, from, this.completed(*record), how))?,
            _ => copy,
        };
        Ok(build::after(steps, step))
    }

    pub(super) fn transfer_elements(
        &mut self,
        to: Expr,
        from: Expr,
        count: Expr,
        element: &Ty,
        how: Transfer,
    ) -> Lowered<Expr> {
        let traits = self.traits(element);
        if !traits.holds_addresses && !traits.is_owning {
            let bytes = build::bytes_of(count, element);
            let read = build::touch(from, Some(bytes.clone()), Access::Read);
            return Ok(build::sequence([read, build::touch(to, Some(bytes), Access::Overwrite)]));
        }
        self.for_each_index(count, |this, index| {
            this.transfer(
                &build::element(to, index.clone(), element),
                &build::element(from, index, element),
                element,
                how,
            )
        })
    }

    fn transfer_record(&mut self, to: &Place, from: &Place, record: RecordId, mut how: Transfer) -> Lowered<Expr> {
        self.count_expansion()?;
        let ty = Ty::from(Kind::Record(record));
        if how != Transfer::Relocate {
            let own = self.copying_routines(record, matches!(how, Transfer::Assign { .. }));
            let source = Value::place(from.clone(), ty.clone());
            let source = if how.is_move() { source.moved() } else { source };
            let chosen = self.choose_overloads(&own, None, &[], std::slice::from_ref(&source))?;
            let is_move_defaulted = how.is_move() && self.class(record).has_default_move;
            if !chosen.is_empty() && !is_move_defaulted {
                let call = self.call_chosen(&chosen, Some(Value::place(to.clone(), ty)), vec![source], false)?;
                return self.discarded(call);
            }
            // A class with a destructor or a copy of its own is copied where others are moved.
            let class = self.class(record);
            let has_own_routine = class.destructor.is_some()
                || [false, true].iter().any(|which| !self.copying_routines(record, *which).is_empty());
            if has_own_routine && !is_move_defaulted {
                how = how.as_copy();
            }
        }
        let mut steps = Vec::new();
        for base in self.class(record).bases.clone() {
            steps.push(self.transfer_record(to, from, base, how)?);
        }
        for field in self.class(record).own_fields.clone() {
            let ty = self.member(field).ty.clone();
            steps.push(self.transfer(&build::field(to, field), &build::field(from, field), &ty, how)?);
        }
        Ok(build::sequence(steps))
    }
}
