//! Tests of the log view's reducer.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_model::{Input, Position, PositionKind, Recognised, Report};
use yew::Reducible;

use super::state::{LineQuery, LogAction, LogState, SearchProgress};

fn report_with_lines(line_counts: &[u64]) -> Report {
    let inputs = line_counts.iter().map(|&lines_read| Input { lines_read, ..Input::default() }).collect();
    Report { inputs, ..Report::default() }
}

fn opened(report: Report, position: Option<Position>) -> Rc<LogState> {
    Rc::new(LogState::new(ByAddress(Rc::new(report)), position, ""))
}

/// Answers as the shell would for a log whose line `n` reads "Line n.".
fn answer(state: Rc<LogState>, query: LineQuery) -> Rc<LogState> {
    let numbers = query.first_line..=state.report.inputs[query.input as usize].lines();
    let lines = numbers.take(query.line_count as usize).map(|number| format!("Line {number}.")).collect();
    state.reduce(LogAction::LinesArrived { query, lines: Some(lines) })
}

fn answer_fetch(state: Rc<LogState>) -> Rc<LogState> {
    let query = state.fetch.unwrap();
    answer(state, query)
}

fn search_to_its_end(state: Rc<LogState>) -> Rc<LogState> {
    let mut state = state.reduce(LogAction::StartSearch);
    while let SearchProgress::Waiting(query) = state.search {
        state = answer(state, query);
    }
    state
}

#[test]
fn the_log_opens_at_the_evidence_and_fetches_the_lines_around_it() {
    let position = Position { input: 1, number: 5000, ..Position::default() };
    let state = answer_fetch(opened(report_with_lines(&[10, 9000]), Some(position)));
    assert_eq!((state.input_index, state.marked_line, state.fetch), (1, Some(5000), None));
    assert!(state.drawn_lines().contains(&5000));
    assert!(state.drawn_lines().all(|line| state.text_of(line) == format!("Line {line}.")));
}

#[test]
fn a_log_shorter_than_one_fetch_is_fetched_once() {
    let state = answer_fetch(opened(report_with_lines(&[3]), None));
    assert_eq!((state.drawn_lines(), state.fetch), (1..4, None));
}

#[test]
fn scrolling_during_a_fetch_asks_again_once_it_is_answered() {
    let state = opened(report_with_lines(&[9000]), None);
    let first_query = state.fetch;
    let state = state.reduce(LogAction::Scrolled { lines_above: 3000 });
    assert_eq!(state.fetch, first_query);
    assert_eq!(answer_fetch(answer_fetch(state)).text_of(3001), "Line 3001.");
}

#[test]
fn an_answer_about_an_earlier_log_is_dropped() {
    let state = opened(report_with_lines(&[10]), None);
    let old_query = state.fetch.unwrap();
    let state = state.reduce(LogAction::ReportReplaced(ByAddress(Rc::new(report_with_lines(&[20])))));
    let state = answer(state, old_query);
    assert_eq!(state.text_of(1), "");
    assert_eq!(answer_fetch(state).text_of(1), "Line 1.");
}

#[test]
fn a_new_report_of_the_same_inputs_keeps_the_place() {
    let state = opened(report_with_lines(&[900]), None).reduce(LogAction::GoTo { input: 0, line: 700 });
    let state = state.reduce(LogAction::ReportReplaced(ByAddress(Rc::new(report_with_lines(&[900])))));
    assert_eq!(state.current_line(), 700);
}

#[test]
fn the_stretch_moves_on_near_its_end_and_the_same_line_stays_at_the_top() {
    let state = opened(report_with_lines(&[1_000_000]), None).reduce(LogAction::Scrolled { lines_above: 150_000 });
    assert_eq!(state.stretch().start, 1);
    let state = state.reduce(LogAction::Scrolled { lines_above: 199_900 });
    assert_eq!(state.stretch(), 99_901..299_901);
    assert_eq!(state.stretch().start + state.scroll_request.row as u64, 199_901);
}

#[test]
fn a_search_goes_on_in_steps_and_after_the_end_starts_from_the_top() {
    let state = opened(report_with_lines(&[50_000]), None).reduce(LogAction::SearchTextChanged("line 45000.".into()));
    let state = search_to_its_end(state);
    assert_eq!((state.marked_line, state.search), (Some(45_000), SearchProgress::Idle));
    let state = search_to_its_end(state);
    assert_eq!((state.marked_line, state.search), (None, SearchProgress::ReachedEnd));
    assert_eq!(search_to_its_end(state).marked_line, Some(45_000));
}

#[test]
fn a_stopped_search_ignores_its_answer() {
    let state = opened(report_with_lines(&[100]), None).reduce(LogAction::SearchTextChanged("line 7".into()));
    let state = state.reduce(LogAction::StartSearch);
    let SearchProgress::Waiting(query) = state.search else { panic!("the search did not start") };
    assert_eq!(answer(state.reduce(LogAction::StopSearch), query).marked_line, None);
}

#[test]
fn a_missing_text_is_neither_fetched_again_nor_searched() {
    let state = opened(report_with_lines(&[9000]), None).reduce(LogAction::SearchTextChanged("line".into()));
    let query = state.fetch.unwrap();
    let state = state.reduce(LogAction::LinesArrived { query, lines: None });
    let state = state.reduce(LogAction::GoTo { input: 0, line: 5000 });
    assert!(state.is_text_missing() && !state.can_search() && state.fetch.is_none());
}

#[test]
fn inputs_of_rows_or_events_are_left_out() {
    let row = Position { kind: PositionKind::Row { table: 0 }, number: 7, ..Position::default() };
    let with_database_first = |line_counts| {
        let section = Recognised { kind: None, title: String::new(), first: row, last: row, processes: 1 };
        opened(Report { recognised: vec![section], ..report_with_lines(line_counts) }, Some(row))
    };
    let state = with_database_first(&[0, 10][..]);
    assert_eq!((state.input_index, state.marked_line), (1, None));
    let state = with_database_first(&[0]);
    assert!(state.input().is_none() && state.fetch.is_none());
}
