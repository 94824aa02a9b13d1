//! What a figure knows, and how each action changes that. It never calls the browser.

use std::rc::Rc;

use by_address::ByAddress;
use offlens_drawing::{Emphasis, HitArea, Picture, PixelPoint, axis_extent, draw_chart, whole_range};
use offlens_model::{
    Table,
    views::{Chart, Drawing, Mark},
};
use yew::Reducible;

use super::{
    equivalent::equivalent_table,
    handle::ChartHandle,
    hits::{ArrowKey, area_at, neighbour, next_area_where},
    window::ZoomWindow,
};
use crate::ui::Highlight;

/// In pixels. Judged: a narrower figure is hidden or not laid out yet, and has no room for its axes.
const LEAST_WIDTH: f64 = 100.0;
/// A press that moves more pixels than this is a drag. Judged: a hand shakes less during a click.
const LONGEST_MOVE_OF_CLICK: f64 = 4.0;
/// Judged: after a step, the user still recognises what was on the screen.
const ZOOM_STEP: f64 = 2.0;
const PAN_STEP: f64 = 0.25;
/// A mark of no length cannot fill the window, so zooming to it enlarges by this factor.
const ZOOM_TO_INSTANT: f64 = 10.0;

pub enum FigureAction {
    ChartReplaced(ChartHandle),
    HighlightChanged(Highlight),
    Resized {
        width: f64,
    },
    ToggleTable,
    PointAt(PixelPoint),
    PointAtNeighbour(ArrowKey),
    PointerLeft,
    FocusLeft,
    PointerPressed(PixelPoint),
    /// The pointer moved with its main button held.
    PointerDragged(PixelPoint),
    /// Shows the mark that is pointed at under the chart, or none.
    PickPointed,
    ZoomIn,
    ZoomOut,
    ZoomToPointed,
    ZoomToWhole,
    /// Multiplies the window's length, and keeps the value under the pointer still.
    ZoomAround {
        pointer: PixelPoint,
        factor: f64,
    },
    PanLeft,
    PanRight,
    PanBy {
        pixels: f64,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum PointerPress {
    Released,
    Began { x: f64 },
    Dragging { last_x: f64 },
}

#[derive(Clone, PartialEq)]
pub struct FigureState {
    pub chart: ChartHandle,
    pub width: f64,
    pub window: ZoomWindow,
    /// `None` until the width is known.
    pub picture: Option<ByAddress<Rc<Picture>>>,
    /// What is under the pointer, or was reached by key.
    pub pointed: Option<HitArea>,
    /// Whether a key has led there. The page then scrolls to it.
    pub is_pointed_by_key: bool,
    /// The table under the chart.
    pub table: Option<ByAddress<Rc<Table>>>,
    picked: Option<HitArea>,
    highlight: Highlight,
    press: PointerPress,
}

impl Reducible for FigureState {
    type Action = FigureAction;

    fn reduce(self: Rc<Self>, action: FigureAction) -> Rc<Self> {
        let mut next = Self::clone(&self);
        next.apply(action);
        if !next.has_same_picture(&self) {
            next.redraw();
        }
        Rc::new(next)
    }
}

impl FigureState {
    pub fn new(chart: ChartHandle, highlight: Highlight) -> Self {
        Self {
            width: 0.0,
            window: ZoomWindow::new(whole_range(&chart)),
            picture: None,
            pointed: None,
            is_pointed_by_key: false,
            table: chart.table.clone().map(shared_table),
            picked: None,
            highlight,
            press: PointerPress::Released,
            chart,
        }
    }

    /// Only a chart of lanes zooms and pans.
    pub fn can_zoom(&self) -> bool {
        matches!(self.chart.drawing, Drawing::Lanes(_))
    }

    /// The browser sends a click at the end of a drag too.
    pub fn was_dragged(&self) -> bool {
        matches!(self.press, PointerPress::Dragging { .. })
    }

    pub fn picked_mark(&self) -> Option<&Mark> {
        self.picked.map(|area| &self.chart.marks[area.mark])
    }

    /// Whether what is pointed at is the very block or dot that was picked last.
    pub fn points_at_picked(&self) -> bool {
        self.pointed.zip(self.picked).is_some_and(|(pointed, picked)| pointed.has_same_target(&picked))
    }

    fn apply(&mut self, action: FigureAction) {
        match action {
            FigureAction::ChartReplaced(chart) => self.replace_chart(chart),
            FigureAction::HighlightChanged(highlight) => self.change_highlight(highlight),
            FigureAction::Resized { width } => self.width = width,
            FigureAction::ToggleTable if self.table.is_some() => self.table = None,
            FigureAction::ToggleTable => self.table = Some(shared_table(equivalent_table(&self.chart))),
            FigureAction::PointAt(point) => self.point_at(point),
            FigureAction::PointAtNeighbour(key) => self.point_by_key(neighbour(self.hit_areas(), self.pointed, key)),
            // Scrolling to a mark can move the chart away from under a resting pointer.
            FigureAction::PointerLeft if self.is_pointed_by_key => {}
            FigureAction::PointerLeft => self.pointed = None,
            FigureAction::FocusLeft if self.is_pointed_by_key => self.pointed = None,
            FigureAction::FocusLeft => {}
            FigureAction::PointerPressed(point) => {
                self.point_at(point);
                self.press = PointerPress::Began { x: point[0] };
            }
            FigureAction::PointerDragged(point) => self.drag_to(point),
            FigureAction::PickPointed => self.picked = self.pointed,
            FigureAction::ZoomIn => self.zoom_around_pointed(1.0 / ZOOM_STEP),
            FigureAction::ZoomOut => self.zoom_around_pointed(ZOOM_STEP),
            FigureAction::ZoomToPointed => self.zoom_to_pointed(),
            FigureAction::ZoomToWhole => self.window.reset(),
            FigureAction::ZoomAround { pointer, factor } => self.window.zoom(factor, self.share_of_axis(pointer[0])),
            FigureAction::PanLeft => self.window.pan(-PAN_STEP),
            FigureAction::PanRight => self.window.pan(PAN_STEP),
            FigureAction::PanBy { pixels } => self.pan_by(pixels),
        }
    }

    fn has_same_picture(&self, other: &Self) -> bool {
        self.chart == other.chart
            && self.width == other.width
            && self.window == other.window
            && self.highlight == other.highlight
    }

    fn redraw(&mut self) {
        if self.width < LEAST_WIDTH {
            return;
        }
        let picture = draw_chart(&self.chart, self.width, self.window.shown, emphasis(&self.chart, &self.highlight));
        if let Some(pointed) = self.pointed {
            self.pointed = picture.hit_areas.iter().find(|area| area.has_same_target(&pointed)).copied();
        }
        self.picture = Some(ByAddress(Rc::new(picture)));
    }

    fn change_highlight(&mut self, highlight: Highlight) {
        if highlight.asks_for_next_match(&self.highlight) {
            let is_match = |area: &HitArea| is_found(&self.chart.marks[area.mark], &highlight);
            self.point_by_key(next_area_where(self.hit_areas(), self.pointed, &is_match));
        }
        if highlight.search() != self.highlight.search() {
            self.pointed = None;
        }
        self.highlight = highlight;
    }

    /// A user who asked for the last chart as a table gets the new one as a table too. Selecting a rank brings a new
    /// report, so a chart that has not changed keeps its zoom and its pick.
    fn replace_chart(&mut self, chart: ChartHandle) {
        let table_was_asked_for = self.table.is_some() && self.chart.table.is_none();
        let is_same = chart.title == self.chart.title
            && chart.marks == self.chart.marks
            && whole_range(&chart) == whole_range(&self.chart);
        let replaced = Self { width: self.width, ..Self::new(chart, self.highlight.clone()) };
        *self = if is_same { Self { chart: replaced.chart, table: replaced.table, ..self.clone() } } else { replaced };
        if table_was_asked_for && self.table.is_none() {
            self.table = Some(shared_table(equivalent_table(&self.chart)));
        }
    }

    fn hit_areas(&self) -> &[HitArea] {
        match &self.picture {
            Some(picture) => &picture.hit_areas,
            None => &[],
        }
    }

    fn point_at(&mut self, point: PixelPoint) {
        self.pointed = area_at(self.hit_areas(), &self.chart.marks, point);
        self.is_pointed_by_key = false;
    }

    fn point_by_key(&mut self, area: Option<HitArea>) {
        self.pointed = area;
        self.is_pointed_by_key = true;
    }

    fn drag_to(&mut self, point: PixelPoint) {
        let [x, _] = point;
        let from_x = match self.press {
            PointerPress::Began { x: from_x } if self.can_zoom() && (x - from_x).abs() > LONGEST_MOVE_OF_CLICK => {
                from_x
            }
            PointerPress::Dragging { last_x } => last_x,
            _ => return self.point_at(point),
        };
        self.pan_by(from_x - x);
        self.press = PointerPress::Dragging { last_x: x };
        self.pointed = None;
    }

    fn axis_extent(&self) -> [f64; 2] {
        match &self.chart.drawing {
            Drawing::Lanes(lanes) => axis_extent(lanes, self.width),
            Drawing::Plot(_) => [0.0, self.width],
        }
    }

    /// From 0 at the left end of the axis to 1 at the right.
    fn share_of_axis(&self, x: f64) -> f64 {
        let [left, right] = self.axis_extent();
        (x - left) / (right - left)
    }

    fn pan_by(&mut self, pixels: f64) {
        let [left, right] = self.axis_extent();
        self.window.pan(pixels / (right - left));
    }

    /// Zooms around the middle if nothing is pointed at.
    fn zoom_around_pointed(&mut self, factor: f64) {
        let pivot = self.pointed.map_or(0.5, |area| self.share_of_axis(area.rect.centre_x()));
        self.window.zoom(factor, pivot);
    }

    fn zoom_to_pointed(&mut self) {
        match self.pointed.map(|area| area.values) {
            Some([start, end]) if end > start => self.window.show([start, end]),
            Some(_) => self.zoom_around_pointed(1.0 / ZOOM_TO_INSTANT),
            None => self.zoom_around_pointed(1.0 / ZOOM_STEP),
        }
    }
}

fn is_found(mark: &Mark, highlight: &Highlight) -> bool {
    highlight.finds(&mark.label) || highlight.finds(&mark.detail)
}

fn emphasis(chart: &Chart, highlight: &Highlight) -> Emphasis {
    let is_chosen = |mark: &Mark| highlight.is_selected(&mark.subjects) || is_found(mark, highlight);
    let is_chosen: Vec<bool> = chart.marks.iter().map(is_chosen).collect();
    Emphasis { dims_other_marks: !highlight.search().is_empty() || is_chosen.contains(&true), is_chosen }
}

fn shared_table(table: Table) -> ByAddress<Rc<Table>> {
    ByAddress(Rc::new(table))
}
