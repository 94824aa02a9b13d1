//! Patches the programs in `fixtures/patches/`, each of which holds a trap for a careless data region.
//!
//! `OFFLENS_CASES=TEXT` runs only those with that text in their name.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{
    SourceFile,
    host_device::{Build, Execution, Language, bytes_moved},
    in_parallel,
    patching::{check_line_ends, patch, patch_once},
};

/// A folder's `case.json`. Its `about` tells the reader what the trap is.
#[derive(Deserialize)]
struct Case {
    /// The files to compile, in their order.
    files: Vec<String>,
    /// For the compiler only: offlens is not told of them.
    #[serde(default)]
    flags: Vec<String>,
    /// The arguments of each run.
    runs: Vec<Vec<u32>>,
    /// What the first run moves. `None` for a program that must get no patch.
    bytes: Option<Bytes>,
}

#[derive(Deserialize)]
struct Bytes {
    before: u64,
    at_most_after: u64,
}

#[test]
fn c_programs_keep_their_results_and_copy_less() {
    check_cases("c-", Language::C);
}

#[test]
fn cpp_programs_keep_their_results_and_copy_less() {
    check_cases("cpp-", Language::Cpp);
}

#[test]
fn fortran_programs_keep_their_results_and_copy_less() {
    check_cases("f-", Language::Fortran);
}

fn check_cases(prefix: &str, language: Language) {
    let mut folders = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/patches"));
    folders.retain(|folder| name_of(folder).starts_with(prefix));
    assert!(!folders.is_empty());
    let wanted = env::var("OFFLENS_CASES").unwrap_or_default();
    folders.retain(|folder| name_of(folder).contains(&wanted));
    let results = in_parallel(&folders, |folder| {
        check_case(folder, language).map_err(|fault| format!("{}: {fault}", name_of(folder)))
    });
    let faults: Vec<_> = results.into_iter().filter_map(Result::err).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

fn check_case(folder: &Path, language: Language) -> Result<(), String> {
    let case: Case = serde_json::from_str(&fs::read_to_string(folder.join("case.json")).unwrap()).unwrap();
    let read = |path: &PathBuf| SourceFile { path: name_of(path), text: fs::read_to_string(path).unwrap() };
    let original: Vec<_> = entries(folder).iter().filter(|path| !path.ends_with("case.json")).map(read).collect();

    let Some(patched) = patch(&original)? else {
        return if case.bytes.is_some() { Err("gets no patch".into()) } else { check_line_ends(&original, &original) };
    };
    let before = run_all(&case, language, &original).map_err(|fault| format!("the original {fault}"))?;
    let after = run_all(&case, language, &patched).map_err(|fault| format!("the patched program {fault}"))?;
    for ((arguments, before), after) in case.runs.iter().zip(&before).zip(&after) {
        if before.status != Some(0) || before.output.is_empty() {
            return Err(format!("the original fails with {arguments:?}"));
        }
        if (before.status, &before.output) != (after.status, &after.output) {
            return Err(format!("the patch changes the results with {arguments:?}"));
        }
    }
    check_line_ends(&original, &patched)?;
    if patch_once(&original)? != Some(patched) {
        return Err("the patch needs a second round".into());
    }

    let (before, after) = (bytes_moved(&before[0].trace), bytes_moved(&after[0].trace));
    match case.bytes {
        Some(expected) if before == expected.before && after <= expected.at_most_after => Ok(()),
        _ => {
            Err(format!("moves {before} bytes before the patch and {after} after it, which case.json does not expect"))
        }
    }
}

fn run_all(case: &Case, language: Language, files: &[SourceFile]) -> Result<Vec<Execution>, String> {
    let arguments = [case.flags.clone(), case.files.clone()].concat();
    let executable = Build { language, files, arguments: &arguments, support: "" }.compile()?;
    Ok(case.runs.iter().map(|arguments| executable.run(arguments)).collect())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap().to_string_lossy().into()
}
