//! What the state asks of the worker, and what it keeps of the answers.

use std::rc::Rc;

use offlens_model::{Comparison, Options, Prose, Report, Table};

use super::{place::Place, source::InputSource, tab::Tab, visited::HistoryStep};

/// The number of a request. An answer whose ticket is no longer awaited is dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ticket(u32);

impl Ticket {
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }
}

/// A move to a place whose report has not come yet.
#[derive(Clone, Debug, PartialEq)]
pub struct PendingMove {
    pub ticket: Ticket,
    pub place: Place,
    pub step: HistoryStep,
    /// Whether the sources start a new analysis. A saved analysis then brings its own options.
    pub is_new_analysis: bool,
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
