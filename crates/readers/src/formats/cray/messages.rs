//! The Cray compiler's numbered messages, from `-hmsgs` or a `-hlist=m` listing.
//!
//! These are plans made at compile time: no sizes, counts or times. They do not say whether the
//! user or the compiler chose a data clause. The Clang-based C compiler writes none.

use nom::{
    Parser,
    bytes::complete::{tag, take_until},
    character::complete::{alpha1, char},
};
use offlens_model::*;

use crate::{
    formats::{Format, listing::Listing},
    line::Line,
    reader::{Claim, Output, Reader},
    scan::*,
};

pub const FORMAT: Format = Format {
    name: "Cray compiler messages",
    command: "ftn -hmsgs -hlist=m app.f90 2> messages.txt",
    versions: "CCE 14 to 17 (Fortran)",
    tells: "which regions were offloaded, how their loops were partitioned, and which arrays they copy",
    cannot_tell: "sizes, counts or times",
    opens: |line| header(line.trimmed()).is_some(),
    reader: || Box::<Messages>::default(),
};

/// Lines that the text of one message may be wrapped over.
const TEXT_LINES: u32 = 4;

/// `ftn-6405 ftn: ACCEL AXPY, File = axpy.F90, Line = 35`: the routine, file and line.
fn header(text: &str) -> Option<(&str, &str, u32)> {
    let opening = (alpha1, char('-'), number, char(' '), alpha1, tag(": "), alpha1);
    let place = (take_until("File = "), tag("File = "), take_until(", Line = "), tag(", Line = "), small);
    let (_, (_, (routine, _, file, _, line))) = (opening, place).parse(text).ok()?;
    Some((routine.trim_matches([' ', ',']), file, line))
}

fn kind(text: &str) -> RemarkKind {
    use RemarkKind::*;
    if text.starts_with("If not already present") || has(text, "llocate memory") || has(text, "(acc_") {
        let to_device = has(text, " to accelerator");
        let to_host = has(text, "copy back") || has(text, " to host");
        let (array, always) = (has(text, "array") || has(text, "shaped"), has(text, "update"));
        return Data(DataClause { to_device, to_host, always, array, ..DataClause::default() });
    }
    let blocked = ["not partitioned", "serially executed"].iter().any(|phrase| has(text, phrase));
    let reasons = [
        ("recurrence", self::Obstacle::ArrayDependence),
        ("dependence", self::Obstacle::ArrayDependence),
        ("call to", self::Obstacle::Call),
    ];
    let kinds = [
        ("placed on the accelerator", Kernel),
        ("Unsupported Open", Obstacle(self::Obstacle::Unsupported)),
        ("partitioned", Schedule),
        ("ly executed", Schedule),
        ("not vectorized", NotVectorized),
        ("vectorized", Vectorized),
    ];
    by_phrase(text, &reasons).filter(|_| blocked).map(Obstacle).or_else(|| by_phrase(text, &kinds)).unwrap_or_default()
}

#[derive(Default)]
struct Messages {
    listing: Listing,
    /// A message whose text has not ended, and the lines of it so far.
    open: Option<(Remark, String, u32)>,
    /// The latest offloaded region, and its last source line.
    region: Option<(CompiledKernel, u32)>,
}

impl Reader for Messages {
    fn read(&mut self, line: &Line, out: &mut Output) -> Claim {
        let text = line.trimmed();
        if let Some((routine, file, number)) = header(text) {
            self.end_message(&mut out.names);
            let location = Location { file: Some(out.names.name(file)), line: number };
            let routine = (!routine.is_empty()).then(|| out.names.name(&routine.to_ascii_lowercase()));
            let kind = if has(text, ": ERROR ") { RemarkKind::Failure } else { RemarkKind::Other };
            self.open = Some((
                Remark { location, routine, kind, evidence: line.cite().evidence(), ..Remark::default() },
                String::new(),
                0,
            ));
            return Claim::Read;
        }
        let Some((_, words, lines)) = self.open.as_mut().filter(|_| !text.is_empty()) else {
            if self.open.as_ref().is_some_and(|&(_, _, lines)| lines > 0) {
                self.end_message(&mut out.names);
            }
            return Claim::NotMine;
        };
        words.extend([if *lines > 0 { " " } else { "" }, text]);
        *lines += 1;
        if text.ends_with('.') || *lines == TEXT_LINES {
            self.end_message(&mut out.names);
            self.listing.section.last = line.at;
        }
        Claim::Read
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.end_message(&mut out.names);
        self.end_region();
        self.listing.emit(
            offlens_model::SectionKind::new("cray", offlens_model::Content::CompilerFeedback),
            FORMAT.name,
            Toolchain::Cray,
            out,
        );
    }
}

impl Messages {
    fn end_message(&mut self, names: &mut Names) {
        let Some((mut remark, text, _)) = self.open.take().filter(|(_, text, _)| !text.is_empty()) else { return };
        remark.text = names.name(&text);
        if remark.kind == RemarkKind::Failure {
            return self.listing.remark(remark, names);
        }
        remark.kind = kind(&text);
        let names_a_variable = !matches!(remark.kind, RemarkKind::Other | RemarkKind::Obstacle(Obstacle::Call));
        let variable = text.split('"').nth(1).filter(|_| names_a_variable && !has(&text, "call to"));
        remark.variables.extend(variable.map(|name| names.name(without_bounds(name))));
        let lines = text.split("at line ").skip(1).filter_map(|rest| Some(small(rest).ok()?.1));
        remark.other_lines.extend(lines.filter(|&line| line != remark.location.line));
        if remark.kind == RemarkKind::Kernel {
            self.end_region();
            let Remark { location, routine, evidence, .. } = remark.clone();
            let last = remark.other_lines.first().copied().unwrap_or(location.line);
            self.region = Some((CompiledKernel { location, routine, evidence, ..CompiledKernel::default() }, last));
            names.count_row();
        } else if has(&text, "partitioned") || has(&text, "ly executed") {
            self.schedule(&remark.location, &text, names);
        }
        self.listing.remark(remark, names);
    }

    fn schedule(&mut self, at: &Location, text: &str, names: &mut Names) {
        let Some((kernel, last)) = &mut self.region else { return };
        let repeated = kernel.loops.last().is_some_and(|known| known.line >= at.line);
        if kernel.location.file == at.file && (kernel.location.line..=*last).contains(&at.line) && !repeated {
            let across = after(text, "was partitioned across ").map(|across| across.trim_end_matches('.'));
            let any = |words: [&str; 2]| across.is_some_and(|across| words.iter().any(|word| has(across, word)));
            let (across_blocks, across_threads) = (any(["threadblocks", "thread blocks"]), any([" threads", "warps"]));
            let schedule = names.name(across.unwrap_or("sequential"));
            kernel.loops.push(ScheduledLoop { line: at.line, schedule, across_blocks, across_threads });
        }
    }

    fn end_region(&mut self) {
        let Some((mut kernel, _)) = self.region.take() else { return };
        let parallel = kernel.loops.iter().any(|each| each.across_blocks || each.across_threads);
        kernel.serial = !parallel && !kernel.loops.is_empty();
        self.listing.kernel(kernel);
    }
}
