//! The runs' speedup, efficiency and time against the ideal line, and the forecast.

use offlens_model::{
    Activity, Range, Scaling, StudyForecast, StudyRun, Unit, units,
    views::{Axis, Chart, Curve, Dot, Drawing, Mark, Plot, Style, View},
};

use super::series::{LINEAR_MARGIN, Series, dot};
use crate::views::builders::{ChartBuilder, axes};

/// A whole run is no one kind of activity, so it has the neutral colour.
const RUN_COLOUR: Activity = Activity::Host;
/// Judged: on a laptop, the label of the last dot then fits to its right.
const ROOM_FOR_LABELS: f64 = 0.18;

pub fn speedup_chart(series: &Series) -> Option<Chart> {
    if series.study.scaling != Some(Scaling::Strong) {
        return None;
    }
    let builder = ChartBuilder::new(View::Study, "study-speedup", "Speedup");
    let mut plot = RunPlot::new(builder, series, Unit::Factor, |run| run.speedup);
    plot.add_ideal(series, |run| Some(run.speedup? / run.efficiency?));
    let y = series.y_axis("Speedup over the first run", Unit::Factor, plot.heights());
    Some(plot.finish(
        series.x_axis(series.last_value(), ROOM_FOR_LABELS),
        y,
        "This chart shows how much faster each run is than the first run. On the ideal line, twice as many workers need \
         half the time.",
    ))
}

pub fn efficiency_chart(series: &Series) -> Option<Chart> {
    let caption = match series.study.scaling? {
        Scaling::Strong => {
            "This chart shows how well each run uses its workers for the same total work (strong scaling). At 100%, \
             twice as many workers need half the time."
        }
        Scaling::Weak => {
            "This chart shows how well each run uses its workers as the work grows (weak scaling). At 100%, twice as \
             many workers do twice the work in the same time."
        }
    };
    let builder = ChartBuilder::new(View::Study, "study-efficiency", "Efficiency");
    let mut plot = RunPlot::new(builder, series, Unit::Share, |run| run.efficiency);
    plot.add_ideal(series, |_| Some(1.0));
    let y = axes::linear("Efficiency", Some(Unit::Share), plot.heights().fold(1.0, f64::max) * (1.0 + LINEAR_MARGIN));
    Some(plot.finish(series.x_axis(series.last_value(), ROOM_FOR_LABELS), y, caption))
}

pub fn time_chart(series: &Series) -> Chart {
    let study = series.study;
    let mut caption = String::from("This chart shows the time of each run as a dot.");
    let title = if study.forecast.is_some() { "Time and forecast" } else { "Time" };
    let builder = ChartBuilder::new(View::Study, "study-time", title);
    let mut plot = RunPlot::new(builder, series, Unit::Seconds, |run| run.seconds);
    if let Some(forecast) = &study.forecast {
        plot.add_forecast(forecast);
        let [low, high] = [forecast.seconds.low, forecast.seconds.high].map(units::seconds);
        caption += &format!(" The hollow dot is the forecast. The shaded band shows its range, from {low} to {high}.");
    }
    plot.add_ideal(series, |run| run.ideal_seconds);
    let x = series
        .x_axis(study.forecast.as_ref().map_or(series.last_value(), |forecast| forecast.at.value), ROOM_FOR_LABELS);
    let y = series.y_axis(study.time.as_ref().map_or("Time", |time| &time.label), Unit::Seconds, plot.heights());
    plot.finish(x, y, &caption)
}

/// One figure of each run, as dots on a curve.
struct RunPlot {
    builder: ChartBuilder,
    /// The first is that of the runs.
    curves: Vec<Curve>,
    dots: Vec<Dot>,
}

impl RunPlot {
    fn new(mut builder: ChartBuilder, series: &Series, unit: Unit, figure_of: fn(&StudyRun) -> Option<f64>) -> Self {
        let mut dots = Vec::new();
        // Labels are placed in this order while there is room, and the largest runs matter most.
        for placed in series.runs.iter().rev() {
            let Some(figure) = figure_of(placed.run) else { continue };
            let label = format!("{}: {}", placed.at.text, unit.write(figure));
            let mark = builder.add_mark(Mark::new(&label, placed.run.label.clone(), RUN_COLOUR));
            dots.push(dot([placed.at.value, figure], mark));
        }
        let points = series.mean_points(|placed| figure_of(placed.run));
        Self { builder, curves: vec![Curve::solid(String::new(), RUN_COLOUR, points)], dots }
    }

    fn add_ideal(&mut self, series: &Series, ideal_of: fn(&StudyRun) -> Option<f64>) {
        let points = series.mean_points(|placed| ideal_of(placed.run));
        if !points.is_empty() {
            self.curves.push(Curve { dashed: true, ..Curve::solid("Ideal".into(), Activity::Unknown, points) });
        }
    }

    /// The band opens from the last run.
    fn add_forecast(&mut self, StudyForecast { at, seconds }: &StudyForecast) {
        let (value, Range { low, estimate, high }) = (at.value, *seconds);
        let Some(&last) = self.curves[0].points.last() else { return };
        let points = vec![last, [value, estimate]];
        let band = vec![[last[1]; 2], [low, high]];
        self.curves.push(Curve { label: String::new(), activity: RUN_COLOUR, dashed: true, points, band });
        let label = format!("{}: ≈{}", at.text, units::seconds(estimate));
        let detail = format!("Forecast: {} to {}", units::seconds(low), units::seconds(high));
        let mark = self.builder.add_mark(Mark::new(&label, detail, RUN_COLOUR).with_style(Style::Faint));
        self.dots.insert(0, dot([value, estimate], mark));
    }

    /// All that the vertical axis must hold.
    fn heights(&self) -> impl Iterator<Item = f64> {
        let points = self.curves.iter().flat_map(|curve| &curve.points).chain(self.dots.iter().map(|dot| &dot.at));
        points.map(|[_, height]| *height).chain(self.curves.iter().flat_map(|curve| curve.band.concat()))
    }

    fn finish(self, x: Axis, y: Axis, caption: &str) -> Chart {
        self.builder
            .finish(caption, Drawing::Plot(Plot { x, y, curves: self.curves, dots: self.dots, bars: Vec::new() }))
    }
}
