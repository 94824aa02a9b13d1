//! Cleans a line of what terminals, editors and web pages add.

use std::str::Chars;

use memchr::{memchr2, memchr3};

const ESCAPE: char = '\x1b';
const BELL: char = '\x07';

/// The bytes as text, if they are UTF-8 and need no cleaning.
pub fn as_clean_text(bytes: &[u8]) -> Option<&str> {
    // Every character that `clean` changes begins with one of these bytes. In wasm this is quicker than `is_ascii`.
    if memchr3(0xc2, 0xe2, 0xef, bytes).is_some() || memchr2(ESCAPE as u8, b'\r', bytes).is_some() {
        return None;
    }
    str::from_utf8(bytes).ok()
}

/// Drops escape sequences and invisible marks, and turns typographic spaces, quotes and dashes into plain ones.
pub fn clean(text: &str, cleaned: &mut String) {
    cleaned.clear();
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            ESCAPE => skip_escape_sequence(&mut letters),
            '\u{feff}' | '\u{200b}' => {}
            '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' => cleaned.push(' '),
            '‘' | '’' => cleaned.push('\''),
            '“' | '”' => cleaned.push('"'),
            '–' | '−' => cleaned.push('-'),
            _ => cleaned.push(letter),
        }
    }
}

/// Skips what follows the escape character.
fn skip_escape_sequence(letters: &mut Chars) {
    match letters.next() {
        // A colour or a movement of the cursor runs up to its final letter.
        Some('[') => {
            letters.find(|letter| ('@'..='~').contains(letter));
        }
        // A window title or a link ends with a bell, or with an escape and a backslash.
        Some(']') => {
            let terminator = letters.find(|&letter| letter == BELL || letter == ESCAPE);
            if terminator == Some(ESCAPE) {
                letters.next();
            }
        }
        // The choice of a character set has one more letter.
        Some('(' | ')') => {
            letters.next();
        }
        _ => {}
    }
}
