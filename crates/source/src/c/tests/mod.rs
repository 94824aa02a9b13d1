//! Lowerings, compared with what `program::display` prints.

mod c;
mod cpp;
mod files;
mod places;

use crate::{Input, program::Program};

fn lowered(files: &[(&str, &str)]) -> Program {
    let inputs: Vec<Input> = files.iter().map(|(path, text)| Input { path, bytes: text.as_bytes() }).collect();
    crate::lower(&inputs, &[])
}

/// The body of a function with these statements. It has the parameters `double *u, double *v, int n`.
fn body(path: &str, declarations: &str, statements: &str) -> String {
    let text = format!("{declarations}\nvoid f(double *u, double *v, int n) {{\n{statements}\n}}\n");
    lowered(&[(path, &text)]).display_function("f").trim_end().to_owned()
}

#[track_caller]
fn assert_has(lowered: &str, expected: &str) {
    assert!(lowered.contains(expected), "expected `{expected}` in\n{lowered}");
}
