//! The engine, driven by rules that exist only here.

use offlens_model::{Applicability, Edit, Fix, Options, Profile, Prose, RuleId, Severity};

use super::*;
use crate::rules::Wording;

const RUN_SECONDS: f64 = 10.0;

struct TestFacts;

impl Wording for TestFacts {
    fn title(&self) -> Prose {
        "a fault".into()
    }

    fn detail(&self) -> Vec<Prose> {
        Vec::new()
    }

    fn why(&self) -> Option<Prose> {
        Some("It is slow.".into())
    }

    fn advice(&self) -> Prose {
        "Mend it.".into()
    }

    fn check(&self) -> Option<Prose> {
        Some("Measure again.".into())
    }

    fn assumption(&self) -> Prose {
        "A guess.".into()
    }
}

fn findings_of(check: fn(&mut RuleContext) -> Vec<Detection>) -> Vec<Finding> {
    findings_on(Process::default(), check)
}

fn findings_on(process: Process, check: fn(&mut RuleContext) -> Vec<Detection>) -> Vec<Finding> {
    let rule = Rule { id: RuleId::new("test"), looks_at: LooksAt::TheRun, check };
    let profile = Profile::default();
    let options = Options { wall_seconds: Some(RUN_SECONDS), ..Options::default() };
    let analysis = Context::new(&profile, &options).unwrap();
    run_rules(&[&rule], &analysis, &Alignment::new(&analysis.run), &super::NoSource, &process).findings
}

fn warning_that_saves(seconds: f64) -> Detection {
    let gain = Gain::without_claims(Range::exact(seconds));
    Detection { gain, ..Detection::new(Severity::Warning, About::default(), TestFacts) }
}

fn from_missing_region(seconds: f64) -> Detection {
    let fix = Some(data_region(Applicability::Safe));
    Detection { is_from_missing_region: true, fix, ..warning_that_saves(seconds) }
}

fn data_region(applicability: Applicability) -> Fix {
    let open = Edit { input: 1, bytes: 40..40, text: "!$acc data copy(u)\n".into() };
    let close = Edit { input: 1, bytes: 90..90, text: "!$acc end data\n".into() };
    Fix { edits: vec![open, close], applicability, diff: Default::default() }
}

fn ids(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|finding| finding.id.as_str()).collect()
}

#[test]
fn a_fix_reaches_its_finding_with_its_edits_and_applicability() {
    let findings = findings_of(|_| {
        vec![
            warning_that_saves(1.0),
            Detection { fix: Some(data_region(Applicability::Conditional)), ..warning_that_saves(2.0) },
            Detection { fix: Some(data_region(Applicability::Safe)), ..warning_that_saves(3.0) },
        ]
    });
    let fixes: Vec<Option<Fix>> = findings.into_iter().map(|finding| finding.fix).collect();
    assert_eq!(fixes, [Some(data_region(Applicability::Safe)), Some(data_region(Applicability::Conditional)), None]);
}

#[test]
fn findings_are_sorted_by_severity_then_saving_then_stake() {
    let findings = findings_of(|_| {
        vec![
            Detection { severity: Severity::Note, ..warning_that_saves(5.0) },
            Detection { stake: 7.0, ..warning_that_saves(0.0) },
            Detection { stake: 8.0, ..warning_that_saves(0.0) },
            warning_that_saves(1.0),
            Detection { severity: Severity::Error, ..warning_that_saves(0.0) },
        ]
    });
    assert_eq!(ids(&findings), ["test-5", "test-4", "test-3", "test-2", "test-1"]);
}

#[test]
fn the_first_finding_of_a_missing_region_carries_the_saving_and_the_fix() {
    let findings = findings_of(|_| vec![from_missing_region(1.0), warning_that_saves(2.0), from_missing_region(3.0)]);
    assert_eq!(ids(&findings), ["test-1", "test-3", "test-2"]);
    let (lead, part) = (&findings[0], &findings[1]);
    assert_eq!(lead.title, "A fault");
    assert!(lead.detail[0].starts_with("A data region is missing"));
    assert!(lead.why.is_some() && lead.check.is_some() && part.why.is_none() && part.check.is_none());
    assert_eq!(lead.saving.as_ref().unwrap().seconds, Range::exact(4.0));
    assert!(lead.fix.is_some() && part.fix.is_none() && part.saving.is_none());
    assert_eq!(part.part_of.as_deref(), Some("test-1"));
}

#[test]
fn a_small_saving_makes_a_note_and_a_tiny_one_is_dropped() {
    let findings =
        findings_of(|_| vec![warning_that_saves(0.001 * RUN_SECONDS), warning_that_saves(0.005 * RUN_SECONDS)]);
    assert_eq!(ids(&findings), ["test-2"]);
    assert_eq!(findings[0].severity, Severity::Note);
}

#[test]
fn savings_together_do_not_exceed_the_run() {
    let findings = findings_of(|_| vec![warning_that_saves(3.0 * RUN_SECONDS), warning_that_saves(RUN_SECONDS)]);
    let shares: Vec<Option<f64>> = findings.iter().map(|finding| finding.saving.as_ref().unwrap().share).collect();
    assert_eq!(shares, [Some(0.75), Some(0.25)]);
}

#[test]
fn the_warnings_of_one_rule_are_graded_together() {
    let severities = |findings: Vec<Finding>| findings.iter().map(|finding| finding.severity).collect::<Vec<_>>();
    assert_eq!(severities(findings_of(|_| vec![warning_that_saves(0.03 * RUN_SECONDS)])), [Severity::Note]);
    let two = findings_of(|_| vec![warning_that_saves(0.03 * RUN_SECONDS), warning_that_saves(0.03 * RUN_SECONDS)]);
    assert_eq!(severities(two), [Severity::Warning; 2]);
}

#[test]
fn a_note_on_much_time_comes_before_a_note_that_saves_little() {
    let findings = findings_of(|_| {
        let pointer = Detection { severity: Severity::Note, stake: 0.9 * RUN_SECONDS, ..warning_that_saves(0.0) };
        vec![warning_that_saves(0.02 * RUN_SECONDS), pointer]
    });
    assert_eq!(ids(&findings), ["test-2", "test-1"]);
}

#[test]
fn a_saving_that_two_limits_cut_says_so_once() {
    let process = Process { wall_seconds: Some(RUN_SECONDS / 2.0), ..Process::default() };
    let findings = findings_on(process, |_| vec![warning_that_saves(3.0 * RUN_SECONDS)]);
    let saving = findings[0].saving.as_ref().unwrap();
    assert_eq!(saving.seconds.estimate, RUN_SECONDS / 2.0);
    assert_eq!(saving.assumption.matches("The estimate is reduced").count(), 1, "{}", saving.assumption);
}
