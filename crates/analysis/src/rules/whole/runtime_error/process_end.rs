//! What `runtime-error` says of a process that a signal, a limit or a check of its own has ended.

use offlens_model::{ProcessEnd, Prose, code, commands};

pub struct EndDescription {
    pub title: &'static str,
    pub cause: &'static str,
    pub may_be_compiler: bool,
}

pub fn describe(end: ProcessEnd) -> EndDescription {
    let (title, cause) = match end {
        ProcessEnd::MemoryFault => (
            "The program used an invalid address on the CPU",
            "The usual causes are an index out of bounds, a large array on the stack, and a GPU address that the CPU \
             reads. For example, an MPI library without GPU support crashes when it gets a GPU address.",
        ),
        ProcessEnd::IllegalInstruction => (
            "The program contains an instruction that this CPU does not have",
            "Usually the program was built for the login node's CPU, and the compute nodes have a different CPU. In \
             C++, a function without its `return` statement can cause the same error.",
        ),
        ProcessEnd::ArithmeticFault => (
            "An arithmetic error stopped the program",
            "The usual cause is an integer division by zero. If the program was built to stop at floating-point \
             errors, the cause may also be an overflow or a NaN.",
        ),
        ProcessEnd::MissingLibrary => (
            "The program did not start, because a library is missing",
            "The job cannot find a library that the build used.",
        ),
        ProcessEnd::FailedCheck => (
            "The program stopped because one of its checks failed",
            "The program or its language's runtime found an error.",
        ),
        ProcessEnd::OutOfHostMemory => {
            ("The job ran out of CPU memory", "This is the memory of the node, and not that of the GPU.")
        }
        ProcessEnd::TimeLimit => (
            "The job reached its time limit",
            "Either the program needs more time, or it hangs. A trace or a profiler can make the program much slower.",
        ),
        ProcessEnd::NodeFailure => ("A node of the job failed", "The batch system lost contact with the node."),
        ProcessEnd::Cancelled => ("The job was cancelled", "A person or the batch system ended the job."),
        ProcessEnd::Killed => (
            "The program was killed from outside",
            "The usual cause is that the node ran out of CPU memory. The batch system also kills a program that \
             exceeds a limit.",
        ),
        ProcessEnd::Unexplained => ("The program ended with an error", "This message does not give the cause."),
    };
    let may_be_compiler = matches!(
        end,
        ProcessEnd::MemoryFault
            | ProcessEnd::IllegalInstruction
            | ProcessEnd::ArithmeticFault
            | ProcessEnd::Unexplained
    );
    EndDescription { title, cause, may_be_compiler }
}

pub fn advice(end: ProcessEnd) -> Prose {
    let find_line = format!("To find the source line, build with `-g` and run {}.", code(commands::BACKTRACE));
    match end {
        ProcessEnd::MemoryFault => format!(
            "First put `ulimit -s unlimited` in the job script, and try again. If Cray MPI sends from the GPU's \
             memory, set `MPICH_GPU_SUPPORT_ENABLED=1`. If the crash remains, compile with bounds checks. {find_line}"
        ),
        ProcessEnd::IllegalInstruction => {
            "Build on a compute node, or name the compute node's CPU with `-march` (`-tp` with NVHPC).".into()
        }
        ProcessEnd::ArithmeticFault => find_line,
        ProcessEnd::MissingLibrary => format!(
            "Load the same modules in the job as for the build. Run {} in the job to list the missing libraries.",
            code(commands::LIST_LIBRARIES)
        ),
        ProcessEnd::FailedCheck => format!("Read the message, and the lines around it in the log. {find_line}"),
        ProcessEnd::OutOfHostMemory | ProcessEnd::Killed => {
            "Ask for more memory (`--mem` with Slurm), or run fewer ranks on each node. If the use of memory grows \
             with each step, look for arrays that are never freed."
                .into()
        }
        ProcessEnd::TimeLimit => {
            "Check whether the program still printed progress when the time ran out. If it did, ask for more time \
             (`--time` with Slurm), or measure fewer steps. If it did not, look for a rank that waits for another \
             rank."
                .into()
        }
        ProcessEnd::NodeFailure => {
            "Submit the job again. If the same node fails again, tell the administrators.".into()
        }
        ProcessEnd::Cancelled => "Submit the job again. If you did not cancel it, ask the administrators why.".into(),
        ProcessEnd::Unexplained => {
            format!("Read the first error that the program printed, also in its other output files. {find_line}")
        }
    }
}
