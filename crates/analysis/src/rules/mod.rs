//! The rules, and the engine that runs them.
//!
//! A rule has two halves. Its `check` looks at one process and returns [`Detection`]s, each of which holds a struct
//! of typed facts. Its wording is the [`Wording`] trait on that struct. The check builds no sentence, and the wording
//! computes no figure.
//!
//! To add a rule, write its file in the directory of its area, and list it in that directory's `mod.rs`.
//! `cpu/low_coverage.rs` is a short example.

#[allow(dead_code, reason = "it goes with the last rule that uses it")]
mod case;
pub mod cpu;
pub mod data;
#[allow(dead_code, reason = "the rules that need the rest still use `case`")]
mod engine;
pub mod kernels;
#[allow(dead_code, reason = "the rules that need the rest still use `support`")]
mod shared;
#[allow(dead_code, reason = "it goes with `case`")]
mod support;
pub mod whole;
#[allow(dead_code, reason = "the rules that need the rest still use `support`")]
pub mod wording;

use case::Case;
use engine::{About, Addendum, CopyPricing, Detection, Gain, LooksAt, Page, Rule, RuleContext, warning_if};
pub use engine::{Diagnosis, Resource};
use offlens_model::RulePage;
pub use support::words;
use wording::Wording;

use crate::{Context, run::Process, source::Alignment};

/// A group of rules, which is one chapter of the manual.
struct Area {
    title: &'static str,
    rules: &'static [&'static Rule],
}

/// Rules run in this order, and an earlier rule claims time before a later one can.
static AREAS: [Area; 4] = [
    Area { title: "Data", rules: data::RULES },
    Area { title: "Kernels", rules: kernels::RULES },
    Area { title: "Run", rules: whole::RULES },
    Area { title: "CPU loops", rules: cpu::RULES },
];

/// Runs every rule. `empty_process` is examined where the logs show no process, as with compiler feedback.
pub fn diagnose<'a>(analysis: &'a Context, source: &Alignment, empty_process: &'a Process) -> Diagnosis<'a> {
    let rules: Vec<&Rule> = AREAS.iter().flat_map(|area| area.rules).copied().collect();
    engine::run_rules(&rules, analysis, source, empty_process)
}

/// The manual page of every rule, by area.
pub fn rule_pages() -> Vec<RulePage> {
    let mut pages = Vec::new();
    for area in &AREAS {
        pages.extend(area.rules.iter().map(|rule| rule.manual_page(area.title)));
    }
    pages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_rules_share_an_id() {
        let ids: Vec<&str> = rule_pages().iter().map(|page| page.id).collect();
        assert_eq!(shared::lists::distinct(ids.clone()), ids);
    }
}
