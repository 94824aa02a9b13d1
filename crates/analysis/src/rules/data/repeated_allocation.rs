//! Device memory that is allocated and freed again and again.

use offlens_model::{
    CallKind, Location, Name, ProgrammingModel, Prose, Range, RuleId, Severity, Subject,
    units::{bytes, count, counted, seconds},
};

use crate::{
    cost::{steady_seconds, with_frees},
    order::largest_first,
    rules::{
        About, Detection, Gain, LooksAt, Page, Rule, RuleContext, Wording,
        shared::{
            data_region::RegionClauses,
            kernels::likely_step_count,
            lists::{distinct, indices_where, saturating_sum},
        },
        warning_if,
        wording::{
            copies::{MAX_ARRAYS_IN_TITLE, arrays_in_title},
            directives::Dialect,
            phrases::{agree_with_names, at_places, if_some, names, times},
        },
    },
    run::Process,
};

pub static RULE: Rule =
    Rule { id: RuleId::new("repeated-allocation"), looks_at: LooksAt::EachProcess, check, page: PAGE };

const PAGE: Page = Page {
    what: "Device memory is allocated and freed again and again, as for a work array that is created in every step.",
    why: "A device allocation costs from tens of microseconds to milliseconds, far more than on the host, and freeing \
          waits for the device. No byte has to be copied for this to matter.",
    ignore_when: "The sizes really change, or the arrays do not all fit on the device at once. A memory pool then \
                  takes away most of the cost.",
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

/// A runtime's trace shows allocations of memory that was on the device before.
struct TracedAllocations {
    /// The costliest comes first.
    arrays: Vec<Name>,
    sites: Vec<Location>,
    repeats: u64,
    mean_bytes: f64,
    /// Whether a profile of the same process timed the calls.
    is_timed: bool,
    clauses: RegionClauses,
}

/// A profile counts many allocations and frees, without saying of what.
struct ProfiledAllocations {
    allocations: CallTotal,
    frees: CallTotal,
    steps: Option<u64>,
    allocations_per_step: Option<u64>,
    dialect: Dialect,
}

#[derive(Clone, Copy)]
struct CallTotal {
    calls: u64,
    /// Without the longest call of each name, which may hold the start-up.
    seconds: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let detection = if context.process.allocations.is_empty() { check_profile(context) } else { check_trace(context) };
    detection.into_iter().collect()
}

fn call_total(process: &Process, kind: CallKind) -> CallTotal {
    CallTotal {
        calls: saturating_sum(process.api_calls(kind).map(|call| call.count)),
        seconds: process.api_calls(kind).map(steady_seconds).sum(),
    }
}

fn check_trace(context: &RuleContext) -> Option<Detection> {
    let process = context.process;
    let mut indices = indices_where(process.allocations, |row| row.repeated.count > 0);
    if indices.is_empty() || process.scope.interleaved {
        return None;
    }
    let modelled_cost =
        |index: usize| context.costs.allocation[index] * process.allocations[index].repeated.count as f64;
    largest_first(&mut indices, |&index| modelled_cost(index).estimate);
    let rows = indices.iter().map(|&index| &process.allocations[index]);
    let repeats = saturating_sum(rows.clone().map(|row| row.repeated.count));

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
        mean_bytes: saturating_sum(rows.clone().map(|row| row.repeated.bytes)) as f64 / repeats as f64,
        is_timed,
        clauses: RegionClauses::for_remapped_arrays(process),
    };
    let about = About {
        location: facts.sites.first().cloned(),
        subjects: facts.arrays.iter().cloned().map(Subject::Array).collect(),
        evidence: rows.map(|row| row.evidence.clone()).collect(),
    };
    Some(Detection {
        gain: Gain::without_claims(saved_seconds),
        is_from_missing_region: context.is_data_region_missing(),
        ..Detection::new(Severity::Warning, about, facts)
    })
}

fn check_profile(context: &RuleContext) -> Option<Detection> {
    let process = context.process;
    let allocations = call_total(process, CallKind::Allocate);
    let frees = call_total(process, CallKind::Free);
    let steps = likely_step_count(process);
    if allocations.calls < MIN_PROFILED_ALLOCATIONS
        || frees.calls < allocations.calls / MAX_ALLOCATIONS_PER_FREE
        || steps.is_some_and(|steps| allocations.calls < steps)
    {
        return None;
    }
    let gain = Gain::without_claims(with_frees(allocations.seconds, frees.seconds));
    let severity = warning_if(gain.seconds.estimate >= MIN_WARNING_SHARE_IN_PROFILE * context.costs.whole());
    let calls = process.api_calls(CallKind::Allocate).chain(process.api_calls(CallKind::Free));
    let allocations_per_step = steps.map(|steps| (allocations.calls as f64 / steps as f64).round() as u64);
    let facts = ProfiledAllocations { allocations, frees, steps, allocations_per_step, dialect: context.dialect() };
    Some(Detection { gain, ..Detection::new(severity, About::evidence(calls.map(|call| &call.evidence)), facts) })
}

impl Wording for TracedAllocations {
    fn title(&self) -> Prose {
        format!(
            "{} {} allocated on the device again {}",
            arrays_in_title(&self.arrays, "The same memory"),
            agree_with_names(&self.arrays, "is", "are"),
            times(self.repeats)
        )
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = format!(
            "The allocations{} are of memory that had just been on the device and was freed: {} on average.",
            at_places(&self.sites),
            bytes(self.mean_bytes)
        );
        if self.arrays.len() > MAX_ARRAYS_IN_TITLE {
            detail += &format!(" The costliest are {}.", names(&self.arrays));
        }
        vec![detail]
    }

    fn condition(&self) -> Option<Prose> {
        Some("If the host array lives through the whole loop, and the device has room to keep it.".into())
    }

    fn advice(&self) -> Prose {
        "Allocate once: put a data region around the loop, or keep the array on the device from start to end. A local \
         work array must first become a module or caller's array."
            .into()
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        dialect.data_region(&self.clauses)
    }

    fn assumption(&self) -> Prose {
        if self.is_timed {
            return "The repeated share of the measured allocations and frees.".into();
        }
        "The repeated allocations and frees, modelled from their sizes. A runtime that pools memory saves less.".into()
    }
}

impl Wording for ProfiledAllocations {
    fn title(&self) -> Prose {
        let per_step = if_some(self.allocations_per_step, |number| format!(", about {} a step", count(number)));
        format!("Device memory is allocated {}{per_step}", times(self.allocations.calls))
    }

    fn detail(&self) -> Vec<Prose> {
        let steps = if_some(self.steps, |steps| {
            format!(" Most kernels run {}, which is taken as the number of steps.", times(steps))
        });
        vec![format!(
            "{} take {} and {} take {}, leaving out the longest call of each, which may hold the start-up.{steps}",
            counted(self.allocations.calls, "allocation", "allocations"),
            seconds(self.allocations.seconds),
            counted(self.frees.calls, "free", "frees"),
            seconds(self.frees.seconds)
        )]
    }

    fn condition(&self) -> Option<Prose> {
        Some("If these calls are made inside the loop, and not while setting up.".into())
    }

    fn advice(&self) -> Prose {
        if self.dialect.model == Some(ProgrammingModel::Kokkos) {
            return "Create the views once, outside the time loop, with `Kokkos::WithoutInitializing` where a kernel \
                    fills them anyway."
                .into();
        }
        let api = self.dialect.api_prefix();
        format!("Allocate once outside the loop and reuse the buffers, or take them from a pool (`{api}MallocAsync`).")
    }

    fn assumption(&self) -> Prose {
        "The measured allocations and frees. A free also waits for kernels, so only part of its time counts.".into()
    }
}
