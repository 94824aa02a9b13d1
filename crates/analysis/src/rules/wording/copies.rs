//! Words for copies, repeated arrays and data regions.

use offlens_model::{
    Name, Prose, code,
    units::{bytes, count},
};

use super::phrases::{MAX_NAMED, agree_with_names, at_places_near, if_some, names, names_or, paragraph, place, times};
use crate::rules::{
    engine::{CopyPricing, CopyTimeSource},
    shared::{
        data_region::{MissingRegion, RegionPlace},
        repeats::{Frequency, IdentityDoubt, RepeatedArray, RepeatedArrays},
    },
};

/// A title names this many arrays, and counts them if there are more. Judged: a title must fit on one line.
pub const MAX_ARRAYS_IN_TITLE: usize = 3;

/// The detail, the condition and the advice for copies that the program asks for in every step.
pub const EXCHANGE_DETAIL: &str = "The program asks for these copies itself, in every step. That is how a halo \
                                   exchange, output or a step that still runs on the host looks, so they cannot \
                                   simply be removed.";
pub const EXCHANGE_CONDITION: &str = "If the host only passes the data to MPI and the MPI library is GPU-aware, or \
                                      the host's work on it moves into a kernel.";
pub const EXCHANGE_ADVICE: &str = "For a halo exchange, pass device addresses to a GPU-aware MPI (on Cray systems, \
                                   set `MPICH_GPU_SUPPORT_ENABLED=1`), or copy only the halo. For output, drop the \
                                   upload and download only on the steps that write. For host code, port that loop.";

/// "`u` and `v`" or "12 arrays", or `unnamed` where the log names none.
pub fn arrays_in_title(arrays: &[Name], unnamed: &str) -> Prose {
    if arrays.len() > MAX_ARRAYS_IN_TITLE {
        return format!("{} arrays", count(arrays.len() as u64));
    }
    names_or(arrays, unnamed)
}

impl CopyPricing {
    /// The assumption behind a saving that consists of `removed_copies`.
    pub fn assumption(self, removed_copies: &str) -> Prose {
        let source = match self.source {
            CopyTimeSource::Log => "at the times measured in this log plus the host's modelled share of each",
            CopyTimeSource::CalibratedModel => "modelled from their sizes and your calibration",
            CopyTimeSource::Model => "modelled from their sizes, for pageable host memory",
        };
        let hidden = if self.is_partly_hidden { ", less the part hidden behind kernels" } else { "" };
        format!("{removed_copies}, {source}{hidden}.")
    }
}

impl Frequency {
    /// "twice", or "up to 10 times" where the arrays differ.
    pub fn describe(self) -> Prose {
        if self.is_same_for_all { times(self.most) } else { format!("up to {}", times(self.most)) }
    }
}

impl RepeatedArray {
    /// "`u` (134 MB)", or "An array of 134 MB".
    pub fn name_and_size(&self) -> Prose {
        match &self.name {
            Some(name) => format!("{} ({})", code(name), bytes(self.mean_bytes)),
            None => format!("An array of {}", bytes(self.mean_bytes)),
        }
    }
}

impl RepeatedArrays {
    /// "`u` travels", "12 arrays travel" or "the same data travels".
    pub fn with_verb(&self, singular: &str, plural: &str) -> Prose {
        let arrays = self.names();
        format!("{} {}", arrays_in_title(&arrays, "the same data"), agree_with_names(&arrays, singular, plural))
    }

    /// The arrays, after the title has introduced them.
    pub fn second_mention(&self) -> Prose {
        let arrays = self.names();
        if arrays.len() > MAX_ARRAYS_IN_TITLE { "these arrays".into() } else { names_or(&arrays, "the same data") }
    }

    /// Takes a sentence for each array in order. It keeps those on the costliest, and only names the rest.
    pub fn describe_each(&self, sentences: impl Iterator<Item = Prose>) -> Prose {
        let mut sentences: Vec<Prose> = sentences.take(MAX_NAMED).collect();
        let rest: Vec<Name> = self.each.iter().skip(MAX_NAMED).filter_map(|array| array.name.clone()).collect();
        if !rest.is_empty() {
            sentences.push(format!("The same goes for {}.", names(&rest)));
        }
        paragraph(sentences)
    }
}

impl IdentityDoubt {
    pub fn describe(&self) -> Prose {
        match self {
            Self::MatchedByNameAndSize => {
                "The log has no addresses, so copies are matched by name and size. A dummy argument may stand for \
                 another array in each call."
                    .into()
            }
            Self::KernelsUseOtherNames(aliases) => format!(
                "The kernels know their arrays by other names ({}) and the log has no addresses, so it cannot show \
                 which kernel reads or writes which array.",
                names(aliases)
            ),
        }
    }
}

impl MissingRegion {
    pub fn advice(&self) -> Prose {
        format!(
            "Open one data region {}. The clauses inside then find the data present and copy nothing. Where the host \
             does need an array in between, add an update for that part alone.",
            describe_place(&self.place)
        )
    }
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
