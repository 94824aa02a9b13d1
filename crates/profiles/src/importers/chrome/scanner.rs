//! Cuts a stream of trace JSON into its events and the other members of its outer object.
//!
//! This module steps over the outer brackets and commas alone. serde_json parses each value between them, from a buffer.
//! A value that the buffer does not yet hold whole is parsed again later.

use memchr::memchr_iter;
use offlens_model::units;
use offlens_readers::ReadError;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    event::Event,
    python_calls::{self, BrokenEvent},
};

pub const EVENTS_KEY: &str = "traceEvents";
/// The limit on one event or other member. Judged: the largest in real traces, a list of a job's process groups, is
/// far smaller.
const VALUE_BYTES: usize = 16 << 20;
/// Judged: a buffer of this size stays in the processor's cache.
const PIECE_BYTES: usize = 64 << 10;

pub enum Item<'a> {
    /// A key of the outer object, before its value is read.
    Key(&'a str),
    /// A key other than [`EVENTS_KEY`], with its value.
    Member(&'a str, &'a RawValue),
    /// An event, with its JSON.
    Event(&'a Event<'a>, &'a str),
}

pub type Listener<'a> = dyn FnMut(Item) -> Result<(), ReadError> + 'a;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    BeforeEndOfEvents,
    AfterEvents,
    FollowedByText,
}

/// What comes next.
#[derive(Default)]
enum Expected {
    #[default]
    Opening,
    Key,
    Colon(String),
    Value(String),
    /// An event of an array that is a member of the outer object.
    Event,
    /// An event of an array that is the whole file.
    BareEvent,
    Nothing,
}

/// Why no further item can be read.
enum Stop {
    NeedsMore,
    /// With the distance from the start of the item.
    Damaged(usize),
    TooLarge,
    Refused(ReadError),
}

#[derive(Default)]
pub struct Scanner {
    unread: Vec<u8>,
    /// The buffer doubles before it is parsed again, so that a long value in short chunks takes linear time.
    scan_at_length: usize,
    bytes_before: u64,
    line_breaks_before: u64,
    structure: Structure,
}

#[derive(Default)]
struct Structure {
    expected: Expected,
    has_closed_events: bool,
    has_text_after_end: bool,
}

impl Scanner {
    pub fn feed(&mut self, chunk: &[u8], listener: &mut Listener) -> Result<(), ReadError> {
        for piece in chunk.chunks(PIECE_BYTES) {
            self.unread.extend_from_slice(piece);
            if self.unread.len() >= self.scan_at_length {
                self.scan(listener)?;
            }
        }
        Ok(())
    }

    pub fn finish(&mut self, listener: &mut Listener) -> Result<Ending, ReadError> {
        self.scan(listener)?;
        Ok(if self.structure.has_text_after_end {
            Ending::FollowedByText
        } else if self.structure.has_closed_events {
            Ending::AfterEvents
        } else {
            Ending::BeforeEndOfEvents
        })
    }

    fn scan(&mut self, listener: &mut Listener) -> Result<(), ReadError> {
        // Text that ends in punctuation ends neither inside a number nor inside a character.
        let length = self.unread.iter().rposition(|byte| b"{}[],:".contains(byte)).map_or(0, |last| last + 1);
        let mut rest = as_text(&mut self.unread[..length]);
        let stop = loop {
            rest = rest.trim_ascii_start();
            match self.structure.read_next(rest, listener) {
                Ok(bytes) => rest = &rest[bytes..],
                Err(stop) => break stop,
            }
        };
        let mut bytes_read = length - rest.len();
        if let Expected::Nothing = self.structure.expected {
            self.structure.has_text_after_end |= !self.unread[bytes_read..].trim_ascii().is_empty();
            bytes_read = self.unread.len();
        }
        match stop {
            Stop::NeedsMore if self.unread.len() - bytes_read <= VALUE_BYTES => {}
            Stop::NeedsMore | Stop::TooLarge => return Err(too_large(&self.place(bytes_read))),
            Stop::Damaged(distance) => return Err(damaged(&self.place(bytes_read + distance))),
            Stop::Refused(error) => return Err(error),
        }
        self.line_breaks_before += memchr_iter(b'\n', &self.unread[..bytes_read]).count() as u64;
        self.bytes_before += bytes_read as u64;
        self.unread.drain(..bytes_read);
        self.scan_at_length = (2 * self.unread.len()).min(VALUE_BYTES + 1);
        Ok(())
    }

    fn place(&self, offset: usize) -> String {
        let line_breaks = memchr_iter(b'\n', &self.unread[..offset.min(self.unread.len())]).count() as u64;
        let (line, byte) = (self.line_breaks_before + line_breaks + 1, self.bytes_before + offset as u64 + 1);
        format!("line {} (byte {})", units::count(line), units::count(byte))
    }
}

impl Structure {
    /// Reads one mark of punctuation or one value from the start of `text`, and returns its length.
    fn read_next(&mut self, text: &str, listener: &mut Listener) -> Result<usize, Stop> {
        let first = text.chars().next().ok_or(Stop::NeedsMore)?;
        let mut length = first.len_utf8();
        match (&mut self.expected, first) {
            (Expected::Opening, '\u{feff}') | (Expected::Key | Expected::Event | Expected::BareEvent, ',') => {}
            (Expected::Event | Expected::BareEvent, '{') => length = read_event(text, listener)?,
            (Expected::Opening, '{') => self.expected = Expected::Key,
            (Expected::Opening, '[') => self.expected = Expected::BareEvent,
            (Expected::Key, '"') => {
                let key;
                (key, length) = parse::<String>(text)?;
                listener(Item::Key(&key)).map_err(Stop::Refused)?;
                self.expected = Expected::Colon(key);
            }
            (Expected::Colon(key), ':') => self.expected = Expected::Value(std::mem::take(key)),
            (Expected::Value(key), '[') if key == EVENTS_KEY => self.expected = Expected::Event,
            (Expected::Value(key), _) if key != EVENTS_KEY => {
                let value;
                (value, length) = parse::<&RawValue>(text)?;
                listener(Item::Member(key, value)).map_err(Stop::Refused)?;
                self.expected = Expected::Key;
            }
            (Expected::Event, ']') => (self.expected, self.has_closed_events) = (Expected::Key, true),
            (Expected::BareEvent, ']') | (Expected::Key, '}') => {
                (self.expected, self.has_closed_events) = (Expected::Nothing, true);
            }
            (Expected::Nothing, _) => return Err(Stop::NeedsMore),
            _ => return Err(Stop::Damaged(0)),
        }
        Ok(length)
    }
}

fn read_event(text: &str, listener: &mut Listener) -> Result<usize, Stop> {
    match parse::<Event>(text) {
        Ok((event, length)) => listener(Item::Event(&event, &text[..length])).map(|()| length).map_err(Stop::Refused),
        Err(Stop::Damaged(distance)) => match python_calls::examine(text, distance) {
            BrokenEvent::PythonCall { length } => Ok(length),
            BrokenEvent::UnfinishedPythonCall => Err(Stop::NeedsMore),
            BrokenEvent::Other => Err(Stop::Damaged(distance)),
        },
        Err(stop) => Err(stop),
    }
}

/// The value at the start of `text`, and its length.
fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<(T, usize), Stop> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    match values.next().ok_or(Stop::NeedsMore)? {
        Ok(_) if values.byte_offset() > VALUE_BYTES => Err(Stop::TooLarge),
        Ok(value) => Ok((value, values.byte_offset())),
        Err(error) if error.is_eof() => Err(Stop::NeedsMore),
        Err(error) => {
            let earlier_lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
            Err(Stop::Damaged((earlier_lines.map(str::len).sum::<usize>() + error.column()).saturating_sub(1)))
        }
    }
}

/// Profilers copy names into the file unchecked. A question mark takes the place of each byte that is not UTF-8.
fn as_text(bytes: &mut [u8]) -> &str {
    let mut checked = 0;
    while let Err(error) = str::from_utf8(&bytes[checked..]) {
        checked += error.valid_up_to();
        bytes[checked] = b'?';
    }
    str::from_utf8(bytes).unwrap_or_default()
}

/// The parser's own message is left out, because it can quote the file.
fn damaged(place: &str) -> ReadError {
    ReadError(format!(
        "The trace is not valid JSON at {place}. Copy the file again, or correct that place in an editor."
    ))
}

fn too_large(place: &str) -> ReadError {
    ReadError(format!(
        "The value that starts at {place} is longer than the limit of {} MiB. If the file is damaged there, copy it again.",
        VALUE_BYTES >> 20
    ))
}
