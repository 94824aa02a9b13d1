//! Many kernels that end almost as soon as they begin.

use offlens_model::{
    Kernel, Name, Prose, Range,
    units::{count, percent, seconds},
};

use super::times::DispatchTimes;
use crate::rules::{
    About, Detection, Gain, RuleContext, Wording,
    kernels::{
        checks::{Results, check_wall_time},
        small_kernels::wording::{FUSE_IN_KOKKOS, WHEN_FUSING_IS_RIGHT},
    },
    shared::{
        kernels::{labels_of, longest_kernels_where, mean_seconds, seconds_of},
        lists::saturating_sum,
    },
    warning_if,
    wording::phrases::names,
};

/// A kernel up to this long is short. Judged: on a GPU, a launch and the tool's fences take most of that.
const MAX_SHORT_SECONDS: f64 = 30e-6;
/// Each must be called this often. Judged: fewer calls cost about a millisecond in all.
const MIN_CALLS: u64 = 100;
/// Together they must take this share of the kernel time. Judged: otherwise the long kernels come first.
const MIN_SHARE_OF_KERNEL_TIME: f64 = 0.2;
/// They must also take this share of the run. Judged: a fix removes only a part of it.
const MIN_SHARE_OF_RUN: f64 = 0.1;
/// The share of their time that fusing removes on a GPU. Judged: without the tool's fences, launches may queue up
/// behind longer kernels, and then nothing is gained.
const GAIN_ON_GPU: Range = Range::new(0.0, 0.3, 0.8);

struct ShortKernels {
    labels: Vec<Name>,
    calls: u64,
    seconds: f64,
    mean_seconds: f64,
    share: f64,
    whole: &'static str,
    uses_gpu: Option<bool>,
}

pub fn check(context: &mut RuleContext) -> Vec<Detection> {
    let (process, times) = (context.process, DispatchTimes::of(context.process, context.costs));
    let short = longest_kernels_where(process, |kernel: &Kernel| {
        let is_short = mean_seconds(kernel).is_some_and(|mean| mean <= MAX_SHORT_SECONDS);
        is_short && kernel.launches >= MIN_CALLS && !context.is_kernel_reported(kernel)
    });
    let seconds = seconds_of(process, &short);
    let share = times.share(seconds);
    if share < MIN_SHARE_OF_RUN || seconds < MIN_SHARE_OF_KERNEL_TIME * times.kernels {
        return Vec::new();
    }
    // On one core of a CPU, a short kernel is all work.
    let mut gain = Gain::default();
    if times.uses_gpu == Some(true) {
        gain = short.iter().map(|&index| context.claim_kernel(index, GAIN_ON_GPU)).sum();
    }
    let calls = saturating_sum(short.iter().map(|&index| process.kernels[index].launches));
    let facts = ShortKernels {
        labels: labels_of(process, &short),
        calls,
        seconds,
        mean_seconds: seconds / calls as f64,
        share,
        whole: times.whole_in_words(),
        uses_gpu: times.uses_gpu,
    };
    let detection = Detection::new(warning_if(gain.saves_time()), About::kernels(process, &short), facts);
    vec![Detection { gain, stake: seconds, ..detection }]
}

impl Wording for ShortKernels {
    fn title(&self) -> Prose {
        format!("{} kernel calls take only {} each", count(self.calls), seconds(self.mean_seconds))
    }

    fn detail(&self) -> Vec<Prose> {
        let (labels, time, share) = (names(&self.labels), seconds(self.seconds), percent(self.share));
        vec![
            format!("These calls of {labels} take {time} in total, which is {share} of {}.", self.whole),
            "The profiler makes the CPU wait after each kernel. Measure again without the profiler before you change \
             the program."
                .into(),
        ]
    }

    fn why(&self) -> Option<Prose> {
        let why = match self.uses_gpu {
            Some(true) => {
                "On a GPU, much of such a short time is spent on the launch, and on waiting for the kernel to end."
            }
            Some(false) => {
                "With several threads, much of such a short time can be spent on waking the threads and waiting for \
                 them."
            }
            None => {
                "On a GPU or with many threads, much of such a short time is spent on starting the kernel and waiting \
                 for it. With the Serial back end, all of the time is useful work. The log does not say which back \
                 end ran."
            }
        };
        Some(why.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(format!(
            "{WHEN_FUSING_IS_RIGHT} The fix helps only if the calls also cost this time without the profiler."
        ))
    }

    fn advice(&self) -> Prose {
        FUSE_IN_KOKKOS.into()
    }

    fn action(&self) -> Option<Prose> {
        Some("Fuse the short kernels".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_wall_time(Results::RunInParallel))
    }

    fn assumption(&self) -> Prose {
        "This assumes that the fix saves about a third of these kernels' time. That time includes the waits that the \
         profiler adds."
            .into()
    }
}
