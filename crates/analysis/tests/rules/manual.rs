//! `docs/rules.md` is made from the rules' own pages. `UPDATE_DOCS=1` rewrites it.

use std::{fmt::Write, fs};

use offlens_model::{Language, RuleExample, RulePage};

use crate::support::root;

const INTRODUCTION: &str = "# Rules

A rule looks for one kind of problem, and reports it as a finding. For each rule, this page says what happens, why it
matters, and when you can ignore it. The web page and `offlens explain RULE` show the same text.
[The model](model.md#savings) says how offlens estimates a saving, and when a finding is a warning.

This file is generated from `crates/analysis/src/rules/`.
";

fn manual() -> String {
    let (mut text, mut area) = (String::from(INTRODUCTION), String::new());
    for page in [offlens_analysis::rule_pages(), offlens_analysis::program_rule_pages()].concat() {
        if std::mem::replace(&mut area, page.area.clone()) != area {
            writeln!(text, "\n## {area}").unwrap();
        }
        let RulePage { id, what, why, ignore_when, .. } = page;
        writeln!(text, "\n### {id}\n\n{what}\n\n**Why it matters.** {why}\n\n**When to ignore it.** {ignore_when}")
            .unwrap();
        for RuleExample { language, before, after } in page.examples {
            let (name, fence) = if language == Language::Fortran { ("Fortran", "fortran") } else { ("C", "c") };
            writeln!(text, "\nAn example in {name}, before and after the fix:").unwrap();
            writeln!(text, "\n```{fence}\n{before}\n```\n\n```{fence}\n{after}\n```").unwrap();
        }
    }
    text
}

#[test]
fn the_manual_is_current() {
    let path = root().join("docs/rules.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, manual()).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == manual(), "run the tests with UPDATE_DOCS=1");
}
