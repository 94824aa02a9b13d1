//! Errors that ended a run or a profile.
//!
//! One failure prints many messages: the runtime's error, the signal that follows, and the launcher's report of that.
//! Only those that say most about the cause become findings.

mod defect;
mod explanation;
mod process_end;
mod profiler;
mod wording;

use std::cmp::Ordering;

use offlens_model::{
    Allocation, Counters, Defect, DefectKind, ErrorKind, Location, Name, ProcessEnd, ProfilerFailure, RuleId,
    RuntimeError, Section, Severity, SharedSort, Subject,
};

use self::defect::CheckedDefect;
use crate::rules::{
    About, Detection, LooksAt, Page, Rule, RuleContext,
    engine::Addendum,
    shared::lists::{distinct, saturating_sum},
};
use crate::run::Run;

pub static RULE: Rule = Rule { id: RuleId::new("runtime-error"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The offload runtime, the driver, a signal or the batch system stopped the program. Or a profiler failed, \
           or compute-sanitizer found a bug.",
    why: "The results of a failed run may be incomplete or wrong. Many errors are about mapping: an array is mapped \
          when the runtime has given it memory on the GPU. Such an error says that a kernel needs an array that is \
          not mapped, or only partly. The addresses in the message show which part is missing.",
    ignore_when: "The program handles the error and continues, or the message is about another command of the job. \
                  Otherwise the figures cover only the part of the run before the error.",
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
    kernel: Option<Name>,
    location: Option<Location>,
    requested_bytes: Option<u64>,
    /// The runtime's own words, where it gave any.
    message: Option<Name>,
    reports: u64,
    /// In rising order.
    ranks: Vec<u32>,
    /// The file of the first report, where there are several files.
    file: Option<Name>,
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
    CodeMismatch,
    InvalidLaunch,
    OldDriver,
    KernelAborted,
    Process(ProcessEnd),
    ToldToStop,
    Profiler(ProfilerFailure),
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
#[derive(Clone, PartialEq, Eq, Hash)]
struct ErrorKey<'a> {
    kind: ErrorKind,
    variable: &'a Option<Name>,
    location: &'a Option<Location>,
    defect: Option<(DefectKind, &'a Option<Name>)>,
}

impl<'a> ErrorInSection<'a> {
    fn key(&self) -> ErrorKey<'a> {
        let RuntimeError { kind, variable, location, kernel, defect, .. } = self.error;
        ErrorKey { kind: *kind, variable, location, defect: defect.map(|defect| (defect.kind, kernel)) }
    }

    fn defect_kind(&self) -> Option<DefectKind> {
        self.error.defect.map(|defect| defect.kind)
    }

    /// A failed call of a known kind is explained as the same error is in any other log.
    fn defect_to_explain(&self) -> Option<Defect> {
        self.error.defect.filter(|defect| defect.kind != DefectKind::FailedCall || self.error.kind == ErrorKind::Other)
    }

    fn insight(&self) -> Insight {
        if self.error.is_only_stop_signal {
            return Insight::OnlyThatItWasStopped;
        }
        match self.defect_kind() {
            None | Some(DefectKind::FailedCall | DefectKind::FailedQuery | DefectKind::NotChecked) => {
                insight_of(self.error.kind)
            }
            Some(_) => Insight::Cause,
        }
    }
}

/// How much a message says of the cause. A message of a lower level follows from one of a higher level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Insight {
    NothingProfiled,
    OnlyThatItWasStopped,
    OnlyThatItFailed,
    KilledFromOutside,
    /// A job hangs until its time limit when one rank has crashed.
    JobEnded,
    UnknownMessage,
    Symptom,
    Cause,
}

fn insight_of(kind: ErrorKind) -> Insight {
    match kind {
        ErrorKind::Profiler(ProfilerFailure::NoKernels) => Insight::NothingProfiled,
        ErrorKind::Process(ProcessEnd::Unexplained) | ErrorKind::Profiler(ProfilerFailure::ProgramStatus) => {
            Insight::OnlyThatItFailed
        }
        ErrorKind::Process(ProcessEnd::Killed) => Insight::KilledFromOutside,
        ErrorKind::Process(ProcessEnd::TimeLimit | ProcessEnd::Cancelled) => Insight::JobEnded,
        ErrorKind::Other | ErrorKind::Profiler(ProfilerFailure::Other) => Insight::UnknownMessage,
        ErrorKind::Process(ProcessEnd::MemoryFault | ProcessEnd::FailedCheck)
        | ErrorKind::Profiler(ProfilerFailure::LaunchFailed) => Insight::Symptom,
        _ => Insight::Cause,
    }
}

/// Whether a profiler's complaint leaves the kernels that were measured valid. It may be about another attempt or
/// another rank, and many programs return a status by accident.
fn spares_measurements(kind: ErrorKind) -> bool {
    let ErrorKind::Profiler(failure) = kind else { return false };
    !matches!(failure, ProfilerFailure::LaunchFailed | ProfilerFailure::Other)
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let run = context.run;
    let mut reports = Vec::new();
    for section in &run.profile.sections {
        reports.extend(section.errors.iter().map(|error| ErrorInSection { error, section }));
    }
    if run.is_failed_build() {
        // It is the compiler that died, or there was no program to run.
        reports.retain(|report| !matches!(report.error.kind, ErrorKind::Process(_)));
    }
    drop_echoes_of_defects(&mut reports);
    let has_measurements =
        run.kernels.iter().any(|kernel| kernel.time.is_some() || kernel.counters != Counters::default());
    let (harmless, fatal): (Vec<_>, Vec<_>) = reports.into_iter().partition(|report| {
        report.defect_kind().is_some_and(defect::spares_run)
            || (has_measurements && spares_measurements(report.error.kind))
    });
    if fatal.is_empty() {
        detect_causes(&harmless, Severity::Note, run)
    } else {
        detect_causes(&fatal, Severity::Error, run)
    }
}

/// A checker sees an error where it happens. The program and its runtime then report the same one, with less detail.
fn drop_echoes_of_defects(reports: &mut Vec<ErrorInSection>) {
    let checked = || reports.iter().filter(|report| report.defect_kind().is_some_and(|kind| !defect::spares_run(kind)));
    let mut echoes = distinct(checked().map(|report| report.error.kind));
    if checked().any(|report| report.error.stops_kernel()) {
        echoes.extend([ErrorKind::IllegalAddress, ErrorKind::Misaligned, ErrorKind::KernelAborted]);
    }
    // Only the program's own message has the line and the text of an assertion.
    let has_assertion = reports.iter().any(|report| {
        report.error.kind == ErrorKind::KernelAborted
            && report.error.defect.is_none()
            && report.error.location.is_some()
    });
    echoes.retain(|&kind| kind != ErrorKind::Other && !(has_assertion && kind == ErrorKind::KernelAborted));
    reports.retain(|report| match report.defect_kind() {
        Some(kind) => !(has_assertion && kind == DefectKind::Aborted),
        None => !echoes.contains(&report.error.kind),
    });
}

fn detect_causes(reports: &[ErrorInSection], severity: Severity, run: &Run) -> Vec<Detection> {
    let best = reports.iter().map(ErrorInSection::insight).max();
    let (mut causes, consequences): (Vec<ErrorInSection>, Vec<ErrorInSection>) =
        reports.iter().partition(|report| Some(report.insight()) == best);
    // A program may print the driver's error before the runtime reports it with its place.
    let from_runtimes =
        distinct(causes.iter().filter(|report| report.section.scope.runtime).map(|report| report.error.kind));
    causes.retain(|report| report.section.scope.runtime || !from_runtimes.contains(&report.error.kind));

    let keys = distinct(causes.iter().map(ErrorInSection::key));
    // With several causes, a launcher's list of failed ranks does not say which rank had which.
    let consequences = if keys.len() == 1 { &consequences[..] } else { &[] };
    let mut detections = Vec::new();
    for key in keys.iter().take(MAX_DISTINCT_ERRORS) {
        let alike: Vec<ErrorInSection> = causes.iter().copied().filter(|report| report.key() == *key).collect();
        detections.push(detect(&alike, consequences, severity, run));
    }
    if let Some(last) = detections.last_mut().filter(|_| keys.len() > MAX_DISTINCT_ERRORS) {
        last.addenda.push(Addendum::FurtherErrors(keys.len() - MAX_DISTINCT_ERRORS));
    }
    detections
}

/// In rising order. The ranks that a launcher saw fail count only where the error itself names none.
fn failed_ranks(reports: &[ErrorInSection], consequences: &[ErrorInSection], run: &Run) -> Vec<u32> {
    let of_sections = reports.iter().filter_map(|report| run.file_ranks.rank_of(&report.section.process));
    let mut ranks: Vec<u32> = of_sections.chain(reports.iter().flat_map(|report| report.error.ranks.clone())).collect();
    if ranks.is_empty() && insight_of(reports[0].error.kind) > Insight::JobEnded {
        ranks.extend(consequences.iter().flat_map(|report| &report.error.ranks));
    }
    ranks.shared_sort();
    ranks.dedup();
    ranks
}

/// `reports` are all of one error, and there is at least one.
fn detect(reports: &[ErrorInSection], consequences: &[ErrorInSection], severity: Severity, run: &Run) -> Detection {
    let ErrorInSection { error, section } = reports[0];
    let empty_mappings = empty_mappings_behind(error, section);
    let facts = RunFailure {
        cause: cause_of(error, section, &empty_mappings),
        variable: error.variable.clone(),
        kernel: error.kernel.clone().filter(|name| !name.is_empty()),
        location: error.location.clone(),
        requested_bytes: error.requested.map(|[start, end]| end.saturating_sub(start)).filter(|&bytes| bytes > 0),
        message: Some(error.message.clone()).filter(|message| !message.is_empty()),
        // A checker also counts the calls that fail after the first.
        reports: saturating_sum(
            reports.iter().map(|report| if report.error.defect.is_some() { 1 } else { report.error.count }),
        ),
        ranks: failed_ranks(reports, consequences, run),
        file: run.name_of_section(section).and_then(|name| name.file),
    };

    let arrays = empty_mappings.iter().filter_map(|row| row.array.clone()).chain(error.variable.clone());
    let error_lines = reports.iter().map(|report| &report.error.evidence);
    let about = About {
        location: error.location.clone().or_else(|| empty_mappings.first()?.location.clone()),
        subjects: arrays.map(Subject::Array).collect(),
        ..About::evidence(empty_mappings.iter().map(|row| &row.evidence).chain(error_lines))
    };
    match reports[0].defect_to_explain() {
        Some(defect) => {
            let reports = saturating_sum(reports.iter().map(|report| report.error.count));
            Detection::new(
                severity,
                about,
                CheckedDefect { defect, stops_kernel: error.stops_kernel(), failure: RunFailure { reports, ..facts } },
            )
        }
        None => Detection::new(severity, about, facts),
    }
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
        ErrorKind::CodeMismatch => FailureCause::CodeMismatch,
        ErrorKind::InvalidLaunch => FailureCause::InvalidLaunch,
        ErrorKind::OldDriver => FailureCause::OldDriver,
        ErrorKind::KernelAborted => FailureCause::KernelAborted,
        ErrorKind::Process(_) if error.is_only_stop_signal => FailureCause::ToldToStop,
        ErrorKind::Process(end) => FailureCause::Process(end),
        ErrorKind::Profiler(failure) => FailureCause::Profiler(failure),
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
