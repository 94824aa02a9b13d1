//! Kernels that spend their instructions on warps in which most threads idle.

use offlens_model::{Prose, RuleId, units::percent};

use super::{
    checks::Results,
    faults::{self, Fault, FaultWording, KernelFault},
};
use crate::rules::{Detection, LooksAt, Page, Rule, RuleContext, wording::directives::Dialect};

pub static RULE: Rule = Rule { id: RuleId::new("branch-divergence"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The threads of a warp take different branches, in a kernel whose speed is limited by its instructions.",
    why: "The 32 threads of a warp (64 on AMD) run each instruction together. If the threads take different branches, \
          the warp runs those branches one after another. If their loops differ in length, all threads wait for the \
          longest loop. In a kernel that waits for memory, divergence costs nothing, and offlens does not report it.",
    ignore_when: "The branch depends on data that changes in every step. Sorting the data then costs more time than \
                  it saves.",
    fortran: [
        "\
!$acc parallel loop
do i = 1, n
  if (wet(i)) call chemistry(i)",
        "\
! cells lists the indices of the wet cells
!$acc parallel loop
do k = 1, wet_count
  call chemistry(cells(k))",
    ],
    c: [
        "if (i % 2 == 0) heat(i); else cool(i);",
        "\
// n is even; all threads of a warp now take the same branch
if (i < n / 2) heat(2 * i); else cool(2 * (i - n / 2) + 1);",
    ],
};

fn check(context: &mut RuleContext) -> Vec<Detection> {
    faults::detect(context, &[&DIVERGENCE, &DIVERGENT_BRANCHES])
}

static DIVERGENCE: FaultWording = FaultWording {
    fault: Fault::Divergence,
    title: "leaves threads idle in divergent branches",
    symptom,
    why: "Neighbouring threads form a warp, which runs each instruction together. When its threads take different \
          branches, the warp runs those branches one after another.",
    condition: "The result must not depend on the order of the elements. You must be able to group the elements by \
                branch, and to use the same groups for many launches.",
    advice,
    action: "Group the work by branch in",
    clauses: None,
    results: Results::RunInParallel,
    after_fix: "full warps do the same work in fewer instructions, and the memory traffic stays the same",
};

static DIVERGENT_BRANCHES: FaultWording = FaultWording {
    fault: Fault::DivergentBranches,
    symptom: |fault| {
        format!(
            "At {} of the kernel's branches, the threads of a warp do not all take the same side. This log does not \
             show how much work each side has.",
            percent(fault.symptom)
        )
    },
    ..DIVERGENCE
};

fn symptom(fault: &KernelFault) -> Prose {
    format!(
        "On average, {} of the threads in a warp are idle. They take another branch, or their loop is shorter.",
        percent(fault.symptom)
    )
}

fn advice(dialect: Dialect) -> Prose {
    let inner_loops = if dialect.has_directives() {
        " If the iterations are independent, also check that the loop is spread over threads (`vector`, `parallel`). \
         That loop needs at least 32 iterations."
    } else {
        ""
    };
    format!(
        "Give neighbouring threads the same kind of work. To do so, sort the elements by branch or by loop length. Or \
         make a list of the elements of each branch, and run one kernel for each list.{inner_loops}"
    )
}
