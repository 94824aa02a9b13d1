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

const SAME_REGION_FIXES_THIS: &str =
    "Add the data region of the main finding. The same data region fixes this finding too, under the same condition.";

pub fn put_into_words(draft: Draft, dialect: Dialect, source: &Alignment) -> Finding {
    let facts = draft.facts.as_ref();
    // A finding that follows a missing data region stands under the one that leads, which says these things for both.
    let (why, condition, advice, snippet, check) = match draft.role {
        Role::FollowsMissingRegion => (None, None, SAME_REGION_FIXES_THIS.into(), None, None),
        Role::Independent | Role::LeadsMissingRegion => {
            (facts.why(), facts.condition(), facts.advice(), facts.snippet(dialect), facts.check())
        }
    };
    let mut detail = facts.detail();
    if draft.role == Role::LeadsMissingRegion {
        detail.push("A data region is missing, so the data does not stay on the GPU between the kernels.".into());
    }
    detail.extend(draft.addenda.iter().map(describe_addendum));
    let location = draft.about.location;
    Finding {
        id: draft.id.to_string(),
        rule: draft.id.rule,
        severity: draft.severity,
        title: capitalized(&facts.title()),
        detail,
        why,
        condition,
        advice,
        action: facts.action(),
        check,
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
    debug_assert!(!assumption.is_empty(), "a rule that has a gain must say how it was estimated");
    for note in saving.notes {
        assumption += match note {
            SavingNote::OnlyProfiledLaunches => " The estimate covers only the launches that were profiled.",
            SavingNote::IncludesParts => " The estimate includes the findings that have the same cause.",
            SavingNote::CutToRunTime => " The estimate is reduced to fit the time that the run took.",
        };
    }
    if saving.seconds_alone.estimate > MIN_RATIO_OF_NOTABLE_SAVING_ALONE * saving.seconds.estimate {
        assumption +=
            &format!(" Without the other fixes, this fix would save about {}.", seconds(saving.seconds_alone.estimate));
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
            format!("The saving of the data region includes about {} for this finding.", seconds(*saved))
        }
        Addendum::FurtherKernels(labels) => format!(
            "The same is true of {}, but no saving is counted there. Fix the longer kernels first, and then measure \
             again.",
            names(labels)
        ),
        Addendum::FurtherFindings { count, processes } => format!(
            "The report leaves out {} of this kind{}. To see them, analyse the log of one process alone.",
            counted(*count as u64, "more finding", "more findings"),
            if_some(processes.as_ref(), |group| format!(", on {}", group.in_full()))
        ),
        Addendum::FurtherErrors(errors) => format!(
            "The report leaves out {}. The first error often causes the later ones, so fix the first error and run the \
             program again.",
            counted(*errors as u64, "later error", "later errors")
        ),
        Addendum::Spread(spread) => spread.describe(),
        Addendum::OnFasterProcess { seconds_there } => format!(
            "There, this problem costs about {}. That time is not counted as a saving, because another process takes \
             longer.",
            seconds(*seconds_there)
        ),
        Addendum::InLogSetAside { seconds_there } => {
            let cost = cost_there(*seconds_there);
            format!("This finding comes from a log that is not part of the totals, so no saving is counted.{cost}")
        }
    }
}

fn cost_there(cost: Option<f64>) -> Prose {
    cost.map(|cost| format!(" In that log, the problem costs about {}.", seconds(cost))).unwrap_or_default()
}
