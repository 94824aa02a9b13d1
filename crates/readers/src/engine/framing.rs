//! Cuts bytes into lines, wherever the chunks in which they arrive begin and end.

use memchr::{memchr, memchr_iter, memrchr};
use offlens_model::{Profile, limits};

use super::{
    cleaning::{as_clean_text, clean},
    router::Router,
};
use crate::{
    error::ReadError,
    on_demand::{HAS_EVERY_READER, may_hold_mangled_name},
};

/// Judged: text is checked this much at a time, so that it is still in the processor's first cache when it is read.
const BLOCK_BYTES: usize = 32 << 10;

/// A carriage return usually comes from a progress bar, and ends no line. It does where the input has no line feed, or
/// none within the limit on a line's length.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineEnds {
    NotSeenYet,
    LineFeed,
    CarriageReturn,
}

pub struct LineEngine {
    router: Router,
    line_ends: LineEnds,
    /// The start of a line whose end has not arrived, up to the limit on a line's length.
    partial_line: Vec<u8>,
    /// The length of that line so far, with the bytes past the limit.
    partial_line_bytes: u64,
    /// A buffer that is used again for every line that needs cleaning.
    cleaned_line: String,
}

impl LineEngine {
    pub fn new(name: &str) -> Self {
        Self {
            router: Router::new(name),
            line_ends: LineEnds::NotSeenYet,
            partial_line: Vec::new(),
            partial_line_bytes: 0,
            cleaned_line: String::new(),
        }
    }

    pub fn read_chunk(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        for block in chunk.chunks(BLOCK_BYTES) {
            if self.line_ends == LineEnds::NotSeenYet {
                self.look_for_line_feed(block)?;
            }
            if self.line_ends == LineEnds::CarriageReturn {
                self.read_block(&with_line_feeds(block))?;
            } else {
                self.read_block(block)?;
            }
        }
        Ok(())
    }

    fn look_for_line_feed(&mut self, block: &[u8]) -> Result<(), ReadError> {
        let room = limits::LINE_BYTES - self.partial_line.len();
        let within_limit = &block[..block.len().min(room)];
        if memchr(b'\n', within_limit).is_some() {
            self.line_ends = LineEnds::LineFeed;
        } else if block.len() > room {
            return self.decide_without_line_feed(within_limit);
        }
        Ok(())
    }

    /// All the input so far is in the partial line, and `next_bytes` will follow it.
    fn decide_without_line_feed(&mut self, next_bytes: &[u8]) -> Result<(), ReadError> {
        if !self.partial_line.contains(&b'\r') && !next_bytes.contains(&b'\r') {
            self.line_ends = LineEnds::LineFeed;
            return Ok(());
        }
        self.line_ends = LineEnds::CarriageReturn;
        self.partial_line_bytes = 0;
        let start_of_input = std::mem::take(&mut self.partial_line);
        self.read_block(&with_line_feeds(&start_of_input))
    }

    fn read_block(&mut self, mut block: &[u8]) -> Result<(), ReadError> {
        if self.partial_line_bytes > 0 {
            let Some(line_end) = memchr(b'\n', block) else { return self.extend_partial_line(block) };
            self.extend_partial_line(&block[..=line_end])?;
            self.read_partial_line()?;
            block = &block[line_end + 1..];
        }
        let after_last_line = memrchr(b'\n', block).map_or(0, |line_end| line_end + 1);
        let (whole_lines, rest) = block.split_at(after_last_line);
        self.read_whole_lines(whole_lines)?;
        self.extend_partial_line(rest)
    }

    /// Most blocks need no cleaning at all, and one check of the block spares that of each line.
    fn read_whole_lines(&mut self, lines: &[u8]) -> Result<(), ReadError> {
        require_demangler_for(lines)?;
        let clean_text = as_clean_text(lines);
        let mut start = 0;
        for end in memchr_iter(b'\n', lines) {
            let length = (end + 1 - start) as u64;
            match clean_text {
                Some(text) => self.router.read_line(&text[start..end], length)?,
                None => self.clean_and_read_line(&lines[start..end], length)?,
            }
            start = end + 1;
        }
        Ok(())
    }

    fn extend_partial_line(&mut self, piece: &[u8]) -> Result<(), ReadError> {
        self.partial_line_bytes += piece.len() as u64;
        if self.partial_line_bytes > limits::ENDLESS_LINE_BYTES {
            let limit = limits::ENDLESS_LINE_BYTES >> 20;
            return Err(ReadError(format!(
                "A line is longer than the limit of {limit} MiB, so this input is not a log."
            )));
        }
        let room = limits::LINE_BYTES - self.partial_line.len();
        self.partial_line.extend_from_slice(&piece[..piece.len().min(room)]);
        Ok(())
    }

    /// Reads the partial line, whose end has now come.
    fn read_partial_line(&mut self) -> Result<(), ReadError> {
        let mut line = std::mem::take(&mut self.partial_line);
        let length = std::mem::take(&mut self.partial_line_bytes);
        require_demangler_for(&line)?;
        if length > line.len() as u64 {
            self.router.skip_overlong_line(&String::from_utf8_lossy(&line), length)?;
        } else {
            self.clean_and_read_line(&line, length)?;
        }
        // The next partial line uses the same memory.
        line.clear();
        self.partial_line = line;
        Ok(())
    }

    fn clean_and_read_line(&mut self, bytes: &[u8], length: u64) -> Result<(), ReadError> {
        let bytes = bytes.trim_ascii_end();
        if let Some(text) = as_clean_text(bytes) {
            return self.router.read_line(text, length);
        }
        clean(&String::from_utf8_lossy(bytes), &mut self.cleaned_line);
        self.router.read_overwritten_line(&self.cleaned_line, length)
    }

    pub fn into_profile(mut self) -> Result<Profile, ReadError> {
        if self.line_ends == LineEnds::NotSeenYet {
            self.decide_without_line_feed(&[])?;
        }
        if self.partial_line_bytes > 0 {
            self.read_partial_line()?;
        }
        self.router.finish()
    }
}

fn with_line_feeds(text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect()
}

fn require_demangler_for(text: &[u8]) -> Result<(), ReadError> {
    if !HAS_EVERY_READER && may_hold_mangled_name(text) { Err(ReadError::reader_missing()) } else { Ok(()) }
}
