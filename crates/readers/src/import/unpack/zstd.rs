//! zstd, with any number of frames and skippable frames. <https://www.rfc-editor.org/rfc/rfc8878>
//!
//! ruzstd pulls its input, and cannot resume where that ran dry. So it is called only while a whole block is at hand, or
//! all the rest of the file.

use std::io::Read;

use ruzstd::decoding::{
    BlockDecodingStrategy, FrameDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError},
};

use super::{Decoder, Packing, damaged};
use crate::error::ReadError;

pub const ZSTD: Packing = Packing {
    name: "zstd",
    recognises: is_zstd,
    new_decoder: || Box::new(ZstdDecoder { piece: vec![0; BLOCK_BYTES], ..ZstdDecoder::default() }),
};

/// A file may begin with a skippable frame, as those of `pzstd` do.
pub fn is_zstd(start: &[u8]) -> bool {
    matches!(start, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

/// The most that a block holds, packed or unpacked.
const BLOCK_BYTES: usize = 128 << 10;
/// A block with its header before it and its frame's checksum behind it.
const LOOKAHEAD_BYTES: usize = 3 + BLOCK_BYTES + 4;

#[derive(Default)]
struct ZstdDecoder {
    frame: FrameDecoder,
    place: Place,
    /// Packed bytes, of which the first `used` are decoded.
    pending: Vec<u8>,
    used: usize,
    piece: Vec<u8>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    BetweenFrames,
    InFrame,
    InSkippableFrame {
        bytes_left: usize,
    },
}

impl Decoder for ZstdDecoder {
    fn next_piece(&mut self, packed: &mut &[u8], is_last: bool) -> Result<Option<&[u8]>, ReadError> {
        if self.place == Place::InFrame {
            let length = self.frame.read(&mut self.piece)?;
            if length > 0 {
                return Ok(Some(&self.piece[..length]));
            }
            if self.frame.is_finished() {
                self.end_frame()?;
            }
        }
        self.look_ahead(packed);
        let at_hand = self.pending.len() - self.used;
        if at_hand < LOOKAHEAD_BYTES && !is_last {
            return Ok(None);
        }
        if at_hand == 0 {
            return if self.place == Place::BetweenFrames { Ok(None) } else { Err(damaged(&ZSTD)) };
        }
        self.advance().map_err(explain)?;
        Ok(Some(&[]))
    }
}

impl ZstdDecoder {
    /// It fetches twice what a block needs, so that the rest is seldom moved.
    fn look_ahead(&mut self, packed: &mut &[u8]) {
        if packed.is_empty() || self.pending.len() - self.used >= LOOKAHEAD_BYTES {
            return;
        }
        self.pending.drain(..std::mem::take(&mut self.used));
        let (taken, rest) = packed.split_at(packed.len().min(2 * LOOKAHEAD_BYTES - self.pending.len()));
        self.pending.extend_from_slice(taken);
        *packed = rest;
    }

    /// Uses up a frame's header, a block, or what is at hand of a skippable frame.
    fn advance(&mut self) -> Result<(), FrameDecoderError> {
        let mut unused = &self.pending[self.used..];
        self.place = match self.place {
            Place::BetweenFrames => match self.frame.reset(&mut unused) {
                Ok(()) => Place::InFrame,
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                    skip(&mut unused, length as usize)
                }
                Err(error) => return Err(error),
            },
            Place::InFrame => {
                self.frame.decode_blocks(&mut unused, BlockDecodingStrategy::UptoBlocks(1))?;
                Place::InFrame
            }
            Place::InSkippableFrame { bytes_left } => skip(&mut unused, bytes_left),
        };
        self.used = self.pending.len() - unused.len();
        Ok(())
    }

    fn end_frame(&mut self) -> Result<(), ReadError> {
        self.place = Place::BetweenFrames;
        match self.frame.get_checksum_from_data() {
            Some(checksum) if self.frame.get_calculated_checksum() != Some(checksum) => Err(damaged(&ZSTD)),
            _ => Ok(()),
        }
    }
}

fn skip(unused: &mut &[u8], length: usize) -> Place {
    let skipped = length.min(unused.len());
    *unused = &unused[skipped..];
    if skipped == length { Place::BetweenFrames } else { Place::InSkippableFrame { bytes_left: length - skipped } }
}

fn explain(error: FrameDecoderError) -> ReadError {
    match error {
        FrameDecoderError::WindowSizeTooBig { max, .. } => ReadError(format!(
            "The zstd data needs more than the limit of {} MiB to unpack. Unpack it with `zstd -d --long=31 FILE`.",
            max >> 20
        )),
        FrameDecoderError::DictNotProvided { .. } => {
            ReadError("The zstd data was packed with a dictionary. Unpack it with `zstd -d -D DICTIONARY FILE`.".into())
        }
        _ => damaged(&ZSTD),
    }
}
