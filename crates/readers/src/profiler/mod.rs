//! What the readers of profilers share: their vocabulary, and rows of summaries, traces and counters.

mod activity;
mod calls;
mod launch;
mod recurring;
mod report;
mod summary;
mod trace;

pub use activity::{Activity, activity};
pub use calls::{Call, call};
pub use launch::Launch;
pub use recurring::without_correlation;
pub use report::{DAMAGED, Processes, Report};
pub use summary::Summed;
pub use trace::{interval, resources, shape, work_item_shape};

use crate::{line::Line, output::ReaderOutput, reader::LineOutcome};

/// For a line that is only the left part of a header.
pub fn cut_header(out: &mut ReaderOutput, line: &Line) -> LineOutcome {
    let why = "A profiler's table cannot be read: its header lacks a column, as when a narrow window wraps the lines, a column was deleted or two ran together. Send the tool's output to a file and open that.";
    out.note(why, line);
    LineOutcome::NotUnderstood
}
