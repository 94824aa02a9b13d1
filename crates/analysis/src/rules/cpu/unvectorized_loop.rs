use offlens_model::{
    units::{factor, percent},
    *,
};

use crate::{
    cpu::{LoopTable, speedup_from},
    rules::{
        Case, LooksAt, Page, Resource, Rule,
        support::{
            loops::{about_loops, full_gain, loops_where, name, vector_saving},
            warning_if,
            words::{NAMED, agree, sentence, several},
        },
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("unvectorized-loop"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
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

const MOSTLY_SCALAR: f64 = 0.5;
const LEAST_COVERAGE: f64 = 0.01;

pub fn check(case: &mut Case) {
    let Some(table) = LoopTable::new(case.cx.run.loops) else { return };
    let modelled = table.loops.iter().any(|row| full_gain(row) > 0.0);
    let scalar = |row: &CpuLoop| {
        let gains = !modelled || full_gain(row) >= LEAST_COVERAGE / 2.0;
        row.vectorized.is_some_and(|share| share < MOSTLY_SCALAR)
            && row.coverage >= LEAST_COVERAGE
            && gains
            && row.innermost != Some(false)
    };
    let mut found = loops_where(table.loops, &scalar, if modelled { full_gain } else { |row| row.coverage });
    found.retain(|&at| case.unclaimed(Resource::Loop(at)) > 0.0);
    if found.is_empty() {
        return;
    }
    let sum = |figure: fn(&CpuLoop) -> f64| found.iter().map(|&at| figure(&table.loops[at])).sum::<f64>();
    let (coverage, own, all) =
        (sum(|row| row.coverage), sum(full_gain), table.loops.iter().map(full_gain).sum::<f64>());
    let hottest = loops_where(table.loops, &|_| true, |row| row.coverage);
    let done = hottest.iter().take(3).all(|&at| table.loops[at].vectorized >= Some(0.9));
    let saving = vector_saving(case, &table, &found);
    let finding = Finding {
        severity: warning_if(coverage >= 0.05),
        title: format!(
            "{} {} of the time",
            several(found.len(), "nearly scalar loop takes", "nearly scalar loops take"),
            percent(coverage)
        ),
        detail: vec![
            found.iter().take(NAMED + 2).map(|&at| describe(case, &table.loops[at])).collect::<Vec<_>>().join(" "),
            if modelled {
                format!(
                    "Vectorising every loop would gain at most {}, and {} of that lies in {}.{}",
                    factor(speedup_from(all)),
                    percent(own / all),
                    agree(found.len(), "this one", "these"),
                    if done { " The hottest loops are vectorised already, so they are not the targets." } else { "" }
                )
            } else {
                "The table has no speedup columns, so the gain is unknown.".into()
            },
            match (modelled, table.likely_memory_bound()) {
                (true, true) => "The bound assumes data in cache. This code is likely memory-bound, since streaming \
                                 loops at full width hold most of its time, so expect much less. Measure the \
                                 bandwidth first."
                    .into(),
                (true, false) => "The bound assumes data in cache, so expect less.".into(),
                _ => String::new(),
            },
        ],
        condition: Some("If the loops can be vectorised, and do not wait for memory.".into()),
        advice: "Read the compiler's remarks on these lines. Replace branches by selects, inline calls, and add `omp \
              simd`, with a `reduction` clause where there is one."
            .into(),
        snippet: case
            .dialect
            .language
            .map(|language| if language == Language::Fortran { "!$omp simd" } else { "#pragma omp simd" }.into()),
        saving,
        ..about_loops(table.loops, &found)
    };
    case.add(finding, coverage);
}

fn describe(case: &Case, row: &CpuLoop) -> Prose {
    let refused = |remark: &&Remark| {
        matches!(remark.kind, RemarkKind::NotVectorized | RemarkKind::Obstacle(_)) && !remark.text.is_empty()
    };
    let remark = row.location.as_ref().and_then(|location| case.cx.run.remarks_at(location).find(refused));
    let said = remark.map_or_else(String::new, |remark| format!("; the compiler says {}", code(&remark.text)));
    format!(
        "{} takes {} and is {} vectorised{said}.",
        sentence(&name(row)),
        percent(row.coverage),
        percent(row.vectorized.unwrap_or(0.0))
    )
}
