//! The source files that a log names, and which of the user's sources each one is by its path.
//!
//! A log may spell one file in several ways, and may name two files alike. The work has three steps:
//!
//! 1. Each spelling is compared with the paths of the user's sources, to find the closest.
//! 2. Spellings are grouped into files. A short one joins a longer one that ends in it, if both have the same closest
//!    sources. A short one that would fit several longer ones stays alone, and is in doubt.
//! 3. A file gets its closest source, unless another file is closer to that source. Wherever paths cannot decide, the
//!    source is marked as in doubt and nothing is placed on it, because a wrong place is worse than none.

use offlens_model::{Location, Profile, Section};
use rustc_hash::{FxHashMap, FxHashSet};

use super::path::{PathLikeness, SplitPath};
use crate::order::{FirstSeenMap, largest_first};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoggedFileId(usize);

pub struct LoggedFiles<'a> {
    files: Vec<LoggedFile<'a>>,
    ids_by_spelling: FxHashMap<&'a str, LoggedFileId>,
    /// For each file name, the number of folders that tell all files of that name apart.
    folders_needed: FxHashMap<&'a str, usize>,
    /// The indexes of the sources that some file of the log may or may not be.
    sources_in_doubt: FxHashSet<usize>,
}

/// One spelling of a file, or several that were found to mean one file.
struct LoggedFile<'a> {
    spellings: Vec<&'a str>,
    /// That of the longest spelling.
    path: SplitPath<'a>,
    named_by: NamedBy,
    /// The indexes of the sources whose paths match best, and how well they do.
    closest_sources: Vec<usize>,
    likeness: Option<PathLikeness>,
    is_in_doubt: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum NamedBy {
    Compiler,
    Run,
    Both,
}

impl NamedBy {
    fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Both }
    }
}

impl<'a> LoggedFiles<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let source_paths: Vec<Option<SplitPath>> =
            profile.sources.iter().map(|source| source.name.as_deref().map(SplitPath::new)).collect();
        let mut by_file_name = FirstSeenMap::<&str, Vec<LoggedFile>>::default();
        for (spelling, named_by) in all_spellings(&profile.sections) {
            let file = LoggedFile::new(spelling, named_by, &source_paths);
            by_file_name.entry(file.path.file_name).or_default().push(file);
        }
        let mut files = Vec::new();
        let mut folders_needed = FxHashMap::default();
        for (file_name, spellings) in by_file_name {
            let namesakes = join_compiler_and_run(join_short_spellings(spellings));
            folders_needed.insert(file_name, folders_to_tell_apart(&namesakes));
            files.extend(namesakes);
        }
        let sources_in_doubt = settle_sources(&mut files);
        let mut ids_by_spelling = FxHashMap::default();
        for (index, file) in files.iter().enumerate() {
            ids_by_spelling.extend(file.spellings.iter().map(|&spelling| (spelling, LoggedFileId(index))));
        }
        Self { files, ids_by_spelling, folders_needed, sources_in_doubt }
    }

    /// `None` for a location without a file.
    pub fn id_of(&self, location: &Location) -> Option<LoggedFileId> {
        self.ids_by_spelling.get(location.file.as_deref()?).copied()
    }

    /// The indexes of the sources that this file is by its path. There are several only if they lie in one folder.
    pub fn sources_of(&self, id: LoggedFileId) -> &[usize] {
        &self.files[id.0].closest_sources
    }

    pub fn file_name(&self, id: LoggedFileId) -> &'a str {
        self.files[id.0].path.file_name
    }

    pub fn is_in_doubt(&self, source: usize) -> bool {
        self.sources_in_doubt.contains(&source)
    }

    /// The number of folders that tell the files of this name apart. It is zero unless there are several.
    pub fn folders_needed(&self, file_name: &str) -> usize {
        self.folders_needed.get(file_name).copied().unwrap_or(0)
    }

    /// The name of a location's file after at most `folders` of its folders.
    pub fn name_with_folders(&self, location: &Location, folders: usize) -> Option<String> {
        Some(self.files[self.id_of(location)?.0].path.with_folders(folders))
    }

    /// The name of a location's file, with folders only where another file of the log has the same name.
    pub fn distinct_name(&self, location: &Location) -> Option<String> {
        self.name_with_folders(location, self.folders_needed(location.file_name()?))
    }
}

impl<'a> LoggedFile<'a> {
    fn new(spelling: &'a str, named_by: NamedBy, source_paths: &[Option<SplitPath>]) -> Self {
        let path = SplitPath::new(spelling);
        let mut matches = Vec::new();
        for (index, source_path) in source_paths.iter().enumerate() {
            if let Some(source_path) = source_path
                && let Some(likeness) = path.likeness_to_source(source_path)
            {
                matches.push((likeness, index));
            }
        }
        let likeness = matches.iter().map(|&(likeness, _)| likeness).max();
        matches.retain(|&(own, _)| Some(own) == likeness);
        let closest_sources: Vec<usize> = matches.into_iter().map(|(_, index)| index).collect();
        let folders_of = |index: usize| source_paths[index].as_ref().map(|path| &path.folders);
        let is_in_doubt = closest_sources.iter().any(|&index| folders_of(index) != folders_of(closest_sources[0]));
        Self { spellings: vec![spelling], path, named_by, closest_sources, likeness, is_in_doubt }
    }

    fn absorb(&mut self, other: Self) {
        self.spellings.extend(other.spellings);
        self.named_by = self.named_by.and(other.named_by);
        self.likeness = self.likeness.max(other.likeness);
    }
}

fn all_spellings(sections: &[Section]) -> FirstSeenMap<&str, NamedBy> {
    let mut spellings = FirstSeenMap::<&str, NamedBy>::default();
    for section in sections {
        let of_compiler = compiler_locations(section).map(|location| (location, NamedBy::Compiler));
        let of_run = run_locations(section).map(|location| (location, NamedBy::Run));
        for (location, named_by) in of_compiler.chain(of_run) {
            if let Some(spelling) = location.file.as_deref() {
                let so_far = spellings.entry(spelling).or_insert(named_by);
                *so_far = so_far.and(named_by);
            }
        }
    }
    spellings
}

fn compiler_locations(section: &Section) -> impl Iterator<Item = &Location> {
    let kernels = section.compiler.kernels.iter().map(|kernel| &kernel.location);
    kernels.chain(section.compiler.remarks.iter().map(|remark| &remark.location))
}

fn run_locations(section: &Section) -> impl Iterator<Item = &Location> {
    (section.gpu.kernels.iter().map(|row| &row.location))
        .chain(section.gpu.transfers.iter().map(|row| &row.location))
        .chain(section.gpu.allocations.iter().map(|row| &row.location))
        .chain(section.host.calls.iter().map(|row| &row.location))
        .chain(section.host.loops.iter().map(|row| &row.location))
        .chain(section.errors.iter().map(|row| &row.location))
        .flatten()
}

/// Groups the spellings of one file name. Each joins the one longer spelling that ends in it, if there is just one.
fn join_short_spellings(mut spellings: Vec<LoggedFile>) -> Vec<LoggedFile> {
    largest_first(&mut spellings, |spelling| spelling.path.folders.len() as f64);
    let mut files: Vec<LoggedFile> = Vec::new();
    // For some innermost folders, the indexes of the files whose paths end in them.
    let mut files_by_ending = FxHashMap::<Vec<&str>, Vec<usize>>::default();
    for mut spelling in spellings {
        match files_by_ending.get(&spelling.path.folders).map(Vec::as_slice) {
            Some(&[index]) if files[index].closest_sources == spelling.closest_sources => {
                files[index].absorb(spelling);
                continue;
            }
            Some(_) => spelling.is_in_doubt = true,
            None => {
                for count in 0..=spelling.path.folders.len() {
                    let ending = spelling.path.innermost_folders(count).to_vec();
                    files_by_ending.entry(ending).or_default().push(files.len());
                }
            }
        }
        files.push(spelling);
    }
    files
}

/// A program is often built under one path and run under another. So if the compiler knows one file of this name and
/// the run knows one, they are the same file, unless the user's sources tell them apart.
fn join_compiler_and_run(namesakes: Vec<LoggedFile>) -> Vec<LoggedFile> {
    let settled: Vec<&LoggedFile> = namesakes.iter().filter(|file| !file.is_in_doubt).collect();
    let [one, other] = settled[..] else { return namesakes };
    let is_one_from_each =
        matches!((one.named_by, other.named_by), (NamedBy::Compiler, NamedBy::Run) | (NamedBy::Run, NamedBy::Compiler));
    let have_same_sources = namesakes.iter().all(|file| file.closest_sources == one.closest_sources);
    if !is_one_from_each || !have_same_sources || one.likeness != other.likeness {
        return namesakes;
    }
    let mut joined = namesakes;
    for file in joined.split_off(1) {
        joined[0].absorb(file);
    }
    joined
}

fn folders_to_tell_apart(namesakes: &[LoggedFile]) -> usize {
    let most_folders = namesakes.iter().map(|file| file.path.folders.len()).max().unwrap_or(0);
    let tells_apart = |&count: &usize| {
        let endings: FxHashSet<&[&str]> = namesakes.iter().map(|file| file.path.innermost_folders(count)).collect();
        endings.len() == namesakes.len()
    };
    (0..most_folders).find(tells_apart).unwrap_or(most_folders)
}

/// Leaves each source only to the one file that is closest to it. Returns the sources that are in doubt.
fn settle_sources(files: &mut [LoggedFile]) -> FxHashSet<usize> {
    let mut sources_in_doubt = FxHashSet::default();
    let mut claims = FxHashMap::<usize, Vec<usize>>::default();
    for (index, file) in files.iter_mut().enumerate() {
        for source in std::mem::take(&mut file.closest_sources) {
            if file.is_in_doubt {
                sources_in_doubt.insert(source);
            } else {
                claims.entry(source).or_default().push(index);
            }
        }
    }
    for (source, mut claimants) in claims {
        let best_likeness = claimants.iter().filter_map(|&index| files[index].likeness).max();
        claimants.retain(|&index| files[index].likeness == best_likeness);
        if let [closest] = claimants[..] {
            files[closest].closest_sources.push(source);
        } else {
            sources_in_doubt.insert(source);
        }
    }
    sources_in_doubt
}
