//! The one command that answers a question about a program, for each way of building it.

use offlens_model::{Vendor, commands};

/// A compiler or a framework, with the maker of the GPU.
pub struct Setup {
    pub label: &'static str,
    vendor: Vendor,
    /// Where there is none, a profiler's trace lists the copies.
    named_copies: Option<&'static str>,
    feedback: &'static str,
    /// Where there is none, the GPU's profiler gives the times.
    own_timers: Option<&'static str>,
}

impl Setup {
    const fn new(label: &'static str, vendor: Vendor, feedback: &'static str) -> Self {
        Self { label, vendor, named_copies: None, feedback, own_timers: None }
    }

    const fn with_named_copies(self, command: &'static str) -> Self {
        Self { named_copies: Some(command), ..self }
    }

    const fn with_own_timers(self, command: &'static str) -> Self {
        Self { own_timers: Some(command), ..self }
    }

    const fn kokkos(label: &'static str, vendor: Vendor, feedback: &'static str) -> Self {
        let tool = commands::KOKKOS_SPACE_TIME_STACK;
        Self::new(label, vendor, feedback).with_named_copies(tool).with_own_timers(tool)
    }
}

pub static SETUPS: [Setup; 12] = [
    Setup::new("NVIDIA HPC SDK (nvfortran, nvc++)", Vendor::Nvidia, commands::NVHPC_FEEDBACK)
        .with_named_copies(commands::NVHPC_TRACE),
    Setup::new("CUDA (nvcc)", Vendor::Nvidia, commands::PTXAS_FEEDBACK),
    Setup::new("Cray, on an AMD GPU", Vendor::Amd, commands::CRAY_FEEDBACK).with_named_copies(commands::CRAY_TRACE),
    Setup::new("Cray, on an NVIDIA GPU", Vendor::Nvidia, commands::CRAY_FEEDBACK)
        .with_named_copies(commands::CRAY_TRACE),
    Setup::new("Clang or Flang, on an AMD GPU", Vendor::Amd, commands::CLANG_REMARKS)
        .with_named_copies(commands::LLVM_TRACE),
    Setup::new("Clang or Flang, on an NVIDIA GPU", Vendor::Nvidia, commands::CLANG_REMARKS)
        .with_named_copies(commands::LLVM_TRACE),
    Setup::new("HIP (hipcc)", Vendor::Amd, commands::AMD_RESOURCES),
    // Intel's compilers print nothing that offlens reads, so the table of kernels stands in for their feedback.
    Setup::new("Intel (ifx, icpx)", Vendor::Intel, commands::UNITRACE_TIMING),
    Setup::new("GCC, on an AMD GPU", Vendor::Amd, commands::GCC_FEEDBACK),
    Setup::new("GCC, on an NVIDIA GPU", Vendor::Nvidia, commands::GCC_FEEDBACK),
    Setup::kokkos("Kokkos, on an AMD GPU", Vendor::Amd, commands::AMD_RESOURCES),
    Setup::kokkos("Kokkos, on an NVIDIA GPU", Vendor::Nvidia, commands::PTXAS_FEEDBACK),
];

#[derive(Clone, Copy)]
pub enum Question {
    Time,
    PortFirst,
    Copies,
    SlowKernel,
    Compiler,
    Crash,
}

/// A command, and what to do with its result.
pub struct Answer {
    pub command: String,
    pub note: &'static str,
}

impl Question {
    pub const ALL: [Self; 6] =
        [Self::Time, Self::PortFirst, Self::Copies, Self::SlowKernel, Self::Compiler, Self::Crash];

    pub fn label(self) -> &'static str {
        match self {
            Self::Time => "Where does the time go?",
            Self::PortFirst => "What should I port first?",
            Self::Copies => "Which copies are needless?",
            Self::SlowKernel => "Why is a kernel slow?",
            Self::Compiler => "What did the compiler do with my code?",
            Self::Crash => "Why does it crash?",
        }
    }

    pub fn answer(self, setup: &Setup) -> Answer {
        let answer = |command: &str, note| Answer { command: command.into(), note };
        let gpu_trace = commands::gpu_trace(setup.vendor);
        match self {
            Self::Time => answer(
                setup.own_timers.unwrap_or(gpu_trace),
                "Run this command. Then give offlens all the files that the command writes.",
            ),
            Self::PortFirst => answer(
                commands::PERF_REPORT,
                "Build the CPU version with `-O2 -g`, and run it with this command. Then give offlens `perf.txt` together with the source files.",
            ),
            Self::Copies => answer(
                setup.named_copies.unwrap_or(gpu_trace),
                "Give offlens the output of this command. To get a patch for an OpenACC or OpenMP program, add its source files.",
            ),
            Self::SlowKernel => answer(
                &commands::kernel_counters(setup.vendor, None),
                "This command reads the hardware counters of the GPU. That slows the program down, so use a short run.",
            ),
            Self::Compiler => answer(
                setup.feedback,
                "Use your own files and flags in this command. If you also add a profile, offlens warns only about kernels \
                 that take time.",
            ),
            Self::Crash if setup.vendor == Vendor::Nvidia => answer(
                commands::CHECK_GPU_MEMORY,
                "Build the program with line information. Then paste all the output of this command.",
            ),
            Self::Crash => answer(
                setup.named_copies.filter(|_| setup.own_timers.is_none()).unwrap_or(commands::RUNTIME_ERRORS),
                "Give offlens the whole file, including the lines before the error.",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_answer_names_a_tool_of_another_maker() {
        let tools = [
            (Vendor::Nvidia, ["nsys ", "ncu ", "compute-sanitizer", "nvcc "].as_slice()),
            (Vendor::Amd, &["rocprof", "hipcc"]),
            (Vendor::Intel, &["unitrace"]),
        ];
        for setup in &SETUPS {
            let foreign: Vec<&str> = tools
                .iter()
                .filter(|(vendor, _)| *vendor != setup.vendor)
                .flat_map(|(_, tools)| *tools)
                .copied()
                .collect();
            for question in Question::ALL {
                let command = question.answer(setup).command;
                assert!(!foreign.iter().any(|tool| command.contains(tool)), "{}: {command}", setup.label);
            }
        }
    }
}
