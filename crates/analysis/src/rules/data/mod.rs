//! Rules about data on its way to and from the device.

pub mod implicit_copy;
pub mod repeated_allocation;
pub mod repeated_transfer;
pub mod round_trip;
pub mod slow_link;
pub mod small_transfers;
pub mod transfer_bound;
pub mod unified_memory_faults;
pub mod unused_transfer;

use offlens_model::RuleId;

use super::{Page, Rule, dispatches::view_initialization};

/// In the order in which they claim time: removing a copy goes before speeding it up.
pub static RULES: &[&Rule] = &[
    &round_trip::RULE,
    &repeated_transfer::RULE,
    &unused_transfer::RULE,
    &repeated_allocation::RULE,
    &view_initialization::RULE,
    &small_transfers::RULE,
    &unified_memory_faults::RULE,
    &transfer_bound::RULE,
    &slow_link::RULE,
    &implicit_copy::RULE,
];

pub static PAGES: &[&Page] = &[
    &round_trip::PAGE,
    &repeated_transfer::PAGE,
    &unused_transfer::PAGE,
    &repeated_allocation::PAGE,
    &view_initialization::PAGE,
    &small_transfers::PAGE,
    &unified_memory_faults::PAGE,
    &transfer_bound::PAGE,
    &slow_link::PAGE,
    &implicit_copy::PAGE,
];

/// Whether the findings of this rule name copies that need not be made at all.
pub fn finds_needless_copies(id: &RuleId) -> bool {
    [&round_trip::RULE, &repeated_transfer::RULE, &unused_transfer::RULE].iter().any(|rule| rule.id == *id)
}
