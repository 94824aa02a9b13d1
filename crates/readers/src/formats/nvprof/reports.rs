//! Puts nvprof's rows into the reports of the process that the latest `==PID==` line named.

use offlens_model::{
    Cause, Content, Direction, Evidence, Layer, Name, NameId, SectionKind, Timing, Vendor,
    record::{ArrayRef, CopyRecord, Occurrence},
};
use rustc_hash::FxHashMap;

use super::metrics::{self, NvprofMetrics};
use crate::{
    line::{Line, cite_evidence},
    output::ReaderOutput,
    profiler::{
        CallClass, DeviceActivity, ProfilerSection, SummedRow, classify_call, shape_of_row, without_correlation,
    },
    reader::LineOutcome,
    scan::starts_with_any,
    table::{Field, TableReader, TableRow, parse_whole},
};

const DROPPED: &str = "nvprof lost records because its device buffer was too small, so kernels or copies are missing. Raise `--device-buffer-size`.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NvprofTableKind {
    Summary,
    Trace,
    Metrics,
    /// This table is part of the summary's section.
    Managed,
}

/// The rows of a summary that share one 100%.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum RowGroup {
    /// The paste begins below the label, so each row is known by its name.
    #[default]
    Unknown,
    Device,
    Host(Layer),
}

impl RowGroup {
    pub fn named(label: &str) -> Self {
        match label.split(' ').next().unwrap_or("").trim_end_matches(':') {
            "GPU" | "Profiling" => Self::Device,
            "API" => Self::Host(Layer::Api),
            "OpenACC" | "OpenMP" => Self::Host(Layer::Construct),
            "Range" => Self::Host(Layer::Range),
            _ => Self::Unknown,
        }
    }
}

#[derive(Default)]
pub struct NvprofReports {
    pub commands: FxHashMap<Option<u64>, Name>,

    pub warnings_of_lost_records: FxHashMap<Option<u64>, Evidence>,
    pub group: RowGroup,
    /// The rows stand under an NVTX range, and so repeat those of the main table.
    pub is_in_range: bool,
    pub metrics: NvprofMetrics,
    pid: Option<u64>,
    summary: Option<ProfilerSection>,
    pub trace: Option<ProfilerSection>,
    counters: Option<ProfilerSection>,
    device: Option<NameId>,
    /// This device's kernels and copies have been listed, so more of them are another run's.
    earlier_table_listed_device: bool,
    open_table_lists_device: bool,
}

impl NvprofReports {
    pub fn switch_to(&mut self, pid: Option<u64>, out: &mut ReaderOutput) {
        if pid != self.pid {
            self.emit(out);
            self.pid = pid;
        }
    }

    pub fn emit(&mut self, out: &mut ReaderOutput) {
        if let Some(report) = &mut self.counters {
            std::mem::take(&mut self.metrics).finish(&mut out.names, report);
        }
        let device = self.device.take().map(|device| out.names.get(device));
        for mut report in [self.summary.take(), self.trace.take(), self.counters.take()].into_iter().flatten() {
            report.set_device_name(&mut out.names, device.as_deref());
            if let Some(warning) = self.warnings_of_lost_records.get(&self.pid) {
                report.mark_incomplete(DROPPED, Some(&cite_evidence(warning)));
            }
            let process = &mut report.section().process;
            process.pid = self.pid;
            process.command = self.commands.get(&self.pid).cloned();
            report.finish(out);
        }
        self.is_in_range = false;
        self.earlier_table_listed_device = false;
        self.open_table_lists_device = false;
    }

    fn slot_of(&mut self, kind: NvprofTableKind) -> &mut Option<ProfilerSection> {
        match kind {
            NvprofTableKind::Summary | NvprofTableKind::Managed => &mut self.summary,
            NvprofTableKind::Trace => &mut self.trace,
            NvprofTableKind::Metrics => &mut self.counters,
        }
    }

    /// The report that such a table belongs to. It begins at this line if there is none yet.
    pub fn report_of(&mut self, kind: NvprofTableKind, line: &Line) -> &mut ProfilerSection {
        self.slot_of(kind).get_or_insert_with(|| {
            let (content, title) = match kind {
                NvprofTableKind::Summary | NvprofTableKind::Managed => (Content::Summary, "nvprof summary"),
                NvprofTableKind::Trace => (Content::Trace, "nvprof trace"),
                NvprofTableKind::Metrics => (Content::Counters, "nvprof metrics"),
            };
            let mut report =
                ProfilerSection::new(SectionKind::new("nvprof", content), title, Some(Vendor::Nvidia), &line.cite());
            report.section().scope.replayed = kind == NvprofTableKind::Metrics;
            report
        })
    }

    /// The rows that follow are this device's.
    pub fn begin_device(&mut self, device: NameId) {
        self.metrics.device = Some(device);
        self.earlier_table_listed_device = false;
        self.device.get_or_insert(device);
    }

    pub fn end_table(&mut self, kind: NvprofTableKind, table: &TableReader) {
        self.earlier_table_listed_device |= std::mem::take(&mut self.open_table_lists_device);
        if let Some(report) = self.slot_of(kind) {
            report.end_table(table);
        }
        if table.row_count() > 0 {
            self.group = RowGroup::Unknown;
        }
    }

    pub fn add_paging_total(&mut self, activity: DeviceActivity, count: u64, line: &Line) {
        let paging = self.report_of(NvprofTableKind::Managed, line).paging(&line.cite());
        // The table above may have counted the same thrashes.
        let known = if activity == DeviceActivity::CpuFault { &mut paging.cpu_faults } else { &mut paging.thrashes };
        *known = Some(count).max(*known);
    }

    pub fn read_row(
        &mut self,
        kind: NvprofTableKind,
        row: &TableRow,
        line: &Line,
        out: &mut ReaderOutput,
    ) -> LineOutcome {
        let read = match kind {
            NvprofTableKind::Summary => return self.read_summary_row(row, line, out),
            NvprofTableKind::Trace => self.add_trace_row(row, line, out),
            NvprofTableKind::Managed => self.add_managed_row(row, line, out),
            NvprofTableKind::Metrics if row.table.has(Field::Metric) => {
                self.metrics.read(&mut out.names, &line.cite(), row)
            }
            NvprofTableKind::Metrics => {
                let launch = metrics::launch_of_row(&mut out.names, &line.cite(), row);
                self.report_of(kind, line).add_measured_launch(&mut out.names, &launch);
                Some(())
            }
        };
        let report = self.report_of(kind, line);
        if kind != NvprofTableKind::Trace {
            report.set_device_name(&mut out.names, row.text(Field::Device));
        }
        report.account_for_row(read, &line.cite())
    }

    fn read_summary_row(&mut self, row: &TableRow, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if let Some(label) = row.text(Field::Kind) {
            self.group = RowGroup::named(label);
            self.is_in_range |= self.group == RowGroup::Host(Layer::Range);
        }
        if self.is_in_range && self.group != RowGroup::Host(Layer::Range) {
            return LineOutcome::Noise;
        }
        let Some(summary_row) = SummedRow::read(row, &line.cite()) else {
            return self.report_of(NvprofTableKind::Summary, line).reject_row(&line.cite());
        };
        let call = self.classify_summary_row(&summary_row.name);
        if call.is_none() {
            if self.earlier_table_listed_device {
                self.emit(out);
                self.pid = None;
            }
            self.open_table_lists_device = true;
            self.report_of(NvprofTableKind::Summary, line).set_covers_device(true);
        }
        let report = self.report_of(NvprofTableKind::Summary, line);
        let read = match call {
            Some(call) => report.add_call_summary(&mut out.names, &summary_row, call),
            None => {
                report.count_share(summary_row.share);
                report.add_device_summary(&mut out.names, &summary_row)
            }
        };
        report.account_for_row(read, &line.cite())
    }

    /// `None` for a row of work on the device.
    fn classify_summary_row(&self, name: &str) -> Option<CallClass> {
        // The lines of several processes may be mixed, so that a row is not under its own label.
        let may_be_mixed = self.commands.len() > 1;
        match self.group {
            RowGroup::Device if !may_be_mixed => None,
            RowGroup::Host(layer) if !may_be_mixed || self.is_in_range => {
                Some(classify_call(name).filter(|call| call.layer == layer).unwrap_or(CallClass::other(layer)))
            }
            _ => classify_call(name),
        }
    }

    fn add_trace_row(&mut self, row: &TableRow, line: &Line, out: &mut ReaderOutput) -> Option<()> {
        let name = without_correlation(row.text(Field::Name)?);
        let shape = shape_of_row(row);
        // With `--print-api-trace` the host's calls stand among the device's events.
        if shape.is_none() && !name.starts_with('[') && row.text(Field::Device).is_none() {
            return self.report_of(NvprofTableKind::Trace, line).add_call_event(
                &mut out.names,
                &line.cite(),
                row,
                name,
            );
        }
        if row.table.has(Field::Device) {
            self.report_of(NvprofTableKind::Trace, line).set_covers_device(true);
        }
        self.report_of(NvprofTableKind::Trace, line).add_device_event(&mut out.names, &line.cite(), row, name, shape)
    }

    /// In CSV the times are all zero, and the number of fault groups is printed as a size.
    fn add_managed_row(&mut self, row: &TableRow, line: &Line, out: &mut ReaderOutput) -> Option<()> {
        let name = row.text(Field::Name).or_else(|| row.last())?.to_ascii_lowercase();
        let count = row.count(Field::Count).or_else(|| parse_whole(row.raw_text(Field::Bytes).strip_suffix('B')?))?;
        let seconds = row.number(Field::Seconds).filter(|&seconds| seconds > 0.0);
        let report = self.report_of(NvprofTableKind::Managed, line);
        let cite = line.cite();
        let direction = match name.as_str() {
            "host to device" => Direction::ToDevice,
            "device to host" => Direction::ToHost,
            "transfers to device" => Direction::Other,
            "gpu page fault groups" | "memory thrashes" => {
                let activity = if name.starts_with("gpu") { DeviceActivity::GpuFault } else { DeviceActivity::Thrash };
                report.count_faults(&cite, activity, count, seconds);
                return Some(());
            }
            // A transfer between two GPUs is in the table of each, so only the one "to" a device counts.
            _ if starts_with_any(&name, &["transfers from", "page throttles", "remote mapping"]) => return Some(()),
            _ => return None,
        };
        let array = ArrayRef { bytes: row.bytes(Field::Bytes), ..ArrayRef::default() };
        let time = seconds.map(Timing::total);
        let occurrence = Occurrence::Summed(count);
        let copy = CopyRecord { direction, array, cause: Cause::Migration, time, occurrence, ..CopyRecord::default() };
        report.recorder.copy(&out.names, &cite, copy);
        Some(())
    }
}
