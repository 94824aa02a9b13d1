//! Folds one process's records into sums.

use super::{
    arrays::{Arrays, Crossing},
    index::Index,
    sequence::Folder,
    *,
};
use crate::{Allocation, Event, Kernel, Section, SizeBin, Span, Succession, Transfer, Work};

/// Kernels searched for one that has no name yet.
const SEARCHED_KERNELS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TransferKey {
    array: Option<NameId>,
    site: Option<Site>,
    direction: Direction,
    cause: Cause,
    memory: Option<HostMemory>,
    /// Bundled, sized, timed: a row's sums cover all of its copies or none.
    known: [bool; 3],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum KernelKey {
    Named(NameId),
    Placed(Option<Site>, bool),
}

/// Builds a [`Section`]. Only the first record of a kind allocates.
#[derive(Default)]
pub struct Recorder {
    /// Readers fill in directly what needs no folding.
    pub section: Section,
    transfers: Index<TransferKey>,
    kernels: Index<KernelKey>,
    allocations: Index<(Option<NameId>, Option<Site>)>,
    successions: Index<(u32, u32, [bool; 3])>,
    arrays: Arrays,
    sequence: Folder,
    launches: u64,
    /// Per kernel: launches that its row does not hold yet, and the threads of its largest.
    untimed: Vec<[u64; 2]>,
    device_bytes: u64,
    mapped: Vec<ArrayRef>,
    mapped_at: Option<Site>,
    /// The transfer of the latest copy, and the succession that the copy ended.
    last_copy: Option<(u32, Option<u32>)>,
}

impl Recorder {
    pub fn copy(&mut self, names: &Names, cite: &Cite, copy: CopyRecord) -> &mut Transfer {
        let CopyRecord { direction, array, site, cause, memory, bundled, time, occurrence } = copy;
        let known = [bundled, array.bytes.is_some(), time.is_some()];
        let key = TransferKey { array: array.name, site, direction, cause, memory, known };
        let index = self.transfers.row(names, &mut self.section.gpu.transfers, key, || Transfer {
            direction,
            array: array.name.map(|id| names.get(id)),
            location: site.map(|site| site.location(names)),
            cause,
            memory,
            bundled,
            evidence: cite.evidence(),
            ..Transfer::default()
        });
        self.last_copy = Some((index, None));
        let transfer = &mut self.section.gpu.transfers[index as usize];
        transfer.count = transfer.count.saturating_add(occurrence.count());
        Timing::accumulate(&mut transfer.time, time);
        if let Some(bytes) = array.bytes {
            transfer.bytes = Some(transfer.bytes.unwrap_or(0).saturating_add(bytes));
            if !matches!(occurrence, Occurrence::Summed(_)) {
                add_size(&mut transfer.sizes, bytes, time.map_or(0.0, |time| time.seconds));
                if direction != Direction::Other && !matches!(cause, Cause::Bookkeeping | Cause::Migration) {
                    self.follow(names, cite, array, Crossing { transfer: index, launches: self.launches }, bytes);
                }
            }
        }
        self.happened(Event::Copy(index), occurrence, time);
        &mut self.section.gpu.transfers[index as usize]
    }

    /// Links a copy to the previous one of its array.
    fn follow(&mut self, names: &Names, cite: &Cite, array: ArrayRef, crossing: Crossing, bytes: u64) {
        let Some(state) = self.arrays.state(array) else { return };
        let freed_between = std::mem::take(&mut state.freed_since_crossing);
        let Some(previous) = state.crossing.replace(crossing) else { return };
        let (from, to) = (previous.transfer, crossing.transfer);
        let (kernel_between, by_address) = (previous.launches != crossing.launches, array.address.is_some());
        let key = (from, to, [kernel_between, freed_between, by_address]);
        let index = self.successions.row(names, &mut self.section.order.successions, key, || Succession {
            from,
            to,
            kernel_between,
            freed_between,
            by_address,
            evidence: cite.evidence(),
            ..Succession::default()
        });
        self.section.order.successions[index as usize].tally.add(1, bytes);
        self.last_copy = Some((to, Some(index)));
    }

    /// A further piece of an array that the runtime sends in pieces: a copy, but no repetition.
    pub fn next_piece(&mut self, bytes: u64) {
        let Some((index, succession)) = self.last_copy else { return };
        let transfer = &mut self.section.gpu.transfers[index as usize];
        transfer.count = transfer.count.saturating_add(1);
        transfer.continuing = transfer.continuing.saturating_add(1);
        transfer.bytes = transfer.bytes.map(|sum| sum.saturating_add(bytes));
        add_size(&mut transfer.sizes, bytes, 0.0);
        if let Some(succession) = succession {
            self.section.order.successions[succession as usize].tally.add(0, bytes);
        }
        self.sequence.push(Event::Copy(index));
    }

    /// Returns the kernel, for the reader to add what else the line says of it.
    pub fn launch(&mut self, names: &Names, cite: &Cite, launch: LaunchRecord) -> &mut Kernel {
        let LaunchRecord { name, site, reduction, shape, time, occurrence } = launch;
        let key = name.map_or(KernelKey::Placed(site, reduction), KernelKey::Named);
        let mapped: &[ArrayRef] = if self.mapped_at == site { &self.mapped } else { &[] };
        let index = self.kernels.row(names, &mut self.section.gpu.kernels, key, || Kernel {
            name: name.map(|id| names.get(id)),
            location: site.map(|site| site.location(names)),
            reduction,
            arrays: mapped.iter().filter_map(|array| Some(names.get(array.name?))).collect(),
            mapped_bytes: mapped.iter().map(|array| array.bytes).reduce(|a, b| Some(a?.saturating_add(b?))).flatten(),
            evidence: cite.evidence(),
            ..Kernel::default()
        });
        self.mapped.clear();
        self.launches = self.launches.wrapping_add(1);
        self.happened(Event::Launch(index), occurrence, time);
        let kernel = &mut self.section.gpu.kernels[index as usize];
        kernel.launches = kernel.launches.saturating_add(occurrence.count());
        Timing::accumulate(&mut kernel.time, time);
        if shape.map(Shape::all_threads) > kernel.shape.map(Shape::all_threads) {
            kernel.shape = shape;
        }
        kernel
    }

    /// As `launch`, for a trace with nothing more to add. A kernel's row is large, and with many ranks out of the cache,
    /// so this leaves it alone until the end.
    #[inline]
    pub fn untimed_launch(
        &mut self,
        names: &Names,
        cite: &Cite,
        name: NameId,
        site: Option<Site>,
        shape: Option<Shape>,
    ) {
        let threads = shape.map_or(0, Shape::all_threads);
        if let Some(index) = self.kernels.find(KernelKey::Named(name))
            && let Some([launches, _]) = self.untimed.get_mut(index as usize).filter(|[_, most]| threads <= *most)
        {
            (*launches, self.launches) = (*launches + 1, self.launches.wrapping_add(1));
            self.mapped.clear();
            return self.sequence.push(Event::Launch(index));
        }
        self.launch(names, cite, LaunchRecord { name: Some(name), site, shape, ..LaunchRecord::default() });
        self.untimed.resize(self.section.gpu.kernels.len(), [0; 2]);
        if let Some(index) = self.kernels.find(KernelKey::Named(name)) {
            self.untimed[index as usize][1] = threads;
        }
    }

    /// The kernel of this name. One that was so far known only by this `line` takes the name.
    pub fn kernel_named(&mut self, names: &Names, name: NameId, line: Option<u32>) -> Option<&mut Kernel> {
        let at_line = |key: &KernelKey| matches!(key, KernelKey::Placed(site, _) if site.map(|site| site.line) == line);
        let row = self.kernels.get(KernelKey::Named(name)).or_else(|| {
            let row = self.kernels.keys.iter().take(SEARCHED_KERNELS).position(at_line)?;
            self.kernels.rekey(row as u32, KernelKey::Named(name));
            self.section.gpu.kernels[row].name = Some(names.get(name));
            Some(row as u32)
        })?;
        self.section.gpu.kernels.get_mut(row as usize)
    }

    /// Starts the list of arrays that the construct at `site` maps.
    #[inline]
    pub fn construct(&mut self, site: Option<Site>) {
        self.mapped.clear();
        self.mapped_at = site;
    }

    /// The current construct maps this array or finds it present, so its kernel may use it.
    #[inline]
    pub fn maps(&mut self, array: ArrayRef) {
        if self.mapped.len() < limits::KERNEL_ARRAYS {
            self.mapped.push(array);
        }
    }

    pub fn allocate(&mut self, names: &Names, cite: &Cite, array: ArrayRef, site: Option<Site>) {
        let index = self.allocations.row(names, &mut self.section.gpu.allocations, (array.name, site), || Allocation {
            array: array.name.map(|id| names.get(id)),
            location: site.map(|site| site.location(names)),
            evidence: cite.evidence(),
            ..Allocation::default()
        });
        let (allocation, bytes) = (&mut self.section.gpu.allocations[index as usize], array.bytes.unwrap_or(0));
        allocation.all.add(1, bytes);
        if let Some(state) = self.arrays.state(array) {
            if std::mem::take(&mut state.was_freed) {
                allocation.repeated.add(1, bytes);
            }
            // What is allocated while its namesake is still there is another array, with no past.
            if state.allocation.replace(index).is_some() {
                state.crossing = None;
                state.namesakes += 1;
            }
        }
        self.device_bytes = self.device_bytes.saturating_add(bytes);
        self.section.gpu.peak_device_bytes = self.section.gpu.peak_device_bytes.max(Some(self.device_bytes));
        self.sequence.push(Event::Allocate(index));
    }

    pub fn free(&mut self, array: ArrayRef) {
        let bytes = array.bytes.unwrap_or(0);
        self.device_bytes = self.device_bytes.saturating_sub(bytes);
        let Some(state) = self.arrays.state(array) else { return };
        if let Some(last) = state.crossing.filter(|last| last.launches == self.launches && !state.freed_since_crossing)
        {
            let transfer = &mut self.section.gpu.transfers[last.transfer as usize];
            if transfer.direction == Direction::ToDevice {
                transfer.unused.add(1, bytes);
            }
        }
        (state.was_freed, state.freed_since_crossing) = (true, true);
        if let Some(index) = state.allocation {
            match state.namesakes.checked_sub(1) {
                Some(left) => state.namesakes = left,
                None => state.allocation = None,
            }
            self.section.gpu.allocations[index as usize].frees += 1;
            self.sequence.push(Event::Free(index));
        }
    }

    /// The host waits for the device.
    pub fn wait(&mut self) {
        self.sequence.push(Event::Wait);
    }

    pub fn fill(&mut self, cite: &Cite, time: Option<Timing>, occurrence: Occurrence) {
        let fills = self.section.gpu.fills.get_or_insert_with(|| Work { evidence: cite.evidence(), ..Work::default() });
        fills.count = fills.count.saturating_add(occurrence.count());
        Timing::accumulate(&mut fills.time, time);
        self.happened(Event::Fill, occurrence, time);
    }

    /// Another run of the program begins: its arrays have no past.
    pub fn restart(&mut self) {
        self.arrays = Arrays::default();
        self.device_bytes = 0;
    }

    fn happened(&mut self, event: Event, occurrence: Occurrence, time: Option<Timing>) {
        if let (Occurrence::At { start, stream }, Some(time)) = (occurrence, time) {
            self.section
                .order
                .timeline
                .push(Span { event, start, seconds: time.seconds, stream }, &self.section.gpu.transfers);
        }
        if !matches!(occurrence, Occurrence::Summed(_)) {
            self.sequence.push(event);
        }
    }

    pub fn finish(mut self) -> Section {
        self.section.order.sequence = self.sequence.finish();
        for (kernel, [launches, _]) in self.section.gpu.kernels.iter_mut().zip(self.untimed) {
            kernel.launches = kernel.launches.saturating_add(launches);
        }
        self.section
    }
}

fn add_size(bins: &mut Vec<SizeBin>, bytes: u64, seconds: f64) {
    let class = (u64::BITS - bytes.leading_zeros()) as u8;
    let at = bins.binary_search_by_key(&class, |bin| bin.class).unwrap_or_else(|at| {
        bins.insert(at, SizeBin { class, ..SizeBin::default() });
        at
    });
    let bin = &mut bins[at];
    bin.count += 1;
    bin.bytes = bin.bytes.saturating_add(bytes);
    bin.seconds += seconds;
}
