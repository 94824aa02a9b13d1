//! Words for a data region: what must hold, what it names, and what must stay out of it.

use offlens_model::{Name, Prose, code};

use super::{
    copies::MAX_ARRAYS_IN_TITLE,
    phrases::{agree_with_names, at_places_near, if_some, names, paragraph, place},
};
use crate::rules::shared::{
    data_region::{CpuUse, MissingRegion, RegionArray, RegionClauses, RegionPlace, Unnameable},
    lists::distinct,
};

/// Without a region, a write that is not copied back is lost. With one it stays, and later kernels see it.
pub const WRITES_COME_BACK: &str = "Each directive must already copy back the arrays that its kernel writes to";
const BOTH_WAYS: &str = "both ways (`tofrom`, `copy`)";

impl MissingRegion {
    /// It covers every array of the region, and not only those of one finding.
    pub fn condition(&self) -> Prose {
        let clauses = &self.clauses;
        let named = names_of(clauses.named());
        let is_short_and_whole = (1..=MAX_ARRAYS_IN_TITLE).contains(&named.len()) && clauses.unnameable.is_empty();
        let arrays = if is_short_and_whole { any_of(&named) } else { "any of its arrays".into() };
        let mut sentences = vec![format!("Inside the region, the CPU must not read, change or free {arrays}.")];
        let only_uploaded = names_of(&clauses.to_device);
        if !clauses.unnameable.is_empty() || !clauses.both_ways.is_empty() {
            let scratch = names_of(&clauses.not_copied);
            let exception = if scratch.is_empty() { Prose::new() } else { format!(", apart from {}", names(&scratch)) };
            sentences.push(format!("{WRITES_COME_BACK}{exception}."));
        }
        if !only_uploaded.is_empty() {
            let other_names = if clauses.is_by_name { ", under any name" } else { "" };
            sentences.push(format!("No kernel may write to {}{other_names}.", any_of(&only_uploaded)));
        }
        if clauses.is_by_name && !clauses.not_copied.is_empty() {
            sentences
                .push(format!("No clause may copy {} under another name.", any_of(&names_of(&clauses.not_copied))));
        }
        if clauses.may_differ_in_bounds {
            sentences.push("Arrays that the loop swaps must have the same bounds.".into());
        }
        sentences
            .push("The region must have no `update`, `always`, `delete` or `finalize` for its arrays, and no `return` or `goto` \
             that leaves it.".into());
        paragraph(sentences)
    }

    pub fn advice(&self) -> Prose {
        let clauses = &self.clauses;
        let mut sentences = vec![format!(
            "Open one data region {}. The clauses inside then find the data on the GPU and copy nothing.",
            describe_place(&self.place)
        )];
        if clauses.named().next().is_some() && !matches!(self.place, RegionPlace::AroundLoop { .. }) {
            sentences.push(
                "If the loop is in another routine, use that routine's names for the arrays and their bounds.".into(),
            );
        }
        if !clauses.possible_aliases.is_empty() {
            sentences.push(format!(
                "The region also copies {} back, because the log cannot rule out that the GPU changes the same memory \
                 under another name. Copy a constant array in only.",
                names(&clauses.possible_aliases)
            ));
        }
        sentences.extend(advice_for_unnameable(clauses));
        sentences.push(match clauses.used_by_cpu.as_slice() {
            [] => "Leave out every flag and scalar that the CPU sets or reads in the loop.".into(),
            used => format!(
                "Leave {} out of the region: the CPU probably uses {} in the loop.",
                names(used),
                agree_with_names(used, "it", "them")
            ),
        });
        paragraph(sentences)
    }
}

/// "`u` or `v`". A condition leaves out no name, however many there are.
fn any_of(arrays: &[Name]) -> Prose {
    let spelled: Vec<Prose> = arrays.iter().map(|name| code(name)).collect();
    match spelled.as_slice() {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => spelled.concat(),
    }
}

fn names_of<'a>(arrays: impl IntoIterator<Item = &'a RegionArray>) -> Vec<Name> {
    arrays.into_iter().map(|array| array.name.clone()).collect()
}

fn advice_for_unnameable(clauses: &RegionClauses) -> Vec<Prose> {
    let mut sentences = Vec::new();
    for reason in [Unnameable::NoName, Unnameable::PartOfStructure, Unnameable::SeveralPieces, Unnameable::NotShown] {
        let with_reason = || clauses.unnameable.iter().filter(|(own, _)| *own == reason);
        if with_reason().next().is_none() {
            continue;
        }
        let arrays = distinct(with_reason().filter_map(|(_, name)| name.clone()));
        let listed = names(&arrays);
        sentences.push(match reason {
            Unnameable::NoName => {
                format!("The log gives no names, so take the arrays from those directives, and copy each {BOTH_WAYS}.")
            }
            Unnameable::PartOfStructure => format!(
                "{listed} {} part of a larger object. Name that object first, and then the part, {BOTH_WAYS}. Update \
                 each scalar of the object that the CPU changes in the loop.",
                agree_with_names(&arrays, "is", "are")
            ),
            Unnameable::SeveralPieces => format!(
                "{listed} {} for several arrays, sections or sizes. Name each whole array, {BOTH_WAYS}, unless the CPU \
                 resizes it in the loop.",
                agree_with_names(&arrays, "stands", "stand")
            ),
            Unnameable::NotShown => format!("Name {listed} in it, as the loop's routine calls the data, {BOTH_WAYS}."),
        });
    }
    sentences
}

fn describe_place(region_place: &RegionPlace) -> Prose {
    match region_place {
        RegionPlace::AroundLoop { location, statement } => {
            let statement = if_some(statement.as_ref(), |statement| format!(" ({})", code(statement)));
            format!("around the loop at {}{statement}", place(location))
        }
        RegionPlace::AroundDirectives(sites) => {
            let first = &sites[0];
            let common_file = first.file_name().filter(|&file| sites.iter().all(|site| site.file_name() == Some(file)));
            let of_file = if_some(common_file, |file| format!(" of {}", code(file)));
            let at_lines = at_places_near(sites, Some(first));
            format!("around the loop or the calls that run the directives{at_lines}{of_file}")
        }
        RegionPlace::Unknown => "around the loop or the calls that launch these kernels".into(),
    }
}

/// What a finding says of arrays that are mapped again and again, but that a data region alone would break.
impl CpuUse {
    pub fn evidence(self) -> Prose {
        let evidence = match self {
            Self::Resizes => {
                "The size changes a little from step to step, so the CPU probably adds or removes elements."
            }
            Self::Updates => "The program also copies this data on purpose, so the CPU probably works on it.",
            Self::ReadsResults => "No kernel gets these values again, so the CPU probably reads them.",
            Self::ReadsSummary => "This data is tiny beside the other arrays, so it probably holds sums for the CPU.",
            Self::PartlyInSource => "The source explains other copies of this data, but not these.",
        };
        format!("{evidence} A data region alone could change the results.")
    }

    pub fn condition(self) -> Prose {
        let condition = match self {
            Self::Resizes => {
                "If the CPU uses only a small part of the data in each step, or its work moves into a kernel."
            }
            Self::Updates => "If the CPU uses only what the program's own updates copy.",
            Self::ReadsResults => {
                "If the CPU needs only the last download. Each one that it uses makes the saving smaller."
            }
            Self::ReadsSummary | Self::PartlyInSource => {
                "If the CPU does not use this data in every step. If it does, the copies must stay."
            }
        };
        condition.into()
    }

    pub fn advice(self) -> Prose {
        let first_step = match self {
            Self::Resizes => "Allocate the array once, at its largest size, and keep it on the GPU with a data region.",
            Self::Updates | Self::ReadsResults | Self::ReadsSummary | Self::PartlyInSource => {
                "Keep the array on the GPU with a data region around the loop."
            }
        };
        format!(
            "{first_step} Copy it {BOTH_WAYS} there. Then update the CPU's copy before each place where the CPU reads \
             it, and the GPU's copy after each place where the CPU changes it. Update only the elements in question."
        )
    }
}
