//! Kernels whose neighbouring threads use distant addresses.

use offlens_model::{ProgrammingModel, Prose, RuleId, units::percent};

use super::faults::{self, Fault, FaultWording, KernelFault};
use crate::rules::{Detection, LooksAt, Page, Rule, RuleContext, wording::directives::Dialect};

pub static RULE: Rule = Rule { id: RuleId::new("uncoalesced-access"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Neighbouring threads of a kernel read or write distant addresses, and that limits its speed.",
    why: "Memory moves in sectors of 32 bytes. If the 32 threads of a warp use neighbouring elements, their accesses \
          are coalesced: they share a few sectors. Otherwise each thread moves a sector for one element. Such a kernel \
          can be at the memory roof and still be several times too slow.",
    ignore_when: "The addresses come from the data, as in a table look-up, and cannot be sorted. Or the log has only \
                  nvprof's `gld_efficiency`, which is also low where all threads read one address.",
    fortran: [
        "\
!$acc parallel loop collapse(2)
do i = 1, n
  do j = 1, m   ! neighbouring threads are n apart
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
    title: "wastes memory traffic on uncoalesced accesses",
    symptom,
    condition: "If the loops or the data can be reordered. Addresses that come from an index array must be sorted first.",
    advice,
    clauses: None,
    after_fix: "memory and caches move only the bytes that the threads ask for",
};

fn symptom(fault: &KernelFault) -> Prose {
    format!(
        "Neighbouring threads use distant addresses. Memory moves in sectors of 32 bytes, so each thread moves bytes \
         that it did not ask for. With neighbouring addresses, the kernel would need {} fewer sectors.",
        percent(fault.symptom)
    )
}

fn advice(dialect: Dialect) -> Prose {
    let threads = if dialect.is_cuda_or_hip() { "`threadIdx.x`" } else { "the innermost parallel loop" };
    let order = match dialect.model {
        Some(ProgrammingModel::Kokkos) => "Give the views `LayoutLeft`, and make the parallel index their first".into(),
        _ if dialect.is_fortran() => format!("Let {threads} run over the first index of each array"),
        _ if !dialect.is_cuda_or_hip() && dialect.language.is_none() => {
            format!("Let {threads} run over the contiguous index: the first in Fortran, and the last in C")
        }
        _ => format!("Let {threads} run over the contiguous index of each array, which in C is the last"),
    };
    format!(
        "{order}. If the data is an array of structures, use one array for each field. A sum that changes its order \
         may round differently, so compare the results."
    )
}
