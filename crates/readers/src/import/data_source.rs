//! Bytes that can be read in any order: a file, a buffer, or a browser's Blob.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
};

pub trait DataSource {
    fn size(&self) -> io::Result<u64>;

    /// Fills all of `buffer` from `offset` on. It is an error if the data ends before that.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// The `length` bytes from `offset` on, or fewer where the data ends.
    fn read_up_to(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let available = self.size()?.saturating_sub(offset);
        let mut bytes = vec![0; available.min(length as u64) as usize];
        self.read_at(offset, &mut bytes)?;
        Ok(bytes)
    }
}

impl DataSource for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut cursor = io::Cursor::new(self);
        cursor.set_position(offset);
        cursor.read_exact(buffer)
    }
}

/// Reading moves the file's position.
impl DataSource for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}
