//! What the readers of offload runtimes have in common: one process's section, its notes and its errors.

use offlens_model::{
    ErrorKind, Language, Names, RuntimeError, Section, SectionKind, Toolchain, limits,
    record::{ArrayRef, Recorder, Site},
};

use crate::{
    line::Line,
    output::{ReaderOutput, add_note_once},
    reader::LineOutcome,
    scan::{split_final_number, without_bounds},
    shell,
};

/// Judged: a program stops at its first error, so more distinct ones than this only repeat a cause.
const MAX_DISTINCT_ERRORS: usize = 32;

/// A runtime's account of one run of one process, while it is being read.
#[derive(Default)]
pub struct RuntimeSection {
    pub recorder: Recorder,
    first_device: Option<u64>,
    /// A prompt or the output of `time` has followed, so any further event is another run's.
    program_has_exited: bool,
}

impl RuntimeSection {
    #[inline]
    pub fn section(&mut self) -> &mut Section {
        &mut self.recorder.section
    }

    /// Extends the section to this line, unless the line is another reader's. Returns the same `outcome`.
    #[inline]
    pub fn extend_to(&mut self, line: &Line, outcome: LineOutcome) -> LineOutcome {
        if outcome != LineOutcome::NotMine {
            if !self.has_begun() {
                self.section().first = line.at;
            }
            self.section().last = line.at;
        }
        outcome
    }

    #[inline]
    fn has_begun(&self) -> bool {
        self.recorder.section.first.number > 0
    }

    /// Adds a note, once.
    pub fn note(&mut self, text: &str, line: Option<&Line>) {
        add_note_once(&mut self.section().notes, text, line.map(Line::cite).as_ref());
    }

    /// An array that goes to two devices is not sent twice, so with several devices its history means nothing.
    #[inline]
    pub fn observe_device(&mut self, device: u64, line: &Line) {
        if *self.first_device.get_or_insert(device) != device && !self.section().scope.interleaved {
            self.section().scope.interleaved = true;
            self.note("The lines of several GPUs are mixed, so offlens uses only their sums.", Some(line));
        }
    }

    /// Adds an error, or counts it as a repetition if it agrees with an earlier one.
    pub fn add_error(&mut self, error: RuntimeError) {
        let errors = &mut self.section().errors;
        if let Some(earlier) = errors.iter_mut().find(|earlier| is_same_error(earlier, &error)) {
            earlier.count += 1;
        } else if errors.len() < MAX_DISTINCT_ERRORS {
            errors.push(error);
        } else {
            let text = format!(
                "A process reports more than {MAX_DISTINCT_ERRORS} different errors. offlens does not analyse the \
                 later errors."
            );
            self.note(&text, None);
        }
    }

    /// Reads what `srun`, `time` and the shell print after the program.
    pub fn read_shell_line(&mut self, line: &Line) -> LineOutcome {
        let text = line.trimmed();
        if let Some(error) = self.section().errors.last_mut()
            && let Some(failed_ranks) = shell::ranks_that_srun_saw_fail(text)
        {
            let room = limits::RANKS.saturating_sub(error.ranks.len());
            error.ranks.extend(failed_ranks.take(room));
            return LineOutcome::Read;
        }
        if !self.has_begun() || self.program_has_exited {
            return LineOutcome::NotMine;
        }
        if let Some(seconds) = shell::elapsed_seconds(text) {
            self.program_has_exited = true;
            self.section().wall_seconds.get_or_insert(seconds);
            return LineOutcome::Read;
        }
        self.program_has_exited = shell::is_prompt(text);
        LineOutcome::NotMine
    }

    /// Whether the run is over. Of several mixed ranks one may end while the others go on, so their run never is.
    #[inline]
    pub fn run_has_ended(&self) -> bool {
        self.program_has_exited && !self.recorder.section.scope.interleaved
    }

    /// Emits the section, unless it shows nothing.
    pub fn emit(self, kind: SectionKind, title: &str, toolchain: Option<Toolchain>, out: &mut ReaderOutput) {
        let mut section = self.recorder.finish();
        section.platform.toolchain = toolchain;
        emit_runtime_section(section, kind, title, out);
    }
}

/// Errors of no known kind are told apart by their message.
fn is_same_error(one: &RuntimeError, other: &RuntimeError) -> bool {
    one.kind == other.kind
        && one.variable == other.variable
        && one.location == other.location
        && (one.kind != ErrorKind::Other || one.message == other.message)
}

/// As [`RuntimeSection::emit`], for a reader that has finished the recorder itself.
pub fn emit_runtime_section(mut section: Section, kind: SectionKind, title: &str, out: &mut ReaderOutput) {
    if shows_nothing(&section) {
        return;
    }
    section.platform.language = language_of_source_files(&section).or(section.platform.language);
    section.kind = kind;
    section.title = title.into();
    section.scope.runtime = true;
    out.sections.push(section);
}

fn shows_nothing(section: &Section) -> bool {
    section.gpu.kernels.is_empty()
        && section.gpu.transfers.is_empty()
        && section.gpu.allocations.is_empty()
        && section.host.calls.is_empty()
        && section.errors.is_empty()
        && !section.scope.copies
        && !section.scope.incomplete
        && section.platform.device.name.is_none()
}

fn language_of_source_files(section: &Section) -> Option<Language> {
    let of_kernels = section.gpu.kernels.iter().map(|kernel| &kernel.location);
    let of_transfers = section.gpu.transfers.iter().map(|transfer| &transfer.location);
    let of_errors = section.errors.iter().map(|error| &error.location);
    let mut locations = of_kernels.chain(of_transfers).chain(of_errors).flatten();
    locations.find_map(|location| Language::of_file(location.file.as_deref()?))
}

/// Parses `file:line`, where the file may hold colons of its own. A runtime that does not know the line prints 0.
pub fn parse_site(text: &str, names: &mut Names) -> Option<Site> {
    let (file, line) = split_final_number(text, ':')?;
    let line = u32::try_from(line).ok()?;
    if line == 0 {
        return None;
    }
    Some(Site { file: Some(names.file_id(file)), line })
}

/// The array that a log names, with its bounds where it prints any. Fortran's `u(:,:)` is the whole of `u`.
pub fn named_array(text: &str, names: &mut Names) -> ArrayRef {
    let (name, bounds) = text.split_at(without_bounds(text).len());
    let name = Some(names.array_id(name));
    let spelling = if bounds.is_empty() {
        None
    } else if bounds.bytes().all(|byte| b"(:,)".contains(&byte)) {
        name
    } else {
        Some(names.id(text))
    };
    ArrayRef { name, spelling, ..ArrayRef::default() }
}

/// An error that this line reports, with nothing known of it but its kind.
pub fn error_from_line(line: &Line, kind: ErrorKind) -> RuntimeError {
    let evidence = line.evidence();
    RuntimeError { kind, message: evidence.text.clone(), count: 1, evidence, ..RuntimeError::default() }
}
