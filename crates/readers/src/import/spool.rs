//! Lets an importer that needs random access read a stream, by gathering the stream first.

use std::{io, rc::Rc};

use offlens_model::{Profile, limits};

use super::{
    data_source::DataSource,
    importer::{BeginRandomAccess, ForwardImport, RandomAccessImport, run_to_end},
};
use crate::error::ReadError;

/// Where a stream is gathered: in memory, in a temporary file, or in a browser's Blob.
pub trait Spool: DataSource {
    /// Nothing is read before the last bytes have been appended.
    fn append(&mut self, bytes: &[u8]) -> io::Result<()>;
}

impl Spool for Vec<u8> {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.len() + bytes.len() > limits::GATHERED_STREAM_BYTES {
            let limit = limits::GATHERED_STREAM_BYTES >> 20;
            return Err(io::Error::other(format!(
                "If a file of this kind is packed or comes from a pipe, offlens reads it only up to the limit of \
                 {limit} MiB. Give the unpacked file itself."
            )));
        }
        self.extend_from_slice(bytes);
        Ok(())
    }
}

pub struct SpooledImport {
    pub name: String,
    pub spool: Box<dyn Spool>,
    pub begin: BeginRandomAccess,
}

impl ForwardImport for SpooledImport {
    fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        Ok(self.spool.append(chunk)?)
    }

    fn finish(self: Box<Self>) -> Result<Profile, ReadError> {
        run_to_end(self.end()?)
    }

    fn end(self: Box<Self>) -> Result<Box<dyn RandomAccessImport>, ReadError> {
        Ok((self.begin)(&self.name, Rc::<dyn Spool>::from(self.spool)))
    }
}
