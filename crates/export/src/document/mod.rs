//! What is said and in which order, apart from how a terminal or Markdown shows it.

mod comparison;
mod findings;
mod grid;
mod grounds;
mod report;
mod study;

use offlens_model::{Prose, RulePage, Severity};

pub use self::{
    comparison::comparison,
    findings::summary_of,
    grid::{Grid, GridBar, GridColumn, table},
    report::report,
    study::study,
};

/// Heads the last part of a report, a comparison and a study.
const GROUNDS_HEADING: &str = "Inputs, assumptions and limits";

#[derive(Clone, Debug, PartialEq)]
pub enum DocumentBlock {
    /// The opening sentences.
    Lead(Prose),
    Heading(Prose),
    Paragraph(Prose),
    /// A paragraph after a label, such as "How to check".
    Labelled(&'static str, Prose),
    /// A remark of less importance.
    Aside(Prose),
    /// A paragraph that few readers need. Where the format allows, only its label shows until it is opened.
    Folded(&'static str, Prose),
    List(Vec<Prose>),
    Code(String),
    /// A unified diff, to be read. The exact bytes are in the report.
    Diff(String),
    Excerpt(Vec<ExcerptLine>),
    Grid(Grid),
    Card(Card),
}

/// A line that is quoted from a log or a source file.
#[derive(Clone, Debug, PartialEq)]
pub struct ExcerptLine {
    pub place: String,
    pub text: String,
}

/// One finding.
#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    /// Such as "2." or "2.1".
    pub number: String,
    pub severity: Severity,
    pub title: Prose,
    /// The place, the saving and the rule, on one line.
    pub facts: Prose,
    pub body: Vec<DocumentBlock>,
}

pub fn rule_page(page: &RulePage) -> Vec<DocumentBlock> {
    let mut blocks = vec![
        DocumentBlock::Heading(page.id.clone()),
        DocumentBlock::Paragraph(page.what.clone()),
        DocumentBlock::Labelled("Why it matters", page.why.clone()),
        DocumentBlock::Labelled("When to ignore it", page.ignore_when.clone()),
    ];
    for example in &page.examples {
        let language = example.language.name();
        for (when, code) in [("before", &example.before), ("after", &example.after)] {
            blocks.push(DocumentBlock::Heading(format!("{language}, {when} the fix")));
            blocks.push(DocumentBlock::Code(code.clone()));
        }
    }
    blocks
}
