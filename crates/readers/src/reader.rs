//! What a format's module implements.

use offlens_model::{Names, Note, Section, SourceFile};

use crate::{
    formats::{cray, omptarget},
    line::Line,
    memo::Memo,
};

/// What a reader made of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Read,
    /// This format's, with nothing to learn: a rule, a legend, a banner.
    Noise,
    /// This format's by its look, but damaged or of an unknown shape.
    NotUnderstood,
    /// Another reader may have it.
    NotMine,
}

/// Reads the lines of one rank of one input. It is made when its format's `opens` first accepts a
/// line, and is then offered every line that the reader of the line before did not claim, blank
/// ones too.
pub trait Reader {
    fn read(&mut self, line: &Line, out: &mut Output) -> Claim;

    /// The input has ended: emit what is still open.
    fn finish(self: Box<Self>, out: &mut Output);
}

/// Where the readers of one input put their results.
#[derive(Default)]
pub struct Output {
    pub names: Names,
    /// The reader sets `first` and `last`; a rank from line prefixes is filled in for it.
    pub sections: Vec<Section>,
    pub sources: Vec<SourceFile>,
    /// For what yields no section: a table that was recognised but cannot be used, and why.
    pub notes: Vec<Note>,
    /// Lines that a reader passed over as [`Claim::NotMine`], and that the current line shows to be its own.
    pub adopted: Passed,
    /// Like the names, shared by the readers of all ranks.
    pub cray_lines: Memo<cray::event::Event>,
    pub omptarget_lines: Memo<omptarget::event::Info>,
}

/// The latest lines that no reader claimed: the number of the first, and how many are not blank.
#[derive(Clone, Copy, Debug, Default)]
pub struct Passed {
    pub first: u64,
    pub count: u64,
}

impl Passed {
    pub fn add(&mut self, line: &Line) {
        if self.count == 0 {
            self.first = line.at.number;
        }
        self.count += 1;
    }
}
