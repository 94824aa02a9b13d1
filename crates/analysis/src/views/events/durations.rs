//! How long each event of a folded sequence takes.
//!
//! The simple answer is the mean time of all events of its kind. But a profiler's copies have no site, so a small copy
//! in every step and a large one at the end are of one kind. Where the log timed events one by one, the sequence is
//! therefore unrolled beside those times, and each folded event gets the mean of its own. Only the first events of a
//! long run are kept one by one, so the folded events beyond them share what is left of their kind's time.

use offlens_model::{Event, Sequence, Span, Step};
use rustc_hash::FxHashMap;

use super::folded::FoldedEvent;
use crate::views::context::{PricedProcess, ViewContext};

/// The time of one event.
#[derive(Clone, Copy)]
pub struct EventDuration {
    pub seconds: f64,
    pub is_from_log: bool,
}

/// A number of events, and the time that they take together.
#[derive(Clone, Copy, Default)]
struct EventTotal {
    count: f64,
    seconds: f64,
}

impl EventTotal {
    fn mean_seconds(self) -> Option<f64> {
        if self.count > 0.0 { Some(self.seconds / self.count) } else { None }
    }
}

/// One duration for each of `events`, which are the folded events of `sequence`.
pub fn event_durations(
    context: &ViewContext,
    priced: &PricedProcess,
    sequence: &Sequence,
    events: &[FoldedEvent],
) -> Vec<EventDuration> {
    let own_means = means_of_timed_events(priced, sequence, events.len());
    let mut left_over = FxHashMap::<Event, EventTotal>::default();
    for (folded, own_mean) in events.iter().zip(&own_means) {
        let rest = left_over.entry(folded.event).or_default();
        rest.seconds += (mean_of_kind(context, priced, folded.event).seconds - own_mean.unwrap_or(0.0)) * folded.times;
        if own_mean.is_none() {
            rest.count += folded.times;
        }
    }
    let duration = |(folded, own_mean): (&FoldedEvent, Option<f64>)| {
        if let Some(seconds) = own_mean {
            return EventDuration { seconds, is_from_log: true };
        }
        let of_kind = mean_of_kind(context, priced, folded.event);
        let rest = left_over[&folded.event];
        if rest.seconds > 0.0 { EventDuration { seconds: rest.seconds / rest.count, ..of_kind } } else { of_kind }
    };
    events.iter().zip(own_means).map(duration).collect()
}

/// The mean time of all events of this kind in the process.
fn mean_of_kind(context: &ViewContext, priced: &PricedProcess, event: Event) -> EventDuration {
    let PricedProcess { process, costs, .. } = priced;
    let from_log = |seconds| EventDuration { seconds, is_from_log: true };
    let modelled = |seconds| EventDuration { seconds, is_from_log: false };
    match event {
        Event::Copy(index) => {
            let index = index as usize;
            let seconds = priced.copy_seconds(index) / process.transfers[index].count.max(1) as f64;
            EventDuration { seconds, is_from_log: !priced.copy_time_is_modelled(index) }
        }
        Event::Launch(index) => {
            let kernel = &process.kernels[index as usize];
            let launches = kernel.launches.max(1) as f64;
            match kernel.time {
                Some(time) => from_log(time.seconds / launches),
                None => modelled(context.cx.least_kernel_seconds(kernel) / launches + costs.launch.estimate),
            }
        }
        // The cost is that of an allocation and its free together.
        Event::Allocate(index) | Event::Free(index) => modelled(costs.allocation[index as usize].estimate / 2.0),
        Event::Fill => match process.fills.and_then(|fills| Some(fills.time?.seconds / fills.count.max(1) as f64)) {
            Some(seconds) => from_log(seconds),
            None => modelled(costs.launch.estimate),
        },
        Event::Wait => modelled(0.0),
    }
}

/// For each folded event, the mean of the single events that it stands for and that the log timed.
fn means_of_timed_events(priced: &PricedProcess, sequence: &Sequence, event_count: usize) -> Vec<Option<f64>> {
    let Some(section) = priced.process.timed.filter(|section| std::ptr::eq(&section.order.sequence, sequence)) else {
        return vec![None; event_count];
    };
    let totals = vec![EventTotal::default(); event_count];
    let mut unroller = SequenceUnroller { spans: &section.order.timeline.spans, folded_index: 0, totals };
    unroller.unroll(&sequence.steps);
    unroller.totals.into_iter().map(EventTotal::mean_seconds).collect()
}

/// Goes through every round of every loop, and takes one timed event for each event that runs on the device.
struct SequenceUnroller<'a> {
    /// The timed events that are not yet taken.
    spans: &'a [Span],
    folded_index: usize,
    /// For each folded event, the timed events that were taken for it.
    totals: Vec<EventTotal>,
}

impl SequenceUnroller<'_> {
    /// Returns `false` once the timed events run out or differ from the sequence, which ends the work.
    fn unroll(&mut self, steps: &[Step]) -> bool {
        steps.iter().all(|step| match step {
            Step::Once(event) => self.take(*event),
            Step::Repeat { times, body } => self.unroll_loop(*times, body),
        })
    }

    fn unroll_loop(&mut self, times: u64, body: &[Step]) -> bool {
        let first_index = self.folded_index;
        let spans_before = self.spans.len();
        for _ in 0..times {
            self.folded_index = first_index;
            if !self.unroll(body) {
                return false;
            }
            // If this round used no timed event, no later round will. There may be billions of rounds, so stop here.
            if self.spans.len() == spans_before {
                break;
            }
        }
        true
    }

    fn take(&mut self, event: Event) -> bool {
        let runs_on_device = !matches!(event, Event::Allocate(_) | Event::Free(_) | Event::Wait);
        if runs_on_device {
            let Some(span) = self.spans.split_off_first().filter(|span| span.event == event) else { return false };
            let total = &mut self.totals[self.folded_index];
            total.count += 1.0;
            total.seconds += span.seconds;
        }
        self.folded_index += 1;
        true
    }
}
