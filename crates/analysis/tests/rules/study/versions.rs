//! Runs that are versions of one program, which a study holds to the standard of a comparison.

use offlens_model::Options;

use super::{NamedLog, assert_near, assert_says, item, profile, study, timed, trace};
use crate::logs::{Trace, even, nvprof};

fn fixed_trace() -> String {
    Trace::resident(50, 1 << 26, |step| step.kernel(22))
}

#[test]
fn a_study_of_two_runs_has_the_figures_of_their_comparison() {
    let pairs: [[NamedLog; 2]; 2] = [
        [timed("before", 3.0), timed("after", 2.0)],
        [("before".into(), trace(1 << 26, 50)), ("after".into(), fixed_trace())],
    ];
    for logs in pairs {
        let [before, after] = logs.each_ref().map(|(label, log)| offlens_readers::read(label, log.as_bytes()).unwrap());
        let options = Options::default();
        let comparison = offlens_analysis::compare((&before, &options), (&after, &options)).unwrap();
        let (time, study) = (comparison.time.unwrap(), study(&logs, &[]));
        assert_eq!([study.runs[0].seconds, study.runs[1].seconds], [Some(time.before), Some(time.after)]);
        assert_eq!(study.runs[1].speedup, Some(time.before / time.after));
        assert_eq!(study.time.unwrap().label, time.label);
    }
}

#[test]
fn a_fix_is_told_between_its_neighbours() {
    let study = study(&[("before".into(), trace(1 << 26, 50)), ("after".into(), fixed_trace())], &[]);
    assert_says(&study, "The largest change is in the time of the uploads");
    assert_says(&study, "Fixed warning: ");
}

#[test]
fn dates_give_progress_and_no_forecast() {
    let runs = [("2026-03-15", 5.0), ("2026-03-01", 8.0), ("2026-03-08", 2.0), ("2026-03-22", 4.0)];
    let study = study(&runs.map(|(date, seconds)| timed(date, seconds)), &[]);
    assert_near(study.runs.iter().map(|run| run.speedup), &[1.0, 4.0, 1.6, 2.0], 1e-6);
    assert!(study.forecast.is_none() && study.exponent.is_none());
    assert_says(&study, "The fastest run is that of 2026-03-08, which takes 2.00 s, and the last run is 2.00x slower.");
}

#[test]
fn a_version_with_other_results_or_fewer_steps_has_no_speedup() {
    let run = |label: &str, steps: u64, checksum: &str| {
        (label.into(), format!("checksum = {checksum}\n") + &nvprof(1, &[even("solve", steps, 0.01)], &[]))
    };
    let logs = [run("a", 100, "1.2345"), run("b", 100, "7.5555"), run("c", 50, "1.2345"), run("d", 100, "1.2345")];
    let study = study(&logs, &[]);
    assert_eq!(study.runs.iter().map(|run| run.speedup).collect::<Vec<_>>(), [Some(1.0), None, None, Some(1.0)]);
    assert!(!study.changes[0].is_comparable);
}

#[test]
fn a_run_that_lost_its_result_is_left_out() {
    let run = |size: u32, output: &str| (format!("size-{size}"), profile(1, &[("solve", 1.0)]) + output);
    let study = study(&[run(1, "checksum = 1.2345\n"), run(2, "checksum = 2.4321\n"), run(4, "")], &[]);
    assert_eq!(study.runs.iter().map(|run| run.left_out.is_some()).collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn a_kernel_that_one_version_lacks_stays_one_item() {
    let logs = [("a", true), ("b", false), ("c", true)].map(|(label, has_check)| {
        (label.into(), profile(1, &[("solve", 2.0), ("check", 1.0)][..if has_check { 2 } else { 1 }]))
    });
    assert_eq!(item(&study(&logs, &[]), "check").seconds, [Some(1.0), None, Some(1.0)]);
}

#[test]
fn runs_without_a_common_kernel_are_doubted() {
    let logs = [timed("a", 4.0), ("b".into(), profile(1, &[("render", 1.0)]))];
    assert!(study(&logs, &[]).verdict.ends_with("so check that they are runs of the same program."));
}
