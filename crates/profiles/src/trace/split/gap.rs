//! Explains one gap in the GPU's work by what the CPU did meanwhile.

use offlens_model::{CallKind, ShortGaps, TimePart};

use super::ledger::Ledger;
use crate::trace::{
    events::{HostRole, Interval},
    kinds::HostKind,
    seconds,
    threads::Stretch,
};

/// From this length on, the CPU's time is work of its own and no longer the price of a launch. Judged: even Python
/// gets from one launch to the next in less.
const LONG_NANOSECONDS: i64 = 100_000;

/// Judged: a launch or a wake-up that takes this long loads code, or waits for something else than this GPU.
const STALL_NANOSECONDS: i64 = 1_000_000;

/// Time in which the GPU has nothing to do.
pub struct Gap<'a> {
    pub time: Interval,
    /// What the thread that ends the gap did during it.
    pub stretches: &'a [Stretch],
    /// When the CPU asked for the work that ends the gap.
    pub asked_at: Option<i64>,
    /// The kind of that work.
    pub waiting_work: Option<u32>,
    /// The part for the time that the CPU takes to stage a copy.
    pub copy_part: TimePart,
}

/// Time of one part and place.
#[derive(Clone, Copy)]
pub struct Piece {
    part: TimePart,
    place: u32,
    nanoseconds: i64,
}

impl Gap<'_> {
    /// Enters the gap, and returns it if it is a short one. `pieces` is room to work in.
    pub fn enter(&self, ledger: &mut Ledger, kinds: &[HostKind], pieces: &mut Vec<Piece>) -> Option<ShortGaps> {
        pieces.clear();
        for stretch in self.stretches {
            let (part, nanoseconds) = (self.part_of(stretch, kinds), stretch.nanoseconds);
            pieces.push(Piece { part, place: ledger.add(part, stretch.activity, nanoseconds), nanoseconds });
        }
        join_alike(pieces);
        self.draw(ledger, pieces);

        let [overhead, cpu] = [TimePart::Overhead, TimePart::Cpu].map(|part| sum_of(pieces, part));
        if cpu >= LONG_NANOSECONDS {
            for piece in pieces.iter().filter(|piece| piece.part == TimePart::Cpu) {
                ledger.count_wait(piece.place, piece.nanoseconds, self.waiting_work);
            }
        }
        let first_call = self.stretches.first().and_then(|stretch| stretch.activity.call);
        let is_after_wait = first_call.is_some_and(|call| kinds[call as usize].may_wait());
        (cpu < LONG_NANOSECONDS && overhead < STALL_NANOSECONDS).then(|| ShortGaps {
            count: 1,
            after_waits: is_after_wait.into(),
            overhead_seconds: seconds(overhead),
            cpu_seconds: seconds(cpu),
        })
    }

    fn part_of(&self, stretch: &Stretch, kinds: &[HostKind]) -> TimePart {
        let kind_of = |kind: Option<u32>| kind.map(|kind| &kinds[kind as usize]);
        let (call, operator) = (kind_of(stretch.activity.call), kind_of(stretch.activity.operator));
        let is_in_copy = call.is_some_and(|call| matches!(call.class.kind, CallKind::Copy(_) | CallKind::AsyncCopy(_)));
        // Between its calls, an offload runtime looks arrays up or moves them through its own buffers.
        let is_in_runtime =
            call.is_none() && operator.is_some_and(|operator| matches!(operator.first.role, HostRole::Construct(_)));
        let is_queued = self.asked_at.is_some_and(|asked_at| stretch.start >= asked_at);
        if stretch.activity.in_profiler {
            TimePart::Profiler
        } else if (is_in_copy || is_in_runtime) && stretch.nanoseconds >= LONG_NANOSECONDS {
            self.copy_part
        } else if is_queued || is_in_runtime || call.is_some_and(|call| call.issues_work() || call.may_wait()) {
            TimePart::Overhead
        } else {
            TimePart::Cpu
        }
    }

    /// One span for each part, in the order in which they usually come.
    fn draw(&self, ledger: &mut Ledger, pieces: &[Piece]) {
        let mut start = self.time.start;
        for part in [TimePart::Profiler, TimePart::Cpu, self.copy_part, TimePart::Overhead] {
            let of_part = pieces.iter().filter(|piece| piece.part == part);
            if let Some(longest) = of_part.max_by_key(|piece| piece.nanoseconds) {
                let end = start + sum_of(pieces, part);
                ledger.draw(part, longest.place, Interval { start, end });
                start = end;
            }
        }
    }
}

fn join_alike(pieces: &mut Vec<Piece>) {
    pieces.sort_unstable_by_key(|piece| (piece.part as u8, piece.place));
    pieces.dedup_by(|later, earlier| {
        let is_alike = (later.part, later.place) == (earlier.part, earlier.place);
        if is_alike {
            earlier.nanoseconds += later.nanoseconds;
        }
        is_alike
    });
}

fn sum_of(pieces: &[Piece], part: TimePart) -> i64 {
    pieces.iter().filter(|piece| piece.part == part).map(|piece| piece.nanoseconds).sum()
}
