//! Goes through the events of each process in order of time, a part at a time.

use std::{iter::Peekable, vec};

use offlens_model::{CallKind, Input, Names, Profile};
use offlens_readers::importing::ReaderOutput;

use super::{
    events::HostRole,
    kinds::EventKinds,
    packed::{BareEvent, OrderedEvents},
    process::ProcessTrace,
    recording::{Recording, completed},
    requests::{Request, Requests},
    threads::Thread,
};

/// Judged: a browser replays so many events in a tenth of a second.
const EVENTS_PER_STEP: usize = 200_000;

/// A trace on its way to a profile.
pub struct Replay {
    waiting: vec::IntoIter<ProcessTrace>,
    current: Option<ProcessReplay>,
    /// The first start in the file, which is shown as zero.
    origin: i64,
    out: ReaderOutput,
    input: Input,
}

impl Replay {
    pub(super) fn new(processes: Vec<ProcessTrace>, out: ReaderOutput, input: Input) -> Self {
        let origin = processes.iter().filter_map(ProcessTrace::first_start).min().unwrap_or(0);
        Self { waiting: processes.into_iter(), current: None, origin, out, input }
    }

    /// Does a fraction of a second's work, and returns the profile once that was the last.
    pub fn step(&mut self) -> Option<Profile> {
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
    threads: Vec<Thread>,
    requests: Requests,
    recording: Recording,
    origin: i64,
    copies_are_only_calls: bool,
}

impl ProcessReplay {
    fn new(process: ProcessTrace, names: &Names, origin: i64) -> Self {
        let ProcessTrace { report, kinds, device_events, host_events, faults, .. } = process;
        drop(faults);
        Self {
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
        if let Some(event) = self.host_events.next_if(|event| event.interval.start <= device_start) {
            self.replay_host_event(&event, names);
        } else if let Some(event) = self.device_events.next() {
            self.replay_device_event(&event, names);
        } else {
            return false;
        }
        true
    }

    fn replay_host_event(&mut self, event: &BareEvent, names: &Names) {
        let kind = &self.kinds.host[event.kind as usize];
        let thread = &mut self.threads[kind.thread];
        thread.advance(event.interval.start, i64::MAX);
        thread.begin(event, kind);
        let HostRole::Call { copy, .. } = kind.role_of(event) else { return };
        if kind.class.kind == CallKind::Wait {
            self.recording.report.recorder.wait();
        }
        if !kind.issues_work() {
            return;
        }
        let (activity, construct) = (thread.activity(), thread.construct());
        let request = Request { start: event.interval.start, thread: kind.thread, activity, construct, copy };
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
    }

    fn finish(mut self, out: &mut ReaderOutput) {
        self.recording.add_host_sums(&self.kinds, &mut out.names);
        self.recording.report.finish(out);
    }
}
