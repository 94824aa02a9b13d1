//! The detail views. They lay out what the report holds, and compute no figure.

mod detail;
mod expression;
mod figures;
mod listing;
mod log;
mod points;
mod rank_chooser;

pub use detail::DetailView;
pub use figures::ViewFigures;
