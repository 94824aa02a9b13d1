//! Why a log without a warning still cannot be called healthy, and which one log would settle it.

use offlens_model::{CallKind, Finding, HostCall, Kernel, Layer, NodeKind, ProgrammingModel, Prose, Toolchain, Vendor};

use super::{dispatches::DispatchDoubt, ends::MissingEnd, pace::Pace, roofs::Waste};
use crate::{
    Context,
    placement::Bound,
    rules::{Diagnosis, kernels::faults::lacks_fault_counters, whole::untracked_time::host_calls::CallSuspect},
    run::{Process, Run},
};

/// Fewer copies than this are a program's first uploads and last downloads. Judged: a time loop makes more.
pub const MIN_COPIES_IN_LOOP: u64 = 20;

pub enum Doubt<'a> {
    /// The log is cut or filtered, or its tool dropped records.
    Incomplete,
    /// Nothing is damaged, but the events are not those of a whole run.
    MayBeCut(MissingEnd),
    /// The profile counts launches of graphs, and does not list the kernels in them.
    KernelsInGraphs,
    /// An input holds something that could not be read.
    PartlyUnread,
    /// The lines of several ranks are mixed, or those of several threads or GPUs of one rank.
    MixedLines {
        is_one_rank: bool,
    },
    /// The launcher started more ranks than there are logs, or some logs show no kernel.
    RanksMissing,
    NotRun {
        has_kernels: bool,
    },
    /// A checker ran, and found nothing that ends a run.
    OnlyChecked,
    OnlyHostTimes,
    Dispatches(DispatchDoubt),
    OnlyFunctions,
    OnlyTimers,
    OnlyOperators,
    /// A flat profile of a program that uses a GPU.
    FunctionsHideGpu,
    OnlyDeviceTimeByRegion,
    FewSamples(u64),
    UnnamedCode,
    UnoptimisedBuild,
    CountsOtherEvent,
    LacksVectorColumns,
    TimeOutsideLoops {
        share: f64,
    },
    /// Much could be gained, but no loop is large enough for a finding.
    GainSpreadOverLoops,
    /// The log times the kernels, and would not show a copy.
    CopiesUnlisted,
    /// The log shows copies, and no kernel.
    NoKernels,
    CountersLackTimes,
    Trace(TraceGap<'a>),
    /// The log explains only this share of the wall time.
    TimeUnexplained {
        explained_share: f64,
    },
    /// A log that could not be joined with the others shows so much work, which is more than they do.
    LargerLogSetAside {
        seconds: f64,
    },
    /// The GPU works so briefly that fixed costs hide everything else.
    TooShort,
    SlowHostCall(CallSuspect),
    IdleGpu {
        share: f64,
        seconds: f64,
        is_long: bool,
    },
    GpusTakeTurns {
        devices: u32,
        busy_share: f64,
    },
    LateStarts {
        seconds: f64,
    },
    /// A timeline explains the idle time, but no rule can price it.
    IdleInSteps,
    IdleAroundSteps {
        seconds: f64,
    },
    CopiesMayBeNeeded {
        seconds: f64,
        are_few: bool,
        is_link_at_usual_rate: bool,
    },
    FillsMayBeNeeded,
    /// This share of the kernel time is in kernels that talk to other GPUs, and also run while they wait for those.
    Communication {
        share: f64,
    },
    /// Times alone do not show what limits the longest kernel.
    KernelNotCounted {
        kernel: &'a Kernel,
        pace: Pace,
    },
    /// Its counters do not put the kernel at a roof. `reading` is the roofline view's phrase.
    KernelNotAtRoof {
        kernel: &'a Kernel,
        bound: Bound,
        reading: Prose,
    },
    WasteAtRoof {
        kernel: &'a Kernel,
        waste: Waste,
    },
    /// No kernel stands out in a table that has neither grids nor gaps.
    OnlySums,
    /// No warning, but the notes together save this share of the time.
    NotesAddUp {
        share: f64,
        is_run_short: bool,
    },
}

/// What keeps a log without kernel times from showing that a run is healthy.
pub enum TraceGap<'a> {
    NoCopies,
    NoCopySizes,
    CopiesRepeat {
        seconds: f64,
    },
    NoGrids,
    NarrowKernel(&'a Kernel),
    UnpricedNote(&'a Finding),
    /// No kernel runs twice.
    NoLoop,
    SlowCall(&'a HostCall),
}

/// The one thing to measure next.
pub enum NextStep<'a> {
    Profile,
    ProfileOfLongerRun,
    GpuTrace,
    GraphNodes,
    AllRanks,
    RecordAllRanks,
    Grid(&'a Kernel),
    Counters(Option<&'a Kernel>),
    WholeProfile,
    WholeFlatProfile,
    PyTorchTrace,
    RuntimeTrace,
    WholeRuntimeTrace,
    LabelledTrace,
    TraceOfOneThread,
    LongerTrace,
    WholeFeedback,
    CpuSamples,
    MoreCpuSamples,
    CpuSamplesWithNames,
    CpuLoops,
    AllLoopColumns,
    WallTime,
    NameOfGpu,
    KokkosTree,
    KokkosBackEnd,
    EachLogAlone,
}

impl<'a> Doubt<'a> {
    /// Never the command that made this log, unless the log is cut or its run too short.
    pub fn next_step(&self, analysis: &Context, diagnosis: &Diagnosis) -> NextStep<'a> {
        let (run, process) = (&analysis.run, diagnosis.process);
        match *self {
            Self::Incomplete => same_log_again(run, process),
            Self::KernelsInGraphs => NextStep::GraphNodes,
            Self::Dispatches(doubt) => doubt.next_step(),
            Self::Communication { .. } if run.processes.len() < 2 => NextStep::AllRanks,
            Self::Communication { .. } | Self::GpusTakeTurns { .. } | Self::LateStarts { .. } => NextStep::WallTime,
            Self::LargerLogSetAside { .. } => NextStep::EachLogAlone,
            Self::RanksMissing if process.scope.runtime => NextStep::RecordAllRanks,
            Self::RanksMissing => NextStep::AllRanks,
            Self::MixedLines { is_one_rank: true } => NextStep::TraceOfOneThread,
            Self::MixedLines { is_one_rank: false } => NextStep::LabelledTrace,
            Self::NotRun { has_kernels: false } => NextStep::WholeFeedback,
            Self::NotRun { .. } if has_directives(run) && !run.compiled_kernels.is_empty() => NextStep::RuntimeTrace,
            Self::OnlyHostTimes if !calls_gpu(run) => NextStep::CpuSamples,
            Self::OnlyOperators => NextStep::PyTorchTrace,
            Self::OnlyTimers | Self::CountsOtherEvent => NextStep::CpuSamples,
            Self::FewSamples(_) => NextStep::MoreCpuSamples,
            Self::UnnamedCode | Self::UnoptimisedBuild => NextStep::CpuSamplesWithNames,
            Self::OnlyFunctions => NextStep::CpuLoops,
            Self::GainSpreadOverLoops | Self::LacksVectorColumns | Self::TimeOutsideLoops { .. } => {
                NextStep::AllLoopColumns
            }
            Self::Trace(TraceGap::NoCopySizes) => NextStep::GpuTrace,
            Self::TooShort
            | Self::IdleGpu { is_long: false, .. }
            | Self::IdleInSteps
            | Self::IdleAroundSteps { .. } => NextStep::ProfileOfLongerRun,
            Self::IdleGpu { is_long: true, .. } => NextStep::CpuSamples,
            Self::SlowHostCall(_) | Self::FillsMayBeNeeded if process.timed.is_some() => NextStep::WallTime,
            Self::SlowHostCall(_) | Self::FillsMayBeNeeded | Self::OnlySums => NextStep::GpuTrace,
            Self::CopiesMayBeNeeded { .. } => step_for_copies(run, process),
            Self::KernelNotCounted { kernel, ref pace } if pace.is_suspect() && kernel.shape.is_none() => {
                NextStep::Grid(kernel)
            }
            // The copies may take far longer than the kernels.
            Self::KernelNotCounted { ref pace, .. } if !pace.is_suspect() && lists_only_kernels(process) => {
                NextStep::Profile
            }
            Self::KernelNotCounted { kernel, .. } => NextStep::Counters(Some(kernel)),
            Self::KernelNotAtRoof { kernel, bound: Bound::Unknown, .. } => step_for_unknown_bound(analysis, kernel),
            Self::KernelNotAtRoof { kernel, bound: Bound::Cache | Bound::Latency, .. }
            | Self::WasteAtRoof { kernel, waste: Waste::NotRuledOut | Waste::TrafficNotCounted }
                if lacks_fault_counters(kernel, analysis) && !kernel.from_library =>
            {
                NextStep::Counters(Some(kernel))
            }
            Self::KernelNotAtRoof { .. } | Self::WasteAtRoof { .. } if !process.scope.replayed => NextStep::WallTime,
            Self::NotesAddUp { .. } if !run.loops.is_empty() => NextStep::WallTime,
            Self::NotesAddUp { is_run_short: true, .. } if process.kernel_seconds.is_none() => NextStep::LongerTrace,
            Self::NotesAddUp { is_run_short: true, .. } => NextStep::ProfileOfLongerRun,
            Self::NotesAddUp { .. } if process.kernel_seconds.is_some() && !process.scope.replayed => {
                NextStep::WallTime
            }
            Self::PartlyUnread
            | Self::MayBeCut(_)
            | Self::TimeUnexplained { .. }
            | Self::CopiesUnlisted
            | Self::NotRun { .. }
            | Self::OnlyChecked
            | Self::OnlyHostTimes
            | Self::FunctionsHideGpu
            | Self::OnlyDeviceTimeByRegion
            | Self::NoKernels
            | Self::CountersLackTimes
            | Self::Trace(_)
            | Self::KernelNotAtRoof { .. }
            | Self::WasteAtRoof { .. }
            | Self::NotesAddUp { .. } => NextStep::Profile,
        }
    }
}

fn same_log_again(run: &Run, process: &Process) -> NextStep<'static> {
    if run.processes.is_empty() && !run.loops.is_empty() {
        NextStep::AllLoopColumns
    } else if run.programming_model == Some(ProgrammingModel::PyTorch) && process.timed.is_none() {
        NextStep::PyTorchTrace
    } else if !run.functions.is_empty() && run.kernels.is_empty() && run.transfers.is_empty() {
        NextStep::WholeFlatProfile
    } else if run.processes.is_empty() && run.toolchain.is_some() {
        NextStep::WholeFeedback
    } else if process.scope.replayed {
        NextStep::Counters(None)
    } else if process.scope.runtime && process.kernel_seconds.is_none() {
        NextStep::WholeRuntimeTrace
    } else {
        NextStep::WholeProfile
    }
}

fn lists_only_kernels(process: &Process) -> bool {
    process.flows.iter().all(|flow| flow.count.is_none()) && process.transfers.is_empty() && process.calls.is_empty()
}

fn has_directives(run: &Run) -> bool {
    // Cray's compiler makes kernels only from directives, and does not always say from which kind.
    matches!(run.programming_model, Some(ProgrammingModel::OpenAcc | ProgrammingModel::OpenMp))
        || run.toolchain == Some(Toolchain::Cray)
}

/// Whether timers of the host show that the program uses a GPU. OpenMP alone does not, since it also runs on CPUs.
fn calls_gpu(run: &Run) -> bool {
    run.programming_model.is_some_and(|model| model != ProgrammingModel::OpenMp)
        || run.calls.iter().any(|call| call.layer == Layer::Api || call.kind != CallKind::Other)
        || run.tree.iter().any(|node| matches!(node.kind, NodeKind::Call(_)))
        || run.device.vendor.is_some()
}

pub fn count_copies(process: &Process) -> u64 {
    process.flows.iter().filter_map(|flow| flow.count).fold(0, u64::saturating_add)
}

fn step_for_copies(run: &Run, process: &Process) -> NextStep<'static> {
    let copies = count_copies(process);
    let has_array_names = process.transfers.iter().any(|row| row.array.is_some());
    let has_sizes = process.flows.iter().any(|flow| flow.rate().is_some());
    if has_directives(run) && !has_array_names && copies >= MIN_COPIES_IN_LOOP {
        NextStep::RuntimeTrace
    } else if process.timed.is_none() && (!has_sizes || copies >= MIN_COPIES_IN_LOOP) {
        NextStep::GpuTrace
    } else {
        NextStep::ProfileOfLongerRun
    }
}

/// Counts need only the GPU's roofs to be judged. Anything less needs more counters.
fn step_for_unknown_bound<'a>(analysis: &Context, kernel: &'a Kernel) -> NextStep<'a> {
    let counters = &kernel.counters;
    let has_counts = counters.dram_bytes.is_some() && counters.fp64.or(counters.fp32).is_some();
    let are_roofs_unknown = analysis.machine.roofs().memory.is_none() && counters.peak_dram.is_none();
    if has_counts && are_roofs_unknown {
        return NextStep::NameOfGpu;
    }
    // The commands for AMD's and Intel's counters count no operations.
    if analysis.vendor() != Vendor::Nvidia
        && counters.dram_read_bytes.is_some()
        && counters.dram_written_bytes.is_some()
    {
        return if are_roofs_unknown { NextStep::NameOfGpu } else { NextStep::Profile };
    }
    NextStep::Counters(Some(kernel))
}
