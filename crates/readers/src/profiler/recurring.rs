//! A shortcut for the rows of a trace that repeat an earlier launch in all but their times, as most do.
//!
//! When a launch is read in full, the text after its times is remembered with its meaning. Of a later row, only the
//! times are cut. If the rest is a remembered text, the other cells need not be cut, parsed or looked up.

use offlens_model::{
    NameId, Names, Shape, Timing, limits,
    record::{LaunchRecord, Occurrence},
};
use rustc_hash::FxHashMap;

use super::{ProfilerSection, interval_of_row};
use crate::{
    line::Line,
    table::{TableReader, TableRow},
};

/// Judged: this is room for the distinct launches of one time step.
const MAX_LAUNCHES_PER_SECTION: usize = 4096;
/// Judged: remembered launches count towards the input's limit on rows, so they must leave most of it alone.
const MAX_ROWS_OF_INPUT: usize = limits::ROWS / 10;

#[derive(Default)]
pub struct RecurringLaunches {
    by_text_after_times: FxHashMap<Box<str>, RecurringLaunch>,
}

#[derive(Clone, Copy)]
struct RecurringLaunch {
    name: NameId,
    shape: Option<Shape>,
    stream: u32,
}

/// `kernel(int) [123]` without the number of the call that launched it.
#[inline]
pub fn without_correlation(name: &str) -> &str {
    let Some(inside) = name.strip_suffix(']') else { return name };
    inside.trim_end_matches(|letter: char| letter.is_ascii_digit()).strip_suffix(" [").unwrap_or(name)
}

impl RecurringLaunches {
    pub fn remember(&mut self, names: &Names, row: &TableRow, launch: &LaunchRecord) {
        let (Some(name), Occurrence::At { stream, .. }) = (launch.name, launch.occurrence) else { return };
        if self.by_text_after_times.len() >= MAX_LAUNCHES_PER_SECTION || names.rows() >= MAX_ROWS_OF_INPUT {
            return;
        }
        let Some(text) = row.after_times() else { return };
        // A number that the reader has left in the name tells kernels apart, and the key would lose it.
        let full_name = names.get(name);
        if without_correlation(&full_name).len() != full_name.len() {
            return;
        }
        let launch = RecurringLaunch { name, shape: launch.shape, stream };
        if self.by_text_after_times.insert(without_correlation(text).into(), launch).is_none() {
            names.count_row();
        }
    }
}

impl ProfilerSection {
    /// Returns `None`, and adds nothing, if the line has to be read in full.
    #[inline]
    pub fn add_if_recurring_launch(&mut self, table: &mut TableReader, line: &Line, names: &Names) -> Option<()> {
        let row = table.times_only(line.text)?;
        let known = *self.recurring_launches.by_text_after_times.get(without_correlation(row.after_times()?))?;
        let interval = interval_of_row(&row)?;
        let launch = LaunchRecord {
            name: Some(known.name),
            shape: known.shape,
            time: Some(Timing::single(interval.seconds)),
            occurrence: Occurrence::At { start: interval.start, stream: known.stream },
            ..LaunchRecord::default()
        };
        self.recorder.launch(names, &line.cite(), launch);
        self.recorder.section.last = line.at;
        Some(())
    }
}
