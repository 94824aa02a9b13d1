//! Tests of the figure's reducer.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_drawing::PixelPoint;
use offlens_model::{
    Activity, Report, Subject, Unit,
    views::{Axis, Block, Chart, Drawing, Lane, Lanes, Mark, Style, View},
};
use yew::Reducible;

use super::{
    handle::ChartHandle,
    hits::ArrowKey,
    state::{FigureAction, FigureState},
};
use crate::ui::Highlight;

fn mark(label: &str, style: Style) -> Mark {
    let subjects = vec![Subject::Kernel(label.into())];
    Mark::new(label, String::new(), Activity::Kernel).with_style(style).with_subjects(subjects)
}

/// Ten seconds. The upper lane has "early" and "late" on a backdrop, and the lower lane has "left" and "right".
fn timeline() -> ChartHandle {
    timeline_named("Timeline")
}

fn timeline_named(title: &str) -> ChartHandle {
    let block = |mark, x| Block { x, y: [0.0, 1.0], mark };
    let lane = |blocks| Lane { blocks, ..Lane::default() };
    let lanes = vec![
        lane(vec![block(0, [0.0, 10.0]), block(1, [1.0, 2.0]), block(2, [7.0, 8.0])]),
        lane(vec![block(3, [0.0, 3.0]), block(4, [6.0, 9.0])]),
    ];
    let mut marks = vec![mark("backdrop", Style::Faint)];
    marks.extend(["early", "late", "left", "right"].map(|label| mark(label, Style::Plain)));
    let x = Axis { title: "Time".into(), unit: Some(Unit::Seconds), logarithmic: false, range: [0.0, 10.0] };
    let mut report = Report::default();
    report.views.charts.push(Chart {
        view: View::Timeline,
        id: "timeline".into(),
        title: title.into(),
        choice: None,
        caption: Default::default(),
        legend: Vec::new(),
        marks,
        drawing: Drawing::Lanes(Lanes { x, lanes, clock: true }),
        table: None,
    });
    ChartHandle::all_of(&ByAddress(Rc::new(report))).next().unwrap()
}

/// One second is 100 pixels wide.
fn drawn_timeline() -> Rc<FigureState> {
    Rc::new(FigureState::new(timeline(), Highlight::default())).reduce(FigureAction::Resized { width: 1001.0 })
}

fn in_upper_lane(x: f64) -> PixelPoint {
    [x, 45.0]
}

fn pointed_label(state: &FigureState) -> Option<&str> {
    state.pointed.map(|area| state.chart.marks[area.mark].label.as_str())
}

#[test]
fn pointing_and_picking_do_not_draw_the_picture_again() {
    let state = drawn_timeline();
    let picked = state.clone().reduce(FigureAction::PointAt(in_upper_lane(150.0))).reduce(FigureAction::PickPointed);
    assert_eq!(picked.picked_mark().unwrap().label, "early");
    assert!(picked.picture == state.picture);
    assert!(picked.reduce(FigureAction::ZoomIn).picture != state.picture);
}

#[test]
fn a_backdrop_yields_to_a_mark_nearby() {
    let pointed_at = |x| drawn_timeline().reduce(FigureAction::PointAt(in_upper_lane(x)));
    assert_eq!(pointed_label(&pointed_at(202.0)), Some("early"));
    assert_eq!(pointed_label(&pointed_at(205.0)), Some("backdrop"));
    assert_eq!(pointed_label(&pointed_at(1010.0)), None);
}

#[test]
fn arrow_keys_go_along_a_lane_and_to_the_nearest_mark_of_the_next() {
    let mut state = drawn_timeline();
    for (key, label) in [
        (ArrowKey::Left, "backdrop"),
        (ArrowKey::Right, "early"),
        (ArrowKey::Right, "late"),
        (ArrowKey::Down, "right"),
        (ArrowKey::Down, "right"),
        (ArrowKey::Left, "left"),
    ] {
        state = state.reduce(FigureAction::PointAtNeighbour(key));
        assert_eq!(pointed_label(&state), Some(label));
    }
}

#[test]
fn zooming_to_a_mark_fills_the_window_and_keeps_it_pointed_at() {
    let state =
        drawn_timeline().reduce(FigureAction::PointAt(in_upper_lane(750.0))).reduce(FigureAction::ZoomToPointed);
    assert_eq!(state.window.shown, [7.0, 8.0]);
    assert_eq!(state.pointed.unwrap().rect.width(), 1000.0);
    assert!(state.reduce(FigureAction::ZoomToWhole).window.is_whole());
}

#[test]
fn a_press_pans_only_once_it_has_moved_farther_than_a_click_does() {
    let state =
        drawn_timeline().reduce(FigureAction::ZoomIn).reduce(FigureAction::PointerPressed(in_upper_lane(500.0)));
    let state = state.reduce(FigureAction::PointerDragged(in_upper_lane(503.0)));
    assert_eq!((state.window.shown, state.was_dragged()), ([2.5, 7.5], false));
    let state = state.reduce(FigureAction::PointerDragged(in_upper_lane(750.0)));
    assert_eq!((state.window.shown, state.was_dragged()), ([1.25, 6.25], true));
    assert!(!state.reduce(FigureAction::PointerPressed(in_upper_lane(0.0))).was_dragged());
}

#[test]
fn a_selection_dims_the_other_marks() {
    let has_dimmed_path =
        |state: &FigureState| state.picture.as_ref().unwrap().paths.iter().any(|path| path.class.ends_with("dimmed"));
    let select = |name: &str| {
        let highlight = Highlight::new(&Report::default(), Some(&Subject::Kernel(name.into())), "");
        drawn_timeline().reduce(FigureAction::HighlightChanged(highlight))
    };
    assert!(has_dimmed_path(&select("late")));
    assert!(!has_dimmed_path(&select("not in this chart")));
}

#[test]
fn a_new_chart_forgets_the_zoom_and_the_pick_but_keeps_its_table() {
    let state = drawn_timeline().reduce(FigureAction::ToggleTable).reduce(FigureAction::ZoomIn);
    let state = state.reduce(FigureAction::PointAtNeighbour(ArrowKey::Right)).reduce(FigureAction::PickPointed);
    let state = state.reduce(FigureAction::ChartReplaced(timeline_named("Another rank")));
    assert!(state.window.is_whole() && state.picked_mark().is_none() && state.picture.is_some());
    assert_eq!(state.table.as_ref().unwrap().rows.len(), 5);
    assert!(state.reduce(FigureAction::ToggleTable).table.is_none());
}

#[test]
fn a_chart_that_is_replaced_while_hidden_leaves_nothing_to_point_at() {
    let state = drawn_timeline().reduce(FigureAction::Resized { width: 0.0 });
    let state = state.reduce(FigureAction::ChartReplaced(timeline_named("Another rank")));
    assert_eq!(state.reduce(FigureAction::PointAtNeighbour(ArrowKey::Right)).pointed, None);
}

#[test]
fn the_same_chart_of_a_new_report_keeps_the_zoom() {
    let state = drawn_timeline().reduce(FigureAction::ZoomIn).reduce(FigureAction::ChartReplaced(timeline()));
    assert_eq!(state.window.shown, [2.5, 7.5]);
}
