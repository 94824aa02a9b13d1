//! What `runtime-error` says of a profiler that could not measure.

use offlens_model::{Name, ProfilerFailure, Prose, code, commands};

pub fn title(failure: ProfilerFailure, kernel: Option<&Name>) -> Prose {
    let title = match failure {
        ProfilerFailure::CountersForbidden => "The profiler is not allowed to read the GPU's counters",
        ProfilerFailure::CountersBusy => "Another tool is using the GPU's counters",
        ProfilerFailure::Unsupported => "The profiler does not work with this GPU or its driver",
        ProfilerFailure::LaunchFailed => {
            let kernel = kernel.map_or("a kernel".into(), |name| code(name));
            return format!("The launch of {kernel} failed under the profiler");
        }
        ProfilerFailure::NoKernels => "The profiler saw no kernel",
        ProfilerFailure::ProgramStatus => "The profiled program returned an error status",
        ProfilerFailure::Other => "The profiler stopped with an error",
    };
    title.into()
}

pub fn cause(failure: ProfilerFailure) -> &'static str {
    match failure {
        ProfilerFailure::CountersForbidden => {
            "By default, the driver lets only administrators read the hardware counters."
        }
        ProfilerFailure::CountersBusy => {
            "On a cluster, the other tool is usually the monitoring service DCGM, or the profiler of another rank."
        }
        ProfilerFailure::Unsupported => {
            "nvprof does not work on the A100 or on newer GPUs. Each release of Nsight Compute supports only some \
             GPUs and drivers."
        }
        ProfilerFailure::LaunchFailed => {
            "The usual cause is an access out of bounds. The profiler also runs each kernel alone and several times. \
             A kernel that waits for another kernel or rank cannot work in that way."
        }
        ProfilerFailure::NoKernels => {
            "The program may have launched no kernel, or the profiler's filter matched none. Or the profiler watched \
             only a script or a launcher, and not the program."
        }
        ProfilerFailure::ProgramStatus => {
            "The program may have stopped early, or it may have found that its own results are wrong."
        }
        ProfilerFailure::Other => "The profiler's message does not give a cause that offlens knows.",
    }
}

pub fn consequence(failure: ProfilerFailure) -> &'static str {
    match failure {
        ProfilerFailure::LaunchFailed => "No measurement of that launch is valid.",
        _ => "The profile may be incomplete or wrong.",
    }
}

pub fn may_be_compiler(failure: ProfilerFailure) -> bool {
    matches!(failure, ProfilerFailure::LaunchFailed | ProfilerFailure::ProgramStatus)
}

pub fn advice(failure: ProfilerFailure) -> Prose {
    let without_counters =
        format!("To measure only times, which needs no counters, run {}.", code(commands::NSYS_GPU_TRACE));
    match failure {
        ProfilerFailure::CountersForbidden => format!(
            "Ask the administrators to allow access to the counters, with the driver's option \
             `NVreg_RestrictProfilingToAdminUsers=0`. Many clusters also have a job option for this. \
             {without_counters}"
        ),
        ProfilerFailure::CountersBusy => format!(
            "Profile only one rank on each GPU. Look in your cluster's manual for how to pause DCGM during a job. \
             {without_counters}"
        ),
        ProfilerFailure::Unsupported => format!(
            "Use the Nsight tools of the CUDA version that `nvidia-smi` shows. To measure times, run {}.",
            code(commands::NSYS_GPU_TRACE)
        ),
        ProfilerFailure::LaunchFailed => format!(
            "Run {} without the profiler, and correct what it reports. If it reports nothing, profile again with \
             `--replay-mode application`.",
            code(commands::CHECK_GPU_MEMORY)
        ),
        ProfilerFailure::NoKernels => {
            "Check the kernel name after `-k`, and check that the program was compiled for the GPU. If a script or \
             MPI starts the program, add `--target-processes all`."
                .into()
        }
        ProfilerFailure::ProgramStatus => "Run the program without the profiler, and check its output.".into(),
        ProfilerFailure::Other => format!(
            "Check that the program runs without the profiler, and that the profiler is as new as the GPU's driver. \
             {without_counters}"
        ),
    }
}
