//! Compares lowered routines with how `program::display` prints them.

mod bad_input;
mod calls;
mod forms;
mod memory;
mod names;
mod statements;

use crate::{Input, program::Program};

fn lower_files(files: &[(&str, &str)]) -> Program {
    let inputs: Vec<Input> = files.iter().map(|(path, text)| Input { path, bytes: text.as_bytes() }).collect();
    crate::lower(&inputs, &[])
}

fn lower(text: &str) -> Program {
    lower_files(&[("main.F90", text)])
}

/// The routine `s`, without the declarations that only start a variable's life.
fn body(program: &Program) -> String {
    let printed = program.display_function("s");
    let lines = printed.lines().filter(|line| !line.trim_start().starts_with("!declare") || line.contains(" with "));
    lines.map(|line| format!("{line}\n")).collect()
}

/// `expected` starts with a line break, and may be indented as a whole.
#[track_caller]
fn assert_body(program: &Program, expected: &str) {
    let lines: Vec<&str> = expected.lines().filter(|line| !line.trim().is_empty()).collect();
    let indent = lines.first().map_or(0, |line| line.len() - line.trim_start().len());
    let expected: String = lines.iter().map(|line| format!("{}\n", &line[indent..])).collect();
    assert_eq!(body(program), expected);
}
