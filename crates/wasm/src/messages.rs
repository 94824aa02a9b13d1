//! The messages between the page and the worker.
//!
//! Both ends are always of one build, so messages are packed without names or versions, and are never stored.

use offlens_model::{Options, Prose, Report, Table};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Asks for the report of the logs that the worker holds.
#[derive(Serialize, Deserialize)]
pub struct AnalysisRequest {
    pub options: Options,
    /// The logs are being opened, so a saved analysis brings its own options.
    pub opening: bool,
    /// The user has added to the run, and may have meant another one.
    pub is_addition: bool,
}

#[derive(Serialize, Deserialize)]
pub struct AnalysisAnswer {
    pub report: Report,
    /// The options that the report was made with.
    pub options: Options,
    /// For each input of the report, the source that holds its text. A saved analysis and a binary file hold none.
    pub texts: Vec<Option<u32>>,
    /// Whether the inputs hold the source of a program.
    pub has_program: bool,
    /// Why the report leaves that source out.
    pub source_failure: Option<Prose>,
    /// How many runs the table of loops holds, where it has several.
    pub table_runs: usize,
    pub unrecognised: Vec<UnrecognisedSource>,
    /// Whether the logs seem to be of more than one run. Only an addition is checked for that.
    pub has_several_runs: bool,
}

/// A source with neither a log nor source code in it.
#[derive(Clone, Serialize, Deserialize)]
pub struct UnrecognisedSource {
    /// Its place among the sources of the run.
    pub index: u32,
    pub reason: Prose,
    /// False for a binary file and for an empty one.
    pub is_text: bool,
}

/// Asks the worker for a document: anything but the report on the screen.
#[derive(Serialize, Deserialize)]
pub enum DocumentRequest {
    /// Answered with the bytes of the file.
    Export {
        format: ExportFormat,
        options: Options,
        anonymise: bool,
    },
    Csv(Table),
    /// Answered with the comparison and its Markdown.
    Compare(Options),
    /// Answered with a list of [`offlens_model::RulePage`]s.
    RulePages,
    /// Answered with JSON, for a later version of the page to read.
    WriteOptions(Options),
    /// Answered with the options in such JSON.
    ReadOptions(Vec<u8>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum ExportFormat {
    Saved,
    Link,
    Markdown,
    Json,
    Sarif,
    Csv,
    /// The timeline, as a trace for Perfetto.
    Chrome,
}

pub fn pack(value: &impl Serialize) -> Vec<u8> {
    // An empty message fails to unpack, and is reported there.
    postcard::to_allocvec(value).unwrap_or_default()
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> std::io::Result<T> {
    postcard::from_bytes(bytes)
        .map_err(|_| std::io::Error::other("A message between the page and its worker is damaged. Reload the page."))
}
