//! The form of every finding on every fixture: its parts, and the length of its sentences.

use std::{collections::BTreeSet, fs, path::Path};

use offlens_model::{Finding, Options, Profile, Severity, pieces};
use offlens_source::Input;
use walkdir::WalkDir;

use crate::support::fixture_path;

/// Judged: a reader whose first language is not English must read a longer sentence twice.
const MAX_WORDS_IN_SENTENCE: usize = 30;
/// The CPU profile that belongs to each of these source files.
const SOURCES_WITH_PROFILE: [[&str; 2]; 2] =
    [["loops/heat.c", "loops/heat-gprof.txt"], ["guide/flame.c", "guide/flame-gprof.txt"]];

/// `None` for a file that is no input, such as a table of expected figures.
fn read(path: &Path) -> Option<Profile> {
    offlens_profiles::read(path.file_name()?.to_str()?, &fs::read(path).ok()?).ok()
}

fn findings_of(profile: &Profile) -> Vec<Finding> {
    let options = Options::default();
    let report = if profile.has_program() {
        let files = profile.program_files();
        let inputs: Vec<Input> = files.iter().map(|file| Input { path: &file.path, bytes: &file.bytes }).collect();
        let mut facts = offlens_source::examine(&inputs, &[]);
        if profile.has_cpu_profile() {
            facts.routines = offlens_source::examine_loops(&inputs, &[]);
        }
        offlens_analysis::analyze_with_program_for_text(profile, &options, &facts)
    } else {
        offlens_analysis::analyze_without_views(profile, &options)
    };
    report.map(|report| report.findings).unwrap_or_default()
}

fn every_input() -> Vec<Profile> {
    let files = WalkDir::new(fixture_path("")).into_iter().map(|entry| entry.unwrap().into_path());
    let with_profile = SOURCES_WITH_PROFILE.map(|names| {
        let [source, profile] = names.map(|name| read(&fixture_path(name)).unwrap());
        source.merge(profile)
    });
    files.filter_map(|path| read(&path)).chain(with_profile).collect()
}

/// A piece of code counts as one word, and a full stop inside it ends no sentence.
fn long_sentences(prose: &str) -> Vec<String> {
    let text: String = pieces(prose).map(|(text, is_code)| if is_code { "CODE" } else { text }).collect();
    let sentences = text.lines().flat_map(|line| line.trim_start_matches("- ").split(". "));
    sentences.filter(|sentence| sentence.split(' ').count() > MAX_WORDS_IN_SENTENCE).map(String::from).collect()
}

fn faults_of(finding: &Finding) -> Vec<String> {
    let mut faults = Vec::new();
    // A part of another finding stands under that one, which gives the reason and the check for both.
    if finding.severity > Severity::Note && finding.part_of.is_none() {
        for (name, part) in [("why", &finding.why), ("action", &finding.action), ("check", &finding.check)] {
            if part.as_deref().is_none_or(str::is_empty) {
                faults.push(format!("no `{name}` in \"{}\"", finding.title));
            }
        }
    }
    let optional = [&finding.why, &finding.condition, &finding.check].into_iter().flatten();
    let assumption = finding.saving.iter().map(|saving| &saving.assumption);
    let all = [&finding.title, &finding.advice].into_iter().chain(&finding.detail).chain(optional).chain(assumption);
    faults.extend(all.flat_map(|prose| long_sentences(prose)).map(|sentence| format!("too long: {sentence}")));
    faults.iter().map(|fault| format!("{}: {fault}", finding.rule)).collect()
}

#[test]
fn each_warning_says_why_and_how_to_check_and_no_sentence_is_long() {
    let findings: Vec<Finding> = every_input().iter().flat_map(findings_of).collect();
    for rule in ["round-trip", "needless-copy", "port-loop", "runtime-error", "host-bound", "bank-conflicts"] {
        assert!(findings.iter().any(|finding| finding.rule.as_str() == rule), "no fixture has {rule}");
    }
    let faults: BTreeSet<String> = findings.iter().flat_map(faults_of).collect();
    assert!(faults.is_empty(), "{}", Vec::from_iter(faults).join("\n"));
}

#[test]
fn a_sentence_is_long_from_its_thirty_first_word_on() {
    let longest = format!("{}`a. b c`.", "word ".repeat(MAX_WORDS_IN_SENTENCE - 1));
    assert_eq!(long_sentences(&format!("- {longest} {longest}\n- {longest}")), [""; 0]);
    assert_eq!(long_sentences(&format!("Short. One {longest}")).len(), 1);
}
