//! Small pieces that the shell, the views and the charts all use. They use nothing else in this crate.

mod colour;
mod download;
mod input;
mod prose;

pub use colour::activity_class;
pub use download::download;
pub use input::{input_value, typed_number};
pub use prose::{inline_prose, prose};
