//! Splits the time of a run on a GPU into parts. The bar and the verdict both show this split.
//!
//! Its total is [`Costs::whole`], which the findings' shares and the forecast use too. It is another one only where the
//! work does not fit into the wall time, or a profiler replayed the kernels. `second_total` then says so.

use offlens_model::{Basis, Direction, TimePart, TimeSplit};

use super::{has_copy_sizes, steps::PARTS_IN_BAR_ORDER};
use crate::{cost::Costs, run::Process};

/// Judged: a part under this share of the total is only an error of rounding.
const MIN_SHARE_OF_PART: f64 = 1e-9;
/// Copies count as overlapped from this share of their time on. Judged: less does not show in three digits.
const MIN_HIDDEN_SHARE: f64 = 0.005;
/// From this share on, the estimated calls make the whole total an estimate. Judged: less is within a profiler's error.
const MIN_SHARE_OF_NOTABLE_CALLS: f64 = 0.05;

pub struct GpuTime {
    pub total: Total,
    pub basis: Basis,
    /// In the order of the bar. None is empty.
    pub parts: Vec<(TimeUse, f64)>,
}

/// What the parts add up to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Total {
    Wall,
    WithoutStartUp,
    /// The GPU's work and the CPU's calls to it, without the CPU's own work.
    Explained,
    Replayed,
    /// The GPU's work with all that overlaps, which is more than the wall time.
    SummedWork,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimeUse {
    /// For copies, only the time in which no kernel runs beside them.
    Part(TimePart),
    Copies(Direction),
    /// The least time that kernels without a measured time can take.
    FastestKernels,
    /// What allocations, launches and copies cost on the CPU, beyond the GPU's own work.
    Calls,
    Allocations,
    Launches,
    Idle,
    IdleOutsideTimeline(OutsideTimeline),
    /// The kernels and the CPU's work, in a log that times neither.
    Untimed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutsideTimeline {
    AfterCut,
    AroundSteps,
    AtStartAndEnd,
}

impl GpuTime {
    /// `None` where the log has neither times nor sizes.
    pub fn of(process: &Process, costs: &Costs) -> Option<Self> {
        let mut time = process.time_split.map(|split| Self::of_timeline(split, costs));
        time = time.filter(|time| time.seconds() > 0.0).or_else(|| Self::of_sums(process, costs));
        let mut time = time?;
        let min_seconds = MIN_SHARE_OF_PART * time.seconds();
        time.parts.retain(|&(_, seconds)| seconds > min_seconds);
        if time.parts.is_empty() { None } else { Some(time) }
    }

    pub fn seconds(&self) -> f64 {
        sum_of(&self.parts)
    }

    fn of_timeline(split: &TimeSplit, costs: &Costs) -> Self {
        let seconds = split.parts_with_outside_work();
        let mut parts = PARTS_IN_BAR_ORDER.map(|part| (TimeUse::Part(part), seconds[part])).to_vec();
        if costs.is_wall_of_steps || costs.whole() <= seconds.total() {
            return Self { total: Total::WithoutStartUp, basis: Basis::Measured, parts };
        }
        let outside = match (split.is_cut_short, split.has_steps) {
            (true, _) => OutsideTimeline::AfterCut,
            (false, true) => OutsideTimeline::AroundSteps,
            (false, false) => OutsideTimeline::AtStartAndEnd,
        };
        parts.push((TimeUse::IdleOutsideTimeline(outside), costs.whole() - seconds.total()));
        Self { total: Total::Wall, basis: Basis::Measured, parts }
    }

    fn of_sums(process: &Process, costs: &Costs) -> Option<Self> {
        let is_timed = process.kernel_seconds > Some(0.0) || process.copy_seconds() > Some(0.0);
        if !is_timed && !has_copy_sizes(process) {
            return None;
        }
        let basis = if is_timed && costs.copy_basis != Basis::Estimated { Basis::Measured } else { Basis::Estimated };
        let mut parts = if is_timed { timed_parts(process, costs) } else { modelled_parts(process, costs) };
        let busy_seconds = sum_of(&parts);
        let total = match costs.wall {
            _ if process.scope.replayed => Total::Replayed,
            Some(wall) if wall >= busy_seconds * (1.0 - MIN_SHARE_OF_PART) => {
                let rest = if process.kernel_seconds.is_some() { TimeUse::Idle } else { TimeUse::Untimed };
                parts.push((rest, wall - busy_seconds));
                Total::Wall
            }
            // Work on several streams, or the profile of another run, can exceed the wall time.
            Some(_) => Total::SummedWork,
            None if is_timed => return Some(Self::explained_by_times(process, costs, basis)),
            None => {
                parts.push(explained_kernels(process, costs));
                Total::Explained
            }
        };
        Some(Self { total, basis, parts })
    }

    /// Work that overlaps counts once, and the CPU's calls are a part, as in [`Costs::accounted`].
    fn explained_by_times(process: &Process, costs: &Costs, basis_of_work: Basis) -> Self {
        let exposed = |row: usize| costs.shown_copy_seconds(process, row).min(costs.copy_wall[row].estimate);
        let mut parts = copy_parts(process, &exposed);
        if costs.hidden_copy_share >= Some(MIN_HIDDEN_SHARE) {
            (parts[0].0, parts[1].0) = (TimeUse::Part(TimePart::Uploads), TimeUse::Part(TimePart::Downloads));
        }
        parts.push(explained_kernels(process, costs));
        let within_gpu = fill_seconds(process) + seconds_going(process, Direction::Other, &exposed);
        parts.push((TimeUse::Part(TimePart::DeviceMemory), within_gpu.min(process.device_memory_seconds())));
        let call_seconds = costs.whole() - sum_of(&parts);
        parts.push((TimeUse::Calls, call_seconds));
        let is_much_estimated = call_seconds >= MIN_SHARE_OF_NOTABLE_CALLS * costs.whole()
            || (process.kernel_seconds.is_none() && !process.kernels.is_empty());
        let basis = basis_of_work.max(if is_much_estimated { Basis::Estimated } else { Basis::Derived });
        Self { total: Total::Explained, basis, parts }
    }
}

fn sum_of(parts: &[(TimeUse, f64)]) -> f64 {
    parts.iter().map(|(_, seconds)| seconds).sum()
}

fn timed_parts(process: &Process, costs: &Costs) -> Vec<(TimeUse, f64)> {
    let mut parts = copy_parts(process, &|row| costs.copy_device[row].estimate);
    parts.push((TimeUse::Part(TimePart::Kernels), process.kernel_seconds.unwrap_or(0.0)));
    parts.push((TimeUse::Part(TimePart::DeviceMemory), process.device_memory_seconds()));
    parts
}

/// They add up to [`Costs::outside_kernels`].
fn modelled_parts(process: &Process, costs: &Costs) -> Vec<(TimeUse, f64)> {
    let wall_seconds = |row: usize| costs.copy_wall[row].estimate;
    let mut parts = copy_parts(process, &wall_seconds);
    let within_gpu = fill_seconds(process) + seconds_going(process, Direction::Other, &wall_seconds);
    parts.push((TimeUse::Part(TimePart::DeviceMemory), within_gpu));
    let launches = costs.launch.estimate * process.launches.unwrap_or(0) as f64;
    let rest = costs.outside_kernels.estimate - sum_of(&parts);
    parts.extend([(TimeUse::Allocations, (rest - launches).max(0.0)), (TimeUse::Launches, launches.min(rest))]);
    parts
}

fn explained_kernels(process: &Process, costs: &Costs) -> (TimeUse, f64) {
    let is_timed = process.kernel_seconds.is_some();
    let time_use = if is_timed { TimeUse::Part(TimePart::Kernels) } else { TimeUse::FastestKernels };
    (time_use, costs.accounted.estimate - costs.outside_kernels.estimate)
}

fn fill_seconds(process: &Process) -> f64 {
    process.fills.and_then(|fills| fills.time).map_or(0.0, |time| time.seconds)
}

/// The uploads and the downloads.
fn copy_parts(process: &Process, seconds_of_row: &dyn Fn(usize) -> f64) -> Vec<(TimeUse, f64)> {
    Direction::BOTH.map(|way| (TimeUse::Copies(way), seconds_going(process, way, seconds_of_row))).to_vec()
}

fn seconds_going(process: &Process, direction: Direction, seconds_of_row: &dyn Fn(usize) -> f64) -> f64 {
    let rows = process.transfers.iter().enumerate().filter(|(_, row)| row.direction == direction);
    rows.map(|(index, _)| seconds_of_row(index)).sum()
}

impl Total {
    /// For the bar's title and the forecast.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wall => "wall time",
            Self::WithoutStartUp => "time without start-up",
            Self::Explained => "time that the log explains",
            Self::Replayed => "time of the profiled launches",
            Self::SummedWork => "sum of the GPU's work",
        }
    }
}
