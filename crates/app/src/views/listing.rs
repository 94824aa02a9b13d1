//! Source text with the log's remarks, bytes, times and findings in its margin.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::{
    Report, units,
    views::{ListedLine, Listing, Mark, Style},
};
use web_sys::{Element, MouseEvent};
use yew::{Callback, Html, NodeRef, Properties, classes, component, html, use_effect, use_node_ref, use_state};

use crate::ui::{EvidenceLink, Highlight, ViewRequest, activity_class, prose};

/// Judged: a file of up to this many lines is quicker to scroll through than to unfold.
const LONGEST_LISTING_SHOWN_WHOLE: usize = 150;
/// Lines kept on either side of one with notes, in a longer file. Judged: they show the head of a loop nest.
const CONTEXT_LINES: usize = 4;
/// Lines drawn at first, and added by each request for more. Judged: a browser lays them out without a felt pause.
const LINES_PER_BATCH: usize = 1500;

#[derive(Properties, PartialEq)]
pub struct SourceListingsProps {
    pub report: ByAddress<Rc<Report>>,
    pub highlight: Highlight,
    pub on_request: Callback<ViewRequest>,
}

#[component]
pub fn SourceListings(props: &SourceListingsProps) -> Html {
    // The index of the listing, once for each request for more lines.
    let unfolded = use_state(Vec::<usize>::new);
    let pane = use_node_ref();
    use_effect({
        let pane = pane.clone();
        move || scroll_to_selected_line(&pane)
    });

    let mut lines_left = LINES_PER_BATCH * (1 + unfolded.len());
    let mut listings = Vec::new();
    for (index, listing) in props.report.views.listings.iter().enumerate() {
        let parts = fold_lines(&listing.lines, unfolded.contains(&index), lines_left, &props.highlight);
        let unfolded = unfolded.clone();
        let on_unfold = Callback::from(move |_| unfolded.set([unfolded.as_slice(), &[index]].concat()));
        listings.push(folded_listing(listing, &parts, &on_unfold, props));
        // The first listing that gets no lines is still drawn, since its button is the way to ask for more.
        if lines_left == 0 {
            break;
        }
        lines_left -= parts.iter().filter(|part| matches!(part, ListingPart::Line(_))).count();
    }
    html! { <div ref={pane} class="listings" tabindex="0" role="group" aria-label="Source lines">{listings}</div> }
}

/// Nothing moves while the focus is in the listings, because the user then made the selection there.
fn scroll_to_selected_line(pane: &NodeRef) {
    let Some(pane) = pane.cast::<Element>() else { return };
    let Ok(Some(line)) = pane.query_selector(":scope:not(:focus-within) [aria-current]") else { return };
    let pane_bounds = pane.get_bounding_client_rect();
    let line_bounds = line.get_bounding_client_rect();
    if line_bounds.top() < pane_bounds.top() || line_bounds.bottom() > pane_bounds.bottom() {
        let wanted_top = pane_bounds.top() + pane_bounds.height() / 3.0;
        pane.set_scroll_top(pane.scroll_top() + (line_bounds.top() - wanted_top) as i32);
    }
}

#[derive(Debug, PartialEq)]
enum ListingPart {
    /// Indexes the listing's lines.
    Line(usize),
    Gap {
        line_count: u64,
    },
}

/// Chooses at most `most_lines` lines to show. A folded, long listing shows only those near a note or a match.
fn fold_lines(lines: &[ListedLine], is_unfolded: bool, most_lines: usize, highlight: &Highlight) -> Vec<ListingPart> {
    let shows_all = is_unfolded || lines.len() <= LONGEST_LISTING_SHOWN_WHOLE;
    let is_of_interest: Vec<bool> =
        lines.iter().map(|line| !line.notes.is_empty() || is_found(line, highlight)).collect();
    let mut parts = Vec::new();
    let mut shown_count = 0;
    for index in 0..lines.len() {
        let nearby = index.saturating_sub(CONTEXT_LINES)..(index + CONTEXT_LINES + 1).min(lines.len());
        if shown_count < most_lines && (shows_all || is_of_interest[nearby].contains(&true)) {
            parts.push(ListingPart::Line(index));
            shown_count += 1;
        } else if let Some(ListingPart::Gap { line_count }) = parts.last_mut() {
            *line_count += 1;
        } else {
            parts.push(ListingPart::Gap { line_count: 1 });
        }
    }
    parts
}

fn is_found(line: &ListedLine, highlight: &Highlight) -> bool {
    highlight.finds(line.text.as_deref().unwrap_or_default())
        || line.notes.iter().any(|note| highlight.finds(&note.label))
}

fn folded_listing(
    listing: &Listing,
    parts: &[ListingPart],
    on_unfold: &Callback<MouseEvent>,
    props: &SourceListingsProps,
) -> Html {
    let draw_part = |part: &ListingPart| match *part {
        ListingPart::Line(index) => source_line(&listing.lines[index], props),
        ListingPart::Gap { line_count } => html! {
            <div class="gap">
                <button type="button" onclick={on_unfold}>
                    {units::counted(line_count, "more line", "more lines")}
                </button>
            </div>
        },
    };
    html! {
        <div class="listing">
            <div class="view-bar"><h2>{&listing.title}</h2></div>
            if !listing.caption.is_empty() {
                {prose("caption", &listing.caption)}
            }
            <div class="lines">{for parts.iter().map(draw_part)}</div>
        </div>
    }
}

fn source_line(line: &ListedLine, SourceListingsProps { highlight, on_request, .. }: &SourceListingsProps) -> Html {
    let is_selected = line.notes.iter().any(|note| highlight.is_selected(&note.subjects));
    html! {
        <div
            class={classes!("line", is_found(line, highlight).then_some("found"))}
            aria-current={is_selected.then_some("true")}
        >
            <span class="line-number">{line.number}</span>
            if let Some(text) = line.text.as_deref() {
                <code>{text}</code>
            }
            <div class="margin">
                for note in &line.notes {
                    <MarginNote note={note.clone()} highlight={highlight.clone()} {on_request} />
                }
            </div>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct MarginNoteProps {
    note: Mark,
    highlight: Highlight,
    on_request: Callback<ViewRequest>,
}

#[component]
fn MarginNote(MarginNoteProps { note, highlight, on_request }: &MarginNoteProps) -> Html {
    let style_class = match note.style {
        Style::Plain => None,
        Style::Flagged => Some("flagged"),
        Style::Faint => Some("minor"),
    };
    let onclick = {
        let subjects = note.subjects.clone();
        let highlight = highlight.clone();
        let on_request = on_request.clone();
        move |_| highlight.toggle_selection(&subjects, &on_request)
    };
    let shown_evidence = if highlight.is_selected(&note.subjects) { note.evidence } else { None };
    html! {
        <div class={classes!("note", activity_class(note.activity), style_class)}>
            <button type="button" class="note-text" {onclick}>
                {&note.label}
                <span class="aside">{&note.detail}</span>
            </button>
            if let Some(position) = shown_evidence {
                <EvidenceLink {position} {on_request} />
            }
        </div>
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_with_match_at(line_count: usize, index: usize) -> Vec<ListedLine> {
        let mut lines = vec![ListedLine::default(); line_count];
        lines[index].text = Some("call sweep".into());
        lines
    }

    #[test]
    fn a_long_listing_shows_the_lines_around_a_match() {
        let highlight = Highlight::new(&Report::default(), None, "sweep");
        let mut expected = vec![ListingPart::Gap { line_count: 96 }];
        expected.extend((96..=104).map(ListingPart::Line));
        expected.push(ListingPart::Gap { line_count: 95 });
        assert_eq!(fold_lines(&lines_with_match_at(200, 100), false, 1000, &highlight), expected);
    }

    #[test]
    fn an_unfolded_listing_ends_in_a_gap_when_no_more_lines_may_be_drawn() {
        let parts = fold_lines(&lines_with_match_at(200, 100), true, 2, &Highlight::default());
        assert_eq!(parts, [ListingPart::Line(0), ListingPart::Line(1), ListingPart::Gap { line_count: 198 }]);
    }
}
