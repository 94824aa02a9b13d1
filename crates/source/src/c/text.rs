//! Prepares the text of a translation unit for tree-sitter.
//!
//! What the grammars lack is disguised as something of the same length that they have. Then the text is cut into its
//! top-level declarations, which are parsed one by one. So a syntax error stays in its declaration, and a header's
//! declarations are parsed once however many files include them.

use std::ops::Range;

use crate::{preprocess::Unit, program::Syntax};

/// Words that say nothing that the grammars need. They become `const`, and the lowering looks at the real word.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "__host__", "__device__", "__global__", "__shared__", "__constant__", "__managed__", "__forceinline__", "__noinline__",
    "_Thread_local", "_Complex", "__complex__", "__volatile", "__const",
];

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// The ranges of words, numbers, literals and single other characters.
pub fn tokens(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let start = position + text[position..].iter().position(|byte| !byte.is_ascii_whitespace())?;
        position = token_end(text, start);
        Some(start..position)
    })
}

fn token_end(text: &[u8], start: usize) -> usize {
    let first = text[start];
    let mut end = start + 1;
    if is_word_byte(first) {
        let continues = |byte: u8| is_word_byte(byte) || (first.is_ascii_digit() && byte == b'\'');
        while text.get(end).is_some_and(|byte| continues(*byte)) {
            end += 1;
        }
        let is_raw_string = matches!(&text[start..end], b"R" | b"LR" | b"u8R") && text.get(end) == Some(&b'"');
        return if is_raw_string { raw_string_end(text, end) } else { end };
    }
    if first == b'"' || first == b'\'' {
        while text.get(end).is_some_and(|byte| *byte != first && *byte != b'\n') {
            end += if text[end] == b'\\' { 2 } else { 1 };
        }
        end += 1;
    }
    end.min(text.len())
}

fn raw_string_end(text: &[u8], quote: usize) -> usize {
    const MAX_DELIMITER: usize = 16;
    let Some(length) = text[quote + 1..].iter().take(MAX_DELIMITER + 1).position(|byte| *byte == b'(') else {
        return quote;
    };
    let closing = [b")", &text[quote + 1..quote + 1 + length], b"\""].concat();
    let found = text[quote..].windows(closing.len()).position(|window| window == closing);
    found.map_or(text.len(), |offset| quote + offset + closing.len())
}

/// The names and keywords in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_name =
        |token: &&str| token.bytes().all(is_word_byte) && !token.starts_with(|first: char| first.is_ascii_digit());
    tokens(text.as_bytes()).filter_map(|range| text.get(range)).filter(is_name)
}

pub fn disguise_unit(unit: &Unit) -> Vec<u8> {
    let mut text = unit.text.clone().into_bytes();
    // Sides that each open a brace would open it twice. A routine that holds them is not read, but the next one can be.
    for undecided in unit.undecided.iter().rev() {
        let mut open_sides = undecided.sides.iter().filter(|side| brace_balance(&text[(*side).clone()]) != 0);
        let later_sides: Vec<&Range<usize>> = open_sides.by_ref().skip(1).collect();
        for side in later_sides {
            text[side.clone()].fill(b' ');
        }
    }
    disguise(&text, unit.syntax)
}

fn brace_balance(text: &[u8]) -> isize {
    tokens(text).map(|token| isize::from(text[token.start] == b'{') - isize::from(text[token.start] == b'}')).sum()
}

pub fn disguise(text: &[u8], syntax: Syntax) -> Vec<u8> {
    let tokens: Vec<Range<usize>> = tokens(text).collect();
    let token = |index: usize| tokens.get(index).map_or(&b""[..], |range| &text[range.clone()]);
    let is_real = |index: usize| matches!(token(index), b"float" | b"double");
    let mut disguised = text.to_vec();
    let mut replace = |range: Range<usize>, word: &[u8]| {
        disguised[range.clone()].fill(b' ');
        disguised[range.start..range.start + word.len()].copy_from_slice(word);
    };
    for (index, range) in tokens.iter().enumerate() {
        let previous = token(index.wrapping_sub(1));
        let starts_statement = matches!(previous, b"" | b";" | b"{" | b"}");
        match token(index) {
            b"complex" if syntax == Syntax::C && (is_real(index.wrapping_sub(1)) || is_real(index + 1)) => {
                replace(range.clone(), b"const");
            }
            b"__restrict" | b"__restrict__" => replace(range.clone(), b""),
            b"__attribute__" | b"__attribute" if !starts_statement => {
                if let Some(last) = closing_bracket(text, &tokens, index + 1) {
                    replace(range.start..tokens[last].end, b"");
                }
            }
            // The second argument is a type.
            b"va_arg" => {
                if let Some(last) = closing_bracket(text, &tokens, index + 1).filter(|last| *last > index + 4) {
                    replace(tokens[index + 3].start..tokens[last].start, b"");
                }
            }
            // The grammar lacks `new double *[n]`.
            b"new" if syntax == Syntax::Cpp => {
                let is_in_type = |next: &usize| {
                    token(*next).first().is_some_and(|byte| is_word_byte(*byte) || b":<>*".contains(byte))
                };
                let in_type: Vec<usize> = (index + 1..index + MAX_LOOKAHEAD).take_while(is_in_type).collect();
                for star in in_type.iter().rev().take_while(|star| token(**star) == b"*") {
                    replace(tokens[*star].clone(), b"");
                }
            }
            // tree-sitter follows only a few guesses at once, so it is not left to guess whether this opens a template.
            b"<" if syntax == Syntax::Cpp
                && !matches!(previous, b"<" | b"operator")
                && !matches!(text.get(range.end), Some(b'<' | b'='))
                && !may_open_template((index + 1..index + MAX_LOOKAHEAD).map(token)) =>
            {
                replace(range.clone(), b">");
            }
            b"__typeof__" | b"__typeof" if syntax == Syntax::Cpp => replace(range.clone(), b"decltype"),
            // The grammar lacks the explicit instantiation of a class.
            b"template" if matches!(token(index + 1), b"class" | b"struct") => replace(range.clone(), b""),
            word if word[0] == b'_' && QUALIFIERS.iter().any(|known| known.as_bytes() == word) => {
                replace(range.clone(), b"const");
            }
            _ => {}
        }
    }
    disguised
}

/// Whether the tokens after a `<` may be a template's arguments and their `>`.
fn may_open_template<'t>(tokens: impl Iterator<Item = &'t [u8]>) -> bool {
    let (mut tokens, mut depth) = (tokens.peekable(), 0_usize);
    while let Some(token) = tokens.next() {
        let next = tokens.peek().copied().unwrap_or_default();
        match (token, depth) {
            (b"(" | b"[", _) => depth += 1,
            (b")" | b"]", 1..) => depth -= 1,
            (b"-", _) if next == b">" => drop(tokens.next()),
            (b">", 0) => return true,
            (b"&", 0) if matches!(next, b"&" | b">" | b",") => {}
            (b"" | b";" | b"{" | b"}", _) | (b")" | b"]" | b"?" | b"|" | b"&", 0) => return false,
            _ => {}
        }
    }
    true
}

/// Tokens that an attribute or a type may have. Judged.
const MAX_LOOKAHEAD: usize = 64;

fn closing_bracket(text: &[u8], tokens: &[Range<usize>], opening: usize) -> Option<usize> {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(opening).take(MAX_LOOKAHEAD) {
        match text[token.start] {
            b'(' => depth += 1,
            _ if depth == 0 => return None,
            b')' if depth == 1 => return Some(index),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Cuts after each `;` outside braces, and after the body of each function, namespace or `extern "C"`.
pub fn declarations(text: &[u8]) -> Vec<Range<usize>> {
    let mut declarations = Vec::new();
    let (mut start, mut depth, mut ends_at_brace) = (None, 0_usize, false);
    let mut previous: &[u8] = b"";
    let mut tokens = tokens(text).peekable();
    while let Some(range) = tokens.next() {
        let token = &text[range.clone()];
        let first = *start.get_or_insert(range.start);
        if token == b"{" && depth == 0 {
            ends_at_brace = matches!(previous, b")" | b"}" | b"const" | b"noexcept" | b"\"C\"")
                || text[first..].starts_with(b"namespace");
        }
        depth = (depth + usize::from(token == b"{")).saturating_sub(usize::from(token == b"}"));
        let next = tokens.peek().map_or(&b""[..], |next| &text[next.clone()]);
        let ends_body = token == b"}" && ends_at_brace && !matches!(next, b";" | b"," | b"(" | b")" | b"." | b"catch");
        if next.is_empty() || (depth == 0 && (token == b";" || ends_body)) {
            declarations.push(first..range.end);
            start = None;
        }
        previous = token;
    }
    declarations
}
