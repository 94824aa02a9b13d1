//! The verdict and the caveats of a comparison.

mod obstacles;
mod printed;

use offlens_model::{Basis, Change, Comparison, Finding, MismatchKind, Prose, Report, Severity, Totals, code, units};

pub use self::obstacles::reasons;
use super::{obstacles::Obstacle, printed::PrintedComparison, visibility::have_same_tools, work::WorkComparison};
use crate::Context;

/// What to call each run.
const ORDINALS: [&str; 2] = ["first", "second"];

/// Judged: a time that changed by no more than this fraction would be written with the same three digits.
const MAX_UNCHANGED_GROWTH: f64 = 0.005;
/// Judged: from this factor on, "3x faster" is easier to grasp than a percentage.
const MIN_WRITTEN_FACTOR: f64 = 2.0;
/// Judged: a larger factor only means that one of the times is practically zero.
const MAX_WRITTEN_FACTOR: f64 = 1e6;

pub fn caveats(reports: &[Report; 2], [before, after]: &[Context; 2]) -> Vec<Prose> {
    let [first, second] = reports;
    let mut caveats = Vec::new();
    if !have_same_tools([&before.run, &after.run]) {
        let text = "The two logs come from different tools. A finding may therefore appear or disappear because of \
                    the tool, and not because of the program.";
        caveats.push(text.into());
    }
    if let (Some(device_before), Some(device_after)) = (before.machine.device(), after.machine.device())
        && device_before.id != device_after.id
    {
        caveats
            .push(format!("The runs used different GPUs: first {}, then {}.", device_before.label, device_after.label));
    }
    for (ordinal, report) in [("First", first), ("Second", second)] {
        caveats.extend(report.caveats.iter().map(|caveat| format!("{ordinal} run: {}", caveat.text)));
    }
    caveats
}

/// What was checked before the runs were taken to be comparable, and what could not be.
pub fn checks(
    obstacles: &[Obstacle],
    printed: Option<&PrintedComparison>,
    work: &WorkComparison,
    [before, after]: &[Totals; 2],
) -> Vec<Prose> {
    let makes_checks_moot = |obstacle: &Obstacle| {
        matches!(obstacle.kind(), MismatchKind::SecondFailed | MismatchKind::FirstFailed | MismatchKind::OtherResults)
    };
    if obstacles.iter().any(makes_checks_moot) {
        return printed.and_then(printed::limit_of_check).into_iter().collect();
    }
    let mut checks = printed.map(printed::checks).unwrap_or_default();
    if let (Some(ranks_before), Some(ranks_after)) = (before.ranks, after.ranks)
        && ranks_before != ranks_after
        && obstacles.is_empty()
    {
        checks.push(format!(
            "The first run has {} and the second {ranks_after}, and only one run uses GPUs. This comparison assumes \
             that both solve the same problem.",
            units::counted(ranks_before, "rank", "ranks")
        ));
    }
    if let Some(kernel) = &work.assumed_to_hold_loop {
        checks.push(format!(
            "One run launches {} once, and the other run launches it many times. This comparison assumes that the \
             loop moved into the kernel. If the program ran fewer steps instead, the times cannot be compared.",
            code(kernel)
        ));
    }
    if before.copies_to_host > Some(0) && after.copies_to_host == Some(0) {
        let text = "The second run copies nothing back to the CPU. Check that the program still gets its results, and \
                    that the log is complete.";
        checks.push(text.into());
    }
    checks
}

/// Two sentences, and perhaps a note that must follow them. A mismatch always comes first.
pub fn verdict_and_note(comparison: &Comparison) -> (Prose, Option<Prose>) {
    let time = match &comparison.time {
        Some(time) => time_sentence(time),
        None if comparison.figures.is_empty() => "The two logs have no figure in common.".into(),
        None => "The two logs have no time in common.".into(),
    };
    let findings = findings_sentence(comparison);
    let Some(mismatch) = comparison.mismatches.first() else { return (format!("{time} {findings}"), None) };
    let (second_sentence, note) = match (mismatch.kind, &comparison.per_step) {
        (MismatchKind::UnmatchedNames, _) => (time, Some(findings)),
        (MismatchKind::FirstFailed | MismatchKind::OtherKindsOfTime, _) => {
            ("The times cannot be compared.".into(), Some(findings))
        }
        (_, Some(per_step)) => {
            let [before, after] = [per_step.before, per_step.after].map(units::seconds);
            let times = format!("{} is {before} before and {after} after, including set-up.", subject_of(per_step));
            (times, Some("No warning counts as fixed, because the runs did different work.".into()))
        }
        (_, None) => ("The times cannot be compared, and nothing counts as fixed.".into(), None),
    };
    (format!("{} {second_sentence}", mismatch.kind.sentence()), note)
}

fn findings_sentence(comparison: &Comparison) -> Prose {
    let [fixed, new, remaining, unchecked] =
        [&comparison.fixed, &comparison.new, &comparison.remaining, &comparison.unchecked]
            .map(|findings| count_warnings_and_errors(findings));
    if fixed + new + remaining + unchecked == 0 {
        return "No warning was fixed, and none is new.".into();
    }
    let not_checked = if unchecked > 0 { format!(", {unchecked} not checked") } else { String::new() };
    format!("Warnings and errors: {fixed} fixed, {new} new, {remaining} remaining{not_checked}.")
}

fn subject_of(time: &Change) -> Prose {
    if time.basis == Basis::Estimated { format!("{}, as estimated,", time.label) } else { time.label.clone() }
}

fn count_warnings_and_errors(findings: &[Finding]) -> usize {
    findings.iter().filter(|finding| finding.severity > Severity::Note).count()
}

pub fn time_sentence(time: &Change) -> Prose {
    let [before, after] = [time.before, time.after].map(units::seconds);
    let subject = subject_of(time);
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
