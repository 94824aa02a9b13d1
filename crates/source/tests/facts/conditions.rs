//! A patch is safe only if no code that is missing could make it wrong.

use offlens_model::program::{ArrayVerdict, Assumption, ProgramFacts};

use crate::{KERNEL, array, c_loop, facts_of, safe_lines};

#[track_caller]
fn assumptions(facts: &ProgramFacts) -> Vec<String> {
    let ArrayVerdict::Curable { assumptions, .. } = &array(facts, "u").verdict else {
        panic!("not curable: {facts:#?}")
    };
    assert_eq!(assumptions.is_empty(), !safe_lines(facts).is_empty());
    let describe = |assumption: &Assumption| match assumption {
        Assumption::MissingRoutine { name, .. } => format!("missing {name}"),
        Assumption::UnreadableCode { what, .. } => format!("unreadable {what}"),
        Assumption::UnknownCallers { routine } => format!("callers of {routine}"),
        Assumption::SectionExists { section } => format!("{section} exists"),
    };
    assumptions.iter().map(describe).collect()
}

#[test]
fn a_whole_program_gets_a_safe_patch() {
    let facts = facts_of("a.c", &c_loop("", ""));
    assert_eq!(assumptions(&facts), [""; 0]);
    assert_eq!(safe_lines(&facts), ["#pragma omp target data map(tofrom: u[0:n])"]);
}

#[test]
fn a_missing_routine_cannot_reach_a_local_array() {
    assert_eq!(assumptions(&facts_of("a.c", &c_loop("void tick(int);", "tick(step);"))), [""; 0]);
}

#[test]
fn a_missing_routine_may_reach_an_array_through_a_global() {
    let facts = facts_of("a.c", &c_loop("void tick(int); double *field;", "field = u; tick(step);"));
    assert_eq!(assumptions(&facts), ["missing tick"]);
}

#[test]
fn a_missing_routine_may_have_kept_an_address() {
    let text = c_loop("void tick(int); void watch(double *);", "tick(step);").replace("\n\n\n", "\nwatch(u);\n\n");
    assert_eq!(assumptions(&facts_of("a.c", &text)), ["missing tick", "missing watch"]);
}

#[test]
fn with_a_missing_header_a_call_may_be_a_macro_that_names_the_array() {
    assert_eq!(assumptions(&facts_of("a.c", &c_loop("#include \"debug.h\"", "DUMP(step);"))), ["missing DUMP"]);
}

#[test]
fn the_callers_of_a_library_routine_are_unknown() {
    let text =
        format!("void solve(double *u, int n, int steps) {{\nfor (int s = 0; s < steps; s++) {{\n{KERNEL}\n}}\n}}");
    assert_eq!(assumptions(&facts_of("a.c", &text)), ["callers of solve"]);
}

#[test]
fn a_missing_fortran_routine_may_use_a_module_array_and_no_local_one() {
    let program = |module: &str, local: &str| {
        format!(
            "module grid\n{module}\nend module\nprogram p\nuse grid\n{local}\ninteger :: i, step\nu = 0\n\
             do step = 1, 100\n!$acc parallel loop copy(u)\ndo i = 1, 500\nu(i) = u(i) + 1\nend do\ncall tick()\nend do\n\
             print *, sum(u)\nend program\n"
        )
    };
    assert_eq!(assumptions(&facts_of("a.f90", &program("real :: u(500)", ""))), ["missing tick"]);
    assert_eq!(assumptions(&facts_of("a.f90", &program("", "real :: u(500)"))), [""; 0]);
}
