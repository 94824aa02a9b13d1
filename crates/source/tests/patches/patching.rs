//! Applies the safe edits to files in memory.

use std::panic;

use offlens_source::{Input, examine};

use crate::SourceFile;

/// As many as `offlens fix` makes.
const MAX_FURTHER_ROUNDS: usize = 4;

/// The files with all safe edits, and with those that these allow. `None` if there is no edit.
pub fn patch(files: &[SourceFile]) -> Result<Option<Vec<SourceFile>>, String> {
    let Some(mut patched) = patch_once(files)? else { return Ok(None) };
    for _ in 0..=MAX_FURTHER_ROUNDS {
        match patch_once(&patched)? {
            Some(further) => patched = further,
            None => return Ok(Some(patched)),
        }
    }
    Err("the patched program is patched again and again".into())
}

/// The edits of one examination, as a finding shows them.
pub fn patch_once(files: &[SourceFile]) -> Result<Option<Vec<SourceFile>>, String> {
    let inputs: Vec<_> = files.iter().map(|file| Input { path: &file.path, bytes: file.text.as_bytes() }).collect();
    let facts = panic::catch_unwind(|| examine(&inputs, &[])).map_err(|_| "offlens panics")?;
    let mut edits: Vec<_> = facts.groups.iter().flat_map(|group| &group.safe_edits).collect();
    if edits.is_empty() {
        return Ok(None);
    }
    edits.sort_by_key(|edit| (edit.file, edit.bytes.start, edit.bytes.end));
    if edits.windows(2).any(|pair| pair[0].file == pair[1].file && pair[0].bytes.end > pair[1].bytes.start) {
        return Err("two edits overlap".into());
    }
    let mut patched = files.to_vec();
    for edit in edits.iter().rev() {
        patched[edit.file as usize].text.replace_range(edit.bytes.start as usize..edit.bytes.end as usize, &edit.text);
    }
    Ok(Some(patched))
}

pub fn check_line_ends(original: &[SourceFile], patched: &[SourceFile]) -> Result<(), String> {
    let with_crlf = with_crlf_line_ends(original);
    if patch(&with_crlf)?.unwrap_or(with_crlf) != with_crlf_line_ends(patched) {
        return Err("the patch is another one with CRLF".into());
    }
    Ok(())
}

fn with_crlf_line_ends(files: &[SourceFile]) -> Vec<SourceFile> {
    files.iter().map(|file| SourceFile { path: file.path.clone(), text: file.text.replace('\n', "\r\n") }).collect()
}
