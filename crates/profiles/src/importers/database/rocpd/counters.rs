//! The hardware counters of kernels, which make a section of their own, as those of `counter_collection.csv` do.

use offlens_model::{Content, Position, Resources, SectionKind, Vendor, record::Citation};
use offlens_readers::{
    ReadError,
    importing::{CountedDispatch, MeasuredLaunch, ProfilerSection},
};

use super::{Rocpd, TOOL, device::DispatchRow};
use crate::importers::database::{row::Row, scan::TableReader};

pub const COUNTER_VALUES: &str = "rocpd_pmc_event";

pub const TABLES: &[TableReader<Rocpd>] =
    &[TableReader { table: COUNTER_VALUES, columns: &[&["event_id", "pmc_id", "value"]], read: read_value }];

/// The dispatch whose counters are being read. Their rows follow each other.
pub struct OpenDispatch {
    event_id: i64,
    process_index: usize,
    counted: CountedDispatch,
}

fn read_value(rocpd: &mut Rocpd, row: &mut Row) -> Result<(), ReadError> {
    let [event_id, counter_id, value] = row.take();
    let Some(event_id) = event_id.integer() else { return Ok(()) };
    if rocpd.recording.counted_dispatch.as_ref().is_none_or(|open| open.event_id != event_id) {
        rocpd.end_counted_dispatch();
        rocpd.recording.counted_dispatch = begin_dispatch(rocpd, event_id, row.at)?;
    }
    let counter = rocpd.recording.counter(counter_id.integer())?;
    let value = value.real().filter(|value| (0.0..=u64::MAX as f64).contains(value));
    if let (Some(open), Some(counter), Some(value)) = (&mut rocpd.recording.counted_dispatch, counter, value) {
        open.counted.add(counter, value);
    }
    Ok(())
}

/// `None` for an event that is no dispatch, such as a sample of the GPU's temperature.
fn begin_dispatch(rocpd: &mut Rocpd, event_id: i64, at: Position) -> Result<Option<OpenDispatch>, ReadError> {
    let recording = &mut rocpd.recording;
    let id = recording.dispatch_ids.as_mut().and_then(|ids| ids.remove(&event_id));
    let Some(dispatch) = recording.dispatches.find(id, |row| Some(DispatchRow::take_from(row)))? else {
        return Ok(None);
    };
    let Some(symbol) = recording.symbol(dispatch.kernel_id, &mut rocpd.trace)? else { return Ok(None) };
    let nanoseconds = dispatch.work.interval.and_then(|interval| interval.end.checked_sub(interval.start));
    let launch = MeasuredLaunch {
        name: Some(symbol.name),
        count: 1,
        seconds: nanoseconds.filter(|&length| length > 0).map(|length| length as f64 / 1e9),
        shape: dispatch.shape,
        resources: Resources {
            registers: symbol.registers,
            shared_bytes: dispatch.shared_bytes.map(u64::from),
            scratch_bytes: dispatch.scratch_bytes.map(u64::from),
            ..Resources::default()
        },
        evidence: Citation { at, text: &format!("counters of {}", &*rocpd.trace.out.names.get(symbol.name)) }
            .evidence(),
        ..MeasuredLaunch::default()
    };
    let process_index = rocpd.process_index(dispatch.work.process_id, at)?;
    Ok(Some(OpenDispatch { event_id, process_index, counted: CountedDispatch::new(None, None, launch) }))
}

impl Rocpd {
    pub(super) fn end_counted_dispatch(&mut self) {
        let Some(open) = self.recording.counted_dispatch.take() else { return };
        let launch = open.counted.into_launch();
        let cite = Citation { at: launch.evidence.at, text: "" };
        let report = self.processes[open.process_index].counters.get_or_insert_with(|| {
            ProfilerSection::new(
                SectionKind::new(TOOL, Content::Counters),
                "rocprof counters",
                Some(Vendor::Amd),
                &cite,
            )
        });
        report.section().last = cite.at;
        report.add_measured_launch(&mut self.trace.out.names, &launch);
    }
}
