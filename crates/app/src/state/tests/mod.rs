//! The reducer, driven as the components and the worker drive it.

use std::rc::Rc;

use offlens_model::{Comparison, GivenSize, MacroDefinition, Options, Position, PositionKind, Subject, views::View};
use wasm_bindgen::JsValue;

use super::{
    AppAction, AppState, ArrivedAnalysis, ComparedRuns, ComparisonRequest, ComparisonStatus, InputSource, Mode,
    OpenDialog, OptionsEdit, Purpose, ReadingProgress, RequestFailure, SourceDetails, Tab, TabGroup, TypedFigure,
    analysis::Ticket,
};

mod joining;
mod study;
mod undo;

const LOG_TAB: Tab = Tab::Detail(View::Log);

fn details(name: &str) -> SourceDetails {
    SourceDetails {
        id: name.into(),
        name: name.into(),
        is_in_box: false,
        is_paste: false,
        address: None,
        handle: JsValue::NULL,
    }
}

fn file(name: &str) -> InputSource {
    details(name).into()
}

fn box_text(name: &str) -> InputSource {
    SourceDetails { is_in_box: true, is_paste: true, ..details(name) }.into()
}

fn example(name: &str) -> InputSource {
    SourceDetails { address: Some(format!("example={name}")), ..details(name) }.into()
}

fn give(state: &mut AppState, purpose: Purpose, source: InputSource) {
    state.apply(AppAction::GiveSources(purpose, vec![source]));
}

fn awaited_ticket(state: &AppState) -> Ticket {
    state.pending.as_ref().expect("a report should be awaited").ticket
}

/// The worker's answer to the pending move. Its report offers the findings and the log, and no other view.
fn answer(state: &AppState) -> AppAction {
    AppAction::AnalysisArrived(awaited_ticket(state), arrived(state))
}

fn arrived(state: &AppState) -> ArrivedAnalysis {
    let options = state.wanted_place().inputs.options.clone();
    ArrivedAnalysis { options, source_indexes: vec![Some(0)], ..ArrivedAnalysis::default() }
}

fn finish_reading(state: &mut AppState) {
    state.apply(answer(state));
}

fn fail_reading(state: &mut AppState, failure: RequestFailure) {
    state.apply(AppAction::AnalysisFailed(awaited_ticket(state), failure));
}

fn opened_in(mode: Mode, source: InputSource) -> AppState {
    let mut state = AppState::new(mode, Rc::default());
    give(&mut state, Purpose::NewAnalysis(Tab::Findings), source);
    finish_reading(&mut state);
    state
}

fn page_with(source: InputSource) -> AppState {
    opened_in(Mode::Page, source)
}

fn edit_options(state: &mut AppState, edit: OptionsEdit) {
    state.apply(AppAction::EditOptions(edit));
    finish_reading(state);
}

fn shown_sources(state: &AppState) -> Vec<&str> {
    state.place().inputs.sources.iter().map(|source| source.name.as_str()).collect()
}

fn asked_comparison(state: &AppState) -> ComparisonRequest {
    let ComparisonStatus::Asked(request) = &state.comparison else { panic!("a comparison should be awaited") };
    request.clone()
}

fn comparison_answer(ticket: Ticket) -> AppAction {
    AppAction::ComparisonArrived(ticket, Rc::new(ComparedRuns::new(Comparison::default(), String::new())))
}

#[test]
fn new_sources_are_shown_only_once_their_report_has_come() {
    let mut state = page_with(file("one"));
    give(&mut state, Purpose::AddToAnalysis, file("two"));
    assert!(state.is_busy());
    assert_eq!(shown_sources(&state), ["one"]);
    finish_reading(&mut state);
    assert!(!state.is_busy());
    assert_eq!(shown_sources(&state), ["one", "two"]);
}

#[test]
fn a_refused_file_loses_nothing() {
    let mut state = page_with(file("good"));
    give(&mut state, Purpose::NewAnalysis(Tab::Findings), file("bad"));
    fail_reading(&mut state, RequestFailure::Refused("Not a log.".into()));
    assert_eq!(shown_sources(&state), ["good"]);
    assert!(state.analysis.is_some());
    assert_eq!(state.problem.unwrap().text, "offlens cannot use `bad`. Not a log. Your earlier input is unchanged.");
}

#[test]
fn the_answer_to_a_superseded_request_is_dropped() {
    let mut state = page_with(file("one"));
    give(&mut state, Purpose::NewAnalysis(Tab::Findings), file("slow"));
    let late_answer = answer(&state);
    give(&mut state, Purpose::NewAnalysis(Tab::Findings), file("quick"));
    state.apply(late_answer);
    assert_eq!(shown_sources(&state), ["one"]);
    finish_reading(&mut state);
    assert_eq!(shown_sources(&state), ["quick"]);
}

#[test]
fn cancelling_stops_the_worker_and_keeps_the_open_analysis() {
    let mut state = page_with(file("one"));
    give(&mut state, Purpose::AddToAnalysis, file("huge"));
    let late_answer = answer(&state);
    let progress = ReadingProgress { bytes_read: 1.0, bytes_in_all: 9.0, bytes_per_second: 0.0 };
    state.apply(AppAction::ReadingProgressed(Some(progress)));
    assert_eq!(state.cancellations, 0);
    state.apply(AppAction::CancelReading);
    state.apply(late_answer);
    assert_eq!(state.cancellations, 1);
    assert_eq!(state.progress, None);
    assert_eq!(shown_sources(&state), ["one"]);
}

#[test]
fn a_reading_that_the_worker_did_not_survive_can_be_repeated() {
    let mut state = page_with(file("one"));
    give(&mut state, Purpose::AddToAnalysis, file("two"));
    fail_reading(&mut state, RequestFailure::WorkerDied("It stopped.".into()));
    state.apply(AppAction::ReadAgain);
    finish_reading(&mut state);
    assert_eq!(state.problem, None);
    assert_eq!(shown_sources(&state), ["one", "two"]);
}

#[test]
fn only_a_new_analysis_takes_the_options_of_a_saved_one() {
    let mut state = AppState::new(Mode::Page, Rc::default());
    give(&mut state, Purpose::AddToAnalysis, file("saved"));
    assert!(state.pending.as_ref().unwrap().is_new_analysis());
    finish_reading(&mut state);
    give(&mut state, Purpose::AddToAnalysis, file("more"));
    assert!(!state.pending.unwrap().is_new_analysis());
}

#[test]
fn text_in_the_box_joins_a_file_but_replaces_an_example() {
    for (first, expected) in [(file("file"), vec!["file", "text"]), (example("example"), vec!["text"])] {
        let mut state = page_with(first);
        give(&mut state, Purpose::BoxEdited, box_text("text"));
        finish_reading(&mut state);
        assert_eq!(shown_sources(&state), expected);
    }
}

#[test]
fn editing_the_box_adds_no_entry_to_the_history() {
    let mut state = page_with(box_text("first"));
    give(&mut state, Purpose::BoxEdited, box_text("second"));
    finish_reading(&mut state);
    assert_eq!(shown_sources(&state), ["second"]);
    assert_eq!(state.visited.current_index(), 1);
}

#[test]
fn a_refused_edit_takes_the_old_report_away_and_leaves_the_box_alone() {
    let mut state = page_with(box_text("log"));
    let box_resets = state.box_resets;
    give(&mut state, Purpose::BoxEdited, box_text("junk"));
    fail_reading(&mut state, RequestFailure::Refused("Not a log.".into()));
    assert!(state.analysis.is_none());
    assert_eq!(state.box_resets, box_resets);
    state.apply(AppAction::StartAgain);
    assert_eq!(state.box_resets, box_resets + 1);
    assert_eq!(state.problem, None);
}

#[test]
fn two_quick_edits_of_the_options_both_count() {
    let mut state = page_with(file("one"));
    state.apply(AppAction::EditOptions(OptionsEdit::SetPinMemory(true)));
    edit_options(&mut state, OptionsEdit::SetFigure(TypedFigure::WallTime, Some(2.0)));
    let options = &state.place().inputs.options;
    assert!(options.what_if.pin_memory);
    assert_eq!(options.wall_seconds, Some(2.0));
}

#[test]
fn choosing_a_device_forgets_the_link() {
    let mut options = Options::default();
    OptionsEdit::ChooseLink(Some("pcie3-x16".into())).apply(&mut options);
    OptionsEdit::ChooseDevice(Some("mi250x-gcd".into())).apply(&mut options);
    assert_eq!(options.hardware.device.as_deref(), Some("mi250x-gcd"));
    assert_eq!(options.hardware.link, None);
}

#[test]
fn more_sources_forget_the_selection_but_not_the_unticked_fixes() {
    let mut state = page_with(file("one"));
    state.apply(AppAction::Select(Some(Subject::Loop(3))));
    edit_options(&mut state, OptionsEdit::SetFixed { finding_id: "round-trip-1".into(), is_fixed: false });
    assert_eq!(state.place().inputs.options.what_if.unfixed, ["round-trip-1"]);
    assert_eq!(state.place().viewpoint.selection, Some(Subject::Loop(3)));
    give(&mut state, Purpose::AddToAnalysis, file("two"));
    finish_reading(&mut state);
    assert_eq!(state.place().inputs.options.what_if.unfixed, ["round-trip-1"]);
    assert_eq!(state.place().viewpoint.selection, None);
}

#[test]
fn back_returns_to_a_removed_source() {
    let mut state = page_with(file("one"));
    state.apply(AppAction::RemoveSource(file("one")));
    assert!(state.analysis.is_none());
    state.apply(AppAction::Revisit(1));
    finish_reading(&mut state);
    assert_eq!(shown_sources(&state), ["one"]);
    assert_eq!(state.visited.current_index(), 1);
}

#[test]
fn back_to_another_tab_keeps_the_options_chosen_since() {
    let mut state = page_with(file("one"));
    state.apply(AppAction::ShowTab(LOG_TAB));
    edit_options(&mut state, OptionsEdit::SetPinMemory(true));
    state.apply(AppAction::Revisit(1));
    assert!(!state.is_busy());
    assert_eq!(state.place().viewpoint.tab, Tab::Findings);
    assert!(state.place().inputs.options.what_if.pin_memory);
}

#[test]
fn a_revisit_survives_the_loss_of_its_entry() {
    let mut state = page_with(file("one"));
    state.apply(AppAction::ShowTab(LOG_TAB));
    give(&mut state, Purpose::NewAnalysis(Tab::Findings), file("two"));
    finish_reading(&mut state);
    state.apply(AppAction::Revisit(1));
    finish_reading(&mut state);
    // The user jumps forward to "two", and changes the tab before its report has come.
    state.apply(AppAction::Revisit(3));
    state.apply(AppAction::ShowTab(LOG_TAB));
    finish_reading(&mut state);
    assert_eq!(shown_sources(&state), ["two"]);
}

#[test]
fn an_element_keeps_no_history_of_the_browser_and_offers_no_comparison() {
    let mut state = opened_in(Mode::EditableElement, file("one"));
    state.apply(AppAction::ShowTab(LOG_TAB));
    state.apply(AppAction::ShowTab(Tab::Compare));
    assert_eq!(state.place().viewpoint.tab, LOG_TAB);
    assert!(state.visited.get(1).is_none());
}

#[test]
fn a_tab_without_data_leads_to_the_findings() {
    let mut state = AppState::new(Mode::Page, Rc::default());
    give(&mut state, Purpose::NewAnalysis(Tab::Detail(View::Roofline)), file("one"));
    finish_reading(&mut state);
    assert_eq!(state.place().viewpoint.tab, Tab::Findings);
}

#[test]
fn a_tab_chosen_while_the_options_change_stays_chosen() {
    let mut state = page_with(file("one"));
    state.apply(AppAction::EditOptions(OptionsEdit::SetPinMemory(true)));
    state.apply(AppAction::ShowNextTabOf(TabGroup::Code));
    finish_reading(&mut state);
    assert_eq!(state.place().viewpoint.tab, LOG_TAB);
}

#[test]
fn another_tab_clears_the_search_but_a_selection_does_not() {
    let mut state = page_with(file("one"));
    state.apply(AppAction::Search("copy".into()));
    state.apply(AppAction::Select(Some(Subject::Loop(0))));
    assert_eq!(state.search, "copy");
    state.apply(AppAction::ShowTab(LOG_TAB));
    assert_eq!(state.search, "");
}

#[test]
fn only_a_line_opens_the_log() {
    let mut state = page_with(file("one"));
    for kind in [PositionKind::Row { table: 0 }, PositionKind::Event] {
        state.apply(AppAction::ShowLogAt(Position { kind, ..Position::default() }));
        assert_eq!(state.place().viewpoint.tab, Tab::Findings);
    }
    let line = Position { number: 7, ..Position::default() };
    state.apply(AppAction::ShowLogAt(line));
    assert_eq!(state.place().viewpoint.tab, LOG_TAB);
    assert_eq!(state.place().viewpoint.log_position, Some(line));
}

#[test]
fn the_address_names_a_public_source_and_the_view_but_no_file() {
    for (source, expected) in [(example("heat"), "example=heat&view=log"), (file("secret.log"), "view=log")] {
        let mut state = page_with(source);
        state.apply(AppAction::ShowTab(LOG_TAB));
        assert_eq!(state.place().address(), expected);
    }
}

#[test]
fn a_comparison_shares_the_hardware_but_not_the_wall_time() {
    let mut state = page_with(file("before"));
    edit_options(&mut state, OptionsEdit::ChooseDevice(Some("mi250x-gcd".into())));
    edit_options(&mut state, OptionsEdit::SetFigure(TypedFigure::WallTime, Some(2.0)));
    give(&mut state, Purpose::Compare, file("after"));
    let request = asked_comparison(&state);
    assert_eq!(request.options.hardware.device.as_deref(), Some("mi250x-gcd"));
    assert_eq!(request.options.wall_seconds, None);
}

#[test]
fn a_comparison_is_made_once_for_each_pair_of_runs() {
    let mut state = page_with(file("before"));
    give(&mut state, Purpose::Compare, file("wrong"));
    let stale_ticket = asked_comparison(&state).ticket;
    give(&mut state, Purpose::Compare, file("after"));
    state.apply(comparison_answer(stale_ticket));
    state.apply(comparison_answer(asked_comparison(&state).ticket));
    state.apply(AppAction::ShowTab(Tab::Findings));
    state.apply(AppAction::ShowTab(Tab::Compare));
    assert!(matches!(state.comparison, ComparisonStatus::Done(_)));

    state.apply(AppAction::SwapRuns);
    finish_reading(&mut state);
    let request = asked_comparison(&state);
    assert_eq!(request.before, [file("after")]);
    assert_eq!(request.after, [file("before")]);
}

#[test]
fn a_failure_closes_the_dialog_but_a_cancellation_is_silent() {
    let mut state = page_with(file("one"));
    state.apply(AppAction::ShowDialog(OpenDialog::Export));
    state.apply(AppAction::Failed(RequestFailure::Cancelled));
    assert_eq!(state.dialog, Some(OpenDialog::Export));
    assert_eq!(state.problem, None);
    state.apply(AppAction::Failed(RequestFailure::Refused("No.".into())));
    assert_eq!(state.dialog, None);
    assert!(state.problem.is_some());
}

#[test]
fn source_that_was_not_read_leaves_the_report_of_the_log_and_can_be_read_again() {
    let mut state = page_with(file("run.log"));
    give(&mut state, Purpose::AddToAnalysis, file("main.c"));
    let without_source = ArrivedAnalysis { source_failure: Some("Not read.".into()), ..arrived(&state) };
    state.apply(AppAction::AnalysisArrived(awaited_ticket(&state), without_source));
    assert_eq!(shown_sources(&state), ["run.log", "main.c"]);
    assert_eq!(state.problem.as_ref().map(|problem| problem.text.as_str()), Some("Not read."));

    state.apply(AppAction::ReadAgain);
    finish_reading(&mut state);
    assert_eq!(shown_sources(&state), ["run.log", "main.c"]);
    assert_eq!(state.problem, None);
}

#[test]
fn sizes_and_macros_also_hold_for_a_comparison() {
    let defines = Vec::from_iter(MacroDefinition::parse("N=3"));
    let mut state = page_with(file("main.c"));
    for (name, value) in [("n", Some(1)), ("m", Some(2)), ("n", Some(3)), ("m", None)] {
        edit_options(&mut state, OptionsEdit::SetSize(name.into(), value));
    }
    edit_options(&mut state, OptionsEdit::SetMacros(defines.clone()));
    give(&mut state, Purpose::Compare, file("after.c"));
    let options = &asked_comparison(&state).options;
    assert_eq!(options.sizes, [GivenSize { name: "n".into(), value: 3 }]);
    assert_eq!(options.defines, defines);
}
