//! What `carried-dependence` says.

use offlens_model::{Name, Prose};

use super::{
    LaterUse, ScalarsReadAfterLoop, ScheduleUnknown, SequentialInnerLoop, SequentialLoops, SequentialOuterLoop,
    SequentialWithoutKernel,
};
use crate::rules::{
    Wording,
    kernels::checks::{Results, check_by_compiling},
    wording::{
        compiler::{CHECK_IF_PARALLEL, LOOP_IS_NOW_PARALLEL, OTHER_USES_OF_LAST_VALUE, schedules},
        phrases::{
            agree, agree_with_names, at_places, at_places_near, names, names_or, paragraph, place, several,
            uncapitalized,
        },
    },
};

fn check_that_loop_is_parallel() -> Option<Prose> {
    Some(check_by_compiling(LOOP_IS_NOW_PARALLEL, Results::RunInParallel))
}

/// " on `u` and `v`", with its leading space. It is empty where the compiler names no variable.
fn on_variables(variables: &[Name]) -> Prose {
    if variables.is_empty() { Prose::new() } else { format!(" on {}", names(variables)) }
}

impl Wording for ScalarsReadAfterLoop {
    fn title(&self) -> Prose {
        let is = agree_with_names(&self.scalars, "is", "are");
        format!("{} {is} set in a loop and read after the loop", names_or(&self.scalars, "A scalar"))
    }

    fn detail(&self) -> Vec<Prose> {
        let describe = |later_use: &LaterUse| {
            format!(
                "The loop at {} sets {}, which the program reads{}.",
                place(&later_use.loop_location),
                names_or(&later_use.scalars, "a scalar"),
                at_places_near(&later_use.read_at, Some(&later_use.loop_location))
            )
        };
        vec![paragraph(self.uses.iter().map(describe))]
    }

    fn why(&self) -> Option<Prose> {
        let why = "The iterations of a parallel loop have no order, so no iteration is the last one. The compiler can \
                   keep the loop sequential, which is slow. Or all threads share the scalar, which gives wrong \
                   results.";
        Some(why.into())
    }

    fn advice(&self) -> Prose {
        format!(
            "Add a `reduction` clause if the scalar is only a sum, a minimum or a maximum, with no other use in the \
             loop. {OTHER_USES_OF_LAST_VALUE}"
        )
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("Check how the code after the loop uses {}", names_or(&self.scalars, "the scalar")))
    }

    /// The present results may be wrong, so they are not what to compare with.
    fn check(&self) -> Option<Prose> {
        let check = "Compile again with the command that wrote this log. The message about the scalar must be gone. \
                     Then build the program without its directives, so that the loop runs on the CPU. Check that the \
                     results are the same in both builds. Only the last digits of a sum may differ.";
        Some(check.into())
    }
}

impl SequentialLoops {
    /// "loops at line 3 and line 9".
    fn noun_and_places(&self) -> Prose {
        format!("{}{}", agree(self.sites.len(), "loop", "loops"), at_places(&self.sites))
    }

    fn describe_causes(&self) -> Prose {
        paragraph(
            self.obstacles_by_site
                .iter()
                .map(|(site, obstacles)| format!("At {}, {}", place(site), uncapitalized(&obstacles.causes()))),
        )
    }
}

impl Wording for SequentialWithoutKernel {
    fn title(&self) -> Prose {
        let sites = &self.loops.sites;
        let stay = agree(sites.len(), "stays", "stay");
        format!("{}{} {stay} sequential, with no kernel", several(sites.len(), "loop", "loops"), at_places(sites))
    }

    fn detail(&self) -> Vec<Prose> {
        let effect = "The compiler reports no kernel for these lines. So they run on the CPU, or on one GPU thread in \
                      a routine that a kernel calls.";
        vec![self.loops.describe_causes(), effect.into()]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "A sequential loop runs one iteration at a time, so the loop cannot use the many threads of the GPU."
                .into(),
        )
    }

    fn advice(&self) -> Prose {
        self.loops.obstacles.cure()
    }

    fn action(&self) -> Option<Prose> {
        Some(CHECK_IF_PARALLEL.into())
    }

    fn check(&self) -> Option<Prose> {
        check_that_loop_is_parallel()
    }
}

impl Wording for ScheduleUnknown {
    fn title(&self) -> Prose {
        format!(
            "The compiler reports a dependence{} in the {}",
            on_variables(&self.variables),
            self.loops.noun_and_places()
        )
    }

    fn detail(&self) -> Vec<Prose> {
        vec![self.loops.describe_causes(), "The log ends before the compiler says which loops are parallel.".into()]
    }

    fn why(&self) -> Option<Prose> {
        let why = "A dependence keeps a loop sequential. A sequential inner loop is often harmless, but a sequential \
                   outer loop leaves most of the GPU idle.";
        Some(why.into())
    }

    fn advice(&self) -> Prose {
        format!(
            "Give offlens the compiler feedback for the whole routine, beginning at the routine's name. Make the \
             following change only if no loop there is parallel. {}",
            self.loops.obstacles.cure()
        )
    }

    fn check(&self) -> Option<Prose> {
        check_that_loop_is_parallel()
    }
}

impl Wording for SequentialOuterLoop {
    fn title(&self) -> Prose {
        format!("A dependence keeps the outer {} sequential", self.loops.noun_and_places())
    }

    fn detail(&self) -> Vec<Prose> {
        vec![
            self.loops.describe_causes(),
            format!("The compiler scheduled {}.", schedules(&self.first_kernel_schedule)),
        ]
    }

    fn why(&self) -> Option<Prose> {
        let why = "No loop is left to spread over blocks. So one multiprocessor (SM) does all the work, and the rest \
                   of the GPU is idle.";
        Some(why.into())
    }

    fn advice(&self) -> Prose {
        self.loops.obstacles.cure()
    }

    fn action(&self) -> Option<Prose> {
        Some(CHECK_IF_PARALLEL.into())
    }

    fn check(&self) -> Option<Prose> {
        check_that_loop_is_parallel()
    }
}

impl Wording for SequentialInnerLoop {
    fn title(&self) -> Prose {
        format!(
            "A dependence{} keeps the {} sequential inside a parallel kernel",
            on_variables(&self.variables),
            self.loops.noun_and_places()
        )
    }

    fn detail(&self) -> Vec<Prose> {
        let schedule = &self.first_kernel_schedule;
        let how = if schedule.is_empty() {
            Prose::new()
        } else {
            format!(" The compiler scheduled {}.", schedules(schedule))
        };
        let normal = if self.may_be_sum { ", which is normal for a sum" } else { "" };
        let effect = format!("The kernel is still parallel.{how} Each thread runs the whole sequential loop{normal}.");
        vec![self.loops.describe_causes(), effect]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "The sequential loop costs time only if the parallel loops have too few iterations to fill the GPU.".into(),
        )
    }

    fn advice(&self) -> Prose {
        let otherwise = if self.may_be_sum {
            "If this loop only builds a sum, add into a scalar with a `reduction` clause. The sum may then round \
             differently. If an iteration needs what an earlier iteration wrote, leave the loop sequential."
                .into()
        } else {
            self.loops.obstacles.cure()
        };
        format!(
            "Change nothing if the parallel loops together have a few hundred thousand iterations or more. With fewer \
             iterations, try the following. {otherwise}"
        )
    }

    fn check(&self) -> Option<Prose> {
        check_that_loop_is_parallel()
    }
}
