//! A browser's Blob as a data source. `www/src/blob-reader.ts` is the other half.

use std::io;

use offlens_readers::DataSource;
use wasm_bindgen::{JsValue, prelude::wasm_bindgen};

// Offsets cross as doubles, which hold any size of file exactly and spare JavaScript its BigInt.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "{ size: number; readAt(offset: number, buffer: Uint8Array): void }")]
    pub type BlobReader;

    #[wasm_bindgen(method, getter, js_name = size)]
    fn blob_size(this: &BlobReader) -> f64;

    #[wasm_bindgen(method, catch, js_name = readAt)]
    fn read_blob_at(this: &BlobReader, offset: f64, buffer: &mut [u8]) -> Result<(), JsValue>;
}

impl DataSource for BlobReader {
    fn size(&self) -> io::Result<u64> {
        Ok(self.blob_size() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.size()? {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let is_gone = |_| io::Error::other("The file has changed or moved since it was chosen. Choose it again.");
        self.read_blob_at(offset as f64, buffer).map_err(is_gone)
    }
}
