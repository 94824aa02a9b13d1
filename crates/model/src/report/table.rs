//! The one shape of every table, on the page and in exports.

use serde::{Deserialize, Serialize};

use super::{Activity, Basis, Subject};
use crate::{Name, Position, Unit};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// A short lower-case word, such as "kernels", that names the table in URLs and file names.
    pub id: String,
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub title: String,
    /// Programs read the headings of a CSV file, so a column that is renamed keeps its released title there.
    pub title_in_csv: Option<String>,
    /// `None` for text.
    pub unit: Option<Unit>,
    pub basis: Basis,
    /// Its cells carry bars in this activity's colour.
    pub bar: Option<Activity>,
}

impl Column {
    pub fn text(title: &str) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// A column of figures, which count as measured unless [`Self::with_basis`] says otherwise.
    pub fn figures(title: &str, unit: Unit) -> Self {
        Self { unit: Some(unit), ..Self::text(title) }
    }

    pub fn in_csv(self, released_title: &str) -> Self {
        Self { title_in_csv: Some(released_title.into()), ..self }
    }

    pub fn with_basis(self, basis: Basis) -> Self {
        Self { basis, ..self }
    }

    pub fn derived(self) -> Self {
        self.with_basis(Basis::Derived)
    }

    pub fn estimated(self) -> Self {
        self.with_basis(Basis::Estimated)
    }

    pub fn with_bars(self, activity: Activity) -> Self {
        Self { bar: Some(activity), ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub cells: Vec<Cell>,
    /// A click on the row selects the first of these. The row is highlighted when any of them is selected.
    pub subjects: Vec<Subject>,
    /// The whole name, where the first cell shows a shortened one.
    pub full_name: Option<Name>,
    pub evidence: Option<Position>,
    /// The number of its ancestors, where the table is a tree. Children then follow their parent.
    pub depth: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Cell {
    #[default]
    Unknown,
    /// May be log text.
    Text(String),
    Number(f64),
}

impl Cell {
    pub fn write(&self, column: &Column) -> String {
        match self {
            Self::Unknown => "–".into(),
            Self::Text(text) => text.clone(),
            Self::Number(value) => column.unit.unwrap_or(Unit::Plain).write(*value),
        }
    }
}
