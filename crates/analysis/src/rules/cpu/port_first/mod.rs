//! Which routines of a CPU profile to move to a GPU, in what order, and the most that each step can gain.

mod candidates;
mod wording;

use offlens_model::{HostWork, Name, ProgrammingModel, RuleId, Subject};

pub use self::candidates::{Candidate, candidates};
use crate::{
    cpu::{LoopTable, speedup_from},
    flat_profile::FlatProfile,
    order::largest_first,
    rules::{About, Detection, LooksAt, Page, Rule, RuleContext, shared::loops::PartlySampledRun, warning_if},
};

pub static RULE: Rule = Rule { id: RuleId::new("port-first"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "A profile of the CPU shows which routines to move to the GPU, and in what order.",
    why: "A GPU shortens only the routines that run on it. If those take 80% of the time, the program can become at \
          most 5 times as fast, however fast the GPU is. This is Amdahl's law. offlens counts MPI, input and output, \
          and libraries separately, because directives do not move them to the GPU.",
    ignore_when: "The run is a short test, in which set-up is a larger part than in your real runs.",
    fortran: [
        "\
do j = 2, n - 1   ! in the routine that takes the most time
  do i = 2, n - 1",
        "\
!$omp target teams distribute parallel do collapse(2)
do j = 2, n - 1
  do i = 2, n - 1",
    ],
    c: [
        "\
for (int j = 1; j < n - 1; j++)   // in the routine that takes the most time
  for (int i = 1; i < n - 1; i++)",
        "\
#pragma omp target teams distribute parallel for collapse(2) map(to: u[:n * n]) map(tofrom: v[:n * n])
for (int j = 1; j < n - 1; j++)
  for (int i = 1; i < n - 1; i++)",
    ],
};

/// The finding spells out so many steps. Judged: after those, a new profile is a better guide.
const MAX_STEPS: usize = 5;
/// The first step must cover this share of the time to warn. Judged: it then allows 1.25x.
const MIN_WARNING_SHARE: f64 = 0.2;
/// Each step is also priced for a GPU that is so many times as fast. Judged: it is about the ratio of a GPU's memory
/// bandwidth to that of one CPU socket.
const EXAMPLE_SPEEDUP: f64 = 10.0;
/// A shorter call cannot be a kernel of its own. Judged: a launch and its wait take about 10 µs, and this is ten times that.
const MIN_KERNEL_CALL_SECONDS: f64 = 1e-4;
/// Judged: a smaller kind of work is near the error of a profile.
const MIN_MENTIONED_SHARE: f64 = 0.02;
/// Judged: where threads wait for so much of the samples, those say too little of the wall time for a warning.
const MAX_WAITING_SHARE: f64 = 0.5;
/// Judged: from this share on, small functions change the upper limit too much to be left out of it.
const MIN_COUNTED_INTRINSIC_SHARE: f64 = 0.1;
/// No bound is given where less than this share would stay on the CPU. Judged: a profile cannot measure so small a rest.
const MIN_REST: f64 = 0.02;

struct PortingOrder {
    /// Never empty.
    steps: Vec<PortingStep>,
    /// All the program's own code together, where that is more than the steps.
    all: Option<Gains>,
    /// The largest comes first.
    set_apart: Vec<(HostWork, f64)>,
    intrinsics: Option<WorkShare>,
    /// The upper limits assume that the small functions move too.
    are_intrinsics_counted: bool,
    /// It is given only where it takes longer than the first routine.
    larger_library: Option<WorkShare>,
    /// The profile covers only this share of the wall time. The other shares allow for that.
    profiled_share: Option<f64>,
    /// Threads wait for this share of the samples. The other shares are of the rest.
    waiting_share: Option<f64>,
    /// The table is cut, and its missing rows could hold a larger routine than the first step's.
    missing_share: Option<f64>,
    omits_libraries: bool,
    too_few_samples: Option<u64>,
    is_worthwhile: bool,
    has_source: bool,
    program: Program,
}

enum Program {
    OnCpu,
    PartlyOnGpu,
    /// Its loops are already written for a layer that can also build for GPUs.
    Kokkos,
    Amrex,
}

struct PortingStep {
    routine: Candidate,
    share: f64,
    /// With this routine and all before it.
    gains: Gains,
    /// The time of one call, where that is too short for a kernel.
    brief_call_seconds: Option<f64>,
}

/// What moving a share of the time to the GPU does for the whole program.
#[derive(Clone, Copy)]
struct Gains {
    share: f64,
    /// If the GPU took no time.
    at_most: Option<f64>,
    /// At [`EXAMPLE_SPEEDUP`].
    example: f64,
}

struct WorkShare {
    largest: Name,
    gains: Gains,
}

impl Gains {
    /// `called_share` is that of small functions, which may all be called from the ported code.
    fn of(share: f64, called_share: f64) -> Self {
        let share = share.min(1.0);
        let at_most = (1.0 - share - called_share >= MIN_REST).then(|| speedup_from(share + called_share));
        Self { share, at_most, example: speedup_from(share * (1.0 - 1.0 / EXAMPLE_SPEEDUP)) }
    }
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let run = context.run;
    let candidates = candidates(run);
    let Some(first) = candidates.first() else { return Vec::new() };
    let profile = FlatProfile::of(run);
    let profile = profile.as_ref();
    let profiled_share = profiled_share(context, profile);
    // The threads wait for the routines, so their waiting goes when those are ported.
    let waiting_share = profile.map_or(0.0, |profile| profile.share_of(HostWork::ThreadRuntime));
    if 1.0 - waiting_share < MIN_REST {
        return Vec::new();
    }
    let scale = profiled_share.unwrap_or(1.0) / (1.0 - waiting_share);
    let work_share = |work| {
        let share = Some(scale * profile?.share_of(work)).filter(|&share| share >= MIN_MENTIONED_SHARE)?;
        Some(WorkShare { largest: profile?.rows_of(work).next()?.shown_name().clone(), gains: Gains::of(share, 0.0) })
    };

    let intrinsics = work_share(HostWork::Intrinsic);
    let called_share =
        intrinsics.as_ref().map(|work| work.gains.share).filter(|&share| share >= MIN_COUNTED_INTRINSIC_SHARE);
    let steps = steps(&candidates, scale, called_share.unwrap_or(0.0));
    let in_loops = || run.loops.iter().map(|row| row.coverage).sum();
    let all_share = scale * profile.map_or_else(in_loops, |profile| profile.share_of(HostWork::Program));
    if all_share < MIN_MENTIONED_SHARE && work_share(HostWork::NumericalLibrary).is_none() {
        return Vec::new();
    }
    let share_after_steps = all_share - steps.iter().map(|step| step.share).sum::<f64>();
    let larger_library = work_share(HostWork::NumericalLibrary).filter(|library| library.gains.share > steps[0].share);
    let program = program(context, profile);
    let first_share = match &larger_library {
        // A build for the GPU moves nearly all routines at once.
        _ if matches!(program, Program::Amrex) => all_share,
        Some(library) => library.gains.share,
        None => steps[0].share,
    };
    let other_work = HostWork::ALL
        .into_iter()
        .filter(|work| !matches!(work, HostWork::Program | HostWork::Intrinsic | HostWork::ThreadRuntime));
    let mut set_apart: Vec<(HostWork, f64)> =
        other_work.filter_map(|work| Some((work, work_share(work)?.gains.share))).collect();
    largest_first(&mut set_apart, |&(_, share)| share);
    let facts = PortingOrder {
        all: (share_after_steps >= MIN_MENTIONED_SHARE).then(|| Gains::of(all_share, called_share.unwrap_or(0.0))),
        steps,
        set_apart,
        intrinsics,
        are_intrinsics_counted: called_share.is_some(),
        larger_library,
        profiled_share,
        waiting_share: Some(waiting_share).filter(|&share| share >= MIN_MENTIONED_SHARE),
        missing_share: profile.and_then(|profile| missing_share(context, profile)).filter(|&share| share > first_share),
        omits_libraries: run.function_basis.omits_libraries && profiled_share.is_none(),
        too_few_samples: profile.and_then(FlatProfile::too_few_samples),
        is_worthwhile: first_share >= MIN_WARNING_SHARE,
        has_source: !run.profile.sources.is_empty(),
        program,
    };

    // Whoever measures the vectorisation of loops is tuning for the CPU, so the GPU is only a further step.
    let is_tuning_loops = run.loops.iter().any(|row| row.vectorized.is_some());
    let is_trusted = facts.too_few_samples.is_none()
        && facts.missing_share.is_none()
        && waiting_share < MAX_WAITING_SHARE
        && !profile.is_some_and(FlatProfile::looks_unoptimised);
    let severity = warning_if(facts.is_worthwhile && is_trusted && !is_tuning_loops);
    let about = About {
        location: first.location.clone(),
        subjects: first.loops.iter().map(|&index| Subject::Loop(index as u32)).collect(),
        ..About::evidence(facts.steps.iter().map(|step| &step.routine.evidence))
    };
    let stake = profile.filter(|_| !is_tuning_loops).map_or(0.0, |profile| profile.stake(first_share));
    vec![Detection { stake, ..Detection::new(severity, about, facts) }]
}

/// `scale` turns a share of the profile into a share of the run.
fn steps(candidates: &[Candidate], scale: f64, called_share: f64) -> Vec<PortingStep> {
    let mut steps = Vec::new();
    let mut ported_share = 0.0;
    for routine in candidates.iter().take(MAX_STEPS) {
        let share = scale * routine.share;
        ported_share += share;
        let call_seconds = routine.seconds.zip(routine.calls).map(|(seconds, calls)| seconds / calls.max(1) as f64);
        steps.push(PortingStep {
            routine: routine.clone(),
            share,
            gains: Gains::of(ported_share, called_share),
            brief_call_seconds: call_seconds.filter(|&seconds| seconds < MIN_KERNEL_CALL_SECONDS),
        });
    }
    steps
}

/// The share of the wall time that the profile covers, where it is known to be only a part.
fn profiled_share(context: &RuleContext, profile: Option<&FlatProfile>) -> Option<f64> {
    let loops = LoopTable::new(context.run.loops);
    let sampled_seconds = profile.and_then(|profile| profile.seconds).or_else(|| loops.as_ref()?.sampled_seconds);
    let run = PartlySampledRun::of(sampled_seconds, context.costs.wall.or_else(|| loops.as_ref()?.wall_seconds))?;
    Some(run.sampled_seconds / run.wall_seconds)
}

fn missing_share(context: &RuleContext, profile: &FlatProfile) -> Option<f64> {
    let is_cut = context
        .run
        .profile
        .sections
        .iter()
        .any(|section| section.scope.incomplete && !section.host.functions.is_empty());
    is_cut.then(|| 1.0 - profile.rows.iter().map(|row| row.coverage).sum::<f64>())
}

fn program(context: &RuleContext, profile: Option<&FlatProfile>) -> Program {
    match context.run.programming_model {
        _ if profile.is_some_and(|profile| profile.uses_gpu == Some(true)) => Program::PartlyOnGpu,
        Some(ProgrammingModel::Kokkos) => Program::Kokkos,
        Some(ProgrammingModel::AmrexOnCpu) => Program::Amrex,
        _ => Program::OnCpu,
    }
}
