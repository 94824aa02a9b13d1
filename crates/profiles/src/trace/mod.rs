//! Makes a profile of the timed events of a file, which may come in any order.
//!
//! An importer adds each event to its process. [`Trace::into_replay`] then goes through each process in order of time:
//! it links the GPU's work to the calls that asked for it, sums it, and accounts for the time in which the GPU idles.

mod events;
mod kinds;
mod overflow;
mod packed;
mod process;
mod range_names;
mod recording;
mod replay;
mod requests;
mod split;
mod threads;

use offlens_model::{Input, NameId, Position, SectionKind, Vendor, limits, record::Citation};
use offlens_readers::{
    ReadError,
    importing::{ProfilerSection, ReaderOutput, refuse_above},
};
use rustc_hash::FxHashMap;

use self::process::ProcessTrace;
pub use self::{
    events::{Construct, CopyDetails, DeviceEvent, DeviceWork, HostEvent, HostRole, Interval, KernelLaunch},
    replay::{Replay, SHARE_OF_READING},
};

/// Judged: so many events add about a megabyte at most, and checking so seldom costs nothing.
const EVENTS_BETWEEN_CHECKS: u32 = 4096;

fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / 1e9
}

/// One of a trace's processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcessKey(usize);

/// The events of one file.
pub struct Trace {
    /// Holds the names, and the notes on the file as a whole.
    pub out: ReaderOutput,
    kind: SectionKind,
    title: &'static str,
    vendor: Option<Vendor>,
    processes: Vec<ProcessTrace>,
    keys_by_pid: FxHashMap<Option<u64>, ProcessKey>,
    events_since_check: u32,
    room_in_bytes: usize,
}

impl Trace {
    /// Each process becomes a section with this kind, title and vendor.
    pub fn new(kind: SectionKind, title: &'static str, vendor: Option<Vendor>) -> Self {
        Self {
            out: ReaderOutput::default(),
            kind,
            title,
            vendor,
            processes: Vec::new(),
            keys_by_pid: FxHashMap::default(),
            events_since_check: 0,
            room_in_bytes: limits::TIMELINE_BYTES,
        }
    }

    /// Finds or adds a process. One that never uses the GPU or its runtime is left out of the profile.
    pub fn process(&mut self, pid: Option<u64>, at: Position) -> Result<ProcessKey, ReadError> {
        if let Some(&key) = self.keys_by_pid.get(&pid) {
            return Ok(key);
        }
        refuse_above(limits::RANKS, self.processes.len() + 1, "processes", at)?;
        let mut report = ProfilerSection::new(self.kind.clone(), self.title, self.vendor, &Citation { at, text: "" });
        report.section().process.pid = pid;
        let key = ProcessKey(self.processes.len());
        self.processes.push(ProcessTrace::new(report));
        self.keys_by_pid.insert(pid, key);
        Ok(key)
    }

    /// For the importer to set the rank, the host, the device, the wall time and notes, and to say whether the file
    /// would have shown every launch and copy.
    pub fn report(&mut self, process: ProcessKey) -> &mut ProfilerSection {
        &mut self.processes[process.0].report
    }

    pub fn reports(&mut self) -> impl Iterator<Item = &mut ProfilerSection> {
        self.processes.iter_mut().map(|process| &mut process.report)
    }

    pub fn name(&mut self, name: &str) -> NameId {
        self.out.names.id(name)
    }

    /// The name of a range, without the counter that many programs put at its end.
    pub fn range_name(&mut self, name: &str) -> NameId {
        self.name(range_names::without_counter(name))
    }

    pub fn add_device_event(&mut self, process: ProcessKey, event: DeviceEvent) -> Result<(), ReadError> {
        self.processes[process.0].add_device_event(event, &self.out.names);
        self.enforce_limits_now_and_then(event.at)
    }

    pub fn add_host_event(&mut self, process: ProcessKey, event: HostEvent) -> Result<(), ReadError> {
        self.processes[process.0].add_host_event(event, &self.out.names);
        self.enforce_limits_now_and_then(event.at)
    }

    fn enforce_limits_now_and_then(&mut self, at: Position) -> Result<(), ReadError> {
        self.events_since_check += 1;
        if self.events_since_check < EVENTS_BETWEEN_CHECKS {
            return Ok(());
        }
        self.events_since_check = 0;
        self.out.enforce_limits(at)?;
        while self.processes.iter().map(ProcessTrace::bytes).sum::<usize>() > self.room_in_bytes {
            self.make_room()?;
        }
        Ok(())
    }

    /// The latest events give way, so that the start of the run can still be followed.
    fn make_room(&mut self) -> Result<(), ReadError> {
        let Some(horizon) = self.processes.iter().filter_map(ProcessTrace::latest_batch).max() else {
            return Err(ReadError(format!(
                "The file has so many different events or processes that they take more than the limit of {} MiB. \
                 Use the command line, whose limit is higher than the page's, or profile fewer steps.",
                self.room_in_bytes >> 20
            )));
        };
        self.processes.iter_mut().for_each(|process| process.only_sum_from(horizon));
        Ok(())
    }

    /// `input` describes the file. Its notes are those of [`Self::out`].
    pub fn into_replay(self, input: Input) -> Replay {
        Replay::new(self.processes, self.out, input)
    }
}

#[cfg(test)]
mod tests;
