//! Joins page faults and their migrations into the stretches of time that they fill.

use std::iter::Peekable;

use crate::trace::{events::Interval, packed::OrderedEvents};

/// Faults that follow within this time are one burst. Measured on an H100: the driver takes up to 300 µs between two
/// migrations of a burst, which is far longer than the migrations themselves.
const LONGEST_PAUSE_NANOSECONDS: i64 = 500_000;

pub struct FaultBursts {
    faults: Peekable<OrderedEvents>,
}

impl FaultBursts {
    pub fn new(faults: OrderedEvents) -> Self {
        Self { faults: faults.peekable() }
    }
}

impl Iterator for FaultBursts {
    type Item = Interval;

    fn next(&mut self) -> Option<Interval> {
        let mut burst = self.faults.next()?.interval;
        while let Some(fault) =
            self.faults.next_if(|fault| fault.interval.start - burst.end <= LONGEST_PAUSE_NANOSECONDS)
        {
            burst = burst.joined(fault.interval);
        }
        Some(burst)
    }
}
