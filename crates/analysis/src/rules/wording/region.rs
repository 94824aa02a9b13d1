//! Words for a data region: what must be true, what it names, and what must stay out of it.

use offlens_model::{Name, Prose, code};

use super::{
    copies::MAX_ARRAYS_IN_TITLE,
    phrases::{agree_with_names, at_places_near, checklist, if_some, names, paragraph, place},
};
use crate::rules::shared::{
    data_region::{CpuUse, MissingRegion, RegionArray, RegionClauses, RegionPlace, Unnameable},
    lists::distinct,
};

/// Without a region, a write that is not copied back is lost. With one it stays, and later kernels see it.
pub const WRITES_COME_BACK: &str = "Each directive must already copy back every array that its kernel writes to";
const BOTH_WAYS: &str = "in both directions (`tofrom` or `copy`)";
/// The action for arrays that the CPU uses between the kernels.
pub const COPY_ONLY_WHAT_CPU_USES: &str = "Copy only the data that the CPU uses";

impl MissingRegion {
    /// It covers every array of the region, and not only those of one finding.
    pub fn condition(&self) -> Prose {
        let clauses = &self.clauses;
        let named = names_of(clauses.named());
        let is_short_and_whole = (1..=MAX_ARRAYS_IN_TITLE).contains(&named.len()) && clauses.unnameable.is_empty();
        let arrays = if is_short_and_whole { any_of(&named) } else { "any array of the region".into() };
        let mut checks = vec![format!("Inside the region, the CPU must not read, change or free {arrays}.")];
        let only_uploaded = names_of(&clauses.to_device);
        if !clauses.unnameable.is_empty() || !clauses.both_ways.is_empty() {
            let scratch = names_of(&clauses.not_copied);
            let exception = if scratch.is_empty() { Prose::new() } else { format!(", apart from {}", names(&scratch)) };
            checks.push(format!("{WRITES_COME_BACK}{exception}."));
        }
        if !only_uploaded.is_empty() {
            let other_names = if clauses.is_by_name { ", not even under another name" } else { "" };
            checks.push(format!("No kernel may write to {}{other_names}.", any_of(&only_uploaded)));
        }
        if clauses.is_by_name && !clauses.not_copied.is_empty() {
            checks.push(format!("No clause may copy {} under another name.", any_of(&names_of(&clauses.not_copied))));
        }
        if clauses.may_differ_in_bounds {
            checks.push("If the loop swaps arrays, those arrays must have the same bounds.".into());
        }
        checks.push("The region must contain no `update`, `always`, `delete` or `finalize` for its arrays.".into());
        checks.push("No `return` or `goto` may leave the region.".into());
        checklist(checks)
    }

    pub fn advice(&self) -> Prose {
        let clauses = &self.clauses;
        let mut sentences = vec![format!(
            "Put one data region {}. The directives inside the region then find the data on the GPU, and copy nothing.",
            describe_place(&self.place)
        )];
        if clauses.named().next().is_some() && !matches!(self.place, RegionPlace::AroundLoop { .. }) {
            sentences.push(
                "If the loop is in another routine, use the names that the arrays and their bounds have in that \
                 routine."
                    .into(),
            );
        }
        if !clauses.possible_aliases.is_empty() {
            sentences.push(format!(
                "The region also copies {} back, because a kernel may change the same memory under another name. If an \
                 array never changes, copy it only to the GPU.",
                names(&clauses.possible_aliases)
            ));
        }
        sentences.extend(advice_for_unnameable(clauses));
        sentences.push(match clauses.used_by_cpu.as_slice() {
            [] => {
                "If the CPU sets or reads a flag or a scalar in the loop, leave that variable out of the region.".into()
            }
            used => format!(
                "Leave {} out of the region, because the CPU probably uses {} in the loop.",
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
                format!(
                    "The log does not name the arrays, so take their names from those directives. Let the region copy \
                     each array {BOTH_WAYS}."
                )
            }
            Unnameable::PartOfStructure => format!(
                "{listed} {} part of a larger object. In the region, name that object first and then the part, and \
                 copy them {BOTH_WAYS}. If the CPU changes a scalar of the object in the loop, add an `update` for \
                 that scalar.",
                agree_with_names(&arrays, "is", "are")
            ),
            Unnameable::SeveralPieces => format!(
                "In this log, {listed} {} to several arrays, sections or sizes. Name each whole array in the region, \
                 and copy it {BOTH_WAYS}. But leave an array out if the CPU changes its size in the loop.",
                agree_with_names(&arrays, "refers", "refer")
            ),
            Unnameable::NotShown => {
                format!(
                    "Add {listed} to the region, and copy that data {BOTH_WAYS}. Use the names that the data has in \
                     the routine that contains the loop."
                )
            }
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
                "The size of the data changes a little from step to step, so the CPU probably adds or removes elements."
            }
            Self::Updates => {
                "The program also asks for copies of this data itself, so the CPU probably works on the data."
            }
            Self::ReadsResults => {
                "The program never copies these values to the GPU again, so the CPU probably reads them."
            }
            Self::ReadsSummary => {
                "This data is very small compared with the other arrays, so it probably contains sums that the CPU \
                 reads."
            }
            Self::PartlyInSource => {
                "The source explains some copies of this data, but it does not explain these copies."
            }
        };
        format!("{evidence} A data region alone could change the program's results.")
    }

    pub fn condition(self) -> Prose {
        let condition = match self {
            Self::Resizes => {
                "The CPU must use only a small part of the data in each step. Otherwise, you must move the CPU's work \
                 into a kernel."
            }
            Self::Updates => "The CPU must use only the data that the program's own `update` directives copy.",
            Self::ReadsResults => {
                "For the full saving, the CPU must need only the last download. Each other download that the CPU uses \
                 makes the saving smaller."
            }
            Self::ReadsSummary | Self::PartlyInSource => {
                "The CPU must not use this data in every step. If it does, the copies must stay."
            }
        };
        condition.into()
    }

    pub fn advice(self) -> Prose {
        let first_step = match self {
            Self::Resizes => "Allocate the array once, at its largest size, and keep it on the GPU with a data region.",
            Self::Updates | Self::ReadsResults | Self::ReadsSummary | Self::PartlyInSource => {
                "Keep the array on the GPU with a data region around the loop, and copy only what the CPU uses."
            }
        };
        format!(
            "{first_step} Let the region copy the array {BOTH_WAYS}. Before each place where the CPU reads the array, \
             copy it to the CPU with an `update`. After each place where the CPU changes the array, copy it to the GPU \
             with an `update`. Copy only the elements that the CPU reads or changes there."
        )
    }
}
