//! Nsight Systems' reports.

mod measured;
#[path = "../nsight/mod.rs"]
mod nsight;
mod writer;
mod written;
