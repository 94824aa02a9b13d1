//! What `serial-kernel` says.

use offlens_model::{Prose, code, units::seconds};

use super::{CompiledSerial, LaunchedSerial, SerialLaunches};
use crate::rules::{
    Wording,
    kernels::{
        checks::{Results, check_by_compiling, check_kernel_time},
        kernels_by_name,
    },
    wording::{
        compiler::{CHECK_IF_PARALLEL, INDEPENDENT_ITERATIONS, LOOP_IS_NOW_PARALLEL, ONE_THREAD_IS_SLOW},
        directives::Dialect,
        phrases::{MAX_NAMED, at_places, describe_first, if_some, kernels_with_verb, names_or, place, times},
    },
};

pub const ASSUMPTION: &str =
    "This assumes that the parallel kernel runs ten times as fast as the measured kernel, and at least twice as fast.";

impl Wording for CompiledSerial {
    fn title(&self) -> Prose {
        let routine = if_some(self.routine.as_ref(), |routine| format!(" in {}", code(routine)));
        format!("The kernel at {}{routine} runs on one thread", place(&self.location))
    }

    fn detail(&self) -> Vec<Prose> {
        let cause = match (&self.obstacles, &self.copied_arguments) {
            (Some(obstacles), _) => obstacles.causes(),
            (None, Some(arguments)) => format!(
                "The compiler itself created the loop. That loop copies {} into a temporary array for a call, because \
                 the array section may not be contiguous.",
                names_or(arguments, "an argument")
            ),
            (None, None) => "The compiler gives no reason.".into(),
        };
        let mut detail = vec![format!("No loop of this kernel is parallel. {cause}")];
        if !self.further_kernels.is_empty() {
            detail.push(format!("More kernels that run on one thread are{}.", at_places(&self.further_kernels)));
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(ONE_THREAD_IS_SLOW.into())
    }

    fn advice(&self) -> Prose {
        match (&self.obstacles, &self.copied_arguments) {
            (Some(obstacles), _) => obstacles.cure(),
            (None, Some(_)) => {
                "Pass a contiguous section, such as a whole column. Or pass the whole array together with the index, \
                 and let the routine select the elements."
                    .into()
            }
            (None, None) => format!(
                "Look at the source line, to see whether you wrote a loop there. If you did, make it a `parallel \
                 loop` without `seq`, under this condition. {INDEPENDENT_ITERATIONS} If the line has no loop, the \
                 compiler created one for an array expression. Write that loop yourself."
            ),
        }
    }

    fn action(&self) -> Option<Prose> {
        let action = match (&self.obstacles, &self.copied_arguments) {
            (None, Some(_)) => "Pass a contiguous array section to the call",
            _ => CHECK_IF_PARALLEL,
        };
        Some(action.into())
    }

    fn check(&self) -> Option<Prose> {
        Some(match (&self.obstacles, &self.copied_arguments) {
            (None, Some(_)) => check_by_compiling("The message about the temporary array must be gone.", Results::Same),
            _ => check_by_compiling(LOOP_IS_NOW_PARALLEL, Results::RunInParallel),
        })
    }

    fn assumption(&self) -> Prose {
        ASSUMPTION.into()
    }
}

impl Wording for LaunchedSerial {
    fn title(&self) -> Prose {
        format!("{} on one thread", kernels_with_verb(self.kernels.iter().map(|kernel| &kernel.label), "runs", "run"))
    }

    fn detail(&self) -> Vec<Prose> {
        let describe = |kernel: &SerialLaunches| {
            let time = if_some(kernel.mean_seconds, |mean| format!(" One launch takes {}.", seconds(mean)));
            format!(
                "{} is launched {} with one block of one thread.{time}",
                code(&kernel.label),
                times(kernel.launches)
            )
        };
        vec![describe_first(&self.kernels, MAX_NAMED, describe, |kernel| code(&kernel.label))]
    }

    fn why(&self) -> Option<Prose> {
        Some(ONE_THREAD_IS_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(INDEPENDENT_ITERATIONS.into())
    }

    fn advice(&self) -> Prose {
        "Spread the kernel's loop over blocks and threads. If the compiler chose to use one thread, the compiler \
         feedback says why."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("Spread {} over many threads", kernels_by_name(self.kernels.iter().map(|kernel| &kernel.label))))
    }

    fn check(&self) -> Option<Prose> {
        Some(check_kernel_time(self.vendor, Results::RunInParallel))
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        dialect.parallel_loop("")
    }

    fn assumption(&self) -> Prose {
        ASSUMPTION.into()
    }
}
