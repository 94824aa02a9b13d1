//! Groups the rows of copies and allocations that may touch the same memory.

use offlens_model::{Cause, Direction, Footprint, Location, MIN_ARRAY_BYTES, Name, SharedSort};
use rustc_hash::FxHashMap;

use crate::{rules::shared::repeats::copy_pairs, run::Process};

/// One row of the process's copies or allocations.
#[derive(Clone, Copy)]
pub struct MemoryUse<'a> {
    /// Counts through the process's transfers, and then on through its allocations.
    pub row: usize,
    pub kind: UseKind,
    pub name: Option<&'a Name>,
    pub location: Option<&'a Location>,
    pub footprint: &'a Footprint,
    pub count: u64,
    pub mean_bytes: u64,
    /// Its memory leaves the device and comes back.
    pub is_remapped: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UseKind {
    Upload,
    Download,
    /// A copy that the program asks for, in either direction.
    Update,
    Allocation,
}

/// A range of host addresses: the first, and the one after the last.
pub type Block = [u64; 2];

impl MemoryUse<'_> {
    pub fn is_array(&self) -> bool {
        self.mean_bytes >= MIN_ARRAY_BYTES
    }

    pub fn ranges(&self) -> impl Iterator<Item = Block> {
        self.footprint.extents.iter().filter_map(|extent| extent.range())
    }

    pub fn has_addresses(&self) -> bool {
        self.ranges().next().is_some()
    }

    pub fn has_all_addresses(&self) -> bool {
        self.has_addresses() && !self.footprint.has_more_extents
    }
}

/// The rows that a data region could affect.
pub fn memory_uses<'a>(process: &'a Process) -> Vec<MemoryUse<'a>> {
    let mut is_remapped = vec![false; process.transfers.len()];
    for pair in copy_pairs(process).filter(|pair| pair.is_remapped()) {
        is_remapped[pair.succession.from as usize] = true;
        is_remapped[pair.succession.to as usize] = true;
    }
    let mut uses = Vec::new();
    for (row, copies) in process.transfers.iter().enumerate() {
        let kind = match (copies.cause, copies.direction) {
            (Cause::Bookkeeping | Cause::Migration, _) | (_, Direction::Other) => continue,
            (Cause::Update | Cause::Call, _) => UseKind::Update,
            (_, Direction::ToDevice) => UseKind::Upload,
            (_, Direction::ToHost) => UseKind::Download,
        };
        uses.push(MemoryUse {
            row,
            kind,
            name: copies.array.as_ref(),
            location: copies.location.as_ref(),
            footprint: &copies.footprint,
            count: copies.rounds(),
            mean_bytes: copies.bytes.unwrap_or(0) / copies.rounds(),
            is_remapped: is_remapped[row],
        });
    }
    uses.extend(process.allocations.iter().enumerate().map(|(index, allocations)| MemoryUse {
        row: process.transfers.len() + index,
        kind: UseKind::Allocation,
        name: allocations.array.as_ref(),
        location: allocations.location.as_ref(),
        footprint: &allocations.footprint,
        count: allocations.all.count,
        mean_bytes: allocations.all.bytes / allocations.all.count.max(1),
        is_remapped: allocations.repeated.count > 0,
    }));
    uses
}

/// Two rows are in one group if they have the same name or overlapping addresses, or if other rows link them.
pub fn group_by_memory<'a>(uses: &[MemoryUse<'a>]) -> Vec<Vec<MemoryUse<'a>>> {
    let mut sets = DisjointSets((0..uses.len()).collect());
    let mut first_of_name: FxHashMap<&Name, usize> = FxHashMap::default();
    let mut ranges: Vec<(Block, usize)> = Vec::new();
    for (index, one) in uses.iter().enumerate() {
        // The pointer to an array has the array's name, but lies elsewhere.
        if let Some(name) = one.name
            && (one.is_array() || !one.has_addresses())
        {
            sets.join(index, *first_of_name.entry(name).or_insert(index));
        }
        ranges.extend(one.ranges().map(|range| (range, index)));
    }
    for_each_block(ranges, |_, users| users.iter().for_each(|&user| sets.join(user, users[0])));

    let mut groups = vec![Vec::new(); uses.len()];
    for (index, &one) in uses.iter().enumerate() {
        groups[sets.first_of(index)].push(one);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// The separate pieces of memory that these rows touch, in the order of their addresses.
pub fn blocks_of(uses: &[MemoryUse]) -> Vec<Block> {
    let mut blocks = Vec::new();
    let ranges = uses.iter().flat_map(MemoryUse::ranges).map(|range| (range, 0));
    for_each_block(ranges.collect(), |block, _| blocks.push(block));
    blocks
}

/// Merges ranges that overlap, and visits each merged block with the numbers that came with its ranges.
fn for_each_block(mut ranges: Vec<(Block, usize)>, mut visit: impl FnMut(Block, &[usize])) {
    ranges.shared_sort();
    let mut ranges = ranges.into_iter().peekable();
    while let Some(([start, mut end], number)) = ranges.next() {
        let mut numbers = vec![number];
        while let Some(([_, next_end], number)) = ranges.next_if(|([next_start, _], _)| *next_start < end) {
            end = end.max(next_end);
            numbers.push(number);
        }
        visit([start, end], &numbers);
    }
}

/// A union-find forest. Each member points to an earlier one of its set, and the first points to itself.
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn first_of(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.first_of(one), self.first_of(other));
        self.0[one.max(other)] = one.min(other);
    }
}
