//! Names a position in an input. Only a line of text has a line number: a row and an event are always called so.

use offlens_model::{Input, Position, PositionKind};

/// The name of the database table that holds a row.
pub fn table_name(position: Position, inputs: &[Input]) -> Option<&str> {
    let PositionKind::Row { table } = position.kind else { return None };
    let input = inputs.get(position.input as usize)?;
    input.tables.get(usize::from(table)).map(|name| &**name)
}

/// "line 12", "event 5" or "row 17 of KERNELS". A table's name is log text, so it passes through `quote`.
pub fn describe(position: Position, inputs: &[Input], quote: fn(&str) -> String) -> String {
    format!("{} {}{}", position.kind.word(), position.number, of_table(position, inputs, quote))
}

/// "lines 3 to 12", "rows 1 to 17 of KERNELS" or "row 1 of KERNELS to row 9 of COPIES".
pub fn describe_range(first: Position, last: Position, inputs: &[Input], quote: fn(&str) -> String) -> String {
    if first.kind != last.kind {
        return format!("{} to {}", describe(first, inputs, quote), describe(last, inputs, quote));
    }
    if first.number == last.number {
        return describe(first, inputs, quote);
    }
    format!("{}s {} to {}{}", first.kind.word(), first.number, last.number, of_table(first, inputs, quote))
}

fn of_table(position: Position, inputs: &[Input], quote: fn(&str) -> String) -> String {
    match table_name(position, inputs) {
        Some(table) => format!(" of {}", quote(table)),
        None => String::new(),
    }
}
