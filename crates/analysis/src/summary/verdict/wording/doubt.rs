//! Says what a log cannot show.

use offlens_model::{
    Kernel, Prose, code,
    units::{bytes, count, counted, percent, rate, seconds},
};

use crate::{
    placement::Bound,
    rules::wording::phrases::uncapitalized,
    summary::verdict::{
        doubt::{Doubt, TraceGap},
        ends::MissingEnd,
        pace::{MemoryRate, Pace, Plausibility},
        roofs::Waste,
    },
};

impl Doubt<'_> {
    pub fn describe(&self) -> Prose {
        match self {
            Self::Incomplete => "The log is incomplete, so there may be a fault in the missing part.".into(),
            Self::KernelsInGraphs => {
                "This profile does not list the kernels in a graph, so their times are unknown.".into()
            }
            Self::MayBeCut(MissingEnd::Start) => {
                "No costly copy repeats. But the log does not show the first uploads, so the start of the log may \
                 be missing."
                    .into()
            }
            Self::MayBeCut(MissingEnd::Finish) => {
                "No costly copy repeats so far. But the data is still on the GPU where the log ends, so the end of \
                 the log may be missing."
                    .into()
            }
            Self::CopiesUnlisted => "The log lists no copies, and copies may take longer than the kernels.".into(),
            Self::GainSpreadOverLoops => {
                "The gain from vectorisation is spread over many loops, so the table cannot show where to start.".into()
            }
            Self::PartlyUnread => "A part of the input could not be read, so there may be a fault in that part.".into(),
            Self::RanksMissing => "These ranks show no fault, but another rank may have one.".into(),
            Self::MixedLines { is_one_rank } => {
                let whose = if *is_one_rank { "threads or GPUs of one rank" } else { "processes or threads" };
                format!("The lines of several {whose} are mixed, so the log cannot show whether copies repeat.")
            }
            Self::NotRun { has_kernels: true } => {
                "Compiler feedback cannot show how long a kernel runs, or how often data is copied.".into()
            }
            Self::NotRun { has_kernels: false } => {
                "A part of the feedback may be missing. Or the build may lack the compiler flag for the GPU.".into()
            }
            Self::Dispatches(doubt) => doubt.describe().into(),
            Self::OnlyChecked => "A check for errors cannot show how fast the program is.".into(),
            Self::OnlyHostTimes => {
                "Times on the CPU alone cannot show what a call computes, or what it waits for.".into()
            }
            Self::OnlyFunctions => "A table of functions cannot show why a function takes so long.".into(),
            Self::OnlyOperators => {
                "A table of operators cannot show the kernels of each operator, or when a GPU is idle.".into()
            }
            Self::OnlyTimers => "Timers cannot show whether the CPU computes or waits in a region.".into(),
            Self::FunctionsHideGpu => "Times on the CPU cannot show what the GPU does at the same time.".into(),
            Self::OnlyDeviceTimeByRegion => {
                "The log has only sums of times, which cannot show what limits the kernels.".into()
            }
            Self::FewSamples(samples) => {
                format!(
                    "The profile has only {}, so its shares are too uncertain to act on.",
                    counted(*samples, "sample", "samples")
                )
            }
            Self::UnnamedCode => {
                "The profile has no name for much of the code. The most costly routine may be in that code.".into()
            }
            Self::UnoptimisedBuild => {
                "The program seems to be built without optimisation, which makes all shares misleading.".into()
            }
            Self::CountsOtherEvent => "The profile counts an event that does not measure time.".into(),
            Self::LacksVectorColumns => {
                "The table lacks the columns on vectorisation, so it cannot show how much faster the loops could be."
                    .into()
            }
            Self::TimeOutsideLoops { share } => {
                format!("The table cannot show where the other {} of the time goes.", percent(*share))
            }
            Self::NoKernels => {
                "The log has no kernel, so it cannot show how much the logged work matters for the whole run.".into()
            }
            Self::CountersLackTimes => "Hardware counters without times cannot show how fast a kernel is.".into(),
            Self::Trace(gap) => gap.describe(),
            Self::TimeUnexplained { explained_share } => format!(
                "The log explains only {} of the run. The rest is kernels or CPU work that the log does not time.",
                percent(*explained_share)
            ),
            Self::LargerLogSetAside { seconds: time } => {
                format!("Another log shows {} of GPU work, and does not match this one.", seconds(*time))
            }
            Self::TooShort => "The GPU works for too short a time to show whether there is a fault.".into(),
            Self::SlowHostCall(suspect) => suspect.describe().into(),
            Self::IdleGpu { share, seconds: idle, is_long } => {
                let cause = if *is_long {
                    "The log does not show what the CPU does in that time."
                } else {
                    "The run is short, so this wait may be only the start of the program."
                };
                format!("The GPU waits {} for the CPU ({} of the time). {cause}", seconds(*idle), percent(*share))
            }
            Self::Communication { share } => format!(
                "Kernels that communicate take {} of the kernel time. Their time includes the wait for other ranks.",
                percent(*share)
            ),
            Self::GpusTakeTurns { devices, busy_share } => format!(
                "The process uses {devices} GPUs, and on average each works for only {} of the time. Launch the \
                 work on all GPUs before you wait for any of them.",
                percent(*busy_share)
            ),
            Self::LateStarts { seconds: late } => format!(
                "Work waits {} in total between its launch and its start. Another process may share the GPU.",
                seconds(*late)
            ),
            Self::IdleInSteps => {
                "The GPU is often idle. But in a run of this length, no single cause repeats often enough to be \
                 worth a fix."
                    .into()
            }
            Self::IdleAroundSteps { seconds: idle } => {
                format!(
                    "The GPU is idle for {} before and after its work. The CPU may do set-up and output in that \
                     time.",
                    seconds(*idle)
                )
            }
            Self::CopiesMayBeNeeded { seconds: time, are_few, is_link_at_usual_rate } => {
                let link = if *is_link_at_usual_rate { ", at a normal rate for the link" } else { "" };
                let doubt = if *are_few {
                    "There are few copies, so they may be only the first upload and the last download."
                } else {
                    "The log cannot show whether the program needs every copy."
                };
                format!("The copies take {}{link}. {doubt}", seconds(*time))
            }
            Self::FillsMayBeNeeded => {
                "The log cannot show whether the program needs every fill and copy within the GPU.".into()
            }
            Self::KernelNotCounted { kernel, pace } => describe_pace(kernel, pace),
            Self::KernelNotAtRoof { kernel, bound, reading } => describe_counters(kernel, *bound, reading),
            Self::WasteAtRoof { kernel, waste } => describe_waste(kernel, *waste),
            Self::OnlySums => {
                "No single kernel dominates. Sums of times cannot show whether the kernels fill the GPU, or what \
                 limits them."
                    .into()
            }
            Self::NotesAddUp { share, is_run_short: true } => format!(
                "The small fixes below could save {} of the time. But this run is too short to show whether they \
                 matter.",
                percent(*share)
            ),
            Self::NotesAddUp { share, is_run_short: false } => {
                format!(
                    "No single fault is large, but the small fixes below together could save {} of the time.",
                    percent(*share)
                )
            }
        }
    }
}

impl TraceGap<'_> {
    fn describe(&self) -> Prose {
        match self {
            Self::NoCopies => {
                "The log may leave out the copies, or the program may use managed memory. So the log cannot show \
                 where the time goes."
                    .into()
            }
            Self::NoCopySizes => {
                "Without sizes or times, the log cannot show what the copies or the kernels cost.".into()
            }
            Self::CopiesRepeat { seconds: time } => format!(
                "Copies inside a loop take an estimated {}. The log cannot show whether the program needs these \
                 copies.",
                seconds(*time)
            ),
            Self::NoGrids => {
                "No costly copy repeats. The log does not show how many threads each kernel has, or how long it runs."
                    .into()
            }
            Self::NarrowKernel(kernel) => {
                let threads = counted(kernel.shape.unwrap_or_default().all_threads(), "thread", "threads");
                format!(
                    "No costly copy repeats. {} runs on only {threads}, and the log does not show for how long.",
                    code(&kernel.label)
                )
            }
            Self::UnpricedNote(note) => {
                format!(
                    "Without times, the log cannot show whether this finding matters: {}.",
                    uncapitalized(&note.title)
                )
            }
            Self::NoLoop => {
                "No kernel runs twice, so the log cannot show whether a time loop would repeat the copies.".into()
            }
            Self::SlowCall(call) => format!(
                "The call {} takes {} on the CPU, and the log cannot show why.",
                code(&call.name),
                seconds(call.time.seconds)
            ),
        }
    }
}

fn describe_pace(kernel: &Kernel, pace: &Pace) -> Prose {
    let name = code(&kernel.label);
    let causes = if kernel.shape.is_some() {
        "The kernel may do much arithmetic, or its threads may wait for one another."
    } else {
        "The kernel may have too few threads, or it may do much arithmetic."
    };
    match *pace {
        Pace::ByBytes { bytes: data, rate: achieved, memory, plausibility } => {
            let pace = format!(
                "If each launch reads or writes the {} of data once, {name} reaches {}",
                bytes(data),
                rate(achieved)
            );
            let limit = rate(memory.rate);
            match (plausibility, memory.is_of_this_gpu) {
                (Plausibility::FarTooSlow, true) => format!("{pace}. That is far below this GPU's {limit}. {causes}"),
                (Plausibility::FarTooSlow, false) => {
                    format!("{pace}. That is far below the bandwidth of any GPU. {causes}")
                }
                (Plausibility::Slow, true) => {
                    format!("{pace}. This GPU can reach {limit}. Times cannot show what limits the kernel.")
                }
                (Plausibility::Slow, false) => {
                    format!("{pace}. Even a small GPU can reach {limit}. Times cannot show what limits the kernel.")
                }
                (Plausibility::Plausible, _) => {
                    format!("{pace}. That is a normal rate. Times cannot show whether the kernel could be faster.")
                }
            }
        }
        Pace::SlowBesideCopies { ratio } => format!(
            "A launch of {name} takes {} times as long as all copies. But a GPU reads its memory much faster than \
             the link copies data. {causes}",
            count(ratio.round() as u64)
        ),
        Pace::ByTimeAlone { launch_seconds, readable_bytes, memory } => {
            let (launch, readable) = (seconds(launch_seconds), bytes(readable_bytes));
            let reach =
                format!("One launch of {name} takes {launch}. In that time, {} can read {readable}.", gpu_of(memory));
            if pace.is_suspect() {
                return format!("{reach} The kernel is slow, unless it has that much work. {causes}");
            }
            format!("{reach} The log does not show whether the kernel has that much work.")
        }
    }
}

fn gpu_of(memory: MemoryRate) -> &'static str {
    if memory.is_of_this_gpu { "this GPU" } else { "a small GPU" }
}

fn describe_counters(kernel: &Kernel, bound: Bound, reading: &str) -> Prose {
    let name = code(&kernel.label);
    match bound {
        Bound::Unknown => format!("These counters cannot show whether memory or arithmetic limits {name}."),
        Bound::Underfilled => {
            format!("{name} has {reading}. The log cannot show whether this matters for the whole run.")
        }
        Bound::Brief => format!("{name} is {reading}. The log cannot show whether this matters for the whole run."),
        Bound::Memory | Bound::Compute | Bound::Cache | Bound::Latency => {
            format!("{name} is {reading}. These counters cannot show whether you can avoid this.")
        }
    }
}

fn describe_waste(kernel: &Kernel, waste: Waste) -> Prose {
    let name = code(&kernel.label);
    match waste {
        Waste::Traffic { share } => format!(
            "{name} keeps the memory busy, but {} of its memory traffic is wasted. Neighbouring threads do not use \
             neighbouring addresses. The counters cannot show whether another layout of the data is possible.",
            percent(share)
        ),
        Waste::IdleThreads { share } => format!(
            "{name} keeps the GPU busy, but {} of its threads are idle in each instruction. Neighbouring threads \
             take different branches. The counters cannot show whether you can avoid this.",
            percent(share)
        ),
        Waste::TrafficNotCounted => {
            format!("{name} keeps the memory busy. These counters cannot show whether its threads use all those bytes.")
        }
        Waste::NotRuledOut => {
            format!(
                "{name} keeps the GPU busy with instructions. These counters cannot show whether all those \
                 instructions are useful."
            )
        }
    }
}
