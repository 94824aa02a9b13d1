//! Fortran, C or C++ text that was pasted beside a log.
//!
//! It cannot tell its own line numbers: a paste may begin anywhere and may have lost lines. It has no marks either, so
//! it is no row in the table of formats. The engine offers it the lines that all formats decline. They are held as a
//! candidate, and count as read only once a loop or a directive shows that they are a program.

mod numbering;
mod syntax;

use offlens_model::{Note, SourceFile, SourceLine, Statement, limits, units};

pub use self::{
    numbering::LineNumbering,
    syntax::{LineClassifier, Resemblance, may_begin_source},
};
use crate::{
    line::Line,
    output::{ReaderOutput, add_note_once},
    reader::{DeclinedLines, LineOutcome},
};

/// Judged: the classifier knows only the common statements, so a program may have this many lines that look like no
/// code between two that do.
const MAX_FOREIGN_LINES: u32 = 2;
/// Judged: a line of this length is data, and not code that a person wrote.
const MAX_LINE_BYTES: usize = 4096;
/// Judged: a long licence and many declarations may precede the first loop, but a program's output is not held for ever.
const MAX_UNPROVEN_LINES: usize = 5000;
/// Judged: the shortest program that is worth a paste has a directive, a loop and the end of the loop.
const MIN_CODE_LINES: u32 = 3;

#[derive(Default)]
pub struct SourceTextReader {
    /// It is boxed because every rank has a reader, and few ever have a text.
    candidate: Option<Box<SourceCandidate>>,
}

/// Lines that may be a program.
#[derive(Default)]
struct SourceCandidate {
    file: SourceFile,
    classifier: LineClassifier,
    /// For a text that has a number before each line.
    numbering: Option<LineNumbering>,
    /// The number in the input of the latest line that belonged to the text.
    last_input_line: u64,
    /// How many of the file's lines there are up to the latest that is surely code.
    lines_up_to_last_code: usize,
    code_lines: u32,
    has_loop_or_directive: bool,
    foreign_lines_since_code: u32,
    declined: DeclinedLines,
}

impl SourceTextReader {
    pub fn is_open(&self) -> bool {
        self.candidate.is_some()
    }

    pub fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if let Some(candidate) = &mut self.candidate {
            if let Some(code) = candidate.continuing_code(line) {
                return self.add_line(code, line, out);
            }
            // A listing has its messages, and blank lines around them, between the numbered rows.
            if line.text.is_empty() && candidate.numbering.is_some() {
                return LineOutcome::NotMine;
            }
            self.close(out);
        }
        let Some((candidate, code)) = SourceCandidate::begin(line) else { return LineOutcome::NotMine };
        self.candidate = Some(candidate);
        self.add_line(code, line, out)
    }

    /// `code` is the line without its number, if it has one.
    fn add_line(&mut self, code: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let Some(candidate) = &mut self.candidate else { return LineOutcome::NotMine };
        candidate.last_input_line = line.at.number;
        let class = candidate.classifier.classify(code);
        match class.resemblance {
            Resemblance::Code => candidate.foreign_lines_since_code = 0,
            Resemblance::Neutral => {}
            Resemblance::Foreign => candidate.foreign_lines_since_code += 1,
        }
        if candidate.has_ended() {
            self.close(out);
            return LineOutcome::NotMine;
        }
        candidate.file.lines.push(SourceLine { text: code.into(), kind: class.statement });
        if class.resemblance == Resemblance::Code {
            candidate.lines_up_to_last_code = candidate.file.lines.len();
            candidate.code_lines += 1;
            candidate.has_loop_or_directive |= matches!(class.statement, Statement::Loop | Statement::Directive);
            if candidate.is_program() {
                out.reclaimed_lines = std::mem::take(&mut candidate.declined);
                out.names.count_row();
                return LineOutcome::Read;
            }
        }
        if !line.text.is_empty() {
            candidate.declined.add(line);
        }
        LineOutcome::NotMine
    }

    /// Emits the text if it has proved to be a program, without whatever followed its last line of code.
    pub fn close(&mut self, out: &mut ReaderOutput) {
        let Some(mut candidate) = self.candidate.take() else { return };
        if !candidate.is_program() {
            return;
        }
        if candidate.file.lines.len() >= limits::SOURCE_LINES {
            note_on_cut_source(&mut out.notes);
        }
        candidate.file.lines.truncate(candidate.lines_up_to_last_code);
        out.sources.push(SourceFile {
            language: candidate.classifier.language,
            programming_model: candidate.classifier.programming_model,
            ..candidate.file
        });
    }
}

pub fn note_on_cut_source(notes: &mut Vec<Note>) {
    let limit = units::count(limits::SOURCE_LINES as u64);
    add_note_once(notes, &format!("A source text is cut at the limit of {limit} lines."), None);
}

impl SourceCandidate {
    /// The text that this line begins, if it can begin one, and the line's code.
    fn begin<'a>(line: &Line<'a>) -> Option<(Box<Self>, &'a str)> {
        let mut numbering = LineNumbering::starting_at(line.text);
        let code = match &mut numbering {
            Some(numbering) => numbering.code_of_next_line(line.text)?,
            None => line.text,
        };
        // Blank lines at the top of a file count towards its line numbers.
        let is_blank_first_line = code.is_empty() && (line.at.number == 1 || matches!(line.trimmed(), "1" | "1."));
        if !is_blank_first_line && !may_begin_source(code) {
            return None;
        }
        let file = SourceFile { first: line.at, ..SourceFile::default() };
        Some((Box::new(Self { file, numbering, ..Self::default() }), code))
    }

    /// The code of this line, if the line continues the text.
    fn continuing_code<'a>(&mut self, line: &Line<'a>) -> Option<&'a str> {
        let max_lines = if self.is_program() { limits::SOURCE_LINES } else { MAX_UNPROVEN_LINES };
        if self.file.lines.len() >= max_lines || line.text.len() >= MAX_LINE_BYTES {
            return None;
        }
        if let Some(numbering) = &mut self.numbering {
            return numbering.code_of_next_line(line.text);
        }
        if line.at.number != self.last_input_line + 1 || line.trimmed().starts_with("```") {
            return None;
        }
        Some(line.text)
    }

    /// Whether foreign lines have ended the text. A numbered text ends only where its numbers do.
    fn has_ended(&self) -> bool {
        let is_inside_program = self.code_lines > 0 && !self.classifier.unit_has_ended;
        let tolerated = if is_inside_program { MAX_FOREIGN_LINES } else { 0 };
        self.numbering.is_none() && self.foreign_lines_since_code > tolerated
    }

    fn is_program(&self) -> bool {
        self.code_lines >= MIN_CODE_LINES && self.has_loop_or_directive
    }
}
