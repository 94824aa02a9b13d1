//! Patches random programs, and runs them before and after.
//!
//! `OFFLENS_SEEDS=1000..5000` tries other seeds. The first programs that show a fault are made small, and are written to
//! `target/tmp/faults/` with their patched versions. `OFFLENS_SHRINK` says how many.

mod batch;
mod c;
mod fortran;
mod generate;
mod program;
mod shrink;
mod text;

use std::{env, fmt, fs, mem, ops::Range, path::Path};

use batch::{Behaviour, INPUTS};
use program::Program;

use crate::{SourceFile, host_device::Language, in_parallel, patching};

const USUAL_SEEDS: Range<u64> = 0..100;
const PROGRAMS_PER_BUILD: usize = 50;

/// The test says little unless at least this share of the programs is sound and gets a patch.
const LEAST_PERCENT_COMPARED: usize = 40;

/// Gives the patched text of a program, if it has a patch.
type Patcher = fn(&SourceFile) -> Result<Option<String>, String>;

enum Verdict {
    NoPatch,
    /// The program itself fails or prints garbage with some input, so it shows nothing.
    Unsound,
    /// With the bytes moved before and after, where they are known.
    SameResults(Option<(u64, u64)>),
    Fault(Fault),
}

enum Fault {
    ChangesResults { input: &'static str },
    DoesNotBuild(String),
    CannotPatch(String),
    Unstable(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ChangesResults { input } => write!(formatter, "the patch changes the results of the input `{input}`"),
            Self::DoesNotBuild(message) => write!(formatter, "the patched program {message}"),
            Self::CannotPatch(message) | Self::Unstable(message) => formatter.write_str(message),
        }
    }
}

#[test]
fn random_c_programs_keep_their_results() {
    check_seeds(Language::C);
}

#[test]
fn random_cpp_programs_keep_their_results() {
    check_seeds(Language::Cpp);
}

#[test]
fn random_fortran_programs_keep_their_results() {
    check_seeds(Language::Fortran);
}

#[test]
fn a_patch_that_leaves_out_a_copy_is_caught() {
    let without_downloads: Patcher = |file| {
        let text = file.text.replace("map(tofrom:", "map(to:").replace(" copy(", " copyin(");
        Ok((text != file.text).then_some(text))
    };
    let without_uploads: Patcher = |file| {
        let text = file.text.replace("map(to:", "map(alloc:").replace(" copyin(", " create(");
        Ok((text != file.text).then_some(text))
    };
    for (language, patcher) in [(Language::C, without_uploads), (Language::Fortran, without_downloads)] {
        let programs: Vec<_> = (0..12).map(|seed| generate::generate(language, seed)).collect();
        let verdicts = judge(&programs, patcher);
        let caught = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Fault(Fault::ChangesResults { .. })));
        let passed = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::SameResults(_)));
        let (caught, passed) = (caught.count(), passed.count());
        // The copy that is left out is now and then a needless one.
        assert!(caught > 2 * passed, "{language:?}: {caught} caught, {passed} passed");
    }
}

fn check_seeds(language: Language) {
    let programs: Vec<_> = seeds().map(|seed| generate::generate(language, seed)).collect();
    let batches: Vec<_> = programs.chunks(PROGRAMS_PER_BUILD).collect();
    let verdicts = in_parallel(&batches, |programs| judge(programs, patch_with_offlens));

    let (mut compared, mut unsound, mut total_before, mut total_after) = (0, 0, 0, 0);
    let (mut faults, mut moving_more) = (Vec::new(), Vec::new());
    for (program, verdict) in programs.iter().zip(verdicts.into_iter().flatten()) {
        match verdict {
            Verdict::NoPatch => {}
            Verdict::Unsound => unsound += 1,
            Verdict::SameResults(bytes) => {
                let (bytes_before, bytes_after) = bytes.unwrap_or_default();
                compared += 1;
                total_before += bytes_before;
                total_after += bytes_after;
                if bytes_after > bytes_before {
                    moving_more.push((program.number, bytes_before, bytes_after));
                }
            }
            Verdict::Fault(fault) => {
                println!("{language:?}, seed {}: {fault}", program.number);
                faults.push((program, fault));
            }
        }
    }
    println!("{language:?}: {} programs, {unsound} unsound, {compared} patched with the same results", programs.len());
    println!("They move {total_after} bytes in place of {total_before}. These move more: {moving_more:?}");

    let to_shrink = env::var("OFFLENS_SHRINK").map_or(1, |count| count.parse().unwrap());
    for (program, fault) in faults.iter().take(to_shrink) {
        save_small_example(program, fault);
    }
    assert!(faults.is_empty(), "{} programs show a fault", faults.len());
    assert!(compared * 100 >= programs.len() * LEAST_PERCENT_COMPARED);
    assert!(total_after < total_before);
}

fn seeds() -> Range<u64> {
    let Ok(range) = env::var("OFFLENS_SEEDS") else { return USUAL_SEEDS };
    let (first, end) = range.split_once("..").expect("OFFLENS_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn source_of(program: &Program) -> SourceFile {
    let text = if program.language == Language::Fortran { fortran::write(program) } else { c::write(program) };
    SourceFile { path: batch::file_name(program.language).into(), text }
}

fn patch_with_offlens(file: &SourceFile) -> Result<Option<String>, String> {
    Ok(patching::patch(std::slice::from_ref(file))?.map(|mut files| files.remove(0).text))
}

/// The programs are of one language.
fn judge(programs: &[Program], patcher: Patcher) -> Vec<Verdict> {
    let Some(language) = programs.first().map(|program| program.language) else { return Vec::new() };
    let mut verdicts = Vec::new();
    let mut pairs = Vec::new();
    for (index, original) in programs.iter().map(source_of).enumerate() {
        verdicts.push(Verdict::NoPatch);
        match patcher(&original) {
            Ok(Some(text)) => pairs.push((index, SourceFile { path: original.path.clone(), text }, original)),
            Ok(None) => {}
            Err(message) => verdicts[index] = Verdict::Fault(Fault::CannotPatch(message)),
        }
    }
    let before = batch::run_all(language, &pairs.iter().map(|(_, _, original)| &*original.text).collect::<Vec<_>>());
    let after = batch::run_all(language, &pairs.iter().map(|(_, patched, _)| &*patched.text).collect::<Vec<_>>());
    for ((index, patched, original), (before, after)) in pairs.into_iter().zip(before.into_iter().zip(after)) {
        let before = before.unwrap_or_else(|message| panic!("this program {message}\n{}", original.text));
        verdicts[index] = compare(&before, after);
        if let Verdict::SameResults(_) = verdicts[index]
            && let Err(message) = patching::check_line_ends(&[original], &[patched])
        {
            verdicts[index] = Verdict::Fault(Fault::Unstable(message));
        }
    }
    verdicts
}

fn compare(before: &Behaviour, after: Result<Behaviour, String>) -> Verdict {
    let after = match after {
        Ok(after) => after,
        Err(message) => return Verdict::Fault(Fault::DoesNotBuild(message)),
    };
    if before.outputs.iter().any(Option::is_none) {
        return Verdict::Unsound;
    }
    match (0..INPUTS.len()).find(|&input| before.outputs[input] != after.outputs[input]) {
        Some(input) => Verdict::Fault(Fault::ChangesResults { input: INPUTS[input] }),
        None => Verdict::SameResults(before.bytes.zip(after.bytes)),
    }
}

fn save_small_example(program: &Program, fault: &Fault) {
    let is_same_kind = |verdict: &Verdict| matches!(verdict, Verdict::Fault(other) if mem::discriminant(other) == mem::discriminant(fault));
    let have_fault = |programs: &[Program]| judge(programs, patch_with_offlens).iter().map(is_same_kind).collect();
    let original = source_of(&shrink::shrink(program.clone(), have_fault));

    let name = format!("faults/{:?}-{}", program.language, program.number).to_lowercase();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(&original.path), &original.text).unwrap();
    if let Ok(Some(patched)) = patch_with_offlens(&original) {
        fs::write(folder.join(format!("patched-{}", original.path)), patched).unwrap();
    }
    println!("{} holds a small program with this fault: {fault}", folder.display());
}
