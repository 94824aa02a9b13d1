//! Joins the two events of a span that is written as its beginning and its end.

use offlens_model::Position;
use offlens_readers::{ReadError, importing::refuse_above};
use rustc_hash::FxHashMap;

use super::{Dialect, event::Event};
use crate::trace::Interval;

/// Judged: the spans that are open at one time are nested, so a real trace has a few kilobytes of them.
const OPEN_BYTES: usize = 4 << 20;

pub struct OpenSpan {
    /// The event that began it.
    json: Box<str>,
    at: Position,
}

impl OpenSpan {
    pub fn give_to(self, dialect: &mut dyn Dialect, end: Option<i64>) -> Result<(), ReadError> {
        let event: Event = serde_json::from_str(&self.json).unwrap_or_default();
        let interval = event.start.microseconds_as_nanoseconds().zip(end).map(|(start, end)| Interval { start, end });
        dialect.read_span(&event, interval, self.at)
    }
}

#[derive(Default)]
pub struct OpenSpans {
    /// By `pid` and `tid`. The innermost span is the last.
    by_lane: FxHashMap<(String, String), Vec<OpenSpan>>,
    bytes: usize,
}

fn lane(event: &Event) -> (String, String) {
    (event.pid.text().into(), event.tid.text().into())
}

impl OpenSpans {
    pub fn begin(&mut self, event: &Event, json: &str, at: Position) -> Result<(), ReadError> {
        self.bytes += json.len();
        self.by_lane.entry(lane(event)).or_default().push(OpenSpan { json: json.into(), at });
        refuse_above(OPEN_BYTES, self.bytes, "bytes of events that have begun and not ended", at)
    }

    /// `None` where the span began before the trace did.
    pub fn end(&mut self, event: &Event) -> Option<OpenSpan> {
        let lane = lane(event);
        let spans = self.by_lane.get_mut(&lane)?;
        let span = spans.pop()?;
        if spans.is_empty() {
            self.by_lane.remove(&lane);
        }
        self.bytes -= span.json.len();
        Some(span)
    }

    pub fn into_unfinished(self) -> impl Iterator<Item = OpenSpan> {
        self.by_lane.into_values().flatten()
    }
}
