//! The parts of a report that stand above and below the findings.

pub mod breakdown;
pub mod figures;
pub mod forecast;
mod gpu_time;
pub mod inputs;
pub mod next_logs;
pub mod question;
pub mod second_total;
pub mod steps;
mod table_rows;
pub mod table_runs;
pub mod verdict;
pub mod wall_time;

use offlens_model::units::count;

use crate::run::{Process, Run};

/// Whether the logs show a kernel or a copy, either run or compiled.
pub fn uses_gpu(run: &Run) -> bool {
    !run.kernels.is_empty() || !run.transfers.is_empty() || run.shows_code_for_gpu()
}

/// "rank 3, the slowest", for a process of this `name`. `None` where there is no other process that uses the GPU.
fn name_of_slowest(run: &Run, slowest: &Process, name: &str) -> Option<String> {
    let active = run.processes.iter().filter(|process| process.launches > Some(0) || !process.transfers.is_empty());
    match active.count() {
        0 | 1 => None,
        all if run.are_separate_runs() => {
            let noun = if slowest.identity.rank.is_some() { "processes" } else { "runs" };
            Some(format!("{name}, the longest of {} {noun}", count(all as u64)))
        }
        _ => Some(format!("{name}, the slowest")),
    }
}

fn has_copy_sizes(process: &Process) -> bool {
    process.transfers.iter().any(|row| row.bytes > Some(0))
}
