//! The log's component, which joins its state to the scroll bar and to the shell.

use std::rc::Rc;

use by_address::ByAddress;
use gloo::utils::document;
use offlens_model::{Position, Report};
use web_sys::{Element, Event, HtmlElement};
use yew::{
    Callback, Html, NodeRef, Properties, TargetCast, UseReducerHandle, component, hook, html, use_effect_with,
    use_node_ref, use_reducer_eq,
};

use super::{
    controls::{LogContents, LogToolbar},
    lines::{LINE_HEIGHT, LogSheet},
    state::{LINES_ABOVE_MARKED, LineQuery, LogAction, LogState, SearchProgress},
};
use crate::ui::{Highlight, LineRequest, ScrollRequest, ViewRequest, prose, use_on_change};

const TEXT_IS_MISSING: &str =
    "This analysis does not contain the whole log. It contains only these lines, which were kept as evidence.";
const NO_INPUT_IS_TEXT: &str = "This analysis was not read from text, so it has no lines to show.";

#[derive(Properties, PartialEq)]
pub struct LogViewProps {
    pub report: ByAddress<Rc<Report>>,
    /// The line to show first.
    pub opened_at: Option<Position>,
    pub highlight: Highlight,
    pub on_request: Callback<ViewRequest>,
}

#[component]
pub fn LogView(LogViewProps { report, opened_at, highlight, on_request }: &LogViewProps) -> Html {
    let state = use_reducer_eq(|| LogState::new(report.clone(), *opened_at, highlight.search()));
    use_on_change(report.clone(), |report| state.dispatch(LogAction::ReportReplaced(report.clone())));
    use_on_change(*opened_at, |position| state.dispatch(LogAction::OpenAt(*position)));
    use_on_change(highlight.search().to_owned(), |text| state.dispatch(LogAction::SearchTextChanged(text.clone())));
    use_on_change(highlight.find_requests(), |_| {
        if state.can_search() {
            state.dispatch(LogAction::StartSearch);
        }
    });

    let search_query = match state.search {
        SearchProgress::Waiting(query) => Some(query),
        SearchProgress::Idle | SearchProgress::ReachedEnd => None,
    };
    use_line_query(state.fetch, &state, on_request);
    use_line_query(search_query, &state, on_request);

    let scroller = use_node_ref();
    use_effect_with(state.scroll_request, {
        let scroller = scroller.clone();
        let shows_kept_lines = state.is_text_missing();
        move |request| scroll(&scroller, *request, shows_kept_lines)
    });
    use_effect_with(*opened_at, {
        let scroller = scroller.clone();
        move |opened_at| {
            if opened_at.is_some() {
                take_lost_focus(&scroller);
            }
        }
    });
    let onscroll = state.dispatcher().to_callback().reform(|event: Event| {
        let scrolled_pixels = f64::from(event.target_unchecked_into::<Element>().scroll_top());
        LogAction::Scrolled { lines_above: (scrolled_pixels / LINE_HEIGHT) as u64 }
    });

    if state.input().is_none() {
        return prose("caption", NO_INPUT_IS_TEXT);
    }
    html! {
        <div class="log">
            <LogToolbar state={state.clone()} />
            if state.is_text_missing() {
                {prose("caption", TEXT_IS_MISSING)}
            }
            <div ref={scroller} class="log-lines" tabindex="0" role="group" aria-label="Log text" {onscroll}>
                <LogSheet state={state.clone()} highlight={highlight.clone()} />
            </div>
            <LogContents state={state.clone()} />
        </div>
    }
}

/// The button that opened the log has gone with its view. Without this, the next Tab would start at the top of the page.
fn take_lost_focus(scroller: &NodeRef) {
    let is_lost = document().active_element().is_none_or(|focused| focused.tag_name() == "BODY");
    if is_lost && let Some(scroller) = scroller.cast::<HtmlElement>() {
        let _ = scroller.focus();
    }
}

/// Passes each new query to the shell, and the answer to the reducer.
#[hook]
fn use_line_query(query: Option<LineQuery>, state: &UseReducerHandle<LogState>, on_request: &Callback<ViewRequest>) {
    let report = state.report.clone();
    let dispatch = state.dispatcher().to_callback();
    let on_request = on_request.clone();
    use_effect_with(query, move |&query| {
        let Some(query) = query else { return };
        let from = nearest_indexed_line(&report, query);
        on_request.emit(ViewRequest::FetchLines(LineRequest {
            from,
            skip: query.first_line - from.number,
            count: query.line_count,
            reply: dispatch.reform(move |lines| LogAction::LinesArrived { query, lines }),
        }));
    });
}

/// The last line whose byte offset is known and that is not after the query's first.
fn nearest_indexed_line(report: &Report, query: LineQuery) -> Position {
    let index = &report.inputs[query.input as usize].index;
    let earlier = &index[..index.partition_point(|known| known.number <= query.first_line)];
    earlier.last().copied().unwrap_or(Position { input: query.input, number: 1, ..Position::default() })
}

/// The numbers of kept lines have gaps, so there the place of the marked line is read from the DOM.
fn scroll(scroller: &NodeRef, request: ScrollRequest, shows_kept_lines: bool) {
    let Some(scroller) = scroller.cast::<Element>() else { return };
    if shows_kept_lines && let Ok(Some(line)) = scroller.query_selector("[aria-current]") {
        let wanted_top = scroller.get_bounding_client_rect().top() + LINES_ABOVE_MARKED as f64 * LINE_HEIGHT;
        scroller.set_scroll_top(scroller.scroll_top() + (line.get_bounding_client_rect().top() - wanted_top) as i32);
    } else {
        scroller.set_scroll_top((request.row as f64 * LINE_HEIGHT) as i32);
    }
}
