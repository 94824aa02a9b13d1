//! Rules about the run as a whole.

pub mod no_gpu_work;
pub mod one_off_cost;
pub mod rank_imbalance;
pub mod runtime_error;
pub mod untracked_time;

use super::{Page, Rule};

/// In the order in which they claim time.
pub static RULES: &[&Rule] =
    &[&runtime_error::RULE, &no_gpu_work::RULE, &one_off_cost::RULE, &untracked_time::RULE, &rank_imbalance::RULE];

pub static PAGES: &[&Page] =
    &[&runtime_error::PAGE, &no_gpu_work::PAGE, &one_off_cost::PAGE, &untracked_time::PAGE, &rank_imbalance::PAGE];
