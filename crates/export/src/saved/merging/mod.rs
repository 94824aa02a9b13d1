//! Decides what each saved analysis adds to a run, so that a log counts once however often it is given.
//!
//! The caller lists the run's other files, and then offers each saved analysis, the largest first. No log has to be
//! read for that, and no analysis has to be kept:
//!
//! - An analysis whose logs are all among the files is left out, and the logs are read. They may be newer than it.
//! - Otherwise it is taken, and those of its logs that are among the files are not read. So is an analysis that names
//!   the hosts of its unchanged logs, because `offlens record` knows more of a process than its log does.
//! - Of an analysis that is taken, the inputs that an earlier one held are removed, and so are logs that have changed.
//! - An anonymised analysis merges with no other, because each has aliases of its own.

mod files;
mod repeats;

use offlens_model::{Input, Note, Profile};

pub use self::files::GivenFile;
use self::{
    files::{Counterpart, GivenFiles},
    repeats::TakenInputs,
};
use super::SavedError;

const REPEATED_WITHOUT_RANK: &str = "Two saved analyses contain a log with the same name and content, so that log \
                                     counts once. If these are two ranks, name the logs rank0.log, rank1.log and so \
                                     on, and save them again.";

const ANONYMISED_AMONG_OTHERS: &str = "An anonymised analysis cannot be merged with another analysis, because their \
                                       names no longer match. Merge the original analyses first, and anonymise the \
                                       result.";

/// The saved analyses of one run.
pub struct Merging {
    files: GivenFiles,
    taken: TakenInputs,
    /// For each of the files, whether an analysis that was taken holds it.
    is_held: Vec<bool>,
    analysis_count: usize,
}

/// What one saved analysis adds to the run.
pub struct Addition {
    pub profile: Profile,
    /// For each input of the profile, the given file that it was read from.
    pub files: Vec<Option<u32>>,
}

impl Merging {
    /// `files` are all inputs of the run that are no saved analyses.
    pub fn new(files: Vec<GivenFile>, analysis_count: usize) -> Self {
        Self {
            is_held: vec![false; files.len()],
            files: GivenFiles::new(files),
            taken: TakenInputs::default(),
            analysis_count,
        }
    }

    /// `None` if the run has all of this analysis already.
    pub fn offer(&mut self, mut profile: Profile, is_from_folder: bool) -> Result<Option<Addition>, SavedError> {
        let counterparts = self.files.counterparts(&profile, is_from_folder);
        if are_files_better(&profile, &counterparts) {
            return Ok(None);
        }
        if self.analysis_count > 1 && profile.is_anonymised() {
            if !is_from_folder {
                return Err(SavedError(ANONYMISED_AMONG_OTHERS.into()));
            }
            return Ok(Some(only_note(
                &profile,
                format!("A file of the folder is left out. {ANONYMISED_AMONG_OTHERS}"),
            )));
        }
        let repeats = self.taken.take(&profile);
        if repeats.cover_all_logs {
            return Ok(repeats.may_be_other_ranks.then(|| only_note(&profile, REPEATED_WITHOUT_RANK.into())));
        }
        let is_needless = |(is_repeated, found): (&bool, &Counterpart)| *is_repeated || *found == Counterpart::Changed;
        let needless: Vec<bool> = repeats.is_repeated.iter().zip(&counterparts).map(is_needless).collect();
        if !profile.empty_inputs(&needless) {
            return Err(SavedError(
                "Some logs of this analysis are also in another analysis, or were written again. A saved analysis \
                 contains only their sums, so offlens cannot remove them. Leave out either this file or the others."
                    .into(),
            ));
        }
        let files: Vec<Option<u32>> = counterparts.iter().map(|counterpart| counterpart.unchanged_file()).collect();
        for &file in files.iter().flatten() {
            self.is_held[file as usize] = true;
        }
        Ok(Some(Addition { profile, files }))
    }

    /// Whether this one of the files must not be read, once all analyses were offered.
    pub fn holds(&self, file: usize) -> bool {
        self.is_held.get(file) == Some(&true)
    }
}

fn are_files_better(profile: &Profile, counterparts: &[Counterpart]) -> bool {
    let is_log = profile.inputs_with_sections();
    let of_logs = || counterparts.iter().zip(&is_log).filter(|(_, is_log)| **is_log).map(|(found, _)| *found);
    let has_all_logs = of_logs().next().is_some() && of_logs().all(|found| found != Counterpart::Missing);
    let names_hosts = profile.sections.iter().any(|section| section.process.host.is_some());
    let is_current = of_logs().all(|found| matches!(found, Counterpart::Same(_)));
    has_all_logs && !(names_hosts && is_current)
}

/// Stands in for an analysis that is left out.
fn only_note(profile: &Profile, text: String) -> Addition {
    let name = profile.inputs.first().map(|input| input.name.clone()).unwrap_or_default();
    let notes = vec![Note { text, evidence: None }];
    let inputs = vec![Input { name, notes, ..Input::default() }];
    Addition { profile: Profile { inputs, ..Profile::default() }, files: vec![None] }
}
