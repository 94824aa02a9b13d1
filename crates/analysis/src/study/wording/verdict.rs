//! The two sentences of a study's verdict, and the conclusions that follow them.

use offlens_model::{MismatchKind, Outcome, Prose, Scaling, Severity, code, commands, units};

use super::{
    capitalised, list_of, name_of_parameter, opening::opening, phrase_of_item, phrase_of_run, phrase_of_time,
    phrase_of_value, write_exponent,
};
use crate::{
    rules::wording::phrases::paragraph,
    study::{
        Facts,
        changes::Neighbours,
        forecast::NoForecast,
        growth::Point,
        scaling::{ScalingEvidence, WorkMeasure},
        series::{Exclusion, Member, Series, ideal},
    },
};

/// Judged: computing centres commonly ask for this efficiency before they grant more nodes.
const MIN_USEFUL_EFFICIENCY: f64 = 0.7;
/// Judged: single runs of one program differ by less than this factor.
const MIN_FACTOR_OF_SLOWDOWN: f64 = 1.1;

/// One thing that the study shows. Only its statement can become part of the verdict.
pub struct Conclusion {
    pub statement: Prose,
    pub explanation: Option<Prose>,
}

impl Conclusion {
    pub fn plain(statement: Prose) -> Self {
        Self { statement, explanation: None }
    }

    fn explained(statement: Prose, explanation: Prose) -> Self {
        Self { statement, explanation: Some(explanation) }
    }

    fn paragraph(self) -> Prose {
        paragraph([self.statement].into_iter().chain(self.explanation))
    }
}

/// The verdict's second sentence is the gravest of the conclusions. What explains the two sentences follows first.
pub fn verdict_and_conclusions(facts: &Facts, neighbours: &[Neighbours]) -> (Prose, Vec<Prose>) {
    let series = facts.series;
    let conclusions = [
        doubtful_order(series).map(Conclusion::plain),
        other_programs(series, neighbours).map(Conclusion::plain),
        unseen_scaling(facts).filter(|_| series.is_time_modelled()),
        left_out_runs(series).map(Conclusion::plain),
        unexplained_differences(facts, neighbours).map(Conclusion::plain),
        undecided_scaling(facts).map(Conclusion::plain),
        limiting_part(facts),
        unseen_scaling(facts).filter(|_| !series.is_time_modelled()),
    ];
    let remarks = [
        slowdown(facts),
        useful_workers(facts),
        forecast(facts),
        growth_of_bytes(series),
        noise(facts),
        state_of_last_run(series),
    ];
    let mut conclusions = conclusions.into_iter().flatten().chain(remarks.into_iter().flatten().map(Conclusion::plain));
    let first = opening(facts);
    let second =
        conclusions.next().unwrap_or_else(|| Conclusion::plain("The rows below say what each log shows.".into()));
    let explanations = second.explanation.into_iter().chain(first.explanation);
    let verdict = format!("{} {}", first.statement, second.statement);
    (verdict, explanations.chain(conclusions.map(Conclusion::paragraph)).collect())
}

fn doubtful_order(series: &Series) -> Option<Prose> {
    let axis = series.axis.as_ref()?;
    Some(format!(
        "The values of {} are in a different order than {} in the names, so check that each run has the right value.",
        code(&axis.parameter.name),
        code(&axis.contradicted_by.as_ref()?.name)
    ))
}

fn other_programs(series: &Series, neighbours: &[Neighbours]) -> Option<Prose> {
    let pair = neighbours.iter().find(|pair| pair.shares_no_kernel())?;
    let [before, after] = pair.runs.map(|run| code(&series.members[run].label));
    Some(format!("{before} and {after} have no kernel in common, so check that they are runs of the same program."))
}

/// A time without MPI can scale perfectly while the run does not.
fn unseen_scaling(facts: &Facts) -> Option<Conclusion> {
    let series = facts.series;
    if facts.scaling.is_none() || series.time.is_none() || series.is_time_of_whole_run() {
        return None;
    }
    let command = code(commands::trace_of_each_rank(series.counted().last()?.context.vendor()));
    let unseen = if series.is_time_modelled() { "the kernels, the CPU or MPI" } else { "the CPU or MPI" };
    Some(Conclusion::explained(
        format!("These logs do not time {unseen}, so they cannot show how the whole run scales."),
        format!("To measure the whole run, use {command}."),
    ))
}

fn left_out_runs(series: &Series) -> Option<Prose> {
    let is_amiss = |member: &&Member| !matches!(member.exclusion, None | Some(Exclusion::OtherSeries { .. }));
    let left_out: Vec<&Member> = series.members.iter().filter(is_amiss).collect();
    let what_happened = |member: &Member| match &member.exclusion {
        Some(Exclusion::Failed | Exclusion::Crashed(_)) => "failed",
        Some(Exclusion::Cut | Exclusion::LostResult(_)) => "may be incomplete",
        Some(Exclusion::Incomparable { mismatch, .. }) if mismatch.kind == MismatchKind::OtherResults => {
            "printed results that differ from the first run's"
        }
        Some(Exclusion::Incomparable { .. }) => "did different work from the first run",
        _ => "gave no time",
    };
    let what = what_happened(left_out.first()?);
    let names = list_of(left_out.iter().map(|member| code(&member.label)).collect());
    let are = if left_out.len() == 1 { "is" } else { "are" };
    if left_out.iter().all(|member| what_happened(member) == what) {
        return Some(format!("{names} {what}, and {are} left out."));
    }
    Some(format!("{names} failed or cannot be compared, and are left out."))
}

/// Along an amount such runs keep their figures, since the amount may well explain more than the logs can tell.
fn unexplained_differences(facts: &Facts, neighbours: &[Neighbours]) -> Option<Prose> {
    let series = facts.series;
    let scaling = facts.scaling.as_ref().and_then(ScalingEvidence::scaling);
    neighbours.iter().filter(|_| series.is_along_amount()).find_map(|pair| {
        let [before, after] = pair.runs.map(|run| code(&series.members[run].label));
        let what = match pair.unexplained_mismatch(series, scaling)?.kind {
            MismatchKind::OtherResults => "do not print the same valid results",
            MismatchKind::OtherWork => "seem to be repeats but did different work",
            _ => return None,
        };
        Some(format!("{before} and {after} {what}, so check them before you trust these figures."))
    })
}

fn undecided_scaling(facts: &Facts) -> Option<Prose> {
    match facts.scaling.as_ref()? {
        ScalingEvidence::None if facts.series.time.is_some() => {
            Some("The logs do not show whether this is strong or weak scaling, so give the size of each run.".into())
        }
        ScalingEvidence::SizeChangesOtherwise(size) => Some(format!(
            "This is neither strong nor weak scaling, because {} also changes, but not in proportion.",
            code(&size.name)
        )),
        _ => None,
    }
}

fn limiting_part(facts: &Facts) -> Option<Conclusion> {
    let limit = facts.limit.as_ref()?;
    let item = &facts.items[limit.item];
    let (name, subject) = (phrase_of_item(item), capitalised(&phrase_of_item(item)));
    if facts.scaling.is_none() {
        let exponent = write_exponent(item.exponent?);
        let [first_share, last_share] = limit.shares.map(units::percent);
        return Some(Conclusion::explained(
            format!("{subject} grows fastest, with the power {exponent}."),
            format!("The share of {name} rises from {first_share} to {last_share}."),
        ));
    }
    let [_, last] = facts.series.first_and_last_time()?;
    let (at, seconds) = (phrase_of_run(facts.series, last.member), units::seconds(limit.seconds[1]));
    let expectation = if limit.ideal_seconds == 0.0 {
        "In the first run it takes no time.".into()
    } else {
        format!("With perfect scaling it would take {}.", units::seconds(limit.ideal_seconds))
    };
    Some(Conclusion::explained(
        format!("{subject} limits the scaling most."),
        format!("With {at}, {name} takes {seconds}. {expectation}"),
    ))
}

/// An earlier run that was clearly faster than the last, where that is not to be expected.
fn slowdown(facts: &Facts) -> Option<Prose> {
    let series = facts.series;
    let is_strong = facts.scaling.as_ref().and_then(ScalingEvidence::scaling) == Some(Scaling::Strong);
    let times = series.points(|_, member| member.seconds);
    let (last, earlier) = times.split_last().filter(|_| is_strong || !series.is_along_amount())?;
    let fastest = earlier.iter().skip(1).min_by(|one, other| one.value.total_cmp(&other.value))?;
    if fastest.value <= 0.0 || fastest.value >= times[0].value || last.value < MIN_FACTOR_OF_SLOWDOWN * fastest.value {
        return None;
    }
    Some(format!(
        "The fastest run is that of {}, which takes {}, and the last run is {} slower.",
        phrase_of_run(series, fastest.member),
        units::seconds(fastest.value),
        units::factor(last.value / fastest.value)
    ))
}

fn useful_workers(facts: &Facts) -> Option<Prose> {
    let series = facts.series;
    let scaling = facts.scaling.as_ref()?.scaling().filter(|_| !series.is_time_modelled())?;
    let times = series.points(|_, member| member.seconds);
    let [first, last] = series.first_and_last_time()?;
    let efficiency = |point: &Point| ideal(scaling, first, point.at) / point.value;
    let threshold = units::percent(MIN_USEFUL_EFFICIENCY);
    if let Some(poor) = times.iter().find(|point| efficiency(point) < MIN_USEFUL_EFFICIENCY) {
        return Some(format!(
            "The efficiency first falls below {threshold} with {}.",
            phrase_of_run(series, poor.member)
        ));
    }
    if !series.is_time_of_whole_run() {
        return None;
    }
    Some(format!("The efficiency stays above {threshold} up to {}.", phrase_of_run(series, last.member)))
}

fn forecast(facts: &Facts) -> Option<Prose> {
    let reason = match &facts.forecast {
        Ok(forecast) => {
            let at = phrase_of_value(&forecast.expected.at);
            let seconds = forecast.expected.seconds;
            let [low, estimate, high] = [seconds.low, seconds.estimate, seconds.high].map(units::seconds);
            let time = phrase_of_time(facts.series);
            return Some(format!("With {at}, expect {time} to be about {estimate} (from {low} to {high})."));
        }
        Err(NoForecast::NotApplicable) => return None,
        Err(NoForecast::TooFewValues) if facts.series.groups().len() < 2 => return None,
        Err(NoForecast::TooFewValues) => "a forecast needs runs with at least three values of the parameter",
        Err(NoForecast::TooIrregular) => "the times follow no regular pattern",
        Err(NoForecast::LargerRunFailed) => "the largest run is left out",
    };
    Some(format!("There is no forecast, because {reason}."))
}

fn growth_of_bytes(series: &Series) -> Option<Prose> {
    let bytes = series.points(|_, member| WorkMeasure::CopiedBytes.of(member));
    let &[first, .., last] = &bytes[..] else { return None };
    let [before, after] = [first.value, last.value].map(units::bytes);
    if before == after {
        return None;
    }
    let law = series.parameter().zip(series.exponent(&bytes));
    let law = law.map(|(parameter, exponent)| {
        format!(", like {} to the power {}", name_of_parameter(parameter), write_exponent(exponent))
    });
    let verb = if last.value < first.value { "fall" } else { "grow" };
    Some(format!("The copies between CPU and GPU {verb} from {before} to {after}{}.", law.unwrap_or_default()))
}

fn noise(facts: &Facts) -> Option<Prose> {
    Some(format!("Repeated runs vary by {} of their time (one standard deviation).", units::percent(facts.noise?)))
}

fn state_of_last_run(series: &Series) -> Option<Prose> {
    let last = series.counted().last()?;
    let label = code(&last.label);
    let warning = last.report.findings.iter().find(|finding| finding.severity == Severity::Warning);
    match (last.report.outcome, warning) {
        (_, Some(warning)) => Some(format!("The first warning of {label} is \"{}\".", warning.title)),
        (Outcome::Healthy, None) => Some(format!("The log of {label} shows none of the usual faults.")),
        _ => Some(format!("The log of {label} does not show enough to say what to fix.")),
    }
}
