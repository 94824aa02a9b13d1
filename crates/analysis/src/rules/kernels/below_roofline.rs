use offlens_model::{
    units::{percent, seconds},
    *,
};

use crate::{
    placement::Bound,
    rules::{
        Case, LooksAt, Page, Resource, Rule,
        support::{about_kernels, kernel_seconds, kernels_where, mean_seconds, warning_if, words::NAMED},
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("below-roofline"),
    looks_at: LooksAt::EachProcess,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "By its hardware counters, a kernel is near neither the memory roof nor the compute roof.",
    why: "It spends its time waiting. The usual causes are neighbouring threads that touch distant addresses, chains \
          of dependent loads, atomics, and too few threads in flight. A kernel that is at a roof can only gain by \
          moving fewer bytes or doing fewer operations.",
    ignore_when: "The kernel is short, works from cache, or mostly runs on units that were not counted, such as \
                  tensor cores.",
    fortran: [
        "\
!$acc parallel loop collapse(2)
do i = 1, n
  do j = 1, m   ! neighbouring threads are n apart
    b(i, j) = 2 * a(i, j)",
        "\
!$acc parallel loop collapse(2)
do j = 1, m
  do i = 1, n
    b(i, j) = 2 * a(i, j)",
    ],
    c: [
        "\
struct { double x, y, z, mass; } p[N];
p[i].x += dt * vx[i];",
        "\
double x[N], y[N], z[N], mass[N];
x[i] += dt * vx[i];",
    ],
};

/// What a tuned kernel reaches of its roof.
const REACHABLE: f64 = 0.8;
/// Of the memory roof. The compute roof is harder to reach, so a third of this share warns there.
const FAR_BELOW: f64 = 0.4;

pub fn check(case: &mut Case) {
    let (process, cx) = (case.process, case.cx);
    let matters = |kernel: &Kernel| kernel_seconds(kernel) >= 0.02 * process.kernel_seconds.unwrap_or(0.0);
    let waits =
        |kernel: &Kernel| matters(kernel) && cx.placement(kernel).is_some_and(|placed| placed.bound == Bound::Latency);
    for index in kernels_where(process, &waits).into_iter().take(NAMED) {
        let kernel = &process.kernels[index];
        let Some(placed) = cx.placement(kernel).filter(|_| case.unclaimed(Resource::Kernel(index)) > 0.5) else {
            continue;
        };
        let (share, memory) = (placed.share().unwrap_or(0.0), placed.memory_share >= placed.compute_share);
        let caches = kernel.counters.memory_share.filter(|&busy| busy >= 0.6);
        let occupancy = kernel.resources.occupancy.filter(|&occupancy| occupancy < 0.3);
        let clues = [
            caches.map(|busy| {
                format!("Its caches are {} busy, so it makes many requests for the bytes that it moves.", percent(busy))
            }),
            occupancy.map(|occupancy| {
                format!("Its occupancy is {}, so few threads are there to hide latency.", percent(occupancy))
            }),
        ];
        let gain = 1.0 - share / REACHABLE;
        let saved = case.claim_kernel(index, Range::new(0.0, (gain * 0.6).min(0.5), gain));
        let finding = Finding {
            severity: warning_if(share < if memory { FAR_BELOW } else { FAR_BELOW / 3.0 }),
            title: format!(
                "{} reaches only {} of the {} roof",
                code(&kernel.label),
                percent(share),
                if memory { "memory" } else { "compute" }
            ),
            detail: vec![
                format!(
                    "It takes {} a launch and runs {}.",
                    seconds(mean_seconds(kernel).unwrap_or(0.0)),
                    placed.reading
                ),
                clues.into_iter().flatten().collect::<Vec<_>>().join(" "),
            ],
            condition: Some("If what it waits for can be removed.".into()),
            advice: if share < 0.02 {
                "This far below the roofs, threads wait for one another. Look for atomics on one address, and reduce \
                 within each block first; then check that the launch has enough threads."
                    .into()
            } else if occupancy.is_some() && caches.is_none() {
                "Raise the occupancy: use fewer registers and less shared memory a block, or more threads. Then check \
                 that neighbouring threads touch neighbouring addresses."
                    .into()
            } else {
                "Let neighbouring threads touch neighbouring addresses: the innermost parallel loop should run over \
                 the contiguous index. Then look for atomics and for loads that depend on other loads."
                    .into()
            },
            saving: case.saving(
                saved,
                "At most, the kernel reaches 80% of its nearer roof; the estimate is no more than a halving.",
            ),
            ..about_kernels(process, &[index])
        };
        case.add(finding, 0.0);
    }
}
