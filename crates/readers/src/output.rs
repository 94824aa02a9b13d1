//! Where the readers of one input put their results, and how those become a profile.

use offlens_model::{
    Input, Names, Note, Position, Profile, Section, SharedSort, SourceFile, limits, record::Citation, units,
};

use crate::{
    error::ReadError, file_rank::assign_rank_of_file, line::Line, names::label_kernels, reader::DeclinedLines,
};

#[derive(Default)]
pub struct ReaderOutput {
    pub names: Names,
    /// The reader sets `first` and `last`. The line engine fills in the rank and the host from the lines' labels.
    pub sections: Vec<Section>,
    pub sources: Vec<SourceFile>,
    /// Notes on what yields no section, such as a table that was recognised but cannot be used.
    pub notes: Vec<Note>,
    /// A reader sets this when the current line shows that lines which it declined were its own after all.
    pub reclaimed_lines: DeclinedLines,
    /// The input needs a part that this build leaves out. See [`crate::on_demand`].
    pub is_reader_missing: bool,
}

impl ReaderOutput {
    /// Adds a note on the input as a whole, once.
    pub fn note(&mut self, text: &str, line: &Line) {
        add_note_once(&mut self.notes, text, Some(&line.cite()));
    }

    /// An importer calls this every so often, so that no input can use up the memory.
    pub fn enforce_limits(&mut self, read_up_to: Position) -> Result<(), ReadError> {
        if self.is_reader_missing {
            return Err(ReadError::reader_missing());
        }
        self.drop_repeated_notes();
        refuse_above(limits::SECTIONS, self.sections.len() + self.sources.len(), "runs and tables", read_up_to)?;
        refuse_above(limits::NAMES, self.names.count(), "distinct names", read_up_to)?;
        refuse_above(limits::NAME_BYTES, self.names.bytes(), "bytes of distinct names and messages", read_up_to)?;
        let rows = "entries in its lists of kernels, copies, calls, timers, remarks and source lines, over all ranks";
        refuse_above(limits::ROWS, self.names.rows(), rows, read_up_to)
    }

    /// Each rank can leave the same note. Notes are sentences of our own, so there are few different ones.
    fn drop_repeated_notes(&mut self) {
        for note in std::mem::take(&mut self.notes) {
            if self.notes.iter().all(|kept| kept.text != note.text) {
                self.notes.push(note);
            }
        }
    }

    /// Puts the sections in order and labels their kernels. The notes become those of `input`.
    pub fn into_profile(self, input: Input) -> Profile {
        let Self { mut sections, sources, notes, .. } = self;
        sections.shared_sort_by_key(|section| section.first);
        label_kernels(&mut sections);
        assign_rank_of_file(&input.name, &mut sections);
        Profile { inputs: vec![Input { notes, ..input }], sections, sources }
    }
}

pub fn refuse_above(limit: usize, count: usize, what_is_counted: &str, at: Position) -> Result<(), ReadError> {
    if count <= limit {
        return Ok(());
    }
    let place = format!("{} {}", at.kind.word(), units::count(at.number));
    let limit = units::count(limit as u64);
    Err(ReadError(format!(
        "Up to {place}, the log has more than the limit of {limit} {what_is_counted}. Analyse a part of the log, \
         such as a few ranks."
    )))
}

/// Adds a note unless it is there already, so its evidence is the first line that gave cause for it.
pub fn add_note_once(notes: &mut Vec<Note>, text: &str, cite: Option<&Citation>) {
    if notes.iter().all(|note| note.text != text) {
        notes.push(Note { text: text.into(), evidence: cite.map(Citation::evidence) });
    }
}
