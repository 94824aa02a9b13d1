//! The JSON of a comparison.

use offlens_model::{Change, Comparison, ItemChange, Totals};
use serde::Serialize;

use super::{
    SCHEMA,
    finding::{PublicFinding, public_findings},
};
use crate::released_names;

#[derive(Serialize)]
pub(super) struct PublicComparison<'a> {
    schema: u32,
    comparable: bool,
    verdict: &'a str,
    results: &'a str,
    time: Option<PublicTime<'a>>,
    time_per_step: Option<PublicTime<'a>>,
    before: &'a Totals,
    after: &'a Totals,
    changes: Vec<PublicChange<'a>>,
    fixed: Vec<PublicFinding>,
    new: Vec<PublicFinding>,
    remaining: Vec<PublicFinding>,
    unchecked: Vec<PublicFinding>,
    caveats: Vec<&'a String>,
}

impl<'a> From<&'a Comparison> for PublicComparison<'a> {
    fn from(comparison: &'a Comparison) -> Self {
        let [before, after] = &comparison.totals;
        let [inputs_before, inputs_after] = &comparison.inputs;
        Self {
            schema: SCHEMA,
            comparable: comparison.is_comparable(),
            verdict: &comparison.verdict,
            results: comparison.results.word(),
            time: comparison.time.as_ref().map(PublicTime::from),
            time_per_step: comparison.per_step.as_ref().map(PublicTime::from),
            before,
            after,
            changes: comparison.items.iter().map(PublicChange::from).collect(),
            fixed: public_findings(&comparison.fixed, inputs_before),
            new: public_findings(&comparison.new, inputs_after),
            remaining: public_findings(&comparison.remaining, inputs_after),
            unchecked: public_findings(&comparison.unchecked, inputs_before),
            caveats: comparison.reasons().chain(&comparison.checks).chain(&comparison.caveats).collect(),
        }
    }
}

#[derive(Serialize)]
struct PublicTime<'a> {
    of: &'a str,
    basis: &'a str,
    before_seconds: f64,
    after_seconds: f64,
}

impl<'a> From<&'a Change> for PublicTime<'a> {
    fn from(time: &'a Change) -> Self {
        Self {
            of: released_names::kind_of_time(&time.label),
            basis: time.basis.word(),
            before_seconds: time.before,
            after_seconds: time.after,
        }
    }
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

impl<'a> From<&'a ItemChange> for PublicChange<'a> {
    fn from(change: &'a ItemChange) -> Self {
        let [name_before, name_after] = change.names.each_ref().map(Option::as_deref);
        let [before, after] = change.values;
        Self { list: &change.list, measure: &change.measure, name_before, name_after, before, after }
    }
}
