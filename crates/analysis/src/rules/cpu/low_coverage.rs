//! A table of loops that explains only a part of the sampled time.

use offlens_model::{
    Evidence, Name, Prose, RuleId, Severity, code,
    units::{factor, percent, seconds},
};

use crate::{
    cpu::{LoopTable, speedup_from},
    order::largest_first,
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext, Wording, shared::loops::PartlySampledRun,
        wording::phrases::list,
    },
    run::Run,
};

pub static RULE: Rule = Rule { id: RuleId::new("low-coverage"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The loops in the profiler's table explain only a part of the sampled time.",
    why: "Each speedup in the table applies only to that part. The rest of the time is in code without loops, in \
          libraries, or in the MPI and OpenMP runtimes. The profiler's table of functions shows which.",
    ignore_when: "You copied only the first rows of the table.",
    fortran: [
        "\
do i = 1, n
  call solve_5x5(a(:, :, i), x(:, i))   ! no loop inside
end do",
        "\
!$omp simd
do i = 1, n   ! with solve_5x5 inlined, across points
  x(i, 1) = x(i, 1) / a(i, 1, 1)
  ...",
    ],
    c: [
        "for (int i = 0; i < n; i++) y[i] = pow(x[i], 2);   // time is in libm",
        "for (int i = 0; i < n; i++) y[i] = x[i] * x[i];",
    ],
};

/// The loops should hold this share of the sampled time. Judged: below it, the rest limits every gain to about 3x.
const MIN_GOOD_COVERAGE: f64 = 0.7;
/// A function is named if this share of the time lies in it and outside its loops. Judged: less is not worth a look.
const MIN_SHARE_OUTSIDE_LOOPS: f64 = 0.02;

struct LowCoverage {
    coverage: f64,
    speedup_without_loops: f64,
    /// The largest comes first.
    outside_loops: Vec<TimeOutsideLoops>,
    partly_sampled_run: Option<PartlySampledRun>,
}

struct TimeOutsideLoops {
    function: Name,
    share: f64,
    evidence: Evidence,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let Some(table) = LoopTable::new(context.run.loops) else { return Vec::new() };
    if table.coverage >= MIN_GOOD_COVERAGE {
        return Vec::new();
    }
    let facts = LowCoverage {
        coverage: table.coverage,
        speedup_without_loops: speedup_from(table.coverage),
        outside_loops: time_outside_loops(context.run),
        partly_sampled_run: PartlySampledRun::of(table.sampled_seconds, context.costs.wall.or(table.wall_seconds)),
    };
    let function_lines = facts.outside_loops.iter().map(|outside| &outside.evidence);
    let about = About::evidence(function_lines.chain([&table.loops[0].evidence]));
    let stake = (1.0 - table.coverage) * table.sampled_seconds.unwrap_or(1.0);
    vec![Detection { stake, ..Detection::new(Severity::Note, about, facts) }]
}

fn time_outside_loops(run: &Run) -> Vec<TimeOutsideLoops> {
    let mut outside_loops = Vec::new();
    for function in run.functions.iter().filter(|function| function.coverage >= MIN_SHARE_OUTSIDE_LOOPS) {
        let own_loops = run.loops.iter().filter(|row| row.function.as_ref() == Some(&function.name));
        let share = function.coverage - own_loops.map(|row| row.coverage).sum::<f64>();
        if share >= MIN_SHARE_OUTSIDE_LOOPS {
            outside_loops.push(TimeOutsideLoops {
                function: function.name.clone(),
                share,
                evidence: function.evidence.clone(),
            });
        }
    }
    largest_first(&mut outside_loops, |outside| outside.share);
    outside_loops
}

impl Wording for LowCoverage {
    fn title(&self) -> Prose {
        format!("The loops in the table explain only {} of the sampled time", percent(self.coverage))
    }

    fn detail(&self) -> Vec<Prose> {
        let rest = if self.outside_loops.is_empty() {
            "code without loops, libraries, the MPI and OpenMP runtimes, or rows that are missing from this table"
                .into()
        } else {
            list(
                self.outside_loops
                    .iter()
                    .map(|outside| format!("{} ({})", code(&outside.function), percent(outside.share))),
            )
        };
        let mut detail = vec![format!("The rest of the time is in {rest}.")];
        if let Some(run) = &self.partly_sampled_run {
            detail.push(format!(
                "The run took {}, and the profiler sampled only {} of it. The other time is probably start-up or \
                 waiting.",
                seconds(run.wall_seconds),
                seconds(run.sampled_seconds)
            ));
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(format!(
            "Even if these loops took no time, the speedup would be only {}.",
            factor(self.speedup_without_loops)
        ))
    }

    fn advice(&self) -> Prose {
        if self.outside_loops.is_empty() {
            return "Give offlens the Functions table of the same report too, which shows where the rest of the time \
                    goes. Also profile a longer run."
                .into();
        }
        "Look at those functions before you tune any loop.".into()
    }
}
