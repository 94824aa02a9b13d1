//! Words for sampled CPU loops.

use offlens_model::{CpuLoop, Prose, code};

/// "loop 117 at `a.f90:215`".
pub fn loop_name(row: &CpuLoop) -> Prose {
    match (&row.location, &row.function) {
        (Some(location), _) if location.line > 0 => format!("loop {} at {}", row.id, code(&location.to_string())),
        (_, Some(function)) => format!("loop {} in {}", row.id, code(function)),
        _ => format!("loop {}", row.id),
    }
}

/// How [`claim_vectorization`](crate::rules::shared::loops::claim_vectorization) prices a gain.
pub fn vectorization_assumption(is_likely_memory_bound: bool) -> Prose {
    let speed = if is_likely_memory_bound {
        "a third faster at best, since memory likely sets the pace"
    } else {
        "twice as fast at best"
    };
    format!(
        "The upper end is the tool's model, with all data in the first cache. The estimate takes each loop to be \
         {speed}."
    )
}
