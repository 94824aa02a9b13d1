//! The errors of compilers and linkers, other than the numbered ones that come with NVHPC's and Cray's feedback.

use nom::{
    Parser,
    bytes::complete::{tag, take_until},
    character::complete::char,
    sequence::{delimited, terminated},
};
use offlens_model::{Content, Language, Location, Name, Remark, SectionKind, commands};

use super::build_message::describe_failure;
use crate::{
    compiler::{CompilerSection, is_numbered_quotation},
    format::{LineHints, LogFormat},
    line::Line,
    output::{ReaderOutput, add_note_once},
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::{Parsed, after, around, before, contains, decimal_u32, starts_with_any, starts_with_digit},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Compiler or linker error",
    command: commands::BUILD_ERRORS,
    versions: "GCC, Clang, Flang, hipcc, nvcc, NVHPC's C++ front end, Intel's compilers, and the linkers for CPU and GPU",
    tells: "why the build stopped, and whether the compiler itself crashed",
    cannot_tell: "anything about loops or speed",
    units: None,
    opens: |line| parse_error(line.trimmed()).is_some() || parse_place_alone(line.trimmed()).is_some(),
    reader_factory: ReaderFactory::of::<BuildErrorReader>,
    line_hints: LineHints::NONE,
};

/// Judged: later errors mostly follow from the first ones, and a broken build can print millions.
const MAX_ERRORS: usize = 100;
/// Judged: gfortran quotes a few source lines between a place and its error.
const MAX_LINES_FROM_PLACE: u64 = 12;

const SEVERITIES: &[&str] =
    &["error", "fatal", "Error", "Fatal", "catastrophic error", "internal compiler error", "sorry, unimplemented"];

/// Programs of a build, parted by blanks. A version or a variant may follow the name, as in `clang-19` and `ld.lld`.
const TOOLS: &str = "gcc g++ cc c++ gfortran cc1 cc1plus f951 lto1 lto-wrapper collect2 mkoffload clang clang++ flang \
    amdclang amdclang++ amdflang hipcc icx icpx ifx ifort nvcc nvlink ptxas llc opt ld lld";

struct SourcePlace<'a> {
    file: &'a str,
    line: u32,
}

/// `a.c:3:7:`. The column tells it from a place that a program prints of itself.
fn gnu_place(text: &str) -> Parsed<'_, (&str, u32)> {
    let (rest, (file, _, line, _, _, _)) =
        (take_until(":"), char(':'), decimal_u32, char(':'), decimal_u32, char(':')).parse(text)?;
    Ok((rest, (file, line)))
}

/// `a.cu(3):`
fn bracketed_place(text: &str) -> Parsed<'_, (&str, u32)> {
    (take_until("("), delimited(char('('), decimal_u32, tag("):"))).parse(text)
}

/// `"a.cpp", line 3:`
fn quoted_place(text: &str) -> Parsed<'_, (&str, u32)> {
    (delimited(char('"'), take_until("\""), tag("\", line ")), terminated(decimal_u32, char(':'))).parse(text)
}

/// The place in a source file that the text begins with, and the rest.
fn split_place(text: &str) -> Option<(SourcePlace<'_>, &str)> {
    let (rest, (file, line)) =
        gnu_place(text).or_else(|_| bracketed_place(text)).or_else(|_| quoted_place(text)).ok()?;
    Language::of_file(file)?;
    Some((SourcePlace { file, line }, rest.trim_ascii_start()))
}

/// gfortran prints the place, then the source, and then the error.
fn parse_place_alone(text: &str) -> Option<SourcePlace<'_>> {
    if !text.ends_with(':') {
        return None;
    }
    split_place(text).filter(|(_, rest)| rest.is_empty()).map(|(place, _)| place)
}

enum BuildError<'a> {
    At(SourcePlace<'a>),
    WithoutPlace,
}

fn parse_error(text: &str) -> Option<BuildError<'_>> {
    if !contains(text, ": ") && !text.starts_with("PLEASE ") {
        return None;
    }
    if let Some((place, message)) = split_place(text) {
        // A test framework reports a failed check as `a.cpp(3): error: in "name": ...`.
        let is_error = starts_with_any(message, SEVERITIES) && !contains(message, "error: in \"");
        return if is_error { Some(BuildError::At(place)) } else { None };
    }
    // Flang's form is `error: loc("a.f90":3:7): ...`.
    if let Some((file, rest)) = text.strip_prefix("error: loc(\"").and_then(|rest| around(rest, "\":")) {
        return Some(BuildError::At(SourcePlace { file, line: decimal_u32(rest).ok()?.1 }));
    }
    let is_error = is_error_of_tool(text)
        || contains(text, ": undefined reference to `")
        || text.starts_with("PLEASE submit a bug report to ")
        || (starts_with_any(text, &["Error: ", "Fatal Error: "]) && contains(text, " at (1)"))
        || is_cray_error_without_place(text);
    if is_error { Some(BuildError::WithoutPlace) } else { None }
}

/// `/usr/bin/ld.lld: error: ...` or `nvlink error   : ...`
fn is_error_of_tool(text: &str) -> bool {
    let path = before(before(text, " "), ":");
    let program = path.rsplit('/').next().unwrap_or(path);
    let is_named =
        |tool: &str| program.strip_prefix(tool).is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '.']));
    if !TOOLS.split(' ').any(is_named) || Language::of_file(program).is_some() {
        return false;
    }
    let message = text[path.len()..].trim_start_matches([':', ' ']);
    starts_with_any(message, SEVERITIES) || message.starts_with("cannot find -l")
}

/// `ftn-2116 ftn: INTERNAL`, or `ftn-2105 ftn: ERROR in command line`.
fn is_cray_error_without_place(text: &str) -> bool {
    text.strip_prefix("ftn-").is_some_and(starts_with_digit)
        && after(text, " ftn: ").is_some_and(|class| starts_with_any(class, &["INTERNAL", "ERROR"]))
        && !contains(text, "File = ")
}

#[derive(Default)]
struct BuildErrorReader {
    listing: CompilerSection,
    /// The place that stood alone, and the number of its line in the log.
    announced_place: Option<(Location, u64)>,
    /// The number of the latest line of a message.
    latest_line: u64,
}

impl Reader for BuildErrorReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        let location_of = |place: SourcePlace| Location { file: Some(Name::from(place.file)), line: place.line };
        let is_near_message = line.at.number <= self.latest_line + 2;
        let outcome = if let Some(place) = parse_place_alone(text) {
            self.announced_place = Some((location_of(place), line.at.number));
            LineOutcome::Noise
        } else if is_near_message && is_numbered_quotation(text) {
            LineOutcome::Noise
        } else if let Some(BuildError::At(place)) = parse_error(text) {
            self.add_error(location_of(place), line, out)
        } else if let Some(location) = self.place_announced_for(line) {
            self.add_error(location, line, out)
        } else if parse_error(text).is_some() {
            self.add_error(Location::default(), line, out)
        } else {
            return LineOutcome::NotMine;
        };
        self.latest_line = line.at.number;
        outcome
    }

    fn finish(self: Box<Self>, out: &mut ReaderOutput) {
        self.listing.emit_remarks(SectionKind::new("build", Content::Errors), FORMAT.name, out);
    }
}

impl BuildErrorReader {
    fn place_announced_for(&mut self, line: &Line) -> Option<Location> {
        if !starts_with_any(line.trimmed(), &["Error: ", "Fatal Error: ", "internal compiler error: ", "Warning: "]) {
            return None;
        }
        let (location, number) = self.announced_place.take()?;
        let is_its_error = line.at.number <= number + MAX_LINES_FROM_PLACE && !line.trimmed().starts_with("Warning");
        if is_its_error { Some(location) } else { None }
    }

    fn add_error(&mut self, location: Location, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if self.listing.section.compiler.remarks.len() < MAX_ERRORS {
            let evidence = line.evidence();
            let mut remark = Remark { location, text: evidence.text.clone(), evidence, ..Remark::default() };
            describe_failure(&mut remark, line.trimmed(), &mut out.names);
            self.listing.add_remark(remark, &out.names);
        } else {
            let text =
                format!("The build has more than {MAX_ERRORS} errors. offlens does not analyse the later errors.");
            add_note_once(&mut self.listing.section.notes, &text, None);
        }
        LineOutcome::Read
    }
}
