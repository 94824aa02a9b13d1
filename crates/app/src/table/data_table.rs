//! The table's component, which joins its state to the scroll bar, the keys and the rows.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::Table;
use web_sys::{Element, Event, KeyboardEvent};
use yew::{
    Callback, Html, NodeRef, Properties, TargetCast, UseReducerHandle, classes, component, html, use_callback,
    use_effect_with, use_node_ref, use_reducer,
};

use super::{
    frame::{TableFooter, TableHeadings, TableToolbar},
    row::TableRow,
    state::{CursorMove, TableAction, TableState},
};
use crate::ui::{Highlight, ViewRequest, navigation_key, pixels, use_on_change};

/// In pixels, as in `views.css`.
const ROW_HEIGHT: f64 = 28.0;
/// How many pixels an arrow key scrolls a flat table sideways. Judged: about one column of figures.
const SIDEWAYS_STEP: i32 = 80;

#[derive(Properties, PartialEq)]
pub struct DataTableProps {
    pub table: ByAddress<Rc<Table>>,
    pub highlight: Highlight,
    pub on_request: Callback<ViewRequest>,
}

#[component]
pub fn DataTable(DataTableProps { table, highlight, on_request }: &DataTableProps) -> Html {
    let state = use_reducer(|| TableState::new(table.clone(), highlight.clone()));
    let dispatch = state.dispatcher().to_callback();
    use_on_change(table.clone(), |table| dispatch.emit(TableAction::TableReplaced(table.clone())));
    use_on_change(highlight.clone(), |highlight| dispatch.emit(TableAction::HighlightChanged(highlight.clone())));

    let scroller = use_node_ref();
    use_effect_with((scroller.clone(), state.scroll_request), |(scroller, request)| {
        if let Some(scroller) = scroller.cast::<Element>() {
            scroller.set_scroll_top((request.row as f64 * ROW_HEIGHT) as i32);
        }
    });
    let onscroll = dispatch.reform(|event: Event| {
        let scrolled_pixels = f64::from(event.target_unchecked_into::<Element>().scroll_top());
        TableAction::Scrolled { top_position: (scrolled_pixels / ROW_HEIGHT) as usize }
    });

    // The callback stays the same between renders, so that moving the cursor draws only two rows again.
    let on_pick = use_callback((table.clone(), highlight.clone(), on_request.clone()), {
        let state = state.clone();
        move |row: usize, (table, highlight, on_request)| {
            let may_deselect = state.may_deselect(row);
            state.dispatch(TableAction::Pick { row });
            highlight.pick(&table.rows[row].subjects, may_deselect, on_request);
        }
    });
    let onkeydown = {
        let state = state.clone();
        let scroller = scroller.clone();
        let on_pick = on_pick.clone();
        move |event: KeyboardEvent| handle_key(&event, &state, &scroller, &on_pick)
    };

    let on_export = {
        let state = state.clone();
        on_request.reform(move |_| ViewRequest::ExportTable(Rc::new(state.exported_table())))
    };

    let shown_count = state.shown_rows.len();
    let width = state.columns.iter().map(|column| column.width).sum();
    let is_searched = !highlight.search().is_empty();
    let label = format!("{}. Arrow keys move, Enter selects.", table.title);
    html! {
        <div class={classes!("data-table", is_searched.then_some("searched"))} data-table={table.id.clone()}>
            <TableToolbar
                table={table.clone()}
                {shown_count}
                is_filtered={!state.filter.is_empty()}
                dispatch={&dispatch}
                {on_export}
            />
            <div ref={scroller} class="scroller" tabindex="0" role="group" aria-label={label} {onscroll} {onkeydown}>
                <table
                    aria-label={table.title.clone()}
                    aria-rowcount={(shown_count + 1).to_string()}
                    width={pixels(width)}
                >
                    <TableHeadings
                        table={table.clone()}
                        columns={state.columns.clone()}
                        sort_order={state.sort_order}
                        dispatch={&dispatch}
                    />
                    {table_body(&state, highlight, &dispatch, &on_pick)}
                </table>
            </div>
            <TableFooter table={state.table.clone()} cursor={state.cursor} {shown_count} {on_request} />
        </div>
    }
}

/// The rows have no keys. Dragging the scroll bar replaces them all, and refilling elements is faster than making them.
fn table_body(
    state: &TableState,
    highlight: &Highlight,
    dispatch: &Callback<TableAction>,
    on_pick: &Callback<usize>,
) -> Html {
    let drawn = state.drawn_positions();
    html! {
        <tbody>
            {spacer(drawn.start)}
            for (position, &row) in drawn.clone().zip(&state.shown_rows[drawn.clone()]) {
                <TableRow
                    table={state.table.clone()}
                    columns={state.columns.clone()}
                    {row}
                    {position}
                    fold={state.fold_of(row)}
                    is_selected={highlight.is_selected(&state.table.rows[row].subjects)}
                    has_cursor={state.cursor == Some(row)}
                    {dispatch}
                    {on_pick}
                />
            }
            {spacer(state.shown_rows.len() - drawn.end)}
        </tbody>
    }
}

/// Takes the room of rows that are not in the DOM.
fn spacer(row_count: usize) -> Html {
    html! { <tr class="spacer" aria-hidden="true"><td height={pixels(row_count as f64 * ROW_HEIGHT)} /></tr> }
}

fn handle_key(
    event: &KeyboardEvent,
    state: &UseReducerHandle<TableState>,
    scroller: &NodeRef,
    on_pick: &Callback<usize>,
) {
    let Some(key) = navigation_key(event) else { return };
    let move_cursor = |movement| state.dispatch(TableAction::MoveCursor(movement));
    match key.as_str() {
        "ArrowUp" => move_cursor(CursorMove::Up),
        "ArrowDown" => move_cursor(CursorMove::Down),
        "PageUp" => move_cursor(CursorMove::PageUp),
        "PageDown" => move_cursor(CursorMove::PageDown),
        "Home" => move_cursor(CursorMove::First),
        "End" => move_cursor(CursorMove::Last),
        "ArrowLeft" if state.is_flat() => scroll_sideways(scroller, -SIDEWAYS_STEP),
        "ArrowRight" if state.is_flat() => scroll_sideways(scroller, SIDEWAYS_STEP),
        "ArrowLeft" => move_cursor(CursorMove::Outward),
        "ArrowRight" => move_cursor(CursorMove::Inward),
        "Enter" | " " => match state.cursor {
            Some(row) => on_pick.emit(row),
            None => move_cursor(CursorMove::First),
        },
        _ => return,
    }
    event.prevent_default();
}

fn scroll_sideways(scroller: &NodeRef, distance: i32) {
    if let Some(scroller) = scroller.cast::<Element>() {
        scroller.set_scroll_left(scroller.scroll_left() + distance);
    }
}
