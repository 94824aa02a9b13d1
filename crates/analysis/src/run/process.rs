//! One process, as all the sections that describe it tell it together.

use offlens_model::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// All copies in one direction. `None` is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flow {
    pub count: Option<u64>,
    pub bytes: Option<u64>,
    pub seconds: Option<f64>,
    /// Bytes and seconds cover the same copies, but for some that take no time to speak of.
    pub matched: bool,
}

impl Flow {
    pub fn of(section: &Section, direction: Direction) -> Self {
        let rows = || section.gpu.transfers.iter().filter(move |row| row.direction == direction);
        let declared = section.gpu.declared_bytes.map(|bytes| bytes[direction as usize]);
        if rows().next().is_none() {
            let none = section.scope.copies;
            let timed = section.gpu.transfers.iter().any(|row| row.time.is_some()) || !section.scope.runtime;
            let seconds = (none && timed).then_some(0.0);
            return Self { count: none.then_some(0), bytes: declared.or(none.then_some(0)), seconds, matched: none };
        }
        let bytes = declared.or(rows().filter_map(|row| row.bytes).reduce(u64::saturating_add));
        let seconds = rows().filter_map(|row| Some(row.time?.seconds)).reduce(|a, b| a + b);
        let sized = |row: &Transfer| row.bytes.is_some() || row.time.map(|time| 1000.0 * time.seconds) < seconds;
        Self {
            count: rows().try_fold(0, |sum: u64, row| (!row.bundled).then(|| sum.saturating_add(row.count))),
            bytes: bytes.filter(|&bytes| bytes != u64::MAX),
            seconds,
            matched: rows().all(|row| sized(row) && row.time.is_some()),
        }
    }

    /// Bytes per second.
    pub fn rate(&self) -> Option<f64> {
        let (bytes, seconds) = self.bytes.zip(self.seconds)?;
        (self.matched && seconds > 0.0 && bytes > 0).then(|| bytes as f64 / seconds)
    }

    /// Two accounts of the same copies, which are known to agree.
    fn join(self, other: Self) -> Self {
        let (bytes, seconds) = (self.bytes.or(other.bytes), self.seconds.or(other.seconds));
        let crossed = (self.bytes.is_none() || self.seconds.is_none()) && bytes.is_some() && seconds.is_some();
        Self { count: self.count.max(other.count), bytes, seconds, matched: self.matched || crossed }
    }
}

#[derive(Default)]
pub struct Process<'a> {
    pub identity: offlens_model::ProcessIdentity,
    pub sections: Vec<&'a Section>,
    pub scope: Scope,
    /// From the section that knows most of order and place, with times from a profiler's.
    pub kernels: Vec<Kernel>,
    pub launches: Option<u64>,
    pub kernel_seconds: Option<f64>,
    /// Likewise. A row has a time only where that very row was timed; see `Context::copy_seconds`.
    pub transfers: Vec<Transfer>,
    /// Up, then down.
    pub flows: [Flow; 2],
    /// Its events index `kernels`, `transfers` and `allocations`. `None` where order is unknown.
    pub sequence: Option<&'a Sequence>,
    /// Index `transfers`. Empty where order is unknown.
    pub successions: &'a [Succession],
    pub allocations: &'a [Allocation],
    pub peak_device_bytes: Option<u64>,
    /// The section with a `timeline`, whose events index that section's own lists.
    pub timed: Option<&'a Section>,
    pub calls: Vec<&'a HostCall>,
    pub fills: Option<&'a Work>,
    pub paging: Option<&'a Paging>,
    pub tree: &'a [TreeNode],
    pub wall_seconds: Option<f64>,
}

pub(super) fn launches(section: &Section) -> Option<u64> {
    let sum = section.gpu.kernels.iter().map(|kernel| kernel.launches).reduce(u64::saturating_add);
    sum.or(section.scope.launches.then_some(0))
}

pub(super) fn kernel_seconds(section: &Section) -> Option<f64> {
    section.gpu.kernels.iter().filter_map(|kernel| Some(kernel.time?.seconds)).reduce(|a, b| a + b)
}

/// Higher for a section that says more of where and in what order things happened.
fn detail(section: &Section) -> (bool, bool, bool) {
    (!section.scope.replayed, section.scope.runtime, !section.order.sequence.steps.is_empty())
}

impl<'a> Process<'a> {
    /// Joins sections that are known to describe one process.
    pub(super) fn new(mut sections: Vec<&'a Section>) -> Self {
        sections.sort_by_key(|section| std::cmp::Reverse(detail(section)));
        let all = || sections.iter().copied();
        let with_kernels = all().find(|section| !section.gpu.kernels.is_empty());
        let with_copies =
            all().find(|section| section.gpu.transfers.iter().any(|row| row.direction != Direction::Other));
        let lists = [with_kernels, with_copies].into_iter().flatten();
        let ordered = all().find(|section| !section.order.sequence.steps.is_empty()).filter(|&ordered| {
            !ordered.scope.interleaved && lists.clone().all(|section| std::ptr::eq(section, ordered))
        });
        let mut process = Self {
            identity: identity(&sections),
            scope: scope(&sections),
            kernels: with_kernels.map_or_else(Vec::new, |section| section.gpu.kernels.clone()),
            launches: all().filter_map(launches).max(),
            transfers: transfers(with_copies.or(ordered), &sections),
            flows: Direction::BOTH
                .map(|way| all().map(|section| Flow::of(section, way)).reduce(Flow::join).unwrap_or_default()),
            sequence: ordered.map(|section| &section.order.sequence),
            successions: ordered.map_or(&[], |section| &section.order.successions),
            allocations: ordered.or(all().next()).map_or(&[], |section| &section.gpu.allocations),
            peak_device_bytes: ordered.and_then(|section| section.gpu.peak_device_bytes),
            timed: all()
                .filter(|section| !section.order.timeline.spans.is_empty())
                .max_by_key(|section| section.gpu.kernels.len()),
            calls: calls(&sections),
            fills: all().find_map(|section| section.gpu.fills.as_ref()),
            paging: all().find_map(|section| section.gpu.paging.as_ref()),
            tree: all().map(|section| &section.host.tree[..]).find(|tree| !tree.is_empty()).unwrap_or(&[]),
            wall_seconds: all().find_map(|section| section.wall_seconds),
            kernel_seconds: all().find_map(kernel_seconds),
            sections: Vec::new(),
        };
        for section in all().skip(1) {
            process.learn_kernels(&section.gpu.kernels, true);
            process.learn_transfers(&section.gpu.transfers);
        }
        process.infer_causes();
        if process.launches == Some(0) && !process.scope.runtime && !process.scope.incomplete {
            process.kernel_seconds = Some(0.0);
        }
        Self { sections, ..process }
    }

    /// A copy on the line of a kernel comes from that kernel's data clauses.
    fn infer_causes(&mut self) {
        let kernels: FxHashSet<&Location> = self.kernels.iter().filter_map(|kernel| kernel.location.as_ref()).collect();
        for row in self.transfers.iter_mut().filter(|row| row.cause == Cause::Unknown) {
            if row.location.as_ref().is_some_and(|location| kernels.contains(location)) {
                row.cause = Cause::Mapping;
            }
        }
    }

    /// The wall time, unless it was taken with a runtime's trace on, which slows a run down.
    pub fn untraced_wall_seconds(&self) -> Option<f64> {
        self.wall_seconds.filter(|_| !self.scope.runtime)
    }

    /// Adds what another account knows of these kernels, and returns how many of its own it placed.
    /// Times carry over only from the `same_run`; counters from any.
    pub(super) fn learn_kernels(&mut self, others: &[Kernel], same_run: bool) -> usize {
        let (finder, mut placed) = (KernelFinder::new(others), 0);
        for kernel in &mut self.kernels {
            let Some(other) = finder.find(kernel).filter(|_| same_run || kernel.time.is_some()) else { continue };
            placed += 1;
            if same_run && kernel.launches == other.launches && kernel.time.is_none() {
                (kernel.time, kernel.timed_on_host) = (other.time, other.timed_on_host);
            }
            kernel.location = kernel.location.take().or_else(|| other.location.clone());
            kernel.shape = kernel.shape.or(other.shape);
            if kernel.resources == Resources::default() {
                kernel.resources = other.resources.clone();
            }
            kernel.counters = learn_counters(kernel, other);
        }
        placed
    }

    /// Completes rows that are the only ones of their kind in both accounts, as when one file of
    /// a report has the sizes and another the times.
    fn learn_transfers(&mut self, others: &[Transfer]) {
        let kind = |row: &Transfer| (row.direction, row.cause == Cause::Migration);
        let only = |rows: &[Transfer], wanted| {
            let mut found = (0..rows.len()).filter(|&at| kind(&rows[at]) == wanted);
            found.next().filter(|_| found.next().is_none())
        };
        for wanted in Direction::BOTH.into_iter().flat_map(|way| [(way, false), (way, true)]) {
            if let Some((own, other)) = only(&self.transfers, wanted).zip(only(others, wanted)) {
                let (own, other) = (&mut self.transfers[own], &others[other]);
                if own.count == other.count {
                    (own.bytes, own.time) = (own.bytes.or(other.bytes), own.time.or(other.time));
                }
            }
        }
    }

    pub fn flow(&self, direction: Direction) -> Flow {
        self.flows.get(direction as usize).copied().unwrap_or_default()
    }

    pub fn api_calls(&self, kind: CallKind) -> impl Iterator<Item = &'a HostCall> {
        self.calls.iter().copied().filter(move |call| call.layer == Layer::Api && call.kind == kind)
    }

    /// Copies over the link, on the device's clock.
    pub fn copy_seconds(&self) -> Option<f64> {
        self.flows.iter().filter_map(|flow| flow.seconds).reduce(|a, b| a + b)
    }

    /// Fills, and copies that do not cross the link.
    pub fn device_memory_seconds(&self) -> f64 {
        let within = self.transfers.iter().filter(|row| row.direction == Direction::Other).map(|row| row.time);
        within.chain(self.fills.map(|fills| fills.time)).flatten().fold(0.0, |sum, time| sum + time.seconds)
    }

    /// All timed device work. Work on concurrent streams is summed.
    pub fn device_seconds(&self) -> f64 {
        self.kernel_seconds.unwrap_or(0.0) + self.copy_seconds().unwrap_or(0.0) + self.device_memory_seconds()
    }

    /// "rank 3", "process 1402", or the ordinal `index + 1`.
    pub fn label(&self, index: usize) -> String {
        match (self.identity.rank, self.identity.pid) {
            (Some(rank), _) => format!("rank {rank}"),
            (None, Some(pid)) => format!("process {pid}"),
            (None, None) => format!("run {}", index + 1),
        }
    }
}

/// Counts from another run are scaled so that their rates hold, or else their amount per launch.
fn learn_counters(kernel: &Kernel, other: &Kernel) -> Counters {
    let by_time = kernel.time.zip(other.time).filter(|(_, other)| other.seconds > 0.0);
    let scale = by_time
        .map_or(kernel.launches as f64 / other.launches.max(1) as f64, |(own, other)| own.seconds / other.seconds);
    let (own, other) = (&kernel.counters, &other.counters);
    let scaled = |own: Option<f64>, other: Option<f64>| own.or(other.map(|count| count * scale));
    let read = scaled(own.dram_read_bytes, other.dram_read_bytes);
    let written = scaled(own.dram_written_bytes, other.dram_written_bytes);
    Counters {
        fp64: scaled(own.fp64, other.fp64),
        fp32: scaled(own.fp32, other.fp32),
        fp16: scaled(own.fp16, other.fp16),
        dram_bytes: scaled(own.dram_bytes, other.dram_bytes)
            .or(read.zip(written).map(|(read, written)| read + written)),
        dram_read_bytes: read,
        dram_written_bytes: written,
        dram_share: own.dram_share.or(other.dram_share),
        memory_share: own.memory_share.or(other.memory_share),
        compute_share: own.compute_share.or(other.compute_share),
        peak_dram: own.peak_dram.or(other.peak_dram),
        peak_fp64: own.peak_fp64.or(other.peak_fp64),
        peak_fp32: own.peak_fp32.or(other.peak_fp32),
    }
}

fn identity(sections: &[&Section]) -> offlens_model::ProcessIdentity {
    let all = || sections.iter().map(|section| &section.process);
    offlens_model::ProcessIdentity {
        rank: all().find_map(|process| process.rank),
        pid: all().find_map(|process| process.pid),
        command: all().find_map(|process| process.command.clone()),
        host: all().find_map(|process| process.host.clone()),
        input: all().next().map_or(0, |process| process.input),
        merged: all().find_map(|process| process.merged),
    }
}

fn scope(sections: &[&Section]) -> Scope {
    let any = |flag: fn(&Scope) -> bool| sections.iter().any(|section| flag(&section.scope));
    Scope {
        copies: any(|scope| scope.copies),
        launches: any(|scope| scope.launches),
        compilation: false,
        runtime: any(|scope| scope.runtime),
        replayed: !any(|scope| !scope.replayed),
        incomplete: any(|scope| scope.incomplete),
        interleaved: any(|scope| scope.interleaved),
    }
}

/// The copies of one section, and after them those within the device if only another has any.
fn transfers(chosen: Option<&Section>, sections: &[&Section]) -> Vec<Transfer> {
    let mut rows = chosen.map_or_else(Vec::new, |section| section.gpu.transfers.clone());
    let within = |row: &&Transfer| row.direction == Direction::Other;
    let has_some = |rows: &[Transfer]| rows.iter().any(|row| within(&row));
    if let Some(other) = sections.iter().find(|section| has_some(&section.gpu.transfers)).filter(|_| !has_some(&rows)) {
        rows.extend(other.gpu.transfers.iter().filter(within).cloned());
    }
    rows
}

/// Each layer of host calls from the first section that has it.
fn calls<'a>(sections: &[&'a Section]) -> Vec<&'a HostCall> {
    let of_layer = |layer| {
        let has_it = sections.iter().find(|section| section.host.calls.iter().any(|call| call.layer == layer));
        has_it.into_iter().flat_map(|section| &section.host.calls).filter(move |call| call.layer == layer)
    };
    [Layer::Api, Layer::Construct, Layer::Range, Layer::System].into_iter().flat_map(of_layer).collect()
}

/// Finds a kernel in another tool's list: by name, else by label or place where that is unambiguous.
pub(super) struct KernelFinder<'k> {
    named: FxHashMap<&'k str, Option<&'k Kernel>>,
    placed: FxHashMap<(u32, bool), Vec<&'k Kernel>>,
}

impl<'k> KernelFinder<'k> {
    pub(super) fn new(kernels: &'k [Kernel]) -> Self {
        let mut finder = Self { named: FxHashMap::default(), placed: FxHashMap::default() };
        for kernel in kernels {
            finder.named.entry(&kernel.label).and_modify(|found| *found = None).or_insert(Some(kernel));
            if let Some(location) = &kernel.location {
                finder.placed.entry((location.line, kernel.reduction)).or_default().push(kernel);
            }
        }
        finder.named.extend(kernels.iter().filter_map(|kernel| Some((kernel.name.as_deref()?, Some(kernel)))));
        finder
    }

    pub(super) fn find(&self, kernel: &Kernel) -> Option<&'k Kernel> {
        let named = |name: &str| *self.named.get(name)?;
        kernel.name.as_deref().and_then(named).or_else(|| named(&kernel.label)).or_else(|| {
            let location = kernel.location.as_ref()?;
            let in_file = |other: &&&Kernel| other.location.as_ref().is_some_and(|there| there.shares_file(location));
            let mut found = self.placed.get(&(location.line, kernel.reduction))?.iter().filter(in_file);
            found.next().filter(|_| found.next().is_none()).copied()
        })
    }
}
