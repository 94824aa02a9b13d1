//! The original text of a log of any size. Only the lines near those in sight are fetched and drawn. Where the text is
//! not at hand, as in a saved analysis, the lines that the analysis kept stand in for it.
//!
//! An input that consists of rows or events has no lines, and is left out.

mod controls;
mod lines;
mod log_view;
mod state;
#[cfg(test)]
mod tests;

pub use log_view::LogView;
