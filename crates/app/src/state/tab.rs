//! The tabs, and which of them a report offers.

use offlens_model::{Report, views::View};

use super::mode::Mode;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Findings,
    Detail(View),
    Compare,
    Study,
}

impl Tab {
    /// The tabs that have something to show.
    pub fn offered(report: &Report, mode: Mode) -> Vec<Self> {
        let mut tabs = vec![Self::Findings];
        tabs.extend(report.views.offered().into_iter().map(Self::Detail));
        // A profiler's own file has no lines for the log view to show.
        if !report.inputs.is_empty() && report.inputs.iter().all(|input| input.lines() == 0) {
            tabs.retain(|tab| *tab != Self::Detail(View::Log));
        }
        if mode == Mode::Page {
            tabs.extend([Self::Compare, Self::Study]);
        }
        tabs
    }

    /// The name of the tab in URLs and in the element's `view` attribute. It is public.
    pub fn id(self) -> &'static str {
        match self {
            Self::Findings => "findings",
            Self::Detail(view) => view.id(),
            Self::Compare => "compare",
            Self::Study => View::Study.id(),
        }
    }

    /// An unknown id leads to the findings.
    pub fn from_id(id: &str) -> Self {
        if id == Self::Compare.id() {
            return Self::Compare;
        }
        if id == Self::Study.id() {
            return Self::Study;
        }
        View::from_id(id).map_or(Self::Findings, Self::Detail)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Findings => "Findings",
            Self::Detail(view) => view.title(),
            Self::Compare => "Compare",
            Self::Study => View::Study.title(),
        }
    }
}
