//! Fits the line numbers of a log to a pasted text that may have lost or gained lines since it was built.
//!
//! The log says what kind of statement stands on some lines, such as a loop on line 40. Each such line is an *anchor*.
//! Its *shift* is what must be added to its line number to get its index in the source. The fit has four phases:
//!
//! 1. If no anchor contradicts the source as it stands, the source is in step with the log, and that is the answer.
//! 2. Otherwise a few shifts are chosen to be tried: all small ones, and the large ones that suit the most anchors.
//! 3. Dynamic programming gives each anchor a shift. An anchor scores where it finds its kind of statement, and each
//!    change of shift between neighbours has a price. One pass runs down the file and one runs up, so that for every
//!    anchor and shift the best total score is known. A shift is *sure* only if it clearly leads all others.
//! 4. Neighbouring anchors with the same sure shift form an [`AlignedRange`]. Lines between two ranges get no place,
//!    because the edit may be anywhere among them. If too many anchors contradict their shift, the fit is refused.
//!
//! Phases 2 and 3 are in [`shifts`](super::shifts).

use offlens_model::SourceLine;

use super::{
    anchors::{Anchor, AnchorMatch, ExpectedStatement},
    shifts::{IN_STEP, sure_shifts},
};

/// Judged: two anchors can match a wrong shift by chance, as any directive followed by a loop does. Three seldom do.
const MIN_ANCHORS_FOR_SHIFT: usize = 3;
/// Judged: with more than one contradiction for this many confirmations, the text is another program.
const MIN_CONFIRMED_PER_CONTRADICTED: usize = 3;

/// Lines of the log, from `first_line` to `last_line`, that all have the same shift.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AlignedRange {
    pub first_line: u32,
    pub last_line: u32,
    pub shift: i64,
}

#[derive(Debug, Default)]
pub struct SourceFit {
    /// In order of line.
    pub ranges: Vec<AlignedRange>,
    /// The anchors that found their kind of statement.
    pub confirmed_anchors: usize,
    /// The anchors that were left without a place.
    pub unplaced_anchors: usize,
}

impl SourceFit {
    /// Every line of the log is the line of that number in the source.
    pub fn in_step(anchors: &[Anchor], lines: &[SourceLine]) -> Self {
        Self {
            ranges: vec![AlignedRange { first_line: 1, last_line: u32::MAX, shift: IN_STEP }],
            confirmed_anchors: count_confirmed(anchors, IN_STEP, lines),
            unplaced_anchors: 0,
        }
    }

    pub fn is_shifted(&self) -> bool {
        self.ranges.iter().any(|range| range.shift != IN_STEP)
    }

    /// The index in the source of a line of the log.
    pub fn index_of(&self, line: u32) -> Option<usize> {
        let range = self.ranges.get(self.ranges.partition_point(|range| range.last_line < line))?;
        if line < range.first_line {
            return None;
        }
        usize::try_from(i64::from(line) + range.shift).ok()
    }

    /// The line number that the log has for an index in the source.
    pub fn line_of(&self, index: usize) -> Option<u32> {
        for range in &self.ranges {
            if let Ok(line) = u32::try_from(index as i64 - range.shift)
                && (range.first_line..=range.last_line).contains(&line)
            {
                return Some(line);
            }
        }
        None
    }

    /// Adds neighbouring anchors that have one shift. A contradiction among them splits their range.
    fn add_ranges(&mut self, anchors: &[Anchor], shift: i64, lines: &[SourceLine]) {
        for part in anchors.split(|anchor| anchor.match_at(shift, lines) == AnchorMatch::Contradiction) {
            if let (Some(first), Some(last)) = (part.first(), part.last()) {
                self.ranges.push(AlignedRange { first_line: first.line, last_line: last.line, shift });
            }
        }
    }

    /// The lines before the first anchor and after the last one keep that anchor's shift, if it has a place.
    fn extend_to_ends_of_file(&mut self, anchors: &[Anchor]) {
        if let (Some(range), Some(anchor)) = (self.ranges.first_mut(), anchors.first())
            && range.first_line == anchor.line
        {
            range.first_line = 1;
        }
        if let (Some(range), Some(anchor)) = (self.ranges.last_mut(), anchors.last())
            && range.last_line == anchor.line
        {
            range.last_line = u32::MAX;
        }
    }
}

/// `anchors` are in order of line. The result is `None` where the text does not look like the one that was built.
pub fn fit(anchors: &[Anchor], lines: &[SourceLine]) -> Option<SourceFit> {
    if anchors.iter().all(|&anchor| allows_being_in_step(anchor, lines)) {
        return Some(SourceFit::in_step(anchors, lines));
    }
    fit_with_shifts(anchors, lines)
}

fn allows_being_in_step(anchor: Anchor, lines: &[SourceLine]) -> bool {
    if anchor.expected == ExpectedStatement::RegionEdge {
        return true;
    }
    anchor.line as usize <= lines.len() && anchor.match_at(IN_STEP, lines) != AnchorMatch::Contradiction
}

fn fit_with_shifts(anchors: &[Anchor], lines: &[SourceLine]) -> Option<SourceFit> {
    let mut fit = SourceFit::default();
    let mut contradicted_anchors = 0;
    let mut start = 0;
    for equal_shifts in sure_shifts(anchors, lines).chunk_by(|shift, next| shift == next) {
        let neighbours = &anchors[start..start + equal_shifts.len()];
        start += neighbours.len();
        let Some(shift) = equal_shifts[0].filter(|&shift| is_believable(neighbours, shift, lines)) else {
            fit.unplaced_anchors += neighbours.len();
            continue;
        };
        let is_contradicted = |anchor: &&Anchor| anchor.match_at(shift, lines) == AnchorMatch::Contradiction;
        contradicted_anchors += neighbours.iter().filter(is_contradicted).count();
        fit.confirmed_anchors += count_confirmed(neighbours, shift, lines);
        fit.add_ranges(neighbours, shift, lines);
    }
    if fit.confirmed_anchors == 0 || fit.confirmed_anchors < MIN_CONFIRMED_PER_CONTRADICTED * contradicted_anchors {
        return None;
    }
    fit.unplaced_anchors += contradicted_anchors;
    fit.extend_to_ends_of_file(anchors);
    Some(fit)
}

/// Being in step is what one expects, so a single anchor is enough to confirm it.
fn is_believable(anchors: &[Anchor], shift: i64, lines: &[SourceLine]) -> bool {
    let needed = if shift == IN_STEP { 1 } else { MIN_ANCHORS_FOR_SHIFT };
    count_confirmed(anchors, shift, lines) >= needed
}

fn count_confirmed(anchors: &[Anchor], shift: i64, lines: &[SourceLine]) -> usize {
    anchors.iter().filter(|anchor| anchor.match_at(shift, lines).confirms()).count()
}

#[cfg(test)]
mod tests {
    use offlens_model::Statement;

    use super::*;

    /// One letter a line: `d`irective, `l`oop, `e`nd directive, a blank, or a dot for any other statement.
    fn text(kinds: &str) -> Vec<SourceLine> {
        let kind = |letter| match letter {
            'd' => Statement::Directive,
            'l' => Statement::Loop,
            'e' => Statement::EndDirective,
            ' ' => Statement::Blank,
            _ => Statement::Other,
        };
        kinds.chars().map(|letter| SourceLine { kind: kind(letter), ..SourceLine::default() }).collect()
    }

    /// What a compiler would say of this text.
    fn anchors(kinds: &str) -> Vec<Anchor> {
        let anchor = |(line, letter)| match letter {
            'd' => Some(Anchor { line, expected: ExpectedStatement::Construct }),
            'l' => Some(Anchor { line, expected: ExpectedStatement::Loop }),
            _ => None,
        };
        (1..).zip(kinds.chars()).filter_map(anchor).collect()
    }

    const BUILT: &str = "...... .ddll....e   .dlll....e... ...dll......e..";

    fn indexes(pasted: &str) -> Vec<Option<usize>> {
        let fit = fit(&anchors(BUILT), &text(pasted)).unwrap_or_default();
        anchors(BUILT).iter().map(|anchor| fit.index_of(anchor.line)).collect()
    }

    fn true_indexes(kinds: &str) -> Vec<Option<usize>> {
        anchors(kinds).iter().map(|anchor| Some(anchor.line as usize - 1)).collect()
    }

    #[test]
    fn lines_lost_or_gained_anywhere_are_made_up_for() {
        for pasted in [
            BUILT.into(),
            BUILT.replace("   ", " "),
            BUILT.replace("   ", "........"),
            BUILT[5..].into(),
            format!("{}{BUILT}", ".".repeat(300)),
        ] {
            assert_eq!(indexes(&pasted), true_indexes(&pasted), "{pasted}");
        }
    }

    #[test]
    fn lines_between_two_shifts_have_no_place() {
        let fit = fit(&anchors(BUILT), &text(&BUILT.replace("   ", " "))).unwrap();
        assert_eq!([12, 17, 22].map(|line| fit.index_of(line)), [Some(11), None, Some(19)]);
        assert_eq!([11, 16, 19].map(|index| fit.line_of(index)), [Some(12), None, Some(22)]);
    }

    #[test]
    fn no_single_lost_line_puts_an_anchor_on_another_statement() {
        for lost in (0..BUILT.len()).filter(|&index| !matches!(&BUILT[index..=index], "d" | "l")) {
            let pasted = [&BUILT[..lost], &BUILT[lost + 1..]].concat();
            for (found, right) in indexes(&pasted).into_iter().zip(true_indexes(&pasted)) {
                assert!(found.is_none() || found == right, "{pasted}");
            }
        }
    }

    #[test]
    fn another_program_or_a_piece_that_fits_twice_is_refused() {
        assert!(indexes("..l...l.....d.l......l....l...d..l....  ....l.....").iter().all(Option::is_none));
        assert!(fit(&anchors("........dll.."), &text("dll.dll......")).is_none());
    }
}
