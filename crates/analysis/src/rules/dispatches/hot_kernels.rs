//! The few of Kokkos's kernels that take most of the time.

use offlens_model::{
    Kernel, Prose, Severity, code,
    commands::{self, KOKKOS_CONFIGURATION},
    units::{counted, percent, seconds},
};

use super::times::DispatchTimes;
use crate::{
    cpu::speedup_from,
    rules::{
        About, Detection, RuleContext, Wording,
        kernels::{
            checks::{Results, check_wall_time},
            hot_kernel::wording::{TUNING_SAVES_MOST_HERE, describe_halving},
        },
        shared::kernels::{longest_kernels_where, seconds_of, total_seconds},
        wording::phrases::{MAX_NAMED, kernels_with_verb, paragraph},
    },
};

/// A hot kernel takes this share of the run. Judged: even removing a smaller one gains little.
const MIN_SHARE_OF_EACH: f64 = 0.03;
/// Kernels are added until they take this share of the kernel time. Judged: it is a clear majority.
const TARGET_SHARE_OF_KERNEL_TIME: f64 = 0.6;
/// The hot kernels together take this share of the run. Judged: below it, the time is mostly elsewhere.
const MIN_SHARE_OF_ALL: f64 = 0.2;

struct HotKernels {
    kernels: Vec<Kernel>,
    share: f64,
    whole: &'static str,
    speedup_if_halved: f64,
    uses_gpu: Option<bool>,
    trace_command: &'static str,
}

pub fn check(context: &mut RuleContext) -> Vec<Detection> {
    let (process, times) = (context.process, DispatchTimes::of(context.process, context.costs));
    let mut hot = Vec::new();
    let is_candidate = |kernel: &Kernel| {
        times.share(total_seconds(kernel)) >= MIN_SHARE_OF_EACH && !context.is_kernel_reported(kernel)
    };
    for index in longest_kernels_where(process, is_candidate).into_iter().take(MAX_NAMED) {
        if seconds_of(process, &hot) < TARGET_SHARE_OF_KERNEL_TIME * times.kernels {
            hot.push(index);
        }
    }
    let stake = seconds_of(process, &hot);
    let share = times.share(stake);
    if share < MIN_SHARE_OF_ALL {
        return Vec::new();
    }
    let facts = HotKernels {
        kernels: hot.iter().map(|&index| process.kernels[index].clone()).collect(),
        share,
        whole: times.whole_in_words(),
        speedup_if_halved: speedup_from(share / 2.0),
        uses_gpu: times.uses_gpu,
        trace_command: commands::gpu_trace(context.analysis.vendor()),
    };
    vec![Detection { stake, ..Detection::new(Severity::Note, About::kernels(process, &hot), facts) }]
}

fn describe_kernel(kernel: &Kernel) -> Prose {
    let calls = counted(kernel.launches, "call", "calls");
    format!("{} takes {} in {calls}.", code(&kernel.label), seconds(total_seconds(kernel)))
}

impl Wording for HotKernels {
    fn title(&self) -> Prose {
        let labels = self.kernels.iter().map(|kernel| &kernel.label);
        format!("{} {} of {}", kernels_with_verb(labels, "takes", "take"), percent(self.share), self.whole)
    }

    fn detail(&self) -> Vec<Prose> {
        let halving = describe_halving(self.kernels.len(), self.whole, self.speedup_if_halved);
        vec![paragraph(self.kernels.iter().map(describe_kernel).chain([halving]))]
    }

    fn why(&self) -> Option<Prose> {
        Some(TUNING_SAVES_MOST_HERE.into())
    }

    fn advice(&self) -> Prose {
        const ON_CPU: &str = "With the Serial back end, a kernel uses only one core. In that case, build Kokkos with \
                              OpenMP or for a GPU.";
        let find_back_end = format!("Run `{KOKKOS_CONFIGURATION}` to see which back end Kokkos uses.");
        let advice = match self.uses_gpu {
            Some(true) => format!(
                "Check that the policy gives the GPU enough threads, and that neighbouring threads read neighbouring \
                 elements. To see the grid of each launch, run `{}`. That profile lists each kernel under the name of \
                 its functor.",
                self.trace_command
            ),
            Some(false) => format!("{find_back_end} This run has no view on a GPU. {ON_CPU}"),
            None => format!(
                "{find_back_end} {ON_CPU} If the program already runs on a GPU, use the profiler of that GPU next."
            ),
        };
        if !self.kernels.iter().any(|kernel| kernel.label.starts_with("Kokkos")) {
            return advice;
        }
        format!(
            "{advice} A kernel whose name begins with `Kokkos` belongs to the library, so you can change only your \
             calls. `ViewCopy` and `ViewFill` come from `deep_copy` and `resize`."
        )
    }

    fn check(&self) -> Option<Prose> {
        Some(check_wall_time(Results::RunInParallel))
    }
}
