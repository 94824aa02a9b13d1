//! Takes the clean lines of one input to their readers, holds the input to its limits, and builds its profile.

use offlens_model::{Input, Language, Note, Profile, limits, units};

use super::{
    ReadError, accounting::LineAccounting, detection::FormatDetector, lanes::RankLanes, prefix::PrefixStripper,
};
use crate::{
    formats::note_on_unsupported_output,
    line::Line,
    names::label_kernels,
    reader::{LineOutcome, ReaderOutput},
};

/// Judged: so few short lines cannot take an input far past a limit, and a check this seldom costs nothing.
const LINES_BETWEEN_LIMIT_CHECKS: u64 = 1024;
/// Judged: a line longer than this may hold many names, so the limits are checked at once after it.
const SHORT_LINE_BYTES: u64 = 1024;
/// Judged: nobody reads more notes on one input.
const MAX_NOTES: usize = 50;

const COUNTED_BY_UNIQ: &str =
    "Lines that `uniq -c` has counted are not read, since their order is lost. Give the trace itself, of any size.";

pub struct Router {
    prefixes: PrefixStripper,
    detector: FormatDetector,
    lanes: RankLanes,
    accounting: LineAccounting,
    out: ReaderOutput,
}

impl Router {
    pub fn new(name: &str) -> Self {
        Self {
            prefixes: PrefixStripper::for_all_formats(),
            detector: FormatDetector::new(),
            lanes: RankLanes::new(),
            accounting: LineAccounting::new(name),
            out: ReaderOutput::default(),
        }
    }

    /// Reads a line that takes `length` bytes of the input, its ending included.
    #[inline]
    pub fn read_line(&mut self, text: &str, length: u64) -> Result<(), ReadError> {
        let outcome = self.route(text);
        self.count_line(outcome, text, length)
    }

    /// Reads a line that may have carriage returns in it, as progress bars leave them. Each part is read on its own.
    /// The line counts as read if any part was, and as noise only if all parts were.
    pub fn read_overwritten_line(&mut self, text: &str, length: u64) -> Result<(), ReadError> {
        let mut outcome = LineOutcome::Noise;
        for part in text.split('\r') {
            let outcome_of_part = self.route(part);
            if outcome != LineOutcome::Read && outcome_of_part != LineOutcome::Noise {
                outcome = outcome_of_part;
            }
        }
        self.count_line(outcome, text, length)
    }

    /// Skips a line of which only the `start` was kept.
    pub fn skip_overlong_line(&mut self, start: &str, length: u64) -> Result<(), ReadError> {
        let note = format!("A line longer than the limit of {} MiB was skipped.", limits::LINE_BYTES >> 20);
        self.out.note(&note, &Line { text: start, at: self.accounting.position() });
        self.count_line(LineOutcome::NotUnderstood, start, length)
    }

    #[inline(always)]
    fn count_line(&mut self, outcome: LineOutcome, text: &str, length: u64) -> Result<(), ReadError> {
        self.accounting.count_line(outcome, text, length);
        if self.accounting.position().number.is_multiple_of(LINES_BETWEEN_LIMIT_CHECKS) || length > SHORT_LINE_BYTES {
            return self.enforce_limits();
        }
        Ok(())
    }

    fn route(&mut self, text: &str) -> LineOutcome {
        let stripped = self.prefixes.strip(text.trim_ascii_end(), &self.detector.line_starts);
        let line = Line { text: stripped.text, at: self.accounting.position() };
        let outcome = self.lanes.read(&line, &stripped, &mut self.detector, &mut self.out);
        if self.out.reclaimed_lines.count > 0 {
            self.accounting.recount_as_read(std::mem::take(&mut self.out.reclaimed_lines));
        }
        if outcome == LineOutcome::NotMine {
            return self.explain_unread_line(&line);
        }
        outcome
    }

    /// Blank lines and Markdown's fences are noise. Some other lines that no reader wants deserve a note.
    #[inline(never)]
    fn explain_unread_line(&mut self, line: &Line) -> LineOutcome {
        let text = line.trimmed();
        if text.is_empty() || text.starts_with("```") || text.starts_with("~~~") {
            return LineOutcome::Noise;
        }
        if let Some(note) = note_on_unsupported_output(text) {
            self.out.note(&note, line);
        } else if self.detector.line_starts.is_counted_by_uniq(line.text) {
            self.out.note(COUNTED_BY_UNIQ, line);
        }
        LineOutcome::NotMine
    }

    fn enforce_limits(&mut self) -> Result<(), ReadError> {
        self.out.notes.truncate(MAX_NOTES);
        let names = &self.out.names;
        self.refuse_above(limits::RANKS, self.lanes.rank_count(), "ranks")?;
        self.refuse_above(limits::SECTIONS, self.out.sections.len() + self.out.sources.len(), "runs and tables")?;
        self.refuse_above(limits::NAMES, names.count(), "distinct names")?;
        self.refuse_above(limits::NAME_BYTES, names.bytes(), "bytes of distinct names")?;
        self.refuse_above(limits::ROWS, names.rows(), "distinct kernels, copies and source lines, counted per rank")
    }

    fn refuse_above(&self, limit: usize, count: usize, what_is_counted: &str) -> Result<(), ReadError> {
        if count <= limit {
            return Ok(());
        }
        let line = units::count(self.accounting.position().number - 1);
        let limit = units::count(limit as u64);
        Err(ReadError(format!(
            "By line {line} the log has more than the limit of {limit} {what_is_counted}. Analyse a part of it, such as a few ranks."
        )))
    }

    /// The profile of an input that is not text. It is empty but for the `advice`.
    pub fn refuse(self, advice: &str) -> Profile {
        let notes = vec![Note { text: advice.into(), evidence: None }];
        let input = Input { name: self.accounting.finish().name, notes, ..Input::default() };
        Profile { inputs: vec![input], ..Profile::default() }
    }

    pub fn finish(mut self) -> Result<Profile, ReadError> {
        self.lanes.finish(&mut self.out);
        self.enforce_limits()?;
        let ReaderOutput { mut sections, mut sources, notes, .. } = self.out;
        let input = Input { notes, ..self.accounting.finish() };
        // An input that is one source text and nothing else is that source file.
        if let [source] = &mut sources[..]
            && sections.is_empty()
            && Language::of_file(&input.name).is_some()
        {
            source.name = Some(input.name.clone());
        }
        sections.sort_by_key(|section| section.first.number);
        label_kernels(&mut sections);
        Ok(Profile { inputs: vec![input], sections, sources })
    }
}
