//! Says why two runs cannot be compared, and what to do about it.

use offlens_model::{Prose, code, units};

use super::{ORDINALS, printed};
use crate::compare::{obstacles::Obstacle, work::WorkDifference};

pub fn reasons(obstacle: &Obstacle) -> Vec<Prose> {
    let reason = match obstacle {
        Obstacle::Failed { run, error: Some(error) } => format!("The {} run failed. {}.", ORDINALS[*run], error.title),
        Obstacle::Failed { run, error: None } => format!("The {} run failed.", ORDINALS[*run]),
        Obstacle::Crashed(line) => format!("The second run failed. Its log has {}.", printed::quote(line)),
        Obstacle::OtherResults(comparison) => return printed::differences(comparison),
        Obstacle::NanInBoth(line) => format!(
            "Both runs print NaN, which means \"not a number\". So their results cannot be checked. The second run \
             prints {}.",
            printed::quote(line)
        ),
        Obstacle::LostResult(line) => format!(
            "The first run prints {}, and the second prints no result. The second run stopped early, or its log lacks \
             the standard output. Check its exit status, and save both the output and the error messages: `./app > \
             run.log 2>&1`.",
            printed::quote(line)
        ),
        Obstacle::CutLog { run } => format!(
            "The log of the {} run is cut or filtered, so it shows only a part of the work. Compare complete logs.",
            ORDINALS[*run]
        ),
        Obstacle::OtherRanks([before, after]) => format!(
            "The first run shows {} and the second {after}. Counts and bytes are sums over all processes. Use the \
             same number of processes in both runs, or use `offlens study` to see how the program scales.",
            units::counted(*before, "process", "processes")
        ),
        Obstacle::NoLaunches { run } => format!(
            "The {} run launches no kernel. It stopped early, or it did its work on the CPU, which this log does not \
             time.",
            ORDINALS[*run]
        ),
        Obstacle::OtherWork(difference) => other_work(difference),
        Obstacle::NoCommonTime => {
            "The logs have no time of the same kind, and offlens cannot estimate such a time for both. Record both \
             runs with the same tool."
                .into()
        }
        Obstacle::Anonymised { run } => format!(
            "The {} run is anonymised, so its names cannot be matched with those of the other run. Findings are \
             matched only by their rule and line. Compare the original logs.",
            ORDINALS[*run]
        ),
    };
    vec![reason]
}

fn other_work(difference: &WorkDifference) -> Prose {
    match difference {
        WorkDifference::Steps { kernel, launches } => {
            let [before, after] = launches.map(|launches| units::counted(launches, "launch", "launches"));
            format!(
                "{} has {before} in the first run and {after} in the second. So the runs did different numbers of \
                 steps. Run both with the same input. If the input was the same, check the results.",
                code(kernel)
            )
        }
        WorkDifference::ArraySize { array, bytes } => {
            let [before, after] = bytes.map(units::bytes);
            format!(
                "{} has {before} in the first run and {after} in the second. So the problem has a different size. Run \
                 both with the same input.",
                code(array)
            )
        }
        WorkDifference::Scale { factor } => {
            let (factor, larger_or_smaller) =
                if *factor > 1.0 { (*factor, "larger") } else { (1.0 / factor, "smaller") };
            format!(
                "The data and the kernels are both about {} {larger_or_smaller} in the second run. So the problem has \
                 a different size. Run both with the same input.",
                units::factor(factor)
            )
        }
    }
}
