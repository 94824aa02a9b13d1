//! Profiles that hide a part of the work, or show it under other names or at the wrong time.

use offlens_model::{Outcome, Report};

use crate::support::{finding, fixture, report, rules, warnings};

fn fixture_text(path: &str) -> String {
    String::from_utf8(fixture(path)).unwrap()
}

/// Twenty steps, each with an upload of 30 ms and a kernel of 10 ms. `start_of` gives the start in milliseconds of the
/// event that would begin at the given time on one stream.
fn trace(kernel_stream: u32, start_of: fn(u64) -> u64) -> Report {
    let mut log = String::from("Start (ns),Duration (ns),GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Bytes (MB),Strm,Name\n");
    for step in 0..20 {
        let [copy, kernel] = [1003 + 41 * step, 1033 + 41 * step].map(|start| start_of(start) * 1_000_000);
        log += &format!("{copy},30000000,,,,,,,600.000,7,[CUDA memcpy HtoD]\n");
        log += &format!("{kernel},10000000,40000,1,1,128,1,1,,{kernel_stream},smooth\n");
    }
    report(log)
}

fn notes_rounding(report: &Report) -> bool {
    report.caveats.iter().any(|caveat| caveat.text.contains("rounded too much"))
}

#[test]
fn rounded_starts_do_not_hide_copies_behind_kernels() {
    let saving = |report: &Report| finding(report, "transfer-bound").saving.as_ref().unwrap().seconds.estimate;
    let exact = trace(7, |start| start);
    assert!(!notes_rounding(&exact));
    for rounded in [trace(7, |start| start / 100 * 100), trace(7, |start| start / 500 * 500)] {
        assert!(notes_rounding(&rounded));
        assert_eq!(rounded.totals, exact.totals);
        assert!((saving(&rounded) / saving(&exact) - 1.0).abs() < 0.01);
    }
}

#[test]
fn real_overlap_on_two_streams_is_not_taken_for_rounding() {
    let kernel_during_copy = |start| if (start - 1003) % 41 == 0 { start } else { start - 25 };
    assert!(!notes_rounding(&trace(8, kernel_during_copy)));
}

#[test]
fn starts_in_whole_seconds_leave_the_copies_their_share() {
    let report = report(fixture("logs/nsys/whole-second-starts.txt"));
    assert!(notes_rounding(&report));
    assert_eq!(warnings(&report)[0], "transfer-bound");
    assert!(report.findings[0].detail[0].starts_with("Copies take 80%"));
}

#[test]
fn kernels_inside_graphs_are_unknown_and_not_absent() {
    let log = fixture_text("logs/nsys/graph-launches.txt");
    let hidden = report(&log);
    assert_eq!((hidden.outcome, hidden.totals.kernel_seconds), (Outcome::Inconclusive, None));
    assert!(!rules(&hidden).contains(&"transfer-bound"));
    assert!(hidden.verdict.contains("200 graph launches"), "{}", hidden.verdict);
    assert!(hidden.next_step.unwrap().command.contains("--cuda-graph-trace=node"));

    let kernel_row = log.lines().find(|line| line.contains("init(")).unwrap();
    let listed = report(log.replace(kernel_row, &[kernel_row; 201].join("\n")));
    assert!(listed.totals.kernel_seconds.is_some());
}

#[test]
fn apex_times_a_target_region_and_again_what_is_inside_it() {
    let log = fixture_text("logs/apex/openmp-timers.csv");
    let newer = log
        .replace("DataOp Xfer to Dev", "DataOp EMI Xfer to Dev Async: step [{flow.c} {12,0}]")
        .replace("Submit", "Submit EMI: step [{flow.c} {12,0}]")
        .replace("GPU: OpenMP Target:", "GPU: OpenMP Target EMI:");
    for log in [log, newer] {
        let report = report(log);
        let totals = &report.totals;
        assert_eq!((totals.seconds_to_device, totals.seconds_to_host), (Some(4.0), Some(4.0)));
        assert_eq!((totals.kernel_launches, totals.kernel_seconds), (Some(100), Some(0.8)));
        assert_eq!(warnings(&report)[0], "transfer-bound");
    }
}

#[test]
fn a_target_region_without_its_parts_does_not_show_that_no_kernel_ran() {
    let log = fixture_text("logs/apex/openmp-timers.csv");
    let only_regions: Vec<&str> = log.lines().take(4).collect();
    let report = report(only_regions.join("\n"));
    assert_eq!(report.totals.kernel_launches, None);
    assert!(!rules(&report).contains(&"no-gpu-work"));
}
