//! Goes through the events of each process in order of time, a part at a time.

use std::{iter::Peekable, vec};

use offlens_model::{CallKind, Input, Names, Profile, TimeSplit};
use offlens_readers::importing::{ReaderOutput, add_note_once};

use super::{
    events::HostRole,
    kinds::EventKinds,
    overflow::Overflow,
    packed::{BareEvent, OrderedEvents},
    process::ProcessTrace,
    recording::{Recording, completed},
    requests::{Request, Requests},
    split::{FaultBursts, Splitter},
    threads::Thread,
};

/// Judged: a browser replays so many events in a tenth of a second.
const EVENTS_PER_STEP: u64 = 200_000;

/// Judged: the share of an import's time that goes to reading the events. The replay takes the rest.
pub const SHARE_OF_READING: f64 = 0.75;

/// Judged: a clock on which the first event lies within an hour counts from the session's start, and is shown as it is.
const LATEST_START_IN_SESSION: i64 = 3600 * 1_000_000_000;

const ONLY_START_IS_SPLIT: &str = "The file has more events than offlens has room to sort. The totals are exact. \
     But the timeline, its findings and their savings cover only the first part of the run. The command line has a \
     higher limit than the page.";
const SEVERAL_DEVICES: &str =
    "The process uses several GPUs. offlens adds up their work. It counts idle time only while all the GPUs are idle.";

/// A trace on its way to a profile.
pub struct Replay {
    waiting: vec::IntoIter<ProcessTrace>,
    current: Option<ProcessReplay>,
    /// The time that is shown as zero.
    origin: i64,
    all_events: u64,
    replayed_events: u64,
    out: ReaderOutput,
    input: Input,
}

impl Replay {
    pub(super) fn new(processes: Vec<ProcessTrace>, out: ReaderOutput, input: Input) -> Self {
        let first_start = processes.iter().filter_map(ProcessTrace::first_start).min();
        let origin = first_start.filter(|start| start.abs() > LATEST_START_IN_SESSION).unwrap_or(0);
        let all_events =
            processes.iter().map(|process| process.device_events.pushed + process.host_events.pushed).sum();
        Self { waiting: processes.into_iter(), current: None, origin, all_events, replayed_events: 0, out, input }
    }

    /// The progress of the whole import, on a scale from zero to the file's size.
    pub fn bytes_done(&self) -> u64 {
        let share_replayed = (self.replayed_events as f64 / self.all_events.max(1) as f64).min(1.0);
        ((SHARE_OF_READING + (1.0 - SHARE_OF_READING) * share_replayed) * self.input.bytes as f64) as u64
    }

    /// Does a fraction of a second's work, and returns the profile once that was the last.
    pub fn step(&mut self) -> Option<Profile> {
        self.replayed_events += EVENTS_PER_STEP;
        for _ in 0..EVENTS_PER_STEP {
            if let Some(process) = &mut self.current
                && process.replay_next_event(&self.out.names)
            {
                continue;
            }
            if let Some(process) = self.current.take() {
                process.finish(&mut self.out);
            }
            let Some(next) = self.waiting.find(uses_gpu) else {
                return Some(std::mem::take(&mut self.out).into_profile(std::mem::take(&mut self.input)));
            };
            self.current = Some(ProcessReplay::new(next, &self.out.names, self.origin));
        }
        None
    }

    pub fn finish(mut self) -> Profile {
        loop {
            if let Some(profile) = self.step() {
                return profile;
            }
        }
    }
}

/// A profiler also follows launchers, shells and the workers that load data.
fn uses_gpu(process: &ProcessTrace) -> bool {
    let is_of_runtime = |role| matches!(role, HostRole::Call { .. } | HostRole::Construct(_));
    !process.kinds.device.is_empty() || process.kinds.host.iter().any(|kind| is_of_runtime(kind.first.role))
}

struct ProcessReplay {
    kinds: EventKinds,
    device_events: Peekable<OrderedEvents>,
    host_events: Peekable<OrderedEvents>,
    fault_bursts: Peekable<FaultBursts>,
    splitter: Option<Splitter>,
    overflow: Overflow,
    has_all_events: bool,
    threads: Vec<Thread>,
    requests: Requests,
    recording: Recording,
    origin: i64,
    copies_are_only_calls: bool,
}

impl ProcessReplay {
    fn new(process: ProcessTrace, names: &Names, origin: i64) -> Self {
        let ProcessTrace { report, kinds, device_events, host_events, faults, overflow, horizon } = process;
        Self {
            fault_bursts: FaultBursts::new(faults.into_ordered()).peekable(),
            splitter: Splitter::new(&kinds, origin, horizon),
            overflow,
            has_all_events: horizon == i64::MAX,
            device_events: device_events.into_ordered().peekable(),
            host_events: host_events.into_ordered().peekable(),
            threads: std::iter::repeat_with(Thread::default).take(kinds.thread_count()).collect(),
            requests: Requests::default(),
            recording: Recording::new(report, &kinds, names, origin),
            origin,
            copies_are_only_calls: !kinds.device.iter().any(|kind| kind.is_copy()),
            kinds,
        }
    }

    /// False when there is none left.
    fn replay_next_event(&mut self, names: &Names) -> bool {
        let device_start = self.device_events.peek().map_or(i64::MAX, |event| event.interval.start);
        let burst_start = self.fault_bursts.peek().map_or(i64::MAX, |burst| burst.start);
        if let Some(event) = self.host_events.next_if(|event| event.interval.start <= device_start.min(burst_start)) {
            self.replay_host_event(&event, names);
        } else if let Some(burst) = self.fault_bursts.next_if(|burst| burst.start <= device_start) {
            if let Some(splitter) = &mut self.splitter {
                splitter.add_fault_burst(burst, &mut self.threads, &self.kinds);
            }
        } else if let Some(event) = self.device_events.next() {
            self.replay_device_event(&event, names);
        } else {
            return false;
        }
        true
    }

    fn replay_host_event(&mut self, event: &BareEvent, names: &Names) {
        let kind = &self.kinds.host[event.kind as usize];
        let start = event.interval.start;
        let splitter = self.splitter.as_mut();
        let idle_since = splitter.map_or(i64::MAX, |splitter| splitter.reach(start, &mut self.threads, &self.kinds));
        let thread = &mut self.threads[kind.thread];
        thread.advance(start, idle_since);
        if matches!(kind.first.role, HostRole::Range | HostRole::Operator) && thread.is_in(event.kind) {
            self.recording.leave_out_of_sums(event);
        }
        thread.begin(event, kind);
        let HostRole::Call { copy, .. } = kind.role_of(event) else { return };
        if kind.class.kind == CallKind::Wait {
            self.recording.report.recorder.wait();
        }
        if !kind.issues_work() {
            return;
        }
        let (activity, construct) = (thread.activity(), thread.construct());
        let request =
            Request { start, thread: kind.thread, activity, construct, copy, launches_graph: kind.launches_graph };
        self.requests.add(event.correlation, request, matches!(kind.class.kind, CallKind::Copy(_)));
        if let Some(copy) = copy.filter(|_| self.copies_are_only_calls) {
            let evidence = kind.evidence(names, self.origin);
            self.recording.add_untimed_copy(names, &evidence, copy, construct.unwrap_or_default());
        }
    }

    fn replay_device_event(&mut self, event: &BareEvent, names: &Names) {
        let kind = &self.kinds.device[event.kind as usize];
        let Some(work) = kind.work_of(event) else { return };
        let request = self.requests.find(event.correlation, kind.is_copy());
        let work = completed(work, request.as_ref());
        let construct = request.and_then(|request| request.construct).unwrap_or_default();
        self.recording.add_work(names, event, kind.first.stream, work, construct);
        if let Some(splitter) = &mut self.splitter {
            splitter.add_work(event, work, request.as_ref(), &mut self.threads, &self.kinds);
        }
    }

    fn finish(mut self, out: &mut ReaderOutput) {
        for summed in &self.overflow.sums {
            self.recording.add_summed_work(&out.names, summed);
            if let Some(splitter) = &mut self.splitter {
                splitter.add_later_work(summed.work, summed.time.seconds);
            }
        }
        self.recording.prefer_dominant_shapes(&out.names);
        self.recording.add_host_sums(&self.kinds, &mut out.names);
        let mut report = self.recording.report;
        let split = self.splitter.map(|splitter| splitter.finish(&mut self.threads, &self.kinds, &out.names));
        let is_cut_short = !self.has_all_events;
        report.section().time_split = split.map(|split| Box::new(TimeSplit { is_cut_short, ..split }));
        if self.kinds.devices_with_kernels() > 1 {
            report.note(SEVERAL_DEVICES, None);
        }
        if is_cut_short {
            add_note_once(&mut out.notes, ONLY_START_IS_SPLIT, None);
        }
        report.finish(out);
    }
}
