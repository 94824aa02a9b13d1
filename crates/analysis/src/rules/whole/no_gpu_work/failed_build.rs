//! A build that failed: its first error, the likely cause, and whether the compiler is at fault.

use offlens_model::{BuildFault, Location, Name, Obstacle, Prose, Remark, Severity, code};

use crate::{
    rules::{
        About, Detection, Wording,
        shared::compiler::{Obstacles, all_obstacles, obstacle_of},
        wording::phrases::{at_places, names_or},
    },
    run::Run,
};

struct FailedBuild {
    location: Location,
    /// `None` in an anonymised analysis.
    message: Option<Name>,
    cause: BuildCause,
    has_later_run: bool,
}

enum BuildCause {
    /// The message says what is wrong, perhaps with the name of a routine or a variable.
    Stated(BuildFault, Vec<Name>),
    /// The compiler's remarks on the region say it.
    InRemarks(Obstacles),
    Unknown,
}

/// Whether the message only says that something failed, and not what.
fn is_vague(failure: &Remark) -> bool {
    matches!(failure.fault, Some(BuildFault::Consequence | BuildFault::RegionNotTranslated))
}

pub fn check(run: &Run) -> Option<Detection> {
    let failure = run
        .build_failures()
        .min_by_key(|failure| (is_vague(failure), failure.fault == Some(BuildFault::Consequence)))?;
    let can_end_build = |remark: &&Remark| {
        matches!(obstacle_of(remark), Some(Obstacle::UnknownSize | Obstacle::Call | Obstacle::Unsupported))
            && remark.location.shares_file(&failure.location)
    };
    let may_be_explained = is_vague(failure) || failure.fault.is_none();
    let remarks: Vec<&Remark> =
        run.remarks.iter().copied().filter(|_| may_be_explained).filter(can_end_build).collect();
    let cause = match (all_obstacles(&remarks), failure.fault) {
        (Some(obstacles), _) => BuildCause::InRemarks(obstacles),
        (None, Some(fault)) => BuildCause::Stated(fault, failure.variables.clone()),
        (None, None) => BuildCause::Unknown,
    };
    let facts = FailedBuild {
        location: failure.location.clone(),
        message: Some(failure.text.clone()).filter(|text| !text.is_empty()),
        cause,
        has_later_run: !run.processes.is_empty(),
    };
    let cited = [failure].into_iter().chain(remarks).chain(run.build_failures());
    let about =
        About { location: Some(failure.location.clone()), ..About::evidence(cited.map(|remark| &remark.evidence)) };
    // Nothing else matters until the program builds.
    Some(Detection { stake: f64::MAX, ..Detection::new(Severity::Error, about, facts) })
}

impl Wording for FailedBuild {
    fn title(&self) -> Prose {
        let site = at_places(std::slice::from_ref(&self.location));
        let BuildCause::Stated(fault, names) = &self.cause else {
            return format!("The compiler stopped with an error{site}");
        };
        match fault {
            BuildFault::CompilerCrash => format!("The compiler crashed{site}"),
            BuildFault::RoutineNotOnDevice | BuildFault::HostFunctionInKernel => {
                format!("A kernel{site} calls {}, which is not compiled for the GPU", names_or(names, "a routine"))
            }
            BuildFault::VariableNotOnDevice => {
                format!("GPU code{site} uses {}, which has no copy on the GPU", names_or(names, "a global variable"))
            }
            BuildFault::UndefinedOnDevice => format!("The linker finds no GPU code for {}", names_or(names, "a name")),
            BuildFault::UndefinedOnHost => format!("The linker does not find {}", names_or(names, "a name")),
            BuildFault::TooMuchSharedMemory => format!("A kernel{site} needs too much shared memory"),
            BuildFault::UnsupportedFeature => format!("The compiler does not support something in the code{site}"),
            BuildFault::MissingFile => format!("A file that the build needs is missing{site}"),
            BuildFault::MissingGpuSupport => "The compiler is not set up for this GPU".into(),
            BuildFault::UnknownOption => "The compiler does not know an option".into(),
            BuildFault::RegionNotTranslated => format!("The compiler could not turn the region{site} into a kernel"),
            BuildFault::Consequence => format!("The compiler stopped with an error{site}"),
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail: Vec<Prose> =
            self.message.iter().map(|message| format!("The build's output says {}.", code(message))).collect();
        if let BuildCause::InRemarks(obstacles) = &self.cause {
            detail.push(obstacles.causes());
        }
        detail.push(self.blame().into());
        if self.has_later_run {
            detail.push("The log also shows a run. That run may have used an older executable.".into());
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some("Until the build succeeds, there is no new program to run or to measure.".into())
    }

    fn advice(&self) -> Prose {
        match &self.cause {
            BuildCause::Stated(fault, _) => fix_for(*fault).into(),
            BuildCause::InRemarks(obstacles) => obstacles.cure(),
            BuildCause::Unknown => {
                "Correct this error first, and build again. Later errors are often caused by the first one.".into()
            }
        }
    }

    fn action(&self) -> Option<Prose> {
        Some("Fix this error, and build again".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(
            "Build the program again. The build must end without an error. If you changed the code, compare the \
             program's results with those of a build for the CPU."
                .into(),
        )
    }
}

impl FailedBuild {
    fn blame(&self) -> &'static str {
        match self.cause {
            BuildCause::Stated(BuildFault::CompilerCrash, _) => {
                "This is probably a bug in the compiler. A compiler must not crash, even on wrong code."
            }
            BuildCause::Stated(BuildFault::RegionNotTranslated, _) => {
                "Suspect the compiler if its remarks name no obstacle in this region."
            }
            BuildCause::Stated(BuildFault::UnsupportedFeature, _) => {
                "The compiler lacks this feature. Your code may be correct."
            }
            BuildCause::Stated(BuildFault::Consequence, _) => "This message does not give the cause.",
            BuildCause::Unknown => "Suspect the compiler only if another compiler accepts the same code.",
            BuildCause::Stated(..) | BuildCause::InRemarks(_) => "This is probably not a bug in the compiler.",
        }
    }
}

fn fix_for(fault: BuildFault) -> &'static str {
    match fault {
        BuildFault::CompilerCrash => {
            "Try the newest release of the compiler. Or compile only this file with `-O1`. To report the crash, \
             remove code from a copy of the file until only a small example remains."
        }
        BuildFault::RoutineNotOnDevice => {
            "Add `acc routine seq` to the routine, or `omp declare target` with OpenMP. Do the same for all routines \
             that it calls. The calling code must see the directive, through a module, an interface or a header. You \
             can also move the call out of the kernel. That is right only if the call gives the same result in every \
             iteration and changes nothing else."
        }
        BuildFault::HostFunctionInKernel => {
            "Declare the function `__host__ __device__`, and also all functions that it calls. If the function \
             belongs to a library for the CPU, call a function that exists on the GPU instead."
        }
        BuildFault::VariableNotOnDevice => {
            "Pass the variable to the routine as an argument. Or list it in `acc declare create`, or in `omp declare \
             target` with OpenMP. With these directives, you must also copy the variable with an `update` after each \
             change on the CPU. Without the `update`, the GPU reads an old value."
        }
        BuildFault::UndefinedOnDevice => {
            "If the name is that of a routine, add `acc routine seq` or `omp declare target` where the routine is \
             defined. Compile that file with the same GPU options, and link it. With CUDA use `-rdc=true`, and with \
             HIP use `-fgpu-rdc`. A kernel cannot call a library that exists only for the CPU."
        }
        BuildFault::UndefinedOnHost => {
            "Add the file or the library that defines this name to the link command. Link with the same compiler and \
             the same OpenMP, OpenACC or CUDA options that you compile with."
        }
        BuildFault::TooMuchSharedMemory => {
            "Let each block work on a smaller part of the data. Or move the largest shared array to global memory, \
             and give each block its own part of that array."
        }
        BuildFault::UnsupportedFeature => {
            "Try a newer release of the compiler, or write this part in another way. Do not just delete a clause, \
             because that can change the results."
        }
        BuildFault::MissingFile => {
            "Check the file's path, and load the library's environment module (`module load`). Compile a Fortran \
             module before the files that use it, and with the same compiler."
        }
        BuildFault::MissingGpuSupport => {
            "Load the CUDA or ROCm module. Check the name of the GPU's architecture in the compiler's options. A new \
             GPU needs a new toolkit, and a new toolkit may no longer support an old GPU."
        }
        BuildFault::UnknownOption => {
            "Check which compiler the build uses, because each has its own options. For OpenACC, NVHPC takes `-acc` \
             and GCC `-fopenacc`. For OpenMP, NVHPC takes `-mp=gpu` and Clang `-fopenmp --offload-arch=native`."
        }
        BuildFault::RegionNotTranslated => {
            "Compile with `-Minfo=all`, and give offlens the whole output. If the output names no obstacle, try the \
             newest release of the compiler."
        }
        BuildFault::Consequence => {
            "Give offlens the whole output of the build. The cause is printed before this message."
        }
    }
}
