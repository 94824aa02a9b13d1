//! A lane for each array, which shows when it was on the device and when it was copied. The kernels that ran in between
//! are above those lanes, and the device memory in use is below them.

use offlens_model::{
    Activity, Allocation, Direction, Event, Name, units,
    views::{Block, Chart, Lane, Mark, Style, View},
};
use rustc_hash::FxHashMap;

use super::{
    folded::{FoldedLayout, LaidOutEvent, dropped_events_note, folded_events},
    marks::{EventLists, describe_allocation_size, how_often, mean_allocation_bytes},
};
use crate::{
    order::{FirstSeenMap, largest_first},
    views::{
        builders::{ChartBuilder, array_and_site, axes, copy_activity, direction_label, join_known, lanes_drawing},
        context::{PricedProcess, ViewContext},
    },
};

/// Judged: more lanes than this do not fit on a screen, and the arrays that move the least matter the least.
const MAX_ARRAY_LANES: usize = 40;
/// Judged: copies matter far more than allocations, but a large array that is never copied still outranks a scalar.
const WEIGHT_OF_ALLOCATED_BYTE: f64 = 1e-6;
/// Judged: the chart is not to scale. A kernel needs room for its name, a copy for a line number, an allocation for none.
const LAUNCH_WIDTH: f64 = 2.0;
const COPY_WIDTH: f64 = 1.0;
const ALLOCATION_WIDTH: f64 = 0.25;

/// `None` if the order of events is unknown, or if no array has a name.
pub fn chart(context: &ViewContext, priced: &PricedProcess) -> Option<Chart> {
    let sequence = priced.process.sequence?;
    let lists = EventLists::of_process(priced.process);
    let mut names = arrays_by_traffic(&lists);
    let array_count = names.len();
    if array_count == 0 {
        return None;
    }
    names.truncate(MAX_ARRAY_LANES);
    let arrays = ChartedArrays { lists, names };

    let mut chart = ChartBuilder::new(View::Arrays, "array-lives", "Arrays on the GPU");
    let widths: Vec<f64> = folded_events(&sequence.steps).iter().map(|folded| arrays.width_of(folded.event)).collect();
    let layout = FoldedLayout::new(&sequence.steps, &widths, &mut chart);
    let mut array_lanes = arrays.lanes_with_backdrops(&layout, &mut chart);
    let kernel_lane = arrays.add_copies_and_launches(context, &layout, &mut array_lanes, &mut chart);
    let memory_lane = memory_lane(&layout, arrays.lists.allocations, priced.process.peak_device_bytes, &mut chart);
    add_keys(&mut chart);

    let mut caption = String::from(
        "This chart shows when each array is on the GPU, and when the program copies it. ↑ is a copy to the GPU, and ↓ \
         is a copy back to the CPU. The number is the source line. The events are in order, but their widths are not \
         times. Each name has one lane, so an array that has two names has two lanes.",
    );
    if array_count > MAX_ARRAY_LANES {
        caption +=
            &format!(" The chart shows the {MAX_ARRAY_LANES} arrays with the most bytes copied, of {array_count}.");
    }
    caption += &dropped_events_note(sequence);
    let lanes = layout.bracket_lanes.into_iter().chain([kernel_lane]).chain(array_lanes).chain([memory_lane]);
    Some(chart.finish(&caption, lanes_drawing(axes::linear("Order of events", None, layout.end), lanes)))
}

fn add_keys(chart: &mut ChartBuilder) {
    for direction in Direction::BOTH {
        chart.add_key(direction_label(direction), copy_activity(direction), Style::Plain);
    }
    chart.add_key("GPU memory in use", Activity::Allocation, Style::Plain);
    chart.add_key("The array is on the GPU", Activity::Allocation, Style::Faint);
}

/// The named arrays of a process, those that move the most first. A copy without a size counts as one byte.
fn arrays_by_traffic<'a>(lists: &EventLists<'a>) -> Vec<&'a Name> {
    let mut weights = FirstSeenMap::<&Name, f64>::default();
    for row in lists.transfers {
        if let Some(array) = &row.array {
            *weights.entry(array).or_default() += row.bytes.unwrap_or(row.count) as f64;
        }
    }
    for row in lists.allocations {
        if let Some(array) = &row.array {
            *weights.entry(array).or_default() += row.all.bytes as f64 * WEIGHT_OF_ALLOCATED_BYTE;
        }
    }
    let mut arrays = Vec::from_iter(weights);
    largest_first(&mut arrays, |&(_, weight)| weight);
    arrays.into_iter().map(|(array, _)| array).collect()
}

struct ChartedArrays<'a> {
    lists: EventLists<'a>,
    /// The arrays that have a lane, in the order of the lanes.
    names: Vec<&'a Name>,
}

impl ChartedArrays<'_> {
    /// The index of the lane of the array that an event is about.
    fn lane_of(&self, event: Event) -> Option<usize> {
        let array = match event {
            Event::Copy(index) => self.lists.transfers[index as usize].array.as_ref()?,
            Event::Allocate(index) | Event::Free(index) => self.lists.allocations[index as usize].array.as_ref()?,
            Event::Launch(_) | Event::Wait | Event::Fill => return None,
        };
        self.names.iter().position(|&name| name == array)
    }

    fn width_of(&self, event: Event) -> f64 {
        match (event, self.lane_of(event)) {
            (Event::Launch(_), _) => LAUNCH_WIDTH,
            (Event::Copy(_), Some(_)) => COPY_WIDTH,
            (Event::Allocate(_) | Event::Free(_), Some(_)) => ALLOCATION_WIDTH,
            _ => 0.0,
        }
    }

    /// The arrays' lanes, with a backdrop from each allocation to its free, or to the end if it is never freed.
    fn lanes_with_backdrops(&self, layout: &FoldedLayout, chart: &mut ChartBuilder) -> Vec<Lane> {
        let mut lanes: Vec<Lane> = self.names.iter().map(|name| Lane::new(name)).collect();
        let mut marks = FxHashMap::default();
        // For each row of allocations, the indexes of its blocks that are not yet freed.
        let mut open_blocks = FxHashMap::<u32, Vec<usize>>::default();
        for &LaidOutEvent { event, x: [start, end], .. } in &layout.events {
            let Some(lane_index) = self.lane_of(event) else { continue };
            let lane = &mut lanes[lane_index];
            if let Event::Allocate(row) = event {
                let allocation = &self.lists.allocations[row as usize];
                let mark = *marks.entry(row).or_insert_with(|| chart.add_mark(backdrop_mark(allocation)));
                open_blocks.entry(row).or_default().push(lane.blocks.len());
                lane.add_block([start, layout.end], mark);
            } else if let Event::Free(row) = event
                && let Some(block) = open_blocks.get_mut(&row).and_then(Vec::pop)
            {
                lane.blocks[block].x[1] = end;
            }
        }
        lanes
    }

    /// Adds each copy to its array's lane, and returns a lane with the launches.
    fn add_copies_and_launches(
        &self,
        context: &ViewContext,
        layout: &FoldedLayout,
        array_lanes: &mut [Lane],
        chart: &mut ChartBuilder,
    ) -> Lane {
        let mut kernel_lane = Lane::new("Kernels");
        let mut marks = FxHashMap::default();
        for &LaidOutEvent { event, times, x } in &layout.events {
            let lane = match (event, self.lane_of(event)) {
                (Event::Launch(_), _) => &mut kernel_lane,
                (Event::Copy(_), Some(index)) => &mut array_lanes[index],
                _ => continue,
            };
            let new_mark = || chart.add_mark(self.copy_or_launch_mark(context, event, times));
            lane.add_block(x, *marks.entry((event, times.to_bits())).or_insert_with(new_mark));
        }
        kernel_lane
    }

    fn copy_or_launch_mark(&self, context: &ViewContext, event: Event, times: f64) -> Mark {
        let mark = self.lists.mark(context, event, how_often(times));
        // This chart is about copies, so only they are flagged.
        let Event::Copy(index) = event else { return mark.with_style(Style::Plain) };
        // The lane already has the array's name, so the label gives the direction and the source line.
        let row = &self.lists.transfers[index as usize];
        let arrow = match row.direction {
            Direction::ToDevice => "↑",
            Direction::ToHost => "↓",
            Direction::Other => "↔",
        };
        let line = row.location.as_ref().map(|location| location.line.to_string()).unwrap_or_default();
        Mark { label: format!("{arrow}{line}"), detail: format!("{}, {}", mark.label, mark.detail), ..mark }
    }
}

fn backdrop_mark(row: &Allocation) -> Mark {
    let detail = join_known([
        Some("on the GPU".into()),
        describe_allocation_size(row),
        row.location.as_ref().map(|location| format!("allocated at {location}")),
        how_often(row.all.count as f64),
    ]);
    Mark::new(row.array.as_deref().unwrap_or_default(), detail, Activity::Allocation)
        .with_subjects(array_and_site(row.array.as_ref(), None))
        .with_evidence(&row.evidence)
        .with_style(Style::Faint)
}

/// The bytes in use from one point of the axis to the next level's.
struct MemoryLevel {
    start: f64,
    bytes: f64,
}

/// Each allocation counts with the mean size of its row.
fn memory_levels(layout: &FoldedLayout, allocations: &[Allocation]) -> Vec<MemoryLevel> {
    let mut levels: Vec<MemoryLevel> = Vec::new();
    let mut bytes: f64 = 0.0;
    for &LaidOutEvent { event, x: [event_start, event_end], .. } in &layout.events {
        let (start, change) = match event {
            Event::Allocate(row) => (event_start, mean_allocation_bytes(&allocations[row as usize])),
            Event::Free(row) => (event_end, -mean_allocation_bytes(&allocations[row as usize])),
            _ => continue,
        };
        bytes = (bytes + change).max(0.0);
        levels.pop_if(|level| level.start == start);
        levels.push(MemoryLevel { start, bytes });
    }
    levels
}

fn memory_lane(
    layout: &FoldedLayout,
    allocations: &[Allocation],
    logged_peak: Option<u64>,
    chart: &mut ChartBuilder,
) -> Lane {
    let levels = memory_levels(layout, allocations);
    let highest = levels.iter().map(|level| level.bytes).fold(0.0, f64::max);
    let peak = units::bytes(logged_peak.map_or(highest, |peak| peak as f64));
    let mut lane = Lane { gauge: true, ..Lane::new(&format!("Peak {peak}")) };
    let mut marks = FxHashMap::default();
    for (index, &MemoryLevel { start, bytes }) in levels.iter().enumerate() {
        // Mean sizes are fractions, so freeing everything can leave a part of a byte.
        if bytes < 1.0 {
            continue;
        }
        let mark = *marks.entry(bytes as u64).or_insert_with(|| {
            let detail = format!("of GPU memory in use, and the peak is {peak}");
            chart.add_mark(Mark::new(&units::bytes(bytes), detail, Activity::Allocation))
        });
        let end = levels.get(index + 1).map_or(layout.end, |next| next.start);
        lane.blocks.push(Block { x: [start, end], y: [0.0, bytes / highest], mark });
    }
    lane
}
