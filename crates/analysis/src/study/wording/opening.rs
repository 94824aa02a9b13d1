//! The first sentence of a study's verdict, which says what became of the time.

use offlens_model::{ParameterKind, Prose, Scaling, units};

use super::{name_of_parameter, phrase_of_run, phrase_of_time, verdict::Conclusion, write_exponent};
use crate::study::{
    Facts,
    growth::Point,
    scaling::ScalingEvidence,
    series::{Series, ideal},
};

/// Judged: a time that changed by no more than this fraction would be written with the same three digits.
const MAX_UNCHANGED_GROWTH: f64 = 0.005;

pub fn opening(facts: &Facts) -> Conclusion {
    let series = facts.series;
    let runs = series.members.len();
    let Some([first, last]) = series.first_and_last_time() else {
        return Conclusion::plain(opening_without_change(series));
    };
    let [from, to] = [first, last].map(|point| phrase_of_run(series, point.member));
    let change = format!("From {from} to {to}, {} {}", phrase_of_time(series), change_of_time(first.value, last.value));
    if first.value <= 0.0 || last.value <= 0.0 {
        return Conclusion::plain(format!("{change}."));
    }
    let speedup = first.value / last.value;
    let statement =
        match (facts.scaling.as_ref().and_then(ScalingEvidence::scaling), series.parameter(), facts.exponent) {
            (Some(_), _, _) if series.is_time_modelled() => format!("{change}."),
            (Some(scaling), _, _) => return opening_with_efficiency(series, &change, scaling, [first, last]),
            (None, Some(size), Some(exponent)) if size.kind == ParameterKind::Size => {
                format!("{change}, like {} to the power {}.", name_of_parameter(size), write_exponent(exponent))
            }
            _ if (speedup - 1.0).abs() <= MAX_UNCHANGED_GROWTH => format!("{change} over {runs} runs."),
            _ if speedup > 1.0 => format!("{change}, which is {} faster.", units::factor(speedup)),
            _ => format!("{change}, which is {} slower.", units::factor(1.0 / speedup)),
        };
    Conclusion::plain(statement)
}

fn opening_with_efficiency(series: &Series, change: &str, scaling: Scaling, [first, last]: [Point; 2]) -> Conclusion {
    let ideal_seconds = ideal(scaling, first, last.at);
    let efficiency = units::percent(ideal_seconds / last.value);
    let scope = if series.is_time_of_whole_run() { "" } else { " in that time alone" };
    let statement = format!("{change}, a {} scaling efficiency of {efficiency}{scope}.", scaling.word());
    let explanation = (scaling == Scaling::Strong).then(|| {
        let [reached, perfect] = [last.value, ideal_seconds].map(|seconds| units::factor(first.value / seconds));
        format!("The speedup is {reached}, and perfect scaling would give {perfect}.")
    });
    Conclusion { statement, explanation }
}

fn change_of_time(before: f64, after: f64) -> Prose {
    if (after - before).abs() <= MAX_UNCHANGED_GROWTH * before {
        return format!("stays at {}", units::seconds(after));
    }
    let verb = if after < before { "falls" } else { "rises" };
    format!("{verb} from {} to {}", units::seconds(before), units::seconds(after))
}

fn opening_without_change(series: &Series) -> Prose {
    let runs = series.members.len();
    let counted = series.counted().count();
    match series.points(|_, member| member.seconds).first() {
        _ if counted < 2 => format!("Of these {runs} runs, no two have times that can be compared."),
        Some(only) => format!(
            "In {counted} runs with {}, the median of {} is {}.",
            phrase_of_run(series, only.member),
            phrase_of_time(series),
            units::seconds(only.value)
        ),
        None if series.has_any_time => {
            format!("The logs of these {runs} runs have no time of the same kind, so there is no speedup.")
        }
        None => format!("The logs of these {runs} runs give no time, so there is no speedup."),
    }
}
