//! `NV_ACC_NOTIFY`: a line for each launch, copy and allocation.
//!
//! It cannot tell any time or host address, nor which arrays a kernel uses. Each kind of line has
//! its own bit, so where one kind is absent nothing follows. Managed memory moves unseen. Ranks
//! without labels cannot be told from one process, unless they use different devices.

use nom::{
    Parser,
    bytes::complete::take_while1,
    character::complete::{char, space0},
    sequence::delimited,
};
use offlens_model::{
    Cause, Content, Direction, NameId, Names, Position, ProgrammingModel, SectionKind, Shape, Toolchain, Vendor,
    record::{ArrayRef, CopyRecord, LaunchRecord, Site},
};

use crate::{
    format::{LineHints, LogFormat},
    line::Line,
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::RuntimeSection,
    scan::{Parsed, contains, decimal_u64, grid_size, without_bounds},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "NVHPC runtime trace",
    command: "NV_ACC_NOTIFY=3 ./app 2> trace.txt",
    versions: "PGI 2012 to NVHPC 25, also as `PGI_ACC_NOTIFY` and `NVCOMPILER_ACC_NOTIFY`; OpenACC, OpenMP and stdpar",
    tells: "every copy and launch with its source line, array and size",
    cannot_tell: "any time; which arrays a kernel uses; what managed memory moves",
    units: None,
    opens: |line| event(line.trimmed()).is_some(),
    reader_factory: ReaderFactory::of::<Notify>,
    line_hints: LineHints { starts: &["upload CUDA ", "download CUDA ", "launch CUDA "], ..LineHints::NONE },
};

/// A large array goes through a pinned buffer in pieces of about this size, each with its own line.
const PIECE: std::ops::RangeInclusive<u64> = 16_000_000..=16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Copy(Direction),
    Launch,
    Create,
    Delete,
    Enter(Cause),
    Wait,
    Other,
}

const EVENTS: &[(&str, Kind)] = &[
    ("upload CUDA data ", Kind::Copy(Direction::ToDevice)),
    ("download CUDA data ", Kind::Copy(Direction::ToHost)),
    ("launch CUDA kernel ", Kind::Launch),
    ("launch kernel ", Kind::Launch),
    ("create CUDA data ", Kind::Create),
    ("delete CUDA data ", Kind::Delete),
    ("alloc ", Kind::Other),
    ("free ", Kind::Other),
    ("Enter update ", Kind::Enter(Cause::Update)),
    ("Enter ", Kind::Enter(Cause::Mapping)),
    ("Leave ", Kind::Other),
    ("Implicit wait ", Kind::Wait),
    ("Explicit wait ", Kind::Wait),
    ("Wait ", Kind::Wait),
];

fn event(text: &str) -> Option<(Kind, &str)> {
    let (kind, rest) = EVENTS.iter().find_map(|(start, kind)| Some((*kind, text.strip_prefix(start)?)))?;
    let unmistakable = matches!(kind, Kind::Copy(_)) || (kind == Kind::Launch && contains(rest, "="));
    (unmistakable || (contains(rest, " device=") && contains(rest, "threadid="))).then_some((kind, rest))
}

fn key(text: &str) -> Parsed<'_, &str> {
    delimited(space0, take_while1(|char: char| char.is_ascii_lowercase() || "_-".contains(char)), char('=')).parse(text)
}

#[derive(Default)]
struct Fields<'a> {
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
fn fields(mut text: &str) -> Fields<'_> {
    let mut fields = Fields::default();
    let next_key = |text: &str| memchr::memchr_iter(b' ', text.as_bytes()).find(|&at| key(&text[at + 1..]).is_ok());
    text = if key(text).is_ok() { text } else { &text[next_key(text).unwrap_or(text.len())..] };
    while let Ok((rest, name)) = key(text) {
        let (content, rest) = rest.split_at(next_key(rest).unwrap_or(rest.len()));
        match name {
            "file" => fields.file = Some(content),
            "function" => fields.function = Some(content),
            "variable" => fields.variable = Some(content),
            "kernelname" => fields.kernel = Some(content),
            "line" => fields.line = content.parse().ok(),
            "device" => fields.device = content.parse().ok(),
            "bytes" => fields.bytes = decimal_u64(content).ok().map(|(_, bytes)| bytes),
            "grid" => fields.grid = grid_size(content),
            "block" => fields.block = grid_size(content),
            _ => {}
        }
        text = rest;
    }
    fields
}

fn is_descriptor(variable: &str) -> bool {
    matches!(variable, "descriptor" | ".attach." | ".detach." | "pointer")
        || contains(variable, "$sd")
        || variable.ends_with("$p")
}

#[derive(Default)]
struct Notify {
    trace: RuntimeSection,
    cause: Cause,
    /// The latest copy, if it filled the buffer and so may go on.
    full_piece: Option<(Direction, Option<NameId>, Option<Site>)>,
    /// An event whose last fields may follow on the next line.
    wrapped: Option<(String, Position)>,
}

impl Reader for Notify {
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let text = line.trimmed();
        if self.finish_wrapped(key(text).is_ok().then_some(text), out) {
            return self.trace.extend_to(line, LineOutcome::Read);
        }
        let Some((kind, rest)) = event(text) else { return self.trace.read_shell_line(line) };
        if self.trace.run_has_ended() {
            self.end_run(out);
        }
        let fields = fields(rest);
        match kind {
            Kind::Copy(_) if fields.bytes.is_none() => self.wrapped = Some((text.into(), line.at)),
            Kind::Launch if fields.block.is_none() => self.wrapped = Some((text.into(), line.at)),
            _ => self.record(kind, &fields, line, &mut out.names),
        }
        self.trace.extend_to(line, if kind == Kind::Other { LineOutcome::Noise } else { LineOutcome::Read })
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_run(out);
    }
}

impl Notify {
    fn end_run(&mut self, out: &mut ReaderOutput) {
        self.finish_wrapped(None, out);
        let mut trace = std::mem::take(self).trace;
        let section = &mut trace.recorder.section;
        section.scope.copies = !section.gpu.transfers.is_empty();
        section.scope.launches = !section.gpu.kernels.is_empty();
        section.platform.device.vendor = Some(Vendor::Nvidia);
        trace.emit(SectionKind::new("nvhpc", Content::Trace), FORMAT.name, Some(Toolchain::Nvhpc), out);
    }

    /// Records the event that is held, with its `rest` if that has come. Returns whether it had.
    fn finish_wrapped(&mut self, rest: Option<&str>, out: &mut ReaderOutput) -> bool {
        let Some((start, at)) = self.wrapped.take() else { return false };
        let text = format!("{start} {}", rest.unwrap_or_default());
        if let Some((kind, rest)) = event(&text) {
            self.record(kind, &fields(rest.trim_ascii_end()), &Line { text: &text, at }, &mut out.names);
        }
        rest.is_some()
    }

    fn record(&mut self, kind: Kind, fields: &Fields, line: &Line, names: &mut Names) {
        let site = fields.file.zip(fields.line).map(|(file, line)| Site { file: Some(names.id(file)), line });
        let name = fields.variable.map(|name| names.id(without_bounds(name)));
        let array = ArrayRef { name, address: None, bytes: fields.bytes };
        fields.device.into_iter().for_each(|device| self.trace.observe_device(device, line));
        let (recorder, full_piece) = (&mut self.trace.recorder, self.full_piece.take());
        match kind {
            Kind::Copy(direction) => {
                let own =
                    fields.variable.map_or(fields.bytes.is_none_or(|bytes| bytes > 16), |name| !is_descriptor(name));
                let cause = if own { self.cause } else { Cause::Bookkeeping };
                let copy = CopyRecord { direction, array, site, cause, ..CopyRecord::default() };
                let this = (direction, name, site);
                match fields.bytes.filter(|bytes| full_piece == Some(this) && bytes <= PIECE.end()) {
                    Some(bytes) => recorder.next_piece(bytes),
                    None => _ = recorder.copy(names, &line.cite(), copy),
                }
                self.full_piece = fields.bytes.filter(|bytes| PIECE.contains(bytes)).map(|_| this);
            }
            Kind::Launch => {
                let shape = fields.grid.zip(fields.block).map(|(blocks, threads)| Shape { blocks, threads });
                let launch =
                    LaunchRecord { name: fields.kernel.map(|name| names.id(name)), site, shape, ..Default::default() };
                if launch.name.is_some() {
                    recorder.section.platform.programming_model = Some(ProgrammingModel::OpenMp);
                }
                recorder.section.platform.programming_model.get_or_insert(ProgrammingModel::OpenAcc);
                let kernel = recorder.launch(names, &line.cite(), launch);
                if kernel.routine.is_none() {
                    kernel.routine = fields.function.map(|function| names.name(function));
                }
            }
            Kind::Create => recorder.allocate(names, &line.cite(), array, site),
            Kind::Delete => recorder.free(array),
            Kind::Enter(cause) => self.cause = cause,
            Kind::Wait => recorder.wait(),
            Kind::Other => {}
        }
    }
}
