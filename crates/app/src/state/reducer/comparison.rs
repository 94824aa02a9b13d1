//! The part of the reducer that keeps the comparison.
//!
//! A second run is entered at once, and the comparison is asked for while its tab is shown. If the worker refuses that
//! run, the change is taken back.

use std::rc::Rc;

use super::AppState;
use crate::state::{
    ComparedRuns, ComparisonRequest, ComparisonStatus, InputSource, Place, RequestFailure, Tab,
    analysis::Ticket,
    change::{ChangeKind, InputChange},
    options_for_every_run,
    visited::HistoryStep,
};

impl AppState {
    pub(super) fn compare_with(&mut self, place: Place, second_run: Vec<InputSource>) {
        let change = InputChange::giving(ChangeKind::GaveSecondRun, "gave {} as the second run", second_run.clone());
        self.set_second_run(place, second_run, change);
    }

    pub(super) fn set_second_run(&mut self, mut place: Place, second_run: Vec<InputSource>, change: InputChange) {
        place.inputs.sources_after_change = second_run;
        place.viewpoint.tab = Tab::Compare;
        self.change_inputs(place, HistoryStep::Push, change);
    }

    pub(super) fn swap_runs(&mut self) {
        let mut place = Place::clone(self.place());
        let new_first_run = place.inputs.sources_after_change;
        place.inputs.sources_after_change = place.inputs.sources.clone();
        let change = InputChange::new(ChangeKind::Other, "swapped the two runs");
        self.change_inputs(place.with_other_run(new_first_run), HistoryStep::Push, change);
    }

    pub(super) fn ask_for_comparison_if_needed(&mut self) {
        let place = self.place().clone();
        let is_wanted = place.viewpoint.tab == Tab::Compare && !place.inputs.sources_after_change.is_empty();
        if !is_wanted || self.comparison != ComparisonStatus::NotAsked || self.pending.is_some() {
            return;
        }
        self.comparison = ComparisonStatus::Asked(ComparisonRequest {
            ticket: self.new_ticket(),
            before: place.inputs.sources.clone(),
            after: place.inputs.sources_after_change.clone(),
            options: options_for_every_run(&place.inputs.options),
        });
    }

    pub(super) fn take_comparison(&mut self, ticket: Ticket, answer: Result<Rc<ComparedRuns>, RequestFailure>) {
        if !matches!(&self.comparison, ComparisonStatus::Asked(request) if request.ticket == ticket) {
            return;
        }
        match answer {
            Ok(compared) => self.comparison = ComparisonStatus::Done(compared),
            Err(failure) => {
                self.comparison = ComparisonStatus::Failed;
                self.give_up_second_run(failure);
            }
        }
    }

    fn give_up_second_run(&mut self, failure: RequestFailure) {
        let RequestFailure::Refused(reason) = failure else { return self.show_failure(failure) };
        let has_report_of = |before: &Place| before.inputs.have_same_report_as(&self.place().inputs);
        let just_given = self.notice.clone().filter(|notice| {
            notice.change.kind == ChangeKind::GaveSecondRun && has_report_of(&notice.before) && self.pending.is_none()
        });
        let Some(notice) = just_given else { return self.show_failure(RequestFailure::Refused(reason)) };
        self.history.forget_last_step();
        self.enter(Place::clone(&notice.before), HistoryStep::Replace);
        self.refuse(&notice.change.given, reason);
    }
}
