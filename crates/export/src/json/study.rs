//! The JSON of a study.

use offlens_model::{
    ParameterKind, ParameterValue, Prose, Range, Scaling, Study, StudyChange, StudyItem, StudyRun, Totals,
};
use serde::{Serialize, Serializer};

use super::SCHEMA;
use crate::released_names;

#[derive(Serialize)]
pub(super) struct PublicStudy<'a> {
    schema: u32,
    verdict: &'a str,
    conclusions: &'a [Prose],
    time: Option<PublicTime<'a>>,
    parameter: Option<&'a str>,
    scaling: Option<&'a str>,
    exponent: Option<f64>,
    limiting_item: Option<&'a str>,
    noise: Option<f64>,
    forecast: Option<PublicForecast<'a>>,
    runs: Vec<PublicRun<'a>>,
    items: Vec<PublicItem<'a>>,
    changes: Vec<PublicChange<'a>>,
    caveats: Vec<&'a Prose>,
}

impl<'a> From<&'a Study> for PublicStudy<'a> {
    fn from(study: &'a Study) -> Self {
        let forecast = study.forecast.as_ref();
        Self {
            schema: SCHEMA,
            verdict: &study.verdict,
            conclusions: &study.conclusions,
            time: study
                .time
                .as_ref()
                .map(|time| PublicTime { of: released_names::kind_of_time(&time.label), basis: time.basis.word() }),
            parameter: study.parameter.as_ref().map(|parameter| parameter.name.as_str()),
            scaling: study.scaling.map(Scaling::word),
            exponent: study.exponent,
            limiting_item: study.limiting_item.map(|index| released_names::part_of_time(&study.items[index].name)),
            noise: study.noise,
            forecast: forecast
                .map(|forecast| PublicForecast { at: PublicValue(&forecast.at), seconds: forecast.seconds }),
            runs: study.runs.iter().map(PublicRun::from).collect(),
            items: study.items.iter().map(PublicItem::from).collect(),
            changes: study.changes.iter().map(PublicChange::from).collect(),
            caveats: study.grounds.iter().chain(&study.caveats).collect(),
        }
    }
}

#[derive(Serialize)]
struct PublicTime<'a> {
    of: &'a str,
    basis: &'a str,
}

#[derive(Serialize)]
struct PublicForecast<'a> {
    at: PublicValue<'a>,
    seconds: Range,
}

/// A date is a string, and a whole number has no decimal point.
struct PublicValue<'a>(&'a ParameterValue);

impl Serialize for PublicValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ParameterValue { parameter, value, text } = self.0;
        let whole = *value as u64;
        if parameter.kind == ParameterKind::Date {
            serializer.serialize_str(text)
        } else if whole as f64 == *value {
            serializer.serialize_u64(whole)
        } else {
            serializer.serialize_f64(*value)
        }
    }
}

fn by_name<S: Serializer>(values: &[ParameterValue], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(values.iter().map(|value| (&value.parameter.name, PublicValue(value))))
}

#[derive(Serialize)]
struct PublicRun<'a> {
    label: &'a str,
    #[serde(serialize_with = "by_name")]
    parameters: &'a [ParameterValue],
    outcome: &'a str,
    totals: &'a Totals,
    seconds: Option<f64>,
    speedup: Option<f64>,
    efficiency: Option<f64>,
    parts: Vec<PublicPart<'a>>,
    left_out: Option<&'a str>,
}

impl<'a> From<&'a StudyRun> for PublicRun<'a> {
    fn from(run: &'a StudyRun) -> Self {
        let parts = run.breakdown.iter().flat_map(|breakdown| &breakdown.parts);
        Self {
            label: &run.label,
            parameters: &run.parameters,
            outcome: run.outcome.word(),
            totals: &run.totals,
            seconds: run.seconds,
            speedup: run.speedup,
            efficiency: run.efficiency,
            parts: parts
                .map(|part| PublicPart { name: released_names::part_of_time(&part.label), seconds: part.value })
                .collect(),
            left_out: run.left_out.as_deref(),
        }
    }
}

#[derive(Serialize)]
struct PublicPart<'a> {
    name: &'a str,
    seconds: f64,
}

#[derive(Serialize)]
struct PublicItem<'a> {
    name: &'a str,
    kind: &'a str,
    basis: &'a str,
    seconds: &'a [Option<f64>],
    exponent: Option<f64>,
}

impl<'a> From<&'a StudyItem> for PublicItem<'a> {
    fn from(item: &'a StudyItem) -> Self {
        let StudyItem { name, kind, basis, seconds, exponent } = item;
        Self {
            name: released_names::part_of_time(name),
            kind: kind.word(),
            basis: basis.word(),
            seconds,
            exponent: *exponent,
        }
    }
}

#[derive(Serialize)]
struct PublicChange<'a> {
    runs: [usize; 2],
    comparable: bool,
    text: &'a str,
}

impl<'a> From<&'a StudyChange> for PublicChange<'a> {
    fn from(change: &'a StudyChange) -> Self {
        Self { runs: change.runs, comparable: change.is_comparable, text: &change.text }
    }
}
