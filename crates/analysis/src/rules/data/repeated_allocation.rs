use offlens_model::{
    units::{bytes, count, counted, seconds},
    *,
};

use crate::{
    cost::{steady_seconds, with_frees},
    order::largest_first,
    rules::{
        Case, Page,
        support::{
            distinct,
            repeats::missing_region,
            steps, warning_if,
            words::{self, agree, at, times},
        },
    },
};

pub const PAGE: Page = Page {
    id: "repeated-allocation",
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

/// Fewer calls than this may all belong to set-up.
const MANY_CALLS: u64 = 50;

pub fn check(case: &mut Case) {
    if !case.process.scope.interleaved && case.process.allocations.iter().any(|row| row.repeated.count > 0) {
        traced(case);
    } else if case.process.allocations.is_empty() {
        profiled(case);
    }
}

/// The calls of one kind, their number, and their time without the longest, in which start-up hides.
fn api<'a>(case: &Case<'_, 'a>, kind: CallKind) -> (Vec<&'a HostCall>, u64, f64) {
    let calls: Vec<&HostCall> = case.process.api_calls(kind).collect();
    let number = calls.iter().fold(0, |sum, call| call.count.saturating_add(sum));
    let steady = calls.iter().map(|call| steady_seconds(call)).sum();
    (calls, number, steady)
}

fn traced(case: &mut Case) {
    let all = case.process.allocations;
    let cost = |at: usize| case.costs.allocation[at] * all[at].repeated.count as f64;
    let mut rows: Vec<usize> = (0..all.len()).filter(|&at| all[at].repeated.count > 0).collect();
    largest_first(&mut rows, |&at| cost(at).estimate);
    let mut repeated = Tally::default();
    rows.iter().for_each(|&at| repeated.add(all[at].repeated.count, all[at].repeated.bytes));
    let ((_, calls, allocating), (.., freeing)) = (api(case, CallKind::Allocate), api(case, CallKind::Free));
    let saving = if calls > 0 {
        let share = (repeated.count as f64 / calls as f64).min(1.0);
        case.saving(
            with_frees(allocating, freeing) * share,
            "The repeated share of the measured allocations and frees.",
        )
    } else {
        let modelled = rows.iter().map(|&at| cost(at)).sum();
        case.saving(
            modelled,
            "The repeated allocations and frees, modelled from their sizes. A runtime that pools memory saves less.",
        )
    };
    let names = distinct(rows.iter().filter_map(|&at| all[at].array.clone()));
    let sites: Vec<Location> = distinct(rows.iter().filter_map(|&at| all[at].location.clone()));
    let subject = match names.len() {
        0 => "The same memory".into(),
        1..=3 => words::names(&names),
        many => format!("{} arrays", count(many as u64)),
    };
    let (fix, snippet) = missing_region(case, &sites);
    let finding = Finding {
        severity: Severity::Warning,
        title: format!(
            "{subject} {} allocated on the device again {}",
            agree(names.len().max(1), "is", "are"),
            times(repeated.count)
        ),
        detail: vec![format!(
            "The allocations{} are of memory that had just been on the device and was freed: {} on average.{}",
            at(&sites, None),
            bytes(repeated.bytes as f64 / repeated.count as f64),
            if names.len() > 3 { format!(" The costliest are {}.", words::names(&names)) } else { String::new() }
        )],
        condition: Some("If the host array lives through the whole loop, and the device has room to keep it.".into()),
        advice: if case.has_story() {
            fix
        } else {
            "Allocate once: put a data region around the loop, or keep the array on the device from start to end. A \
             local work array must first become a module or caller's array."
                .into()
        },
        snippet,
        saving,
        location: sites.first().cloned(),
        subjects: names.into_iter().map(Subject::Array).collect(),
        evidence: rows.iter().map(|&at| all[at].evidence.clone()).collect(),
        ..Finding::default()
    };
    if case.has_story() { case.add_to_story(finding) } else { case.add(finding, 0.0) }
}

fn profiled(case: &mut Case) {
    let (allocations, allocated, allocating) = api(case, CallKind::Allocate);
    let (frees, freed, freeing) = api(case, CallKind::Free);
    let steps = steps(case.process);
    if allocated < MANY_CALLS || freed < allocated / 2 || steps.is_some_and(|steps| allocated < steps) {
        return;
    }
    let per_step = steps.map_or_else(String::new, |steps| {
        format!(", about {} a step", count((allocated as f64 / steps as f64).round() as u64))
    });
    let of_steps = steps.map_or_else(String::new, |steps| {
        format!(" Most kernels run {}, which is taken as the number of steps.", times(steps))
    });
    let fix = match case.dialect.model {
        Some(ProgrammingModel::Kokkos) => {
            "Create the views once, outside the time loop, with `Kokkos::WithoutInitializing` where a kernel fills \
             them anyway."
        }
        _ if case.cx.amd() => {
            "Allocate once outside the loop and reuse the buffers, or take them from a pool (`hipMallocAsync`)."
        }
        _ => "Allocate once outside the loop and reuse the buffers, or take them from a pool (`cudaMallocAsync`).",
    };
    let finding = Finding {
        // A profile cannot tell set-up from the loop, so it takes more to warn.
        severity: warning_if(with_frees(allocating, freeing).estimate >= 0.03 * case.costs.whole()),
        title: format!("Device memory is allocated {}{per_step}", times(allocated)),
        detail: vec![format!(
            "{} take {} and {} take {}, leaving out the longest call of each, which may hold the start-up.{of_steps}",
            counted(allocated, "allocation", "allocations"),
            seconds(allocating),
            counted(freed, "free", "frees"),
            seconds(freeing)
        )],
        condition: Some("If these calls are made inside the loop, and not while setting up.".into()),
        advice: fix.into(),
        saving: case.saving(
            with_frees(allocating, freeing),
            "The measured allocations and frees. A free also waits for kernels, so only part of its time counts.",
        ),
        evidence: allocations.iter().chain(&frees).map(|call| call.evidence.clone()).collect(),
        ..Finding::default()
    };
    case.add(finding, 0.0);
}
