//! Kernels whose threads queue for atomics on a few addresses.

use offlens_model::{ProgrammingModel, Prose, RuleId, commands, units::percent};

use super::{
    checks::Results,
    faults::{self, Fault, FaultWording, KernelFault},
};
use crate::rules::{Detection, LooksAt, Page, Rule, RuleContext, wording::directives::Dialect};

pub static RULE: Rule = Rule { id: RuleId::new("atomic-contention"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Many threads of a kernel update the same few addresses with atomics, and so the threads wait for one \
           another.",
    why: "Atomics on one address run one after another. The whole GPU finishes about one of them in a nanosecond. A \
          reduction first adds the values in registers, and needs only one atomic for a whole block.",
    ignore_when: "Each thread needs the value that its atomic returns, as for a lock. The details page of Nsight \
                  Compute does not count atomics. With such a log, the cause may also be another heavy use of one \
                  address.",
    fortran: [
        "\
!$acc parallel loop
do i = 1, n
  !$acc atomic
  total = total + u(i)",
        "\
!$acc parallel loop reduction(+:total)
do i = 1, n
  total = total + u(i)",
    ],
    c: [
        "atomicAdd(total, u[i]);",
        "\
double sum = cub::BlockReduce<double, 256>(storage).Sum(u[i]);
if (threadIdx.x == 0) atomicAdd(total, sum);",
    ],
};

fn check(context: &mut RuleContext) -> Vec<Detection> {
    faults::detect(context, &[&ATOMICS, &HOT_ADDRESS, &SHARED_ATOMICS])
}

/// A reduction is complete only at its end, so nothing may look at the value before.
macro_rules! only_the_total_is_used {
    () => {
        "The atomics must only build a sum, a maximum or a histogram. No thread may use the value that an atomic \
         returns, or read the total before it is complete."
    };
}

static ATOMICS: FaultWording = FaultWording {
    fault: Fault::Atomics,
    title: "waits for atomics on a few addresses",
    symptom: |_| "The hardware counters show many atomics, while the rest of the GPU is nearly idle.".into(),
    why: "Atomics on the same address run one after another. So most threads wait, and only a few threads work.",
    condition: only_the_total_is_used!(),
    advice,
    action: "Replace the atomics with a reduction in",
    clauses: Some("reduction(+:<variable>)"),
    results: Results::RunInParallel,
    after_fix: "the atomics take no time, and the kernel still reads its data",
};

static HOT_ADDRESS: FaultWording = FaultWording {
    fault: Fault::HotAddress,
    title: "waits for a few addresses, probably because of atomics",
    symptom: |_| {
        format!(
            "The GPU is full of threads, but is nearly idle. One part of the L2 cache works much longer than the \
             other parts. Atomics on one address have this effect. This log does not count atomics, but `{}` does.",
            commands::NCU_COUNTERS
        )
    },
    condition: concat!("The kernel must contain atomics. ", only_the_total_is_used!()),
    ..ATOMICS
};

static SHARED_ATOMICS: FaultWording = FaultWording {
    fault: Fault::SharedAtomics,
    title: "waits for atomics in shared memory",
    symptom: shared_symptom,
    ..ATOMICS
};

fn shared_symptom(fault: &KernelFault) -> Prose {
    format!("Atomics are {} of the kernel's use of shared memory.", percent(fault.symptom))
}

fn advice(dialect: Dialect) -> Prose {
    let reduction = match dialect.model {
        Some(ProgrammingModel::Kokkos) => "Use `parallel_reduce` for a sum, and a `ScatterView` for a histogram.",
        _ if dialect.has_directives() => {
            "Replace the `atomic` directive with a `reduction` clause on the loop. Write `+` in the clause for a sum, \
             and `max` for a maximum. The clause also works for a small array."
        }
        None => {
            "Replace the atomics with a reduction. With directives, use a `reduction` clause. Otherwise add the \
             values within each block, and use one atomic for each block."
        }
        _ => {
            "Add the values within each block first, and then use one atomic for each block. Each thread can keep its \
             own sum in a register. For a histogram, give each block or warp its own histogram in shared memory, and \
             add these at the end."
        }
    };
    format!("{reduction} This changes the order of a floating-point sum, so its last digits can change.")
}
