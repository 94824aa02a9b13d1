//! Exports, comparisons and the pages of the rules. The reports are made here, and `offlens-saved-wasm` does the rest.

use offlens_analysis::{AnalysisError, analyze_for_text};
use offlens_model::{Options, Profile, Report};
use wasm_bindgen::prelude::{JsError, JsValue, wasm_bindgen};

use crate::{
    DocumentRequest, ExportFormat,
    logs::Logs,
    pack,
    report::{ReportUse, SourceModule},
    unpack,
};

const NOTHING_TO_ANONYMISE: &str =
    "Anonymise removes the source. This analysis has only source, so nothing is left to export.";
const SOURCE_NOT_COMPARED: &str = "Source was read for only one of the runs, so only their logs are compared. Give both runs with their source to \
     compare what the source shows.";

#[wasm_bindgen]
extern "C" {
    /// The functions of `offlens-saved-wasm`, which is a module of its own.
    pub type SavedFormats;
    #[wasm_bindgen(method, catch)]
    fn save(this: &SavedFormats, analysis: &[u8], as_link: bool) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn anonymise(this: &SavedFormats, analysis: &[u8]) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn options_to_json(this: &SavedFormats, options: &[u8]) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn options_from_json(this: &SavedFormats, json: &[u8]) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn report_to_markdown(this: &SavedFormats, report: &[u8]) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn report_to_json(this: &SavedFormats, report: &[u8]) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn report_to_sarif(this: &SavedFormats, report: &[u8]) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn report_to_csv(this: &SavedFormats, report: &[u8]) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn analysis_to_chrome(this: &SavedFormats, analysis: &[u8]) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn table_to_csv(this: &SavedFormats, table: &[u8]) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn compare(this: &SavedFormats, runs: &[u8], caveat: Option<&str>) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn rule_pages(this: &SavedFormats) -> Result<Vec<u8>, JsValue>;
}

/// Answers a [`DocumentRequest`] about the run on the screen. Only a comparison looks at the run after it.
#[wasm_bindgen]
pub fn write_document(
    request: &[u8],
    run: &Logs,
    run_after: &Logs,
    saved: &SavedFormats,
    source_module: &SourceModule,
) -> Result<Vec<u8>, JsValue> {
    match unpack(request).map_err(JsError::from)? {
        DocumentRequest::Export { format, options, anonymise: true } => {
            if run.profile().sections.is_empty() {
                return Err(JsError::new(NOTHING_TO_ANONYMISE).into());
            }
            let anonymised = saved.anonymise(&pack(&(run.profile(), &options)))?;
            let (profile, options) = unpack(&anonymised).map_err(JsError::from)?;
            export(format, &profile, &options, &|| analyze_for_text(&profile, &options), saved)
        }
        DocumentRequest::Export { format, options, anonymise: false } => {
            let report = || Ok(run.report(&options, ReportUse::Text, source_module)?.report);
            export(format, run.profile(), &options, &report, saved)
        }
        DocumentRequest::Csv(table) => saved.table_to_csv(&pack(&table)),
        DocumentRequest::Compare(options) => compare([run, run_after], &options, saved, source_module),
        DocumentRequest::RulePages => saved.rule_pages(),
        DocumentRequest::WriteOptions(options) => saved.options_to_json(&pack(&options)),
        DocumentRequest::ReadOptions(json) => saved.options_from_json(&json),
    }
}

fn export(
    format: ExportFormat,
    profile: &Profile,
    options: &Options,
    make_report: &dyn Fn() -> Result<Report, AnalysisError>,
    saved: &SavedFormats,
) -> Result<Vec<u8>, JsValue> {
    let report = || make_report().map(|report| pack(&report)).map_err(JsError::from);
    match format {
        ExportFormat::Saved | ExportFormat::Link => {
            saved.save(&pack(&(profile, options)), format == ExportFormat::Link)
        }
        ExportFormat::Markdown => saved.report_to_markdown(&report()?),
        ExportFormat::Json => saved.report_to_json(&report()?),
        ExportFormat::Sarif => saved.report_to_sarif(&report()?),
        ExportFormat::Csv => saved.report_to_csv(&report()?),
        ExportFormat::Chrome => saved.analysis_to_chrome(&pack(&(profile, options))),
    }
}

/// Source counts only if it was read for both runs. Otherwise, all that it shows of one run would pass for fixed or new.
fn compare(
    runs: [&Logs; 2],
    options: &Options,
    saved: &SavedFormats,
    source_module: &SourceModule,
) -> Result<Vec<u8>, JsValue> {
    let mut runs_with_source = 0;
    let mut reports = runs.map(|run| {
        let made = run.report(options, ReportUse::Text, source_module)?;
        if run.has_program() && made.source_failure.is_none() {
            runs_with_source += 1;
        }
        Ok(made.report)
    });
    let mut caveat = None;
    if runs_with_source == 1 {
        reports = runs.map(|run| analyze_for_text(run.profile(), options));
        caveat = Some(SOURCE_NOT_COMPARED);
    }
    let reports = reports.map(|report| report.map_err(|error| error.0));
    saved.compare(&pack(&(runs.map(Logs::profile), options, reports)), caveat)
}
