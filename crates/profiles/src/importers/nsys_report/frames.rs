//! Reads one frame after another.
//!
//! A plain frame is a length and a message. A packed one is two lengths, packed and unpacked, and a block of LZ4 that
//! holds a plain frame. Nothing marks which is which: that follows from the frame's place.

use std::{ops::Range, rc::Rc};

use offlens_readers::DataSource;

use super::problem::Problem;

/// Judged: a browser's tab can spare this. A frame of events is under a megabyte, and that of the session a few.
const LARGEST_PACKED_FRAME_BYTES: usize = 64 << 20;
const LARGEST_PLAIN_FRAME_BYTES: usize = 16 << 20;
/// LZ4 cannot pack more tightly.
const LARGEST_PACKING_RATIO: usize = 255;
const LONGEST_VARINT_BYTES: usize = 10;

const BAD_LENGTH: Problem = Problem::Unexpected("a block of it has an impossible length");
pub const TOO_LARGE: Problem = Problem::Unsupported("a block of it is too large to fit in memory");

pub struct Frames {
    source: Rc<dyn DataSource>,
    unread: Range<u64>,
}

impl Frames {
    pub fn new(source: Rc<dyn DataSource>, range: Range<u64>) -> Self {
        Self { source, unread: range }
    }

    pub fn position(&self) -> u64 {
        self.unread.start
    }

    pub fn is_at_end(&self) -> bool {
        self.unread.is_empty()
    }

    pub fn next_plain(&mut self) -> Result<Vec<u8>, Problem> {
        let length = self.read_length()?;
        self.read_bytes(length, LARGEST_PLAIN_FRAME_BYTES)
    }

    pub fn next_packed(&mut self) -> Result<Vec<u8>, Problem> {
        let (packed_length, length) = (self.read_length()?, self.read_length()?);
        let packed = self.read_bytes(packed_length, LARGEST_PACKED_FRAME_BYTES)?;
        if length / LARGEST_PACKING_RATIO > packed_length {
            return Err(BAD_LENGTH);
        }
        if length > LARGEST_PACKED_FRAME_BYTES {
            return Err(TOO_LARGE);
        }
        let mut frame = vec![0; length];
        if lz4_flex::block::decompress_into(&packed, &mut frame).ok() != Some(length) {
            return Err(Problem::Unexpected("a block of it cannot be unpacked"));
        }
        let mut message = &frame[..];
        if prost::decode_length_delimiter(&mut message)? != message.len() {
            return Err(BAD_LENGTH);
        }
        frame.drain(..length - message.len());
        Ok(frame)
    }

    fn read_length(&mut self) -> Result<usize, Problem> {
        let bytes = self.source.read_up_to(self.unread.start, LONGEST_VARINT_BYTES)?;
        let mut rest = &bytes[..];
        let length = prost::decode_length_delimiter(&mut rest)?;
        self.advance(bytes.len() - rest.len())?;
        Ok(length)
    }

    fn read_bytes(&mut self, length: usize, limit: usize) -> Result<Vec<u8>, Problem> {
        let start = self.unread.start;
        self.advance(length)?;
        if length > limit {
            return Err(TOO_LARGE);
        }
        Ok(self.source.read_up_to(start, length)?)
    }

    fn advance(&mut self, length: usize) -> Result<(), Problem> {
        let end = self.unread.start.checked_add(length as u64).filter(|&end| end <= self.unread.end);
        self.unread.start = end.ok_or(BAD_LENGTH)?;
        Ok(())
    }
}
