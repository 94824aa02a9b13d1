//! Compares two runs whose reports are made already.

use offlens_analysis::{AnalysisError, compare_reports};
use offlens_export::markdown;
use offlens_model::{Options, Profile, Prose, Report};
use postcard::{from_bytes as unpack, to_allocvec as pack};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

/// The two profiles, the options of both, and each run's report or the reason why it has none.
type Runs = ([Profile; 2], Options, [Result<Report, Prose>; 2]);

/// Gives the comparison, with `caveat` among its caveats, and its Markdown.
#[wasm_bindgen]
pub fn compare(runs: &[u8], caveat: Option<String>) -> Result<Vec<u8>, JsError> {
    let ([before, after], options, reports): Runs = unpack(runs)?;
    let reports = reports.map(|report| report.map_err(AnalysisError));
    let mut comparison = compare_reports((&before, &options), (&after, &options), reports)?;
    comparison.caveats.extend(caveat);
    Ok(pack(&(&comparison, markdown::comparison(&comparison)))?)
}
