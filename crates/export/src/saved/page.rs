//! Finds the saved analysis in a page that "Save as HTML" made. `www/src/standalone.mjs` puts it there.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{SavedError, damaged};

const DOCTYPE: &[u8] = b"<!doctype html>";
/// The attribute of `<html>` that only the single file has.
const SINGLE_FILE_MODE: &[u8] = br#" data-mode="single""#;
/// Judged: `<html>` follows the doctype, and a browser's extension may have added a few attributes to it.
const OPENING_BYTES: usize = 1024;
const ANALYSIS_ELEMENT: &[u8] = br#"<script type="application/octet-stream" data-asset="analysis">"#;

/// Whether a file that starts with these bytes is offlens as one HTML file, with or without an analysis.
pub fn is_saved_page(start: &[u8]) -> bool {
    let opening = &start[..start.len().min(OPENING_BYTES)];
    opening.starts_with(DOCTYPE) && text_after(opening, SINGLE_FILE_MODE).is_some()
}

/// The bytes that "Save analysis" would have written.
pub(super) fn analysis_in_page(page: &[u8]) -> Result<Vec<u8>, SavedError> {
    let content = text_after(page, ANALYSIS_ELEMENT).ok_or_else(|| {
        SavedError("This page of offlens contains no saved analysis. It is the empty page, or it is cut short.".into())
    })?;
    let base64 = content.split(|&byte| byte == b'<').next().unwrap_or_default();
    BASE64_STANDARD.decode(base64).map_err(|_| damaged("it is cut short or was changed"))
}

fn text_after<'t>(text: &'t [u8], mark: &[u8]) -> Option<&'t [u8]> {
    let at = text.windows(mark.len()).position(|window| window == mark)?;
    Some(&text[at + mark.len()..])
}
