//! The charts of a view. Of those that are alternatives to each other, one is shown at a time.

use offlens_model::views::{Chart, Drawing};
use yew::{Callback, Html, Properties, component, html, use_state_eq};

use crate::{
    chart::{ChartFigure, ChartHandle},
    ui::{Highlight, ViewRequest, prose, use_on_change},
};

#[derive(Properties, PartialEq)]
pub struct ViewFiguresProps {
    pub charts: Vec<ChartHandle>,
    pub highlight: Highlight,
    pub on_request: Callback<ViewRequest>,
}

#[component]
pub fn ViewFigures(ViewFiguresProps { charts, highlight, on_request }: &ViewFiguresProps) -> Html {
    let (alternatives, always_shown): (Vec<_>, Vec<_>) =
        charts.iter().cloned().partition(|chart| chart.choice.is_some());
    let choice = use_state_eq(|| choice_for_selection(&alternatives, 0, highlight));
    use_on_change(highlight.selected().to_vec(), |_| {
        choice.set(choice_for_selection(&alternatives, *choice, highlight));
    });
    // A new report may have fewer alternatives.
    let chosen = (*choice).min(alternatives.len().saturating_sub(1));
    html! {
        <>
            if alternatives.len() > 1 {
                <ChartChooser alternatives={alternatives.clone()} {chosen} on_choose={choice.setter()} />
            }
            <div class="figures">
                for chart in alternatives.get(chosen).into_iter().chain(&always_shown) {
                    if has_only_axes(chart) {
                        // The caption says how to fill the chart.
                        {prose("", &chart.caption)}
                    } else {
                        <ChartFigure chart={chart.clone()} highlight={highlight.clone()} {on_request} />
                    }
                }
            </div>
        </>
    }
}

fn has_only_axes(chart: &Chart) -> bool {
    chart.marks.is_empty() && matches!(&chart.drawing, Drawing::Plot(plot) if plot.curves.is_empty())
}

/// A chart that shows the selection. The current chart is preferred.
fn choice_for_selection(alternatives: &[ChartHandle], current: usize, highlight: &Highlight) -> usize {
    let shows_selection = |chart: &ChartHandle| chart.marks.iter().any(|mark| highlight.is_selected(&mark.subjects));
    if alternatives.get(current).is_some_and(shows_selection) {
        return current;
    }
    alternatives.iter().position(shows_selection).unwrap_or(current)
}

#[derive(Properties, PartialEq)]
struct ChartChooserProps {
    alternatives: Vec<ChartHandle>,
    chosen: usize,
    on_choose: Callback<usize>,
}

#[component]
fn ChartChooser(ChartChooserProps { alternatives, chosen, on_choose }: &ChartChooserProps) -> Html {
    let names = alternatives.iter().map(|chart| chart.choice.as_deref().unwrap_or_default());
    html! {
        <div class="chooser" role="group" aria-label="Chart to show">
            for (index, name) in names.enumerate() {
                <button
                    type="button"
                    aria-pressed={(index == *chosen).to_string()}
                    onclick={on_choose.reform(move |_| index)}
                >
                    {name}
                </button>
            }
        </div>
    }
}
