//! Vectorised loops that use only a part of the processor's vector width.

use offlens_model::{
    CpuLoop, Prose, RuleId,
    units::{factor, percent},
};

use crate::{
    cpu::LoopTable,
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext, Wording,
        shared::loops::{
            claim_vectorization, coverage_where, full_vector_gain, is_wholly_vectorized, loops_at, loops_where,
        },
        warning_if,
        wording::{
            loops::{loop_name, vectorization_assumption},
            phrases::{list, several},
        },
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("narrow-vectors"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Loops are vectorised, but use half of the processor's vector width or less.",
    why: "By default, compilers build for the oldest x86-64 processors, with 128-bit vectors. When no loop goes \
          wider, the target flag is the likely cause, and it costs nothing to try.",
    ignore_when: "The loops have only a few iterations, or wait for memory. Compilers also prefer 256 bits on some \
                  512-bit processors on purpose.",
    fortran: ["gfortran -O3 solver.f90", "gfortran -O3 -march=native solver.f90"],
    c: ["icx -O3 solver.c", "icx -O3 -xHost -qopt-zmm-usage=high solver.c"],
};

/// A loop that uses up to this share of the width is narrow. Judged: it is one half, with room for rounding.
const MAX_NARROW_WIDTH: f64 = 0.52;
/// Wholly vectorised narrow loops must take this share of the time. Judged: only they prove that the width is unused.
const MIN_COVERAGE: f64 = 0.03;
/// Vectors are narrow everywhere if wide loops have less than this share of the table's time.
/// Judged: so little is a library that was built with other flags.
const MAX_SHARE_OF_WIDE_LOOPS: f64 = 0.02;
/// Where vectors are narrow everywhere, a loop with this share of vector instructions gains too.
/// Judged: a less vectorised one is for `unvectorized-loop`.
const MIN_VECTORIZED_SHARE: f64 = 0.3;
/// The title gives the widest of the loops with this share of the time. Judged: smaller loops are not hot.
const MIN_COVERAGE_OF_HOT_LOOP: f64 = 0.01;
/// A width under this warns in any case. Judged: compilers choose half the width on purpose, but not less.
const MAX_WARNING_WIDTH: f64 = 0.4;

struct NarrowVectors {
    /// The one with the most to gain comes first.
    loops: Vec<CpuLoop>,
    is_everywhere: bool,
    widest_width: f64,
    wholly_vectorized_coverage: f64,
    speedup_at_full_width: Option<f64>,
    is_likely_memory_bound: bool,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let loops = context.run.loops;
    let Some(table) = LoopTable::new(loops) else { return Vec::new() };
    let wholly_vectorized_coverage = coverage_where(loops, |row| is_narrow(row) && is_wholly_vectorized(row));
    if wholly_vectorized_coverage < MIN_COVERAGE {
        return Vec::new();
    }
    let wide_coverage = coverage_where(loops, |row| row.vector_width_used > Some(MAX_NARROW_WIDTH));
    let is_everywhere = wide_coverage < MAX_SHARE_OF_WIDE_LOOPS * table.coverage;
    let can_be_wider = |row: &CpuLoop| {
        is_narrow(row) && (is_wholly_vectorized(row) || (is_everywhere && row.vectorized >= Some(MIN_VECTORIZED_SHARE)))
    };
    let indices = loops_where(loops, can_be_wider, full_vector_gain);
    let hot_loops = indices.iter().map(|&index| &loops[index]).filter(|row| row.coverage >= MIN_COVERAGE_OF_HOT_LOOP);
    let widest_width = hot_loops.filter_map(|row| row.vector_width_used).reduce(f64::max).unwrap_or(MAX_NARROW_WIDTH);

    let facts = NarrowVectors {
        loops: loops_at(loops, &indices),
        is_everywhere,
        widest_width,
        wholly_vectorized_coverage,
        speedup_at_full_width: table.speedup(|row| row.speedup_fully_vectorized),
        is_likely_memory_bound: table.likely_memory_bound(),
    };
    let gain = claim_vectorization(context, &table, &indices);
    let severity = warning_if(widest_width < MAX_WARNING_WIDTH || (is_everywhere && gain.saves_time()));
    let stake = coverage_where(loops, can_be_wider);
    vec![Detection { gain, stake, ..Detection::new(severity, About::loops(loops, &indices), facts) }]
}

fn is_narrow(row: &CpuLoop) -> bool {
    row.vector_width_used.is_some_and(|width| width > 0.0 && width <= MAX_NARROW_WIDTH)
}

impl Wording for NarrowVectors {
    fn title(&self) -> Prose {
        let width = percent(self.widest_width);
        if self.is_everywhere {
            return format!("Vectors are narrow everywhere: no hot loop uses more than {width} of the width");
        }
        let loops = several(self.loops.len(), "vectorised loop uses", "vectorised loops use");
        format!("{loops} at most {width} of the vector width")
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = vec![format!(
            "Loops with {} of the time are wholly vectorised and still narrow. The most to gain is in {}.",
            percent(self.wholly_vectorized_coverage),
            list(self.loops.iter().map(loop_name))
        )];
        if let Some(speedup) = self.speedup_at_full_width {
            detail.push(format!(
                "With every loop at full width, the sampled time would gain at most {}. That assumes data in cache \
                 and long loops.",
                factor(speedup)
            ));
        }
        detail
    }

    fn condition(&self) -> Option<Prose> {
        Some("If the loops are long enough for wider vectors, and do not wait for memory.".into())
    }

    fn advice(&self) -> Prose {
        let advice = if self.is_everywhere {
            "Check the target flag first: build with `-march=native` (GCC, Clang) or `-xHost` (Intel), and add \
             `-mprefer-vector-width=512` or `-qopt-zmm-usage=high` on a 512-bit processor."
        } else {
            "Other loops do use the full width, so look at these: short trip counts, mixed precisions, or a file or \
             library built with other flags."
        };
        advice.into()
    }

    fn assumption(&self) -> Prose {
        vectorization_assumption(self.is_likely_memory_bound)
    }
}
