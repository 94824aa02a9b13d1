//! Writes the file of `--save` without losing what was there.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result, bail};
use offlens_export::saved;

/// Judged: a saved analysis is known by its first key, and this many bytes hold that key also when it is gzipped.
const RECOGNISED_BYTES: u64 = 1024;

/// Refuses a path that cannot be written, or that holds something other than a saved analysis.
///
/// This runs before the logs are read, so a wrong folder is reported at once. It also keeps `--save *.log` from
/// overwriting the first log.
pub(super) fn check_target(path: &Path) -> Result<()> {
    let name = path.display();
    if path == Path::new("-") || path.is_dir() {
        bail!("{name} is not a valid name for a file.");
    }
    if path.parent().is_some_and(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        bail!("The folder of {name} does not exist.");
    }
    if path.is_file() {
        let start = read_start(path).context(name.to_string())?;
        if saved::is_saved_page(&start) || (!start.is_empty() && !saved::is_saved(&start)) {
            bail!("{name} exists and is not a saved analysis, so offlens does not replace it. Choose another name.");
        }
    }
    Ok(())
}

fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(RECOGNISED_BYTES).read_to_end(&mut start)?;
    Ok(start)
}

/// An existing file is replaced only once the new one is completely written.
pub(super) fn write_or_replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if !path.is_file() {
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path)?;
    let draft = path.with_extension(format!("part{}", std::process::id()));
    let result = replace_through_draft(&path, &draft, bytes);
    if result.is_err() {
        // The first error is the one to report, and the draft may not exist.
        let _ = fs::remove_file(&draft);
    }
    result
}

fn replace_through_draft(path: &Path, draft: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::write(draft, bytes)?;
    fs::set_permissions(draft, fs::metadata(path)?.permissions())?;
    fs::rename(draft, path)
}
