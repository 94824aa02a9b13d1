//! Rules about kernels.

pub mod atomic_contention;
pub mod bank_conflicts;
pub mod below_roofline;
pub mod branch_divergence;
pub mod carried_dependence;
pub mod checks;
pub mod faults;
pub mod generic_mode;
pub mod globalized_variable;
pub mod hot_kernel;
pub mod low_occupancy;
pub mod register_spills;
mod remarked_loops;
pub mod serial_kernel;
pub mod slow_twin;
pub mod small_kernels;
pub mod uncoalesced_access;
pub mod underfilled_gpu;

use offlens_model::{Name, Prose, code};

use super::{Page, Rule};

/// In the order in which they claim time.
pub static RULES: &[&Rule] = &[
    &serial_kernel::RULE,
    &carried_dependence::RULE,
    &underfilled_gpu::RULE,
    &atomic_contention::RULE,
    &uncoalesced_access::RULE,
    &bank_conflicts::RULE,
    &branch_divergence::RULE,
    &small_kernels::RULE,
    &below_roofline::RULE,
    &slow_twin::RULE,
    &globalized_variable::RULE,
    &generic_mode::RULE,
    &register_spills::RULE,
    &low_occupancy::RULE,
    &hot_kernel::RULE,
];

pub static PAGES: &[&Page] = &[
    &serial_kernel::PAGE,
    &carried_dependence::PAGE,
    &underfilled_gpu::PAGE,
    &atomic_contention::PAGE,
    &uncoalesced_access::PAGE,
    &bank_conflicts::PAGE,
    &branch_divergence::PAGE,
    &small_kernels::PAGE,
    &below_roofline::PAGE,
    &slow_twin::PAGE,
    &globalized_variable::PAGE,
    &generic_mode::PAGE,
    &register_spills::PAGE,
    &low_occupancy::PAGE,
    &hot_kernel::PAGE,
];

/// "`name`" for one kernel, and "3 kernels" for more. It is short enough for a verdict.
fn kernels_by_name<'a>(mut labels: impl ExactSizeIterator<Item = &'a Name>) -> Prose {
    match (labels.len(), labels.next()) {
        (1, Some(only)) => code(only),
        (number, _) => format!("{number} kernels"),
    }
}
