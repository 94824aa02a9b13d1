//! The trait that turns a rule's facts into sentences, and the sentences that several rules share.

pub mod compiler;
pub mod copies;
pub mod directives;
pub mod host_work;
pub mod loops;
pub mod phrases;
pub mod region;

use directives::Dialect;
use offlens_model::{Prose, SourceFinding};

/// What a finding says. Each rule implements it on its facts.
///
/// A method chooses words and formats figures. It computes none: every figure is among the facts. Text from a log
/// goes through [`code`](offlens_model::code).
pub trait Wording {
    /// One line without a full stop. The engine makes its first letter a capital.
    fn title(&self) -> Prose;

    /// Paragraphs on what happens, with the figures from the log.
    fn detail(&self) -> Vec<Prose>;

    /// Why that costs time, or else why it matters. Every warning says it.
    fn why(&self) -> Option<Prose> {
        None
    }

    /// What must be true for the fix to be right, where the log cannot prove it.
    /// Several checks go through [`phrases::checklist`].
    fn condition(&self) -> Option<Prose> {
        None
    }

    /// What to change. The first sentence gives the action, because it may be shown alone.
    fn advice(&self) -> Prose;

    /// The advice in at most ten words and without a full stop, for the verdict: "Keep `u` and `v` on the GPU".
    /// The verdict adds the saving, and says that there is a condition. Every warning and error says it.
    fn action(&self) -> Option<Prose> {
        None
    }

    /// How to check that the change worked. Every warning says it.
    fn check(&self) -> Option<Prose> {
        None
    }

    /// The advice as code, in the user's language and programming model.
    fn snippet(&self, _dialect: Dialect) -> Option<String> {
        None
    }

    /// What the source adds, for a rule on source.
    fn part_of_source(&self) -> Option<SourceFinding> {
        None
    }

    /// How the gain was estimated. Facts that can come with a gain must say.
    fn assumption(&self) -> Prose {
        Prose::new()
    }
}
