//! Cuts bytes into lines, and cleans them of what terminals, editors and web pages add.

use memchr::{memchr, memchr_iter, memchr2, memchr3, memrchr};
use offlens_model::{Profile, limits};

use super::{ReadError, binary, router::Router};

/// Text is checked this much at a time, so that it is still in the cache when it is read.
const BLOCK_BYTES: usize = 32 << 10;

pub struct Framer {
    router: Router,
    /// The first bytes, by which a binary file is known.
    head: Vec<u8>,
    /// What to tell the user of a binary file.
    binary: Option<&'static str>,
    /// The start of a line whose end has not arrived, and the length of all of it so far.
    partial: Vec<u8>,
    partial_bytes: u64,
    cleaned: String,
}

impl Framer {
    pub fn new(name: &str) -> Self {
        let router = Router::new(name);
        Self { router, head: Vec::new(), binary: None, partial: Vec::new(), partial_bytes: 0, cleaned: String::new() }
    }

    pub fn wants_more(&self) -> bool {
        self.binary.is_none()
    }

    pub fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        let missing = binary::HEAD_BYTES - self.head.len();
        if missing > 0 {
            self.head.extend_from_slice(&chunk[..missing.min(chunk.len())]);
            if self.head.len() == binary::HEAD_BYTES {
                self.binary = binary::advice(&self.head);
            }
        }
        if self.wants_more() { chunk.chunks(BLOCK_BYTES).try_for_each(|block| self.block(block)) } else { Ok(()) }
    }

    fn block(&mut self, mut block: &[u8]) -> Result<(), ReadError> {
        if self.partial_bytes > 0 {
            let Some(end) = memchr(b'\n', block) else { return self.hold(block) };
            self.hold(&block[..=end])?;
            self.release()?;
            block = &block[end + 1..];
        }
        let (lines, rest) = block.split_at(memrchr(b'\n', block).map_or(0, |end| end + 1));
        self.whole_lines(lines)?;
        self.hold(rest)
    }

    fn whole_lines(&mut self, lines: &[u8]) -> Result<(), ReadError> {
        let plain = as_plain(lines);
        let mut start = 0;
        for end in memchr_iter(b'\n', lines) {
            let length = (end + 1 - start) as u64;
            match plain {
                Some(text) => self.router.line(&text[start..end], length)?,
                None => self.any_line(&lines[start..end], length)?,
            }
            start = end + 1;
        }
        Ok(())
    }

    fn hold(&mut self, piece: &[u8]) -> Result<(), ReadError> {
        self.partial_bytes += piece.len() as u64;
        if self.partial_bytes > limits::ENDLESS_LINE_BYTES {
            let limit = limits::ENDLESS_LINE_BYTES >> 20;
            return Err(ReadError(format!(
                "A line runs on for more than the limit of {limit} MiB, so this is no log."
            )));
        }
        self.partial.extend_from_slice(&piece[..piece.len().min(limits::LINE_BYTES - self.partial.len())]);
        Ok(())
    }

    fn release(&mut self) -> Result<(), ReadError> {
        let (mut line, length) = (std::mem::take(&mut self.partial), std::mem::take(&mut self.partial_bytes));
        if length > line.len() as u64 {
            self.router.overlong_line(&String::from_utf8_lossy(&line), length)?;
        } else {
            self.any_line(line.trim_ascii_end(), length)?;
        }
        line.clear();
        self.partial = line;
        Ok(())
    }

    fn any_line(&mut self, bytes: &[u8], length: u64) -> Result<(), ReadError> {
        let bytes = bytes.trim_ascii_end();
        if let Some(text) = as_plain(bytes) {
            return self.router.line(text, length);
        }
        clean(&String::from_utf8_lossy(bytes), &mut self.cleaned);
        self.router.overwritten_line(&self.cleaned, length)
    }

    pub fn finish(mut self) -> Result<Profile, ReadError> {
        if let Some(advice) = binary::advice(&self.head) {
            return Ok(self.router.refuse(advice));
        }
        if self.partial_bytes > 0 {
            self.release()?;
        }
        self.router.finish()
    }
}

/// The text, if it needs no cleaning.
fn as_plain(bytes: &[u8]) -> Option<&str> {
    // Every character that is cleaned begins with one of these bytes. In wasm this is quicker than `is_ascii`.
    let plain = memchr3(0xc2, 0xe2, 0xef, bytes).is_none() && memchr2(0x1b, b'\r', bytes).is_none();
    plain.then(|| str::from_utf8(bytes).ok()).flatten()
}

/// Drops escape sequences and invisible marks, and makes every kind of space a blank.
fn clean(text: &str, cleaned: &mut String) {
    cleaned.clear();
    let mut chars = text.chars();
    while let Some(char) = chars.next() {
        match char {
            '\x1b' => skip_escape(&mut chars),
            '\u{feff}' | '\u{200b}' => {}
            '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' => cleaned.push(' '),
            '‘' | '’' => cleaned.push('\''),
            '“' | '”' => cleaned.push('"'),
            '–' | '−' => cleaned.push('-'),
            _ => cleaned.push(char),
        }
    }
}

fn skip_escape(chars: &mut std::str::Chars) {
    match chars.next() {
        Some('[') => _ = chars.find(|char| ('@'..='~').contains(char)),
        // A window title or a link, up to a bell or the two characters of a terminator.
        Some(']') if chars.find(|char| matches!(char, '\x07' | '\x1b')) == Some('\x1b') => _ = chars.next(),
        Some('(' | ')') => _ = chars.next(),
        _ => {}
    }
}
