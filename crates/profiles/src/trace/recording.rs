//! Adds the events of a replay to the sums of their section.

use offlens_model::{
    Cause, Direction, Evidence, NameId, Names, ProgrammingModel, Resources, Shape, Timing,
    record::{ArrayRef, Citation, CopyRecord, FULL_PIECE_BYTES, LaunchRecord, Occurrence},
};
use offlens_readers::importing::{DeviceActivity, ProfilerSection};

use rustc_hash::FxHashMap;

use super::{
    events::{Construct, CopyDetails, DeviceWork, HostRole},
    kinds::EventKinds,
    overflow::SummedWork,
    packed::BareEvent,
    requests::Request,
    seconds,
};

/// Judged: a saving that is priced on all of a kernel's time is then at most a quarter too high.
const MIN_SHARE_OF_DOMINANT_SHAPE: f64 = 0.8;

fn cite(evidence: &Evidence) -> Citation<'_> {
    Citation { at: evidence.at, text: &evidence.text }
}

/// The work, with what its own record leaves open filled in from the call that asked for it.
pub fn completed(work: DeviceWork, request: Option<&Request>) -> DeviceWork {
    let (DeviceWork::Copy(own), Some(asked)) = (work, request.and_then(|request| request.copy)) else { return work };
    DeviceWork::Copy(CopyDetails {
        direction: own.direction.or(asked.direction),
        memory: own.memory.or(asked.memory),
        bytes: own.bytes.or(asked.bytes),
    })
}

fn copy_record(copy: CopyDetails, construct: Construct) -> CopyRecord {
    CopyRecord {
        direction: copy.direction.unwrap_or(Direction::Other),
        array: ArrayRef { name: construct.array, address: construct.address, bytes: copy.bytes, spelling: None },
        site: construct.site,
        cause: construct.cause,
        memory: copy.memory,
        ..CopyRecord::default()
    }
}

pub struct Recording {
    pub report: ProfilerSection,
    /// The time that is shown as zero.
    origin: i64,
    /// One for each kind of the device's events.
    evidence: Vec<Evidence>,
    /// For each kind of the host's events, the nanoseconds that lie inside another of that kind.
    nested: Vec<i64>,
    /// By kernel and by the bits in its numbers of blocks and threads: the seconds of such launches, and the first shape.
    shapes: FxHashMap<(NameId, [u32; 2]), (f64, Shape)>,
    /// The latest work, if it was a copy that filled the runtime's buffer and so may go on. It has no address.
    unfinished_copy: Option<(Option<Direction>, Construct)>,
}

impl Recording {
    pub fn new(report: ProfilerSection, kinds: &EventKinds, names: &Names, origin: i64) -> Self {
        let evidence = kinds.device.iter().map(|kind| kind.evidence(names, origin)).collect();
        Self {
            report,
            origin,
            evidence,
            nested: vec![0; kinds.host.len()],
            shapes: FxHashMap::default(),
            unfinished_copy: None,
        }
    }

    pub fn add_work(&mut self, names: &Names, event: &BareEvent, stream: u32, work: DeviceWork, construct: Construct) {
        let cite = cite(&self.evidence[event.kind as usize]);
        let length = seconds(event.interval.nanoseconds());
        let time = Some(Timing::single(length));
        let occurrence = Occurrence::At { start: seconds(event.interval.start - self.origin), stream };
        let recorder = &mut self.report.recorder;
        let unfinished_copy = self.unfinished_copy.take();
        match work {
            DeviceWork::Kernel(launch) => {
                let (name, site, shape) = (Some(launch.name), construct.site, launch.shape);
                if let Some(shape) = shape {
                    let class = [shape.blocks, shape.threads].map(u64::leading_zeros);
                    self.shapes.entry((launch.name, class)).or_insert((0.0, shape)).0 += length;
                }
                let kernel = recorder.launch(
                    names,
                    &cite,
                    LaunchRecord { name, site, shape, time, occurrence, reduction: false },
                );
                let Resources { registers, shared_bytes, scratch_bytes, .. } = &mut kernel.resources;
                *registers = launch.registers.max(*registers);
                *shared_bytes = launch.shared_bytes.map(u64::from).max(*shared_bytes);
                *scratch_bytes = launch.scratch_bytes.map(u64::from).max(*scratch_bytes);
            }
            DeviceWork::Copy(copy) => {
                let this_copy = Some((copy.direction, Construct { address: None, ..construct }));
                let piece_bytes =
                    copy.bytes.filter(|bytes| construct.site.is_some() && bytes <= FULL_PIECE_BYTES.end());
                if piece_bytes.is_some_and(|bytes| FULL_PIECE_BYTES.contains(&bytes)) {
                    self.unfinished_copy = this_copy;
                }
                if let Some(bytes) = piece_bytes.filter(|_| unfinished_copy == this_copy) {
                    recorder.next_piece(bytes, time, occurrence);
                } else {
                    recorder.copy(names, &cite, CopyRecord { time, occurrence, ..copy_record(copy, construct) });
                }
            }
            DeviceWork::Migration { direction, bytes, .. } => {
                let array = ArrayRef { bytes: Some(bytes), ..ArrayRef::default() };
                let cause = Cause::Migration;
                recorder.copy(
                    names,
                    &cite,
                    CopyRecord { direction, array, cause, time, occurrence, ..CopyRecord::default() },
                );
            }
            DeviceWork::Fill => recorder.fill(&cite, time, occurrence),
            DeviceWork::GpuFault => self.report.count_faults(&cite, DeviceActivity::GpuFault, 1, Some(length)),
            DeviceWork::CpuFault => self.report.count_faults(&cite, DeviceActivity::CpuFault, 1, None),
            DeviceWork::Graph => {}
        }
    }

    /// Adds work that has lost its place in time, and with it the arrays and lines of its calls.
    pub fn add_summed_work(&mut self, names: &Names, summed: &SummedWork) {
        let cite = cite(&self.evidence[summed.kind as usize]);
        let (count, time, occurrence) = (summed.size.count, Some(summed.time), Occurrence::Summed(summed.size.count));
        let recorder = &mut self.report.recorder;
        let (copy, cause) = match summed.work {
            DeviceWork::Kernel(launch) => {
                let (name, shape) = (Some(launch.name), launch.shape);
                recorder.launch(
                    names,
                    &cite,
                    LaunchRecord { name, shape, time, occurrence, ..LaunchRecord::default() },
                );
                return;
            }
            DeviceWork::Copy(copy) => (copy, Cause::Unknown),
            DeviceWork::Migration { direction, bytes, .. } => {
                (CopyDetails { direction: Some(direction), memory: None, bytes: Some(bytes) }, Cause::Migration)
            }
            DeviceWork::Fill => return recorder.fill(&cite, time, occurrence),
            DeviceWork::GpuFault => {
                return self.report.count_faults(&cite, DeviceActivity::GpuFault, count, Some(summed.time.seconds));
            }
            DeviceWork::CpuFault => return self.report.count_faults(&cite, DeviceActivity::CpuFault, count, None),
            DeviceWork::Graph => return,
        };
        let all = CopyDetails { bytes: copy.bytes.and(Some(summed.size.bytes)), ..copy };
        let row = recorder.copy(
            names,
            &cite,
            CopyRecord { time, occurrence, cause, ..copy_record(all, Construct::default()) },
        );
        if all.bytes.is_some() {
            row.add_sizes(summed.size);
        }
    }

    /// Counts a copy that the file shows only as a call.
    pub fn add_untimed_copy(&mut self, names: &Names, evidence: &Evidence, copy: CopyDetails, construct: Construct) {
        self.report.recorder.copy(names, &cite(evidence), copy_record(copy, construct));
    }

    /// A kernel has the shape of its largest launch, which would hide that its time goes to launches on a few blocks.
    pub fn prefer_dominant_shapes(&mut self, names: &Names) {
        for (&(name, _), &(seconds, shape)) in &self.shapes {
            if let Some(kernel) = self.report.recorder.kernel_named(names, name, None)
                && kernel.time.is_some_and(|time| seconds >= MIN_SHARE_OF_DOMINANT_SHAPE * time.seconds)
                && kernel.shape.is_some_and(|largest| !largest.is_like(shape))
            {
                kernel.shape = Some(shape);
            }
        }
    }

    /// An operator can call itself, and its time then counts once.
    pub fn leave_out_of_sums(&mut self, event: &BareEvent) {
        let nested = &mut self.nested[event.kind as usize];
        *nested = nested.saturating_add(event.interval.nanoseconds());
    }

    pub fn add_host_sums(&mut self, kinds: &EventKinds, names: &mut Names) {
        for (kind, &nested) in kinds.host.iter().zip(&self.nested) {
            if let Some(time) = kind.time
                && kind.first.role != HostRole::Profiler
            {
                let (evidence, name) = (kind.evidence(names, self.origin), names.get(kind.first.name));
                let time = Timing { seconds: (time.seconds - seconds(nested)).max(0.0), ..time };
                self.report.add_call(names, &cite(&evidence), &name, kind.class, kind.repeats.count, time);
                if name.starts_with("aten::") {
                    self.report.section().platform.programming_model = Some(ProgrammingModel::PyTorch);
                }
            }
        }
    }
}
