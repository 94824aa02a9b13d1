//! Errors that an offload runtime reported.

use serde::{Deserialize, Serialize};

use super::{Evidence, Location, Name};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuntimeError {
    pub kind: ErrorKind,
    pub variable: Option<Name>,
    /// A line of the user's program, and never of the runtime's own source.
    pub location: Option<Location>,
    /// Host addresses, start and end: what was asked for, and what was mapped already.
    pub requested: Option<[u64; 2]>,
    pub present: Option<[u64; 2]>,
    pub message: Name,
    pub count: u64,
    /// The ranks that the launcher then reported as failed.
    pub ranks: Vec<u32>,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ErrorKind {
    NotPresent,
    /// The requested range overlaps a mapped one without lying inside it.
    PartlyPresent,
    AlreadyPresent,
    NotContiguous,
    /// A kernel touched an address that the device cannot reach.
    IllegalAddress,
    Misaligned,
    OutOfMemory,
    /// A block needs more registers, threads or shared memory than a multiprocessor has.
    LaunchTooLarge,
    NoUnifiedMemory,
    NoDevice,
    /// There is a device, but the program holds no code that it can load.
    NoCode,
    #[default]
    Other,
}
