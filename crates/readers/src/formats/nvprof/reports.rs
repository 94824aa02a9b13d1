//! Puts nvprof's rows into the reports of the process that the latest `==PID==` line named.

use offlens_model::{
    Cause, Content, Direction, Evidence, Layer, Name, NameId, SectionKind, Timing, Vendor,
    record::{ArrayRef, CopyRecord, Occurrence},
};
use rustc_hash::FxHashMap;

use super::metrics::{self, Metrics};
use crate::{
    line::{Line, cite_evidence},
    output::ReaderOutput,
    profiler::{Activity, Call, Report, Summed, call, shape, without_correlation},
    reader::LineOutcome,
    table::{Field, Row, Table, whole},
};

const DROPPED: &str = "nvprof lost records because its device buffer was too small, so kernels or copies are missing. Raise `--device-buffer-size`.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Summary,
    Trace,
    Metrics,
    /// Part of the summary.
    Managed,
}

impl Kind {
    fn report(self) -> usize {
        if self == Self::Managed { Self::Summary as usize } else { self as usize }
    }
}

const TITLES: [(Content, &str); 3] =
    [(Content::Summary, "nvprof summary"), (Content::Trace, "nvprof trace"), (Content::Counters, "nvprof metrics")];

/// The rows of a summary that share one 100%.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Group {
    /// The paste begins below the label, so each row is known by its name.
    #[default]
    Unknown,
    Device,
    Host(Layer),
}

impl Group {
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
pub struct Reports {
    pub commands: FxHashMap<Option<u64>, Name>,
    /// The warnings of processes that lost records.
    pub dropped: FxHashMap<Option<u64>, Evidence>,
    pub group: Group,
    /// Under an NVTX range, whose rows repeat those of the main table.
    pub in_range: bool,
    pub metrics: Metrics,
    pid: Option<u64>,
    open: [Option<Report>; 3],
    device: Option<NameId>,
    /// This device's kernels and copies have been listed, so more of them are another run's.
    device_listed: bool,
    lists_device: bool,
}

impl Reports {
    pub fn switch_to(&mut self, pid: Option<u64>, out: &mut ReaderOutput) {
        if pid != self.pid {
            self.flush(out);
            self.pid = pid;
        }
    }

    pub fn flush(&mut self, out: &mut ReaderOutput) {
        if let Some(report) = &mut self.open[Kind::Metrics.report()] {
            std::mem::take(&mut self.metrics).finish(&mut out.names, report);
        }
        let device = self.device.take().map(|device| out.names.get(device));
        for mut report in self.open.iter_mut().filter_map(Option::take) {
            report.name_device(&mut out.names, device.as_deref());
            if let Some(warning) = self.dropped.get(&self.pid) {
                report.incomplete(DROPPED, Some(&cite_evidence(warning)));
            }
            let process = &mut report.section().process;
            (process.pid, process.command) = (self.pid, self.commands.get(&self.pid).cloned());
            report.finish(out);
        }
        (self.in_range, self.device_listed, self.lists_device) = (false, false, false);
    }

    pub fn of(&mut self, kind: Kind, line: &Line) -> &mut Report {
        self.open[kind.report()].get_or_insert_with(|| {
            let (content, title) = TITLES[kind.report()];
            let mut report =
                Report::new(SectionKind::new("nvprof", content), title, Some(Vendor::Nvidia), &line.cite());
            report.section().scope.replayed = kind == Kind::Metrics;
            report
        })
    }

    pub fn trace(&mut self) -> Option<&mut Report> {
        self.open[Kind::Trace.report()].as_mut()
    }

    pub fn name_device(&mut self, device: NameId) {
        (self.metrics.device, self.device_listed) = (Some(device), false);
        self.device.get_or_insert(device);
    }

    /// This report lists all kernels and copies there were.
    pub fn cover_device(&mut self, kind: Kind, line: &Line) {
        let scope = &mut self.of(kind, line).section().scope;
        (scope.launches, scope.copies) = (true, true);
    }

    pub fn end_table(&mut self, kind: Kind, table: &Table) {
        self.device_listed |= std::mem::take(&mut self.lists_device);
        if let Some(report) = &mut self.open[kind.report()] {
            report.end_table(table);
        }
        if table.rows() > 0 {
            self.group = Group::Unknown;
        }
    }

    pub fn footer(&mut self, activity: Activity, count: u64, line: &Line) {
        let paging = self.of(Kind::Managed, line).paging(&line.cite());
        // The table above may have counted the same thrashes.
        let known = if activity == Activity::CpuFault { &mut paging.cpu_faults } else { &mut paging.thrashes };
        *known = Some(count).max(*known);
    }

    pub fn row(&mut self, kind: Kind, row: &Row, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let read = match kind {
            Kind::Summary => return self.summary_row(row, line, out),
            Kind::Trace => self.trace_row(row, line, out),
            Kind::Managed => self.managed_row(row, line, out),
            Kind::Metrics if row.table.has(Field::Metric) => self.metrics.read(&mut out.names, &line.cite(), row),
            Kind::Metrics => {
                let launch = metrics::launch(&mut out.names, &line.cite(), row);
                self.of(kind, line).measured(&mut out.names, &launch);
                Some(())
            }
        };
        let report = self.of(kind, line);
        if kind != Kind::Trace {
            report.name_device(&mut out.names, row.text(Field::Device));
        }
        report.took(read, &line.cite())
    }

    fn summary_row(&mut self, row: &Row, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if let Some(label) = row.text(Field::Kind) {
            self.group = Group::named(label);
            self.in_range |= self.group == Group::Host(Layer::Range);
        }
        if self.in_range && self.group != Group::Host(Layer::Range) {
            return LineOutcome::Noise;
        }
        let Some(summed) = Summed::read(row, &line.cite()) else {
            return self.of(Kind::Summary, line).took(None, &line.cite());
        };
        let call = match self.group {
            Group::Device if self.commands.len() <= 1 => None,
            // The lines of several processes may be mixed, so that a row is not under its own label.
            Group::Device | Group::Unknown => call(&summed.name),
            Group::Host(_) if self.commands.len() > 1 && !self.in_range => call(&summed.name),
            Group::Host(layer) => {
                Some(call(&summed.name).filter(|call| call.layer == layer).unwrap_or(Call::other(layer)))
            }
        };
        if call.is_none() {
            if self.device_listed {
                self.flush(out);
                self.pid = None;
            }
            self.lists_device = true;
            self.cover_device(Kind::Summary, line);
        }
        let report = self.of(Kind::Summary, line);
        let read = match call {
            Some(call) => report.summed_call(&mut out.names, &summed, call),
            None => {
                report.count_share(summed.share);
                report.summed(&mut out.names, &summed)
            }
        };
        report.took(read, &line.cite())
    }

    fn trace_row(&mut self, row: &Row, line: &Line, out: &mut ReaderOutput) -> Option<()> {
        let (name, shape) = (without_correlation(row.text(Field::Name)?), shape(row));
        // With `--print-api-trace` the host's calls stand among the device's events.
        if shape.is_none() && !name.starts_with('[') && row.text(Field::Device).is_none() {
            return self.of(Kind::Trace, line).call_event(&mut out.names, &line.cite(), row, name);
        }
        if row.table.has(Field::Device) {
            self.cover_device(Kind::Trace, line);
        }
        self.of(Kind::Trace, line).event(&mut out.names, &line.cite(), row, name, shape)
    }

    /// In CSV the times are all zero, and the number of fault groups is printed as a size.
    fn managed_row(&mut self, row: &Row, line: &Line, out: &mut ReaderOutput) -> Option<()> {
        let name = row.text(Field::Name).or_else(|| row.last())?.to_ascii_lowercase();
        let count = row.count(Field::Count).or_else(|| whole(row.raw(Field::Bytes).strip_suffix('B')?))?;
        let seconds = row.number(Field::Seconds).filter(|&seconds| seconds > 0.0);
        let (report, cite) = (self.of(Kind::Managed, line), line.cite());
        let direction = match name.as_str() {
            "host to device" => Direction::ToDevice,
            "device to host" => Direction::ToHost,
            "transfers to device" => Direction::Other,
            "gpu page fault groups" | "memory thrashes" => {
                let activity = if name.starts_with("gpu") { Activity::GpuFault } else { Activity::Thrash };
                report.count_faults(&cite, activity, count, seconds);
                return Some(());
            }
            // A transfer between two GPUs is in the table of each.
            _ => {
                return ["transfers from", "page throttles", "remote mapping"]
                    .iter()
                    .any(|start| name.starts_with(start))
                    .then_some(());
            }
        };
        let (array, time) =
            (ArrayRef { bytes: row.bytes(Field::Bytes), ..ArrayRef::default() }, seconds.map(Timing::total));
        let occurrence = Occurrence::Summed(count);
        let copy = CopyRecord { direction, array, cause: Cause::Migration, time, occurrence, ..CopyRecord::default() };
        report.recorder.copy(&out.names, &cite, copy);
        Some(())
    }
}
