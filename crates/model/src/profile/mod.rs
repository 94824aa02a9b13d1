//! What the logs say, as sums. A profile's size follows the number of source lines, arrays and kernels that the logs
//! name, and not their length.
//!
//! `offlens-export` declares how each of these types is saved, so a new field needs a line in its `saved/schema/` too.
//! The serde traits here serve only to pass a profile between two wasm modules of one build.

mod activity;
mod anonymised;
mod compiler;
mod counters;
mod cpu;
mod fault;
mod folded;
mod footprint;
mod identity;
mod merge;
mod order;
mod platform;
mod printed;
mod program_files;
mod section;
mod time_split;
mod tree;

pub use activity::{
    Allocation, CallKind, Cause, Direction, GpuActivity, HostCall, HostMemory, Kernel, Layer, Paging, Resources, Shape,
    SizeBin, Tally, Timing, Transfer, Work,
};
pub use compiler::{
    AmdResources, AssembledKernel, CompiledKernel, CompilerFeedback, DataClause, LoopParallelism, Obstacle,
    OpenMpRemark, Remark, RemarkKind, ScheduledLoop, SourceFile, SourceLine, Statement,
};
pub use counters::{Counters, LaunchGroup};
pub use cpu::{CpuFunction, CpuLoop, FunctionBasis, HostWork, Strides};
pub use fault::{
    Access, BuildFault, Defect, DefectKind, ErrorKind, MemorySpace, ProcessEnd, ProfilerFailure, RuntimeError,
};
pub use folded::{Folded, FoldedRank};
pub use footprint::{Extent, Footprint, MIN_ARRAY_BYTES};
pub use identity::{Content, Job, ProcessIdentity, SectionKind, ToolId};
pub use order::{Density, Event, EventOrder, Sequence, Span, Step, Succession, TimedEvents};
pub use platform::{DeviceHint, Language, Platform, ProgrammingModel, Toolchain, Vendor};
pub use printed::{PrintedLine, PrintedOutput};
pub use program_files::ProgramFile;
pub use section::{HostActivity, Scope, Section};
use serde::{Deserialize, Serialize};
pub use time_split::{CopyRounds, IdleSpan, Place, ShortGaps, TimePart, TimeParts, TimeSplit, Waits};
pub use tree::{NodeKind, TreeNode};

use crate::Name;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub inputs: Vec<Input>,
    /// In the order of their first lines.
    pub sections: Vec<Section>,
    pub sources: Vec<SourceFile>,
}

/// One file or paste, and what became of each of its lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub name: Name,
    /// The size after decompression. Every offset also counts decompressed bytes.
    pub bytes: u64,
    /// Of its first bytes, after decompression. By it, a saved analysis knows a log again.
    pub checksum: Option<u32>,
    pub lines_read: u64,
    pub lines_noise: u64,
    pub lines_not_understood: u64,
    /// The first stretches of lines that were not understood. The program's own output is among them.
    pub not_understood: Vec<Stretch>,
    /// Positions of evenly spaced lines, to find any line without reading from the start.
    pub index: Vec<Position>,
    /// The tables that were read, where the input is a database.
    pub tables: Vec<Name>,
    /// What was seen but not read, such as a binary profile or another tool's report.
    pub notes: Vec<Note>,
    /// The program's own output. `None` where no line could be output, and in links and anonymised analyses.
    pub printed: Option<PrintedOutput>,
}

impl Input {
    pub fn lines(&self) -> u64 {
        self.lines_read.saturating_add(self.lines_noise).saturating_add(self.lines_not_understood)
    }
}

/// Consecutive lines of an input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    pub first: Evidence,
    pub lines: u64,
}

/// Where something stands in an input: a line of text, a row of a database, or an event of a trace file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// Indexes [`Profile::inputs`].
    pub input: u32,
    pub kind: PositionKind,
    /// The number of the line or the event, counted from 1, or the id of the row.
    pub number: u64,
    /// The byte at which a line starts. Rows and events leave it at zero.
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PositionKind {
    #[default]
    Line,
    /// `table` indexes [`Input::tables`].
    Row {
        table: u16,
    },
    Event,
}

impl PositionKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Line => "line",
            Self::Row { .. } => "row",
            Self::Event => "event",
        }
    }
}

/// A line, row or event that backs a figure. The text is cut to a limit, and empty once anonymised.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub at: Position,
    pub text: Name,
}

/// A reader's remark on its input, in whole sentences of our own that never quote the log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    pub evidence: Option<Evidence>,
}

impl Note {
    /// The one note on an input that leaves no doubt, since such a file has nothing that its logs lack.
    pub const OWN_REPORT: &'static str =
        "This file is a report that offlens wrote, so offlens skips it. Give the logs that it was made from.";
}

/// A line of the user's program. Compiler feedback and kernel names often leave the file out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: Option<Name>,
    pub line: u32,
}

impl Location {
    /// The file without its folders, which a compiler and a runtime often print differently.
    pub fn file_name(&self) -> Option<&str> {
        self.file.as_deref().and_then(|path| path.rsplit(['/', '\\']).next())
    }

    /// Whether the two may lie in one file: one path is the end of the other. A location without a file may lie in any.
    pub fn shares_file(&self, other: &Self) -> bool {
        let (Some(own_path), Some(other_path)) = (&self.file, &other.file) else { return true };
        parts_from_end(own_path).zip(parts_from_end(other_path)).all(|(own, other)| own == other)
    }
}

/// The file's name and then its folders, up to a `..`, which does not say which folder it leads to.
fn parts_from_end(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).take_while(|part| *part != "..")
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.file_name() {
            Some(file) => write!(f, "{file}:{}", self.line),
            None => write!(f, "line {}", self.line),
        }
    }
}
