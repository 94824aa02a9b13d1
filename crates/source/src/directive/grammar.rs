//! Reads the joined text of a directive: its name, and then clauses with their modifiers and arguments.

use nom::{
    IResult, Parser,
    branch::alt,
    bytes::complete::{tag, tag_no_case, take_while, take_while1},
    character::complete::{multispace0, multispace1},
    combinator::{not, opt, verify},
    error::{Error, ErrorKind},
    sequence::{preceded, terminated},
};
use offlens_model::ProgrammingModel;

use super::{
    Argument, Clause, Directive, Unreadable, is_name_byte,
    lines::{Joined, string_length},
    vocabulary::{self, Colon, EXTENSION_PREFIX},
};
use crate::program::{Span, Syntax};

/// No combined construct has more words than this.
const MAX_WORDS: usize = 10;
/// A word that is not understood is quoted up to this length.
const MAX_QUOTED_BYTES: usize = 40;

type Parsed<'a, T> = IResult<&'a [u8], T>;

pub(super) fn directive(joined: &Joined, syntax: Syntax) -> Result<Directive, Unreadable> {
    let grammar = Grammar { model: joined.model, syntax };
    let unreadable = |what: String| Unreadable { what, model: joined.model };
    let Ok((mut rest, words)) = grammar.name(&joined.text) else {
        return Err(unreadable(format!("the directive `{}`", first_word(&joined.text))));
    };
    if words.contains(&"metadirective") {
        return Err(unreadable("a `metadirective`".to_owned()));
    }
    let name = joined.text[..joined.text.len() - rest.len()].trim_ascii();
    let name_span = span_of(joined, name.strip_suffix(b",").unwrap_or(name).trim_ascii());
    let mut clauses = Vec::new();
    let last_word = words[words.len() - 1];
    loop {
        rest = rest.trim_ascii_start();
        if rest.is_empty() {
            break;
        }
        let own_brackets = rest.starts_with(b"(") && vocabulary::takes_brackets(last_word) && words != ["target"];
        let name = if own_brackets { Ok((rest, last_word.to_owned())) } else { grammar.clause_name(rest) };
        let Some((after, clause)) = name.ok().and_then(|(after, name)| clause(joined, rest, after, name)) else {
            return Err(unreadable(format!("`{}` in a directive", first_word(rest))));
        };
        clauses.push(clause);
        rest = after.trim_ascii_start();
        rest = rest.strip_prefix(b",").unwrap_or(rest);
    }
    let words = words.into_iter().map(str::to_owned).collect();
    let (span, is_editable) = (joined.span(), joined.is_editable());
    Ok(Directive { model: joined.model, words, clauses, span, name_span, is_editable })
}

fn first_word(text: &[u8]) -> String {
    let text = text.trim_ascii_start();
    let length = text.iter().take_while(|byte| is_name_byte(**byte)).count();
    String::from_utf8_lossy(&text[..length.clamp(1, MAX_QUOTED_BYTES).min(text.len())]).into_owned()
}

/// C minds letter case and the ends of words. Fortran minds neither, so `ENDDO` is `end do`.
#[derive(Clone, Copy)]
pub(super) struct Grammar {
    pub model: ProgrammingModel,
    pub syntax: Syntax,
}

impl Grammar {
    /// The words of a directive's name, with the comma that may follow them.
    pub fn name(self, text: &[u8]) -> Parsed<'_, Vec<&'static str>> {
        let (rest, end) = opt(|text| self.longest(text, &["end"])).parse(text)?;
        let (mut rest, mut name) = self.longest(rest, vocabulary::directive_names(self.model))?;
        let mut words: Vec<&str> = end.into_iter().chain(name.split(' ')).collect();
        while words.len() < MAX_WORDS {
            let Ok((after, word)) = self.longest(rest, vocabulary::words_after(name, self.model)) else { break };
            words.push(word);
            (rest, name) = (after, word);
        }
        let (rest, _) = opt((multispace0, tag(","))).parse(rest)?;
        Ok((rest, words))
    }

    pub fn clause_name(self, text: &[u8]) -> Parsed<'_, String> {
        let known = |text| self.longest(text, vocabulary::clause_names(self.model));
        let extension = verify(take_while1(is_name_byte), |name: &[u8]| name.starts_with(EXTENSION_PREFIX.as_bytes()));
        alt((known.map(str::to_owned), extension.map(lower_case))).parse(text)
    }

    /// The longest of these phrases that the text starts with.
    fn longest<'a>(self, text: &'a [u8], phrases: &[&'static str]) -> Parsed<'a, &'static str> {
        let text = text.trim_ascii_start();
        let initial = text.first().map(u8::to_ascii_lowercase);
        let candidates = phrases.iter().filter(|phrase| phrase.bytes().next() == initial);
        let found = candidates.filter_map(|phrase| Some((self.phrase(text, phrase).ok()?.0, *phrase)));
        found.min_by_key(|(rest, _)| rest.len()).ok_or(nom::Err::Error(Error::new(text, ErrorKind::Tag)))
    }

    /// OpenMP 6.0 may join the words of a name with underscores.
    fn phrase<'a>(self, mut text: &'a [u8], phrase: &str) -> Parsed<'a, ()> {
        let is_fortran = self.syntax.is_fortran();
        for (index, word) in phrase.split(' ').enumerate() {
            if index > 0 {
                let blanks = if is_fortran { multispace0 } else { multispace1 };
                (text, _) = alt((tag("_"), blanks)).parse(text)?;
            }
            (text, _) = if is_fortran { tag_no_case(word).parse(text)? } else { tag(word).parse(text)? };
        }
        not(take_while1(|byte| is_name_byte(byte) && !(is_fortran && byte.is_ascii_alphabetic()))).parse(text)
    }
}

/// Reads the brackets, if any, after the name of the clause that `start` starts with.
fn clause<'a>(joined: &Joined, start: &[u8], after_name: &'a [u8], name: String) -> Option<(&'a [u8], Clause)> {
    let (rest, inside) = opt(preceded(multispace0, brackets)).parse(after_name).ok()?;
    let span = span_of(joined, &start[..start.len() - rest.len()]);
    let Some(inside) = inside else {
        let clause = Clause { name, modifiers: Vec::new(), arguments: Vec::new(), span };
        return (!vocabulary::needs_arguments(&clause.name)).then_some((rest, clause));
    };
    let parts = split(inside, b':');
    let (modifiers, arguments) = match vocabulary::colon_of(&name) {
        Colon::BetweenArguments => {
            let pieces = parts.iter().flat_map(|part| split(part, b','));
            pieces.partition(|piece| is_label(piece, inside))
        }
        _ if parts.len() == 1 => (Vec::new(), split(inside, b',')),
        Colon::BeforeModifiers => (split(&inside[parts[0].len() + 1..], b','), split(parts[0], b',')),
        Colon::AfterModifiers => (modifier_words(parts[0]), split(&inside[parts[0].len() + 1..], b',')),
    };
    let (modifiers, mut arguments): (Vec<&[u8]>, Vec<&[u8]>) = (modifiers, arguments);
    if name == "doacross" {
        // `doacross(source:)` needs no argument.
        arguments.retain(|argument| !argument.trim_ascii().is_empty());
    }
    if arguments.iter().any(|argument| argument.trim_ascii().is_empty()) || (name == "if" && arguments.len() != 1) {
        return None;
    }
    let argument = |text: &[u8]| {
        let text = text.trim_ascii();
        Argument { text: String::from_utf8_lossy(text).into_owned(), span: span_of(joined, text) }
    };
    let modifiers = modifiers.into_iter().map(lower_case).collect();
    Some((rest, Clause { name, modifiers, arguments: arguments.into_iter().map(argument).collect(), span }))
}

/// Whether a part of `inside` is a keyword with a colon after it, like `num` in `gang(num: 8)`.
fn is_label(piece: &[u8], inside: &[u8]) -> bool {
    let is_keyword = matches!(&*lower_case(piece), "num" | "static" | "dim" | "length" | "devnum" | "queues");
    is_keyword && inside.get(offset_in(inside, piece) + piece.len()) == Some(&b':')
}

/// Commas between modifiers are optional, as in `map(always tofrom: a)`.
fn modifier_words(mut text: &[u8]) -> Vec<&[u8]> {
    let is_separator = |byte: u8| byte == b',' || byte.is_ascii_whitespace();
    let mut words = Vec::new();
    loop {
        text = &text[text.iter().take_while(|byte| is_separator(**byte)).count()..];
        if text.is_empty() {
            return words;
        }
        let word = take_while(|byte| !is_separator(byte) && byte != b'(');
        let rest = terminated(word, opt(preceded(multispace0, brackets))).parse(text).map_or(&[][..], |(rest, _)| rest);
        let length = (text.len() - rest.len()).max(1);
        words.push(&text[..length]);
        text = &text[length..];
    }
}

/// What stands between a `(` and its `)`.
fn brackets(text: &[u8]) -> Parsed<'_, &[u8]> {
    let (inside, _) = tag("(").parse(text)?;
    match outside_brackets(inside).find(|index| inside[*index] == b')') {
        Some(end) => Ok((&inside[end + 1..], &inside[..end])),
        None => Err(nom::Err::Error(Error::new(text, ErrorKind::Eof))),
    }
}

/// The indices of the bytes that are in no bracket and no string. A bracket that closes nothing is among them.
fn outside_brackets(text: &[u8]) -> impl Iterator<Item = usize> {
    let (mut next, mut depth) = (0, 0_usize);
    std::iter::from_fn(move || {
        while let Some(byte) = text.get(next) {
            let index = next;
            next += 1;
            match byte {
                b'"' => next = index + string_length(&text[index..]),
                b'\'' if index == 0 || !text[index - 1].is_ascii_digit() => {
                    next = index + string_length(&text[index..])
                }
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' if depth > 0 => depth -= 1,
                _ if depth == 0 => return Some(index),
                _ => {}
            }
        }
        None
    })
}

/// Splits at a comma or a colon outside brackets. The colons of `::` and of `a ? b : c` do not split.
fn split(text: &[u8], separator: u8) -> Vec<&[u8]> {
    let (mut parts, mut start, mut open_questions) = (Vec::new(), 0, 0);
    for index in outside_brackets(text) {
        let is_scope = text[index..].starts_with(b"::") || text[..=index].ends_with(b"::");
        match text[index] {
            b'?' => open_questions += 1,
            b':' if is_scope => {}
            b':' if open_questions > 0 => open_questions -= 1,
            byte if byte == separator => {
                parts.push(&text[start..index]);
                start = index + 1;
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

fn lower_case(text: &[u8]) -> String {
    String::from_utf8_lossy(text.trim_ascii()).to_ascii_lowercase()
}

fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    nom::Offset::offset(whole, part)
}

fn span_of(joined: &Joined, part: &[u8]) -> Span {
    let start = offset_in(&joined.text, part);
    joined.span_of(start..start + part.len())
}
