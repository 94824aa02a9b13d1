//! Keeps a report from saying one thing twice, once of the source and once of a log.

use offlens_model::{Finding, Location, Severity, Statement, Subject, program::SourceLocation};

use super::ProgramContext;
use crate::{
    rules::{
        Diagnosis, data,
        kernels::{serial_kernel, underfilled_gpu},
        program::{self, kept_copy, misspelt_directive, serial_target},
    },
    source::Alignment,
};

/// Judged: a compiler places a kernel at its directive or at its loop, and a directive seldom has more lines than this.
const MAX_LINES_FROM_DIRECTIVE_TO_LOOP: usize = 3;

/// The finding on the log stays, because it has the price. One that the source says nothing of is marked as unproved.
pub fn merge_repeats(diagnosis: &mut Diagnosis, program: &ProgramContext, alignment: &Alignment) {
    for index in (0..diagnosis.findings.len()).rev() {
        let of_source = &diagnosis.findings[index];
        let is_mistake = [serial_target::ID, misspelt_directive::ID].contains(&of_source.rule);
        let same = if is_mistake {
            slow_kernel_of(of_source, &diagnosis.findings, program, alignment)
        } else if of_source.rule == kept_copy::ID {
            diagnosis.findings.iter().position(|of_log| has_same_copies(of_source, of_log))
        } else {
            None
        };
        let Some(same) = same else { continue };
        let of_source = diagnosis.findings.remove(index);
        diagnosis.claims.remove(index);
        let of_log = &mut diagnosis.findings[if same > index { same - 1 } else { same }];
        of_log.from_source = of_source.from_source;
        of_log.detail.extend(of_source.detail);
        if is_mistake {
            of_log.severity = of_log.severity.max(of_source.severity);
            of_log.condition = of_source.condition;
            of_log.advice = of_source.advice;
            of_log.action = of_source.action;
            of_log.check = of_source.check;
            of_log.why = of_log.why.take().or(of_source.why);
            of_log.snippet = None;
            of_log.fix = of_source.fix;
        }
    }
    for finding in &mut diagnosis.findings {
        let is_in_source =
            finding.location.as_ref().is_some_and(|location| alignment.locate_logged(location).is_some());
        let is_unproved = finding.from_source.is_none() && finding.condition.is_some();
        if is_in_source && is_unproved && data::finds_needless_copies(&finding.rule) && program.facts.kernels > 0 {
            finding
                .detail
                .push("The source does not prove that these copies are needless, so check the condition.".into());
        }
    }
}

/// Whether a rule on logs gives advice, under a condition, on copies that the source could not settle.
fn has_same_copies(kept: &Finding, of_log: &Finding) -> bool {
    let is_advice_on_copies = data::finds_needless_copies(&of_log.rule) || of_log.rule == data::implicit_copy::RULE.id;
    if !is_advice_on_copies || of_log.fix.is_some() || (of_log.condition.is_none() && of_log.part_of.is_none()) {
        return false;
    }
    let shared = || kept.subjects.iter().filter(|subject| of_log.subjects.contains(subject));
    let is_array = |subject: &Subject| matches!(subject, Subject::Array(_));
    shared().any(|subject| !is_array(subject)) && (shared().any(is_array) || !of_log.subjects.iter().any(is_array))
}

/// The finding that measured the one kernel in which the mistake stands.
fn slow_kernel_of(
    mistake: &Finding,
    findings: &[Finding],
    program: &ProgramContext,
    alignment: &Alignment,
) -> Option<usize> {
    let at = alignment.locate(mistake.location.as_ref()?)?;
    let file = program.files.text.files.iter().position(|file| file.source == at.source)?;
    let above = program.files.lines_up_to(SourceLocation { file: file as u32, line: at.line as u32 + 1 });
    let directive = above.iter().rposition(|line| line.kind == Statement::Directive && opens_kernel(&line.text))?;
    let is_at_kernel = |location: &Location| {
        let lines = directive..=at.line.min(directive + MAX_LINES_FROM_DIRECTIVE_TO_LOOP).max(directive + 1);
        alignment.locate_logged(location).is_some_and(|own| own.source == at.source && lines.contains(&own.line))
    };
    findings.iter().position(|finding| {
        let kernels = finding.subjects.iter().filter(|subject| matches!(subject, Subject::Kernel(_))).count();
        [&serial_kernel::RULE.id, &underfilled_gpu::RULE.id].contains(&&finding.rule)
            && kernels <= 1
            && finding.fix.is_none()
            && finding.location.as_ref().is_some_and(is_at_kernel)
    })
}

fn opens_kernel(directive: &str) -> bool {
    let directive = directive.to_ascii_lowercase();
    ["omp target", "acc parallel", "acc kernels", "acc serial"].iter().any(|start| directive.contains(start))
}

/// Only a failed run matters more than wrong results. Merging may also have made a note a warning.
pub fn put_wrong_results_first(diagnosis: &mut Diagnosis) {
    let mut ranked = Vec::new();
    let mut rank_of_lead = 0;
    for (finding, claims) in diagnosis.findings.drain(..).zip(diagnosis.claims.drain(..)) {
        if finding.part_of.is_none() {
            rank_of_lead = match finding.severity {
                Severity::Error => 0,
                _ if program::finds_wrong_results(&finding.rule) => 1,
                Severity::Warning => 2,
                Severity::Note => 3,
            };
        }
        ranked.push((rank_of_lead, (finding, claims)));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    (diagnosis.findings, diagnosis.claims) = ranked.into_iter().map(|(_, finding)| finding).unzip();
}
