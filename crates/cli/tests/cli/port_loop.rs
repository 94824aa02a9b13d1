//! A profile of the CPU with the source beside it.

use offlens_model::{Options, program::ProgramFacts, views::View};
use offlens_source::Input;
use serde_json::Value;

use crate::support::{Shell, read};

const HEAT: &str = include_str!("../../../../fixtures/loops/heat.c");
/// Of `heat.c`, built with `gcc -O2 -fno-inline -fno-ipa-cp -fno-ipa-sra -pg`.
const HEAT_PROFILE: &str = include_str!("../../../../fixtures/loops/heat-gprof.txt");

const WAVES: &str = "\
subroutine push(n, x, v)
  real(8) :: x(n), v(n)
  do i = 1, n
    x(i) = x(i) + force(v(i))
  end do
  do i = 2, n
    v(i) = v(i) + v(i - 1)
  end do
contains
  real(8) function force(speed)
    real(8) :: speed
    force = 2 * speed
  end function
end subroutine
";

fn gprof(rows: &[(&str, f64, u32)]) -> String {
    let head = HEAT_PROFILE.lines().take(5).map(|line| format!("{line}\n"));
    let (all, mut so_far) = (rows.iter().map(|row| row.1).sum::<f64>(), 0.0);
    let rows = rows.iter().map(|(name, seconds, calls)| {
        so_far += seconds;
        let each = 1e3 * seconds / f64::from(*calls);
        format!("{:6.2} {so_far:9.2} {seconds:8.2} {calls:8} {each:8.2} {each:8.2}  {name}\n", 100.0 * seconds / all)
    });
    head.chain(rows).collect()
}

fn findings(profile: &str, source: (&str, &str), options: &str) -> Vec<Value> {
    let shell = Shell::with(&[("profile.txt", profile), source]);
    let report = shell.json(&format!("analyze profile.txt {}{options}", source.0));
    let all = report["findings"].as_array().unwrap();
    assert_eq!(
        all.iter().find(|finding| finding["rule"].as_str().unwrap().starts_with("port-")).unwrap()["rule"],
        "port-first"
    );
    all.iter().filter(|finding| finding["rule"] == "port-loop").cloned().collect()
}

#[track_caller]
fn assert_says(finding: &Value, phrases: &[&str]) {
    let text = finding.to_string().replace('\u{a0}', " ");
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in {text}");
    }
}

#[test]
fn each_hot_nest_gets_a_note_in_the_order_of_the_profile() {
    let found = findings(HEAT_PROFILE, ("heat.c", HEAT), " --device h100-sxm");
    assert!(found.iter().all(|finding| finding["severity"] == "note" && finding["saving_seconds"].is_null()));
    assert_says(
        &found[0],
        &[
            "`heat.c:6` is parallel, if a condition is true",
            "`v` must not share memory with `u`.",
            "4 FLOP and uses 40 B",
            "each element move only once, the intensity is 0.250",
            "memory will limit the kernel",
            "5.00 ms on the CPU, as the profile shows",
        ],
    );
    assert_says(&found[1], &["`heat.c:18` is parallel with a reduction", "its own copy of `difference`"]);
    assert_says(&found[2], &["`heat.c:12` is not parallel", "`u`", "`heat.c:13`"]);
}

#[test]
fn only_a_parallel_nest_gets_a_directive() {
    let shell = Shell::with(&[("profile.txt", HEAT_PROFILE), ("heat.c", HEAT)]);
    let text = shell.out("analyze profile.txt heat.c");
    let directives: Vec<&str> = text.lines().filter_map(|line| line.trim().strip_prefix("#pragma acc ")).collect();
    assert_eq!(
        directives,
        ["parallel loop collapse(2)", "parallel loop private(difference) reduction(+:sum)", "parallel loop"]
    );
}

#[test]
fn routines_that_were_inlined_are_found_below_the_hot_one() {
    let found = findings(&gprof(&[("main", 20.0, 1)]), ("heat.c", HEAT), "");
    assert_says(
        &found[0],
        &["The loop is in `diffuse`", "inlined that routine into `main`", "This estimate assumes one CPU core"],
    );
}

#[test]
fn the_profile_prices_the_copies_once_the_sizes_are_given() {
    let (profile, source) = (gprof(&[("push_", 20.0, 100)]), ("waves.f90", WAVES));
    let parallel = |found: Vec<Value>| found.into_iter().find(|own| own.to_string().contains("is parallel")).unwrap();
    let without_sizes = parallel(findings(&profile, source, ""));
    assert_says(&without_sizes, &["`x` (`8*n` bytes)", "assumes large arrays", "`--size n=1000`", "Mark `force`"]);
    assert_says(&parallel(findings(&profile, source, " --size n=1e7")), &["`x` (80.0 MB)", "as the profile shows"]);
}

#[test]
fn a_small_loop_does_not_pay_for_its_launch() {
    let found = findings(&gprof(&[("push_", 20.0, 100_000_000)]), ("waves.f90", WAVES), " --size n=100");
    assert_says(&Value::from(found), &["too small to be faster on a GPU"]);
}

#[test]
fn a_hot_routine_without_a_loop_leads_to_its_caller_and_a_missing_one_is_named() {
    let found = findings(&gprof(&[("force.0", 15.0, 90_000_000), ("solve_", 5.0, 10)]), ("waves.f90", WAVES), "");
    assert_says(&found[0], &["`waves.f90:3` is parallel", "The loop is in `push`, and calls"]);
    assert_says(&found[1], &["`solve` is not in the source files that offlens has"]);
}

#[test]
fn a_table_of_loops_picks_the_nests_by_their_lines() {
    let table = "Loops Index\nLoop id\tSource Location\tSource Function\tLevel\tCoverage run_0 (%)\n\
                 12\twave - waves.f90:6-7\tpush\tSingle\t80\n";
    let found = findings(table, ("waves.f90", WAVES), "");
    assert_eq!(found.len(), 1);
    assert_says(&found[0], &["`waves.f90:6` is not parallel"]);
}

#[test]
fn source_without_directives_asks_for_a_profile_of_the_cpu() {
    assert!(Shell::with(&[("heat.c", HEAT)]).out("analyze heat.c").contains("perf record"));
}

#[test]
fn the_roofline_has_a_dot_for_each_nest_that_computes() {
    let profile = read("profile.txt", HEAT_PROFILE).merge(read("heat.c", HEAT));
    let routines = offlens_source::examine_loops(&[Input { path: "heat.c", bytes: HEAT.as_bytes() }], &[]);
    let facts = ProgramFacts { routines, ..ProgramFacts::default() };
    let report = offlens_analysis::analyze_with_program(&profile, &Options::default(), &facts).unwrap();
    let chart = report.views.charts.iter().find(|chart| chart.view == View::Roofline).unwrap();
    assert_eq!(chart.marks.len(), 3);
}

#[test]
fn an_array_that_is_written_in_part_goes_both_ways() {
    let text = "void clip(double *a, double *b, int n) { for (int i = 0; i < n; i++) if (b[i] > 0) a[i] = 2 * b[i]; }";
    let found = findings(&gprof(&[("clip", 20.0, 100)]), ("clip.c", text), "");
    assert_says(
        &found[0],
        &["must copy `a` (`8*n` bytes) and `b` (`8*n` bytes) to the GPU. It must copy `a` back to the CPU."],
    );
}

#[test]
fn a_check_by_hand_covers_the_reads_and_the_rest_of_the_loop() {
    let text = "void turn(double *a, int n) { for (int i = 0; i < n; i++) a[(i + 1) % n] = a[i]; }";
    let found = findings(&gprof(&[("turn", 20.0, 100)]), ("turn.c", text), "");
    assert_says(&found[0], &["no iteration reads or writes an element of `a`", "only the first obstacle"]);
}

fn only_finding(path: &str, text: &str) -> Value {
    findings(&gprof(&[("f", 20.0, 100)]), (path, text), "").remove(0)
}

#[test]
fn a_converted_reduction_gets_a_doubt() {
    let text =
        "double f(double *a, int n) { double s = 0; for (int i = 0; i < n; i++) s = (float)(s + a[i]); return s; }";
    assert_says(&only_finding("a.c", text), &["may not be parallel: it converts a value as it updates `s`"]);
}

#[test]
fn all_written_arrays_are_named_and_forty_others() {
    let arrays: String = (0..45).map(|k| format!("double r{k}[999], w{k}[999];\n")).collect();
    let body: String = (0..45).map(|k| format!("w{k}[i] = 2 * r{k}[i];\n")).collect();
    let found = only_finding("a.c", &format!("{arrays}void f() {{ for (int i = 0; i < 999; i++) {{ {body} }} }}"));
    assert_says(
        &found,
        &["`r39` (", "`w44` (", "and 5 more that the loop only reads to the GPU.", "`w43` and `w44` back"],
    );
}

#[test]
fn a_sum_of_the_complex_class_needs_a_declared_reduction() {
    let text = "#include <complex>\nusing T = std::complex<double>;
        T f(T *a, int n) { T s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }";
    assert_says(&only_finding("a.cpp", text), &["If `s` is a `std::complex`", "`declare reduction`"]);
    let real = text.replace("T s", "double s").replace("T *a", "double *a");
    assert!(!only_finding("a.cpp", &real).to_string().contains("declare reduction"));
}

#[test]
fn rows_that_lie_apart_need_more_than_one_clause() {
    for (parameter, element, has_rows) in [
        ("double **a", "a[i][j]", true),
        ("std::vector<std::vector<double>> &a", "a[i][j]", true),
        ("double a[][99]", "a[i][j]", false),
        ("double **a", "(*a)[i]", false),
    ] {
        let nest = format!("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {element} *= 2;");
        let found = only_finding("a.cpp", &format!("#include <vector>\nvoid f({parameter}, int n) {{ {nest} }}"));
        assert_says(&found, &["is parallel"]);
        assert_eq!(found.to_string().contains("does not copy the rows of `a`"), has_rows, "{parameter}");
    }
}
