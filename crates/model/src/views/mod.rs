//! The data of the detail views. A view without data is absent.

mod chart;
mod tracks;

pub use chart::{Axis, Block, Chart, Curve, Dot, Drawing, Key, Lane, Lanes, Plot};
use serde::{Deserialize, Serialize};
pub use tracks::{BusyShares, JobTracks, ProcessTracks, Slice, SliceBytes, SliceKind, TimeSource, Track};

use crate::{Activity, Evidence, Name, Position, Prose, Subject, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum View {
    Timeline,
    Arrays,
    Bandwidth,
    Tree,
    Kernels,
    Loops,
    Roofline,
    Sites,
    Ranks,
    Calls,
    Copies,
    Source,
    Log,
    /// It belongs to a series of runs, so it is no tab of a report.
    Study,
}

impl View {
    /// In the order of their tabs.
    pub const ALL: [Self; 13] = [
        Self::Timeline,
        Self::Arrays,
        Self::Bandwidth,
        Self::Tree,
        Self::Kernels,
        Self::Loops,
        Self::Roofline,
        Self::Sites,
        Self::Ranks,
        Self::Calls,
        Self::Copies,
        Self::Source,
        Self::Log,
    ];

    fn id_and_title(self) -> (&'static str, &'static str) {
        match self {
            Self::Timeline => ("timeline", "Timeline"),
            Self::Arrays => ("arrays", "Arrays"),
            Self::Bandwidth => ("bandwidth", "Bandwidth"),
            Self::Tree => ("tree", "Call tree"),
            Self::Kernels => ("kernels", "Kernels"),
            Self::Loops => ("loops", "CPU time"),
            Self::Roofline => ("roofline", "Roofline"),
            Self::Sites => ("sites", "Source lines"),
            Self::Ranks => ("ranks", "Ranks"),
            Self::Calls => ("calls", "Runtime calls"),
            Self::Copies => ("copies", "Copies"),
            Self::Source => ("source", "Source"),
            Self::Log => ("log", "Log"),
            Self::Study => ("study", "Study"),
        }
    }

    /// The id is public. It names the view in URLs and in the element's `view` attribute.
    pub fn id(self) -> &'static str {
        self.id_and_title().0
    }

    pub fn title(self) -> &'static str {
        self.id_and_title().1
    }

    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|view| view.id() == id)
    }

    /// Whether the table belongs in this view. Most tables have the same id as their view.
    pub fn holds(self, table: &Table) -> bool {
        match table.id.as_str() {
            "compiled" | "assembled" => self == Self::Kernels,
            "functions" => self == Self::Loops,
            "transfers" => self == Self::Bandwidth,
            "rank-groups" | "hosts" => self == Self::Ranks,
            "steps" => self == Self::Copies,
            id => id == self.id(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Views {
    /// Kernels, sites, loops, ranks and the like, the most telling first.
    pub tables: Vec<Table>,
    pub charts: Vec<Chart>,
    pub listings: Vec<Listing>,
    /// The log lines that the analysis kept, in order. They stand in for a log that is not at hand.
    pub excerpts: Vec<Evidence>,
    /// `None` where the run has one process.
    pub rank_menu: Option<RankMenu>,
}

/// The processes among which the user chooses the one that the views draw. They are numbered as in [`Subject::Process`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RankMenu {
    /// "Rank", "Run" or "Process".
    pub label: String,
    pub names: Vec<String>,
    pub chosen: u32,
    /// The process that the verdict describes.
    pub of_verdict: u32,
    pub views: Vec<ViewOfRank>,
}

/// A view whose charts draw one process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ViewOfRank {
    pub view: View,
    /// Why the view draws another process than the chosen one. It is empty if the view draws the chosen one.
    pub note: Prose,
}

impl Views {
    /// The views that have data. The log is always among them, and last.
    pub fn offered(&self) -> Vec<View> {
        View::ALL.into_iter().filter(|&view| self.has_data_for(view)).collect()
    }

    fn has_data_for(&self, view: View) -> bool {
        match view {
            View::Source => !self.listings.is_empty(),
            View::Log => true,
            _ => {
                self.charts.iter().any(|chart| chart.view == view) || self.tables.iter().any(|table| view.holds(table))
            }
        }
    }
}

/// Something that a chart draws, or a note in a listing's margin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// The label and the detail may be log text.
    pub label: String,
    pub detail: String,
    pub activity: Activity,
    pub style: Style,
    /// A click on the mark selects the first of these. The mark is highlighted when any of them is selected.
    pub subjects: Vec<Subject>,
    pub evidence: Option<Position>,
    /// Where the mark sums the events of several subjects, the first event of each.
    pub evidence_by_subject: Vec<(Subject, Position)>,
}

impl Mark {
    pub fn new(label: &str, detail: String, activity: Activity) -> Self {
        Self {
            label: label.into(),
            detail,
            activity,
            style: Style::Plain,
            subjects: Vec::new(),
            evidence: None,
            evidence_by_subject: Vec::new(),
        }
    }

    pub fn with_style(self, style: Style) -> Self {
        Self { style, ..self }
    }

    pub fn with_subjects(self, subjects: Vec<Subject>) -> Self {
        Self { subjects, ..self }
    }

    pub fn with_evidence(self, evidence: &Evidence) -> Self {
        Self { evidence: Some(evidence.at), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    #[default]
    Plain,
    /// A finding is about it.
    Flagged,
    /// A backdrop to other marks, or a point that was modelled rather than measured.
    Faint,
}

/// A source file with notes in its margin. Without the source, it lists the lines of one routine that the log names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub title: String,
    pub caption: Prose,
    pub lines: Vec<ListedLine>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListedLine {
    /// The number that the log uses for this line, where that is known.
    pub number: Option<u32>,
    pub text: Option<Name>,
    pub notes: Vec<Mark>,
}
