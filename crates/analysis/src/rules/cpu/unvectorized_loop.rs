//! Hot loops that run mostly scalar instructions.

use offlens_model::{
    CpuLoop, Language, Name, Prose, RemarkKind, RuleId, code,
    units::{factor, percent},
};

use crate::{
    cpu::{LoopTable, speedup_from},
    rules::{
        About, Detection, LooksAt, Page, Resource, Rule, RuleContext, Wording,
        shared::loops::{
            claim_vectorization, coverage_of, full_vector_gain, is_mostly_scalar, is_wholly_vectorized, loops_where,
        },
        warning_if,
        wording::{
            directives::Dialect,
            host_work::check_by_new_profile,
            loops::{LOOPS_MUST_BE_FASTER, loop_name, vectorization_assumption},
            phrases::{agree, capitalized, checklist, describe_first, if_some, several},
        },
    },
    run::Run,
};

pub static RULE: Rule = Rule { id: RuleId::new("unvectorized-loop"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "A loop that takes a noticeable share of the time is mostly not vectorised: it computes one value at a time.",
    why: "A vector instruction computes several values at once, so such a loop uses only a small part of the core's \
          speed. The usual obstacles are branches, calls, reductions and pointers that may overlap. offlens lists the \
          loops by what they could save, because the longest loops are often vectorised already.",
    ignore_when: "The loop waits for memory: the profiler's speedup assumes that all data is in the fastest cache. Or \
                  an iteration uses a value that another iteration writes. `omp simd` would then give wrong results.",
    fortran: [
        "\
do i = 2, n
  if (v(i) > 0) then
    f(i) = v(i) * u(i - 1)
  else
    f(i) = v(i) * u(i)
  end if
end do",
        "\
!$omp simd
do i = 2, n
  f(i) = v(i) * merge(u(i - 1), u(i), v(i) > 0)
end do",
    ],
    c: [
        "\
for (int i = 0; i < n; i++)
  if (limit[i] < dt) dt = limit[i];",
        "\
#pragma omp simd reduction(min: dt)
for (int i = 0; i < n; i++) dt = fmin(dt, limit[i]);",
    ],
};

/// A loop must take this share of the sampled time. Judged: rewriting a smaller one is not worth the work.
const MIN_COVERAGE: f64 = 0.01;
/// Where the table models speedups, a loop must be able to gain this share of the sampled time.
/// Judged: it is what halving the smallest loop would gain.
const MIN_GAIN: f64 = MIN_COVERAGE / 2.0;
/// The loops together must take this share of the time to warn. Judged: the gain is only a part of their time.
const MIN_WARNING_COVERAGE: f64 = 0.05;
/// So many loops count as the hottest. Judged: they are the rows that a reader would start with.
const HOTTEST_LOOPS: usize = 3;
/// The finding describes so many loops. Judged: the gain is usually spread over more than a few.
const LOOPS_SHOWN: usize = 6;

struct ScalarLoops {
    /// The one with the most to gain comes first.
    loops: Vec<ScalarLoop>,
    coverage: f64,
    /// `None` where the table has no speedups.
    modelled_gain: Option<ModelledGain>,
    are_hottest_loops_vectorized: bool,
    is_likely_memory_bound: bool,
}

struct ScalarLoop {
    row: CpuLoop,
    /// Why the compiler did not vectorise it, in the compiler's words.
    compiler_reason: Option<Name>,
}

struct ModelledGain {
    speedup_from_all_loops: f64,
    share_in_these_loops: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let loops = context.run.loops;
    let Some(table) = LoopTable::new(loops) else { return Vec::new() };
    let has_speedups = loops.iter().any(|row| full_vector_gain(row) > 0.0);
    let mut indices = if has_speedups {
        loops_where(loops, |row| is_hot_and_scalar(row) && full_vector_gain(row) >= MIN_GAIN, full_vector_gain)
    } else {
        loops_where(loops, is_hot_and_scalar, |row| row.coverage)
    };
    indices.retain(|&index| context.unclaimed_share(Resource::Loop(index)) > 0.0);
    if indices.is_empty() {
        return Vec::new();
    }

    let coverage = coverage_of(loops, &indices);
    let by_coverage = loops_where(loops, |_| true, |row| row.coverage);
    let facts = ScalarLoops {
        loops: indices.iter().map(|&index| ScalarLoop::of(&loops[index], context.run)).collect(),
        coverage,
        modelled_gain: has_speedups.then(|| ModelledGain::of(loops, &indices)),
        are_hottest_loops_vectorized: by_coverage
            .iter()
            .take(HOTTEST_LOOPS)
            .all(|&index| is_wholly_vectorized(&loops[index])),
        is_likely_memory_bound: table.likely_memory_bound(),
    };
    let gain = claim_vectorization(context, &table, &indices);
    let severity = warning_if(coverage >= MIN_WARNING_COVERAGE);
    vec![Detection { gain, stake: coverage, ..Detection::new(severity, About::loops(loops, &indices), facts) }]
}

/// Only an innermost loop can be vectorised.
fn is_hot_and_scalar(row: &CpuLoop) -> bool {
    is_mostly_scalar(row) && row.coverage >= MIN_COVERAGE && row.innermost != Some(false)
}

impl ScalarLoop {
    fn of(row: &CpuLoop, run: &Run) -> Self {
        let mut remarks = row.location.iter().flat_map(|location| run.remarks_at(location));
        let refusal = remarks.find(|remark| {
            matches!(remark.kind, RemarkKind::NotVectorized | RemarkKind::Obstacle(_)) && !remark.text.is_empty()
        });
        Self { row: row.clone(), compiler_reason: refusal.map(|remark| remark.text.clone()) }
    }
}

impl ModelledGain {
    fn of(loops: &[CpuLoop], indices: &[usize]) -> Self {
        let gain_of_all: f64 = loops.iter().map(full_vector_gain).sum();
        let gain_of_these: f64 = indices.iter().map(|&index| full_vector_gain(&loops[index])).sum();
        Self { speedup_from_all_loops: speedup_from(gain_of_all), share_in_these_loops: gain_of_these / gain_of_all }
    }
}

fn describe_loop(scalar: &ScalarLoop) -> Prose {
    let reason = if_some(scalar.compiler_reason.as_ref(), |reason| format!(" The compiler says {}.", code(reason)));
    format!(
        "{} takes {} of the time and is {} vectorised.{reason}",
        capitalized(&loop_name(&scalar.row)),
        percent(scalar.row.coverage),
        percent(scalar.row.vectorized.unwrap_or(0.0))
    )
}

impl Wording for ScalarLoops {
    fn title(&self) -> Prose {
        let loops = several(self.loops.len(), "loop", "loops");
        let verb = agree(self.loops.len(), "is", "are");
        format!("{loops} with {} of the time {verb} mostly not vectorised", percent(self.coverage))
    }

    fn detail(&self) -> Vec<Prose> {
        let loops = describe_first(&self.loops, LOOPS_SHOWN, describe_loop, |scalar| loop_name(&scalar.row));
        let Some(modelled) = &self.modelled_gain else {
            return vec![loops, "The table has no columns with speedups, so the saving is unknown.".into()];
        };
        let mut bound = format!(
            "If every loop in the table were fully vectorised, the speedup would be at most {}. {} {} of that gain.",
            factor(modelled.speedup_from_all_loops),
            agree(self.loops.len(), "This loop gives", "These loops give"),
            percent(modelled.share_in_these_loops)
        );
        if self.are_hottest_loops_vectorized {
            bound += " The loops that take the most time are vectorised already.";
        }
        bound += if self.is_likely_memory_bound {
            " Expect much less, because that speedup assumes that all data is in the cache. This program probably \
             waits for memory: most of its time is in fully vectorised loops that read memory in order. Measure its \
             memory bandwidth first, for example with LIKWID's `likwid-perfctr` and its group `MEM`."
        } else {
            " Expect less, because that speedup assumes that all data is in the cache."
        };
        vec![loops, bound]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "A vector instruction computes several values at once. A loop that is not vectorised computes one value \
             at a time."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        Some(checklist(vec![
            "No iteration may use a value that another iteration writes. With `omp simd` the compiler does not check \
             this, so such a dependence gives wrong results."
                .into(),
            "The fix helps only if the loops do not wait for memory.".into(),
        ]))
    }

    fn advice(&self) -> Prose {
        "Ask the compiler why it did not vectorise these loops, and remove that obstacle. The option is \
         `-fopt-info-vec-missed` with GCC, `-Rpass-analysis=loop-vectorize` with Clang, and `-qopt-report` with \
         Intel. Inline the routines that a loop calls. Replace a branch by `merge` or `?:`, if both sides are safe to \
         compute in every iteration. Then add `omp simd`, with `private` for temporary variables and `reduction` for \
         a sum, minimum or maximum."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        Some(match self.loops.as_slice() {
            [only] => format!("Vectorise {}", loop_name(&only.row)),
            loops => format!("Vectorise {} loops, starting with {}", loops.len(), loop_name(&loops[0].row)),
        })
    }

    fn check(&self) -> Option<Prose> {
        check_by_new_profile(LOOPS_MUST_BE_FASTER)
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        match dialect.language? {
            Language::Fortran => Some("!$omp simd".into()),
            Language::C => Some("#pragma omp simd".into()),
        }
    }

    fn assumption(&self) -> Prose {
        vectorization_assumption(self.is_likely_memory_bound)
    }
}
