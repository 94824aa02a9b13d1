//! Checks the items of transfer blocks against the totals of their End lines.
//!
//! A block is a Start line, an item for each array, and an End line with the bytes that went each way. The totals
//! outrank the items, which a filter may have dropped. While the trace is read, the blocks only count and keep what
//! they disagree on. Whether ranks are mixed shows only over the whole trace, so that is settled at its end.

use offlens_model::{
    Direction, Evidence, Names, Note, Tally,
    record::{ArrayRef, CopyRecord, Occurrence, Recorder, Site},
};

use crate::{
    line::{Line, cite_evidence},
    runtime::RuntimeSection,
};

/// Judged: bytes without an item are told apart at so many sites. A filter that drops more leaves no useful detail.
const MAX_UNLISTED_SITES: usize = 256;

const CUT: &str =
    "The trace is cut or filtered inside a transfer block. The totals cover only the lines that are there.";
const ITEMS_MISSING: &str = "The `End transfer` lines count bytes that no listed copy explains. Lines may have been \
     filtered out. The bytes in this report come from the `End transfer` lines, and the number of copies is \
     unknown.";
const CONTRADICTION: &str = "The trace contradicts itself: the copies of a block add up to more than its `End transfer` line. The bytes in \
     this report come from the `End transfer` lines.";

/// Bytes to the device and to the host, in the order of [`Direction::BOTH`].
pub type BytesEachWay = [u64; 2];

fn add(sums: &mut BytesEachWay, more: BytesEachWay) {
    *sums = [sums[0].saturating_add(more[0]), sums[1].saturating_add(more[1])];
}

fn excess(bytes: BytesEachWay, other: BytesEachWay) -> BytesEachWay {
    [bytes[0].saturating_sub(other[0]), bytes[1].saturating_sub(other[1])]
}

/// Bytes that End lines count and no item names.
struct UnlistedBytes {
    direction: Direction,
    site: Option<Site>,
    tally: Tally,
    evidence: Evidence,
}

#[derive(Default)]
pub struct TransferBlocks {
    starts: u64,
    ends: u64,
    bundles: u64,
    is_open: bool,
    /// A block began inside another, as it does in a cut trace and among mixed ranks.
    has_nested_start: bool,
    /// After such a start, a block also ended outside any. Only mixed ranks do both.
    has_mixed_ranks: bool,
    /// The first line of a block whose start is missing.
    first_line_without_start: Option<Evidence>,
    /// The first End line that counts less than its items.
    contradiction: Option<Evidence>,
    declared_by_end_lines: BytesEachWay,
    listed_in_current_block: BytesEachWay,
    listed_in_all_blocks: BytesEachWay,
    listed_in_blocks_without_end: BytesEachWay,
    unlisted: Vec<UnlistedBytes>,
}

impl TransferBlocks {
    pub fn has_any(&self) -> bool {
        self.starts + self.ends + self.bundles > 0
    }

    /// Whether no block is open, and nothing says that another rank is under way.
    pub fn are_at_rest(&self) -> bool {
        !self.is_open && !self.has_mixed_ranks && (!self.has_nested_start || self.starts <= self.ends)
    }

    pub fn start(&mut self) {
        self.has_nested_start |= self.is_open;
        self.is_open = true;
        self.starts += 1;
        self.abandon_current_block();
    }

    fn abandon_current_block(&mut self) {
        add(&mut self.listed_in_blocks_without_end, std::mem::take(&mut self.listed_in_current_block));
    }

    /// Takes note of a line that can only stand in a block.
    #[inline]
    pub fn expect_open(&mut self, line: &Line) {
        if !self.is_open && self.first_line_without_start.is_none() {
            self.first_line_without_start = Some(line.evidence());
        }
    }

    pub fn add_copy(&mut self, direction: Direction, bytes: u64) {
        let more = if direction == Direction::ToDevice { [bytes, 0] } else { [0, bytes] };
        add(&mut self.listed_in_current_block, more);
        add(&mut self.listed_in_all_blocks, more);
    }

    /// At level 1 a whole block is one line.
    pub fn add_bundle(&mut self, totals: BytesEachWay) {
        self.bundles += 1;
        add(&mut self.declared_by_end_lines, totals);
        add(&mut self.listed_in_all_blocks, totals);
    }

    pub fn end(&mut self, totals: BytesEachWay, site: Option<Site>, line: &Line) {
        self.expect_open(line);
        let was_open = std::mem::take(&mut self.is_open);
        self.has_mixed_ranks |= !was_open && self.has_nested_start;
        self.ends += 1;
        add(&mut self.declared_by_end_lines, totals);
        let listed = std::mem::take(&mut self.listed_in_current_block);
        if listed != totals {
            self.keep_disagreement(listed, totals, if was_open { site } else { None }, line);
        }
    }

    fn keep_disagreement(&mut self, listed: BytesEachWay, totals: BytesEachWay, site: Option<Site>, line: &Line) {
        if excess(listed, totals) != [0; 2] {
            self.contradiction.get_or_insert_with(|| line.evidence());
        }
        let site = if self.unlisted.len() < MAX_UNLISTED_SITES { site } else { None };
        for (direction, bytes) in Direction::BOTH.into_iter().zip(excess(totals, listed)) {
            if bytes == 0 {
                continue;
            }
            match self.unlisted.iter_mut().find(|known| known.direction == direction && known.site == site) {
                Some(known) => known.tally.add(1, bytes),
                None => self.unlisted.push(UnlistedBytes {
                    direction,
                    site,
                    tally: Tally { count: 1, bytes },
                    evidence: line.evidence(),
                }),
            }
        }
    }

    /// Sets the section's scope and byte totals. `has_start_up_lines` says that the trace is there from its start.
    pub fn settle(mut self, trace: &mut RuntimeSection, names: &Names, has_start_up_lines: bool) {
        self.abandon_current_block();
        trace.section().scope.interleaved |= self.has_mixed_ranks;
        if trace.section().scope.interleaved {
            self.compare_only_sums();
        }
        for unlisted in &self.unlisted {
            unlisted.record(&mut trace.recorder, names);
        }
        let is_cut = self.starts != self.ends || self.first_line_without_start.is_some();
        let has_totals = self.ends + self.bundles > 0;
        let section = trace.section();
        let scope = &mut section.scope;
        scope.incomplete = is_cut || !self.unlisted.is_empty();
        scope.launches = !section.gpu.kernels.is_empty() || (has_totals && !scope.incomplete);
        scope.copies = has_totals || (has_start_up_lines && scope.launches && !is_cut);
        add(&mut self.declared_by_end_lines, self.listed_in_blocks_without_end);
        section.gpu.declared_bytes = has_totals.then_some(self.declared_by_end_lines);

        if is_cut {
            section.notes.push(Note { text: CUT.into(), evidence: self.first_line_without_start });
        }
        if let Some(first) = self.unlisted.into_iter().next() {
            section.notes.push(Note { text: ITEMS_MISSING.into(), evidence: Some(first.evidence) });
        }
        if self.contradiction.is_some() {
            section.notes.push(Note { text: CONTRADICTION.into(), evidence: self.contradiction });
        }
    }

    /// Among mixed ranks an item belongs to no block in particular, so only the sums can be compared.
    fn compare_only_sums(&mut self) {
        let is_cut = self.starts != self.ends;
        let surplus = excess(self.listed_in_all_blocks, self.declared_by_end_lines);
        self.first_line_without_start = None;
        self.listed_in_blocks_without_end = if is_cut { surplus } else { [0; 2] };
        if is_cut || surplus == [0; 2] {
            self.contradiction = None;
        }
        // The first entry of each direction takes all that is missing, and the others are dropped.
        let mut missing = excess(self.declared_by_end_lines, self.listed_in_all_blocks);
        self.unlisted.retain_mut(|unlisted| {
            unlisted.site = None;
            unlisted.tally = Tally { count: 1, bytes: std::mem::take(&mut missing[unlisted.direction as usize]) };
            unlisted.tally.bytes > 0
        });
    }
}

impl UnlistedBytes {
    fn record(&self, recorder: &mut Recorder, names: &Names) {
        let copy = CopyRecord {
            direction: self.direction,
            array: ArrayRef { bytes: Some(self.tally.bytes), ..ArrayRef::default() },
            site: self.site,
            bundled: true,
            occurrence: Occurrence::Summed(self.tally.count),
            ..CopyRecord::default()
        };
        recorder.copy(names, &cite_evidence(&self.evidence), copy);
    }
}
