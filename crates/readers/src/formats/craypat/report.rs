//! Gathers what the tables and the lines around them say of one run, and makes a section of it.

use offlens_model::{
    Content, CpuFunction, Evidence, FunctionBasis, HostWork, Names, Position, SectionKind, Vendor, units,
};

use super::{
    routines::{FunctionTable, HottestLines},
    table::{Table, parse_figure},
};
use crate::{
    line::{Line, cite_evidence},
    output::{ReaderOutput, add_note_once},
    profiler::ProfilerSection,
    scan::{meaning_of_phrase, strip_any_prefix},
};

/// CrayPat's default, which perftools-lite does not print.
const DEFAULT_SAMPLE_SECONDS: f64 = 0.01;
/// Judged: where the samples at the default interval are this near to the wall time, the interval was the default.
const MAX_DEVIATION_FROM_WALL: f64 = 0.1;
/// Judged: the groups that CrayPat hides for being under 1% add up to less than this.
const MAX_HIDDEN_SHARE: f64 = 0.03;
/// Judged: rounding adds less than this to the sum of the shares.
const MAX_EXCESS_SHARE: f64 = 0.02;
/// Judged: hidden routines with a smaller share together do not change what to port.
const MIN_HIDDEN_OWN_SHARE: f64 = 0.1;
/// Judged: a traced `main` with this share of the program's own time holds routines that were not traced.
const MIN_SHARE_OF_LONE_MAIN: f64 = 0.9;
const BYTES_IN_MEGABYTE: f64 = 1_048_576.0;

const NO_FUNCTIONS: &str = "This report of CrayPat has no table of each function's own time. Run `pat_report -O profile` on the experiment's folder, and give its table \"Profile by Function\".";
const OVERLAPPING: &str = "The shares in this table of CrayPat add up to more than 100%, so rows are repeated, or \
     the `|` signs before the rows are lost. Give the report as `pat_report` wrote it.";
const CUT: &str =
    "The table of functions is cut off, so routines are missing. The shares of the listed routines are right.";
const MEANS: &str = "The figures are averages over the ranks, from the first table of functions. Later tables show \
     the same time again, so offlens does not add them.";
const HIDDEN: &str = "CrayPat hides routines below 1%, and these take a large part of the program's own time. Run `pat_report -T` to list them.";
const ONLY_MAIN: &str = "The program's own routines were not traced, so `main` contains the time of all of them. To \
     see each routine, use the module `perftools-lite`, which takes samples, or `pat_build -u`.";
const SYNC: &str = "A row that ends in `(sync)` is the time in which ranks wait for the slowest one before a \
     collective call. The cause is load imbalance, and not the network.";
const GPU_TABLE: &str = "offlens does not analyse CrayPat's table of GPU regions, since that table hides each \
     kernel that takes little time on the CPU. Use Nsight Systems or rocprof for the kernels and copies.";

#[derive(Default)]
pub struct Report {
    first: Option<Evidence>,
    last: Position,
    ranks: Option<u32>,
    wall_seconds: Option<f64>,
    sample_seconds: Option<f64>,
    first_table: Option<Evidence>,
    function_table: Option<Table>,
    hottest_lines: HottestLines,
    gpu_table: Option<GpuTotals>,
    /// The node has such a GPU, whether or not the program uses it.
    gpu_vendor: Option<Vendor>,
}

/// The bytes that one rank copies, on average.
struct GpuTotals {
    bytes_in: Option<f64>,
    bytes_out: Option<f64>,
    evidence: Evidence,
}

impl Report {
    pub fn has_tables(&self) -> bool {
        self.first_table.is_some()
    }

    pub fn extend_to(&mut self, line: &Line) {
        self.first.get_or_insert_with(|| line.evidence());
        self.last = line.at;
    }

    /// Whether the line gives the ranks, the wall time, the interval of the samples or the node's GPU.
    pub fn read_fact(&mut self, text: &str) -> bool {
        if let Some(ranks) = text.strip_prefix("Number of PEs (MPI ranks):") {
            self.ranks = parse_figure(ranks).map(|ranks| ranks as u32).filter(|&ranks| ranks > 0);
        } else if let Some(time) = strip_any_prefix(text, &["Avg Process Time:", "Process Time:", "Wall Clock Time:"])
            && time.ends_with(" secs")
        {
            self.wall_seconds = parse_figure(time);
        } else if let Some(interval) = strip_any_prefix(text, &["Sampling interval:", "Sampling interval was"])
            && interval.contains("microsec")
        {
            self.sample_seconds = parse_figure(interval).map(|microseconds| microseconds / 1e6);
        } else if let Some(model) = text.strip_prefix("Accelerator Model:") {
            self.gpu_vendor = meaning_of_phrase(model, &[("AMD", Vendor::Amd), ("Nvidia", Vendor::Nvidia)]);
        } else {
            return false;
        }
        true
    }

    pub fn add_table(&mut self, table: Table, names: &mut Names) {
        names.count_row();
        self.first_table.get_or_insert_with(|| table.first.clone());
        self.wall_seconds = table.total(table.column("ProcessTime")).or(self.wall_seconds);
        if table.column_that_begins("Acc").is_some() && table.column_that_begins("Host").is_some() {
            let bytes = |title| Some(table.total(table.column_that_begins(title))? * BYTES_IN_MEGABYTE);
            let (bytes_in, bytes_out) = (bytes("AccCopyIn(M"), bytes("AccCopyOut(M"));
            self.gpu_table.get_or_insert(GpuTotals { bytes_in, bytes_out, evidence: table.first.clone() });
        }
        let Some(functions) = FunctionTable::of(&table) else { return };
        functions.find_hottest_lines(&mut self.hottest_lines);
        if table.rows.iter().any(|row| row.depth > 0) {
            self.function_table.get_or_insert(table);
        }
    }

    /// The time of one rank that the shares are of.
    fn whole_seconds(&self, functions: &FunctionTable) -> Option<f64> {
        let total = functions.total()?;
        if functions.is_traced {
            return Some(total);
        }
        let by_default = total * DEFAULT_SAMPLE_SECONDS;
        let fits_wall = self.wall_seconds.is_some_and(|wall| (by_default / wall - 1.0).abs() < MAX_DEVIATION_FROM_WALL);
        self.sample_seconds.map(|seconds| total * seconds).or(fits_wall.then_some(by_default))
    }

    pub fn finish(self, out: &mut ReaderOutput) {
        let Some(first) = &self.first else { return };
        let cite = cite_evidence(first);
        let mut report = ProfilerSection::new(SectionKind::new("craypat", Content::Functions), "CrayPat", None, &cite);
        if let Some(gpu) = &self.gpu_table {
            report.note(&gpu.note(), Some(&cite_evidence(&gpu.evidence)));
        }
        match &self.function_table {
            Some(table) => self.add_routines(table, &mut report, &mut out.names),
            None if self.gpu_table.is_none() => add_note_once(&mut out.notes, NO_FUNCTIONS, Some(&cite)),
            None => {}
        }
        report.finish(out);
    }

    fn add_routines(&self, table: &Table, report: &mut ProfilerSection, names: &mut Names) {
        let Some(functions) = FunctionTable::of(table) else { return };
        let cite = cite_evidence(&table.first);
        let mut routines = functions.routines(&self.hottest_lines, names);
        let share_of = |is_wanted: fn(&CpuFunction) -> bool| -> f64 {
            routines.iter().filter(|routine| is_wanted(routine)).map(|routine| routine.coverage).sum()
        };
        let sum_of_shares = share_of(|_| true);
        if routines.is_empty() || sum_of_shares > 1.0 + MAX_EXCESS_SHARE {
            return report.note(if routines.is_empty() { NO_FUNCTIONS } else { OVERLAPPING }, Some(&cite));
        }
        let hidden_share = share_of(|routine| routine.work == HostWork::Unnamed);
        if let Some(row) = &table.damaged_row {
            report.reject_row(&cite_evidence(row));
        } else if !table.is_closed && sum_of_shares < 1.0 - MAX_HIDDEN_SHARE {
            report.mark_incomplete(CUT, Some(&cite));
        }
        let own_share = share_of(|routine| routine.work == HostWork::Program) + hidden_share;
        let main_share = share_of(|routine| &**routine.shown_name() == "main");
        let is_only_main = functions.is_traced && main_share > MIN_SHARE_OF_LONE_MAIN * own_share;
        for (applies, note) in [
            (self.ranks != Some(1), MEANS),
            (hidden_share >= MIN_HIDDEN_OWN_SHARE && !report.section().scope.incomplete, HIDDEN),
            (is_only_main, ONLY_MAIN),
            (share_of(|routine| routine.name.ends_with("(sync)")) > 0.0, SYNC),
        ] {
            if applies {
                report.note(note, Some(&cite));
            }
        }
        let uses_gpu = self.gpu_table.is_some() || share_of(|routine| routine.work == HostWork::GpuRuntime) > 0.0;
        // Calls to a GPU would be among traced routines, unless hardly any were traced.
        let would_show_gpu = functions.is_traced && !is_only_main && !report.section().scope.incomplete;
        let vendor_by_calls = (share_of(|routine| routine.name.starts_with("hip")) > 0.0).then_some(Vendor::Amd);
        let whole_seconds = self.whole_seconds(&functions);
        for routine in &mut routines {
            routine.coverage /= sum_of_shares.max(1.0);
            routine.seconds = whole_seconds.map(|seconds| seconds * routine.coverage);
            // The imbalance of a single rank is among its threads.
            routine.slowest_rank_coverage.take_if(|_| self.ranks == Some(1));
        }
        let samples = functions.total().filter(|_| !functions.is_traced);
        let section = report.section();
        section.title = if functions.is_traced { "CrayPat traced functions" } else { "CrayPat samples" }.into();
        section.last = self.last;
        section.platform.device.vendor = self.gpu_vendor.or(vendor_by_calls).filter(|_| uses_gpu);
        section.process.merged = self.ranks;
        section.wall_seconds = self.wall_seconds;
        section.host.functions = routines;
        section.host.function_basis = FunctionBasis {
            samples: samples.map(|mean| (mean * f64::from(self.ranks.unwrap_or(1))).round() as u64),
            is_of_timers: functions.is_traced,
            uses_gpu: (uses_gpu || would_show_gpu).then_some(uses_gpu),
            ..FunctionBasis::default()
        };
    }
}

impl GpuTotals {
    fn note(&self) -> String {
        let Some((bytes_in, bytes_out)) = self.bytes_in.zip(self.bytes_out) else { return GPU_TABLE.into() };
        let (bytes_in, bytes_out) = (units::bytes(bytes_in), units::bytes(bytes_out));
        format!("A rank copies {bytes_in} to the GPU and {bytes_out} back, on average. {GPU_TABLE}")
    }
}
