//! What the verdict says: one sentence on what dominates, one on what to do, and notes with all that qualifies them.

mod compiled;
mod doubt;
mod functions;
mod next_step;
mod overview;

use offlens_model::{
    Finding, Prose, SourceFinding, code, pieces,
    units::{count, percent, seconds},
};

use super::{
    Stage, Verdict,
    doubt::Doubt,
    health::{Health, MIN_LEADING_SHARE},
    overview::Overview,
    savings::{AllFixes, Gains, has_safe_patch, is_conditional},
};
use crate::rules::wording::phrases::{if_some, uncapitalized};

/// A longer name loses its middle in the verdict. Judged: two such names still leave room for a sentence.
const MAX_QUOTED_CHARS: usize = 40;
/// So much of its start stays. Judged: the end of a path or of a qualified name says more than the start.
const KEPT_CHARS_OF_START: usize = 12;
/// An action that contains one of these ends in a clause of its own.
const SIGNS_OF_CLAUSE: [&str; 6] = [",", " that ", " what ", " whether ", " while ", " why "];

/// A sentence for the verdict, and what else there is to say of the same thing.
pub struct LeadAndNote {
    /// Without its full stop.
    pub lead: Prose,
    /// Whole sentences, or empty.
    pub note: Prose,
}

impl From<Prose> for LeadAndNote {
    fn from(lead: Prose) -> Self {
        Self { lead, note: Prose::new() }
    }
}

impl LeadAndNote {
    fn into_note(self) -> Prose {
        format!("{}. {}", self.lead, self.note).trim_end().into()
    }
}

/// Makes the verdict of two sentences that lack their full stops. The findings and the tables have the whole names.
pub fn two_sentences(what_dominates: &str, what_to_do: &str) -> Prose {
    let verdict = format!("{what_dominates}. {what_to_do}.");
    pieces(&verdict).map(|(text, is_code)| if is_code { code(&shortened(text)) } else { text.into() }).collect()
}

fn shortened(name: &str) -> String {
    let length = name.chars().count();
    if length <= MAX_QUOTED_CHARS {
        return name.into();
    }
    let end = name.chars().skip(length + KEPT_CHARS_OF_START + 1 - MAX_QUOTED_CHARS);
    name.chars().take(KEPT_CHARS_OF_START).chain(['…']).chain(end).collect()
}

/// The finding's advice in a few words. Its condition comes first, since it decides whether to act at all.
pub fn what_to_do(finding: &Finding) -> Prose {
    let action = match &finding.action {
        _ if has_safe_patch(finding) => "Apply the safe patch",
        Some(action) => action,
        None => "Follow the advice of the first finding",
    };
    if is_conditional(finding) {
        return format!("If the condition below is true, {}", uncapitalized(action));
    }
    action.into()
}

impl Verdict<'_> {
    /// Adds to `notes` what does not fit into the two sentences. Some of those may be empty.
    pub fn describe(&self, notes: &mut Vec<Prose>) -> Prose {
        match self {
            Self::Failed { stage, error } => {
                let what = match stage {
                    Stage::Build => "build",
                    Stage::Run => "run",
                    Stage::Profile => "profile",
                };
                two_sentences(&format!("The {what} failed: {}", uncapitalized(&error.title)), &what_to_do(error))
            }
            Self::Fixable { overview, gains, larger_doubt, is_log_incomplete } => {
                notes.extend(larger_doubt.as_ref().map(|doubt| doubt.describe()));
                notes.extend(is_log_incomplete.then(|| "The log is incomplete, so there may be more to fix.".into()));
                gains.describe(overview, notes)
            }
            Self::Inconclusive(overview, doubt, step) => {
                let LeadAndNote { mut lead, mut note } = overview.describe();
                if let Doubt::IdleGpu { share, .. } = *doubt
                    && share >= MIN_LEADING_SHARE
                    && overview.lacks_idle_time()
                {
                    note = LeadAndNote { lead, note }.into_note();
                    lead = format!("The GPU is idle during {} of its timeline", percent(share));
                }
                notes.extend([note, doubt.describe()]);
                two_sentences(&lead, &step.action())
            }
            Self::Healthy(overview, health) => {
                let (LeadAndNote { lead, note }, action) = health.describe();
                notes.extend([note, overview.describe().into_note()]);
                two_sentences(&lead, action)
            }
        }
    }
}

impl Gains<'_> {
    fn describe(&self, overview: &Overview, notes: &mut Vec<Prose>) -> Prose {
        let mut summary = overview.describe();
        // A mistake in the source matters more than the time, and a fault says more than a count of kernels.
        let (Self::Priced { first_warning, .. } | Self::Unpriced { first_warning }) = self;
        if first_warning.from_source == Some(SourceFinding::Mistake) || !overview.shows_time() {
            summary = LeadAndNote { lead: first_warning.title.clone(), note: summary.into_note() };
        }
        let mut action = what_to_do(first_warning);
        if let Self::Priced { seconds: saved, all, .. } = self {
            // Without a comma, the saving would seem to belong to the action's last clause.
            let has_clauses =
                first_warning.action.as_ref().is_some_and(|own| SIGNS_OF_CLAUSE.iter().any(|sign| own.contains(*sign)));
            let comma = if has_clauses && !has_safe_patch(first_warning) { "," } else { "" };
            action += &format!("{comma} to save about {}", seconds(*saved));
            notes.push(if_some(all.as_ref(), AllFixes::describe));
        }
        notes.push(summary.note);
        two_sentences(&summary.lead, &action)
    }
}

impl AllFixes {
    fn describe(&self) -> Prose {
        let fixes = if self.fixes == 2 { "Both".into() } else { format!("All {}", count(self.fixes as u64)) };
        let condition = if self.has_condition { ", if their conditions are true" } else { "" };
        format!("{fixes} fixes together could save about {}{condition}.", seconds(self.seconds))
    }
}

impl Health {
    /// What is in order, with what the log could not check, and what is left to do.
    fn describe(&self) -> (LeadAndNote, &'static str) {
        let (lead, note, action) = match *self {
            Self::DataStaysOnGpu => (
                "The data stays on the GPU, and no large kernel has too few threads".into(),
                "A trace cannot show how fast the kernels are.",
                "Profile the run to learn whether the kernels are fast too",
            ),
            Self::KernelsAtRoofs { share, is_rest_of_run_seen } => (
                format!(
                    "For {} of the kernel time, the GPU is near the limit of its memory or its arithmetic",
                    percent(share)
                ),
                if is_rest_of_run_seen { "" } else { "This log does not show the time between kernels." },
                "To be faster, make the kernels move fewer bytes or do less work",
            ),
            Self::GpuIsBusy { busy_share } => (
                format!("The GPU is busy for {} of the time, and no single kernel dominates", percent(busy_share)),
                "Times cannot show whether each kernel could be faster.",
                "Record the hardware counters to learn what limits the kernels",
            ),
            Self::LoopsAreTuned => (
                "No loop in the table has a costly fault of vectorisation, memory access or load imbalance".into(),
                "",
                "To be faster, make the longest loops do less work",
            ),
        };
        (LeadAndNote { lead, note: note.into() }, action)
    }
}
