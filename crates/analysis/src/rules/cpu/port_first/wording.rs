//! What `port-first` says.

use offlens_model::{
    Prose, code, commands,
    units::{count, factor, percent, seconds},
};

use super::{EXAMPLE_SPEEDUP, Gains, PortingOrder, PortingStep, Program};
use crate::rules::{
    Wording,
    wording::{
        host_work::name_of_work,
        phrases::{if_some, paragraph, place},
    },
};

/// Judged: a sentence that names more kinds of work is too long to read.
const KINDS_IN_SENTENCE: usize = 2;

impl Wording for PortingOrder {
    fn title(&self) -> Prose {
        let (what, gains) = self.first_target();
        if let Some(share) = self.missing_share {
            return format!(
                "Port {what} first, unless the table's missing rows ({} of the time) have a larger routine",
                percent(share)
            );
        }
        if let (Program::Amrex, Some(at_most)) =
            (&self.program, self.all.unwrap_or(self.steps[self.steps.len() - 1].gains).at_most)
        {
            return format!("Build AMReX for a GPU first, for a speedup of at most {}", factor(at_most));
        }
        let order = if matches!(self.program, Program::PartlyOnGpu) { "next" } else { "first" };
        match gains.at_most {
            Some(at_most) if self.is_worthwhile => {
                format!("Port {what} to the GPU {order}, for a speedup of at most {}", factor(at_most))
            }
            Some(at_most) => {
                format!(
                    "No routine dominates: porting {what} to the GPU gives a speedup of at most {}",
                    factor(at_most)
                )
            }
            None => format!("Port {what} to the GPU {order}: it takes nearly all the time"),
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let mut detail = Vec::new();
        if let Some(library) = &self.larger_library {
            detail.push(format!(
                "Numerical libraries take {} of the time, and their largest routine is {}. This is more than any of \
                 your own routines takes. The steps below list your routines, and their speedups assume that the \
                 libraries stay on the CPU.",
                percent(library.gains.share),
                code(&library.largest)
            ));
        }
        detail.extend(self.steps.iter().enumerate().map(|(index, step)| step.describe(index + 1)));
        if let Some(gains) = self.all {
            detail.push(format!(
                "All your routines in this profile together take {}. {}",
                percent(gains.share),
                gains.describe()
            ));
        }
        detail.push(self.describe_rest());
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "A GPU shortens only the routines that run on it. The time that stays on the CPU limits the speedup."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        Some(
            "The iterations of each loop that you port must not depend on each other. The profiled run must also be \
             like your real runs."
                .into(),
        )
    }

    fn advice(&self) -> Prose {
        let library = if self.larger_library.is_some() {
            "If the library's calls work on large arrays, call a GPU version of it, such as cuBLAS, cuFFT, rocBLAS or \
             oneMKL. "
        } else {
            ""
        };
        let port = match self.program {
            Program::Kokkos => {
                "Build Kokkos for a GPU, and profile again. Then port the code that still runs on the CPU."
            }
            Program::Amrex => {
                "Build with `USE_CUDA=TRUE` or `USE_HIP=TRUE`, or with `-DAMReX_GPU_BACKEND=CUDA` or `HIP` in CMake. \
                 AMReX's own routines and all loops in `ParallelFor` then run on the GPU. Port your other loops in \
                 the order of the steps."
            }
            Program::OnCpu | Program::PartlyOnGpu => {
                "Port the routines to the GPU one at a time, in the order of the steps. Keep their arrays on the GPU \
                 between the calls, or the copies can cost more than the kernels save."
            }
        };
        let source = if self.has_source || matches!(self.program, Program::Kokkos | Program::Amrex) {
            ""
        } else {
            " Give offlens the source files with this profile, to learn which loops are parallel."
        };
        format!("{library}{port}{source}")
    }

    fn action(&self) -> Option<Prose> {
        Some(match self.program {
            Program::Kokkos => "Build Kokkos for a GPU".into(),
            Program::Amrex => "Build AMReX for a GPU".into(),
            Program::OnCpu | Program::PartlyOnGpu => format!("Port {} to the GPU", self.first_target().0),
        })
    }

    fn check(&self) -> Option<Prose> {
        Some(format!(
            "After each step, run `{}` with the same input, and compare the results with those from the CPU. They may \
             differ only by rounding in the last digits. The wall time must fall once the arrays stay on the GPU.",
            commands::WALL_TIME
        ))
    }
}

impl PortingOrder {
    /// What to port first, and what that gains.
    fn first_target(&self) -> (Prose, Gains) {
        let first = &self.steps[0];
        match &self.larger_library {
            Some(library) => ("the calls of the numerical library".into(), library.gains),
            None if first.brief_call_seconds.is_some() => {
                (format!("the loop that calls {}", code(&first.routine.label)), first.gains)
            }
            None => (code(&first.routine.label), first.gains),
        }
    }

    fn describe_rest(&self) -> Prose {
        let mut sentences =
            vec![Prose::from("Each speedup is for the whole program, and leaves out the time of copies.")];
        for (index, kinds) in self.set_apart.chunks(KINDS_IN_SENTENCE).enumerate() {
            let opening =
                if index == 0 { "Porting your routines does not shorten the" } else { "It also does not shorten the" };
            let parts = kinds.iter().map(|&(work, share)| format!("{} {}", percent(share), name_of_work(work)));
            sentences.push(format!("{opening} {}.", parts.collect::<Vec<_>>().join(", or the ")));
        }
        sentences.extend(self.intrinsics.as_ref().map(|intrinsics| {
            let effect = if self.are_intrinsics_counted {
                "each upper limit includes them"
            } else {
                "the speedups can be higher"
            };
            format!(
                "Small functions such as {} take another {}. They move to the GPU with the loops that call them, so \
                 {effect}.",
                code(&intrinsics.largest),
                percent(intrinsics.gains.share)
            )
        }));
        sentences.extend(self.profiled_share.map(|share| {
            format!("The profile covers {} of the wall time. These figures are for the whole run.", percent(share))
        }));
        sentences.extend(self.waiting_share.map(|share| {
            format!(
                "These shares leave out the {} of the time in which threads wait. A routine that runs on one thread \
                 gains more than is shown.",
                percent(share)
            )
        }));
        if self.omits_libraries {
            sentences.push(
                "This profiler does not see MPI, shared libraries or waiting. Give offlens the wall time to count \
                 those too."
                    .into(),
            );
        }
        sentences.extend(
            self.too_few_samples.map(|samples| {
                format!("The profile has only {} samples, so the shares are not precise.", count(samples))
            }),
        );
        paragraph(sentences)
    }
}

impl PortingStep {
    fn describe(&self, number: usize) -> Prose {
        let together = if number > 1 {
            format!(" ({} together with the earlier steps)", percent(self.gains.share))
        } else {
            Prose::new()
        };
        format!(
            "Step {number}: {}{} takes {} of the time{together}. {}{}",
            code(&self.routine.label),
            if_some(self.routine.location.as_ref(), |location| format!(" ({})", place(location))),
            percent(self.share),
            self.gains.describe(),
            if_some(self.brief_call_seconds, |time| format!(
                " One call takes only {}, which is too short for a kernel. Port the loop that calls it.",
                seconds(time)
            ))
        )
    }
}

impl Gains {
    fn describe(self) -> Prose {
        match self.at_most {
            Some(at_most) => {
                format!("The speedup is then at most {}, or {}.", factor(at_most), self.describe_example())
            }
            None => format!("The speedup is then {}.", self.describe_example()),
        }
    }

    fn describe_example(self) -> Prose {
        format!("{} if the GPU is {EXAMPLE_SPEEDUP} times as fast", factor(self.example))
    }
}
