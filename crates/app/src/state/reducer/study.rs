//! The part of the reducer that keeps the study.
//!
//! A study's inputs are part of the place, beside the sources of the open report, and an edit of them is entered at once.
//! The study itself is asked for while its tab is shown. Until it arrives, the one before it stays on the screen.

use std::rc::Rc;

use offlens_model::Options;

use super::AppState;
use crate::state::{
    InputSource, Inputs, Place, RequestFailure, ShownStudy, StudyEdit, StudyInputs, Tab, Viewpoint,
    analysis::{AskedStudy, Ticket},
    change::{ChangeKind, InputChange},
    options_for_every_run,
    visited::HistoryStep,
};

impl AppState {
    /// Whether the study, and not the report of one run, has the screen.
    pub fn shows_study(&self) -> bool {
        let place = self.place();
        place.viewpoint.tab == Tab::Study && (self.analysis.is_none() || !place.inputs.study.runs.is_empty())
    }

    /// Starts afresh with a run for each file or folder.
    pub(super) fn start_study(&mut self, sources: Vec<InputSource>, options: Rc<Options>) {
        let study = Rc::new(StudyInputs { options: options.clone(), ..StudyInputs::default() });
        let inputs = Inputs { study, options, ..Inputs::default() };
        self.go_to_edited_study(Place { inputs, viewpoint: Viewpoint::default() }, StudyEdit::AddRuns(sources));
    }

    /// The report of these sources as one run is wrong, so it is closed.
    pub(super) fn study_as_separate_runs(&mut self, sources: Vec<InputSource>) {
        self.start_study(sources, options_for_every_run(&self.place().inputs.options));
    }

    pub(super) fn edit_study(&mut self, edit: StudyEdit) {
        let mut place = Place::clone(self.place());
        if place.inputs.study.runs.is_empty() {
            place.inputs.study = study_of_open_runs(&place.inputs, StudyEdit::AddRun);
        }
        self.go_to_edited_study(place, edit);
    }

    fn go_to_edited_study(&mut self, mut place: Place, edit: StudyEdit) {
        let step = if matches!(edit, StudyEdit::Type(_)) { HistoryStep::Replace } else { HistoryStep::Push };
        place.viewpoint = Viewpoint::on_tab(Tab::Study);
        let change = InputChange::new(ChangeKind::Other, &edit.deed());
        match Rc::make_mut(&mut place.inputs.study).edit(edit) {
            Ok(()) => self.change_inputs(place, step, change),
            Err(reason) => self.show_failure(RequestFailure::Refused(reason)),
        }
    }

    /// Opens the report of a run, or its comparison with a run after it. The study stays on its tab.
    pub(super) fn open_run_of_study(&mut self, sources: Vec<InputSource>, sources_after_change: Vec<InputSource>) {
        let tab = if sources_after_change.is_empty() { Tab::Findings } else { Tab::Compare };
        let study = self.place().inputs.study.clone();
        let change = InputChange::giving(ChangeKind::Opened, "opened {} from the study", sources.clone());
        let inputs = Inputs { sources, sources_after_change, options: study.options.clone(), study };
        self.change_inputs(Place { inputs, viewpoint: Viewpoint::on_tab(tab) }, HistoryStep::Push, change);
    }

    /// Where the open report is plainly about several runs, the Study tab needs no further word from the user.
    pub(super) fn suggest_study(&self, place: &mut Place) {
        let Some(analysis) = &self.analysis else { return };
        if place.viewpoint.tab != Tab::Study || !place.inputs.study.runs.is_empty() {
            return;
        }
        if analysis.report.question.is_some() {
            place.inputs.study = study_of_open_runs(&place.inputs, StudyEdit::AddRuns);
        } else if analysis.table_runs > 1 || !place.inputs.sources_after_change.is_empty() {
            place.inputs.study = study_of_open_runs(&place.inputs, StudyEdit::AddRun);
        }
    }

    pub(super) fn ask_for_study_if_needed(&mut self) {
        let place = self.place().clone();
        let inputs = &place.inputs.study;
        // A study of other runs would pass for this one.
        self.study.shown.take_if(|shown| !shown.inputs.shares_run_with(inputs));
        self.study.asked.take_if(|asked| asked.inputs != *inputs);
        let is_wanted = place.viewpoint.tab == Tab::Study && !inputs.runs.is_empty() && self.pending.is_none();
        if is_wanted && self.study.asked.is_none() && !self.study.is_up_to_date(inputs) {
            self.study.asked = Some(AskedStudy { ticket: self.new_ticket(), inputs: inputs.clone() });
        }
    }

    pub(super) fn take_study(&mut self, ticket: Ticket, answer: Result<Rc<ShownStudy>, RequestFailure>) {
        if self.study.asked.take_if(|asked| asked.ticket == ticket).is_none() {
            return;
        }
        match answer {
            Ok(shown) => self.study.shown = Some(shown),
            Err(failure) => self.show_failure(failure),
        }
    }

    /// The user has cancelled the reading of new runs, and goes on with those on the screen.
    pub(super) fn keep_shown_study(&mut self) {
        let mut place = Place::clone(self.place());
        place.inputs.study = self.study.shown.as_ref().map(|shown| shown.inputs.clone()).unwrap_or_default();
        self.notice = None;
        self.enter(place, HistoryStep::Replace);
    }
}

/// A study of the run on the screen and of the run after it. It is empty where those are too many.
fn study_of_open_runs(inputs: &Inputs, add_open_sources: fn(Vec<InputSource>) -> StudyEdit) -> Rc<StudyInputs> {
    let mut study = StudyInputs { options: options_for_every_run(&inputs.options), ..StudyInputs::default() };
    let added = study.edit(add_open_sources(inputs.sources.clone()));
    if added.and_then(|()| study.edit(StudyEdit::AddRun(inputs.sources_after_change.clone()))).is_err() {
        study.runs.clear();
    }
    Rc::new(study)
}
