//! Gathers parts of a known length from chunks that may be cut anywhere.

#[derive(Default)]
pub struct Parts {
    bytes_to_skip: u64,
    wanted: usize,
    /// It grows only as bytes arrive, whatever length the file claims.
    gathered: Vec<u8>,
}

impl Parts {
    /// Passes over so many bytes before the next part, without holding them.
    pub fn skip(&mut self, length: usize) {
        self.bytes_to_skip += length as u64;
    }

    pub fn ask_for(&mut self, length: usize) {
        self.wanted = length;
    }

    /// Takes from the front of `chunk`. `None` once it is used up and the part is not yet whole.
    pub fn take(&mut self, chunk: &mut &[u8]) -> Option<Vec<u8>> {
        let skipped = self.bytes_to_skip.min(chunk.len() as u64);
        self.bytes_to_skip -= skipped;
        let unskipped = &chunk[skipped as usize..];
        let (taken, rest) = unskipped.split_at(unskipped.len().min(self.wanted - self.gathered.len()));
        self.gathered.extend_from_slice(taken);
        *chunk = rest;
        (self.gathered.len() == self.wanted).then(|| std::mem::take(&mut self.gathered))
    }

    pub fn is_amid_part(&self) -> bool {
        self.bytes_to_skip > 0 || !self.gathered.is_empty()
    }
}
