//! The cells of a table. Whatever is missing, empty or not finite becomes [`Cell::Unknown`].

use offlens_model::{Cell, Location, Name};

pub fn text(text: &str) -> Cell {
    if text.is_empty() { Cell::Unknown } else { Cell::Text(text.into()) }
}

pub fn name(name: Option<&Name>) -> Cell {
    name.map_or(Cell::Unknown, |name| text(name))
}

pub fn location(location: Option<&Location>) -> Cell {
    location.map_or(Cell::Unknown, |location| Cell::Text(location.to_string()))
}

pub fn number(value: Option<f64>) -> Cell {
    match value {
        Some(value) if value.is_finite() => Cell::Number(value),
        _ => Cell::Unknown,
    }
}

/// `u64::MAX` stands for a sum that overflowed, and so is unknown too.
pub fn count(value: Option<u64>) -> Cell {
    match value {
        None | Some(u64::MAX) => Cell::Unknown,
        Some(value) => Cell::Number(value as f64),
    }
}

/// For a count that is zero only where the log does not give it.
pub fn positive_count(value: u64) -> Cell {
    if value == 0 { Cell::Unknown } else { count(Some(value)) }
}

pub fn ratio(part: Option<f64>, whole: Option<f64>) -> Cell {
    number(part.zip(whole).map(|(part, whole)| part / whole))
}
