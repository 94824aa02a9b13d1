//! What `one-off-cost` says.

use offlens_model::{
    Prose, code,
    units::{counted, seconds},
};

use super::{Compilation, IntelBuild, SlowCalls, SlowPurpose, Stalls, Startup};
use crate::rules::{
    Wording,
    shared::stalls::Stall,
    wording::phrases::{MAX_NAMED, describe_first, list, names, several},
};

impl Wording for Startup {
    fn title(&self) -> Prose {
        let longest = &self.calls[0];
        format!("Starting the GPU is a one-time cost: {} in {}", seconds(longest.time.seconds), code(&longest.name))
    }

    fn detail(&self) -> Vec<Prose> {
        let calls =
            list(self.calls.iter().map(|call| format!("{} ({})", code(&call.name), seconds(call.time.seconds))));
        vec![format!(
            "The program prepares the GPU and loads its code in {calls}. This happens once, however long the run is."
        )]
    }

    fn advice(&self) -> Prose {
        "Nothing to fix. If you time the program yourself, start the GPU before your timers, so that they leave this \
         cost out."
            .into()
    }
}

impl Wording for Compilation {
    fn title(&self) -> Prose {
        format!("Compiling the kernels at run time is a one-time cost: {}", seconds(self.seconds))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "The time is in {}. The runtime compiles the kernels for this GPU just before their first launch. This \
             happens once in each run, however long the run is.",
            names(&self.names)
        )]
    }

    fn advice(&self) -> Prose {
        const OPENMP: &str = "`-fopenmp-targets=spir64_gen -Xopenmp-target-backend \"-device pvc\"`";
        const SYCL: &str = "`-fsycl-targets=spir64_gen -Xsycl-target-backend \"-device pvc\"`";
        const TIMERS: &str = "Leave the first step out of your own timers.";
        let flags = match self.build {
            Some(IntelBuild::OpenMp) => OPENMP.into(),
            Some(IntelBuild::Sycl) => SYCL.into(),
            Some(IntelBuild::Unknown) => format!("{SYCL} for SYCL, or {OPENMP} for OpenMP"),
            None => {
                return format!(
                    "{TIMERS} If you make many short runs, save the compiled kernels once and load them in the later \
                     runs."
                );
            }
        };
        format!(
            "{TIMERS} For short runs, compile the kernels during the build: compile and link with {flags}. `pvc` \
             means the Data Center GPU Max, and `ocloc compile --help` lists the other GPUs."
        )
    }

    fn why(&self) -> Option<Prose> {
        Some("Every run pays this cost again, so it matters if your runs are short.".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(
            "If you changed the build, profile the program again. These calls must take much less time, and the \
             results must be the same."
                .into(),
        )
    }
}

impl Wording for SlowCalls {
    fn title(&self) -> Prose {
        match self.purpose {
            SlowPurpose::Pinning => format!("Pinning CPU memory takes {}", seconds(self.seconds)),
            SlowPurpose::Shutdown => format!("Shutting the GPU down takes {}", seconds(self.seconds)),
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let remark = match self.purpose {
            SlowPurpose::Pinning => "The first call may also start the GPU.",
            SlowPurpose::Shutdown => "This happens once, and a profiler writes out its records at that moment.",
        };
        vec![format!("The time is in {}. {remark}", names(&self.names))]
    }

    fn why(&self) -> Option<Prose> {
        matches!(self.purpose, SlowPurpose::Pinning)
            .then(|| "Pinning an array takes about as long as one copy of that array from pageable memory.".into())
    }

    fn advice(&self) -> Prose {
        match self.purpose {
            SlowPurpose::Pinning => {
                "Pin only the arrays that the program copies many times. Keep an array pinned if a kernel uses it \
                 directly, or if its copy is asynchronous."
                    .into()
            }
            SlowPurpose::Shutdown => "Nothing to fix.".into(),
        }
    }

    fn check(&self) -> Option<Prose> {
        matches!(self.purpose, SlowPurpose::Pinning).then(|| {
            "Profile the same input again. Pinning and copies together must take less time, and the results must be \
             the same."
                .into()
        })
    }
}

fn describe_stall(stall: &Stall) -> Prose {
    let (name, time) = (code(&stall.name), seconds(stall.seconds));
    match stall.mean_seconds_of_others {
        Some(mean) => {
            let calls = counted(stall.calls, "call", "calls");
            format!("One of {calls} of {name} takes {time}, and the others take {} on average.", seconds(mean))
        }
        None => format!("The only call of {name} takes {time}."),
    }
}

impl Wording for Stalls {
    fn title(&self) -> Prose {
        match self.stalls.as_slice() {
            [only] => format!(
                "One call of {} takes {}, which is probably a one-time cost",
                code(&only.name),
                seconds(self.seconds)
            ),
            stalls => {
                format!(
                    "{} take {} together, which is probably a one-time cost",
                    several(stalls.len(), "slow call", "slow calls"),
                    seconds(self.seconds)
                )
            }
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let causes = if self.may_be_startup { "the start of the GPU" } else { "the shutdown of the GPU" };
        let why = format!(
            "No work on the GPU explains this time, and the log does not show the cause. It could be {causes}, the \
             first loading of a kernel's code, or the profiler writing out its records."
        );
        vec![describe_first(&self.stalls, MAX_NAMED, describe_stall, |stall| code(&stall.name)), why]
    }

    fn advice(&self) -> Prose {
        "Do not try to make these calls faster, because one slow call distorts their total time. Profile a longer \
         run, or leave out the first step. A one-time cost does not grow with the number of steps."
            .into()
    }
}
