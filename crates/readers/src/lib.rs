//! Streaming readers: bytes in, in chunks cut anywhere; a [`Profile`](offlens_model::Profile) out.
//! Nothing here judges performance.

mod compiler;
mod engine;
mod format;
mod formats;
mod line;
mod line_cache;
mod names;
mod profiler;
mod reader;
mod runtime;
mod scan;
mod shell;
mod source_text;
mod table;

pub use engine::{Parser, ReadError, read};
pub use format::{LogFormat, UnitsExplanation};
pub use formats::FORMATS;
