//! nvprof and pgprof: the summary, the GPU trace, metrics, Unified Memory and NVTX, as text or CSV.
//!
//! No table gives wall time or names an array. The summary has no sizes, metrics have no times, and
//! only the trace, the metrics and the Unified Memory table name the GPU.

mod metrics;
mod reports;
mod tables;

use offlens_model::{Evidence, Names, Note, commands};
use reports::{NvprofReports, NvprofTableKind, RowGroup};

use crate::{
    format::{LineHints, LogFormat, UnitsExplanation},
    formats::failure::{ErrorList, profiler::parse_complaint},
    line::Line,
    output::ReaderOutput,
    profiler::{DeviceActivity, reject_cut_header},
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::{after, contains_any, ends_with_any, starts_with_any},
    table::{Field, TableLine, TableReader, TableSchema, parse_whole, uncommented},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "nvprof",
    command: commands::NVPROF_TRACE,
    versions: "old and new summary, GPU and API trace, metrics and events, Unified Memory, NVTX; text or CSV; several processes; pgprof",
    tells: "time per kernel, copy direction and API call. The trace adds each copy's size and each launch's grid; metrics add FLOPs and memory traffic",
    cannot_tell: "wall time, or which array was copied. The summary has no sizes and metrics have no times. nvprof \
         does not run on the A100 or newer GPUs",
    units: Some(UnitsExplanation {
        tool: "nvprof",
        sizes: "KB, MB and GB are powers of 1024, so its `12.0GB/s` is 12.9 GB/s here. The first releases used 1000, which a trace shows by its rates",
        grids: "blocks",
    }),
    opens,
    reader_factory: ReaderFactory::of::<NvprofReader>,
    line_hints: LineHints::NONE,
};

const TABLES: [(NvprofTableKind, &TableSchema); 5] = [
    (NvprofTableKind::Summary, &tables::SUMMARY),
    (NvprofTableKind::Trace, &tables::TRACE),
    (NvprofTableKind::Managed, &tables::MANAGED),
    (NvprofTableKind::Metrics, &tables::METRICS),
    (NvprofTableKind::Metrics, &tables::METRIC_TRACE),
];

/// The API trace has its three columns and a correlation id. A wider list of times is another tool's.
const MAX_API_TRACE_COLUMNS: usize = 4;

const LEGENDS: &[&str] = &[
    "Regs:",
    "SSMem:",
    "DSMem:",
    "SrcMemType:",
    "DstMemType:",
    "No API activities",
    "No kernels were",
    "Total CPU throttles",
    "Total remote",
    "This can happen because",
];

const NO_RESULT: &str = "nvprof started, but its tables are not in this text. nvprof writes them to standard error \
     when the program ends. Run nvprof with `--log-file nvprof.%p.txt`.";

fn opens(line: &Line) -> bool {
    let text = uncommented(line.text);
    split_message(text)
        .is_some_and(|(_, words)| is_heading(words) || contains_any(words, &["nvprof", "ERR_NVGPUCTRPERM"]))
        || open_table(line).is_some()
        || is_cut_header(line)
        || open_summary_without_header(text).is_some()
}

fn open_table(line: &Line) -> Option<(NvprofTableKind, TableReader)> {
    if is_squeezed(line) {
        return None;
    }
    TABLES.iter().find_map(|&(kind, schema)| Some((kind, TableReader::open(schema, line.text)?)))
}

/// Only wide gaps part a kernel's name from the columns of its metrics.
fn is_squeezed(line: &Line) -> bool {
    uncommented(line.text).starts_with("Device Context Stream Kernel ")
}

fn is_cut_header(line: &Line) -> bool {
    tables::SUMMARY.is_cut_header(line.text) || tables::TRACE.is_cut_header(line.text) || is_squeezed(line)
}

/// A summary's rows carry their units, so they can be read where the header was left out.
fn open_summary_without_header(text: &str) -> Option<TableReader> {
    let figures = text[tables::group_label_length(text).unwrap_or(0)..].trim_ascii_start();
    if !figures.bytes().take("100.00% ".len()).any(|byte| byte == b'%') {
        return None;
    }
    let mut table = TableReader::open(&tables::SUMMARY, tables::SUMMARY_HEADER)?;
    let TableLine::Row(row) = table.read(text) else { return None };
    let times = [Field::Seconds, Field::Mean, Field::Min, Field::Max];
    times.iter().all(|&time| row.raw_text(time).ends_with('s')).then_some(table)
}

/// The process and the words of `==123== words`, or of `======== words`.
fn split_message(text: &str) -> Option<(Option<u64>, &str)> {
    let (pid, words) = text.strip_prefix("==")?.split_once("==")?;
    // A message of no process has a longer run of equals signs, so nothing stands between the first two pairs.
    let pid = if pid.is_empty() { None } else { Some(parse_whole(pid)?) };
    Some((pid, words.trim_start_matches('=').trim_ascii_start()))
}

fn is_heading(words: &str) -> bool {
    starts_with_any(words, &["NVPROF is", "PGPROF is", "Profiling application:"])
        || ends_with_any(words, &["rofiling result:", "Metric result:", "Event result:", "NVTX result:", "API calls:"])
}

fn open_api_trace(line: &Line) -> Option<(NvprofTableKind, TableReader)> {
    let table = TableReader::open(&tables::API_TRACE, line.text)?;
    (table.titles().count() <= MAX_API_TRACE_COLUMNS).then_some((NvprofTableKind::Trace, table))
}

/// The count of `Total CPU Page faults: 12`, and what it counts.
fn parse_paging_total(text: &str) -> Option<(DeviceActivity, u64)> {
    let labels =
        [("Total CPU Page faults:", DeviceActivity::CpuFault), ("Total CPU thrashes:", DeviceActivity::Thrash)];
    labels.iter().find_map(|&(label, activity)| Some((activity, parse_whole(text.strip_prefix(label)?.trim_ascii())?)))
}

#[derive(Default)]
struct NvprofReader {
    reports: NvprofReports,
    table: Option<(NvprofTableKind, TableReader)>,
    /// The banner of a profile whose tables have not come.
    banner_without_tables: Option<Evidence>,
    /// The rows of a CPU profile follow, which are not read.
    is_in_cpu_profile: bool,
    errors: ErrorList,
}

impl Reader for NvprofReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let outcome = self.read_table_line(line, out);
        if outcome != LineOutcome::NotMine {
            return outcome;
        }
        let text = uncommented(line.text);
        if let Some((pid, words)) = split_message(text) {
            return self.read_message(pid, words, line, out);
        }
        if let Some(table) = open_table(line).or_else(|| open_api_trace(line)) {
            self.end_table();
            self.table = Some(table);
            return LineOutcome::Noise;
        }
        if let Some(table) = open_summary_without_header(text) {
            self.end_table();
            self.table = Some((NvprofTableKind::Summary, table));
            return self.read(&Line { text, ..*line }, out);
        }
        if is_cut_header(line) {
            self.end_table();
            return reject_cut_header(out, line);
        }
        self.read_line_among_tables(text, line, &mut out.names)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_table();
        self.reports.emit(out);
        self.errors.emit("nvprof", "nvprof error", out);
        if let Some(banner) = self.banner_without_tables {
            out.notes.push(Note { text: NO_RESULT.into(), evidence: Some(banner) });
        }
    }
}

impl NvprofReader {
    #[inline]
    fn read_table_line(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let Some((kind, table)) = &mut self.table else { return LineOutcome::NotMine };
        if *kind == NvprofTableKind::Trace
            && let Some(trace) = &mut self.reports.trace
            && trace.add_if_recurring_launch(table, line, &out.names).is_some()
        {
            return LineOutcome::Read;
        }
        match table.read(line.text) {
            // Text gives every time its unit, so bare numbers are the program's own.
            TableLine::Row(row)
                if row.table.is_aligned() && row.raw_text(Field::Seconds).ends_with(char::is_numeric) =>
            {
                LineOutcome::NotMine
            }
            TableLine::Row(row) => self.reports.read_row(*kind, &row, line, out),
            TableLine::Damaged => self.reports.report_of(*kind, line).reject_row(&line.cite()),
            TableLine::Decoration => LineOutcome::Noise,
            TableLine::Other => LineOutcome::NotMine,
        }
    }

    fn end_table(&mut self) {
        self.is_in_cpu_profile = false;
        if let Some((kind, table)) = self.table.take() {
            self.reports.end_table(kind, &table);
        }
    }

    fn read_message(&mut self, pid: Option<u64>, words: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if let Some(command) = after(words, " is profiling process ").and_then(|rest| after(rest, "command: ")) {
            out.names.count_row();
            self.reports.commands.insert(pid, out.names.name(command));
            self.banner_without_tables.get_or_insert_with(|| line.evidence());
        } else if let Some(command) = words.strip_prefix("Profiling application:") {
            self.end_table();
            self.reports.emit(out);
            self.reports.switch_to(pid, out);
            self.reports.commands.insert(pid, out.names.name(command.trim_ascii()));
        } else if starts_with_any(words, &["Warning:", "Error:", "Some kernel", "Replaying", "Generated result"]) {
            return self.read_complaint(pid, words, line);
        } else if words.starts_with("Device \"") {
            return self.read_line_among_tables(words, line, &mut out.names);
        } else if starts_with_any(words, &["Thread \"", "Domain \"", "Range \""]) {
            return LineOutcome::Noise;
        } else if is_heading(words) || starts_with_any(words, &["CPU profiling", "OpenACC (", "OpenMP ("]) {
            self.read_heading(pid, words, out);
        } else {
            return LineOutcome::NotMine;
        }
        LineOutcome::Read
    }

    fn read_heading(&mut self, pid: Option<u64>, words: &str, out: &mut ReaderOutput) {
        self.end_table();
        self.reports.switch_to(pid, out);
        self.banner_without_tables = None;
        self.is_in_cpu_profile = words.starts_with("CPU");
        self.reports.is_in_range = words.starts_with("NVTX") || (self.reports.is_in_range && words.starts_with("API"));
        self.reports.group = RowGroup::named(words);
    }

    fn read_complaint(&mut self, pid: Option<u64>, words: &str, line: &Line) -> LineOutcome {
        if contains_any(words, &["invalid timestamps", "records were dropped"]) {
            self.reports.warnings_of_lost_records.insert(pid, line.evidence());
            return LineOutcome::Noise;
        }
        // The reader of crashes knows the signals.
        if words.contains("Application received signal") {
            return LineOutcome::NotMine;
        }
        // A warning that one feature, such as Unified Memory profiling, is not supported leaves the rest intact.
        let is_about_feature = words.starts_with("Warning") && words.contains("Unified Memory");
        match parse_complaint(line, words.starts_with("Error:")) {
            Some(error) if !is_about_feature => self.errors.add(error),
            _ => return LineOutcome::Noise,
        }
        self.banner_without_tables = None;
        LineOutcome::Read
    }

    fn read_line_among_tables(&mut self, text: &str, line: &Line, names: &mut Names) -> LineOutcome {
        if let Some((activity, count)) = parse_paging_total(text) {
            self.reports.add_paging_total(activity, count, line);
        } else if let Some(device) = text.strip_prefix("Device \"").and_then(|device| device.strip_suffix('"')) {
            self.reports.begin_device(names.id(device));
            if let Some((_, table)) = &mut self.table {
                table.resume();
            }
        } else if let Some(kernel) = text.strip_prefix("Kernel: ")
            && let Some((NvprofTableKind::Metrics, table)) = &mut self.table
        {
            self.reports.metrics.kernel = Some(names.id(kernel));
            table.resume();
        } else if text.starts_with("No kernels were profiled") && !self.reports.is_in_range {
            self.reports.report_of(NvprofTableKind::Summary, line).set_covers_device(true);
        } else if starts_with_any(text, LEGENDS) || (self.is_in_cpu_profile && text.contains('%')) {
            return LineOutcome::Noise;
        } else {
            return LineOutcome::NotMine;
        }
        LineOutcome::Read
    }
}
