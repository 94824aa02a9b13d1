//! The findings of a report, as cards. A finding that is part of another stands inside that one's card.

use offlens_model::{Finding, Input, Prose, Report, Saving, Severity, code, units};

use super::{Card, DocumentBlock, ExcerptLine, grounds::evidence_place};

/// Judged: three lines are enough to find the spot in the log. The JSON has all the evidence.
const MAX_EVIDENCE_LINES: usize = 3;
/// Judged: a note should take less room than a warning.
const MAX_EVIDENCE_LINES_OF_NOTE: usize = 1;

pub(super) fn findings(report: &Report) -> Vec<DocumentBlock> {
    let all = &report.findings;
    if all.is_empty() {
        return Vec::new();
    }
    let mut blocks = vec![DocumentBlock::Heading("Findings".into())];
    let outermost = all.iter().filter(|finding| !all.iter().any(|whole| stands_inside(finding, whole)));
    for (number, whole) in (1..).zip(outermost) {
        let mut body = explanation(whole, &report.inputs);
        for (part_number, part) in (1..).zip(all.iter().filter(|part| stands_inside(part, whole))) {
            let mut part_body: Vec<DocumentBlock> = part.detail.iter().cloned().map(DocumentBlock::Paragraph).collect();
            part_body.extend(part.condition.iter().flat_map(|text| condition(text)));
            body.push(card(format!("{number}.{part_number}"), part, part_body));
        }
        blocks.push(card(format!("{number}."), whole, body));
    }
    let findings_with_saving = all.iter().filter(|finding| finding.saving.is_some()).count();
    if let Some(total) = report.saving
        && findings_with_saving > 1
    {
        blocks
            .push(DocumentBlock::Paragraph(format!("Together, all these fixes save {}.", units::seconds_range(total))));
    }
    blocks
}

/// Cards nest only one level deep, so a part of a part gets a card of its own.
fn stands_inside(part: &Finding, whole: &Finding) -> bool {
    whole.part_of.is_none() && part.part_of.as_ref() == Some(&whole.id)
}

/// A finding's sentences, without its diff, its check and its evidence.
pub fn summary_of(number: usize, finding: &Finding) -> DocumentBlock {
    card(format!("{number}."), finding, sentences(finding))
}

pub(super) fn card(number: String, finding: &Finding, body: Vec<DocumentBlock>) -> DocumentBlock {
    let mut facts: Vec<Prose> = Vec::new();
    facts.extend(place_fact(finding));
    facts.extend(finding.saving.as_ref().map(saving_fact));
    facts.extend(finding.fix.as_ref().map(|fix| format!("{} patch", fix.applicability.word())));
    facts.push(finding.rule.to_string());
    let title = finding.title.clone();
    DocumentBlock::Card(Card { number, severity: finding.severity, title, facts: facts.join(" · "), body })
}

/// The finding's place, unless its title has just given the file and the line.
fn place_fact(finding: &Finding) -> Option<Prose> {
    let location = finding.location.as_ref()?;
    if location.file.is_none() {
        return Some(location.to_string());
    }
    let place = code(&location.to_string());
    if finding.title.contains(&place) {
        return None;
    }
    Some(place)
}

fn saving_fact(saving: &Saving) -> Prose {
    let share = saving.share.map(|share| format!(", {} of the time", units::percent(share))).unwrap_or_default();
    format!("saves {}{share}, {}", units::seconds_range(saving.seconds), saving.basis.word())
}

fn sentences(finding: &Finding) -> Vec<DocumentBlock> {
    let mut body = Vec::new();
    body.extend(finding.detail.iter().cloned().map(DocumentBlock::Paragraph));
    body.extend(finding.why.clone().map(|why| DocumentBlock::Labelled(finding.why_heading(), why)));
    body.extend(finding.condition.iter().flat_map(|text| condition(text)));
    if !finding.advice.is_empty() {
        body.push(DocumentBlock::Labelled(finding.advice_heading(), finding.advice.clone()));
    }
    body
}

/// A condition with several checks has one on each line, after "- ".
fn condition(text: &str) -> Vec<DocumentBlock> {
    match text.strip_prefix("- ") {
        Some(checks) => vec![
            DocumentBlock::Labelled("Condition", "All of these must be true.".into()),
            DocumentBlock::List(checks.split("\n- ").map(Prose::from).collect()),
        ],
        None => vec![DocumentBlock::Labelled("Condition", text.into())],
    }
}

fn explanation(finding: &Finding, inputs: &[Input]) -> Vec<DocumentBlock> {
    let mut body = Vec::new();
    if let Some(statement) = &finding.statement
        && let Some(location) = &finding.location
    {
        body.extend(excerpt(vec![(location.line.to_string(), statement)]));
    }
    body.extend(sentences(finding));
    body.extend(finding.snippet.clone().map(DocumentBlock::Code));
    body.extend(finding.fix.as_ref().map(|fix| DocumentBlock::Diff(fix.diff.text().into_owned())));
    body.extend(finding.check.clone().map(|check| DocumentBlock::Labelled("How to check", check)));
    let max_lines = if finding.severity == Severity::Note { MAX_EVIDENCE_LINES_OF_NOTE } else { MAX_EVIDENCE_LINES };
    let shown = finding.evidence.iter().take(max_lines);
    let quoted = shown.map(|evidence| (evidence_place(evidence.at, inputs), &*evidence.text)).collect();
    if let Some(evidence) = excerpt(quoted) {
        // Without a label, these lines would look like a part of the check above them.
        body.extend([DocumentBlock::Labelled("Evidence", Prose::new()), evidence]);
    }
    if let Some(saving) = &finding.saving
        && !saving.assumption.is_empty()
    {
        body.push(DocumentBlock::Folded("How the saving was estimated", saving.assumption.clone()));
    }
    body
}

/// Quotes each text after its place. Anonymising empties the texts, and then there is no excerpt.
fn excerpt(places_and_texts: Vec<(String, &str)>) -> Option<DocumentBlock> {
    let mut lines = Vec::new();
    for (place, text) in places_and_texts {
        if !text.is_empty() {
            lines.push(ExcerptLine { place, text: text.trim().into() });
        }
    }
    if lines.is_empty() {
        return None;
    }
    Some(DocumentBlock::Excerpt(lines))
}
