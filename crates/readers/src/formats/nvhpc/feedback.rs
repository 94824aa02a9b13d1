//! `-Minfo`: what the compiler did with each loop and data clause.
//!
//! These are plans made at compile time: no sizes, counts or times, and a copy that it lists is free
//! inside a caller's data region. It seldom names the file, and does not mark every device routine.

use nom::{
    Parser,
    character::complete::{char, space1},
    sequence::terminated,
};
use offlens_model::{
    CompiledKernel, Content, Language, Location, Name, Names, Position, Remark, RemarkKind, ScheduledLoop, SectionKind,
    Toolchain,
};

use super::message::{self, Message};
use crate::{
    compiler::CompilerSection,
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    reader::{DeclinedLines, LineOutcome, Reader, ReaderFactory},
    scan::{contains, decimal_u32, meaning_of_phrase},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "NVHPC compiler feedback",
    command: "nvfortran -acc -Minfo=all app.f90 2> minfo.txt",
    versions: "PGI 2010 to NVHPC 25; `-acc`, `-mp=gpu`, `-stdpar` and the vectoriser",
    tells: "each kernel's schedule and data clauses, and what kept a loop serial; paste the source beside it",
    cannot_tell: "sizes, counts or times; whether a listed copy happens at run time",
    units: None,
    opens: |line| {
        let text = line.trimmed();
        is_heading(text)
            || is_command(text)
            || message::failure(text).is_some()
            || numbered(text).is_some_and(|(text, _)| message::parse(text).is_some())
    },
    reader_factory: ReaderFactory::of::<Feedback>,
    line_hints: LineHints::NONE,
};

/// Nesting deeper than any compiler's.
const DEPTH: usize = 64;

/// A numbered line. Its message, and those that continue it, start in `column`.
#[derive(Clone)]
struct Entry {
    column: usize,
    line: u32,
    /// The file that the entries nested in it belong to.
    include: Option<Name>,
    id: u64,
    is_schedule: bool,
}

/// Device code that may yet turn out to be a routine's.
struct Candidate {
    kernel: CompiledKernel,
    entry: u64,
    announced: bool,
    /// Its directive asks for threads, so it is parallel even with no schedule to show it.
    threaded: bool,
    capability: (u64, u64),
}

#[derive(Default)]
struct Feedback {
    listing: CompilerSection,
    file: Option<Name>,
    routine: Routine,
    /// Headings and commands count only once a message follows them.
    heading: Option<Name>,
    next_file: Option<Option<Name>>,
    passed: DeclinedLines,
    /// The line after the latest message or heading.
    next_line: u64,
    after_message: bool,
    /// A message that was wrapped, and its column.
    unfinished: Option<(String, usize, Position)>,
}

#[derive(Default)]
struct Routine {
    name: Option<Name>,
    open: Vec<Entry>,
    entries: u64,
    candidates: Vec<Candidate>,
    /// Schedules belong to the last candidate, not to a routine or the host's fallback.
    scheduling: bool,
    routine_entry: Option<u64>,
    threaded: bool,
    has_data: bool,
}

fn numbered(text: &str) -> Option<(&str, u32)> {
    terminated(decimal_u32, (char(','), space1)).parse(text).ok()
}

/// A routine's name or signature, or a file's name, and a colon.
fn is_heading(text: &str) -> bool {
    let Some(name) = text.strip_suffix(':') else { return false };
    let starts = name.starts_with(|first: char| first.is_ascii_alphabetic() || "_./".contains(first));
    starts && (contains(name, "(") || !contains(name, " "))
}

/// Where a numbered line begins amid another.
fn glued(text: &str) -> Option<usize> {
    let rest = &text[text.find(")     ")? + 1..];
    numbered(rest.trim_ascii_start()).map(|_| text.len() - rest.len())
}

fn is_command(text: &str) -> bool {
    contains(text, "-Minfo")
}

impl Reader for Feedback {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        // A notebook may have lost the break between two lines.
        let Some(at) = glued(line.text).filter(|_| self.after_message) else { return self.line(line, out) };
        self.line(&Line { text: &line.text[..at], ..*line }, out);
        self.line(&Line { text: &line.text[at..], ..*line }, out)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.finish_wrapped(None, out);
        self.end_routine();
        self.listing.emit(SectionKind::new("nvhpc", Content::CompilerFeedback), FORMAT.name, Toolchain::Nvhpc, out);
    }
}

impl Feedback {
    fn line(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        // Other ranks' lines may lie between, so only a line that is none of ours ends a listing.
        let follows = std::mem::take(&mut self.after_message);
        if let Some((file, number)) = message::failure(text) {
            let (location, evidence) =
                (Location { file: file.map(|file| out.names.name(file)), line: number }, line.evidence());
            let (kind, text) = (RemarkKind::Failure, evidence.text.clone());
            self.listing.add_remark(Remark { location, kind, text, evidence, ..Remark::default() }, &out.names);
            self.next_line = line.at.number + 1;
            return LineOutcome::Read;
        }
        let entry = numbered(text);
        let body = entry.map_or(text, |(body, _)| body);
        let (column, known) = (line.text.len() - body.len(), message::parse(body).is_some());
        if self.finish_wrapped((entry.is_none() && !known).then_some(text), out) {
            self.after_message = true;
            return LineOutcome::Read;
        }
        let aligned = self.routine.open.iter().any(|entry| entry.column == column && column >= 8);
        let worded = body.starts_with(char::is_alphabetic) && follows && line.at.number == self.next_line && aligned;
        if !(worded || (known && (entry.is_some() || follows))) {
            self.after_message = follows && text.is_empty();
            self.other_line(line);
            return LineOutcome::NotMine;
        }
        if let Some((_, number)) = entry {
            self.begin_entry(column, number, line, out);
        }
        (self.after_message, self.next_line) = (true, line.at.number + 1);
        if message::is_unfinished(body) {
            self.unfinished = Some((body.into(), column, line.at));
        } else {
            self.message(body, column, line, out);
        }
        LineOutcome::Read
    }

    fn other_line(&mut self, line: &Line) {
        let text = line.trimmed();
        if line.at.number != self.next_line {
            self.passed = DeclinedLines::default();
        }
        if is_command(text) {
            let mut sources = text.split(' ').filter(|word| Language::of_file(word).is_some());
            self.next_file = Some(sources.next().filter(|_| sources.next().is_none()).map(Name::from));
        } else if let Some(name) = text.strip_suffix(':').filter(|_| is_heading(text)) {
            match Language::of_file(name).filter(|_| !contains(name, "(")) {
                Some(_) => self.next_file = Some(Some(name.into())),
                None => self.heading = Some(name.into()),
            }
        } else {
            self.heading.take_if(|_| !text.is_empty());
            return;
        }
        self.passed.add(line);
        self.next_line = line.at.number + 1;
    }

    /// Reads a wrapped message, with its `rest` if that has come. Returns whether it had.
    fn finish_wrapped(&mut self, rest: Option<&str>, out: &mut ReaderOutput) -> bool {
        let Some((mut text, column, at)) = self.unfinished.take() else { return false };
        let rest = rest.filter(|rest| !rest.is_empty() && !is_heading(rest));
        if let Some(rest) = rest {
            text = format!("{text}{}{rest}", if contains(&text, "(") { "" } else { " " });
        }
        self.message(&text, column, &Line { text: &text, at }, out);
        rest.is_some()
    }

    fn begin_entry(&mut self, column: usize, number: u32, line: &Line, out: &mut ReaderOutput) {
        let passed = std::mem::take(&mut self.passed);
        if line.at.number == self.next_line {
            out.reclaimed_lines = passed;
        }
        if self.heading.is_some() || self.next_file.is_some() {
            self.end_routine();
            self.routine.name = self.heading.take().map(|name| out.names.name(&name));
            self.file = self.next_file.take().unwrap_or(self.file.take());
        }
        let Routine { open, entries, .. } = &mut self.routine;
        open.retain(|entry| entry.column + 2 <= column);
        open.truncate(DEPTH);
        *entries += 1;
        open.push(Entry { column, line: number, include: None, id: *entries, is_schedule: false });
    }

    fn message(&mut self, text: &str, column: usize, line: &Line, out: &mut ReaderOutput) {
        let message = message::parse(text).unwrap_or(Message::Remark(RemarkKind::Other));
        let is_schedule = matches!(message, Message::Schedule { .. } | Message::Collapsed | Message::Registers { .. });
        // Where a page has dropped the indentation, a message continues the latest entry of its sort.
        let open = &mut self.routine.open;
        let of_sort = || open.iter().rposition(|entry| is_schedule || !entry.is_schedule).or(open.len().checked_sub(1));
        let Some(at) = open.iter().rposition(|entry| entry.column == column).or_else(of_sort) else { return };
        open[at].is_schedule |= is_schedule;
        let file = open[..at].iter().rev().find_map(|entry| entry.include.clone()).or_else(|| self.file.clone());
        let (location, entry) = (Location { file, line: open[at].line }, open[at].id);
        let kind = match message {
            Message::Include(file) => return open[at].include = Some(out.names.name(file)),
            Message::Remark(kind) => kind,
            Message::Kernel { .. } => RemarkKind::Kernel,
            Message::Schedule { .. } | Message::Collapsed => RemarkKind::Schedule,
            _ => RemarkKind::Other,
        };
        self.routine.learn(message, text, entry, &location, line, &mut out.names);
        let section = &mut self.listing.section;
        section.platform.programming_model =
            section.platform.programming_model.or_else(|| message::programming_model(text));
        let languages = [("!$", Language::Fortran), ("#", Language::C), ("std::", Language::C)];
        section.platform.language = section.platform.language.or_else(|| meaning_of_phrase(text, &languages));
        let variables = message::variables(text, kind).map(|name| out.names.name(name)).collect();
        let (routine, other_lines, text) =
            (self.routine.name.clone(), message::other_lines(text), out.names.name(text));
        let evidence = line.evidence();
        self.listing.add_remark(Remark { location, routine, kind, variables, other_lines, text, evidence }, &out.names);
    }

    fn end_routine(&mut self) {
        let Routine { candidates, has_data, .. } = std::mem::take(&mut self.routine);
        // Releases that announce their kernels also name the target once for each region.
        let announces = candidates.iter().any(|candidate| candidate.announced && !candidate.kernel.serial);
        for Candidate { mut kernel, entry, announced, threaded, .. } in candidates {
            let any = |level: fn(&ScheduledLoop) -> bool| kernel.loops.iter().any(level);
            let (blocks, threads) = (any(|each| each.across_blocks), any(|each| each.across_threads));
            let vector_routine = entry == 1 && threads && !blocks && !has_data && !threaded;
            if announced || !(vector_routine || (announces && kernel.loops.is_empty())) {
                kernel.serial = !(blocks || threads) && (kernel.serial || !(kernel.loops.is_empty() || threaded));
                self.listing.add_kernel(kernel);
            }
        }
    }
}

impl Routine {
    fn learn(&mut self, message: Message, text: &str, entry: u64, location: &Location, line: &Line, names: &mut Names) {
        let candidate = self.candidates.last_mut().filter(|_| self.scheduling);
        match (message, candidate) {
            (Message::Kernel { .. }, _) if self.routine_entry == Some(entry) => {}
            (Message::Kernel { announced, serial }, Some(known)) if known.entry == entry => {
                known.announced |= announced;
                known.kernel.serial |= serial;
            }
            (Message::Kernel { announced, serial }, _) => {
                let (location, routine, evidence) = (location.clone(), self.name.clone(), line.evidence());
                let kernel = CompiledKernel { location, routine, serial, evidence, ..CompiledKernel::default() };
                let threaded = std::mem::take(&mut self.threaded);
                self.candidates.push(Candidate { kernel, entry, announced, threaded, capability: (0, 0) });
                self.scheduling = true;
                names.count_row();
            }
            (Message::Routine, _) => (self.routine_entry, self.scheduling) = (Some(entry), false),
            (Message::Multicore, _) => self.scheduling = false,
            (Message::Directive, _) => self.threaded = contains(text, "target") && contains(text, "parallel"),
            (Message::Schedule { text, blocks, threads }, Some(Candidate { kernel, .. })) => {
                let (line, schedule) = (location.line, names.name(text));
                kernel.loops.push(ScheduledLoop { line, schedule, across_blocks: blocks, across_threads: threads });
                names.count_row();
            }
            (Message::Collapsed, Some(Candidate { kernel, .. })) => {
                let outer = kernel.loops.last().cloned().unwrap_or_default();
                kernel.loops.push(ScheduledLoop { line: location.line, schedule: names.name("collapsed"), ..outer });
                names.count_row();
            }
            (Message::Registers { capability, registers, local_bytes }, Some(known))
                if capability >= known.capability =>
            {
                (known.capability, known.kernel.registers, known.kernel.local_bytes) =
                    (capability, Some(registers), local_bytes);
            }
            (Message::Remark(RemarkKind::Data(_)), _) => self.has_data = true,
            _ => {}
        }
    }
}
