//! Makes the report of a profile. Where that holds source, `offlens-source-wasm` does the work.

use std::cell::RefCell;

use offlens_analysis::{AnalysisError, analyze, analyze_for_text};
use offlens_model::{Caveat, MacroDefinition, Options, Profile, Prose, Report};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::{pack, unpack};

#[wasm_bindgen]
extern "C" {
    /// The class of `www/src/source-module.ts`. Each method throws a sentence if the module is missing or fails.
    pub type SourceModule;
    #[wasm_bindgen(method, catch)]
    fn examine(this: &SourceModule, analysis: &[u8]) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn analyse(this: &SourceModule, analysis: &[u8], facts: &[u8], is_for_text: bool) -> Result<Vec<u8>, JsValue>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReportUse {
    Screen,
    /// An export or a comparison, which needs no lanes of charts.
    Text,
}

pub struct MadeReport {
    pub report: Report,
    /// Why the report leaves out the source that was given. It is also the report's first caveat.
    pub source_failure: Option<Prose>,
}

/// Makes the reports of one set of source files. It examines them again only when the macros change, or when a
/// profile of the CPU comes or goes.
#[derive(Default)]
pub struct Reporter {
    examined: RefCell<Option<Examined>>,
}

struct Examined {
    defines: Vec<MacroDefinition>,
    has_loops: bool,
    /// Packed, since only the other module reads them.
    facts: Vec<u8>,
}

impl Reporter {
    /// If the source cannot be read, this gives the report of the logs alone.
    pub fn report(
        &self,
        profile: &Profile,
        options: &Options,
        report_use: ReportUse,
        module: &SourceModule,
    ) -> Result<MadeReport, AnalysisError> {
        let analyze_logs = if report_use == ReportUse::Text { analyze_for_text } else { analyze };
        if !profile.has_program() {
            return Ok(MadeReport { report: analyze_logs(profile, options)?, source_failure: None });
        }
        let reason = match self.ask_module(profile, options, report_use, module) {
            Ok(answer) => {
                let report: Result<Report, Prose> =
                    unpack(&answer).map_err(|error| AnalysisError(error.to_string()))?;
                return Ok(MadeReport { report: report.map_err(AnalysisError)?, source_failure: None });
            }
            Err(thrown) => thrown.as_string().unwrap_or_default(),
        };
        if profile.sections.is_empty() {
            return Err(AnalysisError(reason));
        }
        let failure = format!("{reason} This report uses only the log.");
        let mut report = analyze_logs(profile, options)?;
        report.caveats.insert(0, Caveat { text: failure.clone(), evidence: None });
        Ok(MadeReport { report, source_failure: Some(failure) })
    }

    fn ask_module(
        &self,
        profile: &Profile,
        options: &Options,
        report_use: ReportUse,
        module: &SourceModule,
    ) -> Result<Vec<u8>, JsValue> {
        let analysis = pack(&(profile, options));
        let has_loops = profile.has_cpu_profile();
        let examined = match self.examined.take() {
            Some(examined) if examined.defines == options.defines && examined.has_loops == has_loops => examined,
            _ => Examined { defines: options.defines.clone(), has_loops, facts: module.examine(&analysis)? },
        };
        let answer = module.analyse(&analysis, &examined.facts, report_use == ReportUse::Text);
        self.examined.replace(Some(examined));
        answer
    }
}
