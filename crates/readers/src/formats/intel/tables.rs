//! The tables of times: of API calls, of the GPU's work, and of the stages of each submission.

use offlens_model::{CallKind, Content, Layer, Names, Timing, record::Occurrence};

use super::{
    RAN_ON_CPU,
    command::{Command, CommandRuns, DeviceWork, GridUnit},
    new_tracer_section,
    properties::{Compiled, PropertyTable},
};
use crate::{
    line::Line,
    output::ReaderOutput,
    profiler::{CallClass, ProfilerSection, SummedRow, classify_call},
    reader::LineOutcome,
    scan::starts_with_any,
    table::{Field, Form, TableLine, TableReader, TableRow, TableSchema, TableStyle, column},
};

/// Judged: the rows add up to the printed total exactly, unless a spreadsheet has rounded them.
const MIN_SHARE_OF_PRINTED_TOTAL: f64 = 0.999;
/// Judged: with less of the printed total in barriers, nobody misses their time.
const MIN_NOTED_SHARE_OF_WAITS: f64 = 0.05;

const ROWS_MISSING: &str = "A table of the GPU's times lacks rows. Paste the whole report.";
const WAITS_LEFT_OUT: &str = "Barriers and events only wait for other commands, so their time is left out. The \
     tool's `Total Device Time` includes that time.";
const NO_WORK: &str = "A process of this report has no GPU work. It launched no kernel, or the collection was paused. For an OpenCL program, add `--opencl` to unitrace's options.";

const TIMES: TableSchema = TableSchema {
    cues: &["(ns)"],
    columns: &[
        column(Field::Name, Form::Text, "kernel|function").required(),
        column(Field::Count, Form::Whole, "calls").required(),
        column(Field::Bytes, Form::Whole, "transferred|transfered"),
        column(Field::Seconds, Form::Whole, "timens|executens").unit("ns").required(),
        column(Field::Share, Form::Decimal, "time%|execute%").unit("%").required(),
        column(Field::Mean, Form::Whole, "average").unit("ns"),
        column(Field::Min, Form::Whole, "min").unit("ns"),
        column(Field::Max, Form::Whole, "max").unit("ns"),
    ],
    style: TableStyle::PLAIN,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Calls,
    Device,
    /// The same commands as [`Self::Device`], with the time that each waited before it ran.
    Submissions,
}

/// The runtime whose table follows.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Backend {
    #[default]
    LevelZero,
    OpenClGpu,
    OpenClCpu,
}

/// The table that this line heads, and what it is about.
pub fn open_table(text: &str) -> Option<(TableReader, Subject)> {
    // The older tools end each line of the submissions with a comma.
    let table = TableReader::open(&TIMES, text.trim_end_matches(','))?;
    let subject = if table.title(Field::Name).eq_ignore_ascii_case("function") {
        Subject::Calls
    } else if table.title(Field::Seconds).starts_with(['E', 'e']) {
        Subject::Submissions
    } else {
        Subject::Device
    };
    Some((table, subject))
}

/// What stands under one title, such as `=== Device Timing Summary ===`: a table for each backend.
pub struct TimingReport {
    pub subject: Subject,
    pub backend: Backend,
    /// Whether the current backend has had its table, so that a further one is another process's.
    pub has_table: bool,
    /// The sum of the totals that are printed above the tables.
    pub printed_seconds: f64,
    work: DeviceWork,
    table: Option<TableReader>,
    listed_seconds: f64,
    waited_seconds: f64,
}

impl TimingReport {
    pub fn new(subject: Subject, line: &Line) -> Self {
        let report = match subject {
            Subject::Calls => new_tracer_section(Content::Summary, "Intel API timing", line),
            Subject::Device => new_tracer_section(Content::GpuSummary, "Intel device timing", line),
            Subject::Submissions => new_tracer_section(Content::GpuSummary, "Intel kernel submissions", line),
        };
        Self {
            subject,
            backend: Backend::default(),
            has_table: false,
            printed_seconds: 0.0,
            work: DeviceWork::new(report),
            table: None,
            listed_seconds: 0.0,
            waited_seconds: 0.0,
        }
    }

    pub fn wall_seconds(&self) -> Option<f64> {
        self.work.report.recorder.section.wall_seconds
    }

    pub fn set_wall_seconds(&mut self, seconds: Option<f64>) {
        self.work.report.section().wall_seconds = seconds;
    }

    pub fn begin_table(&mut self, table: TableReader) {
        self.end_table();
        // PTI's samples print a table of kernels alone, which is known by this column.
        self.work.may_lack_copies |= !table.has(Field::Bytes) && table.titles().any(|title| title == "SIMD");
        self.table = Some(table);
        self.has_table = true;
    }

    pub fn end_table(&mut self) {
        if let Some(table) = self.table.take() {
            self.work.report.end_table(&table);
        }
    }

    pub fn read_row(&mut self, line: &Line, names: &mut Names) -> LineOutcome {
        let Some(mut table) = self.table.take() else { return LineOutcome::NotMine };
        let outcome = match table.read(line.text) {
            TableLine::Row(row) => {
                let was_read = self.add_row(&row, line, names);
                self.work.report.account_for_row(was_read, &line.cite())
            }
            TableLine::Decoration => LineOutcome::Noise,
            TableLine::Damaged => self.work.report.reject_row(&line.cite()),
            TableLine::Other => LineOutcome::NotMine,
        };
        self.table = Some(table);
        outcome
    }

    fn add_row(&mut self, row: &TableRow, line: &Line, names: &mut Names) -> Option<()> {
        let cite = line.cite();
        let row = SummedRow::read(row, &cite)?;
        let time = row.time?;
        let report = &mut self.work.report;
        if self.backend == Backend::OpenClCpu {
            if self.subject != Subject::Calls {
                report.note(RAN_ON_CPU, Some(&cite));
            }
            return Some(());
        }
        if self.subject == Subject::Calls {
            // The table of oneCCL's calls has the same header.
            let layer = if starts_with_any(&row.name, &["ze", "cl"]) { Layer::Api } else { Layer::Range };
            let class = classify_call(&row.name).unwrap_or(CallClass::other(layer));
            return report.add_call_summary(names, &row, class);
        }
        report.count_share(row.share);
        let grid_unit = if self.backend == Backend::OpenClGpu { GridUnit::Items } else { GridUnit::Groups };
        let command = Command::parse(&row.name, grid_unit, names);
        self.listed_seconds += time.seconds;
        if command == Command::Wait {
            self.waited_seconds += time.seconds;
        }
        // A row that was cut inside its last number has a longest call that is too short.
        let time = Timing { max: time.longest(row.count), ..time };
        let runs = CommandRuns { time, occurrence: Occurrence::Summed(row.count), total_bytes: row.bytes };
        self.work.add(names, &cite, command, runs);
        Some(())
    }

    pub fn read_properties(&mut self, table: &mut PropertyTable, line: &Line, names: &mut Names) -> LineOutcome {
        table.read_row(line, &mut self.work.report, names)
    }

    /// Building a module only loads it where all kernels were compiled ahead of time.
    pub fn learn_how_compiled(&mut self, compiled: Compiled) {
        let calls = &mut self.work.report.section().host.calls;
        for call in calls.iter_mut().filter(|call| call.kind == CallKind::Compile) {
            if compiled == Compiled::AheadOfTime {
                call.kind = CallKind::Startup;
            }
        }
    }

    pub fn finish(mut self, out: &mut ReaderOutput) {
        self.end_table();
        let mut report = if self.subject == Subject::Calls { self.work.report } else { self.into_device_report() };
        // A shell or a launcher that the tool followed has a report too, and is no rank of the job.
        let section = report.section();
        if section.host.calls.is_empty() && !section.scope.launches {
            section.wall_seconds = None;
        }
        report.finish(out);
    }

    fn into_device_report(mut self) -> ProfilerSection {
        let is_empty = self.work.is_empty();
        let report = &mut self.work.report;
        let lacks_all_rows = self.has_table && self.listed_seconds == 0.0 && self.backend != Backend::OpenClCpu;
        if lacks_all_rows || self.listed_seconds < MIN_SHARE_OF_PRINTED_TOTAL * self.printed_seconds {
            if !report.section().scope.incomplete {
                report.mark_incomplete(ROWS_MISSING, None);
            }
        } else if is_empty && report.section().notes.is_empty() {
            report.note(NO_WORK, None);
        }
        if self.waited_seconds > MIN_NOTED_SHARE_OF_WAITS * self.listed_seconds {
            report.note(WAITS_LEFT_OUT, None);
        }
        self.work.into_report()
    }
}
