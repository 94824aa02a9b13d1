//! The verdict on the timers that Kokkos puts around its kernels and copies.

use offlens_model::{
    Name, code,
    units::{percent, seconds},
};

use super::{doubt::NextStep, health::MIN_DOMINANT_SHARE, wording::LeadAndNote};
use crate::{
    order::largest_first,
    rules::{
        Diagnosis,
        dispatches::{DispatchTimes, MIN_SHARE_OUTSIDE},
        shared::kernels::{longest_kernels_where, total_seconds},
        wording::phrases::if_some,
    },
};

pub struct DispatchOverview {
    times: DispatchTimes,
    /// The longest kernel and its share of the whole, if it stands out.
    leading: Option<(Name, f64)>,
}

/// What such timers leave open. They never show that a run is healthy.
#[derive(Clone, Copy)]
pub enum DispatchDoubt {
    Cut,
    TimeOutside { is_tree: bool },
    KernelsOnGpu,
    KernelsOnCpu,
    UnknownBackEnd,
}

pub fn overview(diagnosis: &Diagnosis) -> DispatchOverview {
    let (process, times) = (diagnosis.process, DispatchTimes::of(diagnosis.process, &diagnosis.costs));
    let longest = longest_kernels_where(process, |kernel| times.share(total_seconds(kernel)) >= MIN_DOMINANT_SHARE);
    let leading = longest.first().map(|&index| &process.kernels[index]);
    DispatchOverview {
        leading: leading.map(|kernel| (kernel.label.clone(), times.share(total_seconds(kernel)))),
        times,
    }
}

pub fn doubt(diagnosis: &Diagnosis) -> DispatchDoubt {
    let times = DispatchTimes::of(diagnosis.process, &diagnosis.costs);
    match (times.outside, times.uses_gpu) {
        (None, _) => DispatchDoubt::Cut,
        (Some(outside), _) if times.share(outside) >= MIN_SHARE_OUTSIDE && outside >= times.kernels + times.hidden => {
            DispatchDoubt::TimeOutside { is_tree: times.is_tree }
        }
        _ if diagnosis.process.scope.incomplete => DispatchDoubt::Cut,
        (_, Some(true)) => DispatchDoubt::KernelsOnGpu,
        (_, Some(false)) => DispatchDoubt::KernelsOnCpu,
        (_, None) => DispatchDoubt::UnknownBackEnd,
    }
}

impl DispatchOverview {
    pub fn describe(&self) -> LeadAndNote {
        let times = &self.times;
        let mut parts = [
            (times.kernels, "Kokkos kernels take"),
            (times.fills, "Filling views takes"),
            (times.copies(), "Calls of `deep_copy` take"),
            (times.outside.unwrap_or(0.0), "Work outside Kokkos takes"),
            (times.hidden, "Rows that the log does not list take"),
        ];
        largest_first(&mut parts, |&(time, _)| time);
        let (time, subject) = parts[0];
        let whole = match times.wall {
            Some(wall) => format!("the run's {}", seconds(wall)),
            None => format!("the {} that the log lists", seconds(times.inside())),
        };
        let note = if_some(self.leading.as_ref(), |(label, share)| {
            format!("The kernel {} takes {} of {}.", code(label), percent(*share), times.whole_in_words())
        });
        LeadAndNote { lead: format!("{subject} {} of {whole}", percent(times.share(time))), note }
    }
}

impl DispatchDoubt {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Cut => "The log is incomplete, so there may be a fault in the missing part.",
            Self::TimeOutside { is_tree: true } => "The log cannot show what the program does outside Kokkos.",
            Self::TimeOutside { is_tree: false } => {
                "This tool does not time `deep_copy`, so the time outside Kokkos may be copies or work on the CPU."
            }
            Self::KernelsOnGpu => "Times alone cannot show why a kernel takes so long on the GPU.",
            Self::KernelsOnCpu => {
                "No Kokkos view of this run is in a GPU's memory. Times alone cannot show why a kernel takes so long."
            }
            Self::UnknownBackEnd => "The log does not say whether the kernels ran on a CPU or a GPU.",
        }
    }

    pub fn next_step<'a>(self) -> NextStep<'a> {
        match self {
            Self::Cut | Self::TimeOutside { is_tree: false } => NextStep::KokkosTree,
            Self::TimeOutside { is_tree: true } => NextStep::CpuSamples,
            Self::KernelsOnCpu => NextStep::CpuLoops,
            Self::KernelsOnGpu => NextStep::GpuTrace,
            Self::UnknownBackEnd => NextStep::KokkosBackEnd,
        }
    }
}
