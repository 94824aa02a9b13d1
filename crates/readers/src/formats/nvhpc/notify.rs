//! `NV_ACC_NOTIFY`: a line for each launch, copy and allocation.
//!
//! It cannot tell any time or host address, nor which arrays a kernel uses. Each kind of line is switched on by its
//! own bit, so the absence of one kind proves nothing. Managed memory moves unseen. Ranks without labels cannot be
//! told from one process, unless they use different devices.

use nom::{
    Parser,
    bytes::complete::take_while1,
    character::complete::{char, space0},
    sequence::delimited,
};
use offlens_model::{
    Cause, Content, Direction, NameId, Names, ProgrammingModel, SectionKind, Shape, Toolchain, Vendor, commands,
    record::{ArrayRef, CopyRecord, FULL_PIECE_BYTES, LaunchRecord, Site},
};

use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::{RuntimeSection, named_array},
    scan::{Parsed, contains, grid_size, leading_u64},
    wrapped::{Continuation, JoinedLine, LineJoiner},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "NVHPC runtime trace",
    command: commands::NVHPC_TRACE,
    versions: "PGI 2012 to NVHPC 25, also as `PGI_ACC_NOTIFY` and `NVCOMPILER_ACC_NOTIFY`; OpenACC, OpenMP and stdpar",
    tells: "every copy and launch with its source line, array and size",
    cannot_tell: "any time; which arrays a kernel uses; what managed memory moves",
    units: None,
    opens: |line| parse_event(line.trimmed()).is_some(),
    reader_factory: ReaderFactory::of::<NotifyReader>,
    line_hints: LineHints { starts: &["upload CUDA ", "download CUDA ", "launch CUDA "], ..LineHints::NONE },
};

/// Judged: a copy without a name and of at most this size is a pointer or the result of a reduction.
const MAX_BOOKKEEPING_BYTES: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum NotifyEvent {
    Copy(Direction),
    Launch,
    Create,
    Delete,
    Enter(Cause),
    Wait,
    Other,
}

const EVENTS: &[(&str, NotifyEvent)] = &[
    ("upload CUDA data ", NotifyEvent::Copy(Direction::ToDevice)),
    ("download CUDA data ", NotifyEvent::Copy(Direction::ToHost)),
    ("launch CUDA kernel ", NotifyEvent::Launch),
    ("launch kernel ", NotifyEvent::Launch),
    ("create CUDA data ", NotifyEvent::Create),
    ("delete CUDA data ", NotifyEvent::Delete),
    ("alloc ", NotifyEvent::Other),
    ("free ", NotifyEvent::Other),
    ("Enter update ", NotifyEvent::Enter(Cause::Update)),
    ("Enter ", NotifyEvent::Enter(Cause::Mapping)),
    ("Leave ", NotifyEvent::Other),
    ("Implicit wait ", NotifyEvent::Wait),
    ("Explicit wait ", NotifyEvent::Wait),
    ("Wait ", NotifyEvent::Wait),
];

/// The event that a line reports, and the text of its fields.
fn parse_event(text: &str) -> Option<(NotifyEvent, &str)> {
    let (event, rest) = EVENTS.iter().find_map(|(start, event)| Some((*event, text.strip_prefix(start)?)))?;
    let is_unmistakable =
        matches!(event, NotifyEvent::Copy(_)) || (event == NotifyEvent::Launch && contains(rest, "="));
    if is_unmistakable || (contains(rest, " device=") && contains(rest, "threadid=")) {
        Some((event, rest))
    } else {
        None
    }
}

/// Parses the `key=` that a field begins with.
fn field_key(text: &str) -> Parsed<'_, &str> {
    delimited(space0, take_while1(|letter: char| letter.is_ascii_lowercase() || "_-".contains(letter)), char('='))
        .parse(text)
}

/// Where the blank before the next field stands, or else the end.
fn start_of_next_field(text: &str) -> usize {
    let mut blanks = memchr::memchr_iter(b' ', text.as_bytes());
    blanks.find(|&at| field_key(&text[at + 1..]).is_ok()).unwrap_or(text.len())
}

#[derive(Default)]
struct NotifyFields<'a> {
    file: Option<&'a str>,
    function: Option<&'a str>,
    variable: Option<&'a str>,
    kernel: Option<&'a str>,
    line: Option<u32>,
    device: Option<u64>,
    bytes: Option<u64>,
    grid: Option<u64>,
    block: Option<u64>,
}

/// A value runs up to the next ` key=`, since paths and C++ names hold blanks.
fn parse_fields(mut text: &str) -> NotifyFields<'_> {
    let mut fields = NotifyFields::default();
    if field_key(text).is_err() {
        text = &text[start_of_next_field(text)..];
    }
    while let Ok((rest, key)) = field_key(text) {
        let (content, rest) = rest.split_at(start_of_next_field(rest));
        match key {
            "file" => fields.file = Some(content),
            "function" => fields.function = Some(content),
            "variable" => fields.variable = Some(content),
            "kernelname" => fields.kernel = Some(content),
            "line" => fields.line = content.parse().ok(),
            "device" => fields.device = content.parse().ok(),
            "bytes" => fields.bytes = leading_u64(content),
            "grid" => fields.grid = grid_size(content),
            "block" => fields.block = grid_size(content),
            _ => {}
        }
        text = rest;
    }
    fields
}

impl NotifyFields<'_> {
    /// Whether a copy moves the runtime's own data, such as an array's descriptor.
    fn is_bookkeeping(&self) -> bool {
        let Some(variable) = self.variable else {
            return self.bytes.is_some_and(|bytes| bytes <= MAX_BOOKKEEPING_BYTES);
        };
        matches!(variable, "descriptor" | ".attach." | ".detach." | "pointer")
            || contains(variable, "$sd")
            || variable.ends_with("$p")
    }

    fn lack_the_last_field_of(&self, event: NotifyEvent) -> bool {
        match event {
            NotifyEvent::Copy(_) => self.bytes.is_none(),
            NotifyEvent::Launch => self.block.is_none(),
            _ => false,
        }
    }
}

/// What the pieces of one copy have in common.
#[derive(Clone, Copy, PartialEq)]
struct CopyInPieces {
    direction: Direction,
    array: Option<NameId>,
    site: Option<Site>,
}

#[derive(Default)]
struct NotifyReader {
    trace: RuntimeSection,
    /// The cause of the copies in the construct that was entered last.
    cause: Cause,
    /// The latest event, if it was a copy that filled the buffer and so may go on.
    unfinished_copy: Option<CopyInPieces>,
    wrapped_event: LineJoiner,
}

impl Reader for NotifyReader {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        let continuation =
            |_: &str| if field_key(text).is_ok() { Continuation::AfterBlank } else { Continuation::None };
        if let Some(joined) = self.wrapped_event.offer(text, continuation) {
            self.record_joined(&joined, &mut out.names);
            if joined.took_offered_line {
                return self.trace.extend_to(line, LineOutcome::Read);
            }
        }
        let Some((event, rest)) = parse_event(text) else { return self.trace.read_shell_line(line) };
        if self.trace.run_has_ended() {
            self.end_run(out);
        }
        let fields = parse_fields(rest);
        if fields.lack_the_last_field_of(event) {
            self.wrapped_event.hold(text, line.at);
        } else {
            self.record(event, &fields, line, &mut out.names);
        }
        self.trace.extend_to(line, if event == NotifyEvent::Other { LineOutcome::Noise } else { LineOutcome::Read })
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        if let Some(joined) = self.wrapped_event.release() {
            self.record_joined(&joined, &mut out.names);
        }
        self.end_run(out);
    }
}

impl NotifyReader {
    fn end_run(&mut self, out: &mut ReaderOutput) {
        let mut trace = std::mem::take(self).trace;
        let section = trace.section();
        section.scope.copies = !section.gpu.transfers.is_empty();
        section.scope.launches = !section.gpu.kernels.is_empty();
        section.platform.device.vendor = Some(Vendor::Nvidia);
        trace.emit(SectionKind::new("nvhpc", Content::Trace), FORMAT.name, Some(Toolchain::Nvhpc), out);
    }

    fn record_joined(&mut self, joined: &JoinedLine, names: &mut Names) {
        if let Some((event, rest)) = parse_event(&joined.text) {
            self.record(event, &parse_fields(rest), &joined.as_line(), names);
        }
    }

    fn record(&mut self, event: NotifyEvent, fields: &NotifyFields, line: &Line, names: &mut Names) {
        let site = fields.file.zip(fields.line).map(|(file, line)| Site { file: Some(names.id(file)), line });
        let named = fields.variable.map(|text| named_array(text, names)).unwrap_or_default();
        let array = ArrayRef { bytes: fields.bytes, ..named };
        if let Some(device) = fields.device {
            self.trace.observe_device(device, line);
        }
        let unfinished_copy = self.unfinished_copy.take();
        match event {
            NotifyEvent::Copy(direction) => {
                let cause = if fields.is_bookkeeping() { Cause::Bookkeeping } else { self.cause };
                let copy = CopyRecord { direction, array, site, cause, ..CopyRecord::default() };
                self.record_copy(copy, unfinished_copy, line, names);
            }
            NotifyEvent::Launch => self.record_launch(fields, site, line, names),
            NotifyEvent::Create => self.trace.recorder.allocate(names, &line.cite(), array, site),
            NotifyEvent::Delete => self.trace.recorder.free(array),
            NotifyEvent::Enter(cause) => self.cause = cause,
            NotifyEvent::Wait => self.trace.recorder.wait(),
            NotifyEvent::Other => {}
        }
    }

    fn record_copy(&mut self, copy: CopyRecord, unfinished_copy: Option<CopyInPieces>, line: &Line, names: &Names) {
        let this_copy = CopyInPieces { direction: copy.direction, array: copy.array.name, site: copy.site };
        if copy.array.bytes.is_some_and(|bytes| FULL_PIECE_BYTES.contains(&bytes)) {
            self.unfinished_copy = Some(this_copy);
        }
        if unfinished_copy == Some(this_copy)
            && let Some(bytes) = copy.array.bytes
            && bytes <= *FULL_PIECE_BYTES.end()
        {
            self.trace.recorder.next_piece(bytes, copy.time, copy.occurrence);
        } else {
            self.trace.recorder.copy(names, &line.cite(), copy);
        }
    }

    fn record_launch(&mut self, fields: &NotifyFields, site: Option<Site>, line: &Line, names: &mut Names) {
        let shape = fields.grid.zip(fields.block).map(|(blocks, threads)| Shape { blocks, threads });
        let name = fields.kernel.map(|name| names.id(name));
        // Only OpenMP's launches name their kernel.
        let model = &mut self.trace.section().platform.programming_model;
        if name.is_some() {
            *model = Some(ProgrammingModel::OpenMp);
        }
        model.get_or_insert(ProgrammingModel::OpenAcc);
        let kernel = self.trace.recorder.launch(
            names,
            &line.cite(),
            LaunchRecord { name, site, shape, ..LaunchRecord::default() },
        );
        if kernel.routine.is_none() {
            kernel.routine = fields.function.map(|function| names.name(function));
        }
    }
}
