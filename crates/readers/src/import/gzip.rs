//! Unpacks gzip as it arrives, a little at a time, so that a small chunk never becomes a large buffer.

use std::io::Write;

use flate2::write::MultiGzDecoder;
use offlens_model::limits;

use super::stream::UnpackedStream;
use crate::error::ReadError;

pub const SIGNATURE: &[u8] = b"\x1f\x8b";

pub fn is_gzip(start: &[u8]) -> bool {
    start.starts_with(SIGNATURE)
}

pub struct Unpacker {
    decoder: MultiGzDecoder<Vec<u8>>,
    packed: u64,
    unpacked: u64,
}

impl Default for Unpacker {
    fn default() -> Self {
        Self { decoder: MultiGzDecoder::new(Vec::new()), packed: 0, unpacked: 0 }
    }
}

fn damaged() -> ReadError {
    ReadError(
        "The gzip data is cut short or damaged. `gzip -dc < FILE > log.txt` recovers the text before that point."
            .into(),
    )
}

impl Unpacker {
    pub fn feed(&mut self, mut chunk: &[u8], content: &mut UnpackedStream) -> Result<(), ReadError> {
        while !chunk.is_empty() && content.wants_more() {
            let Ok(taken @ 1..) = self.decoder.write(chunk) else { return Err(damaged()) };
            chunk = &chunk[taken..];
            self.packed += taken as u64;
            self.pass_on(content)?;
        }
        Ok(())
    }

    fn pass_on(&mut self, content: &mut UnpackedStream) -> Result<(), ReadError> {
        let text = self.decoder.get_mut();
        self.unpacked += text.len() as u64;
        let allowed_by_ratio = limits::UNPACKED_FREELY + limits::PACKING_RATIO * self.packed;
        if self.unpacked > allowed_by_ratio.min(limits::UNPACKED_BYTES) {
            return Err(ReadError(format!(
                "The gzip data unpacks to more than the limit of {} GiB, or of {} times its own size. If it is a log, unpack it first.",
                limits::UNPACKED_BYTES >> 30,
                limits::PACKING_RATIO
            )));
        }
        content.feed(text)?;
        text.clear();
        Ok(())
    }

    pub fn finish(mut self, content: &mut UnpackedStream) -> Result<(), ReadError> {
        if content.wants_more() {
            self.decoder.try_finish().map_err(|_| damaged())?;
        }
        self.pass_on(content)
    }
}
