//! A stacked bar for each run, of where its time went.

use offlens_model::{
    Breakdown, Study, StudyRun, Unit, units,
    views::{Chart, Lane, Mark, View},
};

use super::legend;
use crate::views::builders::{ChartBuilder, axes, lanes_drawing};

#[derive(Clone, Copy, PartialEq)]
pub enum StackScale {
    Time,
    /// Every bar has the same length, so the parts of a short run show as well as those of a long one.
    Share,
}

pub fn chart(study: &Study, scale: StackScale) -> Option<Chart> {
    let bars: Vec<(&StudyRun, &Breakdown)> =
        study.runs.iter().filter_map(|run| Some((run, run.breakdown.as_ref()?))).collect();
    let longest = bars.iter().map(|(_, breakdown)| breakdown.total).reduce(f64::max)?;
    let (id, title, choice, axis) = match scale {
        StackScale::Time => {
            let time = study.time.as_ref().map_or("Time", |time| &time.label);
            ("study-stacks", "Where the time went", "Time", axes::linear(time, Some(Unit::Seconds), longest))
        }
        StackScale::Share => {
            let axis = axes::linear("Share of the run's time", Some(Unit::Share), 1.0);
            ("study-shares", "Where the time went, as shares", "Shares", axis)
        }
    };
    let mut builder = ChartBuilder::new(View::Study, id, title);
    let lanes: Vec<Lane> = bars.iter().map(|(run, breakdown)| bar(&mut builder, run, breakdown, scale)).collect();
    let mut chart = builder.finish("Each bar shows where the time of one run went.", lanes_drawing(axis, lanes));
    chart.choice = Some(choice.into());
    chart.legend = legend(&chart.marks);
    Some(chart)
}

fn bar(builder: &mut ChartBuilder, run: &StudyRun, breakdown: &Breakdown, scale: StackScale) -> Lane {
    let label = if run.left_out.is_some() { format!("{} (left out)", run.label) } else { run.label.clone() };
    let mut lane = Lane::new(&label);
    let mut start = 0.0;
    for part in breakdown.parts.iter().filter(|part| part.value > 0.0) {
        let detail = format!("{}, {} of {label}", breakdown.unit.write(part.value), units::percent(part.share));
        let end = start + if scale == StackScale::Time { part.value } else { part.share };
        lane.add_block([start, end], builder.add_mark(Mark::new(&part.label, detail, part.activity)));
        start = end;
    }
    lane
}
