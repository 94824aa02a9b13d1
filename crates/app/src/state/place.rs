//! Where the user is: what they gave, and what they are looking at.

use std::rc::Rc;

use offlens_model::{Options, Position, Subject};

use super::{source::InputSource, study_inputs::StudyInputs, tab::Tab};

/// All that the user has given. Every report, comparison and study can be made again from this alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs {
    pub sources: Vec<InputSource>,
    /// The run after a change, for the Compare tab.
    pub sources_after_change: Vec<InputSource>,
    pub options: Rc<Options>,
    pub study: Rc<StudyInputs>,
}

impl Inputs {
    pub fn have_same_report_as(&self, other: &Self) -> bool {
        self.sources == other.sources && self.options == other.options
    }
}

/// What the user is looking at. Changing it needs no new report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Viewpoint {
    pub tab: Tab,
    pub selection: Option<Subject>,
    /// The line that the Log tab shows.
    pub log_position: Option<Position>,
}

impl Viewpoint {
    pub fn on_tab(tab: Tab) -> Self {
        Self { tab, ..Self::default() }
    }
}

/// What one entry of the browser's history stands for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    pub inputs: Inputs,
    pub viewpoint: Viewpoint,
}

impl Place {
    /// The same place with other sources. It forgets the selection, the line of the log and that the files are ranks,
    /// because these are about the old sources.
    pub fn with_sources(mut self, sources: Vec<InputSource>) -> Self {
        self.inputs.sources = sources;
        let options = Rc::make_mut(&mut self.inputs.options);
        options.are_ranks = false;
        options.chosen_rank = None;
        self.viewpoint = Viewpoint::on_tab(self.viewpoint.tab);
        self
    }

    /// As [`Self::with_sources`], for the sources of another run. It also forgets the wall time and the unticked fixes.
    pub fn with_other_run(mut self, sources: Vec<InputSource>) -> Self {
        let options = Rc::make_mut(&mut self.inputs.options);
        options.wall_seconds = None;
        options.what_if.unfixed.clear();
        self.with_sources(sources)
    }

    /// The URL fragment, without its `#`. It names a view and a public source, and never holds the text of a log.
    pub fn address(&self) -> String {
        let mut parts = Vec::new();
        match self.inputs.sources.as_slice() {
            [] => parts.extend(self.inputs.study.address()),
            // The files of an example share its address.
            [first, others @ ..] if others.iter().all(|other| other.address == first.address) => {
                parts.extend(first.address.clone());
            }
            _ => {}
        }
        if self.viewpoint.tab != Tab::Findings {
            parts.push(format!("view={}", self.viewpoint.tab.id()));
        }
        parts.join("&")
    }
}
