//! Lays a folded sequence out along an axis. The body of each loop is drawn once, under a bracket.

use offlens_model::{
    Activity, Event, Sequence, Step, units,
    views::{Lane, Mark},
};

use crate::views::builders::ChartBuilder;

/// Judged: loops that are nested deeper than this get no bracket, since more lanes would crowd out the events.
const BRACKET_LANES: usize = 3;

/// One event of a folded sequence. It stands for `times` events of the run.
#[derive(Clone, Copy)]
pub struct FoldedEvent {
    pub event: Event,
    pub times: f64,
}

/// The events of `steps` in order, with the body of each loop once.
pub fn folded_events(steps: &[Step]) -> Vec<FoldedEvent> {
    let mut events = Vec::new();
    push_folded_events(steps, 1.0, &mut events);
    events
}

fn push_folded_events(steps: &[Step], outer_times: f64, events: &mut Vec<FoldedEvent>) {
    for step in steps {
        match step {
            Step::Once(event) => events.push(FoldedEvent { event: *event, times: outer_times }),
            Step::Repeat { times, body } => push_folded_events(body, outer_times * *times as f64, events),
        }
    }
}

/// A [`FoldedEvent`] with its start and end on the axis.
#[derive(Clone, Copy)]
pub struct LaidOutEvent {
    pub event: Event,
    pub times: f64,
    pub x: [f64; 2],
}

#[derive(Default)]
pub struct FoldedLayout {
    /// In the order of [`folded_events`].
    pub events: Vec<LaidOutEvent>,
    /// A bracket over each loop. The outermost loops are in the first lane.
    pub bracket_lanes: [Lane; BRACKET_LANES],
    pub end: f64,
}

/// The loops around some steps.
#[derive(Clone, Copy)]
struct EnclosingLoops {
    depth: usize,
    /// How often the steps run in all.
    times: f64,
}

impl FoldedLayout {
    /// `widths` has one entry for each of the [`folded_events`] of `steps`. The brackets' marks are added to `chart`.
    pub fn new(steps: &[Step], widths: &[f64], chart: &mut ChartBuilder) -> Self {
        let mut layout = Self::default();
        layout.bracket_lanes[0].label = "Repeats".into();
        layout.lay_out(steps, EnclosingLoops { depth: 0, times: 1.0 }, widths, chart);
        layout
    }

    fn lay_out(&mut self, steps: &[Step], outer: EnclosingLoops, widths: &[f64], chart: &mut ChartBuilder) {
        for step in steps {
            let start = self.end;
            let index = self.events.len();
            match step {
                Step::Once(event) => {
                    if widths[index].is_finite() {
                        self.end += widths[index];
                    }
                    self.events.push(LaidOutEvent { event: *event, times: outer.times, x: [start, self.end] });
                }
                Step::Repeat { times, body } => {
                    let inner = EnclosingLoops { depth: outer.depth + 1, times: outer.times * *times as f64 };
                    self.lay_out(body, inner, widths, chart);
                    if outer.depth < BRACKET_LANES && self.end > start {
                        let mark = chart.add_mark(bracket_mark(&self.events[index..], *times, outer));
                        self.bracket_lanes[outer.depth].add_block([start, self.end], mark);
                    }
                }
            }
        }
    }
}

/// An outermost loop that launches kernels is called a step, since it is usually the program's time step.
fn bracket_mark(body: &[LaidOutEvent], times: u64, outer: EnclosingLoops) -> Mark {
    let launches_kernels = body.iter().any(|inside| matches!(inside.event, Event::Launch(_)));
    let prefix = if launches_kernels && outer.depth == 0 { "step " } else { "" };
    let events_per_round = body.iter().map(|inside| inside.times).sum::<f64>() / outer.times / times as f64;
    let events = units::counted(events_per_round.round() as u64, "event", "events");
    Mark::new(
        &format!("{prefix}× {}", units::count(times)),
        format!("each repeat has {events}, and one repeat is drawn"),
        Activity::Unknown,
    )
}

/// The sentence that a caption adds if the sequence had no room for all events. It starts with a space.
pub fn dropped_events_note(sequence: &Sequence) -> String {
    if sequence.dropped == 0 {
        return String::new();
    }
    format!(
        " The chart leaves out the last {}, but the totals count every event.",
        units::counted(sequence.dropped, "event", "events")
    )
}
