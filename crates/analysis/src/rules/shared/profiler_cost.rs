//! What a profiler adds to the times that it records. No fix saves that, since a plain run never pays it.
//!
//! The figures were measured as "Idle time" in `docs/model.md` describes.

use offlens_model::{Layer, Range};

use crate::run::Process;

const SECONDS_PER_RANGE: Range = Range::new(0.2e-6, 0.8e-6, 3.0e-6);
const SECONDS_PER_LAUNCH_OR_COPY: Range = Range::new(0.5e-6, 2.2e-6, 3.5e-6);
const SECONDS_PER_MIGRATION: Range = Range::new(1e-6, 6e-6, 8e-6);
/// At most this share of a time is put down to the profiler. Judged: its cost on the CPU is not all exposed.
const MAX_SHARE: Range = Range::new(0.5, 0.75, 0.9);

fn less_cost(seconds: f64, cost: Range) -> Range {
    let most = MAX_SHARE * seconds;
    Range::new(cost.low.min(most.low), cost.estimate.min(most.estimate), cost.high.min(most.high)).taken_from(seconds)
}

/// The length of so many gaps in the GPU's work without the profiler. Each holds the records of one launch or copy.
pub fn unprofiled_gaps(process: &Process, gaps: u64, seconds: f64) -> Range {
    let ranges: f64 =
        process.calls.iter().filter(|call| call.layer == Layer::Range).map(|call| call.count as f64).sum();
    let copies: f64 = process.transfers.iter().map(|row| row.count as f64).sum();
    let ranges_per_gap = ranges / (copies + process.launches.unwrap_or(0) as f64).max(1.0);
    less_cost(seconds, (SECONDS_PER_LAUNCH_OR_COPY + SECONDS_PER_RANGE * ranges_per_gap) * gaps as f64)
}

/// The time of page faults with so many migrations, without the profiler.
pub fn unprofiled_faults(migrations: u64, seconds: f64) -> Range {
    less_cost(seconds, SECONDS_PER_MIGRATION * migrations as f64)
}
