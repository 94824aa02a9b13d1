//! The JSON of a report.

use offlens_model::{Forecast, HardwareUsed, NextLog, Question, Range, Report, Totals};
use serde::Serialize;

use super::{
    SCHEMA,
    finding::{PublicFinding, public_findings},
};
use crate::released_names;

#[derive(Serialize)]
pub struct PublicReport {
    schema: u32,
    outcome: &'static str,
    verdict: String,
    next_step: Option<PublicNextStep>,
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<PublicQuestion>,
    totals: Totals,
    findings: Vec<PublicFinding>,
    saving_seconds: Option<Range>,
    forecast: Option<PublicForecast>,
    hardware: Option<PublicHardware>,
    caveats: Vec<String>,
}

impl From<&Report> for PublicReport {
    fn from(report: &Report) -> Self {
        let other_caveats = report.caveats.iter().map(|caveat| &caveat.text);
        Self {
            schema: SCHEMA,
            outcome: report.outcome.word(),
            verdict: report.verdict.clone(),
            next_step: report.next_step.as_ref().map(PublicNextStep::from),
            question: report.question.as_ref().map(PublicQuestion::from),
            totals: report.totals.clone(),
            findings: public_findings(&report.findings, &report.inputs),
            saving_seconds: report.saving,
            forecast: report.forecast.as_ref().map(PublicForecast::from),
            hardware: report.hardware.as_ref().map(PublicHardware::from),
            caveats: report.verdict_notes.iter().chain(other_caveats).cloned().collect(),
        }
    }
}

#[derive(Serialize)]
struct PublicNextStep {
    gives: String,
    command: String,
}

impl From<&NextLog> for PublicNextStep {
    fn from(log: &NextLog) -> Self {
        Self { gives: log.gives.clone(), command: log.command.clone() }
    }
}

#[derive(Serialize)]
struct PublicQuestion {
    text: String,
    assumed: &'static str,
    if_ranks: &'static str,
    if_runs: &'static str,
}

impl From<&Question> for PublicQuestion {
    fn from(question: &Question) -> Self {
        Self {
            text: question.text.clone(),
            assumed: if question.assumes_ranks { "ranks" } else { "runs" },
            if_ranks: "offlens analyze --ranks",
            if_runs: "offlens study",
        }
    }
}

#[derive(Serialize)]
struct PublicForecast {
    of: String,
    before_seconds: Range,
    after_seconds: Range,
}

impl From<&Forecast> for PublicForecast {
    fn from(forecast: &Forecast) -> Self {
        Self {
            of: released_names::kind_of_time(&forecast.of).into(),
            before_seconds: forecast.before,
            after_seconds: forecast.after,
        }
    }
}

#[derive(Serialize)]
pub(super) struct PublicHardware {
    device: Option<String>,
    link: Option<String>,
}

impl From<&HardwareUsed> for PublicHardware {
    fn from(hardware: &HardwareUsed) -> Self {
        Self { device: hardware.device.clone(), link: hardware.link.clone() }
    }
}
