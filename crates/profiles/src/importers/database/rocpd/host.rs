//! The table of regions, which are calls and ROCTx ranges, and the arguments of the calls that copy.

use offlens_model::{CallKind, Direction};
use offlens_readers::{
    ReadError,
    importing::{classify_call, refuse_above},
};
use serde::Deserialize;

use super::{MOST_REMEMBERED_EVENTS, Rocpd};
use crate::{
    importers::database::{row::Row, scan::TableReader},
    trace::{CopyDetails, HostEvent, HostRole},
};

const MIGRATIONS_NOT_READ: &str = "offlens does not read the page faults and migrations that rocprofv3 recorded.";

pub const TABLES: &[TableReader<Rocpd>] = &[
    TableReader { table: "rocpd_arg", columns: &[&["name", "event_id", "value"]], read: read_argument },
    TableReader {
        table: "rocpd_region",
        columns: &[&["start", "end", "pid", "tid", "name_id", "event_id"]],
        read: read_region,
    },
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RegionKind {
    HipCall,
    HsaCall,
    Communication,
    Range,
    Paging,
}

/// Parts of the name of a region's category, such as `HIP_RUNTIME_API_EXT`. Other regions are passed over.
const CATEGORIES: &[(&str, RegionKind)] = &[
    ("HIP_RUNTIME_API", RegionKind::HipCall),
    ("HIP_COMPILER_API", RegionKind::HipCall),
    ("HSA_", RegionKind::HsaCall),
    ("RCCL_API", RegionKind::Communication),
    ("MARKER_CORE", RegionKind::Range),
    ("KFD_PAGE", RegionKind::Paging),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum CopyKind {
    Goes(Direction),
    WithinHost,
}

#[derive(Clone, Copy, Default)]
pub struct CopyArguments {
    /// `None` for `hipMemcpyDefault`, and for the calls whose name gives the direction.
    kind: Option<CopyKind>,
    bytes: Option<u64>,
}

/// From the `extdata` of a range's event.
#[derive(Deserialize)]
struct RangeDetails {
    message: String,
}

/// A copy of two or three dimensions has no `sizeBytes`, so it has a size only where it is timed.
fn read_argument(rocpd: &mut Rocpd, row: &mut Row) -> Result<(), ReadError> {
    let [name] = row.take();
    let Some(name) = name.text().filter(|name| name == "sizeBytes" || name == "kind") else { return Ok(()) };
    let [event_id, value] = row.take();
    let (Some(event_id), Some(value)) = (event_id.integer(), value.text()) else { return Ok(()) };
    let all_arguments = &mut rocpd.recording.copy_arguments;
    let arguments = all_arguments.entry(event_id).or_default();
    if name == "sizeBytes" {
        arguments.bytes = value.parse().ok();
    } else {
        arguments.kind = match value.trim_start_matches("hipMemcpy") {
            "HostToDevice" => Some(CopyKind::Goes(Direction::ToDevice)),
            "DeviceToHost" => Some(CopyKind::Goes(Direction::ToHost)),
            "DeviceToDevice" | "DeviceToDeviceNoCU" => Some(CopyKind::Goes(Direction::Other)),
            "HostToHost" => Some(CopyKind::WithinHost),
            _ => None,
        };
    }
    refuse_above(MOST_REMEMBERED_EVENTS, all_arguments.len(), "calls that copy or fill", row.at)
}

/// `None` for a call that gives the GPU no copy to make.
fn copy_of_call(name: &str, arguments: CopyArguments) -> Option<CopyDetails> {
    if !name.starts_with("hipMemcpy") || arguments.bytes == Some(0) {
        return None;
    }
    let (CallKind::Copy(named) | CallKind::AsyncCopy(named)) = classify_call(name)?.kind else { return None };
    let direction = match arguments.kind {
        Some(CopyKind::WithinHost) => return None,
        Some(CopyKind::Goes(direction)) => Some(direction),
        None if name.starts_with("hipMemcpyPeer") => Some(Direction::Other),
        None => named,
    };
    Some(CopyDetails { direction, memory: None, bytes: arguments.bytes })
}

fn read_region(rocpd: &mut Rocpd, row: &mut Row) -> Result<(), ReadError> {
    let Some(interval) = row.take_interval() else { return Ok(()) };
    let [process_id, thread, name_id, event_id] = row.take();
    let index = rocpd.process_index(process_id.integer(), row.at)?;
    let Rocpd { recording, trace, processes, .. } = rocpd;
    let process = &mut processes[index];

    let event = recording.events.find(event_id.integer(), |event| {
        let [correlation, category, details] = event.take();
        let details = details.text().filter(|text| text != "{}");
        let range = details.and_then(|text| serde_json::from_str::<RangeDetails>(&text).ok());
        Some((correlation.bits(), category.integer(), range))
    })?;
    let Some((correlation, category, range)) = event else { return Ok(()) };
    let kind = recording.region_kinds.get_or_make(category, || {
        let category = recording.strings.get(category)?.unwrap_or_default();
        Ok(CATEGORIES.iter().find(|(part, _)| category.contains(part)).map(|&(_, kind)| kind))
    })?;
    let (Some(kind), Some(name)) = (kind, recording.strings.get(name_id.integer())?) else { return Ok(()) };

    let (name, role) = match kind {
        RegionKind::HipCall => {
            let arguments = event_id.integer().and_then(|id| recording.copy_arguments.remove(&id));
            let copy = copy_of_call(&name, arguments.unwrap_or_default());
            process.has_hip_calls = true;
            match copy.map(|copy| copy.direction) {
                Some(Some(Direction::ToDevice | Direction::ToHost)) => process.calls_over_link += 1,
                Some(None) => process.has_call_without_direction = true,
                Some(Some(Direction::Other)) | None => {}
            }
            (trace.name(&name), HostRole::Call { correlation, copy })
        }
        RegionKind::HsaCall => (trace.name(&name), HostRole::Call { correlation, copy: None }),
        RegionKind::Communication => (trace.name(&name), HostRole::SystemCall),
        RegionKind::Range => (trace.range_name(range.as_ref().map_or(&name, |range| &range.message)), HostRole::Range),
        RegionKind::Paging => {
            trace.report(process.key).note(MIGRATIONS_NOT_READ, None);
            return Ok(());
        }
    };
    trace
        .add_host_event(process.key, HostEvent { at: row.at, interval, thread: thread.bits().unwrap_or(0), name, role })
}
