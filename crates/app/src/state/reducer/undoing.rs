//! Undo and Redo, and the notice that offers them after a change.

use std::rc::Rc;

use offlens_model::Prose;

use super::AppState;
use crate::state::{
    Mode, Place,
    change::{Alternative, ChangeKind, ChangeNotice, InputChange},
    undo::{UndoDirection, UndoHistory},
    visited::HistoryStep,
};

const MAY_BE_ANOTHER_RUN: &str = " The new log may be from another run, but this report covers both logs.";

impl AppState {
    /// The history that belongs to [`Self::wanted_place`].
    pub fn wanted_history(&self) -> &UndoHistory {
        self.pending.as_ref().map_or(&self.history, |pending| &pending.history)
    }

    pub fn has_step(&self, direction: UndoDirection) -> bool {
        self.wanted_history().next_step(direction).is_some()
    }

    pub fn has_undo_steps(&self) -> bool {
        self.has_step(UndoDirection::Undo) || self.has_step(UndoDirection::Redo)
    }

    pub(super) fn take_undo_step(&mut self, direction: UndoDirection) {
        let mut history = self.wanted_history().clone();
        let Some(step) = history.take_step(direction, self.wanted_place().clone()) else { return };
        let place = Place::clone(&step.place);
        let shown = &self.place().inputs;
        let keeps_files = place.inputs.sources == shown.sources && place.inputs.study.runs == shown.study.runs;
        let history_step = if keeps_files { HistoryStep::Replace } else { HistoryStep::Push };
        let kind = if direction == UndoDirection::Undo { ChangeKind::Undone } else { ChangeKind::Other };
        self.go_to(place, history_step, InputChange::new(kind, &step.deed), history);
    }

    /// `self.history` must already have the change.
    pub(super) fn announce(&mut self, change: InputChange) {
        let before = self.history.next_step(UndoDirection::Undo).map(|step| step.place.clone()).unwrap_or_default();
        let replaces_second_run =
            change.kind == ChangeKind::GaveSecondRun && !before.inputs.sources_after_change.is_empty();
        let alternatives: &[_] = if replaces_second_run { &[Alternative::AddToSecondRun] } else { &[] };
        self.notice = Some(Rc::new(ChangeNotice { change, before, remark: Prose::new(), alternatives }));
    }

    pub(super) fn remark_on_change(&mut self, remark: Prose, may_be_another_run: bool) {
        let Some(notice) = self.notice.as_mut().map(Rc::make_mut) else { return };
        notice.remark = remark;
        if may_be_another_run {
            notice.remark += MAY_BE_ANOTHER_RUN;
            notice.alternatives = match self.mode {
                Mode::Page => &[Alternative::ReplaceRun, Alternative::CompareRuns],
                _ => &[Alternative::ReplaceRun],
            };
        }
    }

    /// The notice of the last change, unless the user sees that change anyway and has lost nothing by it.
    pub fn shown_notice(&self) -> Option<Rc<ChangeNotice>> {
        let notice = self.notice.as_ref()?;
        let ChangeNotice { change, before, remark, .. } = &**notice;
        let is_first_input = change.kind == ChangeKind::Opened
            && before.inputs.sources.is_empty()
            && before.inputs.study.runs.is_empty();
        let is_plain = is_first_input || change.kind == ChangeKind::Typed;
        let is_shown = !change.deed.is_empty() && (!remark.is_empty() || !(is_plain || self.is_busy()));
        (is_shown && self.has_undo_steps()).then(|| notice.clone())
    }

    pub(super) fn choose_alternative(&mut self, alternative: Alternative) {
        let Some(notice) = self.notice.take() else { return };
        let (before, given) = (Place::clone(&notice.before), notice.change.given.clone());
        match alternative {
            Alternative::ReplaceRun => {
                let change = InputChange::giving(ChangeKind::Other, "replaced the earlier run with {}", given.clone());
                self.change_inputs(before.with_other_run(given), HistoryStep::Push, change);
            }
            Alternative::CompareRuns => self.compare_with(before, given),
            Alternative::AddToSecondRun => {
                let both = [before.inputs.sources_after_change.as_slice(), &given].concat();
                self.set_second_run(
                    before,
                    both,
                    InputChange::giving(ChangeKind::Other, "added {} to the second run", given),
                );
            }
        }
    }
}
