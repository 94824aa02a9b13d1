//! Unpacks zstd for the log view, since browsers unpack only gzip.

use offlens_readers::{Unpacker, ZSTD};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

#[wasm_bindgen]
pub struct ZstdReader {
    unpacker: Unpacker,
    chunk: Vec<u8>,
    used: usize,
    is_last: bool,
}

#[wasm_bindgen]
pub fn begin_zstd() -> ZstdReader {
    ZstdReader { unpacker: Unpacker::new(&ZSTD), chunk: Vec::new(), used: 0, is_last: false }
}

#[wasm_bindgen]
impl ZstdReader {
    pub fn give(&mut self, chunk: Vec<u8>, is_last: bool) {
        (self.chunk, self.used, self.is_last) = (chunk, 0, is_last);
    }

    /// Nothing once the chunk is used up.
    pub fn next_piece(&mut self) -> Result<Option<Vec<u8>>, JsError> {
        let mut unused = &self.chunk[self.used..];
        let piece = self.unpacker.next_piece(&mut unused, self.is_last)?;
        self.used = self.chunk.len() - unused.len();
        Ok(piece.map(Vec::from))
    }
}
