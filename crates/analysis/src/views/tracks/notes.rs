//! What tracks cannot show, or show differently from how it happened.

use std::collections::BTreeSet;

use offlens_model::{
    Prose, Totals, limits, units,
    views::{ProcessTracks, Slice, SliceBytes, SliceKind, TimeSource},
};

use crate::run::Run;

/// Each is said once, however many processes it applies to, and in the order of the variants.
pub type Limitations = BTreeSet<Limitation>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limitation {
    NoStartTimes,
    ModelledLengths,
    KernelsAtLowerBound,
    MeanLengths,
    TimerTree,
    MeansOverRanks,
    NarrowedTimers,
    RoundedStarts,
    ReplayedKernels,
    FoldedRounds { after: usize },
    MissingEvents { shown: u64, of: u64 },
    DifferingBytes { shown: u64, of: u64 },
    OnlyFirstTimedEvents,
    OnlyFirstIdleSpans,
    OnlyFirstOrderedEvents,
    IncompleteLog,
    OnlyBusiest { drawn: usize, of: usize },
    ProcessesWithoutOrder { count: usize },
    NoCommonClock,
}

impl Limitation {
    /// What a slice with such a length needs to be said of it.
    fn of_time_source(source: TimeSource) -> Option<Self> {
        match source {
            TimeSource::Measured => None,
            TimeSource::Mean => Some(Self::MeanLengths),
            TimeSource::Sum => Some(Self::TimerTree),
            TimeSource::Modelled => Some(Self::ModelledLengths),
            TimeSource::LowerBound => Some(Self::KernelsAtLowerBound),
        }
    }

    pub fn sentences(self) -> Prose {
        let count = |number: usize| units::count(number as u64);
        match self {
            Self::NoStartTimes => "The log has no usable start times. Events follow each other in the log's order, \
                                   without overlap and without the CPU's time between them."
                .into(),
            Self::ModelledLengths => {
                "Some times are estimates, not measurements. The argument `time` of each slice says which.".into()
            }
            Self::KernelsAtLowerBound => {
                "The log does not time the kernels. Each is drawn with the least time that it \
                                          can take, so the real kernels may be much longer."
                    .into()
            }
            Self::MeanLengths => "Events of one kind are drawn with their mean time, not each with its own.".into(),
            Self::TimerTree => "The log is a tree of timers, with no order of events. Each slice is the sum of all \
                                calls, and its position means nothing."
                .into(),
            Self::MeansOverRanks => {
                "The tree describes several ranks. Its times are those of one rank, or means over the ranks.".into()
            }
            Self::NarrowedTimers => {
                "Some timers together take longer than their caller, as threads do. They are drawn \
                                     narrower, and the argument `full_seconds` has their time."
                    .into()
            }
            Self::RoundedStarts => "The log rounds its start times, so gaps and overlaps may not be real.".into(),
            Self::ReplayedKernels => {
                "The profiler replayed the kernels, so their times are not those of a normal run.".into()
            }
            Self::FoldedRounds { after } => format!(
                "After {} events, the remaining rounds of a loop are drawn once, as wide as all of them together. The \
                 argument `count` says how many events a slice contains.",
                count(after)
            ),
            Self::MissingEvents { shown, of } => {
                format!("The slices show {} of the {} kernels and copies.", units::count(shown), units::count(of))
            }
            Self::DifferingBytes { shown, of } => format!(
                "The slices show {} bytes of copies. The log's own totals give {} bytes.",
                units::count(shown),
                units::count(of)
            ),
            Self::OnlyFirstTimedEvents => format!(
                "offlens keeps the first {} events of a process one by one. The counters show how busy the GPU was in \
                 the whole run.",
                count(limits::TIMED_EVENTS)
            ),
            Self::OnlyFirstIdleSpans => "Only the first gaps in the GPU's work are explained.".into(),
            Self::OnlyFirstOrderedEvents => {
                "The log has too many events that do not repeat, so its last events are left out.".into()
            }
            Self::IncompleteLog => "The log itself lacks some events.".into(),
            Self::OnlyBusiest { drawn, of } => {
                format!("Of {} processes, the {} busiest are drawn.", count(of), count(drawn))
            }
            Self::ProcessesWithoutOrder { count } => format!(
                "The analysis has only sums for {}, which the timeline leaves out.",
                units::counted(count as u64, "process", "processes")
            ),
            Self::NoCommonClock => "Each process starts at zero, so do not compare moments between processes.".into(),
        }
    }
}

/// What shows only when the drawn processes are set beside the whole run.
pub fn limitations_of_job(run: &Run, drawn: &[ProcessTracks]) -> Limitations {
    let slices: Vec<&Slice> = drawn.iter().flat_map(ProcessTracks::slices).collect();
    let mut limitations = Limitations::new();
    limitations.extend(slices.iter().filter_map(|slice| Limitation::of_time_source(slice.time_source?)));
    // A tree has timers in place of events, so its slices are not held against the totals.
    if slices.iter().any(|slice| slice.time_source != Some(TimeSource::Sum)) {
        let totals = run.totals();
        limitations.extend(missing_events(&totals, &slices).or_else(|| differing_bytes(&totals, &slices)));
    }
    let without_order = run.processes.iter().filter(|process| !super::can_be_drawn(process)).count();
    if without_order > 0 {
        limitations.insert(Limitation::ProcessesWithoutOrder { count: without_order });
    }
    if drawn.len() > 1 {
        limitations.insert(Limitation::NoCommonClock);
    }
    limitations
}

fn missing_events(totals: &Totals, slices: &[&Slice]) -> Option<Limitation> {
    let of = sum_of_known([totals.kernel_launches, totals.copies_to_device, totals.copies_to_host]);
    let kernels_and_copies = slices.iter().filter(|slice| slice.kind == SliceKind::Kernel || crosses_link(slice));
    let shown = sum_of_known(kernels_and_copies.map(|slice| slice.count));
    (shown < of).then_some(Limitation::MissingEvents { shown, of })
}

/// A filtered Cray trace lacks the lines of some arrays, and still has their bytes in its totals.
fn differing_bytes(totals: &Totals, slices: &[&Slice]) -> Option<Limitation> {
    let of = totals.bytes_to_device?.saturating_add(totals.bytes_to_host?);
    let mut shown: u64 = 0;
    let mut rounding = 0;
    for slice in slices.iter().filter(|slice| crosses_link(slice)) {
        let Some(size @ (SliceBytes::Exact(bytes) | SliceBytes::FromMean(bytes))) = slice.bytes else { continue };
        shown = shown.saturating_add(bytes);
        if matches!(size, SliceBytes::FromMean(_)) {
            rounding += 1;
        }
    }
    (shown.abs_diff(of) > rounding).then_some(Limitation::DifferingBytes { shown, of })
}

fn crosses_link(slice: &Slice) -> bool {
    matches!(slice.kind, SliceKind::Upload | SliceKind::Download)
}

fn sum_of_known(figures: impl IntoIterator<Item = Option<u64>>) -> u64 {
    figures.into_iter().flatten().fold(0, u64::saturating_add)
}
