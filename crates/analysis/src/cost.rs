//! What copies, allocations and launches cost a process in wall time.
//!
//! A time in the log is always preferred to the model. The model supplies what the log leaves out: everything for a
//! runtime's trace, and the host's share of each operation for a profile. [`Context::costs`] first prices each row of
//! copies and allocations and one launch. If modelled costs then exceed a known wall time, it scales them down to fit.
//! Last, it adds them up.

use offlens_model::{
    Allocation, Basis, CallKind, Cause, Clock, Direction, HostCall, HostMemory, Kernel, ProgrammingModel, Range,
    TimePart, Transfer,
};
use offlens_roofline::Machine;

use crate::{
    Context,
    overlap::Overlap,
    run::{Process, Rows},
};

/// Measured: the driver cuts blocks up to this size out of pages that it already holds, at this share of the usual
/// cost. The share was fitted on the four hosts of "Measured error of savings" in `docs/model.md`.
const MAX_SUBALLOCATED_BYTES: f64 = 1_048_576.0;
const SUBALLOCATED_COST_SHARE: Range = Range::new(0.05, 0.1, 0.2);
/// Judged: offload runtimes keep freed blocks up to this size for reuse, which costs only a part of their overhead.
const MAX_POOLED_BYTES: f64 = 8192.0;
const POOLED_OVERHEAD_SHARE: Range = Range::new(0.1, 0.3, 1.0);

/// Measured: from each of these sizes on, pageable copies in programs took so many times longer than in a sweep. The
/// factors were fitted on two hosts; see "Savings" in `docs/model.md`.
const MEDIUM_ARRAY_BYTES: u64 = 32_000;
const MEDIUM_COLD_ARRAY_FACTOR: Range = Range::new(1.0, 1.3, 1.5);
const LARGE_ARRAY_BYTES: u64 = 48_000_000;
const LARGE_COLD_ARRAY_FACTOR: Range = Range::new(1.0, 1.15, 1.35);

/// Judged: kernel times may be modelled too, so they never squeeze the other costs below this share of the wall time.
const MIN_WALL_SHARE_OUTSIDE_KERNELS: f64 = 0.5;
/// Judged: the memory bandwidth of a recent data-centre GPU, for when the device is unknown.
const ASSUMED_MEMORY_RATE: f64 = 1.5e12;
/// Judged: a profiler slows each call, so without it allocating may take only this share of the measured time.
const MIN_UNPROFILED_SHARE: f64 = 0.8;
/// Judged: a free also waits for kernels. Its own work is likely at most twice that of the allocation, and surely at
/// most five times.
const LIKELY_MAX_FREE_FACTOR: f64 = 2.0;
const SURE_MAX_FREE_FACTOR: f64 = 5.0;

/// Judged: loading a program, starting the GPU and stopping the profiler take up to this long.
const MAX_START_AND_END_SECONDS: f64 = 2.0;

#[derive(Clone)]
pub struct Costs {
    /// For each row of the process's transfers, its time on the device's clock, with the staging that a timeline shows.
    pub copy_device: Rows<Range>,
    /// For each row of the process's transfers, the wall time that it adds to the run.
    pub copy_wall: Rows<Range>,
    pub copy_basis: Basis,
    /// The time of the copies to the device and to the host, as [`Self::shown_copy_seconds`] gives it. Unlike the costs of
    /// rows, it is a folded rank's own.
    pub link_seconds: [Option<f64>; 2],
    /// The host's share of one copy.
    pub copy_overhead: Range,
    /// The share of copy time during which a kernel ran, where the log has a timeline.
    pub hidden_copy_share: Option<f64>,
    /// The wall time that one second of kernel time takes. It is less than 1 where kernels run side by side.
    pub kernel_exposed: f64,
    /// For each row of the process's allocations, the cost of one allocation and its release.
    pub allocation: Rows<Range>,
    /// The host's share of one launch.
    pub launch: Range,
    /// The wall time, if the user or the log gives it.
    pub wall: Option<f64>,
    /// `wall` is that of a timeline's steps and of the GPU's other work, without the start and the end of the process.
    pub is_wall_of_steps: bool,
    /// The cost of all copies, fills, allocations and launches.
    pub outside_kernels: Range,
    /// All the time that the log accounts for. Kernels without a time count with the least that they can take.
    pub accounted: Range,
}

impl Costs {
    /// The time of which savings are given as shares: the wall time, or else all that the log accounts for.
    pub fn whole(&self) -> f64 {
        self.wall.unwrap_or(self.accounted.estimate)
    }

    /// The wall time that one second of accounted work takes. It is less than 1 where the work exceeds the wall time,
    /// and so must have overlapped.
    pub fn fitting_share(&self) -> f64 {
        if self.accounted.estimate > self.whole() { self.whole() / self.accounted.estimate } else { 1.0 }
    }

    /// Whether the log gives no time for a row of the process's transfers, not even as a part of a total.
    pub fn is_copy_time_modelled(&self, process: &Process, row: usize) -> bool {
        self.copy_basis == Basis::Estimated && process.transfers[row].time.is_none()
    }

    /// The time of a row of transfers. It is on the device's clock where the log has times, and otherwise wall time.
    pub fn shown_copy_seconds(&self, process: &Process, row: usize) -> f64 {
        if self.is_copy_time_modelled(process, row) { self.copy_wall[row] } else { self.copy_device[row] }.estimate
    }

    /// These costs of a group's `mean`, with the sums moved by what one `rank` has more or less in its totals.
    fn for_folded_rank(&self, rank: &Process, mean: &Process) -> Self {
        let link_seconds = Direction::BOTH.map(|direction| {
            let factor = rank.flow(direction).factor_of(mean.flow(direction));
            self.link_seconds[direction as usize].map(|seconds| seconds * factor)
        });
        let [copy_seconds, own_copy_seconds] =
            [self.link_seconds, link_seconds].map(|seconds| seconds.into_iter().flatten().sum::<f64>());
        let more_in_kernels = rank.kernel_seconds.zip(mean.kernel_seconds).map_or(0.0, |(own, mean)| own - mean);
        let more_in_copies = (own_copy_seconds - copy_seconds) * (1.0 - self.hidden_copy_share.unwrap_or(0.0));
        let more = more_in_copies + more_in_kernels * self.kernel_exposed;
        Self {
            link_seconds,
            outside_kernels: self.outside_kernels.map(|seconds| (seconds + more_in_copies).max(0.0)),
            accounted: self.accounted.map(|seconds| (seconds + more).max(0.0)),
            ..self.clone()
        }
    }

    /// If the `modelled` sum is more than the seconds that the run had for it, the machine is faster than the model.
    fn scale_down_to(&mut self, available_seconds: f64, modelled: Range) {
        let scale = modelled.map(|sum| (available_seconds / sum).min(1.0));
        for cost in self.copy_wall.to_mut().iter_mut().chain(self.allocation.to_mut()).chain([&mut self.launch]) {
            let Range { low, estimate, high } = *cost * scale;
            *cost = Range::new(low.min(estimate), estimate, high.max(estimate));
        }
    }
}

impl Context<'_> {
    /// The rows of a folded rank are priced once for its whole group.
    pub fn costs(&self, process: &Process) -> Costs {
        let Some(shared) = &process.shared else { return self.price(process) };
        self.costs_of_means[shared.number]
            .get_or_init(|| self.price(&shared.mean))
            .for_folded_rank(process, &shared.mean)
    }

    fn price(&self, process: &Process) -> Costs {
        let mut costs = self.price_operations(process);
        let summed_kernel_seconds = match process.kernel_seconds {
            Some(seconds) => seconds,
            None => process.kernels.iter().map(|kernel| self.least_kernel_seconds(kernel)).sum(),
        };
        let kernel_seconds = summed_kernel_seconds * costs.kernel_exposed;
        if let Some(wall) = costs.wall
            && costs.copy_basis == Basis::Estimated
        {
            let available_seconds = (wall - kernel_seconds).max(wall * MIN_WALL_SHARE_OUTSIDE_KERNELS);
            costs.scale_down_to(available_seconds, sum_outside_kernels(process, &costs));
        }
        costs.link_seconds = Direction::BOTH.map(|direction| {
            let rows = process.transfers.iter().enumerate().filter(|(_, row)| row.direction == direction);
            rows.map(|(index, _)| costs.shown_copy_seconds(process, index)).reduce(|sum, more| sum + more)
        });
        costs.outside_kernels = sum_outside_kernels(process, &costs);
        costs.accounted = costs.outside_kernels + Range::exact(kernel_seconds);
        costs
    }

    /// The costs of the single operations. The sums are left empty.
    fn price_operations(&self, process: &Process) -> Costs {
        let runtime_overhead = self.runtime_overhead(process);
        let copy_overhead = self.driver_copy_overhead() + runtime_overhead;
        let (mut copy_device, copy_basis) = self.copy_seconds(process);
        add_staging(process, &mut copy_device);
        let overlap = Overlap::of(process);
        let seconds_of_steps = seconds_without_start(process);
        let mut copy_wall = Vec::new();
        for (row, &on_device) in process.transfers.iter().zip(&copy_device) {
            let count = row.count as f64;
            copy_wall.push(if row.cause == Cause::Migration {
                on_device
            } else if copy_basis == Basis::Estimated && row.time.is_none() {
                modelled(&self.as_measured, row, None, Clock::Wall) * cold_array_factor(row) + runtime_overhead * count
            } else {
                (on_device + copy_overhead * count) * overlap.exposed_copy_share
            });
        }
        Costs {
            copy_device: copy_device.into(),
            copy_wall: copy_wall.into(),
            copy_basis,
            link_seconds: [None; 2],
            copy_overhead,
            hidden_copy_share: overlap.hidden_copy_share,
            kernel_exposed: overlap.exposed_kernel_share,
            allocation: Vec::from_iter(process.allocations.iter().map(|row| self.allocation_cost(row))).into(),
            launch: launch_cost(process, self.as_measured.launch() + runtime_overhead),
            wall: self.given_wall_seconds.or(seconds_of_steps).or(process.untraced_wall_seconds()),
            is_wall_of_steps: self.given_wall_seconds.is_none() && seconds_of_steps.is_some(),
            outside_kernels: Range::default(),
            accounted: Range::default(),
        }
    }

    /// The wall time of one copy that a directive asks for, from pageable memory, where no log shows it.
    pub fn planned_copy_seconds(&self, bytes: f64, direction: Direction) -> Range {
        let copy = self.as_measured.copy(bytes.max(1.0), direction, HostMemory::Pageable, Clock::Wall);
        copy * cold_pageable_factor(bytes as u64) + self.as_measured.runtime_overhead()
    }

    /// What an offload runtime adds to each copy and launch. A program without directives pays nothing.
    fn runtime_overhead(&self, process: &Process) -> Range {
        let has_directives =
            matches!(self.run.programming_model, Some(ProgrammingModel::OpenAcc | ProgrammingModel::OpenMp));
        if process.scope.runtime || has_directives { self.as_measured.runtime_overhead() } else { Range::default() }
    }

    /// How much longer a copy of one byte takes on the host's clock than on the device's.
    fn driver_copy_overhead(&self) -> Range {
        let one_byte = |clock| self.machine.copy(1.0, Direction::ToDevice, HostMemory::Pageable, clock);
        let on_device = one_byte(Clock::Device).estimate;
        one_byte(Clock::Wall).map(|on_host| (on_host - on_device).max(0.0))
    }

    /// The device time of each row of the process's transfers, and the least certain basis among them.
    ///
    /// A row that was timed has its own time. The others share the time that was measured for their direction, in the
    /// proportions of the model. Where nothing was measured, they have the model's time.
    pub fn copy_seconds(&self, process: &Process) -> (Vec<Range>, Basis) {
        let rows = &process.transfers;
        let timed_or_modelled = |row: &Transfer| match row.time {
            Some(time) => Range::exact(time.seconds),
            None => modelled(&self.as_measured, row, None, Clock::Device),
        };
        let mut seconds: Vec<Range> = rows.iter().map(timed_or_modelled).collect();
        let mut basis = Basis::Measured;
        for direction in Direction::BOTH {
            let is_untimed = |&index: &usize| rows[index].direction == direction && rows[index].time.is_none();
            let untimed: Vec<usize> = (0..rows.len()).filter(is_untimed).collect();
            let modelled_sum: f64 = untimed.iter().map(|&index| seconds[index].estimate).sum();
            let flow = process.flow(direction);
            if let Some(measured_sum) = flow.seconds
                && flow.matched
                && modelled_sum > 0.0
            {
                for index in untimed {
                    seconds[index] = Range::exact(seconds[index].estimate * measured_sum / modelled_sum);
                }
                basis = basis.max(Basis::Derived);
            } else if !untimed.is_empty() {
                basis = Basis::Estimated;
            }
        }
        (seconds, basis)
    }

    /// The cost of one allocation of the row's mean size, with its release.
    fn allocation_cost(&self, row: &Allocation) -> Range {
        let bytes = row.all.bytes as f64 / row.all.count.max(1) as f64;
        let runtime_overhead = self.machine.runtime_overhead();
        if bytes <= MAX_POOLED_BYTES {
            return runtime_overhead * POOLED_OVERHEAD_SHARE;
        }
        let mut cost = self.machine.allocation(bytes);
        if bytes <= MAX_SUBALLOCATED_BYTES {
            cost = cost * SUBALLOCATED_COST_SHARE;
        }
        // OpenACC runtimes keep large blocks for reuse too, unless they are told not to.
        if self.run.programming_model == Some(ProgrammingModel::OpenAcc) {
            return Range::new(0.0, runtime_overhead.estimate, cost.high);
        }
        cost
    }

    /// The least time that a kernel's launches can take, which is to touch each mapped byte once at the memory roof.
    pub fn least_kernel_seconds(&self, kernel: &Kernel) -> f64 {
        let roofs = self.machine.roofs();
        let rate = roofs.memory_achievable.or(roofs.memory).unwrap_or(ASSUMED_MEMORY_RATE);
        kernel.mapped_bytes.unwrap_or(0) as f64 / rate * kernel.launches as f64
    }
}

/// Shares the time of staging out among the rows of each direction, in proportion to their bytes.
fn add_staging(process: &Process, seconds_by_row: &mut [Range]) {
    for direction in Direction::BOTH {
        let (staging_seconds, Some(all_bytes @ 1..)) =
            (process.staging_seconds(direction), process.flow(direction).bytes)
        else {
            continue;
        };
        for (row, seconds) in process.transfers.iter().zip(&mut *seconds_by_row) {
            if row.direction == direction && staging_seconds > 0.0 {
                *seconds = *seconds + Range::exact(staging_seconds * row.bytes.unwrap_or(0) as f64 / all_bytes as f64);
            }
        }
    }
}

/// The steps and the GPU's work around them, if all else in the run is no more than starting and ending it.
///
/// Profiled runs are kept short, so that starting takes most of their time. A real run has many more steps.
pub fn seconds_without_start(process: &Process) -> Option<f64> {
    let split = process.time_split.filter(|split| !split.is_cut_short)?;
    let seconds = split.seconds() + split.outside.busy();
    let rest = process.wall_seconds.unwrap_or(0.0) - seconds - split.outside[TimePart::Profiler];
    (rest <= MAX_START_AND_END_SECONDS).then_some(seconds)
}

/// The mean size and the number of a row's copies, for each size class. A row without classes counts as one class.
pub fn sizes(row: &Transfer) -> impl Iterator<Item = (f64, f64)> {
    let whole_row = if row.sizes.is_empty() { row.bytes.map(|bytes| (bytes, row.count)) } else { None };
    let classes = row.sizes.iter().map(|bin| (bin.bytes, bin.count)).chain(whole_row);
    classes.filter(|&(_, count)| count > 0).map(|(bytes, count)| (bytes as f64 / count as f64, count as f64))
}

/// The time of a row's copies on `machine`. Host memory is `memory` if given, else as the log says, else pageable.
pub fn modelled(machine: &Machine, row: &Transfer, memory: Option<HostMemory>, clock: Clock) -> Range {
    let memory = memory.or(row.memory).unwrap_or(HostMemory::Pageable);
    // A copy of unknown size, or one that does not cross the link, is priced at the latency alone.
    if row.bytes.is_none() || row.direction == Direction::Other {
        return machine.copy(1.0, row.direction, memory, clock) * row.count as f64;
    }
    sizes(row).map(|(bytes, count)| machine.copy(bytes, row.direction, memory, clock) * count).sum()
}

/// A sweep copies one buffer over and over, so it stays in the host's caches. A program's arrays do not.
pub(crate) fn cold_array_factor(row: &Transfer) -> Range {
    if row.memory == Some(HostMemory::Pinned) {
        return Range::exact(1.0);
    }
    cold_pageable_factor(row.bytes.unwrap_or(0) / row.count.max(1))
}

pub(crate) fn cold_pageable_factor(bytes: u64) -> Range {
    if bytes < MEDIUM_ARRAY_BYTES {
        return Range::exact(1.0);
    }
    if bytes < LARGE_ARRAY_BYTES { MEDIUM_COLD_ARRAY_FACTOR } else { LARGE_COLD_ARRAY_FACTOR }
}

/// The mean time of the log's launch calls, or the `modelled` time if it has none.
///
/// A launch call also blocks while the queue is full. That is not its own cost, so the model's upper bound caps it.
fn launch_cost(process: &Process, modelled: Range) -> Range {
    let calls = || process.api_calls(CallKind::Launch);
    let steady_count: f64 = calls().map(|call| call.count.saturating_sub(1) as f64).sum();
    if steady_count == 0.0 {
        return modelled;
    }
    let mean_seconds = calls().map(steady_seconds).sum::<f64>() / steady_count;
    Range::exact(mean_seconds.min(modelled.high))
}

fn sum_outside_kernels(process: &Process, costs: &Costs) -> Range {
    let copies: Range = costs.copy_wall.iter().copied().sum();
    let launches = costs.launch * launches_to_price(process);
    let fill_seconds = process.fills.and_then(|fills| fills.time).map_or(0.0, |time| time.seconds);
    let pinning_seconds = steady_api_seconds(process, CallKind::Pin);
    copies + sum_allocations(process, costs) + launches + Range::exact(fill_seconds + pinning_seconds)
}

/// A kernel that was timed on the host includes its launches already. Replayed launches are not the run's own.
fn launches_to_price(process: &Process) -> f64 {
    if process.scope.replayed {
        return 0.0;
    }
    let timed_on_host = process.kernels.iter().filter(|kernel| kernel.timed_on_host);
    let already_included: f64 = timed_on_host.map(|kernel| kernel.launches as f64).sum();
    (process.launches.unwrap_or(0) as f64 - already_included).max(0.0)
}

fn sum_allocations(process: &Process, costs: &Costs) -> Range {
    let measured_seconds = steady_api_seconds(process, CallKind::Allocate);
    if measured_seconds != 0.0 {
        return with_frees(measured_seconds, steady_api_seconds(process, CallKind::Free));
    }
    process.allocations.iter().zip(&costs.allocation).map(|(row, &each)| each * row.all.count as f64).sum()
}

fn steady_api_seconds(process: &Process, kind: CallKind) -> f64 {
    process.api_calls(kind).map(steady_seconds).sum()
}

/// The cost of measured allocations and frees. A free also waits for kernels, and that wait is not its cost.
pub fn with_frees(allocating_seconds: f64, freeing_seconds: f64) -> Range {
    let with_frees_up_to = |factor: f64| allocating_seconds + freeing_seconds.min(factor * allocating_seconds);
    Range::new(
        allocating_seconds * MIN_UNPROFILED_SHARE,
        with_frees_up_to(LIKELY_MAX_FREE_FACTOR),
        with_frees_up_to(SURE_MAX_FREE_FACTOR),
    )
}

/// A call's time without its longest instance, because that one usually includes the start of the runtime.
pub fn steady_seconds(call: &HostCall) -> f64 {
    (call.time.seconds - call.time.max.unwrap_or(0.0)).max(0.0)
}
