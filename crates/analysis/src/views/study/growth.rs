//! A curve for each of the largest kernels and regions, along the parameter.

use offlens_model::{
    Activity, Study, StudyItem, StudyItemKind, Unit, units,
    views::{Chart, Curve, Drawing, Key, Mark, Plot, Style, View},
};

use super::{
    legend,
    series::{Series, dot},
};
use crate::{summary::breakdown::DOWNLOADS, views::builders::ChartBuilder};

/// Judged: curves of one colour can be told apart only while they are few.
const MOST_CURVES: usize = 6;
/// Judged: on a laptop, a name of 25 characters then fits to the right of its curve.
const ROOM_FOR_NAMES: f64 = 0.5;

pub fn chart(series: &Series) -> Option<Chart> {
    let study = series.study;
    let mut builder = ChartBuilder::new(View::Study, "study-growth", "Time of each part");
    let (mut curves, mut dots) = (Vec::<Curve>::new(), Vec::new());
    for (index, item) in study.items.iter().enumerate() {
        let is_limiting = study.limiting_item == Some(index);
        if curves.len() >= MOST_CURVES && !is_limiting {
            continue;
        }
        let points = series.mean_points(|placed| item.seconds[placed.index]);
        let [_, .., last] = points[..] else { continue };
        let activity = activity_of(item, study);
        let style = if is_limiting { Style::Flagged } else { Style::Plain };
        let mark = Mark::new(&item.name, times_of(series, item), activity).with_style(style);
        dots.push(dot(last, builder.add_mark(mark)));
        let dashed = curves.iter().filter(|curve| curve.activity == activity).count() % 2 == 1;
        curves.push(Curve { dashed, ..Curve::solid(String::new(), activity, points) });
    }
    if curves.is_empty() {
        return None;
    }
    let x = series.x_axis(series.last_value(), ROOM_FOR_NAMES);
    let y = series.y_axis("Time", Unit::Seconds, curves.iter().flat_map(|curve| &curve.points).map(|[_, time]| *time));
    let caption = caption(curves.len(), study.items.len());
    let mut chart = builder.finish(&caption, Drawing::Plot(Plot { x, y, curves, dots, bars: Vec::new() }));
    // On a narrow screen, not every name finds room beside its curve.
    chart.legend = legend(&chart.marks);
    for mark in chart.marks.iter().filter(|mark| mark.style == Style::Flagged) {
        chart.legend.push(Key {
            label: format!("Limits the scaling: {}", mark.label),
            activity: mark.activity,
            style: mark.style,
        });
    }
    Some(chart)
}

/// An item that is also a part of the stacked bars has the colour of that part.
fn activity_of(item: &StudyItem, study: &Study) -> Activity {
    let mut parts = study.runs.iter().flat_map(|run| &run.breakdown).flat_map(|breakdown| &breakdown.parts);
    match (parts.find(|part| part.label == item.name), item.kind) {
        (Some(part), _) => part.activity,
        (None, StudyItemKind::Kernel) => Activity::Kernel,
        (None, StudyItemKind::Copies) if item.name == DOWNLOADS => Activity::Download,
        (None, StudyItemKind::Copies) => Activity::Upload,
        (None, StudyItemKind::Region | StudyItemKind::Loop | StudyItemKind::Other) => Activity::Host,
    }
}

fn times_of(series: &Series, item: &StudyItem) -> String {
    let mut times = Vec::new();
    for placed in &series.runs {
        if let Some(seconds) = item.seconds[placed.index] {
            times.push(format!("{} at {}", units::seconds(seconds), placed.at.text));
        }
    }
    times.join(", ")
}

fn caption(drawn: usize, all: usize) -> String {
    let mut caption = String::from(
        "This chart shows how the time of each part changes from run to run. A part is a kernel, a region or another \
         kind of work.",
    );
    if drawn < all {
        caption += &format!(" The chart shows {drawn} of the {} parts.", units::count(all as u64));
    }
    caption
}
