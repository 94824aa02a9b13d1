//! Finds the rounds in which large copies and kernels take turns, and so could run side by side.

use offlens_model::CopyRounds;

use crate::trace::{events::Interval, seconds};

/// A round whose copies take this many times the mean of the others holds set-up. Judged: steps vary by less.
const MIN_RATIO_OF_SET_UP: i64 = 3;

/// In the order in which they run in a round.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Upload,
    Kernel,
    Download,
}

/// Nanoseconds of each stage, and then of any of them.
#[derive(Clone, Copy, Default)]
struct Round([i64; 4]);

const ANY_STAGE: usize = 3;

impl Round {
    fn copies(self) -> i64 {
        self.0[Stage::Upload as usize].saturating_add(self.0[Stage::Download as usize])
    }
}

pub struct RoundFinder {
    stage: Stage,
    current: Round,
    /// For each figure of a round, the end of the work that it has counted.
    counted_until: [i64; 4],
    count: u64,
    sum: Round,
    with_longest_copies: Round,
}

impl Default for RoundFinder {
    fn default() -> Self {
        let (stage, empty) = (Stage::default(), Round::default());
        Self { stage, current: empty, counted_until: [i64::MIN; 4], count: 0, sum: empty, with_longest_copies: empty }
    }
}

impl RoundFinder {
    /// Takes the work in the order of its starts.
    pub fn add(&mut self, stage: Stage, work: Interval) {
        if stage < self.stage {
            self.end_round();
        }
        self.stage = stage;
        for figure in [stage as usize, ANY_STAGE] {
            let start = work.start.max(self.counted_until[figure]);
            self.counted_until[figure] = work.end.max(start);
            self.current.0[figure] += self.counted_until[figure] - start;
        }
    }

    fn end_round(&mut self) {
        let round = std::mem::take(&mut self.current);
        if round.copies() == 0 || round.0[Stage::Kernel as usize] == 0 {
            return;
        }
        self.count += 1;
        self.sum = Round(std::array::from_fn(|figure| self.sum.0[figure] + round.0[figure]));
        if round.copies() > self.with_longest_copies.copies() {
            self.with_longest_copies = round;
        }
    }

    pub fn finish(mut self) -> CopyRounds {
        self.end_round();
        let longest = self.with_longest_copies;
        let mean_of_others = (self.sum.copies() - longest.copies()) / self.count.saturating_sub(1).max(1) as i64;
        if self.count > 0 && longest.copies() / MIN_RATIO_OF_SET_UP > mean_of_others {
            self.count -= 1;
            self.sum = Round(std::array::from_fn(|figure| self.sum.0[figure] - longest.0[figure]));
        }
        let [upload_seconds, kernel_seconds, download_seconds, busy_seconds] = self.sum.0.map(seconds);
        CopyRounds { count: self.count, upload_seconds, kernel_seconds, download_seconds, busy_seconds }
    }
}
