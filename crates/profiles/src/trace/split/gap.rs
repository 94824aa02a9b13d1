//! Explains one gap in the GPU's work by what the CPU did meanwhile.

use offlens_model::{CallKind, ShortGaps, TimePart, record::FULL_PIECE_BYTES};

use super::{ledger::Ledger, part_of};
use crate::trace::{
    events::{DeviceWork, HostRole, Interval},
    kinds::HostKind,
    seconds,
    threads::Stretch,
};

/// From this length on, the CPU's time is work of its own and no longer the price of a launch. Judged: even Python
/// gets from one launch to the next in less.
const LONG_NANOSECONDS: i64 = 100_000;

/// Judged: a launch or a wake-up that takes this long loads code, or waits for something else than this GPU.
const STALL_NANOSECONDS: i64 = 1_000_000;

/// Judged: a smaller copy costs the CPU its call, whatever its size.
const MIN_STAGED_BYTES: u64 = 128 << 10;
/// Judged: any host copies more bytes a second than this, even into memory that was never touched.
const MIN_STAGING_RATE: f64 = 5e8;

/// Time in which the GPU has nothing to do.
pub struct Gap<'a> {
    pub time: Interval,
    /// What the thread that ends the gap did during it.
    pub stretches: &'a [Stretch],
    /// When the CPU asked for the work that ends the gap.
    pub asked_at: Option<i64>,
    /// The kind of that work.
    pub waiting_work: Option<u32>,
    /// The copies over the link that begin and that end the gap.
    pub copy_before: Option<LinkCopy>,
    pub copy_after: Option<LinkCopy>,
}

#[derive(Clone, Copy)]
pub struct LinkCopy {
    pub part: TimePart,
    pub bytes: Option<u64>,
}

impl LinkCopy {
    pub fn of(work: DeviceWork) -> Option<Self> {
        let DeviceWork::Copy(copy) = work else { return None };
        let part = part_of(work).filter(|part| matches!(part, TimePart::Uploads | TimePart::Downloads))?;
        Some(Self { part, bytes: copy.bytes })
    }
    /// Whether the CPU can have spent this long moving the copy's bytes through a pinned buffer.
    fn explains(self, nanoseconds: i64) -> bool {
        match self.bytes {
            Some(bytes) => bytes >= MIN_STAGED_BYTES && seconds(nanoseconds) <= bytes as f64 / MIN_STAGING_RATE,
            None => (LONG_NANOSECONDS..STALL_NANOSECONDS).contains(&nanoseconds),
        }
    }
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
        let mut calls = self.stretches.iter().filter_map(|stretch| stretch.activity.call);
        let allocates =
            calls.any(|call| matches!(kinds[call as usize].class.kind, CallKind::Allocate | CallKind::Free));
        let is_wait = cpu >= LONG_NANOSECONDS || allocates;
        if is_wait {
            for piece in pieces.iter().filter(|piece| piece.part == TimePart::Cpu) {
                ledger.count_wait(piece.place, piece.nanoseconds, self.waiting_work);
            }
        }
        self.count_late_start(ledger, kinds);
        let first_call = self.stretches.first().and_then(|stretch| stretch.activity.call);
        let is_after_wait = first_call.is_some_and(|call| kinds[call as usize].may_wait());
        (!is_wait && overhead < STALL_NANOSECONDS).then(|| ShortGaps {
            count: 1,
            after_waits: is_after_wait.into(),
            overhead_seconds: seconds(overhead),
            cpu_seconds: seconds(cpu),
        })
    }

    fn count_late_start(&self, ledger: &mut Ledger, kinds: &[HostKind]) {
        let is_after_its_call = |stretch: &&Stretch| {
            self.asked_at.is_some_and(|asked_at| stretch.start > asked_at)
                && !stretch.activity.in_profiler
                && !stretch.activity.call.is_some_and(|call| kinds[call as usize].issues_work())
        };
        let delay: i64 = self.stretches.iter().filter(is_after_its_call).map(|stretch| stretch.nanoseconds).sum();
        if delay >= STALL_NANOSECONDS {
            ledger.late_starts.count += 1;
            ledger.late_starts.seconds += seconds(delay);
        }
    }

    /// The full piece beside the gap, if that lies between two pieces of an array which an offload runtime stages.
    fn staged_piece(&self) -> Option<LinkCopy> {
        let (before, after) = (self.copy_before?, self.copy_after?);
        let is_full = before.bytes.is_some_and(|bytes| FULL_PIECE_BYTES.contains(&bytes));
        (is_full && before.part == after.part).then_some(before)
    }

    fn part_of(&self, stretch: &Stretch, kinds: &[HostKind]) -> TimePart {
        let kind_of = |kind: Option<u32>| kind.map(|kind| &kinds[kind as usize]);
        let (call, operator) = (kind_of(stretch.activity.call), kind_of(stretch.activity.operator));

        // Between its calls, an offload runtime looks arrays up or moves them through its own buffers.
        let is_in_runtime =
            call.is_none() && operator.is_some_and(|operator| matches!(operator.first.role, HostRole::Construct(_)));
        let is_queued = self.asked_at.is_some_and(|asked_at| stretch.start >= asked_at);
        let copy = match call {
            Some(call) if !matches!(call.class.kind, CallKind::Copy(_) | CallKind::AsyncCopy(_)) => None,
            Some(_) if is_queued => self.copy_after,
            Some(call) => self.copy_before.or(self.copy_after).or(copy_of_call(call)),
            None if is_in_runtime && stretch.nanoseconds >= LONG_NANOSECONDS => {
                self.copy_after.filter(|copy| copy.part == TimePart::Uploads).or(self.copy_before)
            }
            None => self.staged_piece().filter(|_| stretch.nanoseconds >= LONG_NANOSECONDS),
        };
        if stretch.activity.in_profiler {
            TimePart::Profiler
        } else if let Some(copy) = copy.filter(|copy| copy.explains(stretch.nanoseconds)) {
            copy.part
        } else if is_queued || is_in_runtime || call.is_some_and(|call| call.issues_work() || call.may_wait()) {
            TimePart::Overhead
        } else {
            TimePart::Cpu
        }
    }

    /// One span for each part, in the order in which they usually come.
    fn draw(&self, ledger: &mut Ledger, pieces: &[Piece]) {
        let mut start = self.time.start;
        for part in [TimePart::Downloads, TimePart::Profiler, TimePart::Cpu, TimePart::Uploads, TimePart::Overhead] {
            let of_part = pieces.iter().filter(|piece| piece.part == part);
            if let Some(longest) = of_part.max_by_key(|piece| piece.nanoseconds) {
                let end = start + sum_of(pieces, part);
                ledger.draw(part, longest.place, Interval { start, end });
                start = end;
            }
        }
    }
}

/// Some files show a copy only as its call. The first call of its kind stands for all.
fn copy_of_call(call: &HostKind) -> Option<LinkCopy> {
    let HostRole::Call { copy: Some(copy), .. } = call.first.role else { return None };
    LinkCopy::of(DeviceWork::Copy(copy))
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
