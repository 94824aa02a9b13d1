//! From the text of a file to its program units. Nothing here knows what a name means.
//!
//! `physical` sorts the lines of both source forms, `logical` joins them to statements, `units` finds the routines,
//! types and interfaces, and `constructs` nests the statements of each routine.

mod constructs;
mod declaration;
mod expression;
mod logical;
mod physical;
mod statement;
pub mod tree;
mod units;

pub use expression::usual_spelling;
pub use logical::{Line, Reader};
pub use units::units;

/// Parses an item or an argument of a directive.
pub fn parse_expression(text: &str) -> Option<tree::Expression> {
    let squeezed: String = text.split_whitespace().collect::<String>().to_ascii_lowercase();
    if expression::nests_too_deeply(&squeezed) {
        return None;
    }
    expression::whole(expression::expression, &squeezed)
}
