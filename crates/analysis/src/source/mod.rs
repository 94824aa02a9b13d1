//! Finds the places of a log in the source that the user gave, which may be another version of a file or a piece of it.
//!
//! [`logged_files`] decides by path which source a file of the log may be. [`whole_file`] then only checks that it is
//! not plainly another version. A paste has no path and may have lost lines, so [`fit`] decides about it and realigns it.
//! A place that cannot be found with confidence has no statement.

mod anchors;
mod caveats;
mod fit;
mod logged_files;
mod path;
mod shifts;
mod whole_file;

use offlens_model::{Location, Name, Position, SourceFile, SourceLine, Statement, Toolchain};

pub use self::logged_files::{LoggedFileId, LoggedFiles};
use self::{
    anchors::{Anchor, anchors_by_file},
    fit::SourceFit,
};
use crate::{order::largest_first, run::Run};

/// Judged: where no name ties a source to the log, one loop in the right place may be chance.
const MIN_CONFIRMED_ANCHORS_WITHOUT_NAME: usize = 2;

/// A file of the log, and the source that is its text.
struct FileAndSource {
    /// `None` stands for the lines that the log gives without a file.
    file: Option<LoggedFileId>,
    source: usize,
    fit: SourceFit,
}

/// A line of one of the user's sources.
#[derive(Clone, Copy)]
pub struct SourceLineIndex {
    /// Indexes the profile's sources.
    pub source: usize,
    /// Indexes that source's lines.
    pub line: usize,
}

pub struct Alignment<'a> {
    sources: &'a [SourceFile],
    files: LoggedFiles<'a>,
    /// Those with the most confirmed anchors come first.
    pairs: Vec<FileAndSource>,
    /// For each source, whether the user can expect it to fit the log, so that a failure is worth a caveat.
    is_expected_to_fit: Vec<bool>,
    /// The paths by which findings on source name their files, each with the index of its source.
    own_paths: Vec<(Name, usize)>,
}

impl<'a> Alignment<'a> {
    pub fn new(run: &Run<'a>) -> Self {
        let sources = &run.profile.sources[..];
        let files = LoggedFiles::new(run.profile);
        let mut alignment = Self {
            sources,
            files,
            pairs: Vec::new(),
            is_expected_to_fit: vec![false; sources.len()],
            own_paths: Vec::new(),
        };
        if !sources.is_empty() {
            let candidates = alignment.fit_candidates(run);
            alignment.pairs = choose_pairs(candidates);
        }
        alignment
    }

    /// Fits each file of the log to each source that its name does not rule out.
    fn fit_candidates(&mut self, run: &Run) -> Vec<FileAndSource> {
        let mut candidates = Vec::new();
        for (file, anchors) in anchors_by_file(run, &self.files) {
            for (index, source) in self.sources.iter().enumerate() {
                let is_tied_by_name = file.is_some_and(|file| self.files.sources_of(file).contains(&index));
                let both_have_names = file.is_some() && source.name.is_some();
                if both_have_names && !is_tied_by_name {
                    continue;
                }
                if is_tied_by_name || source.name.is_none() || self.sources.len() == 1 {
                    self.is_expected_to_fit[index] = true;
                }
                let fit = match source.name {
                    Some(_) => whole_file::fit(&anchors, &source.lines, run.toolchain == Some(Toolchain::Llvm)),
                    None => fit::fit(&anchors, &source.lines),
                };
                if let Some(fit) = fit
                    && (is_tied_by_name || is_beyond_chance(&fit, &anchors, source))
                {
                    candidates.push(FileAndSource { file, source: index, fit });
                }
            }
        }
        candidates
    }

    pub fn logged_files(&self) -> &LoggedFiles<'a> {
        &self.files
    }

    pub fn with_own_paths(self, own_paths: Vec<(Name, usize)>) -> Self {
        Self { own_paths, ..self }
    }

    /// The source line that a location of the log, or of a finding on source, means.
    pub fn locate(&self, location: &Location) -> Option<SourceLineIndex> {
        let Some(path) = location.file.as_ref().filter(|_| self.files.id_of(location).is_none()) else {
            return self.locate_logged(location);
        };
        let &(_, source) = self.own_paths.iter().find(|(own, _)| own == path)?;
        let line = (location.line as usize).checked_sub(1).filter(|&line| line < self.sources[source].lines.len())?;
        Some(SourceLineIndex { source, line })
    }

    /// The source line that a location of the log means.
    pub fn locate_logged(&self, location: &Location) -> Option<SourceLineIndex> {
        let file = match location.file {
            Some(_) => Some(self.files.id_of(location)?),
            None => None,
        };
        let pair = self.pairs.iter().find(|pair| pair.file == file)?;
        let line = pair.fit.index_of(location.line)?;
        if line >= self.sources[pair.source].lines.len() {
            return None;
        }
        Some(SourceLineIndex { source: pair.source, line })
    }

    /// The source text of a location, without its indent. `None` for a blank line.
    pub fn statement(&self, location: &Location) -> Option<Name> {
        let SourceLineIndex { source, line } = self.locate(location)?;
        let text = self.sources[source].lines[line].text.trim();
        if text.is_empty() { None } else { Some(text.into()) }
    }

    /// The outermost loop around a location, going by indentation.
    pub fn outer_loop(&self, location: &Location) -> Option<Location> {
        let SourceLineIndex { source, line } = self.locate(location)?;
        let (above, from_here) = self.sources[source].lines.split_at(line);
        let mut smallest_indent = from_here.iter().find_map(indent_of_code)?;
        let mut outermost = None;
        for (index, line) in above.iter().enumerate().rev() {
            if let Some(indent) = indent_of_code(line)
                && indent < smallest_indent
            {
                smallest_indent = indent;
                if line.kind == Statement::Loop {
                    outermost = Some(index);
                }
            }
        }
        let line = self.logged_line_number(SourceLineIndex { source, line: outermost? })?;
        Some(Location { line, ..location.clone() })
    }

    /// The input, and the line of it, that hold the source text of a location.
    pub fn position(&self, location: &Location) -> Option<Position> {
        let SourceLineIndex { source, line } = self.locate(location)?;
        let first = self.sources[source].first;
        Some(Position { number: first.number.saturating_add(line as u64), ..first })
    }

    /// The number that the log has for a source line. A source that the log says nothing of keeps its own numbers.
    pub fn logged_line_number(&self, index: SourceLineIndex) -> Option<u32> {
        match self.fit_of(index.source) {
            Some(fit) => fit.line_of(index.line),
            None => Some(index.line as u32 + 1),
        }
    }

    /// The name of the log's file that this source is.
    pub fn logged_name(&self, source: usize) -> Option<&'a str> {
        let file = self.pairs.iter().filter(|pair| pair.source == source).find_map(|pair| pair.file)?;
        Some(self.files.file_name(file))
    }

    pub fn is_realigned(&self, source: usize) -> bool {
        self.fit_of(source).is_some_and(SourceFit::is_shifted)
    }

    pub fn is_in_log(&self, source: usize) -> bool {
        self.fit_of(source).is_some()
    }

    fn fit_of(&self, source: usize) -> Option<&SourceFit> {
        self.pairs.iter().find(|pair| pair.source == source).map(|pair| &pair.fit)
    }
}

/// Directives are far rarer than loops, so one on the very line that the log names is enough.
fn is_beyond_chance(fit: &SourceFit, anchors: &[Anchor], source: &SourceFile) -> bool {
    let is_on_directive = |anchor: &Anchor| {
        let line = (anchor.line as usize).checked_sub(1).and_then(|index| source.lines.get(index));
        line.is_some_and(|line| line.kind == Statement::Directive)
    };
    let is_paste_in_step = source.name.is_none() && !fit.is_shifted();
    fit.confirmed_anchors >= MIN_CONFIRMED_ANCHORS_WITHOUT_NAME
        || (is_paste_in_step && anchors.iter().any(is_on_directive))
}

/// Takes the best fits first. A file gets one source. A source gets one named file, and may also get the lines that the
/// log gives without a file.
fn choose_pairs(mut candidates: Vec<FileAndSource>) -> Vec<FileAndSource> {
    largest_first(&mut candidates, |candidate| candidate.fit.confirmed_anchors as f64);
    let mut chosen: Vec<FileAndSource> = Vec::new();
    for candidate in candidates {
        let file_is_taken = chosen.iter().any(|pair| pair.file == candidate.file);
        let source_is_taken = candidate.file.is_some()
            && chosen.iter().any(|pair| pair.source == candidate.source && pair.file.is_some());
        if !file_is_taken && !source_is_taken {
            chosen.push(candidate);
        }
    }
    chosen
}

/// `None` for directives, comments and blank lines, which are often not indented with the code.
fn indent_of_code(line: &SourceLine) -> Option<usize> {
    let is_code = match line.kind {
        Statement::Loop => true,
        Statement::Other => !line.text.starts_with(['!', '#', '/']),
        Statement::Blank | Statement::Directive | Statement::EndDirective => false,
    };
    if is_code { Some(line.text.len() - line.text.trim_start().len()) } else { None }
}
