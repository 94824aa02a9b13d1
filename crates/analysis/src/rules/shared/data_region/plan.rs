//! Decides which arrays belong in a data region, and in which clause.

use offlens_model::{Name, SharedSort};

use super::{
    RegionArray, Unnameable,
    memory::{MemoryUse, UseKind, group_by_memory, memory_uses},
    naming::arrays_to_name,
};
use crate::{
    order::largest_first,
    rules::{
        RuleContext,
        shared::{
            lists::{distinct, saturating_sum},
            repeats::CopyPair,
        },
    },
};

/// A snippet names this many arrays, those that move most. Judged: a longer directive is not read.
const MAX_ARRAYS_IN_SNIPPET: usize = 40;
/// So many updates of an array show that the CPU uses it in the loop. Judged: a single one is set-up or final output.
const MIN_UPDATES_IN_LOOP: u64 = 2;
/// So many new sizes show that the CPU resizes an array. Judged: one name for the three staggered components of a
/// velocity gives two.
const MIN_RESIZES: u64 = 3;
/// Without addresses, two names may be one array if their sizes differ by less than this factor. Judged: swapped
/// buffers differ at most by their boundary cells.
const MAX_SIZE_RATIO_OF_ALIASES: f64 = 1.5;
/// An array that comes down, and is no larger than this, may hold sums or counts for the CPU. Judged: a copy of this
/// size costs little more than that of a scalar, so little is lost by leaving it out.
const MAX_BYTES_OF_SUMMARY: u64 = 64 * 1024;
/// Such an array must also be this many times smaller than the largest. Judged: a block sums at least 100 elements.
const MIN_SIZE_RATIO_TO_SUMMARY: u64 = 100;

/// What shows that the CPU uses an array between its stays on the device. A data region must not hold such an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CpuUse {
    Resizes,
    /// The program copies it, or a small part of it, on purpose.
    Updates,
    /// It is downloaded and never uploaded, so only the CPU can use the results.
    ReadsResults,
    /// It comes down, and is tiny beside the other arrays, as sums and histograms are.
    ReadsSummary,
    /// The source settles some of its copies, so a region for the others must not undo that.
    PartlyInSource,
}

impl CpuUse {
    pub const ALL: [Self; 5] =
        [Self::Resizes, Self::Updates, Self::ReadsResults, Self::ReadsSummary, Self::PartlyInSource];
}

/// The arrays of a data region. None is only copied out: that would overwrite what no kernel wrote, and all of the
/// array if the loop does not run.
#[derive(Clone, Default)]
pub struct RegionClauses {
    pub both_ways: Vec<RegionArray>,
    pub to_device: Vec<RegionArray>,
    pub not_copied: Vec<RegionArray>,
    /// Those of `both_ways` that are never downloaded under their own name, where no address says whose memory they are.
    pub possible_aliases: Vec<Name>,
    /// Whether two names without addresses have nearly the same size, and so may be sections of swapped buffers.
    pub may_differ_in_bounds: bool,
    /// Arrays that belong in the region, but that the snippet does not name.
    pub unnameable: Vec<(Unnameable, Option<Name>)>,
    /// Flags, scalars and arrays that the CPU uses, which must stay out of the region.
    pub used_by_cpu: Vec<Name>,
    pub is_by_name: bool,
}

pub struct RegionPlan {
    pub clauses: RegionClauses,
    /// For each of the process's transfers, and then for each of its allocations.
    cpu_uses: Vec<Option<CpuUse>>,
    first_allocation: usize,
    /// The size of the largest array that is mapped again and again.
    largest_bytes: u64,
}

/// The sizes of remapped memory whose addresses are not all known, in ascending order. Any name may stand for it.
struct UnplacedSizes {
    uploaded: Vec<u64>,
    downloaded: Vec<u64>,
}

impl RegionPlan {
    /// Plans one region for all that the process maps or allocates again and again.
    pub fn new(context: &RuleContext) -> Self {
        let process = context.process;
        let first_allocation = process.transfers.len();
        let cpu_uses = vec![None; first_allocation + process.allocations.len()];
        let uses = memory_uses(process);
        let largest_bytes = uses.iter().filter(|one| one.is_remapped).map(|one| one.mean_bytes).max().unwrap_or(0);
        let mut plan = Self { clauses: RegionClauses::default(), cpu_uses, first_allocation, largest_bytes };
        if !uses.iter().any(|one| one.is_remapped) {
            return plan;
        }
        let unplaced = UnplacedSizes::of(&uses);
        plan.clauses.may_differ_in_bounds = has_nearly_equal_sizes(&uses);
        let mut groups = group_by_memory(&uses);
        largest_first(&mut groups, |group| remapped_bytes(group) as f64);
        for group in &groups {
            plan.add_group(group, &unplaced, context);
        }
        plan.clauses.used_by_cpu = distinct(std::mem::take(&mut plan.clauses.used_by_cpu));
        plan
    }

    pub fn cpu_use_of_pair(&self, pair: &CopyPair) -> Option<CpuUse> {
        self.cpu_uses[pair.succession.to as usize]
    }

    pub fn cpu_use_of_allocation(&self, index: usize) -> Option<CpuUse> {
        self.cpu_uses[self.first_allocation + index]
    }

    fn add_group(&mut self, group: &[MemoryUse], unplaced: &UnplacedSizes, context: &RuleContext) {
        if group.iter().any(|one| context.is_settled_by_source(one.location, one.name)) {
            group.iter().for_each(|one| self.cpu_uses[one.row] = Some(CpuUse::PartlyInSource));
            return;
        }
        let mut remapped = group.to_vec();
        remapped.retain(|one| one.is_remapped && one.is_array());
        if remapped.is_empty() {
            let scalars = group.iter().filter(|one| one.is_remapped && one.kind != UseKind::Allocation);
            self.clauses.used_by_cpu.extend(scalars.filter_map(|one| one.name.cloned()));
            return;
        }
        let names = distinct(remapped.iter().map(|one| one.name.cloned()));
        let [uploads, downloads] = [UseKind::Upload, UseKind::Download].map(|kind| count_of(group, kind));
        let has_alias_among = |sizes: &[u64]| remapped.iter().any(|one| has_similar_size(sizes, one.mean_bytes));

        let is_only_downloaded = downloads > 0 && uploads == 0 && !has_alias_among(&unplaced.uploaded);
        let most_bytes_of_summary = MAX_BYTES_OF_SUMMARY.min(self.largest_bytes / MIN_SIZE_RATIO_TO_SUMMARY);
        let is_summary = downloads > 0 && remapped.iter().all(|one| one.mean_bytes <= most_bytes_of_summary);
        if let Some(cpu_use) = cpu_use(group, is_only_downloaded, is_summary) {
            group.iter().for_each(|one| self.cpu_uses[one.row] = Some(cpu_use));
            self.clauses.used_by_cpu.extend(names.into_iter().flatten());
            return;
        }
        let clauses = &mut self.clauses;
        clauses.is_by_name |= !remapped.iter().all(MemoryUse::has_addresses);
        let arrays = match arrays_to_name(&remapped, context.run.language) {
            Ok(arrays) if !clauses.is_full() => arrays,
            failed => {
                let reason = failed.err().unwrap_or(Unnameable::NotShown);
                clauses.unnameable.extend(names.into_iter().map(|name| (reason, name)));
                return;
            }
        };
        let may_hide_download = context.process.scope.incomplete || has_alias_among(&unplaced.downloaded);
        if downloads > 0 || (uploads > 0 && may_hide_download) {
            if downloads == 0 {
                clauses.possible_aliases.extend(arrays.iter().map(|array| array.name.clone()));
            }
            clauses.both_ways.extend(arrays);
        } else if uploads > 0 {
            clauses.to_device.extend(arrays);
        } else {
            clauses.not_copied.extend(arrays);
        }
    }
}

impl RegionClauses {
    pub fn is_full(&self) -> bool {
        self.named().count() >= MAX_ARRAYS_IN_SNIPPET
    }

    pub fn named(&self) -> impl Iterator<Item = &RegionArray> {
        self.both_ways.iter().chain(&self.to_device).chain(&self.not_copied)
    }
}

impl UnplacedSizes {
    fn of(uses: &[MemoryUse]) -> Self {
        let sizes_of = |kind| {
            let unplaced = uses.iter().filter(|one| one.kind == kind && one.is_remapped && !one.has_all_addresses());
            let mut sizes: Vec<u64> = unplaced.map(|one| one.mean_bytes).collect();
            sizes.shared_sort();
            sizes
        };
        Self { uploaded: sizes_of(UseKind::Upload), downloaded: sizes_of(UseKind::Download) }
    }
}

fn is_far_smaller(smaller: u64, larger: u64) -> bool {
    smaller as f64 * MAX_SIZE_RATIO_OF_ALIASES < larger as f64
}

fn has_nearly_equal_sizes(uses: &[MemoryUse]) -> bool {
    let unplaced = uses.iter().filter(|one| one.is_remapped && one.is_array() && !one.has_all_addresses());
    let mut sizes: Vec<u64> = unplaced.map(|one| one.mean_bytes).collect();
    sizes.shared_sort();
    sizes.dedup();
    sizes.windows(2).any(|pair| !is_far_smaller(pair[0], pair[1]))
}

fn has_similar_size(ascending_sizes: &[u64], bytes: u64) -> bool {
    let first_not_far_smaller = ascending_sizes.partition_point(|&size| is_far_smaller(size, bytes));
    ascending_sizes.get(first_not_far_smaller).is_some_and(|&size| !is_far_smaller(bytes, size))
}

fn cpu_use(group: &[MemoryUse], is_only_downloaded: bool, is_summary: bool) -> Option<CpuUse> {
    let is_copied_on_purpose =
        |one: &&MemoryUse| one.kind == UseKind::Update || (one.kind != UseKind::Allocation && !one.is_array());
    if saturating_sum(group.iter().map(|one| one.footprint.resizes)) >= MIN_RESIZES {
        Some(CpuUse::Resizes)
    } else if saturating_sum(group.iter().filter(is_copied_on_purpose).map(|one| one.count)) >= MIN_UPDATES_IN_LOOP {
        Some(CpuUse::Updates)
    } else if is_only_downloaded {
        Some(CpuUse::ReadsResults)
    } else if is_summary {
        Some(CpuUse::ReadsSummary)
    } else {
        None
    }
}

fn count_of(group: &[MemoryUse], kind: UseKind) -> u64 {
    saturating_sum(group.iter().filter(|one| one.kind == kind).map(|one| one.count))
}

fn remapped_bytes(group: &[MemoryUse]) -> u64 {
    saturating_sum(group.iter().filter(|one| one.is_remapped).map(|one| one.count.saturating_mul(one.mean_bytes)))
}
