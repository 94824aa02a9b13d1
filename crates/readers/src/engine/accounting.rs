//! Counts what became of every line of an input, and keeps the index by which any line is found again.

use offlens_model::{Input, Position, Stretch, limits, record::Citation};

use crate::reader::{DeclinedLines, LineOutcome};

/// Judged: the index is saved with every analysis, so it stays small. Past this, every second entry is dropped.
const MAX_INDEX_ENTRIES: usize = 2048;
/// Judged: reading this many lines to reach one of them is not noticeable. It must be a power of two.
const FIRST_INDEX_SPACING: u64 = 1024;

pub struct LineAccounting {
    input: Input,
    /// The line that is being read.
    position: Position,
    /// Lines from one index entry to the next.
    index_spacing: u64,
}

impl LineAccounting {
    pub fn new(name: &str) -> Self {
        let position = Position { number: 1, ..Position::default() };
        let input = Input { name: name.into(), index: vec![position], ..Input::default() };
        Self { input, position, index_spacing: FIRST_INDEX_SPACING }
    }

    #[inline(always)]
    pub fn position(&self) -> Position {
        self.position
    }

    /// Counts the current line, which takes `length` bytes of the input, and moves to the next.
    #[inline(always)]
    pub fn count_line(&mut self, outcome: LineOutcome, text: &str, length: u64) {
        match outcome {
            LineOutcome::Read => self.input.lines_read += 1,
            LineOutcome::Noise => self.input.lines_noise += 1,
            LineOutcome::NotMine | LineOutcome::NotUnderstood => self.count_not_understood(text),
        }
        // The spacing is a power of two, so a mask spares a division on every line.
        let next_line_is_indexed = self.position.number & (self.index_spacing - 1) == 0;
        self.position.number += 1;
        self.position.offset += length;
        if next_line_is_indexed {
            self.add_index_entry();
        }
    }

    #[inline(never)]
    fn count_not_understood(&mut self, text: &str) {
        self.input.lines_not_understood += 1;
        let stretches = &mut self.input.not_understood;
        if let Some(last) = stretches.last_mut()
            && last.first.at.number + last.lines == self.position.number
        {
            last.lines += 1;
        } else if stretches.len() < limits::STRETCHES {
            stretches.push(Stretch { first: Citation { at: self.position, text }.evidence(), lines: 1 });
        }
    }

    /// Counts the latest lines as read, although they were counted as not understood when they came.
    pub fn recount_as_read(&mut self, lines: DeclinedLines) {
        let count = lines.count.min(self.input.lines_not_understood);
        self.input.lines_not_understood -= count;
        self.input.lines_read += count;
        let stretches = &mut self.input.not_understood;
        let earlier_stretches = stretches.partition_point(|stretch| stretch.first.at.number < lines.first);
        stretches.truncate(earlier_stretches);
        if let Some(last) = stretches.last_mut() {
            last.lines = last.lines.min(lines.first - last.first.at.number);
        }
    }

    #[inline(never)]
    fn add_index_entry(&mut self) {
        self.input.index.push(self.position);
        if self.input.index.len() > MAX_INDEX_ENTRIES {
            self.index_spacing *= 2;
            self.input.index.retain(|entry| (entry.number - 1) % self.index_spacing == 0);
        }
    }

    pub fn finish(self) -> Input {
        Input { bytes: self.position.offset, ..self.input }
    }
}
