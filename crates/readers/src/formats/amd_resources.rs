//! What AMD's compiler says of each kernel's registers and memory.
//!
//! It says so in three forms: as remarks, as the comments under `; Kernel info:` in the assembly, and as the metadata at
//! the assembly's end. Only the metadata of an assembly has the spills, so it completes the kernel of the same name.

use offlens_model::{
    AmdResources, AssembledKernel, Content, Language, Name, Position, Section, SectionKind, Vendor, commands,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    compiler::{Diagnostic, is_quotation, label_assembled_kernels},
    format::{LineHints, LogFormat},
    line::Line,
    output::{ReaderOutput, add_note_once},
    reader::{DeclinedLines, LineOutcome, Reader, ReaderFactory},
    scan::{after, around, before, before_any, contains_any, leading_u32, starts_with_any},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "AMD kernel resource usage",
    command: commands::AMD_RESOURCES,
    versions: "the remarks of hipcc and Clang, and the kernel info and metadata in their assembly",
    tells: "the registers, LDS, scratch memory and spills of each kernel, and the occupancy that they allow",
    cannot_tell: "how often a spill runs, or which kernels matter, unless you add a profile",
    units: None,
    opens: |line| starts_with_any(line.trimmed(), OPENING_STARTS) || contains_any(line.text, OPENING_PARTS),
    reader_factory: ReaderFactory::of::<AmdResourceReader>,
    line_hints: LineHints::NONE,
};

const OPENING_STARTS: &[&str] = &[
    "Function Name: ",
    "SGPRs: ",
    "TotalSGPRs: ",
    "VGPRs: ",
    ".amdgcn_target ",
    ".amdhsa_kernel ",
    "; Kernel info:",
    "; NumVgprs: ",
    ".group_segment_fixed_size: ",
];
const OPENING_PARTS: &[&str] = &[": Function Name: ", " VGPRs: ", " VGPRs Spill: ", "=kernel-resource-usage]"];

const ENTRY_IS_CUT: &str = "Some lines of the resource usage are missing, or the lines of two compilations are \
     mixed. So some kernels lack figures. Build one file at a time (`make -j1`), and give offlens the whole \
     output.";
const NAME_IS_MISSING: &str = "A kernel's resource usage lacks the line with the kernel's name. So offlens cannot find that kernel in a \
     profile.";
const LISTED_AGAIN: &str = "A kernel is listed more than once, as in a build for several GPUs. The remarks do not \
     name the GPU, so the report shows the entry that spills most. Build for one GPU to be sure of the figures.";
const DYNAMIC_STACK: &str = "A kernel has recursion or calls through a pointer, so it may use more scratch memory than \
    the compiler says.";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Figure {
    ScalarRegisters,
    VectorRegisters,
    MatrixRegisters,
    Scratch,
    Waves,
    ScalarSpills,
    VectorSpills,
    Shared,
}

/// The keys of each figure in remarks, in comments and in metadata. The metadata's `vgpr_count` includes the matrix
/// registers.
const FIGURES: &[(Figure, &[&str])] = &[
    (Figure::ScalarRegisters, &["SGPRs", "TotalSGPRs", "; NumSgprs", "; TotalNumSgprs", ".sgpr_count"]),
    (Figure::VectorRegisters, &["VGPRs", "; NumVgprs", ".vgpr_count"]),
    (Figure::MatrixRegisters, &["AGPRs", "; NumAgprs"]),
    (
        Figure::Scratch,
        &["ScratchSize [bytes/lane]", "ScratchSize [bytes/thread]", "; ScratchSize", ".private_segment_fixed_size"],
    ),
    (Figure::Waves, &["Occupancy [waves/SIMD]", "; Occupancy"]),
    (Figure::ScalarSpills, &["SGPRs Spill", ".sgpr_spill_count"]),
    (Figure::VectorSpills, &["VGPRs Spill", ".vgpr_spill_count"]),
    (Figure::Shared, &["LDS Size [bytes/block]", "; LDSByteSize", ".group_segment_fixed_size"]),
];

/// The beginnings of directives, comments, labels and instructions.
const ASSEMBLY_STARTS: &[&str] =
    &[".", ";", "- ", "---", "amdhsa.", "_", "v_", "s_", "ds_", "global_", "buffer_", "flat_", "scratch_"];

/// The figures of one kernel in one form.
#[derive(Default)]
struct Entry {
    kernel: AssembledKernel,
    first: Position,
    /// In the order of [`Figure`]. One that was listed without a number is `Some(None)`.
    figures: [Option<Option<u32>>; 8],
    is_metadata: bool,
    is_comment: bool,
}

#[derive(Default)]
struct AmdResourceReader {
    section: Section,
    entry: Option<Entry>,
    /// A program may print a bare `Function Name:` too, so that line is this format's only once a figure follows.
    unconfirmed_name: DeclinedLines,
    /// The kernels of the current assembly, as indices into the section's.
    in_assembly: FxHashMap<Name, usize>,
    is_assembly: bool,
    /// The comments that follow are on a function that kernels call.
    is_in_called_function: bool,
    target: Option<Name>,
    /// The number of the latest line that was this format's.
    latest_line: u64,
}

impl AmdResourceReader {
    fn read_line(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let diagnostic = Diagnostic::parse(line.trimmed());
        let message = before(diagnostic.message, " [-Rpass");
        let (key, value) = around(message, ": ").unwrap_or((message, ""));
        if let Some(&(figure, _)) = FIGURES.iter().find(|(_, keys)| keys.contains(&key)) {
            return self.read_figure(figure, key, value.trim_ascii(), &diagnostic, line, out);
        }
        match key {
            "Function Name" => {
                let location = diagnostic.location(&mut out.names);
                let kernel = &mut self.begin_entry(line, out).kernel;
                (kernel.name, kernel.location) = (out.names.name(value.trim_ascii()), location);
                if message.len() == line.trimmed().len() {
                    self.unconfirmed_name.add(line);
                    return LineOutcome::NotMine;
                }
            }
            "Dynamic Stack" if value == "True" => {
                add_note_once(&mut self.section.notes, DYNAMIC_STACK, Some(&line.cite()));
            }
            "Dynamic Stack" => {}
            _ if line.at.number == self.latest_line + 1 && is_quotation(line.trimmed()) => return LineOutcome::Noise,
            _ => return self.read_assembly(message, line, out),
        }
        LineOutcome::Read
    }

    fn read_assembly(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if starts_with_any(text, &[".amdgcn_target ", "amdhsa.target:"]) {
            self.end_entry(out);
            let id = after(text, "-gfx").map(|id| format!("gfx{}", before_any(id, &[":", "\"", "'", "+"])));
            self.set_target(id.map(|id| out.names.name(&id)), text.starts_with('.'));
        } else if let Some(name) = text.strip_prefix(".amdhsa_kernel ") {
            self.begin_entry(line, out).kernel.name = out.names.name(name);
        } else if text == "; Kernel info:" {
            self.is_in_called_function = false;
        } else if text == "; Function info:" {
            self.end_entry(out);
            self.is_in_called_function = true;
        } else if let Some(name) = text.strip_prefix(".name:")
            && let Some(entry) = self.entry.as_mut().filter(|entry| entry.is_metadata && entry.kernel.name.is_empty())
        {
            entry.kernel.name = out.names.name(name.trim_matches([' ', '\'']));
        } else if self.is_assembly && starts_with_any(text, ASSEMBLY_STARTS) {
            return LineOutcome::Noise;
        } else {
            return LineOutcome::NotMine;
        }
        self.is_assembly = true;
        LineOutcome::Read
    }

    /// An assembly names its target first, and metadata names it last.
    fn set_target(&mut self, target: Option<Name>, is_first: bool) {
        for (_, index) in self.in_assembly.drain().filter(|_| !is_first) {
            self.section.compiler.assembled[index].amd.get_or_insert_default().target = target.clone();
        }
        self.target = target.filter(|_| is_first);
    }

    fn read_figure(
        &mut self,
        figure: Figure,
        key: &str,
        value: &str,
        diagnostic: &Diagnostic,
        line: &Line,
        out: &mut ReaderOutput,
    ) -> LineOutcome {
        let (is_metadata, is_comment) = (key.starts_with('.'), key.starts_with(';'));
        self.is_assembly = is_metadata || is_comment;
        if is_comment && self.is_in_called_function {
            return LineOutcome::Noise;
        }
        let location = diagnostic.location(&mut out.names);
        let is_of_open_entry = self.entry.as_ref().is_some_and(|entry| {
            entry.figures[figure as usize].is_none()
                && entry.is_metadata == is_metadata
                && (location.is_none() || entry.kernel.location == location)
        });
        if is_of_open_entry {
            out.reclaimed_lines = std::mem::take(&mut self.unconfirmed_name);
        } else {
            self.begin_entry(line, out).kernel.location = location;
        }
        let entry = self.entry.get_or_insert_default();
        (entry.is_metadata, entry.is_comment) = (is_metadata, is_comment);
        // With a call into another file, the compiler prints a formula in place of a number.
        let number = leading_u32(value).filter(|_| before(value, " ").bytes().all(|byte| byte.is_ascii_digit()));
        entry.figures[figure as usize] = Some(number);
        if figure == Figure::VectorRegisters || (figure == Figure::VectorSpills && number > Some(0)) {
            entry.kernel.evidence = line.evidence();
        }
        if self.section.first.number == 0 {
            self.section.first = entry.first;
        }
        LineOutcome::Read
    }

    fn begin_entry(&mut self, line: &Line, out: &mut ReaderOutput) -> &mut Entry {
        self.end_entry(out);
        self.unconfirmed_name = DeclinedLines::default();
        let kernel = AssembledKernel { evidence: line.evidence(), ..AssembledKernel::default() };
        self.entry.insert(Entry { kernel, first: line.at, ..Entry::default() })
    }

    fn end_entry(&mut self, out: &mut ReaderOutput) {
        let Some(Entry { mut kernel, figures, is_metadata, is_comment, .. }) = self.entry.take() else { return };
        let [
            scalar_registers,
            registers,
            matrix_registers,
            scratch,
            waves_per_simd,
            scalar_spills,
            vector_spills,
            shared,
        ] = figures.map(Option::flatten);
        let is_remark = !is_metadata && !is_comment;
        // Older releases list called functions too, with no occupancy and no LDS.
        if figures == [None; 8] || (is_remark && waves_per_simd == Some(0) && shared.is_none()) {
            return;
        }
        let kernels = &mut self.section.compiler.assembled;
        if let Some(&index) = self.in_assembly.get(&kernel.name).filter(|_| is_metadata) {
            let amd = kernels[index].amd.get_or_insert_default();
            (amd.vector_spills, amd.scalar_spills) = (vector_spills, scalar_spills);
            if vector_spills > Some(0) {
                kernels[index].evidence = kernel.evidence;
            }
            return;
        }
        if kernel.name.is_empty() {
            add_note_once(&mut self.section.notes, NAME_IS_MISSING, None);
            let place = kernel.location.as_ref().map_or(format!("kernel #{}", kernels.len() + 1), ToString::to_string);
            kernel.label = out.names.name(&place);
            kernel.name = kernel.label.clone();
        }
        if [Figure::VectorRegisters, Figure::Scratch].iter().any(|&figure| figures[figure as usize].is_none()) {
            self.section.scope.incomplete = true;
            add_note_once(&mut self.section.notes, ENTRY_IS_CUT, None);
        }
        if !is_remark {
            self.in_assembly.insert(kernel.name.clone(), kernels.len());
        }
        let target = self.target.clone();
        out.names.count_row();
        kernels.push(AssembledKernel {
            registers,
            shared_bytes: shared.map(u64::from),
            stack_bytes: scratch.map(u64::from),
            amd: Some(AmdResources {
                target,
                matrix_registers,
                scalar_registers,
                vector_spills,
                scalar_spills,
                waves_per_simd,
            }),
            ..kernel
        });
    }
}

/// Whether one name has several entries that differ, and that do not say which GPU each is for.
fn has_rival_entries(kernels: &[AssembledKernel]) -> bool {
    let untargeted = || kernels.iter().filter(|kernel| kernel.amd.as_ref().is_some_and(|amd| amd.target.is_none()));
    let names: FxHashSet<&Name> = untargeted().map(|kernel| &kernel.name).collect();
    let entries: FxHashSet<_> =
        untargeted().map(|kernel| (&kernel.name, kernel.registers, kernel.stack_bytes)).collect();
    entries.len() > names.len()
}

impl Reader for AmdResourceReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let outcome = self.read_line(line, out);
        if outcome != LineOutcome::NotMine {
            (self.latest_line, self.section.last) = (line.at.number, line.at);
        }
        outcome
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_entry(out);
        let mut section = self.section;
        let Some(first) = section.compiler.assembled.first() else { return };
        let file = first.location.as_ref().and_then(|location| location.file.as_deref());
        section.platform.language = file.and_then(Language::of_file);
        section.platform.device.vendor = Some(Vendor::Amd);
        section.kind = SectionKind::new("amd-resources", Content::CompilerFeedback);
        section.title = FORMAT.name.into();
        if has_rival_entries(&section.compiler.assembled) {
            add_note_once(&mut section.notes, LISTED_AGAIN, None);
        }
        label_assembled_kernels(&mut section);
        out.sections.push(section);
    }
}
