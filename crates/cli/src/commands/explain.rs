//! `offlens explain`: the manual pages of the rules, and the glossary.

use anyhow::Result;
use offlens_export::document::{self, DocumentBlock};
use offlens_model::{
    RulePage, code,
    glossary::{TERMS, Term},
};

use super::reference::unknown_id;
use crate::output;

const WHOLE_GLOSSARY: &str = "glossary";

/// A term of several words may come as several arguments.
pub fn explain(words: &[String]) -> Result<String> {
    let pages = super::program::all_rule_pages();
    let name = words.join(" ");
    if name.is_empty() {
        return Ok(output::text(&[rules_by_area(&pages), term_names()].concat()));
    }
    if name.eq_ignore_ascii_case(WHOLE_GLOSSARY) {
        return Ok(output::text(&TERMS.iter().map(meaning).collect::<Vec<_>>()));
    }
    if let Some(page) = pages.iter().find(|page| page.id.eq_ignore_ascii_case(&name)) {
        return Ok(output::text(&document::rule_page(page)));
    }
    if let Some(term) = Term::named(&name) {
        return Ok(output::text(&[meaning(term)]));
    }
    let known: Vec<&str> =
        pages.iter().map(|page| page.id.as_str()).chain(TERMS.iter().map(|term| term.name)).collect();
    Err(unknown_id("rule or term", &name, &known, "explain"))
}

fn rules_by_area(pages: &[RulePage]) -> Vec<DocumentBlock> {
    let mut blocks = Vec::new();
    for pages_of_area in pages.chunk_by(|page, next| page.area == next.area) {
        let rules = pages_of_area.iter().map(|page| format!("{}: {}", code(&page.id), page.what));
        blocks.push(DocumentBlock::Heading(pages_of_area[0].area.clone()));
        blocks.push(DocumentBlock::List(rules.collect()));
    }
    blocks
}

fn term_names() -> Vec<DocumentBlock> {
    let names: Vec<&str> = TERMS.iter().map(|term| term.name).collect();
    vec![
        DocumentBlock::Heading("Terms".into()),
        DocumentBlock::Paragraph(format!("{}.", names.join(", "))),
        DocumentBlock::Paragraph(format!(
            "`offlens explain TERM` explains one term, and `offlens explain {WHOLE_GLOSSARY}` explains them all."
        )),
    ]
}

fn meaning(term: &Term) -> DocumentBlock {
    DocumentBlock::Labelled(term.name, term.meaning.into())
}
