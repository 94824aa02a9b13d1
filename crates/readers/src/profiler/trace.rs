//! Rows of traces: one event each, by the million. Only the first event of a kind allocates.

use offlens_model::{
    Cause, Direction, HostMemory, Names, Resources, Shape, Timing,
    record::{ArrayRef, Citation, CopyRecord, LaunchRecord, Occurrence},
};

use super::{DeviceActivity, ProfilerSection, classify_call};
use crate::table::{Field, TableRow};

const GRID: [Field; 3] = [Field::GridX, Field::GridY, Field::GridZ];
const BLOCK: [Field; 3] = [Field::BlockX, Field::BlockY, Field::BlockZ];
/// Judged: no machine runs a job within ten seconds of booting. An event from zero to an earlier time than this belongs
/// to a trace whose clock was set to its start.
const MIN_UPTIME_NANOSECONDS: u64 = 10_000_000_000;
/// nsys prints megabytes with three decimals, so a copy that it shows as 0.000 has at most this size.
const MAX_BYTES_ROUNDED_TO_ZERO: u64 = 500;
/// Judged: a figure that was read in powers of 1024 had the next prefix once it is this far above the power of 1000.
const PREFIX_MARGIN: f64 = 1.07;
/// Judged: nvprof's five digits make size over time match the rate this closely, and the wrong base misses by 2.4%.
const RATE_TOLERANCE: f64 = 0.003;

/// When an event began and how long it took, in seconds.
#[derive(Clone, Copy)]
pub struct EventInterval {
    pub start: f64,
    pub seconds: f64,
}

#[inline(always)]
fn sides(row: &TableRow, [x, y, z]: [Field; 3]) -> Option<[u64; 3]> {
    Some([row.exact_integer(x)?, row.exact_integer(y).unwrap_or(1), row.exact_integer(z).unwrap_or(1)])
}

fn volume([x, y, z]: [u64; 3]) -> u64 {
    x.saturating_mul(y).saturating_mul(z)
}

/// The shape of a launch whose grid counts blocks, as NVIDIA's tools print it.
pub fn shape_of_row(row: &TableRow) -> Option<Shape> {
    if row.table.has(Field::Grid) {
        return Some(Shape { blocks: row.product(Field::Grid)?, threads: row.product(Field::Block)? });
    }
    Some(Shape { blocks: volume(sides(row, GRID)?), threads: volume(sides(row, BLOCK)?) })
}

/// The shape of a launch whose grid counts work-items, as AMD's tools print it.
pub fn work_item_shape_of_row(row: &TableRow) -> Option<Shape> {
    let grid = sides(row, GRID)?;
    let block = sides(row, BLOCK)?;
    let blocks = [0, 1, 2].map(|side| grid[side].div_ceil(block[side].max(1)));
    Some(Shape { blocks: volume(blocks), threads: volume(block) })
}

pub fn resources_of_row(row: &TableRow) -> Resources {
    let sum = |first: Option<u64>, more: Option<u64>| Some(first?.saturating_add(more.unwrap_or(0)));
    let registers = sum(row.exact_integer(Field::Registers), row.exact_integer(Field::MoreRegisters));
    Resources {
        registers: registers.and_then(|registers| registers.try_into().ok()),
        shared_bytes: sum(row.bytes(Field::Shared), row.bytes(Field::MoreShared)),
        scratch_bytes: row.bytes(Field::Scratch),
        ..Resources::default()
    }
}

pub fn interval_of_row(row: &TableRow) -> Option<EventInterval> {
    if !row.table.has(Field::End) {
        let (start, seconds) = row.number(Field::Start).zip(row.number(Field::Seconds))?;
        return Some(EventInterval { start, seconds });
    }
    let start = row.exact_integer(Field::Start)?;
    let end = row.exact_integer(Field::End)?;
    // The clock runs from boot, so zero is a stamp that was never taken.
    if start == 0 && end >= MIN_UPTIME_NANOSECONDS {
        return None;
    }
    Some(EventInterval { start: start as f64 / 1e9, seconds: end.checked_sub(start)? as f64 / 1e9 })
}

fn copied_bytes(row: &TableRow, cause: Cause, seconds: f64) -> Option<u64> {
    let bytes = match row.bytes(Field::Bytes) {
        Some(bytes) => bytes,
        None if cause == Cause::Migration => row.bytes(Field::Managed)?,
        None => return None,
    };
    if bytes == 0 {
        // nsys rounds a small copy to 0.000 MB, but its rate still gives the size.
        let by_rate = row.number(Field::Rate).map_or(0, |rate| (rate * seconds + 0.5) as u64);
        return Some(by_rate.min(MAX_BYTES_ROUNDED_TO_ZERO));
    }
    Some(size_in_powers_of_1000(row, bytes as f64, seconds).unwrap_or(bytes))
}

/// The true size of a copy in a trace of nvprof's first releases, whose units were powers of 1000.
///
/// Its header does not show the release. But where size and rate have different prefixes, size over time matches the
/// rate in only one of the two bases. A table with kinds of memory is of a later release.
fn size_in_powers_of_1000(row: &TableRow, bytes: f64, seconds: f64) -> Option<u64> {
    if !row.table.counts_in_1024() || row.table.has(Field::Source) {
        return None;
    }
    let rate = row.number(Field::Rate)?;
    let prefix_power =
        |amount: f64| [1e3, 1e6, 1e9].iter().filter(|&&unit| amount >= PREFIX_MARGIN * unit).count() as i32;
    if prefix_power(bytes) >= prefix_power(rate) {
        return None;
    }
    let in_thousands = |amount: f64| amount / 1.024_f64.powi(prefix_power(amount));
    let size = in_thousands(bytes);
    let matches_rate = (size / seconds / in_thousands(rate) - 1.0).abs() < RATE_TOLERANCE;
    matches_rate.then_some((size + 0.5) as u64)
}

fn host_memory(row: &TableRow, direction: Direction) -> Option<HostMemory> {
    let host_side = match direction {
        Direction::ToDevice => Field::Source,
        Direction::ToHost => Field::Destination,
        Direction::Other => return None,
    };
    match row.raw_text(host_side) {
        "Pinned" => Some(HostMemory::Pinned),
        "Pageable" => Some(HostMemory::Pageable),
        _ => None,
    }
}

/// How long the event took, and when and on which stream it began.
#[inline]
fn time_and_occurrence(row: &TableRow) -> Option<(Timing, Occurrence)> {
    let EventInterval { start, seconds } = interval_of_row(row)?;
    let stream = row.exact_integer(Field::Stream).or_else(|| row.exact_integer(Field::Context)).unwrap_or(0) as u32;
    Some((Timing::single(seconds), Occurrence::At { start, stream }))
}

impl ProfilerSection {
    /// Adds an event on the device. `None` where the row does not say what it is or when it was.
    pub fn add_device_event(
        &mut self,
        names: &mut Names,
        cite: &Citation,
        row: &TableRow,
        name: &str,
        shape: Option<Shape>,
    ) -> Option<()> {
        let (id, activity) = self.identify(names, name);
        match activity {
            DeviceActivity::Kernel => {
                let (time, occurrence) = time_and_occurrence(row)?;
                let launch =
                    LaunchRecord { name: Some(id), shape, time: Some(time), occurrence, ..LaunchRecord::default() };
                self.recurring_launches.remember(names, row, &launch);
                let kernel = self.recorder.launch(names, cite, launch);
                if kernel.launches == 1 {
                    kernel.resources = resources_of_row(row);
                }
            }
            DeviceActivity::Copy(direction, cause) => {
                let (time, occurrence) = time_and_occurrence(row)?;
                let array = ArrayRef { bytes: copied_bytes(row, cause, time.seconds), ..ArrayRef::default() };
                if array.bytes.is_none() && row.table.has(Field::Bytes) {
                    return None;
                }
                let memory = host_memory(row, direction);
                let copy = CopyRecord {
                    direction,
                    array,
                    cause,
                    memory,
                    time: Some(time),
                    occurrence,
                    ..CopyRecord::default()
                };
                self.recorder.copy(names, cite, copy);
            }
            DeviceActivity::Fill => {
                let (time, occurrence) = time_and_occurrence(row)?;
                self.recorder.fill(cite, Some(time), occurrence);
            }
            DeviceActivity::GpuFault | DeviceActivity::CpuFault | DeviceActivity::Thrash => {
                self.count_faults(cite, activity, 1, row.number(Field::Seconds));
            }
            DeviceActivity::Nothing => {}
            DeviceActivity::Cut => return None,
        }
        if self.section().platform.device.name.is_none() {
            self.set_device_name(names, row.text(Field::Device));
        }
        Some(())
    }

    /// Adds one call on the host. Ranges and markers in the same table are passed over.
    pub fn add_call_event(&mut self, names: &mut Names, cite: &Citation, row: &TableRow, name: &str) -> Option<()> {
        let function = name.split(' ').next()?;
        if let Some(class) =
            *self.call_class_by_name.entry(names.id(function)).or_insert_with(|| classify_call(function))
        {
            self.add_call(names, cite, function, class, 1, Timing::single(interval_of_row(row)?.seconds));
        }
        Some(())
    }
}
