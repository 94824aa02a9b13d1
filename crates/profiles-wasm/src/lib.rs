//! A wasm module of its own for the profilers' own files, with SQLite, and for all that is packed with zstd.
//!
//! The worker loads it only when a file's first bytes call for it. It starts an instance for each file, and drops that
//! afterwards, because a wasm memory never shrinks.

mod zstd_reader;

use std::rc::Rc;

use offlens_profiles::IMPORTERS;
use offlens_readers::Import;
use offlens_wasm_import::{BlobReader, BlobSpool, FileImport};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

/// `spool` takes the content of a packed file whose importer needs random access.
#[wasm_bindgen]
pub fn begin_import(name: &str, bytes: BlobReader, spool: BlobSpool) -> Result<FileImport, JsError> {
    let mut begun = Import::begin_with(IMPORTERS, name, Rc::new(bytes));
    if let Ok(Import::Forward(stream)) = &mut begun {
        stream.gather_in(Box::new(spool));
    }
    FileImport::new(name, begun)
}

/// The profile of a finished import, packed with postcard for the main module.
#[wasm_bindgen]
pub fn packed_profile(import: &mut FileImport) -> Result<Vec<u8>, JsError> {
    Ok(postcard::to_allocvec(&import.take_profile())?)
}
