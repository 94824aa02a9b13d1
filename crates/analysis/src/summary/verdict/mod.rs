//! The answer at the top of a report: its outcome, two sentences with their notes, and the command to run next.
//!
//! `overview` finds where the time went. With a warning, `savings` adds what the fixes would gain. Without one,
//! `health` decides whether the logs could have shown the usual faults. Where they could not, it names a `doubt`, and
//! each doubt has one next step. As in a rule, these files decide what to say, and `wording/` says it.

mod compiled;
mod dispatches;
mod doubt;
mod ends;
mod functions;
mod health;
mod largest_part;
mod overview;
mod pace;
mod roofs;
mod savings;
mod trace;
mod wording;

use offlens_model::{ErrorKind, Finding, NextLog, Outcome, Prose, Severity, Totals};

pub use self::wording::{two_sentences, what_to_do};
use self::{
    doubt::{Doubt, NextStep},
    health::Health,
    overview::Overview,
    savings::Gains,
};
use crate::{Context, rules::Diagnosis, run::Run};

/// The top of a report.
pub struct Conclusion {
    pub outcome: Outcome,
    pub verdict: Prose,
    pub notes: Vec<Prose>,
    pub next_step: Option<NextLog>,
    /// For a healthy run: the log that would show what this one cannot.
    pub further_log: Option<NextLog>,
}

enum Verdict<'a> {
    Failed { stage: Stage, error: &'a Finding },
    Fixable { overview: Overview, gains: Gains<'a>, larger_doubt: Option<Doubt<'a>>, is_log_incomplete: bool },
    Inconclusive(Overview, Doubt<'a>, NextStep<'a>),
    Healthy(Overview, Health),
}

enum Stage {
    Build,
    Run,
    Profile,
}

fn stage_of(error: &Finding, run: &Run) -> Stage {
    if run.build_failures().next().is_some() {
        return Stage::Build;
    }
    let mut reported = run.profile.sections.iter().flat_map(|section| &section.errors);
    let is_profilers =
        reported.any(|one| matches!(one.kind, ErrorKind::Profiler(_)) && error.evidence.contains(&one.evidence));
    if is_profilers { Stage::Profile } else { Stage::Run }
}

pub fn conclude(analysis: &Context, diagnosis: &Diagnosis, totals: &Totals) -> Conclusion {
    let verdict = decide(analysis, diagnosis, totals);
    let (outcome, next_step) = match &verdict {
        Verdict::Failed { .. } => (Outcome::Failed, None),
        Verdict::Fixable { .. } => (Outcome::Fixable, None),
        Verdict::Inconclusive(.., step) => (Outcome::Inconclusive, Some(step.describe(analysis))),
        Verdict::Healthy(..) => (Outcome::Healthy, None),
    };
    let further_log = match &verdict {
        Verdict::Healthy(_, health) => health.further_step().map(|step| step.describe(analysis)),
        _ => None,
    };
    let missing = analysis.run.missing_ranks.as_ref().filter(|_| analysis.run.lacks_launched_ranks());
    let mut notes = Vec::from_iter(missing.map(|missing| missing.describe()));
    // The ranks of a run that failed may not have come as far as a kernel.
    let idle = analysis.run.idle_ranks.as_ref().filter(|_| outcome != Outcome::Failed);
    notes.extend(idle.map(|idle| idle.describe()));
    let verdict = verdict.describe(&mut notes);
    notes.retain(|note| !note.is_empty());
    Conclusion { outcome, verdict, notes, next_step, further_log }
}

fn decide<'a>(analysis: &'a Context, diagnosis: &'a Diagnosis, totals: &Totals) -> Verdict<'a> {
    let run = &analysis.run;
    if let Some(error) = diagnosis.findings.iter().find(|finding| finding.severity == Severity::Error) {
        return Verdict::Failed { stage: stage_of(error, run), error };
    }
    let overview = overview::overview(analysis, diagnosis, totals);
    if let Some(gains) = savings::gains(diagnosis) {
        let larger_doubt = health::larger_doubt(analysis, diagnosis);
        return Verdict::Fixable { overview, gains, larger_doubt, is_log_incomplete: health::is_incomplete(run) };
    }
    match health::judge(analysis, diagnosis) {
        Ok(health) => Verdict::Healthy(overview, health),
        Err(doubt) => {
            let step = doubt.next_step(analysis, diagnosis);
            Verdict::Inconclusive(overview, doubt, step)
        }
    }
}
