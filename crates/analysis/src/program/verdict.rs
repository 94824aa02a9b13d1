//! The answer where there is source and no log. Source cannot show where the time goes, so it is never healthy.

use offlens_model::{
    Applicability, Finding, NextLog, Outcome, ProgrammingModel, Prose, Report, Severity, SourceFinding, Totals,
    commands, program::ArrayVerdict, units::counted,
};

use super::{ProgramContext, matching::all_arrays};
use crate::{
    rules::{
        program::needless_copy,
        wording::phrases::{paragraph, several, uncapitalized},
    },
    summary::verdict::Conclusion,
};

pub fn of_source_alone(program: &ProgramContext, findings: &[Finding]) -> Conclusion {
    let files = counted(program.files.text.files.len() as u64, "source file", "source files");
    let mut sentences = vec![match program.facts.kernels {
        0 => format!("offlens found no OpenMP or OpenACC kernel in {files}."),
        kernels => format!("offlens read {} in {files}.", counted(kernels.into(), "kernel", "kernels")),
    }];
    let first_warning = findings.iter().find(|finding| finding.severity == Severity::Warning);
    if let Some(first) = first_warning.filter(|first| first.rule != needless_copy::ID) {
        sentences.push(format!("Look first at this: {}.", uncapitalized(&first.title)));
    }
    sentences.extend(describe_copies(program, findings, first_warning.is_some()));
    if first_warning.is_some() {
        return Conclusion {
            outcome: Outcome::Fixable,
            verdict: paragraph(sentences),
            notes: Vec::new(),
            next_step: None,
        };
    }
    sentences.push("Source alone cannot show where the time goes.".into());
    Conclusion {
        outcome: Outcome::Inconclusive,
        verdict: paragraph(sentences),
        notes: Vec::new(),
        next_step: Some(next_log(program)),
    }
}

fn describe_copies(program: &ProgramContext, findings: &[Finding], has_warning: bool) -> Vec<Prose> {
    let patches = |applicability| {
        let fixes = findings.iter().filter(|finding| finding.from_source == Some(SourceFinding::Copies));
        fixes.filter(|finding| finding.fix.as_ref().is_some_and(|fix| fix.applicability == applicability)).count()
    };
    let mut sentences = Vec::new();
    let safe = patches(Applicability::Safe);
    if safe > 0 {
        sentences.push(format!("{} needless copies.", several(safe, "safe patch removes", "safe patches remove")));
    }
    let conditional = patches(Applicability::Conditional);
    if conditional > 0 {
        let (singular, plural) = ("conditional patch removes", "conditional patches remove");
        let what = if safe > 0 { "more" } else { "needless copies" };
        sentences.push(format!("{} {what}.", several(conditional, singular, plural)));
    }
    let facts = program.facts;
    let blocked = all_arrays(facts).filter(|id| matches!(id.facts(facts).verdict, ArrayVerdict::Blocked(_))).count();
    if blocked > 0 {
        sentences.push(format!("{} no safe patch.", several(blocked, "array has", "arrays have")));
    } else if sentences.is_empty() && !has_warning && facts.kernels > 0 {
        let limit =
            if facts.remarks.is_empty() { "" } else { ", but some of the code is missing or was not understood" };
        sentences.push(format!("It found no copy to remove{limit}."));
    }
    sentences
}

fn next_log(program: &ProgramContext) -> NextLog {
    let mut models = program.analysis.run.profile.sources.iter().filter_map(|source| source.programming_model);
    if program.facts.kernels == 0 && models.all(|model| model == ProgrammingModel::OpenMp) {
        return NextLog {
            gives: "A profile of the CPU. With this source beside it, offlens says which loops to port first, and \
                    whether they are parallel."
                .into(),
            command: commands::PERF_REPORT.into(),
        };
    }
    if program.facts.kernels == 0 {
        let command = commands::gpu_trace(program.analysis.vendor());
        return NextLog {
            gives: "Measured times for kernels and copies, over the whole run.".into(),
            command: command.into(),
        };
    }
    let of_sources = program.analysis.run.profile.sources.iter().find_map(|source| source.programming_model);
    let model = program.facts.groups.first().map(|group| group.model).or(of_sources);
    NextLog {
        gives: "A trace of a run, to see how large each copy is and how often it is made.".into(),
        command: commands::runtime_trace(None, model).into(),
    }
}

/// Removes what only a log can show, and adds what the figures of the source rest on.
pub fn complete_without_logs(program: &ProgramContext, report: &mut Report) {
    report.totals = Totals::default();
    report.figures.clear();
    report.next_logs = if report.next_step.is_none() { vec![next_log(program)] } else { Vec::new() };
    if !program.facts.groups.is_empty() {
        report.hardware = Some(program.analysis.machine.used(true));
    }
}
