//! Holds the items of transfer blocks against the totals of their End lines.
//!
//! The totals outrank the items, which a filter may have dropped. Whether ranks are mixed shows
//! only over the whole trace, so what the blocks disagree on is settled at its end.

use offlens_model::{
    Direction, Evidence, Names, Note, Tally,
    record::{ArrayRef, CopyRecord, Occurrence, Site},
};

use crate::{
    line::{Line, cite_evidence},
    runtime::RuntimeSection,
};

/// Sites at which bytes without an item are told apart.
const UNLISTED_SITES: usize = 256;

/// Bytes that End lines count and no item names.
struct Unlisted {
    direction: Direction,
    site: Option<Site>,
    tally: Tally,
    evidence: Evidence,
}

/// Pairs are up, then down.
#[derive(Default)]
pub struct Blocks {
    starts: u64,
    ends: u64,
    bundles: u64,
    open: bool,
    /// A block began inside another, and one ended outside any: both together mean mixed ranks.
    nested: bool,
    ended_twice: bool,
    /// The first line of a block whose start is missing.
    stray: Option<Evidence>,
    /// The first End line that counts less than its items.
    contradiction: Option<Evidence>,
    declared: [u64; 2],
    /// By the items of the current block, of all blocks, and of those without an end.
    current: [u64; 2],
    listed: [u64; 2],
    unclosed: [u64; 2],
    unlisted: Vec<Unlisted>,
}

fn add(sums: &mut [u64; 2], more: [u64; 2]) {
    *sums = [sums[0].saturating_add(more[0]), sums[1].saturating_add(more[1])];
}

impl Blocks {
    pub fn any(&self) -> bool {
        self.starts + self.ends + self.bundles > 0
    }

    /// No block is open, and nothing says that another rank is under way.
    pub fn at_rest(&self) -> bool {
        !self.open && !self.ended_twice && (!self.nested || self.starts <= self.ends)
    }

    pub fn start(&mut self) {
        self.nested |= std::mem::replace(&mut self.open, true);
        self.starts += 1;
        self.abandon();
    }

    fn abandon(&mut self) {
        add(&mut self.unclosed, std::mem::take(&mut self.current));
    }

    #[inline]
    pub fn item(&mut self, line: &Line) {
        if !self.open && self.stray.is_none() {
            self.stray = Some(line.evidence());
        }
    }

    pub fn moved(&mut self, direction: Direction, bytes: u64) {
        let more = if direction == Direction::ToDevice { [bytes, 0] } else { [0, bytes] };
        add(&mut self.current, more);
        add(&mut self.listed, more);
    }

    pub fn bundle(&mut self, totals: [u64; 2]) {
        self.bundles += 1;
        add(&mut self.declared, totals);
        add(&mut self.listed, totals);
    }

    pub fn end(&mut self, totals: [u64; 2], site: Option<Site>, line: &Line) {
        self.item(line);
        let was_open = std::mem::take(&mut self.open);
        self.ended_twice |= !was_open && self.nested;
        self.ends += 1;
        add(&mut self.declared, totals);
        let items = std::mem::take(&mut self.current);
        if items != totals {
            self.disagree(items, totals, site.filter(|_| was_open), line);
        }
    }

    fn disagree(&mut self, items: [u64; 2], totals: [u64; 2], site: Option<Site>, line: &Line) {
        let site = site.filter(|_| self.unlisted.len() < UNLISTED_SITES);
        for (way, direction) in Direction::BOTH.into_iter().enumerate() {
            if items[way] > totals[way] {
                self.contradiction.get_or_insert_with(|| line.evidence());
            } else if items[way] < totals[way] {
                let known = self.unlisted.iter().position(|row| (row.direction, row.site) == (direction, site));
                let at = known.unwrap_or_else(|| {
                    let evidence = line.evidence();
                    self.unlisted.push(Unlisted { direction, site, tally: Tally::default(), evidence });
                    self.unlisted.len() - 1
                });
                self.unlisted[at].tally.add(1, totals[way] - items[way]);
            }
        }
    }

    /// Sets the section's scope and byte totals. `from_start` says that the start-up lines are there.
    pub fn settle(mut self, trace: &mut RuntimeSection, names: &Names, from_start: bool) {
        self.abandon();
        let mixed = trace.recorder.section.scope.interleaved || self.ended_twice;
        if mixed {
            self.settle_mixed();
        }
        for Unlisted { direction, site, tally, evidence } in &self.unlisted {
            let array = ArrayRef { bytes: Some(tally.bytes), ..ArrayRef::default() };
            let occurrence = Occurrence::Summed(tally.count);
            let copy = CopyRecord {
                direction: *direction,
                array,
                site: *site,
                bundled: true,
                occurrence,
                ..Default::default()
            };
            trace.recorder.copy(names, &cite_evidence(evidence), copy);
        }
        let section = &mut trace.recorder.section;
        let (cut, totalled) = (self.starts != self.ends || self.stray.is_some(), self.ends + self.bundles > 0);
        let scope = &mut section.scope;
        scope.interleaved = mixed;
        scope.incomplete = cut || !self.unlisted.is_empty();
        scope.launches = !section.gpu.kernels.is_empty() || (totalled && !scope.incomplete);
        scope.copies = totalled || (from_start && scope.launches && !cut);
        add(&mut self.declared, self.unclosed);
        section.gpu.declared_bytes = totalled.then_some(self.declared);

        let mut note = |text: &str, evidence| section.notes.push(Note { text: text.into(), evidence });
        if cut {
            note("The trace is cut or filtered inside a transfer block. The totals cover what it shows.", self.stray);
        }
        if let Some(first) = self.unlisted.into_iter().next() {
            let text = "End lines count bytes that no item names, as when lines were filtered out. Bytes are those of the End lines, and the number of copies is unknown.";
            note(text, Some(first.evidence));
        }
        if self.contradiction.is_some() {
            let text = "The trace contradicts itself: a block's items add up to more than its End line. Bytes are those of the End lines.";
            note(text, self.contradiction);
        }
    }

    /// Among mixed ranks an item belongs to no block in particular, so only the sums can be compared.
    fn settle_mixed(&mut self) {
        let cut = self.starts != self.ends;
        let surplus = [0, 1].map(|way| self.listed[way].saturating_sub(self.declared[way]));
        self.stray = None;
        self.unclosed = if cut { surplus } else { [0; 2] };
        self.contradiction.take_if(|_| cut || surplus == [0; 2]);
        let mut missing = [0, 1].map(|way| self.declared[way].saturating_sub(self.listed[way]));
        self.unlisted.retain_mut(|row| {
            row.site = None;
            row.tally = Tally { count: 1, bytes: std::mem::take(&mut missing[row.direction as usize]) };
            row.tally.bytes > 0
        });
    }
}
