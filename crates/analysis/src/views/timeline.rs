//! The events of each process: on the log's clock where it has one, and in order with repeats folded.

use offlens_model::{views::*, *};
use rustc_hash::FxHashMap;

use super::{Account, Scene, durations, events::*, shapes::*};
use crate::order::largest_first;

const KINDS: [(&str, Activity); 6] = [
    ("To device", Activity::Upload),
    ("To host", Activity::Download),
    ("Kernels", Activity::Kernel),
    ("Within the device", Activity::DeviceMemory),
    ("Allocations", Activity::Allocation),
    ("Waits", Activity::Wait),
];
/// With more streams than this, lanes are by kind of activity.
const STREAMS: usize = 24;

pub(super) fn add(scene: &Scene, views: &mut Views) {
    add_per_process(scene, views, |scene, account| {
        let timed = account.process.timed.map(|section| on_the_clock(scene, section));
        let repeats = |sequence: &&Sequence| sequence.steps.iter().any(|step| matches!(step, Step::Repeat { .. }));
        let sequence = account.process.sequence.filter(|sequence| timed.is_none() || repeats(sequence));
        timed.into_iter().chain(sequence.and_then(|sequence| in_order(scene, account, sequence))).collect()
    });
}

fn kind(activity: Activity) -> usize {
    KINDS.iter().position(|kind| kind.1 == activity).unwrap_or(0)
}

fn on_the_clock(scene: &Scene, section: &Section) -> Chart {
    let TimedEvents { spans, density, extent } = &section.order.timeline;
    let lists =
        Lists::new(&section.gpu.kernels, &section.gpu.transfers, &section.gpu.allocations, &section.order.successions);
    let [start, end] = extent.unwrap_or_default();
    let mut spans: Vec<&Span> = spans.iter().collect();
    largest_first(&mut spans, |span| -span.start);
    let mut streams: Vec<u32> = Vec::new();
    for span in &spans {
        if let (Err(at), true) = (streams.binary_search(&span.stream), streams.len() <= STREAMS) {
            streams.insert(at, span.stream);
        }
    }
    if !(2..=STREAMS).contains(&streams.len()) || !density.bins.is_empty() {
        streams.clear();
    }
    let mut all: Vec<Lane> = KINDS.iter().map(|(label, _)| lane(label)).collect();
    all.extend(streams.iter().map(|stream| lane(&format!("Stream {stream}"))));
    let (mut sketch, mut marks, mut drawn_to) = (Sketch::default(), FxHashMap::default(), start);
    for span in spans {
        let mark = *marks.entry(span.event).or_insert_with(|| {
            let mark = lists.mark(scene, span.event, None);
            // Nearly every launch of a kernel would carry its flag.
            let style = if mark.activity == Activity::Kernel { Style::Plain } else { mark.style };
            sketch.add(mark, style)
        });
        let by_kind = kind(sketch.marks[mark as usize].activity);
        let lane = streams.binary_search(&span.stream).map_or(by_kind, |stream| KINDS.len() + stream);
        all[lane].blocks.push(block(span.start - start, span.start + span.seconds - start, mark));
        drawn_to = drawn_to.max(span.start + span.seconds);
    }
    let mut caption = String::from("Measured on the device's clock, from the first event.");
    if !density.bins.is_empty() {
        busy_shares(density, [start, drawn_to], &mut all, &mut sketch);
        caption += &format!(
            " After {}, bars show the busy share of each {}.",
            units::counted(section.order.timeline.spans.len() as u64, "event", "events"),
            units::seconds(density.bin_seconds),
        );
    }
    sketch.activity_keys();
    all.retain(|lane| !lane.blocks.is_empty());
    let drawing =
        Drawing::Lanes(Lanes { x: linear("Time", Some(Unit::Seconds), end - start), lanes: all, clock: true });
    let chart = sketch.chart(View::Timeline, ["timeline", "Timeline", &caption], drawing);
    Chart { choice: Some("Real time".into()), ..chart }
}

/// Continues the lanes from `drawn_to`, where the events that were kept one by one end.
fn busy_shares(density: &Density, [start, drawn_to]: [f64; 2], all: &mut [Lane], sketch: &mut Sketch) {
    for (at, (lane, (label, activity))) in all.iter_mut().zip(KINDS).enumerate().take(4) {
        let mut shared_mark = None;
        for (bin, busy) in density.bins.iter().map(|busy| busy[at]).enumerate().filter(|(_, busy)| *busy > 0.0) {
            let [from, to] = [bin, bin + 1].map(|edge| density.start + edge as f64 * density.bin_seconds);
            if to > drawn_to {
                let new = || sketch.add(mark(label, "busy share".into(), activity, Vec::new(), None), Style::Plain);
                let (mark, share) = (*shared_mark.get_or_insert_with(new), busy / density.bin_seconds);
                lane.blocks.push(Block { x: [from.max(drawn_to) - start, to - start], y: [0.0, share.min(1.0)], mark });
            }
        }
    }
}

fn in_order(scene: &Scene, account: &Account, sequence: &Sequence) -> Option<Chart> {
    let (mut sketch, lists) = (Sketch::default(), Lists::of(account));
    let places = Folded::new(&sequence.steps, &|_, _| 0.0, &mut sketch).events;
    let durations = durations::of(scene, account, sequence, &places);
    let folded = Folded::new(&sequence.steps, &|at, _| durations[at].0 * places[at].times, &mut sketch);
    let mut by_kind: Vec<Lane> = KINDS.iter().map(|(label, _)| lane(label)).collect();
    let (mut marks, mut modelled, mut guessed_kernels) = (FxHashMap::default(), false, false);
    for (&Placed { event, times, x: [from, to] }, &(each, known)) in folded.events.iter().zip(&durations) {
        let at_least = !known && matches!(event, Event::Launch(_));
        modelled |= !known && each > 0.0;
        guessed_kernels |= at_least;
        let mark = *marks.entry((event, [times, each].map(f64::to_bits))).or_insert_with(|| {
            let hedge = ["about ", "at least ", ""][usize::from(at_least) + 2 * usize::from(known)];
            let all =
                if times > 1.0 { format!(" each and {} in all", units::seconds(each * times)) } else { "".into() };
            let time = (each > 0.0).then(|| format!("{hedge}{}{all}", units::seconds(each)));
            let mark = lists.mark(scene, event, Some(listed(&[how_often(times), time])));
            let style = mark.style;
            sketch.add(mark, style)
        });
        by_kind[kind(sketch.marks[mark as usize].activity)].blocks.push(block(from, to, mark));
    }
    let caption = format!(
        "In order, without the host's time between events. A repeat is drawn once, as wide as all its rounds. {}{}{}",
        if modelled { "Widths are modelled where the log has no time." } else { "Widths are measured." },
        if guessed_kernels { " Kernels are drawn at their least: each mapped byte read once." } else { "" },
        left_out(sequence),
    );
    sketch.activity_keys();
    let x = linear(if modelled { "Modelled time" } else { "Summed time" }, Some(Unit::Seconds), folded.end);
    let drawing = lanes(x, folded.repeats.into_iter().chain(by_kind).collect());
    let chart = sketch.chart(View::Timeline, ["sequence", "Events in order", &caption], drawing);
    (folded.end > 0.0).then(|| Chart { choice: Some("Folded".into()), ..chart })
}
