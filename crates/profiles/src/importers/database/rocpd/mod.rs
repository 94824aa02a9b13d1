//! rocprofv3's database, whose schema is in <https://github.com/ROCm/rocm-systems>, under
//! `projects/rocprofiler-sdk/source/share/rocprofiler-sdk-rocpd/`.
//!
//! The name of each table ends in the id of its recording, and a merged database has several recordings. The names
//! without that suffix are views. Times are nanoseconds. A call and its work each have a row in `rocpd_event`, and those
//! rows share a `stack_id`.

mod counters;
mod device;
mod host;
mod process;
mod recording;

use std::rc::Rc;

use offlens_model::{Content, Input, Profile, SectionKind, Vendor, commands};
use offlens_readers::{ReadError, importing::add_note_once};

use self::{process::Process, recording::Recording};
use super::{
    file::Database,
    scan::{DatabaseReader, TableReader},
};
use crate::trace::{Replay, Trace};

const TOOL: &str = "rocprof";
const DISPATCHES: &str = "rocpd_kernel_dispatch";
/// Version 4 moves the process and the device of a row into another table.
const KNOWN_MAJOR_VERSION: &str = "3";

/// Judged: so many calls or kernels are remembered in 100 MB, and make a database of more than 1 GB.
const MOST_REMEMBERED_EVENTS: usize = 2_000_000;

pub struct Rocpd {
    database: Rc<Database>,
    trace: Trace,
    /// The one whose tables are being read.
    recording: Recording,
    /// Of all recordings.
    processes: Vec<Process>,
}

fn suffixes(database: &Database) -> impl Iterator<Item = &str> {
    database.table_names.iter().filter_map(|table| table.strip_prefix(DISPATCHES))
}

impl Rocpd {
    pub fn recognises(database: &Database) -> bool {
        suffixes(database).next().is_some()
    }

    /// What to say instead of reading the database, if its schema is not known.
    pub fn refusal(database: &Database) -> Result<Option<String>, ReadError> {
        for suffix in suffixes(database) {
            let version = recording::schema_version(database, suffix)?.unwrap_or_default();
            if version.split('.').next() != Some(KNOWN_MAJOR_VERSION) {
                return Ok(Some(format!(
                    "This is a rocprofv3 database of a version that offlens does not know. offlens reads schema \
                     {KNOWN_MAJOR_VERSION}. Convert it to text with `{}`.",
                    commands::ROCPD_DATABASE_TO_TEXT
                )));
            }
        }
        Ok(None)
    }

    pub fn new(database: &Rc<Database>) -> Result<Self, ReadError> {
        Ok(Self {
            database: Rc::clone(database),
            trace: Trace::new(SectionKind::new(TOOL, Content::Trace), "rocprofv3 database", Some(Vendor::Amd)),
            recording: Recording::new(database, suffixes(database).next().unwrap_or_default())?,
            processes: Vec::new(),
        })
    }
}

impl DatabaseReader for Rocpd {
    /// A dispatch is read before its counters, and the arguments of a call before the call.
    const TABLES: &[&[TableReader<Self>]] = &[device::TABLES, counters::TABLES, host::TABLES];

    fn suffixes(&self) -> Vec<String> {
        suffixes(&self.database).map(String::from).collect()
    }

    fn turn_to(&mut self, suffix: &str) -> Result<(), ReadError> {
        if suffix != self.recording.suffix {
            self.end_counted_dispatch();
            self.recording = Recording::new(&self.database, suffix)?;
        }
        Ok(())
    }

    fn into_replay(mut self, input: Input) -> Replay {
        self.end_counted_dispatch();
        if !self.processes.iter().any(Process::shows_gpu_work) {
            let note = format!(
                "This database of rocprofv3 shows no kernel and no timed copy. Either the program never used the GPU, or \
                 its work was not traced. To trace it, run `{}`.",
                commands::ROCPROF_DATABASE
            );
            add_note_once(&mut self.trace.out.notes, &note, None);
        }
        for process in self.processes {
            process.finish(&mut self.trace);
        }
        self.trace.into_replay(input)
    }

    /// To read counters, the profiler runs one kernel at a time and waits after each. So the gaps are its own.
    fn complete(profile: &mut Profile) {
        for section in profile.sections.iter_mut().filter(|section| section.scope.replayed) {
            section.time_split = None;
        }
    }
}
