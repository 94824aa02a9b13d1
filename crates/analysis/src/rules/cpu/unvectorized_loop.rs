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
            loops::{loop_name, vectorization_assumption},
            phrases::{agree, capitalized, describe_first, if_some, several},
        },
    },
    run::Run,
};

pub static RULE: Rule = Rule { id: RuleId::new("unvectorized-loop"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "A loop that takes a visible share of the time runs mostly scalar instructions.",
    why: "It uses a fraction of the core's arithmetic. Loops are ranked by what they could gain, not by their time: \
          the hottest are often vectorised already. The usual obstacles are branches, calls, reductions and pointers \
          that may overlap.",
    ignore_when: "The loop waits for memory. The modelled speedup assumes that all data is in the first cache.",
    fortran: [
        "\
do i = 1, n
  if (v(i) > 0) then
    f(i) = v(i) * u(i - 1)
  else
    f(i) = v(i) * u(i)
  end if
end do",
        "\
!$omp simd
do i = 1, n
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
    let reason = if_some(scalar.compiler_reason.as_ref(), |reason| format!("; the compiler says {}", code(reason)));
    format!(
        "{} takes {} and is {} vectorised{reason}.",
        capitalized(&loop_name(&scalar.row)),
        percent(scalar.row.coverage),
        percent(scalar.row.vectorized.unwrap_or(0.0))
    )
}

impl Wording for ScalarLoops {
    fn title(&self) -> Prose {
        let loops = several(self.loops.len(), "nearly scalar loop takes", "nearly scalar loops take");
        format!("{loops} {} of the time", percent(self.coverage))
    }

    fn detail(&self) -> Vec<Prose> {
        let loops = describe_first(&self.loops, LOOPS_SHOWN, describe_loop, |scalar| loop_name(&scalar.row));
        let Some(modelled) = &self.modelled_gain else {
            return vec![loops, "The table has no speedup columns, so the gain is unknown.".into()];
        };
        let mut bound = format!(
            "Vectorising every loop would gain at most {}, and {} of that lies in {}.",
            factor(modelled.speedup_from_all_loops),
            percent(modelled.share_in_these_loops),
            agree(self.loops.len(), "this one", "these")
        );
        if self.are_hottest_loops_vectorized {
            bound += " The hottest loops are vectorised already, so they are not the targets.";
        }
        let doubt = if self.is_likely_memory_bound {
            "The bound assumes data in cache. This code is likely memory-bound, since streaming loops at full width \
             hold most of its time, so expect much less. Measure the bandwidth first."
        } else {
            "The bound assumes data in cache, so expect less."
        };
        vec![loops, bound, doubt.into()]
    }

    fn condition(&self) -> Option<Prose> {
        Some("If the loops can be vectorised, and do not wait for memory.".into())
    }

    fn advice(&self) -> Prose {
        "Read the compiler's remarks on these lines. Replace branches by selects, inline calls, and add `omp simd`, \
         with a `reduction` clause where there is one."
            .into()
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
