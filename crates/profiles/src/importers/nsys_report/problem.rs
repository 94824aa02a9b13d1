//! Why a report cannot be read, and what to do about it.

use std::io;

use offlens_model::commands;
use offlens_readers::ReadError;

use crate::importers::protobuf::Malformed;

/// Each text is a clause of our own about the report.
#[derive(Debug)]
pub enum Problem {
    Cut,
    /// Damage, or a layout that is not known. The bytes cannot tell which.
    Unexpected(&'static str),
    /// Sound as far as can be seen, but not of a form that has been checked against an export.
    Unsupported(&'static str),
    Other(ReadError),
}

impl From<Problem> for ReadError {
    fn from(problem: Problem) -> Self {
        let export = format!("Export it with `{}`, and open that file.", commands::NSYS_EXPORT);
        Self(match problem {
            Problem::Cut => {
                "This Nsight Systems report is cut short: its end is missing. Copy it again. If the job was \
                             killed while the report was written, profile again."
                    .into()
            }
            Problem::Unexpected(what) => format!(
                "This Nsight Systems report is damaged, or of a version that offlens does not know: {what}. {export}"
            ),
            Problem::Unsupported(what) => format!("offlens cannot read this Nsight Systems report: {what}. {export}"),
            Problem::Other(error) => return error,
        })
    }
}

impl From<ReadError> for Problem {
    fn from(error: ReadError) -> Self {
        Self::Other(error)
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Other(error.into())
    }
}

impl From<Malformed> for Problem {
    fn from(_: Malformed) -> Self {
        Self::Unexpected("one of its records cannot be decoded")
    }
}

impl From<prost::DecodeError> for Problem {
    fn from(_: prost::DecodeError) -> Self {
        Malformed.into()
    }
}
