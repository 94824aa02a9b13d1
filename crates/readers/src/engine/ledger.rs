//! Accounts for every line of an input, and keeps the index by which any line is found again.

use offlens_model::{Input, Position, Stretch, limits, record::Cite};

use crate::reader::{Claim, Passed};

const INDEX_ENTRIES: usize = 2048;

pub struct Ledger {
    pub input: Input,
    /// The line that is being read.
    pub at: Position,
    /// Lines from one index entry to the next: a power of two.
    spacing: u64,
}

impl Ledger {
    pub fn new(name: &str) -> Self {
        let at = Position { number: 1, ..Position::default() };
        Self { input: Input { name: name.into(), index: vec![at], ..Input::default() }, at, spacing: 1024 }
    }

    /// Books the current line, which is `length` bytes long, and moves to the next.
    #[inline(always)]
    pub fn book(&mut self, claim: Claim, text: &str, length: u64) {
        match claim {
            Claim::Read => self.input.lines_read += 1,
            Claim::Noise => self.input.lines_noise += 1,
            Claim::NotMine | Claim::NotUnderstood => self.not_understood(text),
        }
        let spaced = self.at.number & (self.spacing - 1) == 0;
        self.at.number += 1;
        self.at.offset += length;
        if spaced {
            self.index();
        }
    }

    #[inline(never)]
    fn not_understood(&mut self, text: &str) {
        self.input.lines_not_understood += 1;
        let (stretches, at) = (&mut self.input.not_understood, self.at);
        if let Some(last) = stretches.last_mut().filter(|last| last.first.at.number + last.lines == at.number) {
            last.lines += 1;
        } else if stretches.len() < limits::STRETCHES {
            stretches.push(Stretch { first: Cite { at, text }.evidence(), lines: 1 });
        }
    }

    /// Lines that were booked as not understood were read after all.
    pub fn adopt(&mut self, Passed { first, count }: Passed) {
        let count = count.min(self.input.lines_not_understood);
        self.input.lines_not_understood -= count;
        self.input.lines_read += count;
        let stretches = &mut self.input.not_understood;
        stretches.truncate(stretches.partition_point(|stretch| stretch.first.at.number < first));
        if let Some(last) = stretches.last_mut() {
            last.lines = last.lines.min(first - last.first.at.number);
        }
    }

    #[inline(never)]
    fn index(&mut self) {
        self.input.index.push(self.at);
        if self.input.index.len() > INDEX_ENTRIES {
            self.spacing *= 2;
            self.input.index.retain(|entry| (entry.number - 1) % self.spacing == 0);
        }
    }
}
