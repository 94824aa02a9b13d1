//! The Cray runtime's trace: `CRAY_ACC_DEBUG=1`, `2` or `3`, for OpenACC and OpenMP alike.
//!
//! It cannot tell any time, whether the host changed an array between two copies, or which arrays
//! a kernel wrote. Level 1 has no names and no count of copies. Only level 3 has addresses; below
//! it, a name is local to its routine. Fortran lines do not say which of the two models is in use.

mod blocks;
mod detail;
mod errors;
mod event;
pub mod messages;

use std::{cell::RefCell, rc::Rc};

use offlens_model::{
    Cause, Content, Direction, ErrorKind, NameId, Names, SectionKind, Toolchain, Vendor, commands,
    record::{ArrayRef, CopyRecord, Site},
};

use self::{
    blocks::{BytesEachWay, TransferBlocks},
    detail::Level3State,
    event::{CrayEvent, TransferItem},
};
use super::gpu_fault::parse_gpu_fault;
use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    line_cache::{LineCache, RecentLines},
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::RuntimeSection,
    scan::{before, decimal_u32, leading_u32, leading_u64, meaning_of_phrase, strip_any_prefix},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Cray runtime trace",
    command: commands::CRAY_TRACE,
    versions: "CCE 12 to 21; levels 1, 2 and 3; NVIDIA and AMD; OpenACC and OpenMP",
    tells: "every copy, allocation and launch with its source line, array and size; runtime errors",
    cannot_tell: "any time; whether the CPU changed an array; at level 1, which arrays were copied",
    units: None,
    opens: |line| line.trimmed().starts_with("ACC:"),
    reader_factory: || ReaderFactory::sharing(|line_cache| CrayReader { line_cache, ..CrayReader::default() }),
    line_hints: LineHints { starts: &["ACC: "], rank_inside_line: Some(rank_inside_line), ..LineHints::NONE },
};

const UNIFIED_MEMORY: &str =
    "The program runs with unified memory, so the trace cannot show the data that the driver moves by itself.";

/// The text after `ACC:`. In wasm, a pattern of bytes is quicker than `strip_prefix`.
#[inline(always)]
fn after_prefix(text: &str) -> Option<&str> {
    match text.as_bytes() {
        [b'A', b'C', b'C', b':', ..] => text.get("ACC:".len()..),
        _ => None,
    }
}

#[inline(always)]
fn rank_inside_line(text: &str) -> Option<u32> {
    let (_, rank) = split_rank(after_prefix(text)?)?;
    Some(rank)
}

/// The rest of the line, and the rank that a program has put after `ACC:`, as in ` PE 3:` or ` rank 3:`.
#[inline(always)]
fn split_rank(text: &str) -> Option<(&str, u32)> {
    match text.as_bytes() {
        [b' ', b'P', b'E', b' ', ..] => split_rank_number(&text[" PE ".len()..]),
        [b' ', b'r' | b'R', b'a', b'n', b'k', b' ', ..] => split_rank_number(&text[" rank ".len()..]),
        _ => None,
    }
}

#[inline(never)]
fn split_rank_number(text: &str) -> Option<(&str, u32)> {
    let (rest, rank) = decimal_u32(text.trim_ascii_start()).ok()?;
    Some((rest.strip_prefix(':')?, rank))
}

/// The runtime prints each of these once, as it starts.
const START_UP_LINES: [&str; 2] = ["Initialize ", "Version "];

#[derive(Default)]
struct CrayReader {
    trace: RuntimeSection,
    blocks: TransferBlocks,
    level3: Level3State,
    /// All ranks of the input share this.
    line_cache: Rc<RefCell<LineCache<CrayEvent>>>,
    recent_lines: RecentLines,
    /// The site of the latest block or kernel.
    site: Option<Site>,
    has_start_up_line: [bool; START_UP_LINES.len()],
    /// A pointer that was mapped without a length, and where. It is the likely cause of a fault.
    empty_mapping: Option<(NameId, Option<Site>)>,
    /// The error line after a failed look-up in the present table only repeats it.
    follows_failed_look_up: bool,
}

impl Reader for CrayReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let outcome = match after_prefix(line.trimmed()) {
            Some(text) => self.read_own_line(split_rank(text).map_or(text, |(rest, _)| rest), line, out),
            None => self.read_other_line(line, &out.names),
        };
        self.trace.extend_to(line, outcome)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_run(out);
    }
}

impl CrayReader {
    #[inline]
    fn read_own_line(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if self.trace.run_has_ended() && self.blocks.are_at_rest() {
            self.end_run(out);
        }
        let names = &mut out.names;
        let event = self
            .line_cache
            .borrow_mut()
            .get(&mut self.recent_lines, text, || event::parse(text.trim_ascii_start(), names));
        match event {
            CrayEvent::ItemWithoutEffect => self.blocks.expect_open(line),
            CrayEvent::Present { name, bytes } => {
                self.blocks.expect_open(line);
                self.trace.recorder.maps(ArrayRef { name: Some(name), bytes: Some(bytes), ..ArrayRef::default() });
            }
            CrayEvent::Item(item) => self.record_item(item, line, names),
            CrayEvent::StartBlock(site) => {
                self.end_level3_item(line, names);
                self.site = site;
                self.trace.recorder.construct(site);
                self.blocks.start();
            }
            CrayEvent::EndBlock(totals) => {
                self.end_level3_item(line, names);
                self.blocks.end(totals, self.site, line);
            }
            CrayEvent::Bundle(totals, site) => self.record_bundle(totals, site, line, names),
            CrayEvent::Launch { name, site, shape } => {
                self.site = site;
                self.level3.kernel = Some(name);
                self.trace.recorder.untimed_launch(names, &line.cite(), name, site, shape);
            }
            CrayEvent::Wait => self.trace.recorder.wait(),
            CrayEvent::Noise => return LineOutcome::Noise,
            CrayEvent::Other => return self.read_rare_line(text.trim_ascii_start(), line, out),
        }
        LineOutcome::Read
    }

    fn record_bundle(&mut self, totals: BytesEachWay, site: Option<Site>, line: &Line, names: &Names) {
        for (direction, bytes) in Direction::BOTH.into_iter().zip(totals).filter(|&(_, bytes)| bytes > 0) {
            let array = ArrayRef { bytes: Some(bytes), ..ArrayRef::default() };
            let copy = CopyRecord { direction, array, site, bundled: true, ..CopyRecord::default() };
            self.trace.recorder.copy(names, &line.cite(), copy);
        }
        self.blocks.add_bundle(totals);
    }

    fn record_item(&mut self, item: TransferItem, line: &Line, names: &Names) {
        let TransferItem { name, spelling, bytes, actions, cause } = item;
        self.blocks.expect_open(line);
        let array = ArrayRef { name, spelling, address: None, bytes: Some(bytes) };
        if actions.allocate {
            self.record_allocation(array, line, names);
        } else if actions.present {
            self.trace.recorder.maps(array);
        }
        if let Some(direction) = actions.copy {
            self.record_copy(direction, array, cause, line, names);
        }
        if actions.free {
            self.trace.recorder.free(array);
        }
        if actions.unified {
            self.trace.note(UNIFIED_MEMORY, Some(line));
        }
    }

    fn record_copy(&mut self, direction: Direction, array: ArrayRef, cause: Cause, line: &Line, names: &Names) {
        self.blocks.add_copy(direction, array.bytes.unwrap_or(0));
        let copy = CopyRecord { direction, array, site: self.site, cause, ..CopyRecord::default() };
        self.trace.recorder.copy(names, &line.cite(), copy);
    }

    fn record_allocation(&mut self, array: ArrayRef, line: &Line, names: &Names) {
        if let (Some(name), Some(0)) = (array.name, array.bytes) {
            self.empty_mapping = Some((name, self.site));
        }
        self.trace.recorder.allocate(names, &line.cite(), array, self.site);
        self.trace.recorder.maps(array);
    }

    fn read_rare_line(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if let Some(index) = START_UP_LINES.iter().position(|start| text.starts_with(start)) {
            self.read_start_up_line(index, line, out);
            return LineOutcome::Read;
        }
        let names = &mut out.names;
        self.read_level3_line(text, line, names)
            .or_else(|| self.read_device_line(text, names))
            .or_else(|| self.read_error(text, line, names))
            .unwrap_or(LineOutcome::NotUnderstood)
    }

    /// A start after some work is the next run. A second start before any work, or amid a block, is another rank.
    fn read_start_up_line(&mut self, index: usize, line: &Line, out: &mut ReaderOutput) {
        let section = self.trace.section();
        let has_worked = self.blocks.has_any() || !section.gpu.kernels.is_empty();
        if has_worked && self.blocks.are_at_rest() && !section.scope.interleaved {
            self.end_run(out);
        } else if self.has_start_up_line[index] {
            section.scope.interleaved = true;
        }
        self.has_start_up_line[index] = true;
        let vendor = meaning_of_phrase(line.text, &[("CUDA", Vendor::Nvidia), ("HIP", Vendor::Amd)]);
        self.trace.section().platform.device.vendor = vendor;
    }

    fn read_device_line(&mut self, text: &str, names: &mut Names) -> Option<LineOutcome> {
        let device = &mut self.trace.section().platform.device;
        if let Some(name) = strip_any_prefix(text, &["Device Name: ", "Device name "]) {
            device.name = Some(names.name(name));
        } else if let Some(architecture) = text.strip_prefix("AMD GCN arch name: ") {
            device.architecture = Some(names.name(before(architecture, ":")));
        } else if let Some(level) = text.strip_prefix("Compute level ") {
            // On AMD this is the first two digits of a gfx id, and no compute capability.
            if device.vendor == Some(Vendor::Nvidia) {
                device.architecture = Some(names.name(level));
            }
        } else if let Some(count) = strip_any_prefix(text, &["Number of cus ", "Number of sms "]) {
            device.compute_units = leading_u32(count.trim_ascii_start());
        } else {
            device.memory_bytes = Some(leading_u64(text.strip_prefix("Total GPU memory ")?)?);
        }
        Some(LineOutcome::Read)
    }

    fn read_other_line(&mut self, line: &Line, names: &Names) -> LineOutcome {
        let Some(mut fault) = parse_gpu_fault(line) else { return self.trace.read_shell_line(line) };
        if fault.kind == ErrorKind::IllegalAddress {
            let mut site = self.site;
            if let Some((name, site_of_mapping)) = self.empty_mapping {
                fault.variable = Some(names.get(name));
                site = site_of_mapping;
            }
            fault.location = site.map(|site| site.location(names));
        }
        self.trace.add_error(fault);
        LineOutcome::Read
    }

    fn end_run(&mut self, out: &mut ReaderOutput) {
        self.end_level3_item(&Line { text: "", at: self.trace.recorder.section.last }, &out.names);
        let Self { mut trace, blocks, has_start_up_line, line_cache, .. } = std::mem::take(self);
        self.line_cache = line_cache;
        blocks.settle(&mut trace, &out.names, has_start_up_line.contains(&true));
        trace.emit(SectionKind::new("cray", Content::Trace), FORMAT.name, Some(Toolchain::Cray), out);
    }
}
