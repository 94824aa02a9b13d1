//! A rule examines all that the log holds, and whatever is left out is mentioned.

use std::fmt::Write;

use offlens_model::{Note, Options, Report, Severity, limits};

use crate::{
    logs::{MB, SummaryRow, Trace, UP, even, nvprof},
    support::{assert_says, finding, report, rules, text, warnings},
};

const OBSTACLE: &str = "Loop carried dependence of a prevents parallelization";

#[track_caller]
fn assert_has_caveat(report: &Report, phrase: &str) {
    assert!(report.caveats.iter().any(|caveat| caveat.text.contains(phrase)), "no {phrase:?} in {:?}", report.caveats);
}

/// Feedback on a kernel whose one loop has this schedule.
fn compiled(line: u32, remark: &str, schedule: &str) -> String {
    let serial = if schedule == "seq" { "         Accelerator serial kernel generated\n" } else { "" };
    format!("{line:7}, {remark}\n{serial}         Generating NVIDIA GPU code\n{line:11}, !$acc loop {schedule}\n")
}

#[test]
fn the_last_of_many_obstacles_is_examined() {
    let mut log = String::from("solve:\n");
    for kernel in 1..=20_000 {
        log += &compiled(20 * kernel, OBSTACLE, "gang, vector(128) ! blockidx%x threadidx%x");
    }
    assert_eq!(warnings(&report(&log)), [""; 0]);
    let report = report(log + &compiled(500_000, OBSTACLE, "seq"));
    assert_eq!(warnings(&report), ["serial-kernel"]);
    assert_says(&report.findings[0], &["line 500000", "`a`"]);
}

#[test]
fn a_serial_kernel_with_an_obstacle_is_a_warning_behind_any_number_of_others() {
    let intended = (1..=30).map(|kernel| compiled(20 * kernel, "Generating present(a(:))", "seq"));
    let report = report(format!("solve:\n{}{}", intended.collect::<String>(), compiled(900, OBSTACLE, "seq")));
    let first = &report.findings[0];
    assert_eq!((first.severity, first.location.as_ref().unwrap().line), (Severity::Warning, 900));
}

/// Each group has three kernels on an array of its own size, of which the first takes `slow_seconds`.
fn groups_of_twins(slow_seconds: impl Iterator<Item = (f64, f64)>) -> Report {
    let mut trace = Trace::new();
    let mut kernels = Vec::new();
    for (group, (slow, twins)) in (1..).zip(slow_seconds) {
        for (line, seconds) in (10 * group..).zip([slow, twins, twins]) {
            trace.moves(line, "present", "u", u64::from(group) * MB).kernel(line);
            kernels.push((format!("solver_$ck_L{line}_1"), seconds));
        }
    }
    let rows: Vec<SummaryRow> = kernels.iter().map(|(name, seconds)| even(name, 1, *seconds)).collect();
    report(trace.0 + &nvprof(1, &rows, &[]))
}

#[test]
fn twins_are_compared_however_many_longer_kernels_there_are() {
    let report = groups_of_twins(std::iter::repeat_n((0.01, 0.01), 100).chain([(0.1, 0.001)]));
    assert_says(finding(&report, "slow-twin"), &["`solver.f90:1010` is 100x slower"]);
}

#[test]
fn kernels_without_a_finding_of_their_own_are_named() {
    let report = groups_of_twins((1..=6).map(|group| (1.0 / f64::from(group), 0.01)));
    assert_eq!(rules(&report).iter().filter(|&&rule| rule == "slow-twin").count(), 4);
    let all_text: String = report.findings.iter().map(text).collect();
    let (_, further) = all_text.split_once("The same is true of").expect(&all_text);
    let further = further.split("no saving").next().unwrap();
    assert!(further.contains("50") && further.contains("60"), "{further}");
}

#[test]
fn kernels_that_a_finding_does_not_describe_are_named() {
    let launch = |line: u32| {
        format!(
            "DEVID:  0 SGN:2 ConstWGSize:256  args: 3 teamsXthrds:(   1X   1) reqd:(   0X   0) tripcount:1024000 rpc:1 \
             n:__omp_offloading_54_3f_main_l{line}\n"
        )
    };
    let report = report((1..=6).map(launch).collect::<String>());
    assert_says(finding(&report, "serial-kernel"), &["This finding is also about `main_l5` and `main_l6`."]);
}

#[test]
fn more_arrays_than_are_followed_get_a_caveat() {
    let uploads = |arrays: usize| {
        let mut trace = Trace::new();
        for array in 0..arrays {
            trace.moves(5, UP, &format!("a{array}"), 8);
        }
        report(&trace.kernel(9).0)
    };
    assert_has_caveat(&uploads(limits::FOLLOWED_ADDRESSES + 1), "more than 65,536 different arrays");
    assert!(uploads(100).caveats.iter().all(|caveat| !caveat.text.contains("arrays")));
}

#[test]
fn more_arrays_than_a_kernel_lists_get_a_caveat() {
    let mut log = String::from("ACC: Start transfer 70 items from solver.f90:9\n");
    for array in 0..70 {
        writeln!(log, "ACC:       present 'a{array}(:)' (800 bytes)").unwrap();
    }
    log += "ACC: End transfer (to acc 0 bytes, to host 0 bytes)\n";
    assert_has_caveat(&report(&Trace(log).kernel(9).0), "lists at most 64 arrays");
}

#[test]
fn errors_that_are_left_out_are_mentioned() {
    let with_errors = |errors: u32| {
        let absent = |array| {
            format!("FATAL ERROR: data in PRESENT clause was not found on device 1: name=a{array} host:0x9000\n")
        };
        report((0..errors).map(absent).collect::<String>())
    };
    assert_says(with_errors(12).findings.last().unwrap(), &["leaves out 4 later errors"]);
    assert_has_caveat(&with_errors(40), "more than 32 different errors");

    let undeclared = |line| format!("solver.c:{line}:5: error: use of undeclared identifier 'n'\n");
    assert_has_caveat(&report((1..=101).map(undeclared).collect::<String>()), "more than 100 errors");
}

#[test]
fn notes_that_are_left_out_are_counted() {
    let mut profile = offlens_readers::read("log", Trace::new().kernel(9).0.as_bytes()).unwrap();
    profile.inputs[0].notes = (0..25).map(|number| Note { text: format!("Note {number}."), evidence: None }).collect();
    assert_has_caveat(&offlens_analysis::analyze(&profile, &Options::default()).unwrap(), "5 more notes");
}
