//! Units, records, the [`Profile`] and the [`Report`]. This crate knows no log format.

mod comparison;
mod language;
pub mod limits;
mod name;
mod options;
mod profile;
pub mod record;
mod report;
pub mod units;
pub mod views;

pub use comparison::*;
pub use name::{Name, NameId, Names};
pub use options::*;
pub use profile::*;
pub use report::*;
pub use units::{Range, Unit};
