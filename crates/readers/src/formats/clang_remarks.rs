//! The remarks of LLVM's OpenMP optimiser, OMP100 to OMP190.
//!
//! A remark is known by its words, because a terminal may wrap its number onto the next line. With link-time
//! optimisation the optimiser runs twice. What the linker then resolves is no longer a fault.

use offlens_model::{
    Content, Location, Name, OpenMpRemark, ProgrammingModel, Remark, RemarkKind, SectionKind, Toolchain, commands,
};
use rustc_hash::FxHashSet;

use crate::{
    compiler::{CompilerSection, Diagnostic, is_quotation},
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::{before, contains, contains_any, meaning_of_phrase},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Clang OpenMP remarks",
    command: commands::CLANG_REMARKS,
    versions: "OMP100 to OMP190, from the compiler and from the linker",
    tells: "which kernels stay in generic mode and why, and which variables stay globalised",
    cannot_tell: "whether a loop is parallel, or which kernels matter, unless you add a profile",
    units: None,
    opens: |line| contains_any(line.text, OPENING_PARTS),
    reader_factory: ReaderFactory::of::<ClangRemarkReader>,
    line_hints: LineHints::NONE,
};

const OPENING_PARTS: &[&str] = &[
    ". [OMP1",
    "=openmp-opt]",
    ": Found thread data sharing",
    ": Could not move globalized",
    ": Value has potential side effects",
    ": Generic-mode kernel is",
];
const TAGS: &[&str] = &["[OMP1", "=openmp-opt]"];

/// The first match decides.
const MEANINGS: &[(&str, OpenMpRemark)] = &[
    ("Moving globalized variable", OpenMpRemark::VariableMoved),
    ("Replaced globalized variable", OpenMpRemark::VariableMoved),
    ("Found thread data sharing", OpenMpRemark::Globalized),
    ("Could not move globalized", OpenMpRemark::AddressEscapes),
    ("Transformed generic-mode kernel", OpenMpRemark::SpmdKernel),
    ("SPMD-mode execution. Add", OpenMpRemark::CallPreventsSpmd),
    ("Value has potential side effects", OpenMpRemark::StatementPreventsSpmd),
    ("Removing unused state machine", OpenMpRemark::KernelWithoutParallelRegion),
    ("Rewriting generic-mode kernel", OpenMpRemark::GenericKernel),
    ("Generic-mode kernel is executed", OpenMpRemark::GenericKernel),
];

/// A cause lies at most so many lines after its kernel or variable. Judged: it is a long loop nest. A cause that the
/// linker has not resolved is kept in any case, because the linker repeats it.
const MAX_LINES_TO_CAUSE: u32 = 100;

#[derive(Default)]
struct ClangRemarkReader {
    /// Each with whether the linker made it.
    remarks: Vec<(Remark, bool)>,
    known: FxHashSet<(Location, Name, bool)>,
    resolved: ResolvedByLinker,
    /// The number of the latest line that was this format's.
    latest_line: u64,
}

#[derive(Default)]
struct ResolvedByLinker {
    kernels: FxHashSet<Location>,
    variables: FxHashSet<Location>,
}

impl ResolvedByLinker {
    fn covers(&self, remark: &Remark) -> bool {
        let RemarkKind::OpenMp(kind) = remark.kind else { return false };
        let (places, max_lines) = match kind {
            OpenMpRemark::GenericKernel | OpenMpRemark::KernelWithoutParallelRegion => (&self.kernels, 0),
            OpenMpRemark::CallPreventsSpmd | OpenMpRemark::StatementPreventsSpmd => (&self.kernels, MAX_LINES_TO_CAUSE),
            OpenMpRemark::Globalized => (&self.variables, 0),
            OpenMpRemark::AddressEscapes => (&self.variables, MAX_LINES_TO_CAUSE),
            OpenMpRemark::SpmdKernel | OpenMpRemark::VariableMoved => return false,
        };
        let Location { file, line } = &remark.location;
        (line.saturating_sub(max_lines)..=*line).any(|line| places.contains(&Location { file: file.clone(), line }))
    }
}

impl ClangRemarkReader {
    fn read_remark(&mut self, line: &Line, out: &mut ReaderOutput) -> Option<LineOutcome> {
        let diagnostic = Diagnostic::parse(line.trimmed());
        let has_heading = diagnostic.message.len() < line.trimmed().len();
        let meaning = meaning_of_phrase(diagnostic.message, MEANINGS);
        let has_tag = contains_any(line.text, TAGS);
        match (meaning, has_tag, has_heading) {
            (Some(_), true, _) | (Some(_), _, true) | (None, true, true) => {}
            // The end of a wrapped remark.
            (None, true, false) => return Some(LineOutcome::Noise),
            _ => return None,
        }
        let location = diagnostic.location(&mut out.names);
        let is_from_linker = diagnostic.is_from_linker;
        match meaning.filter(|_| is_from_linker) {
            Some(OpenMpRemark::SpmdKernel) => self.resolved.kernels.extend(location.clone()),
            Some(OpenMpRemark::VariableMoved) => self.resolved.variables.extend(location.clone()),
            _ => {}
        }
        let (location, text) = (location.unwrap_or_default(), out.names.text(before(diagnostic.message, " [-Rpass")));
        if self.known.insert((location.clone(), text.clone(), is_from_linker)) {
            out.names.count_row();
            let kind = meaning.map_or(RemarkKind::Other, RemarkKind::OpenMp);
            self.remarks.push((
                Remark { location, kind, text, evidence: line.evidence(), ..Remark::default() },
                is_from_linker,
            ));
        }
        Some(LineOutcome::Read)
    }
}

impl Reader for ClangRemarkReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let is_addition = || is_quotation(line.trimmed()) || contains(line.text, "note: could not determine the orig");
        let outcome = match self.read_remark(line, out) {
            Some(outcome) => outcome,
            None if line.at.number == self.latest_line + 1 && is_addition() => LineOutcome::Noise,
            None => return LineOutcome::NotMine,
        };
        self.latest_line = line.at.number;
        outcome
    }

    fn finish(self: Box<Self>, out: &mut ReaderOutput) {
        let mut listing = CompilerSection::default();
        for (remark, is_from_linker) in self.remarks {
            if is_from_linker || !self.resolved.covers(&remark) {
                listing.add_remark(remark, &out.names);
            }
        }
        let platform = &mut listing.section.platform;
        (platform.toolchain, platform.programming_model) = (Some(Toolchain::Llvm), Some(ProgrammingModel::OpenMp));
        listing.emit_remarks(SectionKind::new("clang", Content::CompilerFeedback), FORMAT.name, out);
    }
}
