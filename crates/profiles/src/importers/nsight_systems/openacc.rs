//! Takes the line, the array and the cause of a copy from an event of the OpenACC runtime.

use offlens_model::{Cause, NameId, record::Site};
use offlens_readers::importing::without_bounds;

use crate::trace::{Construct, Trace};

const UPLOAD_EVENT: u32 = 5;
const DOWNLOAD_EVENT: u32 = 6;

/// The constructs `parallel`, `kernels`, `data`, `enter data`, `exit data` and `declare`, as CUPTI numbers them.
const CONSTRUCTS_WITH_DATA_CLAUSES: [u32; 6] = [1, 2, 4, 5, 6, 9];
const UPDATE_CONSTRUCT: u32 = 13;

/// Judged: a copy without a name and of at most this size is a pointer or the result of a reduction.
const MAX_BOOKKEEPING_BYTES: u64 = 16;

/// What the profiler writes where the runtime gives no name.
const NO_NAME: &str = "<Unknown>";

pub struct OpenAccEvent<'a> {
    /// Such as `Enqueue Upload`.
    pub name: &'a str,
    pub event_kind: u32,
    pub construct_kind: Option<u32>,
    pub is_implicit: bool,
    pub file: Option<&'a str>,
    pub line: u32,
    pub variable: Option<&'a str>,
    pub bytes: Option<u64>,
    pub host_address: Option<u64>,
}

impl OpenAccEvent<'_> {
    fn cause(&self) -> Cause {
        match self.construct_kind {
            _ if self.is_bookkeeping() => Cause::Bookkeeping,
            Some(UPDATE_CONSTRUCT) => Cause::Update,
            Some(kind) if CONSTRUCTS_WITH_DATA_CLAUSES.contains(&kind) && self.is_implicit => Cause::Implicit,
            Some(kind) if CONSTRUCTS_WITH_DATA_CLAUSES.contains(&kind) => Cause::Mapping,
            _ => Cause::Unknown,
        }
    }

    /// Whether it copies the runtime's own data, such as an array's descriptor or `.attach.` for a pointer.
    fn is_bookkeeping(&self) -> bool {
        match known(self.variable) {
            Some(variable) => variable == "descriptor" || variable.starts_with('.'),
            None => self.bytes.is_some_and(|bytes| bytes <= MAX_BOOKKEEPING_BYTES),
        }
    }
}

fn known(name: Option<&str>) -> Option<&str> {
    name.filter(|name| !name.is_empty() && *name != NO_NAME)
}

/// The event's name with its line, and what it says of the work that is asked for during it.
pub fn describe(event: &OpenAccEvent, trace: &mut Trace) -> (NameId, Construct) {
    let file = known(event.file).filter(|_| event.line > 0);
    let name = match file {
        Some(path) => format!("{}@{}:{}", event.name, path.rsplit('/').next().unwrap_or(path), event.line),
        None => format!("OpenACC {}", event.name),
    };
    let site = file.map(|path| Site { file: Some(trace.name(path)), line: event.line });
    let mut construct = Construct { site, ..Construct::default() };
    if matches!(event.event_kind, UPLOAD_EVENT | DOWNLOAD_EVENT) {
        construct.array = known(event.variable).map(|variable| trace.name(without_bounds(variable)));
        construct.address = event.host_address.filter(|&address| address != 0);
        construct.cause = event.cause();
    }
    (trace.name(&name), construct)
}
