//! What the readers of offload runtimes have in common: one process's section, its notes and its errors.

use nom::{Parser, character::complete::char, combinator::opt, sequence::terminated};
use offlens_model::{
    record::{Recorder, Site},
    *,
};

use crate::{
    line::Line,
    reader::{Claim, Output},
    scan::{around, has, number, place},
    table::decimal,
};

/// Distinct errors kept for one process.
const ERRORS: usize = 32;
/// Ranks listed for one error.
const FAILED_RANKS: usize = 1024;

#[derive(Default)]
pub struct Trace {
    pub recorder: Recorder,
    device: Option<u64>,
    /// A prompt or the output of `time` has followed, so any further event is another run's.
    ended: bool,
}

impl Trace {
    /// Extends the section to this line, unless it is another's.
    #[inline]
    pub fn claim(&mut self, line: &Line, claim: Claim) -> Claim {
        let section = &mut self.recorder.section;
        if claim != Claim::NotMine {
            if section.first.number == 0 {
                section.first = line.at;
            }
            section.last = line.at;
        }
        claim
    }

    /// Says `text` once, with the first line that gave cause.
    pub fn note(&mut self, text: &str, line: Option<&Line>) {
        let notes = &mut self.recorder.section.notes;
        if notes.iter().all(|note| note.text != text) {
            notes.push(Note { text: text.into(), evidence: line.map(|line| line.cite().evidence()) });
        }
    }

    /// An array that goes to two devices is not sent twice, so with several its history means nothing.
    #[inline]
    pub fn on_device(&mut self, device: u64, line: &Line) {
        if *self.device.get_or_insert(device) != device && !self.recorder.section.scope.interleaved {
            self.recorder.section.scope.interleaved = true;
            self.note("The lines of several devices are mixed, so only their sums are used.", Some(line));
        }
    }

    /// Counts an error, as a repetition where it agrees with an earlier one.
    pub fn error(&mut self, error: RuntimeError) {
        let errors = &mut self.recorder.section.errors;
        let same = |seen: &&mut RuntimeError| {
            (seen.kind, &seen.variable, &seen.location) == (error.kind, &error.variable, &error.location)
                && (seen.kind != ErrorKind::Other || seen.message == error.message)
        };
        if let Some(seen) = errors.iter_mut().find(same) {
            seen.count += 1;
        } else if errors.len() < ERRORS {
            errors.push(error);
        }
    }

    /// Reads what `time`, `srun` and the shell print after the program.
    pub fn epilogue(&mut self, line: &Line) -> Claim {
        let section = &mut self.recorder.section;
        if let Some((tasks, error)) = failed_tasks(line.trimmed()).zip(section.errors.last_mut()) {
            error.ranks.extend(tasks.take(FAILED_RANKS.saturating_sub(error.ranks.len())));
            return Claim::Read;
        }
        if section.first.number == 0 {
            return Claim::NotMine;
        }
        let seconds = elapsed(line.trimmed()).filter(|_| !self.ended);
        self.ended |= seconds.is_some() || is_prompt(line.trimmed());
        section.wall_seconds = section.wall_seconds.or(seconds);
        if seconds.is_some() { Claim::Read } else { Claim::NotMine }
    }

    /// Whether the run is over. One of several mixed ranks ends while the others go on.
    #[inline]
    pub fn has_ended(&self) -> bool {
        self.ended && !self.recorder.section.scope.interleaved
    }

    /// Emits the section, unless it shows nothing.
    pub fn emit(self, kind: SectionKind, title: &str, toolchain: Option<Toolchain>, out: &mut Output) {
        let mut section = self.recorder.finish();
        section.platform.toolchain = toolchain;
        emit(section, kind, title, out);
    }
}

/// From `file:line`. Line 0 is a runtime's way of saying that it does not know.
pub fn site_at(names: &mut Names, text: &str) -> Option<Site> {
    let (file, line) = place(text).filter(|&(_, line)| line > 0)?;
    Some(Site { file: Some(names.id(file)), line })
}

pub fn emit(mut section: Section, kind: SectionKind, title: &str, out: &mut Output) {
    let Section {
        gpu: GpuActivity { kernels, transfers, allocations, .. },
        host: HostActivity { calls, .. },
        errors,
        scope,
        platform: Platform { device, .. },
        ..
    } = &section;
    let listed = kernels.len() + transfers.len() + allocations.len() + calls.len() + errors.len();
    if listed == 0 && !scope.copies && !scope.incomplete && device.name.is_none() {
        return;
    }
    let places = kernels.iter().map(|kernel| &kernel.location).chain(transfers.iter().map(|row| &row.location));
    let mut places = places.chain(errors.iter().map(|error| &error.location)).flatten();
    section.platform.language =
        places.find_map(|place| language_of(place.file.as_deref()?)).or(section.platform.language);
    (section.kind, section.title) = (kind, title.into());
    section.scope.runtime = true;
    out.sections.push(section);
}

/// An error that this line reports, with nothing known of it but its kind.
pub fn error_on(line: &Line, kind: ErrorKind) -> RuntimeError {
    let evidence = line.cite().evidence();
    RuntimeError { kind, message: evidence.text.clone(), count: 1, evidence, ..RuntimeError::default() }
}

/// The language of a source file, by its ending.
pub fn language_of(file: &str) -> Option<Language> {
    let ending = file.rsplit_once('.')?.1;
    let among = |endings: &[&str]| endings.iter().any(|known| known.eq_ignore_ascii_case(ending));
    if among(&["f", "f90", "f95", "f03", "f08", "f18", "f77", "for", "ftn", "fpp", "fypp", "cuf"]) {
        return Some(Language::Fortran);
    }
    among(&["c", "cc", "cpp", "cxx", "c++", "h", "hh", "hpp", "hxx", "cu", "hip"]).then_some(Language::C)
}

/// `$ ./app`, or `user@host:~$ ./app`.
fn is_prompt(text: &str) -> bool {
    around(text, "$ ").is_some_and(|(before, _)| before.is_empty() || has(before, "@"))
}

/// `srun: error: node1: tasks 1-3,7: Exited with exit code 1`. Not those that were then terminated or killed.
fn failed_tasks(text: &str) -> Option<impl Iterator<Item = u32>> {
    let (list, fate) = around(around(text.strip_prefix("srun: error: ")?, ": task")?.1, ": ")?;
    let spans = list.trim_start_matches(['s', ' ']).split(',').filter_map(|span| {
        let (first, last) = around(span, "-").unwrap_or((span, span));
        Some(first.parse().ok()?..=last.parse().ok()?)
    });
    (!matches!(fate, "Terminated" | "Killed")).then(|| spans.flatten())
}

/// `real 1m39.310s` from a shell, or `93.92user 4.44system 1:39.31elapsed` from GNU time.
fn elapsed(text: &str) -> Option<f64> {
    let (clock, separator) = match text.strip_prefix("real") {
        Some(rest) => (rest.trim_ascii_start().strip_suffix('s')?, 'm'),
        None if text.ends_with("maxresident)k") => (around(around(text, "system ")?.1, "elapsed")?.0, ':'),
        None => return None,
    };
    let mut whole = opt(terminated(number, char(separator)));
    let (rest, first) = whole.parse(clock).ok()?;
    let (rest, second) = whole.parse(rest).ok()?;
    let minutes = [first, second].into_iter().flatten().fold(0.0, |sum, part| sum * 60.0 + part as f64);
    let seconds =
        decimal(rest).filter(|&seconds| seconds < 1e9 && rest.ends_with(|last: char| last.is_ascii_digit()))?;
    Some(minutes * 60.0 + seconds)
}
