//! Costs that are paid once, however long the run is.

mod wording;

use offlens_model::{CallKind, HostCall, Name, ProgrammingModel, RuleId, Severity, Subject, Vendor};

use crate::{
    order::largest_first,
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext, Wording,
        shared::stalls::{Stall, find_stalls},
    },
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("one-off-cost"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Starting the GPU, or one single call, takes a noticeable part of the time.",
    why: "Starting the GPU takes several tenths of a second. A profiler counts this time for the first call that uses \
          the GPU, so that call looks slow. The same happens when a call first loads a kernel's code, or when the \
          profiler writes out its records. Intel's runtimes also compile the kernels in every run, unless the program \
          was built for its GPU. None of these costs grows with the length of the run.",
    ignore_when: "Nearly always. offlens shows this cost so that you do not try to fix it. It matters only for very \
                  short runs, and for timers that include it.",
    fortran: [
        "\
t0 = omp_get_wtime()
call solve(u)   ! its first kernel starts the GPU",
        "\
!$acc init
t0 = omp_get_wtime()
call solve(u)",
    ],
    c: [
        "\
double t0 = now();
cudaMalloc(&d_u, size);   // starts the GPU",
        "\
cudaFree(0);
double t0 = now();
cudaMalloc(&d_u, size);",
    ],
};

/// A cost is visible from this long on. Judged: nobody chases a shorter one.
const MIN_VISIBLE_SECONDS: f64 = 0.01;
/// A visible cost also takes this share of the run. Judged: a smaller one does not stand out in a table of calls.
const MIN_VISIBLE_SHARE: f64 = 0.01;
/// A start-up call is listed from this share of a visible cost on. Judged: the list then explains most of the time.
const MIN_LISTED_STARTUP_SHARE: f64 = 0.5;
/// Pinning and shutting down must take this many times a visible cost. Judged: they are known to be slow.
const MIN_RATIO_OF_SLOW_CALLS: f64 = 5.0;
/// A call that is made this often is no one-off. Judged: it is then likely made in every step.
const MIN_CALLS_IN_LOOP: u64 = 20;

struct Startup {
    /// Never empty. The longest comes first.
    calls: Vec<HostCall>,
}

/// The runtime builds the kernels for the GPU while the program runs.
struct Compilation {
    names: Vec<Name>,
    seconds: f64,
    /// `None` where the user does not build the kernels with Intel's compilers.
    build: Option<IntelBuild>,
}

#[derive(Clone, Copy)]
enum IntelBuild {
    OpenMp,
    Sycl,
    Unknown,
}

/// Calls that are slow by nature.
struct SlowCalls {
    purpose: SlowPurpose,
    names: Vec<Name>,
    seconds: f64,
}

#[derive(Clone, Copy)]
enum SlowPurpose {
    Pinning,
    Shutdown,
}

struct Stalls {
    stalls: Vec<Stall>,
    seconds: f64,
    /// The log shows no start-up of its own, so one of these calls may hold it.
    may_be_startup: bool,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let process = context.process;
    let visible_seconds = MIN_VISIBLE_SECONDS.max(MIN_VISIBLE_SHARE * context.costs.whole());
    let startup_calls = startup_calls(process, MIN_LISTED_STARTUP_SHARE * visible_seconds);
    let detections = [
        check_startup(&startup_calls, visible_seconds),
        check_compilation(context, visible_seconds),
        check_slow_calls(process, SlowPurpose::Pinning, visible_seconds),
        check_slow_calls(process, SlowPurpose::Shutdown, visible_seconds),
        check_stalls(process, visible_seconds, startup_calls.is_empty()),
    ];
    detections.into_iter().flatten().collect()
}

/// Each layer of calls shows the same time again, so only the layer of the longest call is kept.
fn startup_calls<'a>(process: &Process<'a>, min_seconds: f64) -> Vec<&'a HostCall> {
    let mut calls: Vec<&HostCall> =
        process.calls.iter().copied().filter(|call| call.kind == CallKind::Startup).collect();
    largest_first(&mut calls, |call| call.time.seconds);
    let layer = calls.first().map(|call| call.layer);
    calls.retain(|call| Some(call.layer) == layer && call.time.seconds >= min_seconds);
    calls
}

fn seconds_of(calls: &[&HostCall]) -> f64 {
    calls.iter().map(|call| call.time.seconds).sum()
}

fn note_on_calls(calls: &[&HostCall], facts: impl Wording + 'static) -> Detection {
    let about = About::evidence(calls.iter().map(|call| &call.evidence));
    Detection { stake: seconds_of(calls), ..Detection::new(Severity::Note, about, facts) }
}

fn check_startup(calls: &[&HostCall], visible_seconds: f64) -> Option<Detection> {
    if calls.first()?.time.seconds < visible_seconds {
        return None;
    }
    Some(note_on_calls(calls, Startup { calls: calls.iter().copied().cloned().collect() }))
}

fn check_compilation(context: &RuleContext, visible_seconds: f64) -> Option<Detection> {
    let mut calls: Vec<&HostCall> = context.process.api_calls(CallKind::Compile).collect();
    calls.retain(|call| call.time.seconds >= MIN_LISTED_STARTUP_SHARE * visible_seconds);
    let seconds = seconds_of(&calls);
    if seconds < visible_seconds {
        return None;
    }
    let build = match context.run.programming_model {
        _ if context.analysis.vendor() != Vendor::Intel => None,
        Some(ProgrammingModel::PyTorch) => None,
        Some(ProgrammingModel::OpenMp) => Some(IntelBuild::OpenMp),
        Some(ProgrammingModel::Sycl | ProgrammingModel::Kokkos) => Some(IntelBuild::Sycl),
        _ => Some(IntelBuild::Unknown),
    };
    let names = calls.iter().map(|call| call.name.clone()).collect();
    Some(note_on_calls(&calls, Compilation { names, seconds, build }))
}

fn check_slow_calls(process: &Process, purpose: SlowPurpose, visible_seconds: f64) -> Option<Detection> {
    let kind = match purpose {
        SlowPurpose::Pinning => CallKind::Pin,
        SlowPurpose::Shutdown => CallKind::Shutdown,
    };
    let calls: Vec<&HostCall> = process.api_calls(kind).filter(|call| call.count < MIN_CALLS_IN_LOOP).collect();
    let seconds = seconds_of(&calls);
    if seconds < MIN_RATIO_OF_SLOW_CALLS * visible_seconds {
        return None;
    }
    let names = calls.iter().map(|call| call.name.clone()).collect();
    Some(note_on_calls(&calls, SlowCalls { purpose, names, seconds }))
}

fn check_stalls(process: &Process, visible_seconds: f64, may_be_startup: bool) -> Option<Detection> {
    let mut stalls = find_stalls(process);
    stalls.retain(|stall| stall.seconds >= visible_seconds);
    if stalls.is_empty() {
        return None;
    }
    let seconds = stalls.iter().map(|stall| stall.seconds).sum();
    let about = About {
        subjects: stalls.iter().filter_map(|stall| stall.node).map(|node| Subject::Node(node as u32)).collect(),
        ..About::evidence(stalls.iter().map(|stall| &stall.evidence))
    };
    Some(Detection {
        stake: seconds,
        host_calls: stalls.iter().map(|stall| stall.name.clone()).collect(),
        ..Detection::new(Severity::Note, about, Stalls { stalls, seconds, may_be_startup })
    })
}
