//! The events of rocprof v1, with `--hip-trace`, `--hsa-trace`, `--sys-trace` or `--roctx-trace`.
//!
//! The `pid` of an event is its lane in a viewer. Its arguments hold the real process, and the times in nanoseconds. No
//! id links a call to its work. So a kernel is matched to its launch by name and order here, and a copy in
//! `rocprof_copies`. The start of a call then serves as its correlation.

use std::collections::VecDeque;

use offlens_model::{Content, NameId, Position, SectionKind, Shape, Vendor, commands};
use offlens_readers::{ReadError, importing::add_note_once};
use rustc_hash::FxHashMap;

use super::{
    Dialect, UNTIMED_EVENT,
    event::{Event, RocprofArguments},
    hip_arguments::CallText,
    metadata::Metadata,
    rocprof_copies::{Copies, CopyCall, GpuCopy},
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

const COPIES_OF_HSA: &str = "With `--hsa-trace` or `--sys-trace`, rocprof does not list each of the program's \
     copies with its direction. So the totals of copies may be too low. Record again with `--hip-trace` alone.";

const UNPAIRED_COPIES: &str = "The program asks for a different number of copies than the trace lists. So some \
     copies have no size or are missing.";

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
    copies: Copies,
    /// Versions before ROCm 5 repeat the lane in the arguments, and do not name a call's process. `None` before the first
    /// event.
    names_processes: Option<bool>,
    has_work: bool,
    has_hsa_calls: bool,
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
            copies: Copies::default(),
            names_processes: None,
        }
    }
}

impl Dialect for Rocprof {
    fn read_span(&mut self, event: &Event, _: Option<Interval>, at: Position) -> Result<(), ReadError> {
        let arguments: RocprofArguments = event.arguments();
        let Some(lane) = event.pid.id() else { return Ok(()) };
        let pid = arguments.pid.number();
        let pid = if *self.names_processes.get_or_insert(pid != Some(lane)) { pid } else { None };
        match lane {
            RANGE_LANE | HIP_LANE | HSA_LANE => self.read_host_event(&arguments, lane, pid, at),
            COPY_LANE | FIRST_GPU_LANE..FIRST_BARRIER_LANE => self.read_work(event, &arguments, pid, at),
            _ => Ok(()),
        }
    }

    /// The arrows from calls to their work come last.
    fn is_closing(&self, event: &Event) -> bool {
        event.category.word() == "DataFlow"
    }

    fn finish(mut self: Box<Self>, metadata: &Metadata, is_cut: bool) -> Result<Trace, ReadError> {
        let mut shows_all_copies = true;
        let mut has_copies = false;
        for ((pid, _), mut queued) in std::mem::take(&mut self.copies).into_queues() {
            let (events, are_paired) = queued.paired();
            shows_all_copies &= are_paired;
            for event in events {
                has_copies = true;
                let process = self.trace.process(pid, event.at)?;
                self.trace.add_device_event(process, event)?;
            }
        }
        // HSA does not see the copies that a kernel makes.
        shows_all_copies &= has_copies || !self.has_hsa_calls;
        let mut names = std::mem::take(&mut self.trace.out.names);
        for report in self.trace.reports() {
            let section = report.section();
            let device = self.devices.get(&section.process.pid).copied();
            section.platform.device = metadata.device_hint(device, Some(Vendor::Amd), &mut names);
            section.scope.launches = self.has_work;
            section.scope.copies = self.has_work && shows_all_copies;
            if self.has_work && !shows_all_copies && !is_cut {
                report.note(if self.has_hsa_calls { COPIES_OF_HSA } else { UNPAIRED_COPIES }, None);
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
        Ok(self.trace)
    }
}

impl Rocprof {
    fn read_host_event(
        &mut self,
        arguments: &RocprofArguments,
        lane: u64,
        pid: Option<u64>,
        at: Position,
    ) -> Result<(), ReadError> {
        let Some(interval) = interval_of(arguments) else { return Ok(()) };
        let (thread, name) = (arguments.tid.id().unwrap_or(0), arguments.name.text());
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
                let (call, copy) = (CallText(&text), CallText(&text).copy(&name));
                if let Some(details) = copy {
                    let stream = if self.has_hsa_calls { None } else { Some(call.stream()) };
                    let blocks = !name.contains("Async");
                    self.copies.add_call((pid, stream), CopyCall { interval, thread, details, blocks });
                }
                self.remember_launch(pid, call, interval.start);
                let correlation = Some(interval.start.cast_unsigned());
                (self.trace.name(&name), HostRole::Call { correlation, copy })
            }
        };
        let process = self.trace.process(pid, at)?;
        self.trace.add_host_event(process, HostEvent { at, interval, thread, name, role })
    }

    fn remember_launch(&mut self, pid: Option<u64>, call: CallText, start: i64) {
        let Some(kernel) = call.kernel().filter(|_| self.launch_count < REMEMBERED_LAUNCHES) else { return };
        let key = (pid, call.stream(), self.trace.name(without_descriptor_suffix(kernel)));
        self.launches.entry(key).or_default().push_back(LaunchCall { start, shape: call.shape() });
        self.launch_count += 1;
    }

    fn read_work(
        &mut self,
        event: &Event,
        arguments: &RocprofArguments,
        pid: Option<u64>,
        at: Position,
    ) -> Result<(), ReadError> {
        let process = self.trace.process(pid, at)?;
        let Some(interval) = interval_of(arguments) else {
            self.trace.report(process).mark_incomplete(UNTIMED_EVENT, None);
            return Ok(());
        };
        let name = arguments.name.text();
        self.has_work = true;
        // HSA's copies name neither their device nor their stream, and its kernels have a queue in place of a stream.
        let own_device = arguments.device.number();
        if let Some(device) = own_device {
            self.devices.entry(pid).or_insert(device);
        }
        let device = own_device.or_else(|| self.devices.get(&pid).copied()).unwrap_or(0);
        let is_of_hsa = own_device.is_none() || arguments.work_items.is_present();
        let stream = if is_of_hsa { arguments.queue.number() } else { event.tid.number() }.unwrap_or(0);

        let is_kernel = event.pid.id() != Some(COPY_LANE) && !is_rocm_copy(&name);
        let (work, correlation) =
            if is_kernel { self.kernel(arguments, &name, pid, stream) } else { (copy_or_fill(&name, None), None) };
        let DeviceWork::Copy(details) = work else {
            return self
                .trace
                .add_device_event(process, DeviceEvent { at, interval, device, stream, correlation, work });
        };
        let copy = GpuCopy { at, interval, device, stream, direction: details.direction };
        if self.copies.keep((pid, if is_of_hsa { None } else { Some(stream) }), copy) {
            return Ok(());
        }
        self.trace.add_device_event(process, copy.into_event(None))
    }

    /// Also returns its correlation.
    fn kernel(
        &mut self,
        arguments: &RocprofArguments,
        name: &str,
        pid: Option<u64>,
        stream: u32,
    ) -> (DeviceWork, Option<u64>) {
        let name = self.trace.name(without_descriptor_suffix(name));
        let call = self.launches.get_mut(&(pid, stream, name)).and_then(VecDeque::pop_front);
        (DeviceWork::Kernel(launch_of(arguments, name, call.as_ref())), call.map(|call| call.start.cast_unsigned()))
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
