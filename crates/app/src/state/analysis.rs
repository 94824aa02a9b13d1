//! What the state asks of the worker, and what it keeps of the answers.

use std::rc::Rc;

use offlens_export::study_page::StudyPage;
use offlens_model::{Comparison, Options, Prose, Report, Table};
use offlens_wasm::UnrecognisedSource;

use super::{
    change::{ChangeKind, InputChange},
    mode::Mode,
    place::Place,
    source::InputSource,
    study_inputs::StudyInputs,
    tab::Tab,
    undo::UndoHistory,
    visited::HistoryStep,
};

/// The number of a request. An answer whose ticket is no longer awaited is dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ticket(u32);

impl Ticket {
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }
}

/// A move to a place whose report has not come yet.
#[derive(Clone, Debug)]
pub struct PendingMove {
    pub ticket: Ticket,
    pub place: Place,
    pub step: HistoryStep,
    pub change: InputChange,
    /// The history for Undo once the move is made.
    pub history: UndoHistory,
    /// The move that was still waiting when this one was asked for. It goes on if this one is refused.
    pub earlier_move: Option<Rc<PendingMove>>,
    /// Whether the user may still be typing, so that the paste box must be left alone.
    pub keeps_box: bool,
    /// Whether the options are those of the report on the screen, and have yet to be fitted to other sources.
    pub carries_options_over: bool,
}

impl PendingMove {
    pub fn new(ticket: Ticket, place: Place, step: HistoryStep, change: InputChange, history: UndoHistory) -> Self {
        let keeps_box = change.kind == ChangeKind::Typed;
        let carries_options_over = keeps_box || change.kind.joins_run() || change.kind == ChangeKind::Removed;
        Self { ticket, place, step, change, history, earlier_move: None, keeps_box, carries_options_over }
    }

    /// Takes the place of a move that is still waiting.
    pub fn follow(&mut self, earlier: Self) {
        if self.step == HistoryStep::Replace {
            self.step = earlier.step;
        }
        // Text that the user has typed over is not worth reading any more.
        let is_typed_over = self.keeps_box && earlier.keeps_box;
        self.earlier_move = if is_typed_over { earlier.earlier_move } else { Some(Rc::new(earlier)) };
    }

    /// Whether the sources start a new analysis. A saved analysis then brings its own options.
    pub fn is_new_analysis(&self) -> bool {
        self.change.kind == ChangeKind::Opened
    }
}

impl PartialEq for PendingMove {
    fn eq(&self, other: &Self) -> bool {
        self.ticket == other.ticket
    }
}

/// The worker's answer to a [`PendingMove`].
#[derive(Clone, Default)]
pub struct ArrivedAnalysis {
    pub report: Rc<Report>,
    /// Those that the report was made with.
    pub options: Rc<Options>,
    /// For each input of the report, the index of the source that holds its text.
    pub source_indexes: Vec<Option<u32>>,
    pub has_program: bool,
    /// Why the report leaves out the program's source.
    pub source_failure: Option<Prose>,
    pub table_runs: usize,
    pub unrecognised: Vec<UnrecognisedSource>,
    /// Whether the logs seem to be of more than one run. The worker checks that only after an addition.
    pub has_several_runs: bool,
}

/// A source in which nothing was recognised.
pub struct UnusedSource {
    pub source: InputSource,
    pub reason: Prose,
    pub is_text: bool,
}

/// The report on the screen.
#[derive(Clone)]
pub struct OpenAnalysis {
    pub report: Rc<Report>,
    /// For each input of the report, the source that holds its text. A saved analysis holds none.
    pub source_of_input: Rc<[Option<InputSource>]>,
    pub tabs: Rc<[Tab]>,
    /// Whether the inputs hold the source of a program.
    pub has_program: bool,
    /// How many runs the table of loops holds, where it has several.
    pub table_runs: usize,
    pub unused_sources: Rc<[UnusedSource]>,
}

impl OpenAnalysis {
    /// `sources` are those that the report was made of.
    pub fn new(arrived: &ArrivedAnalysis, sources: &[InputSource], mode: Mode) -> Self {
        let source_at = |index: u32| sources.get(index as usize).cloned();
        let unused = |UnrecognisedSource { index, reason, is_text }: &UnrecognisedSource| {
            Some(UnusedSource { source: source_at(*index)?, reason: reason.clone(), is_text: *is_text })
        };
        Self {
            report: arrived.report.clone(),
            source_of_input: arrived.source_indexes.iter().map(|index| index.and_then(source_at)).collect(),
            tabs: Tab::offered(&arrived.report, mode).into(),
            has_program: arrived.has_program,
            table_runs: arrived.table_runs,
            unused_sources: arrived.unrecognised.iter().filter_map(unused).collect(),
        }
    }

    pub fn unused(&self, source: &InputSource) -> Option<&UnusedSource> {
        self.unused_sources.iter().find(|unused| unused.source == *source)
    }

    /// Stands in for a report while a study is shown and none of its runs is open.
    pub fn of_no_run() -> Self {
        Self { tabs: Rc::new([Tab::Study]), ..Self::new(&ArrivedAnalysis::default(), &[], Mode::Page) }
    }
}

/// Yew compares props before each drawing, and a report is too large to compare by value.
impl PartialEq for OpenAnalysis {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.report, &other.report)
    }
}

#[derive(Clone, PartialEq)]
pub enum ComparisonStatus {
    NotAsked,
    Asked(ComparisonRequest),
    Done(Rc<ComparedRuns>),
    /// It is not asked again until one of the runs changes.
    Failed,
}

#[derive(Clone, PartialEq)]
pub struct ComparisonRequest {
    pub ticket: Ticket,
    pub before: Vec<InputSource>,
    pub after: Vec<InputSource>,
    pub options: Rc<Options>,
}

#[derive(PartialEq)]
pub struct ComparedRuns {
    pub comparison: Comparison,
    /// The tables of the comparison, moved here so that the components that draw them can share them.
    pub tables: Vec<Rc<Table>>,
    pub markdown: String,
}

impl ComparedRuns {
    pub fn new(mut comparison: Comparison, markdown: String) -> Self {
        let tables = comparison.tables.drain(..).map(Rc::new).collect();
        Self { comparison, tables, markdown }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct StudyStatus {
    pub asked: Option<AskedStudy>,
    /// The last answer, which may be to inputs that the user has changed since.
    pub shown: Option<Rc<ShownStudy>>,
}

impl StudyStatus {
    pub fn is_up_to_date(&self, inputs: &Rc<StudyInputs>) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.inputs == *inputs)
    }
}

#[derive(Clone, PartialEq)]
pub struct AskedStudy {
    pub ticket: Ticket,
    pub inputs: Rc<StudyInputs>,
}

pub struct ShownStudy {
    pub inputs: Rc<StudyInputs>,
    pub page: StudyPage,
    /// The tables of the page, moved here so that the components that draw them can share them.
    pub tables: Vec<Rc<Table>>,
}

impl ShownStudy {
    pub fn new(inputs: Rc<StudyInputs>, mut page: StudyPage) -> Self {
        let tables = page.tables.drain(..).map(Rc::new).collect();
        Self { inputs, page, tables }
    }
}

/// As a report, a study is too large to compare by value.
impl PartialEq for ShownStudy {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
