//! Selecting and pricing sampled CPU loops.

use offlens_model::{CpuLoop, Range};

use super::lists::indices_where;
use crate::{
    cpu::{LoopTable, gain},
    order::largest_first,
    rules::{Gain, Resource, RuleContext},
};

/// The estimate lets vectorising remove at most this share of a loop's time.
/// Judged: the tool's model has all data in the first cache, and real loops seldom more than double their speed.
const MAX_LIKELY_GAIN: f64 = 0.5;
/// The share of that estimate which remains if the code waits for memory. Judged: wider arithmetic helps little then.
const GAIN_LEFT_IF_MEMORY_BOUND: f64 = 0.5;
/// From this share of vector instructions on, a loop counts as wholly vectorised.
/// Judged: its loop control and remainder stay scalar.
const WHOLLY_VECTORIZED_SHARE: f64 = 0.9;
/// Under this share of vector instructions, a loop is mostly scalar. Judged: it is the plain meaning of the word.
const MOSTLY_SCALAR_SHARE: f64 = 0.5;
/// The sampled time is called only a part of the run below this share of the wall time.
/// Judged: both times are derived from rounded columns, so a small gap means nothing.
const MIN_SHARE_OF_FULLY_SAMPLED_RUN: f64 = 0.85;

/// The indices of the loops that pass, with the largest `weight` first.
pub fn loops_where(loops: &[CpuLoop], passes: impl Fn(&CpuLoop) -> bool, weight: fn(&CpuLoop) -> f64) -> Vec<usize> {
    let mut indices = indices_where(loops, passes);
    largest_first(&mut indices, |&index| weight(&loops[index]));
    indices
}

/// The share of the sampled time that these loops take.
pub fn coverage_of(loops: &[CpuLoop], indices: &[usize]) -> f64 {
    indices.iter().map(|&index| loops[index].coverage).sum()
}

/// The share of the sampled time that the loops which pass take.
pub fn coverage_where(loops: &[CpuLoop], passes: impl Fn(&CpuLoop) -> bool) -> f64 {
    loops.iter().filter(|row| passes(row)).map(|row| row.coverage).sum()
}

pub fn loops_at(loops: &[CpuLoop], indices: &[usize]) -> Vec<CpuLoop> {
    indices.iter().map(|&index| loops[index].clone()).collect()
}

/// A run of which the profiler sampled clearly less than all.
pub struct PartlySampledRun {
    pub sampled_seconds: f64,
    pub wall_seconds: f64,
}

impl PartlySampledRun {
    pub fn of(sampled_seconds: Option<f64>, wall_seconds: Option<f64>) -> Option<Self> {
        let run = Self { sampled_seconds: sampled_seconds?, wall_seconds: wall_seconds? };
        if run.sampled_seconds < MIN_SHARE_OF_FULLY_SAMPLED_RUN * run.wall_seconds { Some(run) } else { None }
    }
}

pub fn is_wholly_vectorized(row: &CpuLoop) -> bool {
    row.vectorized >= Some(WHOLLY_VECTORIZED_SHARE)
}

pub fn is_mostly_scalar(row: &CpuLoop) -> bool {
    row.vectorized.is_some_and(|share| share < MOSTLY_SCALAR_SHARE)
}

/// The share of the sampled time that full vectorisation of a loop would remove at most.
pub fn full_vector_gain(row: &CpuLoop) -> f64 {
    gain(row, row.speedup_fully_vectorized.or(row.speedup_fp_vectorized))
}

/// Claims these loops, and prices their vectorisation. The tool's own figure is the top of the range.
pub fn claim_vectorization(context: &mut RuleContext, table: &LoopTable, indices: &[usize]) -> Gain {
    let mut shares = Range::default();
    let mut claims = Vec::new();
    for &index in indices {
        let row = &table.loops[index];
        let claim = context.claim(Resource::Loop(index), 1.0);
        shares.estimate += claim.share * full_vector_gain(row).min(MAX_LIKELY_GAIN * row.coverage);
        shares.high += claim.share * full_vector_gain(row);
        claims.push(claim);
    }
    if table.likely_memory_bound() {
        shares.estimate *= GAIN_LEFT_IF_MEMORY_BOUND;
    }
    Gain { seconds: shares * table.sampled_seconds.unwrap_or(0.0), claims }
}
