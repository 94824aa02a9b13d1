//! Finds the shift of each anchor, where one shift is clearly the best. The module [`fit`](super::fit) has the outline.

use std::cmp::Reverse;

use offlens_model::{SharedSort, SourceLine, Statement};
use rustc_hash::FxHashMap;

use super::anchors::{Anchor, AnchorMatch};

/// The shift of a source that is in step with the log, in which line 1 has index 0.
pub const IN_STEP: i64 = -1;

/// Judged: these scores are the unit of the prices below. A weak match counts half, because many lines would give it.
const STRONG_MATCH_SCORE: i64 = 2;
const WEAK_MATCH_SCORE: i64 = 1;
const CONTRADICTION_SCORE: i64 = -2;
/// Judged: a change of shift costs more than one strong match, so a single anchor cannot cause one by chance.
const SHIFT_CHANGE_PRICE: i64 = 3;
/// Judged: small edits are more common than large ones, so a change costs one more for every so many lines.
const LINES_PER_EXTRA_PRICE: i64 = 8;
/// Judged: a shift is sure if every other one scores at least a strong match less.
const MIN_LEAD: i64 = 2;
/// Judged: most edits move lines by no more than this, so all such shifts are tried.
const MAX_NEAR_SHIFT: i64 = 12;
/// Judged: a file seldom has more large edits than this, and the work grows with the square of the shifts tried.
const MAX_FAR_SHIFTS: usize = 12;
/// Judged: this many anchors, spread over the file, are enough to show which far shifts are worth trying.
const MAX_VOTING_ANCHORS: usize = 200;

/// For each anchor, its shift if that is sure. `anchors` must not be empty.
pub fn sure_shifts(anchors: &[Anchor], lines: &[SourceLine]) -> Vec<Option<i64>> {
    let shifts = shifts_to_try(anchors, lines);
    let start_scores = shifts.iter().map(|&shift| if shift == IN_STEP { 0 } else { -SHIFT_CHANGE_PRICE }).collect();
    let from_above = best_scores_of_earlier_anchors(anchors, &shifts, start_scores, lines);
    let reversed: Vec<Anchor> = anchors.iter().rev().copied().collect();
    let mut from_below = best_scores_of_earlier_anchors(&reversed, &shifts, vec![0; shifts.len()], lines);
    from_below.reverse();

    let mut sure = Vec::new();
    for ((&anchor, above), below) in anchors.iter().zip(from_above).zip(from_below) {
        let total_score = |choice: usize| above[choice] + score(anchor, shifts[choice], lines) + below[choice];
        let total_scores: Vec<i64> = (0..shifts.len()).map(total_score).collect();
        sure.push(clear_winner(&total_scores).map(|choice| shifts[choice]));
    }
    sure
}

fn score(anchor: Anchor, shift: i64, lines: &[SourceLine]) -> i64 {
    match anchor.match_at(shift, lines) {
        AnchorMatch::Strong => STRONG_MATCH_SCORE,
        AnchorMatch::Weak => WEAK_MATCH_SCORE,
        AnchorMatch::Neutral => 0,
        AnchorMatch::Contradiction => CONTRADICTION_SCORE,
    }
}

/// The index of the highest score, if it leads all others by [`MIN_LEAD`].
fn clear_winner(scores: &[i64]) -> Option<usize> {
    let (winner, &best) = scores.iter().enumerate().max_by_key(|&(_, score)| score)?;
    let contenders = scores.iter().filter(|&&score| score + MIN_LEAD > best).count();
    if contenders == 1 { Some(winner) } else { None }
}

/// All near shifts, and the far ones that give the most strong matches.
fn shifts_to_try(anchors: &[Anchor], lines: &[SourceLine]) -> Vec<i64> {
    let near_shifts = IN_STEP - MAX_NEAR_SHIFT..=IN_STEP + MAX_NEAR_SHIFT;
    let mut votes = FxHashMap::<i64, u32>::default();
    for (index, line) in lines.iter().enumerate() {
        if !matches!(line.kind, Statement::Loop | Statement::Directive) {
            continue;
        }
        for anchor in anchors.iter().step_by(anchors.len().div_ceil(MAX_VOTING_ANCHORS)) {
            let shift = index as i64 - i64::from(anchor.line);
            let votes_for_shift = votes.entry(shift).or_default();
            if anchor.match_at(shift, lines) == AnchorMatch::Strong {
                *votes_for_shift += 1;
            }
        }
    }
    let mut far_shifts: Vec<(i64, u32)> = votes.into_iter().filter(|(shift, _)| !near_shifts.contains(shift)).collect();
    far_shifts.shared_sort_by_key(|&(shift, votes)| (Reverse(votes), shift.abs(), Reverse(shift)));
    near_shifts.chain(far_shifts.into_iter().take(MAX_FAR_SHIFTS).map(|(shift, _)| shift)).collect()
}

/// For each anchor and each of `shifts`, the best score that the anchors earlier in the slice can reach together if
/// this anchor has that shift. `start_scores` are those of the first anchor.
fn best_scores_of_earlier_anchors(
    anchors: &[Anchor],
    shifts: &[i64],
    start_scores: Vec<i64>,
    lines: &[SourceLine],
) -> Vec<Vec<i64>> {
    let mut rows = vec![start_scores];
    for (index, neighbours) in anchors.windows(2).enumerate() {
        let (previous, next) = (neighbours[0], neighbours[1]);
        let with_own_score = |(&shift, earlier): (&i64, &i64)| (shift, earlier + score(previous, shift, lines));
        let up_to_previous: Vec<(i64, i64)> = shifts.iter().zip(&rows[index]).map(with_own_score).collect();
        let distance = i64::from(next.line) - i64::from(previous.line);
        rows.push(shifts.iter().map(|&shift| best_score_on_arrival(&up_to_previous, distance, shift)).collect());
    }
    rows
}

/// The best way to reach `shift` from the previous anchor, which lies `distance` lines back in the log.
fn best_score_on_arrival(previous_shifts_and_scores: &[(i64, i64)], distance: i64, shift: i64) -> i64 {
    let mut best = None;
    for &(previous_shift, previous_score) in previous_shifts_and_scores {
        let change = shift - previous_shift;
        let keeps_order = (distance + change).signum() == distance.signum();
        if keeps_order {
            let price = if change == 0 { 0 } else { SHIFT_CHANGE_PRICE + change.abs() / LINES_PER_EXTRA_PRICE };
            best = best.max(Some(previous_score - price));
        }
    }
    best.unwrap_or(0)
}
