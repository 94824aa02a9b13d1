//! A chart with its heading, tools, caption and table.

use web_sys::Element;
use yew::{Callback, Html, NodeRef, Properties, classes, component, html, use_node_ref, use_reducer_eq};

use super::{
    export::standalone_svg,
    handle::ChartHandle,
    stage::ChartStage,
    state::{FigureAction, FigureState},
};
use crate::{
    table::DataTable,
    ui::{EvidenceLink, Highlight, ViewRequest, download, prose, use_on_change, with_terms},
};

const ZOOM_HELP: &str = "Drag to move the chart. Double-click or use Ctrl+wheel to zoom. Keys: the arrows go to a \
    block, Enter selects it, z zooms to it, + and − zoom, Shift+arrows move, and Home shows all.";

#[derive(Properties, PartialEq)]
pub struct ChartFigureProps {
    pub chart: ChartHandle,
    pub highlight: Highlight,
    pub on_request: Callback<ViewRequest>,
}

#[component]
pub fn ChartFigure(ChartFigureProps { chart, highlight, on_request }: &ChartFigureProps) -> Html {
    let state = use_reducer_eq(|| FigureState::new(chart.clone(), highlight.clone()));
    let dispatch = state.dispatcher().to_callback();
    use_on_change(chart.clone(), |chart| dispatch.emit(FigureAction::ChartReplaced(chart.clone())));
    use_on_change(highlight.clone(), |highlight| dispatch.emit(FigureAction::HighlightChanged(highlight.clone())));

    let stage = use_node_ref();
    let on_pick = {
        let state = state.clone();
        let highlight = highlight.clone();
        let on_request = on_request.clone();
        move |()| {
            let is_second_pick = state.points_at_picked();
            state.dispatch(FigureAction::PickPointed);
            let subjects = state.picked_mark().map(|mark| mark.subjects.as_slice());
            highlight.pick(subjects.unwrap_or_default(), is_second_pick, &on_request);
        }
    };
    html! {
        <div class={classes!("figure", state.can_zoom().then_some("lanes"))} data-chart={chart.id.clone()}>
            <div class="view-bar">
                <h2>{&chart.title}</h2>
                <span class="aside" />
                if state.can_zoom() {
                    <ZoomButtons shows_whole={state.window.is_whole()} dispatch={&dispatch} />
                }
                if chart.table.is_none() {
                    <button
                        type="button"
                        aria-pressed={state.table.is_some().to_string()}
                        onclick={dispatch.reform(|_| FigureAction::ToggleTable)}
                    >
                        {"Table"}
                    </button>
                }
                <SvgButton chart={chart.clone()} stage={&stage} />
            </div>
            <ChartStage state={state.clone()} node={stage} {on_pick} />
            {readout(&state, on_request)}
            <p class="caption">{with_terms(&chart.caption)}</p>
            if state.can_zoom() {
                {prose("caption help", ZOOM_HELP)}
            }
            if let Some(table) = &state.table {
                <DataTable key={table.id.as_str()} table={table.clone()} highlight={highlight.clone()} {on_request} />
            }
        </div>
    }
}

/// The mark that was last picked, in full.
fn readout(state: &FigureState, on_request: &Callback<ViewRequest>) -> Html {
    html! {
        <div class="readout">
            if let Some(mark) = state.picked_mark() {
                <code>{&mark.label}</code>
                <span>{&mark.detail}</span>
                if let Some(position) = mark.evidence {
                    <EvidenceLink {position} {on_request} />
                }
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct ZoomButtonsProps {
    shows_whole: bool,
    dispatch: Callback<FigureAction>,
}

/// The buttons use `aria-disabled`, because one with `disabled` would lose the focus after its last step.
#[component]
fn ZoomButtons(ZoomButtonsProps { shows_whole, dispatch }: &ZoomButtonsProps) -> Html {
    let zoom_in = dispatch.reform(|_| FigureAction::ZoomIn);
    let zoom_out = dispatch.reform(|_| FigureAction::ZoomOut);
    let fit = dispatch.reform(|_| FigureAction::ZoomToWhole);
    let disabled = shows_whole.then_some("true");
    html! {
        <>
            <button type="button" aria-label="Zoom in" onclick={zoom_in}>{"+"}</button>
            <button type="button" aria-label="Zoom out" aria-disabled={disabled} onclick={zoom_out}>{"−"}</button>
            <button type="button" aria-disabled={disabled} onclick={fit}>{"Show all"}</button>
        </>
    }
}

#[derive(Properties, PartialEq)]
struct SvgButtonProps {
    chart: ChartHandle,
    /// The element that holds the picture.
    stage: NodeRef,
}

#[component]
fn SvgButton(SvgButtonProps { chart, stage }: &SvgButtonProps) -> Html {
    let onclick = {
        let chart = chart.clone();
        let stage = stage.clone();
        move |_| {
            let Some(stage) = stage.cast::<Element>() else { return };
            let Ok(Some(picture)) = stage.query_selector(".picture") else { return };
            let Ok(text) = standalone_svg(&picture, &chart.title) else { return };
            download(&format!("{}.svg", chart.id), "image/svg+xml", text.as_str());
        }
    };
    html! { <button type="button" aria-label={format!("{} as SVG", chart.title)} {onclick}>{"SVG"}</button> }
}
