//! Whether two runs did the same amount of work: as many steps, on a problem of one size.
//!
//! A fix changes counts and sizes too. It fuses kernels, moves a loop into a kernel, checks convergence less often, or
//! copies less. So neither a count nor a size is evidence alone. Steps differ where kernels that are otherwise
//! unchanged ran another number of times. The size differs where the arrays changed, or the data and the kernels alike.

use std::cmp::Reverse;

use offlens_model::{Direction, Kernel, Name, Transfer};

use super::items::ItemPair;
use crate::{cost::sizes, order::FirstSeenMap, run::Run};

/// Judged: a solver's iterations vary by this factor with rounding, and an array's size with padding.
const MAX_FACTOR_OF_SAME_AMOUNT: f64 = 1.02;
/// Judged: two figures that grow with the problem do so by factors that lie this close, halos and overheads included.
const MAX_FACTOR_OF_LIKE_GROWTH: f64 = 1.3;
/// Judged: a kernel whose launches became rarer and this much longer has taken over the work of several.
const MIN_FACTOR_OF_MERGED_LAUNCHES: f64 = 1.5;
/// Judged: set-up seldom launches one kernel so often.
const MIN_LAUNCHES_IN_TIME_LOOP: u64 = 5;
/// Judged: a kernel with this many times fewer launches than the busiest belongs to the set-up or to an outer loop.
const MAX_FACTOR_BETWEEN_KERNELS_OF_A_STEP: u64 = 10;
/// Judged: smaller blocks are scalars and array descriptors, which do not grow with the problem.
const MIN_ARRAY_BYTES: f64 = 256.0;

pub enum WorkDifference {
    /// The launches of this kernel in each run, summed over ranks, stand for the steps.
    Steps {
        kernel: Name,
        launches: [u64; 2],
    },
    ArraySize {
        array: Name,
        bytes: [f64; 2],
    },
    /// The data and the kernels both grew by about this factor.
    Scale {
        factor: f64,
    },
}

#[derive(Default)]
pub struct WorkComparison {
    pub difference: Option<WorkDifference>,
    /// This kernel runs once in one run and often in the other. It was taken to hold the loop, which nothing proves.
    pub assumed_to_hold_loop: Option<Name>,
}

type KernelPair<'a> = [&'a Kernel; 2];

pub struct WorkEvidence<'a> {
    pub runs: [&'a Run<'a>; 2],
    pub kernel_pairs: &'a [ItemPair],
    pub do_names_match: bool,
    /// Both runs printed the same computed results.
    pub do_results_agree: bool,
}

pub fn compare_work(evidence: &WorkEvidence) -> WorkComparison {
    let kernels = evidence.kernels_in_both();
    let mut comparison = evidence.compare_steps(&kernels);
    if !evidence.do_results_agree
        && let Some(difference) = evidence.other_array_size(&kernels).or_else(|| evidence.other_scale(&kernels))
    {
        comparison.difference = Some(difference);
    }
    comparison
}

fn lie_within(factor: f64, [one, other]: [f64; 2]) -> bool {
    one.max(other) <= factor * one.min(other)
}

fn launches([before, after]: &KernelPair) -> [u64; 2] {
    [before.launches, after.launches]
}

fn most_launches(pair: &KernelPair) -> u64 {
    pair[0].launches.max(pair[1].launches)
}

fn has_same_launches(pair: &KernelPair) -> bool {
    lie_within(MAX_FACTOR_OF_SAME_AMOUNT, launches(pair).map(|launches| launches as f64))
}

fn of_both(pair: &KernelPair, figure: fn(&Kernel) -> Option<f64>) -> Option<[f64; 2]> {
    Some([figure(pair[0])?, figure(pair[1])?])
}

fn mean_seconds(kernel: &Kernel) -> Option<f64> {
    Some(kernel.time?.seconds / kernel.launches as f64)
}

/// The iterations of a launch, or else its threads.
fn extents(pair: &KernelPair) -> Option<[f64; 2]> {
    let trip_counts = of_both(pair, |kernel| Some(kernel.resources.trip_count.filter(|&trips| trips > 0)? as f64));
    trip_counts.or_else(|| of_both(pair, |kernel| Some(kernel.shape?.all_threads() as f64)))
}

/// Whether the run with fewer launches of the kernel evidently does more in each.
fn has_merged_launches(pair: &KernelPair) -> bool {
    let (rare, frequent) = if pair[0].launches < pair[1].launches { (0, 1) } else { (1, 0) };
    let has_grown = |figures: [f64; 2]| figures[rare] >= MIN_FACTOR_OF_MERGED_LAUNCHES * figures[frequent];
    of_both(pair, mean_seconds).is_some_and(has_grown) || extents(pair).is_some_and(has_grown)
}

/// The factor from the first sum to the second, if all pairs have the figure.
fn growth_of_sum(kernels: &[KernelPair], figures: &dyn Fn(&KernelPair) -> Option<[f64; 2]>) -> Option<f64> {
    let mut sums = [0.0; 2];
    for pair in kernels {
        let [before, after] = figures(pair)?;
        sums = [sums[0] + before, sums[1] + after];
    }
    growth(sums.map(Some))
}

fn growth([before, after]: [Option<f64>; 2]) -> Option<f64> {
    Some(after? / before?).filter(|factor| factor.is_normal())
}

/// A run's device allocations of one array.
#[derive(Clone, Copy, Default)]
struct ArrayExtent {
    largest_bytes: f64,
    allocations: u64,
}

impl<'a> WorkEvidence<'a> {
    fn kernels_in_both(&self) -> Vec<KernelPair<'a>> {
        let kernels = |pair: &ItemPair| {
            let [before, after] = [0, 1].map(|run| Some(&self.runs[run].kernels[pair[run].as_ref()?.index]));
            Some([before?, after?])
        };
        self.kernel_pairs.iter().filter_map(kernels).filter(|pair| !launches(pair).contains(&0)).collect()
    }

    fn compare_steps(&self, kernels: &[KernelPair]) -> WorkComparison {
        let (steady, recounted): (Vec<&KernelPair>, Vec<&KernelPair>) =
            kernels.iter().partition(|pair| has_same_launches(pair));
        let recounted: Vec<&KernelPair> = recounted.into_iter().filter(|pair| !has_merged_launches(pair)).collect();
        let Some(most) = recounted.iter().map(|pair| most_launches(pair)).max() else {
            return WorkComparison::default();
        };
        let keeps_the_steps = |pair: &&KernelPair| {
            let launches = most_launches(pair);
            let is_in_loop = launches >= MIN_LAUNCHES_IN_TIME_LOOP || launches >= most;
            is_in_loop && launches.saturating_mul(MAX_FACTOR_BETWEEN_KERNELS_OF_A_STEP) > most
        };
        if steady.iter().any(keeps_the_steps) {
            return WorkComparison::default();
        }
        let pair = kernel_of_steps(&recounted);
        if of_both(pair, mean_seconds).is_none() {
            // Without times, a kernel that has taken in its loop looks like one that ran for fewer steps.
            if self.do_results_agree {
                return WorkComparison::default();
            }
            if self.may_hold_loop(pair, recounted.len()) {
                return WorkComparison { difference: None, assumed_to_hold_loop: Some(pair[1].label.clone()) };
            }
        }
        let difference = WorkDifference::Steps { kernel: pair[1].label.clone(), launches: launches(pair) };
        WorkComparison { difference: Some(difference), assumed_to_hold_loop: None }
    }

    /// Whether an edit has left one kernel, launched once by each process, in place of a loop of launches.
    fn may_hold_loop(&self, pair: &KernelPair, recounted_kernels: usize) -> bool {
        let [before, after] = pair;
        let runs_once = (0..2).any(|run| pair[run].launches <= self.runs[run].processes.len() as u64);
        let line = |kernel: &Kernel| kernel.location.as_ref().map(|location| location.line);
        let was_edited = line(before) != line(after)
            || before.shape != after.shape
            || (self.do_names_match && before.label != after.label)
            || self.kernel_pairs.iter().any(|pair| pair.iter().any(Option::is_none));
        runs_once && was_edited && recounted_kernels == 1
    }

    /// The largest array that changed its size, if most bytes are in such arrays.
    fn other_array_size(&self, kernels: &[KernelPair]) -> Option<WorkDifference> {
        if !self.do_names_match {
            return None;
        }
        let growth_of_kernels = growth_of_sum(kernels, &extents);
        let (mut changed_bytes, mut unchanged_bytes) = (0.0, 0.0);
        let mut largest: Option<(&Name, [f64; 2])> = None;
        for (array, extents) in self.array_extents() {
            let bytes = extents.map(|extent| extent.largest_bytes);
            let (small, large) = if bytes[0] < bytes[1] { (0, 1) } else { (1, 0) };
            if bytes[small] < MIN_ARRAY_BYTES {
                continue;
            }
            // A fix may map an array whole that was mapped piece by piece.
            let may_be_in_pieces = extents[small].allocations > extents[large].allocations;
            let did_kernels_follow = growth_of_kernels.is_some_and(|growth| {
                growth != 1.0 && lie_within(MAX_FACTOR_OF_LIKE_GROWTH, [growth, bytes[1] / bytes[0]])
            }) && kernels.iter().all(has_same_launches);
            if lie_within(MAX_FACTOR_OF_SAME_AMOUNT, bytes) || (may_be_in_pieces && !did_kernels_follow) {
                unchanged_bytes += bytes[large];
                continue;
            }
            changed_bytes += bytes[large];
            if largest.is_none_or(|(_, known)| known[0].max(known[1]) < bytes[large]) {
                largest = Some((array, bytes));
            }
        }
        // A fix may also map a smaller part of an array. The loops then keep their lengths.
        let has_trip_counts = kernels.iter().flatten().all(|kernel| kernel.resources.trip_count > Some(0));
        if changed_bytes <= unchanged_bytes || (has_trip_counts && growth_of_kernels == Some(1.0)) {
            return None;
        }
        largest.map(|(array, bytes)| WorkDifference::ArraySize { array: array.clone(), bytes })
    }

    fn array_extents(&self) -> FirstSeenMap<&'a Name, [ArrayExtent; 2]> {
        let mut arrays = FirstSeenMap::<&Name, [ArrayExtent; 2]>::default();
        for (index, run) in self.runs.iter().enumerate() {
            for row in run.processes.iter().flat_map(|process| process.allocations) {
                let Some(array) = &row.array else { continue };
                let extent = &mut arrays.entry(array).or_default()[index];
                extent.largest_bytes = extent.largest_bytes.max(row.all.bytes as f64 / row.all.count.max(1) as f64);
                extent.allocations = extent.allocations.saturating_add(row.all.count);
            }
        }
        arrays
    }

    /// For logs without arrays: the kernels grew, and so did the data, by about the same factor.
    fn other_scale(&self, kernels: &[KernelPair]) -> Option<WorkDifference> {
        if kernels.iter().any(|pair| !has_same_launches(pair) && has_merged_launches(pair)) {
            return None;
        }
        let uploads = self.runs.map(|run| run.flow(Direction::ToDevice));
        let has_same_copies = uploads[0].count == uploads[1].count;
        let growth_of_uploads = growth(uploads.map(|flow| flow.bytes.map(|bytes| bytes as f64)));
        let growth_of_uploads = growth_of_uploads.filter(|_| has_same_copies);
        let grew_alike = |factor: f64, of_data: &[Option<f64>]| {
            let is_like = |&other: &f64| lie_within(MAX_FACTOR_OF_LIKE_GROWTH, [factor, other]);
            let is_change = |factor: &f64| !lie_within(MAX_FACTOR_OF_SAME_AMOUNT, [*factor, 1.0]);
            let goes_same_way = |&other: &f64| (other > 1.0) == (factor > 1.0);
            let like = of_data.iter().flatten().copied().filter(is_change).filter(goes_same_way).find(is_like);
            like.filter(|_| is_change(&factor)).map(|factor| WorkDifference::Scale { factor })
        };
        let of_data = [
            growth(self.runs.map(largest_known_copy_bytes)),
            growth_of_uploads,
            growth_of_sum(kernels, &|pair| of_both(pair, operations_per_launch)),
        ];
        let by_extent = growth_of_sum(kernels, &extents).and_then(|factor| grew_alike(factor, &of_data));
        // Times vary by themselves, so they count only where they changed clearly.
        let growth_of_times = growth_of_sum(kernels, &|pair| of_both(pair, mean_seconds));
        let clear_growth = growth_of_times.filter(|&factor| !lie_within(MAX_FACTOR_OF_LIKE_GROWTH, [factor, 1.0]));
        by_extent.or_else(|| grew_alike(clear_growth?, &[growth_of_uploads]))
    }
}

/// Among the kernels whose launches changed, one with the counts that most share. In a tie the rarer kernel is taken,
/// because a step may launch a kernel several times.
fn kernel_of_steps<'p, 'a>(recounted: &[&'p KernelPair<'a>]) -> &'p KernelPair<'a> {
    let mut sharing = FirstSeenMap::<[u64; 2], usize>::default();
    for pair in recounted {
        *sharing.entry(launches(pair)).or_default() += 1;
    }
    let rank = |pair: &&&KernelPair| (Reverse(sharing[&launches(pair)]), most_launches(pair));
    recounted.iter().min_by_key(rank).expect("the caller has found a kernel")
}

/// A row of a summary counts with the mean size of its copies.
pub fn largest_copy_bytes<'a>(rows: impl IntoIterator<Item = &'a Transfer>) -> Option<f64> {
    rows.into_iter().flat_map(sizes).map(|(bytes, _)| bytes).reduce(f64::max)
}

/// A fix that removes some copies changes the mean of a summary's row, so only single sizes are evidence here.
fn largest_known_copy_bytes(run: &Run) -> Option<f64> {
    largest_copy_bytes(run.transfers.iter().filter(|row| row.direction != Direction::Other && !row.sizes.is_empty()))
}

fn operations_per_launch(kernel: &Kernel) -> Option<f64> {
    let counted = [kernel.counters.fp64, kernel.counters.fp32, kernel.counters.fp16].into_iter().flatten();
    Some(counted.reduce(|sum, more| sum + more)? / kernel.launches as f64)
}
