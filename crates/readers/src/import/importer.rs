//! How an importer describes itself, and what it implements.

use std::rc::Rc;

use offlens_model::Profile;

use super::data_source::DataSource;
use crate::error::ReadError;

/// Judged: this much of a database holds the names of its first tables, which show the tool that wrote it.
pub const HEAD_BYTES: usize = 64 << 10;

/// A kind of file.
pub struct Importer {
    pub recognises: fn(&FileStart) -> bool,
    pub access: Access,
}

/// What an importer is shown of a file to recognise it.
pub struct FileStart<'a> {
    /// The path as the user gave it.
    pub name: &'a str,
    /// The first [`HEAD_BYTES`], after any unpacking, or all of a shorter file.
    pub head: &'a [u8],
}

/// How an importer reads, with the function that begins an import.
#[derive(Clone, Copy)]
pub enum Access {
    Forward(fn(&FileStart) -> Box<dyn ForwardImport>),
    Random(BeginRandomAccess),
}

/// It must not read yet: a caller that cannot read at any time first fetches the data.
pub type BeginRandomAccess = fn(name: &str, source: Rc<dyn DataSource>) -> Box<dyn RandomAccessImport>;

/// Reads one file from its first byte to its last, in chunks that may be cut anywhere.
pub trait ForwardImport {
    fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError>;

    /// False once the rest of the file can change nothing.
    fn wants_more(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>) -> Result<Profile, ReadError>;

    /// [`Self::finish`] in steps, between which the caller can cancel. An importer with much left to do overrides it.
    fn end(self: Box<Self>) -> Result<Box<dyn RandomAccessImport>, ReadError> {
        Ok(Box::new(FinishedImport(self.finish()?)))
    }
}

struct FinishedImport(Profile);

impl RandomAccessImport for FinishedImport {
    fn step(&mut self) -> Result<ImportStep, ReadError> {
        Ok(ImportStep::Finished(std::mem::take(&mut self.0)))
    }
}

/// Reads one file through its [`DataSource`].
pub trait RandomAccessImport {
    /// Does a fraction of a second's work. It is not called again after it has finished or failed.
    fn step(&mut self) -> Result<ImportStep, ReadError>;
}

pub enum ImportStep {
    /// The progress so far, on a scale from zero to the file's size.
    Unfinished {
        bytes_done: u64,
    },
    Finished(Profile),
}

pub fn run_to_end(mut import: Box<dyn RandomAccessImport>) -> Result<Profile, ReadError> {
    loop {
        if let ImportStep::Finished(profile) = import.step()? {
            return Ok(profile);
        }
    }
}

/// The first of `importers` that recognises the file.
pub fn choose_importer<'a>(importers: &'a [Importer], start: &FileStart) -> &'a Importer {
    importers.iter().find(|importer| (importer.recognises)(start)).expect("the last importer takes any file")
}
