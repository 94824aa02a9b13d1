//! What the analysis says of small programs: verdicts, conditions, copies, updates and stale reads.

mod conditions;
mod copies;
mod obstacles;
mod scalars;
mod stale;
mod updates;

use offlens_model::program::{ArrayFacts, ProgramFacts};
use offlens_source::{Input, examine};

const KERNEL: &str =
    "#pragma omp target teams distribute parallel for map(tofrom: u[0:n])\nfor (int i = 0; i < n; i++) u[i] += 1;";

/// A main program that allocates `u` with `n` elements and prints one at the end. Its body begins on line 10.
/// `KERNEL` in the texts stands for a kernel of two lines that copies `u` both ways.
fn c_main(declarations: &str, body: &str) -> String {
    assert!(!declarations.contains('\n'));
    format!(
        "#include <stdio.h>\n#include <stdlib.h>\n{declarations}\nint main(int argc, char **argv) {{\n\
         int n = atoi(argv[1]);\nint steps = atoi(argv[2]);\ndouble *u = calloc(n, sizeof(double));\n\n\n\
         {body}\nprintf(\"%g\", u[n / 2]);\n}}\n"
    )
    .replace("KERNEL", KERNEL)
}

/// The same with a time loop on line 10, whose kernel is followed by `after_kernel` on line 13.
fn c_loop(declarations: &str, after_kernel: &str) -> String {
    c_main(declarations, &format!("for (int step = 0; step < steps; step++) {{\nKERNEL\n{after_kernel}\n}}"))
}

fn facts_of(path: &str, text: &str) -> ProgramFacts {
    examine(&[Input { path, bytes: text.as_bytes() }], &[])
}

#[track_caller]
fn array<'a>(facts: &'a ProgramFacts, name: &str) -> &'a ArrayFacts {
    let found = facts.groups.iter().flat_map(|group| &group.arrays).find(|array| array.name == name);
    found.unwrap_or_else(|| panic!("no array `{name}` in {facts:#?}"))
}

/// The lines that the safe patch adds or changes, without their indentation.
fn safe_lines(facts: &ProgramFacts) -> Vec<&str> {
    let edits = facts.groups.iter().flat_map(|group| &group.safe_edits);
    edits.flat_map(|edit| edit.text.lines()).map(str::trim).filter(|line| !line.is_empty()).collect()
}
