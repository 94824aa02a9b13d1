//! Finds the logs of a saved analysis among the files that are given with it.

use std::hash::Hash;

use offlens_model::{Input, Profile, file_names::is_alias};
use rustc_hash::FxHashMap;

/// The endings of packed files. A log stays the same log when it is packed.
const PACKED_ENDINGS: [&str; 2] = [".gz", ".zst"];
/// What the command line and the page call a log that is no file.
const STREAM_NAMES: [&str; 2] = ["stdin", "pasted text"];
/// The page calls later pastes "second pasted text", and so on.
const LATER_PASTE_ENDING: &str = " pasted text";

/// What is known of a file before it is read.
pub struct GivenFile {
    pub name: String,
    /// A pipe has no size.
    pub size: Option<u64>,
    /// As [`Input::checksum`], but of the bytes as they are stored.
    pub checksum: u32,
}

/// The given file that an input of a saved analysis was read from.
#[derive(Clone, Copy, PartialEq)]
pub enum Counterpart {
    Missing,
    /// It has the input's name and content.
    Same(u32),
    /// It has the content of an input that has no name, because it was piped in, pasted or anonymised.
    SameContent(u32),
    /// It has the input's name, and was written again since.
    Changed,
}

impl Counterpart {
    pub fn unchanged_file(self) -> Option<u32> {
        match self {
            Self::Same(file) | Self::SameContent(file) => Some(file),
            Self::Missing | Self::Changed => None,
        }
    }
}

/// Folders are renamed and moved, so a file is known by the end of its path alone.
pub struct GivenFiles {
    files: Vec<GivenFile>,
    by_folder_and_name: FxHashMap<String, Vec<u32>>,
    by_name: FxHashMap<String, Vec<u32>>,
    by_size: FxHashMap<Option<u64>, Vec<u32>>,
}

impl GivenFiles {
    pub fn new(files: Vec<GivenFile>) -> Self {
        Self {
            by_folder_and_name: index_by(&files, |file| end_of_path(&file.name, 2)),
            by_name: index_by(&files, |file| end_of_path(&file.name, 1)),
            by_size: index_by(&files, |file| file.size),
            files,
        }
    }

    /// One for each input. Only in a folder does a log of other content count as a newer version of the input.
    pub fn counterparts(&self, profile: &Profile, is_from_folder: bool) -> Vec<Counterpart> {
        let mut unused_of_size = FxHashMap::default();
        let find = |(input, is_log): (&Input, bool)| {
            if !is_log {
                return Counterpart::Missing;
            }
            if has_no_name(input) {
                let of_size = || self.by_size.get(&Some(input.bytes)).into_iter().flatten().copied();
                let unused = unused_of_size.entry((input.bytes, input.checksum)).or_insert_with(of_size);
                let file = unused.find(|&file| self.has_content_of(file, input));
                return file.map_or(Counterpart::Missing, Counterpart::SameContent);
            }
            let named = self.files_named_like(input, profile);
            match named.iter().find(|&&file| self.has_content_of(file, input)) {
                Some(&file) => Counterpart::Same(file),
                None if is_from_folder && !named.is_empty() => Counterpart::Changed,
                None => Counterpart::Missing,
            }
        };
        profile.inputs.iter().zip(profile.inputs_with_sections()).map(find).collect()
    }

    /// The name alone decides only where the folder does not tell ranks apart, as it does in `rank.3/stderr`.
    fn files_named_like(&self, input: &Input, profile: &Profile) -> &[u32] {
        if let Some(files) = self.by_folder_and_name.get(&end_of_path(&input.name, 2)) {
            return files;
        }
        let name = end_of_path(&input.name, 1);
        let Some(files) = self.by_name.get(&name) else { return &[] };
        let has_folder = end_of_path(&input.name, 2) != name;
        let has_rank = profile.sections.first().is_some_and(|section| section.process.rank.is_some());
        let is_rank_in_folder = has_rank && !name.contains(|letter: char| letter.is_ascii_digit());
        if has_folder && (files.len() > 1 || is_rank_in_folder) { &[] } else { files }
    }

    /// The content of a packed file is unknown until it is read, so its name has to do.
    fn has_content_of(&self, file: u32, input: &Input) -> bool {
        let file = &self.files[file as usize];
        let is_packed = PACKED_ENDINGS.iter().any(|ending| file.name.ends_with(ending));
        is_packed || (file.size == Some(input.bytes) && input.checksum.is_none_or(|sum| sum == file.checksum))
    }
}

fn index_by<Key: Hash + Eq>(files: &[GivenFile], key: impl Fn(&GivenFile) -> Key) -> FxHashMap<Key, Vec<u32>> {
    let mut index: FxHashMap<Key, Vec<u32>> = FxHashMap::default();
    for (number, file) in files.iter().enumerate() {
        index.entry(key(file)).or_default().push(number as u32);
    }
    index
}

/// The last `parts` of a path, without the ending of a packed file.
fn end_of_path(path: &str, parts: usize) -> String {
    let path = PACKED_ENDINGS.iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
    path.rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).take(parts).collect::<Vec<_>>().join("/")
}

pub fn has_no_name(input: &Input) -> bool {
    is_alias(&input.name) || STREAM_NAMES.contains(&&*input.name) || input.name.ends_with(LATER_PASTE_ENDING)
}
