//! A patch takes a scalar out of a `map` clause only where that cannot change its value.

use crate::{c_main, facts_of};

fn unmapped(before: &str, clause: &str, in_kernel: &str) -> Vec<String> {
    let body = format!(
        "double rate = 0.5;\n{before}\nfor (int step = 0; step < steps; step++) {{\n\
         #pragma omp target map(tofrom: u[0:n]) {clause}\nfor (int i = 0; i < n; i++) {{ u[i] += rate; {in_kernel} }}\n}}"
    );
    let facts = facts_of("a.c", &c_main("", &body));
    assert!(facts.groups.iter().any(|group| !group.safe_edits.is_empty()));
    facts.groups.into_iter().flat_map(|group| group.unmapped_scalars).collect()
}

#[test]
fn scalars_that_kernels_only_read_are_unmapped() {
    assert_eq!(unmapped("", "map(to: rate) map(tofrom: n)", ""), ["rate", "n"]);
    assert_eq!(unmapped("scanf(\"%lf\", &rate);", "map(to: rate)", ""), ["rate"]);
}

#[test]
fn a_scalar_that_can_differ_on_the_gpu_stays_mapped() {
    for (before, clause, in_kernel) in [
        ("", "map(tofrom: rate)", "rate *= 2;"),
        ("", "map(tofrom: rate)", "double *p = &rate; *p = 1;"),
        ("#pragma omp target enter data map(to: rate)\nrate = 2;", "map(to: rate)", ""),
        ("", "map(to: rate, n) defaultmap(tofrom: scalar)", ""),
    ] {
        assert_eq!(unmapped(before, clause, in_kernel), [""; 0], "{before} {clause} {in_kernel}");
    }
}
