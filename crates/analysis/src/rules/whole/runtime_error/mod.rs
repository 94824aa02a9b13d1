//! Errors with which the offload runtime or the driver stopped the program.

mod wording;

use std::cmp::Ordering;

use offlens_model::{Allocation, ErrorKind, Location, Name, RuleId, RuntimeError, Section, Severity, Subject};

use crate::rules::{
    About, Detection, LooksAt, Page, Rule, RuleContext,
    shared::lists::{distinct, first_distinct, saturating_sum},
};

pub static RULE: Rule = Rule { id: RuleId::new("runtime-error"), looks_at: LooksAt::TheRun, check, page: PAGE };

const PAGE: Page = Page {
    what: "The offload runtime or the driver stopped the program.",
    why: "The runtime keeps a table of the host address ranges that have a copy on the device. Most errors say that a \
          kernel asked for a range that is not in it, or that only partly is. The addresses in the message tell how \
          the two ranges lie to each other.",
    ignore_when: "Never. Figures from such a log cover only the part of the run before the error.",
    fortran: [
        "\
!$acc enter data copyin(u(1:n))
!$acc parallel loop present(u(0:n+1))",
        "\
!$acc enter data copyin(u(0:n+1))
!$acc parallel loop present(u(0:n+1))",
    ],
    c: [
        "\
double *x = malloc(n * sizeof *x);
#pragma omp target teams loop   // maps 0 bytes of x
for (int i = 0; i < n; i++) x[i] = i;",
        "\
double *x = malloc(n * sizeof *x);
#pragma omp target teams loop map(from: x[0:n])
for (int i = 0; i < n; i++) x[i] = i;",
    ],
};

/// So many distinct errors get a finding each. Judged: later errors mostly follow from the first ones.
const MAX_DISTINCT_ERRORS: usize = 8;

/// One error, which several ranks may have reported.
struct RunFailure {
    cause: FailureCause,
    variable: Option<Name>,
    location: Option<Location>,
    requested_bytes: Option<u64>,
    /// The runtime's own words, where it gave any.
    message: Option<Name>,
    reports: u64,
    /// In rising order.
    ranks: Vec<u32>,
}

/// An [`ErrorKind`], with what the rest of the log adds to it.
enum FailureCause {
    NotPresent(MappingHistory),
    /// `None` where the message lacks the addresses.
    PartlyPresent(Option<RangeOverlap>),
    AlreadyPresent,
    NotContiguous,
    IllegalAddress,
    /// An illegal address, in a run that mapped pointers without a length.
    EmptyMappings {
        arrays: Vec<Name>,
        first_site: Option<Location>,
    },
    Misaligned,
    OutOfMemory {
        peak_bytes: Option<u64>,
    },
    LaunchTooLarge,
    NoUnifiedMemory,
    NoDevice,
    NoCode,
    Other,
}

/// What the trace shows of an array that was not on the device when it was needed.
enum MappingHistory {
    Freed { mapped_at: Option<Location> },
    MappedAtOtherAddress,
    NeverMapped,
    Unknown,
}

/// How a requested range of addresses lies to a block that is mapped already.
struct RangeOverlap {
    requested_bytes: u64,
    mapped_bytes: u64,
    shared_bytes: u64,
    /// `Less` where the request starts before the block.
    start_order: Ordering,
    bytes_between_starts: u64,
    /// Zero where the request ends inside the block.
    bytes_past_end: u64,
}

#[derive(Clone, Copy)]
struct ErrorInSection<'a> {
    error: &'a RuntimeError,
    section: &'a Section,
}

/// Reports with the same key are one error.
#[derive(PartialEq)]
struct ErrorKey<'a> {
    kind: ErrorKind,
    variable: &'a Option<Name>,
    location: &'a Option<Location>,
}

impl<'a> ErrorInSection<'a> {
    fn key(&self) -> ErrorKey<'a> {
        ErrorKey { kind: self.error.kind, variable: &self.error.variable, location: &self.error.location }
    }
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let mut reports = Vec::new();
    for section in &context.run.profile.sections {
        reports.extend(section.errors.iter().map(|error| ErrorInSection { error, section }));
    }
    // A message that only says that something failed is a consequence of one that says what.
    if reports.iter().any(|report| report.error.kind != ErrorKind::Other) {
        reports.retain(|report| report.error.kind != ErrorKind::Other);
    }
    let mut detections = Vec::new();
    for key in first_distinct(reports.iter().map(ErrorInSection::key), MAX_DISTINCT_ERRORS) {
        let alike: Vec<ErrorInSection> = reports.iter().copied().filter(|report| report.key() == key).collect();
        detections.push(detect(&alike));
    }
    detections
}

/// `reports` are all of one error, and there is at least one.
fn detect(reports: &[ErrorInSection]) -> Detection {
    let ErrorInSection { error, section } = reports[0];
    let empty_mappings = empty_mappings_behind(error, section);
    let mut ranks: Vec<u32> = distinct(
        reports.iter().flat_map(|report| report.section.process.rank.iter().chain(&report.error.ranks)).copied(),
    );
    ranks.sort_unstable();
    let facts = RunFailure {
        cause: cause_of(error, section, &empty_mappings),
        variable: error.variable.clone(),
        location: error.location.clone(),
        requested_bytes: error.requested.map(|[start, end]| end.saturating_sub(start)).filter(|&bytes| bytes > 0),
        message: Some(error.message.clone()).filter(|message| !message.is_empty()),
        reports: saturating_sum(reports.iter().map(|report| report.error.count)),
        ranks,
    };

    let arrays = empty_mappings.iter().filter_map(|row| row.array.clone()).chain(error.variable.clone());
    let error_lines = reports.iter().map(|report| &report.error.evidence);
    let about = About {
        location: error.location.clone().or_else(|| empty_mappings.first()?.location.clone()),
        subjects: arrays.map(Subject::Array).collect(),
        evidence: empty_mappings.iter().map(|row| &row.evidence).chain(error_lines).cloned().collect(),
    };
    Detection::new(Severity::Error, about, facts)
}

/// The named mappings of zero bytes, if the error is of the kind that they cause.
fn empty_mappings_behind<'a>(error: &RuntimeError, section: &'a Section) -> Vec<&'a Allocation> {
    if error.kind != ErrorKind::IllegalAddress {
        return Vec::new();
    }
    section.gpu.allocations.iter().filter(|row| row.all.bytes == 0 && row.array.is_some()).collect()
}

fn cause_of(error: &RuntimeError, section: &Section, empty_mappings: &[&Allocation]) -> FailureCause {
    match error.kind {
        ErrorKind::NotPresent => FailureCause::NotPresent(mapping_history(error, section)),
        ErrorKind::PartlyPresent => FailureCause::PartlyPresent(range_overlap(error)),
        ErrorKind::AlreadyPresent => FailureCause::AlreadyPresent,
        ErrorKind::NotContiguous => FailureCause::NotContiguous,
        ErrorKind::IllegalAddress if empty_mappings.is_empty() => FailureCause::IllegalAddress,
        ErrorKind::IllegalAddress => FailureCause::EmptyMappings {
            arrays: distinct(empty_mappings.iter().filter_map(|row| row.array.clone())),
            first_site: empty_mappings[0].location.clone(),
        },
        ErrorKind::Misaligned => FailureCause::Misaligned,
        ErrorKind::OutOfMemory => FailureCause::OutOfMemory { peak_bytes: section.gpu.peak_device_bytes },
        ErrorKind::LaunchTooLarge => FailureCause::LaunchTooLarge,
        ErrorKind::NoUnifiedMemory => FailureCause::NoUnifiedMemory,
        ErrorKind::NoDevice => FailureCause::NoDevice,
        ErrorKind::NoCode => FailureCause::NoCode,
        ErrorKind::Other => FailureCause::Other,
    }
}

fn mapping_history(error: &RuntimeError, section: &Section) -> MappingHistory {
    let allocations = &section.gpu.allocations;
    let of_variable: Vec<&Allocation> =
        allocations.iter().filter(|row| row.array.is_some() && row.array == error.variable).collect();
    if let Some(freed) = of_variable.iter().find(|row| row.frees >= row.all.count) {
        MappingHistory::Freed { mapped_at: freed.location.clone() }
    } else if !of_variable.is_empty() {
        MappingHistory::MappedAtOtherAddress
    } else if allocations.is_empty() || section.scope.incomplete {
        MappingHistory::Unknown
    } else {
        MappingHistory::NeverMapped
    }
}

fn range_overlap(error: &RuntimeError) -> Option<RangeOverlap> {
    let [request_start, request_end] = error.requested?;
    let [block_start, block_end] = error.present?;
    Some(RangeOverlap {
        requested_bytes: request_end.saturating_sub(request_start),
        mapped_bytes: block_end.saturating_sub(block_start),
        shared_bytes: request_end.min(block_end).saturating_sub(request_start.max(block_start)),
        start_order: request_start.cmp(&block_start),
        bytes_between_starts: request_start.abs_diff(block_start),
        bytes_past_end: request_end.saturating_sub(block_end),
    })
}
