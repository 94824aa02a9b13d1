//! The profile of one analysis, read source by source and kept so that other options need no second reading.

use offlens_analysis::{analyze, analyze_for_text};
use offlens_export::{json::PublicReport, saved};
use offlens_model::{HardwareChoice, Options, Profile, code, limits};
use offlens_readers::{Parser, ReadError};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::{AnalysisAnswer, AnalysisRequest, pack, unpack};

#[wasm_bindgen]
#[derive(Default)]
pub struct Logs {
    profile: Profile,
    /// For each source, how many inputs, sections and source files came before it.
    starts: Vec<[usize; 3]>,
    /// The options of the first source, where that is a saved analysis.
    saved: Option<Options>,
    /// The source being read, and its name.
    reading: Option<(Parser, String)>,
}

/// Whether a file that starts with these bytes is a saved analysis.
#[wasm_bindgen]
pub fn is_saved(start: &[u8]) -> bool {
    saved::is_saved(start)
}

/// The most bytes that a file which is read whole may have: a saved analysis, or a sweep.
#[wasm_bindgen]
pub fn largest_whole_file() -> usize {
    limits::SAVED_BYTES
}

fn unreadable(name: &str, error: &ReadError) -> JsError {
    JsError::new(&format!("{}: {error}", code(name)))
}

#[wasm_bindgen]
impl Logs {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Forgets all but the first `count` sources.
    pub fn keep(&mut self, count: usize) {
        if let Some(&[inputs, sections, sources]) = self.starts.get(count) {
            self.profile.inputs.truncate(inputs);
            self.profile.sections.truncate(sections);
            self.profile.sources.truncate(sources);
        }
        self.starts.truncate(count);
        self.saved.take_if(|_| count == 0);
        self.reading = None;
    }

    pub fn begin(&mut self, name: String) {
        self.reading = Some((Parser::new(&name), name));
    }

    pub fn feed(&mut self, chunk: &[u8]) -> Result<(), JsError> {
        let Some((parser, name)) = &mut self.reading else { return Ok(()) };
        parser.feed(chunk).map_err(|error| unreadable(name, &error))
    }

    /// False once the source is known to be binary.
    pub fn wants_more(&self) -> bool {
        self.reading.as_ref().is_some_and(|(parser, _)| parser.wants_more())
    }

    pub fn end(&mut self) -> Result<(), JsError> {
        let Some((parser, name)) = self.reading.take() else { return Ok(()) };
        self.append(parser.finish().map_err(|error| unreadable(&name, &error))?);
        Ok(())
    }

    /// Adds a saved analysis, as `offlens-saved-wasm` has opened it.
    pub fn add_saved(&mut self, analysis: &[u8]) -> Result<(), JsError> {
        let (profile, options) = unpack(analysis)?;
        if !self.starts.is_empty() {
            return Err(JsError::new("A saved analysis cannot join other inputs. Open it first, then add them to it."));
        }
        self.saved = Some(options);
        self.append(profile);
        Ok(())
    }

    /// Answers a [`AnalysisRequest`] with [`AnalysisAnswer`].
    pub fn analyse(&self, request: &[u8]) -> Result<Vec<u8>, JsError> {
        let AnalysisRequest { options, opening } = unpack(request)?;
        let options = if opening { self.over_saved(options) } else { options };
        let mut texts = vec![None; self.profile.inputs.len()];
        for (source, [input, ..]) in self.starts.iter().enumerate().skip(usize::from(self.saved.is_some())) {
            texts[*input] = Some(source as u32);
        }
        Ok(pack(&AnalysisAnswer { report: analyze(&self.profile, &options)?, options, texts }))
    }

    /// The public report, for `analyze()`.
    pub fn summarise(
        &self,
        device: Option<String>,
        link: Option<String>,
        wall_seconds: Option<f64>,
    ) -> Result<JsValue, JsError> {
        let hardware = HardwareChoice { device, link, ..Default::default() };
        let report = analyze_for_text(
            &self.profile,
            &self.over_saved(Options { hardware, wall_seconds, ..Default::default() }),
        )?;
        // A count past 2^53 has no exact number in JavaScript.
        let too_large = |_| JsError::new("A total of this log is too large for a JavaScript number.");
        PublicReport::from(&report).serialize(&serde_wasm_bindgen::Serializer::json_compatible()).map_err(too_large)
    }
}

impl Logs {
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    fn append(&mut self, profile: Profile) {
        self.starts.push([self.profile.inputs.len(), self.profile.sections.len(), self.profile.sources.len()]);
        self.profile = std::mem::take(&mut self.profile).merge(profile);
    }

    /// The options of the saved analysis, but for those that the caller names.
    fn over_saved(&self, named: Options) -> Options {
        let Some(mut options) = self.saved.clone() else { return named };
        let HardwareChoice { device, link, .. } = named.hardware;
        if device.is_some() {
            (options.hardware.device, options.hardware.link) = (device, None);
        }
        options.hardware.link = link.or(options.hardware.link);
        options.wall_seconds = named.wall_seconds.or(options.wall_seconds);
        options
    }
}
