//! Sums the GPU's events for which there is no room to put them in order.

use offlens_model::{SizeBin, Timing};
use rustc_hash::FxHashMap;

use super::{events::DeviceWork, kinds::EventKinds, packed::BareEvent, seconds};

/// Events of one kind and of about one size.
pub struct SummedWork {
    pub kind: u32,
    /// The first of them.
    pub work: DeviceWork,
    pub time: Timing,
    pub size: SizeBin,
}

#[derive(Default)]
pub struct Overflow {
    pub sums: Vec<SummedWork>,
    /// By kind, and by the bits in the bytes or the blocks.
    indices: FxHashMap<(u32, u8), usize>,
}

impl Overflow {
    pub fn add(&mut self, event: &BareEvent, kinds: &EventKinds) {
        let Some(mut work) = kinds.device[event.kind as usize].work_of(event) else { return };
        let size = SizeBin::of_one(work.amount().map_or(0, |amount| *amount), seconds(event.interval.nanoseconds()));
        let time = Timing::single(size.seconds);
        let index = *self.indices.entry((event.kind, size.class)).or_insert(self.sums.len());
        match self.sums.get_mut(index) {
            Some(sum) => {
                sum.time.add(time);
                sum.size.add(size);
            }
            None => self.sums.push(SummedWork { kind: event.kind, work, time, size }),
        }
    }
}
