//! The reports of unitrace, and of onetrace, ze_tracer and cl_tracer before it.
//!
//! A process prints its timeline while it runs. When it ends, it prints its counters, its API calls, its device timing
//! with the kernels' properties, and its submissions, each only if asked to. Every part becomes a section.

use offlens_model::commands;

use super::{
    metrics::MetricTable,
    properties::PropertyTable,
    tables::{Backend, Subject, TimingReport, open_table},
    timeline::{Timeline, is_event},
};
use crate::{
    format::{LineHints, LogFormat, UnitsExplanation},
    line::Line,
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::{after, contains, contains_any, starts_with_any},
    table::{parse_whole, uncommented},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "unitrace and onetrace",
    command: commands::UNITRACE_TIMING,
    versions: "unitrace, onetrace, ze_tracer and cl_tracer, with the options `-d`, `-h`, `-s`, `-t`, `-v` and `-q`",
    tells: "the times of kernels, copies and API calls on an Intel GPU, grids, sizes, spills and hardware counters",
    cannot_tell: "array names, the GPU's name, or the time to migrate managed memory, which counts as kernel time",
    units: Some(UnitsExplanation {
        tool: "unitrace",
        sizes: "bytes; spills and private memory are those of a hardware thread, and are divided by the SIMD width",
        grids: "work-groups on Level Zero, work-items on OpenCL",
    }),
    opens,
    reader_factory: ReaderFactory::of::<TracerReader>,
    line_hints: LineHints::NONE,
};

const WALL_TIME: &[&str] = &["Total Execution Time (ns):", "Total Exectuion Time (ns):"];
const PROPERTIES_ALONE: &str =
    "The table `Kernel Properties` has no times. Paste it together with the table `Device Timing` that is above it.";

fn opens(line: &Line) -> bool {
    const BEGINNINGS: &[&str] = &[
        "=== API Timing",
        "=== Device Timing",
        "=== Device #",
        "=== Kernel Submission",
        "=== Kernel Properties",
        "== L0 Backend",
        "== CL GPU Backend",
        "== CL CPU Backend",
        "Total Execution Time (ns):",
        "Device Timeline",
    ];
    let text = line.text.trim_start_matches([' ', '\t', '"', '|', '#', '/', '*', '!']);
    let is_header = starts_with_any(text, &["Kernel", "Function"])
        && (contains(text, "GpuTime[ns]")
            || (contains(text, "Calls") && contains_any(text, &["Average (ns)", "Execute (ns)"])));
    is_header || starts_with_any(text, BEGINNINGS) || text.ends_with(" (end)") && contains(text, " (submit) ")
}

#[derive(Default)]
struct TracerReader {
    timeline: Option<Timeline>,
    metrics: Option<MetricTable>,
    /// The API calls wait for the kernels' properties, which tell whether anything was compiled.
    calls: Option<TimingReport>,
    report: Option<TimingReport>,
    properties: Option<PropertyTable>,
    /// These two stand above a table, and wait for its header where a paste lacks the title.
    early_wall_seconds: Option<f64>,
    early_backend: Option<Backend>,
    /// The wall time of the latest device timing, by which its submissions are known.
    wall_of_device_timing: Option<f64>,
    /// The tool takes seconds to set up and evaluate counters, so the wall time of such a run is not the program's.
    has_counters: bool,
}

impl Reader for TracerReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        // A spreadsheet quotes a title, and pads it with empty cells.
        let text = uncommented(line.text).trim_matches([' ', '\t', '"', '|', ',', ';']);
        if is_event(line.trimmed()) {
            return self.timeline.get_or_insert_default().read_event(line, &mut out.names);
        }
        if let Some(outcome) = self.read_title(text, line, out).or_else(|| self.read_total(text, out)) {
            return outcome;
        }
        if self.read_header(line, out).is_some() {
            return LineOutcome::Noise;
        }
        match (&mut self.metrics, &mut self.report, &mut self.properties) {
            (Some(metrics), ..) => metrics.read_row(line, &mut out.names),
            (_, Some(report), Some(properties)) => report.read_properties(properties, line, &mut out.names),
            (_, Some(report), None) => report.read_row(line, &mut out.names),
            _ => LineOutcome::NotMine,
        }
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_timeline(out);
        self.end_part(out);
        if let Some(calls) = self.calls {
            calls.finish(out);
        }
    }
}

impl TracerReader {
    fn read_title(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> Option<LineOutcome> {
        if text.starts_with("Device Timeline: start time") {
            self.end_timeline(out);
            return Some(LineOutcome::Noise);
        }
        let title = text.strip_prefix("==")?.trim_matches(['=', ' ', ':']);
        match title.trim_end_matches(" Summary").trim_end_matches(" Results") {
            "API Timing" => self.begin_report(Subject::Calls, line, out),
            "Device Timing" => self.begin_report(Subject::Device, line, out),
            "Kernel Submission" => self.begin_report(Subject::Submissions, line, out),
            "L0 Backend" => self.begin_backend(Backend::LevelZero),
            "CL GPU Backend" | "GPU Backend" => self.begin_backend(Backend::OpenClGpu),
            "CL CPU Backend" | "CPU Backend" => self.begin_backend(Backend::OpenClCpu),
            "Kernel Properties" => match &mut self.report {
                Some(report) => report.end_table(),
                None => out.note(PROPERTIES_ALONE, line),
            },
            other if other.ends_with(" Metrics") => {}
            _ => return None,
        }
        Some(LineOutcome::Noise)
    }

    fn read_total(&mut self, text: &str, out: &mut ReaderOutput) -> Option<LineOutcome> {
        let is_wall_time = starts_with_any(text, WALL_TIME);
        if !is_wall_time && !starts_with_any(text, &["Total Device Time", "Total API Time"]) {
            return None;
        }
        let nanoseconds = parse_whole(after(text, "(ns):")?.trim_matches([' ', '\t', '"', '|', ',', ';']));
        let Some(seconds) = nanoseconds.map(|count| count as f64 / 1e9) else {
            return Some(LineOutcome::NotUnderstood);
        };
        if is_wall_time && self.report.as_ref().is_some_and(|report| report.has_table) {
            self.end_part(out);
        }
        let wall_seconds = Some(seconds).filter(|&seconds| seconds > 0.0 && !self.has_counters);
        match &mut self.report {
            Some(report) if is_wall_time => report.set_wall_seconds(wall_seconds),
            Some(report) if !contains(text, "CPU") => report.printed_seconds += seconds,
            None if is_wall_time => self.early_wall_seconds = wall_seconds,
            _ => {}
        }
        Some(LineOutcome::Read)
    }

    fn read_header(&mut self, line: &Line, out: &mut ReaderOutput) -> Option<()> {
        if let Some(properties) = PropertyTable::open(line.text) {
            self.properties = Some(properties);
            return Some(());
        }
        let Some((table, subject)) = open_table(line.text) else {
            MetricTable::begin(&mut self.metrics, line, out)?;
            self.has_counters = true;
            for report in [&mut self.calls, &mut self.report].into_iter().flatten() {
                report.set_wall_seconds(None);
            }
            return Some(());
        };
        if self.report.as_ref().is_none_or(|report| report.subject != subject || report.has_table) {
            let (wall_seconds, backend) = (self.early_wall_seconds.take(), self.early_backend.take());
            self.begin_report(subject, line, out);
            let report = self.report.as_mut()?;
            report.set_wall_seconds(wall_seconds);
            report.backend = backend.unwrap_or_default();
        }
        self.early_backend = None;
        self.report.as_mut()?.begin_table(table);
        Some(())
    }

    fn begin_backend(&mut self, backend: Backend) {
        self.early_backend = Some(backend);
        self.learn_from_properties();
        if let Some(report) = &mut self.report {
            report.end_table();
            // A process has one table for each backend, so the same one again is another process's.
            report.has_table &= report.backend == backend;
            report.backend = backend;
        }
    }

    fn begin_report(&mut self, subject: Subject, line: &Line, out: &mut ReaderOutput) {
        self.end_timeline(out);
        self.end_part(out);
        self.report = Some(TimingReport::new(subject, line));
    }

    fn learn_from_properties(&mut self) {
        if let (Some(properties), Some(calls), Some(device)) = (self.properties.take(), &mut self.calls, &self.report)
            && calls.wall_seconds() == device.wall_seconds()
        {
            calls.learn_how_compiled(properties.compiled);
        }
    }

    fn end_timeline(&mut self, out: &mut ReaderOutput) {
        if let Some(timeline) = self.timeline.take() {
            timeline.finish(out);
        }
    }

    /// Ends the counters or the report that is open.
    fn end_part(&mut self, out: &mut ReaderOutput) {
        if let Some(metrics) = self.metrics.take() {
            metrics.finish(out);
        }
        self.learn_from_properties();
        let Some(report) = self.report.take() else { return };
        match report.subject {
            Subject::Calls => {
                if let Some(earlier) = self.calls.replace(report) {
                    earlier.finish(out);
                }
            }
            Subject::Device => {
                self.wall_of_device_timing = report.wall_seconds();
                report.finish(out);
            }
            Subject::Submissions => {
                let repeats_timing =
                    self.wall_of_device_timing.take().is_some_and(|wall| report.wall_seconds() == Some(wall));
                if !repeats_timing {
                    report.finish(out);
                }
            }
        }
    }
}
