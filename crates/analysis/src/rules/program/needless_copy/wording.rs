//! What `needless-copy` says.

use offlens_model::{
    Prose, Range, SourceFinding, code,
    program::Cure,
    units::{bytes, counted, seconds},
};

use super::{Amount, NeedlessCopies};
use crate::{
    program::{formula, steps::StepCost},
    rules::{
        Wording,
        program::wording::{all_of, any_of, in_title},
        wording::{
            copies::{CHECK_RESULTS, LINK_IS_SLOW, MAX_ARRAYS_IN_TITLE, check_for_less_copying},
            phrases::{MAX_NAMED, describe_first, if_some, paragraph},
        },
    },
};

impl NeedlessCopies {
    fn names(&self) -> Vec<&str> {
        self.arrays.iter().map(|(array, _)| array.name.as_str()).collect()
    }

    fn describe_uses(&self) -> Prose {
        let (unused, used): (Vec<_>, Vec<_>) =
            self.arrays.iter().map(|(array, _)| array).partition(|array| array.uses.is_empty());
        let mut sentences = Vec::new();
        if !unused.is_empty() {
            let names: Vec<&str> = unused.iter().map(|array| array.name.as_str()).collect();
            let names = any_of(&names);
            let subject =
                if self.assumptions.is_empty() { "The CPU" } else { "In the code that offlens can read, the CPU" };
            sentences.push(format!("{subject} does not use {names} {}.", self.site.between_lines()));
        }
        if !used.is_empty() {
            sentences.push(describe_first(
                &used,
                MAX_NAMED,
                |array| self.site.describe_uses(array),
                |array| code(&array.name),
            ));
        }
        paragraph(sentences)
    }

    fn describe_amount(&self) -> Option<Prose> {
        let (before, after, is_absent_from_trace) = match &self.amount {
            Amount::Traced(saved) => {
                let saved = saved.as_ref()?;
                let (before, after) = (bytes(saved.before), bytes_range(saved.after));
                return Some(format!("In this run, these copies move {before}. With the patch, they move {after}."));
            }
            Amount::EachStep { before, after, is_absent_from_trace } => (before, after, *is_absent_from_trace),
        };
        let mut sentences = Vec::new();
        if before.copies > 0 {
            let subject = if self.site.is_loop { "Each step" } else { "This code" };
            sentences.push(format!(
                "{subject} {}. With the patch, it {}.",
                describe_step(before),
                describe_step(after)
            ));
        }
        if before.copies == 0 && !before.occasional.terms.is_empty() {
            let size = code(&formula::write(&before.occasional));
            sentences.push(format!("A step copies up to {size} bytes. With the patch, it {}.", describe_step(after)));
        }
        if is_absent_from_trace {
            sentences.push("The trace shows none of these copies, so this code probably did not run.".into());
        }
        Some(paragraph(sentences)).filter(|text| !text.is_empty())
    }

    fn describe_cure(&self, cure: Cure) -> Option<Prose> {
        let cured = || self.arrays.iter().filter(|(_, own)| *own == cure).map(|(array, _)| array);
        let names: Vec<&str> = cured().map(|array| array.name.as_str()).collect();
        let is_all_of_many = names.len() == self.arrays.len() && names.len() > MAX_ARRAYS_IN_TITLE;
        let arrays = if is_all_of_many { "these arrays".into() } else { all_of(&names) };
        cured().next()?;
        Some(match cure {
            Cure::KeepOnDevice if cured().all(|array| array.uses.is_empty()) => {
                format!("The patch keeps {arrays} on the GPU.")
            }
            Cure::KeepOnDevice => format!("The patch keeps {arrays} on the GPU, and copies only what the CPU needs."),
            Cure::FewerUpdates => format!("The patch updates {arrays} only where an update is needed."),
            Cure::NarrowerClause => format!("The patch copies {arrays} only in the direction that is needed."),
        })
    }
}

fn bytes_range(range: Range) -> Prose {
    let (low, high) = (bytes(range.low), bytes(range.high));
    if low == high { low } else { format!("{low} to {high}") }
}

/// Such as "copies `16*n` bytes (16.0 MB, about 1.9 ms)".
fn describe_step(cost: &StepCost) -> Prose {
    if cost.copies == 0 {
        return if cost.has_occasional_copies { "copies only in some steps" } else { "copies nothing" }.into();
    }
    let more = if cost.has_occasional_copies { ", and more in some steps" } else { "" };
    if cost.formula.terms.is_empty() {
        return format!("makes {}{more}", counted(cost.copies as u64, "copy", "copies"));
    }
    let at_least = if cost.is_lower_bound { "at least " } else { "" };
    let time = if_some(cost.seconds, |time| format!("about {}", seconds(time.estimate)));
    let symbolic = code(&formula::write(&cost.formula));
    match cost.bytes {
        None => format!("copies {at_least}{symbolic} bytes{more}"),
        Some(size) if formula::symbols(&cost.formula).next().is_none() => {
            format!("copies {at_least}{} ({time}){more}", bytes(size))
        }
        Some(size) => format!("copies {at_least}{symbolic} bytes ({}, {time}){more}", bytes(size)),
    }
}

impl Wording for NeedlessCopies {
    fn part_of_source(&self) -> Option<SourceFinding> {
        Some(SourceFinding::Copies)
    }

    fn title(&self) -> Prose {
        let (site, arrays) = (self.site.name(), in_title(&self.names()));
        if self.is_in_every_step {
            return format!("{site} copies {arrays} in every step");
        }
        format!("{site} makes needless copies of {arrays}")
    }

    fn detail(&self) -> Vec<Prose> {
        [self.describe_uses()].into_iter().chain(self.describe_amount()).collect()
    }

    fn why(&self) -> Option<Prose> {
        Some(LINK_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        if self.assumptions.is_empty() {
            return None;
        }
        let names = self.names();
        let arrays = if names.len() > MAX_ARRAYS_IN_TITLE { "these arrays".into() } else { any_of(&names) };
        Some(self.site.describe_assumptions(&self.assumptions, &arrays))
    }

    fn advice(&self) -> Prose {
        let opening = match (self.assumptions.is_empty(), self.includes_safe_patch) {
            (true, _) => "Apply the patch.",
            (false, false) => "Check the condition, and then apply the patch.",
            (false, true) => {
                "Check the condition, and then apply this patch instead of the safe patch. This patch includes the \
                 safe patch."
            }
        };
        let cures = [Cure::KeepOnDevice, Cure::FewerUpdates, Cure::NarrowerClause].map(|cure| self.describe_cure(cure));
        let proof = self.assumptions.is_empty().then(|| "The source proves that the results stay the same.".into());
        let scalars: Vec<&str> = self.unmapped_scalars.iter().map(String::as_str).collect();
        let scalars = (!scalars.is_empty()).then(|| {
            format!(
                "With the patch, the directives no longer map {}, because a kernel can read a scalar without a copy.",
                any_of(&scalars)
            )
        });
        paragraph([opening.into()].into_iter().chain(cures.into_iter().flatten()).chain(scalars).chain(proof))
    }

    fn action(&self) -> Option<Prose> {
        Some("Remove the needless copies".into())
    }

    fn check(&self) -> Option<Prose> {
        match self.amount {
            Amount::Traced(_) => check_for_less_copying(),
            Amount::EachStep { .. } => {
                Some(format!("{CHECK_RESULTS} Also compare the times of the two runs, for example with `time ./app`."))
            }
        }
    }

    fn assumption(&self) -> Prose {
        let guesses = self.guesses;
        let notes = [
            (guesses.includes_allocations, "The estimate includes the allocations that the patch removes."),
            (guesses.how_often_loop_starts, "The estimate assumes that the program starts the loop only once."),
            (
                guesses.how_often_condition_holds,
                "If a copy is inside an `if`, the estimate assumes that it happens in one step out of ten.",
            ),
            (
                guesses.how_often_inner_loop_runs,
                "If the patch puts a copy in an inner loop, the estimate assumes that it happens as often as the old \
                 copies.",
            ),
            (guesses.size_of_added_copy, "The size of a copy that the patch adds is an estimate too."),
            (
                guesses.shares_of_arrays,
                "The log does not distinguish some arrays, so the estimate assumes that they have the same size.",
            ),
        ];
        let priced = self.pricing.assumption("the copies that the patch removes, minus the copies that it adds");
        paragraph([priced].into_iter().chain(notes.into_iter().filter(|note| note.0).map(|note| note.1.into())))
    }
}
