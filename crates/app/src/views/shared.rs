//! What all views have in common: one selection, one search, and one way to ask the shell for something.

use std::rc::Rc;

use offlens_model::{Activity, Options, Position, Report, Subject, Table, units};
use yew::{AttrValue, Callback};

use crate::dom::{El, button};

pub enum Action {
    Select(Option<Subject>),
    /// Shows the log at this line.
    OpenEvidence(Position),
    SetOptions(Options),
    Download {
        name: String,
        mime: &'static str,
        text: String,
    },
    /// Downloads the table as CSV.
    ExportTable(Rc<Table>),
    FetchLines(LineRequest),
}

/// Asks for `count` lines of a log, beginning `skip` lines after the known line `from`.
pub struct LineRequest {
    pub from: Position,
    pub skip: u64,
    pub count: u32,
    /// Gets `None` where the log's text is not at hand.
    pub reply: Callback<Option<Vec<String>>>,
}

#[derive(Clone, PartialEq)]
pub struct Shared {
    /// The selection and, where that is a finding, what the finding is about.
    selected: Rc<Vec<Subject>>,
    /// In lower case.
    pub search: AttrValue,
    pub on: Callback<Action>,
}

impl Shared {
    pub fn new(report: &Report, selection: Option<&Subject>, search: AttrValue, on: Callback<Action>) -> Self {
        let mut selected: Vec<Subject> = selection.into_iter().cloned().collect();
        if let Some(Subject::Finding(id)) = selection
            && let Some(finding) = report.findings.iter().find(|finding| finding.id == *id)
        {
            selected.extend(finding.subjects.iter().cloned());
            if finding.subjects.is_empty() {
                selected.extend(finding.location.clone().map(Subject::Site));
            }
        }
        Self { selected: Rc::new(selected), search: search.trim().to_ascii_lowercase().into(), on }
    }

    pub fn is_selected(&self, subjects: &[Subject]) -> bool {
        let same = |one: &Subject, other: &Subject| match (one, other) {
            (Subject::Site(one), Subject::Site(other)) => one.line == other.line && one.shares_file(other),
            _ => one == other,
        };
        self.selected.iter().any(|one| subjects.iter().any(|other| same(one, other)))
    }

    pub fn same_selection(&self, other: &Self) -> bool {
        self.selected == other.selected
    }

    /// Whether a search is on and finds the text.
    pub fn finds(&self, text: &str) -> bool {
        !self.search.is_empty() && contains(text, &self.search)
    }

    /// Selects the first of `subjects`, or nothing where there is none or it is selected already.
    pub fn toggle(&self, subjects: &[Subject]) {
        let subject = subjects.first().filter(|subject| self.selected.first() != Some(subject));
        if subject.is_some() || !self.selected.is_empty() {
            self.on.emit(Action::Select(subject.cloned()));
        }
    }

    pub fn evidence_button(&self, at: Position) -> El {
        let on = self.on.clone();
        button(&format!("Log line {}", units::count(at.number)), move || on.emit(Action::OpenEvidence(at)))
    }
}

/// Ignores the case of ASCII letters.
pub fn contains(text: &str, part: &str) -> bool {
    part.is_empty() || text.as_bytes().windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}

/// The class that gives an element its activity's colour.
pub fn tint(activity: Activity) -> &'static str {
    match activity {
        Activity::Upload => "t-upload",
        Activity::Download => "t-download",
        Activity::Kernel => "t-kernel",
        Activity::DeviceMemory => "t-device-memory",
        Activity::Allocation => "t-allocation",
        Activity::Wait => "t-wait",
        Activity::Host => "t-host",
        Activity::Unknown => "t-unknown",
    }
}
