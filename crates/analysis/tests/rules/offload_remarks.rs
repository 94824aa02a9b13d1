//! Clang's remarks on OpenMP and GCC's on OpenACC, alone and beside a profile or the source.

use offlens_model::{Options, Outcome, Severity};

use crate::support::{assert_says, finding, fixture, report, rules, verdict_with_notes, warnings};

fn log(name: &str) -> String {
    String::from_utf8(fixture(&format!("logs/{name}"))).unwrap()
}

/// The first kernel takes 99% of the time.
fn profile(kernels: [&str; 2]) -> String {
    let [long, short] = kernels.map(|kernel| format!("__omp_offloading_30_7b_{kernel}"));
    format!(
        "Time (%),Total Time (ns),Instances,Avg (ns),Name\n99.0,990000000,10,99000000.0,{long}\n\
         1.0,10000000,10,1000000.0,{short}\n"
    )
}

fn assigned(loops: &[(u32, &str)]) -> String {
    let line = |(line, levels): &(u32, &str)| {
        format!("a.f90:{line}:15: optimized: assigned OpenACC {levels} loop parallelism\n")
    };
    loops.iter().map(line).collect()
}

#[test]
fn remarks_alone_are_notes_whose_advice_has_its_conditions() {
    let report = report(log("clang/remarks.txt"));
    assert_eq!((report.outcome, warnings(&report)), (Outcome::Inconclusive, vec![]));
    assert_says(
        finding(&report, "generic-mode"),
        &["heat.c:7", "call at `heat.c:9`", "only if every thread may run the function"],
    );
    assert_says(
        finding(&report, "globalized-variable"),
        &["heat.c:18", "heat.c:19", "only if the function neither keeps"],
    );
    assert_eq!(report.totals.kernels_generated, None);
}

#[test]
fn what_the_linker_resolves_is_no_finding_and_no_all_clear() {
    let whole = log("clang/remarks-with-lto.txt");
    let linked = report(&whole);
    assert_eq!((linked.outcome, rules(&linked)), (Outcome::Inconclusive, vec![]));
    assert!(verdict_with_notes(&linked).contains("do not say whether each loop is parallel"), "{}", linked.verdict);
    let compiled: String =
        whole.lines().filter(|line| !line.starts_with("remark:")).flat_map(|line| [line, "\n"]).collect();
    assert!(rules(&report(compiled)).contains(&"generic-mode"));
}

#[test]
fn generic_mode_warns_for_the_long_kernel_and_is_dropped_for_a_short_one() {
    let remarks = log("clang/remarks.txt");
    let hot = report(remarks.clone() + &profile(["smooth_l7", "sample_l25"]));
    assert_eq!(finding(&hot, "generic-mode").severity, Severity::Warning);
    assert_says(finding(&hot, "generic-mode"), &["`smooth_l7` takes 99%"]);
    assert!(!rules(&report(remarks + &profile(["sample_l25", "smooth_l7"]))).contains(&"generic-mode"));
}

#[test]
fn a_globalised_variable_warns_near_a_long_kernel_and_is_never_dropped() {
    let remarks = log("clang/remarks.txt");
    let near = report(remarks.clone() + &profile(["sample_l25", "smooth_l7"]));
    assert_eq!(warnings(&near), ["globalized-variable"]);
    assert_says(&near.findings[0], &["`sample_l25` takes 99%", "check that this kernel runs the code"]);
    let far = report(remarks + &profile(["solve_l900", "smooth_l7"]));
    assert_eq!(finding(&far, "globalized-variable").severity, Severity::Note);
}

#[test]
fn a_kernel_without_a_parallel_region_is_serial() {
    assert_says(
        finding(&report(log("clang/remarks-15.txt")), "serial-kernel"),
        &["heat.c:35", "one thread of each team"],
    );
}

#[test]
fn a_sequential_loop_of_gcc_warns_only_where_no_loop_is_parallel() {
    assert_eq!(warnings(&report(assigned(&[(3, "seq")]))), ["serial-kernel"]);
    let nested = report(assigned(&[(3, "gang vector"), (5, "seq")]));
    assert_eq!(finding(&nested, "serial-kernel").severity, Severity::Note);
    assert_says(&nested.findings[0], &["needs no change", "no iteration reads or writes"]);
    let parallel = report(assigned(&[(3, "gang worker"), (5, "vector")]));
    assert_eq!((parallel.outcome, rules(&parallel)), (Outcome::Inconclusive, vec![]));
}

#[test]
fn a_gang_loop_needs_a_vector_loop_before_the_next_nest() {
    let report = report(assigned(&[(3, "gang"), (9, "gang"), (11, "vector")]));
    assert_eq!(finding(&report, "underfilled-gpu").title, "The loop nest at `a.f90:3` has no vector loop");
}

#[test]
fn the_source_tells_a_kernels_region_from_an_inner_loop() {
    let source = "subroutine s(u, n)\nreal :: u(n, n)\n!$acc parallel loop\ndo j = 1, n\n!$acc loop seq\ndo i = 1, n\n\
                  u(i, j) = 1\nend do\nend do\n!$acc kernels\nu = 2 * u\n!$acc end kernels\nend\n";
    let with_source = |loops: &[(u32, &str)]| {
        let feedback = offlens_readers::read("log", assigned(loops).as_bytes()).unwrap();
        let profile = feedback.merge(offlens_readers::read("a.f90", source.as_bytes()).unwrap());
        offlens_analysis::analyze(&profile, &Options::default()).unwrap()
    };
    assert!(rules(&with_source(&[(3, "gang vector"), (5, "seq")])).is_empty());
    let report = with_source(&[(3, "gang vector"), (5, "seq"), (10, "seq")]);
    assert_eq!(warnings(&report), ["serial-kernel"]);
    assert_eq!(report.findings[0].title, "GCC runs the `kernels` region at `a.f90:10` on one thread");
}

#[test]
fn a_profile_confirms_or_refutes_a_serial_region() {
    let with_grid = |blocks: u32| {
        assigned(&[(3, "gang vector"), (9, "seq")])
            + &format!(
                "[7] app@127.0.0.1\n  MAIN__$_omp_fn$1 ({blocks}, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 9.0\n    \
                 Section: Command line profiler metrics\n    \
                 ---------------------- ----------- ------------\n    \
                 gpu__time_duration.sum          ms       710.13\n    \
                 ---------------------- ----------- ------------\n"
            )
    };
    let serial = report(with_grid(1));
    assert_eq!(warnings(&serial), ["serial-kernel"]);
    assert!(serial.findings[0].saving.is_some());
    assert!(!rules(&report(with_grid(8448))).contains(&"serial-kernel"));
}
