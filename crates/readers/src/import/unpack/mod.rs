//! Unpacks a file as it arrives, a piece at a time, so that a small chunk never becomes a large buffer.

mod gzip;
mod zstd;

use offlens_model::limits;

pub use self::{
    gzip::GZIP,
    zstd::{ZSTD, is_zstd},
};
use crate::error::ReadError;

pub const ALL_PACKINGS: &[Packing] = &[GZIP, ZSTD];
/// So many bytes tell every packing from the others.
pub const SIGNATURE_BYTES: usize = 4;

/// A way in which files are packed.
pub struct Packing {
    /// Also the name of its command.
    name: &'static str,
    pub recognises: fn(start: &[u8]) -> bool,
    new_decoder: fn() -> Box<dyn Decoder>,
}

trait Decoder {
    /// Does what [`Unpacker::next_piece`] does, without limits.
    fn next_piece(&mut self, packed: &mut &[u8], is_last: bool) -> Result<Option<&[u8]>, ReadError>;
}

fn damaged(packing: &Packing) -> ReadError {
    let name = packing.name;
    ReadError(format!(
        "The {name} data is cut short or damaged. Copy the file again. If it is a log, `{name} -dc < FILE > \
         log.txt` recovers the text before the damage."
    ))
}

/// Unpacks one file, within the limits on its size.
pub struct Unpacker {
    name: &'static str,
    decoder: Box<dyn Decoder>,
    packed_bytes: u64,
    unpacked_bytes: u64,
}

impl Unpacker {
    pub fn new(packing: &Packing) -> Self {
        Self { name: packing.name, decoder: (packing.new_decoder)(), packed_bytes: 0, unpacked_bytes: 0 }
    }

    /// Takes bytes off the front of `packed`, and gives the next piece of the content, which may be empty.
    ///
    /// `None` asks for the next chunk. If `is_last` says that there is no other, it means that the content is complete.
    pub fn next_piece(&mut self, packed: &mut &[u8], is_last: bool) -> Result<Option<&[u8]>, ReadError> {
        let offered = packed.len();
        let piece = self.decoder.next_piece(packed, is_last)?;
        self.packed_bytes += (offered - packed.len()) as u64;
        self.unpacked_bytes += piece.map_or(0, <[u8]>::len) as u64;
        let allowed_by_ratio = limits::UNPACKED_FREELY + limits::PACKING_RATIO * self.packed_bytes;
        if self.unpacked_bytes > allowed_by_ratio.min(limits::UNPACKED_BYTES) {
            return Err(ReadError(format!(
                "The {} data unpacks to more than the limit of {} GiB, or of {} times its own size. If it is a log or \
                 a profile, unpack it first.",
                self.name,
                limits::UNPACKED_BYTES >> 30,
                limits::PACKING_RATIO
            )));
        }
        Ok(piece)
    }
}
