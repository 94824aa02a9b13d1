//! The lines of the log, each marked as read or as not understood.

use offlens_model::{Evidence, Input, PositionKind, Recognised};
use yew::{Html, Properties, UseReducerHandle, classes, component, html};

use super::state::LogState;
use crate::ui::{Highlight, pixels};

/// In pixels, as in `listings.css`.
pub const LINE_HEIGHT: f64 = 20.0;
/// Kept lines are all in the DOM at once. Judged: a browser lays this many out without a felt pause.
const MOST_KEPT_LINES: usize = 2000;

#[derive(Properties, PartialEq)]
pub struct LogSheetProps {
    pub state: UseReducerHandle<LogState>,
    pub highlight: Highlight,
}

#[component]
pub fn LogSheet(LogSheetProps { state, highlight }: &LogSheetProps) -> Html {
    let Some(input) = state.input() else { return Html::default() };
    let painter =
        LinePainter { input, sections: state.sections().collect(), marked_line: state.marked_line, highlight };
    if state.is_text_missing() {
        return html! {
            <div class="sheet">
                for excerpt in kept_lines(state) {
                    {painter.line(excerpt.at.number, &excerpt.text)}
                }
            </div>
        };
    }
    let stretch = state.stretch();
    let drawn = state.drawn_lines();
    html! {
        <div class="sheet">
            {spacer(drawn.start - stretch.start)}
            for number in drawn.clone() {
                {painter.line(number, state.text_of(number))}
            }
            {spacer(stretch.end - drawn.end)}
        </div>
    }
}

/// Takes the room of lines that are not in the DOM.
fn spacer(line_count: u64) -> Html {
    html! { <svg aria-hidden="true" width="1" height={pixels(line_count as f64 * LINE_HEIGHT)} /> }
}

/// The kept lines of the current input that lie around the marked one.
fn kept_lines(state: &LogState) -> Vec<&Evidence> {
    let is_in_input =
        |excerpt: &&Evidence| excerpt.at.input == state.input_index && excerpt.at.kind == PositionKind::Line;
    let kept: Vec<&Evidence> = state.report.views.excerpts.iter().filter(is_in_input).collect();
    let before_marked = kept.partition_point(|excerpt| excerpt.at.number < state.marked_line.unwrap_or(0));
    kept.into_iter().skip(before_marked.saturating_sub(MOST_KEPT_LINES / 2)).take(MOST_KEPT_LINES).collect()
}

struct LinePainter<'a> {
    input: &'a Input,
    sections: Vec<&'a Recognised>,
    marked_line: Option<u64>,
    highlight: &'a Highlight,
}

impl LinePainter<'_> {
    fn line(&self, number: u64, text: &str) -> Html {
        let (class, meaning) = if self.is_not_understood(number) {
            ("unread", "Not understood")
        } else if self.sections.iter().any(|section| (section.first.number..=section.last.number).contains(&number)) {
            ("read", "In a section that was read")
        } else {
            ("", "")
        };
        let is_marked = self.marked_line == Some(number);
        html! {
            <div class={classes!("line", class)} aria-current={is_marked.then_some("true")}>
                <span class="line-number" title={meaning}>{number}</span>
                if self.highlight.finds(text) {
                    <mark>{text}</mark>
                } else {
                    <code>{text}</code>
                }
                for section in self.sections.iter().filter(|section| section.first.number == number) {
                    <span class="tag">{&section.title}</span>
                }
            </div>
        }
    }

    fn is_not_understood(&self, number: u64) -> bool {
        self.input.not_understood.iter().any(|stretch| {
            let first = stretch.first.at.number;
            (first..first + stretch.lines).contains(&number)
        })
    }
}
