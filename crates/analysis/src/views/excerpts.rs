//! The log lines that an analysis kept, which stand in for a log that is not at hand.

use offlens_model::{Evidence, Finding, Profile, Section, SharedSort};

/// Judged: this bounds the report that the worker sends to the page. The findings' lines are taken first.
const MAX_EXCERPTS: usize = 20_000;

/// The result is in the order of the inputs, with each line, row or event once.
pub fn collect(profile: &Profile, findings: &[Finding]) -> Vec<Evidence> {
    let of_findings = findings.iter().flat_map(|finding| &finding.evidence);
    let not_understood = profile.inputs.iter().flat_map(|input| &input.not_understood).map(|stretch| &stretch.first);
    let all = of_findings.chain(not_understood).chain(profile.sections.iter().flat_map(evidence_of_section));
    let mut kept: Vec<&Evidence> = all.filter(|evidence| !evidence.text.is_empty()).take(MAX_EXCERPTS).collect();
    let place = |evidence: &Evidence| (evidence.at.input, evidence.at.kind, evidence.at.number);
    kept.shared_sort_by_key(|evidence| place(evidence));
    kept.dedup_by_key(|evidence| place(evidence));
    kept.into_iter().cloned().collect()
}

fn evidence_of_section(section: &Section) -> impl Iterator<Item = &Evidence> {
    (section.gpu.kernels.iter().map(|row| &row.evidence))
        .chain(section.gpu.transfers.iter().map(|row| &row.evidence))
        .chain(section.gpu.allocations.iter().map(|row| &row.evidence))
        .chain(section.host.calls.iter().map(|row| &row.evidence))
        .chain(section.errors.iter().map(|row| &row.evidence))
        .chain(section.host.tree.iter().map(|row| &row.evidence))
        .chain(section.compiler.kernels.iter().map(|row| &row.evidence))
        .chain(section.compiler.assembled.iter().map(|row| &row.evidence))
        .chain(section.compiler.remarks.iter().map(|row| &row.evidence))
        .chain(section.host.loops.iter().map(|row| &row.evidence))
        .chain(section.host.functions.iter().map(|row| &row.evidence))
        .chain(section.notes.iter().filter_map(|note| note.evidence.as_ref()))
}
