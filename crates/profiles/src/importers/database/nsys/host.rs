//! The tables of what the threads of the CPU did. A row that lacks its name or its end is passed over.

use offlens_readers::ReadError;

use super::NsysExport;
use crate::{
    importers::{
        database::{row::Row, scan::TableReader},
        nsight_systems::{GlobalId, NVTX_RANGE_TYPES, OpenAccEvent, ThreadSpan},
    },
    trace::HostRole,
};

/// The other rows of `OSRT_API` mark where the tracing of a thread starts and ends.
const SYSTEM_CALL_CLASS: i64 = 27;

const SPAN: &[&str] = &["start", "end", "globalTid"];
const MPI: &[&[&str]] = &[SPAN, &["textId"]];
const OPENACC: &[&[&str]] = &[SPAN, &["nameId", "eventKind", "srcFile", "lineNo", "varName", "bytes"]];

pub const TABLES: &[TableReader<NsysExport>] = &[
    TableReader {
        table: "CUPTI_ACTIVITY_KIND_RUNTIME",
        columns: &[SPAN, &["nameId", "correlationId"]],
        read: read_cuda_call,
    },
    TableReader { table: "CUPTI_ACTIVITY_KIND_OPENACC_DATA", columns: OPENACC, read: read_openacc_event },
    TableReader { table: "CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH", columns: OPENACC, read: read_openacc_event },
    TableReader { table: "CUPTI_ACTIVITY_KIND_OPENACC_OTHER", columns: OPENACC, read: read_openacc_event },
    TableReader { table: "NVTX_EVENTS", columns: &[SPAN, &["eventType", "textId", "text"]], read: read_range },
    TableReader { table: "OSRT_API", columns: &[SPAN, &["eventClass", "nameId"]], read: read_system_call },
    TableReader { table: "MPI_P2P_EVENTS", columns: MPI, read: read_mpi_call },
    TableReader { table: "MPI_COLLECTIVES_EVENTS", columns: MPI, read: read_mpi_call },
    TableReader { table: "MPI_START_WAIT_EVENTS", columns: MPI, read: read_mpi_call },
    TableReader { table: "MPI_OTHER_EVENTS", columns: MPI, read: read_mpi_call },
    // `CUPTI_ACTIVITY_KIND_OVERHEAD` is the driver's work, which a run without the profiler has too.
    TableReader { table: "PROFILER_OVERHEAD", columns: &[SPAN, &["nameId"]], read: read_overhead },
];

fn take_span(row: &mut Row) -> Option<ThreadSpan> {
    let interval = row.take_interval()?;
    let [thread] = row.take();
    Some(ThreadSpan { at: row.at, interval, thread: GlobalId(thread.bits()?) })
}

fn read_cuda_call(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let Some(span) = take_span(row) else { return Ok(()) };
    let [name, correlation] = row.take();
    let Some(name) = export.call_name(name.integer())? else { return Ok(()) };
    export.events.add_call(span, name, correlation.integer())
}

fn read_openacc_event(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let Some(span) = take_span(row) else { return Ok(()) };
    let [name, event_kind, file, line, variable, bytes] = row.take();
    let Some(name) = export.strings.get(name.integer())? else { return Ok(()) };
    let (file, variable) = (export.strings.get(file.integer())?, export.strings.get(variable.integer())?);
    // Unlike the report, the export has neither the address nor the kind of construct.
    let event = OpenAccEvent {
        name: &name,
        event_kind: event_kind.integer().unwrap_or(0),
        construct_kind: None,
        is_implicit: false,
        file: file.as_deref(),
        line: line.integer().unwrap_or(0),
        variable: variable.as_deref(),
        bytes: bytes.integer(),
        host_address: None,
    };
    export.events.add_openacc_event(span, &event)
}

fn read_range(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let Some(span) = take_span(row) else { return Ok(()) };
    let [event_type, registered_text, text] = row.take();
    if event_type.integer().is_some_and(|event_type| !NVTX_RANGE_TYPES.contains(&event_type)) {
        return Ok(());
    }
    if let Some(text) = text.text() {
        export.events.add_nvtx_range(span, &text)?;
    } else if let Some(text) = export.strings.get(registered_text.integer())? {
        export.events.add_nvtx_range(span, &text)?;
    }
    Ok(())
}

fn read_system_call(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let Some(span) = take_span(row) else { return Ok(()) };
    let [event_class] = row.take();
    if event_class.integer::<i64>().is_some_and(|event_class| event_class != SYSTEM_CALL_CLASS) {
        return Ok(());
    }
    add_by_name(export, row, span, HostRole::SystemCall)
}

/// A call such as `MPI_Waitall` has a row for each of its requests.
fn read_mpi_call(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let Some(span) = take_span(row) else { return Ok(()) };
    let last = export.last_mpi_call.replace(span);
    if last.is_some_and(|last| last.interval == span.interval && last.thread.0 == span.thread.0) {
        return Ok(());
    }
    add_by_name(export, row, span, HostRole::SystemCall)
}

fn read_overhead(export: &mut NsysExport, row: &mut Row) -> Result<(), ReadError> {
    let Some(span) = take_span(row) else { return Ok(()) };
    add_by_name(export, row, span, HostRole::Profiler)
}

/// Takes the id of the event's name from the row.
fn add_by_name(export: &mut NsysExport, row: &mut Row, span: ThreadSpan, role: HostRole) -> Result<(), ReadError> {
    let [name] = row.take();
    let Some(name) = export.name(name.integer())? else { return Ok(()) };
    export.events.add_host_event(span, name, role)
}
