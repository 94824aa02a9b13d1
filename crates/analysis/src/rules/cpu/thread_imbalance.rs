use offlens_model::{
    units::{count, factor, percent},
    *,
};

use crate::rules::{
    Case, LooksAt, Page, Rule,
    support::{
        loops::{about_loops, loops_where, name},
        warning_if,
        words::{NAMED, sentence, several},
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("thread-imbalance"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "One thread spends much longer in a loop than the others, by more than sampling can explain.",
    why: "The others wait for it at the next barrier. But a sampling profiler counts by chance: with n samples on \
          each of P threads, the slowest appears about 1 + sqrt(2 ln P / n) times the mean even when all do the same \
          work. Only what exceeds that is reported as imbalance.",
    ignore_when: "The threads with less of this loop have more of another, with no barrier in between.",
    fortran: [
        "\
!$omp parallel do
do j = 1, n
  do i = 1, j",
        "\
!$omp parallel do schedule(dynamic, 16)
do j = 1, n
  do i = 1, j",
    ],
    c: [
        "\
#pragma omp parallel for
for (int k = 0; k < 10; k++)
  for (int j = 0; j < n; j++) plane(k, j);",
        "\
#pragma omp parallel for collapse(2)
for (int k = 0; k < 10; k++)
  for (int j = 0; j < n; j++) plane(k, j);",
    ],
};

/// The time between two samples, at the profiler's default rate.
const SAMPLE_SECONDS: f64 = 0.005;
const UNEVEN: f64 = 1.2;
const LEAST_COVERAGE: f64 = 0.01;

/// The mean seconds of a thread, and the slowest over the mean: as seen, and as chance alone gives.
fn spread(row: &CpuLoop) -> Option<(f64, f64, f64)> {
    let (seen, threads) = (row.imbalance.filter(|&seen| seen >= UNEVEN)?, row.threads.filter(|&threads| threads > 1)?);
    let mean = row.slowest_thread_seconds.filter(|&slowest| slowest > 0.0)? / seen;
    let chance = 1.0 + (2.0 * (threads as f64).ln() * SAMPLE_SECONDS / mean).sqrt();
    (row.coverage >= LEAST_COVERAGE).then_some((mean, seen, chance))
}

pub fn check(case: &mut Case) {
    let loops = case.cx.run.loops;
    let excess = |row: &CpuLoop| {
        spread(row).map_or(0.0, |(mean, seen, chance)| if seen >= 1.15 * chance { mean * (seen - chance) } else { 0.0 })
    };
    let real = loops_where(loops, &|row| excess(row) > 0.0, |row| row.coverage);
    let found = if real.is_empty() {
        loops_where(loops, &|row| spread(row).is_some(), |row| row.coverage)
    } else {
        real.clone()
    };
    let describe = |&at: &usize| {
        let (_, seen, chance) = spread(&loops[at])?;
        let threads = count(loops[at].threads?);
        Some(format!(
            "{}: the slowest of {threads} threads takes {} the mean, where chance alone gives {}.",
            sentence(&name(&loops[at])),
            factor(seen),
            factor(chance)
        ))
    };
    let detail =
        found.iter().take(if real.is_empty() { 2 } else { NAMED }).filter_map(describe).collect::<Vec<_>>().join(" ");
    let coverage: f64 = found.iter().map(|&at| loops[at].coverage).sum();
    let finding = if found.is_empty() {
        return;
    } else if real.is_empty() {
        Finding {
            title: "The apparent thread imbalance is within sampling noise".into(),
            detail: vec![
                detail,
                "With one sample every 5 ms, each thread has too few of them to tell. The same holds for every loop \
                 above 1% of the time."
                    .into(),
            ],
            advice: "Nothing to fix on this evidence. A longer run would show a real imbalance.".into(),
            ..about_loops(loops, &found)
        }
    } else {
        let saved = Range::new(0.0, 0.5, 1.0) * real.iter().map(|&at| excess(&loops[at])).sum::<f64>();
        Finding {
            severity: warning_if(coverage >= 0.05),
            title: format!(
                "{} unevenly over the threads, in {} of the time",
                several(found.len(), "loop is spread", "loops are spread"),
                percent(coverage)
            ),
            detail: vec![detail],
            condition: Some("If the other threads wait meanwhile.".into()),
            advice: "Use a dynamic schedule, or collapse loops so that there are many more iterations than threads. \
                  Across MPI ranks, even out the decomposition."
                .into(),
            saving: case.saving(
                saved,
                "The slowest thread's time over the mean, less what chance explains, at one sample every 5 ms.",
            ),
            ..about_loops(loops, &found)
        }
    };
    case.add(finding, 0.0);
}
