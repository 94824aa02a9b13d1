//! Everything that can happen to the app.

use std::rc::Rc;

use offlens_model::{Position, Subject};
use yew::AttrValue;

use super::{
    analysis::{ArrivedAnalysis, ComparedRuns, ShownStudy, Ticket},
    change::Alternative,
    failure::RequestFailure,
    options_edit::OptionsEdit,
    place::Place,
    source::InputSource,
    study_inputs::StudyEdit,
    tab::Tab,
    tab_group::TabGroup,
    undo::UndoDirection,
};

#[derive(Clone)]
pub enum AppAction {
    // The user changes the inputs.
    GiveSources(Purpose, Vec<InputSource>),
    /// A paste into the text of the box, which leaves some of that text.
    PasteIntoText {
        /// All that the box has now.
        box_text: InputSource,
        /// The paste alone, where it follows all the earlier text.
        appended: Option<InputSource>,
        /// How many lines of the paste are not blank.
        lines: u64,
    },
    RemoveSource(InputSource),
    SwapRuns,
    EditOptions(OptionsEdit),
    /// Where there is no study yet, the run on the screen becomes its first.
    EditStudy(StudyEdit),
    /// These sources were given as one run, and are several.
    StudyAsSeparateRuns(Vec<InputSource>),
    /// The sources of a run of the study, and perhaps those of a run to compare it with.
    OpenRunOfStudy(Vec<InputSource>, Vec<InputSource>),
    StartAgain,
    /// Reopens what an earlier version of the page had open.
    Restore(Place),
    TakeUndoStep(UndoDirection),
    /// Gives the sources of the last change another use.
    ChooseAlternative(Alternative),

    // The user moves about.
    ShowTab(Tab),
    /// Counts the tabs from 0.
    ShowNextTabOf(TabGroup),
    ShowLogAt(Position),
    Select(Option<Subject>),
    Search(AttrValue),
    FindNext,
    ClearSelectionAndSearch,
    /// Back or Forward has led to the visited place with this index.
    Revisit(usize),

    // The user works a control of the shell.
    CancelReading,
    ReadAgain,
    DismissProblem,
    DismissNotice,
    ShowDialog(OpenDialog),
    CloseDialog,
    SetAnonymise(bool),
    SetFindingsUnfolded(bool),

    // The worker or the script reports.
    AnalysisArrived(Ticket, ArrivedAnalysis),
    AnalysisFailed(Ticket, RequestFailure),
    ComparisonArrived(Ticket, Rc<ComparedRuns>),
    ComparisonFailed(Ticket, RequestFailure),
    StudyAnswered(Ticket, Result<Rc<ShownStudy>, RequestFailure>),
    /// Whether the script is still preparing what the user has given, as when it lists a folder.
    SetReceiving(bool),
    /// `None` when the reading has ended.
    ReadingProgressed(Option<ReadingProgress>),
    /// Anything else has failed, such as an export or a download.
    Failed(RequestFailure),
    UpdateBecameReady,
}

/// What the user gave sources for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// They start a new analysis, which opens on this tab. On the Study tab, several are the runs of a new study.
    NewAnalysis(Tab),
    AddToAnalysis,
    /// They were pasted or dropped without a stated use. They are added, but take the place of an example.
    JoinRun,
    /// They are what the paste box has after typing: its text, or nothing.
    BoxEdited,
    /// They were pasted over all the text of the box.
    BoxReplaced,
    /// They are the run after a change.
    Compare,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OpenDialog {
    Export,
    RuleList,
    /// The manual page of the rule with this id.
    RulePage(String),
    Glossary,
    Help,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReadingProgress {
    pub bytes_read: f64,
    pub bytes_in_all: f64,
    /// Zero until it is known.
    pub bytes_per_second: f64,
}
