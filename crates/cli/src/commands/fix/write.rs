//! `--write`: changes all the files or none.
//!
//! First each file is checked to be the one that was examined, and its new text is written to a draft beside it. Only
//! then do the drafts take the files' places, by renaming, so a full disk or an interruption cuts no file short.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process,
};

use anyhow::{Context, Result, bail};
use offlens_model::ProgramFile;

/// The new text of a file, in a file beside it. It is removed if it never takes that file's place.
struct Draft {
    path: PathBuf,
    target: PathBuf,
}

impl Drop for Draft {
    fn drop(&mut self) {
        // After the renaming there is nothing to remove.
        let _ = fs::remove_file(&self.path);
    }
}

pub(super) fn replace_files(patched: &[(&ProgramFile, Vec<u8>)]) -> Result<()> {
    let mut drafts = Vec::new();
    for (file, bytes) in patched {
        drafts.push(write_draft(file, bytes).with_context(|| format!("No file was changed. {}", file.path))?);
    }
    for (done, draft) in drafts.iter().enumerate() {
        if let Err(error) = fs::rename(&draft.path, &draft.target) {
            // Half a patch can change the program's results.
            let restored = patched[..done].iter().try_for_each(|(file, _)| fs::write(&*file.path, &file.bytes));
            let state =
                if restored.is_ok() { "No file was changed" } else { "Only some files were changed, so undo that" };
            return Err(error).context(format!("{state}. {}", draft.target.display()));
        }
    }
    Ok(())
}

fn write_draft(file: &ProgramFile, bytes: &[u8]) -> Result<Draft> {
    // A link stays a link, and the file behind it changes.
    let target = fs::canonicalize(Path::new(&*file.path))?;
    let permissions = fs::metadata(&target)?.permissions();
    if permissions.readonly() {
        bail!("The file is read-only.");
    }
    if fs::read(&target)? != *file.bytes {
        bail!("The file differs from the text that was examined.");
    }
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    let path = target.with_file_name(format!(".{name}.offlens-{}", process::id()));
    let mut output = File::create_new(&path)?;
    let draft = Draft { path, target };
    output.set_permissions(permissions)?;
    output.write_all(bytes)?;
    output.sync_all()?;
    Ok(draft)
}
