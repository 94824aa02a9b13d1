//! What the GPU did, or waited for, at every moment of a program's steps.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{Evidence, Name};

/// Only a file that has the GPU's work and the CPU's calls on one clock gives this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TimeSplit {
    /// The start of the first step and the end of the last, on the clock of the section's spans.
    pub extent: [f64; 2],
    /// The range that marks each step, if one does.
    pub step_range: Option<Name>,
    /// Otherwise nothing repeats, and the extent is that of all the GPU's work.
    pub has_steps: bool,
    /// There was no room to follow all steps, so the extent ends early.
    pub is_cut_short: bool,
    /// Their times add up to the extent.
    pub places: Vec<Place>,
    /// The GPU's work before and after the steps, and the profiler's before them.
    pub outside: TimeParts,
    pub gaps_before_kernels: ShortGaps,
    pub gaps_before_copies: ShortGaps,
    /// Work that begins a millisecond or more after its call has returned, although the GPU has nothing else to do.
    pub late_starts: Waits,
    /// The GPUs that run kernels. They count as idle only while all of them are.
    pub devices: u32,
    pub rounds: CopyRounds,
    /// The first stretches in which no kernel or copy makes progress, in order.
    pub idle_spans: Vec<IdleSpan>,
    /// All such stretches, summed over equal intervals of the extent. It is empty while `idle_spans` holds them all.
    pub intervals: Vec<TimeParts>,
}

impl TimeSplit {
    pub fn seconds(&self) -> f64 {
        self.extent[1] - self.extent[0]
    }

    pub fn parts(&self) -> TimeParts {
        let mut sum = TimeParts::default();
        self.places.iter().for_each(|place| sum.add(&place.parts));
        sum
    }

    /// The steps, and the GPU's work before and after them.
    pub fn parts_with_outside_work(&self) -> TimeParts {
        let mut parts = self.parts();
        TimePart::BUSY.into_iter().for_each(|part| parts[part] += self.outside[part]);
        parts
    }
}

/// A moment belongs to the first of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TimePart {
    /// Managed memory moves on demand, whether a kernel or the CPU waits for it.
    PageFaults,
    Kernels,
    /// With the CPU's time to move a large copy through a pinned buffer, as it does with pageable memory.
    Uploads,
    Downloads,
    /// Fills, and copies within or between devices.
    DeviceMemory,
    /// The GPU idles while the profiler works.
    Profiler,
    /// The GPU idles while the CPU launches or synchronises, or until work that was launched begins.
    Overhead,
    /// The GPU idles, and the CPU has not asked for its next work.
    Cpu,
}

impl TimePart {
    pub const ALL: [Self; 8] = [
        Self::PageFaults,
        Self::Kernels,
        Self::Uploads,
        Self::Downloads,
        Self::DeviceMemory,
        Self::Profiler,
        Self::Overhead,
        Self::Cpu,
    ];
    /// The parts in which the GPU has work.
    pub const BUSY: [Self; 5] = [Self::PageFaults, Self::Kernels, Self::Uploads, Self::Downloads, Self::DeviceMemory];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TimeParts {
    /// In the order of [`TimePart::ALL`].
    pub seconds: [f64; 8],
}

impl TimeParts {
    pub fn add(&mut self, other: &Self) {
        TimePart::ALL.into_iter().for_each(|part| self[part] += other[part]);
    }

    pub fn total(&self) -> f64 {
        self.seconds.iter().sum()
    }

    pub fn busy(&self) -> f64 {
        TimePart::BUSY.into_iter().map(|part| self[part]).sum()
    }

    /// The copies over the link that no kernel hides.
    pub fn copies(&self) -> f64 {
        self[TimePart::Uploads] + self[TimePart::Downloads]
    }
}

impl Index<TimePart> for TimeParts {
    type Output = f64;

    fn index(&self, part: TimePart) -> &f64 {
        &self.seconds[part as usize]
    }
}

impl IndexMut<TimePart> for TimeParts {
    fn index_mut(&mut self, part: TimePart) -> &mut f64 {
        &mut self.seconds[part as usize]
    }
}

/// Where in the program the CPU was while the GPU idled, or when it asked for the GPU's work.
/// Each name is that of one of the section's host calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The innermost range.
    pub range: Option<Name>,
    /// The outermost operator of a framework, or construct of OpenACC or OpenMP.
    pub operator: Option<Name>,
    /// The call in which the CPU keeps the GPU waiting.
    pub call: Option<Name>,
    pub parts: TimeParts,
    /// Waits for the CPU that happen again and again at a similar length. A wait is long, or allocates memory,
    /// and all of it between two kernels is one.
    pub repeated_waits: Waits,
    /// The other waits.
    pub single_waits: Waits,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Waits {
    pub count: u64,
    pub seconds: f64,
}

/// Gaps in the GPU's work that are so short that they belong to launching it. Those before a graph's work are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShortGaps {
    pub count: u64,
    /// Those that begin while the CPU waits for the GPU.
    pub after_waits: u64,
    pub overhead_seconds: f64,
    pub cpu_seconds: f64,
}

impl ShortGaps {
    pub fn seconds(&self) -> f64 {
        self.overhead_seconds + self.cpu_seconds
    }

    pub fn add(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.after_waits = self.after_waits.saturating_add(other.after_waits);
        self.overhead_seconds += other.overhead_seconds;
        self.cpu_seconds += other.cpu_seconds;
    }
}

/// The rounds in which large copies and kernels take turns. Each sum counts work that runs side by side once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CopyRounds {
    pub count: u64,
    pub upload_seconds: f64,
    pub kernel_seconds: f64,
    pub download_seconds: f64,
    /// The time in which any of the three ran.
    pub busy_seconds: f64,
}

impl CopyRounds {
    /// Judged: fewer than three rounds are a program's first upload and last download.
    pub fn do_repeat(&self) -> bool {
        self.count >= 3
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct IdleSpan {
    pub start: f64,
    pub seconds: f64,
    pub part: TimePart,
    /// Indexes the places. It is the one with most of this time.
    pub place: u32,
}
