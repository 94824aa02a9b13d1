//! What becomes of a second paste or file, once the report says what it is.

use offlens_model::{Content, Recognised, Report, SectionKind};
use offlens_wasm::UnrecognisedSource;

use super::*;
use crate::state::Alternative;

fn finish_with(state: &mut AppState, complete: impl Fn(&mut ArrivedAnalysis)) {
    let mut answer = arrived(state);
    complete(&mut answer);
    state.apply(AppAction::AnalysisArrived(awaited_ticket(state), answer));
}

fn with_traces(count: usize) -> impl Fn(&mut ArrivedAnalysis) {
    let (kind, first) = (Some(SectionKind::new("cray", Content::Trace)), Position::default());
    let trace = Recognised { kind, title: "trace".into(), first, last: first, processes: 1 };
    move |answer| {
        answer.report = Rc::new(Report { recognised: vec![trace.clone(); count], ..Report::default() });
        answer.has_several_runs = count > 1;
    }
}

fn page_with_timed_trace() -> AppState {
    let mut state = page_with(file("first"));
    state.apply(AppAction::EditOptions(OptionsEdit::SetFigure(TypedFigure::WallTime, Some(2.0))));
    finish_with(&mut state, with_traces(1));
    state
}

fn second_is_unrecognised(is_text: bool) -> impl Fn(&mut ArrivedAnalysis) {
    move |answer| answer.unrecognised = vec![UnrecognisedSource { index: 1, reason: "No log.".into(), is_text }]
}

#[test]
fn a_binary_file_and_a_paste_without_a_log_are_refused() {
    for (source, is_text) in [(file("a.out"), false), (box_text("junk"), true)] {
        let mut state = page_with(file("log"));
        give(&mut state, Purpose::JoinRun, source);
        finish_with(&mut state, second_is_unrecognised(is_text));
        assert_eq!(shown_sources(&state), ["log"]);
        assert!(state.problem.unwrap().text.contains("No log."));
    }
}

#[test]
fn a_text_file_without_a_log_is_named_and_goes_with_the_last_log() {
    let mut state = page_with(file("log"));
    give(&mut state, Purpose::JoinRun, file("out.txt"));
    finish_with(&mut state, second_is_unrecognised(true));
    assert!(state.shown_notice().unwrap().remark.contains("`out.txt`"));
    state.apply(AppAction::RemoveSource(file("log")));
    assert!(shown_sources(&state).is_empty());
}

#[test]
fn another_run_can_replace_the_first_or_be_compared_with_it() {
    let with_choice = |alternative| {
        let mut state = page_with_timed_trace();
        give(&mut state, Purpose::JoinRun, file("second"));
        finish_with(&mut state, with_traces(2));
        assert!(state.shown_notice().unwrap().alternatives.contains(&alternative));
        state.apply(AppAction::ChooseAlternative(alternative));
        finish_with(&mut state, with_traces(1));
        state.place().inputs.clone()
    };
    let replaced = with_choice(Alternative::ReplaceRun);
    assert_eq!((replaced.sources, replaced.options.wall_seconds), (vec![file("second")], None));
    let compared = with_choice(Alternative::CompareRuns);
    assert_eq!((compared.sources, compared.sources_after_change), (vec![file("first")], vec![file("second")]));
    assert_eq!(compared.options.wall_seconds, Some(2.0));
}

#[test]
fn the_wall_time_goes_with_the_last_log() {
    let mut state = page_with_timed_trace();
    give(&mut state, Purpose::JoinRun, file("main.c"));
    finish_with(&mut state, with_traces(1));
    assert_eq!(state.place().inputs.options.wall_seconds, Some(2.0));
    state.apply(AppAction::RemoveSource(file("first")));
    // The first report shows that no log is left, so a second one is asked for without the wall time.
    finish_reading(&mut state);
    finish_reading(&mut state);
    assert_eq!((shown_sources(&state), state.place().inputs.options.wall_seconds), (vec!["main.c"], None));
}
