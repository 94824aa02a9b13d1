//! Knows a host call by its name: which layer it belongs to, and what it does.

use offlens_model::{CallKind, Direction, Layer};

use super::activity::direction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub layer: Layer,
    pub kind: CallKind,
}

impl Call {
    pub const fn other(layer: Layer) -> Self {
        Self { layer, kind: CallKind::Other }
    }
}

/// The first match decides, so the more specific words come first.
const API_WORDS: &[(&[&str], CallKind)] = &[
    (
        &["CtxCreate", "PrimaryCtxRetain", "ModuleLoad", "LibraryLoad", "InitDevice", "GetDeviceCount"],
        CallKind::Startup,
    ),
    (
        &[
            "HostAlloc",
            "AllocHost",
            "HostMalloc",
            "MallocHost",
            "HostRegister",
            "HostUnregister",
            "FreeHost",
            "HostFree",
        ],
        CallKind::Pin,
    ),
    (&["CtxRelease", "CtxDestroy", "CtxReset", "DeviceReset", "ThreadExit"], CallKind::Shutdown),
    (&["StreamCreate", "EventCreate", "SetDevice", "GetDeviceProperties", "DeviceGetAttribute"], CallKind::Setup),
    (&["Malloc", "MemAlloc", "ArrayCreate"], CallKind::Allocate),
    (&["Free", "ArrayDestroy"], CallKind::Free),
    (&["GraphAdd", "SetParams", "HostFunc"], CallKind::Other),
    (&["Memset"], CallKind::Fill),
    (&["MemPrefetch"], CallKind::Prefetch),
    (&["Memcpy"], CallKind::Copy(None)),
    (&["Launch"], CallKind::Launch),
    (&["Synchronize"], CallKind::Wait),
];

/// In lower case, for OpenACC and OpenMP events and for HSA.
const EVENT_WORDS: &[(&[&str], CallKind)] = &[
    (&["init", "hsa_queue_create", "hsa_executable_"], CallKind::Startup),
    (&["upload", "(htod)"], CallKind::AsyncCopy(Some(Direction::ToDevice))),
    (&["download", "(dtoh)"], CallKind::AsyncCopy(Some(Direction::ToHost))),
    (&["async_copy"], CallKind::AsyncCopy(None)),
    (&["launch"], CallKind::Launch),
    (&["wait"], CallKind::Wait),
    (&["free"], CallKind::Free),
    (&["alloc"], CallKind::Allocate),
];

fn kind(name: &str, words: &[(&[&str], CallKind)]) -> CallKind {
    words
        .iter()
        .find(|(words, _)| words.iter().any(|word| name.contains(word)))
        .map_or(CallKind::Other, |&(_, kind)| kind)
}

/// `None` for a name of no known interface: a kernel, a range, or a call of the system.
pub fn call(name: &str) -> Option<Call> {
    let is_symbol = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let function = ["cuda", "cu", "hip"].iter().find_map(|api| name.trim_start_matches('_').strip_prefix(api));
    if let Some(function) =
        function.filter(|function| is_symbol && function.starts_with(|first: char| first.is_ascii_uppercase()))
    {
        let kind = match kind(function, API_WORDS) {
            CallKind::Copy(_) if function.contains("Async") => CallKind::AsyncCopy(copy_direction(function)),
            CallKind::Copy(_) => CallKind::Copy(copy_direction(function)),
            _ if function == "Init" => CallKind::Startup,
            kind => kind,
        };
        return Some(Call { layer: Layer::Api, kind });
    }
    let placed = name.split_once('@').filter(|(_, place)| place.contains(':'));
    let is_event =
        ["acc_", "omp_", "hsa_", "OpenACC ", "MEMORY_ALLOCATION_"].iter().any(|start| name.starts_with(start));
    let event = placed.map_or(name, |(event, _)| event).split(':').next()?;
    let is_event = placed.is_some() || (is_event && (is_symbol || name.starts_with("OpenACC ")));
    is_event.then(|| Call { layer: Layer::Construct, kind: kind(&event.to_ascii_lowercase(), EVENT_WORDS) })
}

fn copy_direction(function: &str) -> Option<Direction> {
    let symbol = [("ToSymbol", Direction::ToDevice), ("FromSymbol", Direction::ToHost)];
    symbol.iter().find(|(word, _)| function.contains(word)).map(|&(_, way)| way).or_else(|| direction(function))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_known_by_what_they_do() {
        for (name, layer, kind) in [
            ("cuDevicePrimaryCtxRetain", Layer::Api, CallKind::Startup),
            ("cuMemAllocHost_v2", Layer::Api, CallKind::Pin),
            ("cudaMallocManaged", Layer::Api, CallKind::Allocate),
            ("cuMemcpyDtoHAsync_v2", Layer::Api, CallKind::AsyncCopy(Some(Direction::ToHost))),
            ("hipMemcpyToSymbol", Layer::Api, CallKind::Copy(Some(Direction::ToDevice))),
            ("cudaMemcpy", Layer::Api, CallKind::Copy(None)),
            ("cudaStreamWaitEvent", Layer::Api, CallKind::Other),
            ("__hipPushCallConfiguration", Layer::Api, CallKind::Other),
            ("acc_wait@init.f90:37", Layer::Construct, CallKind::Wait),
            ("Enqueue Upload@main.c:202", Layer::Construct, CallKind::AsyncCopy(Some(Direction::ToDevice))),
            ("hsa_signal_wait_scacquire", Layer::Construct, CallKind::Wait),
        ] {
            assert_eq!(call(name), Some(Call { layer, kind }), "{name}");
        }
        assert_eq!(["cuda_flux", "cudaKernel(int)", "curand_init", "acc_sum(int*)", "poll"].map(call), [None; 5]);
    }
}
