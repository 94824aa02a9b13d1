//! What many events of a process share. Each event keeps only its times, its correlation and one amount.

use offlens_model::{CallKind, Evidence, Layer, NameId, Names, Position, Timing, record::Citation, units};
use offlens_readers::importing::{CallClass, DeviceActivity, classify_activity, classify_call};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    events::{CopyDetails, DeviceEvent, DeviceWork, HostEvent, HostRole, Interval},
    packed::BareEvent,
    seconds,
};

impl DeviceWork {
    /// The figure that may differ from one event to the next.
    pub(super) fn amount(&mut self) -> Option<&mut u64> {
        match self {
            Self::Kernel(launch) => launch.shape.as_mut().map(|shape| &mut shape.blocks),
            Self::Copy(copy) => copy.bytes.as_mut(),
            Self::Migration { bytes, .. } => Some(bytes),
            Self::Fill | Self::Graph | Self::GpuFault | Self::CpuFault => None,
        }
    }
}

impl HostRole {
    fn amount(&mut self) -> Option<&mut u64> {
        match self {
            Self::Call { copy, .. } => copy.as_mut()?.bytes.as_mut(),
            Self::Construct(construct) => construct.address.as_mut(),
            Self::SystemCall | Self::Range | Self::Operator | Self::Profiler => None,
        }
    }
}

/// All events of one kind.
#[derive(Clone, Copy)]
pub struct Repeats {
    pub count: u64,
    pub nanoseconds: i64,
    /// From the first start to the last end.
    pub extent: Interval,
}

impl Repeats {
    fn none_yet(first: Interval) -> Self {
        Self { count: 0, nanoseconds: 0, extent: first }
    }

    fn once(event: Interval) -> Self {
        Self { count: 1, nanoseconds: event.nanoseconds(), extent: event }
    }

    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
        self.extent = self.extent.joined(other.extent);
    }
}

pub struct DeviceKind {
    pub repeats: Repeats,
    /// The file's first event of this kind.
    pub first: DeviceEvent,
    /// The work as it is counted, with the first event's amount. `None` for a runtime's marker.
    work: Option<DeviceWork>,
    first_amount: u64,
}

impl DeviceKind {
    pub fn work_of(&self, event: &BareEvent) -> Option<DeviceWork> {
        let mut work = self.work?;
        if let Some(amount) = work.amount() {
            *amount = event.amount ^ self.first_amount;
        }
        Some(work)
    }

    pub fn is_copy(&self) -> bool {
        matches!(self.first.work, DeviceWork::Copy(_))
    }

    pub fn evidence(&self, names: &Names, origin: i64) -> Evidence {
        let size =
            |bytes: Option<u64>| bytes.map_or(String::new(), |bytes| format!(" of {} bytes", units::count(bytes)));
        let what = match self.first.work {
            DeviceWork::Kernel(launch) => {
                let shape = launch.shape.map(|shape| format!(" <<<{}, {}>>>", shape.blocks, shape.threads));
                format!("kernel{} {}", shape.unwrap_or_default(), &*names.get(launch.name))
            }
            DeviceWork::Copy(copy) => format!("copy{}", size(copy.bytes)),
            DeviceWork::Migration { bytes, .. } => format!("migration{}", size(Some(bytes))),
            DeviceWork::Fill => "fill".into(),
            DeviceWork::Graph => "graph".into(),
            DeviceWork::GpuFault => "page fault of the GPU".into(),
            DeviceWork::CpuFault => "page fault of the CPU".into(),
        };
        describe(self.first.at, self.first.interval, origin, &what)
    }
}

/// Such files have no lines to quote, so an event is written out.
fn describe(at: Position, interval: Interval, origin: i64, what: &str) -> Evidence {
    let (start, length) = (seconds(interval.start - origin), units::seconds(seconds(interval.nanoseconds())));
    Citation { at, text: &format!("at {start:.6} s for {length}: {what}") }.evidence()
}

/// Runtimes fill and copy with kernels of their own.
fn as_counted(work: DeviceWork, names: &Names) -> Option<DeviceWork> {
    let DeviceWork::Kernel(launch) = work else { return Some(work) };
    match classify_activity(&names.get(launch.name)) {
        DeviceActivity::Fill => Some(DeviceWork::Fill),
        DeviceActivity::Copy(direction, _) => {
            Some(DeviceWork::Copy(CopyDetails { direction: Some(direction), ..CopyDetails::default() }))
        }
        DeviceActivity::Nothing => None,
        _ => Some(work),
    }
}

pub struct HostKind {
    /// The file's first event of this kind.
    pub first: HostEvent,
    first_amount: u64,
    /// Threads are numbered from zero.
    pub thread: usize,
    pub class: CallClass,
    pub launches_graph: bool,
    pub repeats: Repeats,
    pub time: Option<Timing>,
}

impl HostKind {
    pub fn role_of(&self, event: &BareEvent) -> HostRole {
        let mut role = self.first.role;
        if let Some(amount) = role.amount() {
            *amount = event.amount ^ self.first_amount;
        }
        role
    }

    /// Whether it is a call that gives the GPU work.
    pub fn issues_work(&self) -> bool {
        use CallKind::{AsyncCopy, Copy, Fill, Launch, Prefetch};
        matches!(self.first.role, HostRole::Call { .. })
            && matches!(self.class.kind, Launch | Copy(_) | AsyncCopy(_) | Fill | Prefetch)
    }

    /// Whether it is a call that can block until the GPU is done.
    pub fn may_wait(&self) -> bool {
        matches!(self.first.role, HostRole::Call { .. })
            && matches!(self.class.kind, CallKind::Wait | CallKind::Copy(_))
    }

    pub fn evidence(&self, names: &Names, origin: i64) -> Evidence {
        describe(self.first.at, self.first.interval, origin, &names.get(self.first.name))
    }
}

fn class_of(event: &HostEvent, names: &Names) -> CallClass {
    let known_or = |layer| classify_call(&names.get(event.name)).unwrap_or(CallClass::other(layer));
    match event.role {
        HostRole::Call { .. } => known_or(Layer::Api),
        HostRole::Construct(_) => known_or(Layer::Construct),
        HostRole::SystemCall | HostRole::Profiler => CallClass::other(Layer::System),
        HostRole::Range | HostRole::Operator => CallClass::other(Layer::Range),
    }
}

#[derive(Default)]
pub struct EventKinds {
    pub device: Vec<DeviceKind>,
    pub host: Vec<HostKind>,
    device_indices: FxHashMap<(DeviceWork, u32, u32), u32>,
    host_indices: FxHashMap<(NameId, HostRole, u64), u32>,
    threads: FxHashMap<u64, usize>,
}

impl EventKinds {
    pub fn thread_count(&self) -> usize {
        self.threads.len()
    }

    pub fn devices_with_kernels(&self) -> u32 {
        let kernels = self.device.iter().filter(|kind| matches!(kind.work, Some(DeviceWork::Kernel(_))));
        kernels.map(|kind| kind.first.device).collect::<FxHashSet<u32>>().len() as u32
    }

    /// About the memory that the kinds take, with their indices.
    pub fn bytes(&self) -> usize {
        2 * (self.device.capacity() * size_of::<DeviceKind>() + self.host.capacity() * size_of::<HostKind>())
    }

    pub fn add_device_event(&mut self, event: DeviceEvent, names: &Names) -> BareEvent {
        let mut shared = event.work;
        let amount = shared.amount().map_or(0, std::mem::take);
        let kind = *self.device_indices.entry((shared, event.device, event.stream)).or_insert_with(|| {
            names.count_row();
            let (repeats, work) = (Repeats::none_yet(event.interval), as_counted(event.work, names));
            self.device.push(DeviceKind { repeats, first: event, work, first_amount: amount });
            self.device.len() as u32 - 1
        });
        self.device[kind as usize].repeats.add(Repeats::once(event.interval));
        let amount = amount ^ self.device[kind as usize].first_amount;
        BareEvent { interval: event.interval, kind, correlation: event.correlation.unwrap_or(0), amount }
    }

    pub fn add_host_event(&mut self, event: HostEvent, names: &Names) -> BareEvent {
        let HostEvent { interval, name, thread, role: mut shared, .. } = event;
        let amount = shared.amount().map_or(0, std::mem::take);
        let correlation = match &mut shared {
            HostRole::Call { correlation, .. } => correlation.take().unwrap_or(0),
            _ => 0,
        };
        let index = *self.host_indices.entry((name, shared, thread)).or_insert_with(|| {
            names.count_row();
            let next_thread = self.threads.len();
            self.host.push(HostKind {
                first: event,
                first_amount: amount,
                thread: *self.threads.entry(thread).or_insert(next_thread),
                class: class_of(&event, names),
                launches_graph: names.get(name).contains("GraphLaunch"),
                repeats: Repeats::none_yet(interval),
                time: None,
            });
            self.host.len() as u32 - 1
        });
        let kind = &mut self.host[index as usize];
        kind.repeats.add(Repeats::once(interval));
        Timing::accumulate(&mut kind.time, Some(Timing::single(seconds(interval.nanoseconds()))));

        BareEvent { interval, kind: index, correlation, amount: amount ^ kind.first_amount }
    }
}
