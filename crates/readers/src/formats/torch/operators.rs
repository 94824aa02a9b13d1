//! Reads PyTorch's table as a flat profile of operators, where it lists too little of the GPU's own work.
//!
//! That is so for a profile of the CPU alone, for `torch.autograd.profiler`, and for the first rows of many tables. The
//! `Self` columns hold no second twice.

use offlens_model::{Content, CpuFunction, HostWork, ProgrammingModel, SectionKind};
use rustc_hash::FxHashMap;

use super::rows::{PROFILER_ROWS, Row, Rows};
use crate::{
    line::cite_evidence,
    output::ReaderOutput,
    profiler::{ProfilerSection, classify_call},
};

/// Judged: rows that explain less of a total were sorted by something else, so the largest is probably not among them.
const MIN_EXPLAINED_SHARE: f64 = 0.2;
/// Judged: the rows of a whole table reach this share of its total, although each is rounded.
const MIN_SHARE_OF_WHOLE_TABLE: f64 = 0.99;

const OF_GPU_TIME: &str = "PyTorch's table lists few kernels or none. So the report shows the operators. Their \
     shares are of the GPU's time, and not of the run. `torch.profiler` with `row_limit=-1` also lists the \
     kernels.";
const OF_CPU_TIME: &str = "PyTorch's table has no GPU time for each operator, so the shares are of the CPU's time \
     in operators. On a GPU, that is only the time to start the work. Profile with `ProfilerActivity.CUDA` too.";
const ROWS_CUT: &str = "The operators of PyTorch's table add up to less than its total, or the total is missing. Print it \
    with `row_limit=-1`, and paste it to its end.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    Cpu,
    Gpu,
}

/// Some releases give the GPU's time of an operator to its runtime call or to the profiler's own rows as well.
fn own_seconds(row: &Row, clock: Clock) -> f64 {
    match clock {
        Clock::Cpu => row.own_host_seconds,
        Clock::Gpu if row.host_seconds > 0.0 && work_of(row) == HostWork::Program => row.device_seconds,
        Clock::Gpu => 0.0,
    }
}

fn work_of(row: &Row) -> HostWork {
    if classify_call(&row.name).is_some() {
        HostWork::GpuRuntime
    } else if PROFILER_ROWS.contains(&&*row.name) {
        HostWork::OtherLibrary
    } else {
        HostWork::Program
    }
}

impl Rows {
    pub fn operator_seconds(&self, clock: Clock) -> f64 {
        self.rows.iter().map(|row| own_seconds(row, clock)).sum()
    }

    /// Returns whether the rows explain enough of their total to be a profile.
    pub fn emit_operators(&self, clock: Clock, out: &mut ReaderOutput) -> bool {
        let listed_seconds = self.operator_seconds(clock);
        let (total, title, note) = match clock {
            Clock::Cpu => (self.host_total, "PyTorch's operators by CPU time", OF_CPU_TIME),
            Clock::Gpu => (self.device_total, "PyTorch's operators by GPU time", OF_GPU_TIME),
        };
        let whole = total.unwrap_or(0.0).max(listed_seconds);
        let Some(first_row) = self.rows.first().filter(|_| listed_seconds > MIN_EXPLAINED_SHARE * whole) else {
            return false;
        };
        let kind = SectionKind::new("torch-table", Content::Functions);
        let mut report = ProfilerSection::new(kind, title, self.vendor(), &cite_evidence(&first_row.evidence));
        report.note(note, None);
        if total.is_none() || listed_seconds < MIN_SHARE_OF_WHOLE_TABLE * whole {
            report.mark_incomplete(ROWS_CUT, None);
        }
        let section = report.section();
        (section.first, section.last) = (self.first, self.last);
        section.platform.programming_model = Some(ProgrammingModel::PyTorch);
        section.host.function_basis.is_of_timers = true;
        section.host.function_basis.uses_gpu = (clock == Clock::Gpu || self.device_total > Some(0.0)).then_some(true);

        // A table that is grouped by the shapes of the inputs has several rows for one operator.
        let functions = &mut section.host.functions;
        let mut index_by_name: FxHashMap<&str, usize> = FxHashMap::default();
        for row in self.rows.iter().filter(|row| own_seconds(row, clock) > 0.0) {
            let index = *index_by_name.entry(&row.name).or_insert(functions.len());
            if index == functions.len() {
                let (name, evidence) = (out.names.name(&row.name), row.evidence.clone());
                functions.push(CpuFunction { name, work: work_of(row), evidence, ..CpuFunction::default() });
            }
            let (function, seconds) = (&mut functions[index], own_seconds(row, clock));
            function.coverage += seconds / whole;
            *function.seconds.get_or_insert(0.0) += seconds;
            function.calls = Some(function.calls.unwrap_or(0).saturating_add(row.count));
        }
        report.finish(out);
        true
    }
}
