//! The rules, and the engine that runs them.
//!
//! A rule has two halves. Its `check` looks at one process and returns [`Detection`]s, each of which holds a struct
//! of typed facts. Its wording is the [`Wording`] trait on that struct. The check builds no sentence, and the wording
//! computes no figure.
//!
//! To add a rule, write its file in the directory of its area, and list it and its page in that directory's `mod.rs`.
//! `cpu/low_coverage.rs` is a short example.

pub mod cpu;
pub mod data;
pub mod dispatches;
mod engine;
pub mod kernels;
pub mod program;
pub mod shared;
pub mod timeline;
pub mod whole;
pub mod wording;

use engine::{About, Addendum, CopyPricing, LooksAt, Page, Rule, warning_if};
pub use engine::{Detection, Diagnosis, Gain, NoSource, Resource, RuleContext, SourceRules};
use offlens_model::RulePage;
use wording::Wording;

use crate::{Context, run::Process, source::Alignment};

/// Rules run in this order, and an earlier rule claims time before a later one can.
static RULES_BY_AREA: [&[&Rule]; 5] = [data::RULES, kernels::RULES, timeline::RULES, whole::RULES, cpu::RULES];

/// The pages of one area's rules.
struct Chapter {
    title: &'static str,
    pages: &'static [&'static Page],
}

static MANUAL: [Chapter; 5] = [
    Chapter { title: "Data", pages: data::PAGES },
    Chapter { title: "Kernels", pages: kernels::PAGES },
    Chapter { title: "Timeline", pages: timeline::PAGES },
    Chapter { title: "Run", pages: whole::PAGES },
    Chapter { title: "CPU", pages: cpu::PAGES },
];

/// Runs every rule. `empty_process` is examined where the logs show no process, as with compiler feedback.
pub fn diagnose<'a>(
    analysis: &'a Context,
    source: &Alignment,
    program: &dyn SourceRules,
    empty_process: &'a Process,
) -> Diagnosis<'a> {
    let has_logs = !analysis.run.profile.sections.is_empty();
    let mut rules: Vec<&Rule> = if has_logs { RULES_BY_AREA.concat() } else { Vec::new() };
    dispatches::adapt_rules(&mut rules, &analysis.run);
    engine::run_rules(&rules, analysis, source, program, empty_process)
}

/// The manual page of every rule, by area.
pub fn rule_pages() -> Vec<RulePage> {
    let mut pages = Vec::new();
    for chapter in &MANUAL {
        pages.extend(chapter.pages.iter().map(|page| page.manual_page(chapter.title)));
    }
    pages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_has_its_page_in_the_manual() {
        let rules: Vec<&str> = RULES_BY_AREA.concat().iter().map(|rule| rule.id.as_str()).collect();
        assert_eq!(rule_pages().iter().map(|page| &page.id).collect::<Vec<_>>(), rules);
    }

    #[test]
    fn no_two_rules_share_an_id() {
        let ids: Vec<String> = rule_pages().into_iter().map(|page| page.id).collect();
        assert_eq!(shared::lists::distinct(ids.clone()), ids);
    }
}
