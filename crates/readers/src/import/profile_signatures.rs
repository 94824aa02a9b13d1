//! Tells the files that need `offlens-profiles` from the rest, so that the page loads that crate only for them.

use super::{
    importer::HEAD_BYTES,
    unpack::{GZIP, Unpacker, is_zstd},
};

const SIGNATURES: [&[u8]; 3] = [b"NVIDIA Tegra Profiler Report", b"NVR\0", b"SQLite format 3\0"];

/// Whether [`Import::begin_log`](super::Import::begin_log) may not do for a file that starts with these bytes.
///
/// It may say so of a log, which costs only a download: the full table of importers reads logs too.
pub fn may_be_profile(start: &[u8]) -> bool {
    if (GZIP.recognises)(start) {
        return has_signature_of_profile(&gunzip_head(start));
    }
    is_zstd(start) || has_signature_of_profile(start)
}

/// Damage ends the head. The import meets it again, and reports it.
fn gunzip_head(mut packed: &[u8]) -> Vec<u8> {
    let mut unpacker = Unpacker::new(&GZIP);
    let mut head = Vec::new();
    while head.len() < HEAD_BYTES
        && let Ok(Some(piece)) = unpacker.next_piece(&mut packed, true)
    {
        head.extend_from_slice(piece);
    }
    head
}

fn has_signature_of_profile(head: &[u8]) -> bool {
    SIGNATURES.iter().any(|signature| head.starts_with(signature)) || opens_json(head)
}

/// An object, or an array of objects. A log's `[0] ...` or `[1,0]<stdout>` is neither.
fn opens_json(head: &[u8]) -> bool {
    let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
    let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!((marks.next(), marks.next()), (Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{' | b']') | None))
}
