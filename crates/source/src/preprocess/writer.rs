//! Writes a unit's text, and notes where each part of it comes from.

use std::rc::Rc;

use super::{
    token::{Kind, Token},
    unit::{Pragma, Segment, Undecided},
};
use crate::program::{Span, Syntax};

pub struct Writer {
    syntax: Syntax,
    pub text: String,
    pub segments: Vec<Segment>,
    pub pragmas: Vec<Pragma>,
    pub undecided: Vec<Undecided>,
    /// The last token that was written.
    pub last: Option<Rc<str>>,
    /// Whether that token comes from a macro, and so must not join the next.
    follows_macro: bool,
    /// How many braces are open in C, without those of `extern "C"`.
    open_braces: usize,
}

impl Writer {
    pub fn new(syntax: Syntax) -> Self {
        Writer {
            syntax,
            text: String::new(),
            segments: Vec::new(),
            pragmas: Vec::new(),
            undecided: Vec::new(),
            last: None,
            follows_macro: false,
            open_braces: 0,
        }
    }

    pub fn source_token(&mut self, token: &Token) {
        self.separate(token, self.follows_macro);
        let start = self.text.len();
        self.push(token);
        self.end_segment(start, token.span, token.text.len() == (token.span.end - token.span.start) as usize);
        self.follows_macro = false;
    }

    /// Writes what one use of a macro gives. `pragmas` has an entry for each [`Kind::Pragma`], and gets its position here.
    pub fn expansion(&mut self, name: &Token, tokens: &[Token], span: Span, pragmas: Vec<Pragma>) {
        self.separate(name, true);
        let start = self.text.len();
        let mut pragmas = pragmas.into_iter();
        // For each set of variants that is open, its index in `undecided` and the start of its current side.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            if token.is_side_mark() {
                self.side_mark(token.kind, span, &mut open);
                continue;
            }
            let is_first = self.text.len() == start || self.text.ends_with('\n');
            if !is_first && token.needs_blank_after(&tokens[index - 1], self.syntax) {
                self.text.push(' ');
            }
            if token.kind == Kind::Pragma {
                self.pragmas.extend(pragmas.next().map(|pragma| Pragma { position: self.text.len(), ..pragma }));
                self.text.push(' ');
            } else {
                self.push(token);
            }
        }
        let is_as_written = matches!(tokens, [only] if only.text == name.text)
            && self.text.len() - start == (span.end - span.start) as usize;
        self.end_segment(start, span, is_as_written);
        self.follows_macro = true;
    }

    fn side_mark(&mut self, kind: Kind, span: Span, open: &mut Vec<(usize, usize)>) {
        if kind == Kind::FirstSide {
            // A Fortran side is whole lines, so it takes in the indentation.
            let line_start = self.text.trim_end_matches([' ', '\t']).len();
            open.push((self.undecided.len(), if self.syntax.is_fortran() { line_start } else { self.text.len() }));
            self.undecided.push(Undecided { sides: Vec::new(), span });
            return;
        }
        let Some((entry, start)) = open.pop() else { return };
        if self.syntax.is_fortran() {
            self.text.push('\n');
        }
        self.undecided[entry].sides.push(start..self.text.len());
        if kind == Kind::NextSide {
            open.push((entry, self.text.len()));
            self.text.push_str(if self.syntax.is_fortran() { "      " } else { " " });
        }
    }

    pub fn pragma_line(&mut self, pragma: Pragma) {
        self.end_line();
        let position = self.text.len();
        self.text.push(' ');
        self.end_segment(position, pragma.span, false);
        self.pragmas.push(Pragma { position, ..pragma });
    }

    pub fn is_inside_braces(&self) -> bool {
        self.open_braces > 0
    }

    pub fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }

    /// Fortran's blanks are tokens of their own.
    fn separate(&mut self, token: &Token, is_beside_macro: bool) {
        if self.syntax.is_fortran() {
            return;
        }
        let may_join = !self.text.ends_with(['(', '[']) && !matches!(&*token.text, ")" | "]" | "," | ";");
        if token.starts_line {
            self.end_line();
        } else if token.is_spaced || (is_beside_macro && may_join) {
            self.text.push(' ');
        }
    }

    fn push(&mut self, token: &Token) {
        self.text.push_str(&token.text);
        if token.is("{") && self.last.as_deref() != Some("\"C\"") {
            self.open_braces += 1;
        } else if token.is("}") {
            self.open_braces = self.open_braces.saturating_sub(1);
        }
        self.last = Some(token.text.clone());
    }

    fn end_segment(&mut self, start: usize, span: Span, is_verbatim: bool) {
        let (start, end) = (start as u32, self.text.len() as u32);
        if start == end {
            return;
        }
        // Neighbours on one line share a segment, which keeps the list short.
        if let Some(last) = self.segments.last_mut()
            && is_verbatim
            && last.is_verbatim
            && (last.end, last.span.end, last.span.line, last.span.file) == (start, span.start, span.line, span.file)
        {
            (last.end, last.span.end) = (end, span.end);
            return;
        }
        self.segments.push(Segment { start, end, span, is_verbatim });
    }
}
