//! Whether hardware counters show that the kernels do useful work as fast as the GPU can.
//!
//! A kernel can be at a roof and still be several times too slow: its memory is busy with bytes that no thread asked
//! for, or its pipelines with warps in which most threads are idle.

use offlens_model::Kernel;

use super::{doubt::Doubt, health::is_dominant, pace::Pace};
use crate::{
    Context,
    order::SortableFigure,
    placement::{Bound, Placement},
    rules::{
        kernels::faults::idle_thread_share,
        shared::kernels::{launches_by_shape, longest_kernels_where, share_of_launches, total_seconds},
    },
    run::Process,
};

/// Kernels at a roof must take this share of the kernel time. Judged: the rest then allows at most 1.25x.
const MIN_SHARE_AT_ROOF: f64 = 0.8;
/// From this share on, wasted traffic or idle threads leave a doubt. Judged: removing them could gain 1.5x.
const MIN_WASTED_SHARE: f64 = 1.0 / 3.0;

/// Why a kernel that is at a roof may still be much too slow.
#[derive(Clone, Copy)]
pub enum Waste {
    Traffic {
        share: f64,
    },
    IdleThreads {
        share: f64,
    },
    /// A pipeline is busy, and neither operations nor active threads show that its work is useful.
    NotRuledOut,
    /// The memory is busy, and no counter shows that the threads use what it moves.
    TrafficNotCounted,
}

/// The share of the kernel time that is spent on useful work at a roof. If that is too little, the doubt is about the
/// longest of the other kernels.
pub fn share_at_roofs<'a>(analysis: &Context, process: &'a Process) -> Result<f64, Doubt<'a>> {
    let is_cleared = |launches: &Kernel, kernel: &Kernel| {
        analysis.counted_placement(launches).is_some_and(|placed| {
            matches!(placed.bound, Bound::Memory | Bound::Compute)
                && waste(launches, &placed, is_dominant(kernel, process), analysis).is_none()
        })
    };
    let cleared_share = |kernel: &Kernel| -> f64 {
        let groups = launches_by_shape(kernel);
        groups.iter().filter(|group| is_cleared(group, kernel)).map(|group| share_of_launches(group, &groups)).sum()
    };
    let cleared_seconds: f64 = process.kernels.iter().map(|kernel| cleared_share(kernel) * total_seconds(kernel)).sum();
    let share = cleared_seconds / process.kernel_seconds.unwrap_or(0.0);
    let others = longest_kernels_where(process, |kernel| cleared_share(kernel) < MIN_SHARE_AT_ROOF);
    let Some(&longest) = others.first().filter(|_| share < MIN_SHARE_AT_ROOF) else { return Ok(share) };
    let kernel = &process.kernels[longest];
    let mut groups = launches_by_shape(kernel);
    groups.retain(|group| !is_cleared(group, kernel));
    let launches = groups.iter().max_by_key(|group| SortableFigure(total_seconds(group))).map_or(kernel, |group| group);
    let Some(placed) = analysis.counted_placement(launches) else {
        return Err(Doubt::KernelNotCounted { kernel, pace: Pace::of(kernel, process, analysis) });
    };
    Err(match waste(launches, &placed, is_dominant(kernel, process), analysis) {
        Some(waste) => Doubt::WasteAtRoof { kernel, waste },
        None => Doubt::KernelNotAtRoof { kernel, bound: placed.bound, reading: placed.reading },
    })
}

/// A library's kernel is taken to waste nothing that the user could avoid.
fn waste(kernel: &Kernel, placed: &Placement, is_dominant: bool, analysis: &Context) -> Option<Waste> {
    let is_large = |&share: &f64| share >= MIN_WASTED_SHARE;
    match placed.bound {
        _ if kernel.from_library => None,
        Bound::Memory => match kernel.counters.wasted_traffic_share {
            Some(share) => Some(share).filter(is_large).map(|share| Waste::Traffic { share }),
            None => Some(Waste::TrafficNotCounted),
        },
        Bound::Compute => match idle_thread_share(kernel, analysis) {
            Some(share) => Some(share).filter(is_large).map(|share| Waste::IdleThreads { share }),
            None if is_dominant && !placed.is_near_arithmetic_roof => Some(Waste::NotRuledOut),
            None => None,
        },
        Bound::Cache | Bound::Brief | Bound::Underfilled | Bound::Latency | Bound::Unknown => None,
    }
}
