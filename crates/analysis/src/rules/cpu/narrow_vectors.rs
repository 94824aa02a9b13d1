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
            host_work::check_by_new_profile,
            loops::{LOOPS_MUST_BE_FASTER, loop_name, vectorization_assumption},
            phrases::{list, several},
        },
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("narrow-vectors"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Loops are vectorised, but they use at most half of the CPU's vector width.",
    why: "A narrow vector computes fewer values with each instruction. By default, compilers build for the oldest \
          x86-64 CPUs, which have 128-bit vectors. If no loop uses wider vectors, the build probably lacks the option \
          that names your CPU. That option is quick to try.",
    ignore_when: "The loops have only a few iterations, or they wait for memory. On some CPUs with 512-bit vectors, \
                  compilers also choose 256 bits on purpose.",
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
            return format!("No important loop uses more than {width} of the CPU's vector width");
        }
        let loops = several(self.loops.len(), "vectorised loop uses", "vectorised loops use");
        format!("{loops} at most {width} of the CPU's vector width")
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = vec![format!(
            "Loops with {} of the time are fully vectorised, but their vectors are narrow. Wider vectors would save \
             the most in {}.",
            percent(self.wholly_vectorized_coverage),
            list(self.loops.iter().map(loop_name))
        )];
        if let Some(speedup) = self.speedup_at_full_width {
            detail.push(format!(
                "If every loop used the full width, the speedup of the sampled time would be at most {}. This assumes \
                 long loops, with all data in the cache.",
                factor(speedup)
            ));
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some("A narrow vector computes fewer values with each instruction, so the loop needs more instructions.".into())
    }

    fn condition(&self) -> Option<Prose> {
        Some("The fix helps only if the loops are long enough for wider vectors, and do not wait for memory.".into())
    }

    fn advice(&self) -> Prose {
        let advice = if self.is_everywhere {
            "Compile for the CPU that runs the program, with `-march=native` (GCC, Clang) or `-xHost` (Intel). Both \
             options choose the CPU on which you compile, so build on a compute node. If that CPU has 512-bit \
             vectors, also add `-mprefer-vector-width=512` or `-qopt-zmm-usage=high`."
        } else {
            "Find out how these loops differ from those that use the full width. They may have few iterations, or mix \
             single and double precision. Or their file or library was built with other options."
        };
        advice.into()
    }

    fn action(&self) -> Option<Prose> {
        let action = if self.is_everywhere {
            "Compile for the full vector width of your CPU"
        } else {
            "Find out why some loops use narrow vectors"
        };
        Some(action.into())
    }

    fn check(&self) -> Option<Prose> {
        check_by_new_profile(LOOPS_MUST_BE_FASTER)
    }

    fn assumption(&self) -> Prose {
        vectorization_assumption(self.is_likely_memory_bound)
    }
}
