//! Kernels whose neighbouring threads use distant addresses.

use offlens_model::{ProgrammingModel, Prose, RuleId, units::percent};

use super::{
    checks::Results,
    faults::{self, Fault, FaultWording, KernelFault},
};
use crate::rules::{Detection, LooksAt, Page, Rule, RuleContext, wording::directives::Dialect};

pub static RULE: Rule = Rule { id: RuleId::new("uncoalesced-access"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Neighbouring threads of a kernel read or write addresses that are far apart. These accesses limit the \
           speed of the kernel.",
    why: "The GPU reads and writes memory in pieces of 32 bytes, called sectors. If the 32 threads of a warp use \
          neighbouring elements, they share a few sectors. Such accesses are called coalesced. Otherwise each thread \
          moves a whole sector for one element. The kernel can then use the full memory bandwidth and still be \
          several times too slow.",
    ignore_when: "The addresses depend on the data, as in a table look-up, and you cannot sort them. Or the log has \
                  only nvprof's `gld_efficiency`, which is also low when all threads read the same address.",
    fortran: [
        "\
!$acc parallel loop collapse(2)
do i = 1, n
  do j = 1, m   ! neighbouring threads use elements that are n apart
    b(i, j) = 2 * a(i, j)",
        "\
!$acc parallel loop collapse(2)
do j = 1, m
  do i = 1, n
    b(i, j) = 2 * a(i, j)",
    ],
    c: [
        "\
struct { double x, y, z, mass; } p[N];
p[i].x += dt * vx[i];",
        "\
double x[N], y[N], z[N], mass[N];
x[i] += dt * vx[i];",
    ],
};

fn check(context: &mut RuleContext) -> Vec<Detection> {
    faults::detect(context, &[&UNCOALESCED])
}

static UNCOALESCED: FaultWording = FaultWording {
    fault: Fault::Uncoalesced,
    title: "wastes memory bandwidth, because its accesses are not coalesced",
    symptom,
    why: "The GPU reads and writes memory in pieces of 32 bytes. When neighbouring threads do not share a piece, the \
          GPU also moves bytes that no thread asked for.",
    condition: "You must be able to change the order of the loops or of the data. Exchange two loops only if their \
                iterations are independent. Addresses that come from an index array must be sorted first.",
    advice,
    action: "Let neighbouring threads use neighbouring addresses in",
    clauses: None,
    results: Results::SumsMayRound,
    after_fix: "memory and caches move only the bytes that the threads ask for",
};

fn symptom(fault: &KernelFault) -> Prose {
    format!(
        "Neighbouring threads use addresses that are far apart. With neighbouring addresses, the kernel would request \
         {} less memory traffic.",
        percent(fault.symptom)
    )
}

fn advice(dialect: Dialect) -> Prose {
    let threads = if dialect.is_cuda_or_hip() { "`threadIdx.x`" } else { "the innermost parallel loop" };
    let order = match dialect.model {
        Some(ProgrammingModel::Kokkos) => {
            "Give the views `LayoutLeft`, and use the parallel index as their first index".into()
        }
        _ if dialect.is_fortran() => format!("Let {threads} run over the first index of each array"),
        _ if !dialect.is_cuda_or_hip() && dialect.language.is_none() => {
            format!("Let {threads} run over the contiguous index: the first index in Fortran, and the last index in C")
        }
        _ => format!("Let {threads} run over the contiguous index of each array, which is the last index in C"),
    };
    format!(
        "{order}. If the data is an array of structures, use one array for each field. If you change an array's \
         layout, also change all code that depends on the layout, such as MPI calls and output."
    )
}
