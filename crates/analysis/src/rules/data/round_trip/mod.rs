//! Arrays that are downloaded and then uploaded again.

mod wording;

use std::ops::RangeInclusive;

use offlens_model::{Cause, Direction, Name, RuleId, Severity, Transfer};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    order::largest_first,
    rules::{
        About, CopyPricing, Detection, LooksAt, Page, Resource, Rule, RuleContext,
        shared::{
            copies::{arrays_of, has_array_sized_copies},
            data_region::{CpuUse, MissingRegion, RegionArray, RegionPlan},
            lists::{distinct, indices_where},
            repeats::{CopyPair, Frequency, Needless, RepeatedArrays},
        },
    },
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("round-trip"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The program copies an array to the CPU, and then back to the GPU. In a halo exchange, the data may return \
           in another array.",
    why: "Both copies are needless, unless the CPU reads or changes the array between them. The usual cause is a loop \
          without a data region, in which each kernel copies its own arrays. The link is often 50 or more times slower \
          than the GPU's memory. So these copies often take longer than all kernels together.",
    ignore_when: "The CPU works on the array between the copies. Examples are a halo exchange, output, and a loop that \
                  still runs on the CPU. In that case, copy only the part that the CPU needs, or give the GPU's buffer \
                  to a GPU-aware MPI.",
    fortran: [
        "\
do step = 1, steps
  !$acc parallel loop copy(u)
  do i = 1, n
    u(i) = u(i) * decay
  end do
end do",
        "\
!$acc data copy(u)
do step = 1, steps
  !$acc parallel loop present(u)
  do i = 1, n
    u(i) = u(i) * decay
  end do
end do
!$acc end data",
    ],
    c: [
        "\
for (int step = 0; step < steps; step++) {
  #pragma omp target teams loop map(tofrom: u[0:n])
  for (int i = 0; i < n; i++) u[i] *= decay;
}",
        "\
#pragma omp target data map(tofrom: u[0:n])
for (int step = 0; step < steps; step++) {
  #pragma omp target teams loop
  for (int i = 0; i < n; i++) u[i] *= decay;
}",
    ],
};

/// From this many trips between the same two lines on, they belong to a time step.
/// Judged: set-up and final output make fewer.
const MIN_TRIPS_IN_TIME_LOOP: u64 = 4;
/// A buffer must have more than this share of its copies unclaimed. Judged: otherwise another finding explains it.
const MIN_UNCLAIMED_SHARE_OF_BUFFER: f64 = 0.9;
/// Uploaded over downloaded bytes in an exchange. Judged: a rank sends about as much as it receives.
const BALANCED_EXCHANGE: RangeInclusive<f64> = 0.5..=2.0;

/// The same arrays come down and go up again.
struct RoundTrips {
    arrays: RepeatedArrays,
    cause: TripCause,
    frequency: Frequency,
    bytes_both_ways: f64,
    /// Known where there is one array, and its upload lies below its download in one file.
    lines_on_host: Option<LinesOnHost>,
    pricing: CopyPricing,
}

enum TripCause {
    MissingRegion(MissingRegion),
    /// The arrays are mapped anew each time, but the CPU uses them in between.
    UsedByCpu(CpuUse),
    /// The program asks for the copies in every step, so it most likely needs the data on the host. The arrays are
    /// listed only in a job of several ranks, where MPI may be what needs it.
    UpdatesInEveryStep {
        exchanged: Vec<RegionArray>,
    },
    /// The copies are made in every step, and the log does not say whether clauses or updates make them.
    ClausesOrUpdates,
    /// The program copies to device memory of its own, which no data region affects.
    Calls,
    OccasionalUpdates,
}

struct LinesOnHost {
    download: u32,
    upload: u32,
    has_other_uploads: bool,
}

/// As much goes up as comes down, and as often, but in other arrays: these are send and receive buffers.
struct BufferExchange {
    rounds: u64,
    uploaded: Buffers,
    downloaded: Buffers,
    /// All buffers of both directions.
    exchanged: Vec<RegionArray>,
    pricing: CopyPricing,
}

struct Buffers {
    names: Vec<Name>,
    bytes: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let is_trip = |pair: &CopyPair| pair.has_directions(Direction::ToHost, Direction::ToDevice);
    let is_call = |pair: &CopyPair| is_trip(pair) && pair.later.cause == Cause::Call;
    let is_update = |pair: &CopyPair| is_trip(pair) && !is_call(pair) && !pair.is_remapped();
    let is_in_loop = |pair: &CopyPair| pair.succession.tally.count >= MIN_TRIPS_IN_TIME_LOOP;

    let mut detections = Vec::new();
    let plan = context.region_plan();
    let is_remapped = |pair: &CopyPair, cpu_use| {
        is_trip(pair) && !is_call(pair) && pair.is_remapped() && plan.cpu_use_of_pair(pair) == cpu_use
    };
    if let Some(arrays) = RepeatedArrays::claim(context, Needless::Both, |pair| is_remapped(pair, None)) {
        detections.push(detect_missing_region(context, arrays, &plan));
    }
    for cpu_use in CpuUse::ALL {
        if let Some(arrays) = RepeatedArrays::claim(context, Needless::Both, |pair| is_remapped(pair, Some(cpu_use))) {
            detections.push(detect_trips(context, arrays, TripCause::UsedByCpu(cpu_use)));
        }
    }
    if let Some(arrays) = RepeatedArrays::claim(context, Needless::Both, is_call) {
        detections.push(detect_trips(context, arrays, TripCause::Calls));
    }
    let is_unexplained = |pair: &CopyPair| {
        is_update(pair) && is_in_loop(pair) && [pair.earlier.cause, pair.later.cause] == [Cause::Unknown; 2]
    };
    if let Some(arrays) = RepeatedArrays::claim(context, Needless::Both, is_unexplained) {
        detections.push(detect_trips(context, arrays, TripCause::ClausesOrUpdates));
    }
    let is_update_in_loop = |pair: &CopyPair| is_update(pair) && is_in_loop(pair) && !is_unexplained(pair);
    if let Some(arrays) = RepeatedArrays::claim(context, Needless::Both, is_update_in_loop) {
        let has_ranks = context.process.identity.rank.is_some() || context.run.processes.len() > 1;
        let exchanged = if has_ranks { spelled(context.process, &arrays.names()) } else { Vec::new() };
        detections.push(detect_trips(context, arrays, TripCause::UpdatesInEveryStep { exchanged }));
    }
    if let Some(arrays) = RepeatedArrays::claim(context, Needless::Both, |pair| is_update(pair) && !is_in_loop(pair)) {
        detections.push(detect_trips(context, arrays, TripCause::OccasionalUpdates));
    }
    detections.extend(check_buffer_exchange(context));
    detections
}

/// The finding points to the first upload, since the region must open before it.
fn detect_missing_region(context: &RuleContext, arrays: RepeatedArrays, plan: &RegionPlan) -> Detection {
    let upload_sites = arrays.later_sites();
    let candidates =
        if arrays.site_in_common_file().is_some() { &upload_sites } else { &arrays.costliest().later_sites };
    let location = candidates.iter().min().cloned();
    let region = MissingRegion::around(context.source, arrays.sites_in_region(), plan.clauses.clone());
    let mut detection = detect_trips(context, arrays, TripCause::MissingRegion(region));
    detection.about.location = location;
    detection.is_from_missing_region = true;
    detection
}

fn detect_trips(context: &RuleContext, arrays: RepeatedArrays, cause: TripCause) -> Detection {
    let (about, gain, addenda) = (arrays.about(), arrays.gain(), arrays.doubts(context.process));
    let facts = RoundTrips {
        cause,
        frequency: arrays.pair_frequency(),
        bytes_both_ways: 2.0 * arrays.bytes,
        lines_on_host: lines_on_host(&arrays),
        pricing: context.copy_pricing(),
        arrays,
    };
    Detection { gain, addenda, ..Detection::new(Severity::Warning, about, facts) }
}

/// The arrays of these names, each as its first row spells it.
fn spelled(process: &Process, names: &[Name]) -> Vec<RegionArray> {
    let mut wanted: FxHashSet<&Name> = names.iter().collect();
    let first_of_name = |row: &Transfer| {
        let name = row.array.as_ref().filter(|name| wanted.remove(*name))?;
        Some(RegionArray::new(name, &row.footprint))
    };
    process.transfers.iter().filter_map(first_of_name).collect()
}

fn lines_on_host(arrays: &RepeatedArrays) -> Option<LinesOnHost> {
    let [array] = arrays.each.as_slice() else { return None };
    let download = array.earlier_sites.iter().min()?;
    let upload = array.later_sites.iter().min()?;
    if download.file != upload.file || download.line >= upload.line {
        return None;
    }
    let has_other_uploads = array.later_sites.iter().any(|site| site != upload);
    Some(LinesOnHost { download: download.line, upload: upload.line, has_other_uploads })
}

fn check_buffer_exchange(context: &mut RuleContext) -> Option<Detection> {
    let process = context.process;
    let mut rows = indices_where(&process.transfers, |row| may_be_buffer(row) && !context.is_row_settled(row));
    rows.retain(|&row| context.unclaimed_share(Resource::Copy(row)) > MIN_UNCLAIMED_SHARE_OF_BUFFER);
    retain_balanced(&mut rows, process);
    if rows.is_empty() || process.sequence.is_none() {
        return None;
    }
    largest_first(&mut rows, |&row| context.costs.copy_wall[row].estimate);
    let facts = BufferExchange {
        rounds: process.transfers[rows[0]].rounds(),
        uploaded: buffers_going(Direction::ToDevice, process, &rows),
        downloaded: buffers_going(Direction::ToHost, process, &rows),
        exchanged: spelled(process, &arrays_of(process, &rows)),
        pricing: context.copy_pricing(),
    };
    let gain = rows.iter().map(|&row| context.claim_copies(row, 1.0)).sum();
    Some(Detection { gain, ..Detection::new(Severity::Warning, About::copies(process, &rows), facts) })
}

fn may_be_buffer(row: &Transfer) -> bool {
    row.array.is_some()
        && has_array_sized_copies(row) == Some(true)
        && row.rounds() >= MIN_TRIPS_IN_TIME_LOOP
        && matches!(row.cause, Cause::Update | Cause::Unknown)
}

/// Groups the rows by how often they are copied, and keeps the groups that move about as much up as down.
fn retain_balanced(rows: &mut Vec<usize>, process: &Process) {
    let mut bytes_moved: FxHashMap<(u64, Direction), f64> = FxHashMap::default();
    for row in rows.iter().map(|&row| &process.transfers[row]) {
        *bytes_moved.entry((row.rounds(), row.direction)).or_default() += row.bytes.unwrap_or(0) as f64;
    }
    rows.retain(|&row| {
        let rounds = process.transfers[row].rounds();
        let moved = |direction| bytes_moved.get(&(rounds, direction)).copied().unwrap_or(0.0);
        BALANCED_EXCHANGE.contains(&(moved(Direction::ToDevice) / moved(Direction::ToHost)))
    });
}

fn buffers_going(direction: Direction, process: &Process, rows: &[usize]) -> Buffers {
    let rows = rows.iter().map(|&row| &process.transfers[row]).filter(|row| row.direction == direction);
    Buffers {
        names: distinct(rows.clone().filter_map(|row| row.array.clone())),
        bytes: rows.map(|row| row.bytes.unwrap_or(0) as f64).sum(),
    }
}
