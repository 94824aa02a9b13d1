//! Device memory that is allocated and freed again and again.

mod wording;

use offlens_model::{
    Allocation, CallKind, Cause, Direction, Location, Name, Range, RuleId, Severity, Subject, Tally, TimeSplit,
    Transfer,
};
use rustc_hash::FxHashSet;

use crate::{
    cost::{steady_seconds, with_frees},
    order::largest_first,
    rules::{
        About, Detection, Gain, LooksAt, Page, Rule, RuleContext,
        shared::{
            copies::{has_array_sized_copies, is_array_sized},
            data_region::{CpuUse, MissingRegion},
            kernels::likely_step_count,
            lists::{distinct, indices_where, saturating_sum},
        },
        warning_if,
        wording::directives::Dialect,
    },
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("repeated-allocation"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The program allocates and frees GPU memory again and again. An example is a work array that the program \
           creates in every step.",
    why: "One allocation on the GPU takes from tens of microseconds to milliseconds, which is much longer than on the \
          CPU. To free the memory, the CPU must also wait for the GPU. This costs time even if the program copies no \
          data.",
    ignore_when: "The sizes of the arrays change, or the arrays do not all fit on the GPU at the same time. In those \
                  cases, a memory pool removes most of the cost.",
    fortran: [
        "\
subroutine advance(u)
  real :: u(n), work(n)
  !$acc data create(work)
  ...
  !$acc end data
end subroutine",
        "\
! once, at the start
allocate(work(n))
!$acc enter data create(work)

subroutine advance(u, work)
  !$acc data present(u, work)
  ...",
    ],
    c: [
        "\
for (int step = 0; step < steps; step++) {
  #pragma omp target teams loop map(alloc: work[0:n])
  ...
}",
        "\
#pragma omp target data map(alloc: work[0:n])
for (int step = 0; step < steps; step++) {
  #pragma omp target teams loop
  ...
}",
    ],
};

/// A profile must show this many allocations. Judged: fewer may all belong to set-up.
const MIN_PROFILED_ALLOCATIONS: u64 = 50;
/// A profile must show a free for every so many allocations. Judged: with fewer frees, the memory is mostly kept.
const MAX_ALLOCATIONS_PER_FREE: u64 = 2;
/// Profiled allocations must cost this share of the run to warn.
/// Judged: a profile cannot tell set-up from the time loop, so it takes more than for other findings.
const MIN_WARNING_SHARE_IN_PROFILE: f64 = 0.03;
/// The share of a timeline's waits for allocations that goes. Judged: the profiler slows each call, and the first use
/// of new memory is slower too.
const GAIN_OF_WAITS: Range = Range::new(0.7, 1.0, 1.3);
/// A site must allocate new memory this often to hold a temporary. Judged: a routine can be called for a few arrays.
const MIN_RENEWALS_OF_TEMPORARY: u64 = 10;

/// A runtime's trace shows allocations that follow a free, again and again.
struct TracedAllocations {
    /// The costliest comes first.
    arrays: Vec<Name>,
    sites: Vec<Location>,
    repeats: u64,
    mean_bytes: f64,
    /// Whether a profile of the same process timed the calls.
    is_timed: bool,
    cause: AllocationCause,
}

enum AllocationCause {
    MissingRegion(MissingRegion),
    /// The CPU uses the arrays between their stays on the device, so their copies must remain.
    UsedByCpu,
    /// The CPU's memory is new each time too. `copied_bytes` go up and come down with it.
    Temporary {
        copied_bytes: u64,
    },
}

/// A profile counts many allocations and frees, without saying of what.
struct ProfiledAllocations {
    allocations: CallTotal,
    frees: CallTotal,
    steps: Option<u64>,
    allocations_per_step: Option<u64>,
    /// A timeline shows how long the GPU waits for them.
    are_waits_measured: bool,
    dialect: Dialect,
}

#[derive(Clone, Copy)]
struct CallTotal {
    calls: u64,
    /// Without the longest call of each name, which may hold the start-up.
    seconds: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let process = context.process;
    if process.allocations.is_empty() {
        return check_profile(context).into_iter().collect();
    }
    if process.scope.interleaved {
        return Vec::new();
    }
    let plan = context.region_plan();
    // A flag or a scalar is left alone. The CPU sets or reads it, so it has to be mapped in each step.
    let repeated = indices_where(process.allocations, |row| {
        is_array_sized(row.repeated) && !holds_temporary(row) && !is_settled(context, row)
    });
    let (for_region, mut used_by_cpu): (Vec<usize>, Vec<usize>) =
        repeated.into_iter().partition(|&index| plan.cpu_use_of_allocation(index).is_none());
    used_by_cpu.retain(|&index| plan.cpu_use_of_allocation(index) != Some(CpuUse::PartlyInSource));

    let mut detections = Vec::new();
    if !for_region.is_empty() {
        let sites = distinct(for_region.iter().filter_map(|&index| process.allocations[index].location.clone()));
        let cause = AllocationCause::MissingRegion(MissingRegion::around(context.source, sites, plan.clauses.clone()));
        let detection = detect_in_trace(context, for_region, cause);
        detections.push(Detection { is_from_missing_region: context.is_data_region_missing(), ..detection });
    }
    if !used_by_cpu.is_empty() {
        detections.push(detect_in_trace(context, used_by_cpu, AllocationCause::UsedByCpu));
    }
    detections.extend(check_temporaries(context));
    detections
}

fn is_settled(context: &RuleContext, row: &Allocation) -> bool {
    context.is_settled_by_source(row.location.as_ref(), row.array.as_ref())
}

fn holds_temporary(row: &Allocation) -> bool {
    row.renewed.count >= MIN_RENEWALS_OF_TEMPORARY.max(row.repeated.count) && is_array_sized(row.renewed)
}

/// A temporary that is only uploaded is an input, and one that is only downloaded is a result. One that travels both
/// ways may be a work array that needs no copy, so its copies count towards the saving.
fn check_temporaries(context: &mut RuleContext) -> Option<Detection> {
    let process = context.process;
    let temporaries = indices_where(process.allocations, |row| holds_temporary(row) && !is_settled(context, row));
    if temporaries.is_empty() {
        return None;
    }
    let identities: FxHashSet<_> = temporaries
        .iter()
        .map(|&index| &process.allocations[index])
        .map(|row| (&row.array, row.footprint.extents.first()))
        .collect();
    let is_of_temporary = |row: &Transfer| {
        identities.contains(&(&row.array, row.footprint.extents.first()))
            && has_array_sized_copies(row) == Some(true)
            && !matches!(row.cause, Cause::Update | Cause::Call)
    };
    let mut copies = indices_where(&process.transfers, is_of_temporary);
    let ways: FxHashSet<_> =
        copies.iter().map(|&row| (&process.transfers[row].array, process.transfers[row].direction)).collect();
    copies.retain(|&row| Direction::BOTH.iter().all(|&way| ways.contains(&(&process.transfers[row].array, way))));

    let mut gain_of_copies: Gain = copies.iter().map(|&row| context.claim_copies(row, 1.0)).sum();
    gain_of_copies.seconds.low = 0.0;
    let copied_bytes = saturating_sum(copies.iter().filter_map(|&row| process.transfers[row].bytes));
    let mut detection = detect_in_trace(context, temporaries, AllocationCause::Temporary { copied_bytes });
    detection.gain += gain_of_copies;
    Some(detection)
}

/// The allocations of a row that one lasting allocation would replace.
fn needless(row: &Allocation) -> Tally {
    let mut needless = row.repeated;
    if holds_temporary(row) {
        needless.add(row.renewed.count, row.renewed.bytes);
    }
    needless
}

fn call_total(process: &Process, kind: CallKind) -> CallTotal {
    CallTotal {
        calls: saturating_sum(process.api_calls(kind).map(|call| call.count)),
        seconds: process.api_calls(kind).map(steady_seconds).sum(),
    }
}

/// `indices` are rows of the process's allocations, and there is at least one.
fn detect_in_trace(context: &RuleContext, mut indices: Vec<usize>, cause: AllocationCause) -> Detection {
    let process = context.process;
    let modelled_cost =
        |index: usize| context.costs.allocation[index] * needless(&process.allocations[index]).count as f64;
    largest_first(&mut indices, |&index| modelled_cost(index).estimate);
    let rows = indices.iter().map(|&index| &process.allocations[index]);
    let repeats = saturating_sum(rows.clone().map(|row| needless(row).count));

    let allocations = call_total(process, CallKind::Allocate);
    let is_timed = allocations.calls > 0;
    let saved_seconds: Range = if is_timed {
        let repeated_share = (repeats as f64 / allocations.calls as f64).min(1.0);
        with_frees(allocations.seconds, call_total(process, CallKind::Free).seconds) * repeated_share
    } else {
        indices.iter().map(|&index| modelled_cost(index)).sum()
    };

    let facts = TracedAllocations {
        arrays: distinct(rows.clone().filter_map(|row| row.array.clone())),
        sites: distinct(rows.clone().filter_map(|row| row.location.clone())),
        repeats,
        mean_bytes: saturating_sum(rows.clone().map(|row| needless(row).bytes)) as f64 / repeats as f64,
        is_timed,
        cause,
    };
    let about = About {
        location: facts.sites.first().cloned(),
        subjects: facts.arrays.iter().cloned().map(Subject::Array).collect(),
        further_subjects: facts.sites.iter().cloned().map(Subject::Site).collect(),
        evidence: rows.map(|row| row.evidence.clone()).collect(),
    };
    Detection { gain: Gain::without_claims(saved_seconds), ..Detection::new(Severity::Warning, about, facts) }
}

/// How long the GPU waits for allocations and frees that repeat.
fn seconds_waited_in_steps(process: &Process, split: &TimeSplit) -> f64 {
    let calls = process.api_calls(CallKind::Allocate).chain(process.api_calls(CallKind::Free));
    let names: Vec<&Name> = calls.map(|call| &call.name).collect();
    let places = split.places.iter().filter(|place| place.call.as_ref().is_some_and(|call| names.contains(&call)));
    places.map(|place| place.repeated_waits.seconds).sum()
}

fn check_profile(context: &RuleContext) -> Option<Detection> {
    let process = context.process;
    let allocations = call_total(process, CallKind::Allocate);
    let frees = call_total(process, CallKind::Free);
    let steps = likely_step_count(process);
    let waited_seconds = process.time_split.map(|split| seconds_waited_in_steps(process, split));
    if waited_seconds.map_or(allocations.calls < MIN_PROFILED_ALLOCATIONS, |waited| waited <= 0.0)
        || frees.calls < allocations.calls / MAX_ALLOCATIONS_PER_FREE
        || (waited_seconds.is_none() && steps.is_some_and(|steps| allocations.calls < steps))
    {
        return None;
    }
    let gain = Gain::without_claims(match waited_seconds {
        Some(waited) => GAIN_OF_WAITS * waited,
        None => with_frees(allocations.seconds, frees.seconds),
    });
    let severity = warning_if(gain.seconds.estimate >= MIN_WARNING_SHARE_IN_PROFILE * context.costs.whole());
    let calls = process.api_calls(CallKind::Allocate).chain(process.api_calls(CallKind::Free));
    let allocations_per_step =
        steps.map(|steps| (allocations.calls as f64 / steps as f64).round() as u64).filter(|&each| each > 0);
    let are_waits_measured = waited_seconds.is_some();
    let facts = ProfiledAllocations {
        allocations,
        frees,
        steps,
        allocations_per_step,
        are_waits_measured,
        dialect: context.dialect(),
    };
    Some(Detection { gain, ..Detection::new(severity, About::evidence(calls.map(|call| &call.evidence)), facts) })
}
