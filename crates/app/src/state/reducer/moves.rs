//! How a change of the inputs reaches the screen, or is refused.
//!
//! It takes two steps. First `go_to` notes the wanted place as a pending move, while the old report stays on the
//! screen. When the new report arrives, `finish_move` makes that place the current one, together with its history for
//! Undo. So a bad input or a cancelled reading changes nothing. A move that needs no new report is finished at once.

use std::rc::Rc;

use offlens_model::{Prose, code};

use super::{AppState, ShownProblem, arrival};
use crate::state::{
    ArrivedAnalysis, ComparisonStatus, InputSource, Mode, OpenAnalysis, PendingMove, Place, RequestFailure, Tab,
    analysis::Ticket,
    change::{ChangeKind, InputChange},
    undo::UndoHistory,
    visited::HistoryStep,
};

impl AppState {
    /// Every change that Undo can take back passes through here.
    pub(super) fn change_inputs(&mut self, place: Place, step: HistoryStep, mut change: InputChange) {
        let mut history = self.wanted_history().clone();
        if place.inputs == self.wanted_place().inputs {
            change.deed.clear();
        }
        if !change.deed.is_empty() {
            history.record(self.wanted_place().clone(), change.deed.clone());
        }
        self.go_to(place, step, change, history);
    }

    pub(super) fn go_to(&mut self, place: Place, step: HistoryStep, change: InputChange, history: UndoHistory) {
        self.problem = None;
        let is_empty = place.inputs.sources.is_empty();
        let needs_report = !is_empty && !place.inputs.have_same_report_as(&self.place().inputs);
        let mut next_move = PendingMove::new(self.new_ticket(), place, step, change, history);
        if needs_report {
            if let Some(earlier) = self.pending.take() {
                next_move.follow(earlier);
            }
            self.pending = Some(next_move);
            return;
        }
        self.cancel_reading();
        if is_empty {
            self.analysis = None;
        }
        self.box_resets += 1;
        self.finish_move(next_move);
    }

    fn finish_move(&mut self, PendingMove { place, step, change, history, .. }: PendingMove) {
        self.history = history;
        self.announce(change);
        self.enter(place, step);
    }

    pub(super) fn new_ticket(&mut self) -> Ticket {
        self.last_ticket = self.last_ticket.next();
        self.last_ticket
    }

    pub(super) fn cancel_reading(&mut self) {
        if self.pending.is_some() || self.progress.is_some() {
            self.cancellations += 1;
            self.study.asked = None;
        }
        self.pending = None;
        self.progress = None;
    }

    pub(super) fn read_again(&mut self) {
        if let Some(interrupted) = self.problem.take().and_then(|problem| problem.interrupted_move) {
            self.ask_again(interrupted);
        }
    }

    fn ask_again(&mut self, earlier: PendingMove) {
        self.pending = Some(PendingMove { ticket: self.new_ticket(), ..earlier });
    }

    pub(super) fn take_pending(&mut self, ticket: Ticket) -> Option<PendingMove> {
        let pending = self.pending.take_if(|pending| pending.ticket == ticket)?;
        self.progress = None;
        Some(pending)
    }

    pub(super) fn take_report(&mut self, mut pending: PendingMove, arrived: ArrivedAnalysis) {
        let analysis = OpenAnalysis::new(&arrived, &pending.place.inputs.sources, self.mode);
        pending.place.inputs.options = arrived.options;
        if let Some(shown) = &self.analysis {
            if let Some(reason) = arrival::why_refused(&pending, &shown.report, &analysis) {
                return self.give_up_move(pending, RequestFailure::Refused(reason));
            }
            if std::mem::take(&mut pending.carries_options_over) {
                let options = arrival::options_for_new_sources(&pending, &shown.report, &analysis.report);
                if options != *pending.place.inputs.options {
                    pending.place.inputs.options = Rc::new(options);
                    return self.ask_again(pending);
                }
            }
        }
        let may_be_another_run = self.analysis.as_ref().is_some_and(|shown| {
            arrival::adds_another_run(&pending.change, &shown.report, &analysis.report, arrived.has_several_runs)
        });
        let remark = arrival::remark_on_unused(&pending.change, &analysis);
        self.open_report(pending, analysis, arrived.source_failure);
        self.remark_on_change(remark, may_be_another_run);
    }

    fn open_report(&mut self, mut pending: PendingMove, analysis: OpenAnalysis, source_failure: Option<Prose>) {
        let place = &mut pending.place;
        if !analysis.tabs.contains(&place.viewpoint.tab) {
            place.viewpoint.tab = Tab::Findings;
        }
        if place.inputs.sources != self.place().inputs.sources && !pending.keeps_box {
            self.box_resets += 1;
        }
        self.analysis = Some(analysis);
        self.comparison = ComparisonStatus::NotAsked;
        self.suggest_study(place);
        if let Some(text) = source_failure {
            let (place, history) = (place.clone(), pending.history.clone());
            let again = PendingMove::new(pending.ticket, place, HistoryStep::Replace, InputChange::default(), history);
            self.problem = Some(ShownProblem { text, interrupted_move: Some(again), ..ShownProblem::default() });
        }
        self.finish_move(pending);
    }

    pub(super) fn give_up_move(&mut self, pending: PendingMove, failure: RequestFailure) {
        let reason = match failure {
            RequestFailure::Cancelled => return,
            RequestFailure::WorkerDied(text) => {
                self.problem = Some(ShownProblem { text, interrupted_move: Some(pending), ..ShownProblem::default() });
                return;
            }
            RequestFailure::Refused(reason) => reason,
        };
        let sources = pending.place.inputs.sources.clone();
        if pending.change.kind == ChangeKind::Typed && sources.len() == 1 && self.analysis.is_some() {
            // The report of the text before the edit would pass for that of the text in the box now.
            self.analysis = None;
            let change = InputChange { kind: ChangeKind::Other, ..pending.change };
            self.finish_move(PendingMove { place: Place::default(), step: HistoryStep::Push, change, ..pending });
            return self.show_problem(reason);
        }
        self.refuse(&pending.change.given, reason);
        if let Some(problem) = &mut self.problem
            && pending.is_new_analysis()
            && sources.len() > 1
            && self.mode == Mode::Page
        {
            problem.refused_sources = sources;
        }
        // Where there is no report to protect, refused text stays in the box to be corrected.
        if self.analysis.is_some() && !pending.keeps_box {
            self.box_resets += 1;
        }
        if let Some(earlier) = pending.earlier_move {
            self.ask_again(Rc::unwrap_or_clone(earlier));
        }
    }

    /// Says why the sources that were `given` cannot be used.
    pub(super) fn refuse(&mut self, given: &[InputSource], mut reason: Prose) {
        if let [file] = given
            && !file.is_paste
            && file.address.is_none()
            && !reason.contains(&file.name)
        {
            reason = format!("offlens cannot use {}. {reason}", code(&file.name));
        }
        if self.analysis.is_some() {
            reason += " Your earlier input is unchanged.";
        }
        self.show_problem(reason);
    }

    pub(super) fn show_failure(&mut self, failure: RequestFailure) {
        if let RequestFailure::Refused(text) | RequestFailure::WorkerDied(text) = failure {
            self.show_problem(text);
        }
    }

    fn show_problem(&mut self, text: Prose) {
        self.problem = Some(ShownProblem { text, ..ShownProblem::default() });
        // A dialog would cover the message.
        self.dialog = None;
        // The notice of an earlier change would seem to be about the refused one.
        self.notice.take_if(|notice| notice.remark.is_empty());
    }
}
