//! Reads of an array whose only current copy is in the other memory.

use offlens_model::program::MistakeKind;

use crate::{c_main, facts_of};

/// For each stale read inside a data region on line 10: whose it is, its line, and the line of the write.
fn stale_reads(inside: &str) -> Vec<(&'static str, u32, u32)> {
    let text = c_main("", &format!("#pragma omp target data map(tofrom: u[0:n])\n{{\n{inside}\n}}"));
    let mistakes = facts_of("a.c", &text).mistakes.into_iter().map(|mistake| match mistake.kind {
        MistakeKind::StaleOnHost { written, .. } => ("CPU", mistake.at.line, written.line),
        MistakeKind::StaleOnDevice { written, .. } => ("GPU", mistake.at.line, written.line),
        other => panic!("{other:?}"),
    });
    mistakes.collect()
}

const READ: &str = "fwrite(u, sizeof *u, n, stdout);";
const WRITE: &str = "for (int i = 0; i < n; i++) u[i] = i;";

#[test]
fn the_cpu_reads_what_only_the_gpu_has() {
    assert_eq!(stale_reads(&format!("KERNEL\n{READ}")), [("CPU", 14, 13)]);
}

#[test]
fn a_kernel_reads_what_only_the_cpu_has() {
    assert_eq!(stale_reads(&format!("{WRITE}\nKERNEL")), [("GPU", 14, 12)]);
}

#[test]
fn an_update_between_mends_either() {
    assert_eq!(stale_reads(&format!("KERNEL\n#pragma omp target update from(u[0:n])\n{READ}")), []);
    assert_eq!(stale_reads(&format!("{WRITE}\n#pragma omp target update to(u[0:n])\nKERNEL")), []);
}

#[test]
fn an_update_under_a_condition_gets_the_benefit_of_the_doubt() {
    let update = "if (steps) {\n#pragma omp target update from(u[0:n])\n}";
    assert_eq!(stale_reads(&format!("KERNEL\n{update}\nif (steps) {READ}")), []);
}
