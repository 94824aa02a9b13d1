//! Sends each clean line to the readers of its rank, and holds an input to its limits.

use offlens_model::{Input, Note, Profile, limits, record::Cite, units};
use rustc_hash::FxHashMap;

use super::{ReadError, dispatch::Dispatcher, foreign, ledger::Ledger, prefix, strangers::Strangers};
use crate::{
    line::Line,
    reader::{Claim, Output},
    trace::language_of,
};

/// A program's own `step: value` lines look like labels too, so only this many labels are
/// remembered on the mere chance that a log follows.
const UNPROVEN_RANKS: usize = 2048;
/// Limits are checked once in this many lines, and after any line of more bytes.
const CHECK_EVERY: u64 = 1024;
const NOTES: usize = 50;
const COUNTED: &str =
    "Lines that `uniq -c` has counted are not read, since their order is lost. Give the trace itself, of any size.";

pub struct Router {
    ledger: Ledger,
    out: Output,
    strangers: Strangers,
    /// The first is for lines without a label.
    lanes: Vec<(Option<u32>, Dispatcher)>,
    lane_of_rank: FxHashMap<u32, usize>,
    /// The lane of the line before, which is most often this line's too.
    lane: usize,
    /// The sections before this one have been given their rank.
    ranked: usize,
}

impl Router {
    pub fn new(name: &str) -> Self {
        let (ledger, lanes) = (Ledger::new(name), vec![Default::default()]);
        Self {
            ledger,
            out: Output::default(),
            strangers: Strangers::default(),
            lanes,
            lane_of_rank: FxHashMap::default(),
            lane: 0,
            ranked: 0,
        }
    }

    #[inline]
    pub fn line(&mut self, text: &str, length: u64) -> Result<(), ReadError> {
        let claim = self.route(text);
        self.book(claim, text, length)
    }

    /// A line with carriage returns in it, as progress bars leave them. Each part is read, and the best claim counts.
    pub fn overwritten_line(&mut self, text: &str, length: u64) -> Result<(), ReadError> {
        let worth = |claim: &Claim| (*claim == Claim::Read, *claim != Claim::Noise);
        let claim = text.split('\r').map(|part| self.route(part)).max_by_key(worth);
        self.book(claim.unwrap_or(Claim::Noise), text, length)
    }

    pub fn overlong_line(&mut self, start: &str, length: u64) -> Result<(), ReadError> {
        self.note(format!("A line longer than the limit of {} MiB was skipped.", limits::LINE_BYTES >> 20), start);
        self.book(Claim::NotUnderstood, start, length)
    }

    #[inline(always)]
    fn book(&mut self, claim: Claim, text: &str, length: u64) -> Result<(), ReadError> {
        self.ledger.book(claim, text, length);
        if self.ledger.at.number.is_multiple_of(CHECK_EVERY) || length > CHECK_EVERY { self.check() } else { Ok(()) }
    }

    fn route(&mut self, text: &str) -> Claim {
        let (text, rank) = prefix::strip(text.trim_ascii_end());
        let line = Line { text, at: self.ledger.at };
        let same = (self.lanes[self.lane].0 == rank).then_some(self.lane);
        let claim = match same.or_else(|| rank.map_or(Some(0), |rank| self.lane_of_rank.get(&rank).copied())) {
            Some(lane) => {
                self.lane = lane;
                self.lanes[lane].1.read(&line, &mut self.strangers, &mut self.out)
            }
            None => self.new_lane(rank.unwrap_or_default(), &line),
        };
        if self.out.sections.len() != self.ranked {
            self.rank_new_sections(rank);
        }
        if self.out.adopted.count > 0 {
            self.ledger.adopt(std::mem::take(&mut self.out.adopted));
        }
        if claim == Claim::NotMine { self.unclaimed(&line) } else { claim }
    }

    #[inline(never)]
    fn new_lane(&mut self, rank: u32, line: &Line) -> Claim {
        let mut dispatcher = Dispatcher::default();
        let claim = dispatcher.read(line, &mut self.strangers, &mut self.out);
        if claim != Claim::NotMine || (!dispatcher.is_idle() && self.lanes.len() < UNPROVEN_RANKS) {
            self.lane_of_rank.insert(rank, self.lanes.len());
            self.lanes.push((Some(rank), dispatcher));
        }
        claim
    }

    fn rank_new_sections(&mut self, rank: Option<u32>) {
        for section in self.out.sections.iter_mut().skip(self.ranked) {
            section.process.rank = section.process.rank.or(rank);
        }
        self.ranked = self.out.sections.len();
    }

    #[inline(never)]
    fn unclaimed(&mut self, line: &Line) -> Claim {
        let text = line.trimmed();
        if text.is_empty() || text.starts_with("```") || text.starts_with("~~~") {
            return Claim::Noise;
        }
        if let Some(remark) = foreign::remark(text) {
            self.note(remark, text);
        } else if prefix::is_counted(line.text) {
            self.note(COUNTED.into(), text);
        }
        Claim::NotMine
    }

    fn note(&mut self, text: String, line: &str) {
        if self.out.notes.iter().all(|note| note.text != text) {
            self.out.notes.push(Note { text, evidence: Some(Cite { at: self.ledger.at, text: line }.evidence()) });
        }
    }

    fn check(&mut self) -> Result<(), ReadError> {
        self.out.notes.truncate(NOTES);
        let names = &self.out.names;
        let counts = [
            (self.lane_of_rank.len(), limits::RANKS, "ranks"),
            (self.out.sections.len() + self.out.sources.len(), limits::SECTIONS, "runs and tables"),
            (names.count(), limits::NAMES, "distinct names"),
            (names.bytes(), limits::NAME_BYTES, "bytes of distinct names"),
            (names.rows(), limits::ROWS, "distinct kernels, copies and source lines, counted per rank"),
        ];
        let Some((_, limit, what)) = counts.into_iter().find(|(count, limit, _)| count > limit) else { return Ok(()) };
        Err(ReadError(format!(
            "By line {} the log has more than the limit of {} {what}. Analyse a part of it, such as a few ranks.",
            units::count(self.ledger.at.number - 1),
            units::count(limit as u64)
        )))
    }

    /// The profile of an input that is not text: empty but for the `advice`.
    pub fn refuse(self, advice: &str) -> Profile {
        let notes = vec![Note { text: advice.into(), evidence: None }];
        Profile {
            inputs: vec![Input { name: self.ledger.input.name, notes, ..Input::default() }],
            ..Profile::default()
        }
    }

    pub fn finish(mut self) -> Result<Profile, ReadError> {
        for (rank, dispatcher) in std::mem::take(&mut self.lanes) {
            dispatcher.finish(&mut self.out);
            self.rank_new_sections(rank);
        }
        self.check()?;
        let Output { sections, mut sources, notes, .. } = self.out;
        let input = Input { bytes: self.ledger.at.offset, notes, ..self.ledger.input };
        if let [source] = &mut sources[..]
            && sections.is_empty()
            && language_of(&input.name).is_some()
        {
            source.name = Some(input.name.clone());
        }
        // Sorting the keys alone spares the download a sort for so large a type.
        let mut order: Vec<(u64, usize)> = sections.iter().map(|section| section.first.number).zip(0..).collect();
        order.sort_unstable();
        let mut sections: Vec<_> = sections.into_iter().map(Some).collect();
        let mut sections: Vec<_> = order.into_iter().filter_map(|(_, at)| sections[at].take()).collect();
        crate::names::label_kernels(&mut sections);
        Ok(Profile { inputs: vec![input], sections, sources })
    }
}
