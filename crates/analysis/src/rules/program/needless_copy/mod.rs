//! Copies that the source shows to be needless, with the patch that removes them.

mod wording;

use offlens_model::{
    Applicability, RuleId,
    program::{ArrayVerdict, Assumption, Cure},
};

use super::{
    ExaminedGroup,
    wording::{GroupSite, UsedArray},
};
use crate::{
    program::{
        formula::Sizes,
        matching::ArrayId,
        pricing::{GroupPricing, Guesses, SavedBytes, compare_copies},
        steps::{StepCost, is_in_each_step},
    },
    rules::{CopyPricing, Detection, Page, RuleContext, warning_if},
};

pub const ID: RuleId = RuleId::new("needless-copy");

pub const PAGE: Page = Page {
    rule: "needless-copy",
    what: "The source shows that a loop, or a sequence of kernels, copies an array that could stay on the GPU.",
    why: "A copy between the CPU and the GPU often takes longer than the kernel that uses the data. The finding has a \
          patch, which `offlens fix` prints. For a safe patch, the source proves that the results stay the same. A \
          conditional patch has a condition that you must check. If a trace shows the same copies, offlens also \
          estimates the saving. The finding then has the id `round-trip` or `repeated-transfer`.",
    ignore_when: "The arrays are very small, or the loop has few steps. Or the arrays do not all fit on the GPU at the \
                  same time.",
    fortran: [
        "\
do step = 1, steps
  !$acc parallel loop copy(u)
  do i = 1, n
    u(i) = u(i) * decay
  end do
  if (mod(step, 100) == 0) call write_output(u)
end do",
        "\
!$acc data copy(u)
do step = 1, steps
  !$acc parallel loop copy(u)
  do i = 1, n
    u(i) = u(i) * decay
  end do
  if (mod(step, 100) == 0) then
    !$acc update self(u)
    call write_output(u)
  end if
end do
!$acc end data",
    ],
    c: [
        "\
for (int step = 0; step < steps; step++) {
  #pragma omp target teams loop map(tofrom: u[0:n])
  for (int i = 0; i < n; i++) u[i] *= decay;
  printf(\"%g\\n\", u[0]);
}",
        "\
#pragma omp target data map(tofrom: u[0:n])
for (int step = 0; step < steps; step++) {
  #pragma omp target teams loop map(tofrom: u[0:n])
  for (int i = 0; i < n; i++) u[i] *= decay;
  #pragma omp target update from(u[0:1])
  printf(\"%g\\n\", u[0]);
}",
    ],
};

struct NeedlessCopies {
    site: GroupSite,
    arrays: Vec<(UsedArray, Cure)>,
    unmapped_scalars: Vec<String>,
    /// Empty for a safe patch.
    assumptions: Vec<Assumption>,
    /// The group also has a safe patch, which this conditional one includes.
    includes_safe_patch: bool,
    is_in_every_step: bool,
    amount: Amount,
    guesses: Guesses,
    pricing: CopyPricing,
}

enum Amount {
    /// The bytes are known where the trace has sizes.
    Traced(Option<SavedBytes>),
    EachStep {
        before: StepCost,
        after: StepCost,
        /// A trace has the file, and would have shown these copies.
        is_absent_from_trace: bool,
    },
}

/// One finding for the safe patch, and one for what the conditional patch adds to it.
pub fn check(group: &ExaminedGroup, context: &mut RuleContext) -> Vec<(RuleId, Detection)> {
    let patches = [Applicability::Safe, Applicability::Conditional];
    patches.into_iter().filter_map(|applicability| detect(group, applicability, context)).collect()
}

fn detect(
    group: &ExaminedGroup,
    applicability: Applicability,
    context: &mut RuleContext,
) -> Option<(RuleId, Detection)> {
    let (program, facts) = (group.program, group.facts());
    let is_safe = applicability == Applicability::Safe;
    let fix = program.files.fix(if is_safe { &facts.safe_edits } else { &facts.conditional_edits }, applicability)?;
    let (mut ids, mut arrays, mut all_assumptions) = (Vec::new(), Vec::new(), Vec::new());
    for id in group.arrays() {
        let ArrayVerdict::Curable { cure, assumptions } = &id.facts(program.facts).verdict else { continue };
        if assumptions.is_empty() != is_safe {
            continue;
        }
        ids.push(id);
        arrays.push((group.used_array(id), *cure));
        for assumption in assumptions {
            if !all_assumptions.contains(assumption) {
                all_assumptions.push(assumption.clone());
            }
        }
    }
    if ids.is_empty() {
        return None;
    }

    let saving = GroupPricing::new(program, group.traced, group.index, context).claim(&ids, context);
    let is_traced = !group.rows(&ids, context).is_empty();
    let amount = if is_traced { Amount::Traced(saving.bytes) } else { amount_by_source(group, &ids, context) };
    let is_serious = match amount {
        Amount::Traced(_) => saving.gain.saves_time(),
        Amount::EachStep { is_absent_from_trace: true, .. } => false,
        Amount::EachStep { .. } => facts.is_loop || arrays.iter().any(|(_, cure)| *cure != Cure::NarrowerClause),
    };
    // Without a price, the patch that removes most copies comes first. The factor keeps it below any measured time.
    let stake = match &amount {
        Amount::EachStep { before, after, .. } => before.copies.saturating_sub(after.copies) as f64 * f64::EPSILON,
        Amount::Traced(_) => 0.0,
    };
    let found = NeedlessCopies {
        site: group.site(),
        arrays,
        unmapped_scalars: facts.unmapped_scalars.clone(),
        assumptions: all_assumptions,
        includes_safe_patch: !is_safe && !facts.safe_edits.is_empty(),
        is_in_every_step: facts.is_loop && ids.iter().all(|&id| loses_copy_of_every_step(group, id)),
        amount,
        guesses: saving.guesses,
        pricing: context.copy_pricing(),
    };
    let detection = Detection::new(warning_if(is_serious), group.about(&ids, context), found);
    let rule = group.rule_of_trace(&ids, context).unwrap_or(ID);
    Some((rule, Detection { gain: saving.gain, stake, fix: Some(fix), ..detection }))
}

fn loses_copy_of_every_step(group: &ExaminedGroup, id: ArrayId) -> bool {
    let array = id.facts(group.program.facts);
    let (stays, _) = compare_copies(array);
    array.copies.iter().zip(stays).any(|(copy, stays)| !stays && is_in_each_step(copy, group.facts()))
}

fn amount_by_source(group: &ExaminedGroup, ids: &[ArrayId], context: &RuleContext) -> Amount {
    let program = group.program;
    let sizes = Sizes::given(&program.analysis.options.sizes);
    let arrays = || ids.iter().map(|id| id.facts(program.facts));
    let copies = || arrays().flat_map(|array| &array.copies);
    Amount::EachStep {
        before: StepCost::of(copies(), group.facts(), &sizes, program.analysis),
        after: StepCost::of(arrays().flat_map(|array| &array.copies_after), group.facts(), &sizes, program.analysis),
        is_absent_from_trace: copies().all(|copy| group.would_be_traced(copy.at, context)),
    }
}
