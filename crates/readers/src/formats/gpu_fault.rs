//! The lines with which AMD's driver ends a program, under any offload runtime.
//!
//! They name no kernel, array or source line. A trace or LLVM's runtime may have done so before them.

use offlens_model::{Content, ErrorKind, Location, RuntimeError, SectionKind, Vendor, commands};

use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::{RuntimeSection, error_from_line},
    scan::{meaning_of_phrase, starts_with_any, u32_after},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "AMD GPU fault",
    command: commands::RUNTIME_ERRORS,
    versions: "ROCm 5 to 7",
    tells: "whether a kernel used memory that it cannot reach, or the GPU ran out of memory",
    cannot_tell: "which kernel or array failed, unless a runtime trace comes before the message",
    units: None,
    opens: |line| parse_gpu_fault(line).is_some() || location_of_faulting_kernel(line).is_some(),
    reader_factory: ReaderFactory::of::<GpuFaultReader>,
    line_hints: LineHints::NONE,
};

pub fn parse_gpu_fault(line: &Line) -> Option<RuntimeError> {
    const KINDS: &[(&str, ErrorKind)] = &[
        ("Memory access fault by GPU", ErrorKind::IllegalAddress),
        ("memory access fault by GPU", ErrorKind::IllegalAddress),
        ("HSA_STATUS_ERROR_MEMORY_", ErrorKind::IllegalAddress),
        ("aborting with status: 0x29", ErrorKind::IllegalAddress),
        ("aborting with status: 0x2b", ErrorKind::IllegalAddress),
        ("HSA_STATUS_ERROR_OUT_OF_RESOURCES", ErrorKind::OutOfMemory),
    ];
    let text = line.trimmed();
    if !starts_with_any(text, &["Memory access fault", ":0:", "OFFLOAD ERROR"]) {
        return None;
    }
    Some(error_from_line(line, meaning_of_phrase(text, KINDS)?))
}

/// `Kernel 'omp target in main @ 16 (NAME)'`, which LLVM's runtime prints before the fault.
fn location_of_faulting_kernel(line: &Line) -> Option<Location> {
    let line = u32_after(line.trimmed().strip_prefix("Kernel 'omp target in ")?, " @ ")?;
    Some(Location { file: None, line })
}

#[derive(Default)]
struct GpuFaultReader {
    trace: RuntimeSection,
    faulting_kernel: Option<Location>,
}

impl Reader for GpuFaultReader {
    fn read(&mut self, line: &Line, _: &mut ReaderOutput) -> LineOutcome {
        if let Some(fault) = parse_gpu_fault(line) {
            self.trace.recorder.section.platform.device.vendor = Some(Vendor::Amd);
            self.trace.add_error(RuntimeError { location: self.faulting_kernel.take(), ..fault });
        } else if let Some(location) = location_of_faulting_kernel(line) {
            self.faulting_kernel = Some(location);
        } else {
            return self.trace.read_shell_line(line);
        }
        self.trace.extend_to(line, LineOutcome::Read)
    }

    fn finish(self: Box<Self>, out: &mut ReaderOutput) {
        self.trace.emit(SectionKind::new("gpu-driver", Content::Errors), FORMAT.name, None, out);
    }
}
