//! Finds the runs in the arguments of a study. A folder may hold one run or several, and so may a table.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsStr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use offlens_analysis::run::split_into_runs;
use offlens_model::{Options, Profile, Prose, code, file_names::natural_order, limits, units::counted};
use walkdir::{DirEntry, WalkDir};

use crate::input;

pub struct FoundRun {
    /// The index of the argument that it came from.
    pub argument: usize,
    pub label: String,
    pub profile: Profile,
    pub options: Options,
}

#[derive(Default)]
pub struct FoundRuns {
    pub runs: Vec<FoundRun>,
    pub caveats: Vec<Prose>,
}

/// The files or folders of one run.
struct RunFiles {
    label: String,
    paths: Vec<PathBuf>,
}

pub fn find(arguments: &[PathBuf]) -> Result<FoundRuns> {
    let mut found = FoundRuns::default();
    for (argument, path) in arguments.iter().enumerate() {
        found.add_path(argument, path)?;
    }
    if let ([folder], [only_run]) = (arguments, &found.runs[..])
        && folder.is_dir()
        && !only_run.profile.sections.is_empty()
    {
        bail!(
            "{0}: This folder contains one run, and a study needs at least two. `offlens analyze {0}` reports on that \
             run. If the files are separate runs, name each of them: `offlens study {0}/*`.",
            label_of(folder)
        );
    }
    drop_shared_folders(&mut found.runs);
    Ok(found)
}

impl FoundRuns {
    fn add_path(&mut self, argument: usize, path: &Path) -> Result<()> {
        let (profile, options) = input::load(&[path.into()])?;
        let inputs_of_runs = if path.is_dir() { split_into_runs(&profile) } else { Vec::new() };
        if inputs_of_runs.len() < 2 {
            self.add_run(FoundRun { argument, label: label_of(path), profile, options });
            return Ok(());
        }
        if inputs_of_runs.len() > limits::STUDY_RUNS {
            bail!(
                "{}: This folder contains more than {} runs, which is the limit of a study.",
                path.display(),
                limits::STUDY_RUNS
            );
        }
        let Some(runs) = files_of_runs(path, &profile, &inputs_of_runs)? else {
            return self.add_entries(argument, path);
        };
        self.caveats.extend(caveat_on_unused_files(&profile, &inputs_of_runs));
        drop(profile);
        for RunFiles { label, paths } in runs {
            let (profile, options) = input::load(&paths)?;
            self.add_run(FoundRun { argument, label, profile, options });
        }
        Ok(())
    }

    /// For saved analyses of logs that lie elsewhere: each file or folder in `folder` is taken by itself.
    fn add_entries(&mut self, argument: usize, folder: &Path) -> Result<()> {
        let earlier_runs = self.runs.len();
        for entry in entries(folder, 1)? {
            self.add_path(argument, entry.path())?;
        }
        let added = self.runs.split_off(earlier_runs);
        self.runs.extend(added.into_iter().filter(|run| !run.profile.sections.is_empty()));
        Ok(())
    }

    fn add_run(&mut self, run: FoundRun) {
        let runs_of_table = run.profile.runs_of_table();
        if runs_of_table.is_empty() {
            return self.runs.push(run);
        }
        for (name, profile) in runs_of_table {
            // A wall time that was saved with the table is that of its first run.
            let options = Options { wall_seconds: None, ..run.options.clone() };
            self.runs.push(FoundRun {
                argument: run.argument,
                label: format!("{}/{name}", run.label),
                profile,
                options,
            });
        }
    }
}

fn label_of(path: &Path) -> String {
    if path == Path::new("-") { "stdin".into() } else { path.components().collect::<PathBuf>().display().to_string() }
}

/// All that is not hidden, down to `depth`, in natural order.
fn entries(folder: &Path, depth: usize) -> Result<Vec<DirEntry>> {
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(folder)
        .max_depth(depth)
        .sort_by(|one, other| natural_order(&one.file_name().to_string_lossy(), &other.file_name().to_string_lossy()));
    let mut walk = walk.into_iter().filter_entry(is_shown);
    walk.next().transpose().with_context(|| folder.display().to_string())?;
    // What cannot be listed was noted when the folder was read.
    Ok(walk.flatten().collect())
}

/// `None` unless every input can be traced to a file in the folder.
///
/// A log has its path as its name. A recorded analysis names its input like its own file, but for the extension.
fn files_of_runs(folder: &Path, profile: &Profile, inputs_of_runs: &[Vec<u32>]) -> Result<Option<Vec<RunFiles>>> {
    let files: Vec<PathBuf> =
        entries(folder, usize::MAX)?.into_iter().map(DirEntry::into_path).filter(|path| path.is_file()).collect();
    let known: HashSet<&Path> = files.iter().map(PathBuf::as_path).collect();
    let mut files_by_stem: HashMap<&OsStr, Vec<&PathBuf>> = HashMap::new();
    for file in &files {
        files_by_stem.entry(file.file_stem().unwrap_or_default()).or_default().push(file);
    }
    let files_of_input = |input: u32| {
        let path = Path::new(&*profile.inputs[input as usize].name);
        if known.contains(path) {
            return Some(vec![path.to_owned()]);
        }
        let alike = files_by_stem.get(path.file_stem()?)?;
        let are_in_one_folder = alike.iter().all(|file| file.parent() == alike[0].parent());
        if are_in_one_folder { Some(alike.iter().copied().cloned().collect()) } else { None }
    };
    let paths_of_run =
        |inputs: &Vec<u32>| Some(inputs.iter().copied().map(files_of_input).collect::<Option<Vec<_>>>()?.concat());
    let paths_of_runs: Option<Vec<Vec<PathBuf>>> = inputs_of_runs.iter().map(paths_of_run).collect();
    Ok(paths_of_runs.filter(|runs| runs.windows(2).all(|pair| pair[0] != pair[1])).map(name_runs))
}

/// Each run is named after its own files, and not after the source or the compiler's output that all runs share.
fn name_runs(paths_of_runs: Vec<Vec<PathBuf>>) -> Vec<RunFiles> {
    let in_second: HashSet<&PathBuf> = paths_of_runs[1].iter().collect();
    let shared: HashSet<&PathBuf> = paths_of_runs[0].iter().filter(|path| in_second.contains(path)).collect();
    let own_files: Vec<Vec<&Path>> = paths_of_runs
        .iter()
        .map(|paths| paths.iter().filter(|path| !shared.contains(path)).map(PathBuf::as_path).collect())
        .collect();
    let has_ranks = own_files.iter().any(|files| files.len() > 1);
    let label = |run: usize| match (own_folder(&own_files, run), &own_files[run][..]) {
        (Some(folder), _) if has_ranks => label_of(folder),
        (_, [file]) => label_of(file),
        (_, files) => pattern_of(files),
    };
    let labels: Vec<String> = (0..own_files.len()).map(label).collect();
    labels.into_iter().zip(paths_of_runs).map(|(label, paths)| RunFiles { label, paths }).collect()
}

/// The innermost folder that holds all files of the run, unless it holds those of another too.
fn own_folder<'p>(files_of_runs: &[Vec<&'p Path>], run: usize) -> Option<&'p Path> {
    let files = &files_of_runs[run];
    let folder = files.first()?.ancestors().skip(1).find(|folder| files.iter().all(|file| file.starts_with(folder)))?;
    let runs_in_folder = files_of_runs.iter().filter(|files| files.iter().any(|file| file.starts_with(folder)));
    if runs_in_folder.count() == 1 { Some(folder) } else { None }
}

/// What the names share at both ends, such as `np4.*.log`. No number is cut in two.
fn pattern_of(files: &[&Path]) -> String {
    let names: Vec<String> = files.iter().map(|file| label_of(file)).collect();
    let Some(first) = names.first() else { return String::new() };
    let boundaries = || (0..=first.len()).filter(|&at| first.is_char_boundary(at));
    let start = boundaries().rfind(|&at| names.iter().all(|name| name.starts_with(&first[..at]))).unwrap_or(0);
    let is_shared_end = |&at: &usize| at >= start && names.iter().all(|name| name.ends_with(&first[at..]));
    let end = boundaries().find(is_shared_end).unwrap_or(first.len());
    let is_digit = |letter: char| letter.is_ascii_digit();
    format!("{}*{}", first[..start].trim_end_matches(is_digit), first[end..].trim_start_matches(is_digit))
}

/// A job that died at its start leaves such a file, and must not vanish from the study without a word.
fn caveat_on_unused_files(profile: &Profile, inputs_of_runs: &[Vec<u32>]) -> Option<Prose> {
    let used: HashSet<u32> = inputs_of_runs.iter().flatten().copied().collect();
    let mut unused = (0..).zip(&profile.inputs).filter(|(index, _)| !used.contains(index));
    let first = code(&unused.next()?.1.name);
    Some(match unused.count() {
        0 => format!("{first} contains no log, so the study leaves it out."),
        more => format!(
            "{first} and {} contain no log, so the study leaves them out.",
            counted(more as u64, "more file", "more files")
        ),
    })
}

fn drop_shared_folders(runs: &mut [FoundRun]) {
    let Some(first) = runs.first().map(|run| run.label.clone()) else { return };
    let mut folders = first.match_indices(['/', '\\']).map(|(at, separator)| &first[..at + separator.len()]);
    if let Some(shared) = folders.rfind(|folders| runs.iter().all(|run| run.label.starts_with(folders))) {
        runs.iter_mut().for_each(|run| run.label.replace_range(..shared.len(), ""));
    }
}
