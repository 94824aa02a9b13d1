//! What NVIDIA's assembler says of each kernel under `-v`.
//!
//! An entry runs from `Compiling entry function` to `Used N registers`. The functions that it calls have
//! `Function properties` too, before or after it, and their spills are not the kernel's.

use offlens_model::{AssembledKernel, Content, Section, SectionKind, Vendor, commands};

use crate::{
    compiler::label_assembled_kernels,
    format::{LineHints, LogFormat},
    line::{Line, cite_evidence},
    output::{ReaderOutput, add_note_once},
    reader::{LineOutcome, Reader, ReaderFactory},
    scan::{around, before, contains, leading_u32, u32_after},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "ptxas resource usage",
    command: commands::PTXAS_FEEDBACK,
    versions: "`ptxas -v`, alone or in a build's log",
    tells: "the registers, shared memory, stack and spills of each kernel, and the occupancy that they allow",
    cannot_tell: "how often a spill runs, or which kernels matter, unless you add a profile",
    units: None,
    opens: |line| message_of(line).is_some(),
    reader_factory: ReaderFactory::of::<PtxasReader>,
    line_hints: LineHints { starts: &[LINE_START], ..LineHints::NONE },
};

const LINE_START: &str = "ptxas info";
const ENTRY_IS_CUT: &str = "Some lines of ptxas are missing, or the lines of two compilations are mixed. So some \
     kernels lack their own figures. Build one file at a time (`make -j1`), and give offlens the whole output.";
const CALLED_FUNCTION_SPILLS: &str = "Some functions on the GPU spill registers. ptxas does not say which kernel \
     calls which function. So no kernel's figures include those spills.";

fn message_of<'a>(line: &Line<'a>) -> Option<&'a str> {
    Some(line.trimmed().strip_prefix(LINE_START)?.trim_ascii_start().strip_prefix(':')?.trim_ascii_start())
}

/// The number before `unit`. Old releases print a sum, as in `24+16 bytes smem`.
fn amount_before(text: &str, unit: &str) -> Option<u64> {
    let terms = around(text, unit)?.0.rsplit([' ', '\t', ',', '>']).next()?;
    terms.split('+').try_fold(0, |sum: u64, term| sum.checked_add(term.parse().ok()?))
}

#[derive(Default)]
struct PtxasReader {
    section: Section,
    /// The entry whose `Used` line has not come yet.
    entry: Option<AssembledKernel>,
    /// The latest function with properties that is not `entry`. In an excerpt, a `Used` line can show it to be one.
    other_function: Option<AssembledKernel>,
    /// Whose stack frame the next line gives.
    awaited_frame: Option<FrameOwner>,
}

enum FrameOwner {
    Entry,
    OtherFunction,
}

impl PtxasReader {
    fn read_message(&mut self, message: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let mut function_named = |name: &str| AssembledKernel {
            name: out.names.name(name),
            evidence: line.evidence(),
            ..AssembledKernel::default()
        };
        if let Some(quoted) = message.strip_prefix("Compiling entry function '") {
            let entry = function_named(before(quoted, "'"));
            self.close_cut_entry();
            self.entry = Some(AssembledKernel { architecture: u32_after(quoted, "' for 'sm_"), ..entry });
            out.names.count_row();
        } else if let Some(name) = message.strip_prefix("Function properties for ") {
            if self.entry.as_ref().is_some_and(|entry| &*entry.name == name) {
                self.awaited_frame = Some(FrameOwner::Entry);
            } else {
                let function = function_named(name);
                self.close_other_function();
                self.other_function = Some(function);
                self.awaited_frame = Some(FrameOwner::OtherFunction);
            }
        } else if let Some(usage) = message.strip_prefix("Used ") {
            return self.read_usage(usage, out);
        } else {
            return LineOutcome::Noise;
        }
        LineOutcome::Read
    }

    /// A function that no `Used` line follows is one that kernels call.
    fn close_other_function(&mut self) {
        if let Some(function) = self.other_function.take().filter(|function| function.spill_store_bytes > Some(0)) {
            add_note_once(&mut self.section.notes, CALLED_FUNCTION_SPILLS, Some(&cite_evidence(&function.evidence)));
        }
    }

    fn read_frame(&mut self, owner: FrameOwner, line: &Line) {
        let function = match owner {
            FrameOwner::Entry => &mut self.entry,
            FrameOwner::OtherFunction => &mut self.other_function,
        };
        let Some(function) = function else { return };
        function.stack_bytes = amount_before(line.text, " bytes stack frame");
        function.spill_store_bytes = amount_before(line.text, " bytes spill stores");
        function.spill_load_bytes = amount_before(line.text, " bytes spill loads");
        if function.spill_store_bytes > Some(0) {
            function.evidence = line.evidence();
        }
    }

    fn read_usage(&mut self, usage: &str, out: &mut ReaderOutput) -> LineOutcome {
        if self.entry.is_some() {
            self.close_other_function();
        } else {
            out.names.count_row();
        }
        let Some(mut kernel) = self.entry.take().or(self.other_function.take()) else {
            self.mark_incomplete();
            return LineOutcome::NotUnderstood;
        };
        kernel.registers = leading_u32(usage).filter(|_| contains(usage, " register"));
        kernel.shared_bytes = amount_before(usage, " bytes smem");
        kernel.stack_bytes = kernel.stack_bytes.or(amount_before(usage, " bytes lmem"));
        self.section.compiler.assembled.push(kernel);
        LineOutcome::Read
    }

    fn close_cut_entry(&mut self) {
        if let Some(entry) = self.entry.take() {
            self.section.compiler.assembled.push(entry);
            self.mark_incomplete();
        }
    }

    fn mark_incomplete(&mut self) {
        self.section.scope.incomplete = true;
        add_note_once(&mut self.section.notes, ENTRY_IS_CUT, None);
    }
}

impl Reader for PtxasReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let outcome = if let Some(owner) = self.awaited_frame.take_if(|_| contains(line.text, " bytes stack frame")) {
            self.read_frame(owner, line);
            LineOutcome::Read
        } else if let Some(message) = message_of(line) {
            self.awaited_frame = None;
            self.read_message(message, line, out)
        } else {
            return LineOutcome::NotMine;
        };
        if self.section.first.number == 0 {
            self.section.first = line.at;
        }
        self.section.last = line.at;
        outcome
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.close_cut_entry();
        self.close_other_function();
        let mut section = self.section;
        if section.compiler.assembled.is_empty() {
            out.notes.append(&mut section.notes);
            return;
        }
        section.kind = SectionKind::new("ptxas", Content::CompilerFeedback);
        section.title = FORMAT.name.into();
        section.platform.device.vendor = Some(Vendor::Nvidia);
        label_assembled_kernels(&mut section);
        out.sections.push(section);
    }
}
