//! Reads, writes, forgets and joins the values of cells.

use std::rc::Rc;

use offlens_model::program::ObstacleKind;

use super::{
    Machine, Stance,
    memory::{CellId, CellRole, Forget, Layout, OUTSIDE, ObjectId, Origin, PathId},
    store::{Entry, Store},
    values::{Dimension, Element, NUMBERED_POINTERS, Pointer, Polynomial, Range, Section, Target, Time, Value},
};
use crate::program::{Lifetime, Storage, Type, VariableId};

/// Judged: the variables that a size is copied to first are enough to name it by.
const MAX_HOLDERS_OF_SYMBOL: usize = 32;

/// How the value of a cell is read.
#[derive(Clone, Copy)]
pub enum CellType<'t> {
    Integer,
    /// The type is that of the pointer, the reference, the vector or the Fortran array.
    Pointer(&'t Type),
    /// An integer or a pointer, whichever was stored.
    Unknown,
}

impl<'t> CellType<'t> {
    fn layout(self) -> Option<Layout> {
        match self {
            Self::Integer => Some(Layout::Integer),
            Self::Pointer(_) => Some(Layout::Pointer),
            Self::Unknown => None,
        }
    }

    /// `None` for a type whose value is not one cell.
    pub fn of(ty: &'t Type) -> Option<Self> {
        match ty {
            Type::Integer { .. } => Some(Self::Integer),
            Type::Shaped { storage: Storage::Own, .. } => None,
            Type::Pointer(_) | Type::Reference(_) | Type::Vector(_) | Type::Shaped { .. } => Some(Self::Pointer(ty)),
            Type::Unknown(_) => Some(Self::Unknown),
            Type::Number { .. } | Type::Array { .. } | Type::Record(_) => None,
        }
    }
}

impl<'p> Machine<'p> {
    pub fn object_of(&mut self, variable: VariableId) -> ObjectId {
        if let Some(object) = self.memory.find(Origin::Variable(variable)) {
            return object;
        }
        let (object, declared) = (self.memory.add(Origin::Variable(variable)), &self.program[variable]);
        self.memory[object].is_traced =
            matches!(declared.ty, Type::Array { .. } | Type::Record(_) | Type::Shaped { storage: Storage::Own, .. });
        self.memory[object].is_constant = declared.is_constant;
        if declared.lifetime != Lifetime::Local {
            self.memory[object].exposed_since = Some(0);
        }
        if let Some(hazard) = declared.hazard {
            self.memory.obstruct(object, hazard.into(), declared.span);
        }
        object
    }

    /// The value at an address.
    pub(super) fn load(&mut self, address: &Pointer, ty: CellType<'p>) -> Value {
        let is_punned = self.use_as(address, ty.layout());
        let mut result = (address.may_be_unknown || is_punned).then(|| self.any_value(ty));
        // Two loads of the same values through the same undecided pointer lead to the same object.
        let (mut sources, mut is_settled) = (Vec::new(), address.choice.is_some() && result.is_none());
        for target in &address.targets {
            let element = if address.shape.is_some() { Element::Any } else { target.element };
            let is_one_cell = matches!(element, Element::Nth(_)) && !self.memory[target.object].is_several;
            if !is_one_cell && matches!(ty, CellType::Integer) {
                return self.any_value(ty);
            }
            for role in self.roles_of(element, target, ty) {
                let cell = self.memory.cell(target.object, target.path, role);
                let mut value = self.read(cell, ty);
                if !is_one_cell || self.may_change_unseen(target.object) {
                    (value, is_settled) = (self.any_of(value), false);
                } else if is_settled {
                    sources.push((cell, self.store.get(cell).map_or(0, |entry| entry.written)));
                }
                result = Some(match result {
                    Some(earlier) => earlier.join(&value, &mut self.symbols),
                    None => value,
                });
            }
        }
        match (result, ty) {
            (Some(Value::Pointer(pointer)), _) if is_settled && pointer.choice.is_some() && !pointer.may_be_unknown => {
                let choice = address.choice.and_then(|choice| {
                    self.choices_through.entry((choice, sources)).or_insert(pointer.choice).to_owned()
                });
                Value::pointer(Pointer { choice: choice.or(pointer.choice), ..(*pointer).clone() })
            }
            (Some(value), _) => value,
            (None, CellType::Pointer(_)) => Value::pointer(Pointer::null()),
            (None, _) => Value::Integer(self.symbols.fresh()),
        }
    }

    fn may_change_unseen(&self, object: ObjectId) -> bool {
        use ObstacleKind::{AddressLost, Overlaid, UsedInBackground};
        let obstacle = self.memory[object].obstacle.as_ref();
        obstacle.is_some_and(|obstacle| matches!(obstacle.kind, Overlaid | UsedInBackground | AddressLost))
    }

    fn any_value(&mut self, ty: CellType<'p>) -> Value {
        match ty {
            CellType::Integer => Value::Integer(self.symbols.fresh()),
            CellType::Pointer(_) | CellType::Unknown => Value::pointer(Pointer::unknown()),
        }
    }

    /// One of the many values that a cell stands for. Two such loads need not be equal.
    fn any_of(&mut self, value: Value) -> Value {
        match value {
            Value::Pointer(pointer) => Value::pointer(self.renamed(&pointer, 1)),
            _ => Value::Integer(self.symbols.fresh()),
        }
    }

    pub(super) fn read(&mut self, cell: CellId, ty: CellType<'p>) -> Value {
        let object = self.memory[cell].object;
        let entry = self.store.get(cell).cloned();
        let written = entry.as_ref().map_or(0, |entry| entry.written);
        let is_pointer = match ty {
            CellType::Integer => false,
            CellType::Pointer(_) => true,
            CellType::Unknown => matches!(entry, Some(Entry { value: Value::Pointer(_), .. })),
        };
        let is_given = matches!(self.memory[object].origin, Origin::Given(_));
        if !matches!(ty, CellType::Integer) && self.forgotten(object, Forget::Pointers) > written {
            return Value::pointer(Pointer::unknown());
        }
        if !is_pointer {
            let mut forgotten = self.forgotten(object, Forget::Integers);
            if matches!(&entry, Some(Entry { value: Value::Integer(value), .. }) if value.as_constant().is_some()) {
                forgotten = forgotten.max(self.forgotten(object, Forget::Placeholders));
            }
            return match entry {
                Some(Entry { value: value @ Value::Integer(_), .. }) if written > forgotten => value,
                Some(_) if written > forgotten => Value::Integer(self.symbols.fresh()),
                _ => self.unwritten_integer(cell, forgotten),
            };
        }
        let pointer = entry.as_ref().map(|entry| entry.value.clone().into_pointer());
        let may_be_set = (is_given && entry.is_none()) || self.forgotten(object, Forget::Placeholders) > written;
        match (pointer, ty) {
            (Some(pointer), _) if !pointer.is_null() => Value::Pointer(pointer),
            (_, CellType::Pointer(ty)) if may_be_set => self.given_pointer(cell, ty),
            (Some(null), _) => Value::Pointer(null),
            (None, _) => {
                let is_static = matches!(self.memory[object].origin, Origin::Variable(own) if self.program[own].lifetime != Lifetime::Local);
                Value::pointer(Pointer { may_be_unset: !is_static, ..Pointer::null() })
            }
        }
    }

    fn unwritten_integer(&mut self, cell: CellId, since: Time) -> Value {
        if let Some(value) = self.unwritten.get(&(cell, since)) {
            return value.clone();
        }
        let symbol = self.symbols.born_at(since);
        self.notes.holders_of_symbol.insert(symbol, vec![cell]);
        self.notes.name_of_symbol.insert(symbol, cell);
        let value = Value::Integer(Polynomial::of_symbol(symbol));
        self.unwritten.insert((cell, since), value.clone());
        value
    }

    /// What code outside the files has put in a pointer: an object of its own, of some size.
    pub(super) fn given_pointer(&mut self, cell: CellId, ty: &'p Type) -> Value {
        if let Some(value) = self.unwritten.get(&(cell, Time::MAX)) {
            return value.clone();
        }
        // The links of a list that is walked in a loop would be given without end.
        const MAX_GIVEN_DEPTH: usize = 5;
        let holders = std::iter::successors(Some(cell), |&cell| match self.memory[self.memory[cell].object].origin {
            Origin::Given(holder) => Some(holder),
            _ => None,
        });
        if holders.count() > MAX_GIVEN_DEPTH {
            return Value::pointer(Pointer::unknown());
        }
        let object = self.memory.add(Origin::Given(cell));
        if self.memory[cell].role == CellRole::LaterElements || self.memory[self.memory[cell].object].is_several {
            self.memory[object].is_several = true;
            self.memory.obstruct(object, ObstacleKind::AmbiguousPointer, self.at);
        }
        if let Type::Reference(referred) = ty {
            self.memory[object].is_traced = matches!(**referred, Type::Record(_) | Type::Array { .. });
        }
        self.memory.link(cell, object, 0);
        if self.stance == Stance::Trusting {
            self.memory.expose(object, 0);
        }
        let mut pointer = Pointer::to_start_of(object);
        let mut symbol = || Polynomial::of_symbol(self.symbols.born_at(0));
        match ty {
            Type::Shaped { element, bounds, .. } => {
                let shape = bounds.iter().map(|_| Dimension { lower: symbol(), extent: symbol() }).collect();
                pointer = Pointer::to_array(object, shape);
                self.memory[object].unit_bytes = self.size_of(element);
            }
            Type::Vector(_) => pointer.shape = Some(Rc::new([Dimension { lower: Polynomial::ZERO, extent: symbol() }])),
            _ => {}
        }
        let value = Value::pointer(pointer);
        if matches!(ty, Type::Shaped { .. }) {
            let whole = self.memory.cell(object, PathId::EMPTY, CellRole::Whole);
            self.unwritten.insert((whole, Time::MAX), value.clone());
        }
        self.unwritten.insert((cell, Time::MAX), value.clone());
        value
    }

    /// Stores a value at an address. Where that may be one of several cells, each keeps its old value as a possibility.
    pub(super) fn save(&mut self, address: &Pointer, value: &Value, ty: CellType<'p>) {
        let is_pointer = matches!(value, Value::Pointer(_)) || matches!(ty, CellType::Pointer(_));
        if self.use_as(address, ty.layout()) {
            self.expose_all_in(value);
        }
        if address.may_be_unknown {
            self.expose_all_in(value);
            self.forget(OUTSIDE, if is_pointer { Forget::Pointers } else { Forget::Integers });
        }
        for target in &address.targets {
            let element = if address.shape.is_some() { Element::Any } else { target.element };
            let is_certain = address.only_target().is_some()
                && matches!(element, Element::Nth(_))
                && !self.memory[target.object].is_several;
            for role in self.roles_of(element, target, ty) {
                if role == CellRole::LaterElements && !is_pointer {
                    continue;
                }
                let cell = self.memory.cell(target.object, target.path, role);
                let new = if is_certain { value.clone() } else { self.read(cell, ty).join(value, &mut self.symbols) };
                self.write(cell, new);
            }
        }
    }

    pub(super) fn write(&mut self, cell: CellId, value: Value) {
        let (object, written) = (self.memory[cell].object, self.symbols.now());
        match &value {
            Value::Pointer(pointer) if self.memory[cell].role != CellRole::Whole => {
                let since = self.earliest_future();
                for pointee in pointer.objects() {
                    self.memory.link(cell, pointee, since);
                    self.pass_on_hazard(object, pointee);
                }
            }
            Value::Integer(polynomial) => {
                if let Some(symbol) = polynomial.as_symbol().filter(|_| self.name_of_cell(cell).is_some()) {
                    self.notes.name_of_symbol.entry(symbol).or_insert(cell);
                }
                for symbol in polynomial.symbols() {
                    let holders = self.notes.holders_of_symbol.entry(symbol).or_default();
                    if holders.len() < MAX_HOLDERS_OF_SYMBOL && !holders.contains(&cell) {
                        holders.push(cell);
                    }
                }
            }
            _ => {}
        }
        self.memory[object].last_written = written;
        self.store.set(cell, Entry { value, written });
    }

    /// The name of its member, or else of its variable.
    pub fn name_of_cell(&self, cell: CellId) -> Option<&'p str> {
        let (cell, program) = (self.memory[cell], self.program);
        let name = match (self.memory.last_field(cell.path), self.memory[cell.object].origin) {
            (Some(field), _) => &program[field].name,
            (None, Origin::Variable(variable)) => &program[variable].name,
            (None, Origin::Given(holder)) => return self.name_of_cell(holder),
            _ => return None,
        };
        (!name.is_empty()).then_some(name)
    }

    /// What holds for a pointer, such as `declare target`, holds for what it points to. So does a lost address.
    fn pass_on_hazard(&mut self, holder: ObjectId, pointee: ObjectId) {
        let has_hazard = match self.memory[holder].origin {
            Origin::Variable(variable) => self.program[variable].hazard.is_some(),
            _ => false,
        };
        if (has_hazard || self.may_change_unseen(holder)) && self.memory[pointee].obstacle.is_none() {
            self.memory[pointee].obstacle = self.memory[holder].obstacle.clone();
        }
    }

    pub(super) fn expose_all_in(&mut self, value: &Value) {
        let since = self.earliest_future();
        value.for_each_pointer(&mut |pointer| pointer.objects().for_each(|object| self.memory.expose(object, since)));
    }

    /// Gives up values of an object, or with [`OUTSIDE`] of all that are exposed.
    pub(super) fn forget(&mut self, object: ObjectId, what: Forget) {
        if self.memory[object].is_constant {
            return;
        }
        if what == Forget::Pointers {
            let since = self.earliest_future();
            self.memory[object].pointees.clone().into_iter().for_each(|pointee| self.memory.expose(pointee, since));
        }
        let cell = self.memory.cell(object, PathId::EMPTY, CellRole::Forgotten(what));
        self.memory[object].was_forgotten = true;
        self.write(cell, Value::Number);
    }

    /// When such values of the object were last given up, or 0.
    fn forgotten(&self, object: ObjectId, what: Forget) -> Time {
        let time_of = |object: ObjectId| {
            if !self.memory[object].was_forgotten {
                return 0;
            }
            let cell = self.memory.find_cell(object, PathId::EMPTY, CellRole::Forgotten(what));
            cell.and_then(|cell| self.store.get(cell)).map_or(0, |entry| entry.written)
        };
        let described = &self.memory[object];
        let outside = match described.exposed_since {
            Some(since) if !described.is_constant => Some(time_of(OUTSIDE)).filter(|&time| time >= since),
            _ => None,
        };
        time_of(object).max(outside.unwrap_or(0))
    }

    /// Begins a new life of an object, in which nothing has a value.
    pub(super) fn clear(&mut self, object: ObjectId) {
        self.memory[object].mapped_since = None;
        if self.memory[object].is_several {
            return;
        }
        for index in 0..self.memory[object].cells.len() {
            self.store.remove(self.memory[object].cells[index]);
        }
    }

    /// All of an object, if its size is known.
    pub fn whole(&self, object: ObjectId) -> Option<Section> {
        if self.memory[object].is_several {
            return None;
        }
        let Value::Pointer(whole) = self.whole_view(object)? else { return None };
        let ranges = whole.shape.as_ref()?.iter().map(|dimension| Range::from_zero(dimension.extent.clone())).collect();
        Some(Section { ranges, is_whole: true })
    }

    pub(super) fn whole_view(&self, object: ObjectId) -> Option<&Value> {
        let cell = self.memory.find_cell(object, PathId::EMPTY, CellRole::Whole)?;
        self.store.get(cell).map(|entry| &entry.value).or_else(|| self.unwritten.get(&(cell, Time::MAX)))
    }

    pub(super) fn set_whole(&mut self, object: ObjectId, view: Pointer) {
        let cell = self.memory.cell(object, PathId::EMPTY, CellRole::Whole);
        self.write(cell, Value::pointer(view));
    }

    /// Makes the store stand for `other` as well.
    pub(super) fn join_store(&mut self, other: Store) {
        if !self.is_reachable {
            (self.store, self.is_reachable) = (other, true);
            return;
        }
        let cells = self.store.differences(&other);
        let values: Vec<(CellId, Value)> =
            cells.into_iter().map(|cell| (cell, self.joined_value(cell, &other))).collect();
        self.overwrite_cells(values);
    }

    pub(super) fn joined_value(&mut self, cell: CellId, other: &Store) -> Value {
        let entries = [&self.store, other].map(|store| store.get(cell).map(|entry| entry.value.clone()));
        let is_pointer = entries.iter().any(|entry| matches!(entry, Some(Value::Pointer(_))));
        let own = self.value_for_joining(cell, is_pointer);
        let mut other = other.clone();
        std::mem::swap(&mut self.store, &mut other);
        let theirs = self.value_for_joining(cell, is_pointer);
        self.store = other;
        own.join(&theirs, &mut self.symbols)
    }

    pub(super) fn value_for_joining(&mut self, cell: CellId, is_pointer: bool) -> Value {
        match self.memory[cell].role {
            CellRole::Alive | CellRole::Forgotten(_) => Value::Number,
            CellRole::Whole => self.whole_view(self.memory[cell].object).cloned().unwrap_or(Value::Number),
            CellRole::Element(_) | CellRole::LaterElements if is_pointer => {
                let (program, described) = (self.program, self.memory[cell]);
                let ty = match (self.memory.last_field(described.path), self.memory[described.object].origin) {
                    (Some(field), _) => Some(&program[field].ty),
                    (None, Origin::Variable(variable)) => Some(&program[variable].ty),
                    _ => None,
                };
                self.read(cell, CellType::Pointer(ty.unwrap_or(&Type::Number { bytes: None })))
            }
            CellRole::Element(_) | CellRole::LaterElements => self.read(cell, CellType::Integer),
        }
    }

    /// Writes what was forgotten first, so that the values written with it stay valid.
    pub(super) fn overwrite_cells(&mut self, mut values: Vec<(CellId, Value)>) {
        values.sort_by_key(|(cell, _)| !matches!(self.memory[*cell].role, CellRole::Forgotten(_)));
        for (cell, value) in values {
            let object = self.memory[cell].object;
            let last_written = self.memory[object].last_written;
            self.write(cell, value);
            self.memory[object].last_written = last_written;
        }
    }

    /// The cells that hold an element. Only an array of pointers has cells of their own for elements after the first.
    fn roles_of(&self, element: Element, target: &Target, ty: CellType) -> impl Iterator<Item = CellRole> + use<> {
        let is_table = matches!(ty, CellType::Pointer(Type::Pointer(_))) && self.memory[target.object].is_traced;
        let (numbered, has_later) = match element {
            Element::Nth(index) => (index..index + 1, false),
            Element::Later => (0..0, true),
            Element::Any => (0..if is_table { NUMBERED_POINTERS } else { 1 }, true),
        };
        numbered.map(CellRole::Element).chain(has_later.then_some(CellRole::LaterElements))
    }
}
