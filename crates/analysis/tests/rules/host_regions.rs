//! Communication and imbalance in flat profiles.

use offlens_model::{Options, Outcome, Profile};

use crate::{
    port_first::gprof,
    support::{assert_says, finding, fixture, report, rules, warnings},
};

/// AMReX's table of a run of 100 s, from each timer's least, mean and largest seconds.
fn timers(start: &str, rows: &[(&str, [f64; 3])]) -> String {
    let rule = "-".repeat(80);
    let mut log = format!(
        "{start}\nTinyProfiler total time across processes [min...avg...max]: 100 ... 100 ... 100\n\n{rule}\n\
         Name                          NCalls  Excl. Min  Excl. Avg  Excl. Max   Max %\n{rule}\n"
    );
    for (name, [least, mean, most]) in rows {
        log += &format!("{name:<30}   400 {least:10} {mean:10} {most:10} {most:6.2}%\n");
    }
    format!("{log}{rule}\n")
}

const ON_GPUS: &str = "MPI initialized with 8 MPI processes\nCUDA initialized with 8 devices.";

#[test]
fn communication_warns_from_a_third_of_the_run() {
    let with_exchange = |seconds: f64| {
        report(timers(ON_GPUS, &[("advance()", [100.0 - seconds; 3]), ("FillBoundary_finish()", [seconds; 3])]))
    };
    let bound = with_exchange(50.0);
    assert_eq!(warnings(&bound), ["communication-bound"]);
    assert_says(finding(&bound, "communication-bound"), &["50% of the time", "would be only 2.00x", "earlier kernels"]);
    assert!(!rules(&with_exchange(10.0)).contains(&"communication-bound"));
}

#[test]
fn output_is_judged_apart_from_communication() {
    let report = report(timers(ON_GPUS, &[("advance()", [55.0; 3]), ("VisMF::Write(FabArray)", [45.0; 3])]));
    assert_eq!(warnings(&report), ["io-bound"]);
}

#[test]
fn uneven_work_is_named_before_the_waits_that_it_causes() {
    let uneven =
        report(timers(ON_GPUS, &[("react()", [60.0, 80.0, 95.0]), ("FillBoundary_finish()", [5.0, 20.0, 40.0])]));
    assert!(finding(&uneven, "rank-imbalance").title.contains("spends 1.19x the mean time in `react"));
    let even =
        report(timers(ON_GPUS, &[("react()", [88.0, 90.0, 92.0]), ("FillBoundary_finish()", [8.0, 10.0, 12.0])]));
    assert!(!rules(&even).contains(&"rank-imbalance"));
}

#[test]
fn a_timer_of_a_gpu_run_is_never_a_routine_to_port() {
    let report = report(timers(ON_GPUS, &[("advance()", [90.0; 3]), ("limit()", [10.0; 3])]));
    assert_eq!((report.outcome, rules(&report)), (Outcome::Inconclusive, vec!["hot-region"]));
    assert!(report.next_step.unwrap().command.contains("nsys"));
}

#[test]
fn the_profiles_of_several_ranks_are_averaged() {
    let read = |(rank, seconds): (usize, f64)| {
        let log = gprof(&[("advect_", seconds, 100), ("diffuse_", 10.0, 100)]);
        offlens_readers::read(&format!("rank{rank}.txt"), log.as_bytes()).unwrap()
    };
    let profile = [20.0, 20.0, 20.0, 60.0].into_iter().enumerate().map(read).reduce(Profile::merge).unwrap();
    let report = offlens_analysis::analyze(&profile, &Options::default()).unwrap();
    assert_says(finding(&report, "port-first"), &["`advect` takes 75% of the time"]);
    assert_says(
        finding(&report, "rank-imbalance"),
        &["Rank 3 spends 2.00x the mean time in `advect` (`rank3.txt`)", "as often as the other ranks"],
    );
}

#[test]
fn two_runs_are_not_averaged() {
    let run = |seconds| gprof(&[("advect_", seconds, 100), ("diffuse_", 10.0, 100)]);
    let report = report(run(30.0) + &run(10.0));
    assert_says(finding(&report, "port-first"), &["`advect` takes 75% of the time"]);
    assert!(report.caveats.iter().any(|caveat| caveat.text.contains("analyses only the")));
}

#[test]
fn one_idle_rank_costs_no_more_than_the_mean_wait() {
    let report =
        report(timers(ON_GPUS, &[("react()", [60.0, 95.0, 99.0]), ("FillBoundary_finish()", [1.0, 5.0, 40.0])]));
    assert!(rules(&report).contains(&"rank-imbalance") && warnings(&report).is_empty());
}

#[test]
fn the_gpus_time_by_region_leads_and_not_the_wait_for_it() {
    let report = report(fixture("logs/caliper/gpu-time.txt"));
    assert!(report.verdict.starts_with("The GPU works for"), "{}", report.verdict);
    assert_says(finding(&report, "hot-region"), &["The GPU works on", "Profile the GPU"]);
}

#[test]
fn without_times_of_kernels_the_longest_wait_is_the_place_to_look() {
    let report = report(fixture("logs/tau/openacc.txt"));
    let wait = finding(&report, "hot-region");
    assert!(wait.title.starts_with("The CPU waits for the GPU at") && wait.location.is_some(), "{}", wait.title);
}
