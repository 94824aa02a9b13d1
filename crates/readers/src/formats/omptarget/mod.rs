//! LLVM's and AMD's OpenMP runtime: `LIBOMPTARGET_INFO` and `LIBOMPTARGET_KERNEL_TRACE`.
//!
//! It cannot tell any device time. Without `-g` it has no names or source lines. Each kind of line
//! is switched on by its own bit, so the absence of one kind proves nothing. One launch may appear on five
//! lines, on standard output and standard error, in any order between the two.

mod arguments;
mod calls;
mod errors;
mod event;
mod launches;

use std::{cell::RefCell, rc::Rc};

use offlens_model::{
    Cause, Content, Direction, Language, Names, ProgrammingModel, RuntimeError, SectionKind, Toolchain, Vendor,
    commands, limits,
    record::{ArrayRef, CopyRecord, Site},
};
use rustc_hash::FxHashSet;

use self::{
    arguments::Construct,
    calls::{PluginCall, PluginCalls},
    errors::OpenFailure,
    event::{InfoLine, OmptargetEvent},
    launches::{LaunchCounter, LaunchLineKind},
};
use super::gpu_fault::parse_gpu_fault;
use crate::{
    format::{Instead, LineHints, LogFormat, UnsupportedOutput},
    line::Line,
    line_cache::{LineCache, RecentLines},
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::{RuntimeSection, emit_runtime_section},
    wrapped::LineJoiner,
};

pub const FORMAT: LogFormat = LogFormat {
    name: "LLVM OpenMP trace",
    command: commands::LLVM_TRACE,
    versions: "LLVM 12 to 22, ROCm 5 to 7; also `LIBOMPTARGET_KERNEL_TRACE=1` and `2`",
    tells: "every copy, allocation and launch with its source line, array, address and size; on AMD, registers and spills; runtime errors",
    cannot_tell: "any time on the GPU; names and source lines, unless you compile with debug information",
    units: None,
    opens,
    reader_factory: || {
        ReaderFactory::sharing(|line_cache| OmptargetReader { line_cache, ..OmptargetReader::default() })
    },
    line_hints: LineHints {
        starts: &["Libomptarget ", "omptarget ", "\"PluginInterface\" ", "DEVID:"],
        unsupported: &[UnsupportedOutput {
            tool: "`LIBOMPTARGET_DEBUG`",
            line_starts: &["omptarget --> ", "Libomptarget --> "],
            instead: Instead { gives: "each copy and launch", command: commands::LLVM_TRACE },
        }],
        ..LineHints::NONE
    },
};

/// The runtime's name for the few bytes that it uploads before a kernel with a reduction.
const LAUNCH_ENVIRONMENT: &str = "KernelLaunchEnv";

fn opens(line: &Line) -> bool {
    let text = line.trimmed();
    is_trace_line(text) || errors::is_error(text) || errors::is_possible_cause(text)
}

fn is_trace_line(text: &str) -> bool {
    event::split_prefix(text).is_some() || text.starts_with("DEVID:") || PluginCall::parse(text).is_some()
}

#[derive(Default)]
struct OmptargetReader {
    trace: RuntimeSection,
    launches: LaunchCounter,
    plugin_calls: PluginCalls,
    /// All ranks of the input share this.
    line_cache: Rc<RefCell<LineCache<Option<InfoLine>>>>,
    recent_lines: RecentLines,
    /// The site of the construct that is running.
    site: Option<Site>,
    construct: Construct,
    /// How many of that construct's arguments are still to come.
    arguments_due: Option<u64>,
    /// Where uploads went. Some builds swap the two addresses of a download, and this shows it.
    device_addresses: FxHashSet<u64>,
    failure: OpenFailure,
    wrapped_line: LineJoiner,
}

impl Reader for OmptargetReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        if let Some(joined) = self.wrapped_line.offer(text, |start| event::continuation(start, text)) {
            if joined.took_offered_line {
                // A line may have been wrapped more than once.
                self.read(&joined.as_line(), out);
                return self.trace.extend_to(line, LineOutcome::Read);
            }
            self.read_whole_line(&joined.as_line(), out);
        }
        if event::is_unfinished(text) {
            self.wrapped_line.hold(text, line.at);
            return self.trace.extend_to(line, LineOutcome::Read);
        }
        self.read_whole_line(line, out)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        if let Some(held) = self.wrapped_line.release() {
            self.read_whole_line(&held.as_line(), out);
        }
        self.end_run(out);
    }
}

impl OmptargetReader {
    #[inline]
    fn read_whole_line(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        if self.begins_next_run(text) {
            self.end_run(out);
        }
        let names = &mut out.names;
        let info = self.line_cache.borrow_mut().get(&mut self.recent_lines, text, || event::parse(text, names));
        let outcome = match info {
            Some(info) => self.read_info(info, line, names),
            None => self.read_other_line(text, line, names),
        };
        self.trace.extend_to(line, outcome)
    }

    #[inline]
    fn begins_next_run(&self, text: &str) -> bool {
        if self.trace.run_has_ended() && is_trace_line(text) {
            return true;
        }
        // NVIDIA's plugin prints this as it starts. Amid a construct, it is another rank that starts.
        let section = &self.trace.recorder.section;
        text.starts_with("CUDA device 0 info: The primary context")
            && self.arguments_due.is_none_or(|due| due == 0)
            && !section.gpu.kernels.is_empty()
            && !section.scope.interleaved
    }

    fn end_run(&mut self, out: &mut ReaderOutput) {
        self.record_entered_kernel(&out.names);
        self.failure.end(&mut self.trace, self.site.map(|site| site.location(&out.names)));
        let Self { plugin_calls, trace, line_cache, construct, .. } = std::mem::take(self);
        self.line_cache = line_cache;
        let mut section = trace.recorder.finish();
        plugin_calls.add_to(&mut section);
        section.scope.copies = !section.gpu.transfers.is_empty();
        section.scope.launches = !section.gpu.kernels.is_empty();
        section.platform.programming_model = Some(ProgrammingModel::OpenMp);
        if construct.is_from_flang {
            section.platform.language = Some(Language::Fortran);
        }
        section.platform.toolchain = Some(Toolchain::Llvm);
        emit_runtime_section(section, SectionKind::new("omptarget", Content::Trace), FORMAT.name, out);
    }

    #[inline]
    fn read_info(&mut self, InfoLine { event, device }: InfoLine, line: &Line, names: &Names) -> LineOutcome {
        if matches!(event, OmptargetEvent::Launch(_) | OmptargetEvent::Noise) && line.trimmed().starts_with("CUDA") {
            self.trace.section().platform.device.vendor = Some(Vendor::Nvidia);
        }
        match event {
            OmptargetEvent::Construct { site, cause, arguments, is_kernel } => {
                self.begin_construct(site, cause, arguments, names);
                if is_kernel {
                    self.enter_kernel(line);
                }
            }
            OmptargetEvent::Argument { array, implicit, is_from_flang } => {
                self.construct.is_from_flang |= is_from_flang;
                self.record_argument(array, implicit);
            }
            OmptargetEvent::Create(array) => self.trace.recorder.allocate(names, &line.cite(), array, self.site),
            OmptargetEvent::Remove(array) => {
                self.record_entered_kernel(names);
                self.trace.recorder.free(array);
            }
            OmptargetEvent::Copy { direction, array, on_device, site } => {
                let copy = CopyRecord { direction, array, site: site.or(self.site), ..CopyRecord::default() };
                self.record_copy(copy, on_device, line, names);
            }
            OmptargetEvent::Launch(launch) => {
                self.record_launch(LaunchLineKind::Launching, launch, line, names);
            }
            OmptargetEvent::Figures => self.read_launch_figures(line.text, names),
            OmptargetEvent::Wait => self.trace.recorder.wait(),
            OmptargetEvent::Noise => return LineOutcome::Noise,
            OmptargetEvent::Unknown => return LineOutcome::NotUnderstood,
        }
        self.trace.observe_device(device, line);
        LineOutcome::Read
    }

    fn read_other_line(&mut self, text: &str, line: &Line, names: &mut Names) -> LineOutcome {
        if text.starts_with("DEVID:") {
            return self.read_kernel_trace_line(text, line, names);
        }
        if let Some(call) = PluginCall::parse(text) {
            self.plugin_calls.record(&call, line, names);
        } else if errors::is_error(text) {
            self.failure.read_error_line(line, &mut self.trace, names);
        } else if let Some(fault) = parse_gpu_fault(line) {
            self.trace.add_error(RuntimeError { location: self.site.map(|site| site.location(names)), ..fault });
        } else {
            self.failure.remember_if_possible_cause(line);
            return self.trace.read_shell_line(line);
        }
        LineOutcome::Read
    }

    #[inline]
    fn begin_construct(&mut self, site: Option<Site>, cause: Cause, arguments: u64, names: &Names) {
        self.record_entered_kernel(names);
        self.site = site;
        self.construct.begin(cause);
        self.arguments_due = Some(arguments);
        self.trace.recorder.construct(site);
    }

    #[inline]
    fn record_argument(&mut self, array: Option<ArrayRef>, is_implicit: bool) {
        match &mut self.arguments_due {
            // The construct has had all its arguments, so this one comes from another process or thread.
            Some(0) => self.trace.section().scope.interleaved = true,
            Some(due) => *due -= 1,
            None => {}
        }
        let Some(array) = array else { return };
        self.trace.recorder.maps(array);
        self.construct.add_argument(array, is_implicit);
    }

    fn record_copy(&mut self, mut copy: CopyRecord, on_device: Option<u64>, line: &Line, names: &Names) {
        if copy.direction == Direction::ToHost {
            self.record_entered_kernel(names);
            let has_swapped_addresses = copy.array.address.is_some_and(|host| self.device_addresses.contains(&host));
            if has_swapped_addresses {
                copy.array.address = on_device;
            }
        } else if line.trimmed().starts_with("Lib") && self.device_addresses.len() < limits::FOLLOWED_ADDRESSES {
            // Only the older builds, which call themselves `Libomptarget`, swap them.
            self.device_addresses.extend(on_device);
        }
        let recorder = &mut self.trace.recorder;
        copy.cause = self.construct.cause_of_copy(copy.array, copy.direction, || recorder.is_allocated(copy.array));
        if copy.array.name.is_some_and(|name| &*names.get(name) == LAUNCH_ENVIRONMENT) {
            copy.cause = Cause::Bookkeeping;
        }
        if copy.cause == Cause::Call {
            copy.site = None;
        }
        self.trace.recorder.copy(names, &line.cite(), copy);
    }
}
