//! Writes compact JSON with each rule and each result on a line of its own, so that `grep` and `diff` work on it.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Serializer, ser::Formatter};

use super::schema::SarifLog;

/// `rules` and `results` are the only arrays that lie in exactly one other array, which is `runs`.
const DEPTH_OF_RULES_AND_RESULTS: usize = 2;

pub fn to_text(log: &SarifLog) -> String {
    let mut bytes = Vec::new();
    // Writing to memory fails only for a map with keys other than strings, and a `SarifLog` holds none.
    let _ = log.serialize(&mut Serializer::with_formatter(&mut bytes, LinePerResult::default()));
    String::from_utf8_lossy(&bytes).into_owned() + "\n"
}

#[derive(Default)]
struct LinePerResult {
    open_arrays: usize,
}

impl LinePerResult {
    fn separator(&self) -> &'static str {
        if self.open_arrays == DEPTH_OF_RULES_AND_RESULTS { "\n" } else { "" }
    }
}

impl Formatter for LinePerResult {
    fn begin_array<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open_arrays += 1;
        write!(writer, "[{}", self.separator())
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        if first {
            return Ok(());
        }
        write!(writer, ",{}", self.separator())
    }

    fn end_array<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        let separator = self.separator();
        self.open_arrays -= 1;
        write!(writer, "{separator}]")
    }
}
