//! What the verdict says.

use offlens_model::{
    Direction, Prose, code,
    units::{bytes, count, counted, factor, percent, rate, seconds},
};

use super::{
    CopyAmount, CopyTotal, DeviceTime, KernelWork, LaunchCount, LongestTimer, Outlook, Overview, SampledLoops,
    SavingBase, Verdict,
};
use crate::rules::wording::phrases::{agree, capitalized, if_some, list, several, uncapitalized};

impl Verdict<'_> {
    pub fn describe(&self) -> Prose {
        match self {
            Self::RunFailed { error } => format!("The run failed: {}.", uncapitalized(&error.title)),
            Self::BuildFailed(outlook) => format!("The build failed. {}", outlook.describe()),
            Self::Ran(overview, outlook) => format!("{} {}", overview.describe(), outlook.describe()),
        }
    }
}

impl Overview {
    fn describe(&self) -> Prose {
        match self {
            Self::Timed { slowest: Some(slowest), time } => format!("On {slowest}, {}", time.describe()),
            Self::Timed { slowest: None, time } => capitalized(&time.describe()),
            Self::LaunchesOnly { launches, is_free_of_copies } => {
                let no_copy = if *is_free_of_copies { " and no copy" } else { "" };
                format!("The log shows {}{no_copy}, without times.", launches.describe())
            }
            Self::CopiesWithoutSizes { copies, launches } => {
                format!("The log shows {}, without sizes or times.", describe_copies_for_launches(copies, *launches))
            }
            Self::CopiesWithSizes { copies, launches, modelled_seconds, slowest } => format!(
                "The run moves {}; copies, allocations and launches cost an estimated {}{}.",
                describe_copies_for_launches(copies, *launches),
                seconds(*modelled_seconds),
                if_some(slowest.as_ref(), |slowest| format!(" on {slowest}"))
            ),
            Self::SampledLoops(loops) => loops.describe(),
            Self::SampledFunctions { functions, hottest, coverage } => format!(
                "Of {}, {} takes the most: {} of the sampled time.",
                counted(*functions as u64, "function", "functions"),
                code(hottest),
                percent(*coverage)
            ),
            Self::Compiled { kernels, serial_kernels } => describe_compiled(*kernels, *serial_kernels),
            Self::HostOnly { wall_seconds, longest } => {
                let run = if_some(*wall_seconds, |wall| format!("The run takes {}. ", seconds(wall)));
                format!("{run}{}", describe_host(longest.as_ref()))
            }
        }
    }
}

impl DeviceTime {
    /// A sentence that begins in lower case.
    fn describe(&self) -> Prose {
        match self {
            Self::OnlyCopies { seconds: time, copies } => {
                format!("copies take {}{}.", seconds(*time), after_colon(copies))
            }
            Self::ReplayedKernels(work) => format!("under the profiler, {}.", work.describe()),
            Self::KernelsInRun { work, wall_seconds, kernel_share_of_run, idle_share_of_run } => format!(
                "the run takes {}: {} ({}), and the GPU is idle for {} of the time.",
                seconds(*wall_seconds),
                work.describe(),
                percent(*kernel_share_of_run),
                percent(*idle_share_of_run)
            ),
            Self::MostlyCopies { share, copies } => {
                format!("copies take {} of the GPU's time{}.", percent(*share), after_colon(copies))
            }
            Self::MostlyDeviceMemory { share } => {
                format!("fills and copies within the GPU take {} of its time.", percent(*share))
            }
            Self::OnlyKernels(work) => format!("{}.", work.describe()),
            Self::MostlyKernels { work, share } => {
                format!("{}, which is {} of the GPU's time.", work.describe(), percent(*share))
            }
        }
    }
}

impl LaunchCount {
    /// "one launch", or "9,487 launches of 34 kernels".
    fn describe(self) -> Prose {
        if self.launches == 1 {
            return "one launch".into();
        }
        let kernels = if self.kernels == 1 { "one kernel".into() } else { format!("{} kernels", count(self.kernels)) };
        format!("{} launches of {kernels}", count(self.launches))
    }
}

impl KernelWork {
    fn describe(&self) -> Prose {
        let take = if self.count.launches == 1 { "takes" } else { "take" };
        format!("{} {take} {}", self.count.describe(), seconds(self.seconds))
    }
}

/// "3.22 GB up at 10.25 GB/s and 1.61 GB down at 12.92 GB/s".
fn describe_copies(totals: &[CopyTotal]) -> Prose {
    let describe = |total: &CopyTotal| {
        let amount = match total.amount {
            CopyAmount::Bytes(moved) => bytes(moved as f64),
            CopyAmount::Copies(copies) => counted(copies, "copy", "copies"),
        };
        let direction = if total.direction == Direction::ToDevice { "up" } else { "down" };
        format!("{amount} {direction}{}", if_some(total.rate, |achieved| format!(" at {}", rate(achieved))))
    };
    list(totals.iter().map(describe))
}

fn after_colon(totals: &[CopyTotal]) -> Prose {
    if totals.is_empty() { Prose::new() } else { format!(": {}", describe_copies(totals)) }
}

fn describe_copies_for_launches(totals: &[CopyTotal], launches: Option<LaunchCount>) -> Prose {
    format!("{}{}", describe_copies(totals), if_some(launches, |launches| format!(" for {}", launches.describe())))
}

impl SampledLoops {
    fn describe(&self) -> Prose {
        let time = match (&self.partly_sampled_run, self.sampled_seconds) {
            (Some(run), _) => {
                format!(
                    "the sampled time, itself {} of a run of {}",
                    seconds(run.sampled_seconds),
                    seconds(run.wall_seconds)
                )
            }
            (None, Some(sampled)) => format!("the {} that were sampled", seconds(sampled)),
            (None, None) => "the sampled time".into(),
        };
        let doubt =
            if self.is_likely_memory_bound { ", and much less if memory sets the pace, as is likely" } else { "" };
        let bound = if_some(self.speedup_if_vectorized, |speedup| {
            format!("; full vectorisation would speed that up by at most {}{doubt}", factor(speedup))
        });
        let loops_cover = counted(self.loops as u64, "loop covers", "loops cover");
        format!("{loops_cover} {} of {time}{bound}.", percent(self.coverage))
    }
}

fn describe_compiled(kernels: usize, serial_kernels: usize) -> Prose {
    let schedule = if serial_kernels == 0 { "parallel" } else { "serial" };
    let is_mixed = serial_kernels > 0 && serial_kernels < kernels;
    let which = match kernels {
        _ if is_mixed => format!(", {} serial", uncapitalized(&several(serial_kernels, "of them", "of them"))),
        0 => Prose::new(),
        1 => format!(", which is {schedule}"),
        2 => format!(", both {schedule}"),
        _ => format!(", all of them {schedule}"),
    };
    format!("The compiler generated {}{which}.", uncapitalized(&several(kernels, "GPU kernel", "GPU kernels")))
}

fn describe_host(longest: Option<&LongestTimer>) -> Prose {
    let Some(timer) = longest else { return "The log shows no kernel and no copy.".into() };
    let summed = if timer.is_summed_over_threads { ", summed over threads" } else { "" };
    format!(
        "The log times only the host, where {} takes the most: {}{summed}.",
        code(&timer.name),
        seconds(timer.seconds)
    )
}

impl Outlook<'_> {
    fn describe(&self) -> Prose {
        match self {
            Self::Savings { fixes, seconds: saved, compared_with } => format!(
                "{} could save about {}{}, if {}.",
                several(*fixes, "fix", "fixes"),
                seconds(*saved),
                if_some(compared_with.as_ref(), describe_saving_base),
                agree(*fixes, "its condition holds", "their conditions hold")
            ),
            Self::UnpricedWarning(warning) => format!("Look first at this: {}.", uncapitalized(&warning.title)),
            Self::CopiesMayBeNeeded => {
                "The log cannot show whether a copy is avoidable; if none is, more work on the GPU between them would \
                 help."
                    .into()
            }
            Self::LacksVectorColumns => {
                "Without the columns on vectorisation, the table cannot say what to gain.".into()
            }
            Self::NotesMayMatterLater => {
                "Little time is at stake in this log, but the notes may matter in a longer run.".into()
            }
            Self::LacksDeviceTimes => {
                "Host calls also wait for the GPU, so without its own times they show no fault.".into()
            }
            Self::CountersLackTimes => "Add a profile with times to have these counters judged.".into(),
            Self::NoCostlyFault => "No costly fault shows in this log.".into(),
        }
    }
}

fn describe_saving_base(base: &SavingBase) -> Prose {
    match *base {
        SavingBase::ShareOfRun(share) => format!(" ({})", percent(share)),
        SavingBase::AccountedSeconds(accounted) => format!(" of the {} that the log accounts for", seconds(accounted)),
    }
}
