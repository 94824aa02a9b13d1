//! The parts of the source that were not understood, as caveats.

use offlens_model::{
    Caveat, Profile, Prose, code,
    program::{ProgramFacts, Remark, RemarkKind},
    units::counted,
};
use rustc_hash::FxHashSet;

use super::files::{Files, Paths};
use crate::rules::wording::phrases::{if_some, list};

/// Judged: more remarks than this are not read.
const MAX_REMARKS: usize = 8;

/// What limits the facts of the source. All missing files are in one caveat.
pub fn caveats(profile: &Profile, facts: &ProgramFacts) -> Vec<Caveat> {
    caveats_with_paths(facts, &Files::new(profile).paths)
}

pub(super) fn caveats_with_paths(facts: &ProgramFacts, paths: &Paths) -> Vec<Caveat> {
    let mut missing = Vec::new();
    let mut texts = Vec::new();
    let mut seen = FxHashSet::default();
    for remark in &facts.remarks {
        match &remark.kind {
            RemarkKind::MissingFile(name) if seen.insert(name) => missing.push(code(name)),
            _ => texts.extend(describe(remark, paths)),
        }
    }
    if texts.len() > MAX_REMARKS + 1 {
        let further = counted(texts.split_off(MAX_REMARKS).len() as u64, "more place", "more places");
        texts.push(format!("The source has {further} that offlens could not follow."));
    }
    if !missing.is_empty() {
        let verb = if missing.len() == 1 { "is" } else { "are" };
        texts.insert(0, format!("The source uses {}, which {verb} not among the files.", list(missing)));
    }
    texts.into_iter().map(|text| Caveat { text, evidence: None }).collect()
}

fn describe(remark: &Remark, paths: &Paths) -> Option<Prose> {
    let routine = if_some(remark.routine.as_ref(), |routine| format!(", in {}", code(routine)));
    let place = format!("{}{routine}", paths.place(remark.at));
    let what = match &remark.kind {
        RemarkKind::Unreadable(what) => format!("offlens cannot read {} at {place}.", printable_prose(what)),
        RemarkKind::NestedTooDeeply => format!("The code at {place} is nested too deeply to follow."),
        RemarkKind::Recursion => format!("offlens does not follow the recursion at {place}."),
        RemarkKind::TooLarge => format!("The code at {place} makes too many calls to follow."),
        RemarkKind::UnknownArray(item) => {
            return Some(format!(
                "offlens cannot tell which array {} means at {place}, so it leaves these copies out.",
                code(item)
            ));
        }
        RemarkKind::LaunchedByThreads => {
            return Some(format!(
                "CPU threads launch the kernel at {place}, so offlens cannot say which copies it needs."
            ));
        }
        RemarkKind::MissingFile(_) => return None,
    };
    Some(format!("{what} No safe patch depends on that code."))
}

/// A phrase of the source's reader may quote the source, and must not leave a quotation open.
pub fn printable_prose(phrase: &str) -> Prose {
    let phrase = phrase.replace(char::is_control, " ");
    if phrase.matches('`').count().is_multiple_of(2) { phrase } else { phrase.replace('`', "'") }
}
