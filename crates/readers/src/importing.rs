//! What an importer in another crate needs of this one.

pub use crate::{
    formats::ncu::{
        launch_metrics::LaunchMetrics,
        launches::{NcuLaunches, NcuProcess, OpenLaunch},
        metrics::NcuMetric,
    },
    formats::rocprof::counters::{AmdCounter, CountedDispatch},
    import::{
        importer::{Access, FileStart, ForwardImport, HEAD_BYTES, Importer, run_to_end},
        importers::{
            refused_binary::IMPORTER as REFUSED_BINARY, source_file::IMPORTER as SOURCE_FILE,
            text_log::IMPORTER as TEXT_LOG,
        },
    },
    output::{ReaderOutput, add_note_once, refuse_above},
    profiler::{CallClass, DeviceActivity, MeasuredLaunch, ProfilerSection, classify_activity, classify_call},
    scan::without_bounds,
};
