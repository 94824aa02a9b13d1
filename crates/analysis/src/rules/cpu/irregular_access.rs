use offlens_model::{units::percent, *};

use crate::rules::{
    Case, LooksAt, Page, Rule,
    support::{
        loops::{about_loops, loops_where, name},
        warning_if,
        words::{self, NAMED, sentence, several},
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("irregular-access"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "A hot loop reads or writes memory through an index array, or with a stride other than one.",
    why: "Each cache line then brings only one useful value, the prefetcher helps less, and vector loads become \
          gathers.",
    ignore_when: "The data fits in cache, or the indices mostly run in order, as on a well-numbered mesh.",
    fortran: [
        "\
do i = 1, n
  do j = 1, m
    b(i, j) = 2 * a(i, j)",
        "\
do j = 1, m
  do i = 1, n
    b(i, j) = 2 * a(i, j)",
    ],
    c: [
        "for (int p = 0; p < n; p++) force[p] = field[cell[p]];",
        "\
sort_particles_by_cell();   // every few steps
for (int p = 0; p < n; p++) force[p] = field[cell[p]];",
    ],
};

const LEAST_COVERAGE: f64 = 0.02;
/// This share of a loop's moving streams must be irregular. An unknown stride is no evidence.
const IRREGULAR: f64 = 0.3;

pub fn check(case: &mut Case) {
    let loops = case.cx.run.loops;
    let share = |s: Strides| (s.indirect + s.constant) / (s.unit + s.constant + s.unknown + s.indirect).max(1.0);
    let indirect = |row: &CpuLoop| row.strides.is_some_and(|strides| strides.indirect >= 1.0);
    let irregular = |row: &CpuLoop| {
        let streams = row
            .strides
            .is_some_and(|strides| share(strides) >= IRREGULAR && strides.indirect + strides.constant >= 1.0);
        row.coverage >= LEAST_COVERAGE && streams
    };
    let found = loops_where(loops, &irregular, |row| row.coverage);
    if found.is_empty() {
        return;
    }
    let describe = |&at: &usize| {
        let strides = loops[at].strides.unwrap_or_default();
        let kinds = [(strides.indirect, "indirect"), (strides.constant, "strided"), (strides.unit, "contiguous")];
        let kinds: Vec<String> = kinds
            .iter()
            .filter(|kind| kind.0 > 0.0)
            .map(|(streams, kind)| format!("{} {kind}", (streams * 10.0).round() / 10.0))
            .collect();
        format!(
            "{} takes {}, with {} streams.",
            sentence(&name(&loops[at])),
            percent(loops[at].coverage),
            words::list(&kinds)
        )
    };
    let coverage: f64 = found.iter().map(|&at| loops[at].coverage).sum();
    let finding = Finding {
        severity: warning_if(
            found.iter().filter(|&&at| indirect(&loops[at])).map(|&at| loops[at].coverage).sum::<f64>() >= 0.2,
        ),
        title: format!(
            "{} memory out of order, in {} of the time",
            several(found.len(), "loop accesses", "loops access"),
            percent(coverage)
        ),
        detail: vec![
            found.iter().take(NAMED).map(describe).collect::<Vec<_>>().join(" "),
            "The table has no cache misses, so it cannot say what this costs. Small blocks that stay in cache cost \
             little."
                .into(),
        ],
        advice:
            "For a stride, make the contiguous index the innermost loop, or store each component in an array of its \
              own. For an index array, renumber or sort so that neighbours lie together."
                .into(),
        ..about_loops(loops, &found)
    };
    case.add(finding, coverage / 4.0);
}
