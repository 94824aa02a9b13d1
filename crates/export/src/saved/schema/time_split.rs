//! The split of a process's steps into work and waits.

use super::input::SavedEvidence;
use crate::saved::convert::{Amount, NameIndex, PointInTime, saved_enum, saved_struct};

saved_struct! {
    SavedTimeSplit for TimeSplit {
        extent: [PointInTime; 2],
        step_range: Option<NameIndex>,
        has_steps: bool,
        is_cut_short: bool,
        places: Vec<SavedPlace>,
        outside: SavedTimeParts,
        gaps_before_kernels: SavedShortGaps,
        gaps_before_copies: SavedShortGaps,
        late_starts: SavedWaits,
        devices: u32,
        rounds: SavedCopyRounds,
        idle_spans: Vec<SavedIdleSpan>,
        intervals: Vec<SavedTimeParts>,
    }

    SavedTimeParts for TimeParts {
        seconds: [Amount; 8],
    }

    SavedPlace for Place {
        range: Option<NameIndex>,
        operator: Option<NameIndex>,
        call: Option<NameIndex>,
        parts: SavedTimeParts,
        repeated_waits: SavedWaits,
        single_waits: SavedWaits,
        evidence: SavedEvidence,
    }

    SavedWaits for Waits {
        count: u64,
        seconds: Amount,
    }

    SavedShortGaps for ShortGaps {
        count: u64,
        after_waits: u64,
        overhead_seconds: Amount,
        cpu_seconds: Amount,
    }

    SavedCopyRounds for CopyRounds {
        count: u64,
        upload_seconds: Amount,
        kernel_seconds: Amount,
        download_seconds: Amount,
        busy_seconds: Amount,
    }

    SavedIdleSpan for IdleSpan {
        start: PointInTime,
        seconds: Amount,
        part: SavedTimePart,
        place: u32,
    }
}

saved_enum! {
    SavedTimePart for TimePart {
        PageFaults,
        Kernels,
        Uploads,
        Downloads,
        DeviceMemory,
        Profiler,
        Overhead,
        Cpu,
    }
}
