//! Holds a piped or packed file whose importer needs random access.

use std::{
    cell::RefCell,
    env,
    io::{self, Read, Seek, SeekFrom, Write},
};

use offlens_model::limits;
use offlens_readers::{DataSource, Spool};
use tempfile::SpooledTempFile;

/// A small file stays in memory. A large one moves to a temporary file without a name, which cannot be left behind.
pub struct TemporarySpool {
    file: RefCell<SpooledTempFile>,
    size: u64,
}

impl TemporarySpool {
    pub fn new() -> Self {
        Self { file: RefCell::new(SpooledTempFile::new(limits::GATHERED_STREAM_BYTES)), size: 0 }
    }
}

impl Spool for TemporarySpool {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.size += bytes.len() as u64;
        self.file.get_mut().write_all(bytes).map_err(|error| {
            io::Error::other(format!(
                "A large file of this kind must first be written to {} when it is compressed or comes from a pipe. \
                 That failed: {}. Set TMPDIR to a folder with enough space, or name the uncompressed file.",
                env::temp_dir().display(),
                error.kind()
            ))
        })
    }
}

impl DataSource for TemporarySpool {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.borrow_mut();
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}
