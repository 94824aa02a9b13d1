//! A GPU that waits for the CPU to do work of its own.

mod wording;

use offlens_model::{CallKind, HostCall, Layer, Name, Place, ProgrammingModel, Range, RuleId, Severity, Vendor, Waits};

use crate::{
    order::largest_first,
    rules::{
        About, Detection, Gain, LooksAt, Page, Rule, RuleContext, data::repeated_allocation,
        shared::profiler_cost::unprofiled_gaps, wording::phrases::MAX_NAMED,
    },
    run::Process,
};

pub static RULE: Rule = Rule { id: RuleId::new("host-bound"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The GPU has nothing to do while the CPU computes, reads, writes or communicates.",
    why: "A launch returns at once, so the CPU can work while the kernel runs. But many programs first wait for the \
          GPU, then work on the CPU, and only then launch the next kernel. The CPU and the GPU then never work at the \
          same time, so their times add up.",
    ignore_when: "The next kernel needs the result of the CPU's work, and you can neither move that work to the GPU \
                  nor do it less often. Or the work is output that a real run writes much less often.",
    fortran: [
        "\
call write_report(old_totals)
!$acc parallel loop present(u)
do i = 1, n
  u(i) = decay * u(i)
end do",
        "\
!$acc parallel loop present(u) async(1)
do i = 1, n
  u(i) = decay * u(i)
end do
call write_report(old_totals)   ! does not use u
!$acc wait(1)",
    ],
    c: [
        "\
write_report(old_totals);
advance<<<blocks, threads>>>(d_u);
cudaDeviceSynchronize();",
        "\
advance<<<blocks, threads>>>(d_u);
write_report(old_totals);   // does not use d_u
cudaDeviceSynchronize();",
    ],
};

/// Waits that repeat must take this share of the steps. Judged: every program does a little between its kernels.
const MIN_SHARE_OF_REPEATED: f64 = 0.02;
/// Other waits must take this share. Judged: they do not grow with the run, so only large ones are worth a note.
const MIN_SHARE_OF_SINGLE: f64 = 0.2;
/// And this long. Judged: the operating system alone can pause a thread for some milliseconds.
const MIN_SINGLE_SECONDS: f64 = 0.01;
/// Judged: in a shorter wait, Python only gets from one operator to the next.
const MIN_SECONDS_OF_PYTHON_WORK: f64 = 1e-3;
/// A place with this share of the waits is named in the title. Judged: it then outweighs all others.
const MIN_LEADING_SHARE: f64 = 0.5;
/// A place with less of the waits is not listed. Judged: it would distract from the others.
const MIN_LISTED_SHARE: f64 = 0.05;
/// Of the waits that the GPU's work can cover, this share is hidden. Judged: some of the CPU's work may have to stay.
const HIDDEN_SHARE: Range = Range::new(0.5, 1.0, 1.0);
/// The share that goes if the CPU's work is made faster instead. Judged: a profile cannot show what is possible.
const SHORTENED_SHARE: Range = Range::new(0.0, 0.25, 1.0);
/// The same for PyTorch. Judged: its cures are settings, such as more workers, that take the work off this thread.
const SHORTENED_SHARE_IN_PYTORCH: Range = Range::new(0.0, 0.5, 1.0);

struct HostBound {
    seconds: f64,
    share_of_steps: f64,
    /// `None` for waits that do not repeat.
    repeats: Option<u64>,
    /// The longest comes first.
    culprits: Vec<Culprit>,
    is_led_by_first: bool,
    work: CpuWork,
    has_ranges: bool,
    can_hide_all: bool,
    vendor: Vendor,
}

/// What the CPU is in while the GPU waits.
struct Culprit {
    range: Option<Name>,
    /// A call, or else an operator.
    inner: Option<Name>,
    seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CpuWork {
    Allocation,
    Mpi,
    System,
    DataLoader,
    PyTorchOperators,
    Python,
    OwnCode,
}

impl CpuWork {
    fn is_pytorch(self) -> bool {
        matches!(self, Self::DataLoader | Self::PyTorchOperators | Self::Python)
    }
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let Some(split) = context.process.time_split else { return Vec::new() };
    let repeated = detect(context, |place| place.repeated_waits, MIN_SHARE_OF_REPEATED * split.seconds());
    let single =
        detect(context, |place| place.single_waits, MIN_SINGLE_SECONDS.max(MIN_SHARE_OF_SINGLE * split.seconds()));
    let mut detections = Vec::new();
    if let Some((mut facts, about, waits)) = repeated {
        let unprofiled = unprofiled_gaps(context.process, waits.count, waits.seconds);
        let busy_seconds = split.parts().busy();
        let hidden = unprofiled.at_most(busy_seconds) * HIDDEN_SHARE;
        let shortened = unprofiled * if facts.work.is_pytorch() { SHORTENED_SHARE_IN_PYTORCH } else { SHORTENED_SHARE };
        let saved = if facts.work == CpuWork::Allocation {
            unprofiled * HIDDEN_SHARE
        } else {
            Range::new(hidden.low, hidden.estimate.max(shortened.estimate), shortened.high)
        };
        facts.repeats = Some(waits.count);
        facts.can_hide_all = waits.seconds <= busy_seconds;
        detections
            .push(Detection { gain: Gain::without_claims(saved), ..Detection::new(Severity::Warning, about, facts) });
    }
    if let Some((facts, about, waits)) = single {
        detections.push(Detection { stake: waits.seconds, ..Detection::new(Severity::Note, about, facts) });
    }
    detections
}

fn call_named<'a>(process: &Process<'a>, name: Option<&Name>) -> Option<&'a HostCall> {
    let name = name?;
    process.calls.iter().copied().find(|call| call.name == *name)
}

fn are_waits_brief(place: &Place) -> bool {
    let waits = place.repeated_waits;
    waits.seconds < MIN_SECONDS_OF_PYTHON_WORK * waits.count as f64
}

fn work_at(context: &RuleContext, place: &Place) -> CpuWork {
    let is_pytorch = context.run.programming_model == Some(ProgrammingModel::PyTorch);
    match call_named(context.process, place.call.as_ref()) {
        Some(call) if matches!(call.kind, CallKind::Allocate | CallKind::Free | CallKind::Pin) => CpuWork::Allocation,
        Some(call) if call.name.starts_with("MPI_") => CpuWork::Mpi,
        _ if [&place.range, &place.operator].into_iter().flatten().any(|name| name.contains("DataLoader")) => {
            CpuWork::DataLoader
        }
        _ if is_pytorch && (place.operator.is_some() || are_waits_brief(place)) => CpuWork::PyTorchOperators,
        _ if is_pytorch => CpuWork::Python,
        Some(call) if call.layer == Layer::System => CpuWork::System,
        _ => CpuWork::OwnCode,
    }
}

/// The count is that of the place with the most waits, since one wait can pass through several places.
fn detect(context: &RuleContext, waits_of: fn(&Place) -> Waits, min_seconds: f64) -> Option<(HostBound, About, Waits)> {
    let split = context.process.time_split?;
    let is_priced_as_allocation = |place: &Place| {
        let kind = call_named(context.process, place.call.as_ref()).map(|call| call.kind);
        matches!(kind, Some(CallKind::Allocate | CallKind::Free)) && context.has_finding_of(&repeated_allocation::RULE)
    };
    let is_counted = |place: &&Place| waits_of(place).count > 0 && !is_priced_as_allocation(place);
    let mut places: Vec<&Place> = split.places.iter().filter(is_counted).collect();
    largest_first(&mut places, |place| waits_of(place).seconds);
    let waits = Waits {
        count: places.iter().map(|place| waits_of(place).count).max()?,
        seconds: places.iter().map(|place| waits_of(place).seconds).sum(),
    };
    if waits.seconds < min_seconds {
        return None;
    }
    let mut culprits = culprits_at(&places, waits_of, split.step_range.as_ref());
    culprits.retain(|culprit| culprit.seconds >= MIN_LISTED_SHARE * waits.seconds);
    culprits.truncate(MAX_NAMED);
    let facts = HostBound {
        seconds: waits.seconds,
        share_of_steps: waits.seconds / split.seconds(),
        repeats: None,
        is_led_by_first: culprits.first().is_some_and(|first| first.seconds >= MIN_LEADING_SHARE * waits.seconds),
        culprits,
        work: commonest_work(context, &places, waits_of),
        has_ranges: places[0].range.is_some() && places[0].range != split.step_range,
        can_hide_all: false,
        vendor: context.analysis.vendor(),
    };
    let listed = places.iter().take_while(|place| waits_of(place).seconds >= MIN_LISTED_SHARE * waits.seconds);
    Some((facts, About::evidence(listed.map(|place| &place.evidence)), waits))
}

/// Threads and operators can split one range and call into several places. The range of a whole step tells nothing.
fn culprits_at(places: &[&Place], waits_of: fn(&Place) -> Waits, step_range: Option<&Name>) -> Vec<Culprit> {
    let mut culprits: Vec<Culprit> = Vec::new();
    for place in places {
        let (inner, seconds) = (place.call.clone().or(place.operator.clone()), waits_of(place).seconds);
        let range = place.range.clone().filter(|range| Some(range) != step_range);
        match culprits.iter_mut().find(|known| known.range == range && known.inner == inner) {
            Some(known) => known.seconds += seconds,
            None => culprits.push(Culprit { range, inner, seconds }),
        }
    }
    largest_first(&mut culprits, |culprit| culprit.seconds);
    culprits
}

fn commonest_work(context: &RuleContext, places: &[&Place], waits_of: fn(&Place) -> Waits) -> CpuWork {
    let mut kinds: Vec<(CpuWork, f64)> = Vec::new();
    for place in places {
        let (work, seconds) = (work_at(context, place), waits_of(place).seconds);
        match kinds.iter_mut().find(|(known, _)| *known == work) {
            Some((_, sum)) => *sum += seconds,
            None => kinds.push((work, seconds)),
        }
    }
    largest_first(&mut kinds, |(_, seconds)| *seconds);
    kinds[0].0
}
