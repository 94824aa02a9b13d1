//! The `--fail-*` gates. Each function returns the reason why its gate trips, or `None` if the run passes.

use anyhow::{Context, Result, bail};
use offlens_model::{Comparison, Finding, MismatchKind, Severity, units};

use crate::args::SeverityArg;

/// Judged: sums of the same times in another order differ in their last digits, which must not trip a gate of 0%.
const ROUNDING_ERROR_PERCENT: f64 = 1e-9;

/// `--fail-on`. `noun` is what to call one of `findings`.
pub(super) fn fail_on(gate: Option<SeverityArg>, findings: &[Finding], noun: &str) -> Option<String> {
    let min_severity = Severity::from(gate?);
    let severe = findings.iter().filter(|finding| finding.severity >= min_severity);
    let mut rules: Vec<&str> = severe.map(|finding| finding.rule.as_str()).collect();
    if rules.is_empty() {
        return None;
    }
    let count = units::counted(rules.len() as u64, noun, &format!("{noun}s"));
    rules.sort_unstable();
    rules.dedup();
    Some(format!("{count} at or above --fail-on {}: {}.", min_severity.word(), rules.join(", ")))
}

/// Both gates of a comparison. A second run that proves nothing trips every gate that was asked for.
pub(super) fn of_comparison(
    max_percent: Option<f64>,
    min_severity: Option<SeverityArg>,
    comparison: &Comparison,
) -> Result<Vec<String>> {
    let Some(mismatch) = comparison.broken_by() else {
        let over = fail_over(max_percent, comparison)?;
        return Ok(over.into_iter().chain(fail_on(min_severity, &comparison.new, "new finding")).collect());
    };
    let gates = [max_percent.map(|_| "--fail-over"), min_severity.map(|_| "--fail-on")];
    Ok(gates.into_iter().flatten().map(|gate| format!("{} So {gate} cannot pass.", mismatch.sentence())).collect())
}

/// `--fail-over`. A comparison without a time can neither trip this gate nor pass it, so that is an error.
fn fail_over(max_percent: Option<f64>, comparison: &Comparison) -> Result<Option<String>> {
    let Some(max_percent) = max_percent else { return Ok(None) };
    if comparison.mismatches.iter().any(|mismatch| mismatch.kind == MismatchKind::FirstFailed) {
        bail!("--fail-over needs the time of a whole run, and the first run failed.");
    }
    let time = comparison.time.as_ref().context("--fail-over needs a time, and these logs have none in common.")?;
    if time.growth() * 100.0 > max_percent + ROUNDING_ERROR_PERCENT {
        let [before, after] = [time.before, time.after].map(units::seconds);
        let change = format!("{} went from {before} to {after} ({})", time.label, time.write_growth());
        return Ok(Some(format!("{change}, which is more than --fail-over {max_percent} allows.")));
    }
    Ok(None)
}
