//! Says where the time went.

use offlens_model::{
    Direction, Prose, TimePart, code,
    units::{bytes, count, counted, factor, percent, seconds},
};

use super::LeadAndNote;
use crate::{
    rules::wording::phrases::{capitalized, if_some, list},
    summary::{
        gpu_time::{TimeUse, Total},
        verdict::{
            largest_part::{LargestPart, LeadingKernel},
            overview::{CopyAmount, CopyTotal, HostLead, LaunchCount, LongestTimer, Overview, SampledLoops},
        },
    },
};

/// Judged: an estimate is too rough for the decimals of a larger share.
const MAX_ESTIMATED_SHARE: f64 = 0.995;

impl Overview {
    pub fn describe(&self) -> LeadAndNote {
        match self {
            Self::Timed { slowest, host_lead, largest } => {
                let (mut lead, mut note) = (largest.describe(), largest.describe_rest());
                if let Some(host_lead) = host_lead {
                    note = format!("{}. {note}", capitalized(&lead));
                    lead = host_lead.describe();
                }
                let process = if_some(slowest.as_ref(), |slowest| format!("on {slowest}, "));
                LeadAndNote { lead: capitalized(&(process + &lead)), note: note.trim().into() }
            }
            Self::Graphs { launches, waited_seconds, copy_seconds } => LeadAndNote {
                lead: format!(
                    "The program makes {}{}",
                    counted(*launches, "graph launch", "graph launches"),
                    if_some(*waited_seconds, |waited| format!(", and the CPU waits {} for the GPU", seconds(waited)))
                ),
                note: if_some(*copy_seconds, |copies| format!("Copies take {}.", seconds(copies))),
            },
            Self::LaunchesOnly { launches, is_free_of_copies } => {
                let no_copy = if *is_free_of_copies { " and no copy" } else { "" };
                format!("The log shows {}{no_copy}, but no times", launches.describe()).into()
            }
            Self::CopiesWithoutSizes { copies, launches } => {
                let all = copies.iter().map(CopyTotal::describe).chain(launches.map(LaunchCount::describe));
                format!("The log shows {}, but no sizes or times", list(all)).into()
            }
            Self::SampledLoops(loops) => loops.describe(),
            Self::Dispatches(dispatches) => dispatches.describe(),
            Self::Functions(functions) => functions.describe(),
            Self::Compiled(compiled) => compiled.describe(),
            Self::HostOnly { wall_seconds, longest } => LeadAndNote {
                lead: describe_host(longest.as_ref()),
                note: if_some(*wall_seconds, |wall| format!("The run takes {}.", seconds(wall))),
            },
        }
    }
}

impl HostLead {
    fn describe(&self) -> Prose {
        match self {
            Self::Calls(call) => call.describe(),
            Self::OneOff { name, seconds: time } => {
                format!("the CPU spends {} in {}, probably to start the GPU", seconds(*time), code(name))
            }
        }
    }
}

impl LargestPart {
    /// "the run's 488 ms".
    fn describe_total(&self) -> Prose {
        let time = seconds(self.total_seconds);
        match self.total {
            Total::Wall => format!("the run's {time}"),
            Total::WithoutStartUp => format!("the run's {time} without start-up"),
            Total::Explained => format!("the {time} that the log explains"),
            Total::Replayed => format!("the {time} of profiled launches"),
            Total::SummedWork => format!("the {time} of GPU work"),
        }
    }

    /// "copies take 95% of the run's 488 ms".
    fn describe(&self) -> Prose {
        let total = self.describe_total();
        let share = match self.is_estimated {
            true if self.share > MAX_ESTIMATED_SHARE => "an estimated 99% or more".into(),
            true => format!("an estimated {}", percent(self.share)),
            false => percent(self.share),
        };
        match self.leading_kernel.as_ref().filter(|kernel| self.names(kernel)) {
            Some(kernel) => {
                format!("the kernel {} takes {} of {total}", code(&kernel.label), percent(kernel.share_of_total))
            }
            None if self.total == Total::Replayed => format!("no single kernel dominates {total}"),
            None => format!("{} {share} of {total}", subject_and_verb(self.time_use)),
        }
    }

    /// Whether the verdict names the kernel, and not a note. Profiled launches are all kernels, so their sum says nothing.
    fn names(&self, kernel: &LeadingKernel) -> bool {
        kernel.is_most_of_total || self.total == Total::Replayed
    }

    fn describe_rest(&self) -> Prose {
        if self.are_kernels_untimed {
            return "The log does not time the kernels, so the run may take much longer than the bar shows.".into();
        }
        if_some(self.leading_kernel.as_ref().filter(|kernel| !self.names(kernel)), |kernel| {
            format!(
                "The longest kernel, {}, takes {} of {}.",
                code(&kernel.label),
                percent(kernel.share_of_total),
                self.describe_total()
            )
        })
    }
}

/// A share of the time follows these words.
fn subject_and_verb(time_use: TimeUse) -> &'static str {
    match time_use {
        TimeUse::Copies(_) | TimeUse::Part(TimePart::Uploads | TimePart::Downloads) => "copies take",
        TimeUse::Part(TimePart::Kernels) | TimeUse::FastestKernels => "kernels take",
        TimeUse::Part(TimePart::DeviceMemory) => "fills and copies within the GPU take",
        TimeUse::Part(TimePart::PageFaults) => "page faults take",
        TimeUse::Part(TimePart::Profiler) => "the profiler takes",
        TimeUse::Part(TimePart::Overhead) => "launches and synchronisation take",
        TimeUse::Part(TimePart::Cpu) => "the GPU waits for the CPU during",
        TimeUse::Calls => "the CPU's calls to the GPU take",
        TimeUse::Allocations => "allocations take",
        TimeUse::Launches => "launches take",
        TimeUse::Idle | TimeUse::IdleOutsideTimeline(_) => "the GPU is idle during",
        TimeUse::Untimed => "kernels and the CPU's work take",
    }
}

impl LaunchCount {
    /// "1 launch", or "9,487 launches of 34 kernels".
    fn describe(self) -> Prose {
        if self.launches == 1 {
            return "1 launch".into();
        }
        let kernels = if self.kernels == 1 { "one kernel".into() } else { format!("{} kernels", count(self.kernels)) };
        format!("{} launches of {kernels}", count(self.launches))
    }
}

impl CopyTotal {
    /// "1,000 uploads", or "3.22 GB of downloads".
    fn describe(&self) -> Prose {
        let (one, many) =
            if self.direction == Direction::ToDevice { ("upload", "uploads") } else { ("download", "downloads") };
        match self.amount {
            CopyAmount::Bytes(moved) => format!("{} of {many}", bytes(moved as f64)),
            CopyAmount::Copies(copies) => counted(copies, one, many),
        }
    }
}

impl SampledLoops {
    fn describe(&self) -> LeadAndNote {
        let loops =
            if self.loops == 1 { "One loop takes".into() } else { format!("{} loops take", count(self.loops as u64)) };
        let coverage = percent(self.coverage);
        let lead = match (&self.partly_sampled_run, self.sampled_seconds, self.seconds_in_loops) {
            (Some(run), _, Some(in_loops)) => {
                format!("{loops} about {} of the run's {}", seconds(in_loops), seconds(run.wall_seconds))
            }
            (_, Some(sampled), _) => format!("{loops} {coverage} of the sampled {}", seconds(sampled)),
            _ => format!("{loops} {coverage} of the sampled time"),
        };
        let doubt =
            if self.is_likely_memory_bound { " The loops probably wait for memory, so expect much less." } else { "" };
        let note = if_some(self.speedup_if_vectorized, |speedup| {
            format!("Full vectorisation would give a speedup of at most {}.{doubt}", factor(speedup))
        });
        LeadAndNote { lead, note }
    }
}

fn describe_host(longest: Option<&LongestTimer>) -> Prose {
    let Some(timer) = longest else { return "The log shows no kernel and no copy".into() };
    let summed = if timer.is_summed_over_threads { ", summed over threads" } else { "" };
    format!(
        "The log times only the CPU, where {} takes the longest ({}{summed})",
        code(&timer.name),
        seconds(timer.seconds)
    )
}
