//! Gathers the metrics of one launch after another into the reports of their processes.

use offlens_model::{Content, Name, Names, Position, SectionKind, Vendor, record::Citation};

use super::{launch_metrics::LaunchMetrics, metrics::NcuMetric};
use crate::{
    line::cite_evidence,
    output::ReaderOutput,
    profiler::{MeasuredLaunch, ProfilerSection, SectionsByProcess},
    scan::decimal_u64,
};

/// A launch whose metrics are still coming.
#[derive(Default)]
pub struct OpenLaunch {
    pub launch: MeasuredLaunch,
    pub metrics: LaunchMetrics,
    pub architecture: Option<Name>,
    pub device: Option<Name>,
    pub last: Position,
}

pub struct NcuProcess<'a> {
    pub pid: Option<u64>,
    pub program: Option<&'a str>,
    pub host: Option<&'a str>,
}

impl<'a> NcuProcess<'a> {
    /// `[123] program@host`
    #[inline]
    pub fn parse(text: &'a str) -> Option<Self> {
        let (rest, pid) = decimal_u64(text.strip_prefix('[')?).ok()?;
        let rest = rest.strip_prefix("] ")?;
        // This runs on every line with a rank label in brackets, so it looks no further than the first word.
        let (program, rest) = rest.split_at(rest.find(['@', ' '])?);
        let host = rest.strip_prefix('@')?;
        let may_be_prompt = host.contains([' ', ':', '$']);
        if may_be_prompt {
            return None;
        }
        Some(Self { pid: Some(pid), program: Some(program), host: Some(host) })
    }
}

#[derive(Default)]
pub struct NcuLaunches {
    pid: Option<u64>,
    command: Option<Name>,
    host: Option<String>,
    pub open: Option<OpenLaunch>,
    processes: SectionsByProcess,
}

impl NcuLaunches {
    /// The launches that follow are this process's.
    pub fn switch_process(&mut self, process: &NcuProcess, names: &mut Names) {
        self.end(names);
        self.pid = process.pid;
        self.command = process.program.map(|program| names.name(program));
        self.host = process.host.map(String::from);
    }

    pub fn begin(&mut self, names: &mut Names, name: Option<&str>, cite: &Citation) -> &mut OpenLaunch {
        self.end(names);
        let launch = MeasuredLaunch {
            name: name.map(|name| names.id(name)),
            count: 1,
            evidence: cite.evidence(),
            ..MeasuredLaunch::default()
        };
        self.open.insert(OpenLaunch { launch, last: cite.at, ..OpenLaunch::default() })
    }

    pub fn report(&mut self, cite: &Citation) -> &mut ProfilerSection {
        let report = self.processes.get_or_insert_with(self.pid, || {
            let kind = SectionKind::new("ncu", Content::Counters);
            let mut report = ProfilerSection::new(kind, "Nsight Compute report", Some(Vendor::Nvidia), cite);
            let section = report.section();
            section.process.pid = self.pid;
            section.process.command = self.command.clone();
            section.scope.replayed = true;
            report
        });
        if let Some(host) = &self.host {
            report.host.add(host);
        }
        report
    }

    fn end(&mut self, names: &mut Names) {
        let Some(OpenLaunch { mut launch, metrics, architecture, device, last }) = self.open.take() else { return };
        metrics.complete(&mut launch);
        let report = self.report(&cite_evidence(&launch.evidence));
        report.add_measured_launch(names, &launch);
        report.section().last = last;
        let known = &mut report.section().platform.device;
        known.architecture = known.architecture.take().or(architecture);
        known.name = known.name.take().or(device);
        known.compute_units = known.compute_units.or(metrics.get(NcuMetric::Multiprocessors).map(|count| count as u32));
        known.memory_bytes = known.memory_bytes.or(metrics.get(NcuMetric::DeviceMemory).map(|bytes| bytes as u64));
    }

    pub fn emit(&mut self, out: &mut ReaderOutput) {
        self.end(&mut out.names);
        for report in std::mem::take(&mut self.processes).reports {
            report.finish(out);
        }
    }
}
