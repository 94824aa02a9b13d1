//! Undo and Redo, and that no refusal changes anything.

use super::*;
use crate::state::{Inputs, StudyEdit, UndoDirection};

fn settle(state: &mut AppState) {
    if state.pending.is_some() {
        finish_reading(state);
    }
}

fn step(state: &mut AppState, direction: UndoDirection) -> Inputs {
    state.apply(AppAction::TakeUndoStep(direction));
    settle(state);
    state.place().inputs.clone()
}

fn refusal() -> RequestFailure {
    RequestFailure::Refused("Not a log.".into())
}

#[test]
fn every_change_is_undone_and_redone_in_order() {
    let giving = |purpose, source| AppAction::GiveSources(purpose, vec![source]);
    let changes = [
        giving(Purpose::JoinRun, box_text("trace")),
        giving(Purpose::JoinRun, file("profile")),
        giving(Purpose::BoxEdited, box_text("edited")),
        AppAction::PasteIntoText { box_text: box_text("longer"), appended: None, lines: 2 },
        AppAction::EditOptions(OptionsEdit::ChooseDevice(Some("gh200".into()))),
        AppAction::EditOptions(OptionsEdit::SetFigure(TypedFigure::WallTime, Some(2.0))),
        AppAction::EditOptions(OptionsEdit::SetSize("n".into(), Some(3))),
        giving(Purpose::BoxReplaced, box_text("other")),
        AppAction::RemoveSource(file("profile")),
        giving(Purpose::Compare, file("after")),
        AppAction::SwapRuns,
        AppAction::EditStudy(StudyEdit::AddRun(vec![file("third")])),
        AppAction::EditStudy(StudyEdit::Remove("third".into())),
        giving(Purpose::NewAnalysis(Tab::Findings), example("heat")),
        AppAction::StartAgain,
    ];
    let mut state = AppState::new(Mode::Page, Rc::default());
    let mut visited = vec![Inputs::default()];
    for change in changes {
        state.apply(change);
        settle(&mut state);
        assert_ne!(Some(&state.place().inputs), visited.last());
        visited.push(state.place().inputs.clone());
    }
    for inputs in visited.iter().rev().skip(1) {
        assert_eq!(step(&mut state, UndoDirection::Undo), *inputs);
    }
    assert!(!state.has_step(UndoDirection::Undo));
    for inputs in &visited[1..] {
        assert_eq!(step(&mut state, UndoDirection::Redo), *inputs);
    }
}

#[test]
fn a_refusal_is_no_step_and_keeps_what_can_be_redone() {
    let mut state = page_with(box_text("log"));
    edit_options(&mut state, OptionsEdit::SetPinMemory(true));
    step(&mut state, UndoDirection::Undo);
    let box_resets = state.box_resets;
    give(&mut state, Purpose::BoxReplaced, box_text("junk"));
    fail_reading(&mut state, refusal());
    assert_eq!((shown_sources(&state), state.box_resets), (vec!["log"], box_resets + 1));
    assert!(step(&mut state, UndoDirection::Redo).options.what_if.pin_memory);
}

#[test]
fn a_refusal_does_not_stop_the_reading_of_an_earlier_file() {
    let mut state = page_with(file("one"));
    give(&mut state, Purpose::JoinRun, file("slow"));
    give(&mut state, Purpose::JoinRun, file("damaged"));
    fail_reading(&mut state, refusal());
    finish_reading(&mut state);
    assert_eq!(shown_sources(&state), ["one", "slow"]);
    assert!(state.problem.is_some());
}

#[test]
fn an_input_that_was_replaced_while_it_was_read_can_be_got_back() {
    let mut state = page_with(file("one"));
    give(&mut state, Purpose::JoinRun, file("slow"));
    state.apply(AppAction::StartAgain);
    assert_eq!(step(&mut state, UndoDirection::Undo).sources, [file("one"), file("slow")]);
}

#[test]
fn typing_that_ruins_the_log_can_be_undone() {
    let mut state = page_with(box_text("log"));
    give(&mut state, Purpose::BoxEdited, box_text("junk"));
    fail_reading(&mut state, refusal());
    assert_eq!(step(&mut state, UndoDirection::Undo).sources, [box_text("log")]);
}

#[test]
fn an_unusable_second_run_leaves_the_earlier_one() {
    let mut state = page_with(file("before"));
    give(&mut state, Purpose::Compare, file("after"));
    state.apply(comparison_answer(asked_comparison(&state).ticket));
    give(&mut state, Purpose::Compare, file("junk"));
    state.apply(AppAction::ComparisonFailed(asked_comparison(&state).ticket, refusal()));
    assert_eq!(asked_comparison(&state).after, [file("after")]);
    assert!(state.problem.is_some());
    assert_eq!(step(&mut state, UndoDirection::Undo).sources_after_change, []);
}

#[test]
fn the_first_log_of_an_element_is_no_step() {
    let mut state = opened_in(Mode::EditableElement, box_text("of the author"));
    assert!(!state.has_undo_steps());
    give(&mut state, Purpose::BoxReplaced, box_text("of the reader"));
    finish_reading(&mut state);
    assert_eq!(step(&mut state, UndoDirection::Undo).sources, [box_text("of the author")]);
}

#[test]
fn going_back_to_another_tab_is_no_step() {
    let mut state = page_with(file("one"));
    state.apply(AppAction::ShowTab(LOG_TAB));
    edit_options(&mut state, OptionsEdit::ChooseDevice(Some("gh200".into())));
    state.apply(AppAction::Revisit(1));
    assert_eq!(step(&mut state, UndoDirection::Undo).options.hardware.device, None);
}
