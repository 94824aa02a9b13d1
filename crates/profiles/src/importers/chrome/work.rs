//! What the name of a GPU's event says of its work.

use offlens_model::{Direction, HostMemory};

use crate::trace::{CopyDetails, DeviceWork};

/// The work of an event that its writer files under copies: `Memcpy HtoD (Pageable -> Device)` with CUDA and HIP,
/// `Memcpy M2D (MEMORY -> DEVICE)` with XPU, and `CopyHostToDevice` or `FillBuffer` with ROCm's tracer.
pub fn copy_or_fill(name: &str, bytes: Option<u64>) -> DeviceWork {
    if name.starts_with("Fill") || name.starts_with("Memset") {
        return DeviceWork::Fill;
    }
    let way = name.strip_prefix("Memcpy ").and_then(|rest| rest.split(' ').next()).unwrap_or(name);
    let direction = match way {
        "HtoD" | "HtoA" | "H2D" | "M2D" => Some(Direction::ToDevice),
        "DtoH" | "AtoH" | "D2H" | "D2M" => Some(Direction::ToHost),
        _ if way.contains("HostToDevice") => Some(Direction::ToDevice),
        _ if way.contains("DeviceToHost") => Some(Direction::ToHost),
        // ROCm gives these names to copies from and to pinned memory too, so the call decides.
        "DtoD" | "CopyDeviceToDevice" | "async-copy" | "<unknown>" => None,
        _ => Some(Direction::Other),
    };
    let memory = match way {
        _ if direction.is_none_or(|direction| direction == Direction::Other) => None,
        _ if name.contains("Pageable") => Some(HostMemory::Pageable),
        _ if name.contains("Pinned") => Some(HostMemory::Pinned),
        "M2D" | "D2M" => Some(HostMemory::Pageable),
        "H2D" | "D2H" => Some(HostMemory::Pinned),
        _ => None,
    };
    DeviceWork::Copy(CopyDetails { direction, memory, bytes })
}

/// Older versions of ROCm's tracer file their copies among the kernels.
pub fn is_rocm_copy(name: &str) -> bool {
    let way = name.strip_prefix("Copy").map(|way| way.strip_suffix("2D").unwrap_or(way));
    matches!(way, Some("HostToDevice" | "DeviceToHost" | "DeviceToDevice"))
}
