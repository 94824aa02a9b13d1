//! What a format's module implements, and where it puts its results.

use std::{cell::RefCell, rc::Rc};

use offlens_model::{Names, Note, Section, SourceFile, record::Cite};

use crate::line::Line;

/// What a reader made of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineOutcome {
    Read,
    /// The line is this format's, but there is nothing to learn from it: a rule, a legend, a banner.
    Noise,
    /// The line looks like this format's, but it is damaged or has an unknown shape.
    NotUnderstood,
    /// The line is not this format's, so the next reader is asked.
    NotMine,
}

/// Reads the lines of one rank of one input.
///
/// A reader is made when its format's `opens` first accepts a line. From then on it is offered every line of that
/// rank that no other reader takes first, blank lines too. The reader that took the previous line is asked first.
pub trait Reader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome;

    /// The input has ended, so the reader emits whatever is still open.
    fn finish(self: Box<Self>, out: &mut ReaderOutput);
}

/// Makes the readers of one format for one input, one for each rank.
pub struct ReaderFactory {
    new_reader: Box<dyn Fn() -> Box<dyn Reader>>,
}

impl ReaderFactory {
    /// For readers that have nothing in common.
    pub fn of<R: Reader + Default + 'static>() -> Self {
        Self { new_reader: Box::new(|| Box::<R>::default()) }
    }

    /// For readers that share a value, such as a cache of the lines that all ranks print.
    pub fn sharing<S: Default + 'static, R: Reader + 'static>(new_reader: fn(Rc<RefCell<S>>) -> R) -> Self {
        let shared = Rc::default();
        Self { new_reader: Box::new(move || Box::new(new_reader(Rc::clone(&shared)))) }
    }

    pub fn new_reader(&self) -> Box<dyn Reader> {
        (self.new_reader)()
    }
}

/// Where the readers of one input put their results.
#[derive(Default)]
pub struct ReaderOutput {
    pub names: Names,
    /// The reader sets `first` and `last`. The engine fills in the rank and the host from the lines' labels.
    pub sections: Vec<Section>,
    pub sources: Vec<SourceFile>,
    /// Notes on what yields no section, such as a table that was recognised but cannot be used.
    pub notes: Vec<Note>,
    /// A reader sets this when the current line shows that lines which it declined were its own after all.
    pub reclaimed_lines: DeclinedLines,
}

impl ReaderOutput {
    /// Adds a note on the input as a whole, once.
    pub fn note(&mut self, text: &str, line: &Line) {
        add_note_once(&mut self.notes, text, Some(&line.cite()));
    }
}

/// Adds a note unless it is there already, so its evidence is the first line that gave cause for it.
pub fn add_note_once(notes: &mut Vec<Note>, text: &str, cite: Option<&Cite>) {
    if notes.iter().all(|note| note.text != text) {
        notes.push(Note { text: text.into(), evidence: cite.map(Cite::evidence) });
    }
}

/// The latest lines to which a reader answered [`LineOutcome::NotMine`], although they may prove to be its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeclinedLines {
    /// The number of the first of them.
    pub first: u64,
    /// How many of them are not blank.
    pub count: u64,
}

impl DeclinedLines {
    pub fn add(&mut self, line: &Line) {
        if self.count == 0 {
            self.first = line.at.number;
        }
        self.count += 1;
    }
}
