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

use offlens_model::{NodeKind, ProgrammingModel, Prose, RuleId};

use crate::{
    rules::{Detection, LooksAt, Page, Rule, RuleContext},
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("small-kernels"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Many launches each do so little that the host's work around them rivals the kernels. A loop of \
           such kernels that reads a flag or a residual back in every step is the worst case, since the host then \
           waits for each step.",
    why: "A launch costs the host some microseconds, and much more when it waits for each kernel or a portability \
          layer adds fences. Meanwhile the GPU is idle, and tuning the kernels changes nothing.",
    ignore_when: "The launches are asynchronous and queue up behind longer kernels. A profiler adds to the cost of \
                  every launch, so time the run without it first. A trace without times shows only that the \
                  kernels are small: one that computes long on little data is no fault.",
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
end do",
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

const CONDITION: &str =
    "If the CPU does not use the kernels' data between the launches, and the overhead remains without the profiler.";

/// Whether most launches of these kernels are a library's, whose loops the user cannot change.
fn are_mostly_of_library(process: &Process, kernels: &[usize]) -> bool {
    let launches = |of_library: bool| -> f64 {
        let chosen =
            kernels.iter().map(|&index| &process.kernels[index]).filter(|kernel| kernel.from_library == of_library);
        chosen.map(|kernel| kernel.launches as f64).sum()
    };
    launches(true) > launches(false)
}

fn advice_for(model: Option<ProgrammingModel>, are_of_library: bool) -> Prose {
    if model == Some(ProgrammingModel::PyTorch) {
        return "Let `torch.compile` fuse the operators; its mode `reduce-overhead` also replays them as a graph. Then \
                check that the results agree, since fusing can change the last digits. For inference, a larger batch \
                helps too."
            .into();
    }
    if are_of_library {
        return "These kernels are a library's. Give it more work in each call, as its batched routines do. Do not wait \
                after each call, and replay a fixed sequence as a graph. Then check that the results agree."
            .into();
    }
    let for_the_rest = match model {
        Some(ProgrammingModel::OpenAcc) => "Put `async` on those that remain, with one `wait` at the end.",
        Some(ProgrammingModel::OpenMp) => {
            "Put `nowait` and `depend` on those that remain, with one `taskwait` at the end."
        }
        _ => "Do not wait after each launch, and replay a fixed sequence as a graph.",
    };
    format!(
        "Fuse neighbouring kernels, or move the host loop around them into the kernel. Both keep the results only if \
         no iteration then needs what another thread wrote. {for_the_rest} Then check that the results are the \
         same as before."
    )
}
