//! The public JSON, the same from the command line and from JavaScript. A key may be added here,
//! and never renamed or removed; `docs/cli.md` describes each.

use offlens_model::{Change, Comparison, Finding, ItemChange, Location, Range, Report, Totals};
use serde::{Deserialize, Serialize};

const SCHEMA: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PublicReport {
    schema: u32,
    verdict: String,
    totals: Totals,
    findings: Vec<PublicFinding>,
    saving_seconds: Option<Range>,
    forecast: Option<PublicForecast>,
    hardware: Option<PublicHardware>,
    caveats: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PublicFinding {
    rule: String,
    severity: String,
    location: Option<PublicLocation>,
    saving_seconds: Option<Range>,
    title: String,
    detail: String,
    condition: Option<String>,
    fix: String,
    evidence: Vec<PublicEvidence>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PublicLocation {
    file: Option<String>,
    line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PublicEvidence {
    /// The place of the input among those given, from 0. Its name differs between a page and a shell.
    input: u32,
    line: u64,
    text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PublicForecast {
    of: String,
    before_seconds: Range,
    after_seconds: Range,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PublicHardware {
    device: Option<String>,
    link: Option<String>,
}

impl From<&Report> for PublicReport {
    fn from(report: &Report) -> Self {
        Self {
            schema: SCHEMA,
            verdict: report.verdict.clone(),
            totals: report.totals.clone(),
            findings: findings(&report.findings),
            saving_seconds: report.saving,
            forecast: report.forecast.as_ref().map(|forecast| PublicForecast {
                of: forecast.of.clone(),
                before_seconds: forecast.before,
                after_seconds: forecast.after,
            }),
            hardware: (report.hardware.as_ref())
                .map(|used| PublicHardware { device: used.device.clone(), link: used.link.clone() }),
            caveats: report.caveats.iter().map(|caveat| caveat.text.clone()).collect(),
        }
    }
}

fn findings(findings: &[Finding]) -> Vec<PublicFinding> {
    let location = |at: &Location| PublicLocation { file: at.file.as_deref().map(String::from), line: at.line };
    let finding = |finding: &Finding| PublicFinding {
        rule: finding.rule.to_string(),
        severity: finding.severity.word().into(),
        location: finding.location.as_ref().map(location),
        saving_seconds: finding.saving.as_ref().map(|saving| saving.seconds),
        title: finding.title.clone(),
        detail: finding.detail.join("\n\n"),
        condition: finding.condition.clone(),
        fix: finding.advice.clone(),
        evidence: (finding.evidence.iter())
            .map(|line| PublicEvidence { input: line.at.input, line: line.at.number, text: line.text.to_string() })
            .collect(),
    };
    findings.iter().map(finding).collect()
}

#[derive(Serialize)]
struct PublicComparison<'a> {
    schema: u32,
    verdict: &'a str,
    time: Option<PublicTime<'a>>,
    before: &'a Totals,
    after: &'a Totals,
    changes: Vec<PublicChange<'a>>,
    fixed: Vec<PublicFinding>,
    new: Vec<PublicFinding>,
    remaining: Vec<PublicFinding>,
    caveats: &'a [String],
}

#[derive(Serialize)]
struct PublicTime<'a> {
    of: &'a str,
    basis: &'a str,
    before_seconds: f64,
    after_seconds: f64,
}

#[derive(Serialize)]
struct PublicChange<'a> {
    list: &'a str,
    measure: &'a str,
    name_before: Option<&'a str>,
    name_after: Option<&'a str>,
    before: Option<f64>,
    after: Option<f64>,
}

pub fn report(report: &Report) -> String {
    write(&PublicReport::from(report))
}

pub fn comparison(comparison: &Comparison) -> String {
    write(&PublicComparison {
        schema: SCHEMA,
        verdict: &comparison.verdict,
        time: comparison.time.as_ref().map(|Change { label, basis, before, after, .. }| PublicTime {
            of: label,
            basis: basis.word(),
            before_seconds: *before,
            after_seconds: *after,
        }),
        before: &comparison.totals[0],
        after: &comparison.totals[1],
        changes: (comparison.items.iter())
            .map(|ItemChange { list, measure, names, values }| PublicChange {
                list,
                measure,
                name_before: names[0].as_deref(),
                name_after: names[1].as_deref(),
                before: values[0],
                after: values[1],
            })
            .collect(),
        fixed: findings(&comparison.fixed),
        new: findings(&comparison.new),
        remaining: findings(&comparison.remaining),
        caveats: &comparison.caveats,
    })
}

fn write(value: &impl Serialize) -> String {
    // Only a map with keys other than strings can fail, and these types hold none.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
