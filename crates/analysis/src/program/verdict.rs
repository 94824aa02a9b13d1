//! The answer where there is source and no log. Source cannot show where the time goes, so it is never healthy.

use offlens_model::{
    Applicability, Finding, NextLog, Outcome, ProgrammingModel, Prose, Report, Severity, SourceFinding, Totals,
    commands, program::ArrayVerdict, units::counted,
};

use super::{ProgramContext, matching::all_arrays};
use crate::{
    rules::wording::phrases::{paragraph, several},
    summary::verdict::{Conclusion, two_sentences, what_to_do},
};

pub fn of_source_alone(program: &ProgramContext, findings: &[Finding]) -> Conclusion {
    let files = counted(program.files.text.files.len() as u64, "source file", "source files");
    let mut read = match program.facts.kernels {
        0 => format!("offlens found no OpenMP or OpenACC kernel in {files}"),
        kernels => format!("offlens read {} in {files}", counted(kernels.into(), "kernel", "kernels")),
    };
    let mut remarks = describe_patches(program, findings);
    if let Some(first) = findings.iter().find(|finding| finding.severity == Severity::Warning) {
        remarks.insert(0, read + ".");
        let verdict = two_sentences(&first.title, &what_to_do(first));
        let notes = vec![paragraph(remarks)];
        return Conclusion { outcome: Outcome::Fixable, verdict, notes, next_step: None, further_log: None };
    }
    if remarks.is_empty() && program.facts.kernels > 0 {
        read += ", and found no copy to remove";
        if !program.facts.remarks.is_empty() {
            read += " in the code that it could follow";
            remarks.push("Some of the code is missing or was not understood.".into());
        }
    }
    remarks.push("Source alone cannot show where the time goes.".into());
    Conclusion {
        outcome: Outcome::Inconclusive,
        verdict: two_sentences(&read, "Run the command below to learn where the time goes"),
        notes: vec![paragraph(remarks)],
        next_step: Some(next_log(program)),
        further_log: None,
    }
}

fn describe_patches(program: &ProgramContext, findings: &[Finding]) -> Vec<Prose> {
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
        let what = if safe > 0 { "more copies" } else { "needless copies" };
        sentences.push(format!("{} {what}.", several(conditional, singular, plural)));
    }
    let facts = program.facts;
    let blocked = all_arrays(facts).filter(|id| matches!(id.facts(facts).verdict, ArrayVerdict::Blocked(_))).count();
    if blocked > 0 {
        sentences.push(format!("{} no safe patch.", several(blocked, "array has", "arrays have")));
    }
    sentences
}

fn next_log(program: &ProgramContext) -> NextLog {
    let mut models = program.analysis.run.profile.sources.iter().filter_map(|source| source.programming_model);
    if program.facts.kernels == 0 && models.all(|model| model == ProgrammingModel::OpenMp) {
        return NextLog {
            gives: "This command profiles the CPU. Give offlens the profile and this source. offlens then says which \
                    loops to port first, and whether they are parallel."
                .into(),
            command: commands::PERF_REPORT.into(),
        };
    }
    if program.facts.kernels == 0 {
        let command = commands::gpu_trace(program.analysis.vendor());
        return NextLog {
            gives: "This command times the kernels and the copies of the whole run.".into(),
            command: command.into(),
        };
    }
    let of_sources = program.analysis.run.profile.sources.iter().find_map(|source| source.programming_model);
    let model = program.facts.groups.first().map(|group| group.model).or(of_sources);
    NextLog {
        gives: "This command traces a run. The trace shows how large each copy is, and how often the program makes it."
            .into(),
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
