//! The parameters that the user types.

use offlens_model::{GivenParameter, Parameter, ParameterKind, ParameterValue, code, units::counted};

use super::{
    Candidate, Origin,
    found::in_names,
    names::{amount_called, parameter_called, value_of_date},
    value_of_amount,
    values::{scan_amount, scan_date},
};
use crate::{
    AnalysisError,
    study::{is_amount, series::Member},
};

pub fn candidates(members: &[Member], given: &[GivenParameter]) -> Result<Vec<Candidate>, AnalysisError> {
    let mut candidates: Vec<Candidate> = Vec::new();
    for parameter in given {
        let candidate = candidate(members, parameter).map_err(AnalysisError)?;
        if candidates.iter().any(|earlier| earlier.meaning() == candidate.meaning()) {
            return Err(AnalysisError(format!("The parameter {} is given twice.", code(&parameter.name))));
        }
        if let Some(named) =
            contradicting_name(members, &candidate).filter(|named| named.meaning() == candidate.meaning())
        {
            return Err(AnalysisError(wrong_order(members, &candidate, &named)));
        }
        candidates.push(candidate);
    }
    Ok(candidates)
}

/// An amount in the names that neither rises nor falls with the given one. A shell sorts `size-16` before `size-4`, so
/// values that are typed in rising order go to the wrong runs.
pub fn contradicting_name(members: &[Member], given: &Candidate) -> Option<Candidate> {
    if !given.is_given() || !is_amount(given.parameter.kind) {
        return None;
    }
    let runs: Vec<usize> = (0..members.len()).filter(|&run| members[run].counts()).collect();
    let contradicts = |named: &Candidate| {
        let has_pair = |is_in_order: &dyn Fn(usize, usize) -> bool| {
            let rises = |one: usize, other: usize| given.value(one) < given.value(other);
            runs.iter().any(|&one| runs.iter().any(|&other| rises(one, other) && is_in_order(one, other)))
        };
        is_amount(named.parameter.kind)
            && named.is_usable(members)
            && named.count_values(&runs) == runs.len()
            && has_pair(&|one, other| named.value(one) < named.value(other))
            && has_pair(&|one, other| named.value(one) > named.value(other))
    };
    in_names(members).into_iter().find(contradicts)
}

fn wrong_order(members: &[Member], given: &Candidate, named: &Candidate) -> String {
    format!(
        "The values of {} are in a different order than {} in the names. Leave the values out, or give them in this \
         order: {}.",
        code(&given.parameter.name),
        code(&named.parameter.name),
        order_of_runs(members)
    )
}

fn candidate(members: &[Member], given: &GivenParameter) -> Result<Candidate, String> {
    let name = given.name.trim();
    if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || "_- ".contains(letter)) {
        return Err("A parameter needs a name of letters and digits, such as `size` or `gpus`.".into());
    }
    if given.values.len() != members.len() {
        return Err(wrong_count(members, name, given.values.len()));
    }
    let texts: Vec<&str> = given.values.iter().map(|text| text.trim()).collect();
    let is_date = |text: &str| scan_date(text).is_some_and(|date| date.length == text.len());
    let meant = amount_called(&name.to_ascii_lowercase(), true).unwrap_or_else(|| parameter_called(name));
    let has_dates =
        name.eq_ignore_ascii_case(super::DATE) || texts.iter().any(|text| is_date(text) && text.contains('-'));
    let parameter = Parameter { name: name.into(), kind: if has_dates { ParameterKind::Date } else { meant.kind } };

    let mut values = Vec::new();
    for (member, text) in members.iter().zip(texts) {
        if text.is_empty() && !member.counts() {
            values.push(None);
            continue;
        }
        let value = parse(&parameter, text).ok_or_else(|| wrong_value(member, &parameter, text))?;
        values.push(Some(value));
    }
    Ok(Candidate { parameter, origin: Origin::Given, values })
}

fn parse(parameter: &Parameter, text: &str) -> Option<ParameterValue> {
    if parameter.kind == ParameterKind::Date {
        return scan_date(text)
            .filter(|date| date.length == text.len())
            .map(|date| value_of_date(&parameter.name, &date));
    }
    let value = scan_amount(text).filter(|amount| amount.length == text.len())?.value;
    let is_possible = (value > 0.0 || !is_amount(parameter.kind))
        && (value.fract() == 0.0 || parameter.kind != ParameterKind::Workers);
    if is_possible { Some(value_of_amount(parameter, value)) } else { None }
}

fn order_of_runs(members: &[Member]) -> String {
    /// Judged: so many names show in which order the runs stand.
    const MAX_NAMED_RUNS: usize = 8;
    let mut labels: Vec<String> = members.iter().take(MAX_NAMED_RUNS).map(|member| code(&member.label)).collect();
    if members.len() > MAX_NAMED_RUNS {
        labels.push("and so on".into());
    }
    labels.join(", ")
}

fn wrong_count(members: &[Member], name: &str, values: usize) -> String {
    format!(
        "{} has {}, but there are {} runs. Give one value for each run, in this order: {}.",
        code(name),
        counted(values as u64, "value", "values"),
        members.len(),
        order_of_runs(members)
    )
}

fn wrong_value(member: &Member, parameter: &Parameter, text: &str) -> String {
    let wanted = match parameter.kind {
        ParameterKind::Date => "a date, such as 2026-03-01",
        ParameterKind::Workers => "a whole number above zero",
        ParameterKind::Size => "a number above zero, such as 4096, 2M or 1e6, unless all the values are dates",
        ParameterKind::Order => "a number",
    };
    let found = if text.is_empty() { "empty".into() } else { code(text) };
    format!("The value of {} for {} is {found}. It must be {wanted}.", code(&parameter.name), code(&member.label))
}
