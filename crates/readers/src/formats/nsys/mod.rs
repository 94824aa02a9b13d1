//! Nsight Systems: the tables of `nsys stats` and `nsys profile --stats=true`, as text or CSV.
//!
//! No table gives wall time or names an array. Only the trace names the GPU, and text output cuts
//! names at 100 characters, so that two kernels of a trace may pass as one.

mod summary;
mod tables;
mod titles;

use offlens_model::{Content, Layer, SectionKind, Vendor, commands};
use summary::{NsysSubject, NsysSummary};
use titles::{NsysTitle, is_progress, is_title};

use crate::{
    format::{LineHints, LogFormat, UnitsExplanation},
    line::Line,
    output::ReaderOutput,
    profiler::{ProfilerSection, reject_cut_header, shape_of_row},
    reader::{LineOutcome, Reader, ReaderFactory},
    table::{Field, TableLine, TableReader, TableRow, TableSchema, uncommented},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Nsight Systems",
    command: commands::NSYS_SUMMARY_AS_TEXT,
    versions: "2019 to 2025: the CUDA, OpenACC, OpenMP, NVTX, MPI, OS and Unified Memory summaries, the GPU and API traces; text, table or CSV; any locale",
    tells: "time per kernel and API call; bytes and time per copy direction. The trace adds when each copy and \
         launch ran, pinned or pageable memory, grids and the GPU",
    cannot_tell: "wall time, which array was copied, or why a kernel is slow",
    units: Some(UnitsExplanation {
        tool: "Nsight Systems",
        sizes: "KiB up to 2020, then MB of 10^6 bytes with three decimals. Its throughput is too low for long copies, so rates come from size and time",
        grids: "blocks",
    }),
    opens: |line| {
        is_title(line) || is_progress(uncommented(line.text)) || open_table(line).is_some() || is_cut_header(line)
    },
    reader_factory: ReaderFactory::of::<NsysReader>,
    line_hints: LineHints::NONE,
};

const NO_CUDA: &str =
    "Nsight Systems recorded no CUDA activity: either the program never used the GPU, or CUDA was not traced.";

#[derive(Clone, Copy, PartialEq, Eq)]
enum NsysTableKind {
    Summary,
    Managed,
    Trace,
    ApiTrace,
}

const TABLES: [(NsysTableKind, &TableSchema); 5] = [
    (NsysTableKind::Summary, &tables::TIMES),
    (NsysTableKind::Summary, &tables::SIZES),
    (NsysTableKind::Trace, &tables::TRACE),
    (NsysTableKind::ApiTrace, &tables::API_TRACE),
    (NsysTableKind::Managed, &tables::MANAGED),
];

fn open_table(line: &Line) -> Option<(NsysTableKind, TableReader)> {
    let (kind, table) =
        TABLES.iter().find_map(|&(kind, schema)| Some((kind, TableReader::open(schema, line.text)?)))?;
    // Other tools have a total time, a count and a name too, but not with these beside them.
    let has_median = || table.titles().any(|title| title.eq_ignore_ascii_case("Med (ns)"));
    let is_ours = table.has(Field::Share) || table.has(Field::Bytes) || has_median() || kind != NsysTableKind::Summary;
    is_ours.then_some((kind, table))
}

fn is_cut_header(line: &Line) -> bool {
    let text = uncommented(line.text);
    [&tables::TIMES, &tables::SIZES, &tables::TRACE].iter().any(|schema| schema.is_cut_header(text))
        || (text.starts_with("Start") && text.contains("CorrId  "))
}

#[derive(Default)]
struct NsysReader {
    table: Option<(NsysTableKind, TableReader)>,
    /// The title of the table that comes next.
    next_title: NsysTitle,
    reports: NsysReports,
}

#[derive(Default)]
struct NsysReports {
    /// What the open table lists. It is known from the table's first row on.
    subject: Option<NsysSubject>,
    layer_in_title: Option<Layer>,
    summary: Option<NsysSummary>,
    /// The table that has kernels and copies together repeats the others, so it is a section of its own.
    mixed_summary: Option<NsysSummary>,
    trace: Option<ProfilerSection>,
}

impl Reader for NsysReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let outcome = self.read_table_line(line, out);
        if outcome != LineOutcome::NotMine {
            return outcome;
        }
        let text = uncommented(line.text);
        if let Some((kind, table)) = open_table(line) {
            self.end_table(out);
            self.begin_table(kind, table);
        } else if is_progress(text) || is_title(line) {
            self.end_table(out);
            self.read_progress(text, line, out);
        } else if is_cut_header(line) {
            self.end_table(out);
            return reject_cut_header(out, line);
        } else if !titles::is_noise(text) {
            return LineOutcome::NotMine;
        }
        LineOutcome::Noise
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_table(out);
        self.reports.emit_summaries(out);
    }
}

impl NsysReader {
    #[inline]
    fn read_table_line(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let Some((kind, table)) = &mut self.table else { return LineOutcome::NotMine };
        if *kind == NsysTableKind::Trace
            && let Some(trace) = &mut self.reports.trace
            && trace.add_if_recurring_launch(table, line, &out.names).is_some()
        {
            return LineOutcome::Read;
        }
        match table.read(line.text) {
            TableLine::Row(row) => self.reports.read_row(*kind, &row, line, out),
            // A range may be named anything, or nothing, and no total depends on it.
            TableLine::Damaged if self.reports.subject == Some(NsysSubject::Host(Layer::Range)) => {
                LineOutcome::NotUnderstood
            }
            TableLine::Damaged => self.reports.report_of(*kind, line).reject_row(&line.cite()),
            TableLine::Decoration => LineOutcome::Noise,
            TableLine::Other => LineOutcome::NotMine,
        }
    }

    fn begin_table(&mut self, kind: NsysTableKind, mut table: TableReader) {
        let title = std::mem::take(&mut self.next_title);
        if let Some(unit) = title.size_unit {
            table.assume_unit(Field::Bytes, unit);
        }
        self.table = Some((kind, table));
        self.reports.layer_in_title = title.layer;
    }

    fn end_table(&mut self, out: &mut ReaderOutput) {
        let Some((_, table)) = self.table.take() else { return };
        if let Some(summary) = self.reports.summary_of_subject() {
            summary.report.end_table(&table);
        }
        self.reports.subject = None;
        if let Some(mut trace) = self.reports.trace.take() {
            trace.end_table(&table);
            trace.finish(out);
        }
    }

    fn read_progress(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) {
        if titles::begins_profile(text) {
            self.reports.emit_summaries(out);
        } else if text.contains("not contain CUDA kernel data") {
            self.reports.summary(line).says_no_kernels = true;
        } else if text.contains("not contain GPU memory data") {
            self.reports.summary(line).report.section().scope.copies = true;
        } else if text.contains("not contain CUDA trace data") {
            out.note(&format!("{NO_CUDA} Profile it with `{}`.", commands::NSYS_TRACE_WITH_CUDA), line);
        }
        self.next_title = NsysTitle::parse(text);
    }
}

impl NsysReports {
    fn emit_summaries(&mut self, out: &mut ReaderOutput) {
        for summary in [self.summary.take(), self.mixed_summary.take()].into_iter().flatten() {
            summary.finish(out);
        }
    }

    fn summary_of_subject(&mut self) -> &mut Option<NsysSummary> {
        if self.subject == Some(NsysSubject::Mixed) { &mut self.mixed_summary } else { &mut self.summary }
    }

    /// The summary that the open table belongs to. It begins at this line if there is none yet.
    fn summary(&mut self, line: &Line) -> &mut NsysSummary {
        let (content, title) = match self.subject {
            Some(NsysSubject::Mixed) => (Content::GpuSummary, "Nsight Systems GPU summary"),
            _ => (Content::Summary, "Nsight Systems summary"),
        };
        self.summary_of_subject().get_or_insert_with(|| NsysSummary::new(content, title, &line.cite()))
    }

    fn report_of(&mut self, kind: NsysTableKind, line: &Line) -> &mut ProfilerSection {
        let (content, title) = match kind {
            NsysTableKind::Summary | NsysTableKind::Managed => return &mut self.summary(line).report,
            NsysTableKind::Trace => (Content::Trace, "Nsight Systems trace"),
            NsysTableKind::ApiTrace => (Content::ApiTrace, "Nsight Systems API trace"),
        };
        self.trace.get_or_insert_with(|| {
            let mut report =
                ProfilerSection::new(SectionKind::new("nsys", content), title, Some(Vendor::Nvidia), &line.cite());
            report.set_covers_device(kind == NsysTableKind::Trace);
            report
        })
    }

    fn read_row(&mut self, kind: NsysTableKind, row: &TableRow, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let cite = line.cite();
        let name = row.raw_text(Field::Name);
        let was_read = match kind {
            NsysTableKind::Trace => {
                self.report_of(kind, line).add_device_event(&mut out.names, &cite, row, name, shape_of_row(row))
            }
            NsysTableKind::ApiTrace => self.report_of(kind, line).add_call_event(&mut out.names, &cite, row, name),
            NsysTableKind::Managed => {
                self.summary(line).add_managed_row(row, &cite);
                Some(())
            }
            NsysTableKind::Summary => {
                let subject = self.subject.unwrap_or_else(|| self.begin_summary_table(row, line, out));
                self.summary(line).add_row(subject, row, &cite, &mut out.names)
            }
        };
        self.report_of(kind, line).account_for_row(was_read, &cite)
    }

    fn begin_summary_table(&mut self, first_row: &TableRow, line: &Line, out: &mut ReaderOutput) -> NsysSubject {
        let subject = *self.subject.insert(NsysSubject::of(first_row, self.layer_in_title));
        if self.summary(line).is_ended_by(subject) {
            self.emit_summaries(out);
        }
        self.summary(line).begin_table(subject);
        subject
    }
}
