//! Many small copies that could travel as one.

use offlens_model::{
    Cause, Clock, Direction, HostMemory, Location, Name, Prose, Range, RuleId, Severity, Tally, Transfer,
    units::{bytes, count, counted, seconds},
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    cost::sizes,
    order::largest_first,
    rules::{
        About, CopyPricing, Detection, Gain, LooksAt, Page, Resource, Rule, RuleContext, Wording,
        shared::{
            bursts::followers_by_row,
            copies::{arrays_of, is_array_sized, sites_of},
            lists::indices_where,
        },
        wording::{
            copies::{check_with_new_log, keep_on_gpu},
            phrases::{at_places, checklist, copies_noun, if_some, names},
            region::WRITES_COME_BACK,
        },
    },
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("small-transfers"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The program makes many small copies, one after another. One larger copy could move the same data.",
    why: "Each copy has a fixed cost of several microseconds, and an offload runtime adds to that cost. Below a few \
          hundred kilobytes, the fixed cost is larger than the time for the data. So a faster link does not help. The \
          program must make fewer copies.",
    ignore_when: "Each copy depends on the result of the previous copy. Or the copies are asynchronous, and overlap \
                  with kernels.",
    fortran: [
        "\
do j = 1, ny
  !$acc update device(u(:, j))
end do",
        "!$acc update device(u(:, 1:ny))",
    ],
    c: [
        "\
for (int row = 0; row < rows; row++) {
  #pragma omp target update to(u[row * width:width])
}",
        "#pragma omp target update to(u[0:rows * width])",
    ],
};

/// A copy up to this size is small. Judged: on PCIe 5, the fixed cost is half of a pinned copy at about 400 kB.
pub const MAX_SMALL_BYTES: f64 = 512e3;
/// Where the log has no sizes, a copy up to this long is small. Judged: it is about the fixed cost of a copy.
const MAX_SMALL_SECONDS: f64 = 10e-6;
/// This share of a row must be unclaimed. Judged: otherwise an earlier finding removes most of its copies.
const MIN_UNCLAIMED_SHARE: f64 = 0.5;
/// Batching must spare this share of a row's copies. Judged: otherwise most of them stand alone between kernels.
const MIN_SPARED_SHARE: f64 = 0.5;
/// Batching must spare this many copies in all. Judged: fewer cost about a millisecond at most.
const MIN_SPARED_COPIES: f64 = 50.0;
/// The share of the gain that is real where the order of events is unknown.
/// Judged: counts alone cannot show which copies are neighbours.
const GAIN_WITHOUT_ORDER: Range = Range::new(0.3, 0.8, 1.0);

struct SmallTransfers {
    copies: u64,
    mean_bytes: Option<f64>,
    mean_seconds: f64,
    arrays: Vec<Name>,
    sites: Vec<Location>,
    /// The direction and the cause of the row with the most copies.
    main_direction: Direction,
    main_cause: Cause,
    is_one_direction: bool,
    is_order_known: bool,
    launches: u64,
    pricing: CopyPricing,
}

/// The small copies in one row of the process's transfers.
struct SmallCopies {
    row: usize,
    count: f64,
    bytes: Option<f64>,
    share_of_row_cost: f64,
}

struct BatchableCopies {
    small: SmallCopies,
    /// The share of them that could join another copy.
    spared_share: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let process = context.process;
    let small = rows_without_reductions(process).into_iter().filter_map(|row| small_copies_in(context, row)).collect();
    let followers = followers_by_row(process);
    let mut batchable = match &followers {
        Some(followers) => batchable_by_order(process, small, followers),
        None => batchable_by_launch_count(process, small),
    };
    batchable.retain(|copies| copies.spared_share >= MIN_SPARED_SHARE);
    largest_first(&mut batchable, |copies| copies.small.count);
    let spared_copies: f64 = batchable.iter().map(|copies| copies.small.count * copies.spared_share).sum();
    if spared_copies < MIN_SPARED_COPIES {
        return Vec::new();
    }

    let mut gain: Gain = batchable.iter().map(|copies| claim_batching(context, copies)).sum();
    if followers.is_none() {
        gain = gain * GAIN_WITHOUT_ORDER;
    }
    let small: Vec<SmallCopies> = batchable.into_iter().map(|copies| copies.small).collect();
    let rows: Vec<usize> = small.iter().map(|small| small.row).collect();
    let facts = sum_up(context, &small, &rows, followers.is_some());
    vec![Detection { gain, ..Detection::new(Severity::Warning, About::copies(process, &rows), facts) }]
}

/// The runtime sends a few bytes of its own for a reduction, as often as the result returns. No program can batch those.
fn rows_without_reductions(process: &Process) -> Vec<usize> {
    let is_scalar_download = |row: &&Transfer| {
        row.direction == Direction::ToHost
            && row.bytes.is_some_and(|bytes| !is_array_sized(Tally { count: row.count, bytes }))
    };
    let results: FxHashSet<_> =
        process.transfers.iter().filter(is_scalar_download).map(|row| (&row.location, row.count)).collect();
    indices_where(&process.transfers, |row| {
        row.cause != Cause::Bookkeeping || !results.contains(&(&row.location, row.count))
    })
}

fn small_copies_in(context: &RuleContext, index: usize) -> Option<SmallCopies> {
    let row = &context.process.transfers[index];
    let is_mostly_claimed = context.unclaimed_share(Resource::Copy(index)) < MIN_UNCLAIMED_SHARE;
    if row.bundled || row.cause == Cause::Migration || is_mostly_claimed {
        return None;
    }
    if row.bytes.is_none() {
        if row.time?.seconds > MAX_SMALL_SECONDS * row.count as f64 {
            return None;
        }
        return Some(SmallCopies { row: index, count: row.count as f64, bytes: None, share_of_row_cost: 1.0 });
    }
    let (mut count, mut bytes) = (0.0, 0.0);
    let (mut small_seconds, mut all_seconds) = (0.0, 0.0);
    for (size, copies) in sizes(row) {
        let seconds = seconds_of_one_copy(context, row, size) * copies;
        all_seconds += seconds;
        if size <= MAX_SMALL_BYTES {
            count += copies;
            bytes += size * copies;
            small_seconds += seconds;
        }
    }
    if count == 0.0 {
        return None;
    }
    Some(SmallCopies { row: index, count, bytes: Some(bytes), share_of_row_cost: small_seconds / all_seconds })
}

fn seconds_of_one_copy(context: &RuleContext, row: &Transfer, bytes: f64) -> f64 {
    let direction = if row.direction == Direction::ToHost { Direction::ToHost } else { Direction::ToDevice };
    let memory = row.memory.unwrap_or(HostMemory::Pageable);
    let on_device = context.analysis.as_measured.copy(bytes, direction, memory, Clock::Device);
    on_device.estimate + context.costs.copy_overhead.estimate
}

/// A copy that directly follows another can be spared.
fn batchable_by_order(process: &Process, small: Vec<SmallCopies>, followers: &[f64]) -> Vec<BatchableCopies> {
    let batchable = |small: SmallCopies| {
        let spared_share = followers[small.row] / process.transfers[small.row].count.max(1) as f64;
        BatchableCopies { small, spared_share }
    };
    small.into_iter().map(batchable).collect()
}

/// Without the order of events, each gap around the launches is taken to need one copy in each direction.
fn batchable_by_launch_count(process: &Process, small: Vec<SmallCopies>) -> Vec<BatchableCopies> {
    let Some(launches) = process.launches else { return Vec::new() };
    if process.scope.interleaved {
        return Vec::new();
    }
    let needed_copies = launches as f64 + 1.0;
    let mut copies_by_direction: FxHashMap<Direction, f64> = FxHashMap::default();
    for small in &small {
        *copies_by_direction.entry(process.transfers[small.row].direction).or_default() += small.count;
    }
    let batchable = |small: SmallCopies| {
        let copies = copies_by_direction[&process.transfers[small.row].direction];
        BatchableCopies { small, spared_share: (1.0 - needed_copies / copies).max(0.0) }
    };
    small.into_iter().map(batchable).collect()
}

/// The same bytes travel in fewer and larger copies.
fn claim_batching(context: &mut RuleContext, copies: &BatchableCopies) -> Gain {
    let small = &copies.small;
    let row = &context.process.transfers[small.row];
    let bytes = small.bytes.unwrap_or(0.0);
    let seconds_in = |pieces: f64| seconds_of_one_copy(context, row, bytes / pieces) * pieces;
    let batches = (small.count * (1.0 - copies.spared_share)).max(1.0);
    let remaining_share = seconds_in(batches) / seconds_in(small.count);
    context.claim_copies(small.row, small.share_of_row_cost * (1.0 - remaining_share))
}

fn sum_up(context: &RuleContext, small: &[SmallCopies], rows: &[usize], is_order_known: bool) -> SmallTransfers {
    let process = context.process;
    let main_row = &process.transfers[rows[0]];
    let copies: f64 = small.iter().map(|small| small.count).sum();
    let bytes: Option<f64> = small.iter().map(|small| small.bytes).sum();
    let seconds: f64 =
        small.iter().map(|small| context.costs.copy_wall[small.row].estimate * small.share_of_row_cost).sum();
    SmallTransfers {
        copies: copies as u64,
        mean_bytes: bytes.map(|bytes| bytes / copies),
        mean_seconds: seconds / copies,
        arrays: arrays_of(process, rows),
        sites: sites_of(process, rows),
        main_direction: main_row.direction,
        main_cause: main_row.cause,
        is_one_direction: rows.iter().all(|&row| process.transfers[row].direction == main_row.direction),
        is_order_known,
        launches: process.launches.unwrap_or(0),
        pricing: context.copy_pricing(),
    }
}

impl Wording for SmallTransfers {
    fn title(&self) -> Prose {
        let noun = if self.is_one_direction { copies_noun(self.main_direction) } else { "copies" };
        let size = if_some(self.mean_bytes, |mean| format!(", of {} on average", bytes(mean)));
        format!("The program makes {} small {noun}{size}", count(self.copies))
    }

    fn detail(&self) -> Vec<Prose> {
        let of_arrays = if self.arrays.is_empty() { Prose::new() } else { format!(" of {}", names(&self.arrays)) };
        let neighbours = if self.is_order_known {
            "Most of them come directly after another copy, with no kernel in between.".into()
        } else {
            format!("The program makes only {} between them.", counted(self.launches, "launch", "launches"))
        };
        vec![format!(
            "The copies{of_arrays}{} take about {} each, including the CPU's part. {neighbours}",
            at_places(&self.sites),
            seconds(self.mean_seconds)
        )]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "Each copy has a fixed cost, which does not depend on its size. For such small copies, that fixed cost is \
             most of the time."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        if self.main_cause == Cause::Bookkeeping {
            let unused = "The CPU must not read or change the arrays between the kernels.";
            return Some(checklist(vec![unused.into(), format!("{WRITES_COME_BACK}.")]));
        }
        Some("It must be possible to make the copies between two kernels at the same moment, as one copy.".into())
    }

    fn advice(&self) -> Prose {
        let advice = if self.main_cause == Cause::Bookkeeping {
            "Keep the arrays on the GPU. These small copies are pointers and array descriptors, which the runtime \
             sends with the arrays. They stop when the arrays stay on the GPU. In Fortran, also pass explicit-shape \
             arrays to the routines that contain kernels."
        } else if self.main_direction == Direction::Other {
            "Replace the loop of copies with one copy, a two-dimensional copy or a kernel."
        } else {
            "Combine the small copies into one larger copy. If the pieces are next to each other in memory, copy them \
             as one range. If there are gaps between the pieces, pack the pieces into one buffer, copy it, and unpack \
             it. Do not copy the gaps or the whole array instead. That would overwrite newer values with old ones."
        };
        advice.into()
    }

    fn action(&self) -> Option<Prose> {
        Some(if self.main_cause == Cause::Bookkeeping { keep_on_gpu(&[]) } else { "Combine the small copies".into() })
    }

    fn check(&self) -> Option<Prose> {
        check_with_new_log("fewer copies")
    }

    fn assumption(&self) -> Prose {
        self.pricing.assumption("the fixed cost of each copy that is no longer needed when the copies are combined")
    }
}
