//! Decides which rows of PyTorch's table are work on the GPU, so that each second counts once.
//!
//! An operator repeats the time of its kernels, and has time on the CPU, which no kernel has. A range of
//! `record_function` has two rows, and the one for the GPU looks like a kernel's. The total under the table is that of
//! the kernels, copies and fills alone, so it checks the choice.

use offlens_model::{
    CallKind, Content, Evidence, HostMemory, Kernel, Names, Position, ProgrammingModel, SectionKind, Timing, Vendor,
    record::{CopyRecord, Occurrence},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FORMAT, operators::Clock};
use crate::{
    line::cite_evidence,
    output::{ReaderOutput, add_note_once},
    profiler::{DeviceActivity, ProfilerSection, SummedRow, classify_activity, classify_call},
    scan::{around, contains, contains_any, meaning_of_phrase, starts_with_any},
};

/// A sum of rows may differ from its total by this share. Judged: each has four digits or more, and so is off by 0.05%.
const ROUNDING: f64 = 0.002;
/// From this factor on, a note says that the CPU works longer than the GPU. Judged: the profiler itself can double it.
const MIN_HOST_TO_DEVICE_TIME: f64 = 3.0;
/// Operators stand in for the kernels of a cut table if they explain this many times as much. Judged: kernels say more.
const MIN_RATIO_OF_OPERATORS_TO_KERNELS: f64 = 2.0;

/// The profiler's own work on the CPU, and loading the kernels at their first launch.
pub const PROFILER_ROWS: &[&str] =
    &["Activity Buffer Request", "Buffer Flush", "Lazy Function Loading", "Runtime Triggered Module Loading"];
/// What only ROCm calls its copies and its matrix kernels.
const STARTS_ON_AMD: &[&str] = &["CopyHostToDevice", "CopyDeviceTo", "Cijk_", "miopen", "MIOpen", "aten::miopen"];
/// The ranges that PyTorch and Lightning mark themselves.
const RANGE_STARTS: &[&str] =
    &["ProfilerStep", "Optimizer.", "DistributedDataParallel", "FSDP::", "nccl:", "## ", "[pl]", "Torch-Compiled"];
const WAITS_ON_DEVICE: &[&str] = &["Stream Sync", "Context Sync", "Event Sync", "Stream Wait Event"];
/// What the names of kernels and copies have, and those that people give to ranges seldom do.
const KERNEL_MARKS: &[&str] =
    &["(", "<", "::", "ernel", "gemm", "triton_", "nvjet", "Cijk_", "_Z", "cudnn", "Memcpy", "Memset", "Copy"];

const NO_KERNELS: &str = "The PyTorch profiler's table lists no kernel and no copy, and its operators explain little of \
    the time. Print it with `row_limit=-1`, or export the trace.";
const ROWS_CUT: &str = "The kernels and copies of PyTorch's table add up to less than its total. So `row_limit` has \
     cut the table, or rows are damaged. The totals are too low. Print it with `row_limit=-1`, or export the \
     trace.";
const HOST_ROWS_CUT: &str = "PyTorch's table has all the GPU's time, but `row_limit` has cut rows of the CPU. So \
     calls to the GPU's runtime may be missing. Print it with `row_limit=-1`.";
const NO_TOTAL: &str = "PyTorch's table lacks the totals under it, so rows may be missing. offlens may also mistake \
     a range of `record_function` for a kernel. Paste it to its end.";
const RANGES_AMONG_KERNELS: &str = "The rows that look like kernels add up to more than the total of PyTorch's \
     table. So some rows are ranges of `record_function`, and the totals are too high. Export the trace, which \
     separates ranges from kernels.";
const HOST_OUTWEIGHS: &str = "PyTorch's operators take several times as long on the CPU as all work on the GPU. So \
     the GPU probably waits for the CPU. The profiler's trace (`export_chrome_trace`) shows where.";

pub struct Row {
    pub name: String,
    pub count: u64,
    pub own_host_seconds: f64,
    pub host_seconds: f64,
    /// Without that of the operators which it calls.
    pub device_seconds: f64,
    pub evidence: Evidence,
}

#[derive(Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    pub first: Position,
    pub last: Position,
    pub is_xpu: bool,
    /// The table has a column for each row's own time on the GPU.
    pub has_device_times: bool,
    pub host_total: Option<f64>,
    pub device_total: Option<f64>,
}

fn device_seconds(rows: &[&Row]) -> f64 {
    rows.iter().map(|row| row.device_seconds).sum()
}

impl Rows {
    pub fn is_same_profile(&self, other: &Self) -> bool {
        self.host_total.or(self.device_total).is_some()
            && (self.host_total, self.device_total) == (other.host_total, other.device_total)
    }

    /// Adds the kernels and calls that only another table of the same profile has.
    pub fn add_missing(&mut self, mut other: Self) {
        fn key(row: &Row) -> (&str, u64, u64) {
            (&row.name, row.count, row.device_seconds.to_bits())
        }
        let known: FxHashSet<_> = self.rows.iter().map(key).collect();
        other.rows.retain(|row| !known.contains(&key(row)));
        self.rows.append(&mut other.rows);
        self.last = other.last;
    }

    /// The kernels, copies and fills, and why they are not exactly those of the run, if so.
    fn device_work(&self) -> (Vec<&Row>, Option<&'static str>) {
        let (on_host, mut work): (Vec<&Row>, Vec<&Row>) = self.rows.iter().partition(|row| row.host_seconds > 0.0);
        work.retain(|row| row.device_seconds > 0.0);
        let with_ranges = device_seconds(&work);
        // A compiled kernel has a row for the CPU too, but that row owns the kernel's time. A range's seldom owns any.
        let host_rows: FxHashMap<&str, f64> = on_host.iter().map(|row| (&*row.name, row.device_seconds)).collect();
        work.retain(|row| {
            host_rows.get(&*row.name) != Some(&0.0)
                && !starts_with_any(&row.name, RANGE_STARTS)
                && !WAITS_ON_DEVICE.contains(&&*row.name)
        });
        let Some(total) = self.device_total else { return (work, Some(NO_TOTAL)) };
        let is_too_much = |work: &[&Row]| device_seconds(work) > total * (1.0 + ROUNDING);
        let looks_like_kernel = |row: &Row| contains_any(&row.name, KERNEL_MARKS);
        work.retain(|row| !is_too_much(&[row]));
        if is_too_much(&work) {
            work.retain(|row| looks_like_kernel(row) || !host_rows.contains_key(&*row.name));
        }
        if is_too_much(&work) {
            work.retain(|row| looks_like_kernel(row));
        }
        // Some releases count the ranges in the total.
        let is_total = |seconds: f64| (seconds - total).abs() <= total * ROUNDING;
        let doubt = if is_too_much(&work) {
            Some(RANGES_AMONG_KERNELS)
        } else if is_total(device_seconds(&work)) || is_total(with_ranges) {
            None
        } else {
            Some(ROWS_CUT)
        };
        (work, doubt)
    }

    /// The columns say CUDA on AMD's GPUs too.
    pub fn vendor(&self) -> Option<Vendor> {
        if self.is_xpu {
            return Some(Vendor::Intel);
        }
        if self.rows.iter().any(|row| starts_with_any(&row.name, STARTS_ON_AMD)) {
            return Some(Vendor::Amd);
        }
        let call = self.rows.iter().find(|row| classify_call(&row.name).is_some())?;
        Some(if contains(&call.name, "hip") { Vendor::Amd } else { Vendor::Nvidia })
    }

    pub fn emit(self, out: &mut ReaderOutput) {
        let (work, doubt) = self.device_work();
        let min_operator_seconds = MIN_RATIO_OF_OPERATORS_TO_KERNELS * device_seconds(&work);
        let do_operators_say_more = doubt.is_some() && self.operator_seconds(Clock::Gpu) > min_operator_seconds;
        if do_operators_say_more && self.emit_operators(Clock::Gpu, out) {
            return;
        }
        let has_no_device_time = !self.has_device_times || self.device_total == Some(0.0);
        if has_no_device_time && self.emit_operators(Clock::Cpu, out) {
            return;
        }
        let Some(first_row) = work.first() else { return add_note_once(&mut out.notes, NO_KERNELS, None) };
        let kind = SectionKind::new("torch-table", Content::Summary);
        let mut report = ProfilerSection::new(kind, FORMAT.name, self.vendor(), &cite_evidence(&first_row.evidence));
        report.set_covers_device(true);
        let section = report.section();
        (section.first, section.last) = (self.first, self.last);
        section.platform.programming_model = Some(ProgrammingModel::PyTorch);
        for row in &work {
            add_device_work(&mut report, row, &mut out.names);
        }
        report.section().gpu.kernels.iter_mut().for_each(label_if_cut_in_arguments);
        let waiting_seconds = self.add_calls(&mut report, &mut out.names);
        let host_seconds: f64 = self.rows.iter().map(|row| row.own_host_seconds).sum();
        if let Some(doubt) = doubt {
            report.mark_incomplete(doubt, None);
        } else if self.host_total.is_some_and(|total| host_seconds < total * (1.0 - ROUNDING)) {
            report.note(HOST_ROWS_CUT, None);
        }
        let of_profiler = self.rows.iter().filter(|row| PROFILER_ROWS.contains(&&*row.name));
        let working_seconds = host_seconds - waiting_seconds - of_profiler.map(|row| row.own_host_seconds).sum::<f64>();
        if self.device_total.is_some_and(|total| working_seconds > MIN_HOST_TO_DEVICE_TIME * total) {
            report.note(HOST_OUTWEIGHS, None);
        }
        report.finish(out);
    }

    /// Adds the runtime's calls. Returns the time of those that do more than launch, in which the CPU may just wait.
    fn add_calls(&self, report: &mut ProfilerSection, names: &mut Names) -> f64 {
        let mut waiting_seconds = 0.0;
        for row in self.rows.iter().filter(|row| row.host_seconds > 0.0) {
            let Some(class) = classify_call(&row.name) else { continue };
            let time = Timing::total(row.own_host_seconds);
            report.add_call(names, &cite_evidence(&row.evidence), &row.name, class, row.count, time);
            if class.kind != CallKind::Launch {
                waiting_seconds += row.own_host_seconds;
            }
        }
        waiting_seconds
    }
}

/// A plain function that is cut before its closing bracket would not be known for one, and keep its arguments.
fn label_if_cut_in_arguments(kernel: &mut Kernel) {
    if let Some((function, arguments)) = kernel.name.as_deref().and_then(|name| around(name, "("))
        && contains(arguments, "...")
        && !function.is_empty()
        && !function.contains([' ', '<', ':'])
    {
        kernel.label = function.into();
    }
}

fn add_device_work(report: &mut ProfilerSection, row: &Row, names: &mut Names) {
    const MEMORIES: &[(&str, HostMemory)] = &[("Pageable", HostMemory::Pageable), ("Pinned", HostMemory::Pinned)];
    let cite = cite_evidence(&row.evidence);
    let (time, occurrence) = (Some(Timing::total(row.device_seconds)), Occurrence::Summed(row.count));
    // Intel's runtime writes M for the host's pageable memory.
    let activity = classify_activity(&row.name.replace("M2D", "H2D").replace("D2M", "D2H"));
    if row.name.starts_with("Memset (") {
        report.recorder.fill(&cite, time, occurrence);
    } else if let DeviceActivity::Copy(direction, cause) = activity {
        let memory = meaning_of_phrase(&row.name, MEMORIES);
        let copy = CopyRecord { direction, cause, memory, time, occurrence, ..CopyRecord::default() };
        report.recorder.copy(names, &cite, copy);
    } else if report.add_device_summary(names, &SummedRow::new(&row.name, row.count, time, &cite)).is_none() {
        report.mark_incomplete(ROWS_CUT, Some(&cite));
    }
}
