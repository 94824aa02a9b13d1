//! The state of one mounted app, and its reducer.
//!
//! A change of the inputs takes two steps. First `go_to` notes the wanted place as a pending move, while the old
//! report stays on the screen. When the new report arrives, `enter` makes that place the current one. So a bad
//! input or a cancelled reading loses nothing. A change of the viewpoint needs no report, and is entered at once.

mod study;

use std::rc::Rc;

use offlens_model::{Options, Position, PositionKind, Prose, Subject, views::View};
use yew::{AttrValue, Reducible};

use super::{
    action::{AppAction, OpenDialog, Purpose, ReadingProgress},
    analysis::{ArrivedAnalysis, ComparisonRequest, ComparisonStatus, OpenAnalysis, PendingMove, StudyStatus, Ticket},
    failure::RequestFailure,
    mode::Mode,
    options_edit::{OptionsEdit, options_for_every_run},
    place::{Inputs, Place, Viewpoint},
    source::InputSource,
    study_inputs::StudyInputs,
    tab::Tab,
    visited::{HistoryStep, VisitedPlaces},
};

#[derive(Clone)]
pub struct AppState {
    mode: Mode,
    /// The options that each new analysis starts with.
    first_options: Rc<Options>,
    last_ticket: Ticket,
    pub visited: VisitedPlaces,
    /// The report of the current place. `None` before any input.
    pub analysis: Option<OpenAnalysis>,
    pub pending: Option<PendingMove>,
    pub comparison: ComparisonStatus,
    pub study: StudyStatus,
    pub progress: Option<ReadingProgress>,
    /// Goes up each time that the worker is to stop reading.
    pub cancellations: u32,
    /// Goes up each time that the paste box is to show the text of the current place. In between, its text is the
    /// user's own, so that text that was refused stays there to be corrected.
    pub box_resets: u32,
    pub problem: Option<ShownProblem>,
    pub search: AttrValue,
    /// Goes up each time that the view is to go to the next match of the search.
    pub find_requests: u32,
    pub dialog: Option<OpenDialog>,
    pub anonymise: bool,
    pub findings_unfolded: bool,
    pub update_is_ready: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShownProblem {
    pub text: Prose,
    /// Where the user was going when the worker died, or when the source could not be read.
    pub interrupted_move: Option<PendingMove>,
    /// Several files that were refused as one run. A study of them would lose only those at fault.
    pub refused_sources: Vec<InputSource>,
}

impl Reducible for AppState {
    type Action = AppAction;

    fn reduce(self: Rc<Self>, action: AppAction) -> Rc<Self> {
        let mut state = Rc::unwrap_or_clone(self);
        state.apply(action);
        Rc::new(state)
    }
}

impl AppState {
    pub fn new(mode: Mode, first_options: Rc<Options>) -> Self {
        let inputs = Inputs { options: first_options.clone(), ..Inputs::default() };
        Self {
            mode,
            first_options,
            last_ticket: Ticket::default(),
            visited: VisitedPlaces::starting_at(Place { inputs, viewpoint: Viewpoint::default() }),
            analysis: None,
            pending: None,
            comparison: ComparisonStatus::NotAsked,
            study: StudyStatus::default(),
            progress: None,
            cancellations: 0,
            box_resets: 0,
            problem: None,
            search: AttrValue::default(),
            find_requests: 0,
            dialog: None,
            anonymise: false,
            findings_unfolded: false,
            update_is_ready: false,
        }
    }

    /// The place on the screen.
    pub fn place(&self) -> &Rc<Place> {
        self.visited.current()
    }

    /// The place that the user last asked for, whose report may not have come yet.
    pub fn wanted_place(&self) -> &Place {
        match &self.pending {
            Some(pending) => &pending.place,
            None => self.place(),
        }
    }

    /// Whether an answer to the user is on its way.
    pub fn is_busy(&self) -> bool {
        self.pending.is_some() || matches!(self.comparison, ComparisonStatus::Asked(_)) || self.study.asked.is_some()
    }

    pub fn apply(&mut self, action: AppAction) {
        match action {
            AppAction::GiveSources(Purpose::NewAnalysis(tab), sources) => self.start_analysis(sources, tab),
            AppAction::GiveSources(Purpose::AddToAnalysis, sources) => self.add_sources(sources),
            AppAction::GiveSources(Purpose::BoxEdited, sources) => self.replace_box_text(sources),
            AppAction::GiveSources(Purpose::Compare, sources) => self.compare_with(sources),
            AppAction::RemoveSource(source) => self.remove_source(&source),
            AppAction::SwapRuns => self.swap_runs(),
            AppAction::EditOptions(edit) => self.edit_options(edit),
            AppAction::EditStudy(edit) => self.edit_study(edit),
            AppAction::StudyAsSeparateRuns(sources) => self.study_as_separate_runs(sources),
            AppAction::OpenRunOfStudy(sources, sources_after) => self.open_run_of_study(sources, sources_after),
            AppAction::StartAgain => self.start_analysis(Vec::new(), Tab::Findings),
            AppAction::Restore(place) => self.go_to(place, HistoryStep::Push),

            AppAction::ShowTab(tab) => self.show_tab(tab),
            AppAction::ShowTabAt(index) => self.show_tab_at(index),
            AppAction::ShowLogAt(position) => self.show_log_at(position),
            AppAction::Select(selection) => self.select(selection),
            AppAction::Search(text) => self.search = text,
            AppAction::FindNext => self.find_requests += 1,
            AppAction::ClearSelectionAndSearch => {
                self.search = AttrValue::default();
                self.select(None);
            }
            AppAction::Revisit(index) => self.revisit(index),

            AppAction::CancelReading => {
                let was_reading_runs = self.study.asked.is_some() && self.pending.is_none();
                self.cancel_reading();
                if was_reading_runs {
                    self.keep_shown_study();
                }
            }
            AppAction::ReadAgain => self.read_again(),
            AppAction::DismissProblem => self.problem = None,
            AppAction::ShowDialog(dialog) => self.dialog = Some(dialog),
            AppAction::CloseDialog => self.dialog = None,
            AppAction::SetAnonymise(anonymise) => self.anonymise = anonymise,
            AppAction::SetFindingsUnfolded(unfolded) => self.findings_unfolded = unfolded,

            AppAction::AnalysisArrived(ticket, arrived) => {
                if let Some(pending) = self.take_pending(ticket) {
                    self.open_report(pending, arrived);
                }
            }
            AppAction::AnalysisFailed(ticket, failure) => {
                if let Some(pending) = self.take_pending(ticket) {
                    self.give_up_move(pending, failure);
                }
            }
            AppAction::ComparisonArrived(ticket, compared) => {
                if self.awaits_comparison(ticket) {
                    self.comparison = ComparisonStatus::Done(compared);
                }
            }
            AppAction::ComparisonFailed(ticket, failure) => {
                if self.awaits_comparison(ticket) {
                    self.comparison = ComparisonStatus::Failed;
                    self.show_failure(failure);
                }
            }
            AppAction::StudyAnswered(ticket, answer) => self.take_study(ticket, answer),
            AppAction::ReadingProgressed(progress) => self.progress = progress,
            AppAction::Failed(failure) => self.show_failure(failure),
            AppAction::UpdateBecameReady => self.update_is_ready = true,
        }
    }

    // Changing the inputs.

    fn start_analysis(&mut self, sources: Vec<InputSource>, tab: Tab) {
        self.search = AttrValue::default();
        if tab == Tab::Study && sources.len() > 1 && self.mode == Mode::Page {
            return self.start_study(sources, self.first_options.clone());
        }
        let inputs = Inputs { sources, options: self.first_options.clone(), ..Inputs::default() };
        self.go_to_new_analysis(Place { inputs, viewpoint: Viewpoint::on_tab(tab) });
    }

    fn go_to_new_analysis(&mut self, place: Place) {
        self.go_to(place, HistoryStep::Push);
        if let Some(pending) = &mut self.pending {
            pending.is_new_analysis = true;
        }
    }

    fn add_sources(&mut self, added: Vec<InputSource>) {
        let place = self.wanted_place().clone();
        if place.inputs.sources.is_empty() {
            return self.start_analysis(added, Tab::Findings);
        }
        let mut sources = place.inputs.sources.clone();
        sources.extend(added);
        self.go_to(place.with_sources(sources), HistoryStep::Push);
    }

    fn replace_box_text(&mut self, box_text: Vec<InputSource>) {
        let box_was_in_use = self.place().inputs.sources.iter().any(|source| source.is_in_box);
        let place = self.wanted_place().clone();
        let mut sources = place.inputs.sources.clone();
        sources.retain(|source| !source.is_in_box);
        if !box_text.is_empty() {
            // Text joins the user's own files, but it replaces an example or a shared link.
            sources.retain(|source| source.address.is_none());
            if sources.is_empty() && !box_was_in_use {
                return self.start_analysis(box_text, Tab::Findings);
            }
        }
        sources.extend(box_text);
        // Typing makes one entry in the history, and not one for each pause.
        let step = if box_was_in_use { HistoryStep::Replace } else { HistoryStep::Push };
        self.go_to(place.with_sources(sources), step);
    }

    fn compare_with(&mut self, sources_after_change: Vec<InputSource>) {
        let mut place = self.wanted_place().clone();
        place.inputs.sources_after_change = sources_after_change;
        place.viewpoint.tab = Tab::Compare;
        self.go_to(place, HistoryStep::Push);
    }

    fn remove_source(&mut self, removed: &InputSource) {
        let place = Place::clone(self.place());
        let mut sources = place.inputs.sources.clone();
        sources.retain(|source| source != removed);
        self.go_to(place.with_sources(sources), HistoryStep::Push);
    }

    fn swap_runs(&mut self) {
        let mut place = Place::clone(self.place());
        let new_first_run = place.inputs.sources_after_change;
        place.inputs.sources_after_change = place.inputs.sources.clone();
        // The wall time was that of the other run.
        Rc::make_mut(&mut place.inputs.options).wall_seconds = None;
        self.go_to(place.with_sources(new_first_run), HistoryStep::Push);
    }

    fn edit_options(&mut self, edit: OptionsEdit) {
        let mut place = self.wanted_place().clone();
        edit.apply(Rc::make_mut(&mut place.inputs.options));
        Rc::make_mut(&mut place.inputs.study).options = options_for_every_run(&place.inputs.options);
        self.go_to(place, HistoryStep::Replace);
    }

    fn revisit(&mut self, index: usize) {
        let Some(mut place) = self.visited.get(index).cloned() else { return };
        // Going back to another tab of the same logs keeps the hardware that was chosen since.
        if place.inputs.sources == self.place().inputs.sources {
            place.inputs.options = self.place().inputs.options.clone();
        }
        // Likewise, a study of these runs keeps the hardware, and the parameter that was typed since.
        let study = &self.place().inputs.study;
        if study.shares_run_with(&place.inputs.study) {
            let runs = place.inputs.study.runs.clone();
            place.inputs.study =
                Rc::new(StudyInputs { runs, typed: study.typed.clone(), options: study.options.clone() });
        }
        self.go_to(place, HistoryStep::Revisit(index));
    }

    /// Every change of the inputs passes through here.
    fn go_to(&mut self, place: Place, step: HistoryStep) {
        self.problem = None;
        let is_empty = place.inputs.sources.is_empty();
        if !is_empty && !place.inputs.have_same_report_as(&self.place().inputs) {
            self.pending = Some(PendingMove { ticket: self.new_ticket(), place, step, is_new_analysis: false });
            return;
        }
        self.cancel_reading();
        if is_empty {
            self.analysis = None;
        }
        self.box_resets += 1;
        self.enter(place, step);
    }

    // Waiting for the worker.

    fn new_ticket(&mut self) -> Ticket {
        self.last_ticket = self.last_ticket.next();
        self.last_ticket
    }

    fn cancel_reading(&mut self) {
        if self.pending.is_some() || self.progress.is_some() {
            self.cancellations += 1;
            self.study.asked = None;
        }
        self.pending = None;
        self.progress = None;
    }

    fn read_again(&mut self) {
        if let Some(interrupted) = self.problem.take().and_then(|problem| problem.interrupted_move) {
            self.pending = Some(PendingMove { ticket: self.new_ticket(), ..interrupted });
        }
    }

    fn take_pending(&mut self, ticket: Ticket) -> Option<PendingMove> {
        let pending = self.pending.take_if(|pending| pending.ticket == ticket)?;
        self.progress = None;
        Some(pending)
    }

    fn open_report(&mut self, PendingMove { ticket, mut place, step, .. }: PendingMove, arrived: ArrivedAnalysis) {
        let ArrivedAnalysis { report, options, source_indexes, has_program, table_runs, source_failure } = arrived;
        let tabs = Tab::offered(&report, self.mode);
        if !tabs.contains(&place.viewpoint.tab) {
            place.viewpoint.tab = Tab::Findings;
        }
        place.inputs.options = options;
        if place.inputs.sources != self.place().inputs.sources {
            self.box_resets += 1;
        }
        let source_at = |index: u32| place.inputs.sources.get(index as usize).cloned();
        let source_of_input = source_indexes.iter().map(|index| index.and_then(source_at)).collect();
        self.analysis = Some(OpenAnalysis { report, source_of_input, tabs: tabs.into(), has_program, table_runs });
        self.comparison = ComparisonStatus::NotAsked;
        self.suggest_study(&mut place);
        if let Some(text) = source_failure {
            let again =
                PendingMove { ticket, place: place.clone(), step: HistoryStep::Replace, is_new_analysis: false };
            self.problem = Some(ShownProblem { text, interrupted_move: Some(again), ..ShownProblem::default() });
        }
        self.enter(place, step);
    }

    fn give_up_move(&mut self, pending: PendingMove, failure: RequestFailure) {
        if let RequestFailure::WorkerDied(text) = failure {
            self.problem = Some(ShownProblem { text, interrupted_move: Some(pending), ..ShownProblem::default() });
            return;
        }
        let sources = &pending.place.inputs.sources;
        let only_source_was_edited =
            pending.step == HistoryStep::Replace && sources.len() == 1 && *sources != self.place().inputs.sources;
        if only_source_was_edited {
            // The report of what the box held before the edit would pass for that of the text it holds now.
            self.analysis = None;
            self.enter(Place::default(), HistoryStep::Replace);
        }
        self.show_failure(failure);
        if let Some(problem) = &mut self.problem
            && pending.is_new_analysis
            && sources.len() > 1
            && self.mode == Mode::Page
        {
            problem.refused_sources = sources.clone();
        }
    }

    fn show_failure(&mut self, failure: RequestFailure) {
        if let RequestFailure::Refused(text) | RequestFailure::WorkerDied(text) = failure {
            self.problem = Some(ShownProblem { text, ..ShownProblem::default() });
            // A dialog would cover the message.
            self.dialog = None;
        }
    }

    fn ask_for_comparison_if_needed(&mut self) {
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

    fn awaits_comparison(&self, ticket: Ticket) -> bool {
        matches!(&self.comparison, ComparisonStatus::Asked(request) if request.ticket == ticket)
    }

    // Changing the viewpoint.

    fn show_tab(&mut self, tab: Tab) {
        self.look_at(Viewpoint { tab, ..self.place().viewpoint.clone() });
    }

    fn show_tab_at(&mut self, index: usize) {
        if let Some(&tab) = self.analysis.as_ref().and_then(|analysis| analysis.tabs.get(index)) {
            self.show_tab(tab);
        }
    }

    fn show_log_at(&mut self, position: Position) {
        // The Log tab shows text, so it has no place for a row or an event.
        if position.kind != PositionKind::Line {
            return;
        }
        let selection = self.place().viewpoint.selection.clone();
        self.look_at(Viewpoint { tab: Tab::Detail(View::Log), selection, log_position: Some(position) });
    }

    fn select(&mut self, selection: Option<Subject>) {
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
    fn enter(&mut self, place: Place, step: HistoryStep) {
        if place.viewpoint.tab != self.place().viewpoint.tab {
            self.search = AttrValue::default();
        }
        if place.inputs.sources_after_change != self.place().inputs.sources_after_change {
            self.comparison = ComparisonStatus::NotAsked;
        }
        // Only the page has a history. The other modes keep no inputs that they have left.
        let step = if self.mode == Mode::Page { step } else { HistoryStep::Replace };
        self.visited.enter(place, step);
        self.ask_for_comparison_if_needed();
        self.ask_for_study_if_needed();
    }
}
