//! Hot loops that touch memory through an index array, or with a stride.

use offlens_model::{CpuLoop, Prose, RuleId, units::percent};

use crate::{
    cpu::LoopTable,
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext, Wording,
        shared::loops::{coverage_of, loops_at, loops_where},
        warning_if,
        wording::{
            host_work::check_by_new_profile,
            loops::{LOOPS_MUST_BE_FASTER, loop_name},
            phrases::{MAX_NAMED, agree, capitalized, describe_first, list, several},
        },
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("irregular-access"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "A loop that takes much time reads or writes memory through an index array, or with a stride other than one.",
    why: "The CPU loads memory in blocks of neighbouring values, and such a loop may use only one value of each \
          block. The CPU also cannot predict as well what to load next, and it must fill its vectors one value at a \
          time.",
    ignore_when: "The data fits in the cache. Or the indices are mostly in order, as on a mesh whose neighbouring \
                  cells have close numbers.",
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

/// A loop must take this share of the sampled time. Judged: changing a data layout for less is not worth the work.
const MIN_COVERAGE: f64 = 0.02;
/// This share of a loop's moving streams must be strided or indirect. Judged: one among many costs little.
const MIN_IRREGULAR_SHARE: f64 = 0.3;
/// A loop must have this many such streams. Judged: counts are means over its paths, so less is a rare branch.
const MIN_IRREGULAR_STREAMS: f64 = 1.0;
/// Loops with indirect streams must take this share of the time to warn. Judged: their cost is unknown.
const MIN_WARNING_COVERAGE: f64 = 0.2;
/// The share of the loops' time that is at stake. Judged: it ranks below findings whose gain the table models.
const SHARE_AT_STAKE: f64 = 0.25;

struct IrregularAccess {
    /// The hottest comes first.
    loops: Vec<CpuLoop>,
    coverage: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let loops = context.run.loops;
    let indices = loops_where(loops, is_hot_and_irregular, |row| row.coverage);
    if indices.is_empty() {
        return Vec::new();
    }
    let facts = IrregularAccess { loops: loops_at(loops, &indices), coverage: coverage_of(loops, &indices) };
    let indirect_coverage: f64 = facts.loops.iter().filter(|row| is_indirect(row)).map(|row| row.coverage).sum();
    let severity = warning_if(indirect_coverage >= MIN_WARNING_COVERAGE);
    let sampled_seconds = LoopTable::new(loops).and_then(|table| table.sampled_seconds);
    let stake = SHARE_AT_STAKE * facts.coverage * sampled_seconds.unwrap_or(1.0);
    vec![Detection { stake, ..Detection::new(severity, About::loops(loops, &indices), facts) }]
}

/// A stream of unknown stride is no evidence, so it counts as regular.
fn is_hot_and_irregular(row: &CpuLoop) -> bool {
    let Some(strides) = row.strides else { return false };
    let irregular = strides.indirect + strides.constant;
    let moving = strides.unit + strides.constant + strides.unknown + strides.indirect;
    row.coverage >= MIN_COVERAGE && irregular >= MIN_IRREGULAR_STREAMS && irregular / moving >= MIN_IRREGULAR_SHARE
}

fn is_indirect(row: &CpuLoop) -> bool {
    row.strides.is_some_and(|strides| strides.indirect >= MIN_IRREGULAR_STREAMS)
}

fn describe_loop(row: &CpuLoop) -> Prose {
    let strides = row.strides.unwrap_or_default();
    let mut kinds = Vec::new();
    for (streams, kind) in
        [(strides.indirect, "through an index array"), (strides.constant, "with a stride"), (strides.unit, "in order")]
    {
        if streams > 0.0 {
            kinds.push(format!("{} {kind}", at_most_one_decimal(streams)));
        }
    }
    format!(
        "{} takes {} of the time. Its memory accesses are: {}.",
        capitalized(&loop_name(row)),
        percent(row.coverage),
        list(kinds)
    )
}

fn at_most_one_decimal(number: f64) -> Prose {
    ((number * 10.0).round() / 10.0).to_string()
}

impl Wording for IrregularAccess {
    fn title(&self) -> Prose {
        let loops = several(self.loops.len(), "loop", "loops");
        let verb = agree(self.loops.len(), "accesses", "access");
        format!("{loops} with {} of the time {verb} memory out of order", percent(self.coverage))
    }

    fn detail(&self) -> Vec<Prose> {
        let doubt = "The table does not count cache misses, so it cannot show how much time this costs. The cost is \
                     small if the data fits in the cache.";
        vec![describe_first(&self.loops, MAX_NAMED, describe_loop, loop_name), doubt.into()]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "The CPU loads memory in blocks of neighbouring values. A loop that jumps through memory uses only a \
             small part of each block."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        Some(
            "The results must not depend on the order of the iterations. Do not swap loops or renumber data where an \
             iteration uses a value that another iteration writes."
                .into(),
        )
    }

    fn advice(&self) -> Prose {
        "Change the loops or the data so that the innermost loop reads neighbouring values. For a stride, let that \
         loop run over the first index in Fortran, or the last index in C. Or store each component in its own array. \
         For an index array, sort or renumber the data so that neighbours are close in memory."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        Some("Let the innermost loops access memory in order".into())
    }

    fn check(&self) -> Option<Prose> {
        check_by_new_profile(LOOPS_MUST_BE_FASTER)
    }
}
