//! LLVM's and AMD's OpenMP runtime: `LIBOMPTARGET_INFO` and `LIBOMPTARGET_KERNEL_TRACE`.
//!
//! It cannot tell any device time. Without `-g` it has no names or source lines. Each kind of line
//! has its own bit, so where one kind is absent nothing follows. One launch may appear on five
//! lines and on two streams, in any order between them.

mod calls;
mod errors;
pub mod event;
mod launches;

use std::{cell::RefCell, rc::Rc};

use offlens_model::{
    Cause, Content, Direction, GpuActivity, NameId, Names, Position, ProgrammingModel, RuntimeError, Section,
    SectionKind, Toolchain, Vendor, limits,
    record::{ArrayRef, CopyRecord, Site},
};
use rustc_hash::FxHashSet;

use self::{calls::Calls, event::Event, launches::Launches};
use super::gpu_fault;
use crate::{
    format::{LineHints, LogFormat, UnsupportedOutput},
    line::Line,
    line_cache::{LineCache, RecentLines},
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::{RuntimeSection, emit_runtime_section},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "LLVM OpenMP trace",
    command: "LIBOMPTARGET_INFO=57 ./app 2> trace.txt  # built with -gline-tables-only",
    versions: "LLVM 12 to 21, ROCm 5 to 7; also `LIBOMPTARGET_KERNEL_TRACE=1` and `2`",
    tells: "every copy, allocation and launch with its source line, array, address and size; on AMD, registers and spills; runtime errors",
    cannot_tell: "any device time; names and lines without debug information",
    units: None,
    opens: |line| is_own(line.trimmed()) || errors::is_error(line.trimmed()) || errors::is_cause(line.trimmed()),
    reader_factory: || ReaderFactory::sharing(|lines| Omptarget { lines, ..Omptarget::default() }),
    line_hints: LineHints {
        starts: &["Libomptarget ", "omptarget ", "\"PluginInterface\" ", "DEVID:"],
        unsupported: &[UnsupportedOutput {
            tool: "LIBOMPTARGET_DEBUG (set LIBOMPTARGET_INFO=-1 instead)",
            line_starts: &["omptarget --> ", "Libomptarget --> "],
        }],
        ..LineHints::NONE
    },
};

fn is_own(text: &str) -> bool {
    event::message(text).is_some() || text.starts_with("DEVID:") || calls::parse(text).is_some()
}

#[derive(Default)]
struct Omptarget {
    trace: RuntimeSection,
    launches: Launches,
    calls: Calls,
    trail: RecentLines,
    lines: Rc<RefCell<LineCache<event::Info>>>,
    /// The construct that is running, how many of its arguments are still to come, and its implicit ones.
    site: Option<Site>,
    cause: Cause,
    arguments_due: Option<u64>,
    implicit: Vec<NameId>,
    /// Where uploads went, to know the builds that swap the two addresses of a download.
    device_addresses: FxHashSet<u64>,
    failure: errors::Failure,
    /// A line whose end may follow on the next.
    wrapped: Option<(String, Position)>,
}

impl Reader for Omptarget {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if let Some((start, at)) = self.wrapped.take() {
            if event::is_rest(line.trimmed()) && start.len() < limits::EXCERPT_CHARS * 4 {
                self.read(&Line { text: &format!("{start} {}", line.trimmed()), at }, out);
                return self.trace.extend_to(line, LineOutcome::Read);
            }
            self.whole_line(&Line { text: &start, at }, out);
        }
        if event::is_unfinished(line.trimmed()) {
            self.wrapped = Some((line.trimmed().into(), line.at));
            return self.trace.extend_to(line, LineOutcome::Read);
        }
        self.whole_line(line, out)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        if let Some((text, at)) = self.wrapped.take() {
            self.whole_line(&Line { text: &text, at }, out);
        }
        self.end_run(out);
    }
}

impl Omptarget {
    #[inline]
    fn whole_line(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if self.is_over(line.trimmed()) {
            self.end_run(out);
        }
        let (text, names) = (line.trimmed(), &mut out.names);
        let info = self.lines.borrow_mut().get(&mut self.trail, text, || event::parse(text, names));
        let outcome = match info {
            Some((event, device)) => self.info(event, device, line, names),
            None => self.other_line(text, line, names),
        };
        self.trace.extend_to(line, outcome)
    }

    /// Whether this line is the next run's. NVIDIA's plugin says so as it starts.
    #[inline]
    fn is_over(&self, text: &str) -> bool {
        let Section { scope, gpu: GpuActivity { kernels, .. }, .. } = &self.trace.recorder.section;
        let starts = text.starts_with("CUDA device 0 info: The primary context");
        let between_constructs = self.arguments_due.is_none_or(|due| due == 0);
        (self.trace.run_has_ended() && is_own(text))
            || (starts && between_constructs && !kernels.is_empty() && !scope.interleaved)
    }

    fn end_run(&mut self, out: &mut ReaderOutput) {
        self.launch_entered(&out.names);
        self.failure.end(&mut self.trace, self.site.map(|site| site.location(&out.names)));
        let Self { calls, trace, lines, .. } = std::mem::take(self);
        self.lines = lines;
        let mut section = calls.complete(trace.recorder.finish());
        section.scope.copies = !section.gpu.transfers.is_empty();
        section.scope.launches = !section.gpu.kernels.is_empty();
        (section.platform.programming_model, section.platform.toolchain) =
            (Some(ProgrammingModel::OpenMp), Some(Toolchain::Llvm));
        emit_runtime_section(section, SectionKind::new("omptarget", Content::Trace), FORMAT.name, out);
    }

    #[inline]
    fn info(&mut self, event: Event, device: u64, line: &Line, names: &Names) -> LineOutcome {
        if matches!(event, Event::Launch(_) | Event::Noise) && line.trimmed().starts_with("CUDA") {
            self.trace.recorder.section.platform.device.vendor = Some(Vendor::Nvidia);
        }
        match event {
            Event::Construct { site, cause, arguments, kernel } => {
                self.launch_entered(names);
                (self.site, self.cause, self.arguments_due) = (site, cause, Some(arguments));
                self.implicit.clear();
                self.trace.recorder.construct(site);
                if kernel {
                    self.enter_kernel(line);
                }
            }
            Event::Argument { array, implicit } => self.argument(array, implicit),
            Event::Create(array) => self.trace.recorder.allocate(names, &line.cite(), array, self.site),
            Event::Remove(array) => {
                self.launch_entered(names);
                self.trace.recorder.free(array);
            }
            Event::Copy { direction, array, on_device, site } => {
                let copy = CopyRecord { direction, array, site: site.or(self.site), ..CopyRecord::default() };
                self.copy(copy, on_device, line, names);
            }
            Event::Launch(launch) => _ = self.launch(launches::Witness::Launching, launch, line, names),
            Event::Figures => self.launch_figures(line.text, names),
            Event::Wait => self.trace.recorder.wait(),
            Event::Noise => return LineOutcome::Noise,
            Event::Unknown => return LineOutcome::NotUnderstood,
        }
        self.trace.observe_device(device, line);
        LineOutcome::Read
    }

    fn other_line(&mut self, text: &str, line: &Line, names: &mut Names) -> LineOutcome {
        if text.starts_with("DEVID:") {
            return self.traced_launch(text, line, names).map_or(LineOutcome::NotUnderstood, |()| LineOutcome::Read);
        } else if let Some(call) = calls::parse(text) {
            self.calls.record(&call, line, names);
        } else if errors::is_error(text) {
            self.failure.read(text, line, &mut self.trace, names);
        } else if let Some(fault) = gpu_fault::parse(line) {
            self.trace.add_error(RuntimeError { location: self.site.map(|site| site.location(names)), ..fault });
        } else {
            self.failure.suspect(line);
            return self.trace.read_shell_line(line);
        }
        LineOutcome::Read
    }

    #[inline]
    fn argument(&mut self, array: Option<ArrayRef>, implicit: bool) {
        match &mut self.arguments_due {
            // More arguments than the construct has are another process's or thread's.
            Some(0) => self.trace.recorder.section.scope.interleaved = true,
            Some(due) => *due -= 1,
            None => {}
        }
        if let Some(array) = array {
            self.trace.recorder.maps(array);
            self.implicit.extend(array.name.filter(|_| implicit && self.implicit.len() < limits::KERNEL_ARRAYS));
        }
    }

    fn copy(&mut self, mut copy: CopyRecord, on_device: Option<u64>, line: &Line, names: &Names) {
        if copy.direction == Direction::ToHost {
            self.launch_entered(names);
            if copy.array.address.is_some_and(|host| self.device_addresses.contains(&host)) {
                copy.array.address = on_device;
            }
        } else if line.trimmed().starts_with("Lib") && self.device_addresses.len() < limits::FOLLOWED_ADDRESSES {
            self.device_addresses.extend(on_device);
        }
        copy.cause = match copy.array.name {
            Some(name) if self.implicit.contains(&name) => Cause::Implicit,
            None if copy.array.bytes == Some(8) => Cause::Bookkeeping,
            _ => self.cause,
        };
        self.trace.recorder.copy(names, &line.cite(), copy);
    }
}
