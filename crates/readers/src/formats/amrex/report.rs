//! One report of TinyProfiler, while it is being read.

use offlens_model::{Content, CpuFunction, HostWork, Names, ProgrammingModel, SectionKind};

use super::{
    lines::{RankTimes, TimerLine, Times},
    work::{OTHER, runs_on_gpu, work_of_timer},
};
use crate::{
    line::Line,
    output::{ReaderOutput, add_note_once},
    profiler::{ProfilerSection, TimerRow, TimerTable, named_timer},
};

/// Judged: times have four digits, so the rows of a whole table reach this share of a run that is timed throughout.
const MIN_SHARE_OF_WHOLE_TABLE: f64 = 0.99;
/// A percentage has two decimals, so one of this size gives the length of the run to within 0.5%.
const MIN_PERCENT_TO_DERIVE_TOTAL: f64 = 1.0;

const CUT: &str = "Rows of the TinyProfiler table are missing or damaged, so its timers do not cover the whole run. \
     Paste all rows of the table that has the columns Excl. Min, Excl. Avg and Excl. Max.";
const ONLY_INCLUSIVE: &str = "This TinyProfiler table has inclusive times, so each timer counts the timers inside it again. Paste the table above it too, which has the columns Excl. Min, Excl. Avg and Excl. Max.";
const NO_ROWS: &str = "The TinyProfiler report ends before its first row. Paste its tables too.";
const ASYNCHRONOUS_KERNELS: &str = "On a GPU, a timer can include the wait for kernels that an earlier timer \
     launched. To give each timer its own kernels, run once with \
     `tiny_profiler.device_synchronize_around_region=1`.";

pub struct Report {
    output: ProfilerSection,
    timers: TimerTable,
    ranks: Option<u32>,
    /// The length of the run.
    pub total: Option<RankTimes>,
    has_inclusive_rows: bool,
    ranks_differ: bool,
    has_gpu_timer: bool,
    /// A rule has ended the table of exclusive times.
    pub is_closed: bool,
    /// That table has a line that is no row, or lacks a timer that the other table has.
    pub has_gap: bool,
}

impl Report {
    pub fn new(line: &Line, ranks: Option<u32>) -> Self {
        let kind = SectionKind::new("amrex", Content::Functions);
        Self {
            output: ProfilerSection::new(kind, "AMReX TinyProfiler, exclusive times", None, &line.cite()),
            timers: TimerTable::default(),
            ranks,
            total: None,
            has_inclusive_rows: false,
            ranks_differ: false,
            has_gpu_timer: false,
            is_closed: false,
            has_gap: false,
        }
    }

    pub fn has_rows_of(&self, times: Times) -> bool {
        self.has_inclusive_rows || (times == Times::Exclusive && !self.timers.rows.is_empty())
    }

    pub fn add(&mut self, times: Times, timer: &TimerLine, line: &Line, names: &mut Names) {
        self.output.section().last = line.at;
        self.ranks_differ |= timer.seconds.min < timer.seconds.max;
        self.has_gpu_timer |= runs_on_gpu(timer.name);
        if self.total.is_none() && timer.max_percent >= MIN_PERCENT_TO_DERIVE_TOTAL {
            let seconds = timer.seconds.max * 100.0 / timer.max_percent;
            self.total = Some(RankTimes { min: seconds, mean: seconds, max: seconds });
        }
        match times {
            Times::Exclusive => self.add_exclusive(timer, line, names),
            Times::Inclusive => self.add_inclusive(timer),
        }
    }

    fn add_exclusive(&mut self, timer: &TimerLine, line: &Line, names: &mut Names) {
        let RankTimes { mean, max, .. } = timer.seconds;
        let named = named_timer(timer.name, names);
        let work = work_of_timer(timer.name, timer.seconds, self.ranks).unwrap_or(named.work);
        let row = TimerRow {
            function: CpuFunction { work, calls: Some(timer.calls), evidence: line.evidence(), ..named },
            own_seconds: mean,
            seconds_with_callees: None,
            // The maximum of that row is a sum of maxima, which no rank has reached.
            excess_of_slowest_rank: (timer.name != OTHER).then_some(max - mean),
        };
        self.timers.add(row, names);
    }

    fn add_inclusive(&mut self, timer: &TimerLine) {
        self.has_inclusive_rows = true;
        if timer.name == OTHER {
            return;
        }
        if let Some(row) = self.timers.row_named(timer.name) {
            // Two names that differ only in a final blank share a row, and one may be inside the other.
            row.seconds_with_callees.get_or_insert(timer.seconds.mean);
        } else {
            self.has_gap = true;
        }
    }

    pub fn finish(mut self, uses_gpu: Option<bool>, out: &mut ReaderOutput) {
        if self.timers.rows.is_empty() {
            return add_note_once(&mut out.notes, if self.has_inclusive_rows { ONLY_INCLUSIVE } else { NO_ROWS }, None);
        }
        let whole_seconds = self.total.map_or(0.0, |total| total.mean);
        let lacks_time = self.timers.own_seconds() < MIN_SHARE_OF_WHOLE_TABLE * whole_seconds;
        if lacks_time && (self.has_gap || !self.is_closed) {
            self.output.mark_incomplete(CUT, None);
        }
        let uses_gpu = if self.has_gpu_timer { Some(true) } else { uses_gpu };
        match uses_gpu {
            Some(true) => self.output.note(ASYNCHRONOUS_KERNELS, None),
            Some(false) => self.output.section().platform.programming_model = Some(ProgrammingModel::AmrexOnCpu),
            None => {}
        }

        let section = self.output.section();
        if self.ranks_differ || self.ranks > Some(1) {
            section.title += ", means over ranks";
        } else {
            self.timers.rows.iter_mut().for_each(make_of_lone_rank);
        }
        section.wall_seconds = self.total.map(|total| total.max);
        section.process.merged = self.ranks.filter(|&ranks| ranks > 1);
        section.host.function_basis.uses_gpu = uses_gpu;
        self.timers.fill(section, whole_seconds);
        self.output.finish(out);
    }
}

/// With one rank, an exchange only copies between that rank's own boxes.
fn make_of_lone_rank(row: &mut TimerRow) {
    row.excess_of_slowest_rank = None;
    if row.function.work == HostWork::Communication {
        row.function.work = HostWork::Program;
    }
}
