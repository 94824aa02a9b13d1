//! Launches that cost the host about as much as their kernels cost the GPU.
//!
//! There are four ways to see that, each in its own file: timers around each dispatch, a loop that waits for a value
//! from the GPU in every step, the gaps of a timeline, and many short kernels in a flat profile. A process gets the
//! first that applies.

mod dispatches;
mod gaps;
mod launches;
mod readback;
mod readback_wording;
pub mod wording;

use offlens_model::{NodeKind, RuleId};

use crate::{
    rules::{Detection, LooksAt, Page, Rule, RuleContext},
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("small-kernels"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The program launches many kernels that each do very little. The CPU needs about as long to launch them as \
           the GPU needs to run them. The worst case is a loop that copies a flag or a residual back to the CPU in \
           every step. The CPU must then wait for each step.",
    why: "A launch takes a few microseconds on the CPU. It takes much longer when the CPU waits for each kernel, or \
          when a library such as Kokkos adds such waits. The GPU is idle during that time, so tuning the kernels does \
          not help.",
    ignore_when: "The CPU does not wait for the launches, and makes them while longer kernels still run. A profiler \
                  makes every launch slower, so first measure the run without the profiler. A trace without times \
                  shows only that the kernels have little data. Nothing is wrong if such a kernel computes for a long \
                  time.",
    fortran: [
        "\
do s = 1, species
  !$acc parallel loop
  do i = 1, n
    y(i, s) = y(i, s) * decay(s)
  end do
end do",
        "\
!$acc parallel loop collapse(2) async(1)
do s = 1, species
  do i = 1, n
    y(i, s) = y(i, s) * decay(s)
  end do
end do
!$acc wait(1)   ! before the CPU uses or copies y",
    ],
    c: [
        "\
for (int r = 0; r < regions; r++)
  update<<<blocks(r), 256>>>(cells + first[r], size[r]);",
        "update_all<<<all_blocks, 256>>>(cells, region_of, total);",
    ],
};

/// It takes this many launches. Judged: fewer cost about a millisecond in all.
const MIN_LAUNCHES: u64 = 100;
/// The overhead must be this share of the time that it is compared with. Judged: less is the normal price of a launch.
const MIN_OVERHEAD_SHARE: f64 = 0.1;

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let has_dispatches = context.process.tree.iter().any(|node| node.kind == NodeKind::Dispatch);
    let detection = if has_dispatches {
        dispatches::check(context)
    } else {
        readback::check(context).or_else(|| match context.process.time_split {
            Some(split) => gaps::check(context, split),
            None => launches::check(context),
        })
    };
    detection.map(|detection| detection.with_kernel_schedule(context.run)).into_iter().collect()
}

fn share_of_all_launches(launches: f64, process: &Process) -> f64 {
    launches / process.launches.unwrap_or(0).max(1) as f64
}

/// Whether most launches of these kernels are a library's, whose loops the user cannot change.
fn are_mostly_of_library(process: &Process, kernels: &[usize]) -> bool {
    let launches = |of_library: bool| -> f64 {
        let chosen =
            kernels.iter().map(|&index| &process.kernels[index]).filter(|kernel| kernel.from_library == of_library);
        chosen.map(|kernel| kernel.launches as f64).sum()
    };
    launches(true) > launches(false)
}
