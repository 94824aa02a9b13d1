//! Words for sampled CPU loops.

use offlens_model::{CpuLoop, Prose, code};

pub const LOOPS_MUST_BE_FASTER: &str = "These loops must take fewer seconds than now.";

/// "loop 117 at `a.f90:215`".
pub fn loop_name(row: &CpuLoop) -> Prose {
    match (&row.location, &row.function) {
        (Some(location), _) if location.line > 0 => format!("loop {} at {}", row.id, code(&location.to_string())),
        (_, Some(function)) => format!("loop {} in {}", row.id, code(function)),
        _ => format!("loop {}", row.id),
    }
}

/// How [`claim_vectorization`](crate::rules::shared::loops::claim_vectorization) estimates a gain.
pub fn vectorization_assumption(is_likely_memory_bound: bool) -> Prose {
    let speed = if is_likely_memory_bound {
        "These loops probably wait for memory, so the estimate assumes a speedup of at most 1.33x for each."
    } else {
        "The estimate assumes a speedup of at most 2x for each loop."
    };
    format!("{speed} The upper end of the range is the profiler's own model, which has all data in the fastest cache.")
}
