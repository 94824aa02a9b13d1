//! The events of a process: on the log's clock where it has one, and in order with repeats folded.

use std::collections::BTreeSet;

use offlens_model::{
    Activity, Density, Event, Section, Sequence, Span, Step, TimedEvents, Unit, units,
    views::{Axis, Block, Chart, Drawing, Lane, Lanes, Mark, Style, View},
};
use rustc_hash::FxHashMap;

use super::{
    durations::{EventDuration, event_durations},
    folded::{FoldedLayout, LaidOutEvent, dropped_events_note, folded_events},
    marks::{EventLists, how_often},
};
use crate::{
    order::smallest_first,
    views::{
        builders::{ChartBuilder, axes, join_known, lanes_drawing},
        context::{PricedProcess, ViewContext},
        time_split::waiting_lane,
    },
};

/// The first four are in the order of the busy times in a bin of a [`Density`].
const ACTIVITY_LANES: [(&str, Activity); 6] = [
    ("To the GPU", Activity::Upload),
    ("To the CPU", Activity::Download),
    ("Kernels", Activity::Kernel),
    ("Within the GPU", Activity::DeviceMemory),
    ("Allocations", Activity::Allocation),
    ("Waits", Activity::Wait),
];
const ACTIVITIES_IN_DENSITY: usize = 4;
/// Judged: more lanes than this do not fit on a screen, so with more streams the lanes are by activity.
const MAX_STREAM_LANES: usize = 24;

pub fn charts(context: &ViewContext, priced: &PricedProcess) -> Vec<Chart> {
    let mut charts = Vec::new();
    if let Some(section) = priced.process.timed {
        charts.push(real_time_chart(context, section));
    }
    // Without repeats, the folded chart would show nothing that the one in real time does not.
    if let Some(sequence) = priced.process.sequence
        && (charts.is_empty() || sequence.steps.iter().any(|step| matches!(step, Step::Repeat { .. })))
    {
        charts.extend(folded_chart(context, priced, sequence));
    }
    charts
}

fn activity_lanes() -> Vec<Lane> {
    ACTIVITY_LANES.iter().map(|(label, _)| Lane::new(label)).collect()
}

fn lane_of_activity(activity: Activity) -> usize {
    ACTIVITY_LANES.iter().position(|&(_, of_lane)| of_lane == activity).unwrap_or(0)
}

/// The axis is the clock of the log, so that a time in a finding's evidence can be found on it.
fn real_time_chart(context: &ViewContext, section: &Section) -> Chart {
    let timeline = &section.order.timeline;
    let [mut start, mut end] = timeline.extent.unwrap_or_default();
    if let Some(split) = &section.time_split {
        (start, end) = (start.min(split.extent[0]), end.max(split.extent[1]));
    }
    let mut chart = ChartBuilder::new(View::Timeline, "timeline", "Timeline");
    let mut lanes = lanes_of_spans(context, section, &mut chart);
    let mut caption = String::from(
        "This chart shows when each kernel and each copy ran on the GPU. The times are measured. The axis uses the same \
         clock as the evidence of the findings.",
    );
    if !timeline.density.bins.is_empty() {
        let spans_end = timeline.spans.iter().map(|span| span.start + span.seconds).fold(start, f64::max);
        add_busy_shares(&timeline.density, spans_end, &mut lanes, &mut chart);
        caption += &format!(
            " Only the first {} are drawn one by one. After them, each bar covers {}, and its height is the share of \
             that time with work.",
            units::counted(timeline.spans.len() as u64, "event", "events"),
            units::seconds(timeline.density.bin_seconds),
        );
    }
    chart.add_activity_keys();
    if let Some(split) = &section.time_split {
        lanes.push(waiting_lane(split, &mut chart));
        caption += " The last lane shows why the GPU is idle during the steps. Within one idle period, the causes are not \
                    drawn in their true order.";
    }
    lanes.retain(|lane| !lane.blocks.is_empty());
    let x = axes::linear("Time", Some(Unit::Seconds), end - start);
    let x = Axis { range: x.range.map(|edge| start + edge), ..x };
    let chart = chart.finish(&caption, Drawing::Lanes(Lanes { x, lanes, clock: true }));
    Chart { choice: Some("Real time".into()), ..chart }
}

/// The streams that get a lane each, in order. Busy shares are kept by activity, so they rule out lanes by stream.
fn streams_with_lanes(timeline: &TimedEvents) -> Vec<u32> {
    let streams: BTreeSet<u32> = timeline.spans.iter().map(|span| span.stream).collect();
    if streams.len() < 2 || streams.len() > MAX_STREAM_LANES || !timeline.density.bins.is_empty() {
        return Vec::new();
    }
    streams.into_iter().collect()
}

/// A block for each event that was kept with its own time.
fn lanes_of_spans(context: &ViewContext, section: &Section, chart: &mut ChartBuilder) -> Vec<Lane> {
    let lists = EventLists::of_section(section);
    let streams = streams_with_lanes(&section.order.timeline);
    let mut lanes = if streams.is_empty() {
        activity_lanes()
    } else {
        streams.iter().map(|stream| Lane::new(&format!("Stream {stream}"))).collect()
    };
    let mut spans: Vec<&Span> = section.order.timeline.spans.iter().collect();
    smallest_first(&mut spans, |span| span.start);
    let mut marks = FxHashMap::default();
    for span in spans {
        let mark = *marks.entry(span.event).or_insert_with(|| {
            let mut mark = lists.mark(context, span.event, None);
            // A kernel's flag would be on every one of its launches, and so on most of the chart.
            if matches!(span.event, Event::Launch(_)) {
                mark.style = Style::Plain;
            }
            chart.add_mark(mark)
        });
        let lane = streams.binary_search(&span.stream).unwrap_or_else(|_| lane_of_activity(chart.activity_of(mark)));
        lanes[lane].add_block([span.start, span.start + span.seconds], mark);
    }
    lanes
}

/// Continues the lanes by activity from `spans_end`, where the events that were kept one by one end.
fn add_busy_shares(density: &Density, spans_end: f64, lanes: &mut [Lane], chart: &mut ChartBuilder) {
    let start_of_bin = |bin: usize| density.start + bin as f64 * density.bin_seconds;
    for (index, &(label, activity)) in ACTIVITY_LANES[..ACTIVITIES_IN_DENSITY].iter().enumerate() {
        let mut lane_mark = None;
        for (bin, busy_seconds) in density.bins.iter().map(|busy| busy[index]).enumerate() {
            let (start, end) = (start_of_bin(bin), start_of_bin(bin + 1));
            if busy_seconds > 0.0 && end > spans_end {
                let mark = *lane_mark.get_or_insert_with(|| {
                    chart.add_mark(Mark::new(label, "the height is the share of the time with work".into(), activity))
                });
                let share = (busy_seconds / density.bin_seconds).min(1.0);
                lanes[index].blocks.push(Block { x: [start.max(spans_end), end], y: [0.0, share], mark });
            }
        }
    }
}

/// `None` if no event takes any time.
fn folded_chart(context: &ViewContext, priced: &PricedProcess, sequence: &Sequence) -> Option<Chart> {
    let events = folded_events(&sequence.steps);
    let durations = event_durations(context, priced, sequence, &events);
    let widths: Vec<f64> = events.iter().zip(&durations).map(|(folded, each)| each.seconds * folded.times).collect();
    let mut chart = ChartBuilder::new(View::Timeline, "sequence", "Events in order");
    let layout = FoldedLayout::new(&sequence.steps, &widths, &mut chart);
    if layout.end <= 0.0 {
        return None;
    }
    let lists = EventLists::of_process(priced.process);
    let mut lanes = activity_lanes();
    let mut marks = FxHashMap::default();
    for (&LaidOutEvent { event, times, x }, &duration) in layout.events.iter().zip(&durations) {
        let mark = *marks.entry((event, times.to_bits(), duration.seconds.to_bits())).or_insert_with(|| {
            let detail = join_known([how_often(times), describe_duration(event, times, duration)]);
            chart.add_mark(lists.mark(context, event, Some(detail)))
        });
        lanes[lane_of_activity(chart.activity_of(mark))].add_block(x, mark);
    }
    chart.add_activity_keys();

    let has_modelled_widths = durations.iter().any(|duration| !duration.is_from_log && duration.seconds > 0.0);
    let has_untimed_kernels =
        events.iter().zip(&durations).any(|(folded, &each)| is_untimed_kernel(folded.event, each));
    let caption = folded_caption(has_modelled_widths, has_untimed_kernels) + &dropped_events_note(sequence);
    let axis_title = if has_modelled_widths { "Estimated time" } else { "Summed time" };
    let x = axes::linear(axis_title, Some(Unit::Seconds), layout.end);
    let chart = chart.finish(&caption, lanes_drawing(x, layout.bracket_lanes.into_iter().chain(lanes)));
    Some(Chart { choice: Some("Repeats drawn once".into()), ..chart })
}

fn is_untimed_kernel(event: Event, duration: EventDuration) -> bool {
    matches!(event, Event::Launch(_)) && !duration.is_from_log
}

/// "about 2.00 ms each and 40.0 ms in all".
fn describe_duration(event: Event, times: f64, duration: EventDuration) -> Option<String> {
    if duration.seconds <= 0.0 {
        return None;
    }
    let qualifier = if duration.is_from_log {
        ""
    } else if is_untimed_kernel(event, duration) {
        "at least "
    } else {
        "about "
    };
    let mut text = format!("{qualifier}{}", units::seconds(duration.seconds));
    if times > 1.0 {
        text += &format!(" each and {} in all", units::seconds(duration.seconds * times));
    }
    Some(text)
}

fn folded_caption(has_modelled_widths: bool, has_untimed_kernels: bool) -> String {
    let mut caption = String::from(
        "This chart shows the events in their order, without the time that the CPU works between them. Events that repeat \
         are drawn once, as wide as all their repeats together.",
    );
    caption += if has_modelled_widths {
        " Where the log gives no time, the width is an estimate."
    } else {
        " The widths are measured times."
    };
    if has_untimed_kernels {
        caption += " Each kernel is drawn with its shortest possible time, which is the time to read its arrays once.";
    }
    caption
}
