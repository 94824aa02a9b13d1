//! Tells a trace from other JSON.

use memchr::memmem;
use offlens_model::{Input, Note, Profile, commands};
use offlens_readers::{
    RandomAccessImport, ReadError,
    importing::{Access, FileStart, ForwardImport, TEXT_LOG, run_to_end},
};

use super::{
    ChromeImport,
    metadata::KINETO_KEYS,
    scanner::{EVENTS_KEY, Ending, Item, Scanner},
};

enum Recognition {
    Trace,
    /// An object that goes on past the head. Its events may follow a long header.
    LongObject,
    /// A profiler's JSON that is no trace, with what to say of it. It holds the environment, so no line of it is kept.
    Export(String),
    Other,
}

pub fn recognises(start: &FileStart) -> bool {
    !matches!(recognise(start.head), Recognition::Other)
}

pub fn begin(start: &FileStart) -> Box<dyn ForwardImport> {
    let trace = Box::new(ChromeImport::new(start.name));
    match (recognise(start.head), TEXT_LOG.access) {
        (Recognition::Export(text), _) => {
            let notes = vec![Note { text, evidence: None }];
            Box::new(RefusedExport(Input { name: start.name.into(), notes, ..Input::default() }))
        }
        (Recognition::LongObject, Access::Forward(begin_log)) => {
            Box::new(TraceOrLog { trace: Some(trace), log: Some(Ok(begin_log(start))) })
        }
        _ => trace,
    }
}

fn recognise(head: &[u8]) -> Recognition {
    if let Some(note) = note_on_export(head) {
        return Recognition::Export(note);
    }
    let (mut signs, mut scanner) = (SignsOfTrace::default(), Scanner::default());
    let mut listener = |item: Item| {
        signs.consider(&item);
        Ok(())
    };
    // Damage is for the import to report, if what comes before it is a trace.
    let ending = scanner.feed(head, &mut listener).and_then(|()| scanner.finish(&mut listener));
    if signs.is_trace {
        Recognition::Trace
    } else if signs.is_object && ending == Ok(Ending::BeforeEndOfEvents) {
        Recognition::LongObject
    } else {
        Recognition::Other
    }
}

#[derive(Default)]
pub struct SignsOfTrace {
    pub is_trace: bool,
    is_object: bool,
    has_schema_version: bool,
}

impl SignsOfTrace {
    pub fn consider(&mut self, item: &Item) {
        match item {
            Item::Key(key) => {
                self.is_object = true;
                self.has_schema_version |= *key == "schemaVersion";
                self.is_trace |= *key == EVENTS_KEY || (self.has_schema_version && KINETO_KEYS.contains(key));
            }
            Item::Event(event, _) if !self.is_trace => {
                self.is_trace = event.phase.word().len() == 1 && (event.pid.is_present() || event.start.is_present());
            }
            Item::Event(..) | Item::Member(..) => {}
        }
    }
}

/// Reads a file in both ways, until it proves to be a trace or to be none.
struct TraceOrLog {
    trace: Option<Box<ChromeImport>>,
    log: Option<Result<Box<dyn ForwardImport>, ReadError>>,
}

impl ForwardImport for TraceOrLog {
    fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        if let Some(trace) = &mut self.trace {
            let fed = trace.feed(chunk);
            if trace.is_trace() {
                self.log = None;
                return fed;
            }
            if fed.is_err() {
                self.trace = None;
            }
        }
        self.log = self.log.take().map(|log| log.and_then(|mut log| log.feed(chunk).map(|()| log)));
        match (&self.trace, &self.log) {
            (None, Some(Err(error))) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    fn finish(self: Box<Self>) -> Result<Profile, ReadError> {
        run_to_end(self.end()?)
    }

    fn end(self: Box<Self>) -> Result<Box<dyn RandomAccessImport>, ReadError> {
        let Self { trace, log } = *self;
        let mut trace = trace.unwrap_or_default();
        let ending = trace.read_rest();
        match log {
            Some(log) if !trace.is_trace() => log?.end(),
            _ => trace.into_steps(ending?),
        }
    }
}

fn note_on_export(head: &[u8]) -> Option<String> {
    let holds = |text: &str| memmem::find(head, text.as_bytes()).is_some();
    // Nsight Systems writes its strings first: in one list, or later one to a line.
    let is_of_nsys = (head.starts_with(br#"{"data":[""#) && (holds("quadd_session") || holds("\n{\"Type\":")))
        || head.starts_with(br#"{"type":"String","id":"#);
    if is_of_nsys {
        Some("This is a JSON export of Nsight Systems. Give offlens the `.nsys-rep` file itself instead.".into())
    } else if head.starts_with(br#"{"rocprofiler-sdk-tool":"#) {
        Some(format!(
            "This is the JSON of rocprofv3. Give offlens its `.db` file instead, or record the run with `{}`.",
            commands::ROCPROF_TRACE
        ))
    } else {
        None
    }
}

struct RefusedExport(Input);

impl ForwardImport for RefusedExport {
    fn feed(&mut self, _: &[u8]) -> Result<(), ReadError> {
        Ok(())
    }

    fn wants_more(&self) -> bool {
        false
    }

    fn finish(self: Box<Self>) -> Result<Profile, ReadError> {
        Ok(Profile { inputs: vec![self.0], ..Profile::default() })
    }
}
