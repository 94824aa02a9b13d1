//! Words for copies and repeated arrays.

use offlens_model::{
    Name, Prose, code,
    units::{bytes, count},
};

use super::phrases::{MAX_NAMED, names, names_or, paragraph, times};
use crate::rules::{
    engine::{CopyPricing, CopyTimeSource},
    shared::repeats::{Frequency, IdentityDoubt, RepeatedArray, RepeatedArrays},
};

/// A title names this many arrays, and counts them if there are more. Judged: a title must fit on one line.
pub const MAX_ARRAYS_IN_TITLE: usize = 3;
/// Judged: an action becomes part of a verdict, which is shorter than a title.
const MAX_ARRAYS_IN_ACTION: usize = 2;

/// Opens the check of each fix that must keep the results.
pub const CHECK_RESULTS: &str =
    "Run the same input before and after the change. The program's results must be the same.";

/// Why a copy costs time.
pub const LINK_IS_SLOW: &str = "The link between the CPU and the GPU is much slower than the GPU's own memory. So a \
                                copy often takes longer than the kernel that uses the data.";

/// The detail, the condition, the advice and the action for copies that the program asks for in every step.
pub const EXCHANGE_DETAIL: &str = "The program itself asks for these copies in every step. That is typical of a halo \
                                   exchange, of output, or of a loop that still runs on the CPU. So you cannot simply \
                                   remove the copies.";
pub const EXCHANGE_CONDITION: &str = "One of two things must be true. Either the CPU only passes the data to MPI, and \
                                      you have a GPU-aware MPI. Or you move the CPU's work on the data into a kernel.";
pub const EXCHANGE_ADVICE: &str = "Find out what the CPU does with this data, and then choose one of three fixes. For \
                                   a halo exchange, pass the GPU's addresses to a GPU-aware MPI and remove both \
                                   copies, or copy only the halo. On Cray systems, a GPU-aware MPI needs \
                                   `MPICH_GPU_SUPPORT_ENABLED=1`. For output, remove the upload, and download only in \
                                   the steps that write the output. For a loop on the CPU, move that loop to the GPU.";
pub const EXCHANGE_ACTION: &str = "Avoid copying this data through the CPU";

pub const CALL_DETAIL: &str = "These copies come from calls such as `omp_target_memcpy`, and not from directives. So a \
                               data region does not remove them.";

/// The check of a fix that must keep the results. `improvement` completes "The new log must show".
pub fn check_with_new_log(improvement: &str) -> Option<Prose> {
    Some(format!(
        "{CHECK_RESULTS} Then record a new log, and run `offlens compare OLD_LOG NEW_LOG`. The new log must show \
         {improvement}."
    ))
}

/// The check of a fix that removes copies, or makes them smaller.
pub fn check_for_less_copying() -> Option<Prose> {
    check_with_new_log("fewer or smaller copies")
}

/// "`u` and `v`" or "12 arrays", or `unnamed` where the log names none.
pub fn arrays_in_title(arrays: &[Name], unnamed: &str) -> Prose {
    if arrays.len() > MAX_ARRAYS_IN_TITLE {
        return format!("{} arrays", count(arrays.len() as u64));
    }
    names_or(arrays, unnamed)
}

/// The action of a fix that keeps arrays on the GPU.
pub fn keep_on_gpu(arrays: &[Name]) -> Prose {
    let arrays = if arrays.len() > MAX_ARRAYS_IN_ACTION { "the arrays".into() } else { names_or(arrays, "the data") };
    format!("Keep {arrays} on the GPU")
}

impl CopyPricing {
    /// How a saving was estimated. `counted_time` completes "The estimate counts".
    pub fn assumption(self, counted_time: &str) -> Prose {
        let source = match self.source {
            CopyTimeSource::Log => "The log measures the time of the copies, and a model adds the CPU's part of each.",
            CopyTimeSource::CalibratedModel => {
                "A model computes the time of the copies from their sizes and your calibration."
            }
            CopyTimeSource::Model => {
                "A model computes the time of the copies from their sizes. It assumes pageable memory."
            }
        };
        let hidden =
            if self.is_partly_hidden { " Time in which copies overlap with kernels is not counted." } else { "" };
        format!("The estimate counts {counted_time}. {source}{hidden}")
    }
}

impl Frequency {
    /// "twice", "up to 10 times" where the arrays differ, or "20 times in all".
    pub fn describe(self) -> Prose {
        if self.is_sum_over_arrays {
            format!("{} in all", times(self.most))
        } else if self.is_same_for_all {
            times(self.most)
        } else {
            format!("up to {} times", count(self.most))
        }
    }
}

impl RepeatedArray {
    /// "`u` (134 MB)", or "an array of 134 MB".
    pub fn name_and_size(&self) -> Prose {
        match &self.name {
            Some(name) => format!("{} ({})", code(name), bytes(self.mean_bytes)),
            None if self.is_several_unnamed() => format!("unnamed data ({} at a time)", bytes(self.mean_bytes)),
            None => format!("an array of {}", bytes(self.mean_bytes)),
        }
    }
}

impl RepeatedArrays {
    /// "`u`", "12 arrays" or "the same data".
    pub fn in_title(&self) -> Prose {
        arrays_in_title(&self.names(), "the same data")
    }

    /// The arrays, after the title has introduced them.
    pub fn second_mention(&self) -> Prose {
        let arrays = self.names();
        if arrays.len() > MAX_ARRAYS_IN_TITLE { "these arrays".into() } else { names_or(&arrays, "the same data") }
    }

    /// Takes what the program does with each array, in order: "copies `u` twice". It makes sentences of those on the
    /// costliest arrays, and only names the rest.
    pub fn describe_each(&self, predicates: impl Iterator<Item = Prose>) -> Prose {
        let sentence = |(index, predicate)| format!("{} {predicate}.", if index == 0 { "The program" } else { "It" });
        let mut sentences: Vec<Prose> = predicates.take(MAX_NAMED).enumerate().map(sentence).collect();
        let rest: Vec<Name> = self.each.iter().skip(MAX_NAMED).filter_map(|array| array.name.clone()).collect();
        if !rest.is_empty() {
            sentences.push(format!("The same happens to {}.", names(&rest)));
        }
        paragraph(sentences)
    }
}

impl IdentityDoubt {
    pub fn describe(&self) -> Prose {
        match self {
            Self::MatchedByNameAndSize => {
                "The log has no addresses, so offlens recognises an array by its name and size. But a routine's \
                 argument may be a different array in each call."
                    .into()
            }
            Self::KernelsUseOtherNames(aliases) => format!(
                "The kernels use other names for their arrays ({}), and the log has no addresses. So the log cannot \
                 show which kernel reads or writes which array.",
                names(aliases)
            ),
        }
    }
}
