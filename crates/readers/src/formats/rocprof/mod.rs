//! AMD's rocprof, rocprofv3 and rocpd: statistics, summaries, traces and counters.
//!
//! No table gives wall time, and up to ROCm 7 none gives the size of a copy. Copies that the runtime
//! makes with a kernel of its own have no direction. Only `agent_info.csv` names the GPU.

mod counters;
mod stats;
mod tables;

use counters::{Counter, Dispatch};
use offlens_model::{Content, Layer, SectionKind, Timing, Vendor, record::Cite};
use rustc_hash::FxHashMap;
use stats::{Stats, Subject};

use crate::{
    format::{LineHints, LogFormat, UnitsExplanation},
    line::Line,
    output::ReaderOutput,
    profiler::{Call, Launch, Processes, Report, Summed, cut_header, interval, resources, work_item_shape},
    reader::{LineOutcome, Reader, ReaderFactory},
    table::{Field, Found, Row, Schema, Table, uncommented},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "rocprof and rocprofv3",
    command: "rocprofv3 --runtime-trace --stats --output-format csv -d prof -- ./app",
    versions: "rocprof v1 statistics and results; rocprofv3 statistics, `--summary`, kernel, copy and API traces, counters and agents (ROCm 6 and 7); `rocpd summary`",
    tells: "time per kernel, copy direction and API call. Traces add each event in time, grids, registers and scratch; counters add FLOPs and memory traffic",
    cannot_tell: "wall time, which array was copied, or the size of a copy. Ranges in a table of their own pass as kernels unless a `roctx` call is among them",
    units: Some(UnitsExplanation {
        tool: "rocprof",
        sizes: "`FETCH_SIZE` and `WRITE_SIZE` are KiB. Memory traffic needs both, from one pass or two",
        grids: "work-items",
    }),
    opens: |line| is_title(line) || header(line).is_some() || tables::STATS.is_cut_header(line.text),
    reader_factory: ReaderFactory::of::<Rocprof>,
    line_hints: LineHints::NONE,
};

const ROUNDED: &str = "The time stamps in this table were rounded, as a spreadsheet does to long numbers, so no duration can be read from them. Open the profiler's own file.";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Stats,
    Kernels,
    Counters,
    Copies,
    Calls,
    Agents,
}

const TITLES: [(Content, &str); 6] = [
    (Content::Summary, "rocprof statistics"),
    (Content::KernelTrace, "rocprof kernel trace"),
    (Content::Counters, "rocprof counters"),
    (Content::CopyTrace, "rocprof copy trace"),
    (Content::ApiTrace, "rocprof API trace"),
    (Content::Devices, "rocprof agents"),
];

const TABLES: [(Kind, &Schema); 5] = [
    (Kind::Stats, &tables::STATS),
    (Kind::Kernels, &tables::DISPATCHES),
    (Kind::Copies, &tables::COPIES),
    (Kind::Calls, &tables::CALLS),
    (Kind::Agents, &tables::AGENTS),
];

fn header(line: &Line) -> Option<(Kind, Table)> {
    let (kind, table) = TABLES.iter().find_map(|&(kind, schema)| Some((kind, Table::open(schema, line.text)?)))?;
    // Other tools have a column of kernel names too.
    let is_ours = kind != Kind::Kernels
        || [Field::Context, Field::BlockX, Field::Metric, Field::End].iter().any(|&field| table.has(field));
    is_ours.then_some((kind, table))
}

fn is_title(line: &Line) -> bool {
    let text = uncommented(line.text);
    (text.starts_with("ROCPROFV3 ") && text.ends_with("SUMMARY:"))
        || text.ends_with("_SUMMARY:")
        || text.ends_with("_BY_RANK:")
}

#[derive(Default)]
struct Rocprof {
    table: Option<Table>,
    reports: Reports,
}

/// Each table is a report of its own, but for the tables of one `--summary`.
#[derive(Default)]
struct Reports {
    kind: Kind,
    processes: Processes,
    stats: FxHashMap<Option<u64>, Stats>,
    /// The columns that are counters.
    counters: Vec<(usize, Counter)>,
    dispatch: Option<Dispatch>,
}

impl Reader for Rocprof {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        match self.table.as_mut().map(|table| table.read(line.text)) {
            Some(Found::Row(row)) => return self.reports.row(&row, line, out),
            Some(Found::Damaged) => return self.reports.damaged(&line.cite()),
            Some(Found::Decoration) => return LineOutcome::Noise,
            Some(Found::Other) | None => {}
        }
        let Some((kind, table)) = header(line) else {
            if tables::STATS.is_cut_header(line.text) {
                return cut_header(out, line);
            }
            return if is_title(line) { LineOutcome::Noise } else { LineOutcome::NotMine };
        };
        let has_domains = |table: &Table| table.has(Field::Kind) && table.has(Field::Seconds);
        if !(has_domains(&table) && self.table.as_ref().is_some_and(has_domains)) {
            self.end_table(out);
            self.reports.begin(kind, &table);
        }
        self.table = Some(table);
        LineOutcome::Noise
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_table(out);
    }
}

impl Rocprof {
    fn end_table(&mut self, out: &mut ReaderOutput) {
        if let Some((table, report)) = self.table.as_ref().zip(self.reports.processes.reports.first_mut()) {
            report.end_table(table);
        }
        self.reports.flush(out);
    }
}

impl Reports {
    fn begin(&mut self, kind: Kind, table: &Table) {
        self.counters =
            table.titles().enumerate().filter_map(|(index, title)| Some((index, Counter::named(title)?))).collect();
        // Counters that are not read here still stand in upper case or camel case after the fixed columns.
        let is_counter = |title: &str| {
            ["SQ_", "TCC_", "TCP_", "GRBM_", "Wavefronts", "GPUBusy", "VALU", "L2Cache"]
                .iter()
                .any(|start| title.starts_with(start))
        };
        let counted = !self.counters.is_empty()
            || table.has(Field::Metric)
            || table.titles().any(is_counter)
            || !table.has(Field::End);
        self.kind = if kind == Kind::Kernels && counted { Kind::Counters } else { kind };
    }

    fn of(&mut self, pid: Option<u64>, cite: &Cite) -> &mut Report {
        self.processes.of(pid, || {
            // rocpd may print these beside their sum, which must not be added to them.
            let by_process = self.kind == Kind::Stats && pid.is_some();
            let (content, title) = if by_process {
                (Content::SummaryByProcess, "rocprof statistics by process")
            } else {
                TITLES[self.kind as usize]
            };
            let mut report = Report::new(SectionKind::new("rocprof", content), title, Some(Vendor::Amd), cite);
            let section = report.section();
            (section.process.pid, section.scope.replayed) = (pid, self.kind == Kind::Counters);
            report
        })
    }

    fn damaged(&mut self, cite: &Cite) -> LineOutcome {
        let pid = self.processes.reports.last_mut().and_then(|report| report.section().process.pid);
        self.of(pid, cite).took(None, cite)
    }

    fn row(&mut self, row: &Row, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let (pid, cite, name) = (row.exact(Field::Process), line.cite(), row.raw(Field::Name));
        let read = match self.kind {
            Kind::Stats => self.stats_row(pid, row, &cite, out),
            Kind::Counters => self.counter_row(pid, row, &cite, out),
            Kind::Kernels | Kind::Copies => {
                self.of(pid, &cite).event(&mut out.names, &cite, row, name, work_item_shape(row))
            }
            Kind::Calls if row.raw(Field::Kind).starts_with("MARKER") => interval(row).map(|(_, seconds)| {
                let (range, time) = (Call::other(Layer::Range), Timing::single(seconds));
                self.of(pid, &cite).call(&mut out.names, &cite, name, range, 1, time);
            }),
            Kind::Calls => self.of(pid, &cite).call_event(&mut out.names, &cite, row, name),
            Kind::Agents => self.agent_row(row, &cite, out),
        };
        let report = self.of(pid, &cite);
        if read.is_none() && row.raw(Field::Start).contains(['e', 'E']) {
            report.incomplete(ROUNDED, Some(&cite));
            return LineOutcome::NotUnderstood;
        }
        report.took(read, &cite)
    }

    fn stats_row(&mut self, pid: Option<u64>, row: &Row, cite: &Cite, out: &mut ReaderOutput) -> Option<()> {
        let summed = Summed::read(row, cite)?;
        out.names.count_row();
        if self.stats.get(&pid).is_some_and(|stats| stats.contradicts(&summed)) {
            self.flush(out);
        }
        let mut stats = self.stats.remove(&pid).unwrap_or_default();
        stats.add(summed, row.text(Field::Kind).map(Subject::of_domain), self.of(pid, cite), &mut out.names);
        self.stats.insert(pid, stats);
        Some(())
    }

    fn counter_row(&mut self, pid: Option<u64>, row: &Row, cite: &Cite, out: &mut ReaderOutput) -> Option<()> {
        let id = row.exact(Field::Id);
        if !row.table.has(Field::Metric)
            || self.dispatch.as_ref().is_none_or(|open| (open.id, open.pid) != (id, pid) || id.is_none())
        {
            self.end_dispatch(out);
            let launch = Launch {
                name: Some(out.names.id(row.text(Field::Name)?)),
                count: 1,
                seconds: interval(row).map(|(_, seconds)| seconds).filter(|&seconds| seconds > 0.0),
                shape: work_item_shape(row),
                resources: resources(row),
                evidence: cite.evidence(),
                ..Launch::default()
            };
            self.dispatch = Some(Dispatch { id, pid, launch });
        }
        let dispatch = self.dispatch.as_mut()?;
        let wide = self.counters.iter().filter_map(|&(index, counter)| Some((counter, row.number_at(index)?)));
        let listed = Counter::named(row.raw(Field::Metric)).zip(row.number(Field::Value));
        wide.chain(listed).for_each(|(counter, value)| dispatch.add(counter, value));
        Some(())
    }

    fn end_dispatch(&mut self, out: &mut ReaderOutput) {
        if let Some(Dispatch { pid, launch, .. }) = self.dispatch.take() {
            self.of(pid, &Cite { at: launch.evidence.at, text: "" }).measured(&mut out.names, &launch);
        }
    }

    fn agent_row(&mut self, row: &Row, cite: &Cite, out: &mut ReaderOutput) -> Option<()> {
        let device = &mut self.of(None, cite).section().platform.device;
        if row.text(Field::Kind)? == "GPU" && device.architecture.is_none() {
            let [name, architecture] =
                [Field::Device, Field::Architecture].map(|field| row.text(field).map(|text| out.names.name(text)));
            (device.name, device.architecture) = (name, architecture);
            device.compute_units = row.count(Field::Count).and_then(|units| units.try_into().ok());
        }
        Some(())
    }

    fn flush(&mut self, out: &mut ReaderOutput) {
        self.end_dispatch(out);
        for mut report in std::mem::take(&mut self.processes).reports {
            if let Some(mut stats) = self.stats.remove(&report.section().process.pid) {
                stats.end_table(&mut report, &mut out.names);
            }
            // Kernels and copies are traced only on request, and come in files of their own.
            report.section().scope.copies = report.has_link_copies();
            report.finish(out);
        }
    }
}
