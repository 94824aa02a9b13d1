//! Tests of the table's reducer.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::{Cell, Column, Report, Row, Subject, Table, Unit};
use yew::Reducible;

use super::state::{CursorMove, RowFold, TableAction, TableState};
use crate::ui::Highlight;

/// Row `n` is called "row n", holds the number `n`, and stands for node `n`.
fn table_with_depths(depths: impl IntoIterator<Item = u32>) -> Table {
    let row = |(index, depth): (u32, u32)| Row {
        cells: vec![Cell::Text(format!("row {index}")), Cell::Number(f64::from(index))],
        subjects: vec![Subject::Node(index)],
        depth,
        ..Row::default()
    };
    let columns = vec![Column::default(), Column { unit: Some(Unit::Count), ..Column::default() }];
    Table { columns, rows: (0..).zip(depths).map(row).collect(), ..Table::default() }
}

fn flat_table(row_count: usize) -> Table {
    table_with_depths(vec![0; row_count])
}

fn opened(table: Table) -> Rc<TableState> {
    Rc::new(TableState::new(ByAddress(Rc::new(table)), Highlight::default()))
}

fn select(node: u32) -> TableAction {
    TableAction::HighlightChanged(Highlight::new(&Report::default(), Some(&Subject::Node(node)), ""))
}

fn moved(state: Rc<TableState>, movements: &[CursorMove]) -> Rc<TableState> {
    movements.iter().fold(state, |state, movement| state.reduce(TableAction::MoveCursor(*movement)))
}

#[test]
fn figures_sort_largest_first_and_a_second_click_turns_the_order() {
    let state = opened(flat_table(3)).reduce(TableAction::SortBy { column: 1 });
    assert_eq!(*state.shown_rows, [2, 1, 0]);
    assert_eq!(*state.clone().reduce(TableAction::SortBy { column: 1 }).shown_rows, [0, 1, 2]);
    assert_eq!(*state.reduce(TableAction::SortBy { column: 0 }).shown_rows, [0, 1, 2]);
}

#[test]
fn a_row_must_match_both_the_filter_and_the_search() {
    let search = Highlight::new(&Report::default(), None, "2");
    let state = opened(flat_table(22)).reduce(TableAction::HighlightChanged(search));
    assert_eq!(*state.shown_rows, [2, 12, 20, 21]);
    assert_eq!(*state.reduce(TableAction::Filter(" 1 ".into())).shown_rows, [12, 21]);
}

#[test]
fn each_filter_scrolls_back_to_the_top() {
    let first = opened(flat_table(1000)).reduce(TableAction::Filter("r".into()));
    let scrolled = first.clone().reduce(TableAction::Scrolled { top_position: 500 });
    assert_eq!(scrolled.scroll_request, first.scroll_request);
    let second = scrolled.reduce(TableAction::Filter("ro".into()));
    assert_ne!(second.scroll_request, first.scroll_request);
    assert_eq!(second.drawn_positions().start, 0);
}

#[test]
fn scrolling_draws_the_rows_in_sight_and_lists_nothing_anew() {
    let state = opened(flat_table(1000));
    for top_position in [0, 7, 503, 985] {
        let scrolled = state.clone().reduce(TableAction::Scrolled { top_position });
        let drawn = scrolled.drawn_positions();
        assert!(drawn.contains(&top_position) && drawn.contains(&(top_position + 14)) && drawn.len() < 60);
        assert!(Rc::ptr_eq(&scrolled.shown_rows, &state.shown_rows));
    }
}

#[test]
fn the_cursor_stops_at_both_ends_and_stays_in_sight() {
    let state = moved(opened(flat_table(100)), &[CursorMove::PageDown, CursorMove::Up]);
    assert_eq!(state.cursor, Some(0));
    let state = moved(state, &[CursorMove::PageDown]);
    assert_eq!((state.cursor, state.scroll_request.row), (Some(15), 1));
    let state = moved(state, &[CursorMove::Last, CursorMove::Down]);
    assert_eq!((state.cursor, state.scroll_request.row), (Some(99), 85));
}

#[test]
fn a_table_without_rows_has_no_cursor() {
    assert_eq!(moved(opened(flat_table(0)), &[CursorMove::Last, CursorMove::Inward]).cursor, None);
}

#[test]
fn moving_outward_goes_to_the_parent_and_then_folds_it() {
    let state = opened(table_with_depths([0, 1, 2, 1])).reduce(TableAction::Pick { row: 2 });
    let state = moved(state, &[CursorMove::Outward]);
    assert_eq!((state.cursor, state.fold_of(1)), (Some(1), Some(RowFold::Unfolded)));
    let state = moved(state, &[CursorMove::Outward]);
    assert_eq!(*state.shown_rows, [0, 1, 3]);
    assert_eq!(*moved(state, &[CursorMove::Inward]).shown_rows, [0, 1, 2, 3]);
}

#[test]
fn a_selection_from_elsewhere_unfolds_its_ancestors_and_is_scrolled_to() {
    let state = opened(table_with_depths(0..40));
    assert!(!state.shown_rows.contains(&30));
    let state = state.reduce(select(30));
    assert_eq!((state.cursor, state.scroll_request.row), (Some(30), 16));
    assert_eq!(state.shown_rows.last(), Some(&30));
}

#[test]
fn the_cursor_stays_on_the_clicked_one_of_two_selected_rows() {
    let mut table = flat_table(3);
    table.rows[0].subjects.push(Subject::Node(2));
    let state = opened(table).reduce(TableAction::Pick { row: 2 }).reduce(select(2));
    assert_eq!(state.cursor, Some(2));
}

#[test]
fn a_new_table_keeps_the_order_only_if_it_has_the_same_columns() {
    let replace = |table| TableAction::TableReplaced(ByAddress(Rc::new(table)));
    let state = opened(flat_table(9)).reduce(TableAction::SortBy { column: 1 }).reduce(select(8));
    let state = state.reduce(replace(flat_table(3)));
    assert_eq!((state.shown_rows.as_slice(), state.cursor), ([2, 1, 0].as_slice(), None));

    let mut other = flat_table(3);
    other.columns[1].title = "Other".into();
    assert_eq!(*state.reduce(replace(other)).shown_rows, [0, 1, 2]);
}
