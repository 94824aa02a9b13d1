//! Calls to the GPU's API that take much longer than the GPU works.

use offlens_model::{
    CallKind, Evidence, HostCall, Layer, Name, Prose, Severity, Vendor, code, commands,
    units::{count, counted, seconds},
};

use crate::{
    cost::{Costs, steady_seconds},
    rules::{About, Detection, RuleContext, Wording},
    run::Process,
};

/// What one wait may take with no work to wait for. Judged: it is about the time of an empty launch and its wait.
const WAIT_LATENCY_SECONDS: f64 = 10e-6;
/// Waits must take this many times the GPU's work. Judged: it leaves a margin for work that the log does not time.
const MIN_RATIO_OF_WAITS_TO_WORK: f64 = 3.0;
/// Waits must take this long. Judged: shorter ones are within a profiler's own overhead.
const MIN_WAIT_SECONDS: f64 = 0.1;
/// Any other call must take this many times the GPU's work. Judged: a call that waits for all of it takes it once.
const MIN_RATIO_OF_CALL_TO_WORK: f64 = 3.0;
/// Such a call must take this long. Judged: it is the shortest time that `one-off-cost` counts as a stall.
const MIN_CALL_SECONDS: f64 = 0.02;
/// A call that is made less often than this may belong to set-up. Judged: a time loop makes more.
const MIN_CALLS_IN_LOOP: u64 = 20;
/// Such calls must take this long, unless they copy or wait. Judged: every program spends less on starting the GPU.
const MIN_SET_UP_SECONDS: f64 = 1.0;
/// Any call must take this share of a known wall time. Judged: otherwise the CPU's own work is the larger matter.
const MIN_CALL_SHARE_OF_RUN: f64 = 0.25;
/// Findings explain a time if they save this share of it. Judged: they are then the place to start.
pub const MIN_EXPLAINED_SHARE: f64 = 0.25;

/// The host waits for the GPU much longer than the GPU works.
struct LongWaits {
    waited_seconds: f64,
    busy_seconds: f64,
}

/// All calls of one name, which together dwarf the GPU's work.
pub struct DominantCall {
    pub name: Name,
    pub calls: u64,
    pub seconds: f64,
    pub ratio_to_work: f64,
    /// Otherwise the GPU's work is that of the kernels alone.
    pub are_copies_timed: bool,
    pub suspect: CallSuspect,
    evidence: Evidence,
}

/// What may fill the time of a dominant call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallSuspect {
    /// It is a copy, and the log does not time the copies on the GPU.
    StartupOrCopies,
    /// It is a wait.
    UnseenWork,
    /// The calls are few, or the log does not give the longest one.
    StartupOrEveryCall,
    EveryCall,
}

struct SlowHostCall {
    call: DominantCall,
    vendor: Vendor,
}

/// Waiting for the GPU should not take much longer than its work, plus the latency of each wait.
pub(super) fn check_waits(process: &Process) -> Option<Detection> {
    if process.kernel_seconds.is_none() || process.scope.incomplete {
        return None;
    }
    let waits = || process.api_calls(CallKind::Wait);
    let waited_seconds: f64 = waits().map(steady_seconds).sum();
    let latency_seconds: f64 = waits().map(|call| call.count as f64 * WAIT_LATENCY_SECONDS).sum();
    let busy_seconds = process.device_seconds();
    if waited_seconds < (MIN_RATIO_OF_WAITS_TO_WORK * busy_seconds + latency_seconds).max(MIN_WAIT_SECONDS) {
        return None;
    }
    let about = About::evidence(waits().map(|call| &call.evidence));
    let facts = LongWaits { waited_seconds, busy_seconds };
    Some(Detection { stake: waited_seconds - busy_seconds, ..Detection::new(Severity::Note, about, facts) })
}

/// The longest call, if it dwarfs the GPU's work even without a start-up that the log can tell apart.
pub fn dominant_call(process: &Process, costs: &Costs) -> Option<DominantCall> {
    // A timeline shows which calls keep the GPU waiting, so there is nothing to infer.
    if process.scope.replayed || process.time_split.is_some() || process.kernel_seconds.unwrap_or(0.0) <= 0.0 {
        return None;
    }
    let call = process
        .calls
        .iter()
        .copied()
        .filter(|call| may_recur(call))
        .reduce(|longest, call| if steady_seconds(call) > steady_seconds(longest) { call } else { longest })?;
    let work_seconds = process.device_seconds();
    let latency_seconds = if call.kind == CallKind::Wait { call.count as f64 * WAIT_LATENCY_SECONDS } else { 0.0 };
    let is_set_up = call.count < MIN_CALLS_IN_LOOP
        && !matches!(call.kind, CallKind::Copy(_) | CallKind::AsyncCopy(_) | CallKind::Wait);
    let min_seconds = (MIN_RATIO_OF_CALL_TO_WORK * work_seconds + latency_seconds)
        .max(if is_set_up { MIN_SET_UP_SECONDS } else { MIN_CALL_SECONDS })
        .max(MIN_CALL_SHARE_OF_RUN * costs.wall.unwrap_or(0.0));
    if steady_seconds(call) < min_seconds {
        return None;
    }
    let are_copies_timed = process.copy_seconds() > Some(0.0);
    let suspect = match call.kind {
        CallKind::Copy(_) | CallKind::AsyncCopy(_) if !are_copies_timed => CallSuspect::StartupOrCopies,
        CallKind::Wait => CallSuspect::UnseenWork,
        _ if is_set_up || call.time.max.is_none() => CallSuspect::StartupOrEveryCall,
        _ => CallSuspect::EveryCall,
    };
    Some(DominantCall {
        name: call.name.clone(),
        calls: call.count,
        seconds: call.time.seconds,
        ratio_to_work: call.time.seconds / work_seconds,
        are_copies_timed,
        suspect,
        evidence: call.evidence.clone(),
    })
}

/// The other calls are left to `one-off-cost`.
fn may_recur(call: &HostCall) -> bool {
    call.layer == Layer::Api && call.count > 1 && !call.kind.is_startup() && call.kind != CallKind::Shutdown
}

pub(super) fn check_dominant_call(context: &RuleContext) -> Option<Detection> {
    let call = dominant_call(context.process, context.costs)?;
    let is_explained = context.seconds_saved_so_far() >= MIN_EXPLAINED_SHARE * call.seconds;
    if is_explained || call.suspect == CallSuspect::UnseenWork {
        return None;
    }
    let (stake, about) = (call.seconds, About::evidence([&call.evidence]));
    let facts = SlowHostCall { call, vendor: context.analysis.vendor() };
    Some(Detection { stake, ..Detection::new(Severity::Note, about, facts) })
}

impl DominantCall {
    /// "`hipMemcpy` takes 400 ms on the CPU, 222 times as long as the kernels".
    pub fn describe(&self) -> Prose {
        let work = if self.are_copies_timed { "the GPU's work" } else { "the kernels" };
        let ratio = count(self.ratio_to_work.round() as u64);
        format!("{} takes {} on the CPU, {ratio} times as long as {work}", code(&self.name), seconds(self.seconds))
    }
}

impl CallSuspect {
    pub fn describe(self) -> &'static str {
        match self {
            Self::StartupOrCopies => {
                "In these calls, the CPU starts the GPU or waits for copies. This log does not show which."
            }
            Self::UnseenWork => {
                "The GPU work in this log cannot explain such a long wait. The log may lack some GPU work, or other \
                 processes may share the GPU."
            }
            Self::StartupOrEveryCall => {
                "The first of these calls may start the GPU, or all of them may be slow. This log does not show which."
            }
            Self::EveryCall => "No single call explains the CPU's time, so the cause is not the start of the GPU.",
        }
    }
}

impl Wording for SlowHostCall {
    fn title(&self) -> Prose {
        self.call.describe()
    }

    fn detail(&self) -> Vec<Prose> {
        let calls = counted(self.call.calls, "call", "calls");
        vec![format!("The program makes {calls}. {}", self.call.suspect.describe())]
    }

    fn why(&self) -> Option<Prose> {
        Some("These calls take much longer than the GPU works, so faster kernels would save little.".into())
    }

    fn advice(&self) -> Prose {
        if self.call.suspect == CallSuspect::EveryCall {
            return "Make fewer of these calls. Move a call out of the time loop if it does the same in every step, or \
                    merge several calls into one."
            .into();
        }
        format!("Measure each call and each copy separately: `{}`.", commands::gpu_trace(self.vendor))
    }

    fn check(&self) -> Option<Prose> {
        (self.call.suspect == CallSuspect::EveryCall).then(|| {
            "Profile the same input again. The number of these calls and their time must fall. The program's results \
             must be the same."
                .into()
        })
    }
}

impl Wording for LongWaits {
    fn title(&self) -> Prose {
        format!("The CPU waits {} for {} of GPU work", seconds(self.waited_seconds), seconds(self.busy_seconds))
    }

    fn detail(&self) -> Vec<Prose> {
        let detail = "The GPU work in this log cannot explain such long waits. Other processes may share the GPU, or \
                      several threads may wait at the same time. The profiler can also make each wait slower.";
        vec![detail.into()]
    }

    fn advice(&self) -> Prose {
        format!(
            "Run `{}` without the profiler, on a GPU that no other process uses. If the run is still as slow, look at \
             a timeline.",
            commands::WALL_TIME
        )
    }
}
