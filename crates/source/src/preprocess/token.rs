//! Preprocessing tokens.

use std::rc::Rc;

use crate::program::{Span, Syntax};

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Rc<str>,
    pub span: Span,
    /// Whether blanks or a comment stand before it.
    pub is_spaced: bool,
    pub starts_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    /// A string or a character.
    Quoted,
    Punctuation,
    /// In Fortran only: blanks, the end of a line, or the first six columns.
    Layout,
    /// In Fortran only.
    Comment,

    // The kinds below are made by expansion.
    /// The name of a macro inside its own expansion. It is never expanded.
    FinalName,
    /// A macro that stays a name and stands for an integer, with its value if that is known.
    Constant(Option<i64>),
    /// A macro that stays a name and stands for an arithmetic type.
    TypeName,
    /// What `__LINE__` or `__COUNTER__` gives in C.
    LineNumber,
    /// A `_Pragma`, with the text inside its quotes.
    Pragma,
    /// These three stand before, between and after the variants of a macro.
    FirstSide,
    NextSide,
    EndOfSides,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    /// Another token in the place of this one.
    pub fn replaced(&self, kind: Kind, text: &str) -> Token {
        Token { kind, text: text.into(), ..self.clone() }
    }

    pub fn is_layout(&self) -> bool {
        matches!(self.kind, Kind::Layout | Kind::Comment)
    }

    pub fn is_side_mark(&self) -> bool {
        matches!(self.kind, Kind::FirstSide | Kind::NextSide | Kind::EndOfSides)
    }

    /// Whether a blank must stand between the two. C tokens that a macro brings together must not join.
    pub fn needs_blank_after(&self, before: &Token, syntax: Syntax) -> bool {
        if self.is_spaced {
            return true;
        }
        let are_neighbours = before.span.file == self.span.file && before.span.end == self.span.start;
        if syntax.is_fortran() || (are_neighbours && before.kind != self.kind) {
            return false;
        }
        let is_operator = |token: &Token| token.text.bytes().all(|byte| b"+-*/%&|^<>=!:.".contains(&byte));
        let is_word = |token: &Token| token.kind != Kind::Punctuation;
        (is_word(before) && is_word(self)) || (!are_neighbours && is_operator(before) && is_operator(self))
    }
}

/// What reading or making these tokens takes from a budget: about one for every four bytes.
pub fn cost(tokens: &[Token]) -> usize {
    tokens.iter().map(|token| 1 + token.text.len() / 4).sum()
}

/// The tokens as one line of text.
pub fn spell(tokens: &[Token], syntax: Syntax) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && token.needs_blank_after(&tokens[index - 1], syntax) {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}

/// The length of the group in round or square brackets that the tokens begin with.
pub fn group_length(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        match &*token.text {
            "(" | "[" => depth += 1,
            _ if depth == 0 => return None,
            ")" | "]" if depth == 1 => return Some(index + 1),
            ")" | "]" => depth -= 1,
            _ => {}
        }
    }
    None
}

pub fn is_parenthesised(tokens: &[Token]) -> bool {
    group_length(tokens) == Some(tokens.len()) && tokens[0].is("(")
}
