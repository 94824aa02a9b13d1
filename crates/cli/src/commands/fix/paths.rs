//! Spells paths so that `git apply` and `patch -p1` take them. Both refuse `..`, a leading slash and symbolic links.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use offlens_analysis::patch::plain_path;

/// The folder from which a diff's paths lead: the current one, or else the innermost that holds all the files.
pub(super) struct DiffPaths {
    base: PathBuf,
    is_current_folder: bool,
}

impl DiffPaths {
    pub fn new<'a>(paths: impl Iterator<Item = &'a str>) -> Self {
        let current = env::current_dir().and_then(fs::canonicalize).unwrap_or_default();
        let files: Vec<PathBuf> = paths.filter_map(|path| fs::canonicalize(path).ok()).collect();
        let holds_all = |folder: &&Path| files.iter().all(|file| file.starts_with(folder));
        if holds_all(&current.as_path()) {
            return Self { base: current, is_current_folder: true };
        }
        let base = files[0].ancestors().skip(1).find(holds_all).unwrap_or(&current);
        Self { base: base.into(), is_current_folder: false }
    }

    /// A file of a saved analysis may not exist here, and keeps the path that it was given.
    pub fn spell(&self, path: &str) -> String {
        let real = fs::canonicalize(path).ok();
        let relative = real.as_deref().and_then(|real| real.strip_prefix(&self.base).ok());
        let Some(relative) = relative else { return plain_path(path) };
        relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// `None` for the current folder.
    pub fn folder_to_apply_in(&self) -> Option<&Path> {
        if self.is_current_folder { None } else { Some(&self.base) }
    }
}
