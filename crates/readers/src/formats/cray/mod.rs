//! The Cray runtime's trace: `CRAY_ACC_DEBUG=1`, `2` or `3`, for OpenACC and OpenMP alike.
//!
//! It cannot tell any time, whether the host changed an array between two copies, or which arrays
//! a kernel wrote. Level 1 has no names and no count of copies. Only level 3 has addresses; below
//! it, a name is local to its routine. Fortran lines do not say which of the two models is in use.

mod blocks;
mod detail;
mod errors;
pub mod event;
pub mod messages;

use std::{cell::RefCell, rc::Rc};

use offlens_model::{
    Cause, Content, Direction, ErrorKind, NameId, Names, SectionKind, Toolchain, Vendor,
    record::{ArrayRef, CopyRecord, Site},
};

use self::{
    blocks::Blocks,
    detail::Detail,
    event::{Event, Item},
};
use super::gpu_fault;
use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    line_cache::{LineCache, RecentLines},
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::RuntimeSection,
    scan::{before, decimal_u32, decimal_u64, meaning_of_phrase, starts_with_any, u32_after},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "Cray runtime trace",
    command: "CRAY_ACC_DEBUG=2 srun --label ./app 2> trace.txt",
    versions: "CCE 12 to 21; levels 1, 2 and 3; NVIDIA and AMD; OpenACC and OpenMP",
    tells: "every copy, allocation and launch with its source line, array and size; runtime errors",
    cannot_tell: "any time; whether the host changed an array; at level 1, which arrays moved",
    units: None,
    opens: |line| line.trimmed().starts_with("ACC:"),
    reader_factory: || ReaderFactory::sharing(|lines| Cray { lines, ..Cray::default() }),
    line_hints: LineHints {
        starts: &["ACC: "],
        rank_inside_line: Some(|text| Some(label(text.strip_prefix("ACC:")?)?.1)),
        ..LineHints::NONE
    },
};

/// The rank that a program has put after `ACC:`, and the rest of the line.
#[inline(always)]
pub fn label(text: &str) -> Option<(&str, u32)> {
    match text.as_bytes() {
        [b' ', b'P', b'E', b' ', ..] => numbered(&text[4..]),
        [b' ', b'r' | b'R', b'a', b'n', b'k', b' ', ..] => numbered(&text[6..]),
        _ => None,
    }
}

#[inline(never)]
fn numbered(rest: &str) -> Option<(&str, u32)> {
    let (rest, rank) = decimal_u32(rest.trim_ascii_start()).ok()?;
    Some((rest.strip_prefix(':')?, rank))
}

#[derive(Default)]
struct Cray {
    trace: RuntimeSection,
    blocks: Blocks,
    detail: Detail,
    trail: RecentLines,
    lines: Rc<RefCell<LineCache<Event>>>,
    /// The site of the latest block or kernel.
    site: Option<Site>,
    /// Whether each of the two start-up lines was seen.
    started: [bool; 2],
    /// A pointer that was mapped without a length: the likely cause of a fault.
    empty_map: Option<(NameId, Option<Site>)>,
    /// A failed look-up in the present table, which the next error line repeats.
    missed: bool,
}

impl Reader for Cray {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        // In wasm, `strip_prefix` is two calls.
        let outcome = match text.get(4..).filter(|_| matches!(text.as_bytes(), [b'A', b'C', b'C', b':', ..])) {
            Some(text) => self.own_line(label(text).map_or(text, |(rest, _)| rest), line, out),
            None => self.other_line(line, out),
        };
        self.trace.extend_to(line, outcome)
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_run(out);
    }
}

impl Cray {
    #[inline]
    fn own_line(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        if self.trace.run_has_ended() && self.blocks.at_rest() {
            self.end_run(out);
        }
        let names = &mut out.names;
        let event = self.lines.borrow_mut().get(&mut self.trail, text, || event::parse(text.trim_ascii_start(), names));
        match event {
            Event::Counted => self.blocks.item(line),
            Event::Present(name, bytes) => {
                self.blocks.item(line);
                self.trace.recorder.maps(ArrayRef { name: Some(name), address: None, bytes: Some(bytes) });
            }
            Event::Item(item) => self.item(item, line, names),
            Event::Start(site) => {
                self.end_item(line, names);
                self.site = site;
                self.trace.recorder.construct(site);
                self.blocks.start();
            }
            Event::End(totals) => {
                self.end_item(line, names);
                self.blocks.end(totals, self.site, line);
            }
            Event::Bundle(totals, site) => self.bundle(totals, site, line, names),
            Event::Launch(name, site, shape) => {
                (self.site, self.detail.kernel) = (site, Some(name));
                self.trace.recorder.untimed_launch(names, &line.cite(), name, site, shape);
            }
            Event::Wait => self.trace.recorder.wait(),
            Event::Noise => return LineOutcome::Noise,
            Event::Other => return self.rare_line(text.trim_ascii_start(), line, out),
        }
        LineOutcome::Read
    }

    fn bundle(&mut self, totals: [u64; 2], site: Option<Site>, line: &Line, names: &Names) {
        for (direction, bytes) in Direction::BOTH.into_iter().zip(totals).filter(|&(_, bytes)| bytes > 0) {
            let array = ArrayRef { bytes: Some(bytes), ..ArrayRef::default() };
            let copy = CopyRecord { direction, array, site, bundled: true, ..CopyRecord::default() };
            self.trace.recorder.copy(names, &line.cite(), copy);
        }
        self.blocks.bundle(totals);
    }

    fn item(&mut self, Item { name, bytes, actions, cause }: Item, line: &Line, names: &Names) {
        self.blocks.item(line);
        let array = ArrayRef { name, address: None, bytes: Some(bytes) };
        if actions.allocate {
            self.allocate(array, line, names);
        } else if actions.present {
            self.trace.recorder.maps(array);
        }
        if let Some(direction) = actions.copy {
            self.copy(direction, array, cause, line, names);
        }
        if actions.free {
            self.trace.recorder.free(array);
        }
        if actions.unified {
            let text = "The program runs with unified memory, so the trace cannot show the data that moves on demand.";
            self.trace.note(text, Some(line));
        }
    }

    fn copy(&mut self, direction: Direction, array: ArrayRef, cause: Cause, line: &Line, names: &Names) {
        self.blocks.moved(direction, array.bytes.unwrap_or(0));
        let copy = CopyRecord { direction, array, site: self.site, cause, ..CopyRecord::default() };
        self.trace.recorder.copy(names, &line.cite(), copy);
    }

    fn allocate(&mut self, array: ArrayRef, line: &Line, names: &Names) {
        if let (Some(name), Some(0)) = (array.name, array.bytes) {
            self.empty_map = Some((name, self.site));
        }
        self.trace.recorder.allocate(names, &line.cite(), array, self.site);
        self.trace.recorder.maps(array);
    }

    fn rare_line(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let known = self.detail_line(text, line, &mut out.names).or_else(|| self.banner(text, line, out));
        known.or_else(|| self.error(text, line, &mut out.names)).unwrap_or(LineOutcome::NotUnderstood)
    }

    fn banner(&mut self, text: &str, line: &Line, out: &mut ReaderOutput) -> Option<LineOutcome> {
        if let Some(kind) = ["Initialize ", "Version "].iter().position(|start| text.starts_with(start)) {
            self.start_up(kind, out);
            self.trace.recorder.section.platform.device.vendor =
                meaning_of_phrase(line.text, &[("CUDA", Vendor::Nvidia), ("HIP", Vendor::Amd)]);
            return Some(LineOutcome::Read);
        }
        let device = &mut self.trace.recorder.section.platform.device;
        if let Some(name) = text.strip_prefix("Device Name: ").or_else(|| text.strip_prefix("Device name ")) {
            device.name = Some(out.names.name(name));
        } else if let Some(architecture) = text.strip_prefix("AMD GCN arch name: ") {
            device.architecture = Some(out.names.name(before(architecture, ":")));
        } else if let Some(level) = text.strip_prefix("Compute level ") {
            // On AMD this is the first two digits of a gfx id, and no compute capability.
            if device.vendor == Some(Vendor::Nvidia) {
                device.architecture = Some(out.names.name(level));
            }
        } else if starts_with_any(text, &["Number of cus ", "Number of sms "]) {
            device.compute_units = u32_after(text, "s ");
        } else {
            device.memory_bytes = Some(decimal_u64(text.strip_prefix("Total GPU memory ")?).ok()?.1);
        }
        Some(LineOutcome::Read)
    }

    /// A start after some work is the next run. A second start before any, or amid a block, is another rank.
    fn start_up(&mut self, kind: usize, out: &mut ReaderOutput) {
        let section = &mut self.trace.recorder.section;
        let worked = self.blocks.any() || !section.gpu.kernels.is_empty();
        if worked && self.blocks.at_rest() && !section.scope.interleaved {
            self.end_run(out);
        } else if self.started[kind] {
            section.scope.interleaved = true;
        }
        self.started[kind] = true;
    }

    fn other_line(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let Some(mut fault) = gpu_fault::parse(line) else { return self.trace.read_shell_line(line) };
        if fault.kind == ErrorKind::IllegalAddress {
            let (variable, site) = self.empty_map.map_or((None, self.site), |(name, site)| (Some(name), site));
            fault.variable = variable.map(|name| out.names.get(name));
            fault.location = site.map(|site| site.location(&out.names));
        }
        self.trace.add_error(fault);
        LineOutcome::Read
    }

    fn end_run(&mut self, out: &mut ReaderOutput) {
        self.end_item(&Line { text: "", at: self.trace.recorder.section.last }, &out.names);
        let Self { mut trace, blocks, started, lines, .. } = std::mem::take(self);
        self.lines = lines;
        blocks.settle(&mut trace, &out.names, started != [false; 2]);
        trace.emit(SectionKind::new("cray", Content::Trace), FORMAT.name, Some(Toolchain::Cray), out);
    }
}
