//! The one error of this crate.

use std::{fmt, io};

/// Why an input cannot be read at all, as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError(pub String);

impl ReadError {
    /// The input holds a format whose reader this build leaves out. A build with every reader must read it again.
    pub fn reader_missing() -> Self {
        Self("This build of offlens lacks the reader for one of the formats in the input.".into())
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ReadError {}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}
