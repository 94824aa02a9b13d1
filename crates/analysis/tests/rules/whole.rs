//! The rules about the run as a whole.

use offlens_model::{Finding, Options, Severity};

use crate::{
    logs::{DOWNLOAD, MAP_IN, MB, SummaryRow, Trace, UP, UPLOAD, even, nvprof},
    support::{assert_saves, assert_says, finding, fixture, report, report_with, rules},
};

#[test]
fn an_overlap_is_given_in_bytes() {
    let report = report(fixture("examples/overlap-cray-error.txt"));
    assert_eq!(report.findings[0].severity, Severity::Error);
    assert_says(
        &report.findings[0],
        &[
            "`halo`",
            "`exchange.F90:212`",
            "starts 2,048 bytes after the block's start",
            "4,096 bytes after the block's end",
        ],
    );
}

#[test]
fn mapping_the_whole_array_warns_that_its_sections_are_then_not_copied() {
    let report = report(fixture("examples/overlap-cray-error.txt"));
    let condition = report.findings[0].condition.as_ref().expect("a condition");
    assert!(condition.contains("no longer copies anything. Add an `update`"), "{condition}");
}

#[test]
fn a_trace_tells_a_freed_array_from_one_that_was_never_mapped() {
    let missing = |array: &str| {
        let mut trace = Trace::new();
        trace.moves(10, MAP_IN, "flux", 4096).kernel(12).moves(14, "free", "flux", 4096);
        let error = format!(
            "ACC:            find_in_present_table failed for '{array}(:)' (0x1000-0x2000) from solver.f90:30\n\
             ACC: libcrayacc/acc_runtime.c:703 CRAY_ACC_ERROR - Variable not found in present table\n"
        );
        report(trace.0 + &error)
    };
    assert_says(
        finding(&missing("flux"), "runtime-error"),
        &["4,096 bytes", "mapped at `solver.f90:10`, and then removed"],
    );
    assert_says(finding(&missing("other"), "runtime-error"), &["no array mapped under this name"]);
}

#[test]
fn a_fault_after_an_empty_mapping_names_the_pointer() {
    let report = report(fixture("logs/cray/fault-after-empty-map.txt"));
    assert_says(finding(&report, "runtime-error"), &["mapped with 0 bytes", "[0:<length>]"]);
}

#[test]
fn a_profile_without_kernels_says_so() {
    let report = report(nvprof(1, &[even(UPLOAD, 2, 1e-3)], &[even("cuMemcpyHtoD", 2, 1e-3)]));
    assert_eq!(rules(&report), ["no-gpu-work"]);
}

#[test]
fn a_long_copy_call_that_waited_for_kernels_is_no_stall() {
    let api = [SummaryRow { name: "cudaMemcpy", calls: 10, mean: 0.1, longest: 0.99 }, even("cuCtxCreate", 1, 0.2)];
    let report = report(nvprof(1, &[even("step(double*)", 10, 0.1), even(DOWNLOAD, 10, 1e-3)], &api));
    let one_offs: Vec<&Finding> =
        report.findings.iter().filter(|finding| finding.rule.as_str() == "one-off-cost").collect();
    assert_eq!(one_offs.len(), 1);
    assert_says(one_offs[0], &["200 ms in `cuCtxCreate`"]);
}

#[test]
fn the_wall_time_shows_what_the_profile_does_not() {
    let log = nvprof(1, &[even("step(double*)", 100, 0.054)], &[]);
    let during = |wall| report_with(&log, &Options { wall_seconds: Some(wall), ..Options::default() });
    assert_says(finding(&during(18.0), "untracked-time"), &["only 30% of the run", "1.43x"]);
    assert!(!rules(&during(6.0)).contains(&"untracked-time"));
}

#[test]
fn waits_that_no_gpu_work_explains_are_pointed_out() {
    let report = report(nvprof(1, &[even("step(double*)", 100, 1e-3)], &[even("cudaDeviceSynchronize", 100, 0.02)]));
    assert_says(finding(&report, "untracked-time"), &["waits 1.98 s for 100 ms of GPU work"]);
}

#[test]
fn the_slowest_rank_is_named_and_priced() {
    let job = |means: [f64; 4]| {
        report(
            (1..)
                .zip(means)
                .map(|(pid, mean)| nvprof(pid, &[even("step(double*)", 100, mean)], &[]))
                .collect::<String>(),
        )
    };
    let uneven = job([0.01, 0.01, 0.03, 0.01]);
    assert_says(finding(&uneven, "rank-imbalance"), &["Process 3", "2.00x the mean"]);
    assert_saves(finding(&uneven, "rank-imbalance"), 0.8 * 1.5);
    assert!(!rules(&job([0.01, 0.0101, 0.0105, 0.0099])).contains(&"rank-imbalance"));
}

#[test]
fn a_saving_is_that_of_one_rank_not_the_sum() {
    let one = Trace::resident(10, 80 * MB, |step| step.moves(19, UP, "u", 80 * MB).kernel(20));
    let four: String = (0..4).flat_map(|rank| one.lines().map(move |line| format!("{rank}: {line}\n"))).collect();
    let (one, four) = (report(&one), report(four));
    assert_eq!(four.totals.bytes_to_device, Some(4 * 11 * 80 * MB));
    assert_eq!((four.saving.unwrap(), rules(&four)), (one.saving.unwrap(), rules(&one)));
}
