//! Reads what a report says of the whole run: its length, its host, its rank and its GPUs.

use super::{
    frames::Frames,
    messages::{Header, Machines, SessionState, decode},
    problem::Problem,
};
use crate::importers::{
    nsight_systems::{CudaDevice, Gpu, Gpus, Session},
    protobuf::entries,
};

const THREAD_NAME_FIELD: usize = 1;
/// Judged: each process lists the GPUs that it sees, and this is enough for 256 processes with 16 each.
const MOST_GPUS: usize = 4096;

pub fn read(frame: &[u8]) -> Result<Session, Problem> {
    let state: SessionState = decode(frame)?;
    if !state.other_machines.is_empty() {
        return Err(Problem::Unsupported("it covers several machines, each with its own clock"));
    }
    let request = state.request.ok_or(Problem::Unexpected("it does not describe its session"))?;
    let mut session = Session {
        host: request.host.map(|host| String::from_utf8_lossy(&host).into()),
        nanoseconds: state.stop.zip(state.start).and_then(|(stop, start)| stop.checked_sub(start)),
        ..Session::default()
    };
    for variable in request.programs.iter().flat_map(|program| &program.environment) {
        session.rank.consider(&String::from_utf8_lossy(&variable.name), &String::from_utf8_lossy(&variable.value));
    }
    Ok(session)
}

/// `frames` stands just behind the strings.
pub fn read_gpus(frames: &mut Frames, header: &Header) -> Result<Gpus, Problem> {
    let mut gpus = Gpus::default();
    if !header.describes_machines {
        return Ok(gpus);
    }
    let mut thread_names = 0;
    while thread_names < header.thread_names {
        for name in entries(&frames.next_plain()?, THREAD_NAME_FIELD) {
            name?;
            thread_names += 1;
        }
    }
    let machines: Machines = decode(&frames.next_plain()?)?;
    for hardware in machines.machines.into_iter().filter_map(|machine| machine.hardware) {
        gpus.all.extend(hardware.gpus.into_iter().map(|gpu| Gpu {
            id: gpu.id,
            name: gpu.name,
            compute_capability: gpu.major.zip(gpu.minor),
            multiprocessors: gpu.multiprocessors,
            memory_bytes: gpu.memory_bytes,
        }));
        for gpu in hardware.old_gpus {
            gpus.visible.extend(gpu.pid.map(|pid| CudaDevice { pid: pid.into(), cuda_id: gpu.id, gpu_id: gpu.id }));
            gpus.all.push(Gpu {
                id: gpu.id,
                name: gpu.name,
                compute_capability: gpu.major.zip(gpu.minor),
                multiprocessors: gpu.multiprocessors,
                memory_bytes: None,
            });
        }
        gpus.visible.extend(hardware.cuda_devices.into_iter().filter_map(|device| {
            Some(CudaDevice { pid: device.pid.into(), cuda_id: device.cuda_id, gpu_id: device.gpu_id? })
        }));
    }
    if gpus.all.len().max(gpus.visible.len()) > MOST_GPUS {
        return Err(Problem::Unexpected("it lists more GPUs than a machine has"));
    }
    Ok(gpus)
}
