//! Turns a chart into a picture. Nothing here calls the browser. All lengths are in pixels.

mod canvas;
mod lanes;
mod legend;
mod plot;
mod scale;
mod text;

use canvas::Canvas;
pub use lanes::axis_extent;
use offlens_model::views::{Chart, Drawing};

use super::picture::Picture;
use crate::ui::Highlight;

/// A chart of lanes shows only the values in `window`. A plot always shows all.
pub fn draw_chart(chart: &Chart, width: f64, window: [f64; 2], highlight: &Highlight) -> Picture {
    let mut canvas = Canvas::new(chart, width, highlight);
    let mut legend = legend::entries_of(chart);
    let bottom = match &chart.drawing {
        Drawing::Plot(plot) => plot::draw_plot(&mut canvas, plot, &mut legend),
        Drawing::Lanes(lanes) => lanes::draw_lanes(&mut canvas, lanes, window),
    };
    let bottom = legend::draw_legend(&mut canvas, &legend, bottom);
    canvas.into_picture(bottom.ceil())
}
