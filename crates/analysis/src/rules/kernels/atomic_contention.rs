//! Kernels whose threads queue for atomics on a few addresses.

use offlens_model::{ProgrammingModel, Prose, RuleId, units::percent};

use super::faults::{self, Fault, FaultWording, KernelFault};
use crate::rules::{Detection, LooksAt, Page, Rule, RuleContext, wording::directives::Dialect};

pub static RULE: Rule = Rule { id: RuleId::new("atomic-contention"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Many threads of a kernel update the same few addresses with atomics, and wait for one another.",
    why: "Atomics on one address run one after another, at about one a nanosecond for the whole GPU. A reduction sums \
          in registers first, and needs one atomic for a whole block.",
    ignore_when: "Each thread needs the value that its atomic returns, as for a lock. Nsight Compute's details page \
                  does not count atomics, so there the cause may also be another use of one address.",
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

static ATOMICS: FaultWording = FaultWording {
    fault: Fault::Atomics,
    title: "waits for atomics on a few addresses",
    symptom: |_| {
        "The counters show many atomics, while the rest of the GPU is nearly idle. Atomics on one address run one \
                  after another."
            .into()
    },
    condition: "If the atomics build a sum, a maximum or a histogram, and no thread uses the value that they return.",
    advice,
    clauses: Some("reduction(+:<variable>)"),
    after_fix: "the atomics take no time, and the kernel still reads its data",
};

static HOT_ADDRESS: FaultWording = FaultWording {
    fault: Fault::HotAddress,
    title: "waits for a few addresses, probably with atomics",
    symptom: |_| {
        "The GPU is full of threads, but nearly idle. One slice of its L2 cache works much longer than the \
                  others. Atomics on one address do that, since they run one after another."
            .into()
    },
    condition: "If the kernel has atomics that build a sum, a maximum or a histogram. This log does not count atomics, \
                but `--set detailed --page raw` does.",
    ..ATOMICS
};

static SHARED_ATOMICS: FaultWording = FaultWording {
    fault: Fault::SharedAtomics,
    title: "waits for atomics in shared memory",
    symptom: shared_symptom,
    ..ATOMICS
};

fn shared_symptom(fault: &KernelFault) -> Prose {
    let share = percent(fault.symptom);
    format!("Atomics make {share} of its use of shared memory. Threads that update one address there take turns.")
}

fn advice(dialect: Dialect) -> Prose {
    let reduction = match dialect.model {
        Some(ProgrammingModel::Kokkos) => "Use `parallel_reduce` for a sum, and a `ScatterView` for a histogram.",
        _ if dialect.has_directives() => {
            "Replace the `atomic` directive by a `reduction` clause on the loop. A small array can be reduced too."
        }
        None => {
            "Use a reduction: a `reduction` clause with directives, or else a sum within each block and one atomic for \
             the block."
        }
        _ => {
            "Let each thread sum in a register, add those sums within the block, and make one atomic for each block. \
             For a histogram, give each block or warp its own copy in shared memory."
        }
    };
    format!("{reduction} This changes the order of a floating-point sum, so its last digits can change.")
}
