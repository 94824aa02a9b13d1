//! The events of one process, while its file is being read.

use offlens_model::{CallKind, Names, Position};
use offlens_readers::importing::ProfilerSection;

use super::{
    events::{DeviceEvent, DeviceWork, HostEvent, HostRole, Interval},
    kinds::EventKinds,
    overflow::Overflow,
    packed::{BareEvent, PackedEvents},
};

/// A shorter call that neither gives the GPU work nor waits for it is only summed. Judged: such calls are the commonest
/// events of many traces, and naming one explains nothing.
const SHORTEST_KEPT_CALL_NANOSECONDS: i64 = 2000;
/// Times within this of zero can be subtracted and added without overflow. It is 146 years.
const LARGEST_TIME: i64 = i64::MAX / 2 - 1;

const DAMAGED_EVENT: &str = "An event ends before it starts, or has an impossible time. offlens leaves the event out, so the totals are \
     too low.";

pub struct ProcessTrace {
    /// The importer fills in what the file says of the process and its device.
    pub report: ProfilerSection,
    pub(super) kinds: EventKinds,
    pub(super) device_events: PackedEvents,
    pub(super) host_events: PackedEvents,
    /// The page faults and the migrations that they caused, once more, so that their bursts can be found ahead.
    pub(super) faults: PackedEvents,

    pub(super) overflow: Overflow,
    /// Events from this time on are only summed, for lack of room.
    pub(super) horizon: i64,
}

impl ProcessTrace {
    pub(super) fn new(report: ProfilerSection) -> Self {
        Self {
            report,
            kinds: EventKinds::default(),
            device_events: PackedEvents::default(),
            host_events: PackedEvents::default(),
            faults: PackedEvents::default(),

            overflow: Overflow::default(),
            horizon: i64::MAX,
        }
    }

    pub(super) fn add_device_event(&mut self, event: DeviceEvent, names: &Names) {
        if !self.accepts(event.at, event.interval) {
            self.report.mark_incomplete(DAMAGED_EVENT, None);
            return;
        }

        let bare = self.kinds.add_device_event(event, names);
        if event.interval.start >= self.horizon {
            self.overflow.add(&bare, &self.kinds);
            return;
        }
        self.device_events.push(bare);
        if let DeviceWork::GpuFault | DeviceWork::CpuFault | DeviceWork::Migration { is_prefetch: false, .. } =
            event.work
        {
            self.faults.push(BareEvent { interval: event.interval, ..BareEvent::default() });
        }
    }

    /// An event with an impossible time is passed over, as is a range that was never closed.
    pub(super) fn add_host_event(&mut self, event: HostEvent, names: &Names) {
        if !self.accepts(event.at, event.interval) {
            return;
        }
        let bare = self.kinds.add_host_event(event, names);
        let kind = &self.kinds.host[bare.kind as usize];
        let is_trivial = matches!(event.role, HostRole::Call { .. } | HostRole::SystemCall)
            && event.interval.nanoseconds() < SHORTEST_KEPT_CALL_NANOSECONDS
            && !kind.issues_work()
            && kind.class.kind != CallKind::Wait;
        if !is_trivial && event.interval.start < self.horizon {
            self.host_events.push(bare);
        }
    }

    fn accepts(&mut self, at: Position, Interval { start, end }: Interval) -> bool {
        let section = self.report.section();
        section.last = section.last.max(at);
        -LARGEST_TIME <= start && start <= end && end <= LARGEST_TIME
    }

    pub(super) fn latest_batch(&self) -> Option<i64> {
        self.device_events.latest_batch().max(self.host_events.latest_batch())
    }

    /// Makes room. The host's events are summed already.
    pub(super) fn only_sum_from(&mut self, horizon: i64) {
        self.horizon = self.horizon.min(horizon);
        self.host_events.take_batches_from(horizon);
        self.faults.take_batches_from(horizon);
        for event in self.device_events.take_batches_from(horizon).into_ordered() {
            self.overflow.add(&event, &self.kinds);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.kinds.bytes() + self.device_events.bytes() + self.host_events.bytes() + self.faults.bytes()
    }

    pub(super) fn first_start(&self) -> Option<i64> {
        let of_host = self.kinds.host.iter().map(|kind| kind.repeats);
        of_host.chain(self.kinds.device.iter().map(|kind| kind.repeats)).map(|repeats| repeats.extent.start).min()
    }
}
