//! Analyses a log, and looks into the report.

use std::{fs, path::PathBuf};

use offlens_model::{Finding, HardwareChoice, Options, Report, Severity};

pub fn root() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../.."].iter().collect()
}

pub fn fixture(path: &str) -> Vec<u8> {
    fs::read(root().join("fixtures").join(path)).unwrap()
}

pub fn report_with(log: impl AsRef<[u8]>, options: &Options) -> Report {
    let profile = offlens_readers::read("log", log.as_ref()).unwrap();
    offlens_analysis::analyze(&profile, options).unwrap()
}

pub fn report(log: impl AsRef<[u8]>) -> Report {
    report_with(log, &Options::default())
}

pub fn on_device(device: &str) -> Options {
    Options { hardware: HardwareChoice { device: Some(device.into()), ..Default::default() }, ..Default::default() }
}

pub fn rules(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| finding.rule.as_str()).collect()
}

pub fn warnings(report: &Report) -> Vec<&str> {
    report
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Note)
        .map(|finding| finding.rule.as_str())
        .collect()
}

#[track_caller]
pub fn finding<'r>(report: &'r Report, rule: &str) -> &'r Finding {
    let found = report.findings.iter().find(|finding| finding.rule.as_str() == rule);
    found.unwrap_or_else(|| panic!("no {rule} among {:?}", rules(report)))
}

/// The verdict and its notes, with plain spaces.
pub fn verdict_with_notes(report: &Report) -> String {
    format!("{} {}", report.verdict, report.verdict_notes.join(" ")).trim_end().replace('\u{a0}', " ")
}

/// All that a finding says, with plain spaces.
pub fn text(finding: &Finding) -> String {
    let optional = [&finding.why, &finding.condition, &finding.snippet, &finding.check].into_iter().flatten();
    let all = [&finding.title].into_iter().chain(&finding.detail).chain([&finding.advice]).chain(optional);
    all.cloned().collect::<Vec<_>>().join("\n").replace('\u{a0}', " ")
}

#[track_caller]
pub fn assert_says(finding: &Finding, phrases: &[&str]) {
    let text = text(finding);
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_saves(finding: &Finding, seconds: f64) {
    let estimate = finding.saving.as_ref().expect("a saving").seconds.estimate;
    assert!((estimate / seconds - 1.0).abs() < 0.02, "{estimate} s, not {seconds} s");
}
