//! The tables of the session's length, the host, its GPUs, the ranks and the profiler's messages.

use offlens_model::limits;
use offlens_readers::{ReadError, importing::refuse_above};

use super::NsysExport;
use crate::importers::{
    database::{row::Row, scan::TableReader},
    nsight_systems::{CudaDevice, GlobalId, Gpu},
};

/// Judged: far more than one machine has, and longer than any name of one.
const MOST_GPUS: usize = 1024;
const LONGEST_GPU_NAME: usize = 256;

pub const TABLES: &[TableReader<NsysExport>] = &[
    TableReader { table: "ANALYSIS_DETAILS", columns: &[&["duration"]], read: read_length },
    TableReader { table: "META_DATA_CAPTURE", columns: &[&["name", "value"]], read: read_setting },
    TableReader { table: "TARGET_INFO_SYSTEM_ENV", columns: &[&["name", "value"]], read: read_setting },
    TableReader { table: "MPI_RANKS", columns: &[&["globalTid", "rank"]], read: read_mpi_rank },
    TableReader {
        table: "TARGET_INFO_GPU",
        columns: &[&["id", "name", "computeMajor", "computeMinor", "smCount", "totalMemory"]],
        read: read_gpu,
    },
    // Old exports have only the name in the table above.
    TableReader {
        table: "TARGET_INFO_CUDA_GPU",
        columns: &[
            &["deviceId", "name", "computeCapabilityMajor", "computeCapabilityMinor"],
            &["numMultiprocessors", "globalMemorySize"],
        ],
        read: read_gpu,
    },
    TableReader { table: "TARGET_INFO_CUDA_DEVICE", columns: &[&["pid", "cudaId", "gpuId"]], read: read_visible_gpu },
    TableReader { table: "DIAGNOSTIC_EVENT", columns: &[&["globalPid", "text"]], read: read_message },
];

fn read_length(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let [duration] = row.take();
    export.events.session.nanoseconds = duration.integer();
    Ok(())
}

fn read_setting(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let [name, value] = row.take();
    let (Some(name), Some(value)) = (name.text(), value.text()) else { return Ok(()) };
    let session = &mut export.events.session;
    let mut consider = |assignment: &str| {
        if let Some((variable, value)) = assignment.split_once('=') {
            session.rank.consider(variable, value);
        }
    };
    match &*name {
        "PROCESS_0:ENVIRONMENT_VARIABLE" => consider(&value),
        "DeviceEnvironment" => value.split(';').for_each(consider),
        "Hostname" => session.host = Some(value.into()),
        _ => {}
    }
    Ok(())
}

fn read_mpi_rank(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let [thread, rank] = row.take();
    if let (Some(thread), Some(rank)) = (thread.bits(), rank.integer()) {
        export.events.set_rank(GlobalId(thread), rank);
    }
    Ok(())
}

fn read_gpu(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let [id, name, major, minor, multiprocessors, memory_bytes] = row.take();
    let name = name.text().filter(|name| name.len() <= LONGEST_GPU_NAME);
    let (Some(id), Some(name)) = (id.integer(), name) else { return Ok(()) };
    let gpus = &mut export.events.session.gpus.all;
    gpus.push(Gpu {
        id,
        name: name.into(),
        compute_capability: major.integer().zip(minor.integer()),
        multiprocessors: multiprocessors.integer(),
        memory_bytes: memory_bytes.integer(),
    });
    refuse_above(MOST_GPUS, gpus.len(), "GPUs", row.at)
}

fn read_visible_gpu(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let [pid, cuda_id, gpu_id] = row.take();
    let visible = &mut export.events.session.gpus.visible;
    if let (Some(pid), Some(cuda_id), Some(gpu_id)) = (pid.integer(), cuda_id.integer(), gpu_id.integer()) {
        visible.push(CudaDevice { pid, cuda_id, gpu_id });
    }
    refuse_above(limits::RANKS, visible.len(), "GPUs over all processes", row.at)
}

fn read_message(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let [process, text] = row.take();
    export.events.add_diagnostic(GlobalId(process.bits().unwrap_or(0)), &text.text().unwrap_or_default());
    Ok(())
}
