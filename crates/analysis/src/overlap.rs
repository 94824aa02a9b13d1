//! Work that runs on the device at the same time, and so costs less wall time than its sum.

use offlens_model::*;

use crate::{order::largest_first, run::Process};

pub struct Overlap {
    /// The share of copy time during which a kernel ran, where the log has a timeline.
    pub hidden: Option<f64>,
    /// The share of copy time that the run waits for.
    pub exposed: Range,
    /// The time during which any kernel ran, over the sum of their times.
    pub kernels: f64,
}

impl Overlap {
    pub fn of(process: &Process) -> Self {
        let spans = process.timed.map_or(&[][..], |section| &section.order.timeline.spans);
        let mut busy: Vec<[f64; 2]> = spans
            .iter()
            .filter(|span| matches!(span.event, Event::Launch(_)))
            .map(|span| [span.start, span.start + span.seconds])
            .collect();
        let length = |spans: &[[f64; 2]]| spans.iter().map(|[start, end]| end - start).sum::<f64>();
        let summed = length(&busy);
        largest_first(&mut busy, |span| -span[0]);
        busy.dedup_by(|next, kept| {
            let overlaps = next[0] <= kept[1];
            kept[1] = if overlaps { kept[1].max(next[1]) } else { kept[1] };
            overlaps
        });
        let hidden = hidden_share(process, &busy);
        let exposed =
            hidden.map_or(Range::new(1.0 - may_be_hidden(process), 1.0, 1.0), |hidden| Range::exact(1.0 - hidden));
        // Starts are printed with few digits, which alone makes short kernels seem to overlap.
        let streams = spans.iter().any(|span| span.stream != spans[0].stream);
        let kernels = Some(length(&busy) / summed).filter(|&share| streams && share < 0.95).unwrap_or(1.0);
        Self { hidden, exposed, kernels }
    }
}

/// Without a timeline: the most of the copy time that asynchronous copies could spend behind kernels.
fn may_be_hidden(process: &Process) -> f64 {
    let asynchronous =
        process.calls.iter().any(|call| matches!(call.kind, CallKind::AsyncCopy(_) | CallKind::Prefetch));
    match process.kernel_seconds.zip(process.copy_seconds()) {
        Some((kernels, copies)) if asynchronous && copies > 0.0 => (kernels / copies).min(1.0),
        _ => 0.0,
    }
}

/// `busy` are the intervals during which a kernel ran, in order and apart. The copies may be in a table of their own.
fn hidden_share(process: &Process, busy: &[[f64; 2]]) -> Option<f64> {
    let (mut all, mut hidden) = (0.0, 0.0);
    let spans = process.sections.iter().flat_map(|section| &section.order.timeline.spans);
    for copy in spans.filter(|span| matches!(span.event, Event::Copy(_))) {
        let end = copy.start + copy.seconds;
        let during =
            busy[busy.partition_point(|kernel| kernel[1] <= copy.start)..].iter().take_while(|kernel| kernel[0] < end);
        hidden += during.map(|kernel| kernel[1].min(end) - kernel[0].max(copy.start)).sum::<f64>();
        all += copy.seconds;
    }
    (all > 0.0 && !busy.is_empty()).then(|| (hidden / all).clamp(0.0, 1.0))
}
