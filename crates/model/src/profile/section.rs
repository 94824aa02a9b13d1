//! One tool's account of one process.

use serde::{Deserialize, Serialize};

use super::{
    CompilerFeedback, CpuFunction, CpuLoop, EventOrder, GpuActivity, HostCall, Note, Platform, Position,
    ProcessIdentity, RuntimeError, SectionKind, TreeNode,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Section {
    pub kind: SectionKind,
    /// What to call this kind of log, such as "nvprof summary". It is shown, and decides nothing.
    pub title: String,
    pub first: Position,
    pub last: Position,
    pub process: ProcessIdentity,
    pub scope: Scope,
    pub platform: Platform,
    pub wall_seconds: Option<f64>,
    pub gpu: GpuActivity,
    pub order: EventOrder,
    pub host: HostActivity,
    pub compiler: CompilerFeedback,
    pub errors: Vec<RuntimeError>,
    pub notes: Vec<Note>,
}

/// Where the CPU spent its time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostActivity {
    pub calls: Vec<HostCall>,
    /// Parents come before their children.
    pub tree: Vec<TreeNode>,
    pub loops: Vec<CpuLoop>,
    pub functions: Vec<CpuFunction>,
}

/// What a section would have shown had it happened: only then is an absence a zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    pub copies: bool,
    pub launches: bool,
    /// Compiler feedback, which would have shown a generated kernel.
    pub compilation: bool,
    /// Written by an offload runtime (sites and names), not by a profiler (times).
    pub runtime: bool,
    /// Launches were replayed for counters, so they and their times are not the run's.
    pub replayed: bool,
    /// Lines are missing: the log is cut or filtered, or the tool dropped records.
    pub incomplete: bool,
    /// Several processes wrote it without labels: sums hold, order does not.
    pub interleaved: bool,
}
