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
        TimePart::Uploads => ("Exposed uploads", Activity::Upload),
        TimePart::Downloads => ("Exposed downloads", Activity::Download),
        TimePart::Kernels => ("Kernels", Activity::Kernel),
        TimePart::DeviceMemory => ("Fills and copies within the GPU", Activity::DeviceMemory),
        TimePart::PageFaults => ("Page faults", Activity::Allocation),
        TimePart::Profiler => ("Profiler", Activity::Unknown),
        TimePart::Overhead => ("Launching and synchronising", Activity::Wait),
        TimePart::Cpu => ("Waiting for the CPU", Activity::Host),
    }
}
