//! Source beside a trace, which prices its patches.

use offlens_analysis::analyze_with_program;
use offlens_model::{
    Applicability, Direction, Options, Outcome, ProgrammingModel, Report, Severity,
    program::{ArrayFacts, ArrayVerdict, Frequency, Mistake, MistakeKind, ObstacleKind, ProgramFacts, SourceCopy},
};

use super::facts::{
    CALL_LINE, KERNEL_LINE, SOURCE, at, blocked, copy, curable, doubles, insert, of_loop, profile, read_by_output,
    trace, with_log, with_verdict,
};
use crate::{
    logs::{DOWNLOAD, Trace, UPLOAD, even, nvprof},
    support::{assert_saves, assert_says, finding, fixture, rules, text},
};

fn saved(report: &Report) -> f64 {
    report.saving.unwrap().estimate
}

fn saved_without_facts(log: &str) -> f64 {
    saved(&with_log(log, &ProgramFacts::default()))
}

#[test]
fn the_condition_becomes_a_fact_and_the_snippet_a_patch() {
    let log = trace(&["u", "v"]);
    let with_source = with_log(&log, &of_loop(vec![curable("u", vec![]), curable("v", vec![])]));
    assert_eq!((with_source.outcome, rules(&with_source)), (Outcome::Fixable, vec!["round-trip"]));
    let found = &with_source.findings[0];
    assert_says(
        found,
        &["does not use `u` or `v` between lines 3 and 9", "move 3.20 GB. With the patch, they move 32.0 MB."],
    );
    assert!(found.condition.is_none() && found.snippet.is_none());
    let fix = found.fix.as_ref().unwrap();
    assert_eq!((fix.applicability, fix.edits[0].input), (Applicability::Safe, 1));
    assert_saves(found, saved_without_facts(&log));
    assert!(with_source.verdict.contains("Apply the safe patch to save about") && with_source.size_symbols.is_empty());
}

#[test]
fn the_copies_that_the_patch_adds_are_set_against_its_saving() {
    let with_download = |added: SourceCopy| {
        let mut array = ArrayFacts { host_uses: read_by_output(added.frequency.clone()), ..curable("u", vec![]) };
        array.copies_after.push(added);
        with_log(&trace(&["u"]), &of_loop(vec![array]))
    };
    let download = |frequency| copy("u", CALL_LINE, Direction::ToHost, frequency);

    let tenth = with_download(download(Frequency::EveryNthStep("10".into())));
    assert_says(
        &tenth.findings[0],
        &["`write_output` reads `u` at `solver.f90:8`, every 10th step.", "they move 96.0 MB."],
    );
    let always = with_download(download(Frequency::EveryStep));
    assert_says(&always.findings[0], &["they move 816 MB."]);
    assert!((0.35..0.65).contains(&(saved(&always) / saved(&tenth))));
    // The trace shows that `n` is 1000.
    let one_row = with_download(SourceCopy { bytes: doubles(&["n"]), ..download(Frequency::EveryStep) });
    assert_says(&one_row.findings[0], &["they move 16.80 MB."]);
    assert_says(&with_download(download(Frequency::SomeSteps)).findings[0], &["they move 16.00 MB to 816 MB."]);
}

#[test]
fn advice_that_the_source_refutes_goes_with_its_saving() {
    let needed =
        ArrayFacts { host_uses: read_by_output(Frequency::EveryStep), ..with_verdict("u", ArrayVerdict::Needed) };
    let cases = [
        (needed, "`write_output` reads `u`"),
        (blocked("u", ObstacleKind::UploadResets), "each upload resets it"),
        (with_verdict("u", ArrayVerdict::Needed), "no patch that makes fewer copies of `u`"),
    ];
    for (array, reason) in cases {
        let report = with_log(&trace(&["u"]), &of_loop(vec![array]));
        let [found] = &report.findings[..] else { panic!("{:?}", rules(&report)) };
        assert_says(found, &[reason, "move 1.60 GB"]);
        assert!(found.snippet.is_none() && found.fix.is_none() && report.saving.is_none());
        assert_eq!(report.outcome, Outcome::Inconclusive);
    }
}

#[test]
fn what_is_unknown_keeps_its_condition_and_says_why() {
    let unknown = blocked("v", ObstacleKind::MissingRoutine("mpi_exchange".into()));
    let report = with_log(&trace(&["u", "v"]), &of_loop(vec![blocked("u", ObstacleKind::UploadResets), unknown]));
    let found = &report.findings[0];
    assert_says(found, &["`mpi_exchange` is not among the files", "the CPU must not read, change or free `v`."]);
    assert!(found.saving.is_some() && !text(found).contains("`u`") && !found.snippet.as_ref().unwrap().contains("(u"));
    assert!(!rules(&report).contains(&"kept-copy"));
}

#[test]
fn a_trace_of_another_version_prices_nothing() {
    let edited = SOURCE.replace("  do step", "\n\n  do step");
    let profile = profile(&[("job.out", &trace(&["u"])), ("solver.f90", &edited)]);
    let report = analyze_with_program(&profile, &Options::default(), &of_loop(vec![curable("u", vec![])])).unwrap();
    assert!(report.caveats.iter().any(|caveat| caveat.text.contains("not the version that was built")));
    assert!(finding(&report, "needless-copy").saving.is_none() && finding(&report, "round-trip").fix.is_none());
}

#[test]
fn a_paste_takes_the_name_that_the_log_has_for_it() {
    let profile = profile(&[("job.out", &trace(&["u"])), ("stdin", SOURCE)]);
    let report = analyze_with_program(&profile, &Options::default(), &of_loop(vec![curable("u", vec![])])).unwrap();
    assert_says(finding(&report, "round-trip"), &["The loop at `solver.f90:3`"]);
    assert!(report.safe_patch.unwrap().text().starts_with("--- a/solver.f90\n"));
}

#[test]
fn a_paste_that_has_lost_a_line_proves_nothing() {
    let log = String::from_utf8(fixture("views/short-source.txt")).unwrap();
    let facts = of_loop(vec![curable("u", vec![])]);
    let report = analyze_with_program(&profile(&[("stdin", &log)]), &Options::default(), &facts).unwrap();
    assert!(report.caveats.iter().any(|caveat| caveat.text.contains("offlens can prove nothing")));
    assert!(report.safe_patch.is_none() && report.findings.iter().all(|found| found.fix.is_none()));
}

#[test]
fn a_whole_file_matches_where_kernels_stand_on_macros_and_array_assignments() {
    let unusual =
        SOURCE.replace("!$acc parallel loop copy(u, v)", "GPU_LOOP(u, v)").replace("call write_output(u)", "u = v");
    let log = Trace::new().kernel(KERNEL_LINE).kernel(5).kernel(CALL_LINE).0.clone();
    let profile = profile(&[("job.out", &log), ("solver.f90", &unusual)]);
    let report = offlens_analysis::analyze(&profile, &Options::default()).unwrap();
    assert_eq!(report.views.listings.len(), 1);
    assert!(!report.caveats.iter().any(|caveat| caveat.text.contains("solver.f90")));
}

#[test]
fn a_loop_that_did_not_run_still_has_its_patch() {
    let report = with_log(
        &Trace::new().moves(2, "copy to acc", "w", 4096).kernel(KERNEL_LINE).0,
        &of_loop(vec![curable("u", vec![])]),
    );
    let found = finding(&report, "needless-copy");
    assert!(found.severity == Severity::Note && found.fix.is_some());
    assert_says(found, &["The trace shows none of these copies"]);
}

#[test]
fn a_trace_shows_the_loop_around_kernels_whose_callers_are_missing() {
    let mut array = with_verdict("u", ArrayVerdict::Needed);
    array.copies.iter_mut().for_each(|copy| copy.frequency = Frequency::Once);
    let mut facts = of_loop(vec![array]);
    facts.groups[0].is_loop = false;
    let log = trace(&["u"]);
    assert_saves(finding(&with_log(&log, &facts), "round-trip"), saved_without_facts(&log));
}

#[test]
fn ranks_that_behave_alike_share_one_patch() {
    let of_rank = |rank| trace(&["u"]).lines().map(|line| format!("{rank}: {line}\n")).collect::<String>();
    let report = with_log(&(of_rank(0) + &of_rank(1)), &of_loop(vec![curable("u", vec![])]));
    assert_eq!(rules(&report), ["round-trip"]);
}

#[test]
fn a_slow_kernel_and_its_mistake_are_one_finding() {
    let kind = MistakeKind::SerialTarget { lacks_teams: true, lacks_parallel: true };
    let mistake =
        Mistake { at: at(KERNEL_LINE), model: ProgrammingModel::OpenMp, kind, edits: vec![insert(4, "! teams\n")] };
    let log = Trace::resident(20, 80_000_000, |trace| trace.launches(KERNEL_LINE, 1, 1));
    let log =
        log + &nvprof(1, &[even(UPLOAD, 1, 7e-3), even(DOWNLOAD, 1, 7e-3), even("solver_$ck_L4_1", 20, 0.5)], &[]);
    let report = with_log(&log, &ProgramFacts { mistakes: vec![mistake], ..ProgramFacts::default() });
    let found = finding(&report, "serial-kernel");
    assert!(found.fix.is_some() && found.severity == Severity::Warning && !rules(&report).contains(&"serial-target"));
}
