//! The log lines that an analysis kept, which stand in for a log that is not at hand.

use offlens_model::*;

use crate::order::largest_first;

/// The findings' lines come first to this.
const KEPT: usize = 20_000;

pub(super) fn collect(profile: &Profile, findings: &[Finding]) -> Vec<Evidence> {
    let mut all: Vec<&Evidence> = findings.iter().flat_map(|finding| &finding.evidence).collect();
    all.extend(profile.inputs.iter().flat_map(|input| &input.not_understood).map(|stretch| &stretch.first));
    for section in &profile.sections {
        macro_rules! keep {
            ($($($list:ident).+),*) => { $(section.$($list).+.iter().for_each(|row| all.push(&row.evidence));)* };
        }
        keep!(
            gpu.kernels,
            gpu.transfers,
            gpu.allocations,
            host.calls,
            errors,
            host.tree,
            compiler.kernels,
            compiler.remarks,
            host.loops,
            host.functions
        );
        all.extend(section.notes.iter().filter_map(|note| note.evidence.as_ref()));
    }
    all.retain(|evidence| !evidence.text.is_empty());
    all.truncate(KEPT);
    largest_first(&mut all, |evidence| -(f64::from(evidence.at.input) * 1e11 + evidence.at.number as f64));
    all.dedup_by_key(|evidence| (evidence.at.input, evidence.at.number));
    all.into_iter().cloned().collect()
}
