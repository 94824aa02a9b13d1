//! Why a request has no answer.

use offlens_model::Prose;

#[derive(Clone, Debug, PartialEq)]
pub enum RequestFailure {
    /// The user cancelled it, or asked for something else meanwhile. There is nothing to tell them.
    Cancelled,
    /// The same request may well succeed on the next worker.
    WorkerDied(Prose),
    /// The input or the request is at fault.
    Refused(Prose),
}
