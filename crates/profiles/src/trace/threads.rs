//! Follows what each thread of the CPU is doing.

use super::{
    events::{Construct, HostRole},
    kinds::HostKind,
    packed::BareEvent,
};

/// Judged: deeper than any program nests its ranges. It keeps events that never end from taking quadratic time.
const DEEPEST_NESTING: usize = 64;

/// The events that a thread is in, as indices of their kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Activity {
    /// The innermost range.
    pub range: Option<u32>,
    /// The outermost operator or construct, which is the one that the program wrote.
    pub operator: Option<u32>,
    /// The outermost call.
    pub call: Option<u32>,
    pub in_profiler: bool,
}

struct OpenEvent {
    end: i64,
    kind: u32,
    role: HostRole,
}

/// Time that a thread spent on one activity while the GPU idled.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub start: i64,
    pub nanoseconds: i64,
    pub activity: Activity,
}

pub struct Thread {
    /// Outer events come first.
    open: Vec<OpenEvent>,
    now: i64,
    /// What the thread has done since `idle_since`.
    stretches: Vec<Stretch>,
    idle_since: i64,
    /// The number of stretches at which those of one activity are joined.
    join_at: usize,
}

/// Judged: the calls that ask for the GPU's next work lie among so many of the last stretches.
const STRETCHES_KEPT_APART: usize = 1024;

impl Default for Thread {
    fn default() -> Self {
        Self { open: Vec::new(), now: i64::MIN, stretches: Vec::new(), idle_since: i64::MIN, join_at: 0 }
    }
}

impl Thread {
    pub fn begin(&mut self, event: &BareEvent, kind: &HostKind) {
        if self.open.len() < DEEPEST_NESTING {
            self.open.push(OpenEvent { end: event.interval.end, kind: event.kind, role: kind.role_of(event) });
        }
    }

    pub fn is_in(&self, kind: u32) -> bool {
        self.open.iter().any(|event| event.kind == kind)
    }

    /// Moves on to `time`, and notes what the thread did after `idle_since`.
    pub fn advance(&mut self, time: i64, idle_since: i64) {
        if idle_since != self.idle_since {
            self.idle_since = idle_since;
            self.stretches.clear();
            self.join_at = 2 * STRETCHES_KEPT_APART;
        }
        self.now = self.now.max(idle_since.min(time));
        loop {
            let now = self.now;
            self.open.retain(|event| event.end > now);
            if now >= time {
                return;
            }
            self.now = self.open.iter().map(|event| event.end).fold(time, i64::min);
            self.stretches.push(Stretch { start: now, nanoseconds: self.now - now, activity: self.activity() });
            if self.stretches.len() >= self.join_at {
                self.join_early_stretches();
            }
        }
    }

    /// A thread can make millions of calls while the GPU idles once.
    fn join_early_stretches(&mut self) {
        let latest = self.stretches.split_off(self.stretches.len() - STRETCHES_KEPT_APART);
        self.stretches.sort_by_key(|stretch| stretch.activity);
        self.stretches.dedup_by(|later, earlier| {
            let is_same = later.activity == earlier.activity;
            if is_same {
                earlier.nanoseconds += later.nanoseconds;
            }
            is_same
        });
        self.stretches.extend(latest);
        self.join_at = 2 * self.stretches.len();
    }

    pub fn stretches(&self) -> &[Stretch] {
        &self.stretches
    }

    pub fn activity(&self) -> Activity {
        let mut activity = Activity::default();
        for event in &self.open {
            match event.role {
                HostRole::Range => activity.range = Some(event.kind),
                HostRole::Operator | HostRole::Construct(_) => {
                    activity.operator = activity.operator.or(Some(event.kind))
                }
                HostRole::Call { .. } | HostRole::SystemCall => activity.call = activity.call.or(Some(event.kind)),
                HostRole::Profiler => activity.in_profiler = true,
            }
        }
        activity
    }

    /// The innermost construct.
    pub fn construct(&self) -> Option<Construct> {
        self.open.iter().rev().find_map(|event| match event.role {
            HostRole::Construct(construct) => Some(construct),
            _ => None,
        })
    }
}
