//! Tells kernels from the copies, fills and page faults that profilers list among them.

use offlens_model::{Cause, Direction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Kernel,
    Copy(Direction, Cause),
    Fill,
    GpuFault,
    CpuFault,
    Thrash,
    /// A marker, a mapping or another entry that is no work.
    Nothing,
    /// An operation whose name was cut before it said which.
    Cut,
}

/// The direction that a name spells out, in any tool's way.
pub fn direction(name: &str) -> Option<Direction> {
    let letters: String =
        name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect();
    let says = |spellings: &[&str]| spellings.iter().any(|spelling| letters.contains(spelling));
    if says(&["htod", "htoa", "h2d", "hosttodevice", "hosttoarray"]) {
        Some(Direction::ToDevice)
    } else if says(&["dtoh", "atoh", "d2h", "devicetohost", "arraytohost"]) {
        Some(Direction::ToHost)
    } else {
        says(&["dtod", "devicetodevice", "peer"]).then_some(Direction::Other)
    }
}

/// For an entry on the device's clock. Allocates, so a trace asks once per name.
pub fn activity(name: &str) -> Activity {
    if name.contains("__pgi_uacc_cuda_fill") || name.starts_with("__amd_rocclr_fill") {
        return Activity::Fill;
    }
    if let Some(job) = name.strip_prefix("__amd_rocclr_") {
        return if job.starts_with("copy") {
            Activity::Copy(Direction::Other, Cause::Unknown)
        } else {
            Activity::Nothing
        };
    }
    let bracketed = name.starts_with('[');
    if bracketed && !name.contains(']') {
        return Activity::Cut;
    }
    if bracketed || is_operation(name) { operation(name) } else { Activity::Kernel }
}

/// AMD's and APEX's names for operations have no brackets to set them apart, and Markdown loses NVIDIA's.
fn is_operation(name: &str) -> bool {
    let amd_copy = name.strip_prefix("Copy").is_some_and(|way| {
        matches!(
            way.split_once("To"),
            Some(("Host" | "Device", "Host" | "Device")) | Some(("Rect" | "Image" | "Buffer", _))
        )
    });
    amd_copy
        || matches!(name, "async-copy" | "FillBuffer" | "Memset" | "Marker" | "<barrier packet>" | "Stream Wait")
        || matches!(name, "Context Synchronize" | "Stream Synchronize" | "Event Synchronize" | "Unknown command type")
        || ["MEMORY_COPY_", "Memcpy ", "Memory copy ", "Unified Mem", "CUDA mem", "CUDA Unified", "\\[CUDA "]
            .iter()
            .any(|start| name.starts_with(start))
}

fn operation(name: &str) -> Activity {
    let lower = name.to_ascii_lowercase();
    let says = |word| lower.contains(word);
    if says("memcpy") || says("copy") {
        let cause = if says("unified") { Cause::Migration } else { Cause::Unknown };
        Activity::Copy(direction(name).unwrap_or(Direction::Other), cause)
    } else if says("memset") || says("fill") {
        Activity::Fill
    } else if says("page fault") {
        if says("cpu") { Activity::CpuFault } else { Activity::GpuFault }
    } else if says("thrash") {
        Activity::Thrash
    } else {
        Activity::Nothing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tools_upload_is_one() {
        for name in [
            "[CUDA memcpy HtoD]",
            "[CUDA memcpy HtoA]",
            "[CUDA memcpy Host-to-Device]",
            "CopyHostToDevice",
            "MEMORY_COPY_HOST_TO_DEVICE",
            "Memcpy HtoD",
        ] {
            assert_eq!(activity(name), Activity::Copy(Direction::ToDevice, Cause::Unknown), "{name}");
        }
        for name in ["[Unified Memory Memcpy DtoH]", "[CUDA memcpy Unified Device-to-Host]", "Unified Memory copy DTOH"]
        {
            assert_eq!(activity(name), Activity::Copy(Direction::ToHost, Cause::Migration), "{name}");
        }
    }

    #[test]
    fn a_kernel_may_be_named_like_an_operation_and_the_reverse() {
        assert_eq!(["CopyHalo(double*)", "CopyToGrid", "memset_kernel"].map(activity), [Activity::Kernel; 3]);
        assert_eq!(
            ["__amd_rocclr_fillBufferAligned", "_9fill_c___pgi_uacc_cuda_fill_44_gpu"].map(activity),
            [Activity::Fill; 2]
        );
        assert_eq!(activity("[CUDA memcpy DtoD]"), Activity::Copy(Direction::Other, Cause::Unknown));
        assert_eq!(activity("[CUDA memcpy Ht"), Activity::Cut);
    }
}
