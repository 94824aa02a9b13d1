//! A directive as pieces with gaps between them, and its text with a line break in each gap where one is needed.

use super::style::Style;
use crate::{directive::FIXED_FORM_COLUMNS, program::Syntax};

const FREE_FORM_COLUMNS: usize = 132;
/// The width of ` \` or ` &`, and of a comma before it.
const CONTINUATION_WIDTH: usize = 3;

/// Text, and what stands between it and the text before. A gap that comes from the file may hold line breaks and comments.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub gap: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub(super) struct ClauseText {
    pub gap: String,
    /// `map(to: `, or all of a clause without arguments.
    pub opening: String,
    /// The first has no gap.
    pub arguments: Vec<Piece>,
    pub closing: String,
}

impl ClauseText {
    fn pieces(&self) -> Vec<Piece> {
        let mut pieces = vec![Piece { gap: self.gap.clone(), text: self.opening.clone() }];
        if let Some((first, others)) = self.arguments.split_first() {
            pieces[0].text += &first.text;
            pieces.extend_from_slice(others);
        }
        if let Some(last) = pieces.last_mut() {
            last.text += &self.closing;
        }
        pieces
    }
}

pub(super) struct Layout<'a> {
    pub style: &'a Style,
    /// What stands before the directive on its line.
    pub indentation: &'a str,
    pub sentinel: &'a str,
    pub width: usize,
}

impl Layout<'_> {
    /// The directive from its sentinel on. `head` runs through the directive's name.
    pub fn text(&self, head: &str, clauses: &[ClauseText]) -> String {
        let continuation = self.continuation();
        let fresh_column = last_line(&continuation).len();
        let mut text = format!("{}{head}", self.indentation);
        for (clause_index, clause) in clauses.iter().enumerate() {
            let pieces: Vec<Piece> =
                clause.pieces().into_iter().flat_map(|piece| self.split_if_too_long(piece, fresh_column)).collect();
            for (index, piece) in pieces.iter().enumerate() {
                // A clause that fits on a line of its own is not broken.
                let unbroken =
                    1 + pieces[index + 1..].iter().take_while(|next| index == 0 && !next.gap.contains('\n')).count();
                let mut kept = &pieces[index..index + unbroken];
                if fresh_column + length(kept) + CONTINUATION_WIDTH > self.width {
                    kept = &kept[..1];
                }
                let following = pieces.get(index + kept.len()).map(|next| &next.gap);
                let following = following.or(clauses.get(clause_index + 1).map(|next| &next.gap));
                let end = last_line(&text).len() + piece.gap.len() + length(kept) + self.width_after(following);
                if end > self.width && !piece.gap.contains('\n') {
                    text += piece.gap.trim_end();
                    text += &continuation;
                } else {
                    text += &piece.gap;
                }
                text += &piece.text;
            }
        }
        text.split_off(self.indentation.len())
    }

    /// The columns that a line needs after a piece, if it ends in this gap.
    fn width_after(&self, gap: Option<&String>) -> usize {
        let Some(gap) = gap else { return 0 };
        match gap.split_once('\n') {
            Some((end_of_line, _)) => end_of_line.split('!').next().unwrap_or_default().trim_end().len(),
            None if self.style.syntax == Syntax::FixedFortran => gap.trim_end().len(),
            None => gap.trim_end().len() + " &".len(),
        }
    }

    /// What ends one line and starts the next.
    fn continuation(&self) -> String {
        let Layout { style, indentation, sentinel, .. } = self;
        let line_end = style.line_end;
        match style.syntax {
            Syntax::C | Syntax::Cpp => {
                let step = if style.step.contains('\t') { "\t" } else { "    " };
                format!(" \\{line_end}{indentation}{step}")
            }
            Syntax::FreeFortran => format!(" &{line_end}{indentation}{sentinel}& "),
            Syntax::FixedFortran => format!("{line_end}{sentinel}{} ", style.continuation_mark),
        }
    }

    /// Splits a piece between its tokens if a Fortran compiler would cut it off even on a line of its own.
    fn split_if_too_long(&self, piece: Piece, fresh_column: usize) -> Vec<Piece> {
        let fits =
            fresh_column + piece.text.len() + CONTINUATION_WIDTH <= column_limit(self.style.syntax).max(self.width);
        if fits || piece.text.contains('\n') {
            return vec![piece];
        }
        let mut pieces = vec![Piece { gap: piece.gap, text: String::new() }];
        let (mut quote, mut previous) = (None, '_');
        for letter in piece.text.chars() {
            let is_boundary = matches!(previous, ' ' | ',' | ')' | '%') || (previous == '(' && letter != '/');
            if quote.is_none() && is_boundary && letter != ' ' {
                let blanks = pieces.last_mut().map(|last| last.text.split_off(last.text.trim_end().len()));
                pieces.push(Piece { gap: blanks.unwrap_or_default(), text: String::new() });
            }
            if quote == Some(letter) {
                quote = None;
            } else if quote.is_none() && matches!(letter, '"' | '\'') {
                quote = Some(letter);
            }
            if let Some(last) = pieces.last_mut() {
                last.text.push(letter);
            }
            previous = letter;
        }
        pieces
    }
}

/// The columns that every compiler reads.
pub(super) fn column_limit(syntax: Syntax) -> usize {
    match syntax {
        Syntax::C | Syntax::Cpp => usize::MAX,
        Syntax::FreeFortran => FREE_FORM_COLUMNS,
        Syntax::FixedFortran => FIXED_FORM_COLUMNS,
    }
}

/// The length of pieces on one line, without the gap before the first.
fn length(pieces: &[Piece]) -> usize {
    let texts: usize = pieces.iter().map(|piece| piece.text.lines().next().map_or(0, str::len)).sum();
    texts + pieces.iter().skip(1).map(|piece| piece.gap.len()).sum::<usize>()
}

fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or(text)
}
