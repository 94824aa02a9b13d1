//! AMReX's TinyProfiler: the tables that a program prints as it ends.
//!
//! A report has a table of exclusive times and one of inclusive times. Both come again for each `REGION`, and tables of
//! memory follow, so only the first two are read. The number of ranks and the kind of device stand in the lines that
//! AMReX prints as it starts.

mod lines;
mod report;
mod work;

use lines::{Banner, TimerLine, Times};
use offlens_model::commands;
use report::Report;

use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::{ReaderOutput, add_note_once},
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::{contains, starts_with_any},
    table::{is_rule, uncommented},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "AMReX TinyProfiler",
    command: commands::AMREX_TINY_PROFILE,
    versions: "2018 to 26.10, alone or in the whole output of a program such as WarpX, Castro or AMR-Wind",
    tells: "wall time; the time in each timer, on average and on the slowest rank; communication and file output",
    cannot_tell: "which timer calls which; on a GPU, the times of kernels and copies",
    units: None,
    opens,
    reader_factory: ReaderFactory::of::<AmrexReader>,
    line_hints: LineHints::NONE,
};

const FIRST_LINES: &[&str] =
    &["TinyProfiler total time", "Initializing AMReX (", "MPI initialized with ", "Initializing CUDA...", "AMReX ("];

const NO_TABLE: &str = "This AMReX program printed no TinyProfiler table. To get one, build the program with \
     `TINY_PROFILE=TRUE`, or with `-DAMReX_TINY_PROFILE=ON` in CMake. Then let it run to its end.";

const NO_HEADER: &str = "These are rows of AMReX's TinyProfiler without their header, so their times may or may not \
     include inner timers. Paste the report, starting at the line `TinyProfiler total time`.";

fn opens(line: &Line) -> bool {
    starts_with_any(uncommented(line.text), FIRST_LINES)
        || (contains(line.text, "NCalls") && contains(line.text, "cl. Min"))
        || may_be_row_of_own_timer(line.trimmed())
}

/// Nearly every table has one of these timers near its top.
fn may_be_row_of_own_timer(text: &str) -> bool {
    text.ends_with('%') && starts_with_any(text, &["FillBoundary_", "FabArray::", "MLMG::", "VisMF::"])
}

#[derive(Default)]
struct AmrexReader {
    run: RunFacts,
    report: Option<Report>,
    table: Option<OpenTable>,
    /// The tables that now come repeat a part of the report's time.
    is_in_region: bool,
    has_any_report: bool,
    has_rows_without_header: bool,
}

/// What the lines around a report say of its run.
#[derive(Clone, Copy, Default)]
struct RunFacts {
    ranks: Option<u32>,
    uses_gpu: Option<bool>,
    /// A line was seen that comes before those about the GPU.
    has_begun: bool,
    is_initialized: bool,
}

struct OpenTable {
    kind: TableKind,
    has_rows: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TableKind {
    Timers(Times),
    /// A table of a region or of memory.
    Skipped,
}

impl Reader for AmrexReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = uncommented(line.text);
        if let Some(outcome) = self.read_in_table(text, line, out) {
            return outcome;
        }
        if let Some(total) = lines::parse_total(text) {
            self.begin_report(line, out).total = Some(total);
            return LineOutcome::Read;
        }
        if let Some(times) = lines::parse_header(text) {
            self.begin_table(times, line, out);
            return LineOutcome::Noise;
        }
        if let Some(banner) = lines::parse_banner(text) {
            self.read_banner(banner, out);
            return LineOutcome::Noise;
        }
        if self.report.is_none() {
            self.has_rows_without_header |= may_be_row_of_own_timer(line.trimmed()) && TimerLine::parse(text).is_some();
            return LineOutcome::NotMine;
        }
        if starts_with_any(text, &["BEGIN REGION ", "END REGION "]) {
            self.is_in_region = text.starts_with("BEGIN");
        } else if text.starts_with("Name") && contains(text, "Nalloc") {
            self.table = Some(OpenTable { kind: TableKind::Skipped, has_rows: false });
        } else if !is_rule(text) && !text.ends_with(" Memory Usage:") {
            return LineOutcome::NotMine;
        }
        LineOutcome::Noise
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_report(out);
        if !self.has_any_report && self.has_rows_without_header {
            add_note_once(&mut out.notes, NO_HEADER, None);
        } else if !self.has_any_report && self.run.is_initialized {
            add_note_once(&mut out.notes, NO_TABLE, None);
        }
    }
}

impl AmrexReader {
    /// `None` for a line that is no part of an open table.
    fn read_in_table(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> Option<LineOutcome> {
        let table = self.table.as_mut()?;
        let report = self.report.as_mut()?;
        if is_rule(text) {
            if table.has_rows {
                report.is_closed |= table.kind == TableKind::Timers(Times::Exclusive);
                self.table = None;
            }
            return Some(LineOutcome::Noise);
        }
        let timer = TimerLine::parse(text);
        match (table.kind, timer) {
            (TableKind::Timers(times), Some(timer)) => report.add(times, &timer, line, &mut out.names),
            (TableKind::Timers(times), None) => {
                report.has_gap |= times == Times::Exclusive && !text.is_empty();
                return None;
            }
            (TableKind::Skipped, None) if !text.ends_with('B') => return None,
            (TableKind::Skipped, _) => {}
        }
        table.has_rows = true;
        Some(if table.kind == TableKind::Skipped { LineOutcome::Noise } else { LineOutcome::Read })
    }

    /// A program can also print its report while it runs. Each such report includes the one before, and replaces it.
    fn begin_report(&mut self, line: &Line, out: &mut ReaderOutput) -> &mut Report {
        if self.report.is_some() && !self.run.is_initialized {
            self.end_report(out);
        }
        self.table = None;
        self.is_in_region = false;
        self.report.insert(Report::new(line, self.run.ranks))
    }

    fn begin_table(&mut self, times: Times, line: &Line, out: &mut ReaderOutput) {
        if !self.is_in_region && self.report.as_ref().is_none_or(|report| report.has_rows_of(times)) {
            self.begin_report(line, out);
        }
        let kind = if self.is_in_region { TableKind::Skipped } else { TableKind::Timers(times) };
        self.table = Some(OpenTable { kind, has_rows: false });
    }

    fn read_banner(&mut self, banner: Banner, out: &mut ReaderOutput) {
        let begins_run = matches!(banner, Banner::Beginning | Banner::Ranks(_) | Banner::Gpu | Banner::Initialized);
        if begins_run && (self.report.is_some() || self.run.is_initialized) {
            self.end_report(out);
            self.run = RunFacts::default();
        }
        match banner {
            Banner::Beginning => self.run.has_begun = true,
            Banner::Ranks(ranks) => self.run = RunFacts { ranks: Some(ranks), has_begun: true, ..self.run },
            Banner::Gpu | Banner::GpuMemory => self.run.uses_gpu = Some(true),
            Banner::Initialized => {
                self.run.is_initialized = true;
                if self.run.has_begun {
                    self.run.uses_gpu.get_or_insert(false);
                }
            }
            Banner::Finalized => {
                // A build for GPUs prints the state of their memory just before this line.
                if self.run.is_initialized {
                    self.run.uses_gpu.get_or_insert(false);
                }
                self.end_report(out);
            }
        }
    }

    fn end_report(&mut self, out: &mut ReaderOutput) {
        if let Some(report) = self.report.take() {
            report.finish(std::mem::take(&mut self.run).uses_gpu, out);
            self.has_any_report = true;
        }
        self.table = None;
        self.is_in_region = false;
    }
}
