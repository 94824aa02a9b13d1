//! `offlens fix`: the patch on standard output, and the reasons on standard error.
//!
//! A correction of a mistake makes another program, and a patch for copies is proved for one program only. So with
//! `--conditional` the mistakes are corrected first, the result is examined again, and the patches are joined into one.

mod explanation;
mod paths;
mod write;

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use anyhow::{Result, bail};
use offlens_analysis::{
    analyze_with_program_for_text,
    patch::{Patch, ProgramText},
    source_caveats,
};
use offlens_export::printable_with_tabs;
use offlens_model::{Applicability, Diff, Options, Profile};

use self::{explanation::Explanation, paths::DiffPaths};
use super::program::examine;
use crate::{args::FixArgs, input, output};

/// Judged: correcting a sentinel can bring a serial loop to light, and correcting that a missing reduction.
const MAX_ROUNDS_OF_CORRECTIONS: usize = 4;
/// Judged: a second round finds something in a few programs of a hundred, and a later one hardly ever.
const MAX_FURTHER_ROUNDS: usize = 4;
/// A larger program is examined once, because each round takes as long as the first. Judged: about a second.
const MAX_BYTES_FOR_FURTHER_ROUNDS: usize = 1 << 20;

pub fn fix(args: &FixArgs) -> Result<()> {
    let (profile, options) = load(args)?;
    let applicability = if args.conditional { Applicability::Conditional } else { Applicability::Safe };
    let mut explanation = Explanation::new(applicability);
    let patch = plan(&profile, &options, applicability, &mut explanation)?;
    let text = ProgramText::of(&profile);
    let patch = completed(&text, patch, &options, &mut explanation)?;
    let patched = text.patched_files(&patch);
    let paths = DiffPaths::new(patched.iter().map(|(file, _)| &*file.path));
    if args.write {
        write::replace_files(&patched)?;
    }
    print_diff(&text.diff(&patch, |path| paths.spell(path)))?;
    output::explain(&explanation.blocks(patched.len(), args.write, paths.folder_to_apply_in()));
    Ok(())
}

fn load(args: &FixArgs) -> Result<(Profile, Options)> {
    let current_folder = [PathBuf::from(".")];
    let (mut profile, mut options) = input::load(if args.inputs.is_empty() { &current_folder } else { &args.inputs })?;
    // Code that a log quotes, or that comes through a pipe, has no file to patch.
    profile.sources.retain(|source| source.exact_bytes.is_some());
    if profile.sources.is_empty() {
        bail!("No C, C++ or Fortran file is among the inputs. Name the source files, or their folder.");
    }
    options.defines.extend_from_slice(&args.source.defines);
    Ok((profile, options))
}

fn plan(
    profile: &Profile,
    options: &Options,
    applicability: Applicability,
    explanation: &mut Explanation,
) -> Result<Patch> {
    let mut corrected: Option<Profile> = None;
    let mut so_far = Patch::default();
    for round in 0.. {
        let profile = corrected.as_ref().unwrap_or(profile);
        let facts = examine(profile, options);
        let report = analyze_with_program_for_text(profile, options, &facts)?;
        let text = ProgramText::of(profile);
        let may_correct = applicability == Applicability::Conditional && round < MAX_ROUNDS_OF_CORRECTIONS;
        let corrections = if may_correct { text.patch_of_mistakes(&facts) } else { Patch::default() };
        if corrections.is_empty() {
            let patch = text.patch_of_copies(&facts, applicability);
            if facts.kernels == 0 {
                explanation.add_remark("The files contain no OpenMP or OpenACC kernel that offlens can read.");
            }
            explanation.add_last_round(report, &text, &patch, source_caveats(profile, &facts));
            so_far = so_far.followed_by(&text, &patch);
            break;
        }
        explanation.add_corrections(report, &corrections);
        so_far = so_far.followed_by(&text, &corrections);
        corrected = Some(patched_program(&text, &corrections)?);
    }
    Ok(so_far)
}

/// Adds the safe edits that only the patched program allows, such as one region around two new ones.
fn completed(
    original: &ProgramText,
    mut patch: Patch,
    options: &Options,
    explanation: &mut Explanation,
) -> Result<Patch> {
    if patch.is_empty()
        || original.files.iter().map(|file| file.bytes.len()).sum::<usize>() > MAX_BYTES_FOR_FURTHER_ROUNDS
    {
        return Ok(patch);
    }
    for round in 0..MAX_FURTHER_ROUNDS {
        let profile = patched_program(original, &patch)?;
        let text = ProgramText::of(&profile);
        let further = text.patch_of_copies(&examine(&profile, options), Applicability::Safe);
        if further.is_empty() {
            break;
        }
        if round == 0 {
            explanation
                .add_remark("These changes made more safe changes possible. The patch includes those changes too.");
        }
        patch = patch.followed_by(&text, &further);
    }
    Ok(patch)
}

/// The source after a patch. The logs are of the program before it, so they are left out.
fn patched_program(text: &ProgramText, patch: &Patch) -> Result<Profile> {
    let patched = text.patched_files(patch);
    let mut profile = Profile::default();
    for file in &text.files {
        let new_bytes = patched.iter().find(|(changed, _)| changed.source == file.source).map(|(_, bytes)| &bytes[..]);
        profile = profile.merge(offlens_readers::read(&file.path, new_bytes.unwrap_or(&file.bytes))?);
    }
    if profile.sources.len() != text.files.len() {
        bail!("offlens could not read the patched source again, so it gives no patch.");
    }
    profile.sections.clear();
    Ok(profile)
}

/// A pipe or a file gets the exact bytes. A terminal gets nothing that could control it.
fn print_diff(diff: &Diff) -> Result<()> {
    if !io::stdout().is_terminal() {
        return output::print(&diff.bytes);
    }
    let text: String = diff.text().lines().map(|line| printable_with_tabs(line) + "\n").collect();
    output::print(text.as_bytes())
}
