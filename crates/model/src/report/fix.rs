//! A finding's advice as edits to source files.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    /// They are made together or not at all, and no two overlap.
    pub edits: Vec<Edit>,
    pub applicability: Applicability,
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
