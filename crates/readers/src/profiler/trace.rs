//! Rows of traces: one event each, by the million. Only the first event of a kind allocates.

use offlens_model::{
    Cause, Direction, HostMemory, Names, Resources, Shape, Timing,
    record::{ArrayRef, Cite, CopyRecord, LaunchRecord, Occurrence},
};

use super::{Activity, Report, call};
use crate::table::{Field, Row};

const GRID: [Field; 3] = [Field::GridX, Field::GridY, Field::GridZ];
const BLOCK: [Field; 3] = [Field::BlockX, Field::BlockY, Field::BlockZ];
/// An event from time zero up to here may be one of a trace whose clock was set to its start.
const UPTIME_NS: u64 = 10_000_000_000;

#[inline(always)]
fn sides(row: &Row, [x, y, z]: [Field; 3]) -> Option<[u64; 3]> {
    Some([row.exact(x)?, row.exact(y).unwrap_or(1), row.exact(z).unwrap_or(1)])
}

fn volume([x, y, z]: [u64; 3]) -> u64 {
    x.saturating_mul(y).saturating_mul(z)
}

/// Where the grid counts blocks, as NVIDIA's tools print it.
pub fn shape(row: &Row) -> Option<Shape> {
    if row.table.has(Field::Grid) {
        return Some(Shape { blocks: row.product(Field::Grid)?, threads: row.product(Field::Block)? });
    }
    Some(Shape { blocks: volume(sides(row, GRID)?), threads: volume(sides(row, BLOCK)?) })
}

/// Where the grid counts work-items, as AMD's tools print it.
pub fn work_item_shape(row: &Row) -> Option<Shape> {
    let (grid, block) = (sides(row, GRID)?, sides(row, BLOCK)?);
    let blocks = [0, 1, 2].map(|side| grid[side].div_ceil(block[side].max(1)));
    Some(Shape { blocks: volume(blocks), threads: volume(block) })
}

pub fn resources(row: &Row) -> Resources {
    let both = |first: Option<u64>, more: Option<u64>| Some(first?.saturating_add(more.unwrap_or(0)));
    Resources {
        registers: both(row.exact(Field::Registers), row.exact(Field::MoreRegisters))
            .and_then(|sum| sum.try_into().ok()),
        shared_bytes: both(row.bytes(Field::Shared), row.bytes(Field::MoreShared)),
        scratch_bytes: row.bytes(Field::Scratch),
        ..Resources::default()
    }
}

/// The start and the length of an event.
pub fn interval(row: &Row) -> Option<(f64, f64)> {
    if row.table.has(Field::End) {
        // The clock runs from boot, so zero is a stamp that was never taken.
        let start = row.exact(Field::Start).filter(|&start| start > 0 || row.exact(Field::End) < Some(UPTIME_NS))?;
        return Some((start as f64 / 1e9, row.exact(Field::End)?.checked_sub(start)? as f64 / 1e9));
    }
    row.number(Field::Start).zip(row.number(Field::Seconds))
}

/// nsys rounds a small copy to 0.000 MB, but its rate still gives the size.
fn copied_bytes(row: &Row, cause: Cause, seconds: f64) -> Option<u64> {
    let managed = || row.bytes(Field::Managed).filter(|_| cause == Cause::Migration);
    match row.bytes(Field::Bytes).or_else(managed)? {
        0 => Some(row.number(Field::Rate).map_or(0, |rate| (rate * seconds + 0.5) as u64).min(500)),
        bytes => Some(in_thousands(row, bytes as f64, seconds).unwrap_or(bytes)),
    }
}

/// In its first releases, nvprof's units were powers of 1000. Size over time then misses the rate by a power of 1.024.
fn in_thousands(row: &Row, bytes: f64, seconds: f64) -> Option<u64> {
    let rate = (row.table.counts_in_1024() && !row.table.has(Field::Source)).then(|| row.number(Field::Rate))??;
    let steps = |amount: f64| [1e3, 1e6, 1e9].iter().filter(|&&unit| amount >= 1.07 * unit).count() as i32;
    let (size_steps, rate_steps) = (steps(bytes), steps(rate));
    let (size, rate) = (bytes / 1.024_f64.powi(size_steps), rate / 1.024_f64.powi(rate_steps));
    (size_steps < rate_steps && (size / seconds / rate - 1.0).abs() < 0.003).then_some((size + 0.5) as u64)
}

fn host_memory(row: &Row, direction: Direction) -> Option<HostMemory> {
    match (direction, row.raw(Field::Source), row.raw(Field::Destination)) {
        (Direction::ToDevice, "Pinned", _) | (Direction::ToHost, _, "Pinned") => Some(HostMemory::Pinned),
        (Direction::ToDevice, "Pageable", _) | (Direction::ToHost, _, "Pageable") => Some(HostMemory::Pageable),
        _ => None,
    }
}

impl Report {
    /// Adds an event on the device. `None` where the row does not say what or when.
    pub fn event(&mut self, names: &mut Names, cite: &Cite, row: &Row, name: &str, shape: Option<Shape>) -> Option<()> {
        let (id, activity) = self.identify(names, name);
        let timed = || {
            let (start, seconds) = interval(row)?;
            let stream = row.exact(Field::Stream).or_else(|| row.exact(Field::Context)).unwrap_or(0) as u32;
            Some((seconds, Some(Timing::single(seconds)), Occurrence::At { start, stream }))
        };
        match activity {
            Activity::Kernel => {
                let (_, time, occurrence) = timed()?;
                let launch = LaunchRecord { name: Some(id), shape, time, occurrence, ..LaunchRecord::default() };
                self.recurring.learn(names, row, &launch);
                let kernel = self.recorder.launch(names, cite, launch);
                if kernel.launches == 1 {
                    kernel.resources = resources(row);
                }
            }
            Activity::Copy(direction, cause) => {
                let (seconds, time, occurrence) = timed()?;
                let array = ArrayRef { bytes: copied_bytes(row, cause, seconds), ..ArrayRef::default() };
                (array.bytes.is_some() || !row.table.has(Field::Bytes)).then_some(())?;
                let memory = host_memory(row, direction);
                let copy = CopyRecord { direction, array, cause, memory, time, occurrence, ..CopyRecord::default() };
                self.recorder.copy(names, cite, copy);
            }
            Activity::Fill => {
                let (_, time, occurrence) = timed()?;
                self.recorder.fill(cite, time, occurrence);
            }
            Activity::GpuFault | Activity::CpuFault | Activity::Thrash => {
                self.count_faults(cite, activity, 1, row.number(Field::Seconds));
            }
            Activity::Nothing => {}
            Activity::Cut => return None,
        }
        if self.section().platform.device.name.is_none() {
            self.name_device(names, row.text(Field::Device));
        }
        Some(())
    }

    /// Adds one call on the host. Ranges and markers in the same table are passed over.
    pub fn call_event(&mut self, names: &mut Names, cite: &Cite, row: &Row, name: &str) -> Option<()> {
        let name = name.split(' ').next()?;
        if let Some(call) = *self.classified.entry(names.id(name)).or_insert_with(|| call(name)) {
            self.call(names, cite, name, call, 1, Timing::single(interval(row)?.1));
        }
        Some(())
    }
}
