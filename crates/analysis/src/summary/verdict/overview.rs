//! What the logs show of where the time went: the first half of a verdict.

use offlens_model::{CallKind, Direction, Layer, Name, NodeKind, Totals};

use super::{
    compiled::CompilerOverview,
    dispatches::{self, DispatchOverview},
    functions::{self, FunctionsOverview},
    health::MIN_LEADING_SHARE,
    largest_part::LargestPart,
};
use crate::{
    Context,
    cpu::LoopTable,
    rules::{
        Diagnosis,
        dispatches::is_timed_by_dispatches,
        shared::{loops::PartlySampledRun, stalls::find_stalls},
        whole::untracked_time::host_calls::{DominantCall, dominant_call},
    },
    run::{Flow, Run},
    summary::{gpu_time::Total, has_copy_sizes, name_of_slowest},
};

/// A one-off leads the verdict from this long on. Judged: every program spends less on starting the GPU.
const MIN_LEADING_ONE_OFF_SECONDS: f64 = 1.0;

/// Where the time went, by the best evidence that the logs have.
pub enum Overview {
    /// The log has the times of the GPU's work, or the sizes from which they are estimated.
    Timed {
        slowest: Option<String>,
        host_lead: Option<HostLead>,
        largest: LargestPart,
    },
    /// The profile lists the launches of graphs, and not their kernels.
    Graphs {
        launches: u64,
        waited_seconds: Option<f64>,
        copy_seconds: Option<f64>,
    },
    LaunchesOnly {
        launches: LaunchCount,
        is_free_of_copies: bool,
    },
    CopiesWithoutSizes {
        copies: Vec<CopyTotal>,
        launches: Option<LaunchCount>,
    },
    SampledLoops(SampledLoops),
    Functions(FunctionsOverview),
    Dispatches(DispatchOverview),
    Compiled(CompilerOverview),
    HostOnly {
        wall_seconds: Option<f64>,
        longest: Option<LongestTimer>,
    },
}

#[derive(Clone, Copy)]
pub struct LaunchCount {
    pub launches: u64,
    pub kernels: u64,
}

/// The copies in one direction.
pub struct CopyTotal {
    pub direction: Direction,
    pub amount: CopyAmount,
}

pub enum CopyAmount {
    Bytes(u64),
    Copies(u64),
}

pub struct SampledLoops {
    pub loops: usize,
    pub coverage: f64,
    pub sampled_seconds: Option<f64>,
    pub seconds_in_loops: Option<f64>,
    pub partly_sampled_run: Option<PartlySampledRun>,
    pub speedup_if_vectorized: Option<f64>,
    pub is_likely_memory_bound: bool,
}

pub struct LongestTimer {
    pub name: Name,
    pub seconds: f64,
    pub is_summed_over_threads: bool,
}

/// Time on the CPU that is larger than all the GPU's work.
pub enum HostLead {
    Calls(DominantCall),
    OneOff { name: Name, seconds: f64 },
}

impl Overview {
    /// Whether its total leaves out the time in which the GPU is idle.
    pub fn lacks_idle_time(&self) -> bool {
        matches!(self, Self::Timed { largest, host_lead: None, .. } if largest.total == Total::Explained)
    }

    /// Whether it says where the time goes. Otherwise it only counts things.
    pub fn shows_time(&self) -> bool {
        matches!(self, Self::Timed { .. } | Self::SampledLoops(_) | Self::Functions(_) | Self::Dispatches(_))
    }
}

pub fn overview(analysis: &Context, diagnosis: &Diagnosis, totals: &Totals) -> Overview {
    let run = &analysis.run;
    let process = diagnosis.process;
    if is_timed_by_dispatches(run) {
        return Overview::Dispatches(dispatches::overview(diagnosis));
    }
    if let Some(launches) = process.unlisted_graph_launches {
        let waits = process.api_calls(CallKind::Wait).map(|call| call.time.seconds);
        let waited_seconds = waits.reduce(|sum, seconds| sum + seconds);
        let copy_seconds = process.copy_seconds().filter(|&seconds| seconds > 0.0);
        return Overview::Graphs { launches, waited_seconds, copy_seconds };
    }
    if let Some(largest) = LargestPart::of(diagnosis) {
        let slowest = name_of_slowest(run, process, &process.name.in_full());
        return Overview::Timed { slowest, host_lead: host_lead(diagnosis), largest };
    }
    // Timers that count the launches and copies say more than those counts do.
    let has_timers_only = run.function_basis.is_of_timers && !has_copy_sizes(process);
    trace_overview(run, totals)
        .filter(|_| !has_timers_only)
        .or_else(|| loops_overview(run, totals))
        .or_else(|| functions::overview(run).map(Overview::Functions))
        .or_else(|| CompilerOverview::of(analysis).map(Overview::Compiled))
        .unwrap_or_else(|| host_overview(run, diagnosis))
}

/// `flows` are up and down. A direction in which nothing is known to move is left out.
fn copy_totals(flows: [Flow; 2]) -> Vec<CopyTotal> {
    let mut totals = Vec::new();
    for (flow, direction) in flows.into_iter().zip(Direction::BOTH) {
        let amount = match (flow.bytes, flow.count) {
            (Some(bytes), _) if bytes > 0 => CopyAmount::Bytes(bytes),
            (_, Some(copies)) if copies > 0 => CopyAmount::Copies(copies),
            _ => continue,
        };
        totals.push(CopyTotal { direction, amount });
    }
    totals
}

fn trace_overview(run: &Run, totals: &Totals) -> Option<Overview> {
    let kernels = totals.distinct_kernels.unwrap_or(0);
    let launches =
        totals.kernel_launches.filter(|&launches| launches > 0).map(|launches| LaunchCount { launches, kernels });
    let copies = copy_totals(Direction::BOTH.map(|direction| run.flow(direction)));
    if copies.is_empty() {
        return Some(Overview::LaunchesOnly {
            launches: launches?,
            is_free_of_copies: totals.copies_to_device == Some(0),
        });
    }
    Some(Overview::CopiesWithoutSizes { copies, launches })
}

fn loops_overview(run: &Run, totals: &Totals) -> Option<Overview> {
    let table = LoopTable::new(run.loops)?;
    Some(Overview::SampledLoops(SampledLoops {
        loops: table.loops.len(),
        coverage: table.coverage,
        sampled_seconds: table.sampled_seconds,
        seconds_in_loops: table.sampled_seconds.map(|sampled| sampled * table.coverage),
        partly_sampled_run: PartlySampledRun::of(table.sampled_seconds, table.wall_seconds),
        speedup_if_vectorized: totals.speedup_fully_vectorized,
        is_likely_memory_bound: table.likely_memory_bound(),
    }))
}

fn host_overview(run: &Run, diagnosis: &Diagnosis) -> Overview {
    let nodes = diagnosis.process.tree.iter().filter(|node| node.kind != NodeKind::Root);
    let calls = run.calls.iter().filter(|call| call.layer != Layer::System);
    let node_times = nodes.filter_map(|node| Some((&node.label, node.time?.seconds)));
    let call_times = calls.map(|call| (&call.name, call.time.seconds));

    let costs = &diagnosis.costs;
    let wall_seconds = if costs.is_wall_of_steps { diagnosis.process.wall_seconds } else { costs.wall };
    let mut longest: Option<LongestTimer> = None;
    for (name, seconds) in node_times.chain(call_times) {
        if seconds > longest.as_ref().map_or(0.0, |longest| longest.seconds) {
            let is_summed_over_threads = wall_seconds.is_some_and(|wall_seconds| seconds > wall_seconds);
            longest = Some(LongestTimer { name: name.clone(), seconds, is_summed_over_threads });
        }
    }
    Overview::HostOnly { wall_seconds, longest }
}

fn host_lead(diagnosis: &Diagnosis) -> Option<HostLead> {
    let process = diagnosis.process;
    if let Some(call) = dominant_call(process, &diagnosis.costs) {
        return Some(HostLead::Calls(call));
    }
    let startups = process.calls.iter().filter(|call| call.kind.is_startup());
    let startups = startups.map(|call| (call.name.clone(), call.time.seconds));
    let stalls = find_stalls(process).into_iter().map(|stall| (stall.name, stall.seconds));
    let (name, seconds) =
        startups.chain(stalls).reduce(|longest, other| if other.1 > longest.1 { other } else { longest })?;
    let min_seconds = MIN_LEADING_ONE_OFF_SECONDS
        .max(diagnosis.costs.accounted.estimate)
        .max(MIN_LEADING_SHARE * diagnosis.costs.wall.unwrap_or(0.0));
    if seconds < min_seconds {
        return None;
    }
    Some(HostLead::OneOff { name, seconds })
}
