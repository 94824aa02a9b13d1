//! The names and colours of the parts into which a timeline splits the steps.

use offlens_model::{Activity, TimePart};

/// The GPU's work comes first, and then what it waits for.
pub const PARTS_IN_BAR_ORDER: [TimePart; 8] = [
    TimePart::Uploads,
    TimePart::Downloads,
    TimePart::Kernels,
    TimePart::DeviceMemory,
    TimePart::PageFaults,
    TimePart::Profiler,
    TimePart::Overhead,
    TimePart::Cpu,
];

pub fn label_and_activity(part: TimePart) -> (&'static str, Activity) {
    match part {
        TimePart::Uploads => ("Uploads without overlap", Activity::Upload),
        TimePart::Downloads => ("Downloads without overlap", Activity::Download),
        TimePart::Kernels => ("Kernels", Activity::Kernel),
        TimePart::DeviceMemory => ("Fills and copies within the GPU", Activity::DeviceMemory),
        TimePart::PageFaults => ("Page faults", Activity::Allocation),
        TimePart::Profiler => ("Profiler", Activity::Unknown),
        TimePart::Overhead => ("Launches and synchronisation", Activity::Wait),
        TimePart::Cpu => ("Waiting for the CPU", Activity::Host),
    }
}
