//! The events of rocprof v1, with `--hip-trace`, `--hsa-trace`, `--sys-trace` or `--roctx-trace`.
//!
//! The `pid` of an event is its lane in a viewer. Its arguments hold the real process, and the times in nanoseconds. No
//! id links a call to its work. So a kernel is matched to its launch by name and order here, and a copy by the [`Trace`].

use std::collections::VecDeque;

use offlens_model::{Content, NameId, Position, SectionKind, Shape, Vendor, commands};
use offlens_readers::{ReadError, importing::add_note_once};
use rustc_hash::FxHashMap;

use super::{
    Dialect, UNTIMED_EVENT,
    event::{Event, RocprofArguments},
    hip_arguments::CallText,
    metadata::Metadata,
    work::{copy_or_fill, is_rocm_copy},
};
use crate::trace::{DeviceEvent, DeviceWork, HostEvent, HostRole, Interval, KernelLaunch, Trace};

const RANGE_LANE: u64 = 0;
const COPY_LANE: u64 = 1;
const HIP_LANE: u64 = 2;
const HSA_LANE: u64 = 3;
const FIRST_GPU_LANE: u64 = 6;
/// The lanes from here on hold barriers, which are no work.
const FIRST_BARRIER_LANE: u64 = FIRST_GPU_LANE + 512;

/// The file lists all calls before the first kernel. Judged: so many launches take 32 MB, and make a file of 2 GB.
const REMEMBERED_LAUNCHES: usize = 1 << 20;

const COPIES_OF_HSA: &str = "With `--hsa-trace` or `--sys-trace`, rocprof does not list each of the program's copies with \
                             its direction, so their totals may be too low. Record again with `--hip-trace` alone.";

pub fn wrote(event: &Event) -> bool {
    let arguments: RocprofArguments = event.arguments();
    arguments.start.is_present() && arguments.end.is_present()
}

struct LaunchCall {
    start: i64,
    shape: Option<Shape>,
}

pub struct Rocprof {
    trace: Trace,
    /// The launches whose kernel is still to come, by process, stream and kernel.
    launches: FxHashMap<(Option<u64>, u32, NameId), VecDeque<LaunchCall>>,
    launch_count: usize,
    /// That of the first event of each process that names one.
    devices: FxHashMap<Option<u64>, u32>,
    has_work: bool,
    has_hsa_calls: bool,
    copy_calls: u64,
    copies: u64,
}

impl Default for Rocprof {
    fn default() -> Self {
        Self {
            trace: Trace::new(SectionKind::new("rocprof", Content::Trace), "rocprof trace", Some(Vendor::Amd)),
            launches: FxHashMap::default(),
            launch_count: 0,
            devices: FxHashMap::default(),
            has_work: false,
            has_hsa_calls: false,
            copy_calls: 0,
            copies: 0,
        }
    }
}

impl Dialect for Rocprof {
    fn read_span(&mut self, event: &Event, _: Option<Interval>, at: Position) -> Result<(), ReadError> {
        let arguments: RocprofArguments = event.arguments();
        match event.pid.id() {
            Some(lane @ (RANGE_LANE | HIP_LANE | HSA_LANE)) => self.read_host_event(&arguments, lane, at),
            Some(lane @ (COPY_LANE | FIRST_GPU_LANE..FIRST_BARRIER_LANE)) => self.read_work(&arguments, lane, at),
            _ => Ok(()),
        }
    }

    /// The arrows from calls to their work come last.
    fn is_closing(&self, event: &Event) -> bool {
        event.category.text() == "DataFlow"
    }

    fn finish(mut self: Box<Self>, metadata: &Metadata, is_cut: bool) -> Trace {
        // HSA sees neither the copies that a kernel makes, nor that several of its own are the pieces of one.
        let shows_all_copies = !self.has_hsa_calls || (self.copies == self.copy_calls && self.copies > 0);
        let mut names = std::mem::take(&mut self.trace.out.names);
        for report in self.trace.reports() {
            let section = report.section();
            let device = self.devices.get(&section.process.pid).copied();
            section.platform.device = metadata.device_hint(device, Some(Vendor::Amd), &mut names);
            section.scope.launches = self.has_work;
            section.scope.copies = self.has_work && shows_all_copies;
            if self.has_work && !shows_all_copies && !is_cut {
                report.note(COPIES_OF_HSA, None);
            }
        }
        self.trace.out.names = names;
        if !self.has_work && !is_cut {
            let note = format!(
                "This trace of rocprof shows no kernel and no copy on a GPU. Record it again with `--hip-trace`, or with `{}`.",
                commands::ROCPROF_TRACE
            );
            add_note_once(&mut self.trace.out.notes, &note, None);
        }
        self.trace
    }
}

impl Rocprof {
    fn read_host_event(&mut self, arguments: &RocprofArguments, lane: u64, at: Position) -> Result<(), ReadError> {
        let Some(interval) = interval_of(arguments) else { return Ok(()) };
        let (pid, name) = (arguments.pid.number(), arguments.name.text());
        // A mark is written as a range of one nanosecond, and a dispatch as a call that takes no time.
        if (lane == RANGE_LANE && interval.end <= interval.start.saturating_add(1)) || name == "hsa_dispatch" {
            return Ok(());
        }
        self.has_hsa_calls |= lane == HSA_LANE;
        let (name, role) = match lane {
            RANGE_LANE => (self.trace.range_name(&name), HostRole::Range),
            HSA_LANE => (self.trace.name(&name), HostRole::Call { correlation: None, copy: None }),
            _ => {
                let text = arguments.call.text();
                let copy = CallText(&text).copy(&name);
                self.copy_calls += u64::from(copy.is_some());
                let correlation = self.remember_launch(pid, CallText(&text), interval.start);
                (self.trace.name(&name), HostRole::Call { correlation, copy })
            }
        };
        let (process, thread) = (self.trace.process(pid, at)?, arguments.tid.id().unwrap_or(0));
        self.trace.add_host_event(process, HostEvent { at, interval, thread, name, role })
    }

    /// Returns the launch's correlation, for which its start serves.
    fn remember_launch(&mut self, pid: Option<u64>, call: CallText, start: i64) -> Option<u64> {
        let kernel = call.kernel().filter(|_| self.launch_count < REMEMBERED_LAUNCHES)?;
        let key = (pid, call.stream(), self.trace.name(without_descriptor_suffix(kernel)));
        self.launches.entry(key).or_default().push_back(LaunchCall { start, shape: call.shape() });
        self.launch_count += 1;
        Some(start.cast_unsigned())
    }

    fn read_work(&mut self, arguments: &RocprofArguments, lane: u64, at: Position) -> Result<(), ReadError> {
        let (pid, name) = (arguments.pid.number(), arguments.name.text());
        let process = self.trace.process(pid, at)?;
        let Some(interval) = interval_of(arguments) else {
            self.trace.report(process).mark_incomplete(UNTIMED_EVENT, None);
            return Ok(());
        };
        let stream = arguments.stream.number().or(arguments.queue.number()).unwrap_or(0);
        let (work, correlation) = if lane == COPY_LANE || is_rocm_copy(&name) {
            (copy_or_fill(&name, None), None)
        } else {
            let name = self.trace.name(without_descriptor_suffix(&name));
            let calls = self.launches.get_mut(&(pid, stream, name));
            let call = calls.filter(|calls| calls.front().is_some_and(|call| call.start <= interval.start));
            let call = call.and_then(VecDeque::pop_front);
            let launch = launch_of(arguments, name, call.as_ref());
            (DeviceWork::Kernel(launch), call.map(|call| call.start.cast_unsigned()))
        };
        self.has_work = true;
        self.copies += u64::from(matches!(work, DeviceWork::Copy(_)));
        // HSA's copies do not name their device.
        let device = arguments.device.number().inspect(|&device| {
            self.devices.entry(pid).or_insert(device);
        });
        let device = device.or_else(|| self.devices.get(&pid).copied()).unwrap_or(0);
        self.trace.add_device_event(process, DeviceEvent { at, interval, device, stream, correlation, work })
    }
}

/// The clock runs from boot, so zero is a stamp that was never taken.
fn interval_of(arguments: &RocprofArguments) -> Option<Interval> {
    Some(Interval { start: arguments.start.number().filter(|&start| start != 0)?, end: arguments.end.number()? })
}

fn without_descriptor_suffix(name: &str) -> &str {
    name.strip_suffix(" [clone .kd]").or_else(|| name.strip_suffix(".kd")).unwrap_or(name)
}

fn launch_of(arguments: &RocprofArguments, name: NameId, call: Option<&LaunchCall>) -> KernelLaunch {
    let own_shape = || {
        let threads = arguments.group_size.number().filter(|&threads| threads > 0)?;
        Some(Shape { blocks: arguments.work_items.number::<u64>()?.div_ceil(threads), threads })
    };
    let more_registers = arguments.more_registers.number().unwrap_or(0);
    KernelLaunch {
        name,
        shape: own_shape().or_else(|| call?.shape),
        registers: arguments.registers.number().map(|registers: u32| registers.saturating_add(more_registers)),
        shared_bytes: arguments.shared_bytes.number(),
        scratch_bytes: arguments.scratch_bytes.number(),
    }
}
