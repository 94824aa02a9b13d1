//! What a study rests on: its time, its parameter and its kind of scaling, and what limits it.

use offlens_model::{ParameterKind, Prose, Severity, code};

use super::{list_of, name_of_parameter, phrase_of_time, phrase_of_value};
use crate::{
    compare::{time::TimeKind, visibility::have_same_tools},
    order::FirstSeenMap,
    study::{
        Facts,
        items::do_names_match,
        parameters::Origin,
        scaling::{ScalingEvidence, WorkMeasure},
        series::{Exclusion, Member, Series},
    },
};

pub fn grounds(facts: &Facts) -> Vec<Prose> {
    let series = facts.series;
    let grounds = [
        kind_of_time(series),
        series.time.as_ref().and_then(|time| time.assumption.clone()),
        Some(parameter(series)),
        kind_of_scaling(facts),
        exponents(facts),
        facts.noise.map(|_| "Runs with the same value are treated as repeats, and the study uses their median.".into()),
        facts.forecast.as_ref().ok().map(|forecast| {
            format!(
                "The forecast assumes that each part continues to change as it did over {} values of the parameter. \
                 It cannot predict a new limit, such as a full memory or a slower network between nodes.",
                forecast.values
            )
        }),
    ];
    grounds.into_iter().flatten().collect()
}

fn kind_of_time(series: &Series) -> Option<Prose> {
    let kind = series.time_kind()?;
    let meaning = match kind {
        TimeKind::Steps => " This time covers the steps, and the GPU's work before and after them.",
        TimeKind::Wall if series.counted().any(|member| kind.is_slowed_by_trace(&member.context)) => {
            " This time was measured with a trace switched on, which makes a run slower."
        }
        TimeKind::Gpu => " This time covers kernels and copies, but no work or waiting on the CPU.",
        TimeKind::Kernels | TimeKind::Copies => " The rest of the run may scale differently.",
        _ => "",
    };
    let has_ranks = series.counted().any(|member| member.logged_ranks() > 1.0);
    let ranks = if has_ranks {
        " A run takes as long as its slowest rank. The time of a kernel or region is the mean over the ranks."
    } else {
        ""
    };
    Some(format!(
        "The study compares {}, which is the most complete time that all the logs give.{meaning}{ranks}",
        phrase_of_time(series)
    ))
}

fn parameter(series: &Series) -> Prose {
    let Some(axis) = &series.axis else {
        return "No parameter was found in the names or the logs, so the runs stay in the order given. The study \
                treats them as versions of a program that do the same work. For scaling and a forecast, give a \
                parameter, such as `size` or `gpus`."
            .into();
    };
    let name = code(&axis.parameter.name);
    match (axis.origin, axis.parameter.kind) {
        (Origin::Given, _) => format!("The runs are sorted by {name}, as you gave it."),
        (Origin::Logs, _) => format!("The runs are sorted by {name}, which comes from their logs."),
        (_, ParameterKind::Order) => {
            "The runs are sorted by the number in their names. The study treats them as versions of a program that do \
             the same work. If the number is a size, or a count of ranks or GPUs, give it as a parameter."
                .into()
        }
        (Origin::Guessed, _) => {
            "The runs are sorted by the number in their names. The study assumes that this number is the size of the \
             problem. If it is something else, give it as a parameter."
                .into()
        }
        (Origin::Names, _) => format!("The runs are sorted by {name}, which comes from their names."),
    }
}

fn kind_of_scaling(facts: &Facts) -> Option<Prose> {
    const STRONG: &str = "This is strong scaling: ideally, the time halves with twice as many";
    const WEAK: &str = "This is weak scaling: ideally, the time stays the same.";
    const IF_WRONG: &str = "If that is wrong, give the size of the whole problem as the parameter `size`.";
    let workers = name_of_parameter(facts.series.parameter()?);
    let work = |measure: &WorkMeasure| match measure {
        WorkMeasure::LoopIterations => "The number of loop iterations in all kernels of the job",
        WorkMeasure::KernelTime => "The time of all kernels of the job",
        WorkMeasure::CopiedBytes => "The amount of data that the whole job copies",
    };
    Some(match facts.scaling.as_ref()? {
        ScalingEvidence::SameSize(size) => {
            format!(
                "{STRONG} {workers}. The parameter {} shows that the problem has the same size in all runs.",
                code(&size.name)
            )
        }
        ScalingEvidence::SizeFollowsWorkers(size) => {
            format!("{WEAK} The parameter {} shows that the problem grows with the {workers}.", code(&size.name))
        }
        ScalingEvidence::SameWork(measure) => {
            format!("{STRONG} {workers}. {} does not grow with the {workers}. {IF_WRONG}", work(measure))
        }
        ScalingEvidence::WorkFollowsWorkers(measure) => {
            format!("{WEAK} {} grows in proportion to the {workers}. {IF_WRONG}", work(measure))
        }
        ScalingEvidence::FallingTime => format!(
            "{STRONG} {workers}. The time falls with more {workers}, so the study assumes that the whole problem \
             stays the same. {IF_WRONG}"
        ),
        ScalingEvidence::SizeChangesOtherwise(_) => {
            format!("To get an efficiency, keep the size the same, or let it grow in proportion to the {workers}.")
        }
        ScalingEvidence::None => {
            facts.series.time.as_ref()?;
            format!(
                "The table gives the efficiency for both kinds of scaling. Give the size of the whole problem as the \
                 parameter `size`. A constant size means strong scaling, and a size that grows with the {workers} \
                 means weak scaling."
            )
        }
    })
}

fn exponents(facts: &Facts) -> Option<Prose> {
    facts.items.iter().find(|item| item.exponent.is_some())?;
    let name = name_of_parameter(facts.series.parameter()?);
    Some(format!(
        "An exponent says how a time changes when you double the value of {name}. With exponent 1 the time doubles, \
         with 0 it stays the same, and with -1 it halves. The exponent is fitted to the largest runs, because fixed \
         costs hide it in small runs."
    ))
}

pub fn exclusion(member: &Member, exclusion: &Exclusion) -> Prose {
    let error = member.report.findings.iter().find(|finding| finding.severity == Severity::Error);
    match exclusion {
        Exclusion::Unread => member.report.verdict.clone(),
        Exclusion::Failed => {
            error.map_or("The run failed.".into(), |error| format!("The run failed. {}.", error.title))
        }
        Exclusion::Crashed(line) => format!("The run failed. Its log has {}.", code(line.text.trim())),
        Exclusion::LostResult(line) => format!(
            "Another run prints {}, and this run prints no result. This run stopped early, or its log lacks the \
             standard output.",
            code(line.text.trim())
        ),
        Exclusion::Cut => "The log of this run is cut or filtered, so it shows only a part of the work.".into(),
        Exclusion::NoTime => "The log of this run gives no time, and nothing from which to estimate one.".into(),
        Exclusion::OtherSeries { own, followed } => format!(
            "This run has {}, and the study follows the runs with {}. Study each series separately.",
            phrase_of_value(own),
            phrase_of_value(followed)
        ),
        Exclusion::Incomparable { first_label, mismatch } => {
            let reason = mismatch.reasons.first().map_or("", String::as_str);
            format!("This run cannot be compared with the first run, {}. {reason}", code(first_label))
        }
    }
}

pub fn caveats(facts: &Facts) -> Vec<Prose> {
    let series = facts.series;
    let mut caveats = Vec::new();
    let Some(first) = series.counted().next() else { return caveats };
    if series.counted().any(|member| !have_same_tools([&first.context.run, &member.context.run])) {
        caveats.push(
            "The logs do not all come from the same tools. A warning may therefore appear or disappear because of the \
             tool."
                .into(),
        );
    }
    let mut devices: Vec<String> = Vec::new();
    for device in series.counted().filter_map(|member| member.context.machine.device()) {
        if !devices.iter().any(|known| *known == device.label) {
            devices.push(device.label.to_string());
        }
    }
    if devices.len() > 1 {
        caveats.push(format!("The runs used different GPUs: {}.", list_of(devices)));
    }
    if first.is_cut() {
        caveats
            .push("All logs are cut or filtered in the same way, so the figures cover only a part of each run.".into());
    }
    if !do_names_match(series) {
        caveats.push(
            "A run is anonymised, so its kernels and regions cannot be matched with those of the other runs. Study \
             the original logs."
                .into(),
        );
    }
    caveats.extend(second_parameter(facts));
    caveats.extend(caveats_of_reports(series));
    caveats
}

/// A size that goes with the workers is told as the kind of scaling, and workers that go with them are the same thing.
fn second_parameter(facts: &Facts) -> Option<Prose> {
    let series = facts.series;
    let first = series.counted().next().filter(|_| series.is_along_amount() && facts.scaling.is_none())?;
    let varying = series.axis.as_ref()?.others.iter().map(|other| &other.parameter).find(|parameter| {
        parameter.kind == ParameterKind::Workers
            && series.counted().any(|member| member.value_of(parameter) != first.value_of(parameter))
    })?;
    Some(format!("The runs also differ in {}, so the size is not the only cause of the growth.", code(&varying.name)))
}

/// Each is said once, with the runs that have it.
fn caveats_of_reports(series: &Series) -> Vec<Prose> {
    /// Judged: the report of each run has the rest.
    const MAX_CAVEATS: usize = 5;
    let mut labels_by_caveat = FirstSeenMap::<&str, Vec<Prose>>::default();
    for member in series.counted() {
        for caveat in &member.report.caveats {
            labels_by_caveat.entry(&caveat.text).or_default().push(code(&member.label));
        }
    }
    let runs = series.counted().count();
    let rest = labels_by_caveat.len().saturating_sub(MAX_CAVEATS);
    let write = |(text, labels): (&str, Vec<Prose>)| {
        if labels.len() == runs { format!("In every run: {text}") } else { format!("In {}: {text}", list_of(labels)) }
    };
    let mut caveats: Vec<Prose> = labels_by_caveat.into_iter().take(MAX_CAVEATS).map(write).collect();
    if rest > 0 {
        caveats.push(format!("The reports of the single runs have {rest} more such remarks."));
    }
    caveats
}
