//! Pairs the copies of a rocprof v1 trace with their calls, which alone have the sizes.
//!
//! Times cannot do that in general: the GPU's clock can be milliseconds off, so that a copy starts before its call. But a
//! stream keeps its order. So where it has as many copies as calls, the first copy belongs to the first call, and so on.
//! Otherwise a copy belongs to a call only if that blocks, and encloses this copy and no other.

use std::{cmp::Reverse, collections::BTreeMap};

use offlens_model::{Direction, Position};

use crate::trace::{CopyDetails, DeviceEvent, DeviceWork, Interval};

/// Of calls, and as many of copies. Judged: together they take 60 MB, and make a file of half a gigabyte.
const MOST_KEPT: usize = 1 << 19;

pub struct CopyCall {
    pub interval: Interval,
    pub thread: u64,
    pub details: CopyDetails,
    pub blocks: bool,
}

#[derive(Clone, Copy)]
pub struct GpuCopy {
    pub at: Position,
    pub interval: Interval,
    pub device: u32,
    pub stream: u32,
    pub direction: Option<Direction>,
}

impl GpuCopy {
    /// The start of a call serves as its correlation. A copy without a call gets its own start, which no call has, so
    /// that the [`Trace`](crate::trace::Trace) does not look for one by order.
    pub fn into_event(self, call: Option<&CopyCall>) -> DeviceEvent {
        let Self { at, interval, device, stream, direction } = self;
        let asked = call.map(|call| call.details).unwrap_or_default();
        let work = DeviceWork::Copy(CopyDetails { direction: direction.or(asked.direction), ..asked });
        let correlation = Some(call.map_or(interval, |call| call.interval).start.cast_unsigned());
        DeviceEvent { at, interval, device, stream, correlation, work }
    }
}

/// A process, and one of its streams. With `--hsa-trace` a copy does not name its stream, so all count as one.
pub type Queue = (Option<u64>, Option<u32>);

#[derive(Default)]
pub struct Copies {
    by_queue: BTreeMap<Queue, QueuedCopies>,
    call_count: usize,
    copy_count: usize,
}

#[derive(Default)]
pub struct QueuedCopies {
    calls: Vec<CopyCall>,
    copies: Vec<GpuCopy>,
    has_dropped_some: bool,
}

impl Copies {
    pub fn add_call(&mut self, queue: Queue, call: CopyCall) {
        self.call_count += 1;
        if self.call_count <= MOST_KEPT {
            self.by_queue.entry(queue).or_default().calls.push(call);
        } else if let Some(queued) = self.by_queue.get_mut(&queue) {
            queued.has_dropped_some = true;
        }
    }

    /// False where there is no room for it.
    pub fn keep(&mut self, queue: Queue, copy: GpuCopy) -> bool {
        self.copy_count += 1;
        if self.copy_count <= MOST_KEPT {
            self.by_queue.entry(queue).or_default().copies.push(copy);
        } else if let Some(queued) = self.by_queue.get_mut(&queue) {
            queued.has_dropped_some = true;
        }
        self.copy_count <= MOST_KEPT
    }

    pub fn into_queues(self) -> BTreeMap<Queue, QueuedCopies> {
        self.by_queue
    }
}

impl QueuedCopies {
    /// The events of the copies, and whether each has its call and each call its copy.
    pub fn paired(&mut self) -> (impl Iterator<Item = DeviceEvent>, bool) {
        // Older versions list a call such as `hipMemcpyToSymbol`, and again the `hipMemcpy` that it makes.
        self.calls.sort_by_key(|call| (call.thread, call.interval.start, Reverse(call.interval.end)));
        self.calls.dedup_by(|later, earlier| later.thread == earlier.thread && encloses(earlier, later.interval));
        self.calls.sort_by_key(|call| call.interval.start);
        self.copies.sort_by_key(|copy| copy.interval.start);
        let is_in_step = !self.has_dropped_some
            && self.calls.len() == self.copies.len()
            && self.calls.iter().zip(&self.copies).all(|(call, copy)| agree(call, copy));
        let queued = &*self;
        let events = queued.copies.iter().enumerate().map(move |(index, copy)| {
            copy.into_event(if is_in_step { queued.calls.get(index) } else { queued.call_around(index) })
        });
        (events, is_in_step)
    }

    fn call_around(&self, index: usize) -> Option<&CopyCall> {
        let copy = &self.copies[index];
        let earlier_calls = self.calls.partition_point(|call| call.interval.start <= copy.interval.start);
        let call = self.calls[..earlier_calls].last()?;
        let mut neighbours = self.copies[..index].last().into_iter().chain(self.copies.get(index + 1));
        let is_alone = !neighbours.any(|neighbour| encloses(call, neighbour.interval));
        if call.blocks && is_alone && encloses(call, copy.interval) && agree(call, copy) { Some(call) } else { None }
    }
}

fn encloses(call: &CopyCall, interval: Interval) -> bool {
    call.interval.start <= interval.start && interval.end <= call.interval.end
}

fn agree(call: &CopyCall, copy: &GpuCopy) -> bool {
    call.details.direction.zip(copy.direction).is_none_or(|(asked, done)| asked == done)
}
