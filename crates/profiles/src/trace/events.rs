//! The events that an importer gives to a [`Trace`](super::Trace).

use offlens_model::{Cause, Direction, HostMemory, NameId, Position, Shape, record::Site};

/// Nanoseconds on the one clock of a file, from any origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub start: i64,
    pub end: i64,
}

impl Interval {
    pub fn nanoseconds(self) -> i64 {
        self.end - self.start
    }

    /// What it shares with `bounds`, which may take no time.
    pub fn within(self, bounds: Self) -> Self {
        let start = self.start.max(bounds.start);
        Self { start, end: self.end.min(bounds.end).max(start) }
    }

    /// From the earlier start to the later end.
    pub fn joined(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// Something that a GPU did.
#[derive(Clone, Copy, Debug)]
pub struct DeviceEvent {
    pub at: Position,
    pub interval: Interval,
    pub device: u32,
    pub stream: u32,
    /// The number that it shares with the call that asked for it.
    pub correlation: Option<u64>,
    pub work: DeviceWork,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeviceWork {
    /// A runtime's own fill or copy kernel is known by its name, and counted as a fill or a copy.
    Kernel(KernelLaunch),
    Copy(CopyDetails),
    /// Managed memory that the driver moved.
    Migration {
        direction: Direction,
        bytes: u64,
        is_prefetch: bool,
    },
    Fill,
    /// One replay of a graph whose kernels the file does not list.
    Graph,
    /// One group of page faults of the GPU.
    GpuFault,
    CpuFault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KernelLaunch {
    pub name: NameId,
    pub shape: Option<Shape>,
    pub registers: Option<u32>,
    /// Of one block.
    pub shared_bytes: Option<u32>,
    /// Of one thread.
    pub scratch_bytes: Option<u32>,
}

/// What a copy's own record leaves open is taken from the call that asked for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CopyDetails {
    pub direction: Option<Direction>,
    pub memory: Option<HostMemory>,
    pub bytes: Option<u64>,
}

/// Something that a thread of the CPU did.
#[derive(Clone, Copy, Debug)]
pub struct HostEvent {
    pub at: Position,
    pub interval: Interval,
    pub thread: u64,
    pub name: NameId,
    pub role: HostRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HostRole {
    /// A call of CUDA, HIP or HSA, named without a suffix such as `_v3020`. In a process without any record of a copy,
    /// the calls that have `copy` are counted as copies without a time.
    Call { correlation: Option<u64>, copy: Option<CopyDetails> },
    /// A call of the operating system or of MPI.
    SystemCall,
    /// A range that the program marks, as with NVTX. Its name comes from [`Trace::range_name`](super::Trace::range_name).
    Range,
    /// An operator of a framework such as PyTorch.
    Operator,
    /// An event of OpenACC or OpenMP, named like `Enqueue Upload@solver.f90:37`.
    Construct(Construct),
    /// The profiler's own work.
    Profiler,
}

/// What an offload runtime says of the copies and launches that are asked for during one of its events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Construct {
    pub site: Option<Site>,
    /// Without bounds.
    pub array: Option<NameId>,
    /// On the host.
    pub address: Option<u64>,
    pub cause: Cause,
}
