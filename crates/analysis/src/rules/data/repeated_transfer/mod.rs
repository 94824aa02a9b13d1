//! Arrays that are copied in one direction again and again.

mod wording;

use offlens_model::{Cause, Direction, Location, Name, RuleId, Severity, Transfer};
use rustc_hash::FxHashMap;

use crate::{
    order::largest_first,
    rules::{
        About, CopyPricing, Detection, Gain, LooksAt, Page, Rule, RuleContext, dispatches,
        shared::{
            bursts::followers_by_row,
            copies::has_array_sized_copies,
            data_region::{CpuUse, MissingRegion, RegionPlan},
            kernels::likely_step_count,
            lists::indices_where,
            repeats::{CopyPair, Frequency, Needless, RepeatedArray, RepeatedArrays},
        },
        warning_if,
    },
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("repeated-transfer"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The program copies the same array in the same direction again and again. It never copies the array in the \
           other direction between these copies.",
    why: "An upload is needed only after the CPU has changed the array. A download is needed only before the CPU reads \
          the array. One common cause is a constant array, such as a mesh, that each kernel copies again. Another is \
          an `update` directive that was added for debugging.",
    ignore_when: "The CPU writes new values before each upload, or uses each download. A log shows the copies, but not \
                  what the CPU does between them.",
    fortran: [
        "\
do step = 1, steps
  !$acc parallel loop present(u) copyin(coeff)
  do i = 1, n
    u(i) = u(i) + dt * coeff(i)
  end do
end do",
        "\
!$acc data copyin(coeff)
do step = 1, steps
  !$acc parallel loop present(u, coeff)
  do i = 1, n
    u(i) = u(i) + dt * coeff(i)
  end do
end do
!$acc end data",
    ],
    c: [
        "\
for (int step = 0; step < steps; step++) {
  advance(u, n);
  #pragma omp target update from(u[0:n])
  if (step % 100 == 0) write_output(u, n);
}",
        "\
for (int step = 0; step < steps; step++) {
  advance(u, n);
  if (step % 100 == 0) {
    #pragma omp target update from(u[0:n])
    write_output(u, n);
  }
}",
    ],
};

/// A site that copies this often is inside a loop. Judged: straight-line code seldom repeats a copy so often.
const MIN_COPIES_IN_LOOP: u64 = 5;
/// An update in a loop must cost this share of the run to warn. Judged: the programmer usually means such an update.
const MIN_WARNING_SHARE_OF_UPDATES: f64 = 0.1;
/// An update in a loop must also cost this long to warn. Judged: in a very short run, any copy is a large share.
const MIN_WARNING_SECONDS_OF_UPDATES: f64 = 0.005;
/// With this many copies in each burst, the host is filling or draining an array piece by piece.
/// Judged: a few copies in a row can still be true repeats.
const MIN_COPIES_PER_PIECEWISE_BURST: f64 = 4.0;
/// A download that is made at most once in this many steps is output. Judged: the program has thinned it out already.
const MIN_STEPS_PER_OUTPUT: u64 = 4;
/// A site that downloads new results fewer times than this is output too. Judged: it writes a first and a last state.
const MIN_DOWNLOADS_OF_NEW_RESULTS: u64 = 3;
/// A busy site is reported if it costs this share of the costliest one. Judged: the cheap ones only lengthen the list.
const MIN_SHARE_OF_COSTLIEST_SITE: f64 = 0.15;

/// Named arrays are copied again, with no copy back in between.
struct RepeatedCopies {
    direction: Direction,
    arrays: RepeatedArrays,
    /// One for each of `arrays`, in the same order.
    totals: Vec<ArrayTotal>,
    frequency: Frequency,
    /// The cost of one repeat of the costliest array.
    seconds_per_repeat: f64,
    cause: RepeatCause,
    pricing: CopyPricing,
}

enum RepeatCause {
    MissingRegion(MissingRegion),
    /// The arrays are mapped anew each time, but the CPU uses them in between.
    UsedByCpu(CpuUse),
    /// The program asks for the copies, with updates or with calls.
    Updates,
}

struct ArrayTotal {
    /// All copies in the finding's direction, and not only the repeats.
    copies: u64,
    is_never_downloaded: bool,
}

/// The log sums copies by line and names no array, and some lines copy often.
struct BusySites {
    sites: Vec<BusySite>,
    is_update: bool,
    pricing: CopyPricing,
}

struct BusySite {
    location: Option<Location>,
    direction: Direction,
    copies: u64,
    seconds: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    if context.process.is_timed_by_dispatches() {
        return dispatches::copies::check_repeated(context);
    }
    let mut detections = Vec::new();
    let plan = context.region_plan();
    for direction in Direction::BOTH {
        detections.extend(check_remapped_arrays(context, direction, &plan));
        detections.extend(check_updates(context, direction));
    }
    detections.extend(check_busy_sites(context));
    detections
}

/// Of two uploads the second brings nothing new, and of two downloads the first is overwritten.
fn needless_copy(direction: Direction) -> Needless {
    if direction == Direction::ToDevice { Needless::Later } else { Needless::Earlier }
}

fn check_remapped_arrays(context: &mut RuleContext, direction: Direction, plan: &RegionPlan) -> Vec<Detection> {
    let claim = |context: &mut RuleContext, cpu_use: Option<CpuUse>| {
        RepeatedArrays::claim(context, needless_copy(direction), |pair| {
            pair.has_directions(direction, direction) && pair.is_remapped() && plan.cpu_use_of_pair(pair) == cpu_use
        })
    };
    let mut detections = Vec::new();
    if let Some(arrays) = claim(context, None) {
        let region = MissingRegion::around(context.source, arrays.sites_in_region(), plan.clauses.clone());
        let detection = detect_repeats(context, direction, arrays, RepeatCause::MissingRegion(region));
        detections.push(Detection { is_from_missing_region: true, ..detection });
    }
    for cpu_use in CpuUse::ALL {
        if let Some(arrays) = claim(context, Some(cpu_use)) {
            detections.push(detect_repeats(context, direction, arrays, RepeatCause::UsedByCpu(cpu_use)));
        }
    }
    detections
}

fn check_updates(context: &mut RuleContext, direction: Direction) -> Option<Detection> {
    let followers = followers_by_row(context.process);
    let repeats_without_kernel = repeats_without_kernel(context.process);
    let steps = likely_step_count(context.process);
    let is_wanted = |pair: &CopyPair| {
        pair.has_directions(direction, direction)
            && !pair.is_remapped()
            && !is_piecewise(pair, followers.as_deref(), &repeats_without_kernel)
            && !is_occasional_output(pair, steps)
    };
    let arrays = RepeatedArrays::claim(context, needless_copy(direction), is_wanted)?;
    let is_in_loop = arrays.pair_frequency().most >= MIN_COPIES_IN_LOOP;
    let detection = detect_repeats(context, direction, arrays, RepeatCause::Updates);
    let seconds = detection.gain.seconds.estimate;
    let is_costly =
        seconds >= MIN_WARNING_SECONDS_OF_UPDATES && seconds >= MIN_WARNING_SHARE_OF_UPDATES * context.costs.whole();
    Some(Detection { severity: warning_if(is_costly || !is_in_loop), ..detection })
}

/// Copies of an array in pieces are left to `small-transfers`.
fn is_piecewise(pair: &CopyPair, followers_by_row: Option<&[f64]>, repeats_without_kernel: &[u64]) -> bool {
    let followers = followers_by_row.map_or(0.0, |followers| followers[pair.succession.to as usize]);
    let bursts = (pair.later.count as f64 - followers).max(1.0);
    let is_in_bursts = pair.later.rounds() as f64 >= MIN_COPIES_PER_PIECEWISE_BURST * bursts;
    // A copy that merely follows another array's is no piece.
    let pieces = if pair.succession.by_address {
        pair.later.footprint.extents.len() as f64
    } else {
        let again_at_once = repeats_without_kernel[pair.succession.to as usize];
        pair.later.rounds() as f64 / pair.later.rounds().saturating_sub(again_at_once).max(1) as f64
    };
    is_in_bursts && pieces >= MIN_COPIES_PER_PIECEWISE_BURST
}

/// For each row of the process's transfers, how many of its copies follow one of the same array before any launch.
fn repeats_without_kernel(process: &Process) -> Vec<u64> {
    let mut repeats = vec![0_u64; process.transfers.len()];
    for succession in process.successions.iter().filter(|succession| !succession.kernel_between) {
        let of_row = &mut repeats[succession.to as usize];
        *of_row = of_row.saturating_add(succession.tally.count);
    }
    repeats
}

fn is_occasional_output(pair: &CopyPair, steps: Option<u64>) -> bool {
    if pair.earlier.direction != Direction::ToHost {
        return false;
    }
    let downloads = pair.earlier.rounds();
    let is_rare = steps.is_some_and(|steps| downloads.saturating_mul(MIN_STEPS_PER_OUTPUT) <= steps);
    is_rare || (pair.succession.kernel_between && downloads < MIN_DOWNLOADS_OF_NEW_RESULTS)
}

fn detect_repeats(
    context: &RuleContext,
    direction: Direction,
    arrays: RepeatedArrays,
    cause: RepeatCause,
) -> Detection {
    let (about, gain, addenda) = (arrays.about(), arrays.gain(), arrays.doubts(context.process));
    let totals = array_totals(context.process, &arrays.each, direction);
    let costliest = arrays.costliest();
    let facts = RepeatedCopies {
        direction,
        frequency: arrays.frequency_of(totals.iter().map(|total| total.copies)),
        totals,
        seconds_per_repeat: costliest.gain.seconds.estimate / costliest.pairs.count.max(1) as f64,
        cause,
        pricing: context.copy_pricing(),
        arrays,
    };
    Detection { gain, addenda, ..Detection::new(Severity::Warning, about, facts) }
}

fn array_totals(process: &Process, arrays: &[RepeatedArray], direction: Direction) -> Vec<ArrayTotal> {
    let mut rounds: FxHashMap<(&Name, Direction), u64> = FxHashMap::default();
    for row in &process.transfers {
        let Some(name) = &row.array else { continue };
        let sum = rounds.entry((name, row.direction)).or_default();
        *sum = sum.saturating_add(row.rounds());
    }
    let total = |array: &RepeatedArray| {
        let name = array.name.as_ref();
        let copies_by_name = name.and_then(|name| rounds.get(&(name, direction)).copied()).unwrap_or(0);
        ArrayTotal {
            copies: copies_by_name.max(array.pairs.count.saturating_add(1)),
            is_never_downloaded: name.is_some_and(|name| !rounds.contains_key(&(name, Direction::ToHost))),
        }
    };
    arrays.iter().map(total).collect()
}

fn check_busy_sites(context: &mut RuleContext) -> Option<Detection> {
    let (process, costs) = (context.process, context.costs);
    if process.scope.interleaved || !process.successions.is_empty() {
        return None;
    }
    let mut rows =
        indices_where(&process.transfers, |row| is_busy_site_without_array(row) && !context.is_row_settled(row));
    largest_first(&mut rows, |&row| costs.copy_wall[row].estimate);
    let costliest = *rows.first()?;
    rows.retain(|&row| {
        costs.copy_wall[row].estimate >= MIN_SHARE_OF_COSTLIEST_SITE * costs.copy_wall[costliest].estimate
    });

    let mut gain = Gain::default();
    let mut sites = Vec::new();
    for &index in &rows {
        let row = &process.transfers[index];
        gain += context.claim_copies(index, 1.0 - 1.0 / row.rounds() as f64);
        let seconds = costs.copy_device[index].estimate;
        sites.push(BusySite { location: row.location.clone(), direction: row.direction, copies: row.count, seconds });
    }
    // Each round may copy other data, and then nothing is saved.
    gain.seconds.low = 0.0;

    let is_update = process.transfers[costliest].cause == Cause::Update;
    let severity = warning_if(!is_update || gain.seconds.estimate >= MIN_WARNING_SHARE_OF_UPDATES * costs.whole());
    let facts = BusySites { sites, is_update, pricing: context.copy_pricing() };
    Some(Detection { gain, ..Detection::new(severity, About::copies(process, &rows), facts) })
}

fn is_busy_site_without_array(row: &Transfer) -> bool {
    let is_summed_by_line = row.array.is_none() && row.location.is_some() && (row.sizes.is_empty() || row.bundled);
    is_summed_by_line
        && row.rounds() >= MIN_COPIES_IN_LOOP
        && has_array_sized_copies(row) != Some(false)
        && row.direction != Direction::Other
        && row.cause != Cause::Bookkeeping
}
