//! Nsight Systems' reports: `.nsys-rep`, and `.qdrep` before 2021.4.
//!
//! The layout is not documented. It was mapped by comparing reports with their SQLite exports. So the reader checks
//! each count that the file states, and refuses a file that differs from what is known.
//!
//! A table at the end of the file lists its sections. The one with the events is a row of frames, each of one message:
//! the session, a header with counts, the events, the strings, the names of the threads, and the machine's GPUs.

mod events;
mod frames;
mod layout;
mod messages;
mod problem;
mod session;
mod strings;

use std::rc::Rc;

use offlens_model::Input;
use offlens_readers::{
    DataSource, ImportStep, RandomAccessImport, ReadError,
    importing::{Access, Importer},
};

use self::{events::EventReader, frames::Frames, layout::Layout, messages::Header, problem::Problem, strings::Strings};
use super::{nsight_systems::NsysTrace, protobuf::entries};
use crate::trace::{Replay, SHARE_OF_READING};

pub const IMPORTER: Importer = Importer {
    recognises: |start| start.head.starts_with(b"NVIDIA Tegra Profiler Report"),
    access: Access::Random(|name, source| Box::new(ReportImport { name: name.into(), source, stage: Stage::Unopened })),
};

/// Judged: a browser reads so many unpacked bytes of events in a tenth of a second.
const BYTES_PER_STEP: usize = 4 << 20;
/// The field of a frame that holds its events. The other holds counters of the system, which are not read.
const EVENT_FIELD: usize = 1;

struct ReportImport {
    name: String,
    source: Rc<dyn DataSource>,
    stage: Stage,
}

enum Stage {
    Unopened,
    Reading(Box<OpenReport>),
    Replaying(Box<Replay>),
}

impl RandomAccessImport for ReportImport {
    fn step(&mut self) -> Result<ImportStep, ReadError> {
        let size = self.source.size()?;
        self.stage = match std::mem::replace(&mut self.stage, Stage::Unopened) {
            Stage::Unopened => Stage::Reading(Box::new(OpenReport::open(&self.source)?)),
            Stage::Reading(mut report) if !report.frames.is_at_end() => {
                report.read_some_frames()?;
                Stage::Reading(report)
            }
            Stage::Reading(report) => {
                let input = Input { name: self.name.as_str().into(), bytes: size, ..Input::default() };
                Stage::Replaying(Box::new(report.finish()?.into_replay(input)))
            }
            Stage::Replaying(mut replay) => match replay.step() {
                Some(profile) => return Ok(ImportStep::Finished(profile)),
                None => Stage::Replaying(replay),
            },
        };
        let bytes_done = match &self.stage {
            Stage::Unopened => 0,
            Stage::Reading(report) => (SHARE_OF_READING * report.frames.position() as f64) as u64,
            Stage::Replaying(replay) => replay.bytes_done(),
        };
        Ok(ImportStep::Unfinished { bytes_done })
    }
}

struct OpenReport {
    /// The frames of events that are still to be read.
    frames: Frames,
    events: EventReader,
    stated_events: u64,
}

impl OpenReport {
    fn open(source: &Rc<dyn DataSource>) -> Result<Self, Problem> {
        let layout = Layout::read(&**source)?;
        let mut frames = Frames::new(source.clone(), layout.before_strings);
        let mut trace = NsysTrace::default();
        trace.session = session::read(&frames.next_plain()?)?;
        let header: Header = messages::decode(&frames.next_plain()?)?;

        let mut later_frames = Frames::new(source.clone(), layout.from_strings);
        let strings = Strings::read(&mut later_frames, header.strings)?;
        trace.session.gpus = session::read_gpus(&mut later_frames, &header)?;
        Ok(Self { frames, events: EventReader::new(trace, strings), stated_events: header.events })
    }

    fn read_some_frames(&mut self) -> Result<(), Problem> {
        let mut bytes_read = 0;
        while bytes_read < BYTES_PER_STEP && !self.frames.is_at_end() {
            let frame = self.frames.next_packed()?;
            for event in entries(&frame, EVENT_FIELD) {
                self.events.read(event?)?;
            }
            bytes_read += frame.len();
        }
        Ok(())
    }

    fn finish(self) -> Result<NsysTrace, Problem> {
        if self.events.count() != self.stated_events {
            return Err(Problem::Unexpected("it does not contain as many events as it says"));
        }
        Ok(self.events.into_trace())
    }
}
