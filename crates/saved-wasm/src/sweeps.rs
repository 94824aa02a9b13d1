//! The CSV of `tools/sweep`, which calibrates a link.

use postcard::to_allocvec as pack;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

/// Whether a file that starts with these bytes is a sweep.
#[wasm_bindgen]
pub fn is_sweep(start: &[u8]) -> bool {
    offlens_roofline::is_sweep(&String::from_utf8_lossy(start))
}

#[wasm_bindgen]
pub fn samples_of_sweep(file: &[u8]) -> Result<Vec<u8>, JsError> {
    Ok(pack(&offlens_roofline::read_sweep(&String::from_utf8_lossy(file))?)?)
}
