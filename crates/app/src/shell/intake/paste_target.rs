//! Where a paste or a drop goes when the user names no use for it.

use crate::{
    host::SourceUse,
    state::{AppState, Tab},
};

/// The name of the text in the box, and of any paste that is a run of its own.
pub const PASTED_TEXT: &str = "pasted text";
/// These have no digits, because a number in the name of a file can be taken for a rank.
const NAMES_OF_PASTES: [&str; 5] =
    [PASTED_TEXT, "second pasted text", "third pasted text", "fourth pasted text", "fifth pasted text"];

#[derive(Clone, Copy, PartialEq)]
pub struct PasteTarget {
    pub purpose: SourceUse,
    /// Whether no run of the user's own is open, so that there is nothing to join.
    pub starts_analysis: bool,
    /// Whether the text of the box is one of the run's sources.
    pub has_box_text: bool,
    /// Whether pasted text goes into the box. Otherwise it becomes a source of its own, which can be removed alone.
    pub is_box: bool,
    /// The name of such a source.
    pub name: &'static str,
}

impl PasteTarget {
    pub fn of(state: &AppState) -> Self {
        let purpose = match state.place().viewpoint.tab {
            Tab::Compare => SourceUse::Compare,
            Tab::Study => SourceUse::StudyRun,
            _ => SourceUse::Join,
        };
        let sources = &state.wanted_place().inputs.sources;
        let has_box_text = sources.iter().any(|source| source.is_in_box);
        let joins_run = purpose == SourceUse::Join;
        let is_free = |name: &&str| !joins_run || sources.iter().all(|source| source.name != *name);
        let name = NAMES_OF_PASTES.into_iter().find(is_free).unwrap_or("more pasted text");
        Self {
            purpose,
            starts_analysis: state.shows_only_examples(),
            has_box_text,
            is_box: joins_run && !has_box_text,
            name,
        }
    }
}
