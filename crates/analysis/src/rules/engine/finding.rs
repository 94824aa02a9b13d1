//! Puts a draft into words: the rule's own, and those for what the engine has added.

use offlens_model::{
    Finding, Prose, Saving,
    units::{counted, seconds},
};

use super::{
    Addendum,
    draft::{Draft, DraftSaving, Role, SavingNote},
};
use crate::{
    rules::wording::{
        Wording,
        directives::Dialect,
        phrases::{capitalized, if_some, names},
    },
    source::Alignment,
};

/// Judged: a smaller difference is within the error of the saving.
const MIN_RATIO_OF_NOTABLE_SAVING_ALONE: f64 = 1.5;

pub fn put_into_words(draft: Draft, dialect: Dialect, source: &Alignment) -> Finding {
    let facts = draft.facts.as_ref();
    let title = match draft.role {
        Role::LeadsMissingRegion => format!("A data region is missing: {}", facts.title()),
        Role::Independent | Role::FollowsMissingRegion => capitalized(&facts.title()),
    };
    let (condition, advice, snippet) = match draft.role {
        Role::FollowsMissingRegion => (None, "The same data region cures this, under the same condition.".into(), None),
        Role::Independent | Role::LeadsMissingRegion => (facts.condition(), facts.advice(), facts.snippet(dialect)),
    };
    let mut detail = facts.detail();
    detail.extend(draft.addenda.iter().map(describe_addendum));
    let location = draft.about.location;
    Finding {
        id: draft.id.to_string(),
        rule: draft.id.rule,
        severity: draft.severity,
        title,
        detail,
        why: facts.why(),
        condition,
        advice,
        check: facts.check(),
        snippet,
        fix: draft.fix,
        from_source: facts.part_of_source(),
        statement: location.as_ref().and_then(|location| source.statement(location)),
        statement_at: location.as_ref().and_then(|location| source.position(location)),
        location,
        saving: draft.saving.map(|saving| describe_saving(saving, facts)),
        subjects: draft.about.subjects,
        evidence: draft.about.evidence,
        part_of: draft.part_of.map(|lead| lead.to_string()),
    }
}

fn describe_saving(saving: DraftSaving, facts: &dyn Wording) -> Saving {
    let mut assumption = facts.assumption();
    debug_assert!(!assumption.is_empty(), "a rule that has a gain must say how it was priced");
    for note in saving.notes {
        assumption += match note {
            SavingNote::OnlyProfiledLaunches => " It covers only the launches that were profiled.",
            SavingNote::IncludesParts => " It includes the findings with the same cause.",
            SavingNote::CutToRunTime => " It is cut to the time that the run took.",
        };
    }
    if saving.seconds_alone.estimate > MIN_RATIO_OF_NOTABLE_SAVING_ALONE * saving.seconds.estimate {
        assumption +=
            &format!(" Without the other fixes it would save about {}.", seconds(saving.seconds_alone.estimate));
    }
    Saving {
        seconds: saving.seconds,
        seconds_alone: saving.seconds_alone,
        basis: saving.basis,
        share: saving.share,
        assumption,
    }
}

fn describe_addendum(addendum: &Addendum) -> Prose {
    match addendum {
        Addendum::IdentityDoubt(doubt) => doubt.describe(),
        Addendum::KernelSchedule(schedule) => schedule.describe(),
        Addendum::ShareOfRegionSaving { seconds: saved } => {
            format!("This is about {} of the data region's saving.", seconds(*saved))
        }
        Addendum::FurtherKernels(labels) => format!(
            "The same holds for {}. No saving is counted there. Fix the longer kernels first, and then measure again.",
            names(labels)
        ),
        Addendum::FurtherFindings { count, processes } => format!(
            "The report leaves out {} of this kind{}. To see them, analyse the log of one process alone.",
            counted(*count as u64, "more finding", "more findings"),
            if_some(processes.as_ref(), |group| format!(", on {}", group.in_full()))
        ),
        Addendum::FurtherErrors(errors) => format!(
            "The report leaves out {}. Later errors often follow from the first, so fix that and run again.",
            counted(*errors as u64, "later error", "later errors")
        ),
        Addendum::Spread(spread) => spread.describe(),
        Addendum::OnFasterProcess { seconds_there } => format!(
            "It costs about {} there. That is not counted as a saving, because another process takes longer.",
            seconds(*seconds_there)
        ),
        Addendum::InLogSetAside { seconds_there } => {
            let cost = cost_there(*seconds_there);
            format!("This comes from a log that is not part of the totals, so no saving is counted.{cost}")
        }
    }
}

fn cost_there(cost: Option<f64>) -> Prose {
    cost.map(|cost| format!(" It costs about {} there.", seconds(cost))).unwrap_or_default()
}
