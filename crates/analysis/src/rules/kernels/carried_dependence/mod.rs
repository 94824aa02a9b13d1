//! Loops that the compiler kept sequential because one iteration may depend on another.

mod wording;

use offlens_model::{
    CompiledKernel, Location, Name, Obstacle, Remark, RemarkKind, RuleId, ScheduledLoop, Severity, SharedSort, Subject,
};
use rustc_hash::FxHashSet;

use crate::{
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext,
        shared::{
            compiler::{Obstacles, PlacedObstacle, all_obstacles, obstacle_of, placed_obstacles, variables_of},
            lists::{distinct, first_distinct},
        },
        warning_if,
        wording::phrases::MAX_NAMED,
    },
    run::Run,
};

pub static RULE: Rule = Rule { id: RuleId::new("carried-dependence"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The compiler found that one iteration of a loop depends on another iteration, or could not prove that it \
           does not.",
    why: "The compiler keeps that loop sequential. This is often fine if the kernel's other loops are parallel, as \
          for a sum over an inner index. It costs time when no loop is left to spread over blocks. It also matters \
          when code after the loop reads a scalar that the loop sets. In a parallel loop, the value of that scalar is \
          undefined.",
    ignore_when: "The other loops of the nest together have a few hundred thousand iterations or more.",
    fortran: [
        "\
do k = 1, n
  c(i, j) = c(i, j) + a(i, k) * b(k, j)
end do",
        "\
total = 0
!$acc loop reduction(+:total)
do k = 1, n
  total = total + a(i, k) * b(k, j)
end do
c(i, j) = c(i, j) + total",
    ],
    c: [
        "\
#pragma acc kernels
for (int i = 0; i < n; i++) y[index[i]] = x[i];",
        "\
// no index occurs twice, and x and y do not overlap
#pragma acc kernels loop independent
for (int i = 0; i < n; i++) y[index[i]] = x[i];",
    ],
};

/// Scalars that a loop sets are read after it.
struct ScalarsReadAfterLoop {
    scalars: Vec<Name>,
    /// Only the first few.
    uses: Vec<LaterUse>,
}

#[derive(PartialEq)]
struct LaterUse {
    loop_location: Location,
    scalars: Vec<Name>,
    read_at: Vec<Location>,
}

/// Loops stay sequential, and the feedback shows no kernel around them.
struct SequentialWithoutKernel {
    loops: SequentialLoops,
}

/// The feedback names obstacles, and ends before it says how the loops are scheduled.
struct ScheduleUnknown {
    loops: SequentialLoops,
    variables: Vec<Name>,
}

/// The outermost loop of a kernel stays sequential, so the kernel has one block.
struct SequentialOuterLoop {
    loops: SequentialLoops,
    first_kernel_schedule: Vec<ScheduledLoop>,
}

/// Loops stay sequential inside a kernel that is parallel all the same.
struct SequentialInnerLoop {
    loops: SequentialLoops,
    first_kernel_schedule: Vec<ScheduledLoop>,
    variables: Vec<Name>,
    may_be_sum: bool,
}

struct SequentialLoops {
    sites: Vec<Location>,
    /// The obstacles at each of the first few sites.
    obstacles_by_site: Vec<(Location, Obstacles)>,
    /// The obstacles of all sites together.
    obstacles: Obstacles,
}

/// What an obstacle does to the program. Each of these gets one finding.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Consequence {
    ScalarReadAfterLoop,
    NoKernel,
    Unknown,
    SequentialOuterLoop,
    SequentialInnerLoop,
}

/// The obstacles that have one consequence.
struct ObstacleGroup<'a> {
    remarks: Vec<&'a Remark>,
    first_kernel_schedule: Vec<ScheduledLoop>,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let obstacles = placed_obstacles(context.run);
    let cut_ends = last_remarks_of_cut_feedback(context.run);
    let group = |consequence| ObstacleGroup::of(&obstacles, &cut_ends, consequence);
    let detections = [
        group(Consequence::ScalarReadAfterLoop).map(detect_scalars_read_after_loop),
        group(Consequence::NoKernel).and_then(|group| detect_without_kernel(group, context.run)),
        group(Consequence::Unknown).and_then(detect_unknown_schedule),
        group(Consequence::SequentialOuterLoop).and_then(detect_outer_loop),
        group(Consequence::SequentialInnerLoop).and_then(detect_inner_loop),
    ];
    detections.into_iter().flatten().collect()
}

fn last_remarks_of_cut_feedback<'a>(run: &Run<'a>) -> Vec<&'a Remark> {
    let cut = run.profile.sections.iter().filter(|section| section.scope.incomplete);
    cut.filter_map(|section| section.compiler.remarks.last()).collect()
}

/// `None` where `serial-kernel` reports the obstacle, or where the loop was made parallel in spite of it.
fn consequence_of(obstacle: &PlacedObstacle, cut_ends: &[&Remark]) -> Option<Consequence> {
    let remark = obstacle.remark;
    if obstacle.kernel.is_some_and(|kernel| kernel.serial) {
        return None;
    }
    let is_in_routine_of = |end: &&Remark| end.routine == remark.routine && end.location.file == remark.location.file;
    if obstacle.kernel.is_none() && cut_ends.iter().any(is_in_routine_of) {
        return Some(Consequence::Unknown);
    }
    if obstacle_of(remark) == Some(Obstacle::LiveOut) && !remark.other_lines.is_empty() {
        return Some(Consequence::ScalarReadAfterLoop);
    }
    let Some(kernel) = obstacle.kernel else { return Some(Consequence::NoKernel) };
    if is_parallel_at(kernel, remark.location.line) {
        return None;
    }
    let is_outermost = kernel.loops.first().is_some_and(|outermost| outermost.line == remark.location.line);
    if is_outermost && !kernel.loops.iter().any(|scheduled| scheduled.across_blocks) {
        return Some(Consequence::SequentialOuterLoop);
    }
    Some(Consequence::SequentialInnerLoop)
}

fn is_parallel_at(kernel: &CompiledKernel, line: u32) -> bool {
    kernel.loops.iter().any(|scheduled| scheduled.line == line && (scheduled.across_blocks || scheduled.across_threads))
}

impl<'a> ObstacleGroup<'a> {
    fn of(obstacles: &[PlacedObstacle<'a>], cut_ends: &[&Remark], consequence: Consequence) -> Option<Self> {
        let members: Vec<&PlacedObstacle> =
            obstacles.iter().filter(|obstacle| consequence_of(obstacle, cut_ends) == Some(consequence)).collect();
        let first_kernel = members.first()?.kernel;
        Some(Self {
            remarks: members.iter().map(|obstacle| obstacle.remark).collect(),
            first_kernel_schedule: first_kernel.map(|kernel| kernel.loops.clone()).unwrap_or_default(),
        })
    }

    fn about(&self) -> About {
        About {
            location: self.remarks.first().map(|remark| remark.location.clone()),
            subjects: variables_of(&self.remarks).into_iter().map(Subject::Array).collect(),
            ..About::evidence(self.remarks.iter().map(|remark| &remark.evidence))
        }
    }

    fn sequential_loops(&self) -> Option<SequentialLoops> {
        let sites = distinct(self.remarks.iter().map(|remark| remark.location.clone()));
        let mut obstacles_by_site = Vec::new();
        for site in sites.iter().take(MAX_NAMED) {
            let at_site: Vec<&Remark> =
                self.remarks.iter().copied().filter(|remark| remark.location == *site).collect();
            obstacles_by_site.push((site.clone(), all_obstacles(&at_site)?));
        }
        Some(SequentialLoops { sites, obstacles_by_site, obstacles: all_obstacles(&self.remarks)? })
    }
}

fn detect_scalars_read_after_loop(group: ObstacleGroup) -> Detection {
    let later_use = |remark: &&Remark| {
        let mut read_at: Vec<Location> =
            distinct(remark.other_lines.iter().map(|&line| Location { line, ..remark.location.clone() }));
        read_at.shared_sort();
        LaterUse { loop_location: remark.location.clone(), scalars: remark.variables.clone(), read_at }
    };
    let uses = first_distinct(group.remarks.iter().map(later_use), MAX_NAMED);
    let facts = ScalarsReadAfterLoop { scalars: variables_of(&group.remarks), uses };
    Detection::new(Severity::Warning, group.about(), facts)
}

fn detect_without_kernel(group: ObstacleGroup, run: &Run) -> Option<Detection> {
    // A routine that has schedules but no kernel is compiled for the device, and its caller is parallel.
    let schedules = run.remarks.iter().filter(|remark| remark.kind == RemarkKind::Schedule);
    let device_routines: FxHashSet<&Option<Name>> = schedules.map(|remark| &remark.routine).collect();
    let is_offloading_lost = run.programming_model.is_some()
        && group.remarks.iter().any(|remark| !device_routines.contains(&remark.routine));
    let facts = SequentialWithoutKernel { loops: group.sequential_loops()? };
    Some(Detection::new(warning_if(is_offloading_lost), group.about(), facts))
}

fn detect_unknown_schedule(group: ObstacleGroup) -> Option<Detection> {
    let facts = ScheduleUnknown { loops: group.sequential_loops()?, variables: variables_of(&group.remarks) };
    Some(Detection::new(Severity::Note, group.about(), facts))
}

fn detect_outer_loop(group: ObstacleGroup) -> Option<Detection> {
    let about = group.about();
    let facts =
        SequentialOuterLoop { loops: group.sequential_loops()?, first_kernel_schedule: group.first_kernel_schedule };
    Some(Detection::new(Severity::Warning, about, facts))
}

fn detect_inner_loop(group: ObstacleGroup) -> Option<Detection> {
    let about = group.about();
    let is_dependence =
        |remark: &&Remark| matches!(obstacle_of(remark), Some(Obstacle::ArrayDependence | Obstacle::ScalarDependence));
    let facts = SequentialInnerLoop {
        loops: group.sequential_loops()?,
        variables: variables_of(&group.remarks),
        may_be_sum: group.remarks.iter().all(is_dependence),
        first_kernel_schedule: group.first_kernel_schedule,
    };
    Some(Detection::new(Severity::Note, about, facts))
}
