//! The state of one mounted app, and its reducer.
//!
//! `inputs`, `comparison` and `study` work out the place that a change asks for. `moves` takes the app there once the
//! report has come, and `arrival` judges that report. `undoing` has Undo and Redo, and `viewpoint` all that needs no
//! new report.

mod arrival;
mod comparison;
mod inputs;
mod moves;
mod study;
mod undoing;
mod viewpoint;

use std::rc::Rc;

use offlens_model::{Options, Prose};
use yew::{AttrValue, Reducible};

use super::{
    action::{AppAction, OpenDialog, ReadingProgress},
    analysis::{ComparisonStatus, OpenAnalysis, PendingMove, StudyStatus, Ticket},
    change::{ChangeNotice, InputChange},
    mode::Mode,
    place::{Inputs, Place, Viewpoint},
    source::InputSource,
    tab::Tab,
    undo::UndoHistory,
    visited::{HistoryStep, VisitedPlaces},
};

#[derive(Clone)]
pub struct AppState {
    mode: Mode,
    /// The options that each new analysis starts with.
    first_options: Rc<Options>,
    last_ticket: Ticket,
    pub visited: VisitedPlaces,
    /// That of the current place. A pending move brings its own.
    history: UndoHistory,
    notice: Option<Rc<ChangeNotice>>,
    /// The report of the current place. `None` before any input.
    pub analysis: Option<OpenAnalysis>,
    pub pending: Option<PendingMove>,
    pub comparison: ComparisonStatus,
    pub study: StudyStatus,
    pub is_receiving: bool,
    pub progress: Option<ReadingProgress>,
    /// Goes up each time that the worker is to stop reading.
    pub cancellations: u32,
    /// Goes up each time that the paste box is to show the text of the current place. In between, its text is the
    /// user's own.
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
            history: UndoHistory::default(),
            notice: None,
            analysis: None,
            pending: None,
            comparison: ComparisonStatus::NotAsked,
            study: StudyStatus::default(),
            is_receiving: false,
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
        self.is_receiving
            || self.pending.is_some()
            || matches!(self.comparison, ComparisonStatus::Asked(_))
            || self.study.asked.is_some()
    }

    pub fn apply(&mut self, action: AppAction) {
        match action {
            AppAction::GiveSources(purpose, sources) => self.take_sources(purpose, sources),
            AppAction::PasteIntoText { box_text, appended, lines } => self.paste_into_text(box_text, appended, lines),
            AppAction::RemoveSource(source) => self.remove_source(source),
            AppAction::SwapRuns => self.swap_runs(),
            AppAction::EditOptions(edit) => self.edit_options(edit),
            AppAction::EditStudy(edit) => self.edit_study(edit),
            AppAction::StudyAsSeparateRuns(sources) => self.study_as_separate_runs(sources),
            AppAction::OpenRunOfStudy(sources, sources_after) => self.open_run_of_study(sources, sources_after),
            AppAction::StartAgain => self.start_analysis(Vec::new(), Tab::Findings),
            AppAction::Restore(place) => self.change_inputs(place, HistoryStep::Push, InputChange::default()),
            AppAction::TakeUndoStep(direction) => self.take_undo_step(direction),
            AppAction::ChooseAlternative(alternative) => self.choose_alternative(alternative),

            AppAction::ShowTab(tab) => self.show_tab(tab),
            AppAction::ShowNextTabOf(group) => self.show_next_tab_of(group),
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
                self.box_resets += 1;
                self.cancel_reading();
                if was_reading_runs {
                    self.keep_shown_study();
                }
            }
            AppAction::ReadAgain => self.read_again(),
            AppAction::DismissProblem => self.problem = None,
            AppAction::DismissNotice => self.notice = None,
            AppAction::ShowDialog(dialog) => self.dialog = Some(dialog),
            AppAction::CloseDialog => self.dialog = None,
            AppAction::SetAnonymise(anonymise) => self.anonymise = anonymise,
            AppAction::SetFindingsUnfolded(unfolded) => self.findings_unfolded = unfolded,

            AppAction::AnalysisArrived(ticket, arrived) => {
                if let Some(pending) = self.take_pending(ticket) {
                    self.take_report(pending, arrived);
                }
            }
            AppAction::AnalysisFailed(ticket, failure) => {
                if let Some(pending) = self.take_pending(ticket) {
                    self.give_up_move(pending, failure);
                }
            }
            AppAction::ComparisonArrived(ticket, compared) => self.take_comparison(ticket, Ok(compared)),
            AppAction::ComparisonFailed(ticket, failure) => self.take_comparison(ticket, Err(failure)),
            AppAction::StudyAnswered(ticket, answer) => self.take_study(ticket, answer),
            AppAction::SetReceiving(is_receiving) => self.is_receiving = is_receiving,
            AppAction::ReadingProgressed(progress) => self.progress = progress,
            AppAction::Failed(failure) => self.show_failure(failure),
            AppAction::UpdateBecameReady => self.update_is_ready = true,
        }
    }
}
