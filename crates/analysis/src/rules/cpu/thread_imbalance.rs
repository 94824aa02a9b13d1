//! Loops in which one thread takes much longer than the others, and those where it only seems to.

use offlens_model::{
    CpuLoop, Prose, Range, RuleId, Severity,
    units::{count, factor, percent},
};

use crate::{
    order::largest_first,
    rules::{
        About, Detection, Gain, LooksAt, Page, Rule, RuleContext, Wording, warning_if,
        wording::{
            host_work::check_by_new_profile,
            loops::loop_name,
            phrases::{MAX_NAMED, agree, checklist, describe_first, paragraph, several},
        },
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("thread-imbalance"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "One thread spends much longer in a loop than the other threads. The difference is too large to be noise in \
           the measurement.",
    why: "The other threads wait for the slowest one at the next barrier. But a profiler takes its samples at random \
          moments, so even equal threads look a little uneven. With P threads and n samples on each, the slowest \
          seems to take about 1 + sqrt(2 ln P / n) times the mean. offlens reports only a larger difference as load \
          imbalance.",
    ignore_when: "The threads with less work in this loop have more work in another loop, and there is no barrier \
                  between the two.",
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

/// The time between two samples. Judged: the table does not give it, and this is the profiler's default.
const SAMPLE_SECONDS: f64 = 0.005;
/// The slowest thread must take this many times the mean. Judged: a reader does not stop at a smaller figure.
const MIN_IMBALANCE: f64 = 1.2;
/// A loop must take this share of the sampled time. Judged: a smaller one has too few samples, and little to gain.
const MIN_COVERAGE: f64 = 0.01;
/// An imbalance is real from this many times what chance gives. Judged: the formula for chance is only approximate.
const MIN_RATIO_TO_CHANCE: f64 = 1.15;
/// The share of the slowest thread's excess that is gained. Judged: the other threads may not be waiting meanwhile.
const GAIN_OF_EXCESS: Range = Range::new(0.0, 0.5, 1.0);
/// The uneven loops must take this share of the time to warn. Judged: the gain is only a part of their time.
const MIN_WARNING_COVERAGE: f64 = 0.05;
/// The note on sampling noise describes so many loops. Judged: they are only examples.
const NOISY_LOOPS_SHOWN: usize = 2;

struct RealImbalance {
    loops: Vec<UnevenLoop>,
    coverage: f64,
}

/// Loops look uneven, but chance explains all of them.
struct SamplingNoise {
    loops: Vec<UnevenLoop>,
}

struct UnevenLoop {
    index: usize,
    row: CpuLoop,
    threads: u64,
    mean_thread_seconds: f64,
    /// The slowest thread over the mean, as the table shows it.
    imbalance: f64,
    /// The same figure as chance alone would give it.
    imbalance_by_chance: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let loops = context.run.loops;
    let mut uneven: Vec<UnevenLoop> =
        loops.iter().enumerate().filter_map(|(index, row)| UnevenLoop::of(index, row)).collect();
    if uneven.is_empty() {
        return Vec::new();
    }
    largest_first(&mut uneven, |uneven| uneven.row.coverage);
    if !uneven.iter().any(UnevenLoop::is_real) {
        return vec![Detection::new(Severity::Note, about(loops, &uneven), SamplingNoise { loops: uneven })];
    }

    uneven.retain(UnevenLoop::is_real);
    let coverage: f64 = uneven.iter().map(|uneven| uneven.row.coverage).sum();
    let excess_seconds: f64 = uneven.iter().map(UnevenLoop::excess_seconds).sum();
    let gain = Gain::without_claims(GAIN_OF_EXCESS * excess_seconds);
    let severity = warning_if(coverage >= MIN_WARNING_COVERAGE);
    vec![Detection {
        gain,
        ..Detection::new(severity, about(loops, &uneven), RealImbalance { loops: uneven, coverage })
    }]
}

fn about(loops: &[CpuLoop], uneven: &[UnevenLoop]) -> About {
    let indices: Vec<usize> = uneven.iter().map(|uneven| uneven.index).collect();
    About::loops(loops, &indices)
}

impl UnevenLoop {
    fn of(index: usize, row: &CpuLoop) -> Option<Self> {
        let (imbalance, threads) = (row.imbalance?, row.threads?);
        let slowest_seconds = row.slowest_thread_seconds?;
        if imbalance < MIN_IMBALANCE || threads <= 1 || slowest_seconds <= 0.0 || row.coverage < MIN_COVERAGE {
            return None;
        }
        // The manual page above gives this formula.
        let mean_thread_seconds = slowest_seconds / imbalance;
        let imbalance_by_chance = 1.0 + (2.0 * (threads as f64).ln() * SAMPLE_SECONDS / mean_thread_seconds).sqrt();
        Some(Self { index, row: row.clone(), threads, mean_thread_seconds, imbalance, imbalance_by_chance })
    }

    fn is_real(&self) -> bool {
        self.imbalance >= MIN_RATIO_TO_CHANCE * self.imbalance_by_chance
    }

    fn excess_seconds(&self) -> f64 {
        self.mean_thread_seconds * (self.imbalance - self.imbalance_by_chance)
    }
}

fn describe_loop(uneven: &UnevenLoop) -> Prose {
    format!(
        "In {}, the slowest of {} threads takes {} the mean time. Noise in the measurement would explain {}.",
        loop_name(&uneven.row),
        count(uneven.threads),
        factor(uneven.imbalance),
        factor(uneven.imbalance_by_chance)
    )
}

impl Wording for RealImbalance {
    fn title(&self) -> Prose {
        let loops = several(self.loops.len(), "loop", "loops");
        let verb = agree(self.loops.len(), "is", "are");
        format!("{loops} with {} of the time {verb} divided unevenly among the threads", percent(self.coverage))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![describe_first(&self.loops, MAX_NAMED, describe_loop, |uneven| loop_name(&uneven.row))]
    }

    fn why(&self) -> Option<Prose> {
        Some("A parallel loop ends only when its slowest thread is done. Until then, the other cores are idle.".into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(checklist(vec![
            "The fix helps only if the other threads wait during that time.".into(),
            "Use `collapse` only if the iterations of the inner loop are independent too.".into(),
            "Keep the schedule of a loop with `nowait`. The next loop may need each thread to get the same iterations."
                .into(),
        ]))
    }

    fn advice(&self) -> Prose {
        "Add `schedule(dynamic)` to the loop's directive, so that a thread that is done takes more work. If the loop \
         has few iterations for each thread, add `collapse(2)`. If the slow threads belong to one MPI rank, divide \
         the work more evenly among the ranks."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        Some("Divide the loop iterations more evenly among the threads".into())
    }

    fn check(&self) -> Option<Prose> {
        check_by_new_profile("The slowest thread must be closer to the mean, and the wall time must fall.")
    }

    fn assumption(&self) -> Prose {
        "The upper end is the time by which the slowest thread exceeds the mean, without the part that noise \
         explains. The estimate is half of that. Both assume one sample every 5 ms."
            .into()
    }
}

impl Wording for SamplingNoise {
    fn title(&self) -> Prose {
        "The threads look uneven, but noise in the measurement can explain that".into()
    }

    fn detail(&self) -> Vec<Prose> {
        let why = "At one sample every 5 ms, each thread has too few samples to show a real difference. No loop with \
                   more than 1% of the time is clearly uneven.";
        vec![paragraph(self.loops.iter().take(NOISY_LOOPS_SHOWN).map(describe_loop)), why.into()]
    }

    fn advice(&self) -> Prose {
        "This profile shows nothing to fix here. Profile a longer run to learn whether the threads are really uneven."
            .into()
    }
}
