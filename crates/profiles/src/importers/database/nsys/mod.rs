//! The SQLite export of Nsight Systems, as <https://docs.nvidia.com/nsight-systems/UserGuide/> describes its schema.
//!
//! Times are nanoseconds from the start of the session. Most names are ids in the table `StringIds`. Versions add
//! columns anywhere and leave out empty tables. What the values mean is up to [`NsysTrace`].

mod device;
mod host;
mod session;

use std::rc::Rc;

use offlens_model::{Input, NameId};
use offlens_readers::ReadError;

use super::{
    file::Database,
    lookup::{Remembered, Strings},
    scan::{DatabaseReader, TableReader},
};
use crate::{
    importers::nsight_systems::{CallName, NsysTrace, ThreadSpan},
    trace::Replay,
};

const STRINGS: &str = "StringIds";

pub struct NsysExport {
    events: NsysTrace,
    strings: Strings,
    names: Remembered<NameId>,
    call_names: Remembered<CallName>,
    last_mpi_call: Option<ThreadSpan>,
}

impl NsysExport {
    pub fn recognises(database: &Database) -> bool {
        database.table_names.contains(STRINGS)
    }

    pub fn new(database: &Rc<Database>) -> Result<Self, ReadError> {
        Ok(Self {
            events: NsysTrace::default(),
            strings: Strings::new(database, STRINGS, "value")?,
            names: Remembered::default(),
            call_names: Remembered::default(),
            last_mpi_call: None,
        })
    }

    fn name(&mut self, id: Option<i64>) -> Result<Option<NameId>, ReadError> {
        self.names.get_or_make(id, || Ok(self.strings.get(id)?.map(|text| self.events.trace.name(&text))))
    }

    fn call_name(&mut self, id: Option<i64>) -> Result<Option<CallName>, ReadError> {
        self.call_names.get_or_make(id, || Ok(self.strings.get(id)?.map(|text| self.events.call_name(&text))))
    }
}

impl DatabaseReader for NsysExport {
    /// The GPU's tables come first, so that a section begins at one of their rows.
    const TABLES: &[&[TableReader<Self>]] = &[device::TABLES, host::TABLES, session::TABLES];

    fn into_replay(self, input: Input) -> Replay {
        self.events.into_replay(input)
    }
}
