//! Patches statements as the front ends give them.

use super::*;
use crate::{
    Input,
    program::visit::{Part, visit_block},
};

fn lowered(path: &str, source: &str) -> Sample {
    let program = crate::lower(&[Input { path, bytes: source.as_bytes() }], &[]);
    assert_eq!(program.remarks, [], "{source}");
    Sample(program)
}

fn statements(sample: &Sample) -> Vec<&Statement> {
    let mut statements = Vec::new();
    visit_block(&sample.0.functions[0].body, &mut |part| {
        if let Part::Statement(statement) = part {
            statements.push(statement);
        }
    });
    statements
}

/// The source with an update on one side of each statement that has room.
fn with_updates(path: &str, source: &str, side: Side) -> String {
    let sample = lowered(path, source);
    let with_room = statements(&sample).into_iter().filter(|statement| has_room(&sample.0, statement, side));
    let patched =
        sample.patched(&with_room.map(|statement| download(OpenAcc, statement, side, "a")).collect::<Vec<_>>());
    lowered(path, &patched);
    patched.replace("#pragma acc update self(a)", "@").replace("!$acc update self(a)", "@")
}

#[test]
fn updates_after_nested_bodies_leave_each_else_with_its_if() {
    let source = "void f(int a) {\n  if (a)\n    if (a > 1)\n      a = 1;\n    else\n      a = 2;\n}\n";
    let expected = "void f(int a) {\n  if (a) {\n    if (a > 1) {\n      a = 1;\n@\n    } else {\n      a = 2;\n@\n    }\n@\n  }\n@\n}\n";
    assert_eq!(with_updates("f.c", source, Side::After), expected);
}

#[test]
fn nothing_parts_a_loop_from_a_directive_of_another_build() {
    let source =
        "void f(int a) {\n#ifdef FAST\n#pragma omp simd\n#endif\n  for (int i = 0; i < 9; i++) {}\n  a = 1;\n}\n";
    assert!(
        with_updates("f.c", source, Side::Before).contains("#endif\n  for (int i = 0; i < 9; i++) {}\n@\n  a = 1;")
    );
}

#[test]
fn an_update_for_the_action_of_a_one_line_if_follows_that_for_the_if() {
    let source = "      SUBROUTINE F(A, K)\n      IF (K .GT. 2)\n     &    A = 0\n      END\n";
    assert_eq!(with_updates("f.f", source, Side::Before), source.replace("      IF", "@\n@ if(K .GT. 2)\n      IF"));
}

#[test]
fn a_region_never_hides_a_declaration() {
    let sample = lowered("f.c", "int f(int a) {\n  a = 1;\n  { int inner = a; }\n  int kept = a;\n  return kept;\n}\n");
    let body = &sample.0.functions[0].body;
    assert!(can_enclose(&sample.0, &body[..2]));
    assert!(!can_enclose(&sample.0, &body[..3]));
}
