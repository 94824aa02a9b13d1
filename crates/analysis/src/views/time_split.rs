//! The time of the steps by range and operator: as a table, and as the idle lane of a timeline.

use offlens_model::{
    Column, Place, TimePart, TimeParts, TimeSplit, Unit, units,
    views::{Block, Lane, Mark, Style, Views},
};
use rustc_hash::FxHashMap;

use super::{
    builders::{ChartBuilder, TableBuilder, cells, join_known},
    rank_choice::RankChoice,
};
use crate::{
    order::largest_first,
    summary::steps::{PARTS_IN_BAR_ORDER, label_and_activity},
};

/// The table is left out where the program marks nothing, since the time bar then says it all.
pub fn add(rank: &RankChoice, views: &mut Views) {
    let with_split = rank.candidates.iter().find_map(|&priced| Some((priced, priced.process.time_split?)));
    let Some((priced, split)) = with_split else { return };
    let mut rows = rows_by_range(split);
    if rows.len() < 2 {
        return;
    }
    largest_first(&mut rows, |(_, parts)| parts.total());

    let mut columns = vec![Column::text("Range"), Column::text("Operator"), Column::figures("Time", Unit::Seconds)];
    columns.extend(PARTS_IN_BAR_ORDER.map(|part| {
        let (label, activity) = label_and_activity(part);
        Column::figures(label, Unit::Seconds).in_csv(released_title(part)).with_bars(activity)
    }));
    let title = rank.title_for("Time of the steps in each marked range", priced);
    let mut table = TableBuilder::new("timeline", &title, columns);
    for (place, parts) in rows {
        let range = cells::text(place.range.as_deref().unwrap_or("(none)"));
        let mut row = vec![range, cells::name(place.operator.as_ref()), cells::number(Some(parts.total()))];
        row.extend(PARTS_IN_BAR_ORDER.map(|part| cells::number(Some(parts[part]).filter(|&seconds| seconds > 0.0))));
        table.add_row(row, Vec::new(), Some(&place.evidence).filter(|evidence| evidence.at.number > 0));
    }
    views.tables.push(table.finish());
}

fn released_title(part: TimePart) -> &'static str {
    match part {
        TimePart::Uploads => "Exposed uploads",
        TimePart::Downloads => "Exposed downloads",
        TimePart::Kernels => "Kernels",
        TimePart::DeviceMemory => "Fills and copies within the GPU",
        TimePart::PageFaults => "Page faults",
        TimePart::Profiler => "Profiler",
        TimePart::Overhead => "Launching and synchronising",
        TimePart::Cpu => "Waiting for the CPU",
    }
}

/// The first place of each range and operator, with the time of all that have them.
fn rows_by_range(split: &TimeSplit) -> Vec<(&Place, TimeParts)> {
    let mut rows: Vec<(&Place, TimeParts)> = Vec::new();
    let mut indices = FxHashMap::default();
    for place in split.places.iter().filter(|place| place.parts.total() > 0.0) {
        let index = *indices.entry((&place.range, &place.operator)).or_insert(rows.len());
        match rows.get_mut(index) {
            Some((_, parts)) => parts.add(&place.parts),
            None => rows.push((place, place.parts)),
        }
    }
    rows
}

/// What the GPU waits for.
pub fn waiting_lane(split: &TimeSplit, chart: &mut ChartBuilder) -> Lane {
    let mut lane = Lane::new("GPU waits for");
    let mut marks = FxHashMap::default();
    let mut drawn_until = split.extent[0];
    for span in &split.idle_spans {
        let mark = *marks
            .entry((span.part, span.place))
            .or_insert_with(|| chart.add_mark(waiting_mark(span.part, &split.places[span.place as usize])));
        lane.add_block([span.start, span.start + span.seconds], mark);
        drawn_until = drawn_until.max(span.start + span.seconds);
    }
    add_shares(split, drawn_until, &mut lane, chart);
    for part in PARTS_IN_BAR_ORDER.into_iter().filter(|&part| !matches!(part, TimePart::Uploads | TimePart::Downloads))
    {
        let (label, activity) = label_and_activity(part);
        if split.idle_spans.iter().any(|span| span.part == part) {
            chart.add_key(label, activity, Style::Plain);
        }
    }
    lane
}

fn waiting_mark(part: TimePart, place: &Place) -> Mark {
    let (what, activity) = label_and_activity(part);
    let names = [&place.call, &place.operator, &place.range];
    let innermost = names.into_iter().flatten().next().filter(|_| part == TimePart::Cpu);
    let places = names.into_iter().flatten().map(|name| Some(format!("in {}", &**name)));
    let detail = join_known(std::iter::once(innermost.map(|_| what.to_string())).chain(places));
    let mark = Mark::new(innermost.map_or(what, |name| name), detail, activity);
    if place.evidence.at.number > 0 { mark.with_evidence(&place.evidence) } else { mark }
}

/// Continues the lane from where the single stretches end, with the share of each part stacked.
fn add_shares(split: &TimeSplit, from: f64, lane: &mut Lane, chart: &mut ChartBuilder) {
    let width = split.seconds() / split.intervals.len() as f64;
    let mut marks = FxHashMap::default();
    for (index, parts) in split.intervals.iter().enumerate() {
        let [start, end] = [index, index + 1].map(|edge| split.extent[0] + edge as f64 * width);
        let mut foot: f64 = 0.0;
        for part in PARTS_IN_BAR_ORDER.into_iter().filter(|&part| parts[part] > 0.0 && end > from) {
            let (label, activity) = label_and_activity(part);
            let detail = || format!("the height is its share of each {}", units::seconds(width));
            let mark = *marks.entry(part).or_insert_with(|| chart.add_mark(Mark::new(label, detail(), activity)));
            let top = (foot + parts[part] / width).min(1.0);
            lane.blocks.push(Block { x: [start.max(from), end], y: [foot, top], mark });
            foot = top;
        }
    }
}
