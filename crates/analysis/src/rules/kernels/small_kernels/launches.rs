//! Many short kernels in a flat profile.

use std::cmp::Reverse;

use offlens_model::{
    CallKind, Name, ProgrammingModel, Prose, Range, SharedSort,
    units::{count, percent, seconds},
};

use super::{
    MIN_LAUNCHES, MIN_OVERHEAD_SHARE, are_mostly_of_library, share_of_all_launches,
    wording::{ACTION, CONDITION, WHY, advice_for, check_for},
};
use crate::{
    order::SortableFigure,
    rules::{
        About, Detection, Gain, Resource, RuleContext, Wording,
        shared::{
            kernels::{labels_of, mean_seconds, seconds_of, total_seconds},
            lists::{indices_where, saturating_sum},
        },
        warning_if,
        wording::phrases::names,
    },
    run::Process,
};

/// A kernel up to this long is small. Judged: a launch and its wait take about as long.
const MAX_SMALL_SECONDS: f64 = 15e-6;
/// The launch's share of a small kernel that was timed on the host. Judged: little of so short a time can be work.
pub const LAUNCH_SHARE_OF_HOST_TIME: Range = Range::new(0.5, 0.7, 0.9);
/// With this many waits for each launch, the overhead is exposed. Judged: launches then seldom queue up.
const MIN_WAITS_PER_LAUNCH: f64 = 0.5;
/// The share of exposed overhead that fusing removes. Judged: some launches always remain.
const GAIN_IF_EXPOSED: Range = Range::new(0.25, 0.5, 0.9);
/// The same where longer kernels may hide the overhead. Judged: then nothing at all may be gained.
const GAIN_IF_HIDDEN: Range = Range::new(0.0, 0.25, 0.9);

/// A flat profile shows many short kernels.
struct SmallLaunches {
    labels: Vec<Name>,
    launches: u64,
    share_of_all_launches: f64,
    kernel_seconds: f64,
    mean_kernel_seconds: f64,
    overhead: LaunchOverhead,
    is_exposed: bool,
    are_of_library: bool,
    model: Option<ProgrammingModel>,
}

enum LaunchOverhead {
    /// The kernels were timed on the host.
    InsideKernelTime,
    Separate {
        seconds_each: f64,
        seconds_in_all: f64,
        is_modelled: bool,
    },
}

pub fn check(context: &mut RuleContext) -> Option<Detection> {
    let process = context.process;
    let kernels = &process.kernels;
    let mut small = indices_where(kernels, |kernel| mean_seconds(kernel).is_some_and(|mean| mean <= MAX_SMALL_SECONDS));
    small.shared_sort_by_key(|&index| {
        (Reverse(kernels[index].launches), Reverse(SortableFigure(total_seconds(&kernels[index]))))
    });
    let launches = saturating_sum(small.iter().map(|&index| kernels[index].launches));
    if launches < MIN_LAUNCHES || process.scope.replayed {
        return None;
    }
    let kernel_seconds = seconds_of(process, &small);
    let mean_kernel_seconds = kernel_seconds / launches as f64;
    let is_timed_on_host = small.iter().all(|&index| kernels[index].timed_on_host);
    let one_launch =
        if is_timed_on_host { LAUNCH_SHARE_OF_HOST_TIME * mean_kernel_seconds } else { context.costs.launch };
    let all_launches = one_launch * launches as f64;
    if all_launches.estimate < MIN_OVERHEAD_SHARE * process.kernel_seconds.unwrap_or(0.0) {
        return None;
    }

    let is_exposed = is_timed_on_host || cannot_hide(process, all_launches.estimate);
    let mut gain = Gain::without_claims(all_launches * if is_exposed { GAIN_IF_EXPOSED } else { GAIN_IF_HIDDEN });
    let overhead = if is_timed_on_host {
        let share = LAUNCH_SHARE_OF_HOST_TIME.high;
        gain.claims = small.iter().map(|&index| context.claim(Resource::Kernel(index), share)).collect();
        LaunchOverhead::InsideKernelTime
    } else {
        let is_modelled = one_launch.low != one_launch.high;
        LaunchOverhead::Separate {
            seconds_each: one_launch.estimate,
            seconds_in_all: all_launches.estimate,
            is_modelled,
        }
    };
    let facts = SmallLaunches {
        labels: labels_of(process, &small),
        launches,
        share_of_all_launches: share_of_all_launches(launches as f64, process),
        kernel_seconds,
        mean_kernel_seconds,
        overhead,
        is_exposed,
        are_of_library: are_mostly_of_library(process, &small),
        model: context.run.programming_model,
    };
    Some(Detection { gain, ..Detection::new(warning_if(is_exposed), About::kernels(process, &small), facts) })
}

/// Launches hide behind kernels only if the host does not wait for them, and if the kernels last long enough.
fn cannot_hide(process: &Process, overhead_seconds: f64) -> bool {
    let waits: f64 = process.api_calls(CallKind::Wait).map(|call| call.count as f64).sum();
    waits >= MIN_WAITS_PER_LAUNCH * process.launches.unwrap_or(0) as f64
        || overhead_seconds > process.kernel_seconds.unwrap_or(0.0)
}

impl Wording for SmallLaunches {
    fn title(&self) -> Prose {
        format!("{} launches run for only {} each", count(self.launches), seconds(self.mean_kernel_seconds))
    }

    fn detail(&self) -> Vec<Prose> {
        let work = seconds(self.kernel_seconds);
        let cost = match self.overhead {
            LaunchOverhead::InsideKernelTime => {
                format!(
                    "Their time of {work} was measured on the CPU, and most of that time is spent on launching and \
                     waiting."
                )
            }
            LaunchOverhead::Separate { seconds_each, seconds_in_all, is_modelled } => {
                let source = if is_modelled { "an estimated " } else { "" };
                let (each, in_all) = (seconds(seconds_each), seconds(seconds_in_all));
                format!(
                    "One launch takes {source}{each} on the CPU, so all of them take {in_all}. The GPU works on them \
                     for {work}."
                )
            }
        };
        let share = percent(self.share_of_all_launches);
        let mut detail = vec![format!("These launches of {} are {share} of all launches. {cost}", names(&self.labels))];
        if !self.is_exposed {
            detail.push(
                "The CPU does not wait after each launch. So these launches may cost nothing, if the GPU runs longer \
                 kernels at the same time."
                    .into(),
            );
        }
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(WHY.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(CONDITION.into())
    }

    fn advice(&self) -> Prose {
        advice_for(self.model, self.are_of_library)
    }

    fn action(&self) -> Option<Prose> {
        Some(ACTION.into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_for(self.model, self.are_of_library))
    }

    fn assumption(&self) -> Prose {
        let (likely, least) = if self.is_exposed { ("half", "a quarter") } else { ("a quarter", "nothing") };
        format!(
            "This assumes that the fix saves {likely} of the CPU's time for these launches. The range is from {least} \
             to nine tenths."
        )
    }
}
