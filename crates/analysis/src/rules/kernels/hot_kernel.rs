use offlens_model::{
    units::{counted, factor, percent, seconds},
    *,
};

use crate::{
    cpu::speedup_from,
    placement::Bound,
    rules::{
        Case, LooksAt, Page, Rule,
        support::{
            about_kernels, kernel_seconds, kernels_where,
            words::{self, agree},
        },
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("hot-kernel"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "The few kernels that take most of the kernel time.",
    why: "Tuning pays only here. Times say where to look, but not why a kernel is slow; hardware counters do. Time \
          that the host spends waiting for these kernels is the same time again, and no separate saving.",
    ignore_when: "The kernels are at a roof already, or the run is mostly something else. This is a pointer, never a \
                  fault.",
    fortran: [
        "\
!$acc parallel loop
do i = 1, n
  r(i) = b(i) - q(i)
end do
!$acc parallel loop reduction(+:norm)
do i = 1, n
  norm = norm + r(i)**2
end do",
        "\
! at the memory roof: read r once, not twice
!$acc parallel loop reduction(+:norm)
do i = 1, n
  r(i) = b(i) - q(i)
  norm = norm + r(i)**2
end do",
    ],
    c: [
        "\
for (int i = 0; i < n; i++) next[i] = f(u, i);
for (int i = 0; i < n; i++) u[i] = next[i];",
        "\
// at the memory roof: swap instead of copying
for (int i = 0; i < n; i++) next[i] = f(u, i);
double *old = u; u = next; next = old;",
    ],
};

/// The fewest kernels, at most five and none under 1%, that take 60% of the kernel time. Those that are launched too
/// often have a finding of their own, and fusing them comes before tuning.
fn hot_kernels(case: &Case) -> Vec<usize> {
    let process = case.process;
    let (mut hot, mut sum) = (Vec::new(), 0.0);
    let timed = kernels_where(process, &|kernel| Some(100.0 * kernel_seconds(kernel)) > process.kernel_seconds)
        .into_iter()
        .take(50);
    for at in timed
        .filter(|&at| !case.context.is_kernel_reported_by(&process.kernels[at], &super::small_kernels::RULE))
        .take(5)
    {
        if sum < 0.6 * process.kernel_seconds.unwrap_or(0.0) {
            sum += kernel_seconds(&process.kernels[at]);
            hot.push(at);
        }
    }
    hot
}

pub fn check(case: &mut Case) {
    let (process, cx) = (case.process, case.cx);
    let hot = hot_kernels(case);
    let spent: f64 = hot.iter().map(|&at| kernel_seconds(&process.kernels[at])).sum();
    let of_device = match process.scope {
        Scope { replayed: true, .. } => "the profiled time",
        Scope { incomplete: true, .. } => "the GPU time that this log shows",
        _ => "the GPU's time",
    };
    let (whole, of) = case.costs.wall.map_or((process.device_seconds(), of_device), |wall| (wall, "the run"));
    let stalled = process.paging.and_then(|paging| paging.gpu_fault_seconds) > Some(spent / 2.0);
    if hot.iter().all(|&at| case.context.is_kernel_reported(&process.kernels[at])) || spent < 0.2 * whole || stalled {
        return;
    }
    let describe = |&at: &usize| {
        let kernel = &process.kernels[at];
        let reading = cx.placement(kernel).map_or_else(String::new, |placed| format!(", {}", placed.reading));
        format!(
            "{} takes {} in {}{reading}.",
            code(&kernel.label),
            seconds(kernel_seconds(kernel)),
            counted(kernel.launches, "launch", "launches")
        )
    };
    let bounds: Vec<Option<Bound>> = hot
        .iter()
        .map(|&at| {
            cx.placement(&process.kernels[at])
                .filter(|placed| placed.basis != Basis::Estimated)
                .map(|placed| placed.bound)
        })
        .collect();
    let advice = [
        (
            None,
            "Times do not say why. Measure hardware counters to see which roof binds, then look at coalescing, \
             registers and spills.",
        ),
        (Some(Bound::Unknown), "Choose the GPU, or measure both bytes and operations, to see which roof binds."),
        (
            Some(Bound::Memory),
            "Near the memory roof, moving fewer bytes helps most: fuse kernels, reuse data, or lower the precision.",
        ),
        (Some(Bound::Compute), "Near the compute roof, fewer or cheaper operations help most."),
        (
            Some(Bound::Cache),
            "With the caches this busy, keep reused values in registers, and look for bank conflicts.",
        ),
        (Some(Bound::Brief), "A kernel this short gains from being fused with others, not from tuning."),
        (Some(Bound::Latency), "Below the roofs, look at the access pattern and the occupancy."),
        (Some(Bound::Underfilled), "A kernel with few blocks first needs more parallel work."),
    ];
    let share = (spent / whole).min(1.0);
    let finding = Finding {
        title: format!(
            "{} {} {} of {of}",
            words::kernels(&process.kernels, &hot),
            agree(hot.len(), "takes", "take"),
            percent(share)
        ),
        detail: vec![
            hot.iter().map(describe).collect::<Vec<_>>().join(" "),
            format!(
                "Halving {} would make {} {} faster.",
                agree(hot.len(), "it", "them"),
                if case.costs.wall.is_some() { of } else { "that work" },
                factor(speedup_from(share / 2.0))
            ),
            waiting(case),
        ],
        advice: advice
            .iter()
            .filter(|(bound, _)| bounds.contains(bound))
            .map(|&(_, text)| text)
            .collect::<Vec<_>>()
            .join(" "),
        ..about_kernels(process, &hot)
    };
    case.add(finding, spent);
}

/// The top of a table of API calls is often synchronisation, which readers take for a cost of its own.
fn waiting(case: &Case) -> Prose {
    let process = case.process;
    let waited: f64 = process.api_calls(CallKind::Wait).map(|call| call.time.seconds).sum();
    if !(0.3..2.0).contains(&(waited / process.device_seconds())) {
        return String::new();
    }
    let share = words::of_whole(case.costs.wall.map(|wall| waited / wall).filter(|&share| share <= 1.0), "the run");
    format!(
        "The {}{share} that the host spends in synchronisation is waiting for the GPU, not a saving.",
        seconds(waited)
    )
}
