//! A preprocessed translation unit, and the way back from its text to the files.

use std::{cell::Cell, ops::Range};

use super::{
    expand::{Expander, MAX_COST_OF_USE, Purpose},
    lex,
    macros::Macros,
};
use crate::program::{FileId, Span, Syntax};

/// One file with all that it includes. Positions and ranges count the bytes of `text`, and all lists are in its order.
pub struct Unit {
    pub file: FileId,
    pub syntax: Syntax,
    /// Has no preprocessor lines, and its macros are expanded. Lines end in `\n`. C has lost its comments and pragmas.
    /// Fortran keeps its blanks and its comments, and the macros in comments and directives are not expanded.
    pub text: String,
    pub pragmas: Vec<Pragma>,
    /// An outer one comes before those inside it.
    pub undecided: Vec<Undecided>,
    /// The macros that stand in the text, or in a directive, as names of integers. No name comes twice.
    pub constants: Vec<Constant>,
    /// The C macros that stand in the text as names of arithmetic types whose size the build decides.
    pub number_types: Vec<NumberType>,
    /// An outer one comes before those inside it.
    pub inclusions: Vec<Inclusion>,
    /// Where the text is not what a compiler would see. The routine around such a place cannot be read.
    pub gaps: Vec<Gap>,
    pub(super) segments: Vec<Segment>,
    pub(super) macros: Macros,
    /// What [`Unit::expand`] may still spend.
    pub(super) budget: Cell<usize>,
}

/// A `#pragma` line or a `_Pragma` operator.
#[derive(Clone, Debug)]
pub struct Pragma {
    /// One blank stands for it in the text, here. A statement with this pragma begins at this position.
    pub position: usize,
    /// For a line, from `#` through its last token. Otherwise the `_Pragma(...)`, or the use of the macro that holds it.
    pub span: Span,
    /// For a line, the bytes of `span`, with continuations and comments. Otherwise `#pragma ` and the operator's text.
    pub raw: String,
    /// Whether it is a `#pragma` line.
    pub is_editable: bool,
    /// `#pragma ...` on one line, without comments and with its macros expanded. `None` as for [`Unit::expand`].
    pub expanded: Option<String>,
}

/// An `#if` that the build decides, or the use of a macro that such an `#if` defines in several ways.
#[derive(Clone, Debug)]
pub struct Undecided {
    /// They follow each other in the text. There are at least two, and a missing `#else` is an empty one. An `#if` that
    /// has nothing but preprocessor lines on all sides is not listed.
    pub sides: Vec<Range<usize>>,
    /// From `#if` through `#endif`, or the macro's use.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    /// As it stands in the text. It means this constant in all of the text from `position` on, and never stands before.
    pub name: String,
    /// `None` if the build decides it.
    pub value: Option<i64>,
    /// Its `#define`. Constants of two units with the same name, value and span are the same. Empty for a `Define`.
    pub span: Span,
    pub position: usize,
    /// False if the name is made up, so that a patch must not use it. In Fortran it always is.
    pub is_nameable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NumberType {
    pub name: String,
    /// Whether every build makes it an integer type.
    pub is_integer: bool,
}

#[derive(Clone, Debug)]
pub struct Inclusion {
    pub file: FileId,
    /// What the file, with all that it includes, adds to the text.
    pub range: Range<usize>,
    /// The `#include` line.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub position: usize,
    /// Completes "offlens cannot read ...". The preprocessor has made the remark.
    pub what: String,
    pub span: Span,
}

/// A stretch of the text and where it comes from: a token, or all that one use of a macro expands to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub start: u32,
    pub end: u32,
    pub span: Span,
    /// Whether the text is that of the file, byte for byte.
    pub is_verbatim: bool,
}

impl Unit {
    /// The bytes of the file that a range of the text comes from. A range that reaches into a macro's expansion takes in
    /// all of that macro's use. One that ends in another file is cut at the end of its first token.
    pub fn span(&self, range: Range<usize>) -> Span {
        let Some(first) = self.segment_from(range.start).or(self.segments.last()) else {
            return Span { file: self.file, start: 0, end: 0, line: 1 };
        };
        let mut span = first.span;
        if first.is_verbatim {
            span.start += (range.start as u32).clamp(first.start, first.end) - first.start;
        }
        if let Some(last) = self.segment_up_to(range.end).filter(|last| last.span.file == span.file) {
            let left_out = if last.is_verbatim { last.end.saturating_sub(range.end as u32) } else { 0 };
            span.end = (last.span.end - left_out).max(span.start);
        }
        span
    }

    /// Whether [`Unit::span`] stands for this range and nothing more: both ends are in one file, and each is in source
    /// text or at the edge of a macro's use. Only then can something be put right before and after the range.
    pub fn is_exact(&self, range: Range<usize>) -> bool {
        let (Some(first), Some(last)) = (self.segment_from(range.start), self.segment_up_to(range.end)) else {
            return false;
        };
        first.span.file == last.span.file
            && first.span.start <= last.span.start
            && (first.is_verbatim || range.start <= first.start as usize)
            && (last.is_verbatim || range.end >= last.end as usize)
    }

    /// Whether the byte at this position stands so in a file, and does not come from a macro.
    pub fn is_verbatim(&self, position: usize) -> bool {
        self.segment_from(position).is_some_and(|segment| segment.is_verbatim)
    }

    /// Expands a piece of a directive with the macros in force at a position. Constants stay names, as in the text.
    /// `None` if builds differ in a way that one expression cannot say, or if a limit is reached.
    pub fn expand(&self, piece: &str, position: usize) -> Option<String> {
        let tokens = lex::piece(piece, self.syntax);
        let allowed = self.budget.get().min(MAX_COST_OF_USE);
        let mut expander = Expander::new(&self.macros, position, self.syntax, Purpose::Text, allowed);
        let text = expander.expand_to_text(&tokens);
        self.budget.set(self.budget.get() - (allowed - expander.budget));
        text
    }

    /// Whether this name alone is replaced by other text in some part of the unit.
    pub fn is_object_macro(&self, name: &str) -> bool {
        let mut definitions = self.macros.changes_of(name).iter().flat_map(|(_, meanings)| meanings.definitions());
        definitions.any(|own| own.parameters.is_none() && !matches!(&own.body[..], [only] if &*only.text == name))
    }

    /// Whether a macro is defined or undefined inside this range.
    pub fn changes_macro(&self, name: &str, range: Range<usize>) -> bool {
        self.macros.changes_of(name).iter().any(|(position, _)| range.start < *position && *position < range.end)
    }

    /// The first segment that ends after this position.
    fn segment_from(&self, position: usize) -> Option<&Segment> {
        self.segments.get(self.segments.partition_point(|segment| segment.end as usize <= position))
    }

    /// The last segment that starts before this position.
    fn segment_up_to(&self, position: usize) -> Option<&Segment> {
        self.segments[..self.segments.partition_point(|segment| (segment.start as usize) < position)].last()
    }
}
