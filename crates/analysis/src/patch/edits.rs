//! Applies the edits of one file, and joins two rounds of them into one.

use std::ops::Range;

use offlens_model::{SharedSort, program::SourceEdit};

pub fn span(edit: &SourceEdit) -> Range<usize> {
    edit.bytes.start as usize..edit.bytes.end as usize
}

/// This part of `bytes` with the edits made. They lie inside it, are sorted, and do not overlap.
pub fn apply(bytes: &[u8], part: Range<usize>, edits: &[SourceEdit]) -> Vec<u8> {
    let mut result = Vec::new();
    let mut next = part.start;
    for edit in edits {
        result.extend(&bytes[next..span(edit).start]);
        result.extend(edit.text.bytes());
        next = span(edit).end;
    }
    result.extend(&bytes[next..part.end]);
    result
}

/// A stretch of the text between the two rounds, which an edit of the first wrote or one of the second replaces.
struct Stretch {
    range: Range<usize>,
    /// What the first round added to the text's length here.
    growth: isize,
    is_of_second_round: bool,
}

/// The edits that do to the original what `first` and then `second` do. `between` is the text after `first`.
///
/// Stretches that touch become one edit. Its text is that part of `between` with the second round applied, and its range
/// is found by taking away what the first round added up to there.
pub fn join_rounds(first: &[SourceEdit], between: &[u8], second: &[SourceEdit]) -> Vec<SourceEdit> {
    let Some(file) = first.iter().chain(second).map(|edit| edit.file).next() else { return Vec::new() };
    let mut stretches = Vec::new();
    let mut growth_so_far = 0;
    for edit in first {
        let start = span(edit).start.saturating_add_signed(growth_so_far);
        let growth = edit.text.len() as isize - span(edit).len() as isize;
        stretches.push(Stretch { range: start..start + edit.text.len(), growth, is_of_second_round: false });
        growth_so_far += growth;
    }
    stretches.extend(second.iter().map(|edit| Stretch { range: span(edit), growth: 0, is_of_second_round: true }));
    stretches.shared_sort_by_key(|stretch| stretch.range.start);

    let mut joined = Vec::new();
    let mut stretches = stretches.into_iter().peekable();
    let mut second_left = second;
    growth_so_far = 0;
    while let Some(mut part) = stretches.peek().map(|stretch| stretch.range.clone()) {
        let start = part.start.saturating_add_signed(-growth_so_far);
        let mut edits_inside = 0;
        while let Some(stretch) = stretches.next_if(|stretch| stretch.range.start <= part.end) {
            part.end = part.end.max(stretch.range.end);
            growth_so_far += stretch.growth;
            edits_inside += usize::from(stretch.is_of_second_round);
        }
        let end = part.end.saturating_add_signed(-growth_so_far);
        let inside;
        (inside, second_left) = second_left.split_at(edits_inside);
        // Every byte of the part was written by an edit, so none is lost in this conversion.
        let text = String::from_utf8_lossy(&apply(between, part, inside)).into_owned();
        joined.push(SourceEdit { file, bytes: start as u32..end as u32, text });
    }
    joined
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each edit skips some bytes, and then replaces some.
    fn edits_within(length: usize, steps: &[(usize, usize, String)]) -> Vec<SourceEdit> {
        let mut end = 0;
        let edit = |(skipped, replaced, text): &(usize, usize, String)| {
            let start = length.min(end + skipped);
            end = length.min(start + replaced);
            SourceEdit { file: 0, bytes: start as u32..end as u32, text: text.clone() }
        };
        steps.iter().map(edit).collect()
    }

    fn steps() -> impl Strategy<Value = Vec<(usize, usize, String)>> {
        proptest::collection::vec((0..4_usize, 0..4_usize, "[A-Z]{0,4}"), 0..5)
    }

    proptest! {
        #[test]
        fn joined_rounds_give_what_the_two_give_in_turn(text in "[a-z]{0,20}", first in steps(), second in steps()) {
            let apply_all = |bytes: &[u8], edits: &[SourceEdit]| apply(bytes, 0..bytes.len(), edits);
            let first = edits_within(text.len(), &first);
            let between = apply_all(text.as_bytes(), &first);
            let second = edits_within(between.len(), &second);
            let joined = join_rounds(&first, &between, &second);
            prop_assert_eq!(apply_all(text.as_bytes(), &joined), apply_all(&between, &second));
        }
    }
}
