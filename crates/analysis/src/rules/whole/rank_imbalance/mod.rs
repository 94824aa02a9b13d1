//! Ranks that hold up the others.
//!
//! `busiest` compares the ranks' work on their GPUs, and `difference` finds in what the busiest differs from a usual
//! rank. Where that work is even, `late` looks for a rank that the others wait for. `merged_tree` and `routines` are for
//! the reports of CPU profilers and timers.

mod busiest;
pub mod difference;
mod hosts;
mod late;
mod merged_tree;
mod routines;
mod wording;

use offlens_model::{RuleId, Severity};

use crate::{
    balance::comparable_ranks,
    rules::{Detection, LooksAt, Page, Rule, RuleContext},
};

pub static RULE: Rule = Rule { id: RuleId::new("rank-imbalance"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Some ranks take much longer than the others: in a kernel, in their copies, or in one routine.",
    why: "The ranks wait for each other at every exchange of data, so the job is only as fast as its slowest rank. \
          The work may be divided unevenly, or one rank may have extra tasks. Several ranks may also share one GPU, \
          or a node may be faulty.",
    ignore_when: "The ranks have different tasks by design, as in a coupled model or with a rank that only writes \
                  output. Or the files are from separate runs.",
    fortran: [
        "\
rows = n / ranks
if (rank == ranks - 1) rows = n - rows * (ranks - 1)",
        "\
rows = n / ranks
if (rank < mod(n, ranks)) rows = rows + 1",
    ],
    c: ["omp_set_default_device(0);", "omp_set_default_device(local_rank % omp_get_num_devices());"],
};

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let detection = match comparable_ranks(context.run) {
        Some(ranks) => late::check(context).or_else(|| busiest::check(context, &ranks)),
        None => merged_tree::check(context),
    };
    let is_warning = |detection: &Detection| detection.severity == Severity::Warning;
    if detection.as_ref().is_some_and(is_warning) {
        return Vec::from_iter(detection);
    }
    Vec::from_iter(routines::check(context).or(detection))
}
