//! The notes on source lines, as listings. They stand beside the user's source where that is given and matches.
//! The others are listed by file and routine.

use offlens_model::{
    Name, SharedSort, SourceFile,
    views::{ListedLine, Listing},
};
use rustc_hash::FxHashMap;

use super::{
    builders::join_known,
    context::ViewContext,
    margin_notes::{self, MarginNote},
};
use crate::{
    order::{FirstSeenMap, smallest_first},
    source::{Alignment, LoggedFileId, LoggedFiles, SourceLineIndex},
};

pub fn build(context: &ViewContext, alignment: &Alignment) -> Vec<Listing> {
    let sources = context.cx.run.profile.sources.iter().enumerate();
    let mut listings: Vec<Listing> = sources.map(|(index, source)| source_listing(index, source, alignment)).collect();
    let mut unplaced = Vec::new();
    for note in margin_notes::collect(context) {
        match alignment.locate(&note.location) {
            Some(SourceLineIndex { source, line }) => listings[source].lines[line].notes.push(note.mark),
            None => unplaced.push(note),
        }
    }
    // The sources that have notes come first.
    listings.shared_sort_by_key(|listing| listing.lines.iter().all(|line| line.notes.is_empty()));
    listings.extend(listings_without_source(unplaced, alignment.logged_files()));
    for listing in listings.iter_mut().filter(|listing| listing.lines.iter().any(|line| !line.notes.is_empty())) {
        listing.title = context.title_for_job(&listing.title);
    }
    listings
}

/// The text of a source, still without notes.
fn source_listing(index: usize, source: &SourceFile, alignment: &Alignment) -> Listing {
    let mut lines = Vec::new();
    for (line_index, line) in source.lines.iter().enumerate() {
        let number = alignment.logged_line_number(SourceLineIndex { source: index, line: line_index });
        lines.push(ListedLine { number, text: Some(line.text.clone()), notes: Vec::new() });
    }
    let mut caption = alignment.describe_fit(index).unwrap_or_default();
    if lines.iter().any(|line| line.number.is_none()) {
        caption += " A line has no number where offlens is not sure of its number.";
    }
    Listing { title: source.name.as_deref().unwrap_or("Pasted source").into(), caption, lines }
}

/// One listing for each file and routine, in the order of their first notes.
fn listings_without_source(notes: Vec<MarginNote>, files: &LoggedFiles) -> Vec<Listing> {
    // A note without a routine takes that of a compiler's remark on the same line.
    let mut routines_by_line = FxHashMap::default();
    for note in &notes {
        if let Some(routine) = &note.routine {
            routines_by_line.insert((files.id_of(&note.location), note.location.line), routine.clone());
        }
    }
    let mut groups = FirstSeenMap::<(Option<LoggedFileId>, Option<Name>), Vec<MarginNote>>::default();
    for note in notes {
        let file = files.id_of(&note.location);
        let routine = note.routine.as_ref().or(routines_by_line.get(&(file, note.location.line))).cloned();
        groups.entry((file, routine)).or_default().push(note);
    }
    let mut listings = Vec::new();
    for ((_, routine), notes) in groups {
        let title = join_known([files.distinct_name(&notes[0].location), routine.map(|routine| routine.to_string())]);
        let title = if title.is_empty() { "Unnamed file".into() } else { title };
        listings.push(Listing { title, caption: String::new(), lines: lines_without_text(notes) });
    }
    if let Some(first) = listings.first_mut() {
        first.caption =
            "This list shows what the log says about each source line. Paste or add the source file to see the \
                         code beside these notes."
                .into();
    }
    listings
}

fn lines_without_text(mut notes: Vec<MarginNote>) -> Vec<ListedLine> {
    smallest_first(&mut notes, |note| note.location.line.into());
    let mut lines: Vec<ListedLine> = Vec::new();
    for note in notes {
        let number = Some(note.location.line);
        match lines.last_mut() {
            Some(line) if line.number == number => line.notes.push(note.mark),
            _ => lines.push(ListedLine { number, text: None, notes: vec![note.mark] }),
        }
    }
    lines
}
