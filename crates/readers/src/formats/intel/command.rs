//! What the name of a row says: a kernel with its grid, or a copy with its direction and size.
//!
//! Such names are `solve[SIMD32 {64; 1; 1} {256; 1; 1}]` and `zeCommandListAppendMemoryCopy(M2D)[4096]`. The part in
//! square brackets comes with the option `-v`.

use offlens_model::{
    Direction, HostMemory, NameId, Names, ProgrammingModel, Shape, SizeBin, Timing,
    record::{ArrayRef, Citation, CopyRecord, LaunchRecord, Occurrence},
};

use crate::{
    names::demangle,
    profiler::ProfilerSection,
    scan::{around, contains, contains_any, leading_u64, starts_with_any, starts_with_digit},
};

const UNDIRECTED_COPIES: &str = "This report does not give the direction of some copies. They count neither as \
     uploads nor as downloads. A recent unitrace gives the direction of each copy on Level Zero.";
const SEVERAL_TILES: &str =
    "Some launches ran on several tiles of a GPU at once. Each is counted once, with the time of its first tile.";

/// What the first three numbers of a grid count.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum GridUnit {
    /// Level Zero counts work-groups.
    #[default]
    Groups,
    /// OpenCL counts work-items.
    Items,
}

/// One piece of work that the program gave to the GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Kernel {
        name: NameId,
        shape: Option<Shape>,
        simd_width: Option<u64>,
    },
    Copy {
        /// `None` where the tool does not say.
        direction: Option<Direction>,
        memory: Option<HostMemory>,
        bytes_each: Option<u64>,
    },
    Fill,
    /// A barrier or an event. Its time is a wait for other commands.
    Wait,
    /// The share of a further tile in a command that the row of the first tile counts.
    OnFurtherTile,
}

impl Command {
    pub fn parse(text: &str, grid_unit: GridUnit, names: &mut Names) -> Self {
        let text = match text.strip_prefix("Tile #").and_then(|rest| rest.split_once(": ")) {
            Some(("0", command)) => command,
            Some(_) => return Self::OnFurtherTile,
            None => text,
        };
        let (name, details) = split_details(without_tile_suffix(text.trim_matches('"')));
        let name = without_tile_suffix(name);
        if starts_with_any(name, &["zeCommandList", "zexCommandList", "clEnqueue", "HtoD/DtoH"]) {
            return Self::operation(name, leading_u64(details));
        }
        let simd_width = details.strip_prefix("SIMD").and_then(leading_u64);
        Self::Kernel { name: kernel_name(name, names), shape: shape_of(details, grid_unit), simd_width }
    }

    fn operation(name: &str, bytes_each: Option<u64>) -> Self {
        if contains_any(name, &["Fill", "Memset"]) {
            return Self::Fill;
        }
        if !contains_any(name, &["Copy", "Memcpy", "Read", "WriteBuffer", "WriteImage", "Map", "Unmap", "HtoD"]) {
            return Self::Wait;
        }
        // M is memory from `malloc`, H pinned memory, D the GPU's, and S shared memory, which a copy moves to the GPU.
        let (direction, host_side) = match name.as_bytes() {
            [.., b'(', host @ (b'M' | b'H'), b'2', b'D' | b'S', b')'] => (Some(Direction::ToDevice), Some(*host)),
            [.., b'(', b'D' | b'S', b'2', host @ (b'M' | b'H'), b')'] => (Some(Direction::ToHost), Some(*host)),
            [.., b'(', _, b'2', _, b')'] => (Some(Direction::Other), None),
            _ if name.starts_with("clEnqueueWrite") => (Some(Direction::ToDevice), None),
            _ if name.starts_with("clEnqueueRead") => (Some(Direction::ToHost), None),
            _ if name.starts_with("clEnqueueCopy") => (Some(Direction::Other), None),
            _ => (None, None),
        };
        let memory = host_side.map(|side| if side == b'H' { HostMemory::Pinned } else { HostMemory::Pageable });
        Self::Copy { direction, memory, bytes_each }
    }
}

/// ze_tracer can add the number of a tile, as in `solve(1T)`.
fn without_tile_suffix(name: &str) -> &str {
    let tile = name.strip_suffix("T)").and_then(|rest| rest.rsplit_once('('));
    tile.filter(|(_, number)| number.parse::<u8>().is_ok()).map_or(name, |(name, _)| name)
}

/// The name, and what `-v` has put in square brackets after it.
fn split_details(text: &str) -> (&str, &str) {
    let bracketed = text.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    bracketed.filter(|(_, details)| details.starts_with("SIMD") || starts_with_digit(details)).unwrap_or((text, ""))
}

/// A SYCL kernel is named after a type, whose symbol is that of its name at run time.
fn kernel_name(name: &str, names: &mut Names) -> NameId {
    let demangled = if name.starts_with("_ZTS") { demangle(name) } else { None };
    let name = demangled.as_deref().unwrap_or(name);
    names.id(name.strip_prefix("typeinfo name for ").unwrap_or(name))
}

/// `None` also where OpenCL was left to choose the size of a group, which it then prints as zero.
fn shape_of(details: &str, grid_unit: GridUnit) -> Option<Shape> {
    let volume = |braces: &str| {
        let sides = braces.split([';', ',']).map(|side| leading_u64(side.trim_ascii_start()));
        sides.reduce(|product, side| Some(product?.saturating_mul(side?)))?.filter(|&volume| volume > 0)
    };
    let (grid, group) = around(around(details, "{")?.1, "{")?;
    let (grid, threads) = (volume(around(grid, "}")?.0)?, volume(group)?);
    let blocks = if grid_unit == GridUnit::Items { grid.div_ceil(threads) } else { grid };
    Some(Shape { blocks, threads })
}

/// A report of the GPU's work, while it is being read.
pub struct DeviceWork {
    pub report: ProfilerSection,
    /// The report may not show every upload and download as such.
    pub may_lack_copies: bool,
}

/// How often a command ran, and for how long.
pub struct CommandRuns {
    pub time: Timing,
    pub occurrence: Occurrence,
    /// Early releases give the bytes of all copies in a column.
    pub total_bytes: Option<u64>,
}

impl DeviceWork {
    pub fn new(report: ProfilerSection) -> Self {
        Self { report, may_lack_copies: false }
    }

    pub fn add(&mut self, names: &Names, cite: &Citation, command: Command, runs: CommandRuns) {
        let CommandRuns { time, occurrence, total_bytes } = runs;
        let recorder = &mut self.report.recorder;
        match command {
            Command::Kernel { name, shape, .. } => {
                let launch =
                    LaunchRecord { name: Some(name), shape, time: Some(time), occurrence, ..LaunchRecord::default() };
                recorder.launch(names, cite, launch);
            }
            Command::Copy { direction, memory, bytes_each } => {
                let summed = if let Occurrence::Summed(count) = occurrence { Some(count) } else { None };
                let bytes = bytes_each.map(|each| each.saturating_mul(summed.unwrap_or(1))).or(total_bytes);
                let copy = CopyRecord {
                    direction: direction.unwrap_or(Direction::Other),
                    array: ArrayRef { bytes, ..ArrayRef::default() },
                    memory,
                    time: Some(time),
                    occurrence,
                    ..CopyRecord::default()
                };
                let transfer = recorder.copy(names, cite, copy);
                // The copies of one row have one size, so the row has a place in the histogram.
                if let (Some(count), Some(each), Some(bytes)) = (summed, bytes_each, bytes) {
                    transfer.add_sizes(SizeBin { count, bytes, ..SizeBin::of_one(each, time.seconds) });
                }
                if direction.is_none() {
                    self.may_lack_copies = true;
                    self.report.note(UNDIRECTED_COPIES, Some(cite));
                }
            }
            Command::Fill => recorder.fill(cite, Some(time), occurrence),
            Command::Wait => {}
            Command::OnFurtherTile => self.report.note(SEVERAL_TILES, Some(cite)),
        }
    }

    pub fn is_empty(&self) -> bool {
        let gpu = &self.report.recorder.section.gpu;
        gpu.kernels.is_empty() && gpu.transfers.is_empty() && gpu.fills.is_none()
    }

    /// Settles what the report covers. It has still to be emitted.
    pub fn into_report(mut self) -> ProfilerSection {
        let has_work = !self.is_empty();
        let section = self.report.section();
        section.scope.launches = has_work;
        section.scope.copies = has_work && !self.may_lack_copies;
        let mut kernel_names = section.gpu.kernels.iter().filter_map(|kernel| kernel.name.as_deref());
        if kernel_names.any(|name| contains(name, "at::native::xpu")) {
            section.platform.programming_model = Some(ProgrammingModel::PyTorch);
        }
        self.report
    }
}
