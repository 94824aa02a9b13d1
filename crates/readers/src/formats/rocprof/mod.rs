//! AMD's rocprof, rocprofv3 and rocpd: statistics, summaries, traces and counters.
//!
//! No table gives wall time, and up to ROCm 7 none gives the size of a copy. Copies that the runtime
//! makes with a kernel of its own have no direction. Only `agent_info.csv` names the GPU.

pub mod counters;
mod stats;
mod tables;

use counters::{AmdCounter, CountedDispatch};
use offlens_model::{Content, Layer, SectionKind, Timing, Vendor, commands, limits, record::Citation};
use rustc_hash::FxHashMap;
use stats::{ProcessStats, StatsSubject};

use crate::{
    format::{LineHints, LogFormat, UnitsExplanation},
    line::{Line, cite_evidence},
    output::ReaderOutput,
    profiler::{
        CallClass, MeasuredLaunch, ProfilerSection, SectionsByProcess, SummedRow, interval_of_row, reject_cut_header,
        resources_of_row, work_item_shape_of_row,
    },
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::starts_with_any,
    table::{Field, TableLine, TableReader, TableRow, TableSchema, uncommented},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "rocprof and rocprofv3",
    command: commands::ROCPROF_TRACE,
    versions: "rocprof v1 statistics and results; rocprofv3 statistics, `--summary`, kernel, copy and API traces, counters and agents (ROCm 6 and 7); `rocpd summary`",
    tells: "time per kernel, copy direction and API call. Traces add when each event ran, grids, registers and \
         scratch; counters add FLOPs and memory traffic",
    cannot_tell: "wall time, which array was copied, or the size of a copy. Ranges in a table of their own look \
         like kernels, unless the table has a `roctx` call",
    units: Some(UnitsExplanation {
        tool: "rocprof",
        sizes: "`FETCH_SIZE` and `WRITE_SIZE` are KiB. Memory traffic needs both, from one pass or two",
        grids: "work-items",
    }),
    opens: |line| is_title(line) || open_table(line).is_some() || tables::STATS.is_cut_header(line.text),
    reader_factory: ReaderFactory::of::<RocprofReader>,
    line_hints: LineHints::NONE,
};

const ROUNDED: &str = "The time stamps in this table were rounded, as a spreadsheet does with long numbers. So \
     offlens cannot calculate any duration. Open the profiler's own file.";
const RANKS_FROM_GUIDS: &str = "The table identifies processes by their Guid, and does not give their ranks. \
     offlens numbers them from 0 in the order of their first rows. These numbers may differ from the MPI ranks.";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum RocprofTableKind {
    #[default]
    Stats,
    Kernels,
    Counters,
    Copies,
    Calls,
    Agents,
}

/// The titles of counters that are not read here begin like this.
const OTHER_COUNTERS: &[&str] = &["SQ_", "TCC_", "TCP_", "GRBM_", "Wavefronts", "GPUBusy", "VALU", "L2Cache"];

impl RocprofTableKind {
    fn content_and_title(self, names_process: bool) -> (Content, &'static str) {
        match self {
            // rocpd may print these beside their sum, which must not be added to them.
            Self::Stats if names_process => (Content::SummaryByProcess, "rocprof statistics by process"),
            Self::Stats => (Content::Summary, "rocprof statistics"),
            Self::Kernels => (Content::KernelTrace, "rocprof kernel trace"),
            Self::Counters => (Content::Counters, "rocprof counters"),
            Self::Copies => (Content::CopyTrace, "rocprof copy trace"),
            Self::Calls => (Content::ApiTrace, "rocprof API trace"),
            Self::Agents => (Content::Devices, "rocprof agents"),
        }
    }
}

const TABLES: [(RocprofTableKind, &TableSchema); 5] = [
    (RocprofTableKind::Stats, &tables::STATS),
    (RocprofTableKind::Kernels, &tables::DISPATCHES),
    (RocprofTableKind::Copies, &tables::COPIES),
    (RocprofTableKind::Calls, &tables::CALLS),
    (RocprofTableKind::Agents, &tables::AGENTS),
];

fn open_table(line: &Line) -> Option<(RocprofTableKind, TableReader)> {
    let (kind, table) =
        TABLES.iter().find_map(|&(kind, schema)| Some((kind, TableReader::open(schema, line.text)?)))?;
    // Other tools have a column of kernel names too.
    let is_ours = kind != RocprofTableKind::Kernels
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
struct RocprofReader {
    table: Option<TableReader>,
    reports: RocprofReports,
}

/// Each table is a report of its own, but for the tables of one `--summary`.
#[derive(Default)]
struct RocprofReports {
    kind: RocprofTableKind,
    processes: SectionsByProcess,
    stats_by_pid: FxHashMap<Option<u64>, ProcessStats>,
    /// Counts from zero, in the order of the first rows.
    number_by_guid: FxHashMap<String, u32>,
    counter_columns: Vec<(usize, AmdCounter)>,
    dispatch: Option<CountedDispatch>,
}

impl Reader for RocprofReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        match self.table.as_mut().map(|table| table.read(line.text)) {
            Some(TableLine::Row(row)) => return self.reports.read_row(&row, line, out),
            Some(TableLine::Damaged) => return self.reports.reject_row(&line.cite()),
            Some(TableLine::Decoration) => return LineOutcome::Noise,
            Some(TableLine::Other) | None => {}
        }
        let Some((kind, table)) = open_table(line) else {
            if tables::STATS.is_cut_header(line.text) {
                return reject_cut_header(out, line);
            }
            return if is_title(line) { LineOutcome::Noise } else { LineOutcome::NotMine };
        };
        let has_domains = |table: &TableReader| table.has(Field::Kind) && table.has(Field::Seconds);
        let continues_summary = has_domains(&table) && self.table.as_ref().is_some_and(has_domains);
        if !continues_summary {
            self.end_table(out);
            self.reports.begin_table(kind, &table);
        }
        self.table = Some(table);
        LineOutcome::Noise
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_table(out);
    }
}

impl RocprofReader {
    fn end_table(&mut self, out: &mut ReaderOutput) {
        if let Some((table, report)) = self.table.as_ref().zip(self.reports.processes.reports.first_mut()) {
            report.end_table(table);
        }
        self.reports.emit(out);
    }
}

impl RocprofReports {
    fn begin_table(&mut self, kind: RocprofTableKind, table: &TableReader) {
        self.counter_columns =
            table.titles().enumerate().filter_map(|(index, title)| Some((index, AmdCounter::named(title)?))).collect();
        let has_counters = !self.counter_columns.is_empty()
            || table.has(Field::Metric)
            || table.titles().any(|title| starts_with_any(title, OTHER_COUNTERS))
            || !table.has(Field::End);
        self.kind = if kind == RocprofTableKind::Kernels && has_counters { RocprofTableKind::Counters } else { kind };
    }

    fn number_of_guid(&mut self, guid: &str) -> u32 {
        let next = self.number_by_guid.len() as u32;
        if let Some(&known) = self.number_by_guid.get(guid) {
            return known;
        }
        if self.number_by_guid.len() < limits::RANKS {
            self.number_by_guid.insert(guid.into(), next);
        }
        next
    }

    /// `process` is the process id, or the number of the Guid in a table that has those.
    fn report_of(&mut self, process: Option<u64>, cite: &Citation) -> &mut ProfilerSection {
        self.processes.get_or_insert_with(process, || {
            let (content, title) = self.kind.content_and_title(process.is_some());
            let mut report = ProfilerSection::new(SectionKind::new("rocprof", content), title, Some(Vendor::Amd), cite);
            let section = report.section();
            section.process.pid = process;
            section.scope.replayed = self.kind == RocprofTableKind::Counters;
            report
        })
    }

    /// A damaged row names no process, so it is charged to the one that came last.
    fn reject_row(&mut self, cite: &Citation) -> LineOutcome {
        match self.processes.reports.last_mut() {
            Some(last) => last.reject_row(cite),
            None => self.report_of(None, cite).reject_row(cite),
        }
    }

    fn read_row(&mut self, row: &TableRow, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let pid = row.exact_integer(Field::Process);
        let guid_number = row.text(Field::ProcessGuid).map(|guid| self.number_of_guid(guid));
        let process = guid_number.map(u64::from).or(pid);
        let cite = line.cite();
        let name = row.raw_text(Field::Name);
        let was_read =
            match self.kind {
                RocprofTableKind::Stats => self.add_stats_row(process, row, &cite, out),
                RocprofTableKind::Counters => self.add_counter_row(process, row, &cite, out),
                RocprofTableKind::Kernels | RocprofTableKind::Copies => self
                    .report_of(process, &cite)
                    .add_device_event(&mut out.names, &cite, row, name, work_item_shape_of_row(row)),
                RocprofTableKind::Calls if row.raw_text(Field::Kind).starts_with("MARKER") => {
                    self.add_range_row(process, row, &cite, out)
                }
                RocprofTableKind::Calls => {
                    self.report_of(process, &cite).add_call_event(&mut out.names, &cite, row, name)
                }
                RocprofTableKind::Agents => self.add_agent_row(row, &cite, out),
            };
        let report = self.report_of(process, &cite);
        if guid_number.is_some() {
            let identity = &mut report.section().process;
            identity.pid = pid;
            identity.rank = identity.rank.or(guid_number);
        }
        if let Some(host) = row.text(Field::Host) {
            report.host.add(host);
        }
        if was_read.is_none() && row.raw_text(Field::Start).contains(['e', 'E']) {
            report.mark_incomplete(ROUNDED, Some(&cite));
            return LineOutcome::NotUnderstood;
        }
        report.account_for_row(was_read, &cite)
    }

    fn add_range_row(
        &mut self,
        process: Option<u64>,
        row: &TableRow,
        cite: &Citation,
        out: &mut ReaderOutput,
    ) -> Option<()> {
        let time = Timing::single(interval_of_row(row)?.seconds);
        let name = row.raw_text(Field::Name);
        self.report_of(process, cite).add_call(&mut out.names, cite, name, CallClass::other(Layer::Range), 1, time);
        Some(())
    }

    fn add_stats_row(
        &mut self,
        process: Option<u64>,
        row: &TableRow,
        cite: &Citation,
        out: &mut ReaderOutput,
    ) -> Option<()> {
        let summary_row = SummedRow::read(row, cite)?;
        out.names.count_row();
        if self.stats_by_pid.get(&process).is_some_and(|stats| stats.contradicts(&summary_row)) {
            self.emit(out);
        }
        let mut stats = self.stats_by_pid.remove(&process).unwrap_or_default();
        stats.add(
            summary_row,
            row.text(Field::Kind).map(StatsSubject::of_domain),
            self.report_of(process, cite),
            &mut out.names,
        );
        self.stats_by_pid.insert(process, stats);
        Some(())
    }

    fn add_counter_row(
        &mut self,
        process: Option<u64>,
        row: &TableRow,
        cite: &Citation,
        out: &mut ReaderOutput,
    ) -> Option<()> {
        let id = row.exact_integer(Field::Id);
        // A table with a row for each counter has several rows for one dispatch.
        let continues_dispatch = row.table.has(Field::Metric)
            && id.is_some()
            && self.dispatch.as_ref().is_some_and(|open| open.id == id && open.process == process);
        if !continues_dispatch {
            self.end_dispatch(out);
            let launch = MeasuredLaunch {
                name: Some(out.names.id(row.text(Field::Name)?)),
                count: 1,
                seconds: interval_of_row(row).map(|interval| interval.seconds).filter(|&seconds| seconds > 0.0),
                shape: work_item_shape_of_row(row),
                resources: resources_of_row(row),
                evidence: cite.evidence(),
                ..MeasuredLaunch::default()
            };
            self.dispatch = Some(CountedDispatch::new(id, process, launch));
        }
        let dispatch = self.dispatch.as_mut()?;
        let counters_of_columns =
            self.counter_columns.iter().filter_map(|&(index, counter)| Some((counter, row.number_at(index)?)));
        let counter_of_row = AmdCounter::named(row.raw_text(Field::Metric)).zip(row.number(Field::Value));
        for (counter, value) in counters_of_columns.chain(counter_of_row) {
            dispatch.add(counter, value);
        }
        Some(())
    }

    fn end_dispatch(&mut self, out: &mut ReaderOutput) {
        if let Some(dispatch) = self.dispatch.take() {
            let (process, launch) = (dispatch.process, dispatch.into_launch());
            self.report_of(process, &cite_evidence(&launch.evidence)).add_measured_launch(&mut out.names, &launch);
        }
    }

    fn add_agent_row(&mut self, row: &TableRow, cite: &Citation, out: &mut ReaderOutput) -> Option<()> {
        let device = &mut self.report_of(None, cite).section().platform.device;
        if row.text(Field::Kind)? == "GPU" && device.architecture.is_none() {
            device.name = row.text(Field::Device).map(|name| out.names.name(name));
            device.architecture = row.text(Field::Architecture).map(|architecture| out.names.name(architecture));
            device.compute_units = row.count(Field::Count).and_then(|units| units.try_into().ok());
        }
        Some(())
    }

    fn emit(&mut self, out: &mut ReaderOutput) {
        self.end_dispatch(out);
        let reports = std::mem::take(&mut self.processes).reports;
        let has_one_process = reports.len() == 1;
        for mut report in reports {
            if let Some(mut stats) = self.stats_by_pid.remove(&report.section().process.pid) {
                stats.end_table(&mut report, &mut out.names);
            }
            // A table with one Guid may be that of any rank.
            if has_one_process {
                report.section().process.rank = None;
            } else if report.section().process.rank.is_some() {
                report.note(RANKS_FROM_GUIDS, None);
            }
            // Kernels and copies are traced only on request, and come in files of their own.
            report.section().scope.copies = report.has_link_copies();
            report.finish(out);
        }
    }
}
