//! The profile of one analysis, read source by source and kept so that other options need no second reading.

use std::rc::Rc;

use offlens_analysis::{AnalysisError, fold::Merger, run::has_several_runs, why_nothing_to_analyze};
use offlens_export::{json::PublicReport, saved};
use offlens_model::{GivenSize, HardwareChoice, MacroDefinition, Options, Profile, limits};
use offlens_readers::Import;
use offlens_wasm_import::{BlobReader, FileImport};
use serde::Serialize;
use wasm_bindgen::{JsError, JsValue, prelude::wasm_bindgen};

use crate::{
    AnalysisAnswer, AnalysisRequest, UnrecognisedSource, pack,
    report::{MadeReport, ReportUse, Reporter, SourceModule},
    unpack,
};

#[wasm_bindgen]
#[derive(Default)]
pub struct Logs {
    merger: Merger,
    inputs_before_source: Vec<usize>,
    /// For each input of the profile, the source that holds its text.
    texts: Vec<Option<u32>>,
    unrecognised: Vec<UnrecognisedSource>,
    /// The options of the first saved analysis that has any.
    saved: Option<Options>,
    /// Is replaced whenever the source files of the profile change.
    reporter: Reporter,
}

/// The options of `analyze()`, which the script has checked the types of.
#[wasm_bindgen]
#[derive(Default)]
pub struct CallOptions(Options);

#[wasm_bindgen]
impl CallOptions {
    #[wasm_bindgen(constructor)]
    pub fn new(device: Option<String>, link: Option<String>, wall_seconds: Option<f64>) -> Self {
        let hardware = HardwareChoice { device, link, ..Default::default() };
        Self(Options { hardware, wall_seconds, ..Default::default() })
    }

    pub fn define(&mut self, name: &str, value: &str) {
        self.0.defines.push(MacroDefinition { name: name.into(), value: value.into() });
    }

    pub fn give_size(&mut self, name: &str, value: f64) {
        self.0.sizes.push(GivenSize { name: name.into(), value: value as u64 });
    }
}

/// Whether a file that starts with these bytes is a saved analysis.
#[wasm_bindgen]
pub fn is_saved(start: &[u8]) -> bool {
    saved::is_saved(start)
}

#[wasm_bindgen]
pub fn checksum_bytes() -> usize {
    offlens_readers::CHECKSUM_BYTES
}

/// The checksum by which a saved analysis knows a file that starts with these bytes.
#[wasm_bindgen]
pub fn checksum_of_start(start: &[u8]) -> u32 {
    offlens_readers::checksum_of_start(start)
}

#[wasm_bindgen]
pub fn is_zstd(start: &[u8]) -> bool {
    offlens_readers::is_zstd(start)
}

/// The most bytes that a file which is read whole may have: a saved analysis, or a sweep.
#[wasm_bindgen]
pub fn largest_whole_file() -> usize {
    limits::SAVED_BYTES
}

/// Whether a file that starts with these bytes is for `offlens-profiles-wasm` to read.
#[wasm_bindgen]
pub fn may_be_profile(start: &[u8]) -> bool {
    offlens_readers::may_be_profile(start)
}

/// Chooses the importer of any other file, from its first bytes.
#[wasm_bindgen]
pub fn begin_import(name: &str, bytes: BlobReader) -> Result<FileImport, JsError> {
    FileImport::new(name, Import::begin_log(name, Rc::new(bytes)))
}

#[wasm_bindgen]
impl Logs {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Forgets all but the first `count` sources. False if it had to forget all, because ranks were folded together.
    pub fn keep(&mut self, count: usize) -> bool {
        let Some(&inputs) = self.inputs_before_source.get(count) else { return true };
        let source_files = self.profile().sources.len();
        if count == 0 || !self.merger.truncate(inputs) {
            *self = Self::default();
            return count == 0;
        }
        self.inputs_before_source.truncate(count);
        self.texts.truncate(inputs);
        self.unrecognised.retain(|source| (source.index as usize) < count);
        if self.profile().sources.len() < source_files {
            self.reporter = Reporter::default();
        }
        true
    }

    /// Folds the ranks that were added last. The script calls it once it has added all sources.
    pub fn settle(&mut self) {
        self.merger.settle();
    }

    /// `source` is the file's place among the sources of the run.
    pub fn add_imported(&mut self, mut finished: FileImport, source: u32) {
        self.append(finished.take_profile(), source, &[Some(source)]);
    }

    /// Adds a profile that another wasm module has read.
    pub fn add_packed(&mut self, profile: &[u8], source: u32) -> Result<(), JsError> {
        self.append(unpack(profile)?, source, &[Some(source)]);
        Ok(())
    }

    /// Adds a saved analysis, as `offlens-saved-wasm` has opened it.
    pub fn add_saved(&mut self, analysis: &[u8], source: u32) -> Result<(), JsError> {
        let (profile, options, texts): (Profile, Option<Options>, Vec<Option<u32>>) = unpack(analysis)?;
        if self.saved.as_ref().is_none_or(|saved| *saved == Options::default()) {
            self.saved = options;
        }
        self.append(profile, source, &texts);
        Ok(())
    }

    /// Whether a report needs the [`SourceModule`] to be loaded.
    pub fn has_program(&self) -> bool {
        self.profile().has_program()
    }

    /// Answers an [`AnalysisRequest`] with [`AnalysisAnswer`].
    pub fn analyse(&self, request: &[u8], source_module: &SourceModule) -> Result<Vec<u8>, JsError> {
        let AnalysisRequest { options, opening, is_addition } = unpack(request)?;
        let options = if opening { self.over_saved(options) } else { options };
        let texts = self.texts.clone();
        let MadeReport { report, source_failure } = self.report(&options, ReportUse::Screen, source_module)?;
        let table_runs = self.profile().table_runs().len();
        Ok(pack(&AnalysisAnswer {
            report,
            options,
            texts,
            has_program: self.has_program(),
            table_runs,
            source_failure,
            unrecognised: self.unrecognised.clone(),
            has_several_runs: is_addition && has_several_runs(self.profile()),
        }))
    }

    /// The public report, for `analyze()`.
    pub fn summarise(&self, options: CallOptions, source_module: &SourceModule) -> Result<JsValue, JsError> {
        let report = self.report(&self.over_saved(options.0), ReportUse::Text, source_module)?.report;
        // A count past 2^53 has no exact number in JavaScript.
        let too_large = |_| JsError::new("A total of this log is too large for a JavaScript number.");
        PublicReport::from(&report).serialize(&serde_wasm_bindgen::Serializer::json_compatible()).map_err(too_large)
    }
}

impl Logs {
    pub fn profile(&self) -> &Profile {
        self.merger.profile()
    }

    pub fn report(
        &self,
        options: &Options,
        report_use: ReportUse,
        source_module: &SourceModule,
    ) -> Result<MadeReport, AnalysisError> {
        self.reporter.report(self.profile(), options, report_use, source_module)
    }

    /// The profile is that of the source `index`. `sources` says which source has the text of each of its inputs.
    fn append(&mut self, profile: Profile, index: u32, sources: &[Option<u32>]) {
        // A saved analysis without inputs is one whose logs are in the run already.
        let has_read_nothing = profile.inputs.iter().all(|input| input.lines_read == 0) && !profile.inputs.is_empty();
        if has_read_nothing && profile.sections.is_empty() && profile.sources.is_empty() {
            let is_text = profile.inputs.iter().any(|input| input.lines() > 0);
            self.unrecognised.push(UnrecognisedSource { index, reason: why_nothing_to_analyze(&profile), is_text });
        }
        for (index, input) in profile.inputs.iter().enumerate() {
            // Only text has an index of lines.
            self.texts.push(if input.index.is_empty() { None } else { sources.get(index).copied().flatten() });
        }
        if !profile.sources.is_empty() {
            self.reporter = Reporter::default();
        }
        self.inputs_before_source.push(self.profile().inputs.len());
        self.merger.add(profile);
    }

    /// The options of the saved analysis, but for those that the caller names.
    pub fn over_saved(&self, named: Options) -> Options {
        let Some(mut options) = self.saved.clone() else { return named };
        let HardwareChoice { device, link, .. } = named.hardware;
        if device.is_some() {
            options.hardware.device = device;
            options.hardware.link = None;
        }
        options.hardware.link = link.or(options.hardware.link);
        options.wall_seconds = named.wall_seconds.or(options.wall_seconds);
        if !named.defines.is_empty() {
            options.defines = named.defines;
        }
        if !named.sizes.is_empty() {
            options.sizes = named.sizes;
        }
        options
    }
}
