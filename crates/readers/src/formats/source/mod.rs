//! Fortran, C or C++ text that was pasted beside a log, or dropped as a file.
//!
//! It cannot tell its own line numbers: a paste may begin anywhere and may have lost lines. It has
//! no marks either, so lines are held until a loop or a directive shows that they are a program.

mod numbered;
mod syntax;

use offlens_model::*;

use self::{
    numbered::Numbering,
    syntax::{Look, Syntax},
};
use crate::{
    line::Line,
    reader::{Claim, Output, Passed},
};

/// Lines in a row that look like no code, after which the text has ended.
const ALIEN_LINES: u32 = 2;
/// A longer line is data, not code that a person wrote.
const LINE_BYTES: usize = 4096;
/// Lines held with no sign that they are a program.
const UNPROVEN_LINES: usize = 5000;

#[derive(Default)]
pub struct SourceText(Option<Box<Held>>);

#[derive(Default)]
struct Held {
    file: SourceFile,
    syntax: Syntax,
    numbering: Option<Numbering>,
    /// The latest line of the input that belonged to it.
    last_line: u64,
    /// The lines up to the latest that is surely code, and how many of them are.
    proven: usize,
    code_lines: u32,
    has_loop: bool,
    has_directive: bool,
    aliens: u32,
    passed: Passed,
}

impl Held {
    /// The text that this line begins, if it can begin one, and its code.
    fn begin<'a>(line: &Line<'a>) -> Option<(Box<Self>, &'a str)> {
        let mut numbering = Numbering::starting_at(line.text);
        let code = numbering.as_mut().map_or(Some(line.text), |numbering| numbering.code(line.text))?;
        // Blank lines at the top of a file count towards its line numbers.
        let top = code.is_empty() && (line.at.number == 1 || matches!(line.trimmed(), "1" | "1."));
        let file = (top || syntax::may_begin(code)).then(|| SourceFile { first: line.at, ..SourceFile::default() })?;
        Some((Box::new(Self { file, numbering, ..Self::default() }), code))
    }

    /// The code of this line, if it goes on with the text.
    fn resume<'a>(&mut self, line: &Line<'a>) -> Option<&'a str> {
        let room = if self.is_program() { limits::SOURCE_LINES } else { UNPROVEN_LINES };
        (self.file.lines.len() < room && line.text.len() < LINE_BYTES).then_some(())?;
        match &mut self.numbering {
            Some(numbering) => numbering.code(line.text),
            None => (line.at.number == self.last_line + 1 && !line.trimmed().starts_with("```")).then_some(line.text),
        }
    }

    fn is_program(&self) -> bool {
        self.code_lines >= 3 && (self.has_loop || self.has_directive)
    }
}

impl SourceText {
    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    pub fn read(&mut self, line: &Line, out: &mut Output) -> Claim {
        let mut code = self.0.as_mut().and_then(|held| held.resume(line));
        if code.is_none() {
            // A listing has its messages, and blank lines around them, between the numbered rows.
            if line.text.is_empty() && self.0.as_ref().is_some_and(|held| held.numbering.is_some()) {
                return Claim::NotMine;
            }
            self.close(out);
            (self.0, code) = Held::begin(line).unzip();
        }
        let Some((held, code)) = self.0.as_mut().zip(code) else { return Claim::NotMine };
        held.last_line = line.at.number;
        let (look, kind) = held.syntax.look(code);
        held.aliens = if look == Look::Alien { held.aliens + 1 } else { held.aliens * u32::from(look != Look::Code) };
        if held.numbering.is_none()
            && held.aliens > ALIEN_LINES * u32::from(held.code_lines > 0 && !held.syntax.unit_ended)
        {
            self.close(out);
            return Claim::NotMine;
        }
        held.file.lines.push(SourceLine { text: code.into(), kind });
        if look == Look::Code {
            held.proven = held.file.lines.len();
            held.code_lines += 1;
            held.has_loop |= kind == Statement::Loop;
            held.has_directive |= kind == Statement::Directive;
            if held.is_program() {
                out.adopted = std::mem::take(&mut held.passed);
                out.names.count_row();
                return Claim::Read;
            }
        }
        if !line.text.is_empty() {
            held.passed.add(line);
        }
        Claim::NotMine
    }

    pub fn close(&mut self, out: &mut Output) {
        let Some(mut held) = self.0.take().filter(|held| held.is_program()) else { return };
        if held.file.lines.len() >= limits::SOURCE_LINES {
            let text =
                format!("A source text is cut at the limit of {} lines.", units::count(limits::SOURCE_LINES as u64));
            out.notes.push(Note { text, evidence: None });
        }
        held.file.lines.truncate(held.proven);
        out.sources.push(SourceFile {
            language: held.syntax.language,
            programming_model: held.syntax.programming_model,
            ..held.file
        });
    }
}
