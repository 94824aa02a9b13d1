//! Sampled CPU loops and functions. Shares are fractions. Where a table has several runs, all figures are of the first.

use serde::{Deserialize, Serialize};

use super::{Evidence, Location, Name};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CpuLoop {
    pub id: u64,
    pub module: Option<Name>,
    pub function: Option<Name>,
    pub location: Option<Location>,
    pub last_line: Option<u32>,
    pub innermost: Option<bool>,
    /// Its share of the sampled time, without nested loops.
    pub coverage: f64,
    /// Coverage times the sampled time.
    pub seconds: Option<f64>,
    pub slowest_thread_seconds: Option<f64>,
    /// The slowest thread's share of the wall time.
    pub slowest_thread_share: Option<f64>,
    pub threads: Option<u64>,
    pub vectorized: Option<f64>,
    pub vector_width_used: Option<f64>,
    /// These three assume that all data lies in the first cache. They are alternatives, and must not be multiplied.
    pub speedup_no_scalar_integer: Option<f64>,
    pub speedup_fp_vectorized: Option<f64>,
    pub speedup_fully_vectorized: Option<f64>,
    /// The time of the slowest thread, divided by the mean.
    pub imbalance: Option<f64>,
    pub strides: Option<Strides>,
    pub evidence: Evidence,
}

/// Access streams by kind, averaged over the paths through the loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Strides {
    pub fixed: f64,
    pub unit: f64,
    pub constant: f64,
    pub unknown: f64,
    pub indirect: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CpuFunction {
    pub name: Name,
    pub module: Option<Name>,
    pub coverage: f64,
    pub seconds: Option<f64>,
    pub evidence: Evidence,
}
