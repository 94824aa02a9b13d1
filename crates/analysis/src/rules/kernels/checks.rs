//! How to check that a fix of a kernel worked: what to run, which figure must fall, and how the results may differ.

use offlens_model::{Prose, Vendor, commands};

/// What a correct fix does to the program's results.
#[derive(Clone, Copy)]
pub enum Results {
    Same,
    /// The fix may change the order of a sum.
    SumsMayRound,
    /// The fix lets more work run at the same time. That may reorder a sum, and a wrong fix is a race.
    RunInParallel,
    /// The fix changes when things run, but no arithmetic. A wrong fix is a race.
    Overlapped,
    /// The fix lets a compiler or a library choose other arithmetic.
    AllMayRound,
}

impl Results {
    fn how_to_compare(self) -> Prose {
        let (rounding, may_race) = match self {
            Self::Same => ("", false),
            Self::SumsMayRound => (SUMS_MAY_ROUND, false),
            Self::RunInParallel => (SUMS_MAY_ROUND, true),
            Self::Overlapped => ("", true),
            Self::AllMayRound => (" Only their last digits may differ.", false),
        };
        let races =
            if may_race { " Compare several runs, because a wrong change may fail only sometimes." } else { "" };
        format!("Then check that the results are the same as before, for the same input.{rounding}{races}")
    }
}

const SUMS_MAY_ROUND: &str = " Only the last digits of a sum may differ.";

/// `expected` is a sentence on what the second run must show.
fn check_by_timing(expected: &str, results: Results) -> Prose {
    format!("Run `{}` before and after the change. {expected} {}", commands::WALL_TIME, results.how_to_compare())
}

/// The figure is the time of all kernels, since a fix may split a kernel or join several.
pub fn check_kernel_time(vendor: Vendor, results: Results) -> Prose {
    format!(
        "Profile the program before and after the change, with `{}`. Give each profile to offlens: the kernel time \
         must fall. {}",
        commands::split_off_comment(commands::gpu_trace(vendor)).0,
        results.how_to_compare()
    )
}

/// For time between the kernels, to which a profiler adds its own.
pub fn check_wall_time(results: Results) -> Prose {
    check_by_timing("Use no profiler for these runs. The wall time must fall.", results)
}

/// `expected` is a sentence on what the compiler must say after the fix.
pub fn check_by_compiling(expected: &str, results: Results) -> Prose {
    let timing = check_by_timing("The wall time should fall.", results);
    format!("Compile again with the command that wrote this log. {expected} {timing}")
}
