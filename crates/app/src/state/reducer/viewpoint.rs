//! Moving about within a report. That needs no new report, so the place is entered at once.

use offlens_model::{Position, PositionKind, Subject, views::View};
use yew::AttrValue;

use super::AppState;
use crate::state::{ComparisonStatus, Mode, Place, Tab, TabGroup, Viewpoint, visited::HistoryStep};

impl AppState {
    pub(super) fn show_tab(&mut self, tab: Tab) {
        self.look_at(Viewpoint { tab, ..self.place().viewpoint.clone() });
    }

    pub(super) fn show_next_tab_of(&mut self, group: TabGroup) {
        let current = self.place().viewpoint.tab;
        if let Some(tab) = self.analysis.as_ref().and_then(|analysis| group.tab_after(current, &analysis.tabs)) {
            self.show_tab(tab);
        }
    }

    pub(super) fn show_log_at(&mut self, position: Position) {
        // The Log tab shows text, so it has no place for a row or an event.
        if position.kind != PositionKind::Line {
            return;
        }
        let selection = self.place().viewpoint.selection.clone();
        self.look_at(Viewpoint { tab: Tab::Detail(View::Log), selection, log_position: Some(position) });
    }

    pub(super) fn select(&mut self, selection: Option<Subject>) {
        self.look_at(Viewpoint { selection, ..self.place().viewpoint.clone() });
    }

    /// Moves within the report on the screen, also while another report is being made.
    fn look_at(&mut self, viewpoint: Viewpoint) {
        let is_offered = match &self.analysis {
            Some(analysis) => analysis.tabs.contains(&viewpoint.tab),
            None => viewpoint.tab == Tab::Study && self.mode == Mode::Page,
        };
        if !is_offered {
            return;
        }
        let place = self.place().clone();
        if let Some(pending) = &mut self.pending
            && pending.place.inputs.sources == place.inputs.sources
        {
            // Only the options are changing, so the user is to stay here when the new report comes.
            pending.place.viewpoint = viewpoint.clone();
        }
        let only_selection_changes =
            viewpoint.tab == place.viewpoint.tab && viewpoint.log_position == place.viewpoint.log_position;
        let step = if only_selection_changes { HistoryStep::Replace } else { HistoryStep::Push };
        let mut next_place = Place { inputs: place.inputs.clone(), viewpoint };
        if step == HistoryStep::Push {
            self.suggest_study(&mut next_place);
        }
        self.enter(next_place, step);
    }

    /// Puts a place on the screen. `self.analysis` must already be its report.
    pub(super) fn enter(&mut self, place: Place, step: HistoryStep) {
        if place.viewpoint.tab != self.place().viewpoint.tab {
            self.search = AttrValue::default();
        }
        if place.inputs.sources_after_change != self.place().inputs.sources_after_change {
            self.comparison = ComparisonStatus::NotAsked;
        }
        // Only the page has entries in the browser's history.
        let step = if self.mode == Mode::Page { step } else { HistoryStep::Replace };
        self.visited.enter(place, step);
        self.ask_for_comparison_if_needed();
        self.ask_for_study_if_needed();
    }
}
