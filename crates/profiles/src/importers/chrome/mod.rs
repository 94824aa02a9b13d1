//! Chrome's trace JSON, as PyTorch's profiler and rocprof v1 write it.
//!
//! `scanner` cuts the stream into events. The format says nothing of GPUs, so each writer has its own way to mark a
//! kernel or a copy. The first event that is one writer's beyond doubt chooses the [`Dialect`] that reads them all.

mod event;
mod hip_arguments;
mod kineto;
mod metadata;
mod other_writers;
mod pairs;
mod python_calls;
mod recognise;
mod rocprof;
mod rocprof_copies;
mod scanner;
mod work;

use offlens_model::{Input, Position, PositionKind, Profile, SectionKind};
use offlens_readers::{
    ImportStep, RandomAccessImport, ReadError,
    importing::{Access, ForwardImport, Importer, add_note_once, run_to_end},
};

use self::{
    event::Event,
    kineto::Kineto,
    metadata::Metadata,
    other_writers::OtherWriter,
    pairs::OpenSpans,
    recognise::SignsOfTrace,
    rocprof::Rocprof,
    scanner::{Ending, Item, Scanner},
};
use crate::trace::{Interval, Replay, Trace};

pub const IMPORTER: Importer =
    Importer { recognises: recognise::recognises, access: Access::Forward(recognise::begin) };

const CUT: &str = "The trace is cut short, so the totals are too low. Copy the whole file again, or let the profiler \
                   finish writing it.";
const CUT_EARLY: &str = "The trace is cut short, and the part that is there has no event of the PyTorch profiler or \
     of rocprof v1. Copy the whole file again, or let the profiler finish writing it.";
const TEXT_AFTER_TRACE: &str = "More text follows the end of the trace, and is not read. Give each trace or log as a file \
                                of its own.";
const UNTIMED_EVENT: &str = "An event of the GPU lacks its start or its length. offlens leaves the event out, so \
     the totals are too low. Record the trace again.";

/// One writer's way to describe a run.
trait Dialect {
    /// Reads an event that lasts for some time. `interval` is `None` where its times are missing or damaged.
    fn read_span(&mut self, event: &Event, interval: Option<Interval>, at: Position) -> Result<(), ReadError>;

    /// Whether the writer puts this event after all that tell of the run.
    fn is_closing(&self, event: &Event) -> bool;

    fn finish(self: Box<Self>, metadata: &Metadata, is_cut: bool) -> Result<Trace, ReadError>;
}

#[derive(Default)]
struct ChromeImport {
    input: Input,
    scanner: Scanner,
    content: Content,
}

/// What the file has said so far.
#[derive(Default)]
struct Content {
    signs: SignsOfTrace,
    metadata: Metadata,
    dialect: Option<Box<dyn Dialect>>,
    other_writer: Option<&'static OtherWriter>,
    open_spans: OpenSpans,
    events: u64,
    last_event_is_closing: bool,
}

impl ChromeImport {
    fn new(name: &str) -> Self {
        Self { input: Input { name: name.into(), ..Input::default() }, ..Self::default() }
    }

    fn is_trace(&self) -> bool {
        self.content.signs.is_trace
    }

    fn read_rest(&mut self) -> Result<Ending, ReadError> {
        self.scanner.finish(&mut |item| self.content.read(item))
    }

    fn into_steps(self, ending: Ending) -> Result<Box<dyn RandomAccessImport>, ReadError> {
        let bytes = self.input.bytes;
        Ok(Box::new(ReplaySteps { replay: self.content.into_trace(ending)?.into_replay(self.input), bytes }))
    }
}

struct ReplaySteps {
    replay: Replay,
    bytes: u64,
}

impl RandomAccessImport for ReplaySteps {
    fn step(&mut self) -> Result<ImportStep, ReadError> {
        Ok(self.replay.step().map_or(ImportStep::Unfinished { bytes_done: self.bytes }, ImportStep::Finished))
    }
}

impl ForwardImport for ChromeImport {
    fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        self.input.bytes += chunk.len() as u64;
        self.scanner.feed(chunk, &mut |item| self.content.read(item))
    }

    fn finish(self: Box<Self>) -> Result<Profile, ReadError> {
        run_to_end(self.end()?)
    }

    fn end(mut self: Box<Self>) -> Result<Box<dyn RandomAccessImport>, ReadError> {
        let ending = self.read_rest()?;
        self.into_steps(ending)
    }
}

impl Content {
    fn read(&mut self, item: Item) -> Result<(), ReadError> {
        self.signs.consider(&item);
        match item {
            Item::Key(_) => {}
            Item::Member(key, value) => self.metadata.read(key, value),
            Item::Event(event, json) => self.read_event(event, json)?,
        }
        Ok(())
    }

    fn read_event(&mut self, event: &Event, json: &str) -> Result<(), ReadError> {
        self.events += 1;
        let at = Position { kind: PositionKind::Event, number: self.events, ..Position::default() };
        if self.dialect.is_none() {
            self.look_for_writer(event);
        }
        let Some(dialect) = &mut self.dialect else { return Ok(()) };
        self.last_event_is_closing = false;
        match event.phase.word() {
            "X" => dialect.read_span(event, event.interval(), at),
            "B" => self.open_spans.begin(event, json, at),
            "E" => match self.open_spans.end(event) {
                Some(span) => span.give_to(dialect.as_mut(), event.start.microseconds_as_nanoseconds()),
                None => Ok(()),
            },
            _ => {
                self.last_event_is_closing = dialect.is_closing(event);
                Ok(())
            }
        }
    }

    fn look_for_writer(&mut self, event: &Event) {
        if kineto::wrote(event, &self.metadata) {
            self.dialect = Some(Box::new(Kineto::default()));
        } else if rocprof::wrote(event) {
            self.dialect = Some(Box::new(Rocprof::default()));
        } else if self.other_writer.is_none() {
            self.other_writer = other_writers::writer_of(event);
        }
    }

    fn into_trace(self, ending: Ending) -> Result<Trace, ReadError> {
        let is_cut = ending == Ending::BeforeEndOfEvents && !self.last_event_is_closing;
        let Some(mut dialect) = self.dialect else {
            let mut empty = Trace::new(SectionKind::default(), "", None);
            let note = if is_cut && self.other_writer.is_none() {
                CUT_EARLY.into()
            } else if self.metadata.is_of_kineto {
                kineto::NO_GPU_WORK.into()
            } else {
                other_writers::note_on(self.other_writer)
            };
            add_note_once(&mut empty.out.notes, &note, None);
            return Ok(empty);
        };
        for span in self.open_spans.into_unfinished() {
            span.give_to(dialect.as_mut(), None)?;
        }
        let mut trace = dialect.finish(&self.metadata, is_cut)?;
        if is_cut {
            trace.reports().for_each(|report| report.section().scope.incomplete = true);
            add_note_once(&mut trace.out.notes, CUT, None);
        }
        if ending == Ending::FollowedByText {
            add_note_once(&mut trace.out.notes, TEXT_AFTER_TRACE, None);
        }
        Ok(trace)
    }
}
