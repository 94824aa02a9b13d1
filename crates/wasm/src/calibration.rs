//! The timed copies of a log, which calibrate a link. `offlens-saved-wasm` reads a sweep.

use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use crate::{logs::Logs, pack};

#[wasm_bindgen]
pub fn samples_of_logs(logs: &Logs) -> Result<Vec<u8>, JsError> {
    let samples = offlens_analysis::samples(logs.profile());
    if samples.is_empty() {
        return Err(JsError::new(
            "offlens cannot calibrate with that file. Give the CSV of `tools/sweep`, or a log that has both the sizes and the \
             times of copies.",
        ));
    }
    Ok(pack(&samples))
}
