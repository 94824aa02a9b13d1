//! Puts the facts of a study into sentences. The phrases that several of them share are here.

mod changes;
mod grounds;
mod opening;
mod verdict;

use offlens_model::{Basis, Parameter, ParameterKind, ParameterValue, Prose, StudyItemKind, Unit, code};

pub use self::{
    changes::change,
    grounds::{caveats, exclusion, grounds},
    verdict::verdict_and_conclusions,
};
use super::{items::Item, parameters::GPUS, series::Series};

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A parameter's name has only letters, digits and blanks, so it needs no quoting.
pub fn name_of_parameter(parameter: &Parameter) -> String {
    if parameter.name == GPUS { "GPUs".into() } else { parameter.name.clone() }
}

/// "8 ranks", "1 GPU", "size 64" or "2026-03-01".
fn phrase_of_value(value: &ParameterValue) -> String {
    let name = name_of_parameter(&value.parameter);
    match value.parameter.kind {
        ParameterKind::Workers if name.ends_with('s') && value.value == 1.0 => {
            format!("1 {}", if name == "processes" { "process" } else { &name[..name.len() - 1] })
        }
        ParameterKind::Workers if name.ends_with('s') => format!("{} {name}", value.text),
        ParameterKind::Date => value.text.clone(),
        _ if name.chars().count() <= 2 => format!("{name} = {}", value.text),
        _ => format!("{name} {}", value.text),
    }
}

/// The run's value, if that says more than its name.
fn telling_value<'s>(series: &'s Series, run: usize) -> Option<&'s ParameterValue> {
    series.members[run].value_of(series.parameter().filter(|parameter| parameter.kind != ParameterKind::Order)?)
}

/// What to call a run and its repeats in a sentence.
fn phrase_of_run(series: &Series, run: usize) -> Prose {
    telling_value(series, run).map_or_else(|| code(&series.members[run].label), phrase_of_value)
}

/// What to call them above a column. A heading is not quoted, so only harmless characters of a name stay in it.
pub fn heading_of_run(series: &Series, run: usize) -> String {
    let is_harmless = |letter: char| letter.is_alphanumeric() || "-_=/ ".contains(letter);
    let label = &series.members[run].label;
    let name = label.rsplit_once('.').map_or(label.as_str(), |(stem, extension)| {
        if extension.starts_with(char::is_alphabetic) { stem } else { label }
    });
    telling_value(series, run).map_or_else(|| name.replace(|letter| !is_harmless(letter), "_"), phrase_of_value)
}

/// "the wall time", "the GPU time" or "the estimated copy time".
fn phrase_of_time(series: &Series) -> Prose {
    let Some(kind) = series.time_kind() else { return "the time".into() };
    let label = if kind.label().starts_with("GPU") { kind.label().into() } else { kind.label().to_lowercase() };
    if kind.basis() == Basis::Estimated { format!("the estimated {label}") } else { format!("the {label}") }
}

/// "the kernel `relax`", "the time of the uploads" or "the part `All other time`". It is always singular.
fn phrase_of_item(item: &Item) -> Prose {
    match item.kind {
        StudyItemKind::Copies => format!("the time of the {}", item.name.to_lowercase()),
        StudyItemKind::Other => format!("the part {}", code(&item.name)),
        kind => format!("the {} {}", kind.word(), code(&item.name)),
    }
}

fn write_exponent(exponent: f64) -> String {
    Unit::Exponent.write(exponent)
}

/// "`a`", "`a` and `b`", or "`a`, `b`, `c` and 4 more".
fn list_of(mut phrases: Vec<Prose>) -> Prose {
    /// Judged: a longer list is not read.
    const MAX_LISTED: usize = 3;
    if phrases.len() > MAX_LISTED {
        let rest = phrases.len() - MAX_LISTED;
        phrases.truncate(MAX_LISTED);
        phrases.push(format!("{rest} more"));
    }
    match &phrases[..] {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => phrases.concat(),
    }
}
