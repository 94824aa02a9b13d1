use super::{assert_has, lowered};
use crate::program::{Callee, Expr, Hazard, Program, StatementKind};

/// The files of the functions that the first statement of `caller` may call.
fn called_files(program: &Program, caller: &str) -> Vec<u32> {
    let caller = program.functions.iter().find(|function| function.name == caller).unwrap();
    let StatementKind::Evaluate(Expr::Call(call)) = &caller.body[0].kind else { panic!("{:?}", caller.body) };
    let Callee::OneOf(functions) = &call.callee else { panic!("{call:?}") };
    functions.iter().map(|function| program[*function].span.file.0).collect()
}

#[test]
fn a_header_declares_one_thing_for_all_files_unless_it_is_static() {
    let program = lowered(&[
        ("grid.h", "struct Grid { int n; }; extern int shared; static int own; static void g(void) { own = 1; }"),
        ("a.c", "#include \"grid.h\"\nint shared; void a(void) { g(); }"),
        ("b.c", "#include \"grid.h\"\nvoid b(void) { g(); }"),
    ]);
    let count = |name: &str| program.variables.iter().filter(|variable| variable.name == name).count();
    assert_eq!((program.records.len(), count("shared"), count("own")), (1, 1, 2));
    assert_eq!(program.functions.iter().filter(|function| function.name == "g" && function.is_frozen).count(), 2);
}

#[test]
fn a_call_prefers_its_own_file() {
    let program = lowered(&[
        ("a.c", "int n = 1; void g(void) {} void a(void) { g(); }"),
        ("b.c", "int n = 2; void g(void) {}"),
        ("c.c", "extern int n; void g(void); void c(void) { g(); }"),
        ("d.c", "__attribute__((weak)) void g(void) {} void d(void) { g(); }"),
    ]);
    assert_eq!(called_files(&program, "a"), [0]);
    assert_eq!(called_files(&program, "c"), [0, 1, 3]);
    assert_eq!(called_files(&program, "d"), [0, 1, 3]);
    let hazards: Vec<_> = program.variables.iter().filter(|variable| variable.name == "n").map(|n| n.hazard).collect();
    assert_eq!(hazards, [Some(Hazard::Overlaid); 2]);
}

#[test]
fn a_syntax_error_stays_in_its_declaration() {
    let program = lowered(&[("a.c", "int lost(int ,, ) { }\nvoid f(double *u) { u[0] = 1; lost(1); other(u); }")]);
    assert_eq!(program.display_function("f").lines().next(), Some("u[0] = scalar()"));
    assert_has(&program.display_function("f"), "missing:other(u)");
    assert_has(&program.display_function("f"), "unreadable<the routine `lost`>");
}

#[test]
fn an_undeclared_name_is_a_constant_unless_a_header_is_missing() {
    let text = "void f(double *u) { for (int i = 0; i < N; i++) u[i] = PROBE; }";
    assert_has(&lowered(&[("a.c", text)]).display_function("f"), "u[i] = scalar(PROBE)");
    let lacking = lowered(&[("a.c", &format!("#include \"lost.h\"\n{text}"))]).display_function("f");
    assert_has(&lacking, "to (N - 1) by 1\n  u[i] = scalar((missing:PROBE(), PROBE))");
}

#[test]
fn declarations_for_the_gpu_mark_what_they_name() {
    let text = "#pragma omp declare target\ndouble table[4]; void g(void) {}\n#pragma omp end declare target\ndouble u[4]; void f(void) {}";
    let program = lowered(&[("a.c", text)]);
    assert_eq!(
        program.variables.iter().map(|variable| variable.hazard).collect::<Vec<_>>(),
        [Some(Hazard::ManagedByHand), None]
    );
    assert_eq!(program.functions.iter().map(|function| function.is_frozen).collect::<Vec<_>>(), [true, false]);
}
