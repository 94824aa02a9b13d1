//! What the slice of an event says: its name, its size and its line.

use offlens_model::{
    Allocation, Cause, Direction, Event, Footprint, Kernel, Section, Tally, Transfer,
    views::{Slice, SliceBytes, SliceKind},
};

use crate::{run::Process, views::context::ViewContext};

pub const NANOSECONDS_PER_SECOND: f64 = 1e9;

/// A negative time becomes zero.
pub fn nanoseconds(seconds: f64) -> u64 {
    (seconds * NANOSECONDS_PER_SECOND).round() as u64
}

/// The lists that events refer to by index.
pub struct EventRows<'a> {
    kernels: &'a [Kernel],
    transfers: &'a [Transfer],
    allocations: &'a [Allocation],
}

impl<'a> EventRows<'a> {
    pub fn of_process(process: &'a Process) -> Self {
        Self { kernels: &process.kernels, transfers: &process.transfers, allocations: process.allocations }
    }

    pub fn of_section(Section { gpu, .. }: &'a Section) -> Self {
        Self { kernels: &gpu.kernels, transfers: &gpu.transfers, allocations: &gpu.allocations }
    }

    /// A slice that stands for `count` such events. It has no times yet.
    pub fn slice(&self, context: &ViewContext, event: Event, count: u64) -> Slice {
        let slice = match event {
            Event::Copy(index) => copy_slice(&self.transfers[index as usize], count),
            Event::Launch(index) => kernel_slice(context, &self.kernels[index as usize]),
            Event::Allocate(index) => {
                let row = &self.allocations[index as usize];
                Slice { location: row.location.clone(), ..allocation_slice("allocate", row, count) }
            }
            // The row's location is that of the allocation, and the free may be elsewhere.
            Event::Free(index) => allocation_slice("free", &self.allocations[index as usize], count),
            Event::Wait => Slice { name: "wait".into(), kind: SliceKind::Wait, ..Slice::default() },
            Event::Fill => Slice { name: "fill".into(), kind: SliceKind::DeviceMemory, ..Slice::default() },
        };
        Slice { count: Some(count), ..slice }
    }
}

pub fn kind_of_copy(direction: Direction) -> SliceKind {
    match direction {
        Direction::ToDevice => SliceKind::Upload,
        Direction::ToHost => SliceKind::Download,
        Direction::Other => SliceKind::DeviceMemory,
    }
}

fn kernel_slice(context: &ViewContext, kernel: &Kernel) -> Slice {
    let name = context.kernel_label(kernel);
    Slice {
        kind: SliceKind::Kernel,
        location: kernel.location.clone(),
        full_name: kernel.name.clone().filter(|full_name| *full_name != name),
        name,
        ..Slice::default()
    }
}

/// It is called "copy u to device", or "migrate to host".
fn copy_slice(row: &Transfer, count: u64) -> Slice {
    let verb = if row.cause == Cause::Migration { "migrate" } else { "copy" };
    // Queries in a trace viewer match these names, so they keep their released words.
    let direction = match row.direction {
        Direction::ToDevice => "to device",
        Direction::ToHost => "to host",
        Direction::Other => "within the device",
    };
    let name = match &row.array {
        Some(array) => format!("{verb} {array} {direction}"),
        None => format!("{verb} {direction}"),
    };
    Slice {
        name: name.as_str().into(),
        kind: kind_of_copy(row.direction),
        bytes: row.bytes.and_then(|bytes| share_of_bytes(Tally { count: row.count, bytes }, &row.footprint, count)),
        location: row.location.clone(),
        ..Slice::default()
    }
}

fn allocation_slice(verb: &str, row: &Allocation, count: u64) -> Slice {
    Slice {
        name: format!("{verb} {}", row.array.as_deref().unwrap_or("")).trim_end().into(),
        kind: SliceKind::Allocation,
        bytes: if row.all.bytes > 0 { share_of_bytes(row.all, &row.footprint, count) } else { None },
        ..Slice::default()
    }
}

/// The bytes of `count` of the events of a row. `None` where the row's sum overflowed.
fn share_of_bytes(row: Tally, footprint: &Footprint, count: u64) -> Option<SliceBytes> {
    if row.bytes == u64::MAX || row.count == 0 {
        return None;
    }
    let bytes = u64::try_from(u128::from(row.bytes) * u128::from(count) / u128::from(row.count)).ok()?;
    let all_have_mean_size = !footprint.extents.is_empty()
        && footprint.extents.iter().all(|extent| extent.bytes.checked_mul(row.count) == Some(row.bytes));
    Some(if all_have_mean_size || count == row.count { SliceBytes::Exact(bytes) } else { SliceBytes::FromMean(bytes) })
}
