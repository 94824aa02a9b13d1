//! The Cray compiler's numbered messages, from `-hmsgs` or a `-hlist=m` listing.
//!
//! These are plans made at compile time: no sizes, counts or times. They do not say whether the
//! user or the compiler chose a data clause. The Clang-based C compiler writes none.

use nom::{
    Parser,
    bytes::complete::{tag, take_until},
    character::complete::{alpha1, char},
};
use offlens_model::{
    CompiledKernel, Content, DataClause, Location, Names, Obstacle, Remark, RemarkKind, ScheduledLoop, SectionKind,
    Toolchain,
};

use crate::{
    compiler::CompilerSection,
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::{after, contains, decimal_u32, decimal_u64, meaning_of_phrase, without_bounds},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Cray compiler messages",
    command: "ftn -hmsgs -hlist=m app.f90 2> messages.txt",
    versions: "CCE 14 to 17 (Fortran)",
    tells: "which regions were offloaded, how their loops were partitioned, and which arrays they copy",
    cannot_tell: "sizes, counts or times",
    units: None,
    opens: |line| header(line.trimmed()).is_some(),
    reader_factory: ReaderFactory::of::<Messages>,
    line_hints: LineHints::NONE,
};

/// Lines that the text of one message may be wrapped over.
const TEXT_LINES: u32 = 4;

/// `ftn-6405 ftn: ACCEL AXPY, File = axpy.F90, Line = 35`: the routine, file and line.
fn header(text: &str) -> Option<(&str, &str, u32)> {
    let opening = (alpha1, char('-'), decimal_u64, char(' '), alpha1, tag(": "), alpha1);
    let place = (take_until("File = "), tag("File = "), take_until(", Line = "), tag(", Line = "), decimal_u32);
    let (_, (_, (routine, _, file, _, line))) = (opening, place).parse(text).ok()?;
    Some((routine.trim_matches([' ', ',']), file, line))
}

fn kind(text: &str) -> RemarkKind {
    if text.starts_with("If not already present") || contains(text, "llocate memory") || contains(text, "(acc_") {
        let to_device = contains(text, " to accelerator");
        let to_host = contains(text, "copy back") || contains(text, " to host");
        let (array, always) = (contains(text, "array") || contains(text, "shaped"), contains(text, "update"));
        return RemarkKind::Data(DataClause { to_device, to_host, always, array, ..DataClause::default() });
    }
    let blocked = ["not partitioned", "serially executed"].iter().any(|phrase| contains(text, phrase));
    let reasons = [
        ("recurrence", Obstacle::ArrayDependence),
        ("dependence", Obstacle::ArrayDependence),
        ("call to", Obstacle::Call),
    ];
    let kinds = [
        ("placed on the accelerator", RemarkKind::Kernel),
        ("Unsupported Open", RemarkKind::Obstacle(Obstacle::Unsupported)),
        ("partitioned", RemarkKind::Schedule),
        ("ly executed", RemarkKind::Schedule),
        ("not vectorized", RemarkKind::NotVectorized),
        ("vectorized", RemarkKind::Vectorized),
    ];
    meaning_of_phrase(text, &reasons)
        .filter(|_| blocked)
        .map(RemarkKind::Obstacle)
        .or_else(|| meaning_of_phrase(text, &kinds))
        .unwrap_or_default()
}

#[derive(Default)]
struct Messages {
    listing: CompilerSection,
    /// A message whose text has not ended, and the lines of it so far.
    open: Option<(Remark, String, u32)>,
    /// The latest offloaded region, and its last source line.
    region: Option<(CompiledKernel, u32)>,
}

impl Reader for Messages {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        if let Some((routine, file, number)) = header(text) {
            self.end_message(&mut out.names);
            let location = Location { file: Some(out.names.name(file)), line: number };
            let routine = (!routine.is_empty()).then(|| out.names.name(&routine.to_ascii_lowercase()));
            let kind = if contains(text, ": ERROR ") { RemarkKind::Failure } else { RemarkKind::Other };
            self.open = Some((
                Remark { location, routine, kind, evidence: line.evidence(), ..Remark::default() },
                String::new(),
                0,
            ));
            return LineOutcome::Read;
        }
        let Some((_, words, lines)) = self.open.as_mut().filter(|_| !text.is_empty()) else {
            if self.open.as_ref().is_some_and(|&(_, _, lines)| lines > 0) {
                self.end_message(&mut out.names);
            }
            return LineOutcome::NotMine;
        };
        words.extend([if *lines > 0 { " " } else { "" }, text]);
        *lines += 1;
        if text.ends_with('.') || *lines == TEXT_LINES {
            self.end_message(&mut out.names);
            self.listing.section.last = line.at;
        }
        LineOutcome::Read
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_message(&mut out.names);
        self.end_region();
        self.listing.emit(SectionKind::new("cray", Content::CompilerFeedback), FORMAT.name, Toolchain::Cray, out);
    }
}

impl Messages {
    fn end_message(&mut self, names: &mut Names) {
        let Some((mut remark, text, _)) = self.open.take().filter(|(_, text, _)| !text.is_empty()) else { return };
        remark.text = names.name(&text);
        if remark.kind == RemarkKind::Failure {
            return self.listing.add_remark(remark, names);
        }
        remark.kind = kind(&text);
        let names_a_variable = !matches!(remark.kind, RemarkKind::Other | RemarkKind::Obstacle(Obstacle::Call));
        let variable = text.split('"').nth(1).filter(|_| names_a_variable && !contains(&text, "call to"));
        remark.variables.extend(variable.map(|name| names.name(without_bounds(name))));
        let lines = text.split("at line ").skip(1).filter_map(|rest| Some(decimal_u32(rest).ok()?.1));
        remark.other_lines.extend(lines.filter(|&line| line != remark.location.line));
        if remark.kind == RemarkKind::Kernel {
            self.end_region();
            let Remark { location, routine, evidence, .. } = remark.clone();
            let last = remark.other_lines.first().copied().unwrap_or(location.line);
            self.region = Some((CompiledKernel { location, routine, evidence, ..CompiledKernel::default() }, last));
            names.count_row();
        } else if contains(&text, "partitioned") || contains(&text, "ly executed") {
            self.schedule(&remark.location, &text, names);
        }
        self.listing.add_remark(remark, names);
    }

    fn schedule(&mut self, at: &Location, text: &str, names: &mut Names) {
        let Some((kernel, last)) = &mut self.region else { return };
        let repeated = kernel.loops.last().is_some_and(|known| known.line >= at.line);
        if kernel.location.file == at.file && (kernel.location.line..=*last).contains(&at.line) && !repeated {
            let across = after(text, "was partitioned across ").map(|across| across.trim_end_matches('.'));
            let any = |words: [&str; 2]| across.is_some_and(|across| words.iter().any(|word| contains(across, word)));
            let (across_blocks, across_threads) = (any(["threadblocks", "thread blocks"]), any([" threads", "warps"]));
            let schedule = names.name(across.unwrap_or("sequential"));
            kernel.loops.push(ScheduledLoop { line: at.line, schedule, across_blocks, across_threads });
        }
    }

    fn end_region(&mut self) {
        let Some((mut kernel, _)) = self.region.take() else { return };
        let parallel = kernel.loops.iter().any(|each| each.across_blocks || each.across_threads);
        kernel.serial = !parallel && !kernel.loops.is_empty();
        self.listing.add_kernel(kernel);
    }
}
