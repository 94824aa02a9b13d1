//! Takes the clean lines of one input to their readers, holds the input to its limits, and builds its profile.

use offlens_model::{Language, Position, Profile, limits};

use super::{
    accounting::LineAccounting, detection::FormatDetector, lanes::RankLanes, prefix::strip_prefixes,
    printed::PrintedLines,
};
use crate::{
    error::ReadError,
    formats::note_on_unsupported_output,
    line::Line,
    output::{ReaderOutput, refuse_above},
    reader::LineOutcome,
};

/// Judged: so few short lines cannot take an input far past a limit, and a check this seldom costs nothing.
const LINES_BETWEEN_LIMIT_CHECKS: u64 = 1024;
/// Judged: a line longer than this may hold many names, so the limits are checked at once after it.
const SHORT_LINE_BYTES: u64 = 1024;

const COUNTED_BY_UNIQ: &str = "offlens does not read lines that `uniq -c` has counted, since their order is lost. Give the original trace, \
     even if it is very large.";

pub struct Router {
    detector: FormatDetector,
    lanes: RankLanes,
    accounting: LineAccounting,
    printed: PrintedLines,
    out: ReaderOutput,
}

impl Router {
    pub fn new(name: &str) -> Self {
        Self {
            detector: FormatDetector::new(),
            lanes: RankLanes::new(),
            accounting: LineAccounting::new(name),
            printed: PrintedLines::default(),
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
        let stripped = strip_prefixes(text.trim_ascii_end(), &self.detector.line_starts);
        let line = Line { text: stripped.text, at: self.accounting.position() };
        let outcome = self.lanes.read(&line, &stripped, &mut self.detector, &mut self.out);
        if self.out.reclaimed_lines.count > 0 {
            self.printed.forget_from(self.out.reclaimed_lines.first);
            self.accounting.recount_as_read(std::mem::take(&mut self.out.reclaimed_lines));
        }
        if self.detector.bytes_before_embedded_line > 0 {
            let length = std::mem::take(&mut self.detector.bytes_before_embedded_line);
            self.printed.add_unfinished(&Line { text: &line.text[..length], at: line.at }, stripped.rank);
        }
        if outcome == LineOutcome::NotMine {
            return self.explain_unread_line(&line, stripped.rank);
        }
        outcome
    }

    /// Blank lines and Markdown's fences are noise. Some other lines that no reader wants deserve a note, and the rest
    /// are the program's own output.
    #[inline(never)]
    fn explain_unread_line(&mut self, line: &Line, rank: Option<u32>) -> LineOutcome {
        let text = line.trimmed();
        if text.is_empty() || text.starts_with("```") || text.starts_with("~~~") {
            return LineOutcome::Noise;
        }
        if let Some(note) = note_on_unsupported_output(text) {
            self.out.note(&note, line);
        } else if self.detector.line_starts.is_counted_by_uniq(line.text) {
            self.out.note(COUNTED_BY_UNIQ, line);
        } else {
            self.printed.add(line, rank);
        }
        LineOutcome::NotMine
    }

    fn enforce_limits(&mut self) -> Result<(), ReadError> {
        let next_line = self.accounting.position();
        let latest_line = Position { number: next_line.number - 1, ..next_line };
        refuse_above(limits::RANKS, self.lanes.rank_count(), "ranks", latest_line)?;
        self.out.enforce_limits(latest_line)
    }

    pub fn finish(mut self) -> Result<Profile, ReadError> {
        self.lanes.finish(&mut self.out);
        self.enforce_limits()?;
        let mut input = self.accounting.finish();
        // An empty list tells that the lines which were not understood are no output, as against output that was lost.
        if input.lines_not_understood > 0 || !self.printed.is_empty() {
            input.printed = Some(self.printed.finish());
        }
        let mut profile = self.out.into_profile(input);
        // One source text and nothing else, under the name of a source file, is a listing of that file.
        let name = &profile.inputs[0].name;
        if let [source] = &mut profile.sources[..]
            && profile.sections.is_empty()
            && Language::of_file(name).is_some()
        {
            source.name = Some(name.clone());
        }
        Ok(profile)
    }
}
