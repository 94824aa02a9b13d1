//! What the readers of profilers share: their vocabulary, and rows of summaries, traces and counters.

use crate::{line::Line, output::ReaderOutput, reader::LineOutcome};

mod accesses;
mod activity;
mod calls;
mod launch;
mod recurring;
mod rounding;
mod section;
mod summary;
mod timer_table;
mod timer_work;
mod trace;

pub use accesses::{Accesses, GLOBAL_MEMORY, SHARED_MEMORY, share_of, sum_of_known};
pub use activity::{DeviceActivity, classify_activity};
pub use calls::{CallClass, classify_call};
pub use launch::{FloatWidth, MeasuredLaunch};
pub use recurring::without_correlation;
pub use section::{DAMAGED_ROW, ProfilerSection, SectionsByProcess};
pub use summary::SummedRow;
pub use timer_table::{TimerRow, TimerTable};
pub use timer_work::{named_timer, vendor_of_call};
pub use trace::{interval_of_row, resources_of_row, shape_of_row, work_item_shape_of_row};

/// Explains why a line that is only the left part of a header opens no table.
pub fn reject_cut_header(out: &mut ReaderOutput, line: &Line) -> LineOutcome {
    let why = "A profiler's table cannot be read, because its header lacks a column. This happens when a narrow \
         window wraps the lines, a column is deleted, or two columns touch. Write the tool's output to a file, and \
         open that file.";
    out.note(why, line);
    LineOutcome::NotUnderstood
}
