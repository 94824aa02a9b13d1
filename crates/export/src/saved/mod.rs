//! The saved analysis: a [`Profile`] and its [`Options`] as gzipped JSON, in a file or in a link.
//!
//! `schema` declares the newest format, apart from the model, so that the model is free to change. A file of an older
//! format is migrated to it. After that, `validate` checks that its parts fit each other.

mod convert;
mod merging;
mod page;
mod schema;
mod validate;
mod version_1;

use std::{
    fmt,
    io::{Read, Write},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use offlens_model::{Name, Options, Profile, limits, units};
use serde::de::DeserializeOwned;

use self::{
    convert::{Damage, IMPOSSIBLE_FIGURE, WRONG_VALUE},
    schema::{SavedAnalysis, VERSION},
    version_1::AnalysisV1,
};
pub use self::{
    merging::{Addition, GivenFile, Merging},
    page::is_saved_page,
};
use crate::anonymize::without_excerpts;

/// How the JSON of every version begins.
const START: &str = r#"{"offlens_analysis":"#;

/// Why an analysis cannot be opened or shared, as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedError(pub String);

impl fmt::Display for SavedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for SavedError {}

fn damaged(what: Damage) -> SavedError {
    SavedError(format!("This saved analysis is damaged: {what}."))
}

fn too_large(action: &str) -> SavedError {
    let limit = limits::SAVED_BYTES >> 20;
    SavedError(format!("This analysis cannot be {action}: unpacked, it is larger than the limit of {limit} MiB."))
}

/// The analysis with each text from the log replaced by what `replacement` gives for it.
///
/// It goes through the saved form, whose table of names holds all such text, so no field can be overlooked. The exact
/// bytes of source files and the program's output cannot be reworded, and are dropped. So are the sizes and the
/// macros, which mean nothing without the source.
pub fn replace_names(
    profile: &Profile,
    options: &Options,
    replacement: impl Fn(&Name) -> Name,
) -> Result<(Profile, Options), SavedError> {
    let mut saved = SavedAnalysis::new(profile, options);
    saved.names = saved.names.iter().map(replacement).collect();
    for source in &mut saved.profile.sources {
        source.exact_bytes = None;
    }
    for input in &mut saved.profile.inputs {
        input.printed = None;
    }
    saved.options.sizes.clear();
    saved.options.defines.clear();
    saved.to_model().map_err(damaged)
}

/// The bytes of the file. One that could not be opened again is refused.
pub fn save(profile: &Profile, options: &Options) -> Result<Vec<u8>, SavedError> {
    // Of all that the schema holds, only a figure can refuse to be written.
    let json = serde_json::to_vec(&SavedAnalysis::new(profile, options))
        .map_err(|_| SavedError(format!("This analysis cannot be saved: {IMPOSSIBLE_FIGURE}.")))?;
    if json.len() > limits::SAVED_BYTES {
        return Err(too_large("saved"));
    }
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    Ok(gzip.write_all(&json).and_then(|()| gzip.finish()).expect("writing to memory cannot fail"))
}

/// Whether a file that starts with these bytes is a saved analysis, alone or in a page. A kilobyte is enough to tell.
pub fn is_saved(start: &[u8]) -> bool {
    let mut text = [0; START.len()];
    is_saved_page(start) || (GzDecoder::new(start).read_exact(&mut text).is_ok() && text == START.as_bytes())
}

pub fn open(file: &[u8]) -> Result<(Profile, Options), SavedError> {
    let json = if is_saved_page(file) { unpack(&page::analysis_in_page(file)?)? } else { unpack(file)? };
    let saved = match version_of(&json)? {
        0 => return Err(damaged("it has no version")),
        1 => parse::<AnalysisV1>(&json)?.migrate(),
        VERSION => parse::<SavedAnalysis>(&json)?,
        newer => {
            return Err(SavedError(format!(
                "This analysis was saved by a newer offlens, in format {newer}. This offlens reads up to format \
                 {VERSION}, so update offlens."
            )));
        }
    };
    let (profile, options) = saved.to_model().map_err(damaged)?;
    validate::check_profile(&profile).map_err(damaged)?;
    Ok((profile, options))
}

/// The number that follows [`START`], which is the one field that every version has.
fn version_of(json: &[u8]) -> Result<u32, SavedError> {
    let mut values = json[START.len()..].split(|byte| matches!(byte, b',' | b'}'));
    parse(values.next().unwrap_or_default())
}

fn unpack(file: &[u8]) -> Result<Vec<u8>, SavedError> {
    let mut json = Vec::new();
    let unpacked = GzDecoder::new(file).take(limits::SAVED_BYTES as u64 + 1).read_to_end(&mut json);
    unpacked.map_err(|_| damaged("it is cut short or was changed"))?;
    if json.len() > limits::SAVED_BYTES {
        return Err(too_large("opened"));
    }
    if !json.starts_with(START.as_bytes()) {
        return Err(SavedError("This is not a saved analysis.".into()));
    }
    Ok(json)
}

/// The parser's own message is left out, because it can quote the file.
fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, SavedError> {
    serde_json::from_slice(json)
        .map_err(|error| damaged(if error.is_data() { WRONG_VALUE } else { "it is not valid JSON" }))
}

/// Text for a URL's fragment. Of the log's text it has only names, the compiler's remarks and error messages.
pub fn to_link(profile: &Profile, options: &Options) -> Result<String, SavedError> {
    if profile.sections.is_empty() && profile.has_program() {
        return Err(SavedError(
            "A link cannot contain source, and this analysis has only source. Share a saved file instead.".into(),
        ));
    }
    let (profile, options) = without_excerpts(profile, options)?;
    let link = BASE64.encode(save(&profile, &options)?);
    check_length(&link).map(|()| link)
}

pub fn from_link(link: &str) -> Result<(Profile, Options), SavedError> {
    check_length(link)?;
    let file = BASE64.decode(link.trim()).ok();
    let whole = file.filter(|file| std::io::copy(&mut GzDecoder::new(&file[..]), &mut std::io::sink()).is_ok());
    open(&whole.ok_or_else(|| {
        SavedError(
            "This link is cut short or was changed. Ask the sender for the whole link, or for a saved file.".into(),
        )
    })?)
}

fn check_length(link: &str) -> Result<(), SavedError> {
    if link.len() <= limits::LINK_CHARS {
        return Ok(());
    }
    let [length, limit] = [link.len(), limits::LINK_CHARS].map(|length| units::count(length as u64));
    Err(SavedError(format!(
        "The link needs {length} characters, which is over the limit of {limit}. Share a saved file instead."
    )))
}
