//! The timed copies that calibrate a link, from a sweep or from a log.

use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use crate::{logs::Logs, pack};

/// Whether a file that starts with these bytes is the CSV of `tools/sweep`.
#[wasm_bindgen]
pub fn is_sweep(start: &[u8]) -> bool {
    offlens_roofline::is_sweep(&String::from_utf8_lossy(start))
}

#[wasm_bindgen]
pub fn samples_of_sweep(file: &[u8]) -> Result<Vec<u8>, JsError> {
    Ok(pack(&offlens_roofline::read_sweep(&String::from_utf8_lossy(file))?))
}

#[wasm_bindgen]
pub fn samples_of_logs(logs: &Logs) -> Result<Vec<u8>, JsError> {
    let samples = offlens_analysis::samples(logs.profile());
    if samples.is_empty() {
        return Err(JsError::new(
            "That file cannot calibrate: it is neither a sweep CSV nor a log with both the sizes and the times of copies.",
        ));
    }
    Ok(pack(&samples))
}
