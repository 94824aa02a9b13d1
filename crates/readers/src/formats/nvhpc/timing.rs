//! `NV_ACC_TIME`: the runtime's own profile, by routine and source line.
//!
//! It cannot tell any size or array name, nor the order of events. The layout of 2012 does not
//! count copies or give their direction. Newer releases time some kernels only from the host.

use offlens_model::{
    CallKind, Content, HostCall, Language, Layer, Name, NameId, Names, Section, SectionKind, Timing, Toolchain, Vendor,
    commands, record::Site,
};

use super::{
    timing_lines::{self, KeyedTimes, RegionKind, TimedItem, TimingEntry},
    timing_regions::{RegionRecorder, TimingRow},
};
use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::{around, before, contains, starts_with_any, strip_any_prefix},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "NVHPC timing report",
    command: commands::NVHPC_TIMING,
    versions: "PGI 2012 to NVHPC 25, also as `PGI_ACC_TIME` and `NVCOMPILER_ACC_TIME`",
    tells: "the number and the GPU time of kernels and copies, by source line",
    cannot_tell: "sizes, array names or the order of events",
    units: None,
    opens,
    reader_factory: ReaderFactory::of::<TimingReportReader>,
    line_hints: LineHints { owns_label: Some(timing_lines::is_label_of_entry), ..LineHints::NONE },
};

const TITLE: &str = "Accelerator Kernel Timing data";
/// Judged: no path or routine's heading is longer. The bound keeps the search short in a report that is all one line.
const MAX_HEADING_BYTES: usize = 1024;
/// Judged: no region has more rows, so past this they are recorded without waiting for the next region.
const MAX_ROWS_OF_REGION: usize = 1000;
/// Judged: the rows are rounded to microseconds, so their sum may miss the routines' times by this share and this much.
const SUM_TOLERANCE_SHARE: f64 = 0.01;
const SUM_TOLERANCE_SECONDS: f64 = 10e-6;

const MIXED_RANKS: &str = "The timing reports of several ranks are mixed, so offlens cannot match the times to \
     their rows. It uses only the counts.";
const LINES_MISSING: &str = "The rows of the timing report do not add up to its routines' times, so lines are \
     missing. The totals cover only the lines that are there.";
const NO_COPIES: &str = "The data regions copy nothing. If the program uses managed memory, this report does not \
     show when that memory moves. The kernels' times then include that movement.";

fn opens(line: &Line) -> bool {
    let text = line.trimmed();
    text.starts_with(TITLE)
        || timing_lines::entry(text).is_ok()
        || (contains(text, "devicenum=") && timing_lines::routine_heading(text).is_ok())
}

#[derive(Default)]
struct TimingReportReader {
    regions: RegionRecorder,
    file: Option<NameId>,
    routine: Option<Name>,
    /// The latest region, and what ran under it.
    rows: Vec<TimingRow>,
    /// Whether the previous part belonged to the report, and whether it named a file.
    is_inside_report: bool,
    follows_file: bool,
    /// What the routines say that their rows add up to.
    stated_seconds: f64,
}

impl Reader for TimingReportReader {
    /// A web page may have flattened the whole report into one line, so a line is a run of parts.
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let mut text = line.trimmed();
        if text.is_empty() {
            return LineOutcome::NotMine;
        }
        while let Some(rest) = self.read_part(&Line { text, ..*line }, out) {
            self.is_inside_report = true;
            text = rest.trim_ascii_start();
            if text.is_empty() {
                return self.regions.trace.extend_to(line, LineOutcome::Read);
            }
        }
        self.is_inside_report = text.len() < line.trimmed().len();
        let outcome = if self.is_inside_report { LineOutcome::NotUnderstood } else { LineOutcome::NotMine };
        self.regions.trace.extend_to(line, outcome)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_report(out);
    }
}

impl TimingReportReader {
    /// Reads the part that `line` begins with, and returns the rest.
    fn read_part<'a>(&mut self, line: &Line<'a>, out: &mut ReaderOutput) -> Option<&'a str> {
        let follows_file = std::mem::take(&mut self.follows_file);
        if let Some(rest) = line.text.strip_prefix(TITLE) {
            self.end_report(out);
            return Some(rest);
        }
        if let Ok((rest, entry)) = timing_lines::entry(line.text) {
            self.begin_row(entry, line, &out.names);
            return Some(rest);
        }
        if let Some(rest) = self.read_figures(line, &out.names) {
            return Some(rest);
        }
        let head_length = (0..=line.text.len().min(MAX_HEADING_BYTES)).rfind(|&end| line.text.is_char_boundary(end))?;
        let head = &line.text[..head_length];
        let length = self
            .read_file_heading(head, &mut out.names)
            .or_else(|| self.read_routine_heading(head, follows_file, &mut out.names))?;
        Some(&line.text[length..])
    }

    fn begin_row(&mut self, TimingEntry { source_line, item, count }: TimingEntry, line: &Line, names: &Names) {
        if matches!(item, TimedItem::Region(_)) || self.rows.len() > MAX_ROWS_OF_REGION {
            self.end_region(names);
        }
        let site = Site { file: self.file, line: source_line };
        self.rows.push(TimingRow {
            item,
            site,
            count,
            shape: None,
            device_time: None,
            elapsed_time: None,
            evidence: line.evidence(),
        });
    }

    /// Returns the length of the path that the text begins with.
    fn read_file_heading(&mut self, text: &str, names: &mut Names) -> Option<usize> {
        if !self.is_inside_report {
            return None;
        }
        // A path may hold blanks, but only a flattened report has more on the line.
        let path = [text, before(text, " ")]
            .into_iter()
            .find(|path| Language::of_file(path).is_some() && !contains(path, "="))?;
        self.end_region(names);
        self.file = Some(names.id(path));
        self.follows_file = true;
        Some(path.len())
    }

    /// Returns the length of the heading that the text begins with. In the layout of 2012 that is a bare name.
    fn read_routine_heading(&mut self, text: &str, follows_file: bool, names: &mut Names) -> Option<usize> {
        let (name, rest) = match timing_lines::routine_heading(text) {
            Ok((rest, name)) => (name, rest),
            Err(_) if follows_file => around(text, " ").unwrap_or((text, "")),
            Err(_) => return None,
        };
        self.end_region(names);
        // Calls of the runtime's own functions are listed under no source file.
        if !follows_file {
            self.file = None;
        }
        self.routine = Some(names.name(name));
        Some(text.len() - rest.len())
    }

    /// Reads the shape or the times that `line` begins with, and returns the rest.
    fn read_figures<'a>(&mut self, line: &Line<'a>, names: &Names) -> Option<&'a str> {
        let text = line.text;
        if let Ok((rest, shape)) = timing_lines::launch_shape(text) {
            self.rows.last_mut()?.shape = shape;
            return Some(rest);
        }
        if let Some(figures) = text.strip_prefix("w/o init:") {
            let (rest, _) = timing_lines::keyed_times(figures);
            return Some(rest);
        }
        let figures = match strip_any_prefix(text, &["device time(us):", "elapsed time(us):", "time(us):"]) {
            Some(figures) => figures.trim_ascii_start(),
            None if self.is_inside_report && starts_with_any(text, &["kernels=", "data="]) => text,
            None => return None,
        };
        // Only a routine's time has no key.
        if let Ok((rest, Some(seconds))) = timing_lines::microseconds(figures) {
            self.stated_seconds += seconds;
            return Some(rest);
        }
        let (rest, times) = timing_lines::keyed_times(figures);
        self.add_times(&times, line, names);
        Some(rest)
    }

    fn add_times(&mut self, times: &KeyedTimes, line: &Line, names: &Names) {
        let Some(row) = self.rows.last_mut() else { return };
        let section = self.regions.trace.section();
        if row.item == TimedItem::Region(RegionKind::Unspecified) {
            add_host_times_of_old_region(section, row, times, line, names);
            return;
        }
        let time = if line.text.starts_with("elapsed") { &mut row.elapsed_time } else { &mut row.device_time };
        // A row has one time and a region has none. Any further time comes from another rank's interleaved output.
        section.scope.interleaved |= time.is_some() || matches!(row.item, TimedItem::Region(_));
        *time = times.total.map(|seconds| Timing { seconds, min: times.min, max: times.max });
    }

    fn end_region(&mut self, names: &Names) {
        self.regions.record(&self.rows, self.routine.as_ref(), names);
        self.rows.clear();
    }

    fn end_report(&mut self, out: &mut ReaderOutput) {
        self.end_region(&out.names);
        let Self { regions, stated_seconds, .. } = std::mem::take(self);
        let RegionRecorder { mut trace, has_data_region, listed_seconds, .. } = regions;
        let section = trace.section();
        section.platform.device.vendor = Some(Vendor::Nvidia);
        let has_kernels = !section.gpu.kernels.is_empty();
        let tolerance = SUM_TOLERANCE_SHARE * stated_seconds + SUM_TOLERANCE_SECONDS;
        let scope = &mut section.scope;
        scope.incomplete |= stated_seconds > 0.0 && (stated_seconds - listed_seconds).abs() > tolerance;
        scope.copies &= !scope.incomplete;
        scope.launches = has_kernels || scope.copies;
        if scope.interleaved {
            forget_times(section);
            trace.note(MIXED_RANKS, None);
        } else if scope.incomplete {
            trace.note(LINES_MISSING, None);
        } else if has_data_region && has_kernels && scope.copies && section.gpu.transfers.is_empty() {
            trace.note(NO_COPIES, None);
        }
        trace.emit(SectionKind::new("nvhpc", Content::Summary), FORMAT.name, Some(Toolchain::Nvhpc), out);
    }
}

/// In the layout of 2012 a region's times are the host's.
fn add_host_times_of_old_region(
    section: &mut Section,
    region: &TimingRow,
    times: &KeyedTimes,
    line: &Line,
    names: &Names,
) {
    let mut add_call = |name: &str, layer, kind, seconds: Option<f64>| {
        let Some(time) = seconds.filter(|&seconds| seconds > 0.0).map(Timing::total) else { return };
        let location = Some(region.site.location(names));
        section.host.calls.push(HostCall {
            name: name.into(),
            layer,
            kind,
            location,
            count: region.count,
            time,
            evidence: line.evidence(),
        });
        names.count_row();
    };
    add_call("region", Layer::Construct, CallKind::Other, times.total);
    add_call("init", Layer::Api, CallKind::Startup, times.init);
    add_call("data", Layer::Api, CallKind::Copy(None), times.data);
}

fn forget_times(section: &mut Section) {
    for kernel in &mut section.gpu.kernels {
        kernel.time = None;
    }
    for transfer in &mut section.gpu.transfers {
        transfer.time = None;
    }
}
