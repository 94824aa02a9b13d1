//! A finding's advice as edits to source files.

use std::{borrow::Cow, ops::Range};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    /// They are made together or not at all, and no two overlap. A paste has no exact bytes, so its fix has only a diff.
    pub edits: Vec<Edit>,
    pub applicability: Applicability,
    pub diff: Diff,
}

/// A unified diff, for `git apply` or `patch -p1`. It quotes the files exactly, so it need not be UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub bytes: Vec<u8>,
}

impl Diff {
    /// The text for display. A file must be written from `bytes`.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }
}

/// Replaces a range of a source file's exact bytes. An empty range inserts, and an empty text deletes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// The file, as an index into the report's inputs. That input's name is the file's path.
    pub input: u32,
    pub bytes: Range<u64>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Applicability {
    /// The source proves that the edits keep the program's results.
    Safe,
    /// The edits keep the program's results only if the finding's `condition` holds.
    Conditional,
}

impl Applicability {
    pub fn word(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::Conditional => "conditional",
        }
    }
}
