//! The place that each change of the inputs asks for.
//!
//! Every change starts from the wanted place, so it never drops an input that is still being read.

use std::rc::Rc;

use super::AppState;
use crate::state::{
    InputSource, Inputs, Mode, OptionsEdit, Place, Purpose, StudyInputs, Tab, Viewpoint,
    change::{ChangeKind, InputChange},
    options_for_every_run,
    undo::UndoHistory,
    visited::HistoryStep,
};

impl AppState {
    pub(super) fn take_sources(&mut self, purpose: Purpose, sources: Vec<InputSource>) {
        match purpose {
            Purpose::NewAnalysis(tab) => self.open_sources(sources, tab),
            Purpose::JoinRun if self.shows_only_examples() => self.start_analysis(sources, Tab::Findings),
            Purpose::JoinRun | Purpose::AddToAnalysis => self.add_sources(sources),
            Purpose::BoxEdited => self.take_typed_text(sources),
            Purpose::BoxReplaced => self.replace_box_text(sources),
            Purpose::Compare => self.compare_with(self.wanted_place().clone(), sources),
        }
    }

    fn open_sources(&mut self, sources: Vec<InputSource>, tab: Tab) {
        // The first log of an embedded report is its author's, and not a change that the reader has made.
        let is_of_author = self.mode != Mode::Page && !self.has_undo_steps();
        self.start_analysis(sources, tab);
        if is_of_author && let Some(pending) = &mut self.pending {
            pending.history = UndoHistory::default();
        }
    }

    /// Also true before any input. The user's own log never belongs to the run of an example.
    pub fn shows_only_examples(&self) -> bool {
        self.wanted_place().inputs.sources.iter().all(|source| source.is_example())
    }

    pub(super) fn start_analysis(&mut self, sources: Vec<InputSource>, tab: Tab) {
        self.search = Default::default();
        let mut options = self.first_options.clone();
        let before = &self.wanted_place().inputs;
        if before.sources.is_empty() && !sources.is_empty() {
            // A sweep may come before the log that it is meant for.
            Rc::make_mut(&mut options).hardware.calibration = before.options.hardware.calibration.clone();
        }
        if tab == Tab::Study && sources.len() > 1 && self.mode == Mode::Page {
            return self.start_study(sources, options);
        }
        let deed = if sources.is_empty() { "closed the analysis" } else { "opened {} as a new analysis" };
        let change = InputChange::giving(ChangeKind::Opened, deed, sources.clone());
        let inputs = Inputs { sources, options, ..Inputs::default() };
        self.change_inputs(Place { inputs, viewpoint: Viewpoint::on_tab(tab) }, HistoryStep::Push, change);
    }

    fn add_sources(&mut self, added: Vec<InputSource>) {
        let place = self.wanted_place().clone();
        if place.inputs.sources.is_empty() {
            return self.start_analysis(added, Tab::Findings);
        }
        let sources = [place.inputs.sources.as_slice(), &added].concat();
        let change = InputChange::giving(ChangeKind::Added, "added {} to this run", added);
        self.change_inputs(place.with_sources(sources), HistoryStep::Push, change);
    }

    pub(super) fn remove_source(&mut self, removed: InputSource) {
        let place = self.wanted_place().clone();
        let mut sources = place.inputs.sources.clone();
        sources.retain(|source| *source != removed);
        // Files without a log make no report, so they go with the last file that has one.
        let unused = self.analysis.as_ref().map_or(&[][..], |analysis| &analysis.unused_sources);
        if sources.iter().all(|source| unused.iter().any(|unused| unused.source == *source)) {
            sources.clear();
        }
        let change = InputChange::giving(ChangeKind::Removed, "removed {}", vec![removed]);
        self.change_inputs(place.with_sources(sources), HistoryStep::Push, change);
    }

    pub(super) fn paste_into_text(&mut self, box_text: InputSource, appended: Option<InputSource>, lines: u64) {
        let change = InputChange::new(ChangeKind::PastedIntoText(lines), "pasted more text into the box");
        self.edit_box(vec![box_text], InputChange { given: Vec::from_iter(appended), ..change });
    }

    fn take_typed_text(&mut self, box_text: Vec<InputSource>) {
        let change = if box_text.is_empty() {
            InputChange::new(ChangeKind::Removed, "removed the text in the box")
        } else {
            InputChange::new(ChangeKind::Typed, "edited the text in the box")
        };
        self.edit_box(box_text, change);
        if let Some(pending) = &mut self.pending {
            pending.keeps_box = true;
        }
    }

    fn edit_box(&mut self, box_text: Vec<InputSource>, change: InputChange) {
        if !box_text.is_empty() && self.shows_only_examples() {
            return self.start_analysis(box_text, Tab::Findings);
        }
        let place = self.wanted_place().clone();
        let box_was_in_use = place.inputs.sources.iter().any(|source| source.is_in_box);
        // Typing makes one entry in the browser's history, and not one for each pause.
        let is_typing_on = change.kind == ChangeKind::Typed && box_was_in_use;
        let step = if is_typing_on { HistoryStep::Replace } else { HistoryStep::Push };
        let sources = with_box_text(&place, &box_text);
        self.change_inputs(place.with_sources(sources), step, change);
    }

    fn replace_box_text(&mut self, pasted: Vec<InputSource>) {
        if self.shows_only_examples() {
            return self.start_analysis(pasted, Tab::Findings);
        }
        let place = self.wanted_place().clone();
        let sources = with_box_text(&place, &pasted);
        let change = InputChange::giving(ChangeKind::PastedOverText, "replaced the text in the box", pasted);
        self.change_inputs(place.with_other_run(sources), HistoryStep::Push, change);
    }

    pub(super) fn edit_options(&mut self, edit: OptionsEdit) {
        let mut place = self.wanted_place().clone();
        let change = InputChange::new(ChangeKind::Other, edit.deed());
        let options = Rc::make_mut(&mut place.inputs.options);
        edit.apply(options);
        Rc::make_mut(&mut place.inputs.study).options = options_for_every_run(options);
        self.change_inputs(place, HistoryStep::Replace, change);
        if self.analysis.is_none() && !self.is_busy() && !self.shows_study() {
            self.remark_on_change(" Now give the log of a run.".into(), false);
        }
    }

    pub(super) fn revisit(&mut self, index: usize) {
        let Some(mut place) = self.visited.get(index).cloned() else { return };
        // Going back to another tab of the same logs keeps the hardware that was chosen since.
        if place.inputs.sources == self.place().inputs.sources {
            place.inputs.options = self.place().inputs.options.clone();
        }
        // Likewise, a study of these runs keeps the hardware, and the parameter that was typed since.
        let study = &self.place().inputs.study;
        if study.shares_run_with(&place.inputs.study) || study.runs == place.inputs.study.runs {
            let runs = place.inputs.study.runs.clone();
            place.inputs.study =
                Rc::new(StudyInputs { runs, typed: study.typed.clone(), options: study.options.clone() });
        }
        let change = InputChange::new(ChangeKind::Other, "went to other input with Back or Forward");
        self.change_inputs(place, HistoryStep::Revisit(index), change);
    }
}

fn with_box_text(place: &Place, box_text: &[InputSource]) -> Vec<InputSource> {
    let mut sources = place.inputs.sources.clone();
    sources.retain(|source| !source.is_in_box);
    sources.extend_from_slice(box_text);
    sources
}
