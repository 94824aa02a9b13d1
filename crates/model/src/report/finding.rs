//! One thing to fix.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Serialize};

use super::{Basis, Fix, Prose};
use crate::{Evidence, Language, Location, Name, Position, Range};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The rule and a number: unique in a report, and free of log text.
    pub id: String,
    pub rule: RuleId,
    pub severity: Severity,
    pub title: Prose,
    /// Paragraphs on what happens.
    pub detail: Vec<Prose>,
    /// Why that costs time, or else why it matters.
    pub why: Option<Prose>,
    /// What must be true for the fix to be right, where the log cannot prove it. Several checks are a list: each
    /// line then begins with "- ".
    pub condition: Option<Prose>,
    /// What to change.
    pub advice: Prose,
    /// The advice in a few words and without a full stop, for the verdict.
    pub action: Option<Prose>,
    /// How to check that the change worked. `None` where there is nothing to change.
    pub check: Option<Prose>,
    /// The advice as code, in the user's language and programming model. May quote the log.
    pub snippet: Option<String>,
    /// The advice as edits to the user's source files.
    pub fix: Option<Fix>,
    /// `None` for a finding that rests on logs alone.
    pub from_source: Option<SourceFinding>,
    pub location: Option<Location>,
    /// The source line at `location`, where the source is given and known to match.
    pub statement: Option<Name>,
    /// Where that line stands among the inputs. Its offset is that of the source's first line.
    pub statement_at: Option<Position>,
    pub saving: Option<Saving>,
    /// What it is about, the most important first.
    pub subjects: Vec<Subject>,
    pub evidence: Vec<Evidence>,
    /// The id of the finding with the same cause, whose fix cures this one too. Shown under it.
    pub part_of: Option<String>,
}

impl Finding {
    /// The heading of [`Self::why`]. An error or a mistake in the source costs more than time.
    pub fn why_heading(&self) -> &'static str {
        let is_about_time = self.severity == Severity::Warning && self.from_source != Some(SourceFinding::Mistake);
        if is_about_time { "Why it costs time" } else { "Why it matters" }
    }

    /// The heading of [`Self::advice`]. A note may ask for a measurement, or for nothing.
    pub fn advice_heading(&self) -> &'static str {
        if self.severity == Severity::Note { "What to do" } else { "What to change" }
    }
}

/// What the program's source adds to a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SourceFinding {
    /// Whether copies are needed. A fix keeps the program's results.
    Copies,
    /// A mistake. A fix is meant to change what the program does.
    Mistake,
}

/// The public id of a rule, such as "round-trip". Each rule's file declares its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RuleId(Cow<'static, str>);

impl RuleId {
    pub const fn new(id: &'static str) -> Self {
        Self(Cow::Borrowed(id))
    }

    pub const fn as_str(&self) -> &str {
        match &self.0 {
            Cow::Borrowed(id) => id,
            Cow::Owned(id) => id.as_str(),
        }
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    #[default]
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// Wall time on the slowest rank, if the condition holds. No second is in two savings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Saving {
    pub seconds: Range,
    /// If no other fix is made. These savings may share seconds, so they do not add up.
    pub seconds_alone: Range,
    pub basis: Basis,
    /// The estimate as a fraction of the time that the report accounts for.
    pub share: Option<f64>,
    /// How it was priced.
    pub assumption: Prose,
}

/// Something that can be selected, and is then selected in every view.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Subject {
    Array(Name),
    /// By its label, which is unique in a run.
    Kernel(Name),
    Site(Location),
    /// Indexes the run's loops.
    Loop(u32),
    /// Indexes the run's tree.
    Node(u32),
    /// Indexes the run's processes.
    Process(u32),
    /// By its id.
    Finding(String),
}

/// A rule's manual page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RulePage {
    pub id: String,
    pub area: String,
    pub what: Prose,
    pub why: Prose,
    pub ignore_when: Prose,
    pub examples: Vec<RuleExample>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleExample {
    pub language: Language,
    pub before: String,
    pub after: String,
}
