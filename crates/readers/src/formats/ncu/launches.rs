//! Gathers the metrics of one launch after another into the reports of their processes.

use offlens_model::{Content, Name, Names, Position, SectionKind, Vendor, record::Cite};

use super::metrics::{Metric, Metrics};
use crate::{
    output::ReaderOutput,
    profiler::{Launch, Processes, Report},
};

/// A launch whose metrics are still coming.
#[derive(Default)]
pub struct Open {
    pub launch: Launch,
    pub metrics: Metrics,
    pub architecture: Option<Name>,
    pub device: Option<Name>,
    pub last: Position,
}

#[derive(Default)]
pub struct Launches {
    pub pid: Option<u64>,
    pub command: Option<Name>,
    pub open: Option<Open>,
    processes: Processes,
}

impl Launches {
    pub fn begin(&mut self, names: &mut Names, name: Option<&str>, cite: &Cite) -> &mut Open {
        self.end(names);
        let launch =
            Launch { name: name.map(|name| names.id(name)), count: 1, evidence: cite.evidence(), ..Launch::default() };
        self.open.insert(Open { launch, last: cite.at, ..Open::default() })
    }

    pub fn report(&mut self, cite: &Cite) -> &mut Report {
        self.processes.of(self.pid, || {
            let mut report = Report::new(
                SectionKind::new("ncu", Content::Counters),
                "Nsight Compute report",
                Some(Vendor::Nvidia),
                cite,
            );
            let section = report.section();
            (section.process.pid, section.process.command, section.scope.replayed) =
                (self.pid, self.command.clone(), true);
            report
        })
    }

    pub fn end(&mut self, names: &mut Names) {
        let Some(Open { mut launch, metrics, architecture, device, last }) = self.open.take() else { return };
        metrics.complete(&mut launch);
        let report = self.report(&Cite { at: launch.evidence.at, text: "" });
        report.measured(names, &launch);
        report.section().last = last;
        let hint = &mut report.section().platform.device;
        (hint.architecture, hint.name) = (hint.architecture.take().or(architecture), hint.name.take().or(device));
        hint.compute_units = hint.compute_units.or(metrics.get(Metric::Multiprocessors).map(|count| count as u32));
        hint.memory_bytes = hint.memory_bytes.or(metrics.get(Metric::DeviceMemory).map(|bytes| bytes as u64));
    }

    pub fn flush(&mut self, out: &mut ReaderOutput) {
        self.end(&mut out.names);
        std::mem::take(&mut self.processes).reports.into_iter().for_each(|report| report.finish(out));
    }
}
