//! Arrays that are downloaded and then uploaded again.

use std::ops::RangeInclusive;

use offlens_model::{Cause, Direction, Name, Prose, RuleId, Severity, Transfer, units::bytes};
use rustc_hash::FxHashMap;

use crate::{
    order::largest_first,
    rules::{
        About, CopyPricing, Detection, LooksAt, Page, Resource, Rule, RuleContext, Wording,
        shared::{
            copies::has_array_sized_copies,
            data_region::MissingRegion,
            lists::{distinct, indices_where},
            repeats::{CopyPair, Frequency, Needless, RepeatedArray, RepeatedArrays},
        },
        wording::{
            copies::{EXCHANGE_ADVICE, EXCHANGE_CONDITION, EXCHANGE_DETAIL},
            directives::Dialect,
            phrases::{at_places_near, names, times},
        },
    },
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("round-trip"), looks_at: LooksAt::EachProcess, check, page: PAGE };

const PAGE: Page = Page {
    what: "An array comes down to the host and then goes up to the device again, itself or as the other half of an \
           exchange.",
    why: "Both copies are wasted unless the host reads or changes the array in between. The usual cause is a kernel \
          that maps its own arrays inside a loop with no data region around it. The link is 50 or more times slower \
          than device memory, so this often costs more than all kernels together.",
    ignore_when: "The host works on the array in between: a halo exchange, output, or a part of the step that is not \
                  ported yet. Then copy only the part that the host needs, or hand the device's buffer to a GPU-aware \
                  MPI.",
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
/// The snippet names this many buffers of each direction. Judged: it shows one exchange with two neighbours.
const BUFFERS_IN_SNIPPET: usize = 2;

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
    /// The program asks for the copies in every step, so it most likely needs the data on the host.
    UpdatesInEveryStep,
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
    pricing: CopyPricing,
}

struct Buffers {
    names: Vec<Name>,
    bytes: f64,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let is_trip = |pair: &CopyPair| pair.has_directions(Direction::ToHost, Direction::ToDevice);
    let is_update = |pair: &CopyPair| is_trip(pair) && !pair.is_remapped();
    let is_in_loop = |pair: &CopyPair| pair.succession.tally.count >= MIN_TRIPS_IN_TIME_LOOP;

    let mut detections = Vec::new();
    if let Some(arrays) = RepeatedArrays::claim(context, Needless::Both, |pair| is_trip(pair) && pair.is_remapped()) {
        detections.push(detect_missing_region(context, arrays));
    }
    if let Some(arrays) = RepeatedArrays::claim(context, Needless::Both, |pair| is_update(pair) && is_in_loop(pair)) {
        detections.push(detect_trips(context, arrays, TripCause::UpdatesInEveryStep));
    }
    if let Some(arrays) = RepeatedArrays::claim(context, Needless::Both, |pair| is_update(pair) && !is_in_loop(pair)) {
        detections.push(detect_trips(context, arrays, TripCause::OccasionalUpdates));
    }
    detections.extend(check_buffer_exchange(context));
    detections
}

/// The finding points to the first upload, since the region must open before it.
fn detect_missing_region(context: &RuleContext, arrays: RepeatedArrays) -> Detection {
    let upload_sites = arrays.later_sites();
    let candidates =
        if arrays.site_in_common_file().is_some() { &upload_sites } else { &arrays.costliest().later_sites };
    let location = candidates.iter().min().cloned();
    let cause = TripCause::MissingRegion(MissingRegion::around(context, upload_sites));
    let mut detection = detect_trips(context, arrays, cause);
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
    let mut rows = indices_where(&process.transfers, may_be_buffer);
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

impl RoundTrips {
    fn describe_array(&self, array: &RepeatedArray) -> Prose {
        let known_place = self.arrays.site_in_common_file();
        let down = at_places_near(&array.earlier_sites, known_place);
        let up = at_places_near(&array.later_sites, known_place);
        let in_all =
            if array.pairs.count > 1 { format!(", {} in all", times(array.pairs.count)) } else { Prose::new() };
        format!("{} comes down{down} and goes up again{up}{in_all}.", array.name_and_size())
    }
}

impl Wording for RoundTrips {
    fn title(&self) -> Prose {
        format!("{} to the host and back {}", self.arrays.with_verb("travels", "travel"), self.frequency.describe())
    }

    fn detail(&self) -> Vec<Prose> {
        let trips = self.arrays.describe_each(self.arrays.each.iter().map(|array| self.describe_array(array)));
        let mut detail = vec![format!("{trips} That is {} over the link.", bytes(self.bytes_both_ways))];
        if let TripCause::UpdatesInEveryStep = self.cause {
            detail.push(EXCHANGE_DETAIL.into());
        }
        detail
    }

    fn condition(&self) -> Option<Prose> {
        if let TripCause::UpdatesInEveryStep = self.cause {
            return Some(EXCHANGE_CONDITION.into());
        }
        let between = match &self.lines_on_host {
            Some(lines) => {
                let later_trips = if lines.has_other_uploads { ", nor on the later trips" } else { "" };
                format!("between lines {} and {}{later_trips}", lines.download, lines.upload)
            }
            None => "between the download and the upload".into(),
        };
        Some(format!("If the host neither reads nor changes {} {between}.", self.arrays.second_mention()))
    }

    fn advice(&self) -> Prose {
        match &self.cause {
            TripCause::MissingRegion(region) => region.advice(),
            TripCause::UpdatesInEveryStep => EXCHANGE_ADVICE.into(),
            TripCause::OccasionalUpdates => {
                "Leave the data on the device. If the host only reads it, keep the download and drop the upload. If \
                 the host resets it, do that in a kernel."
                    .into()
            }
        }
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        match &self.cause {
            TripCause::MissingRegion(region) => dialect.data_region(&region.clauses),
            TripCause::UpdatesInEveryStep => dialect.gpu_aware_mpi(&self.arrays.names()),
            TripCause::OccasionalUpdates => None,
        }
    }

    fn assumption(&self) -> Prose {
        self.pricing.assumption("The download and the upload of each trip")
    }
}

impl Wording for BufferExchange {
    fn title(&self) -> Prose {
        format!("Buffers pass through the host {}, as in a halo exchange", times(self.rounds))
    }

    fn detail(&self) -> Vec<Prose> {
        let moved = format!(
            "{} come down in {}, and {} go up in {}.",
            bytes(self.downloaded.bytes),
            names(&self.downloaded.names),
            bytes(self.uploaded.bytes),
            names(&self.uploaded.names)
        );
        vec![moved, EXCHANGE_DETAIL.into()]
    }

    fn condition(&self) -> Option<Prose> {
        Some(EXCHANGE_CONDITION.into())
    }

    fn advice(&self) -> Prose {
        EXCHANGE_ADVICE.into()
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        let sent = self.downloaded.names.iter().take(BUFFERS_IN_SNIPPET);
        let received = self.uploaded.names.iter().take(BUFFERS_IN_SNIPPET);
        dialect.gpu_aware_mpi(&distinct(sent.chain(received).cloned()))
    }

    fn assumption(&self) -> Prose {
        self.pricing.assumption("The downloads and the uploads of these buffers")
    }
}
