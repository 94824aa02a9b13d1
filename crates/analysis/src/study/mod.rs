//! A series of runs: what became of the time along a parameter, which part is to blame, and what comes next.
//!
//! `series` first leaves out the runs that failed or are cut. `parameters` finds what tells the runs apart, and the
//! runs are sorted by it. The comparison's own code then picks one kind of time for all. `parts` splits that time,
//! and `items` follows each kernel and region through the runs. `scaling`, `growth`, `limit` and `forecast` draw the
//! conclusions as figures, which `tables` and `wording` write down.

mod changes;
mod forecast;
mod growth;
mod items;
mod limit;
mod parameters;
mod parts;
mod scaling;
mod series;
mod tables;
mod wording;

use offlens_model::{
    GivenParameter, Options, ParameterKind, Profile, Prose, Report, Study, StudyRun, StudyTime, code, limits,
    units::count,
};

use self::{
    forecast::{Forecast, NoForecast},
    items::Item,
    limit::Limit,
    scaling::ScalingEvidence,
    series::{Member, Series},
};
use crate::AnalysisError;

/// One run of a study, which the caller has analysed.
pub struct RunToStudy<'a> {
    /// The name of its file or folder, in which parameters are sought.
    pub label: String,
    pub profile: &'a Profile,
    pub options: &'a Options,
    pub report: Result<Report, AnalysisError>,
}

/// What the series shows, before it is put into words and tables.
struct Facts<'s, 'a> {
    series: &'s Series<'a>,
    /// `None` unless the parameter counts workers.
    scaling: Option<ScalingEvidence>,
    items: Vec<Item>,
    exponent: Option<f64>,
    noise: Option<f64>,
    limit: Option<Limit>,
    forecast: Result<Forecast, NoForecast>,
}

/// This runs no rule. A run without a report is left out, as long as two runs have one.
pub fn study_reports(runs: Vec<RunToStudy>, given: &[GivenParameter]) -> Result<Study, AnalysisError> {
    check_runs(&runs)?;
    let mut series = Series::new(runs, given)?;
    parts::add_breakdowns(&mut series);
    changes::leave_out_incomparable_runs(&mut series);

    let scaling = scaling::decide(&series);
    let items = items::follow(&series);
    let times = series.points(|_, member| member.seconds);
    let noise = growth::noise(&series);
    let facts = Facts {
        limit: limit::find(&series, scaling.as_ref().and_then(ScalingEvidence::scaling), &items),
        exponent: series.exponent(&times),
        forecast: forecast::next(&series, noise),
        series: &series,
        scaling,
        items,
        noise,
    };
    Ok(assemble(&facts))
}

fn check_runs(runs: &[RunToStudy]) -> Result<(), AnalysisError> {
    if runs.len() > limits::STUDY_RUNS {
        let [given, limit] = [runs.len(), limits::STUDY_RUNS].map(|runs| count(runs as u64));
        return Err(AnalysisError(format!(
            "These are {given} runs, and a study takes at most {limit}. If these files are the ranks of a few jobs, \
             put each job in its own folder."
        )));
    }
    if runs.iter().filter(|run| run.report.is_ok()).count() >= 2 {
        return Ok(());
    }
    let unread = runs.iter().find_map(|run| Some(format!("{}: {}", code(&run.label), run.report.as_ref().err()?)));
    Err(AnalysisError(unread.unwrap_or_else(|| {
        "A study needs at least two runs, and you gave one. Give a file or a folder for each run.".into()
    })))
}

fn assemble(facts: &Facts) -> Study {
    let series = facts.series;
    let comparisons = changes::between_neighbours(series);
    let runs: Vec<StudyRun> = series.members.iter().map(|member| study_run(facts, member)).collect();
    let (verdict, conclusions) = wording::verdict_and_conclusions(facts, &comparisons);
    Study {
        verdict,
        conclusions,
        time: series.time_kind().map(|kind| StudyTime { label: kind.label().into(), basis: kind.basis() }),
        parameter: series.parameter().cloned(),
        scaling: facts.scaling.as_ref().and_then(ScalingEvidence::scaling),
        items: facts.items.iter().filter_map(Item::timed).collect(),
        exponent: facts.exponent,
        limiting_item: facts.limit.as_ref().map(|limit| limit.item),
        noise: facts.noise,
        forecast: facts.forecast.as_ref().ok().map(|forecast| forecast.expected.clone()),
        changes: comparisons.iter().map(|neighbours| wording::change(facts, neighbours)).collect(),
        tables: tables::all(facts, &runs),
        grounds: wording::grounds(facts),
        caveats: wording::caveats(facts),
        runs,
    }
}

fn study_run(facts: &Facts, member: &Member) -> StudyRun {
    let series = facts.series;
    let scaling = facts.scaling.as_ref().and_then(ScalingEvidence::scaling);
    let ideal_seconds = scaling.and_then(|scaling| series.ideal_seconds(scaling, member));
    StudyRun {
        given_index: member.given_index,
        label: member.label.clone(),
        parameters: member.parameters.clone(),
        outcome: member.outcome(),
        verdict: verdict_with_notes(&member.report),
        totals: member.report.totals.clone(),
        seconds: member.seconds,
        speedup: series.speedup(member),
        efficiency: scaling.and_then(|scaling| series.efficiency(scaling, member)),
        ideal_seconds,
        breakdown: member.breakdown.clone(),
        left_out: member.exclusion.as_ref().map(|exclusion| wording::exclusion(member, exclusion)),
    }
}

/// A run's row has no other place for what qualifies its verdict.
fn verdict_with_notes(report: &Report) -> Prose {
    [std::slice::from_ref(&report.verdict), &report.verdict_notes].concat().join(" ")
}

/// Whether a time can go with a power of such a parameter.
fn is_amount(kind: ParameterKind) -> bool {
    matches!(kind, ParameterKind::Workers | ParameterKind::Size)
}
