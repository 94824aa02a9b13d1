//! Work that runs on the device at the same time, and so costs less wall time than its sum.

use offlens_model::{CallKind, Direction, Event, Range, Span, TimePart, TimeSplit};

use crate::{order::smallest_first, run::Process};

/// Judged: logs print start times with few digits, which alone makes short kernels seem to overlap a little. Kernels
/// count as concurrent only if together they last less than this share of their summed time.
const MAX_CONCURRENT_KERNEL_SHARE: f64 = 0.95;

pub struct Overlap {
    /// The share of copy time during which a kernel ran, where the log has a timeline that is exact enough.
    pub hidden_copy_share: Option<f64>,
    /// The share of copy time that the run waits for.
    pub exposed_copy_share: Range,
    /// The time during which any kernel ran, divided by the sum of the kernels' times.
    pub exposed_kernel_share: f64,
}

impl Overlap {
    pub fn of(process: &Process) -> Self {
        process.time_split.and_then(|split| Self::of_split(process, split)).unwrap_or_else(|| Self::of_spans(process))
    }

    /// Unlike the spans, a split covers every event.
    fn of_split(process: &Process, split: &TimeSplit) -> Option<Self> {
        if process.fault_burst_seconds().is_some() {
            return None;
        }
        let parts = split.parts_with_outside_work();
        let share_of =
            |exposed: f64, all: Option<f64>| all.filter(|&all| all > 0.0).map(|all| (exposed / all).min(1.0));
        let staging_seconds: f64 = Direction::BOTH.map(|direction| process.staging_seconds(direction)).iter().sum();
        let exposed_copy_share =
            share_of(parts.copies(), process.copy_seconds().map(|seconds| seconds + staging_seconds));
        Some(Self {
            hidden_copy_share: exposed_copy_share.map(|exposed| 1.0 - exposed),
            exposed_copy_share: Range::exact(exposed_copy_share.unwrap_or(1.0)),
            exposed_kernel_share: share_of(parts[TimePart::Kernels], process.kernel_seconds)
                .filter(|&share| share < MAX_CONCURRENT_KERNEL_SHARE)
                .unwrap_or(1.0),
        })
    }

    fn of_spans(process: &Process) -> Self {
        let has_exact_starts = process.sections.iter().all(|section| section.order.timeline.rounded_to.is_none());
        let spans: &[Span] = match process.timed {
            Some(section) if has_exact_starts => &section.order.timeline.spans,
            _ => &[],
        };
        let launches = spans.iter().filter(|span| matches!(span.event, Event::Launch(_)));
        let kernels: Vec<TimeInterval> = launches.map(TimeInterval::of).collect();
        let summed_seconds = total_seconds(&kernels);
        let busy = merge_overlapping(kernels);

        let hidden_copy_share = hidden_copy_share(process, &busy);
        let exposed_copy_share = match hidden_copy_share {
            Some(hidden) => Range::exact(1.0 - hidden),
            None => Range::new(1.0 - possibly_hidden_copy_share(process), 1.0, 1.0),
        };
        let has_several_streams = spans.iter().any(|span| span.stream != spans[0].stream);
        let busy_share = total_seconds(&busy) / summed_seconds;
        let kernels_are_concurrent = has_several_streams && busy_share < MAX_CONCURRENT_KERNEL_SHARE;
        let exposed_kernel_share = if kernels_are_concurrent { busy_share } else { 1.0 };
        Self { hidden_copy_share, exposed_copy_share, exposed_kernel_share }
    }
}

#[derive(Clone, Copy)]
struct TimeInterval {
    start: f64,
    end: f64,
}

impl TimeInterval {
    fn of(span: &Span) -> Self {
        Self { start: span.start, end: span.start + span.seconds }
    }
}

fn total_seconds(intervals: &[TimeInterval]) -> f64 {
    intervals.iter().map(|interval| interval.end - interval.start).sum()
}

/// The same time as intervals that are in order and do not touch.
fn merge_overlapping(mut intervals: Vec<TimeInterval>) -> Vec<TimeInterval> {
    smallest_first(&mut intervals, |interval| interval.start);
    let mut merged: Vec<TimeInterval> = Vec::new();
    for interval in intervals {
        match merged.last_mut() {
            Some(last) if interval.start <= last.end => last.end = last.end.max(interval.end),
            _ => merged.push(interval),
        }
    }
    merged
}

/// The share of copy time that lies within `busy`, the merged intervals of the kernels.
fn hidden_copy_share(process: &Process, busy: &[TimeInterval]) -> Option<f64> {
    if busy.is_empty() {
        return None;
    }
    let mut copy_seconds = 0.0;
    let mut hidden_seconds = 0.0;
    // A tool may list the copies in another section than the kernels.
    let spans = process.sections.iter().flat_map(|section| &section.order.timeline.spans);
    for copy in spans.filter(|span| matches!(span.event, Event::Copy(_))) {
        hidden_seconds += seconds_within(TimeInterval::of(copy), busy);
        copy_seconds += copy.seconds;
    }
    if copy_seconds > 0.0 { Some((hidden_seconds / copy_seconds).clamp(0.0, 1.0)) } else { None }
}

fn seconds_within(copy: TimeInterval, busy: &[TimeInterval]) -> f64 {
    let first_overlapping = busy.partition_point(|kernel| kernel.end <= copy.start);
    let overlapping = busy[first_overlapping..].iter().take_while(|kernel| kernel.start < copy.end);
    overlapping.map(|kernel| kernel.end.min(copy.end) - kernel.start.max(copy.start)).sum()
}

/// For a log without a timeline: the largest share of copy time that asynchronous copies could spend behind kernels.
fn possibly_hidden_copy_share(process: &Process) -> f64 {
    let has_asynchronous_copies =
        process.calls.iter().any(|call| matches!(call.kind, CallKind::AsyncCopy(_) | CallKind::Prefetch));
    if has_asynchronous_copies
        && let Some(kernel_seconds) = process.kernel_seconds
        && let Some(copy_seconds) = process.copy_seconds()
        && copy_seconds > 0.0
    {
        return (kernel_seconds / copy_seconds).min(1.0);
    }
    0.0
}
