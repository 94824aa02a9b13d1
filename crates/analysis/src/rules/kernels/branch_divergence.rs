//! Kernels that spend their instructions on warps in which most threads idle.

use offlens_model::{Prose, RuleId, units::percent};

use super::faults::{self, Fault, FaultWording, KernelFault};
use crate::rules::{Detection, LooksAt, Page, Rule, RuleContext, wording::directives::Dialect};

pub static RULE: Rule = Rule { id: RuleId::new("branch-divergence"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The threads of a warp take different branches, in a kernel that its instructions limit.",
    why: "The threads of a warp (32, or 64 on AMD) run each instruction together. If they take different branches, the \
          warp runs all of those in turn. If their loops differ in length, all wait for the longest. In a kernel that \
          waits for memory this costs nothing, and is not reported.",
    ignore_when: "The branch depends on data that changes in every step, so that sorting costs more than it saves.",
    fortran: [
        "\
!$acc parallel loop
do i = 1, n
  if (wet(i)) call chemistry(i)",
        "\
! cells lists the wet ones
!$acc parallel loop
do k = 1, wet_count
  call chemistry(cells(k))",
    ],
    c: [
        "if (i % 2 == 0) heat(i); else cool(i);",
        "\
// n is even; whole warps take one side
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
    condition: "If the work can be grouped by branch, and the groups serve many launches.",
    advice,
    clauses: None,
    after_fix: "full warps do the same work in fewer instructions, and the memory traffic stays",
};

static DIVERGENT_BRANCHES: FaultWording = FaultWording {
    fault: Fault::DivergentBranches,
    symptom: |fault| {
        format!(
            "At {} of its branches, the threads of a warp go different ways, and the warp then runs each way in turn. \
             This log does not show how long those ways are.",
            percent(fault.symptom)
        )
    },
    ..DIVERGENCE
};

fn symptom(fault: &KernelFault) -> Prose {
    format!(
        "Neighbouring threads form a warp, which runs each instruction together. On average {} of them idle, because \
         they take another branch or their loop is shorter.",
        percent(fault.symptom)
    )
}

fn advice(dialect: Dialect) -> Prose {
    let inner_loops = if dialect.has_directives() {
        " Also check that the loop is spread over threads (`vector`, `parallel`), and that it has at least 32 iterations."
    } else {
        ""
    };
    format!(
        "Give neighbouring threads the same kind of work: sort the elements by branch or by loop length, or run one \
         kernel for each branch over a list of its elements.{inner_loops}"
    )
}
