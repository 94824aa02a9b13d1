//! Directives, and what a patch needs: spans, slots and scopes.

use super::{assert_has, body, lowered};
use crate::program::{Program, Slot, Statement};

fn statements(program: &Program) -> &[Statement] {
    &program.functions.last().unwrap().body
}

fn text<'p>(program: &'p Program, statement: &Statement) -> &'p str {
    let span = statement.span;
    std::str::from_utf8(&program[span.file].bytes[span.start as usize..span.end as usize]).unwrap()
}

#[test]
fn a_directive_between_a_loop_and_its_body_belongs_to_the_body() {
    let kernel = "#pragma omp target map(u[0:n]) /* why */ \\\r\n\tif(n > 8)\r\n\tu[0] = 1;";
    let program = lowered(&[("a.c", &format!("\u{feff}void f(double *u, int n) {{\r\n\twhile (n)\r\n{kernel}\r\n}}"))]);
    assert_eq!(
        program.display_function("f"),
        "loop while n\n  #Kernel tofrom(u[0:n]) if((n > 8))\n    !u[0] = scalar()\n"
    );
    let inner = &statements(&program)[0].blocks()[1][0];
    assert_eq!((text(&program, inner), inner.slot), (kernel, Slot::WithoutBraces));
}

#[test]
fn sections_of_several_dimensions_must_be_whole_rows() {
    let items =
        |items: &str| body("a.c", "#define W 8\ndouble g[4][W];", &format!("#pragma omp target update to({items})"));
    assert_eq!(
        items("g[1:n][0:W], g[n][:2], u[:n ? 1 : 2]"),
        "#Update upload((&g)[1:n]) upload((&(&g)[n])[0:2]) upload(u[0:(n ? 1 : 2)])"
    );
    assert_eq!(items("g[0:n][1:2], u[0:n:2]"), "#Update upload(?) upload(?)");
}

#[test]
fn statements_inside_a_macro_have_no_slot() {
    let program =
        lowered(&[("a.c", "#define ONE u[0] = 1\n#define TWO u[1] = 1; u[2] = 1\nvoid f(double *u) { ONE; TWO; }")]);
    let slots: Vec<Slot> = statements(&program).iter().map(|statement| statement.slot).collect();
    assert_eq!(slots, [Slot::InList, Slot::Fixed, Slot::Fixed]);
    assert_eq!(text(&program, &statements(&program)[0]), "ONE;");
}

#[test]
fn a_loop_keeps_the_pragma_before_it() {
    let program = lowered(&[("a.c", "void f(int n) {\n#pragma GCC ivdep\nwhile (n) ;\n}")]);
    assert_eq!(text(&program, &statements(&program)[0]), "#pragma GCC ivdep\nwhile (n) ;");
}

#[test]
fn each_side_of_an_undecided_if_is_lowered() {
    assert_eq!(
        body("a.c", "", "#ifdef GPU\n#pragma omp target\n#endif\n{ u[0] = 1; }"),
        "build\n  !#Kernel\n    !u[0] = scalar()\nbuild\n  !block\n    !u[0] = scalar()"
    );
    assert_has(
        &body("a.c", "", "#ifdef A\ndouble *p = u;\n#else\ndouble *p = v;\n#endif\np[0] = 1;"),
        "p = v\np[0] = scalar()",
    );
    assert_has(&body("a.c", "", "#ifdef A\nif (n)\n#endif\nu[0] = 1;"), "!return unreadable");
}

#[test]
fn a_patch_can_name_only_what_is_in_scope_and_no_macro_hides() {
    let source = "int n, m;\nstruct A { int m; void f(); };\nvoid A::f() { int k; k = 1; int n;\n#define k 2.5\n}";
    let program = lowered(&[("a.cpp", source)]);
    let at = &statements(&program)[1];
    let line_of = |name| program.variable_named(name, at.scope, at.span).map(|variable| program[variable].span.line);
    assert_eq!(["n", "m", "k", "this"].map(line_of), [Some(1), None, None, Some(3)]);
}
