//! Rules about the time in which a timeline shows the GPU waiting.

pub mod host_bound;
pub mod missed_overlap;

use super::{Page, Rule};

/// They follow the rules on data and on kernels: what can go or shrink need not be hidden.
pub static RULES: &[&Rule] = &[&host_bound::RULE, &missed_overlap::RULE];

pub static PAGES: &[&Page] = &[&host_bound::PAGE, &missed_overlap::PAGE];
