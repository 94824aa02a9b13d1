//! What to port first.

use offlens_model::{Options, Outcome, Severity};

use crate::support::{assert_says, finding, fixture, report, report_with, rules, text, verdict_with_notes, warnings};

/// gprof's flat profile of routines, each with its seconds and its calls.
pub fn gprof(routines: &[(&str, f64, u64)]) -> String {
    let total: f64 = routines.iter().map(|(_, seconds, _)| seconds).sum();
    let mut log =
        "Flat profile:\n\nEach sample counts as 0.01 seconds.\n  %   cumulative   self              self     total\n \
                   time   seconds   seconds    calls  ms/call  ms/call  name\n"
            .to_string();
    let mut cumulative = 0.0;
    for (name, seconds, calls) in routines {
        cumulative += seconds;
        let (share, each) = (100.0 * seconds / total, 1e3 * seconds / *calls as f64);
        log += &format!("{share:6.2} {cumulative:9.2} {seconds:8.2} {calls:8} {each:8.2} {each:8.2}  {name}\n");
    }
    log + "\n"
}

#[test]
fn each_step_has_the_bound_of_amdahls_law() {
    let report =
        report(gprof(&[("advect_", 30.0, 100), ("diffuse_", 10.0, 100), ("report_", 5.0, 2), ("dgemm_", 5.0, 9)]));
    assert_eq!((report.outcome, warnings(&report)), (Outcome::Fixable, vec!["port-first"]));
    assert!(
        report.verdict.ends_with("If the condition below is true, port `advect` to the GPU."),
        "{}",
        report.verdict
    );
    assert_eq!(report.findings[0].title, "Port `advect` to the GPU first, for a speedup of at most 2.50x");
    let order = finding(&report, "port-first");
    assert_says(
        order,
        &[
            "Step 1: `advect` takes 60% of the time. The speedup is then at most 2.50x, or 2.17x",
            "Step 2: `diffuse` takes 20% of the time (80% together with the earlier steps). The speedup is then at \
             most 5.00x, or 3.57x",
            "10% in numerical libraries",
        ],
    );
    assert!(!text(order).contains("Step 4") && order.saving.is_none());
}

#[test]
fn a_wall_time_counts_what_gprof_does_not_see() {
    let log = gprof(&[("advect_", 8.0, 100), ("diffuse_", 2.0, 100)]);
    assert_says(finding(&report(&log), "port-first"), &["at most 5.00x", "does not see MPI"]);
    let with_wall_time = report_with(&log, &Options { wall_seconds: Some(16.0), ..Options::default() });
    assert_says(finding(&with_wall_time, "port-first"), &["at most 2.00x", "covers 62% of the wall time"]);
}

#[test]
fn a_library_that_outweighs_every_routine_comes_first() {
    let report = report(gprof(&[("dgemm_", 15.0, 50), ("assemble_", 5.0, 50)]));
    assert_says(finding(&report, "port-first"), &["numerical library to the GPU first", "at most 4.00x", "cuBLAS"]);
}

#[test]
fn a_routine_with_brief_calls_is_ported_with_its_caller() {
    let order = |calls| text(finding(&report(gprof(&[("force_", 9.0, calls), ("move_", 1.0, 10)])), "port-first"));
    assert!(order(9_000_000).starts_with("Port the loop that calls `force` to the GPU first"));
    assert!(!order(900).contains("Port the loop that calls it"));
}

#[test]
fn a_routine_with_all_the_time_gets_no_made_up_bound() {
    let report = report(gprof(&[("render", 99.0, 4), ("save_image", 0.5, 1)]));
    assert!(!text(finding(&report, "port-first")).contains("at most"));
}

#[test]
fn few_samples_and_even_shares_give_no_warning() {
    let brief = report(gprof(&[("advect_", 0.8, 100), ("diffuse_", 0.2, 100)]));
    assert_eq!(brief.outcome, Outcome::Inconclusive);
    assert!(verdict_with_notes(&brief).contains("only 100 samples"));

    let names: Vec<String> = (0..10).map(|number| format!("part{number}_")).collect();
    let even = report(gprof(&names.iter().map(|name| (name.as_str(), 5.0, 10)).collect::<Vec<_>>()));
    assert_eq!(even.outcome, Outcome::Inconclusive);
    assert_says(finding(&even, "port-first"), &["a speedup of at most 1.11x", "together take 100%"]);
}

#[test]
fn a_table_of_loops_gets_the_gpu_as_a_further_step() {
    let report = report(fixture("examples/ocean-maqao.txt"));
    assert_eq!(finding(&report, "port-first").severity, Severity::Note);
    assert_ne!(rules(&report)[0], "port-first");
}

#[test]
fn a_build_without_optimisation_is_measured_again_first() {
    let accessors: Vec<String> = (0..12).map(|number| format!("std::vector<T{number}>::get{number}()")).collect();
    let mut routines = vec![("relax()", 10.0, 100)];
    routines.extend(accessors.iter().map(|name| (name.as_str(), 1.0, 9_000_000)));
    let report = report(gprof(&routines));
    assert_eq!(report.outcome, Outcome::Inconclusive);
    assert!(report.next_step.unwrap().gives.contains("-O2"));
}

/// perf's table, from each row's percentage, library and symbol.
fn perf(rows: &[(f64, &str, &str)]) -> String {
    let header = "# Samples: 40K of event 'cycles'\n# Overhead  Command  Shared Object  Symbol\n#\n".to_string();
    rows.iter().fold(header, |log, (share, module, name)| {
        log + &format!("  {share:6.2}%  app      {module:<13}  [.] {name}\n")
    })
}

#[test]
fn the_waiting_of_threads_is_no_limit_on_the_gain() {
    let waiting_for = |share: f64| {
        let work = 100.0 - share;
        report(perf(&[
            (0.75 * work, "app", "relax"),
            (share, "libgomp.so.1", "gomp_barrier_wait_end"),
            (0.25 * work, "app", "norm"),
        ]))
    };
    assert_says(
        finding(&waiting_for(20.0), "port-first"),
        &["at most 4.00x", "leave out the 20% of the time in which threads wait"],
    );
    assert_eq!(warnings(&waiting_for(80.0)), ["idle-threads"]);
}

#[test]
fn much_time_in_the_math_library_raises_the_upper_limit() {
    let report = report(perf(&[(50.0, "app", "react"), (30.0, "libm.so.6", "exp"), (20.0, "app", "norm")]));
    assert_says(finding(&report, "port-first"), &["at most 5.00x", "each upper limit includes them"]);
}

#[test]
fn missing_rows_that_could_hold_a_larger_routine_prevent_a_warning() {
    let report = report(perf(&[(30.0, "app", "relax"), (10.0, "app", "norm")]));
    assert_eq!(report.outcome, Outcome::Inconclusive);
    assert_says(finding(&report, "port-first"), &["missing rows (60% of the time)"]);
}

#[test]
fn a_cpu_build_of_amrex_is_first_built_for_a_gpu() {
    let report = report(fixture("logs/amrex/cpu-16-ranks.txt"));
    assert_says(finding(&report, "port-first"), &["Build AMReX for a GPU first", "USE_CUDA=TRUE"]);
}
