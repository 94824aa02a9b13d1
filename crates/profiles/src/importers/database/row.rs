//! One row of a table, whose values may be missing or of any type.

use std::borrow::Cow;

use offlens_model::Position;
use offlens_sqlite::rusqlite::{self, types::ValueRef};

use crate::trace::Interval;

pub struct Row<'a> {
    pub at: Position,
    row: &'a rusqlite::Row<'a>,
    last_taken: usize,
}

impl<'a> Row<'a> {
    /// `row` comes from a query that [`Table::select`](super::file::Table::select) began.
    pub fn new(at: Position, row: &'a rusqlite::Row<'a>) -> Self {
        Self { at, row, last_taken: 0 }
    }

    /// The next values, in the order in which their columns were asked for.
    pub fn take<const COUNT: usize>(&mut self) -> [Value<'a>; COUNT] {
        let mut values = [Value(ValueRef::Null); COUNT];
        for value in &mut values {
            self.last_taken += 1;
            if let Ok(present) = self.row.get_ref(self.last_taken) {
                *value = Value(present);
            }
        }
        values
    }

    /// Takes a start and an end.
    pub fn take_interval(&mut self) -> Option<Interval> {
        let [start, end] = self.take();
        Some(Interval { start: start.integer()?, end: end.integer()? })
    }
}

#[derive(Clone, Copy)]
pub struct Value<'a>(ValueRef<'a>);

impl<'a> Value<'a> {
    /// `None` also where it does not fit the type.
    pub fn integer<Integer: TryFrom<i64>>(self) -> Option<Integer> {
        match self.0 {
            ValueRef::Integer(integer) => integer.try_into().ok(),
            _ => None,
        }
    }

    pub fn real(self) -> Option<f64> {
        match self.0 {
            ValueRef::Real(real) => Some(real),
            ValueRef::Integer(integer) => Some(integer as f64),
            _ => None,
        }
    }

    /// An address or an id of 64 bits, which SQLite may hold as a negative number.
    pub fn bits(self) -> Option<u64> {
        self.integer().map(i64::cast_unsigned)
    }

    /// `None` also where it is empty.
    pub fn text(self) -> Option<Cow<'a, str>> {
        match self.0 {
            ValueRef::Text(text) if !text.is_empty() => Some(String::from_utf8_lossy(text)),
            _ => None,
        }
    }
}
