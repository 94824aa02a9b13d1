//! What the compiler said of a loop, in plain words.

use offlens_model::{Obstacle, Prose, ScheduledLoop, code};

use super::phrases::{if_some, list, names, names_or, place};
use crate::rules::shared::compiler::{KernelSchedule, RootObstacle};

impl RootObstacle {
    /// A clause that can follow "because".
    pub fn cause(&self) -> Prose {
        let named_or = |unnamed| names_or(&self.variables, unnamed);
        match self.kind {
            Obstacle::Aliasing => {
                let pointers = if self.variables.len() > 1 { names(&self.variables) } else { "the pointers".into() };
                format!("the compiler cannot rule out that {pointers} overlap")
            }
            Obstacle::NeedsPrivate => format!("all iterations share {}", named_or("a work array")),
            Obstacle::LiveOut => format!("the last value of {} is read after the loop", named_or("a scalar")),
            Obstacle::ScalarDependence => {
                format!("each iteration reads the value of {} that the one before left", named_or("a scalar"))
            }
            Obstacle::ArrayDependence => {
                format!("one iteration may write an element of {} that another reads or writes", named_or("an array"))
            }
            Obstacle::Call => "the loop calls a routine that is not compiled for the device".into(),
            Obstacle::UnknownSize => format!("the compiler does not know the size of {}", named_or("an array")),
            Obstacle::Unsupported => "the loop holds a statement that cannot run in parallel on the device".into(),
        }
    }

    /// Whole sentences of advice.
    pub fn cure(&self) -> Prose {
        let named_or = |unnamed| names_or(&self.variables, unnamed);
        match self.kind {
            Obstacle::Aliasing => {
                "If the arrays do not overlap, declare the pointers `restrict`, or mark the loop `independent`.".into()
            }
            Obstacle::NeedsPrivate => format!(
                "If each iteration fills {} before it reads it, list it in a `private` clause. If it is the result, \
                 and no two iterations touch the same element, mark the loop `independent`.",
                named_or("the array")
            ),
            Obstacle::LiveOut => format!(
                "Use another variable after the loop, or list {} in a `private` or `reduction` clause.",
                named_or("the scalar")
            ),
            Obstacle::ScalarDependence => {
                "For a sum, minimum or maximum, add a `reduction` clause. For a running index, compute it from the \
                 loop counter."
                    .into()
            }
            Obstacle::ArrayDependence => {
                "If the iterations never touch the same element, mark the loop `independent`. If they do, write to a \
                 second array or use `atomic`."
                    .into()
            }
            Obstacle::Call => "Mark the routine with `acc routine seq` or `omp declare target`, or inline it.".into(),
            Obstacle::UnknownSize => "Give the bounds in a data clause.".into(),
            Obstacle::Unsupported => "Move the statement that the remark names out of the loop.".into(),
        }
    }
}

impl KernelSchedule {
    pub fn describe(&self) -> Prose {
        let reason = if_some(self.obstacle.as_ref(), |obstacle| {
            format!(" A loop stays sequential because {}.", obstacle.cause())
        });
        format!("At {} the compiler scheduled {}.{reason}", place(&self.location), schedules(&self.loops))
    }
}

/// "line 24 as `gang` and line 26 as `vector(64)`".
pub fn schedules(loops: &[ScheduledLoop]) -> Prose {
    list(loops.iter().map(|scheduled| format!("line {} as {}", scheduled.line, code(&scheduled.schedule))))
}
