//! Imports bytes that can only be read forward, from a pipe or out of gzip.
//!
//! The bytes pass two stages. [`StreamImport`] unpacks them if they begin like gzip. [`UnpackedStream`] holds them back until
//! it has enough to choose an importer, and from then on passes them to it. If that importer needs random access, the
//! bytes are gathered in memory first.

use std::rc::Rc;

use offlens_model::{Profile, limits};

use super::{
    gzip::{self, Unpacker},
    importer::{
        Access, BeginRandomAccess, FileStart, ForwardImport, HEAD_BYTES, ImportStep, Importer, choose_importer,
    },
    importers::IMPORTERS,
};
use crate::error::ReadError;

/// Reads one input, plain or gzipped, from chunks that may be cut anywhere.
pub struct StreamImport {
    packing: Packing,
    content: UnpackedStream,
}

enum Packing {
    /// The bytes so far, which are too few to tell.
    Unknown(Vec<u8>),
    Plain,
    Gzip(Box<Unpacker>),
}

impl StreamImport {
    /// `name` is the path as the user gave it.
    pub fn new(name: &str) -> Self {
        Self::with_importers(IMPORTERS, name)
    }

    pub fn with_importers(importers: &'static [Importer], name: &str) -> Self {
        let content = UnpackedStream { importers, name: name.into(), head: Vec::new(), import: None };
        Self { packing: Packing::Unknown(Vec::new()), content }
    }

    pub fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        match &mut self.packing {
            Packing::Plain => self.content.feed(chunk),
            Packing::Gzip(unpacker) => unpacker.feed(chunk, &mut self.content),
            Packing::Unknown(start) => {
                let rest = fill_up(start, gzip::SIGNATURE.len(), chunk);
                if start.len() < gzip::SIGNATURE.len() {
                    return Ok(());
                }
                let start = std::mem::take(start);
                self.packing = if gzip::is_gzip(&start) { Packing::Gzip(Box::default()) } else { Packing::Plain };
                self.feed(&start)?;
                self.feed(rest)
            }
        }
    }

    /// False once the rest need not be fed, as for a binary file that is refused.
    pub fn wants_more(&self) -> bool {
        self.content.wants_more()
    }

    pub fn finish(mut self) -> Result<Profile, ReadError> {
        match self.packing {
            Packing::Unknown(start) => self.content.feed(&start)?,
            Packing::Plain => {}
            Packing::Gzip(unpacker) => unpacker.finish(&mut self.content)?,
        }
        self.content.finish()
    }
}

/// Moves bytes from `chunk` to `buffer` until that has `length` of them. Returns the rest of the chunk.
fn fill_up<'a>(buffer: &mut Vec<u8>, length: usize, chunk: &'a [u8]) -> &'a [u8] {
    let (taken, rest) = chunk.split_at(chunk.len().min(length - buffer.len()));
    buffer.extend_from_slice(taken);
    rest
}

pub(super) struct UnpackedStream {
    importers: &'static [Importer],
    name: String,
    head: Vec<u8>,
    /// `None` until the head is complete.
    import: Option<Box<dyn ForwardImport>>,
}

impl UnpackedStream {
    pub fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        if let Some(import) = &mut self.import {
            return import.feed(chunk);
        }
        let rest = fill_up(&mut self.head, HEAD_BYTES, chunk);
        if self.head.len() < HEAD_BYTES {
            return Ok(());
        }
        let import = self.begin_import()?;
        self.import.insert(import).feed(rest)
    }

    pub fn wants_more(&self) -> bool {
        self.import.as_ref().is_none_or(|import| import.wants_more())
    }

    fn begin_import(&self) -> Result<Box<dyn ForwardImport>, ReadError> {
        let start = FileStart { name: &self.name, head: &self.head };
        let mut import = match choose_importer(self.importers, &start).access {
            Access::Forward(begin) => begin(&start),
            Access::Random(begin) => Box::new(GatheredInMemory { name: self.name.clone(), bytes: Vec::new(), begin }),
        };
        import.feed(&self.head)?;
        Ok(import)
    }

    fn finish(self) -> Result<Profile, ReadError> {
        match self.import {
            Some(import) => import.finish(),
            None => self.begin_import()?.finish(),
        }
    }
}

/// Lets an importer that needs random access read a stream.
struct GatheredInMemory {
    name: String,
    bytes: Vec<u8>,
    begin: BeginRandomAccess,
}

impl ForwardImport for GatheredInMemory {
    fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        if self.bytes.len() + chunk.len() > limits::GATHERED_STREAM_BYTES {
            let limit = limits::GATHERED_STREAM_BYTES >> 20;
            return Err(ReadError(format!(
                "From a pipe or from gzip, a file of this kind is read only up to the limit of {limit} MiB. Give the unpacked file itself."
            )));
        }
        self.bytes.extend_from_slice(chunk);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Profile, ReadError> {
        let mut import = (self.begin)(&self.name, Rc::new(self.bytes));
        loop {
            if let ImportStep::Finished(profile) = import.step()? {
                return Ok(profile);
            }
        }
    }
}
