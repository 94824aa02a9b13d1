//! A browser's Blob as a data source and as a spool. `www/src/blob-reader.ts` and `blob-spool.ts` are the other half.

use std::io;

use offlens_readers::{DataSource, Spool};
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

    #[wasm_bindgen(extends = BlobReader, typescript_type = "{ size: number; append(bytes: Uint8Array): void }")]
    pub type BlobSpool;

    #[wasm_bindgen(method, js_name = append)]
    fn append_to_blob(this: &BlobSpool, bytes: &[u8]);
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

impl DataSource for BlobSpool {
    fn size(&self) -> io::Result<u64> {
        BlobReader::size(self)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        BlobReader::read_at(self, offset, buffer)
    }
}

impl Spool for BlobSpool {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.append_to_blob(bytes);
        Ok(())
    }
}
