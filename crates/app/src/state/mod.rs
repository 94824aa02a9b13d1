//! What the app knows, and how each action changes that.
//!
//! Nothing here calls the browser, so the tests run natively. Work for the worker is written into the state as a
//! request. A hook of the shell sees the request, sends it, and dispatches the answer as another action.

mod action;
mod analysis;
mod change;
mod failure;
mod mode;
mod options_edit;
mod place;
mod reducer;
mod source;
mod study_inputs;
mod tab;
mod tab_group;
#[cfg(test)]
mod tests;
mod undo;
mod visited;

pub use action::{AppAction, OpenDialog, Purpose, ReadingProgress};
pub use analysis::{
    ArrivedAnalysis, AskedStudy, ComparedRuns, ComparisonRequest, ComparisonStatus, OpenAnalysis, PendingMove,
    ShownStudy, StudyStatus,
};
pub use change::{Alternative, ChangeKind, ChangeNotice};
pub use failure::RequestFailure;
pub use mode::Mode;
pub use options_edit::{OptionsEdit, TypedFigure, options_for_every_run};
pub use place::{Inputs, Place, Viewpoint};
pub use reducer::{AppState, ShownProblem};
pub use source::{InputSource, SourceDetails};
pub use study_inputs::{RunSources, StudyEdit, StudyInputs};
pub use tab::Tab;
pub use tab_group::TabGroup;
pub use undo::UndoDirection;
