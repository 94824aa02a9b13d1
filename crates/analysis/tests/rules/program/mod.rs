//! The rules on source, on facts that are written by hand.

mod alone;
mod facts;
mod patches;
mod with_trace;
