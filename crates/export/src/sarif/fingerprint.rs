//! Identifies a finding across runs, so that code review does not show it as new after an edit above it.

use std::collections::BTreeSet;

use flate2::Crc;
use offlens_model::{Finding, Location, Subject};
use rustc_hash::FxHashMap;

/// Gives `CHECKSUM:NUMBER` for each finding. The number counts the findings with that checksum, from the top of the file.
///
/// A change to what is summed needs a new version in the key of `SarifFingerprints`.
pub fn fingerprints(findings: &[Finding]) -> Vec<String> {
    let mut by_line: Vec<usize> = (0..findings.len()).collect();
    by_line.sort_by_key(|&index| findings[index].location.as_ref().map(|location| location.line));
    let mut counts = FxHashMap::<u32, u32>::default();
    let mut fingerprints = vec![String::new(); findings.len()];
    for index in by_line {
        let checksum = checksum(&findings[index]);
        let count = counts.entry(checksum).or_default();
        *count += 1;
        fingerprints[index] = format!("{checksum:08x}:{count}");
    }
    fingerprints
}

/// Sums the rule, the file's name, and the names of the arrays and kernels. It takes no line, figure or sentence.
fn checksum(finding: &Finding) -> u32 {
    let file = finding.location.as_ref().and_then(Location::file_name).unwrap_or_default();
    let names: BTreeSet<String> = finding.subjects.iter().filter_map(lasting_name).collect();
    let mut crc = Crc::new();
    for part in [finding.rule.as_str(), file].into_iter().chain(names.iter().map(String::as_str)) {
        crc.update(part.as_bytes());
        crc.update(b"\n");
    }
    crc.sum()
}

fn lasting_name(subject: &Subject) -> Option<String> {
    match subject {
        // A compiler puts the line number into a kernel's name.
        Subject::Kernel(label) => Some(label.replace(|c: char| c.is_ascii_digit(), "")),
        Subject::Array(name) => Some(name.to_string()),
        _ => None,
    }
}
