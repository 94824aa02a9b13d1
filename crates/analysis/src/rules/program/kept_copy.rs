//! Repeated copies that no patch removes, and why.

use offlens_model::{
    MIN_ARRAY_BYTES, Prose, RuleId, Severity, SourceFinding, code,
    program::{ArrayFacts, ArrayVerdict, Frequency, Obstacle, ObstacleKind, SourceCopy},
    units::{bytes, seconds},
};

use super::{
    ExaminedGroup,
    wording::{GroupSite, UsedArray, all_of, in_title},
};
use crate::{
    program::{formula::Sizes, matching::ArrayId, steps::is_in_each_step},
    rules::{
        Detection, Page, RuleContext, Wording,
        wording::{
            copies::CHECK_RESULTS,
            phrases::{MAX_NAMED, agree, describe_first, if_some, paragraph},
        },
    },
};

pub const ID: RuleId = RuleId::new("kept-copy");

pub const PAGE: Page = Page {
    rule: "kept-copy",
    what: "The program copies an array again and again, and offlens has no patch for that array. Either the copies are \
           needed, or the source does not prove that they are needless.",
    why: "A data region around such a loop can change the results. The finding names the line that needs the copies, \
          or says what offlens does not know. If a trace shows copies that are needed, the finding has the id \
          `round-trip` or `repeated-transfer`.",
    ignore_when: "The copies take little time.",
    fortran: [
        "\
do step = 1, steps
  !$acc parallel loop copy(u)
  do i = 1, n
    u(i) = u(i) * decay
  end do
  u = max(u, 0.0)  ! on the CPU
end do",
        "\
!$acc data copy(u)
do step = 1, steps
  !$acc parallel loop copy(u)
  do i = 1, n
    u(i) = max(u(i) * decay, 0.0)
  end do
end do
!$acc end data",
    ],
    c: [
        "\
for (int step = 0; step < steps; step++) {
  #pragma omp target teams loop map(tofrom: u[0:n])
  for (int i = 0; i < n; i++) u[i] *= decay;
  for (int i = 0; i < n; i++) u[i] += source[i];  // on the CPU
}",
        "\
#pragma omp target data map(tofrom: u[0:n]) map(to: source[0:n])
for (int step = 0; step < steps; step++) {
  #pragma omp target teams loop
  for (int i = 0; i < n; i++) u[i] = u[i] * decay + source[i];
}",
    ],
};

const CHECK_BY_HAND: &str = "Check every use of the data by hand, and only then add a data region.";

struct KeptCopies {
    site: GroupSite,
    /// The arrays for which no patch copies less, mostly because the CPU needs them.
    needed: Vec<UsedArray>,
    /// Each obstacle with the arrays that it concerns.
    blocked: Vec<(Obstacle, Vec<UsedArray>)>,
    traced: Option<TracedCost>,
}

struct TracedCost {
    bytes: Option<f64>,
    seconds: f64,
}

/// The arrays that are left to the rules on logs have a finding apart, which is later merged into theirs.
pub fn check(group: &ExaminedGroup, context: &RuleContext) -> Vec<(RuleId, Detection)> {
    let is_left_to_logs =
        |id: &ArrayId| group.program.left_to_logs.contains(id) && !group.traced.copies_of(*id).is_empty();
    let did_not_run = |id: ArrayId| {
        let mut copies = id.facts(group.program.facts).copies.iter();
        !group.program.traced_groups.contains(&id.group) && copies.all(|copy| group.would_be_traced(copy.at, context))
    };
    let (left, settled): (Vec<_>, Vec<_>) =
        group.arrays().filter(|&id| is_worth_explaining(group, id) && !did_not_run(id)).partition(is_left_to_logs);
    let mut detections = Vec::new();
    if !settled.is_empty() {
        let rule = group.rule_of_trace(&settled, context).unwrap_or(ID);
        detections.push((rule, detect(group, &settled, traced_cost(group, &settled, context), context)));
    }
    if !left.is_empty() {
        detections.push((ID, detect(group, &left, None, context)));
    }
    detections
}

/// Nobody wonders why a flag is copied, or an array only once or on the steps that write it out.
fn is_worth_explaining(group: &ExaminedGroup, id: ArrayId) -> bool {
    let array = id.facts(group.program.facts);
    match array.verdict {
        ArrayVerdict::Curable { .. } => false,
        ArrayVerdict::Blocked(_) => !array.copies.is_empty(),
        ArrayVerdict::Needed if is_tiny(array) => false,
        ArrayVerdict::Needed if group.facts().is_loop => {
            array.copies.iter().any(|copy| is_in_each_step(copy, group.facts()))
        }
        ArrayVerdict::Needed => {
            let is_repeated = group.traced.copies_of(id).iter().any(|copy| copy.times > 1.0);
            is_repeated && !group.program.left_to_logs.contains(&id)
        }
    }
}

/// Whether each repeated copy is of a flag or of a few elements.
fn is_tiny(array: &ArrayFacts) -> bool {
    let is_few_elements = |copy: &SourceCopy| {
        let bytes = copy.bytes.as_ref().and_then(|formula| Sizes::default().evaluate(formula));
        bytes.is_some_and(|bytes| bytes < MIN_ARRAY_BYTES as f64)
    };
    let mut repeated = array.copies.iter().filter(|copy| copy.frequency != Frequency::Once).peekable();
    if repeated.peek().is_none() { array.copies.iter().all(is_few_elements) } else { repeated.all(is_few_elements) }
}

fn traced_cost(group: &ExaminedGroup, ids: &[ArrayId], context: &RuleContext) -> Option<TracedCost> {
    let copies = || ids.iter().flat_map(|&id| group.traced.copies_of(id));
    copies().next()?;
    Some(TracedCost {
        bytes: copies().map(|copy| copy.bytes(context.process)).sum(),
        seconds: copies().map(|copy| context.costs.copy_wall[copy.row].estimate * copy.share).sum(),
    })
}

fn detect(group: &ExaminedGroup, ids: &[ArrayId], traced: Option<TracedCost>, context: &RuleContext) -> Detection {
    let mut facts = KeptCopies { site: group.site(), needed: Vec::new(), blocked: Vec::new(), traced };
    for &id in ids {
        let array = group.used_array(id);
        let ArrayVerdict::Blocked(obstacle) = &id.facts(group.program.facts).verdict else {
            facts.needed.push(array);
            continue;
        };
        match facts.blocked.iter_mut().find(|(known, _)| known == obstacle) {
            Some((_, arrays)) => arrays.push(array),
            None => facts.blocked.push((obstacle.clone(), vec![array])),
        }
    }
    let stake = facts.traced.as_ref().map_or(0.0, |cost| cost.seconds);
    Detection { stake, ..Detection::new(Severity::Note, group.about(ids, context), facts) }
}

fn names(arrays: &[UsedArray]) -> Vec<&str> {
    arrays.iter().map(|array| array.name.as_str()).collect()
}

impl KeptCopies {
    fn describe_blocked(&self, (obstacle, arrays): &(Obstacle, Vec<UsedArray>)) -> Prose {
        let used = arrays.iter().find(|array| !array.uses.is_empty());
        let uses = if_some(used, |array| format!(" {}", self.site.describe_uses(array)));
        format!("{}{uses}", self.site.describe_obstacle(&names(arrays), obstacle))
    }
}

impl Wording for KeptCopies {
    fn part_of_source(&self) -> Option<SourceFinding> {
        Some(SourceFinding::Copies)
    }

    fn title(&self) -> Prose {
        let blocked = self.blocked.iter().flat_map(|(_, arrays)| names(arrays));
        let arrays: Vec<&str> = names(&self.needed).into_iter().chain(blocked).collect();
        let is_for_cpu = self.blocked.is_empty() && self.needed.iter().all(|array| !array.uses.is_empty());
        let (site, names) = (self.site.name(), in_title(&arrays));
        if is_for_cpu {
            return format!("{site} copies {names}, because the CPU uses {}", agree(arrays.len(), "it", "them"));
        }
        format!("{site} copies {names}, and offlens has no patch for these copies")
    }

    fn detail(&self) -> Vec<Prose> {
        let uses = |array: &UsedArray| {
            if array.uses.is_empty() {
                return format!(
                    "offlens found no patch that makes fewer copies of {} and keeps the results the same.",
                    code(&array.name)
                );
            }
            self.site.describe_uses(array)
        };
        let mut detail = vec![
            describe_first(&self.needed, MAX_NAMED, uses, |array| code(&array.name)),
            describe_first(
                &self.blocked,
                MAX_NAMED,
                |one| self.describe_blocked(one),
                |(_, arrays)| all_of(&names(arrays)),
            ),
        ];
        if let Some(cost) = &self.traced {
            let moved = if_some(cost.bytes, |moved| format!("move {} and ", bytes(moved)));
            detail.push(format!("In this run, these copies {moved}take about {}.", seconds(cost.seconds)));
        }
        detail.retain(|paragraph| !paragraph.is_empty());
        detail
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "These copies take time, but a data region that simply removes them could change the program's results."
                .into(),
        )
    }

    fn advice(&self) -> Prose {
        let mut sentences = Vec::new();
        if self.needed.iter().any(|array| !array.uses.is_empty()) {
            sentences.push("Move the CPU's work on the data into a kernel, if these copies take much time.");
        }
        if self.needed.iter().any(|array| array.uses.is_empty()) {
            sentences.push(CHECK_BY_HAND);
        }
        for advice in self.blocked.iter().take(MAX_NAMED).map(|(obstacle, _)| advice_for(&obstacle.kind)) {
            if !sentences.contains(&advice) {
                sentences.push(advice);
            }
        }
        paragraph(sentences.into_iter().map(Prose::from))
    }

    fn check(&self) -> Option<Prose> {
        Some(CHECK_RESULTS.into())
    }
}

fn advice_for(obstacle: &ObstacleKind) -> &'static str {
    match obstacle {
        ObstacleKind::UploadResets => {
            "If you want this reset, reset the array in a kernel instead. Then run offlens again."
        }
        ObstacleKind::Reallocated | ObstacleKind::MayNotExist => {
            "Allocate the array once, before this code and at its largest size. Then run offlens again."
        }
        ObstacleKind::SectionsDiffer => {
            "Give each array its own allocation, and map the same section of that array everywhere. Then run offlens \
             again."
        }
        ObstacleKind::NoName => {
            "Before this code, store the array's address in one variable, and its size in another. Use these two \
             variables in the directives. Then run offlens again."
        }
        ObstacleKind::NoRoom => {
            "Write that statement on its own line, if it shares a line, has a label or comes from a macro. Then run \
             offlens again."
        }
        ObstacleKind::PartOfStructure => {
            "Before this code, copy the members that the kernels use to local variables. Use those variables in the \
             kernels. Then run offlens again."
        }
        ObstacleKind::MissingRoutine(_) => {
            "Give offlens the file that contains the routine too, and run offlens again."
        }
        _ => CHECK_BY_HAND,
    }
}
