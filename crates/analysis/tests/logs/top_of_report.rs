//! What is true of the verdict and of the bar, whatever the log.

use std::{fs, path::Path};

use offlens_analysis::analyze;
use offlens_model::{Options, Report, Severity, Unit, pieces, units::seconds};

use crate::read;

const MAX_WORDS_OF_SENTENCE: usize = 25;
const MAX_WORDS_OF_VERDICT: usize = 40;
const MAX_CHARS_OF_VERDICT: usize = 240;
const MAX_WORDS_IN_NOTES: usize = 30;

/// Of every fixture that a reader of text knows: as it is, and with a short and a long wall time.
fn reports() -> Vec<(String, Report)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures");
    let mut paths =
        ["logs", "examples", "verdicts", "views", "faults", "measured"].map(|name| root.join(name)).to_vec();
    let mut reports = Vec::new();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let profile = read(fs::read(&path).unwrap());
        for wall_seconds in [None, Some(0.05), Some(1000.0)] {
            let name = format!("{} with the wall time {wall_seconds:?}", path.display());
            let report = analyze(&profile, &Options { wall_seconds, ..Options::default() });
            reports.extend(report.ok().map(|report| (name, report)));
        }
    }
    assert!(reports.len() > 400, "{}", reports.len());
    reports
}

/// The number of words in each sentence. A quotation is one word.
fn sentence_lengths(prose: &str) -> Vec<usize> {
    let text: String = pieces(prose).map(|(text, is_code)| if is_code { "name" } else { text }).collect();
    text.split(". ").map(|sentence| sentence.split(' ').count()).collect()
}

/// One test makes all these checks, because making the reports takes nearly all its time.
#[test]
fn every_report_has_a_short_verdict_and_one_total() {
    let mut conditional_fixes = 0;
    for (name, report) in reports() {
        assert_two_short_sentences(&name, &report.verdict);
        assert_no_long_sentence_in_notes(&name, &report);
        assert_one_total_or_a_note(&name, &report);
        let first_fix = report.findings.first().filter(|first| first.severity > Severity::Note);
        assert!(first_fix.is_none_or(|first| first.action.is_some()), "{name}: {}", report.verdict);
        if first_fix.is_some_and(|first| first.condition.is_some()) {
            assert!(report.verdict.contains(". If the condition below is true, "), "{name}: {}", report.verdict);
            conditional_fixes += 1;
        }
    }
    assert!(conditional_fixes > 20);
}

fn assert_two_short_sentences(name: &str, verdict: &str) {
    let lengths = sentence_lengths(verdict);
    assert!(lengths.len() == 2 && verdict.ends_with('.'), "{name}: {verdict}");
    assert!(lengths.iter().all(|&words| words <= MAX_WORDS_OF_SENTENCE), "{name}: {verdict}");
    assert!(lengths.iter().sum::<usize>() <= MAX_WORDS_OF_VERDICT, "{name}: {verdict}");
    assert!(verdict.chars().count() <= MAX_CHARS_OF_VERDICT, "{name}: {verdict}");
}

fn assert_no_long_sentence_in_notes(name: &str, report: &Report) {
    let steps = report.next_step.iter().chain(&report.next_logs).map(|log| &log.gives);
    for text in report.verdict_notes.iter().chain(report.caveats.iter().map(|caveat| &caveat.text)).chain(steps) {
        assert!(sentence_lengths(text).iter().all(|&words| words <= MAX_WORDS_IN_NOTES), "{name}: {text}");
    }
}

/// The shares of the savings, the forecast and the key figures have the bar's total, or a note names theirs.
fn assert_one_total_or_a_note(name: &str, report: &Report) {
    let Some(bar) = report.breakdown.as_ref().filter(|bar| bar.unit == Unit::Seconds) else { return };
    let savings = report.findings.iter().filter_map(|finding| finding.saving.as_ref());
    let mut totals: Vec<f64> = savings
        .filter_map(|saving| Some(saving.seconds.estimate / saving.share.filter(|&share| share > 0.0)?))
        .collect();
    totals.extend(report.forecast.as_ref().map(|forecast| forecast.before.estimate));
    totals.extend(report.figures.iter().filter(|figure| figure.label == "Wall time").map(|figure| figure.value));
    for total in totals {
        let is_same = (total / bar.total - 1.0).abs() < 1e-6 || seconds(total) == seconds(bar.total);
        let is_explained = report.verdict_notes.iter().any(|note| note.contains(&seconds(total)));
        assert!(is_same || is_explained, "{name}: {total} beside {bar:?} and {:?}", report.verdict_notes);
    }
}

#[test]
fn the_verdict_the_bar_and_the_forecast_of_the_heat_example_have_one_total() {
    let profile = read(include_bytes!("../../../../fixtures/examples/heat-cray-nsys.txt"));
    let report = analyze(&profile, &Options::default()).unwrap();
    let (bar, total) = (report.breakdown.unwrap(), seconds(0.488));
    assert_eq!([seconds(bar.total), seconds(report.forecast.unwrap().before.estimate)], [&*total; 2]);
    assert!(report.verdict.starts_with(&format!("Copies take 95% of the {total} ")), "{}", report.verdict);
    let labels: Vec<&str> = bar.parts.iter().map(|part| &*part.label).collect();
    assert_eq!(labels, ["Uploads", "Downloads", "Kernels", "CPU time in GPU calls (estimated)"]);
}

#[test]
fn a_long_name_loses_its_middle_in_the_verdict() {
    let name = format!("begins_here_{}_ends_here", "long".repeat(50));
    let log = include_str!("../../../../fixtures/verdicts/nsys-one-slow-kernel.txt").replace("shift", &name);
    let verdict = analyze(&read(log), &Options::default()).unwrap().verdict;
    assert!(verdict.contains("`begins_here_…") && verdict.contains("_ends_here`"), "{verdict}");
    assert!(verdict.chars().count() <= MAX_CHARS_OF_VERDICT, "{verdict}");
}
