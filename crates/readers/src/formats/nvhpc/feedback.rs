//! `-Minfo`: what the compiler did with each loop and data clause.
//!
//! These are plans made at compile time: no sizes, counts or times, and a copy that it lists is free
//! inside a caller's data region. It seldom names the file, and does not mark every device routine.
//!
//! ```text
//! relax:                                          a heading
//!      12, Generating copy(u(:,:))                an entry, with its source line
//!          Generating NVIDIA GPU code             another message of that entry, in the same column
//!          14, !$acc loop gang, vector(128)       an entry nested in it
//! ```
//!
//! This file follows that layout, `message.rs` knows the wording, and `kernels.rs` gathers the kernels.

use nom::{
    Parser,
    character::complete::{char, space1},
    sequence::terminated,
};
use offlens_model::{
    Content, Language, Location, Name, Names, Note, Remark, RemarkKind, SectionKind, Toolchain, commands,
};

use super::{
    kernels::{PlacedMessage, RoutineKernels},
    message::{self, MinfoMessage},
    progress::RoutineProgress,
};
use crate::{
    compiler::CompilerSection,
    format::{LineHints, LogFormat},
    formats::failure::build_message::describe_failure,
    line::Line,
    output::ReaderOutput,
    reader::{DeclinedLines, LineOutcome, Reader, ReaderFactory},
    scan::{contains, decimal_u32},
    wrapped::{Continuation, LineJoiner},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "NVHPC compiler feedback",
    command: commands::NVHPC_FEEDBACK,
    versions: "PGI 2010 to NVHPC 25; `-acc`, `-mp=gpu`, `-stdpar` and the vectoriser",
    tells: "each kernel's schedule and data clauses, and what kept a loop serial. Add the source to see the lines",
    cannot_tell: "sizes, counts or times; whether a listed copy happens at run time",
    units: None,
    opens,
    reader_factory: ReaderFactory::of::<FeedbackReader>,
    line_hints: LineHints::NONE,
};

/// Judged: no compiler nests its entries deeper than this.
const MAX_NESTING: usize = 64;
/// Judged: a nested entry is indented by at least this much. Less comes from a longer line number or a careless paste.
const MIN_NESTED_INDENTATION: usize = 2;
/// The compiler's messages begin in this column or further right, and a program's own output seldom does.
const MIN_MESSAGE_COLUMN: usize = 8;

const CUT: &str = "The compiler's feedback ends before the result for the last routine, so it seems to be cut. \
     Paste all the feedback.";

fn opens(line: &Line) -> bool {
    let text = line.trimmed();
    is_heading(text)
        || is_command(text)
        || message::parse_failure(text).is_some()
        || split_entry(text).is_some_and(|(text, _)| message::parse(text).is_some())
}

/// The message and the source line of `12, Loop is parallelizable`.
fn split_entry(text: &str) -> Option<(&str, u32)> {
    terminated(decimal_u32, (char(','), space1)).parse(text).ok()
}

/// Whether the text is a routine's name or signature, or a file's name, and a colon.
fn is_heading(text: &str) -> bool {
    let Some(name) = text.strip_suffix(':') else { return false };
    let starts_like_name = name.starts_with(|first: char| first.is_ascii_alphabetic() || "_./".contains(first));
    starts_like_name && (contains(name, "(") || !contains(name, " "))
}

/// Where an entry begins in the middle of a line.
fn start_of_glued_entry(text: &str) -> Option<usize> {
    let at = text.find(")     ")? + ")".len();
    split_entry(text[at..].trim_ascii_start()).map(|_| at)
}

fn is_command(text: &str) -> bool {
    contains(text, "-Minfo")
}

/// The file that a command compiles, if it is only one.
fn only_source_file(command: &str) -> Option<Name> {
    let files: Vec<&str> = command.split(' ').filter(|word| Language::of_file(word).is_some()).collect();
    match files[..] {
        [file] => Some(file.into()),
        _ => None,
    }
}

/// A numbered line. Its message, and those that continue it, start in `column`.
struct FeedbackEntry {
    column: usize,
    source_line: u32,
    /// The file that the entries nested in it belong to.
    included_file: Option<Name>,
    /// Its place among the entries of its routine, counted from 1.
    ordinal: u64,
    is_schedule: bool,
}

#[derive(Default)]
struct RoutineFeedback {
    name: Option<Name>,
    /// The latest entry, after those that it is nested in.
    open_entries: Vec<FeedbackEntry>,
    entry_count: u64,
    kernels: RoutineKernels,
    progress: RoutineProgress,
}

impl RoutineFeedback {
    /// The index of the open entry that a message continues. Where a page has dropped the indentation, that is the
    /// latest entry of its sort.
    fn entry_of_message(&self, column: usize, is_schedule: bool) -> Option<usize> {
        let entries = &self.open_entries;
        let by_column = entries.iter().rposition(|entry| entry.column == column);
        let by_sort = || entries.iter().rposition(|entry| is_schedule || !entry.is_schedule);
        by_column.or_else(by_sort).or(entries.len().checked_sub(1))
    }
}

/// Any program may print what looks like a heading or a command, so they count only once an entry follows them.
#[derive(Default)]
struct UnconfirmedHeadings {
    routine: Option<Name>,
    /// Whether another file is being compiled, and `file` its name where that is known.
    changes_file: bool,
    file: Option<Name>,
    lines: DeclinedLines,
}

#[derive(Default)]
struct FeedbackReader {
    listing: CompilerSection,
    file: Option<Name>,
    routine: RoutineFeedback,
    headings: UnconfirmedHeadings,
    /// The number of the line after the latest message or heading.
    next_line_number: u64,
    /// Whether the latest line that was offered and is not blank was a message.
    follows_message: bool,
    wrapped_message: LineJoiner,
    wrapped_message_column: usize,
}

impl Reader for FeedbackReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        // A notebook may have lost the break between two lines.
        if self.follows_message
            && let Some(at) = start_of_glued_entry(line.text)
        {
            self.read_line(&Line { text: &line.text[..at], ..*line }, out);
            return self.read_line(&Line { text: &line.text[at..], ..*line }, out);
        }
        self.read_line(line, out)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        if let Some(message) = self.wrapped_message.release() {
            self.add_message(&message.text, self.wrapped_message_column, &message.as_line(), &mut out.names);
        }
        let last_routine = self.routine.progress;
        self.end_routine();
        let section = &mut self.listing.section;
        if last_routine.is_cut(!section.compiler.kernels.is_empty()) {
            section.scope.incomplete = true;
            let evidence = section.compiler.remarks.last().map(|remark| remark.evidence.clone());
            section.notes.push(Note { text: CUT.into(), evidence });
        }
        self.listing.emit(SectionKind::new("nvhpc", Content::CompilerFeedback), FORMAT.name, Toolchain::Nvhpc, out);
    }
}

impl FeedbackReader {
    fn read_line(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        let follows_message = std::mem::take(&mut self.follows_message);
        if let Some((file, source_line)) = message::parse_failure(text) {
            self.add_failure(file, source_line, line, &mut out.names);
            return LineOutcome::Read;
        }
        let entry = split_entry(text);
        let wording = entry.map_or(text, |(wording, _)| wording);
        let column = line.text.len() - wording.len();
        let is_known = message::parse(wording).is_some();
        if self.complete_wrapped_message(text, entry.is_some() || is_known, &mut out.names) {
            self.follows_message = true;
            return LineOutcome::Read;
        }
        let is_message = if follows_message {
            is_known || self.stands_like_message(wording, column, line)
        } else {
            is_known && entry.is_some()
        };
        if !is_message {
            self.follows_message = follows_message && text.is_empty();
            self.read_possible_heading(line);
            return LineOutcome::NotMine;
        }
        if let Some((_, source_line)) = entry {
            self.confirm_headings(line, out);
            self.begin_entry(column, source_line);
        }
        self.follows_message = true;
        self.next_line_number = line.at.number + 1;
        if message::is_unfinished(wording) {
            self.wrapped_message.hold(wording, line.at);
            self.wrapped_message_column = column;
        } else {
            self.add_message(wording, column, line, &mut out.names);
        }
        LineOutcome::Read
    }

    /// Unknown wording is the compiler's if it comes right after a message, and in the column of one.
    fn stands_like_message(&self, wording: &str, column: usize, line: &Line) -> bool {
        wording.starts_with(char::is_alphabetic)
            && line.at.number == self.next_line_number
            && column >= MIN_MESSAGE_COLUMN
            && self.routine.open_entries.iter().any(|entry| entry.column == column)
    }

    /// Adds the message that is held, if there is one. Returns whether `text` was its rest.
    fn complete_wrapped_message(&mut self, text: &str, is_new_message: bool, names: &mut Names) -> bool {
        let continuation = |start: &str| {
            if is_new_message || text.is_empty() || is_heading(text) {
                Continuation::None
            } else if contains(start, "(") {
                Continuation::Directly
            } else {
                Continuation::AfterBlank
            }
        };
        let Some(message) = self.wrapped_message.offer(text, continuation) else { return false };
        self.add_message(&message.text, self.wrapped_message_column, &message.as_line(), names);
        message.took_offered_line
    }

    fn add_failure(&mut self, file: Option<&str>, source_line: u32, line: &Line, names: &mut Names) {
        let location = Location { file: file.map(|file| names.name(file)), line: source_line };
        let evidence = line.evidence();
        let mut remark = Remark { location, text: evidence.text.clone(), evidence, ..Remark::default() };
        describe_failure(&mut remark, line.trimmed(), names);
        self.listing.add_remark(remark, names);
        self.next_line_number = line.at.number + 1;
    }

    fn read_possible_heading(&mut self, line: &Line) {
        let text = line.trimmed();
        let headings = &mut self.headings;
        if line.at.number != self.next_line_number {
            headings.lines = DeclinedLines::default();
        }
        if is_command(text) {
            headings.changes_file = true;
            headings.file = only_source_file(text);
        } else if is_heading(text)
            && let Some(name) = text.strip_suffix(':')
        {
            if Language::of_file(name).is_some() && !contains(name, "(") {
                headings.changes_file = true;
                headings.file = Some(name.into());
            } else {
                headings.routine = Some(name.into());
            }
        } else {
            if !text.is_empty() {
                headings.routine = None;
            }
            return;
        }
        headings.lines.add(line);
        self.next_line_number = line.at.number + 1;
    }

    fn confirm_headings(&mut self, entry_line: &Line, out: &mut ReaderOutput) {
        let headings = std::mem::take(&mut self.headings);
        if entry_line.at.number == self.next_line_number {
            out.reclaimed_lines = headings.lines;
        }
        if headings.routine.is_some() || headings.changes_file {
            self.end_routine();
            self.routine.name = headings.routine.map(|name| out.names.name(&name));
        }
        if headings.changes_file {
            self.file = headings.file;
        }
    }

    fn begin_entry(&mut self, column: usize, source_line: u32) {
        let routine = &mut self.routine;
        routine.open_entries.retain(|entry| entry.column + MIN_NESTED_INDENTATION <= column);
        routine.open_entries.truncate(MAX_NESTING);
        routine.entry_count += 1;
        let ordinal = routine.entry_count;
        routine.open_entries.push(FeedbackEntry {
            column,
            source_line,
            included_file: None,
            ordinal,
            is_schedule: false,
        });
    }

    fn add_message(&mut self, text: &str, column: usize, line: &Line, names: &mut Names) {
        let message = message::parse(text).unwrap_or(MinfoMessage::Remark(RemarkKind::Other));
        let Some(index) = self.routine.entry_of_message(column, message.is_about_schedule()) else { return };
        let entries = &mut self.routine.open_entries;
        entries[index].is_schedule |= message.is_about_schedule();
        if let MinfoMessage::Include(file) = message {
            entries[index].included_file = Some(names.name(file));
            return;
        }
        let included_file = entries[..index].iter().rev().find_map(|entry| entry.included_file.clone());
        let kind = message.remark_kind();
        let remark = Remark {
            location: Location { file: included_file.or_else(|| self.file.clone()), line: entries[index].source_line },
            routine: self.routine.name.clone(),
            kind,
            fault: None,
            variables: message::variables(text, kind).map(|name| names.name(name)).collect(),
            other_lines: message::other_lines(text),
            text: names.name(text),
            evidence: line.evidence(),
        };
        self.routine.progress.add(message, text);
        self.routine.kernels.add(PlacedMessage { message, entry: entries[index].ordinal, remark: &remark }, names);
        let platform = &mut self.listing.section.platform;
        platform.programming_model = platform.programming_model.or_else(|| message::programming_model(text));
        platform.language = platform.language.or_else(|| message::language(text));
        self.listing.add_remark(remark, names);
    }

    fn end_routine(&mut self) {
        for kernel in std::mem::take(&mut self.routine).kernels.finish() {
            self.listing.add_kernel(kernel);
        }
    }
}
