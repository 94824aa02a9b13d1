//! What `runtime-error` says: the title, the fix and the check.

use offlens_model::{Prose, code, commands};

use super::{FailureCause, RunFailure, process_end, profiler};
use crate::rules::{
    Wording,
    wording::{
        directives::Dialect,
        phrases::{at_places, names_or},
    },
};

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
