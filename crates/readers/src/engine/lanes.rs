//! Keeps the ranks of an input apart. Each rank has a lane with readers of its own.

use rustc_hash::FxHashMap;

use super::{detection::FormatDetector, dispatch::Dispatcher, prefix::StrippedLine};
use crate::{host::StatedHost, line::Line, output::ReaderOutput, reader::LineOutcome};

/// Judged: a program's own `step: value` lines look like rank labels too. Only this many lanes are kept on the mere
/// chance that a log follows, which leaves most of the limit on ranks to real ones.
const MAX_UNPROVEN_LANES: usize = 2048;
/// The index of the lane for lines without a label.
const UNLABELLED_LANE: usize = 0;

pub struct RankLanes {
    lanes: Vec<RankLane>,
    lane_by_rank: FxHashMap<u32, usize>,
    /// The lane of the previous line, which is most often this line's too.
    latest_lane: usize,
}

#[derive(Default)]
struct RankLane {
    rank: Option<u32>,
    host: StatedHost,
    dispatcher: Dispatcher,
}

impl RankLane {
    /// Gives the rank and the host to the sections from `first` on, unless their reader has found them itself.
    #[inline(never)]
    fn identify_sections(rank: Option<u32>, host: &StatedHost, first: usize, out: &mut ReaderOutput) {
        for section in out.sections.iter_mut().skip(first) {
            let process = &mut section.process;
            process.rank = process.rank.or(rank);
            process.host = process.host.take().or_else(|| host.name());
        }
    }

    #[inline(always)]
    fn read(
        &mut self,
        line: &Line,
        host: Option<&str>,
        detector: &mut FormatDetector,
        out: &mut ReaderOutput,
    ) -> LineOutcome {
        let earlier_sections = out.sections.len();
        let outcome = self.dispatcher.read(line, detector, out);
        if out.sections.len() != earlier_sections {
            Self::identify_sections(self.rank, &self.host, earlier_sections, out);
        }
        // The host is added last, because the sections that this line has ended do not contain the line.
        if let Some(host) = host {
            self.host.add(host);
        }
        outcome
    }

    fn finish(self, out: &mut ReaderOutput) {
        let earlier_sections = out.sections.len();
        self.dispatcher.finish(out);
        Self::identify_sections(self.rank, &self.host, earlier_sections, out);
    }
}

impl RankLanes {
    pub fn new() -> Self {
        Self { lanes: vec![RankLane::default()], lane_by_rank: FxHashMap::default(), latest_lane: UNLABELLED_LANE }
    }

    pub fn rank_count(&self) -> usize {
        self.lane_by_rank.len()
    }

    /// Gives the line to the readers of the rank that its `label` names.
    #[inline(always)]
    pub fn read(
        &mut self,
        line: &Line,
        label: &StrippedLine,
        detector: &mut FormatDetector,
        out: &mut ReaderOutput,
    ) -> LineOutcome {
        if self.lanes[self.latest_lane].rank != label.rank {
            self.latest_lane = match label.rank {
                None => UNLABELLED_LANE,
                Some(rank) => match self.lane_by_rank.get(&rank) {
                    Some(&lane) => lane,
                    None => return self.read_in_new_lane(line, rank, label.host, detector, out),
                },
            };
        }
        self.lanes[self.latest_lane].read(line, label.host, detector, out)
    }

    /// The lane is kept only if the line is part of a log, or may prove to be.
    #[inline(never)]
    fn read_in_new_lane(
        &mut self,
        line: &Line,
        rank: u32,
        host: Option<&str>,
        detector: &mut FormatDetector,
        out: &mut ReaderOutput,
    ) -> LineOutcome {
        let mut lane = RankLane { rank: Some(rank), ..RankLane::default() };
        let outcome = lane.read(line, host, detector, out);
        let may_prove_a_log = !lane.dispatcher.is_idle() && self.lanes.len() < MAX_UNPROVEN_LANES;
        if outcome != LineOutcome::NotMine || may_prove_a_log {
            self.lane_by_rank.insert(rank, self.lanes.len());
            self.lanes.push(lane);
        }
        outcome
    }

    /// Makes every reader emit what it still holds. No line may be read after this.
    pub fn finish(&mut self, out: &mut ReaderOutput) {
        for lane in self.lanes.drain(..) {
            lane.finish(out);
        }
    }
}
