//! A diff as numbered lines. A long one starts folded.

use offlens_model::Diff;
use yew::{Callback, Html, Properties, classes, component, html, use_state};

use super::lines::{DiffLine, diff_lines};

/// Judged: a region around a loop with one update fits, and the finding below stays near.
const MAX_UNFOLDED_LINES: usize = 32;
/// Fewer than that, so that unfolding never adds just a line or two.
const FOLDED_LINES: usize = 20;

#[derive(Properties, PartialEq)]
pub struct DiffViewProps {
    pub diff: Diff,
}

#[component]
pub fn DiffView(DiffViewProps { diff }: &DiffViewProps) -> Html {
    let is_unfolded = use_state(|| false);
    let lines = diff_lines(diff);
    let is_long = lines.len() > MAX_UNFOLDED_LINES;
    let (head, rest) = lines.split_at(if is_long { FOLDED_LINES } else { lines.len() });
    let changes_in_rest = rest.iter().filter(|line| matches!(line, DiffLine::Added(_) | DiffLine::Removed(..))).count();
    let toggle = {
        let is_unfolded = is_unfolded.clone();
        Callback::from(move |_| is_unfolded.set(!*is_unfolded))
    };
    html! {
        <div class="diff">
            {for head.iter().map(diff_line)}
            if is_long {
                // The style sheet does the folding, so that paper has every line.
                <div class={classes!((!*is_unfolded).then_some("folded"))}>{for rest.iter().map(diff_line)}</div>
                <button type="button" class="link" aria-expanded={is_unfolded.to_string()} onclick={toggle}>
                    if *is_unfolded {
                        {"Fold the diff"}
                    } else {
                        {format!("Show the rest of the diff ({changes_in_rest} more changed)")}
                    }
                </button>
            }
        </div>
    }
}

fn diff_line(line: &DiffLine) -> Html {
    let row = |class: &'static str, number: Option<&u32>, sign: &'static str, text: &str| {
        html! {
            <div class={classes!("diff-line", class)}>
                <span class="at">{number.map(u32::to_string)}</span>
                <span class="sign">{sign}</span>
                <code>{text}</code>
            </div>
        }
    };
    match line {
        DiffLine::File(path) => html! { <div class="diff-file">{path}</div> },
        DiffLine::Gap => html! { <div class="diff-gap" /> },
        DiffLine::Kept(number, text) => row("kept", Some(number), "", text),
        DiffLine::Removed(number, text) => row("removed", Some(number), "−", text),
        DiffLine::Added(text) => row("added", None, "+", text),
    }
}
