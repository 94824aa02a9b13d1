//! The errors with which the NVHPC runtime ends a program.
//!
//! Kernels run asynchronously, so the line of an illegal address is where the host next waited,
//! and the kernel at fault is that one or an earlier one. Older releases give no line at all.

use offlens_model::{Content, ErrorKind, Location, Name, Names, RuntimeError, SectionKind, Toolchain, Vendor};

use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::{RuntimeSection, error_from_line},
    scan::{
        address_after, after, around, before, contains, meaning_of_phrase, starts_with_any, u32_after, u64_after,
        without_bounds,
    },
};

pub const FORMAT: LogFormat = LogFormat {
    name: "NVHPC runtime error",
    command: "./app 2> errors.txt",
    versions: "PGI 2015 to NVHPC 25",
    tells: "what went wrong, and for errors of the present table the array and its source line",
    cannot_tell: "which access in a kernel was illegal",
    units: None,
    opens: |line| kind(line.trimmed()).is_some() || is_table(line.trimmed()),
    reader_factory: ReaderFactory::of::<Errors>,
    line_hints: LineHints::NONE,
};

const KINDS: &[(&str, ErrorKind)] = &[
    ("partially present", ErrorKind::PartlyPresent),
    ("not found on device", ErrorKind::NotPresent),
    ("llegal address", ErrorKind::IllegalAddress),
    ("ILLEGAL_ADDRESS", ErrorKind::IllegalAddress),
    ("error 700", ErrorKind::IllegalAddress),
    ("error 719", ErrorKind::IllegalAddress),
    ("error 716", ErrorKind::Misaligned),
    ("error 701", ErrorKind::LaunchTooLarge),
    ("ut of memory", ErrorKind::OutOfMemory),
    ("OUT_OF_MEMORY", ErrorKind::OutOfMemory),
    ("Failed to find device function", ErrorKind::NoCode),
    ("No device", ErrorKind::NoDevice),
    ("NO_DEVICE", ErrorKind::NoDevice),
    ("No binary for GPU", ErrorKind::NoCode),
    ("No CUDA device", ErrorKind::NoDevice),
    ("No accelerator device", ErrorKind::NoDevice),
    ("file was compiled", ErrorKind::NoCode),
    ("region was compiled for", ErrorKind::NoDevice),
];

fn kind(text: &str) -> Option<ErrorKind> {
    if text.starts_with("Accelerator Fatal Error: ")
        || (text.starts_with("call to cu") && contains(text, " returned error "))
    {
        return Some(meaning_of_phrase(text, KINDS).unwrap_or_default());
    }
    // Any program may print these beginnings, so the rest has to be the runtime's wording.
    let starts = [
        "FATAL ERROR: data in ",
        "FATAL ERROR: variable in ",
        "Current region was ",
        "Current file was ",
        "Failed to find device function '",
    ];
    let allocating = text.starts_with("Out of memory allocating ") && contains(text, " device memory");
    (allocating || starts_with_any(text, &starts)).then(|| meaning_of_phrase(text, KINDS)).flatten()
}

/// The dump of the present table that comes before an error.
fn is_table(text: &str) -> bool {
    starts_with_any(
        text,
        &["Present table dump for ", "allocated block device:", "deleted block ", "Failing in Thread:"],
    ) || (text.ends_with(" present") && contains(text, " lives at "))
}

fn span(text: &str, start: &str, size: &str) -> Option<[u64; 2]> {
    let start = address_after(text, start)?;
    Some([start, start.checked_add(u64_after(text, size)?)?])
}

#[derive(Default)]
struct Errors {
    trace: RuntimeSection,
    /// The latest error, whose place follows on lines of its own.
    open: Option<RuntimeError>,
    file: Option<Name>,
    requested: Option<[u64; 2]>,
    present: Option<[u64; 2]>,
}

impl Reader for Errors {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let outcome = self.line(line, &mut out.names);
        self.trace.extend_to(line, outcome)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.open.take().into_iter().for_each(|error| self.trace.add_error(error));
        self.trace.recorder.section.platform.device.vendor = Some(Vendor::Nvidia);
        self.trace.emit(SectionKind::new("nvhpc", Content::Errors), FORMAT.name, Some(Toolchain::Nvhpc), out);
    }
}

impl Errors {
    fn line(&mut self, line: &Line, names: &mut Names) -> LineOutcome {
        let text = line.trimmed();
        if let Some(kind) = kind(text) {
            self.begin(kind, line, names);
        } else if text.starts_with("host:") && contains(text, " presentcount:") {
            let overlaps =
                |mapped: &[u64; 2]| self.requested.is_some_and(|wanted| mapped[0] < wanted[1] && wanted[0] < mapped[1]);
            self.present = self.present.or(span(text, "host:", " size:").filter(overlaps));
        } else if let Some(error) = self.open.as_mut().filter(|_| text.starts_with("Rebuild this file with ")) {
            error.message = line.evidence().text;
        } else if is_table(text) {
            self.requested = span(text, " lives at ", " size ").or(self.requested);
        } else if self.place(text, names).is_none() {
            return self.other_line(line);
        }
        LineOutcome::Read
    }

    fn other_line(&mut self, line: &Line) -> LineOutcome {
        if line.trimmed().starts_with("srun: ") {
            self.open.take().into_iter().for_each(|error| self.trace.add_error(error));
            return self.trace.read_shell_line(line);
        }
        LineOutcome::NotMine
    }

    fn begin(&mut self, kind: ErrorKind, line: &Line, names: &mut Names) {
        // Running out of memory is reported by the runtime, and then by the driver.
        if self.open.as_ref().is_some_and(|open| open.kind == kind && open.message.starts_with("Out of")) {
            return;
        }
        let variable =
            after(line.text, "name=").map(|rest| before(rest, " host:")).filter(|name| !name.starts_with('('));
        let variable = variable.map(|name| names.name(without_bounds(name)));
        let (requested, present) = (self.requested.take(), self.present.take());
        let error = RuntimeError { variable, requested, present, ..error_from_line(line, kind) };
        self.open.replace(error).into_iter().for_each(|error| self.trace.add_error(error));
        self.file = None;
    }

    /// `file:F ROUTINE line:L`, or `File:`, `Function:` and `Line:` on a line each.
    fn place(&mut self, text: &str, names: &mut Names) -> Option<()> {
        let error = self.open.as_mut().filter(|error| error.location.is_none())?;
        let (key, rest) = around(text, ":")?;
        let line = match key {
            "file" => {
                self.file = Some(names.name(before(rest, " ")));
                u32_after(rest, " line:")
            }
            "File" | "Current file" => {
                self.file = Some(names.name(rest.trim_ascii()));
                None
            }
            "Function" | "function" => None,
            "Line" | "line" => u32_after(text, ":"),
            _ => return None,
        };
        error.location = line.map(|line| Location { file: self.file.take(), line });
        Some(())
    }
}
