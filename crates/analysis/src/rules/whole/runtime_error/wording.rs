//! What `runtime-error` says.

use std::cmp::Ordering;

use offlens_model::{
    Prose, code, commands,
    units::{bytes, count, counted},
};

use super::{FailureCause, MappingHistory, RangeOverlap, RunFailure, process_end, profiler};
use crate::rules::{
    Wording,
    wording::{
        directives::Dialect,
        phrases::{agree, at_places, if_some, list, names, names_or, times},
    },
};

const SUSPECT_COMPILER_LAST: &str = "Suspect the compiler only if the program runs correctly on the CPU with bounds \
                                     checks, and also with another compiler or release.";

impl Wording for RunFailure {
    fn title(&self) -> Prose {
        let array = names_or(self.variable.as_slice(), "an array");
        let site = at_places(self.location.as_slice());
        match self.cause {
            FailureCause::NotPresent(_) => format!("{array} is not on the GPU{site}"),
            FailureCause::PartlyPresent(_) => format!("{array} is only partly on the GPU{site}"),
            FailureCause::AlreadyPresent => format!("The memory of {array} is already on the GPU{site}"),
            FailureCause::NotContiguous => format!("An array section with gaps cannot be copied{site}"),
            FailureCause::IllegalAddress | FailureCause::EmptyMappings { .. } => {
                format!("A kernel used memory that is not on the GPU{site}")
            }
            FailureCause::Misaligned => format!("A kernel used a misaligned address{site}"),
            FailureCause::OutOfMemory { .. } => format!("The GPU ran out of memory{site}"),
            FailureCause::LaunchTooLarge => {
                format!("A kernel needs more registers or shared memory than one SM has{site}")
            }
            FailureCause::NoUnifiedMemory => "The program requires unified memory, which is switched off".into(),
            FailureCause::NoDevice => "The program found no GPU that it can use".into(),
            FailureCause::NoCode => "The program contains no code that this GPU can load".into(),
            FailureCause::CodeMismatch => format!("The CPU code and the GPU code of a kernel do not match{site}"),
            FailureCause::InvalidLaunch => format!("A kernel was launched with an invalid grid or block{site}"),
            FailureCause::OldDriver => "The GPU's driver is too old for this program".into(),
            FailureCause::KernelAborted => format!("A kernel stopped itself{site}"),
            FailureCause::Process(end) => process_end::describe(end).title.into(),
            FailureCause::ToldToStop => "A signal told the program to stop".into(),
            FailureCause::Profiler(failure) => profiler::title(failure, self.kernel.as_ref()),
            FailureCause::Other => format!("The runtime reported an error{site}"),
        }
    }

    fn detail(&self) -> Vec<Prose> {
        self.explanation().into_iter().chain(self.describe_ranks()).chain([self.blame().into()]).collect()
    }

    fn why(&self) -> Option<Prose> {
        let why = match self.cause {
            FailureCause::Profiler(failure) => profiler::consequence(failure),
            _ => {
                "The results of this run may be incomplete or wrong. Any times cover only the part of the run before \
                 the error."
            }
        };
        Some(why.into())
    }

    fn condition(&self) -> Option<Prose> {
        let condition = match self.cause {
            FailureCause::NotPresent(_) => {
                "The CPU must have the array's latest values where you map it. If kernels change the array, also copy \
                 it back before the CPU reads it."
            }
            FailureCause::PartlyPresent(_) => {
                "The CPU and the GPU must still get each other's new values. Once the whole array is on the GPU, a \
                 data clause on a section no longer copies anything. Add an `update` wherever the program needs that \
                 copy."
            }
            _ => return None,
        };
        Some(condition.into())
    }

    fn advice(&self) -> Prose {
        let advice = match &self.cause {
            FailureCause::NotPresent(_) => {
                "Map the array to the GPU before this line, on every rank that runs the line. Map it again each time \
                 the CPU reallocates it. For a member of a derived type, map the parent first. With several GPUs, map \
                 and use the array on the same GPU."
            }
            FailureCause::PartlyPresent(_) => {
                "Map the whole array to the GPU once, before any directive names a section of it. The block that is \
                 already mapped may also belong to an old array that the CPU has deallocated. In that case, remove \
                 the old array from the GPU with `exit data` before you deallocate it."
            }
            FailureCause::AlreadyPresent => {
                "Map this memory only once. Remove a variable from the GPU before it is deallocated or goes out of \
                 scope. Do not map both a pointer and its target."
            }
            FailureCause::NotContiguous => {
                "Map the whole array, and pass it together with the bounds of the section. Or first copy the section \
                 into an array without gaps. If kernels change that array, copy its values back afterwards."
            }
            FailureCause::IllegalAddress => {
                return format!(
                    "Find the kernel that makes the wrong access. On an NVIDIA GPU, run {}, which names the access. \
                     On an AMD GPU, set `AMD_SERIALIZE_KERNEL=3` and switch on the runtime's trace: the last launch \
                     is then the faulty one. Run that loop on the CPU with bounds checks. Check that the data behind \
                     each of its pointers is mapped to the GPU.",
                    code(commands::CHECK_GPU_MEMORY)
                );
            }
            FailureCause::EmptyMappings { arrays, .. } => {
                let section = code(&format!("{}[0:<length>]", arrays[0]));
                return format!("Give the number of elements in the clause, as in {section}.");
            }
            FailureCause::Misaligned => {
                return format!(
                    "Run {}, which names the access. Build with `-lineinfo` (NVHPC: `-gpu=lineinfo`) to get its \
                     source line.",
                    code(commands::CHECK_GPU_MEMORY)
                );
            }
            FailureCause::OutOfMemory { .. } => {
                "Check that each rank has its own GPU, and that every `enter data` has a matching `exit data`. Also \
                 look for large private arrays, because each thread gets its own copy of them."
            }
            FailureCause::LaunchTooLarge => {
                "Use fewer threads per block (`vector_length`, `thread_limit`), or limit the registers \
                 (`-gpu=maxregcount:64` with NVHPC). In CUDA or HIP, smaller blocks need a larger grid, so that the \
                 kernel still covers all the data."
            }
            FailureCause::NoUnifiedMemory => {
                "On an AMD GPU, set `HSA_XNACK=1`. Otherwise remove the `requires` directive, and map all data that \
                 the kernels use."
            }
            FailureCause::NoDevice => {
                "Ask the batch system for a GPU. Check that `CUDA_VISIBLE_DEVICES` or `ROCR_VISIBLE_DEVICES` does not \
                 hide it. Compile for this GPU's architecture."
            }
            FailureCause::NoCode => {
                "Compile and link every file for this GPU's architecture (`-gpu=cc…`, `--offload-arch=…`). Run the \
                 program with the runtime libraries of the compiler that built it."
            }
            FailureCause::CodeMismatch => {
                "Delete all object files and build everything again, with one compiler and the same options. Run with \
                 the runtime libraries of that compiler."
            }
            FailureCause::InvalidLaunch => {
                "Print the sizes of the grid and the block before the launch. Skip the launch where there is no work. \
                 If you make the block smaller, add blocks so that the grid still covers all the data."
            }
            FailureCause::OldDriver => {
                "Run `nvidia-smi` on the compute node. It shows the newest CUDA version that the driver supports. \
                 Build with that version or an older one. If the command fails, the job has no GPU."
            }
            FailureCause::KernelAborted => {
                return format!(
                    "Find the `assert`, `abort` or `stop` in the kernel, and the data that triggers it. Do not just \
                     remove the check. If the kernel has no such statement, run {}, which names the fault.",
                    code(commands::CHECK_GPU_MEMORY)
                );
            }
            FailureCause::Process(end) => return process_end::advice(*end),
            FailureCause::ToldToStop => {
                "Read the end of the job's output, which says who stopped the job. After a time limit, ask for more \
                 time (`--time` with Slurm), or measure fewer steps. A trace makes the program slower."
            }
            FailureCause::Profiler(failure) => return profiler::advice(*failure),
            FailureCause::Other => {
                "Run the program again with the runtime's trace switched on. The last lines of the trace show what \
                 led to the error."
            }
        };
        advice.into()
    }

    fn action(&self) -> Option<Prose> {
        let action = match self.cause {
            FailureCause::NotPresent(_) => "Map the array to the GPU before it is used",
            FailureCause::PartlyPresent(_) => "Map the whole array before any section of it",
            FailureCause::EmptyMappings { .. } => "Give the array's length in the data clause",
            FailureCause::IllegalAddress | FailureCause::Misaligned => "Find the wrong access, and correct it",
            FailureCause::Profiler(_) => "Remove the cause, and profile again",
            _ => "Remove the cause, and run again",
        };
        Some(action.into())
    }

    fn check(&self) -> Option<Prose> {
        let check = match self.cause {
            FailureCause::Profiler(_) => {
                "Profile the program again. The profiler must list the kernels, and must not print this message."
            }
            _ => {
                "Run the same input again. The program must reach its end without this error. If you changed the \
                 code, compare the results with those of a run that you trust, such as a run on the CPU."
            }
        };
        Some(check.into())
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        match self.cause {
            FailureCause::NotPresent(_) => dialect.enter_data(self.variable.as_ref()?),
            _ => None,
        }
    }
}

impl RunFailure {
    fn explanation(&self) -> Option<Prose> {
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
    fn blame(&self) -> &'static str {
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
