//! Which findings were fixed, which are new and which remain.
//!
//! Every old finding is compared with every new one of the same rule. The most alike are paired first, and each finding
//! gets one partner. One that is left over still matches where a finding about several things has split in two, or where
//! two have merged. Only rules, subjects and places decide, and never a sentence.

use std::cmp::Reverse;

use offlens_model::{Comparison, Direction, Finding, Name, Severity, Subject};
use rustc_hash::FxHashMap;

use super::{
    file_names::ComparedRun,
    items::{ItemPair, loop_group},
    pairing::ItemGroup,
    visibility::is_second_blind_to,
};
use crate::{cost::sizes, rules::data::small_transfers, run::Run};

/// Judged: the cost of a fault varies by this factor between runs, and with small changes beside it.
const MAX_GROWTH_OF_SAME_COST: f64 = 1.25;
/// Judged: where the first run made this share of the second's small copies, the change has not brought them.
const MIN_SHARE_OF_EARLIER_SMALL_COPIES: f64 = 0.8;

/// Judged: a warning counts as fixed once nine tenths of its cost are gone.
const MAX_SHARE_LEFT_OF_FIXED: f64 = 0.1;

/// A subject in terms that hold in both runs.
#[derive(PartialEq)]
enum CommonSubject {
    Array(Name),
    /// Indexes the pairs of kernels.
    Kernel(usize),
    /// Any loop of one function.
    LoopIn(ItemGroup),
}

struct ComparedFinding {
    finding: Finding,
    subjects: Vec<CommonSubject>,
    file: Option<String>,
}

/// How alike two findings are. A greater value is more alike, and the fields count in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FindingLikeness {
    things_in_common: usize,
    /// `None` unless both findings have a location.
    distance_in_lines: Option<Reverse<u32>>,
}

struct PossibleMatch {
    old: usize,
    new: usize,
    likeness: FindingLikeness,
}

/// A finding that has become more severe and more costly counts as new, so that a gate sees it.
///
/// `comparison` has its mismatches already, and they decide whether anything can count as fixed.
pub fn add_findings(
    comparison: &mut Comparison,
    [findings_before, findings_after]: [Vec<Finding>; 2],
    runs: &[ComparedRun; 2],
    kernel_pairs: &[ItemPair],
) {
    let before = prepare(findings_before, &runs[0], kernel_pairs_by_label(kernel_pairs, 0));
    let after = prepare(findings_after, &runs[1], kernel_pairs_by_label(kernel_pairs, 1));
    let mut is_gone = vec![true; before.len()];
    let mut is_matched = vec![false; after.len()];
    let mut is_no_worse = vec![false; after.len()];
    for PossibleMatch { old, new, .. } in matches(&before, &after) {
        is_gone[old] &= has_dwindled(&before[old].finding, &after[new].finding);
        is_matched[new] = true;
        is_no_worse[new] |= !has_become_worse(&before[old].finding, &after[new].finding);
    }
    let can_show_a_fix = comparison.broken_by().is_none();
    for (ComparedFinding { finding, .. }, _) in before.into_iter().zip(is_gone).filter(|(_, is_gone)| *is_gone) {
        if can_show_a_fix && !is_second_blind_to(&finding.rule, runs.each_ref().map(|compared| compared.run)) {
            comparison.fixed.push(finding);
        } else {
            comparison.unchecked.push(finding);
        }
    }
    for (index, new) in after.into_iter().enumerate() {
        let may_be_uncovered = !is_matched[index] && !comparison.fixed.is_empty();
        if is_no_worse[index] || (may_be_uncovered && were_small_copies_hidden(&new.finding, runs)) {
            comparison.remaining.push(new.finding);
        } else {
            comparison.new.push(new.finding);
        }
    }
}

/// Whether all that is left of a warning is a note on a small part of its cost.
fn has_dwindled(old: &Finding, new: &Finding) -> bool {
    let (Some(old_saving), Some(new_saving)) = (&old.saving, &new.saving) else { return false };
    (old.severity, new.severity) == (Severity::Warning, Severity::Note)
        && new_saving.seconds_alone.estimate <= MAX_SHARE_LEFT_OF_FIXED * old_saving.seconds_alone.estimate
}

/// A note also becomes a warning when a fix shortens the rest of the run. Its own cost tells the two cases apart.
fn has_become_worse(old: &Finding, new: &Finding) -> bool {
    // A part takes its severity from the finding that it is under, which is judged itself.
    if new.severity <= old.severity || new.part_of.is_some() {
        return false;
    }
    let (Some(old_saving), Some(new_saving)) = (&old.saving, &new.saving) else { return true };
    new.severity == Severity::Error
        || new_saving.seconds.estimate > MAX_GROWTH_OF_SAME_COST * old_saving.seconds.estimate
}

/// Small copies get no finding while a larger fault claims them, so its fix uncovers them. They are not new for that.
fn were_small_copies_hidden(finding: &Finding, [before, after]: &[ComparedRun; 2]) -> bool {
    if finding.rule != small_transfers::RULE.id {
        return false;
    }
    let copies_after = count_small_copies(after.run);
    copies_after > 0.0 && count_small_copies(before.run) >= MIN_SHARE_OF_EARLIER_SMALL_COPIES * copies_after
}

fn count_small_copies(run: &Run) -> f64 {
    let size_classes = run.transfers.iter().filter(|row| row.direction != Direction::Other).flat_map(sizes);
    size_classes.filter(|&(bytes, _)| bytes <= small_transfers::MAX_SMALL_BYTES).map(|(_, count)| count).sum()
}

fn matches(before: &[ComparedFinding], after: &[ComparedFinding]) -> Vec<PossibleMatch> {
    let mut partners_of_old: Vec<Option<usize>> = vec![None; before.len()];
    let mut partners_of_new: Vec<Option<usize>> = vec![None; after.len()];
    let mut matches = Vec::new();
    let mut passed_over = Vec::new();
    for possible in possible_matches(before, after) {
        if partners_of_old[possible.old].is_none() && partners_of_new[possible.new].is_none() {
            partners_of_old[possible.old] = Some(possible.new);
            partners_of_new[possible.new] = Some(possible.old);
            matches.push(possible);
        } else {
            passed_over.push(possible);
        }
    }
    matches.extend(passed_over.into_iter().filter(|&PossibleMatch { old, new, .. }| {
        let partner = match (partners_of_old[old], partners_of_new[new]) {
            (Some(partner), None) => &after[partner],
            (None, Some(partner)) => &before[partner],
            _ => return false,
        };
        let is_shared_by_these_alone =
            |subject: &CommonSubject| after[new].subjects.contains(subject) && !partner.subjects.contains(subject);
        before[old].subjects.iter().any(is_shared_by_these_alone)
    }));
    matches
}

/// For each label of a kernel in the run with this index, the index of its pair. Labels are unique in a run.
fn kernel_pairs_by_label(kernel_pairs: &[ItemPair], run: usize) -> FxHashMap<&str, usize> {
    let mut by_label = FxHashMap::default();
    for (index, pair) in kernel_pairs.iter().enumerate() {
        if let Some(kernel) = &pair[run] {
            by_label.insert(kernel.label.as_str(), index);
        }
    }
    by_label
}

fn prepare(findings: Vec<Finding>, run: &ComparedRun, kernel_pairs: FxHashMap<&str, usize>) -> Vec<ComparedFinding> {
    let common_subject = |subject: &Subject| match subject {
        _ if !run.do_names_match => None,
        Subject::Array(name) => Some(CommonSubject::Array(name.clone())),
        Subject::Kernel(label) => Some(CommonSubject::Kernel(*kernel_pairs.get(&**label)?)),
        Subject::Loop(index) => Some(CommonSubject::LoopIn(loop_group(run, run.run.loops.get(*index as usize)?))),
        _ => None,
    };
    let prepare_one = |finding: Finding| ComparedFinding {
        subjects: finding.subjects.iter().filter_map(common_subject).collect(),
        file: finding.location.as_ref().and_then(|location| run.file_name(location)),
        finding,
    };
    findings.into_iter().map(prepare_one).collect()
}

/// The most alike come first.
fn possible_matches(before: &[ComparedFinding], after: &[ComparedFinding]) -> Vec<PossibleMatch> {
    let mut matches = Vec::new();
    for (old, old_finding) in before.iter().enumerate() {
        for (new, new_finding) in after.iter().enumerate() {
            if let Some(likeness) = likeness(old_finding, new_finding) {
                matches.push(PossibleMatch { old, new, likeness });
            }
        }
    }
    matches.sort_by_cached_key(|possible| Reverse(possible.likeness));
    matches
}

/// `None` where the two findings are of different rules or about different things.
fn likeness(old: &ComparedFinding, new: &ComparedFinding) -> Option<FindingLikeness> {
    if old.finding.rule != new.finding.rule {
        return None;
    }
    let share_a_subject = old.subjects.iter().any(|subject| new.subjects.contains(subject));
    let both_have_subjects = !old.subjects.is_empty() && !new.subjects.is_empty();
    let are_in_different_files = old.file.is_some() && new.file.is_some() && old.file != new.file;
    if !share_a_subject && (both_have_subjects || are_in_different_files) {
        return None;
    }
    let same_first_subject = both_have_subjects && old.subjects.first() == new.subjects.first();
    let (old, new) = (&old.finding, &new.finding);
    let same_statement = old.statement.is_some() && old.statement == new.statement;
    let checks = [share_a_subject, same_first_subject, same_statement, old.severity == new.severity];
    let locations = old.location.as_ref().zip(new.location.as_ref());
    Some(FindingLikeness {
        things_in_common: checks.into_iter().filter(|&is_common| is_common).count(),
        distance_in_lines: locations.map(|(old, new)| Reverse(old.line.abs_diff(new.line))),
    })
}
