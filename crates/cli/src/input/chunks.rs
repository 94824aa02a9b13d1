//! Hands out an input in chunks. A second thread can fetch the next chunks while one is used.

use std::{
    io::{self, Read},
    ops::ControlFlow,
    sync::mpsc::{self, Receiver, Sender},
    thread::{self, Scope},
};

use anyhow::Result;

/// Judged: a chunk of this size leaves the readers' own data in the processor's cache.
const CHUNK_BYTES: u64 = 256 << 10;
/// Judged: so many chunks in hand bridge a pause of the file system.
const CHUNKS_AHEAD: usize = 8;

/// Gives `consume` one chunk after another, until the input ends or it says to stop.
pub fn for_each(mut input: impl Read, mut consume: impl FnMut(&[u8]) -> Result<ControlFlow<()>>) -> Result<()> {
    let mut chunk = refill(Vec::new(), &mut input)?;
    while !chunk.is_empty() && consume(&chunk)?.is_continue() {
        chunk = refill(chunk, &mut input)?;
    }
    Ok(())
}

/// The same as [`for_each`], while a second thread reads ahead.
pub fn for_each_reading_ahead(
    mut input: impl Read + Send,
    mut consume: impl FnMut(&[u8]) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let with_thread = thread::scope(|scope| {
        let read_ahead = ReadAhead::start(scope, &mut input).ok()?;
        Some(read_ahead.for_each(&mut consume))
    });
    // A login node may refuse the thread.
    with_thread.unwrap_or_else(|| for_each(input, consume))
}

/// Replaces the content of `chunk` with the next bytes. It is empty at the end of the input.
fn refill(mut chunk: Vec<u8>, input: &mut impl Read) -> io::Result<Vec<u8>> {
    chunk.clear();
    chunk.reserve(CHUNK_BYTES as usize);
    input.take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    Ok(chunk)
}

/// A few buffers go round between the thread that fills them and the one that uses them. Dropping this ends the former.
struct ReadAhead {
    filled_chunks: Receiver<io::Result<Vec<u8>>>,
    used_chunks: Sender<Vec<u8>>,
}

impl ReadAhead {
    fn start<'scope>(scope: &'scope Scope<'scope, '_>, input: &'scope mut (impl Read + Send)) -> io::Result<Self> {
        let (used_chunks, chunks_to_refill) = mpsc::channel();
        let (filled_sender, filled_chunks) = mpsc::channel();
        thread::Builder::new().spawn_scoped(scope, move || {
            let new_chunks = vec![Vec::new(); CHUNKS_AHEAD];
            for chunk in new_chunks.into_iter().chain(chunks_to_refill) {
                if filled_sender.send(refill(chunk, input)).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { filled_chunks, used_chunks })
    }

    fn for_each(self, mut consume: impl FnMut(&[u8]) -> Result<ControlFlow<()>>) -> Result<()> {
        for chunk in &self.filled_chunks {
            let chunk = chunk?;
            if chunk.is_empty() || consume(&chunk)?.is_break() {
                break;
            }
            self.used_chunks.send(chunk)?;
        }
        Ok(())
    }
}
