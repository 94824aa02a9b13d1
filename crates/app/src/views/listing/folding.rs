//! Which lines of the listings are drawn. A browser cannot lay out a large program at once, so the others become gaps.

use offlens_model::views::{ListedLine, Listing};

use crate::ui::Highlight;

/// Judged: a file of up to this many lines is quicker to scroll through than to unfold.
const LONGEST_LISTING_SHOWN_WHOLE: usize = 150;
/// Lines kept on either side of one with notes, in a longer file. Judged: they show the head of a loop nest.
const CONTEXT_LINES: usize = 4;
/// Lines drawn at first, and added by each request for more. Judged: a browser lays them out without a felt pause.
const LINES_PER_BATCH: usize = 1500;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineIndex {
    pub listing: usize,
    pub line: usize,
}

#[derive(Debug, PartialEq)]
pub enum ListingPart {
    /// Indexes the listing's lines.
    Line(usize),
    Gap {
        line_count: u64,
    },
}

pub fn is_found(line: &ListedLine, highlight: &Highlight) -> bool {
    highlight.finds(line.text.as_deref().unwrap_or_default())
        || line.notes.iter().any(|note| highlight.finds(&note.label) || highlight.finds(&note.detail))
}

pub fn is_selected(line: &ListedLine, highlight: &Highlight) -> bool {
    line.notes.iter().any(|note| highlight.is_selected(&note.subjects))
}

/// The line to bring into view: the match that is so many steps after the first, or else the first selected line.
pub fn line_in_view(listings: &[Listing], highlight: &Highlight, steps: usize) -> Option<LineIndex> {
    let mut matches = Vec::new();
    let mut first_selected = None;
    for (listing, Listing { lines, .. }) in listings.iter().enumerate() {
        for (line, listed) in lines.iter().enumerate() {
            if is_found(listed, highlight) {
                matches.push(LineIndex { listing, line });
            }
            if first_selected.is_none() && is_selected(listed, highlight) {
                first_selected = Some(LineIndex { listing, line });
            }
        }
    }
    if matches.is_empty() { first_selected } else { Some(matches[steps % matches.len()]) }
}

/// Folds the listings one after another, and counts the lines that may still be drawn.
pub struct ListingFolder<'a> {
    highlight: &'a Highlight,
    pub ordinary_lines_left: usize,
    /// The lines around what is selected or found are counted apart, so that earlier lines cannot use up their share.
    highlighted_lines_left: usize,
}

impl<'a> ListingFolder<'a> {
    pub fn new(highlight: &'a Highlight, requests_for_more: usize) -> Self {
        let ordinary_lines_left = LINES_PER_BATCH * (1 + requests_for_more);
        Self { highlight, ordinary_lines_left, highlighted_lines_left: LINES_PER_BATCH }
    }

    /// A folded, long listing shows only the lines near a note or a match. Those near `in_view` are always shown.
    pub fn fold(&mut self, lines: &[ListedLine], is_unfolded: bool, in_view: Option<usize>) -> Vec<ListingPart> {
        let shows_all = is_unfolded || lines.len() <= LONGEST_LISTING_SHOWN_WHOLE;
        let is_highlighted: Vec<bool> =
            lines.iter().map(|line| is_found(line, self.highlight) || is_selected(line, self.highlight)).collect();
        let mut parts = Vec::new();
        for index in 0..lines.len() {
            let nearby = index.saturating_sub(CONTEXT_LINES)..(index + CONTEXT_LINES + 1).min(lines.len());
            let is_near_highlight = is_highlighted[nearby.clone()].contains(&true);
            let is_near_note = lines[nearby.clone()].iter().any(|line| !line.notes.is_empty());
            let is_shown = ((shows_all || is_near_note) && take_one(&mut self.ordinary_lines_left))
                || (is_near_highlight && take_one(&mut self.highlighted_lines_left))
                || in_view.is_some_and(|line| nearby.contains(&line));
            if is_shown {
                parts.push(ListingPart::Line(index));
            } else if let Some(ListingPart::Gap { line_count }) = parts.last_mut() {
                *line_count += 1;
            } else {
                parts.push(ListingPart::Gap { line_count: 1 });
            }
        }
        parts
    }
}

/// Returns `false` if none is left.
fn take_one(lines_left: &mut usize) -> bool {
    let Some(rest) = lines_left.checked_sub(1) else { return false };
    *lines_left = rest;
    true
}

#[cfg(test)]
mod tests {
    use offlens_model::Report;

    use super::*;

    fn lines_with_match_at(line_count: usize, index: usize) -> Vec<ListedLine> {
        let mut lines = vec![ListedLine::default(); line_count];
        lines[index].text = Some("call sweep".into());
        lines
    }

    fn searching() -> Highlight {
        Highlight::new(&Report::default(), None, "sweep")
    }

    #[test]
    fn a_long_listing_shows_the_lines_around_a_match() {
        let mut expected = vec![ListingPart::Gap { line_count: 96 }];
        expected.extend((96..=104).map(ListingPart::Line));
        expected.push(ListingPart::Gap { line_count: 95 });
        assert_eq!(ListingFolder::new(&searching(), 0).fold(&lines_with_match_at(200, 100), false, None), expected);
    }

    #[test]
    fn an_unfolded_listing_ends_in_a_gap_when_no_more_lines_may_be_drawn() {
        let parts = ListingFolder::new(&Highlight::default(), 0).fold(&lines_with_match_at(1700, 100), true, None);
        assert_eq!(parts[1499..], [ListingPart::Line(1499), ListingPart::Gap { line_count: 200 }]);
    }

    #[test]
    fn the_line_in_view_is_drawn_however_many_matches_come_before_it() {
        let lines = vec![ListedLine { text: Some("call sweep".into()), ..ListedLine::default() }; 5000];
        let parts = ListingFolder::new(&searching(), 0).fold(&lines, false, Some(4990));
        assert!(parts.contains(&ListingPart::Line(4990)) && !parts.contains(&ListingPart::Line(4000)));
    }
}
