//! Rules about sampled CPU loops.

pub mod irregular_access;
pub mod low_coverage;
pub mod narrow_vectors;
pub mod thread_imbalance;
pub mod unvectorized_loop;

use super::{Page, Rule};

/// In the order in which they claim time.
pub static RULES: &[&Rule] = &[
    &narrow_vectors::RULE,
    &unvectorized_loop::RULE,
    &irregular_access::RULE,
    &thread_imbalance::RULE,
    &low_coverage::RULE,
];

pub static PAGES: &[&Page] = &[
    &narrow_vectors::PAGE,
    &unvectorized_loop::PAGE,
    &irregular_access::PAGE,
    &thread_imbalance::PAGE,
    &low_coverage::PAGE,
];
