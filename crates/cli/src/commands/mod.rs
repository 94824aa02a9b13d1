//! One module for each command, and the modules that they share.

mod analyze;
mod compare;
mod estimate;
mod explain;
mod fix;
mod formats;
mod gates;
mod hardware;
mod program;
#[cfg(unix)]
mod record;
mod reference;
mod save;
mod share;
mod study;

pub use analyze::analyze;
pub use compare::compare;
pub use estimate::estimate;
pub use explain::explain;
pub use fix::fix;
pub use formats::{NothingRead, formats, formats_in_brief};
#[cfg(unix)]
pub use record::{record, run_if_helper};
pub use reference::devices;
pub use share::write_share;
pub use study::study;

/// What a command that could do its work has to say.
pub struct CommandOutput {
    pub text: String,
    /// A reason for each `--fail-*` gate that tripped.
    pub tripped_gates: Vec<String>,
}

impl From<String> for CommandOutput {
    fn from(text: String) -> Self {
        Self { text, tripped_gates: Vec::new() }
    }
}
