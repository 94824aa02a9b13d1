//! The JSON of a finding, in a report and in a comparison.

use offlens_model::{Evidence, Finding, Input, Location, PositionKind, Range};
use serde::Serialize;

use crate::position;

/// `inputs` are those of the run that has these findings.
pub(super) fn public_findings(findings: &[Finding], inputs: &[Input]) -> Vec<PublicFinding> {
    findings.iter().map(|finding| PublicFinding::new(finding, inputs)).collect()
}

#[derive(Serialize)]
pub(super) struct PublicFinding {
    rule: String,
    severity: &'static str,
    location: Option<PublicLocation>,
    saving_seconds: Option<Range>,
    saving_alone_seconds: Option<Range>,
    title: String,
    detail: String,
    condition: Option<String>,
    fix: String,
    edits: Option<Vec<PublicEdit>>,
    applicability: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    evidence: Vec<PublicEvidence>,
}

impl PublicFinding {
    fn new(finding: &Finding, inputs: &[Input]) -> Self {
        Self {
            rule: finding.rule.to_string(),
            severity: finding.severity.word(),
            location: finding.location.as_ref().map(PublicLocation::from),
            saving_seconds: finding.saving.as_ref().map(|saving| saving.seconds),
            saving_alone_seconds: finding.saving.as_ref().map(|saving| saving.seconds_alone),
            title: finding.title.clone(),
            detail: paragraphs(finding.detail.iter().chain(&finding.why)),
            condition: finding.condition.clone(),
            fix: paragraphs([&finding.advice].into_iter().chain(&finding.check)),
            edits: public_edits(finding, inputs),
            applicability: finding.fix.as_ref().map(|fix| fix.applicability.word()),
            diff: finding.fix.as_ref().map(|fix| fix.diff.text().into_owned()),
            evidence: finding.evidence.iter().map(|evidence| PublicEvidence::new(evidence, inputs)).collect(),
        }
    }
}

fn paragraphs<'a>(texts: impl Iterator<Item = &'a String>) -> String {
    texts.cloned().collect::<Vec<_>>().join("\n\n")
}

#[derive(Serialize)]
struct PublicLocation {
    file: Option<String>,
    line: u32,
}

impl From<&Location> for PublicLocation {
    fn from(location: &Location) -> Self {
        Self { file: location.file.as_deref().map(String::from), line: location.line }
    }
}

/// Replaces the bytes of `file` from `start` up to, but not including, `end`.
#[derive(Serialize)]
struct PublicEdit {
    file: String,
    start: u64,
    end: u64,
    text: String,
}

fn public_edits(finding: &Finding, inputs: &[Input]) -> Option<Vec<PublicEdit>> {
    let mut edits = Vec::new();
    for edit in &finding.fix.as_ref().filter(|fix| !fix.edits.is_empty())?.edits {
        let file = inputs.get(edit.input as usize)?.name.to_string();
        edits.push(PublicEdit { file, start: edit.bytes.start, end: edit.bytes.end, text: edit.text.clone() });
    }
    Some(edits)
}

/// A line, a row or an event. `line` is always written, because it was released before the other two existed.
#[derive(Default, Serialize)]
struct PublicEvidence {
    /// The index of the input among those given. Its name would differ between the page and a shell.
    input: u32,
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<u64>,
    text: String,
}

impl PublicEvidence {
    fn new(evidence: &Evidence, inputs: &[Input]) -> Self {
        let number = Some(evidence.at.number);
        let common = Self { input: evidence.at.input, text: evidence.text.to_string(), ..Self::default() };
        match evidence.at.kind {
            PositionKind::Line => Self { line: number, ..common },
            PositionKind::Event => Self { event: number, ..common },
            PositionKind::Row { .. } => {
                let table = position::table_name(evidence.at, inputs).map(String::from);
                Self { table, row: number, ..common }
            }
        }
    }
}
