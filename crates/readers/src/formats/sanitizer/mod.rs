//! The reports of compute-sanitizer and of cuda-memcheck, which it replaced.
//!
//! Each line has a prefix, and a bare prefix ends a report. One defect is reported once for every thread, and then
//! again by every call that follows, so only the first report of each place is kept.

mod report;

use offlens_model::{
    Content, Defect, DefectKind, ErrorKind, ProcessEnd, RuntimeError, Section, SectionKind, Vendor, commands,
};

use self::report::{Report, kind_of_heading};
use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::{ReaderOutput, add_note_once},
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::error_from_line,
    scan::{before, contains, starts_with_any, u64_after},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "compute-sanitizer",
    command: commands::CHECK_GPU_MEMORY,
    versions: "compute-sanitizer and cuda-memcheck, with memcheck, racecheck, initcheck and synccheck",
    tells: "the first invalid access, race, barrier or call, with its kernel, its line and the nearest allocation",
    cannot_tell: "anything about speed; the source line, unless you compile with `-lineinfo`",
    units: None,
    opens: |line| message_of(line).is_some_and(is_known_message),
    reader_factory: ReaderFactory::of::<SanitizerReader>,
    line_hints: LineHints::NONE,
};

const PREFIX: &str = "=========";
const BANNERS: &[&str] = &["COMPUTE-SANITIZER", "CUDA-MEMCHECK"];
const SUMMARIES: &[&str] = &["ERROR SUMMARY:", "RACECHECK SUMMARY:", "LEAK SUMMARY:"];
const PROGRAM_FAILED: &[&str] = &["Error: process didn't terminate", "Target application returned an error"];
/// Judged: later defects mostly follow from the first ones.
const MAX_DISTINCT_ERRORS: usize = 32;

const CLEAN: &str = "compute-sanitizer reports no error in a run. This is true only for the checks of the tool that \
     you chose. It says nothing about speed.";
const UNFINISHED: &str = "The output of compute-sanitizer ends before its summary, so the run may have errors that \
    it does not show.";
const TOO_MANY: &str = "compute-sanitizer reports errors at more places than offlens keeps. Fix the first error, and run \
     compute-sanitizer again.";

fn message_of<'a>(line: &Line<'a>) -> Option<&'a str> {
    let message = line.trimmed().strip_prefix(PREFIX)?;
    // A program's own headings often stand between two such rules.
    let is_message = message.is_empty() || (message.starts_with([' ', '\t']) && !message.ends_with("=="));
    is_message.then(|| message.trim_ascii_start())
}

fn is_known_message(message: &str) -> bool {
    BANNERS.contains(&message)
        || starts_with_any(message, SUMMARIES)
        || starts_with_any(message, PROGRAM_FAILED)
        || kind_of_heading(message).is_some()
}

#[derive(Default)]
struct SanitizerReader {
    section: Section,
    report: Option<Report>,
    /// The first report of a run that may be only a remark. It counts only if the summary counts an error.
    unknown_report: Option<RuntimeError>,
    has_summary: bool,
}

impl SanitizerReader {
    fn read_message(&mut self, message: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if !message.is_empty() && !is_known_message(message) {
            let report = self.report.get_or_insert_with(|| Report::new(None, message, line, &mut out.names));
            return report.read_detail(message, &mut out.names);
        }
        self.end_report();
        if let Some(kind) = kind_of_heading(message) {
            self.report = Some(Report::new(Some(kind), message, line, &mut out.names));
        } else if starts_with_any(message, PROGRAM_FAILED) {
            self.add(error_from_line(line, ErrorKind::Process(ProcessEnd::Unexplained)));
        } else if starts_with_any(message, SUMMARIES) {
            self.read_summary(message, line);
        } else {
            return LineOutcome::Noise;
        }
        LineOutcome::Read
    }

    /// A summary that counts errors is never a clean run, even where none of them was understood or pasted.
    fn read_summary(&mut self, message: &str, line: &Line) {
        self.has_summary = true;
        let is_clean = u64_after(message, ":") == Some(0);
        let unknown_report = self.unknown_report.take();
        if is_clean || self.section.errors.iter().any(|error| error.defect.is_some()) {
            return;
        }
        let kind = match before(message, " ") {
            "LEAK" => DefectKind::Leak,
            "RACECHECK" if contains(message, "(0 errors") => DefectKind::PossibleRace,
            "RACECHECK" => DefectKind::Race,
            _ => DefectKind::Other,
        };
        let defect = Some(Defect { kind, ..Defect::default() });
        let of_summary = RuntimeError { defect, ..error_from_line(line, ErrorKind::Other) };
        self.add(unknown_report.filter(|_| kind == DefectKind::Other).unwrap_or(of_summary));
    }

    fn end_report(&mut self) {
        let Some(report) = self.report.take() else { return };
        if report.is_error {
            self.add(report.finish());
        } else {
            self.unknown_report.get_or_insert(report.finish());
        }
    }

    fn add(&mut self, error: RuntimeError) {
        let errors = &mut self.section.errors;
        let defect_kind = |error: &RuntimeError| error.defect.map(|defect| defect.kind);
        let is_call = matches!(defect_kind(&error), Some(DefectKind::FailedCall | DefectKind::FailedQuery));
        if is_call && errors.iter().any(RuntimeError::stops_kernel) {
            return;
        }
        let is_same = |earlier: &&mut RuntimeError| {
            (earlier.kind, defect_kind(earlier)) == (error.kind, defect_kind(&error))
                && is_driver_call(earlier) == is_driver_call(&error)
                && (&earlier.kernel, &earlier.location) == (&error.kernel, &error.location)
        };
        if let Some(earlier) = errors.iter_mut().find(is_same) {
            earlier.count += u64::from(error.defect.is_some());
            if let (Some(sum), Some(Defect { kind: DefectKind::Leak, bytes, .. })) = (&mut earlier.defect, error.defect)
            {
                sum.bytes = sum.bytes.zip(bytes).map(|(sum, more)| sum.saturating_add(more));
            }
        } else if errors.len() < MAX_DISTINCT_ERRORS {
            errors.push(error);
        } else {
            add_note_once(&mut self.section.notes, TOO_MANY, None);
        }
    }

    fn emit_run(&mut self, out: &mut ReaderOutput) {
        self.end_report();
        let Self { mut section, has_summary, .. } = std::mem::take(self);
        if has_summary && !section.errors.iter().any(|error| matches!(error.kind, ErrorKind::Process(_))) {
            section.errors.iter_mut().for_each(excuse_call_of_library);
        }
        if section.errors.is_empty() {
            add_note_once(&mut section.notes, if has_summary { CLEAN } else { UNFINISHED }, None);
        }
        section.kind = SectionKind::new("sanitizer", Content::Errors);
        section.title = FORMAT.name.into();
        section.platform.device.vendor = Some(Vendor::Nvidia);
        out.sections.push(section);
    }
}

fn is_driver_call(error: &RuntimeError) -> bool {
    contains(&error.message, "API call to cu") && !contains(&error.message, "API call to cuda")
}

/// Runtimes and libraries call the driver, whose functions begin with `cu`, and check what it returns. So where the
/// program ended well, they have handled its error. A program's own calls begin with `cuda`, and often go unchecked.
fn excuse_call_of_library(error: &mut RuntimeError) {
    let is_of_driver = is_driver_call(error);
    if let Some(defect) = &mut error.defect
        && (defect.kind, error.kind) == (DefectKind::FailedCall, ErrorKind::Other)
        && is_of_driver
    {
        defect.kind = DefectKind::FailedQuery;
    }
}

impl Reader for SanitizerReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let Some(message) = message_of(line) else { return LineOutcome::NotMine };
        if self.has_summary && BANNERS.contains(&message) {
            self.emit_run(out);
        }
        if self.section.first.number == 0 {
            self.section.first = line.at;
        }
        self.section.last = line.at;
        self.read_message(message, line, out)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.emit_run(out);
    }
}
