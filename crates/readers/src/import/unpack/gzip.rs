//! gzip, with any number of members.

use std::io::Write;

use flate2::write::MultiGzDecoder;

use super::{Decoder, Packing, damaged};
use crate::error::ReadError;

pub const GZIP: Packing = Packing {
    name: "gzip",
    recognises: |start| start.starts_with(b"\x1f\x8b"),
    new_decoder: || Box::new(GzipDecoder { decoder: MultiGzDecoder::new(Vec::new()), is_finished: false }),
};

struct GzipDecoder {
    decoder: MultiGzDecoder<Vec<u8>>,
    is_finished: bool,
}

impl Decoder for GzipDecoder {
    fn next_piece(&mut self, packed: &mut &[u8], is_last: bool) -> Result<Option<&[u8]>, ReadError> {
        self.decoder.get_mut().clear();
        if !packed.is_empty() {
            let Ok(taken @ 1..) = self.decoder.write(packed) else { return Err(damaged(&GZIP)) };
            *packed = &packed[taken..];
        } else if is_last && !self.is_finished {
            self.decoder.try_finish().map_err(|_| damaged(&GZIP))?;
            self.is_finished = true;
        } else {
            return Ok(None);
        }
        Ok(Some(self.decoder.get_ref()))
    }
}
