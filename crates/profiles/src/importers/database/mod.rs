//! SQLite databases: the exports of Nsight Systems, and rocprofv3's rocpd.
//!
//! A tool's module lists the tables that it reads, each with a function for one row. `scan` goes through them a few
//! thousand rows at a time, and `file` keeps SQLite from doing anything but reading plain tables.

mod file;
mod lookup;
mod nsys;
mod rocpd;
mod row;
mod scan;

use std::rc::Rc;

use offlens_model::{Input, Note, Profile};
use offlens_readers::{
    DataSource, ImportStep, RandomAccessImport, ReadError,
    importing::{Access, HEAD_BYTES, Importer},
};

use self::{file::Database, nsys::NsysExport, rocpd::Rocpd, scan::DatabaseImport};

pub const IMPORTER: Importer = Importer {
    recognises: |start| start.head.starts_with(b"SQLite format 3\0"),
    access: Access::Random(|name, source| Box::new(AnyDatabase { name: name.into(), source, import: None })),
};

/// The list of tables, which shows the tool, may lie anywhere in the file. So the first step chooses the reader.
struct AnyDatabase {
    name: String,
    source: Rc<dyn DataSource>,
    import: Option<Box<dyn RandomAccessImport>>,
}

impl RandomAccessImport for AnyDatabase {
    fn step(&mut self) -> Result<ImportStep, ReadError> {
        if let Some(import) = &mut self.import {
            return import.step();
        }
        let database = Rc::new(Database::open(Rc::clone(&self.source))?);
        if NsysExport::recognises(&database) {
            let reader = NsysExport::new(&database)?;
            self.import = Some(Box::new(DatabaseImport::new(&self.name, database, reader)?));
        } else if Rocpd::recognises(&database) {
            if let Some(text) = Rocpd::refusal(&database)? {
                let notes = vec![Note { text, evidence: None }];
                let input = Input { name: self.name.as_str().into(), notes, ..Input::default() };
                return Ok(ImportStep::Finished(Profile { inputs: vec![input], ..Profile::default() }));
            }
            let reader = Rocpd::new(&database)?;
            self.import = Some(Box::new(DatabaseImport::new(&self.name, database, reader)?));
        } else {
            // The importers of text know the other tools' databases, and say how to make text of them.
            let head = self.source.read_up_to(0, HEAD_BYTES)?;
            return offlens_readers::read(&self.name, &head).map(ImportStep::Finished);
        }
        Ok(ImportStep::Unfinished { bytes_done: 0 })
    }
}
