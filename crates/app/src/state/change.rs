//! What the user did to the inputs, and the notice that tells them so.

use std::rc::Rc;

use offlens_model::{Prose, code, units};

use super::{place::Place, source::InputSource};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputChange {
    pub kind: ChangeKind,
    /// Completes the sentence "You …", as "added `run.log`" does. A change without it is no step for Undo.
    pub deed: Prose,
    /// What the user gave with it.
    pub given: Vec<InputSource>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ChangeKind {
    #[default]
    Other,
    /// Starts a new analysis.
    Opened,
    Added,
    Removed,
    /// Typing in the paste box.
    Typed,
    /// A paste of so many lines into the text of the box. Blank lines do not count.
    PastedIntoText(u64),
    /// A paste over all the text of the box.
    PastedOverText,
    GaveSecondRun,
    Undone,
}

impl ChangeKind {
    /// Whether the change gives more of the run on the screen.
    pub fn joins_run(self) -> bool {
        matches!(self, Self::Added | Self::PastedIntoText(_))
    }
}

impl InputChange {
    pub fn new(kind: ChangeKind, deed: &str) -> Self {
        Self { kind, deed: deed.into(), given: Vec::new() }
    }

    /// `deed` has `{}` where the names of the sources belong.
    pub fn giving(kind: ChangeKind, deed: &str, given: Vec<InputSource>) -> Self {
        Self { kind, deed: deed.replace("{}", &name_sources(&given)), given }
    }
}

/// Such as "`run.log`", or "`rank0.log` and 11 more files".
pub fn name_sources(sources: &[InputSource]) -> Prose {
    let Some((first, others)) = sources.split_first() else { return Prose::new() };
    if others.is_empty() {
        return code(&first.name);
    }
    format!("{} and {}", code(&first.name), units::counted(others.len() as u64, "more file", "more files"))
}

/// Says what has just happened to the inputs.
#[derive(Clone, Debug)]
pub struct ChangeNotice {
    pub change: InputChange,
    /// The place that Undo leads to.
    pub before: Rc<Place>,
    /// What the user must know of the change. With a remark, the notice stays until they close it.
    pub remark: Prose,
    pub alternatives: &'static [Alternative],
}

/// Two notices can have the same words, and the second must still be shown.
impl PartialEq for ChangeNotice {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// Another use for the sources that the user has just given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alternative {
    ReplaceRun,
    CompareRuns,
    AddToSecondRun,
}
