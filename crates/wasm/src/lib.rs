//! What runs in the worker, and the messages between it and the page. Nothing here touches the DOM.
//!
//! `www/src/engine.ts` calls the functions that are marked `#[wasm_bindgen]`.

mod calibration;
mod documents;
mod logs;
mod messages;
mod report;
mod study;

pub use messages::{AnalysisAnswer, AnalysisRequest, DocumentRequest, ExportFormat, UnrecognisedSource, pack, unpack};
