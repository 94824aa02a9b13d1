//! Sampled CPU loops and functions: their tables, and what vectorising the loops could gain.

use offlens_model::{
    Activity, Column, CpuLoop, Subject, Table, Unit, units,
    views::{Axis, Chart, Curve, Dot, Mark, View, Views},
};

use super::{
    builders::{ChartBuilder, TableBuilder, axes, cells, join_known, plot_drawing},
    context::ViewContext,
};
use crate::{
    cpu::{gain, speedup_from},
    order::largest_first,
};

/// Judged: each axis is this much longer than its largest value, to leave room for the last dot and its label.
const PROSPECTS_HEADROOM: f64 = 1.1;
const LOOP_COUNT_HEADROOM: f64 = 1.03;
const SPEEDUP_HEADROOM: f64 = 1.12;
/// Judged: the axis shows at least a gain of 5%, so that a negligible gain looks flat.
const MIN_SHOWN_GAIN: f64 = 0.05;

/// A column of the log with the speedup that each loop could reach.
#[derive(Clone, Copy)]
struct SpeedupColumn {
    /// It completes "if ...".
    condition: &'static str,
    speedup_of: fn(&CpuLoop) -> Option<f64>,
}

const SPEEDUP_COLUMNS: [SpeedupColumn; 2] = [
    SpeedupColumn { condition: "fully vectorised", speedup_of: |row| row.speedup_fully_vectorized },
    SpeedupColumn { condition: "arithmetic is vectorised", speedup_of: |row| row.speedup_fp_vectorized },
];

pub fn add(context: &ViewContext, views: &mut Views) {
    let loops = context.cx.run.loops;
    views.tables.push(loop_table(loops));

    let is_in_log = |column: &SpeedupColumn| loops.iter().any(|row| (column.speedup_of)(row).is_some());
    let columns: Vec<SpeedupColumn> = SPEEDUP_COLUMNS.into_iter().filter(is_in_log).collect();
    if let Some((&main_column, other_columns)) = columns.split_first() {
        views.charts.push(prospects_chart(context, main_column));
        views.charts.push(cumulative_gain_chart(context, main_column, other_columns));
    }
}

pub fn loop_subjects(index: usize, row: &CpuLoop) -> Vec<Subject> {
    let mut subjects = vec![Subject::Loop(index as u32)];
    subjects.extend(row.location.clone().map(Subject::Site));
    subjects
}

fn loop_label(row: &CpuLoop) -> String {
    match &row.location {
        Some(location) => location.to_string(),
        None => format!("loop {}", row.id),
    }
}

/// "heat.f90:40-52, step, heat.exe".
fn full_loop_name(row: &CpuLoop) -> String {
    let mut place = loop_label(row);
    if let (Some(_), Some(last_line)) = (&row.location, row.last_line) {
        place += &format!("-{last_line}");
    }
    join_known([Some(place), row.function.as_deref().map(String::from), row.module.as_deref().map(String::from)])
}

fn loop_table(loops: &[CpuLoop]) -> Table {
    let columns = vec![
        Column::text("Loop"),
        Column::figures("Share of the time", Unit::Share).in_csv("Coverage").with_bars(Activity::Host),
        Column::figures("Saves at most", Unit::Share).estimated().with_bars(Activity::Kernel),
        Column::figures("Speedup if fully vectorised", Unit::Factor).in_csv("If fully vectorised").estimated(),
        Column::figures("Speedup if arithmetic is vectorised", Unit::Factor).in_csv("If FP vectorised").estimated(),
        Column::figures("Vectorised now", Unit::Share).in_csv("Vectorised"),
        Column::figures("Vector width used", Unit::Share),
        Column::figures("Time", Unit::Seconds),
        Column::figures("Thread imbalance", Unit::Factor),
        Column::text("Function"),
        Column::text("Id"),
    ];
    let mut table = TableBuilder::new("loops", "Loops", columns);
    for (index, row) in loops.iter().enumerate() {
        let cells = vec![
            cells::text(&loop_label(row)),
            cells::number(Some(row.coverage)),
            cells::number(row.speedup_fully_vectorized.map(|speedup| gain(row, Some(speedup)))),
            cells::number(row.speedup_fully_vectorized),
            cells::number(row.speedup_fp_vectorized),
            cells::number(row.vectorized),
            cells::number(row.vector_width_used),
            cells::number(row.seconds),
            cells::number(row.imbalance),
            cells::name(row.function.as_ref()),
            cells::text(&row.id.to_string()),
        ];
        let table_row = table.add_row(cells, loop_subjects(index, row), Some(&row.evidence));
        table_row.full_name = Some(full_loop_name(row).as_str().into());
    }
    table.finish()
}

fn loop_mark(context: &ViewContext, index: usize, detail: String) -> Mark {
    let row = &context.cx.run.loops[index];
    let subjects = loop_subjects(index, row);
    Mark::new(&loop_label(row), detail, Activity::Host)
        .with_style(context.style_for(&subjects))
        .with_subjects(subjects)
        .with_evidence(&row.evidence)
}

fn prospects_chart(context: &ViewContext, column: SpeedupColumn) -> Chart {
    let condition = column.condition;
    let mut chart = ChartBuilder::new(View::Loops, "prospects", "Time and possible speedup of each loop");
    let mut dots = Vec::new();
    for (index, row) in context.cx.run.loops.iter().enumerate() {
        let Some(speedup) = (column.speedup_of)(row) else { continue };
        let saved_share = gain(row, Some(speedup));
        let detail = format!(
            "{} of the time, {} faster if {condition}, which saves at most {}",
            units::percent(row.coverage),
            units::factor(speedup),
            units::percent(saved_share),
        );
        let mark = chart.add_mark(loop_mark(context, index, detail));
        dots.push(Dot { at: [row.coverage, speedup], weight: saved_share, mark });
    }
    let axis_end = |axis: usize| dots.iter().map(|dot| dot.at[axis]).fold(0.0, f64::max) * PROSPECTS_HEADROOM;
    let x = axes::linear("Share of the time", Some(Unit::Share), axis_end(0));
    let y = axes::linear(&format!("Speedup if {condition}"), Some(Unit::Factor), axis_end(1));
    let caption = "This chart shows how much time each loop takes, and how much faster the loop could be. Start with the \
                   loops at the top right. A larger dot means a larger possible saving.";
    chart.finish(caption, plot_drawing(x, y, Vec::new(), dots))
}

/// One more loop improved, on top of all that gain more.
struct ImprovementStep {
    loop_index: usize,
    gain: f64,
    speedup_so_far: f64,
}

fn improvement_steps(loops: &[CpuLoop], column: SpeedupColumn) -> Vec<ImprovementStep> {
    let mut gains: Vec<(usize, f64)> =
        loops.iter().map(|row| gain(row, (column.speedup_of)(row))).enumerate().collect();
    gains.retain(|&(_, gain)| gain > 0.0);
    largest_first(&mut gains, |&(_, gain)| gain);
    let mut total_gain = 0.0;
    let mut steps = Vec::new();
    for (loop_index, gain) in gains {
        total_gain += gain;
        steps.push(ImprovementStep { loop_index, gain, speedup_so_far: speedup_from(total_gain) });
    }
    steps
}

fn improvement_curve(steps: &[ImprovementStep], column: SpeedupColumn) -> Curve {
    let mut points = vec![[0.0, 1.0]];
    points.extend((1_u32..).zip(steps).map(|(count, step)| [f64::from(count), step.speedup_so_far]));
    let final_speedup = steps.last().map_or(1.0, |step| step.speedup_so_far);
    Curve::solid(format!("if {}, {}", column.condition, units::factor(final_speedup)), Activity::Host, points)
}

/// The main column gets a solid curve with a dot for each loop. The others get a dashed curve.
fn cumulative_gain_chart(context: &ViewContext, main_column: SpeedupColumn, other_columns: &[SpeedupColumn]) -> Chart {
    let loops = context.cx.run.loops;
    let mut chart = ChartBuilder::new(View::Loops, "cumulative-gain", "Speedup as more loops are vectorised");
    let steps = improvement_steps(loops, main_column);
    let mut dots = Vec::new();
    for (count, step) in (1_u32..).zip(&steps) {
        let speedup = units::factor(step.speedup_so_far);
        let detail = format!("at most {speedup} for this loop and all loops before it, if {}", main_column.condition);
        let mark = chart.add_mark(loop_mark(context, step.loop_index, detail));
        dots.push(Dot { at: [f64::from(count), step.speedup_so_far], weight: step.gain, mark });
    }
    let mut curves = vec![improvement_curve(&steps, main_column)];
    for &column in other_columns {
        curves.push(Curve { dashed: true, ..improvement_curve(&improvement_steps(loops, column), column) });
    }
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let loop_count = points().map(|&[count, _]| count).fold(1.0, f64::max);
    let best_speedup = points().map(|&[_, speedup]| speedup).fold(1.0, f64::max);
    let top = 1.0 + (best_speedup - 1.0).max(MIN_SHOWN_GAIN) * SPEEDUP_HEADROOM;
    let x = axes::linear("Number of loops, largest saving first", Some(Unit::Count), loop_count * LOOP_COUNT_HEADROOM);
    let y = Axis { range: [1.0, top], ..axes::linear("Speedup of the sampled time", Some(Unit::Factor), top) };
    let caption = "This chart shows the speedup of the sampled time if you vectorise one loop after another. The figures \
                   are upper limits, because they assume that all data is in the L1 cache.";
    chart.finish(caption, plot_drawing(x, y, curves, dots))
}
