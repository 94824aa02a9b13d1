//! The verdict and the caveats of a comparison.

use offlens_model::{Basis, Change, Comparison, Finding, Prose, Report, SectionKind, Severity, units};
use rustc_hash::FxHashSet;

use crate::Context;

/// Judged: a time that changed by no more than this fraction would be written with the same three digits.
const MAX_UNCHANGED_GROWTH: f64 = 0.005;
/// Judged: from this factor on, "3x faster" is easier to grasp than a percentage.
const MIN_WRITTEN_FACTOR: f64 = 2.0;
/// Judged: a larger factor only means that one of the times is practically zero.
const MAX_WRITTEN_FACTOR: f64 = 1e6;

pub fn caveats(reports: &[Report; 2], [before, after]: &[Context; 2]) -> Vec<Prose> {
    let [first, second] = reports;
    let mut caveats = Vec::new();
    if section_kinds(before) != section_kinds(after) {
        let text = "The runs were not logged with the same tools, so a finding may come or go with the log and not \
                    with the program.";
        caveats.push(text.into());
    }
    if let (Some(ranks_before), Some(ranks_after)) = (first.totals.ranks, second.totals.ranks)
        && ranks_before != ranks_after
    {
        let processes = units::counted(ranks_before, "process", "processes");
        caveats.push(format!(
            "The first run shows {processes} and the second {ranks_after}. Counts and bytes are sums over them."
        ));
    }
    if let (Some(device_before), Some(device_after)) = (before.machine.device(), after.machine.device())
        && device_before.id != device_after.id
    {
        caveats.push(format!("The devices differ: first {}, then {}.", device_before.label, device_after.label));
    }
    for (ordinal, report) in [("First", first), ("Second", second)] {
        caveats.extend(report.caveats.iter().map(|caveat| format!("{ordinal} run: {}", caveat.text)));
    }
    caveats
}

fn section_kinds<'a>(cx: &Context<'a>) -> FxHashSet<&'a SectionKind> {
    cx.run.profile.sections.iter().map(|section| &section.kind).collect()
}

pub fn verdict(comparison: &Comparison) -> Prose {
    let time = match &comparison.time {
        Some(time) => time_sentence(time),
        None if comparison.figures.is_empty() => "The two logs have no figure in common.".into(),
        None => "The two logs have no time in common.".into(),
    };
    let fixed = count_warnings_and_errors(&comparison.fixed);
    let new = count_warnings_and_errors(&comparison.new);
    let remaining = count_warnings_and_errors(&comparison.remaining);
    if fixed + new + remaining == 0 {
        return format!("{time} No warning was fixed, and none is new.");
    }
    format!("{time} Warnings and errors: {fixed} fixed, {new} new, {remaining} remaining.")
}

fn count_warnings_and_errors(findings: &[Finding]) -> usize {
    findings.iter().filter(|finding| finding.severity > Severity::Note).count()
}

fn time_sentence(time: &Change) -> Prose {
    let [before, after] = [time.before, time.after].map(units::seconds);
    let subject =
        if time.basis == Basis::Estimated { format!("{}, as estimated,", time.label) } else { time.label.clone() };
    if time.growth().abs() <= MAX_UNCHANGED_GROWTH {
        return format!("{subject} stayed at {after}.");
    }
    let (verb, faster_or_slower) = if time.after < time.before { ("fell", "faster") } else { ("rose", "slower") };
    let factor = time.before.max(time.after) / time.before.min(time.after);
    let by_how_much = match factor {
        ..MIN_WRITTEN_FACTOR => format!(" ({})", time.write_growth()),
        MIN_WRITTEN_FACTOR..MAX_WRITTEN_FACTOR => format!(", {} {faster_or_slower}", units::factor(factor)),
        _ => String::new(),
    };
    format!("{subject} {verb} from {before} to {after}{by_how_much}.")
}
