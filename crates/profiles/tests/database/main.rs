//! The importer of SQLite databases, on the project's own exports and on databases that are written here.

mod bad_input;
mod nsys;
mod rocpd;
mod steps;
mod support;
