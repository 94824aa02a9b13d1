//! `docs/rules.md` is made from the rules' own pages, and `docs/glossary.md` from the terms. `UPDATE_DOCS=1` rewrites both.

use std::{fmt::Write, fs};

use offlens_model::{Language, RuleExample, RulePage, glossary::TERMS};

use crate::support::root;

const INTRODUCTION: &str = "# Rules

A rule looks for one kind of problem, and reports it as a finding. For each rule, this page says what happens, why it
matters, and when you can ignore it. The web page and `offlens explain RULE` show the same text.
[The model](model.md#savings) says how offlens estimates a saving, and when a finding is a warning.

This file is generated from `crates/analysis/src/rules/`.
";

const GLOSSARY_INTRODUCTION: &str = "# Glossary

On the page, point at a word with a dotted underline to see its meaning. In a terminal, run `offlens explain TERM`.
This page is generated from `crates/model/src/glossary/terms.rs`.

| Term | Meaning |
|---|---|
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

fn glossary() -> String {
    let mut text = String::from(GLOSSARY_INTRODUCTION);
    for term in TERMS {
        writeln!(text, "| {} | {} |", term.name, term.meaning.replace('$', "\\$")).unwrap();
    }
    text
}

#[test]
fn the_manual_is_current() {
    assert_is_current("docs/rules.md", &manual());
}

#[test]
fn the_glossary_is_current() {
    assert_is_current("docs/glossary.md", &glossary());
}

fn assert_is_current(page: &str, text: &str) {
    let path = root().join(page);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, text).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == text, "run the tests with UPDATE_DOCS=1");
}
