//! Dispatches whose timers show the GPU idle around each kernel.

use offlens_model::{
    CallKind, Name, NodeKind, ProgrammingModel, Prose, Range, Severity, Subject,
    units::{count, counted, percent, seconds},
};

use super::{
    MIN_LAUNCHES, MIN_OVERHEAD_SHARE, share_of_all_launches,
    wording::{ACTION, CONDITION, WHY, advice_for, check_for},
};
use crate::{
    order::largest_first,
    rules::{
        About, Detection, Gain, RuleContext, Wording,
        shared::{
            kernels::{labels_of, likely_step_count},
            lists::distinct,
            stalls::find_stalls,
        },
        wording::phrases::names,
    },
    run::Process,
};

/// A dispatch that runs this often in a step can be fused with itself. Judged: twice shows a loop around it.
const MIN_CALLS_PER_STEP: u64 = 2;
/// At least this share of a dispatch's overhead goes. Judged: one that runs once a step can still join a neighbour.
const MIN_SPARED_SHARE: f64 = 0.5;
/// The share of measured idle time that is gained. Judged: part of it is the profiler's own.
const GAIN_OF_IDLE_TIME: Range = Range::new(0.5, 1.0, 1.0);
/// The same where each dispatch holds a fence. Judged: the profiler has likely added the fences too.
const GAIN_OF_FENCED_IDLE_TIME: Range = Range::new(0.25, 1.0, 1.0);

/// A tree of timers measures the host's time around each kernel.
struct IdleDispatches {
    labels: Vec<Name>,
    launches: u64,
    share_of_all_launches: f64,
    steps: u64,
    host_seconds: f64,
    kernel_seconds: f64,
    idle_seconds: f64,
    idle_seconds_per_launch: f64,
    is_fenced: bool,
    model: Option<ProgrammingModel>,
}

/// An outermost dispatch in the tree, with what lies under it.
#[derive(Default)]
struct Dispatch {
    node: usize,
    calls: u64,
    host_seconds: f64,
    kernels: Vec<usize>,
    kernel_seconds: f64,
    /// All device work, and single stalls. Neither is overhead.
    explained_seconds: f64,
    waits: u64,
}

impl Dispatch {
    fn idle_seconds(&self) -> f64 {
        (self.host_seconds - self.explained_seconds).max(0.0)
    }

    fn is_too_frequent(&self, steps: u64) -> bool {
        let repeats_within_step = self.calls >= steps.saturating_mul(MIN_CALLS_PER_STEP);
        self.calls >= MIN_LAUNCHES && (repeats_within_step || self.idle_seconds() >= self.kernel_seconds)
    }

    /// The idle time that goes if the kernel runs only once in each step.
    fn spared_seconds(&self, steps: u64) -> f64 {
        self.idle_seconds() * (1.0 - steps as f64 / self.calls as f64).max(MIN_SPARED_SHARE)
    }
}

pub fn check(context: &RuleContext) -> Option<Detection> {
    let process = context.process;
    let steps = likely_step_count(process).unwrap_or(1);
    let mut dispatches = dispatches_with_kernels(process);
    dispatches.retain(|dispatch| dispatch.is_too_frequent(steps));
    largest_first(&mut dispatches, |dispatch| dispatch.idle_seconds());
    let sum = |figure: fn(&Dispatch) -> f64| dispatches.iter().map(figure).sum::<f64>();
    let launches = sum(|dispatch| dispatch.calls as f64);
    let host_seconds = sum(|dispatch| dispatch.host_seconds);
    let idle_seconds = sum(Dispatch::idle_seconds);
    if dispatches.is_empty() || idle_seconds < MIN_OVERHEAD_SHARE * host_seconds {
        return None;
    }

    let kernels = distinct(dispatches.iter().flat_map(|dispatch| dispatch.kernels.iter().copied()));
    let facts = IdleDispatches {
        labels: labels_of(process, &kernels),
        launches: launches as u64,
        share_of_all_launches: share_of_all_launches(launches, process),
        steps,
        host_seconds,
        kernel_seconds: sum(|dispatch| dispatch.kernel_seconds),
        idle_seconds,
        idle_seconds_per_launch: idle_seconds / launches,
        is_fenced: sum(|dispatch| dispatch.waits as f64) >= launches,
        model: context.run.programming_model,
    };
    let spared_seconds: f64 = dispatches.iter().map(|dispatch| dispatch.spared_seconds(steps)).sum();
    let gained_share = if facts.is_fenced { GAIN_OF_FENCED_IDLE_TIME } else { GAIN_OF_IDLE_TIME };
    let mut about = About::kernels(process, &kernels);
    about.evidence = dispatches.iter().map(|dispatch| process.tree[dispatch.node].evidence.clone()).collect();
    about.subjects.extend(dispatches.iter().map(|dispatch| Subject::Node(dispatch.node as u32)));
    let gain = Gain::without_claims(gained_share * spared_seconds);
    Some(Detection { gain, ..Detection::new(Severity::Warning, about, facts) })
}

/// Sums what lies under each outermost dispatch. Parents come before their children, so one pass is enough.
fn dispatches_with_kernels(process: &Process) -> Vec<Dispatch> {
    let mut dispatches: Vec<Dispatch> = Vec::new();
    // For each node, the index into `dispatches` of its outermost dispatch, which may be the node itself.
    let mut owners: Vec<Option<usize>> = Vec::new();
    for (index, node) in process.tree.iter().enumerate() {
        let seconds = node.time.unwrap_or_default().seconds;
        let mut owner = node.parent.and_then(|parent| *owners.get(parent as usize)?);
        if let Some(owner) = owner {
            let dispatch = &mut dispatches[owner];
            match node.kind {
                NodeKind::Kernel(kernel) => {
                    if (kernel as usize) < process.kernels.len() {
                        dispatch.kernels.push(kernel as usize);
                    }
                    dispatch.kernel_seconds += seconds;
                    dispatch.explained_seconds += seconds;
                }
                NodeKind::DeviceCopy(_) | NodeKind::DeviceFill => dispatch.explained_seconds += seconds,
                NodeKind::Call(CallKind::Wait) => dispatch.waits = dispatch.waits.saturating_add(node.calls),
                _ => {}
            }
        } else if node.kind == NodeKind::Dispatch {
            owner = Some(dispatches.len());
            dispatches.push(Dispatch { node: index, calls: node.calls, host_seconds: seconds, ..Dispatch::default() });
        }
        owners.push(owner);
    }
    for stall in find_stalls(process) {
        if let Some(owner) = stall.node.and_then(|node| owners[node]) {
            dispatches[owner].explained_seconds += stall.seconds;
        }
    }
    dispatches.retain(|dispatch| !dispatch.kernels.is_empty());
    dispatches
}

impl Wording for IdleDispatches {
    fn title(&self) -> Prose {
        format!("{} small launches leave the GPU idle for {}", count(self.launches), seconds(self.idle_seconds))
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = vec![format!(
            "{} of all launches are launches of {}, in a run of {}. These launches take {} on the CPU, and the GPU \
             works for {}. So the GPU is idle for {} in each launch, without counting copies and single long pauses.",
            percent(self.share_of_all_launches),
            names(&self.labels),
            counted(self.steps, "step", "steps"),
            seconds(self.host_seconds),
            seconds(self.kernel_seconds),
            seconds(self.idle_seconds_per_launch)
        )];
        if self.is_fenced {
            detail.push(
                "The CPU waits after each of these kernels, probably because the profiler makes it wait. Measure \
                 again without the profiler before you change the program."
                    .into(),
            );
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(WHY.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(CONDITION.into())
    }

    fn advice(&self) -> Prose {
        advice_for(self.model, false)
    }

    fn action(&self) -> Option<Prose> {
        Some(ACTION.into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_for(self.model, false))
    }

    fn assumption(&self) -> Prose {
        "This assumes that each kernel is launched only once in a step, which removes most of the measured idle time. \
         The profiler itself causes a part of that idle time."
            .into()
    }
}
