//! The events of Kineto, the library behind PyTorch's profiler, for CUDA, ROCm and XPU.
//!
//! A file holds one process. The `pid` of a GPU's event is the number of the device.

use offlens_model::{Content, Position, ProgrammingModel, SectionKind, Shape, Vendor};
use offlens_readers::{ReadError, importing::add_note_once};
use rustc_hash::FxHashSet;
use serde_json::value::RawValue;

use super::{
    Dialect, UNTIMED_EVENT,
    event::{Event, Field, KinetoArguments},
    hip_arguments::copy_of_call,
    metadata::Metadata,
    work::{copy_or_fill, is_rocm_copy},
};
use crate::trace::{DeviceEvent, DeviceWork, HostEvent, HostRole, Interval, KernelLaunch, Trace};

pub const NO_GPU_WORK: &str = "This trace of the PyTorch profiler shows no kernel and no copy on a GPU. Record it \
     again with `activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]`, or with `ProfilerActivity.XPU` on \
     Intel. If you already did so, look for a warning from CUPTI in the program's output.";
const STOPPED_EARLY: &str = "The profiler's buffers were full and it stopped recording the GPU, so the totals are too low. \
                             Profile fewer steps.";
const PYTHON_CALLS: &str = "The profiler recorded every call of Python, which slows the CPU. So the GPU waits longer than \
                            in a normal run. Measure again without `with_stack=True`.";
const SEVERAL_PROCESSES: &str = "The traces of several processes were merged into this file, so only its totals are \
     right. Give the file of each process instead.";

const COPIES_BY_KERNELS: &str = "ROCm made some copies with kernels of its own, which do not show their direction. So the totals of \
                                 copies may be too low.";

/// The recording is the wall time only if the events span this share of it. The rest may be the profiler's own start and
/// stop. Judged: so little changes no finding.
const MIN_SHARE_WITH_EVENTS: f64 = 0.9;
/// ROCm's tracer gives the grid of this call in threads, where all others have blocks. So its grid is left out.
const LAUNCH_BY_THREADS: &str = "hipExtModuleLaunchKernel";
/// Judged: so many take 20 MB, and make a file of 2 GB. After them no grid is read.
const MOST_LAUNCHES_BY_THREADS: usize = 1 << 20;
/// The other events of this category, such as the loading of a module, happen without a profiler too.
const PROFILERS_OWN_OVERHEAD: [&str; 4] = ["Activity Buffer Request", "Buffer Flush", "Instrumentation", "Resource"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Category {
    Kernel,
    Copy,
    Fill,
    Call,
    XpuCall,
    Operator,
    Annotation,
    PythonCall,
    Overhead,
    /// The time for which the profiler recorded.
    Recording,
}

/// The names with capitals are those of versions up to 2022. The GPU's copies of annotations and of waits repeat what the
/// CPU's events say, and are left out.
fn category_of(event: &Event) -> Option<Category> {
    Some(match event.category.word() {
        "kernel" | "Kernel" => Category::Kernel,
        "gpu_memcpy" | "Memcpy" => Category::Copy,
        "gpu_memset" | "Memset" => Category::Fill,
        "cuda_runtime" | "cuda_driver" | "Runtime" => Category::Call,
        "xpu_runtime" | "xpu_driver" => Category::XpuCall,
        "cpu_op" | "Operator" => Category::Operator,
        "user_annotation" => Category::Annotation,
        "python_function" => Category::PythonCall,
        "overhead" => Category::Overhead,
        "Trace" => Category::Recording,
        _ => return None,
    })
}

/// Other tools also have categories such as `Kernel` and `cpu_op`, but neither Kineto's header nor its ids.
pub fn wrote(event: &Event, metadata: &Metadata) -> bool {
    let has_id = |arguments: KinetoArguments| arguments.external_id.is_present() || arguments.correlation.is_present();
    category_of(event).is_some() && (metadata.is_of_kineto || has_id(event.arguments()))
}

pub struct Kineto {
    trace: Trace,
    vendor: Option<Vendor>,
    /// That of the first call.
    pid: Option<u64>,
    has_several_pids: bool,
    /// That of the GPU's first event.
    device: Option<u32>,
    has_python_calls: bool,
    has_copy_kernels: bool,
    /// The correlations of the calls of [`LAUNCH_BY_THREADS`] so far.
    launches_by_threads: FxHashSet<u64>,
    /// Overhead is written without its thread. It stands before the calls of the thread that it delayed.
    overhead_without_thread: Option<HostEvent>,
    recording: Option<Interval>,
    /// From the first start to the last end.
    extent: Option<Interval>,
}

impl Default for Kineto {
    fn default() -> Self {
        Self {
            trace: Trace::new(SectionKind::new("kineto", Content::Trace), "PyTorch profiler trace", None),
            vendor: None,
            pid: None,
            has_several_pids: false,
            device: None,
            has_python_calls: false,
            has_copy_kernels: false,
            launches_by_threads: FxHashSet::default(),
            overhead_without_thread: None,
            recording: None,
            extent: None,
        }
    }
}

impl Dialect for Kineto {
    fn read_span(&mut self, event: &Event, interval: Option<Interval>, at: Position) -> Result<(), ReadError> {
        let Some(category) = category_of(event) else { return Ok(()) };
        match (category, interval) {
            (Category::Kernel | Category::Copy | Category::Fill, _) => self.read_work(event, category, interval, at)?,
            (_, None) => {}
            (Category::Call | Category::XpuCall, Some(interval)) => self.read_call(event, category, interval, at)?,
            (Category::Operator | Category::Annotation, Some(interval)) => {
                self.read_operator_or_range(event, category, interval, at)?;
            }
            (Category::Overhead, Some(interval)) => self.read_overhead(event, interval, at)?,
            (Category::PythonCall, _) => self.has_python_calls = true,
            (Category::Recording, Some(interval)) => extend(&mut self.recording, interval),
        }
        Ok(())
    }

    fn is_closing(&self, event: &Event) -> bool {
        event.phase.word() == "i" && event.name.text() == "Record Window End"
    }

    fn finish(mut self: Box<Self>, metadata: &Metadata, is_cut: bool) -> Result<Trace, ReadError> {
        let device = metadata.device_hint(self.device, self.vendor, &mut self.trace.out.names);
        // The totals cover the same time as the recording, unless some are missing.
        let whole =
            self.recording.zip(self.extent).filter(|_| self.device.is_some() && !is_cut && !metadata.stopped_early);
        let wall_seconds = whole.and_then(|(recording, extent)| wall_seconds(recording, extent));
        for report in self.trace.reports() {
            report.set_covers_device(self.device.is_some());
            report.host.add(metadata.host.as_deref().unwrap_or_default());
            if metadata.stopped_early {
                report.mark_incomplete(STOPPED_EARLY, None);
            }
            if self.has_copy_kernels {
                report.section().scope.copies = false;
                report.note(COPIES_BY_KERNELS, None);
            }
            if self.has_python_calls {
                report.note(PYTHON_CALLS, None);
            }
            if self.has_several_pids {
                report.note(SEVERAL_PROCESSES, None);
            }
            let section = report.section();
            section.scope.interleaved = self.has_several_pids;
            section.process.pid = self.pid;
            metadata.identify(&mut section.process);
            section.platform.device = device.clone();
            section.platform.programming_model = Some(ProgrammingModel::PyTorch);
            section.wall_seconds = wall_seconds;
        }
        if self.device.is_none() && !is_cut {
            add_note_once(&mut self.trace.out.notes, NO_GPU_WORK, None);
        }
        Ok(self.trace)
    }
}

impl Kineto {
    fn read_work(
        &mut self,
        event: &Event,
        category: Category,
        interval: Option<Interval>,
        at: Position,
    ) -> Result<(), ReadError> {
        let process = self.trace.process(None, at)?;
        let Some(interval) = interval else {
            self.trace.report(process).mark_incomplete(UNTIMED_EVENT, None);
            return Ok(());
        };
        let (name, arguments) = (event.name.text(), event.arguments::<KinetoArguments>());
        let correlation = arguments.correlation.number();
        self.has_copy_kernels |= name.starts_with("__amd_rocclr_copy");
        let work = match category {
            Category::Fill => DeviceWork::Fill,
            Category::Kernel if !is_rocm_copy(&name) => DeviceWork::Kernel(KernelLaunch {
                name: self.trace.name(&name),
                shape: self.shape_of(&arguments, correlation),
                registers: arguments.registers.number(),
                shared_bytes: arguments.shared_bytes.number(),
                scratch_bytes: None,
            }),
            _ => copy_or_fill(&name, arguments.bytes.number()),
        };
        // Ids that do not fit are handles, whose low bits tell them apart.
        let device = arguments.device.id().or(event.pid.id()).unwrap_or(0) as u32;
        let stream = arguments.stream.id().or(event.tid.id()).unwrap_or(0) as u32;
        self.device.get_or_insert(device);
        extend(&mut self.extent, interval);
        self.trace.add_device_event(process, DeviceEvent { at, interval, device, stream, correlation, work })
    }

    fn shape_of(&self, arguments: &KinetoArguments, correlation: Option<u64>) -> Option<Shape> {
        let launches = &self.launches_by_threads;
        if launches.len() == MOST_LAUNCHES_BY_THREADS || correlation.is_some_and(|id| launches.contains(&id)) {
            return None;
        }
        Some(Shape { blocks: volume(arguments.grid)?, threads: volume(arguments.block)? })
    }

    fn read_call(
        &mut self,
        event: &Event,
        category: Category,
        interval: Interval,
        at: Position,
    ) -> Result<(), ReadError> {
        let (name, arguments) = (event.name.text(), event.arguments::<KinetoArguments>());
        let (pid, thread) = (event.pid.id(), thread_of(event));
        self.pid = self.pid.or(pid);
        self.has_several_pids |= pid != self.pid;
        self.vendor = self.vendor.or_else(|| vendor_of_call(&name, category));
        if let Some(overhead) = self.overhead_without_thread.take() {
            self.add_host_event(HostEvent { thread, ..overhead })?;
        }
        let copy = copy_of_call(&name, arguments.kind.number(), arguments.bytes.number());
        let correlation = arguments.correlation.number();
        if name == LAUNCH_BY_THREADS && self.launches_by_threads.len() < MOST_LAUNCHES_BY_THREADS {
            self.launches_by_threads.extend(correlation);
        }
        let role = HostRole::Call { correlation, copy };
        let name = self.trace.name(&name);
        self.add_host_event(HostEvent { at, interval, thread, name, role })
    }

    /// Versions up to 2022 file annotations among the operators.
    fn read_operator_or_range(
        &mut self,
        event: &Event,
        category: Category,
        interval: Interval,
        at: Position,
    ) -> Result<(), ReadError> {
        let name = event.name.text();
        let (name, role) = if category == Category::Annotation || name.starts_with("ProfilerStep#") {
            (self.trace.range_name(&name), HostRole::Range)
        } else {
            (self.trace.name(&name), HostRole::Operator)
        };
        self.add_host_event(HostEvent { at, interval, thread: thread_of(event), name, role })
    }

    fn read_overhead(&mut self, event: &Event, interval: Interval, at: Position) -> Result<(), ReadError> {
        let name = event.name.text();
        if !PROFILERS_OWN_OVERHEAD.contains(&&*name) {
            return Ok(());
        }
        let (thread, name) = (thread_of(event), self.trace.name(&name));
        match self.overhead_without_thread.replace(HostEvent { at, interval, thread, name, role: HostRole::Profiler }) {
            Some(earlier) => self.add_host_event(earlier),
            None => Ok(()),
        }
    }

    fn add_host_event(&mut self, event: HostEvent) -> Result<(), ReadError> {
        extend(&mut self.extent, event.interval);
        let process = self.trace.process(None, event.at)?;
        self.trace.add_host_event(process, event)
    }
}

fn thread_of(event: &Event) -> u64 {
    event.tid.id().unwrap_or(0)
}

fn vendor_of_call(name: &str, category: Category) -> Option<Vendor> {
    if category == Category::XpuCall {
        Some(Vendor::Intel)
    } else if name.starts_with("hip") {
        Some(Vendor::Amd)
    } else if name.starts_with("cu") {
        Some(Vendor::Nvidia)
    } else {
        None
    }
}

/// Of a grid or a block. ROCm writes zeros where it does not know.
fn volume(sides: Field) -> Option<u64> {
    let [x, y, z] = sides.parse::<[&RawValue; 3]>()?.map(|side| Field::from(side).number::<u64>());
    x?.checked_mul(y?)?.checked_mul(z?).filter(|&volume| volume > 0)
}

fn extend(extent: &mut Option<Interval>, interval: Interval) {
    *extent = Some(extent.map_or(interval, |extent| extent.joined(interval)));
}

fn wall_seconds(recording: Interval, extent: Interval) -> Option<f64> {
    let recorded = seconds(recording.joined(extent))?;
    if seconds(extent)? >= MIN_SHARE_WITH_EVENTS * recorded { Some(recorded) } else { None }
}

fn seconds(interval: Interval) -> Option<f64> {
    let nanoseconds = interval.end.checked_sub(interval.start).filter(|&nanoseconds| nanoseconds > 0)?;
    Some(nanoseconds as f64 / 1e9)
}
