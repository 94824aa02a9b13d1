//! The area that shows a picture, and turns the pointer and the keys into actions.

use offlens_drawing::{HitArea, PixelPoint, PixelRect};
use offlens_model::{units, views::Drawing};
use web_sys::{Element, HtmlElement, KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};
use yew::{Callback, Html, NodeRef, Properties, UseReducerHandle, component, html, use_effect, use_node_ref};

use super::{
    handle::ChartHandle,
    hits::ArrowKey,
    picture::PictureSvg,
    state::{FigureAction, FigureState},
};
use crate::ui::{bring_into_view, navigation_key, pixels, use_width_observer};

/// The value of `MouseEvent.buttons` while only the main button is held.
const MAIN_BUTTON: u16 = 1;
/// Some browsers report the wheel in lines of text. Judged: a notch then moves about as far as in the others.
const PIXELS_PER_WHEEL_LINE: f64 = 30.0;
/// So many pixels of the wheel zoom by a factor of e. Judged: a pinch on a trackpad then follows the fingers.
const WHEEL_PIXELS_PER_ZOOM: f64 = 100.0;
/// Judged: one notch of a mouse reports 100 pixels or more, which would zoom too far at once.
const MOST_WHEEL_PIXELS: f64 = 50.0;
/// The pixels between a mark and its tooltip.
const TOOLTIP_GAP: f64 = 8.0;

#[derive(Clone, Properties, PartialEq)]
pub struct ChartStageProps {
    pub state: UseReducerHandle<FigureState>,
    pub node: NodeRef,
    /// Called when the user picks what is pointed at.
    pub on_pick: Callback<()>,
}

#[component]
pub fn ChartStage(props: &ChartStageProps) -> Html {
    let state = &props.state;
    // The ruler has the stage's width and no height. Observing the stage would report each drawing as a resize.
    let ruler = use_node_ref();
    use_width_observer(&ruler, state.dispatcher().to_callback().reform(|width| FigureAction::Resized { width }));
    html! {
        <div
            ref={&props.node}
            class="stage"
            tabindex="0"
            role="application"
            aria-label={format!("{}. Arrow keys move, Enter selects.", state.chart.title)}
            onkeydown={listener(props, handle_key)}
            onclick={listener(props, handle_click)}
            ondblclick={listener(props, handle_double_click)}
            onpointerdown={listener(props, handle_press)}
            onpointermove={listener(props, handle_move)}
            onpointerleave={listener(props, |stage, _| stage.state.dispatch(FigureAction::PointerLeft))}
            onblur={listener(props, |stage, _| stage.state.dispatch(FigureAction::FocusLeft))}
            onwheel={listener(props, handle_wheel)}
        >
            if let Some(picture) = &state.picture {
                <PictureSvg picture={picture.clone()} />
            }
            if let Some(area) = state.pointed {
                {ring(area.rect, state.can_zoom())}
            }
            <Tooltip
                chart={state.chart.clone()}
                pointed={state.pointed}
                stage_width={state.width}
                scrolls_page={state.is_pointed_by_key}
            />
            <div ref={ruler} class="ruler" />
        </div>
    }
}

fn listener<E: 'static>(props: &ChartStageProps, handle: fn(&ChartStageProps, &E)) -> Callback<E> {
    let props = props.clone();
    Callback::from(move |event| handle(&props, &event))
}

fn pointer_position(stage: &ChartStageProps, event: &MouseEvent) -> PixelPoint {
    let Some(element) = stage.node.cast::<Element>() else { return [0.0, 0.0] };
    let bounds = element.get_bounding_client_rect();
    [f64::from(event.client_x()) - bounds.left(), f64::from(event.client_y()) - bounds.top()]
}

fn handle_key(stage: &ChartStageProps, event: &KeyboardEvent) {
    let Some(key) = navigation_key(event) else { return };
    if key == "Enter" || key == " " {
        event.prevent_default();
        return stage.on_pick.emit(());
    }
    let can_zoom = stage.state.can_zoom();
    let action = match key.as_str() {
        "ArrowLeft" if event.shift_key() => FigureAction::PanLeft,
        "ArrowRight" if event.shift_key() => FigureAction::PanRight,
        "ArrowLeft" => FigureAction::PointAtNeighbour(ArrowKey::Left),
        "ArrowRight" => FigureAction::PointAtNeighbour(ArrowKey::Right),
        "ArrowUp" => FigureAction::PointAtNeighbour(ArrowKey::Up),
        "ArrowDown" => FigureAction::PointAtNeighbour(ArrowKey::Down),
        "+" | "=" if can_zoom => FigureAction::ZoomIn,
        "-" if can_zoom => FigureAction::ZoomOut,
        "z" if can_zoom => FigureAction::ZoomToPointed,
        "Home" if can_zoom => FigureAction::ZoomToWhole,
        _ => return,
    };
    event.prevent_default();
    stage.state.dispatch(action);
}

fn handle_click(stage: &ChartStageProps, event: &MouseEvent) {
    stage.state.dispatch(FigureAction::PointAt(pointer_position(stage, event)));
    // The second click of a double click would undo the selection that the first made.
    let is_repeated = event.detail() > 1;
    if !is_repeated && !stage.state.was_dragged() {
        stage.on_pick.emit(());
    }
}

fn handle_double_click(stage: &ChartStageProps, event: &MouseEvent) {
    if stage.state.can_zoom() {
        stage.state.dispatch(FigureAction::PointAt(pointer_position(stage, event)));
        stage.state.dispatch(FigureAction::ZoomToPointed);
    }
}

fn handle_press(stage: &ChartStageProps, event: &PointerEvent) {
    stage.state.dispatch(FigureAction::PointerPressed(pointer_position(stage, event)));
}

fn handle_move(stage: &ChartStageProps, event: &PointerEvent) {
    let pointer = pointer_position(stage, event);
    if event.buttons() == MAIN_BUTTON {
        stage.state.dispatch(FigureAction::PointerDragged(pointer));
    } else {
        stage.state.dispatch(FigureAction::PointAt(pointer));
    }
}

/// Takes the wheel from the page only where it zooms or pans. A pinch on a trackpad arrives as Ctrl and the wheel.
fn handle_wheel(stage: &ChartStageProps, event: &WheelEvent) {
    let is_zoom = event.ctrl_key() || event.meta_key();
    let is_sideways = event.delta_x().abs() > event.delta_y().abs();
    if !stage.state.can_zoom() || !(is_zoom || is_sideways) {
        return;
    }
    event.prevent_default();
    let pointer = pointer_position(stage, event);
    let pixels_per_step = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { PIXELS_PER_WHEEL_LINE };
    stage.state.dispatch(FigureAction::PointAt(pointer));
    if is_zoom {
        let turned = (event.delta_y() * pixels_per_step).clamp(-MOST_WHEEL_PIXELS, MOST_WHEEL_PIXELS);
        stage.state.dispatch(FigureAction::ZoomAround { pointer, factor: (turned / WHEEL_PIXELS_PER_ZOOM).exp() });
    } else {
        stage.state.dispatch(FigureAction::PanBy { pixels: event.delta_x() * pixels_per_step });
    }
}

/// The outline of what is pointed at. It lies over the picture, so that the picture need not change.
fn ring(rect: PixelRect, is_in_lane: bool) -> Html {
    html! {
        <svg class="ring" aria-hidden="true">
            <rect
                x={pixels(rect.left - 1.0)}
                y={pixels(rect.top - 1.0)}
                width={pixels(rect.width() + 2.0)}
                height={pixels(rect.height() + 2.0)}
                rx={if is_in_lane { "1" } else { "4" }}
            />
        </svg>
    }
}

#[derive(Properties, PartialEq)]
struct TooltipProps {
    chart: ChartHandle,
    pointed: Option<HitArea>,
    stage_width: f64,
    /// Whether the page scrolls to the tooltip. Its margin in `charts.css` keeps the mark above it in view too.
    scrolls_page: bool,
}

/// The element stays while it is empty, because screen readers only announce changes to a status that they know.
#[component]
fn Tooltip(&TooltipProps { ref chart, pointed, stage_width, scrolls_page }: &TooltipProps) -> Html {
    let node = use_node_ref();
    use_effect({
        let node = node.clone();
        move || {
            if let (Some(tooltip), Some(area)) = (node.cast::<HtmlElement>(), pointed) {
                place_under(&tooltip, area.rect, stage_width);
                if scrolls_page {
                    bring_into_view(&tooltip);
                }
            }
        }
    });
    let has_clock = matches!(&chart.drawing, Drawing::Lanes(lanes) if lanes.clock);
    html! {
        <div ref={node} class="tooltip" role="status">
            if let Some(HitArea { mark, values: [start, end], .. }) = pointed {
                <code>{&chart.marks[mark].label}</code>
                <span>{&chart.marks[mark].detail}</span>
                if has_clock {
                    // The evidence of a finding writes an event in the same way.
                    <span>{format!("at {start:.6} s for {}", units::seconds(end - start))}</span>
                }
            }
        </div>
    }
}

/// Centres the tooltip under the mark, as far as the stage allows. Its width is only known once it is in the DOM.
fn place_under(tooltip: &HtmlElement, mark: PixelRect, stage_width: f64) {
    let width = f64::from(tooltip.offset_width());
    let left = (mark.centre_x() - width / 2.0).min(stage_width - width).max(0.0);
    let style = tooltip.style();
    let _ = style.set_property("left", &format!("{left:.0}px"));
    let _ = style.set_property("top", &format!("{:.0}px", mark.bottom + TOOLTIP_GAP));
}
