//! The table that Intel's OpenMP runtime prints with `LIBOMPTARGET_PLUGIN_PROFILE`, one for each device and thread.
//!
//! A row has the time on the host and the time on the device. The host's time includes the device's, because the
//! runtime waits. Recent releases give the total, mean, least and most of each, and a count. Older ones begin each line
//! with `-- `, and give only the two totals.

use offlens_model::{
    CallKind, Content, Direction, Layer, NameId, Names, ProgrammingModel, SectionKind, Timing, Toolchain, Vendor,
    commands,
    record::{Citation, CopyRecord, LaunchRecord, Occurrence},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::RAN_ON_CPU;
use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    profiler::{CallClass, ProfilerSection},
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::{after, around, before, contains, contains_any, starts_with_any, starts_with_digit, u64_after},
    table::{is_rule, parse_decimal, uncommented},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Intel's OpenMP plugin profile",
    command: commands::INTEL_PLUGIN_PROFILE,
    versions: "oneAPI with Level Zero or OpenCL, with and without the column `Count`",
    tells: "the times of kernels and copies on the CPU and on the GPU, and the time to compile the kernels",
    cannot_tell: "sizes, grids, array names, or the time of the whole run",
    units: None,
    opens: |line| is_title(line.text) || is_header(line.text) || is_legend(line.text),
    reader_factory: ReaderFactory::of::<PluginReader>,
    line_hints: LineHints::NONE,
};

/// The name under which the host's share of all launches is listed among the calls.
const LAUNCH_CALL: &str = "Kernel launch";
/// The first words of the other rows.
const CALLS: &[(&[&str], CallKind)] = &[
    (&["Compiling", "Linking", "ModuleBuild"], CallKind::Compile),
    (&["OffloadEntriesInit"], CallKind::Startup),
    (&["DataAlloc"], CallKind::Allocate),
    (&["DataDelete", "DataFree"], CallKind::Free),
    (&["DataWrite"], CallKind::Copy(Some(Direction::ToDevice))),
    (&["DataRead"], CallKind::Copy(Some(Direction::ToHost))),
    (&["DataExchange", "DataCopy"], CallKind::Copy(Some(Direction::Other))),
];

/// The runtime prints a greater number with three digits only.
const LARGEST_EXACT_NUMBER: f64 = 1e6;

const NO_COUNTS: &str = "This release of Intel's runtime does not count launches and copies. offlens counts each \
     row as one launch or copy, so the counts are too low. The times are right.";
const CUT_TABLE: &str = "The profile of Intel's OpenMP runtime ends before its last kernel. Paste it down to the closing line of `=` signs.";

fn is_title(text: &str) -> bool {
    contains(text, "_PROFILE") && contains(text, " for OMP DEVICE(")
}

fn is_header(text: &str) -> bool {
    contains_any(text, &["Host Time (msec)", "Host Time (usec)"]) && contains(text, "Device Time (")
}

fn is_legend(text: &str) -> bool {
    starts_with_any(text.trim_ascii_start(), &["Kernel ", "-- Kernel "]) && contains(text, ": __omp_offloading_")
}

#[derive(Default)]
struct PluginReader {
    /// The tables of one device, from all threads of a process.
    report: Option<ProfilerSection>,
    device: String,
    threads: FxHashSet<Option<u64>>,
    table: Option<PluginTable>,
}

#[derive(Default)]
struct PluginTable {
    is_of_cpu: bool,
    /// The names of the kernels whose rows are still to come, by their numbers.
    legend: FxHashMap<u64, NameId>,
    /// How many of its units make a second. It is known from the header on.
    units_per_second: Option<f64>,
    has_counts: bool,
    has_rows: bool,
}

struct PluginRow {
    host: Timing,
    device: Timing,
    count: Option<u64>,
}

impl Reader for PluginReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = uncommented(line.text);
        let text = text.strip_prefix("-- ").unwrap_or(text);
        if is_title(text) {
            self.begin_table(text, line, out);
            return LineOutcome::Read;
        }
        // A paste may begin below the title.
        if (is_header(text) || is_legend(text)) && self.table.as_ref().is_none_or(|table| table.has_rows) {
            self.begin_table("", line, out);
        }
        let (Some(table), Some(report)) = (&mut self.table, &mut self.report) else { return LineOutcome::NotMine };
        if is_rule(text) {
            if table.has_rows && text.starts_with('=') {
                self.end_table();
            }
            return LineOutcome::Noise;
        }
        table.read(text, &line.cite(), report, &mut out.names)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_report(out);
    }
}

impl PluginReader {
    /// The title ends with `DEVICE(0) Intel(R) Data Center GPU Max 1550, Thread 0`.
    fn begin_table(&mut self, title: &str, line: &Line, out: &mut ReaderOutput) {
        self.end_table();
        let (device, name) = after(title, "DEVICE(").and_then(|rest| around(rest, ")")).unwrap_or_default();
        let name = before(name, ", Thread").trim_matches([' ', ',']);
        let thread = u64_after(title, ", Thread");
        if device != self.device || self.threads.contains(&thread) {
            self.end_report(out);
            self.device = device.into();
        }
        out.names.count_row();
        self.threads.insert(thread);
        let report = self.report.get_or_insert_with(|| {
            let kind = SectionKind::new("intel-openmp", Content::Summary);
            ProfilerSection::new(kind, "Intel OpenMP plugin profile", Some(Vendor::Intel), &line.cite())
        });
        report.set_device_name(&mut out.names, Some(name).filter(|name| !name.is_empty()));
        let platform = &mut report.section().platform;
        platform.programming_model = Some(ProgrammingModel::OpenMp);
        platform.toolchain = Some(Toolchain::Llvm);
        let is_of_cpu = contains_any(name, &["Xeon", "Core(TM)", " CPU"]);
        if is_of_cpu {
            report.note(RAN_ON_CPU, Some(&line.cite()));
        }
        self.table = Some(PluginTable { is_of_cpu, ..PluginTable::default() });
    }

    fn end_table(&mut self) {
        if let (Some(table), Some(report)) = (self.table.take(), &mut self.report)
            && (!table.legend.is_empty() || !table.has_rows)
        {
            report.mark_incomplete(CUT_TABLE, None);
        }
    }

    fn end_report(&mut self, out: &mut ReaderOutput) {
        self.end_table();
        self.threads.clear();
        if let Some(report) = self.report.take() {
            report.finish(out);
        }
    }
}

impl PluginTable {
    fn read(&mut self, text: &str, cite: &Citation, report: &mut ProfilerSection, names: &mut Names) -> LineOutcome {
        if is_header(text) {
            self.units_per_second = Some(if contains(text, "(usec)") { 1e6 } else { 1e3 });
            return LineOutcome::Noise;
        }
        let Some((key, cells)) = text.rsplit_once(':') else { return LineOutcome::NotMine };
        let (key, cells) = (key.trim_ascii(), cells.trim_ascii());
        let kernel_number = key.strip_prefix("Kernel ").and_then(|number| number.parse::<u64>().ok());
        let kind = CALLS.iter().find(|(starts, _)| starts_with_any(key, starts)).map(|&(_, kind)| kind);
        let is_kernel = kernel_number.is_some() || key.starts_with("Kernel#");
        if let Some(number) = kernel_number.filter(|_| !starts_with_digit(cells) && self.units_per_second.is_none()) {
            names.count_row();
            self.legend.insert(number, names.id(cells));
            return LineOutcome::Read;
        }
        if matches!(key, "Name" | "Total") {
            self.has_counts |= contains(cells, "Average");
            return LineOutcome::Noise;
        }
        let Some(row) = self.parse_row(cells).filter(|row| is_kernel || kind.is_some() || row.count.is_some()) else {
            return if is_kernel || kind.is_some() { report.reject_row(cite) } else { LineOutcome::NotMine };
        };
        self.has_rows = true;
        let listed_name = kernel_number.and_then(|number| self.legend.remove(&number));
        if self.is_of_cpu {
            return LineOutcome::Noise;
        }
        if is_kernel {
            let name = listed_name.unwrap_or_else(|| names.id(key.trim_start_matches("Kernel#")));
            add_kernel(name, &row, cite, report, names);
        } else {
            add_call(key, kind.unwrap_or_default(), &row, cite, report, names);
        }
        report.set_covers_device(true);
        if row.count.is_none() {
            report.mark_incomplete(NO_COUNTS, None);
        }
        report.account_for_row(Some(()), cite)
    }

    fn parse_row(&self, cells: &str) -> Option<PluginRow> {
        let per_second = self.units_per_second?;
        let numbers: Vec<f64> = cells.split_ascii_whitespace().map(parse_decimal).collect::<Option<_>>()?;
        let timing = |cells: &[f64], count: f64| {
            let (total, mean) = (cells[0], cells[1]);
            let is_mean_more_exact = total >= LARGEST_EXACT_NUMBER && count < LARGEST_EXACT_NUMBER;
            let total = if is_mean_more_exact { mean * count } else { total };
            Timing { seconds: total / per_second, min: Some(cells[2] / per_second), max: Some(cells[3] / per_second) }
        };
        match numbers[..] {
            [.., count] if numbers.len() == 9 && count >= 1.0 => Some(PluginRow {
                host: timing(&numbers[..4], count),
                device: timing(&numbers[4..8], count),
                count: Some(count as u64),
            }),
            [host, device] if !self.has_counts => Some(PluginRow {
                host: Timing::total(host / per_second),
                device: Timing::total(device / per_second),
                count: None,
            }),
            _ => None,
        }
    }
}

fn add_kernel(name: NameId, row: &PluginRow, cite: &Citation, report: &mut ProfilerSection, names: &mut Names) {
    let count = row.count.unwrap_or(1);
    let occurrence = Occurrence::Summed(count);
    let launch = LaunchRecord { name: Some(name), time: Some(row.device), occurrence, ..LaunchRecord::default() };
    report.recorder.launch(names, cite, launch);
    // The rest of the host's time is a wait for the kernel.
    let seconds = (row.host.seconds - row.device.seconds).max(0.0);
    let longest = row.host.max.zip(row.device.max).map(|(host, device)| (host - device).max(0.0).min(seconds));
    let class = CallClass { layer: Layer::Api, kind: CallKind::Launch };
    report.add_call(names, cite, LAUNCH_CALL, class, count, Timing { seconds, min: None, max: longest });
}

fn add_call(
    key: &str,
    kind: CallKind,
    row: &PluginRow,
    cite: &Citation,
    report: &mut ProfilerSection,
    names: &mut Names,
) {
    let count = row.count.unwrap_or(1);
    report.add_call(names, cite, before(key, " ("), CallClass { layer: Layer::Api, kind }, count, row.host);
    if let CallKind::Copy(Some(direction)) = kind {
        let copy = CopyRecord {
            direction,
            bundled: row.count.is_none(),
            time: Some(row.device),
            occurrence: Occurrence::Summed(count),
            ..CopyRecord::default()
        };
        report.recorder.copy(names, cite, copy);
    }
}
