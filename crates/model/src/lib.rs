//! Units, records, the [`Profile`] and the [`Report`]. This crate knows no log format.

pub mod commands;
mod comparison;
pub mod file_names;
pub mod glossary;
mod language;
pub mod limits;
mod name;
mod options;
mod profile;
pub mod program;
pub mod record;
mod report;
mod sorting;
mod study;
mod table_runs;
pub mod units;
pub mod views;

pub use comparison::{Change, Comparison, ItemChange, Mismatch, MismatchKind, PrintedResults, write_growth};
pub use name::{Name, NameId, Names};
pub use options::{
    Clock, CustomFigures, GivenSize, HardwareChoice, MacroDefinition, Operation, Options, Sample, UserPoint, WhatIf,
};
pub use profile::{
    Access, Allocation, AmdResources, AssembledKernel, BuildFault, CallKind, Cause, CompiledKernel, CompilerFeedback,
    Content, CopyRounds, Counters, CpuFunction, CpuLoop, DataClause, Defect, DefectKind, Density, DeviceHint,
    Direction, ErrorKind, Event, EventOrder, Evidence, Extent, Folded, FoldedRank, Footprint, FunctionBasis,
    GpuActivity, HostActivity, HostCall, HostMemory, HostWork, IdleSpan, Input, Job, Kernel, Language, LaunchGroup,
    Layer, Location, LoopParallelism, MIN_ARRAY_BYTES, MemorySpace, NodeKind, Note, Obstacle, OpenMpRemark, Paging,
    Place, Platform, Position, PositionKind, PrintedLine, PrintedOutput, ProcessEnd, ProcessIdentity, Profile,
    ProfilerFailure, ProgramFile, ProgrammingModel, Remark, RemarkKind, Resources, RuntimeError, ScheduledLoop, Scope,
    Section, SectionKind, Sequence, Shape, ShortGaps, SizeBin, SourceFile, SourceLine, Span, Statement, Step, Stretch,
    Strides, Succession, Tally, TimePart, TimeParts, TimeSplit, TimedEvents, Timing, ToolId, Toolchain, Transfer,
    TreeNode, Vendor, Waits, Work,
};
pub use report::{
    Activity, Applicability, Basis, Breakdown, Caveat, Cell, Column, Diff, Edit, Figure, Finding, Fix, Forecast,
    HardwareUsed, NextLog, Outcome, Part, Prose, Question, Recognised, Report, Row, RuleExample, RuleId, RulePage,
    Saving, Severity, SizeSymbol, SourceFinding, Subject, Table, Totals, code, pieces,
};
pub use sorting::SharedSort;
pub use study::{
    GivenParameter, Parameter, ParameterKind, ParameterValue, Scaling, Study, StudyChange, StudyForecast, StudyItem,
    StudyItemKind, StudyRun, StudyTime,
};
pub use table_runs::TableRun;
pub use units::{Range, Unit};
