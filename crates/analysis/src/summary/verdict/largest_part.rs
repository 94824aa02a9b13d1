//! The largest part of the bar, for a run on a GPU.

use offlens_model::{Basis, Direction, Name, TimePart};

use super::health::{MIN_DOMINANT_SHARE, MIN_LEADING_SHARE};
use crate::{
    rules::{
        Diagnosis,
        shared::kernels::{longest_kernels_where, total_seconds},
    },
    run::Process,
    summary::gpu_time::{GpuTime, TimeUse, Total},
};

/// Kernels must take this share of the time for the longest one to be named. Judged: less would distract from the rest.
const MIN_MENTIONED_SHARE: f64 = 0.1;

const COPIES: TimeUse = TimeUse::Copies(Direction::ToDevice);
const KERNELS: TimeUse = TimeUse::Part(TimePart::Kernels);

pub struct LargestPart {
    /// Uploads and downloads count as one part.
    pub time_use: TimeUse,
    pub share: f64,
    pub is_estimated: bool,
    pub total: Total,
    pub total_seconds: f64,
    pub leading_kernel: Option<LeadingKernel>,
    /// The log has kernels, and the total has at most the least time that they can take.
    pub are_kernels_untimed: bool,
}

/// The longest kernel, if it stands out among the kernels.
pub struct LeadingKernel {
    pub label: Name,
    pub share_of_total: f64,
    pub is_most_of_total: bool,
}

impl LargestPart {
    pub fn of(diagnosis: &Diagnosis) -> Option<Self> {
        let process = diagnosis.process;
        let time = GpuTime::of(process, &diagnosis.costs)?;
        let total_seconds = time.seconds();
        let share_of = |wanted: TimeUse| {
            let parts = time.parts.iter().filter(|&&(time_use, _)| with_copies_as_one(time_use) == wanted);
            parts.map(|(_, seconds)| seconds / total_seconds).sum::<f64>()
        };
        let uses = time.parts.iter().map(|&(time_use, _)| with_copies_as_one(time_use));
        let time_use =
            uses.reduce(|largest, other| if share_of(other) > share_of(largest) { other } else { largest })?;
        let is_measured = match time_use {
            COPIES => diagnosis.costs.copy_basis != Basis::Estimated || process.time_split.is_some(),
            TimeUse::Part(_) | TimeUse::Idle | TimeUse::IdleOutsideTimeline(_) => true,
            _ => false,
        };
        Some(Self {
            time_use,
            share: share_of(time_use),
            is_estimated: !is_measured,
            total: time.total,
            total_seconds,
            leading_kernel: leading_kernel(process, share_of(KERNELS)).filter(|_| time_use != COPIES),
            are_kernels_untimed: time.total == Total::Explained
                && process.kernel_seconds.is_none()
                && !process.kernels.is_empty(),
        })
    }
}

fn with_copies_as_one(time_use: TimeUse) -> TimeUse {
    match time_use {
        TimeUse::Copies(_) | TimeUse::Part(TimePart::Uploads | TimePart::Downloads) => COPIES,
        _ => time_use,
    }
}

fn leading_kernel(process: &Process, share_of_kernels: f64) -> Option<LeadingKernel> {
    let kernel_seconds = process.kernel_seconds.filter(|_| share_of_kernels >= MIN_MENTIONED_SHARE)?;
    let longest = longest_kernels_where(process, |kernel| total_seconds(kernel) >= MIN_DOMINANT_SHARE * kernel_seconds);
    let kernel = &process.kernels[*longest.first()?];
    let share_of_total = share_of_kernels * total_seconds(kernel) / kernel_seconds;
    let is_most_of_total = share_of_total >= MIN_LEADING_SHARE;
    Some(LeadingKernel { label: kernel.label.clone(), share_of_total, is_most_of_total })
}
