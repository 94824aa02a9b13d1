//! Findings as SARIF 2.1.0, so that editors and code review show them on their source lines.

mod fingerprint;
mod formatter;
mod schema;
mod uri;

use base64::{Engine, prelude::BASE64_STANDARD};
use offlens_model::{Applicability, Edit, Finding, Input, Location, Position, PositionKind, Report, RulePage, units};

use self::schema::{
    SarifArtifactChange, SarifArtifactContent, SarifArtifactLocation, SarifBinaryRegion, SarifFingerprints, SarifFix,
    SarifFixProperties, SarifLocation, SarifLog, SarifMessage, SarifPhysicalLocation, SarifReplacement,
    SarifReportingDescriptor, SarifResult, SarifRun, SarifTextRegion, SarifTool, SarifToolComponent,
};
use crate::{position, printable};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// `pages` describe the rules. Those that have no finding in the report are left out.
pub fn report(report: &Report, pages: &[RulePage]) -> String {
    let has_finding = |page: &&RulePage| report.findings.iter().any(|finding| finding.rule.as_str() == page.id);
    let rules = pages.iter().filter(has_finding).map(rule).collect();
    let driver = SarifToolComponent { name: "offlens", version: env!("CARGO_PKG_VERSION"), rules };
    let findings = report.findings.iter().zip(fingerprint::fingerprints(&report.findings));
    let results = findings.map(|(finding, fingerprint)| result(finding, fingerprint, report)).collect();
    let run = SarifRun { tool: SarifTool { driver }, results };
    formatter::to_text(&SarifLog { schema: SCHEMA, version: "2.1.0", runs: vec![run] })
}

/// Escapes braces, which SARIF would take for placeholders, and `[text](target)`, which it would take for a link.
fn message(text: &str) -> SarifMessage {
    SarifMessage { text: printable(text).replace('{', "{{").replace('}', "}}").replace("](", "] (") }
}

fn rule(page: &RulePage) -> SarifReportingDescriptor {
    SarifReportingDescriptor {
        id: page.id.clone(),
        short_description: message(&page.what),
        full_description: message(&page.why),
        help: message(&page.ignore_when),
    }
}

fn result(finding: &Finding, fingerprint: String, report: &Report) -> SarifResult {
    SarifResult {
        rule_id: finding.rule.to_string(),
        level: finding.severity.word(),
        message: message(&as_paragraph(finding)),
        locations: best_location(finding, report).into_iter().collect(),
        partial_fingerprints: SarifFingerprints { finding: fingerprint },
        fixes: fix(finding, &report.inputs).into_iter().collect(),
    }
}

fn as_paragraph(finding: &Finding) -> String {
    let mut sentences = vec![format!("{}.", finding.title.trim_end_matches('.'))];
    sentences.extend(finding.detail.iter().cloned());
    sentences.extend(finding.why.clone());
    sentences.extend(crate::condition_in_one_line(finding));
    sentences.push(finding.advice.clone());
    sentences.extend(finding.check.clone());
    if let Some(saving) = &finding.saving {
        sentences.push(format!("Saves {}.", units::seconds_range(saving.seconds)));
    }
    sentences.join(" ")
}

/// Prefers a source file among the inputs, then the file that the log names, and then the log itself.
fn best_location(finding: &Finding, report: &Report) -> Option<SarifLocation> {
    if let Some(statement) = statement_in_source_file(finding, &report.inputs) {
        return location_in_input(statement, &report.inputs);
    }
    if let Some(Location { file: Some(file), line }) = &finding.location {
        return Some(location_of_line(file, u64::from(*line)));
    }
    let in_log = match finding.evidence.first() {
        Some(evidence) => evidence.at,
        None => report.recognised.first()?.first,
    };
    location_in_input(in_log, &report.inputs)
}

/// The position of the finding's statement, unless its input has another name than the file that the log names.
fn statement_in_source_file(finding: &Finding, inputs: &[Input]) -> Option<Position> {
    let statement = finding.statement_at?;
    let input = inputs.get(statement.input as usize)?;
    if let Some(logged_name) = finding.location.as_ref().and_then(Location::file_name)
        && input.name.rsplit('/').next() != Some(logged_name)
    {
        return None;
    }
    Some(statement)
}

/// SARIF has no region for a row or an event, so the location is then the whole file, and its message names the spot.
fn location_in_input(at: Position, inputs: &[Input]) -> Option<SarifLocation> {
    let path = &inputs.get(at.input as usize)?.name;
    if at.kind == PositionKind::Line {
        return Some(location_of_line(path, at.number));
    }
    Some(SarifLocation {
        physical_location: SarifPhysicalLocation { artifact_location: artifact(path), region: None },
        message: Some(message(&position::describe(at, inputs, str::to_owned))),
    })
}

fn location_of_line(path: &str, line: u64) -> SarifLocation {
    let region = Some(SarifTextRegion { start_line: line.max(1) });
    let physical_location = SarifPhysicalLocation { artifact_location: artifact(path), region };
    SarifLocation { physical_location, message: None }
}

fn artifact(path: &str) -> SarifArtifactLocation {
    SarifArtifactLocation { uri: uri::from_path(path) }
}

/// The finding's edits, with one change for each file.
fn fix(finding: &Finding, inputs: &[Input]) -> Option<SarifFix> {
    let fix = finding.fix.as_ref().filter(|fix| !fix.edits.is_empty())?;
    let mut edits: Vec<&Edit> = fix.edits.iter().collect();
    edits.sort_by_key(|edit| (edit.input, edit.bytes.start, edit.bytes.end));
    let mut artifact_changes = Vec::new();
    for edits_of_file in edits.chunk_by(|edit, next| edit.input == next.input) {
        let input = inputs.get(edits_of_file[0].input as usize)?;
        let replacements = edits_of_file.iter().copied().map(replacement).collect();
        artifact_changes.push(SarifArtifactChange { artifact_location: artifact(&input.name), replacements });
    }
    let description = match (fix.applicability, crate::condition_in_one_line(finding)) {
        (Applicability::Conditional, Some(condition)) => message(&format!("{condition} {}", finding.advice)),
        _ => message(&finding.advice),
    };
    let properties = SarifFixProperties { applicability: fix.applicability.word() };
    Some(SarifFix { description, artifact_changes, properties })
}

fn replacement(edit: &Edit) -> SarifReplacement {
    let byte_length = edit.bytes.end.saturating_sub(edit.bytes.start);
    SarifReplacement {
        deleted_region: SarifBinaryRegion { byte_offset: edit.bytes.start, byte_length },
        inserted_content: SarifArtifactContent { text: edit.text.clone(), binary: BASE64_STANDARD.encode(&edit.text) },
    }
}
