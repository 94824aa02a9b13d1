use offlens_model::{
    units::{factor, percent, seconds},
    *,
};

use crate::{
    cpu::{LoopTable, speedup_from},
    order::largest_first,
    rules::{Case, LooksAt, Page, Rule, support::words},
};

pub static RULE: Rule = Rule {
    id: RuleId::new("low-coverage"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "The loops of the table hold only a part of the sampled time.",
    why: "Every speedup in the table applies to that part alone. The rest is in code without loops, in libraries, or \
          in the MPI and OpenMP runtimes, and the table of functions shows which.",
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

const LOW: f64 = 0.7;

pub fn check(case: &mut Case) {
    let run = &case.cx.run;
    let Some(table) = LoopTable::new(run.loops).filter(|table| table.coverage < LOW) else { return };
    let sampled = match table.sampled_seconds.zip(case.costs.wall.or(table.wall_seconds)) {
        Some((sampled, wall)) if sampled < 0.85 * wall => format!(
            "The sampled time is itself only {} of a run of {}; the rest is likely start-up or waiting.",
            seconds(sampled),
            seconds(wall)
        ),
        _ => String::new(),
    };
    let in_loops = |function: &CpuFunction| {
        run.loops
            .iter()
            .filter(|row| row.function.as_ref() == Some(&function.name))
            .map(|row| row.coverage)
            .sum::<f64>()
    };
    let mut outside: Vec<(&CpuFunction, f64)> = run
        .functions
        .iter()
        .take(200)
        .map(|function| (function, function.coverage - in_loops(function)))
        .filter(|found| found.1 >= 0.02)
        .collect();
    largest_first(&mut outside, |found| found.1);
    let named: Vec<Prose> =
        outside.iter().map(|(function, share)| format!("{} ({})", code(&function.name), percent(*share))).collect();
    let rest = if named.is_empty() {
        "code without loops, libraries, the MPI and OpenMP runtimes, or rows that were not copied".into()
    } else {
        words::list(&named)
    };
    let finding = Finding {
        title: format!("The table covers only {} of the sampled time", percent(table.coverage)),
        detail: vec![
            format!(
                "Even loops that took no time would gain only {}. The rest is in {rest}.",
                factor(speedup_from(table.coverage))
            ),
            sampled,
        ],
        advice: if named.is_empty() {
            "Add the Functions table of the same report, and profile a longer run."
        } else {
            "Look at those functions before you tune any loop."
        }
        .into(),
        evidence: outside.iter().map(|found| &found.0.evidence).chain([&run.loops[0].evidence]).cloned().collect(),
        ..Finding::default()
    };
    case.add(finding, 1.0 - table.coverage);
}
