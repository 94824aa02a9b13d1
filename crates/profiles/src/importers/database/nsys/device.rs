//! The tables of what the GPU did.

use offlens_readers::ReadError;

use super::NsysExport;
use crate::{
    importers::{
        database::{
            row::{Row, Value},
            scan::TableReader,
        },
        nsight_systems::{GlobalId, NsysCopy, shape_of},
    },
    trace::{DeviceEvent, DeviceWork, KernelLaunch},
};

const TIMES: &[&str] = &["start", "end"];
const OWNER: &[&str] = &["globalPid", "deviceId", "streamId", "correlationId"];

pub const TABLES: &[TableReader<NsysExport>] = &[
    TableReader {
        table: "CUPTI_ACTIVITY_KIND_KERNEL",
        columns: &[
            &["demangledName", "registersPerThread", "localMemoryPerThread"],
            &["staticSharedMemory", "dynamicSharedMemory"],
            &["gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"],
            TIMES,
            OWNER,
        ],
        read: read_kernel,
    },
    TableReader {
        table: "CUPTI_ACTIVITY_KIND_MEMCPY",
        columns: &[&["bytes", "copyKind", "srcKind", "dstKind", "migrationCause"], TIMES, OWNER],
        read: |export, row| {
            let work = copy_of(row.take());
            add_work(export, row, work)
        },
    },
    TableReader {
        table: "CUPTI_ACTIVITY_KIND_MEMSET",
        columns: &[TIMES, OWNER],
        read: |export, row| add_work(export, row, Some(DeviceWork::Fill)),
    },
    TableReader {
        table: "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
        columns: &[TIMES, OWNER],
        read: |export, row| add_work(export, row, Some(DeviceWork::Graph)),
    },
    TableReader {
        table: "CUDA_UM_GPU_PAGE_FAULT_EVENTS",
        columns: &[TIMES, OWNER],
        read: |export, row| add_work(export, row, Some(DeviceWork::GpuFault)),
    },
    TableReader {
        table: "CUDA_UM_CPU_PAGE_FAULT_EVENTS",
        // Such a fault has no length.
        columns: &[&["start", "start"], OWNER],
        read: |export, row| add_work(export, row, Some(DeviceWork::CpuFault)),
    },
];

/// Takes [`TIMES`] and [`OWNER`] from the row. `work` is `None` where the values before them make no sense.
fn add_work(export: &mut NsysExport, row: &mut Row, work: Option<DeviceWork>) -> Result<(), ReadError> {
    let interval = row.take_interval();
    let [process, device, stream, correlation] = row.take();
    let process = GlobalId(process.bits().unwrap_or(0));
    let (Some(interval), Some(work)) = (interval, work) else {
        export.events.add_unknown_work(process);
        return Ok(());
    };
    let event = DeviceEvent {
        at: row.at,
        interval,
        device: device.integer().unwrap_or(0),
        stream: stream.integer().unwrap_or(0),
        correlation: correlation.integer(),
        work,
    };
    export.events.add_device_event(process, event)
}

fn read_kernel(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let [name, registers, scratch_bytes, static_bytes, dynamic_bytes] = row.take();
    let [grid, block] = [row.take(), row.take()].map(|sides| sides.map(|side| side.integer().unwrap_or(0)));
    let launch = export.name(name.integer())?.map(|name| KernelLaunch {
        name,
        shape: shape_of(grid, block),
        registers: registers.integer(),
        shared_bytes: static_bytes.integer().and_then(|bytes: u32| bytes.checked_add(dynamic_bytes.integer()?)),
        scratch_bytes: scratch_bytes.integer(),
    });
    add_work(export, row, launch.map(DeviceWork::Kernel))
}

fn copy_of([bytes, kind, source, destination, cause]: [Value; 5]) -> Option<DeviceWork> {
    let copy = NsysCopy {
        kind: kind.integer()?,
        bytes: bytes.integer()?,
        source_memory: source.integer(),
        destination_memory: destination.integer(),
        migration_cause: cause.integer(),
    };
    copy.work()
}
