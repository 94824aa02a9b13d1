//! The ways to move through the log: the toolbar above it, and the contents below it.

use offlens_model::{Input, Recognised, units};
use web_sys::Event;
use yew::{Callback, Html, Properties, UseReducerHandle, classes, component, html};

use super::state::{LINES_PER_STRETCH, LogAction, LogState, SearchProgress, text_inputs};
use crate::ui::input_value;

/// So many other inputs have a button, those around the current one. Judged: they fill a few lines.
const LISTED_INPUTS: usize = 24;

#[derive(Properties, PartialEq)]
pub struct LogControlProps {
    pub state: UseReducerHandle<LogState>,
}

#[component]
pub fn LogToolbar(LogControlProps { state }: &LogControlProps) -> Html {
    let Some(input) = state.input() else { return Html::default() };
    let line_count = input.lines();
    let onchange = Callback::from({
        let state = state.clone();
        move |event: Event| {
            let Ok(line) = input_value(&event).parse::<u64>() else { return };
            state.dispatch(LogAction::GoTo { input: state.input_index, line: line.min(line_count).max(1) });
        }
    });
    html! {
        <div class="view-bar">
            <h2>{if input.name.is_empty() { "Log" } else { &input.name }}</h2>
            <span class="aside">{line_account(input)}</span>
            if state.can_search() {
                <FindButton progress={state.search} dispatch={state.dispatcher()} />
            }
            if line_count > LINES_PER_STRETCH {
                <input
                    type="range"
                    min="1"
                    max={line_count.to_string()}
                    value={state.current_line().to_string()}
                    aria-label="Place in the log"
                    onchange={&onchange}
                />
            }
            <input
                type="number"
                min="1"
                max={line_count.to_string()}
                aria-label="Go to line"
                placeholder="Go to line"
                {onchange}
            />
        </div>
    }
}

fn line_account(input: &Input) -> String {
    format!(
        "{}, {}: {} read, {} skipped on purpose, {} not understood",
        units::counted(input.lines(), "line", "lines"),
        units::bytes(input.bytes as f64),
        units::count(input.lines_read),
        units::count(input.lines_noise),
        units::count(input.lines_not_understood),
    )
}

#[derive(Properties, PartialEq)]
struct FindButtonProps {
    progress: SearchProgress,
    dispatch: Callback<LogAction>,
}

#[component]
fn FindButton(&FindButtonProps { progress, ref dispatch }: &FindButtonProps) -> Html {
    let text = match progress {
        SearchProgress::Idle => "Find next".to_owned(),
        SearchProgress::Waiting(query) => format!("Stop the search (now at line {})", units::count(query.first_line)),
        SearchProgress::ReachedEnd => "No more matches: search from the top".to_owned(),
    };
    let onclick = dispatch.reform(move |_| match progress {
        SearchProgress::Waiting(_) => LogAction::StopSearch,
        SearchProgress::Idle | SearchProgress::ReachedEnd => LogAction::StartSearch,
    });
    html! { <button type="button" {onclick}>{text}</button> }
}

/// Buttons to each section, to the next lines that were not understood, and to the other inputs.
#[component]
pub fn LogContents(LogControlProps { state }: &LogControlProps) -> Html {
    let dispatch = state.dispatcher().to_callback();
    let jump_button = |class: &'static str, text: &str, input: u32, line: u64| {
        let onclick = dispatch.reform(move |_| LogAction::GoTo { input, line });
        html! { <button type="button" class={classes!(class)} {onclick}>{text}</button> }
    };
    let current_input = state.input_index;
    let mut other_inputs = text_inputs(&state.report);
    other_inputs.retain(|&input| input != current_input);
    let unlisted_count = other_inputs.len().saturating_sub(LISTED_INPUTS);
    let earlier_count = other_inputs.partition_point(|&input| input < current_input);
    let first_listed = earlier_count.saturating_sub(LISTED_INPUTS / 2).min(unlisted_count);
    html! {
        <div class="contents">
            for section in state.sections() {
                {jump_button("read", &section_summary(section), current_input, section.first.number)}
            }
            if let Some(line) = state.next_line_not_understood() {
                {jump_button("unread", "Next lines not understood", current_input, line)}
            }
            for input in other_inputs.into_iter().skip(first_listed).take(LISTED_INPUTS) {
                {jump_button("", &state.report.inputs[input as usize].name, input, 1)}
            }
            if unlisted_count > 0 {
                <span class="muted">{format!("and {} more", units::count(unlisted_count as u64))}</span>
            }
        </div>
    }
}

fn section_summary(section: &Recognised) -> String {
    format!("{}, lines {} to {}", section.title, units::count(section.first.number), units::count(section.last.number))
}
