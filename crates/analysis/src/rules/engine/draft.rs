//! A finding between its detection and its wording. It has an id, and is still all data.

use std::{any::TypeId, fmt};

use offlens_model::{Basis, Fix, Name, Range, RuleId, Severity};

use super::{About, Addendum, Claim, Detection};
use crate::rules::Wording;

pub struct Draft {
    pub id: FindingId,
    pub facts: Box<dyn Wording>,
    /// The type of `facts`.
    pub kind: TypeId,
    pub severity: Severity,
    pub about: About,
    pub host_calls: Vec<Name>,
    pub saving: Option<DraftSaving>,
    pub claims: Vec<Claim>,
    pub stake: f64,
    /// The time by which it is graded against the run. `None` where the log does not say, and before it is graded.
    pub seconds_concerned: Option<f64>,
    pub fix: Option<Fix>,
    pub addenda: Vec<Addendum>,
    pub role: Role,
    /// The finding that this one is shown under.
    pub part_of: Option<FindingId>,
}

/// Written as "round-trip-1", or as "round-trip-other-2" for a finding from another process than the slowest.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FindingId {
    pub rule: RuleId,
    pub is_from_other_process: bool,
    pub number: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Independent,
    /// The first finding that a missing data region causes. It carries the fix and the saving for all of them.
    LeadsMissingRegion,
    /// A later finding that the same missing data region causes.
    FollowsMissingRegion,
}

pub struct DraftSaving {
    pub seconds: Range,
    /// If no other fix is made.
    pub seconds_alone: Range,
    pub basis: Basis,
    pub share: Option<f64>,
    pub notes: Vec<SavingNote>,
}

/// Something that the engine knows of a saving, and adds to the rule's own assumption.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SavingNote {
    OnlyProfiledLaunches,
    IncludesParts,
    CutToRunTime,
}

impl FindingId {
    /// The id for the next finding of a rule.
    fn next(drafts: &[Draft], rule: &RuleId) -> Self {
        let number = drafts.iter().rfind(|last| last.id.rule == *rule).map_or(1, |last| last.id.number + 1);
        Self { rule: rule.clone(), is_from_other_process: false, number }
    }
}

impl fmt::Display for FindingId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let other = if self.is_from_other_process { "-other" } else { "" };
        write!(f, "{}{other}-{}", self.rule, self.number)
    }
}

/// Adds a detection to the drafts of its process, with the seconds that its fix would gain `alone`.
/// `is_replayed` says that a profiler replayed the launches.
pub fn add(drafts: &mut Vec<Draft>, rule: &RuleId, detection: Detection, alone: Range, is_replayed: bool) {
    let Detection { facts, kind, severity, about, host_calls, gain, stake, fix, is_from_missing_region, addenda } =
        detection;
    let mut draft = Draft {
        id: FindingId::next(drafts, rule),
        facts,
        kind,
        host_calls,
        severity,
        about: about.tidied(),
        saving: gain.saves_time().then(|| DraftSaving::new(gain.seconds, alone, is_replayed)),
        claims: gain.claims,
        stake,
        seconds_concerned: None,
        fix,
        addenda,
        role: Role::Independent,
        part_of: None,
    };
    if is_from_missing_region {
        match drafts.iter_mut().find(|earlier| earlier.role == Role::LeadsMissingRegion) {
            Some(lead) => draft.become_part_of(lead),
            None => draft.role = Role::LeadsMissingRegion,
        }
    }
    drafts.push(draft);
}

impl Draft {
    pub fn saved_seconds(&self) -> Option<Range> {
        self.saving.as_ref().map(|saving| saving.seconds)
    }

    /// The lead's fix cures this draft too, so the lead takes over its claims and its saving.
    fn become_part_of(&mut self, lead: &mut Draft) {
        self.role = Role::FollowsMissingRegion;
        self.part_of = Some(lead.id.clone());
        self.fix = None;
        self.addenda.retain(|addendum| !lead.addenda.contains(addendum));
        lead.claims.append(&mut self.claims);
        if let Some(own_saving) = self.saving.take()
            && let Some(lead_saving) = &mut lead.saving
        {
            lead_saving.include(&own_saving);
            self.stake = own_saving.seconds.estimate;
            self.addenda.push(Addendum::ShareOfRegionSaving { seconds: self.stake });
        }
    }
}

impl DraftSaving {
    fn new(seconds: Range, seconds_alone: Range, is_replayed: bool) -> Self {
        let basis = if seconds.low == seconds.high { Basis::Derived } else { Basis::Estimated };
        let notes = if is_replayed { vec![SavingNote::OnlyProfiledLaunches] } else { Vec::new() };
        Self { seconds, seconds_alone, basis, share: None, notes }
    }

    fn include(&mut self, part: &Self) {
        self.seconds = self.seconds + part.seconds;
        self.seconds_alone = self.seconds_alone + part.seconds;
        self.basis = self.basis.max(part.basis);
        if !self.notes.contains(&SavingNote::IncludesParts) {
            self.notes.push(SavingNote::IncludesParts);
        }
    }
}
