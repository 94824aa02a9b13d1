//! Each rule on a log that has its fault, and on the nearest log that does not.

mod compilers;
mod cpu;
mod data;
mod errors;
mod examples;
mod kernels;
mod logs;
mod manual;
mod nvhpc;
mod profiles;
mod savings;
mod what_if;
mod whole;

use std::{fs, path::PathBuf};

use offlens_model::*;

fn root() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../.."].iter().collect()
}

fn fixture(path: &str) -> Vec<u8> {
    fs::read(root().join("fixtures").join(path)).unwrap()
}

fn report_with(log: impl AsRef<[u8]>, options: &Options) -> Report {
    let profile = offlens_readers::read("log", log.as_ref()).unwrap();
    offlens_analysis::analyze(&profile, options).unwrap()
}

fn report(log: impl AsRef<[u8]>) -> Report {
    report_with(log, &Options::default())
}

fn on(device: &str) -> Options {
    Options { hardware: HardwareChoice { device: Some(device.into()), ..Default::default() }, ..Default::default() }
}

fn rules(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| finding.rule.as_str()).collect()
}

fn warnings(report: &Report) -> Vec<&str> {
    report
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Note)
        .map(|finding| finding.rule.as_str())
        .collect()
}

#[track_caller]
fn finding<'r>(report: &'r Report, rule: &str) -> &'r Finding {
    let found = report.findings.iter().find(|finding| finding.rule.as_str() == rule);
    found.unwrap_or_else(|| panic!("no {rule} among {:?}", rules(report)))
}

/// All that a finding says, with plain spaces.
fn text(finding: &Finding) -> String {
    let optional = [&finding.condition, &finding.snippet].into_iter().flatten();
    let all = [&finding.title].into_iter().chain(&finding.detail).chain([&finding.advice]).chain(optional);
    all.cloned().collect::<Vec<_>>().join("\n").replace('\u{a0}', " ")
}

#[track_caller]
fn assert_says(finding: &Finding, phrases: &[&str]) {
    let text = text(finding);
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no {phrase:?} in:\n{text}"));
}

#[track_caller]
fn assert_saves(finding: &Finding, seconds: f64) {
    let estimate = finding.saving.as_ref().expect("a saving").seconds.estimate;
    assert!((estimate / seconds - 1.0).abs() < 0.02, "{estimate} s, not {seconds} s");
}
