//! Nsight Compute: the details and raw pages, as text or CSV.
//!
//! It replays chosen launches with flushed caches and fixed clocks, so neither their number nor their
//! times are the run's. It shows no copies, and the default page has no count of FLOPs.

mod advice;
mod csv;
mod details;
pub mod launch_metrics;
pub mod launches;
pub mod metrics;
mod symptoms;

use csv::NcuCsvTable;
use details::{LaunchHeading, NcuDetailsPage, is_first_section};
use launches::{NcuLaunches, NcuProcess};
use offlens_model::{Name, RuntimeError, commands};

use crate::{
    format::{LineHints, LogFormat, UnitsExplanation},
    formats::failure::{ErrorList, profiler::parse_complaint},
    line::Line,
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::{before, contains, starts_with_any},
    table::uncommented,
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Nsight Compute",
    command: commands::NCU_COUNTERS,
    versions: "2019 to 2025: the details and raw pages and the summary per kernel; text or CSV",
    tells: "per kernel: share of the memory and compute peaks, occupancy, registers and grid. With roofline \
         metrics, FLOPs, bytes and the GPU's own peaks. With `--set detailed` or `full`, uncoalesced accesses, \
         bank conflicts, atomics, idle threads and local memory",
    cannot_tell: "copies, or the run's own launch counts and times: it replays chosen launches. Tensor-core work is not counted as FLOPs",
    units: Some(UnitsExplanation {
        tool: "Nsight Compute",
        sizes: "Kbyte, Mbyte and Gbyte are powers of 1000",
        grids: "blocks",
    }),
    opens,
    reader_factory: ReaderFactory::of::<NcuReader>,
    line_hints: LineHints {
        owns_label: Some(|with_label, _| NcuProcess::parse(with_label).is_some()),
        ..LineHints::NONE
    },
};

const REPORT_IN_FILE: &str = "Nsight Compute wrote its report to a file. Give offlens that file.";

fn is_message(text: &str) -> bool {
    starts_with_any(text, &["==PROF==", "==WARNING==", "==ERROR=="])
}

fn opens(line: &Line) -> bool {
    let text = uncommented(line.text);
    is_message(text)
        || NcuProcess::parse(text).is_some()
        || LaunchHeading::parse(text).is_some()
        || is_first_section(text)
        || NcuCsvTable::open(line).is_some()
}

#[derive(Default)]
struct NcuReader {
    launches: NcuLaunches,
    details: NcuDetailsPage,
    csv: Option<NcuCsvTable>,
    errors: ErrorList,
    /// The kernel that ncu said last that it is profiling.
    latest_kernel: Option<Name>,
}

impl NcuReader {
    fn read_message(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if let Some(rest) = text.strip_prefix("==PROF== Profiling \"") {
            self.latest_kernel = Some(before(rest, "\"").into());
        } else if text.starts_with("==PROF== Report: ") {
            out.note(REPORT_IN_FILE, line);
        }
        // An error can follow the figures of progress on their line.
        let Some(error) = parse_complaint(line, contains(text, "==ERROR==")) else { return LineOutcome::Noise };
        self.errors.add(RuntimeError { kernel: self.latest_kernel.clone(), ..error });
        LineOutcome::Read
    }
}

impl Reader for NcuReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let outcome =
            self.csv.as_mut().map_or(LineOutcome::NotMine, |csv| csv.read(line, &mut self.launches, &mut out.names));
        if outcome != LineOutcome::NotMine {
            return outcome;
        }
        let text = uncommented(line.text);
        if is_message(text) {
            return self.read_message(text, line, out);
        }
        if let Some(process) = NcuProcess::parse(text) {
            self.launches.switch_process(&process, &mut out.names);
            return LineOutcome::Read;
        }
        if let Some(csv) = NcuCsvTable::open(line) {
            self.launches.emit(out);
            self.csv = Some(csv);
            self.details = NcuDetailsPage::default();
            return LineOutcome::Noise;
        }
        self.details.read(line, &mut self.launches, &mut out.names)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.launches.emit(out);
        self.errors.emit("ncu", "Nsight Compute error", out);
    }
}
