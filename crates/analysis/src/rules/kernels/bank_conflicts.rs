//! Kernels whose threads queue for one bank of shared memory.

use offlens_model::{Prose, RuleId, Vendor, units::percent};

use super::{
    checks::Results,
    faults::{self, Fault, FaultWording, KernelFault},
};
use crate::rules::{Detection, LooksAt, Page, Rule, RuleContext, wording::directives::Dialect};

pub static RULE: Rule = Rule { id: RuleId::new("bank-conflicts"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "The threads of a warp use different addresses in the same bank of shared memory. These bank conflicts \
           limit the speed of the kernel.",
    why: "Shared memory (LDS on AMD) is divided into 32 banks. Neighbouring words of 4 bytes lie in neighbouring \
          banks, and a bank serves one address at a time. If each row of a tile has 32 words, a whole column lies in \
          one bank. A warp then needs 32 steps to read the column, instead of one step.",
    ignore_when: "The addresses depend on the data, so that a longer row does not spread them over the banks.",
    fortran: ["real, shared :: tile(32, 32)", "real, shared :: tile(33, 32)   ! one element is never used"],
    c: ["__shared__ float tile[32][32];", "__shared__ float tile[32][33];   // one element is never used"],
};

fn check(context: &mut RuleContext) -> Vec<Detection> {
    faults::detect(context, &[&BANK_CONFLICTS])
}

static BANK_CONFLICTS: FaultWording = FaultWording {
    fault: Fault::BankConflicts,
    title: "is slowed by bank conflicts in shared memory",
    symptom,
    why: "Shared memory is divided into 32 banks, and a bank serves one address at a time. Threads that use different \
          addresses in the same bank must wait for one another.",
    condition: "The threads must use shared memory with a fixed stride, and a slightly larger array must still fit. \
                No code may depend on the array's old shape, as a computed offset or a sum over the whole array \
                does.",
    advice,
    action: "Remove the bank conflicts in",
    clauses: None,
    results: Results::Same,
    after_fix: "no access to shared memory is repeated, and all other work stays",
};

fn symptom(fault: &KernelFault) -> Prose {
    format!(
        "The GPU must repeat an access to shared memory when threads have a bank conflict. Such repeats are {}{} of \
         the kernel's accesses to shared memory.",
        if fault.dialect.vendor == Vendor::Amd { "at least " } else { "" },
        percent(fault.symptom)
    )
}

fn advice(dialect: Dialect) -> Prose {
    let array =
        if dialect.has_directives() { "each array that is private to a gang or team" } else { "the shared array" };
    let padded = if dialect.is_fortran() { "tile(33, 32)" } else { "tile[32][33]" };
    format!(
        "Add one unused element to the contiguous dimension of {array}, as in `{padded}`. Or change the order of the \
         indices in every use of the array, so that neighbouring threads use neighbouring elements."
    )
}
