//! What `underfilled-gpu` says of kernels without hardware counters.

use offlens_model::{
    Prose, code,
    units::{count, counted, seconds},
};

use super::{NarrowKernel, NarrowLaunches, NarrowSchedules, UnusedLevel};
use crate::rules::{
    Wording,
    kernels::{
        checks::{Results, check_by_compiling, check_kernel_time},
        kernels_by_name,
    },
    wording::{
        compiler::INDEPENDENT_ITERATIONS,
        directives::Dialect,
        phrases::{MAX_NAMED, describe_first, if_some, kernels_at_with_verb, kernels_with_verb},
    },
};

pub const FEW_BLOCKS_ARE_SLOW: &str = "A block runs on only one multiprocessor. A kernel needs several blocks on \
                                       every multiprocessor, each with many threads, to keep the GPU busy.";

pub const MORE_PARALLEL_WORK: &str = "Give the kernel more parallel work. Collapse nested loops, and spread them over \
                                      both blocks and threads. Remove a clause that fixes the number of blocks, but \
                                      keep the directive's other clauses. If each problem is small, solve several \
                                      problems in one launch.";

fn describe_kernel(kernel: &NarrowKernel) -> Prose {
    let time = if_some(kernel.seconds, |time| format!(" and takes {}", seconds(time)));
    let trips =
        if_some(kernel.trip_count, |trips| format!(" Its loop has {}.", counted(trips, "iteration", "iterations")));
    let requested = if_some(kernel.requested_blocks, |blocks| {
        format!(" The program asked for {} blocks, but the runtime started fewer.", count(blocks))
    });
    format!(
        "{} runs {} of {}{time}.{trips}{requested}",
        code(&kernel.label),
        counted(kernel.shape.blocks, "block", "blocks"),
        counted(kernel.shape.threads, "thread", "threads")
    )
}

impl Wording for NarrowLaunches {
    fn title(&self) -> Prose {
        let labels = self.kernels.iter().map(|kernel| &kernel.label);
        format!("{} most of the GPU idle", kernels_with_verb(labels, "leaves", "leave"))
    }

    fn detail(&self) -> Vec<Prose> {
        let device = match self.compute_units {
            Some(units) => format!("This GPU has {units} multiprocessors (SMs)"),
            None => "A current GPU has about a hundred multiprocessors (SMs)".into(),
        };
        let doubt = if self.kernels.iter().any(|kernel| kernel.seconds.is_some()) {
            ""
        } else {
            " The log has no times for these kernels, so they may be too short to matter."
        };
        vec![
            describe_first(&self.kernels, MAX_NAMED, describe_kernel, |kernel| code(&kernel.label)),
            format!("{device}.{doubt}"),
        ]
    }

    fn why(&self) -> Option<Prose> {
        Some(FEW_BLOCKS_ARE_SLOW.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(format!(
            "{INDEPENDENT_ITERATIONS} This applies to each loop that you spread or collapse. The fix helps only if \
             the loops have enough iterations, and nothing else uses the GPU at the same time."
        ))
    }

    fn advice(&self) -> Prose {
        MORE_PARALLEL_WORK.into()
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("Give {} more parallel work", kernels_by_name(self.kernels.iter().map(|kernel| &kernel.label))))
    }

    fn check(&self) -> Option<Prose> {
        Some(check_kernel_time(self.vendor, Results::RunInParallel))
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        dialect.parallel_loop("collapse(2)")
    }

    fn assumption(&self) -> Prose {
        "This assumes that a kernel becomes faster in proportion to the part of the GPU that it uses. No kernel \
         becomes shorter than an empty launch."
            .into()
    }
}

impl Wording for NarrowSchedules {
    fn title(&self) -> Prose {
        let how = match self.unused_level {
            UnusedLevel::Threads => "only one thread in each block",
            UnusedLevel::Blocks => "in a single block",
        };
        format!("{} {how}", kernels_at_with_verb(&self.sites, "runs", "run"))
    }

    fn detail(&self) -> Vec<Prose> {
        let detail = match self.unused_level {
            UnusedLevel::Threads => {
                "The compiler spreads no loop over the threads of a block. Ignore this finding if the kernel calls a \
                 routine that has such a loop."
            }
            UnusedLevel::Blocks => "The compiler spreads no loop over blocks.",
        };
        vec![detail.into()]
    }

    fn why(&self) -> Option<Prose> {
        let why = match self.unused_level {
            UnusedLevel::Threads => {
                "The GPU runs threads in warps of 32 or more. With one thread in each block, at least 31 threads of \
                 each warp are idle."
            }
            UnusedLevel::Blocks => FEW_BLOCKS_ARE_SLOW,
        };
        Some(why.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(format!("{INDEPENDENT_ITERATIONS} This applies to each loop that you spread."))
    }

    fn advice(&self) -> Prose {
        "Spread the loops over both blocks and threads. Keep the clauses that the directive has now.".into()
    }

    fn check(&self) -> Option<Prose> {
        let expected = "The compiler must now report both blocks and threads (in OpenACC, `gang` and `vector`).";
        Some(check_by_compiling(expected, Results::RunInParallel))
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        dialect.parallel_loop("")
    }
}
