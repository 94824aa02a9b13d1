//! The answer: everything that a page, a terminal or an export shows, with every figure computed.
//!
//! These types are internal and never stored. The public JSON is a projection of them.

mod finding;
mod fix;
mod prose;
mod table;

pub use finding::{Finding, RuleExample, RuleId, RulePage, Saving, Severity, SourceFinding, Subject};
pub use fix::{Applicability, Diff, Edit, Fix};
pub use prose::{Prose, code, pieces};
use serde::{Deserialize, Serialize};
pub use table::{Cell, Column, Row, Table};

use crate::{Evidence, Input, Name, Position, Range, SectionKind, Unit, views::Views};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub outcome: Outcome,
    /// Two short sentences: what dominates, and what to do.
    pub verdict: Prose,
    /// What the reader must know before acting on the verdict, such as that the log is incomplete. They stand under it.
    pub verdict_notes: Vec<Prose>,
    /// The one command that would settle an inconclusive outcome. `next_logs` does not repeat it.
    pub next_step: Option<NextLog>,
    pub question: Option<Question>,
    pub totals: Totals,
    /// The few figures to show beside the verdict.
    pub figures: Vec<Figure>,
    pub breakdown: Option<Breakdown>,
    /// Errors first, then warnings, then notes; within each, the largest saving first.
    pub findings: Vec<Finding>,
    /// The seconds that the fixes of all findings save together.
    pub saving: Option<Range>,
    pub forecast: Option<Forecast>,
    /// `None` where no figure depends on a GPU.
    pub hardware: Option<HardwareUsed>,
    pub inputs: Vec<Input>,
    pub recognised: Vec<Recognised>,
    /// What limits the answer: gaps, contradictions, sections left unjoined.
    pub caveats: Vec<Caveat>,
    /// Which further log would sharpen the answer.
    pub next_logs: Vec<NextLog>,
    pub views: Views,
    /// All safe fixes together. The diffs of two findings may touch the same lines, and then do not apply in turn.
    pub safe_patch: Option<Diff>,
    /// What the sizes of the source's copies depend on. [`crate::Options::sizes`] gives their values.
    pub size_symbols: Vec<SizeSymbol>,
}

/// Asks whether the logs are the ranks of one job or separate runs, where they do not say.
///
/// [`crate::Options::are_ranks`] gives the first answer, and a study of the same files the second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// The question, why it is asked, and what the report assumes. It does not say how to answer.
    pub text: Prose,
    /// Whether the report takes them for ranks until it is told. Otherwise it takes them for separate runs.
    pub assumes_ranks: bool,
}

/// A variable of the program, or a text such as `sizeof(Cell)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SizeSymbol {
    pub name: Name,
    /// `None` until the user gives it.
    pub value: Option<u64>,
}

/// What kind of answer a report gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// An error stopped the build, the run or the profile.
    Failed,
    /// There is a warning.
    Fixable,
    /// The log cannot show why the time goes where it does.
    #[default]
    Inconclusive,
    /// The log could have shown the usual faults, and shows none.
    Healthy,
}

impl Outcome {
    /// The value in public JSON.
    pub fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Fixable => "fixable",
            Self::Inconclusive => "inconclusive",
            Self::Healthy => "healthy",
        }
    }

    /// The heading above the verdict.
    pub fn label(self) -> &'static str {
        match self {
            Self::Failed => "Failed",
            Self::Fixable => "Something to fix",
            Self::Inconclusive => "Inconclusive",
            Self::Healthy => "Healthy",
        }
    }
}

/// Summed over ranks. `None` where the log does not say. The field names are public JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub bytes_to_device: Option<u64>,
    pub bytes_to_host: Option<u64>,
    pub copies_to_device: Option<u64>,
    pub copies_to_host: Option<u64>,
    pub seconds_to_device: Option<f64>,
    pub seconds_to_host: Option<f64>,
    pub kernel_launches: Option<u64>,
    pub distinct_kernels: Option<u64>,
    pub kernel_seconds: Option<f64>,
    pub wall_seconds: Option<f64>,
    pub ranks: Option<u64>,
    pub kernels_generated: Option<u64>,
    pub tree_nodes: Option<u64>,
    pub loops: Option<u64>,
    pub loop_coverage_percent: Option<f64>,
    pub speedup_fp_vectorized: Option<f64>,
    pub speedup_fully_vectorized: Option<f64>,
}

/// How a figure was obtained. A later variant is less certain than an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Basis {
    /// Printed in the log, or a sum of such.
    #[default]
    Measured,
    /// Arithmetic on measured figures.
    Derived,
    /// From a model or an assumption.
    Estimated,
}

impl Basis {
    pub fn word(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Derived => "derived",
            Self::Estimated => "estimated",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub label: String,
    pub value: f64,
    pub unit: Unit,
    pub basis: Basis,
}

/// A kind of activity, which has one colour everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Activity {
    Upload,
    Download,
    Kernel,
    /// Fills and copies within the device.
    DeviceMemory,
    Allocation,
    Wait,
    Host,
    /// Idle, untracked or outside the table.
    Unknown,
}

/// The bar under the verdict. It shows where the time went or, without times, the bytes. Its parts do not overlap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breakdown {
    pub title: String,
    pub unit: Unit,
    pub basis: Basis,
    pub total: f64,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub label: String,
    pub activity: Activity,
    pub value: f64,
    pub share: f64,
}

/// The time predicted after the changes of [`crate::WhatIf`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// What is being timed, such as "wall time" or "time that the log explains".
    pub of: String,
    pub before: Range,
    pub after: Range,
    pub speedup: Range,
    /// Whether pinning the host's memory can change the answer.
    pub can_pin: bool,
    /// Whether moving to another machine can change the answer.
    pub can_move: bool,
    pub assumptions: Vec<Prose>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HardwareUsed {
    /// The ids of the device and the link. Each is `None` where several are possible.
    pub device: Option<String>,
    pub link: Option<String>,
    /// What was assumed, and on what grounds.
    pub account: Prose,
}

/// The sections of one kind that were found in one input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recognised {
    /// `None` for source text.
    pub kind: Option<SectionKind>,
    pub title: String,
    pub first: Position,
    pub last: Position,
    pub processes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Caveat {
    pub text: Prose,
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextLog {
    pub gives: Prose,
    pub command: String,
}
