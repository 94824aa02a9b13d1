//! Tables, read by their headers: aligned text, Markdown, a browser's copy, or CSV with any separator.
//!
//! A reader describes its columns in a [`TableSchema`], opens a [`TableReader`] on a header line, and asks each
//! [`TableRow`] for fields. It never sees how the cells were parted, their order, their units or their locale. Reading
//! a row allocates nothing.

mod aligned;
mod cell;
mod header;
mod layout;
mod number;
mod reader;
mod row;
mod schema;
mod separated;
#[cfg(test)]
mod tests;
mod times;
mod unit;

pub use layout::{is_rule, uncommented};
pub use number::{parse_decimal, parse_whole};
pub use reader::{TableLine, TableReader};
pub use row::{TableRow, product_of_numbers};
pub use schema::{ColumnSchema, Field, Form, TableSchema, TableStyle, column};
