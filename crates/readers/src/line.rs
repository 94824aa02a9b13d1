//! A log line as readers see it.

use offlens_model::{Evidence, Position, record::Citation};

/// One line without its ending, colour codes, rank and time prefixes, and trailing blanks.
/// Indentation is kept, since some formats nest by it. No reader may assume that it starts at zero.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    pub at: Position,
}

impl<'a> Line<'a> {
    /// The text without its indentation.
    pub fn trimmed(&self) -> &'a str {
        self.text.trim_ascii_start()
    }

    /// The line as a recorder takes it. This copies nothing.
    pub fn cite(&self) -> Citation<'a> {
        Citation { at: self.at, text: self.text }
    }

    /// An excerpt to keep. This allocates, so it is not for every line of a trace.
    pub fn evidence(&self) -> Evidence {
        self.cite().evidence()
    }
}

/// Cites a line of which only the excerpt was kept.
pub fn cite_evidence(evidence: &Evidence) -> Citation<'_> {
    Citation { at: evidence.at, text: &evidence.text }
}
