//! nvprof and pgprof: the summary, the GPU trace, metrics, Unified Memory and NVTX, as text or CSV.
//!
//! No table gives wall time or names an array. The summary has no sizes, metrics have no times, and
//! only the trace, the metrics and the Unified Memory table name the GPU.

mod metrics;
mod reports;
mod tables;

use offlens_model::{Evidence, Note};
use reports::{Group, Kind, Reports};

use crate::{
    format::{LineHints, LogFormat, UnitsExplanation},
    line::Line,
    output::ReaderOutput,
    profiler::{Activity, cut_header},
    reader::{LineOutcome, Reader, ReaderFactory},
    table::{Field, Found, Schema, Table, uncommented, whole},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "nvprof",
    command: "nvprof --print-gpu-trace --print-summary ./app 2> nvprof.txt",
    versions: "old and new summary, GPU and API trace, metrics and events, Unified Memory, NVTX; text or CSV; several processes; pgprof",
    tells: "time per kernel, copy direction and API call. The trace adds each copy's size and each launch's grid; metrics add FLOPs and memory traffic",
    cannot_tell: "wall time, or which array was copied. The summary has no sizes and metrics have no times. It does not run on GPUs from the A100 on",
    units: Some(UnitsExplanation {
        tool: "nvprof",
        sizes: "KB, MB and GB are powers of 1024, so its `12.0GB/s` is 12.9 GB/s here. The first releases used 1000, which a trace shows by its rates",
        grids: "blocks",
    }),
    opens,
    reader_factory: ReaderFactory::of::<Nvprof>,
    line_hints: LineHints::NONE,
};

const TABLES: [(Kind, &Schema); 5] = [
    (Kind::Summary, &tables::SUMMARY),
    (Kind::Trace, &tables::TRACE),
    (Kind::Managed, &tables::MANAGED),
    (Kind::Metrics, &tables::METRICS),
    (Kind::Metrics, &tables::METRIC_TRACE),
];

const UNSUPPORTED: &str =
    "nvprof does not run on this GPU, so it profiled nothing. Use `nsys profile --stats=true ./app` instead.";
const NO_RESULT: &str = "nvprof started, but its tables are not in this text. It writes them to standard error when the program ends: run it with `--log-file nvprof.%p.txt`.";

fn opens(line: &Line) -> bool {
    let text = uncommented(line.text);
    message(text).is_some_and(|(_, words)| is_heading(words) || words.contains("nvprof"))
        || header(line).is_some()
        || is_cut_header(line)
        || bare_summary(text).is_some()
}

fn header(line: &Line) -> Option<(Kind, Table)> {
    let header = TABLES.iter().find_map(|&(kind, schema)| Some((kind, Table::open(schema, line.text)?)));
    header.filter(|_| !is_squeezed(line))
}

/// Only wide gaps part a kernel's name from the columns of its metrics.
fn is_squeezed(line: &Line) -> bool {
    uncommented(line.text).starts_with("Device Context Stream Kernel ")
}

fn is_cut_header(line: &Line) -> bool {
    tables::SUMMARY.is_cut_header(line.text) || tables::TRACE.is_cut_header(line.text) || is_squeezed(line)
}

/// A summary's rows carry their units, so they can be read where the header was left out.
fn bare_summary(text: &str) -> Option<Table> {
    let figures = text[tables::group_label(text).unwrap_or(0)..].trim_ascii_start();
    figures.bytes().take(8).find(|&byte| byte == b'%')?;
    let mut table = Table::open(&tables::SUMMARY, tables::SUMMARY_HEADER)?;
    let Found::Row(row) = table.read(text) else { return None };
    let times = [Field::Seconds, Field::Mean, Field::Min, Field::Max];
    times.iter().all(|&time| row.raw(time).ends_with('s')).then_some(table)
}

/// The process and the words of `==123== words`, or of `======== words`.
fn message(text: &str) -> Option<(Option<u64>, &str)> {
    let (pid, words) = text.strip_prefix("==")?.split_once("==")?;
    let id = whole(pid);
    (id.is_some() || pid.is_empty()).then(|| (id, words.trim_start_matches('=').trim_ascii_start()))
}

fn is_heading(words: &str) -> bool {
    ["NVPROF is", "PGPROF is", "Profiling application:"].iter().any(|start| words.starts_with(start))
        || ["rofiling result:", "Metric result:", "Event result:", "NVTX result:", "API calls:"]
            .iter()
            .any(|end| words.ends_with(end))
}

#[derive(Default)]
struct Nvprof {
    reports: Reports,
    table: Option<(Kind, Table)>,
    /// The banner of a profile whose tables have not come.
    awaited: Option<Evidence>,
    /// The rows of a CPU profile, or the rest of a warning, follow.
    in_prose: bool,
}

impl Reader for Nvprof {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if let Some((kind, table)) = &mut self.table {
            let trace = self.reports.trace().filter(|_| *kind == Kind::Trace);
            if trace.and_then(|trace| trace.recurring_launch(table, line, &out.names)).is_some() {
                return LineOutcome::Read;
            }
            match table.read(line.text) {
                // Text gives every time its unit, so bare numbers are the program's own.
                Found::Row(row) if row.table.is_aligned() && row.raw(Field::Seconds).ends_with(char::is_numeric) => {}
                Found::Row(row) => return self.reports.row(*kind, &row, line, out),
                Found::Damaged => return self.reports.of(*kind, line).took(None, &line.cite()),
                Found::Decoration => return LineOutcome::Noise,
                Found::Other => {}
            }
        }
        let text = uncommented(line.text);
        if let Some((pid, words)) = message(text) {
            return self.message(pid, words, line, out);
        }
        let api_trace = || Table::open(&tables::API_TRACE, line.text).filter(|table| table.titles().count() <= 4);
        if let Some(table) = header(line).or_else(|| Some((Kind::Trace, api_trace()?))) {
            self.begin(Some(table));
            return LineOutcome::Noise;
        }
        if let Some(table) = bare_summary(text) {
            self.begin(Some((Kind::Summary, table)));
            return self.read(&Line { text, ..*line }, out);
        }
        if is_cut_header(line) {
            self.begin(None);
            return cut_header(out, line);
        }
        self.aside(text, line, out)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.begin(None);
        self.reports.flush(out);
        out.notes.extend(self.awaited.map(|banner| Note { text: NO_RESULT.into(), evidence: Some(banner) }));
    }
}

impl Nvprof {
    /// Ends the open table, and opens the next if there is one.
    fn begin(&mut self, next: Option<(Kind, Table)>) {
        self.in_prose = false;
        if let Some((kind, table)) = std::mem::replace(&mut self.table, next) {
            self.reports.end_table(kind, &table);
        }
    }

    fn message(&mut self, pid: Option<u64>, words: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let is_complaint = ["Warning:", "Error:", "Some kernel", "Replaying", "Generated result"]
            .iter()
            .any(|start| words.starts_with(start));
        if let Some((_, command)) =
            words.split_once(" is profiling process ").and_then(|(_, rest)| rest.split_once("command: "))
        {
            out.names.count_row();
            self.reports.commands.insert(pid, out.names.name(command));
            self.awaited.get_or_insert_with(|| line.evidence());
        } else if let Some(command) = words.strip_prefix("Profiling application:") {
            self.begin(None);
            self.reports.flush(out);
            self.reports.switch_to(pid, out);
            self.reports.commands.insert(pid, out.names.name(command.trim_ascii()));
        } else if is_complaint {
            self.complaint(pid, words, line, out);
            return LineOutcome::Noise;
        } else if words.starts_with("Device \"") {
            return self.aside(words, line, out);
        } else if ["Thread \"", "Domain \"", "Range \""].iter().any(|start| words.starts_with(start)) {
            return LineOutcome::Noise;
        } else if is_heading(words)
            || ["CPU profiling", "OpenACC (", "OpenMP ("].iter().any(|start| words.starts_with(start))
        {
            self.begin(None);
            self.reports.switch_to(pid, out);
            (self.awaited, self.in_prose) = (None, words.starts_with("CPU"));
            self.reports.in_range = words.starts_with("NVTX") || (self.reports.in_range && words.starts_with("API"));
            self.reports.group = Group::named(words);
        } else {
            return LineOutcome::NotMine;
        }
        LineOutcome::Read
    }

    fn complaint(&mut self, pid: Option<u64>, words: &str, line: &Line, out: &mut ReaderOutput) {
        if words.contains("not supported on devices with compute capability") {
            out.note(UNSUPPORTED, line);
            self.awaited = None;
        } else if words.contains("invalid timestamps") || words.contains("records were dropped") {
            self.reports.dropped.insert(pid, line.evidence());
        }
    }

    /// The lines among the tables.
    fn aside(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let footers = [("Total CPU Page faults:", Activity::CpuFault), ("Total CPU thrashes:", Activity::Thrash)];
        let footer = footers
            .iter()
            .find_map(|&(label, activity)| Some((activity, whole(text.strip_prefix(label)?.trim_ascii())?)));
        if let Some((activity, count)) = footer {
            self.reports.footer(activity, count, line);
        } else if let Some(device) = text.strip_prefix("Device \"").and_then(|device| device.strip_suffix('"')) {
            self.reports.name_device(out.names.id(device));
            self.table.iter_mut().for_each(|(_, table)| table.resume());
        } else if let (Some(kernel), Some((Kind::Metrics, table))) = (text.strip_prefix("Kernel: "), &mut self.table) {
            self.reports.metrics.kernel = Some(out.names.id(kernel));
            table.resume();
        } else if text.starts_with("No kernels were profiled") && !self.reports.in_range {
            self.reports.cover_device(Kind::Summary, line);
        } else {
            let legends = [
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
            let is_noise = legends.iter().any(|start| text.starts_with(start)) || (self.in_prose && text.contains('%'));
            return if is_noise { LineOutcome::Noise } else { LineOutcome::NotMine };
        }
        LineOutcome::Read
    }
}
