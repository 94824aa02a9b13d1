//! Gives every moment of the steps to one part: to the GPU's work, or to what the GPU waits for.
//!
//! Work arrives in the order of its starts. So when work starts after all earlier work has ended, the time between is a
//! gap, and the thread that asked for that work shows what the gap was for.

mod bursts;
mod gap;
mod ledger;
mod rounds;
mod steps;

use offlens_model::{Direction, Names, ShortGaps, TimePart, TimeSplit};

pub use self::bursts::FaultBursts;
use self::{
    gap::{Gap, LinkCopy, Piece},
    ledger::Ledger,
    rounds::{RoundFinder, Stage},
    steps::{Steps, find_steps},
};
use super::{
    events::{DeviceWork, HostRole, Interval},
    kinds::EventKinds,
    packed::BareEvent,
    requests::Request,
    seconds,
    threads::{Activity, Thread},
};

/// Smaller copies are not worth splitting into pieces. Judged: the fixed cost of a copy dominates them.
const MIN_BYTES_TO_OVERLAP: u64 = 1_000_000;

/// The work of one part that ends last.
#[derive(Clone, Copy)]
struct RunningWork {
    end: i64,
    activity: Activity,
}

pub struct Splitter {
    steps: Steps,
    ledger: Ledger,
    /// The work is entered up to this time.
    now: i64,
    /// In the order of [`TimePart::BUSY`].
    running: [RunningWork; 5],
    /// The end of the latest work or gap, or the start of the steps.
    idle_since: i64,
    /// The work that ended then, if it is a copy over the link.
    last_copy: Option<LinkCopy>,
    /// The thread that asked for the latest work.
    thread: usize,
    gaps_before_kernels: ShortGaps,
    gaps_before_copies: ShortGaps,
    rounds: RoundFinder,
    pieces: Vec<Piece>,
}

/// `None` for what only a burst of page faults stands for.
fn part_of(work: DeviceWork) -> Option<TimePart> {
    let going = |direction| match direction {
        Some(Direction::ToDevice) => TimePart::Uploads,
        Some(Direction::ToHost) => TimePart::Downloads,
        Some(Direction::Other) | None => TimePart::DeviceMemory,
    };
    match work {
        DeviceWork::Kernel(_) | DeviceWork::Graph => Some(TimePart::Kernels),
        DeviceWork::Copy(copy) => Some(going(copy.direction)),
        DeviceWork::Migration { direction, is_prefetch: true, .. } => Some(going(Some(direction))),
        DeviceWork::Fill => Some(TimePart::DeviceMemory),
        DeviceWork::Migration { .. } | DeviceWork::GpuFault | DeviceWork::CpuFault => None,
    }
}

fn stage_of(work: DeviceWork, part: TimePart) -> Option<Stage> {
    let is_large_copy = matches!(work, DeviceWork::Copy(copy) if copy.bytes >= Some(MIN_BYTES_TO_OVERLAP));
    match part {
        TimePart::Kernels => Some(Stage::Kernel),
        TimePart::Uploads if is_large_copy => Some(Stage::Upload),
        TimePart::Downloads if is_large_copy => Some(Stage::Download),
        _ => None,
    }
}

impl Splitter {
    /// `None` unless the process has work on the GPU and calls that ask for it. Its events end at `horizon`.
    pub fn new(kinds: &EventKinds, origin: i64, horizon: i64) -> Option<Self> {
        let busiest_caller =
            kinds.host.iter().filter(|kind| kind.issues_work()).max_by_key(|kind| kind.repeats.count)?;
        let mut steps = find_steps(kinds)?;
        steps.extent.end = steps.extent.end.min(horizon);
        (steps.extent.nanoseconds() > 0).then(|| Self {
            ledger: Ledger::new(steps.extent, origin),
            now: i64::MIN,
            running: [RunningWork { end: i64::MIN, activity: Activity::default() }; 5],
            idle_since: steps.extent.start,
            last_copy: None,
            thread: busiest_caller.thread,
            gaps_before_kernels: ShortGaps::default(),
            gaps_before_copies: ShortGaps::default(),
            rounds: RoundFinder::default(),
            pieces: Vec::new(),
            steps,
        })
    }

    /// Call it before anything that starts at `time`. It returns from when on the threads' doings explain a gap.
    pub fn reach(&mut self, time: i64, threads: &mut [Thread], kinds: &EventKinds) -> i64 {
        let end = self.steps.extent.end;
        if time >= end && self.idle_since != i64::MAX {
            self.end_gap(end, threads, kinds, None, None);
            self.idle_since = i64::MAX;
        }
        self.idle_since
    }

    pub fn add_work(
        &mut self,
        event: &BareEvent,
        work: DeviceWork,
        request: Option<&Request>,
        threads: &mut [Thread],
        kinds: &EventKinds,
    ) {
        let Some(part) = part_of(work) else { return };
        let time = event.interval;
        self.reach(time.start, threads, kinds);
        self.thread = request.map_or(self.thread, |request| request.thread);
        let short_gap = self.end_gap(time.start, threads, kinds, Some((event.kind, work)), request);
        if time.end >= self.idle_since {
            self.last_copy = LinkCopy::of(work);
        }
        let is_in_graph = work == DeviceWork::Graph || request.is_some_and(|request| request.launches_graph);
        if let Some(gap) = short_gap.filter(|_| !is_in_graph) {
            let sum =
                if part == TimePart::Kernels { &mut self.gaps_before_kernels } else { &mut self.gaps_before_copies };
            sum.add(gap);
        }
        self.ledger.kernels += u64::from(part == TimePart::Kernels);
        if let Some(stage) = stage_of(work, part) {
            self.rounds.add(stage, time);
        }
        self.start_work(part, time, request.map(|request| request.activity).unwrap_or_default());
    }

    /// Adds work after the horizon, of which it is unknown what it overlaps.
    pub fn add_later_work(&mut self, work: DeviceWork, seconds: f64) {
        self.ledger.outside[part_of(work).unwrap_or(TimePart::PageFaults)] += seconds;
    }

    pub fn add_fault_burst(&mut self, burst: Interval, threads: &mut [Thread], kinds: &EventKinds) {
        self.reach(burst.start, threads, kinds);
        self.end_gap(burst.start, threads, kinds, None, None);
        let kernel = self.running[TimePart::Kernels as usize];
        let activity = if kernel.end > burst.start { kernel.activity } else { threads[self.thread].activity() };
        self.start_work(TimePart::PageFaults, burst, activity);
    }

    /// Enters the gap that ends at `end`, if there is one. `next_work` is what ends it, with its kind.
    fn end_gap(
        &mut self,
        end: i64,
        threads: &mut [Thread],
        kinds: &EventKinds,
        next_work: Option<(u32, DeviceWork)>,
        request: Option<&Request>,
    ) -> Option<ShortGaps> {
        if end <= self.idle_since {
            return None;
        }
        let thread = &mut threads[self.thread];
        thread.advance(end, self.idle_since);

        let gap = Gap {
            time: Interval { start: self.idle_since, end },
            stretches: thread.stretches(),
            asked_at: request.map(|request| request.start),
            waiting_work: next_work.map(|(kind, _)| kind),
            copy_before: self.last_copy,
            copy_after: next_work.and_then(|(_, work)| LinkCopy::of(work)),
        };
        gap.enter(&mut self.ledger, &kinds.host, &mut self.pieces)
    }

    fn start_work(&mut self, part: TimePart, time: Interval, activity: Activity) {
        self.enter_work_until(time.start);
        let running = &mut self.running[part as usize];
        if time.end > running.end {
            *running = RunningWork { end: time.end, activity };
        }
        self.idle_since = self.idle_since.max(time.end);
    }

    fn enter_work_until(&mut self, time: i64) {
        while self.now < time
            && let Some(part) = TimePart::BUSY.into_iter().find(|&part| self.running[part as usize].end > self.now)
        {
            let RunningWork { end, activity } = self.running[part as usize];
            let end = end.min(time);
            self.ledger.add_work(part, activity, Interval { start: self.now, end });
            self.now = end;
        }
        self.now = time;
    }

    pub fn finish(mut self, threads: &mut [Thread], kinds: &EventKinds, names: &Names) -> TimeSplit {
        self.reach(i64::MAX, threads, kinds);
        self.enter_work_until(i64::MAX);
        let mut split = TimeSplit {
            step_range: self.steps.range.map(|name| names.get(name)),
            has_steps: self.steps.do_repeat,
            devices: kinds.devices_with_kernels(),
            gaps_before_kernels: self.gaps_before_kernels,
            gaps_before_copies: self.gaps_before_copies,
            rounds: self.rounds.finish(),
            ..self.ledger.finish(kinds, names)
        };
        let of_profiler = kinds.host.iter().filter(|kind| kind.first.role == HostRole::Profiler);
        let before_steps = of_profiler.filter(|kind| kind.repeats.extent.end <= self.steps.extent.start);
        split.outside[TimePart::Profiler] = before_steps.map(|kind| seconds(kind.repeats.nanoseconds)).sum();
        split
    }
}
