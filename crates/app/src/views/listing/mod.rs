//! Source text with the log's remarks, bytes, times and findings in its margin.

mod folding;

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::{
    Position, Report, units,
    views::{ListedLine, Listing, Mark, Style},
};
use web_sys::{Element, MouseEvent};
use yew::{
    Callback, Html, NodeRef, Properties, classes, component, html, use_effect_with, use_memo, use_node_ref, use_state,
};

use self::folding::{ListingFolder, ListingPart, is_found, is_selected, line_in_view};
use crate::ui::{EvidenceLink, Highlight, ViewRequest, activity_class, bring_into_view, prose};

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
    let SourceListingsProps { report, highlight, .. } = props;
    let requests_before_search = use_memo(highlight.search().to_owned(), |_| highlight.find_requests());
    let steps = highlight.find_requests().wrapping_sub(*requests_before_search) as usize;
    let in_view = line_in_view(&report.views.listings, highlight, steps);
    let pane = use_node_ref();
    use_effect_with((in_view, steps), {
        let pane = pane.clone();
        move |_| scroll_to_line_in_view(&pane)
    });

    let mut folder = ListingFolder::new(highlight, unfolded.len());
    let mut shows_way_to_more = false;
    let mut listings = Vec::new();
    for (index, listing) in report.views.listings.iter().enumerate() {
        let is_past_limit = folder.ordinary_lines_left == 0;
        let line_in_view = in_view.filter(|in_view| in_view.listing == index).map(|in_view| in_view.line);
        let parts = folder.fold(&listing.lines, unfolded.contains(&index), line_in_view);
        // The first listing that gets no lines is still drawn, since its button is the way to ask for more.
        if is_past_limit && !parts.iter().any(|part| matches!(part, ListingPart::Line(_))) {
            if shows_way_to_more {
                continue;
            }
            shows_way_to_more = true;
        }
        let unfolded = unfolded.clone();
        let on_unfold = Callback::from(move |_| unfolded.set([unfolded.as_slice(), &[index]].concat()));
        listings.push(folded_listing(listing, &parts, line_in_view, &on_unfold, props));
    }
    html! { <div ref={pane} class="listings" tabindex="0" role="group" aria-label="Source code">{listings}</div> }
}

/// Nothing moves while the focus is in the listings, because the user then made the selection there.
fn scroll_to_line_in_view(pane: &NodeRef) {
    let Some(pane) = pane.cast::<Element>() else { return };
    let Ok(Some(line)) = pane.query_selector(":scope:not(:focus-within) .in-view") else { return };
    let pane_bounds = pane.get_bounding_client_rect();
    let line_bounds = line.get_bounding_client_rect();
    if line_bounds.top() < pane_bounds.top() || line_bounds.bottom() > pane_bounds.bottom() {
        let wanted_top = pane_bounds.top() + pane_bounds.height() / 3.0;
        pane.set_scroll_top(pane.scroll_top() + (line_bounds.top() - wanted_top) as i32);
    }
    bring_into_view(&line);
}

fn folded_listing(
    listing: &Listing,
    parts: &[ListingPart],
    line_in_view: Option<usize>,
    on_unfold: &Callback<MouseEvent>,
    props: &SourceListingsProps,
) -> Html {
    let draw_part = |part: &ListingPart| match *part {
        ListingPart::Line(index) => source_line(&listing.lines[index], line_in_view == Some(index), props),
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

fn source_line(
    line: &ListedLine,
    is_in_view: bool,
    SourceListingsProps { highlight, on_request, .. }: &SourceListingsProps,
) -> Html {
    html! {
        <div
            class={classes!("line", is_found(line, highlight).then_some("found"), is_in_view.then_some("in-view"))}
            aria-current={is_selected(line, highlight).then_some("true")}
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
        move |_| highlight.pick(&subjects, true, &on_request)
    };
    let shown_evidence =
        if highlight.is_selected(&note.subjects) { evidence_for_selection(note, highlight) } else { None };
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

/// Where a selected array is one of several in the note, the link leads to the copy of that array.
fn evidence_for_selection(note: &Mark, highlight: &Highlight) -> Option<Position> {
    let of_selected = note.evidence_by_subject.iter().find(|(subject, _)| highlight.selected().contains(subject));
    of_selected.map(|&(_, position)| position).or(note.evidence)
}
