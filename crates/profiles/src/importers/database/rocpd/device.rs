//! The tables of kernels and of timed copies.

use offlens_model::{Direction, Position, Shape};
use offlens_readers::{ReadError, importing::refuse_above};

use super::{DISPATCHES, MOST_REMEMBERED_EVENTS, Rocpd, recording::AgentKind};
use crate::{
    importers::database::{
        row::{Row, Value},
        scan::TableReader,
    },
    trace::{CopyDetails, DeviceEvent, DeviceWork, Interval, KernelLaunch},
};

const DAMAGED_ROW: &str =
    "A kernel or a copy lacks its name or its times. offlens leaves it out, so the totals are too low.";

const WORK: &[&str] = &["start", "end", "pid", "stream_id", "event_id"];
pub const DISPATCH_COLUMNS: &[&[&str]] = &[
    WORK,
    &["agent_id", "kernel_id", "group_segment_size", "private_segment_size"],
    &["grid_size_x", "grid_size_y", "grid_size_z", "workgroup_size_x", "workgroup_size_y", "workgroup_size_z"],
];

pub const TABLES: &[TableReader<Rocpd>] = &[
    TableReader { table: DISPATCHES, columns: DISPATCH_COLUMNS, read: read_dispatch },
    TableReader {
        table: "rocpd_memory_copy",
        columns: &[WORK, &["size", "src_agent_id", "dst_agent_id"]],
        read: read_copy,
    },
];

/// The values of [`WORK`].
pub struct WorkRow {
    pub interval: Option<Interval>,
    pub process_id: Option<i64>,
    stream: u32,
    event_id: Option<i64>,
}

impl WorkRow {
    fn take_from(row: &mut Row) -> Self {
        // The clock runs from boot, so zero is a stamp that was never taken.
        let interval = row.take_interval().filter(|interval| interval.start != 0);
        let [process_id, stream, event_id] = row.take().map(Value::integer::<i64>);
        Self { interval, process_id, stream: stream.and_then(|stream| stream.try_into().ok()).unwrap_or(0), event_id }
    }
}

/// The values of [`DISPATCH_COLUMNS`].
pub struct DispatchRow {
    pub work: WorkRow,
    agent_id: Option<i64>,
    pub kernel_id: Option<i64>,
    pub shared_bytes: Option<u32>,
    pub scratch_bytes: Option<u32>,
    pub shape: Option<Shape>,
}

impl DispatchRow {
    pub fn take_from(row: &mut Row) -> Self {
        let work = WorkRow::take_from(row);
        let [agent_id, kernel_id, shared_bytes, scratch_bytes] = row.take();
        Self {
            work,
            agent_id: agent_id.integer(),
            kernel_id: kernel_id.integer(),
            shared_bytes: shared_bytes.integer(),
            scratch_bytes: scratch_bytes.integer(),
            shape: shape_of(row.take(), row.take()),
        }
    }
}

/// The grid counts work-items, not blocks.
fn shape_of(grid: [Value; 3], block: [Value; 3]) -> Option<Shape> {
    let mut shape = Shape { blocks: 1, threads: 1 };
    for (work_items, threads) in grid.into_iter().zip(block) {
        let threads = threads.integer::<u64>().filter(|&threads| threads > 0)?;
        shape.blocks = shape.blocks.checked_mul(work_items.integer::<u64>()?.div_ceil(threads))?;
        shape.threads = shape.threads.checked_mul(threads)?;
    }
    Some(shape)
}

fn read_dispatch(rocpd: &mut Rocpd, row: &mut Row) -> Result<(), ReadError> {
    let DispatchRow { work, agent_id, kernel_id, shared_bytes, scratch_bytes, shape } = DispatchRow::take_from(row);
    if let (Some(dispatch_ids), Some(event_id)) = (&mut rocpd.recording.dispatch_ids, work.event_id) {
        dispatch_ids.insert(event_id, row.at.number.cast_signed());
        refuse_above(MOST_REMEMBERED_EVENTS, dispatch_ids.len(), "kernels beside counters", row.at)?;
    }
    let launch = rocpd.recording.symbol(kernel_id, &mut rocpd.trace)?.map(|symbol| {
        let (name, registers) = (symbol.name, symbol.registers);
        DeviceWork::Kernel(KernelLaunch { name, shape, registers, shared_bytes, scratch_bytes })
    });
    add_work(rocpd, row.at, &work, agent_id, launch)
}

fn read_copy(rocpd: &mut Rocpd, row: &mut Row) -> Result<(), ReadError> {
    let work = WorkRow::take_from(row);
    let [bytes, source, destination] = row.take();
    let (source, destination) = (source.integer(), destination.integer());
    let (direction, gpu) = match (rocpd.recording.agent_kind(source)?, rocpd.recording.agent_kind(destination)?) {
        (Some(AgentKind::Cpu), Some(AgentKind::Gpu)) => (Some(Direction::ToDevice), destination),
        (Some(AgentKind::Gpu), Some(AgentKind::Cpu)) => (Some(Direction::ToHost), source),
        (Some(AgentKind::Gpu), Some(AgentKind::Gpu)) => (Some(Direction::Other), source),
        (Some(AgentKind::Cpu), Some(AgentKind::Cpu)) => (Some(Direction::Other), None),
        (None, _) | (_, None) => (None, None),
    };
    let copy = CopyDetails { direction, memory: None, bytes: bytes.integer() };
    add_work(rocpd, row.at, &work, gpu, Some(DeviceWork::Copy(copy)))
}

fn add_work(
    rocpd: &mut Rocpd,
    at: Position,
    row: &WorkRow,
    agent_id: Option<i64>,
    work: Option<DeviceWork>,
) -> Result<(), ReadError> {
    let index = rocpd.process_index(row.process_id, at)?;
    let process = &mut rocpd.processes[index];
    let (Some(interval), Some(work)) = (row.interval, work) else {
        rocpd.trace.report(process.key).mark_incomplete(DAMAGED_ROW, None);
        return Ok(());
    };
    if !process.has_device
        && let Some(hint) = rocpd.recording.device_hint(agent_id, &mut rocpd.trace)?
    {
        rocpd.trace.report(process.key).section().platform.device = hint;
        process.has_device = true;
    }
    let correlation = rocpd.recording.correlation(row.event_id)?;
    if let DeviceWork::Kernel(_) = work {
        process.has_kernels = true;
    } else if correlation.is_none() || correlation != process.last_timed_call {
        process.timed_calls += 1;
        process.last_timed_call = correlation;
    }
    let device = agent_id.and_then(|id| id.try_into().ok()).unwrap_or(0);
    rocpd
        .trace
        .add_device_event(process.key, DeviceEvent { at, interval, device, stream: row.stream, correlation, work })
}
