//! Holds tens of millions of events in about eight bytes each, and gives them back in order of time.
//!
//! Files list their events table by table or in no order. So events are sorted and packed in batches, and the batches
//! are merged when all are there.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, binary_heap::PeekMut},
};

use super::events::Interval;

/// Judged: enough that the differences between neighbours are small, and few enough to sort within a cache.
const BATCH_EVENTS: usize = 8192;

/// An event without what it shares with others of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BareEvent {
    pub interval: Interval,
    /// Indexes the process's kinds of events.
    pub kind: u32,
    /// Zero where there is none.
    pub correlation: u64,
    /// Its bytes, blocks or address, in a form that is zero for most events.
    pub amount: u64,
}

type Order = (i64, Reverse<i64>);

impl BareEvent {
    /// Of two events that start together, the longer one encloses the other, and so comes first.
    fn order(&self) -> Order {
        (self.interval.start, Reverse(self.interval.end))
    }
}

/// The start after the previous event's, the length, the correlation after the previous event's, and twice the kind.
/// Where one is added to that, the amount follows.
type Differences = (u64, u64, i64, u32);

fn append(value: &impl serde::Serialize, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, bytes).expect("a vector has room for any number")
}

struct Batch {
    start: i64,
    bytes: Box<[u8]>,
}

#[derive(Default)]
pub struct PackedEvents {
    unpacked: Vec<BareEvent>,
    batches: Vec<Batch>,
    packed_bytes: usize,
    pub pushed: u64,
}

impl PackedEvents {
    pub fn push(&mut self, event: BareEvent) {
        self.pushed += 1;
        self.unpacked.push(event);
        if self.unpacked.len() == BATCH_EVENTS {
            self.pack();
        }
    }

    pub fn bytes(&self) -> usize {
        self.packed_bytes + self.unpacked.capacity() * size_of::<BareEvent>()
    }

    fn pack(&mut self) {
        self.unpacked.sort_by_key(BareEvent::order);
        let Some(first) = self.unpacked.first() else { return };
        let start = first.interval.start;
        let mut previous = (start, 0);
        let mut bytes = Vec::new();
        for BareEvent { interval, kind, correlation, amount } in self.unpacked.drain(..) {
            let differences: Differences = (
                interval.start.abs_diff(previous.0),
                interval.end.abs_diff(interval.start),
                correlation.wrapping_sub(previous.1).cast_signed(),
                2 * kind + u32::from(amount != 0),
            );
            bytes = append(&differences, bytes);
            if amount != 0 {
                bytes = append(&amount, bytes);
            }
            previous = (interval.start, correlation);
        }
        self.packed_bytes += bytes.len();
        self.batches.push(Batch { start, bytes: bytes.into() });
    }

    /// The start of the packed batch that starts last.
    pub fn latest_batch(&self) -> Option<i64> {
        self.batches.iter().map(|batch| batch.start).max()
    }

    /// Takes out the batches that start at `time` or later. All events before that time stay.
    pub fn take_batches_from(&mut self, time: i64) -> Self {
        let batches: Vec<Batch> = self.batches.extract_if(.., |batch| batch.start >= time).collect();
        let packed_bytes = batches.iter().map(|batch| batch.bytes.len()).sum();
        self.packed_bytes -= packed_bytes;
        Self { batches, packed_bytes, ..Self::default() }
    }

    pub fn into_ordered(mut self) -> OrderedEvents {
        self.pack();
        self.batches.reverse();
        self.batches.sort_by_key(|batch| Reverse(batch.start));
        OrderedEvents { unopened: self.batches, open: Vec::new(), next_of_open: BinaryHeap::new() }
    }
}

struct OpenBatch {
    bytes: Box<[u8]>,
    offset: usize,
    event: BareEvent,
}

impl OpenBatch {
    /// Moves on to the next event. After the last one it frees the batch and returns false.
    fn advance(&mut self) -> bool {
        let has_event = self.unpack_next().is_ok();
        if !has_event {
            self.bytes = Box::default();
        }
        has_event
    }

    fn unpack_next(&mut self) -> postcard::Result<()> {
        let ((delay, length, correlation, doubled_kind), rest) =
            postcard::take_from_bytes::<Differences>(&self.bytes[self.offset..])?;
        let (amount, rest) = if doubled_kind % 2 == 1 { postcard::take_from_bytes(rest)? } else { (0, rest) };
        self.offset = self.bytes.len() - rest.len();
        let start = self.event.interval.start.wrapping_add_unsigned(delay);
        let interval = Interval { start, end: start.wrapping_add_unsigned(length) };
        let correlation = self.event.correlation.wrapping_add_signed(correlation);
        self.event = BareEvent { interval, kind: doubled_kind / 2, correlation, amount };
        Ok(())
    }
}

/// A batch is opened only when its time has come, so the heap holds just those that overlap.
pub struct OrderedEvents {
    /// The earliest is the last.
    unopened: Vec<Batch>,
    open: Vec<OpenBatch>,
    next_of_open: BinaryHeap<Reverse<(Order, usize)>>,
}

impl OrderedEvents {
    fn open_due_batches(&mut self) {
        loop {
            let next_start = self.next_of_open.peek().map_or(i64::MAX, |Reverse(((start, _), _))| *start);
            let Some(Batch { start, bytes }) = self.unopened.pop_if(|batch| batch.start <= next_start) else { return };
            let event = BareEvent { interval: Interval { start, end: start }, ..BareEvent::default() };
            let mut batch = OpenBatch { bytes, offset: 0, event };
            if batch.advance() {
                self.next_of_open.push(Reverse((batch.event.order(), self.open.len())));
                self.open.push(batch);
            }
        }
    }
}

impl Iterator for OrderedEvents {
    type Item = BareEvent;

    fn next(&mut self) -> Option<BareEvent> {
        self.open_due_batches();
        let mut next = self.next_of_open.peek_mut()?;
        let Reverse((order, index)) = &mut *next;
        let batch = &mut self.open[*index];
        let event = batch.event;
        if batch.advance() {
            *order = batch.event.order();
        } else {
            PeekMut::pop(next);
        }
        Some(event)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scattered_events() -> Vec<BareEvent> {
        let event = |number: u64| {
            let start = (number * 7919 % 30_011) as i64 * 1000 - 5000;
            let interval = Interval { start, end: start + (number % 900) as i64 };
            BareEvent { interval, kind: (number % 5) as u32, correlation: number % 3 * number, amount: number % 2 }
        };
        (0..30_011).map(event).collect()
    }

    fn packed(events: &[BareEvent]) -> PackedEvents {
        let mut packed = PackedEvents::default();
        events.iter().for_each(|event| packed.push(*event));
        packed
    }

    #[test]
    fn events_come_back_whole_and_in_order() {
        let mut events = scattered_events();
        let ordered: Vec<_> = packed(&events).into_ordered().collect();
        events.sort_by_key(BareEvent::order);
        assert_eq!(ordered, events);
    }

    #[test]
    fn dropping_a_batch_keeps_every_earlier_event() {
        let mut events = scattered_events();
        events.sort_by_key(BareEvent::order);
        let mut packed = packed(&events);
        let (before, horizon) = (packed.bytes(), packed.latest_batch().unwrap());
        assert!(packed.take_batches_from(horizon).into_ordered().all(|event| event.interval.start >= horizon));
        assert!(packed.bytes() < before);
        let is_early = |event: &BareEvent| event.interval.start < horizon;
        assert!(packed.into_ordered().filter(is_early).eq(events.into_iter().filter(is_early)));
    }
}
