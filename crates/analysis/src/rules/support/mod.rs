//! Evidence and wording that several rules share.

pub mod compiler;
pub mod loops;
pub mod stalls;
pub mod words;

use std::hash::{BuildHasher, Hash};

use offlens_model::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::run::Process;

/// A finding quotes this many log lines, and selects this many things.
const EVIDENCE: usize = 6;
const SUBJECTS: usize = 200;

/// Each item once, in order. Items are known by their hash, so that one set serves all types.
pub fn distinct<T: Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::<u64>::default();
    items.into_iter().filter(|item| seen.insert(FxBuildHasher.hash_one(item))).collect()
}

/// For a small `limit`.
pub fn first_distinct<T: PartialEq>(items: impl IntoIterator<Item = T>, limit: usize) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if kept.len() == limit {
            break;
        } else if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

pub fn tidy(finding: &mut Finding) {
    let cited = finding.evidence.drain(..).filter(|evidence| evidence.at.number > 0);
    finding.evidence = first_distinct(cited, EVIDENCE);
    crate::order::largest_first(&mut finding.evidence, |cited| {
        -(f64::from(cited.at.input) * 1e13 + cited.at.number as f64)
    });
    finding.location = finding.location.take().filter(|location| location.line > 0);
    let site = finding.location.clone().map(Subject::Site);
    finding.subjects = first_distinct(finding.subjects.drain(..).chain(site), SUBJECTS);
    finding.detail.retain(|paragraph| !paragraph.is_empty());
}

/// The likely number of time steps: the launch count that most kernels share.
pub fn steps(process: &Process) -> Option<u64> {
    let mut kernels: FxHashMap<u64, u32> = FxHashMap::default();
    for kernel in process.kernels.iter().filter(|kernel| kernel.launches >= 5) {
        *kernels.entry(kernel.launches).or_default() += 1;
    }
    kernels.into_iter().max_by_key(|&(launches, kernels)| (kernels, u64::MAX - launches)).map(|(launches, _)| launches)
}

pub fn kernel_seconds(kernel: &Kernel) -> f64 {
    kernel.time.map_or(0.0, |time| time.seconds)
}

/// The time of one launch.
pub fn mean_seconds(kernel: &Kernel) -> Option<f64> {
    kernel.time.map(|time| time.seconds / kernel.launches.max(1) as f64)
}

pub fn mean_bytes(row: &Transfer) -> Option<f64> {
    row.bytes.map(|bytes| bytes as f64 / row.count.max(1) as f64)
}

/// The indices of the process's kernels that pass, the longest first.
pub fn kernels_where(process: &Process, passes: &dyn Fn(&Kernel) -> bool) -> Vec<usize> {
    let mut found: Vec<usize> = (0..process.kernels.len()).filter(|&at| passes(&process.kernels[at])).collect();
    crate::order::largest_first(&mut found, |&at| process.kernels[at].launches as f64);
    crate::order::largest_first(&mut found, |&at| kernel_seconds(&process.kernels[at]));
    found
}

/// The place, subjects and evidence of a finding about these kernels.
pub fn about_kernels(process: &Process, indices: &[usize]) -> Finding {
    let kernels = || indices.iter().map(|&at| &process.kernels[at]).take(SUBJECTS);
    Finding {
        location: kernels().next().and_then(|kernel| kernel.location.clone()),
        subjects: kernels().map(|kernel| Subject::Kernel(kernel.label.clone())).collect(),
        evidence: kernels().map(|kernel| kernel.evidence.clone()).collect(),
        ..Finding::default()
    }
}

/// Likewise for rows of the process's transfers.
pub fn about_copies(process: &Process, indices: &[usize]) -> Finding {
    let rows = || indices.iter().map(|&at| &process.transfers[at]).take(SUBJECTS / 2);
    let arrays = rows().filter_map(|row| row.array.clone().map(Subject::Array));
    Finding {
        location: rows().next().and_then(|row| row.location.clone()),
        subjects: arrays.chain(rows().filter_map(|row| row.location.clone().map(Subject::Site))).collect(),
        evidence: rows().map(|row| row.evidence.clone()).collect(),
        ..Finding::default()
    }
}

pub fn warning_if(loud: bool) -> Severity {
    if loud { Severity::Warning } else { Severity::Note }
}
