//! A loop of tiny kernels that reads a value back in every step.

use offlens_model::Report;

use crate::{
    logs::{DOWN, DOWNLOAD, MB, Trace, UP, UPLOAD, even, nvprof},
    support::{assert_says, finding, fixture, on_device, report, report_with, rules, text, warnings},
};

/// 425 steps of two kernels on `bytes` of data. The flag travels once in every `steps_per_check` steps.
fn search(blocks: u64, bytes: u64, steps_per_check: u32) -> Report {
    report(Trace::resident(425 / steps_per_check, bytes, |check| {
        check.moves(20, UP, "found", 1);
        check.repeat(steps_per_check, |step| step.launches(22, blocks, 128).launches(30, blocks, 128));
        check.moves(38, DOWN, "found", 1)
    }))
}

#[test]
fn a_flag_read_in_every_step_is_a_priced_warning_without_times() {
    let report = search(355, MB, 1);
    assert_eq!(warnings(&report), ["small-kernels"]);
    let found = &report.findings[0];
    assert_says(found, &["waits for `found` from the GPU 425 times", "850 launches", "Move the loop to the GPU"]);
    assert!(found.saving.as_ref().is_some_and(|saving| saving.seconds.estimate > 0.02));
}

#[test]
fn the_flag_is_never_left_to_a_data_region() {
    let report = search(355, MB, 1);
    assert_says(
        finding(&report, "small-kernels"),
        &["do not leave it to a data region", "check that the results are the same"],
    );
    assert!(report.findings.iter().all(|finding| finding.snippet.is_none()));
}

#[test]
fn a_wide_loop_is_not_moved_into_one_block() {
    let report = search(8_000, 20 * MB, 1);
    let advice = text(finding(&report, "small-kernels"));
    assert!(advice.contains("every tenth step") && !advice.contains("Move the loop"), "{advice}");
}

#[test]
fn large_kernels_and_a_rare_check_are_no_fault() {
    for report in [search(800_000, 4_000 * MB, 1), search(432, 4_000 * MB, 1), search(355, MB, 5)] {
        assert!(!rules(&report).contains(&"small-kernels"));
    }
}

#[test]
fn a_summary_shows_the_loop_if_its_kernels_are_short() {
    let with_kernels_of = |seconds: f64| {
        let device = [even("mark(int)", 425, seconds), even(UPLOAD, 425, 1e-6), even(DOWNLOAD, 425, 1.5e-6)];
        report(nvprof(1, &device, &[even("cudaMemcpy", 850, 10e-6), even("cudaLaunchKernel", 425, 6e-6)]))
    };
    assert_says(finding(&with_kernels_of(3e-6), "small-kernels"), &["waits for a small value", "work for only"]);
    assert!(!rules(&with_kernels_of(1e-3)).contains(&"small-kernels"));
}

/// The times are from `tools/savings/measure-search`. `--nocapture` prints the errors.
#[test]
fn the_saving_of_the_advised_fix_lies_in_the_predicted_range() {
    let table = String::from_utf8(fixture("savings/h100-search.csv")).unwrap();
    let mut errors = Vec::new();
    for row in table.lines().skip(1) {
        let (log, times) = row.split_once(',').unwrap();
        let times: Vec<f64> = times.split(',').map(|time| time.parse().unwrap()).collect();
        let [before, in_one_block, every_tenth] = times[..] else { panic!("{row}") };
        let report = report_with(fixture(&format!("savings/logs/{log}.gz")), &on_device("h100-sxm"));
        assert_eq!(rules(&report), ["small-kernels"], "{log}");

        let found = &report.findings[0];
        let measured = before - if found.advice.contains("Move the loop") { in_one_block } else { every_tenth };
        let predicted = found.saving.as_ref().unwrap().seconds;
        println!("{log}: saved {measured:.4} s, predicted {:.4} s", predicted.estimate);
        assert!((predicted.low..=predicted.high).contains(&measured), "{log}: {measured} s, {predicted:?}");
        errors.push((predicted.estimate / measured - 1.0).abs());
    }
    errors.sort_by(f64::total_cmp);
    let median = errors[errors.len() / 2];
    println!("median error {:.0}%", median * 100.0);
    assert!(errors.len() == 15 && median < 0.5);
}
