use offlens_model::program::MistakeKind;

use super::*;
use crate::Input;

/// Each mistake in one line, and the source with the edits of the first.
fn examine(path: &str, source: &str) -> (Vec<String>, String) {
    let program = crate::lower(&[Input { path, bytes: source.as_bytes() }], &[]);
    assert_eq!(program.remarks, [], "{source}");
    let mistakes = find(&program);
    let describe = |mistake: &Mistake| match &mistake.kind {
        MistakeKind::MisspeltSentinel { written, meant, is_in_kernel } => {
            format!("{written} -> {meant}, {is_in_kernel}")
        }
        MistakeKind::SerialTarget { lacks_teams, lacks_parallel } => {
            format!(
                "lacks{}{}",
                if *lacks_teams { " teams" } else { "" },
                if *lacks_parallel { " parallel" } else { "" }
            )
        }
        MistakeKind::MissingReduction { variable, operator, .. } => format!("{operator}: {variable}"),
        MistakeKind::StridedIndex { array, parallel_index, contiguous_index } => {
            format!("{array}: {parallel_index} for {contiguous_index}")
        }
        other => panic!("{other:?} needs the flow of data"),
    };
    let mut mended = source.to_owned();
    for edit in mistakes.iter().take(1).flat_map(|mistake| mistake.edits.iter().rev()) {
        mended.replace_range(edit.bytes.start as usize..edit.bytes.end as usize, &edit.text);
    }
    (mistakes.iter().map(describe).collect(), mended)
}

/// In a body, `@` starts a pragma, `|` ends a line, and `I` and `J` are loops.
fn c(body: &str) -> String {
    let body = body.replace('@', "#pragma ").replace(" | ", "\n");
    let body = body.replace("I ", "for (int i = 0; i < n; i++) ").replace("J ", "for (int j = 0; j < n; j++) ");
    format!(
        "#include <math.h>\n#include <omp.h>\nvoid row(int n, double *a) {{\n#pragma omp parallel for\n\
         for (int j = 0; j < n; j++) a[j] = 0;\n}}\n\
         double f(int n, double *a, double *b, double **m) {{\ndouble s = 0, unused = 0;\nint k = 0;\n{body}\nreturn s + k;\n}}\n"
    )
}

fn fortran(body: &str) -> String {
    let body = body.replace(" | ", "\n");
    format!("subroutine f(n, a, b, s)\ninteger :: n, i, j\nreal :: a(n, n), b(n, n), s\n{body}\nend subroutine\n")
}

fn check_c(cases: &[(&str, &[&str])]) {
    for (body, expected) in cases {
        assert_eq!(examine("f.c", &c(body)).0, *expected, "{body}");
    }
}

fn check_fortran(cases: &[(&str, &[&str])]) {
    for (body, expected) in cases {
        assert_eq!(examine("f.f90", &fortran(body)).0, *expected, "{body}");
    }
}

/// The edits change `old` to `new` and nothing else, and leave no mistake.
fn check_mending(path: &str, source: &str, old: &str, new: &str) {
    let mended = examine(path, source).1;
    assert_eq!(mended, source.replace(old, new));
    assert_eq!(examine(path, &mended).0, [""; 0]);
}

#[test]
fn a_misspelt_pragma_is_the_one_mistake_of_its_kernel() {
    let body = "@omp target teams distribute | I { | double t = 0; | @parallel for reduction(+: t) | J t += a[i * n + j]; | b[i] = t; }";
    check_c(&[
        (body, &["#pragma parallel -> #pragma omp parallel, true"]),
        ("//@omp parallel for | @unroll | I a[i] = 0;", &[]),
    ]);
    check_mending("f.c", &c(body), "#pragma parallel", "#pragma omp parallel");
}

#[test]
fn a_misspelt_sentinel_is_mended_on_all_its_lines() {
    let body =
        "! $acc parallel loop & | ! $acc& copy(a) | do i = 1, n | a(i, 1) = 0 | end do | ! $acc end parallel loop";
    check_fortran(&[
        (body, &["! $acc parallel -> !$acc parallel, false"]),
        ("!!$acc wait | ! !$omp barrier | ! acc data", &[]),
    ]);
    check_mending("f.f90", &fortran(body), "! $acc", "!$acc");
    check_mending("f.f", "      SUBROUTINE F\n      !$OMP BARRIER\n      END\n", "      !$OMP", "!$OMP");
}

#[test]
fn a_directive_that_is_commented_out_with_its_loop_is_no_mistake() {
    check_fortran(&[
        ("! $acc loop vector | ! do j = 1, n | do i = 1, n | a(i, 1) = 0 | end do", &[]),
        ("!omp parallel do | s = 0", &[]),
        (
            "!omp parallel do | ! Do the rows. | rows: do i = 1, n | end do rows",
            &["!omp parallel -> !$omp parallel, false"],
        ),
    ]);
    let without_end = fortran("!acc kernels | a = 0");
    assert_eq!(examine("f.f90", &without_end).1, without_end);
}

#[test]
fn a_target_loop_needs_teams_and_threads() {
    check_c(&[
        ("@omp target | I a[i] = b[i];", &["lacks teams parallel"]),
        ("@omp target parallel for | I a[i] = 0;", &["lacks teams"]),
        ("@omp target | { | @omp parallel for | I a[i] = 0; | }", &["lacks teams"]),
        ("@omp target teams distribute | I a[i] = 0;", &["lacks parallel"]),
        ("@omp target teams loop | I a[i] = 0;", &[]),
        ("@omp target teams distribute | I row(n, a + i * n);", &[]),
        ("@omp target teams distribute | I { | @omp parallel for | J a[i * n + j] = 0; }", &[]),
        ("@omp target | I a[i + 1] += a[i];", &[]),
        ("@omp target | a[0] = 0;", &[]),
        ("@omp target | for (int i = 0; i < 3; i++) a[i] = 0;", &[]),
        ("@omp target teams distribute num_teams(1) | I a[i] = 0;", &[]),
    ]);
    let source = c("@omp target parallel for map(a[0:n]) | I a[i] = 0;");
    check_mending("f.c", &source, "target parallel", "target teams distribute parallel");
    let source = fortran(
        "!$omp target teams distribute | do i = 1, n | a(i, 1) = 0 | end do | !$omp end target teams distribute",
    );
    check_mending("f.f90", &source, "distribute", "distribute parallel do");
}

#[test]
fn accumulations_are_known_by_their_operators() {
    for (update, expected) in [
        ("s += a[i];", &["+: s"][..]),
        ("s = a[i] * b[i] + s;", &["+: s"]),
        ("s = s * a[i];", &["*: s"]),
        ("s = fmax(s, a[i]);", &["max: s"]),
        ("if (a[i] < s) s = a[i];", &["min: s"]),
        ("if (a[i] > 0) k++;", &["+: k"]),
        ("k = k && a[i] > 0;", &["&&: k"]),
        ("if (a[i] > 0) k = 1;", &[]),
        ("s = 2 * s + a[i];", &[]),
        ("{ s = 0; s += a[i]; b[i] = s; }", &[]),
        ("{ b[k] = 0; k++; }", &[]),
        ("if (i == 0) s += a[i];", &[]),
        ("unused += a[i];", &[]),
        ("{ | @omp atomic | s += a[i]; }", &[]),
        ("{ double t = 0; t += a[i]; b[i] = t; }", &[]),
    ] {
        check_c(&[(&format!("@omp target teams distribute parallel for | I {update}"), expected)]);
    }
    check_fortran(&[
        ("!$acc parallel loop | do i = 1, n | S = MAX(S, abs(a(i, 1))) | end do", &["max: S"]),
        ("!$acc parallel loop | do i = 1, n | if (a(i, 1) .gt. s) s = a(i, 1) | end do", &["max: s"]),
        ("!$acc parallel loop reduction(+:S) | do i = 1, n | s = s + a(i, 1) | end do", &[]),
    ]);
}

#[test]
fn a_reduction_is_needed_at_each_level_that_shares_the_variable() {
    check_c(&[
        ("@omp parallel reduction(+: s) | { | @omp for | I s += a[i]; }", &[]),
        ("@omp parallel | { double t = 0; | @omp for | I t += a[i]; | b[0] = t; }", &[]),
        ("@omp for | I s += a[i];", &[]),
        ("@omp target teams distribute | I { | @omp parallel for reduction(+: s) | J s += a[j]; }", &["+: s"]),
        ("@omp target teams distribute reduction(+: s) | I { | @omp parallel for | J s += a[j]; }", &["+: s"]),
        ("@omp target teams distribute parallel for reduction(+: s) | I J s += a[j];", &[]),
        ("@acc kernels loop | I s += a[i];", &[]),
        ("@acc kernels loop independent | I s += a[i];", &["+: s"]),
        ("@acc parallel loop | I { double t = 0; | @acc loop vector | J t += a[j]; | b[i] = t; }", &["+: t"]),
        ("@acc parallel loop | I { double t = 0; | @acc loop seq | J t += a[j]; | b[i] = t; }", &[]),
        ("@acc parallel loop reduction(+: s) | I { | @acc loop | J s += a[j]; }", &[]),
    ]);
    let source = c("@omp target | @omp teams distribute parallel for | I s += a[i];");
    let mended = "target map(tofrom: s)\n#pragma omp teams distribute parallel for reduction(+: s)";
    check_mending("f.c", &source, "target\n#pragma omp teams distribute parallel for", mended);
}

#[test]
fn neighbouring_threads_should_use_neighbouring_elements() {
    for (nest, expected) in [
        (" | I J a[i * n + j] = b[i * n + j];", &["a: i for j"][..]),
        (" collapse(2) | J I { int at = i * n + j; a[at] = 0; }", &["a: i for j"]),
        (" collapse(2) | J I m[i][j] = 0;", &["m: i for j"]),
        (" collapse(2) | I J a[i * n + j] = 0;", &[]),
        (" | I J a[j * n + i] = 0;", &[]),
        (" collapse(2) | I J a[j * n + i] = b[i * n + j];", &[]),
        (" | I for (int j = 0; j < 3; j++) a[i * n + j] = 0;", &[]),
        (" | I J a[i * n + j + 1] += a[i * n + j];", &[]),
        (" | I { | @omp simd | J a[i * n + j] = 0; }", &[]),
    ] {
        check_c(&[(&format!("@omp target teams distribute parallel for{nest}"), expected)]);
    }
    check_fortran(&[
        (
            "!$acc parallel loop collapse(2) | do i = 1, n | do j = 1, n | a(i, j) = b(i, j) | end do | end do",
            &["a: j for i"],
        ),
        ("!$acc parallel loop collapse(2) | do j = 1, n | do i = 1, n | a(i, j) = b(i, j) | end do | end do", &[]),
        (
            "!$acc parallel loop gang | do i = 1, n | !$acc loop vector | do j = 1, n | a(i, j) = 0 | end do | end do",
            &["a: j for i"],
        ),
        ("!$acc parallel loop | do j = 1, n | do i = 1, n | a(i, j) = 0 | end do | end do", &[]),
        ("!$acc kernels | do i = 1, n | do j = 1, n | a(i, j) = 0 | end do | end do | !$acc end kernels", &[]),
    ]);
}
