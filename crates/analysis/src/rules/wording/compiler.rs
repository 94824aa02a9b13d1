//! What the compiler said of a loop or a kernel, in plain words.

use offlens_model::{AssembledKernel, Obstacle, Prose, ScheduledLoop, code, units::percent};

use super::phrases::{agree_with_names, capitalized, if_some, list, names, names_or, paragraph, place};
use crate::rules::shared::{
    compiler::{KernelSchedule, LoopObstacle, Obstacles},
    openmp::HotKernel,
};

pub const NOT_TIMED: &str = "No log here gives the time of a kernel with that name, so the kernel may not matter. To \
                             find out, add a profile of a run.";
/// The beginning of a sentence that ends with a condition.
pub const LINK_TIME_OPTIMIZATION: &str = "Compile and link all files with `-foffload-lto`";
/// Why a kernel that runs on one thread costs time.
pub const ONE_THREAD_IS_SLOW: &str =
    "A GPU is fast only when thousands of threads work at once. One GPU thread is much slower than one CPU core.";
/// The condition of every fix that spreads a loop over more threads.
pub const INDEPENDENT_ITERATIONS: &str = "The iterations must be independent: no iteration reads or writes what \
                                          another iteration writes. A sum needs a `reduction` clause, and a work \
                                          array needs a `private` clause.";
/// It orders no change, because the dependence may be real. Only the whole advice gives the condition of each change.
pub const CHECK_IF_PARALLEL: &str = "Check whether the loop can safely run in parallel";
/// What the compiler says once such a fix has worked.
pub const LOOP_IS_NOW_PARALLEL: &str =
    "The compiler must now report the loop as parallel (in OpenACC, `gang` or `vector`).";

/// Follows the advice to reduce a scalar that is read after its loop.
pub const OTHER_USES_OF_LAST_VALUE: &str = "If the later code needs the value from the last iteration, compute that \
                                            value again after the loop. Use `private` only if the later code does not \
                                            need the value, and each iteration sets the scalar before reading it.";

impl Obstacles {
    /// A sentence on each obstacle.
    pub fn causes(&self) -> Prose {
        paragraph(self.all.iter().map(|obstacle| format!("{}.", capitalized(&obstacle.cause()))))
    }

    /// Whole sentences of advice. Each change comes with the condition under which it keeps the results.
    /// The finding's check must ask to compare those.
    pub fn cure(&self) -> Prose {
        let mut sentences: Vec<Prose> = self.all.iter().map(LoopObstacle::cure).collect();
        let advises_independent =
            self.all.iter().any(|obstacle| matches!(obstacle.kind, Obstacle::NeedsPrivate | Obstacle::ArrayDependence));
        if self.all.len() > 1 && advises_independent {
            sentences.push(
                "Fix all other causes and compile again before you add `independent`, because that clause turns off \
                 the compiler's checks."
                    .into(),
            );
        }
        paragraph(sentences)
    }
}

impl LoopObstacle {
    fn cause(&self) -> Prose {
        let named_or = |unnamed| names_or(&self.variables, unnamed);
        match self.kind {
            Obstacle::Aliasing => {
                format!("the compiler cannot prove that {} point to separate memory", self.pointers())
            }
            Obstacle::NeedsPrivate => format!("all iterations use the same memory for {}", named_or("a work array")),
            Obstacle::LiveOut => format!("the code after the loop reads the last value of {}", named_or("a scalar")),
            Obstacle::ScalarDependence => {
                let later =
                    if self.is_read_after_loop { ", and the code after the loop reads that value too" } else { "" };
                format!("each iteration reads the value of {} from the previous iteration{later}", named_or("a scalar"))
            }
            Obstacle::ArrayDependence => {
                format!(
                    "one iteration may write an element of {} that another iteration reads or writes",
                    named_or("an array")
                )
            }
            Obstacle::ReferenceArgument => {
                format!(
                    "the loop passes {} by reference to a routine, which may change the value",
                    named_or("a scalar")
                )
            }
            Obstacle::Call => "the loop calls a routine that is not compiled for the GPU".into(),
            Obstacle::UnknownSize => format!("the compiler does not know the size of {}", named_or("an array")),
            Obstacle::Unsupported => "the loop contains a statement that cannot run in parallel on the GPU".into(),
        }
    }

    fn pointers(&self) -> Prose {
        if self.variables.len() > 1 { names(&self.variables) } else { "the pointers".into() }
    }

    fn cure(&self) -> Prose {
        let named_or = |unnamed| names_or(&self.variables, unnamed);
        let is = agree_with_names(&self.variables, "is", "are");
        match self.kind {
            Obstacle::Aliasing => {
                format!(
                    "Declare {} `restrict`, but only if they never point into the same array, in any call.",
                    self.pointers()
                )
            }
            Obstacle::NeedsPrivate => format!(
                "List {} in a `private` clause, but only if each iteration fills the array before reading it. No code \
                 after the loop may read a private array. If the array is a result, and no iteration uses an element \
                 that another iteration writes, mark the loop `independent` instead.",
                named_or("the array")
            ),
            Obstacle::LiveOut => format!(
                "Add a `reduction` clause if {} {is} only a sum, a minimum or a maximum, with no other use in the \
                 loop. {OTHER_USES_OF_LAST_VALUE}",
                named_or("the scalar")
            ),
            Obstacle::ScalarDependence => format!(
                "Add a `reduction` clause if {} {is} only a sum, a minimum or a maximum, with no other use in the \
                 loop. A sum may then round differently. If the value grows by a fixed step, compute it from the loop \
                 counter. Otherwise the loop must stay sequential. `private` would change the results.",
                named_or("the scalar")
            ),
            Obstacle::ArrayDependence => format!(
                "Mark the loop `independent` only if no iteration reads or writes an element of {} that another \
                 iteration writes. If several iterations only add to the same element, first make those updates \
                 `atomic`. If an iteration needs what an earlier iteration wrote, the loop must stay sequential.",
                named_or("an array")
            ),
            Obstacle::ReferenceArgument => format!(
                "Pass {} by value (the `value` attribute in Fortran), if the routine only reads the variable. Or list \
                 the variable in a `private` clause, but only if each iteration sets the variable before reading it. \
                 No code after the loop may read a private variable.",
                named_or("the scalar")
            ),
            Obstacle::Call => {
                "Mark the routine with `acc routine seq` or `omp declare target`, or inline the routine.".into()
            }
            Obstacle::UnknownSize => "Give the bounds of the array in a data clause. The bounds must cover every \
                                      element that the loop uses."
                .into(),
            Obstacle::Unsupported => {
                "Move the statement that the compiler names into a loop on the CPU, if no other statement of the loop \
                 depends on it."
                    .into()
            }
        }
    }
}

impl KernelSchedule {
    pub fn describe(&self) -> Prose {
        let reason =
            if_some(self.obstacles.as_ref(), |obstacles| format!(" A loop stays sequential. {}", obstacles.causes()));
        format!(
            "In the kernel at {}, the compiler scheduled {}.{reason}",
            place(&self.location),
            schedules(&self.loops)
        )
    }
}

/// "the loop at line 24 as `gang` and the loop at line 26 as `vector(64)`".
pub fn schedules(loops: &[ScheduledLoop]) -> Prose {
    list(loops.iter().map(|scheduled| format!("the loop at line {} as {}", scheduled.line, code(&scheduled.schedule))))
}

/// "sm_90" or "gfx90a". It is empty where the log does not say.
pub fn target_of(entry: &AssembledKernel) -> Prose {
    entry.architecture.map(|number| format!("sm_{number}")).or(entry.target()).unwrap_or_default()
}

/// What a profile says of the kernels that remarks are about.
pub fn describe_hot_kernel(hot: Option<&HotKernel>) -> Prose {
    let Some(hot) = hot else {
        return "No log here shows how much time this costs. The cost matters only in a kernel that takes much of the \
                run."
            .into();
    };
    let (label, share) = (code(&hot.label), percent(hot.share_of_kernel_time));
    if hot.is_guessed {
        return format!(
            "{label} takes {share} of the kernel time, and begins near that line. The compiler does not name the \
             kernel, so check that this kernel runs the code."
        );
    }
    format!("{label} takes {share} of the kernel time.")
}
