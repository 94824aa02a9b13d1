//! Level 3, which spreads an item or a launch over many lines and adds addresses.
//!
//! Flags are only a request, so what happened is taken from the lines that follow them. Each copy
//! is printed twice, and a pointer attach has an inner line but is no copy.

use nom::{Parser, bytes::complete::tag, sequence::separated_pair};
use offlens_model::{Cause, Direction, NameId, Names, Shape, limits, record::ArrayRef};
use rustc_hash::FxHashMap;

use super::{
    Cray,
    event::{is_descriptor, sized_name},
};
use crate::{
    line::Line,
    reader::LineOutcome,
    scan::{
        address_after, after, around, decimal_u64, hex_address, meaning_of_phrase, starts_with_any, u64_after,
        without_bounds,
    },
};

#[derive(Default)]
pub struct Detail {
    /// False throughout a trace of a lower level.
    in_use: bool,
    item: Item,
    /// What is on the device, by its address there: a release gives no other.
    resident: FxHashMap<u64, ArrayRef>,
    pub kernel: Option<NameId>,
    blocks: u64,
}

#[derive(Default)]
struct Item {
    array: ArrayRef,
    cause: Cause,
    /// A copy whose size only its inner line will give.
    unsized_copy: Option<Direction>,
    /// Inner lines repeat a copy that is counted, or belong to an attach.
    inner_is_known: bool,
}

pub fn is_noise(text: &str) -> bool {
    const STARTS: &str = "acc  ptr|acc ptr|host ptr|new |dim:|DV size|Transfer|Post Transfer|memory |get new|\
        release |last release|End kernel|End wait|mod cache|kernel |async|arguments:|param |event id|\
        loading |getting |stats |prefer |max the|max thr|const size|launching |caching |using cached|synchronize|\
        Synchronize|Freeing |present table|transfer starts|removing attached|split |Get Device|Set |Create |\
        Destroy |Register global|Max |Async table|Available GPU|Establish link|libcrayacc interface|libcraymp interface|\
        CUDA |HIP |__tgt_|Start executing|Kernel Arguments|Renable |Disable |[|free (|done reusable|reusable ";
    text.is_empty() || STARTS.split('|').any(|start| text.starts_with(start))
}

fn direction(text: &str) -> Option<Direction> {
    let way = ["host to acc (", "acc to host ("].iter().position(|way| text.starts_with(way))?;
    Some(Direction::BOTH[way])
}

/// `A to B`
pub fn range(text: &str) -> Option<[u64; 2]> {
    separated_pair(hex_address, tag(" to "), hex_address).parse(text).ok().map(|(_, ends)| ends.into())
}

impl Cray {
    pub(super) fn detail_line(&mut self, text: &str, line: &Line, names: &mut Names) -> Option<LineOutcome> {
        self.detail.in_use = true;
        self.item_line(text, line, names).or_else(|| self.kernel_line(text, names)).map(|()| LineOutcome::Read)
    }

    fn item_line(&mut self, text: &str, line: &Line, names: &mut Names) -> Option<()> {
        let current = &mut self.detail.item;
        if text.starts_with("Trans ") {
            self.end_item(line, names);
        } else if text.starts_with("Simple transfer of ") {
            let (_, name, bytes) = sized_name(text)?;
            self.end_item(line, names);
            self.blocks.item(line);
            let cause = if name.is_none_or(is_descriptor) { Cause::Bookkeeping } else { Cause::Unknown };
            let array =
                ArrayRef { name: name.map(|name| names.id(without_bounds(name))), address: None, bytes: Some(bytes) };
            self.detail.item = Item { array, cause, ..Item::default() };
        } else if let Some(flags) = text.strip_prefix("flags:") {
            if current.cause == Cause::Unknown {
                let causes =
                    [("IMPLICIT_MAP", Cause::Implicit), ("ALLOCATE", Cause::Mapping), ("FREE", Cause::Mapping)];
                current.cause = meaning_of_phrase(flags, &causes).unwrap_or(Cause::Update);
            }
        } else if let Some(rest) = text.strip_prefix("total mem size=").or_else(|| text.strip_prefix("allocate (")) {
            // The size that opens the item is that of the descriptor.
            current.array.bytes = Some(decimal_u64(rest).ok()?.1);
        } else if let Some(rest) = text.strip_prefix("host region ") {
            current.array.address = Some(range(rest)?[0]);
            // The region of an attach is the one byte that its pointer points at.
            if matches!(current.cause, Cause::Mapping | Cause::Implicit) {
                self.trace.recorder.maps(current.array);
            }
        } else if let Some(rest) = text.strip_prefix("add to present table ") {
            self.arrive(range(after(rest, "host ")?)?, address_after(rest, ", acc ")?, line, names);
        } else if let Some(rest) = text.strip_prefix("remove acc ") {
            let array = self.detail.resident.remove(&hex_address(rest).ok()?.1);
            array.into_iter().for_each(|array| self.trace.recorder.free(array));
        } else if starts_with_any(text, &["attach pointer host", "already attached pointer host", "detach pointer"]) {
            current.inner_is_known = true;
        } else if let Some(rest) = text.strip_prefix("copy ") {
            self.outer_copy(direction(rest)?, range(after(rest, "(")?)?, line, names);
        } else {
            let rest = text.strip_prefix("internal copy ").or_else(|| text.strip_prefix("interal copy "))?;
            self.inner_copy(direction(rest)?, u64_after(rest, "size =")?, line, names);
        }
        Some(())
    }

    fn arrive(&mut self, [start, end]: [u64; 2], on_device: u64, line: &Line, names: &Names) {
        let current = &mut self.detail.item;
        current.array = ArrayRef { address: Some(start), bytes: end.checked_sub(start), ..current.array };
        let array = current.array;
        if current.cause != Cause::Bookkeeping {
            if self.detail.resident.len() < limits::FOLLOWED_ADDRESSES {
                self.detail.resident.insert(on_device, array);
            }
            self.allocate(array, line, names);
        }
    }

    fn outer_copy(&mut self, direction: Direction, addresses: [u64; 2], line: &Line, names: &Names) {
        self.blocks.item(line);
        self.count_unsized(line, names);
        let current = &mut self.detail.item;
        current.array.address = Some(addresses[direction as usize]);
        current.inner_is_known = true;
        let (array, cause) = (current.array, current.cause);
        match array.bytes {
            Some(_) => self.copy(direction, array, cause, line, names),
            None => current.unsized_copy = Some(direction),
        }
    }

    fn inner_copy(&mut self, direction: Direction, bytes: u64, line: &Line, names: &Names) {
        self.blocks.item(line);
        let current = &mut self.detail.item;
        if current.unsized_copy.take().is_some() || !current.inner_is_known {
            let (array, cause) = (ArrayRef { bytes: Some(bytes), ..current.array }, current.cause);
            self.copy(direction, array, cause, line, names);
        }
    }

    fn count_unsized(&mut self, line: &Line, names: &Names) {
        if let Some(direction) = self.detail.item.unsized_copy.take() {
            self.copy(direction, self.detail.item.array, self.detail.item.cause, line, names);
        }
    }

    #[inline]
    pub(super) fn end_item(&mut self, line: &Line, names: &Names) {
        if self.detail.in_use {
            self.count_unsized(line, names);
            self.detail.item = Item::default();
        }
    }

    fn kernel_line(&mut self, text: &str, names: &Names) -> Option<()> {
        let (key, rest) = around(text, ":")?;
        let amount = decimal_u64(rest.trim_ascii_start()).ok()?.1;
        let kernel = self.trace.recorder.kernel_named(names, self.detail.kernel?, None)?;
        let (resources, shape) = (&mut kernel.resources, Shape { blocks: self.detail.blocks, threads: amount });
        match key.trim_ascii_end() {
            "blocks" => self.detail.blocks = amount,
            "threads" => {
                kernel.shape = kernel.shape.filter(|most| most.all_threads() > shape.all_threads()).or(Some(shape))
            }
            "num registers" => resources.registers = amount.try_into().ok(),
            "shared size" => resources.shared_bytes = Some(amount),
            "local size" => resources.scratch_bytes = Some(amount),
            _ => return None,
        }
        Some(())
    }
}
