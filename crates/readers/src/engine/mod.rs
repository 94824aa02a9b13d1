//! From bytes to readers: `gzip` -> `framing` -> `router` -> `prefix` -> `lanes` -> `dispatch`.

mod accounting;
mod binary;
mod cleaning;
mod detection;
mod dispatch;
mod framing;
mod gzip;
mod lanes;
mod line_starts;
mod prefix;
mod router;

use std::fmt;

use offlens_model::Profile;

use self::{framing::Framer, gzip::Unpacker};

/// Why an input cannot be read at all, as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError(pub String);

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ReadError {}

/// Reads one file or paste, plain or gzipped. The profiles of several are joined by [`Profile::merge`].
pub struct Parser {
    framer: Framer,
    packing: Packing,
}

enum Packing {
    /// Holds the first byte, if that is all there has been.
    Unknown(Option<u8>),
    Plain,
    Gzip(Box<Unpacker>),
}

impl Parser {
    pub fn new(name: &str) -> Self {
        Self { framer: Framer::new(name), packing: Packing::Unknown(None) }
    }

    pub fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        match self.packing {
            Packing::Plain => self.framer.feed(chunk),
            Packing::Gzip(ref mut unpacker) => unpacker.feed(chunk, &mut self.framer),
            Packing::Unknown(held) => {
                let mut bytes = held.iter().chain(chunk).copied();
                self.packing = match (bytes.next(), bytes.next()) {
                    (Some(0x1f), Some(0x8b)) => Packing::Gzip(Box::default()),
                    (Some(_), Some(_)) => Packing::Plain,
                    (first, _) => {
                        self.packing = Packing::Unknown(first);
                        return Ok(());
                    }
                };
                self.feed(held.as_slice())?;
                self.feed(chunk)
            }
        }
    }

    /// False once the input is known to be binary. The rest need not be fed.
    pub fn wants_more(&self) -> bool {
        self.framer.wants_more()
    }

    pub fn finish(mut self) -> Result<Profile, ReadError> {
        match self.packing {
            Packing::Unknown(held) => self.framer.feed(held.as_slice())?,
            Packing::Plain => {}
            Packing::Gzip(unpacker) => unpacker.finish(&mut self.framer)?,
        }
        self.framer.finish()
    }
}

/// Reads an input that is all in memory.
pub fn read(name: &str, bytes: &[u8]) -> Result<Profile, ReadError> {
    let mut parser = Parser::new(name);
    parser.feed(bytes)?;
    parser.finish()
}
