//! What the source says of each hot loop nest of a CPU profile: whether it is parallel, and whether its copies pay.

mod directive;
mod figures;
mod obstacles;
mod wording;

use offlens_model::{
    Location, Name, RuleId, Severity, Subject,
    program::{LoopFacts, LoopObstacle, LoopVerdict},
};

use crate::{
    program::{
        ProgramContext,
        files::Paths,
        loops::{HotNest, Role, WhyNoNest, estimate::Estimate},
    },
    rules::{About, Detection, Page, Wording},
};

pub const ID: RuleId = RuleId::new("port-loop");

pub const PAGE: Page = Page {
    rule: "port-loop",
    what: "A loop nest is in a routine that takes much of the CPU's time. The finding says whether the loop is \
           parallel, and if not, what prevents that. It also gives the loop's arithmetic intensity. And it says how \
           often the loop must run on the GPU to save more time than its copies take.",
    why: "A directive on a loop whose iterations depend on each other gives wrong results. And a parallel loop can \
          still be slower on the GPU, if the program copies its arrays each time that the loop runs.",
    ignore_when: "offlens cannot tell whether the loop is parallel, but you know that it is.",
    fortran: [
        "\
do i = 1, n
  t = u(i) - v(i)
  error = error + t * t
end do",
        "\
!$omp target teams distribute parallel do private(t) reduction(+:error)
do i = 1, n
  t = u(i) - v(i)
  error = error + t * t
end do",
    ],
    c: [
        "\
for (int i = 0; i < n; i++) {
  t = u[i] - v[i];
  error += t * t;
}",
        "\
#pragma omp target teams distribute parallel for private(t) reduction(+:error) map(to: u[:n], v[:n])
for (int i = 0; i < n; i++) {
  t = u[i] - v[i];
  error += t * t;
}",
    ],
};

struct NestFacts {
    paths: Paths,
    location: Location,
    facts: LoopFacts,
    routine: String,
    is_fortran: bool,
    hot_routine: Name,
    /// Of the profile's time, for the hot routine.
    share: f64,
    role: Role,
    share_of_routine: Option<f64>,
    /// The loop right around it, unless that is parallel too.
    around: Option<(LoopFacts, LoopObstacle)>,
    callees: Vec<String>,
    estimate: Option<Estimate>,
    left_out: usize,
}

/// Hot routines for which the source shows no nest, for one reason.
struct RoutinesWithoutNest {
    /// With their shares of the profile's time.
    routines: Vec<(Name, f64)>,
    reason: WhyNoNest,
}

pub fn check(program: &ProgramContext) -> Vec<(RuleId, Detection)> {
    let mut detections: Vec<Detection> =
        program.hot_loops.nests.iter().map(|nest| detect_nest(program, nest)).collect();
    let without_nest = &program.hot_loops.without_nest;
    for (index, (_, reason)) in without_nest.iter().enumerate() {
        if *reason == WhyNoNest::HasKernels || without_nest[..index].iter().any(|(_, earlier)| earlier == reason) {
            continue;
        }
        let candidates = || without_nest.iter().filter(|(_, own)| own == reason).map(|(candidate, _)| candidate);
        let routines = candidates().map(|candidate| (candidate.label.clone(), candidate.share)).collect();
        let about = About::evidence(candidates().map(|candidate| &candidate.evidence));
        detections.push(note(about, RoutinesWithoutNest { routines, reason: reason.clone() }));
    }
    // They claim no time, and keep their order behind the findings that they explain.
    let with_stake = |(rank, detection)| (ID, Detection { stake: -1.0 - rank as f64, ..detection });
    detections.into_iter().enumerate().map(with_stake).collect()
}

fn note(about: About, facts: impl Wording + 'static) -> Detection {
    Detection::new(Severity::Note, about, facts)
}

fn detect_nest(program: &ProgramContext, nest: &HotNest) -> Detection {
    let around = nest.facts.parent.and_then(|parent| nest.routine.loops.get(parent as usize));
    let name_of = |callee: &u32| Some(program.facts.routines.get(*callee as usize)?).filter(|own| own.class.is_none());
    let facts = NestFacts {
        paths: program.files.paths.clone(),
        location: nest.location.clone(),
        facts: nest.facts.clone(),
        routine: nest.routine.name.clone(),
        is_fortran: nest.routine.is_fortran,
        hot_routine: nest.candidate.label.clone(),
        share: nest.candidate.share,
        role: nest.role,
        share_of_routine: nest.share_of_routine,
        around: around.and_then(|outer| match &outer.verdict {
            LoopVerdict::Blocked(obstacle) => Some((outer.clone(), obstacle.clone())),
            LoopVerdict::Parallel(_) => None,
        }),
        callees: nest.facts.callees.iter().filter_map(name_of).map(|routine| routine.name.clone()).collect(),
        estimate: nest.estimate.clone(),
        left_out: nest.left_out,
    };
    let about = About {
        location: Some(nest.location.clone()),
        subjects: nest.candidate.loops.iter().take(1).map(|&index| Subject::Loop(index as u32)).collect(),
        ..About::evidence([&nest.candidate.evidence])
    };
    note(about, facts)
}
