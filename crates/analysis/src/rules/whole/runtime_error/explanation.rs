//! What `runtime-error` says happened: the usual causes, the ranks, and whether to suspect the compiler.

use std::cmp::Ordering;

use offlens_model::{
    Prose, code,
    units::{bytes, count, counted},
};

use super::{FailureCause, MappingHistory, RangeOverlap, RunFailure, process_end, profiler};
use crate::rules::wording::phrases::{agree, at_places, if_some, list, names, times};

const SUSPECT_COMPILER_LAST: &str = "Suspect the compiler only if the program runs correctly on the CPU with bounds \
                                     checks, and also with another compiler or release.";

impl RunFailure {
    pub(super) fn explanation(&self) -> Option<Prose> {
        let size = if_some(self.requested_bytes, |requested| format!(" ({})", exact_bytes(requested)));
        let explanation = match &self.cause {
            FailureCause::NotPresent(history) => format!(
                "A kernel or an `update` needs this array{size}, but the array is not mapped to the GPU at this \
                 point. {}",
                describe_history(history)
            ),
            FailureCause::PartlyPresent(overlap) => {
                format!(
                    "{} The runtime cannot enlarge a block that is already mapped.",
                    describe_overlap(overlap.as_ref())
                )
            }
            FailureCause::AlreadyPresent => format!(
                "The runtime has already mapped these addresses{size} to the GPU. They belong to another name for the \
                 same data, or to a variable that no longer exists."
            ),
            FailureCause::NotContiguous => {
                "The data clause names a section whose elements are not next to each other in memory. An example is \
                 `a(1:k, :)`, where `k` is smaller than the first dimension. The routine may have received such a \
                 section as an argument."
                    .into()
            }
            FailureCause::IllegalAddress => {
                "One usual cause is an index out of bounds. Another is a pointer, or a member of a derived type, that \
                 still contains a CPU address. The CPU does not always wait for a kernel, so the faulty kernel may be \
                 an earlier one than the log names."
                    .into()
            }
            FailureCause::EmptyMappings { arrays, first_site } => format!(
                "{} {} mapped with 0 bytes{}. This happens when a clause names a pointer without a length. The data \
                 behind the pointer then stays on the CPU.",
                names(arrays),
                agree(arrays.len(), "was", "were"),
                at_places(first_site.as_slice())
            ),
            FailureCause::Misaligned => {
                "A GPU can load a value only from an address that is a multiple of the value's size. The usual causes \
                 are a pointer that was cast to a wider type, a packed structure, and a pointer with an invalid value."
                    .into()
            }
            FailureCause::OutOfMemory { peak_bytes: Some(peak) } => {
                format!("The trace shows that this process had up to {} mapped to the GPU.", bytes(*peak as f64))
            }
            FailureCause::OutOfMemory { peak_bytes: None } => "An allocation on the GPU failed.".into(),
            FailureCause::LaunchTooLarge => {
                "The threads of one block together need more registers, or more shared memory, than the GPU allows."
                    .into()
            }
            FailureCause::NoUnifiedMemory => {
                "The program was compiled with `requires unified_shared_memory`. The GPU does not offer such memory \
                 in this run."
                    .into()
            }
            FailureCause::NoDevice => "Either the program can see no GPU, or it contains no code for this GPU.".into(),
            FailureCause::CodeMismatch => self.quoted_with(
                "The usual cause is that object files or libraries come from different compilers, or from different \
                 versions of the source.",
            ),
            FailureCause::InvalidLaunch => {
                "The grid may have no blocks, or be too long in one dimension. Or a block has more than 1,024 \
                 threads, or too much shared memory."
                    .into()
            }
            FailureCause::KernelAborted => self.quoted_with(
                "The usual cause is that a check in the kernel failed, such as the check of an index. Errors of later \
                 calls are only consequences of this one.",
            ),
            FailureCause::Process(end) => self.quoted_with(process_end::describe(*end).cause),
            FailureCause::ToldToStop => self.quoted_with(
                "The usual causes are the job's time limit, a person who cancelled the job, and the failure of \
                 another rank.",
            ),
            FailureCause::Profiler(failure) => self.quoted_with(profiler::cause(*failure)),
            FailureCause::NoCode | FailureCause::OldDriver | FailureCause::Other => {
                format!("The log says {}.", code(self.message.as_ref()?))
            }
        };
        Some(explanation)
    }

    fn quoted_with(&self, cause: &str) -> Prose {
        format!("{}{cause}", if_some(self.message.as_ref(), |message| format!("The log says {}. ", code(message))))
    }

    /// Whether to suspect the compiler.
    pub(super) fn blame(&self) -> &'static str {
        match self.cause {
            FailureCause::CodeMismatch => {
                "Suspect the compiler if the error remains after a clean build. Then try another release."
            }
            FailureCause::IllegalAddress | FailureCause::Misaligned | FailureCause::Other => SUSPECT_COMPILER_LAST,
            FailureCause::Process(end) if process_end::describe(end).may_be_compiler => SUSPECT_COMPILER_LAST,
            FailureCause::Profiler(failure) if profiler::may_be_compiler(failure) => SUSPECT_COMPILER_LAST,
            _ => "This is probably not a bug in the compiler.",
        }
    }

    pub(super) fn describe_ranks(&self) -> Option<Prose> {
        if !self.ranks.is_empty() {
            let ranks = list(self.ranks.iter().map(u32::to_string));
            let log = agree(self.ranks.len(), "Its log", "The first log");
            let file = if_some(self.file.as_ref(), |file| format!(" {log} is {}.", code(file)));
            return Some(format!("The error occurs on {} {ranks}.{file}", agree(self.ranks.len(), "rank", "ranks")));
        }
        if self.reports > 1 {
            return Some(format!(
                "The log reports the error {}, probably once for each rank that failed.",
                times(self.reports)
            ));
        }
        None
    }
}

/// Sizes are not rounded here, because a difference of a few bytes is the clue.
pub(super) fn exact_bytes(number: u64) -> Prose {
    counted(number, "byte", "bytes")
}

fn describe_history(history: &MappingHistory) -> Prose {
    match history {
        MappingHistory::Freed { mapped_at } => {
            format!(
                "The trace shows that the array was mapped{}, and then removed from the GPU before this point.",
                at_places(mapped_at.as_slice())
            )
        }
        MappingHistory::MappedAtOtherAddress => {
            "An array with this name is mapped, but at another address. The program may have reallocated the array, \
             or the compiler may have made a temporary copy."
                .into()
        }
        MappingHistory::NeverMapped => "The trace shows no array mapped under this name.".into(),
        MappingHistory::Unknown => {
            "A complete trace would show whether the array was never mapped, or was removed too early.".into()
        }
    }
}

fn describe_overlap(overlap: Option<&RangeOverlap>) -> Prose {
    let Some(overlap) = overlap else {
        return "The program asks for an array on the GPU, but only a part of its addresses lies in a mapped block."
            .into();
    };
    let starts = match overlap.start_order {
        Ordering::Less => format!("{} before", exact_bytes(overlap.bytes_between_starts)),
        Ordering::Equal => "at".into(),
        Ordering::Greater => format!("{} after", exact_bytes(overlap.bytes_between_starts)),
    };
    let ends = match overlap.bytes_past_end {
        0 => "inside the block".into(),
        past_end => format!("{} after the block's end", exact_bytes(past_end)),
    };
    format!(
        "The program asks for {} on the GPU. Only {} of them are there, in a block of {} that was mapped earlier. The \
         request starts {starts} the block's start, and ends {ends}.",
        exact_bytes(overlap.requested_bytes),
        count(overlap.shared_bytes),
        exact_bytes(overlap.mapped_bytes)
    )
}
