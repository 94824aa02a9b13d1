//! What was recognised in the inputs, and what limits the answer.

use offlens_model::{
    Caveat, Input, Note, Position, Profile, Prose, Recognised, Section, SharedSort, SourceFile, code, limits,
    units::{counted, seconds},
};
use rustc_hash::FxHashSet;

use super::table_rows::{HEADER_IS_MISSING, looks_like_table_row};
use crate::{
    rules::{Diagnosis, shared::lists::saturating_sum, wording::phrases::paragraph},
    run::sections_in_use,
};

/// A report repeats so many of the readers' notes. Judged: more are not read.
const MAX_NOTES: usize = 20;
/// A refusal gives so many of them. Judged: a folder can hold many kinds of file, and one is enough to go on with.
const MAX_NOTES_OF_REFUSAL: usize = 3;
/// An unknown input is quoted up to this many characters. Judged: it is enough to recognise, and fits on a line.
const MAX_QUOTED_CHARS: usize = 60;

/// One entry for each kind of section in each input, and then one for each source file.
pub fn recognised(profile: &Profile) -> Vec<Recognised> {
    let mut entries: Vec<Recognised> = Vec::new();
    for (section, [first, last]) in extents_of_sections(profile) {
        let mut of_same_input = entries.iter_mut().rev().take_while(|entry| entry.first.input == first.input);
        if let Some(entry) = of_same_input.find(|entry| entry.kind.as_ref() == Some(&section.kind)) {
            entry.last = entry.last.max(last);
            entry.processes += 1;
            continue;
        }
        entries.push(Recognised {
            kind: Some(section.kind.clone()),
            title: section.title.clone(),
            first,
            last,
            processes: 1,
        });
    }
    entries.extend(profile.sources.iter().map(recognised_source));
    entries
}

/// The first and the last line of each section that was read, in their order. A folded one goes with its group's mean.
fn extents_of_sections(profile: &Profile) -> Vec<(&Section, [Position; 2])> {
    let mut extents = Vec::new();
    for section in &profile.sections {
        extents.extend(section.folded.is_none().then_some((section, [section.first, section.last])));
        extents.extend(section.folded_ranks().iter().map(|rank| (section, [rank.first, rank.last])));
    }
    if profile.sections.iter().any(|section| section.folded.is_some()) {
        extents.shared_sort_by_key(|(_, [first, _])| *first);
    }
    extents
}

fn recognised_source(source: &SourceFile) -> Recognised {
    let further_lines = (source.lines.len() as u64).saturating_sub(1);
    let last = Position { number: source.first.number.saturating_add(further_lines), ..source.first };
    Recognised { kind: None, title: "source code".into(), first: source.first, last, processes: 1 }
}

/// The readers' notes, and what the profile lacks.
pub fn caveats(profile: &Profile) -> Vec<Caveat> {
    let notes = distinct_notes(profile);
    let (shown, further) = notes.split_at(notes.len().min(MAX_NOTES));
    let mut caveats: Vec<Caveat> =
        shown.iter().map(|note| Caveat { text: note.text.clone(), evidence: note.evidence.clone() }).collect();
    if let Some(next) = further.first() {
        let notes = counted(further.len() as u64, "more note", "more notes");
        let text = format!("The inputs have {notes} like these. Analyse fewer files at a time to see them all.");
        caveats.push(Caveat { text, evidence: next.evidence.clone() });
    }
    caveats.extend(folding_caveat(profile));
    let mut kernels = profile.sections.iter().flat_map(|section| &section.gpu.kernels);
    if let Some(kernel) = kernels.find(|kernel| kernel.arrays.len() >= limits::KERNEL_ARRAYS) {
        let text = format!(
            "offlens lists at most {} arrays for one kernel, so {} may use more arrays than the report shows. All \
             copies are counted.",
            limits::KERNEL_ARRAYS,
            code(&kernel.label)
        );
        caveats.push(Caveat { text, evidence: Some(kernel.evidence.clone()) });
    }
    if profile.sections.iter().any(has_dropped_events) {
        let text = "The log has too many events to keep each one. So the timeline shows the later events in less \
             detail, or not at all. The totals are exact.";
        caveats.push(Caveat { text: text.into(), evidence: None });
    }
    let mut transfers = profile.sections.iter().flat_map(|section| &section.gpu.transfers);
    if transfers.any(|row| row.bytes.is_none() && row.time.is_none()) {
        let text = "Some copies have no size in the log. They count in the number of copies, but not in the bytes.";
        caveats.push(Caveat { text: text.into(), evidence: None });
    }
    caveats
}

fn folding_caveat(profile: &Profile) -> Option<Caveat> {
    let text = "This job has many ranks. For ranks that behave alike, offlens kept only the sums. Their sizes and \
         times are close to those of a rank that offlens kept in full. All totals are exact. To see one rank in \
         full, analyse its log alone.";
    profile
        .sections
        .iter()
        .any(|section| section.folded.is_some())
        .then(|| Caveat { text: text.into(), evidence: None })
}

/// Many ranks can have the same note, and the report prints it once. The comparison decides nothing else.
fn distinct_notes(profile: &Profile) -> Vec<&Note> {
    let of_inputs = profile.inputs.iter().flat_map(|input| &input.notes);
    let of_sections = sections_in_use(&profile.sections).flat_map(|section| &section.notes);
    let mut seen = FxHashSet::default();
    of_inputs.chain(of_sections).filter(|note| seen.insert(&note.text)).collect()
}

fn has_dropped_events(section: &Section) -> bool {
    section.order.sequence.dropped > 0 || !section.order.timeline.density.bins.is_empty()
}

/// Says so where kernels ran side by side, because their times then add up to more than they took.
pub fn concurrency_caveat(diagnosis: &Diagnosis) -> Option<Caveat> {
    let exposed_share = diagnosis.costs.kernel_exposed;
    if exposed_share >= 1.0 {
        return None;
    }
    let busy = seconds(exposed_share * diagnosis.process.kernel_seconds?);
    let text = format!(
        "Some kernels overlap, so all kernels together take only {busy}. The kernel time and the kernels' shares \
         add up the overlapping times. The savings count that time once."
    );
    Some(Caveat { text, evidence: None })
}

/// For a profile without sections: what was seen, and what to do. The caller lists the formats after it.
pub fn why_nothing_to_analyze(profile: &Profile) -> Prose {
    let notes = distinct_notes(profile);
    if !notes.is_empty() {
        return paragraph(notes.iter().take(MAX_NOTES_OF_REFUSAL).map(|note| note.text.clone()));
    }
    if !profile.sources.is_empty() {
        return "offlens cannot compare or anonymise source code without a log. Add a trace of a run.".into();
    }
    let mut stretches = profile.inputs.iter().flat_map(|input| &input.not_understood);
    let Some(stretch) = stretches.find(|stretch| !stretch.first.text.is_empty()) else {
        return "The input contains no log.".into();
    };
    let lines = counted(saturating_sum(profile.inputs.iter().map(Input::lines)), "line", "lines");
    let beginning: String = stretch.first.text.chars().take(MAX_QUOTED_CHARS).collect();
    let hint = if looks_like_table_row(&stretch.first.text) { HEADER_IS_MISSING } else { "" };
    format!("No known log was found in {lines} of text. The text begins with {}.{hint}", code(&beginning))
}
