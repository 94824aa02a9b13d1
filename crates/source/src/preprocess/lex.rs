//! Splits a file into tokens, and those into preprocessor lines and the code between them.
//!
//! The file is first cleaned: lines that end in a backslash are joined, and what editors add is taken out. The scanner
//! then works on plain UTF-8, and a table of the bytes that were taken out leads back to the file.

use std::{ops::Range, rc::Rc};

use rustc_hash::FxHashSet;

use super::token::{Kind, Token};
use crate::program::{FileId, Span, Syntax};

/// Longest first.
const OPERATORS: [&str; 27] = [
    "<<=", ">>=", "...", "->*", "<=>", "##", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=", "::", ".*",
];
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// The columns of fixed form that hold the label and the continuation mark.
const MARGIN: usize = 6;
const LONGEST_RAW_DELIMITER: usize = 16;

#[derive(Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    pub chunks: Vec<Chunk>,
    /// A comment or a raw string that is never closed.
    pub unclosed: Option<Span>,
}

/// One preprocessor line with its `#`, or all the code between two such lines.
pub struct Chunk {
    pub tokens: Range<usize>,
    pub is_directive: bool,
}

pub fn file(bytes: &[u8], file: FileId, syntax: Syntax) -> Lexed {
    let cleaned = Cleaned::new(bytes, syntax);
    let mut scanner = Scanner::new(&cleaned, bytes, file, syntax);
    while !scanner.rest().is_empty() {
        let first = scanner.lexed.tokens.len();
        let is_directive = if syntax.is_fortran() { scanner.fortran_line() } else { scanner.line() };
        let end = scanner.lexed.tokens.len();
        match scanner.lexed.chunks.last_mut() {
            Some(chunk) if !chunk.is_directive && !is_directive => chunk.tokens.end = end,
            _ => scanner.lexed.chunks.push(Chunk { tokens: first..end, is_directive }),
        }
    }
    scanner.lexed.chunks.retain(|chunk| !chunk.tokens.is_empty());
    scanner.lexed
}

/// The tokens of a text that is in no file, read as a preprocessor line is. Their spans count the bytes of that text.
pub fn piece(text: &str, syntax: Syntax) -> Vec<Token> {
    let cleaned = Cleaned::new(text.as_bytes(), Syntax::C);
    let mut scanner = Scanner::new(&cleaned, text.as_bytes(), FileId(u32::MAX), syntax);
    while !scanner.rest().is_empty() {
        scanner.line();
    }
    scanner.lexed.tokens
}

struct Cleaned {
    text: String,
    /// Offsets in `text` where bytes are missing, each with the number of bytes that are missing up to there.
    removals: Vec<(usize, usize)>,
}

impl Cleaned {
    fn new(bytes: &[u8], syntax: Syntax) -> Self {
        let mut cleaned = Cleaned { text: String::with_capacity(bytes.len()), removals: Vec::new() };
        let body = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        cleaned.remove(bytes.len() - body.len());
        let mut is_continued = false;
        for line in body.split_inclusive(|byte| *byte == b'\n') {
            let may_continue = is_continued || !syntax.is_fortran() || line.trim_ascii_start().starts_with(b"#");
            let continued = line.trim_ascii_end().strip_suffix(b"\\").filter(|_| may_continue);
            is_continued = continued.is_some();
            let content = line.strip_suffix(b"\n").unwrap_or(line);
            let kept = continued.unwrap_or(content.strip_suffix(b"\r").unwrap_or(content));
            for chunk in kept.utf8_chunks() {
                cleaned.text.push_str(chunk.valid());
                cleaned.text.extend(chunk.invalid().iter().map(|_| '?'));
            }
            if is_continued {
                cleaned.remove(line.len() - kept.len());
            } else {
                cleaned.remove(content.len() - kept.len());
                cleaned.text.extend(line.ends_with(b"\n").then_some('\n'));
            }
        }
        cleaned
    }

    fn remove(&mut self, count: usize) {
        if count > 0 {
            let earlier = self.removals.last().map_or(0, |removal| removal.1);
            self.removals.push((self.text.len(), earlier + count));
        }
    }

    /// The offset in the file of the byte at this offset.
    fn original(&self, offset: usize) -> usize {
        let before = &self.removals[..self.removals.partition_point(|removal| removal.0 <= offset)];
        offset + before.last().map_or(0, |removal| removal.1)
    }
}

struct Scanner<'a> {
    cleaned: &'a Cleaned,
    bytes: &'a [u8],
    syntax: Syntax,
    offset: usize,
    /// The span of the last token. Lines are counted on from there.
    last: Span,
    is_spaced: bool,
    starts_line: bool,
    /// The quote of a Fortran string that the last line left open.
    open_quote: Option<u8>,
    texts: FxHashSet<Rc<str>>,
    lexed: Lexed,
}

impl<'a> Scanner<'a> {
    fn new(cleaned: &'a Cleaned, bytes: &'a [u8], file: FileId, syntax: Syntax) -> Self {
        Scanner {
            cleaned,
            bytes,
            syntax,
            offset: 0,
            last: Span { file, start: 0, end: 0, line: 1 },
            is_spaced: false,
            starts_line: true,
            open_quote: None,
            texts: FxHashSet::default(),
            lexed: Lexed::default(),
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.cleaned.text.as_bytes()[self.offset..]
    }

    fn span_of_next(&mut self, length: usize) -> Span {
        let start = self.cleaned.original(self.offset);
        let end = self.cleaned.original(self.offset + length - 1) + 1;
        let new_lines = self.bytes[self.last.start as usize..start].iter().filter(|byte| **byte == b'\n').count();
        self.last = Span { start: start as u32, end: end as u32, line: self.last.line + new_lines as u32, ..self.last };
        self.last
    }

    fn take(&mut self, kind: Kind, length: usize) {
        if length == 0 {
            return;
        }
        let written = &self.cleaned.text[self.offset..self.offset + length];
        let text = self.texts.get(written).cloned().unwrap_or_else(|| {
            let text: Rc<str> = written.into();
            self.texts.insert(text.clone());
            text
        });
        let span = self.span_of_next(length);
        self.lexed.tokens.push(Token { kind, text, span, is_spaced: self.is_spaced, starts_line: self.starts_line });
        self.offset += length;
        (self.is_spaced, self.starts_line) = (false, false);
    }

    /// Reads a line of C or a preprocessor line, and says whether it is the latter.
    fn line(&mut self) -> bool {
        let first = self.lexed.tokens.len();
        (self.is_spaced, self.starts_line) = (true, true);
        while let Some(&byte) = self.rest().first() {
            let rest = self.rest();
            if byte == b'\n' {
                self.offset += 1;
                break;
            } else if is_blank(byte) {
                self.offset += 1;
                self.is_spaced = true;
            } else if rest.starts_with(b"/*") {
                self.skip_block_comment();
            } else if rest.starts_with(b"//") && !self.syntax.is_fortran() {
                self.offset += line_length(rest);
            } else {
                self.token();
            }
        }
        self.lexed.tokens.get(first).is_some_and(|token| token.is("#"))
    }

    fn skip_block_comment(&mut self) {
        self.offset += self.length_through(2, "*/");
        // Fortran's preprocessors put nothing in a comment's place, and old code pastes names that way.
        self.is_spaced |= !self.syntax.is_fortran();
    }

    /// The length of what ends in `closer`, which is looked for after `skipped` bytes.
    fn length_through(&mut self, skipped: usize, closer: &str) -> usize {
        if let Some(found) = self.cleaned.text[self.offset + skipped..].find(closer) {
            return skipped + found + closer.len();
        }
        self.lexed.unclosed = Some(self.span_of_next(skipped));
        self.rest().len()
    }

    fn token(&mut self) {
        let rest = self.rest();
        let is_fortran = self.syntax.is_fortran();
        if rest[0].is_ascii_digit() || (rest[0] == b'.' && rest.get(1).is_some_and(u8::is_ascii_digit)) {
            return self.take(Kind::Number, number_length(rest, is_fortran));
        }
        let word = &rest[..rest.iter().take_while(|byte| is_word_byte(**byte)).count()];
        let quote = rest.get(word.len()).copied().filter(|byte| b"\"'".contains(byte));
        let is_prefix = !is_fortran && matches!(word, b"L" | b"u" | b"U" | b"u8");
        if let Some(quote) = quote.filter(|_| word.is_empty() || is_prefix) {
            let inside = &rest[word.len() + 1..];
            let length = quoted_length(inside, quote, !is_fortran).unwrap_or_else(|| line_length(inside));
            return self.take(Kind::Quoted, word.len() + 1 + length);
        }
        if quote == Some(b'"') && !is_fortran && matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") {
            let inside = &rest[word.len() + 1..];
            if let Some(length) = inside.iter().take(LONGEST_RAW_DELIMITER + 1).position(|byte| *byte == b'(') {
                let closer = format!("){}\"", String::from_utf8_lossy(&inside[..length]));
                let length = self.length_through(word.len() + length + 2, &closer);
                return self.take(Kind::Quoted, length);
            }
        }
        if !word.is_empty() {
            return self.take(Kind::Name, word.len());
        }
        let may_be_longer = rest.get(1).is_some_and(u8::is_ascii_punctuation);
        let operator = OPERATORS.iter().find(|operator| may_be_longer && rest.starts_with(operator.as_bytes()));
        self.take(Kind::Punctuation, operator.map_or(1, |operator| operator.len()));
    }

    /// Reads a line of a Fortran file, and says whether it is a preprocessor line.
    fn fortran_line(&mut self) -> bool {
        let line = &self.rest()[..line_length(self.rest())];
        let indent = line.iter().take_while(|byte| is_blank(**byte)).count();
        let is_fixed = self.syntax == Syntax::FixedFortran;
        let is_in_last_margin_column = is_fixed && indent == MARGIN - 1 && !line[..indent].contains(&b'\t');
        if line.get(indent) == Some(&b'#') && !is_in_last_margin_column {
            self.line();
            return true;
        }
        self.is_spaced = false;
        let is_comment = (is_fixed && line.first().is_some_and(|byte| b"cC*".contains(byte)))
            || (line.get(indent) == Some(&b'!') && !is_in_last_margin_column);
        let is_conditional_code = is_comment
            && line.get(indent + 1) == Some(&b'$')
            && line.get(indent + 2).is_some_and(|byte| !byte.is_ascii_alphabetic());
        if indent == line.len() || (is_comment && !is_conditional_code) {
            self.take(Kind::Layout, indent);
            self.take(Kind::Comment, line.len() - indent);
        } else {
            self.fortran_margin(line, if is_conditional_code { indent + 2 } else { 0 });
            self.fortran_code();
        }
        self.take(Kind::Layout, self.rest().len().min(1));
        false
    }

    fn fortran_margin(&mut self, line: &[u8], sentinel: usize) {
        if self.syntax != Syntax::FixedFortran {
            return self.take(Kind::Layout, sentinel);
        }
        let is_label = |byte: &u8| *byte == b' ' || byte.is_ascii_digit();
        let has_margin = line.len() >= MARGIN
            && line[sentinel.min(MARGIN - 1)..MARGIN - 1].iter().all(is_label)
            && line[MARGIN - 1].is_ascii();
        let is_continuation =
            (has_margin && !b" 0\t".contains(&line[MARGIN - 1])) || matches!(line, [b'\t', b'1'..=b'9', ..]);
        if !is_continuation {
            self.open_quote = None;
        }
        self.take(
            Kind::Layout,
            if has_margin {
                MARGIN.max(sentinel)
            } else if is_continuation {
                2
            } else {
                sentinel
            },
        );
    }

    fn fortran_code(&mut self) {
        if let Some(quote) = self.open_quote.take() {
            self.fortran_string(0, quote);
        }
        while let Some(&byte) = self.rest().first().filter(|byte| **byte != b'\n') {
            let rest = self.rest();
            // In a format, `/*(` is a new record and a repeat without end.
            if rest.starts_with(b"/*") && !rest.starts_with(b"/*(") {
                self.skip_block_comment();
            } else if is_blank(byte) {
                self.take(Kind::Layout, rest.iter().take_while(|byte| is_blank(**byte)).count());
            } else if byte == b'!' {
                self.take(Kind::Comment, line_length(rest));
            } else if byte == b'"' || byte == b'\'' {
                self.fortran_string(1, byte);
            } else if rest.starts_with(b"//") {
                self.take(Kind::Punctuation, 2);
            } else {
                self.token();
            }
        }
    }

    fn fortran_string(&mut self, opener: usize, quote: u8) {
        let inside = &self.rest()[opener..];
        let length = quoted_length(inside, quote, false).unwrap_or_else(|| {
            let line = &inside[..line_length(inside)];
            let may_go_on = self.syntax == Syntax::FixedFortran || line.trim_ascii_end().ends_with(b"&");
            self.open_quote = may_go_on.then_some(quote);
            line.len()
        });
        self.take(Kind::Quoted, opener + length);
    }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | 0x0b | 0x0c)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

fn line_length(text: &[u8]) -> usize {
    text.iter().position(|byte| *byte == b'\n').unwrap_or(text.len())
}

/// The length through the closing quote, if that is on this line.
fn quoted_length(inside: &[u8], quote: u8, has_escapes: bool) -> Option<usize> {
    let mut is_escaped = false;
    for (index, &byte) in inside.iter().enumerate().take_while(|(_, byte)| **byte != b'\n') {
        if byte == quote && !is_escaped {
            return Some(index + 1);
        }
        is_escaped = has_escapes && !is_escaped && byte == b'\\';
    }
    None
}

fn number_length(text: &[u8], is_fortran: bool) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        let after = &text[length + 1..];
        let belongs = match byte {
            b'+' | b'-' => (if is_fortran { b"eEdD" } else { b"eEpP" }).contains(&text[length - 1]),
            b'\'' => !is_fortran && after.first().is_some_and(u8::is_ascii_alphanumeric),
            // `1.eq.n` is a comparison.
            b'.' => !is_fortran || !after.get(..2).is_some_and(|two| two.iter().all(u8::is_ascii_alphabetic)),
            _ => is_word_byte(byte),
        };
        if !belongs {
            break;
        }
        length += 1;
    }
    length
}
