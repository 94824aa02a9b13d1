//! Joins a line that a web page, a mail program or a compiler has wrapped.
//!
//! Only a format can tell that a line stops short, and that the next one is its rest. Its reader holds the first line
//! here, and gets it back when the next has come.

use offlens_model::Position;

use crate::line::Line;

/// How a line relates to the one that is held.
#[derive(Clone, Copy, PartialEq)]
pub enum Continuation {
    /// The line is one of its own.
    None,
    /// The wrapping has replaced a blank.
    AfterBlank,
    /// The wrapping has cut a word or a list.
    Directly,
}

#[derive(Default)]
pub struct LineJoiner {
    held: Option<JoinedLine>,
}

pub struct JoinedLine {
    pub text: String,
    /// The position of its first part.
    at: Position,
    /// Whether the line that was offered has become a part of it.
    pub took_offered_line: bool,
}

impl JoinedLine {
    pub fn as_line(&self) -> Line<'_> {
        Line { text: &self.text, at: self.at }
    }
}

impl LineJoiner {
    pub fn hold(&mut self, text: &str, at: Position) {
        self.held = Some(JoinedLine { text: text.into(), at, took_offered_line: false });
    }

    /// Gives back the held line, if there is one, with `next` appended if `continuation` of the held text says so.
    #[inline]
    pub fn offer(&mut self, next: &str, continuation: impl FnOnce(&str) -> Continuation) -> Option<JoinedLine> {
        let mut line = self.held.take()?;
        match continuation(&line.text) {
            Continuation::None => return Some(line),
            Continuation::AfterBlank => line.text.push(' '),
            Continuation::Directly => {}
        }
        line.text.push_str(next);
        line.took_offered_line = true;
        Some(line)
    }

    /// Gives back the held line as it is, because nothing can follow.
    pub fn release(&mut self) -> Option<JoinedLine> {
        self.held.take()
    }
}
