//! Serves SQLite's small reads from large blocks, since each read of a browser's Blob is slow to start.

use std::{io, rc::Rc};

use offlens_readers::DataSource;

/// Judged: a read of this size takes a browser longer than starting it does. It is a multiple of every page size.
const BLOCK_BYTES: usize = 512 << 10;
/// Judged: enough for a scan, the inner pages of its table, and the tables in which it looks up names.
const KEPT_BLOCKS: usize = 16;

struct Block {
    offset: u64,
    /// Shorter than [`BLOCK_BYTES`] where the source ends.
    bytes: Vec<u8>,
}

pub struct Blocks {
    source: Rc<dyn DataSource>,
    /// The one that was used last comes last.
    kept: Vec<Block>,
}

impl Blocks {
    pub fn new(source: Rc<dyn DataSource>) -> Self {
        Self { source, kept: Vec::new() }
    }

    pub fn source_size(&self) -> io::Result<u64> {
        self.source.size()
    }

    /// Returns the number of bytes read, which is less than asked for only where the source ends.
    pub fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            let available = self.rest_of_block(offset + filled as u64)?;
            let length = available.len().min(buffer.len() - filled);
            if length == 0 {
                break;
            }
            buffer[filled..][..length].copy_from_slice(&available[..length]);
            filled += length;
        }
        Ok(filled)
    }

    fn rest_of_block(&mut self, from: u64) -> io::Result<&[u8]> {
        let skipped = from % BLOCK_BYTES as u64;
        let offset = from - skipped;
        let block = match self.kept.iter().rposition(|block| block.offset == offset) {
            Some(index) => self.kept.remove(index),
            None => self.load(offset)?,
        };
        self.kept.push(block);
        Ok(self.kept[self.kept.len() - 1].bytes.get(skipped as usize..).unwrap_or_default())
    }

    /// Takes the memory of the block that was used longest ago, once there are enough.
    fn load(&mut self, offset: u64) -> io::Result<Block> {
        let mut bytes = if self.kept.len() == KEPT_BLOCKS { self.kept.remove(0).bytes } else { Vec::new() };
        bytes.resize(self.source.size()?.saturating_sub(offset).min(BLOCK_BYTES as u64) as usize, 0);
        self.source.read_at(offset, &mut bytes)?;
        Ok(Block { offset, bytes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_may_span_blocks_and_is_short_only_at_the_end() {
        let bytes: Vec<u8> = (0..BLOCK_BYTES + 100).map(|index| (index % 251) as u8).collect();
        let mut blocks = Blocks::new(Rc::new(bytes.clone()));
        let mut buffer = [0; 120];
        for (offset, length) in [(BLOCK_BYTES - 60, 120), (BLOCK_BYTES + 30, 70), (7, 120), (bytes.len(), 0)] {
            assert_eq!(blocks.read_at(offset as u64, &mut buffer).unwrap(), length);
            assert_eq!(buffer[..length], bytes[offset..offset + length]);
        }
        assert_eq!(blocks.read_at(1 << 40, &mut buffer).unwrap(), 0);
    }
}
