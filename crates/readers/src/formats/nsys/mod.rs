//! Nsight Systems: the tables of `nsys stats` and `nsys profile --stats=true`, as text or CSV.
//!
//! No table gives wall time or names an array. Only the trace names the GPU, and text output cuts
//! names at 100 characters, so that two kernels of a trace may pass as one.

mod summary;
mod tables;

use offlens_model::{Content, Layer, SectionKind, Vendor};
use summary::{Subject, Summary};

use crate::{
    format::{LineHints, LogFormat, UnitsExplanation},
    line::Line,
    output::ReaderOutput,
    profiler::{Report, cut_header, shape},
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::contains_in_any_case,
    table::{Field, Found, Row, Schema, Table, uncommented},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Nsight Systems",
    command: "nsys profile -o run ./app && nsys stats -r cuda_api_sum,cuda_gpu_trace run.nsys-rep > nsys.txt",
    versions: "2019 to 2025: the CUDA, OpenACC, OpenMP, NVTX, MPI, OS and Unified Memory summaries, the GPU and API traces; text, table or CSV; any locale",
    tells: "time per kernel and API call; bytes and time per copy direction. The trace adds each copy and launch in time, pinned or pageable memory, grids and the GPU",
    cannot_tell: "wall time, which array was copied, or why a kernel is slow",
    units: Some(UnitsExplanation {
        tool: "Nsight Systems",
        sizes: "KiB up to 2020, then MB of 10^6 bytes with three decimals. Its throughput is too low for long copies, so rates come from size and time",
        grids: "blocks",
    }),
    opens: |line| {
        is_title(line) || is_progress(uncommented(line.text)) || header(line).is_some() || is_cut_header(line)
    },
    reader_factory: ReaderFactory::of::<Nsys>,
    line_hints: LineHints::NONE,
};

const NO_CUDA: &str = "Nsight Systems recorded no CUDA activity: either the program never used the GPU, or CUDA was not traced. Profile it with `nsys profile -t cuda,nvtx,openacc`.";

const CHATTER: &[&str] =
    &["Generated:", "NOTICE: Existing SQLite", "It is assumed file was", "Consider using --force-export"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Summary,
    Managed,
    Trace,
    ApiTrace,
}

const TABLES: [(Kind, &Schema); 5] = [
    (Kind::Summary, &tables::TIMES),
    (Kind::Summary, &tables::SIZES),
    (Kind::Trace, &tables::TRACE),
    (Kind::ApiTrace, &tables::API_TRACE),
    (Kind::Managed, &tables::MANAGED),
];

fn header(line: &Line) -> Option<(Kind, Table)> {
    let (kind, table) = TABLES.iter().find_map(|&(kind, schema)| Some((kind, Table::open(schema, line.text)?)))?;
    // Other tools have a total time, a count and a name too, but not with these beside them.
    let has_median = || table.titles().any(|title| title.eq_ignore_ascii_case("Med (ns)"));
    let is_ours = table.has(Field::Share) || table.has(Field::Bytes) || has_median() || kind != Kind::Summary;
    is_ours.then_some((kind, table))
}

fn is_cut_header(line: &Line) -> bool {
    let text = uncommented(line.text);
    [&tables::TIMES, &tables::SIZES, &tables::TRACE].iter().any(|schema| schema.is_cut_header(text))
        || (text.starts_with("Start") && text.contains("CorrId  "))
}

/// `** CUDA API Summary (cuda_api_sum):`
fn is_title(line: &Line) -> bool {
    line.text.ends_with("):") && line.text.contains("** ")
}

/// What nsys says between its tables.
fn is_progress(text: &str) -> bool {
    let is_step = || {
        text.strip_prefix('[')
            .and_then(|step| step.split_once("] "))
            .is_some_and(|(_, rest)| rest.starts_with("Executing '") || rest.contains("%] ") || rest.starts_with("[0%"))
    };
    let is_old_title = || {
        text.contains(" Statistics")
            && ["CUDA ", "Operating System", "NVTX ", "Generating ", "OpenMP "]
                .iter()
                .any(|start| text.starts_with(start))
    };
    let runs_report = || {
        ["Processing [", "Running [", "Exporting ["].iter().any(|start| text.starts_with(start))
            && text.contains(".sqlite")
    };
    match text.as_bytes().first() {
        Some(b'[') => is_step(),
        Some(b'S') => text.starts_with("SKIPPED: ") && text.contains(" contain "),
        Some(b'C' | b'E' | b'G' | b'N' | b'O' | b'P' | b'R') => {
            is_old_title()
                || runs_report()
                || text.starts_with("Executing '")
                || text.ends_with(".qdstrm'")
                || text.starts_with("Generating SQLite")
        }
        _ => false,
    }
}

/// What the title above a table adds to its header.
#[derive(Default)]
struct Title {
    layer: Option<Layer>,
    size_unit: Option<&'static str>,
}

impl Title {
    fn new(text: &str) -> Self {
        let report = text.rsplit(['/', '\\', '[']).next().unwrap_or(text);
        let report = report.split(".py").next().unwrap_or(report);
        let layers = [
            (&["nvtx_sum", "nvtxsum", "nvtx push", "nvtx range summary", "mpi"][..], Layer::Range),
            (&["openacc", "openmp"], Layer::Construct),
            (&["osrt", "operating system", "syscall", "opengl", "vulkan", "dx11", "dx12"], Layer::System),
        ];
        Self {
            layer: layers
                .iter()
                .find(|(words, _)| words.iter().any(|word| contains_in_any_case(report, word)))
                .map(|&(_, layer)| layer),
            size_unit: ["KiB", "MiB", "bytes"].into_iter().find(|unit| report.contains(unit)),
        }
    }
}

#[derive(Default)]
struct Nsys {
    table: Option<(Kind, Table)>,
    title: Title,
    reports: Reports,
}

#[derive(Default)]
struct Reports {
    /// Of the open table, from its first row on.
    subject: Option<Subject>,
    titled: Option<Layer>,
    /// The plain tables, and the one that has kernels and copies together and so repeats them.
    summaries: [Option<Summary>; 2],
    trace: Option<Report>,
}

impl Reader for Nsys {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if let Some((kind, table)) = &mut self.table {
            let trace = self.reports.trace.as_mut().filter(|_| *kind == Kind::Trace);
            if trace.and_then(|trace| trace.recurring_launch(table, line, &out.names)).is_some() {
                return LineOutcome::Read;
            }
            match table.read(line.text) {
                Found::Row(row) => return self.reports.row(*kind, &row, line, out),
                // A range may be named anything, or nothing, and no total depends on it.
                Found::Damaged if self.reports.subject == Some(Subject::Host(Layer::Range)) => {
                    return LineOutcome::NotUnderstood;
                }
                Found::Damaged => return self.reports.of(*kind, line).took(None, &line.cite()),
                Found::Decoration => return LineOutcome::Noise,
                Found::Other => {}
            }
        }
        let text = uncommented(line.text);
        if let Some((kind, mut table)) = header(line) {
            self.end_table(out);
            let title = std::mem::take(&mut self.title);
            table.assume_unit(Field::Bytes, title.size_unit.unwrap_or(""));
            (self.table, self.reports.titled) = (Some((kind, table)), title.layer);
        } else if is_progress(text) || is_title(line) {
            self.end_table(out);
            self.progress(text, line, out);
        } else if is_cut_header(line) {
            self.end_table(out);
            return cut_header(out, line);
        } else {
            let is_noise = text.starts_with("+--")
                || CHATTER.iter().any(|start| text.starts_with(start))
                || [".nsys-rep", ".sqlite", ".qdrep"].iter().any(|end| text.trim_end_matches('"').ends_with(end));
            return if is_noise { LineOutcome::Noise } else { LineOutcome::NotMine };
        }
        LineOutcome::Noise
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_table(out);
        self.reports.flush(out);
    }
}

impl Nsys {
    fn end_table(&mut self, out: &mut ReaderOutput) {
        let Some((_, table)) = self.table.take() else { return };
        let subject = self.reports.subject.take();
        if let Some(summary) = &mut self.reports.summaries[usize::from(subject == Some(Subject::Mixed))] {
            summary.report.end_table(&table);
        }
        if let Some(mut trace) = self.reports.trace.take() {
            trace.end_table(&table);
            trace.finish(out);
        }
    }

    fn progress(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) {
        if text.ends_with(".qdstrm'") || text.starts_with("Generating SQLite") {
            self.reports.flush(out);
        } else if text.contains("not contain CUDA kernel data") {
            self.reports.summary(line).no_kernels = true;
        } else if text.contains("not contain GPU memory data") {
            self.reports.summary(line).report.section().scope.copies = true;
        } else if text.contains("not contain CUDA trace data") {
            out.note(NO_CUDA, line);
        }
        // Version 2019 announces a table ahead of the one before it.
        let names_table = !text.starts_with("SKIPPED") && !text.starts_with("Generating") && !text.contains("%] ");
        self.title = if names_table { Title::new(text) } else { Title::default() };
    }
}

impl Reports {
    fn flush(&mut self, out: &mut ReaderOutput) {
        self.summaries.iter_mut().filter_map(Option::take).for_each(|summary| summary.finish(out));
    }

    fn summary(&mut self, line: &Line) -> &mut Summary {
        let mixed = usize::from(self.subject == Some(Subject::Mixed));
        let (content, title) =
            [(Content::Summary, "Nsight Systems summary"), (Content::GpuSummary, "Nsight Systems GPU summary")][mixed];
        self.summaries[mixed].get_or_insert_with(|| Summary::new(content, title, &line.cite()))
    }

    fn of(&mut self, kind: Kind, line: &Line) -> &mut Report {
        if matches!(kind, Kind::Summary | Kind::Managed) {
            return &mut self.summary(line).report;
        }
        self.trace.get_or_insert_with(|| {
            let on_device = kind == Kind::Trace;
            let (content, title) = if on_device {
                (Content::Trace, "Nsight Systems trace")
            } else {
                (Content::ApiTrace, "Nsight Systems API trace")
            };
            let mut report = Report::new(SectionKind::new("nsys", content), title, Some(Vendor::Nvidia), &line.cite());
            let scope = &mut report.section().scope;
            (scope.launches, scope.copies) = (on_device, on_device);
            report
        })
    }

    fn row(&mut self, kind: Kind, row: &Row, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let (cite, name) = (line.cite(), row.raw(Field::Name));
        let read = match kind {
            Kind::Trace => self.of(kind, line).event(&mut out.names, &cite, row, name, shape(row)),
            Kind::ApiTrace => self.of(kind, line).call_event(&mut out.names, &cite, row, name),
            Kind::Managed => self.summary(line).managed_row(row, &cite),
            Kind::Summary => {
                let subject = self.subject.unwrap_or_else(|| self.begin_summary(row, line, out));
                self.summary(line).row(subject, row, &cite, &mut out.names)
            }
        };
        self.of(kind, line).took(read, &cite)
    }

    fn begin_summary(&mut self, row: &Row, line: &Line, out: &mut ReaderOutput) -> Subject {
        let subject = *self.subject.insert(Subject::of(row, self.titled));
        if !self.summary(line).begin_table(subject) {
            self.flush(out);
            self.summary(line).begin_table(subject);
        }
        subject
    }
}
