//! The copies of a step, the CPU's uses, and the directives that a patch adds.

use offlens_model::{
    Direction,
    program::{ArrayVerdict, Formula, Frequency, SourceCopy, Term},
};

use crate::{array, c_loop, c_main, facts_of, safe_lines};

fn frequencies(copies: &[SourceCopy]) -> Vec<(Direction, Frequency)> {
    copies.iter().map(|copy| (copy.direction, copy.frequency.clone())).collect()
}

#[test]
fn copies_have_their_size_in_symbols_and_their_frequency() {
    let facts = facts_of("a.c", &c_loop("", ""));
    let u = array(&facts, "u");
    let bytes = Formula { terms: vec![Term { coefficient: 8, factors: vec!["n".into()] }] };
    assert!(u.copies.iter().all(|copy| copy.bytes.as_ref() == Some(&bytes) && copy.at.line == 11));
    let both_ways = |frequency: Frequency| [(Direction::ToDevice, frequency.clone()), (Direction::ToHost, frequency)];
    assert_eq!(frequencies(&u.copies), both_ways(Frequency::EveryStep));
    assert_eq!(frequencies(&u.copies_after), both_ways(Frequency::Once));
}

#[test]
fn a_use_in_a_callee_is_named_with_its_period() {
    let dump = "void dump(double *a, int n) { fwrite(a, sizeof *a, n, stdout); }";
    let facts = facts_of("a.c", &c_loop(dump, "if (step % 100 == 0) {\ndump(u, n);\n}"));
    let [used] = &array(&facts, "u").host_uses[..] else { panic!("{facts:#?}") };
    assert_eq!((used.at.line, used.routine.as_deref(), used.reads, used.writes), (3, Some("dump"), true, false));
    assert_eq!(used.frequency, Frequency::EveryNthStep("100".into()));
    assert!(safe_lines(&facts).contains(&"#pragma omp target update from(u[0:n])"));
}

#[test]
fn only_the_element_that_the_cpu_writes_is_uploaded() {
    let facts = facts_of("a.c", &c_loop("", "u[0] = step;"));
    let updates: Vec<_> = safe_lines(&facts).into_iter().filter(|line| line.contains("update")).collect();
    assert_eq!(updates, ["#pragma omp target update to(u[0:1])"]);
}

#[test]
fn copies_that_the_cpu_needs_in_every_step_stay() {
    let facts = facts_of("a.c", &c_loop("", "for (int i = 1; i < n; i++) u[i] += u[i - 1];"));
    assert_eq!((&array(&facts, "u").verdict, safe_lines(&facts)), (&ArrayVerdict::Needed, vec![]));
}

#[test]
fn a_return_from_the_loop_gets_its_own_exit_data() {
    let facts = facts_of("a.c", &c_loop("", "if (getchar() == EOF) {\nreturn 1;\n}"));
    let count = |words: &str| safe_lines(&facts).iter().filter(|line| line.contains(words)).count();
    assert_eq!([count("enter data"), count("exit data"), count("target data")], [1, 2, 0]);
}

#[test]
fn a_clause_is_narrowed_to_the_way_that_is_needed() {
    let body = "double *w = calloc(n, sizeof(double));\n\
                #pragma omp target teams distribute parallel for map(tofrom: u[0:n], w[0:n])\n\
                for (int i = 0; i < n; i++) u[i] += w[i];";
    let facts = facts_of("a.c", &c_main("", body));
    assert_eq!(frequencies(&array(&facts, "w").copies_after), [(Direction::ToDevice, Frequency::Once)]);
}
