//! Folds one process's records into sums.

use super::{
    ArrayRef, Citation, CopyRecord, LaunchRecord, Occurrence, Site,
    allocations::AllocationTurnover,
    arrays::{ArrayHistories, LinkCopy},
    index::RowIndex,
    sequence::SequenceBuilder,
    sizes::LikeCopies,
};
use crate::{
    Allocation, Cause, Direction, Event, HostMemory, Kernel, NameId, Names, Note, Section, Shape, SizeBin, Span,
    Succession, Timing, Transfer, Work, limits, units,
};

/// How many kernels are searched for one that has no name yet. Judged: more than real programs have, and it keeps a
/// log of endless new names from taking quadratic time.
const SEARCHED_KERNELS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TransferKey {
    array: Option<NameId>,
    spelling: Option<NameId>,
    is_scalar: bool,
    site: Option<Site>,
    direction: Direction,
    cause: Cause,
    memory: Option<HostMemory>,
    bundled: bool,
    // Copies with and without a size or a time get separate rows, so that each sum covers all copies of its row.
    has_size: bool,
    has_time: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct AllocationKey {
    array: Option<NameId>,
    spelling: Option<NameId>,
    is_scalar: bool,
    site: Option<Site>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SuccessionKey {
    from: u32,
    to: u32,
    kernel_between: bool,
    freed_between: bool,
    by_address: bool,
}

/// What [`Recorder::untimed_launch`] keeps of a kernel, apart from the kernel's row.
#[derive(Clone, Copy, Default)]
struct UntimedLaunches {
    /// Launches that the row does not hold yet.
    pending: u64,
    /// The threads of the largest launch that the row has seen.
    most_threads: u64,
}

#[derive(Clone, Copy)]
struct LastCopy {
    transfer: u32,
    /// The succession that this copy ended.
    succession: Option<u32>,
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
    transfers: RowIndex<TransferKey>,
    /// One for each row of transfers.
    like_copies: Vec<LikeCopies>,
    kernels: RowIndex<KernelKey>,
    allocations: RowIndex<AllocationKey>,
    /// One for each row of allocations.
    turnovers: Vec<AllocationTurnover>,
    successions: RowIndex<SuccessionKey>,
    arrays: ArrayHistories,
    sequence: SequenceBuilder,
    launches: u64,
    /// One for each kernel.
    untimed: Vec<UntimedLaunches>,
    device_bytes: u64,
    /// The arrays that the current construct maps, and the site of that construct.
    mapped: Vec<ArrayRef>,
    mapped_at: Option<Site>,
    last_copy: Option<LastCopy>,
}

impl Recorder {
    pub fn copy(&mut self, names: &Names, cite: &Citation, copy: CopyRecord) -> &mut Transfer {
        let CopyRecord { direction, array, site, cause, memory, bundled, time, occurrence } = copy;
        let key = TransferKey {
            array: array.name,
            spelling: array.spelling,
            is_scalar: array.is_scalar_by_address(),
            site,
            direction,
            cause,
            memory,
            bundled,
            has_size: array.bytes.is_some(),
            has_time: time.is_some(),
        };
        let index = self.transfers.get_or_add(names, &mut self.section.gpu.transfers, key, || Transfer {
            direction,
            array: array.name.map(|id| names.get(id)),
            location: site.map(|site| site.location(names)),
            cause,
            memory,
            bundled,
            footprint: array.empty_footprint(names),
            evidence: cite.evidence(),
            ..Transfer::default()
        });
        if self.like_copies.len() == index as usize {
            self.like_copies.push(LikeCopies::default());
        }
        self.last_copy = Some(LastCopy { transfer: index, succession: None });
        let transfer = &mut self.section.gpu.transfers[index as usize];
        transfer.count = transfer.count.saturating_add(occurrence.count());
        Timing::accumulate(&mut transfer.time, time);
        if let Some(bytes) = array.bytes {
            transfer.bytes = Some(transfer.bytes.unwrap_or(0).saturating_add(bytes));
            if !matches!(occurrence, Occurrence::Summed(_)) {
                self.like_copies[index as usize].add(transfer, array, bytes, time);
                if direction != Direction::Other && !matches!(cause, Cause::Bookkeeping | Cause::Migration) {
                    let link_copy = LinkCopy { transfer: index, launches_before: self.launches };
                    self.record_succession(names, cite, array, link_copy, bytes);
                }
            } else if let Some(extent) = array.extent() {
                transfer.footprint.add(extent);
            }
        }
        self.record_order(Event::Copy(index), occurrence, time, array.bytes);
        &mut self.section.gpu.transfers[index as usize]
    }

    /// Links a copy to the previous one of its array.
    fn record_succession(&mut self, names: &Names, cite: &Citation, array: ArrayRef, copy: LinkCopy, bytes: u64) {
        let Some(history) = self.arrays.of(array) else { return };
        if std::mem::take(&mut history.resized_since_last_copy) {
            self.section.gpu.transfers[copy.transfer as usize].footprint.resizes += 1;
        }
        let freed_between = std::mem::take(&mut history.freed_since_last_copy);
        let Some(previous) = history.last_copy.replace(copy) else { return };
        let (from, to) = (previous.transfer, copy.transfer);
        let kernel_between = previous.launches_before != copy.launches_before;
        let by_address = array.address.is_some();
        let key = SuccessionKey { from, to, kernel_between, freed_between, by_address };
        let index = self.successions.get_or_add(names, &mut self.section.order.successions, key, || Succession {
            from,
            to,
            kernel_between,
            freed_between,
            by_address,
            evidence: cite.evidence(),
            ..Succession::default()
        });
        self.section.order.successions[index as usize].tally.add(1, bytes);
        self.last_copy = Some(LastCopy { transfer: to, succession: Some(index) });
    }

    /// Records a further piece of an array that the runtime sends in pieces. It counts as a copy, but not as a repetition.
    pub fn next_piece(&mut self, bytes: u64, time: Option<Timing>, occurrence: Occurrence) {
        let Some(LastCopy { transfer: index, succession }) = self.last_copy else { return };
        let transfer = &mut self.section.gpu.transfers[index as usize];
        transfer.count = transfer.count.saturating_add(1);
        transfer.continuing = transfer.continuing.saturating_add(1);
        transfer.bytes = transfer.bytes.map(|sum| sum.saturating_add(bytes));
        Timing::accumulate(&mut transfer.time, time);
        transfer.add_sizes(SizeBin::of_one(bytes, time.map_or(0.0, |time| time.seconds)));
        if let Some(succession) = succession {
            self.section.order.successions[succession as usize].tally.add(0, bytes);
        }
        self.record_order(Event::Copy(index), occurrence, time, Some(bytes));
    }

    /// Returns the kernel, for the reader to add what else the line says of it.
    pub fn launch(&mut self, names: &Names, cite: &Citation, launch: LaunchRecord) -> &mut Kernel {
        let LaunchRecord { name, site, reduction, shape, time, occurrence } = launch;
        let key = name.map_or(KernelKey::Placed(site, reduction), KernelKey::Named);
        let mapped: &[ArrayRef] = if self.mapped_at == site { &self.mapped } else { &[] };
        let index = self.kernels.get_or_add(names, &mut self.section.gpu.kernels, key, || Kernel {
            name: name.map(|id| names.get(id)),
            location: site.map(|site| site.location(names)),
            reduction,
            arrays: mapped.iter().filter_map(|array| Some(names.get(array.name?))).collect(),
            mapped_bytes: total_bytes(mapped),
            evidence: cite.evidence(),
            ..Kernel::default()
        });
        self.mapped.clear();
        self.launches = self.launches.wrapping_add(1);
        self.record_order(Event::Launch(index), occurrence, time, None);
        let kernel = &mut self.section.gpu.kernels[index as usize];
        kernel.launches = kernel.launches.saturating_add(occurrence.count());
        Timing::accumulate(&mut kernel.time, time);
        if shape.map(Shape::all_threads) > kernel.shape.map(Shape::all_threads) {
            kernel.shape = shape;
        }
        kernel
    }

    /// Like `launch`, for a trace that says nothing more of the kernel. A kernel's row is large, and with many ranks it is
    /// rarely in the processor's cache. So the launches are counted apart, and added to the row at the end.
    #[inline]
    pub fn untimed_launch(
        &mut self,
        names: &Names,
        cite: &Citation,
        name: NameId,
        site: Option<Site>,
        shape: Option<Shape>,
    ) {
        let threads = shape.map_or(0, Shape::all_threads);
        if let Some(index) = self.kernels.get_next(KernelKey::Named(name))
            && let Some(untimed) = self.untimed.get_mut(index as usize)
            && threads <= untimed.most_threads
        {
            untimed.pending += 1;
            self.launches = self.launches.wrapping_add(1);
            self.mapped.clear();
            self.sequence.push(Event::Launch(index));
            return;
        }
        self.launch(names, cite, LaunchRecord { name: Some(name), site, shape, ..LaunchRecord::default() });
        self.untimed.resize(self.section.gpu.kernels.len(), UntimedLaunches::default());
        if let Some(index) = self.kernels.get_latest(KernelKey::Named(name)) {
            self.untimed[index as usize].most_threads = threads;
        }
    }

    /// The kernel of this name. One that was so far known only by this `line` takes the name.
    pub fn kernel_named(&mut self, names: &Names, name: NameId, line: Option<u32>) -> Option<&mut Kernel> {
        let at_line = |key: KernelKey| matches!(key, KernelKey::Placed(site, _) if site.map(|site| site.line) == line);
        let row = self.kernels.get(KernelKey::Named(name)).or_else(|| {
            let row = self.kernels.keys().take(SEARCHED_KERNELS).position(at_line)?;
            self.kernels.change_key(row as u32, KernelKey::Named(name));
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

    pub fn allocate(&mut self, names: &Names, cite: &Citation, array: ArrayRef, site: Option<Site>) {
        let (spelling, is_scalar) = (array.spelling, array.is_scalar_by_address());
        let key = AllocationKey { array: array.name, spelling, is_scalar, site };
        let index = self.allocations.get_or_add(names, &mut self.section.gpu.allocations, key, || Allocation {
            array: array.name.map(|id| names.get(id)),
            location: site.map(|site| site.location(names)),
            footprint: array.empty_footprint(names),
            evidence: cite.evidence(),
            ..Allocation::default()
        });
        if self.turnovers.len() == index as usize {
            self.turnovers.push(AllocationTurnover::default());
        }
        let allocation = &mut self.section.gpu.allocations[index as usize];
        let replaces_freed_one = self.turnovers[index as usize].record_allocation(array, &mut allocation.footprint);
        let bytes = array.bytes.unwrap_or(0);
        allocation.all.add(1, bytes);
        if let Some(history) = self.arrays.of(array) {
            if std::mem::take(&mut history.freed_since_last_allocation) {
                allocation.repeated.add(1, bytes);
            } else if replaces_freed_one {
                allocation.renewed.add(1, bytes);
            }
            // An array of this name and size is still on the device. So this is another array, and it has no history.
            if history.allocation.replace(index).is_some() {
                history.last_copy = None;
                history.namesakes += 1;
            }
        }
        self.device_bytes = self.device_bytes.saturating_add(bytes);
        self.section.gpu.peak_device_bytes = self.section.gpu.peak_device_bytes.max(Some(self.device_bytes));
        self.sequence.push(Event::Allocate(index));
    }

    /// Whether the log has shown an allocation of the array, and no free since.
    pub fn is_allocated(&mut self, array: ArrayRef) -> bool {
        self.arrays.of(array).is_some_and(|history| history.allocation.is_some())
    }

    pub fn free(&mut self, array: ArrayRef) {
        let bytes = array.bytes.unwrap_or(0);
        self.device_bytes = self.device_bytes.saturating_sub(bytes);
        let Some(history) = self.arrays.of(array) else { return };
        if let Some(last) = history.last_copy
            && last.launches_before == self.launches
            && !history.freed_since_last_copy
        {
            let transfer = &mut self.section.gpu.transfers[last.transfer as usize];
            if transfer.direction == Direction::ToDevice {
                transfer.unused.add(1, bytes);
            }
        }
        history.freed_since_last_allocation = true;
        history.freed_since_last_copy = true;
        if let Some(index) = history.allocation {
            match history.namesakes.checked_sub(1) {
                Some(left) => history.namesakes = left,
                None => history.allocation = None,
            }
            self.section.gpu.allocations[index as usize].frees += 1;
            self.turnovers[index as usize].record_free();
            self.sequence.push(Event::Free(index));
        }
    }

    /// The host waits for the device.
    pub fn wait(&mut self) {
        self.sequence.push(Event::Wait);
    }

    pub fn fill(&mut self, cite: &Citation, time: Option<Timing>, occurrence: Occurrence) {
        let fills = self.section.gpu.fills.get_or_insert_with(|| Work { evidence: cite.evidence(), ..Work::default() });
        fills.count = fills.count.saturating_add(occurrence.count());
        Timing::accumulate(&mut fills.time, time);
        self.record_order(Event::Fill, occurrence, time, None);
    }

    fn record_order(&mut self, event: Event, occurrence: Occurrence, time: Option<Timing>, bytes: Option<u64>) {
        if let (Occurrence::At { start, stream }, Some(time)) = (occurrence, time) {
            let span = Span { event, start, seconds: time.seconds, stream, bytes };
            self.section.order.timeline.push(span, &self.section.gpu.transfers);
        }
        if !matches!(occurrence, Occurrence::Summed(_)) {
            self.sequence.push(event);
        }
    }

    pub fn finish(mut self) -> Section {
        self.section.order.sequence = self.sequence.finish();
        for (kernel, untimed) in self.section.gpu.kernels.iter_mut().zip(self.untimed) {
            kernel.launches = kernel.launches.saturating_add(untimed.pending);
        }
        for (transfer, like_copies) in self.section.gpu.transfers.iter_mut().zip(&mut self.like_copies) {
            like_copies.add_pending_to(transfer);
        }
        if self.arrays.has_overflowed {
            let text = format!(
                "The log shows more than {} different arrays or addresses, and offlens follows only that many at a \
                 time. So the report may miss a repeated copy or allocation. The totals are exact.",
                units::count(limits::FOLLOWED_ADDRESSES as u64)
            );
            self.section.notes.push(Note { text, evidence: None });
        }
        self.section
    }
}

/// Returns `None` where there is no array, or where a size is unknown.
fn total_bytes(arrays: &[ArrayRef]) -> Option<u64> {
    if arrays.is_empty() {
        return None;
    }
    arrays.iter().try_fold(0, |sum: u64, array| Some(sum.saturating_add(array.bytes?)))
}
